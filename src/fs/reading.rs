//! Reads a whole file into memory, in as few steps as the system allows.

use std::fs::File;
use std::io::{self, ErrorKind, Read};

/// `size` is what the file had a moment ago. One of over `limit` bytes is `FileTooLarge`.
/// The bytes come with `room` to grow by, since growing would copy them all.
pub(crate) fn whole(file: &File, size: u64, limit: u64, room: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= limit {
        let capacity = (size as usize).saturating_add(room + 1);
        bytes.try_reserve_exact(capacity).map_err(|_| ErrorKind::OutOfMemory)?;
        #[cfg(target_os = "linux")]
        ask_for_huge_pages(bytes.spare_capacity_mut());
        #[cfg(unix)]
        match rustix::io::read(file, rustix::buffer::spare_capacity(&mut bytes)) {
            Ok(read) if read as u64 == size => return Ok(bytes),
            // It has changed, or the read was cut short, or its error will come again.
            _ => {}
        }
        file.take(limit.saturating_add(1).saturating_sub(bytes.len() as u64))
            .read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > limit {
        Err(ErrorKind::FileTooLarge.into())
    } else {
        Ok(bytes)
    }
}

/// Taking new memory one small page at a time costs several times as much as reading into it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "a measured gain: see docs/performance.md")]
fn ask_for_huge_pages(memory: &mut [std::mem::MaybeUninit<u8>]) {
    const HUGE_PAGE: usize = 2 << 20;
    let aligned = memory.as_ptr().align_offset(HUGE_PAGE).min(memory.len());
    let whole_pages = (memory.len() - aligned) / HUGE_PAGE * HUGE_PAGE;
    let pages = &mut memory[aligned..][..whole_pages];
    if !pages.is_empty() {
        let advice = rustix::mm::Advice::LinuxHugepage;
        // SAFETY: the range is aligned and borrowed exclusively. This advice changes neither its
        // content nor whether it may be used, only the size of the pages behind it.
        let _ = unsafe { rustix::mm::madvise(pages.as_mut_ptr().cast(), pages.len(), advice) };
    }
}
