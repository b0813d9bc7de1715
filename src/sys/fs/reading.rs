//! Reads a whole file into memory, in as few steps as the system allows.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
#[cfg(target_os = "linux")]
use std::mem::MaybeUninit;

/// From this size on, copying a file keeps one core busy for long enough to share it.
#[cfg(target_os = "linux")]
const LARGE: u64 = 2 << 20;

/// `size` is what the file had a moment ago. One of over `limit` bytes is `FileTooLarge`.
/// The bytes come with `room` to grow by, since growing would copy them all.
pub(crate) fn whole(file: &File, size: u64, limit: u64, room: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= limit {
        let capacity = (size as usize).saturating_add(room + 1);
        bytes.try_reserve_exact(capacity).map_err(|_| ErrorKind::OutOfMemory)?;
        // Where a quick way fails, the file has changed, or its error will come again.
        #[cfg(target_os = "linux")]
        if size >= LARGE && read_in_halves(file, size as usize, &mut bytes) {
            return Ok(bytes);
        }
        #[cfg(unix)]
        if rustix::io::read(file, rustix::buffer::spare_capacity(&mut bytes))
            .is_ok_and(|read| read as u64 == size)
        {
            return Ok(bytes);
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

/// Fills `bytes`, which is empty and can hold more than `size`, if the file has just that size.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "a measured gain: see docs/performance.md")]
fn read_in_halves(file: &File, size: usize, bytes: &mut Vec<u8>) -> bool {
    let (memory, half) = (bytes.spare_capacity_mut(), size / 2);
    ask_for_huge_pages(memory);
    let (first, second) = memory.split_at_mut(half);
    let read = |part: &mut [MaybeUninit<u8>], offset: usize| {
        rustix::io::pread(file, part, offset as u64).map(|(filled, _)| filled.len()).ok()
    };
    let counts = std::thread::scope(|scope| {
        let other = std::thread::Builder::new().spawn_scoped(scope, || read(second, half)).ok()?;
        Some([read(first, 0), other.join().ok()?])
    });
    let is_whole = counts == Some([Some(half), Some(size - half)]);
    if is_whole {
        // SAFETY: the first read filled all of `first`, and the second the `size - half` bytes that
        // follow it. Both lie at the start of the capacity, since `bytes` is empty.
        unsafe { bytes.set_len(size) };
    }
    is_whole
}

/// Taking new memory one small page at a time costs several times as much as reading into it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "a measured gain: see docs/performance.md")]
fn ask_for_huge_pages(memory: &mut [MaybeUninit<u8>]) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_whole_whatever_size_it_had_a_moment_ago() {
        let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        for size in [1001, (5 << 20) + 1] {
            let mut bytes = vec![0; size as usize];
            random.fill(&mut bytes);
            std::fs::write(folder.path().join("f"), &bytes).unwrap();
            let read = |then, limit| whole(&File::open(folder.path().join("f"))?, then, limit, 0);
            for then in [size, size - 1, size + 1, size / 2, 3 * size] {
                assert!(read(then, u64::MAX).unwrap() == bytes, "{size} {then}");
            }
            assert_eq!(read(size - 1, size - 1).unwrap_err().kind(), ErrorKind::FileTooLarge);
        }
    }
}
