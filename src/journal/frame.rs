//! The journal's unit: a checksummed, versioned payload that can be read from either end.
//!
//! `docs/journal.md` gives the layout. It is a promise: every later release must read it.

use std::io;

use crate::sys::store::StateFile;

const MAGIC: &[u8; 3] = b"GXJ";
const VERSION: u8 = 1;
/// The magic, the version, the payload's length, and the checksum of those.
const HEADER: u64 = 12;
/// The payload's checksum, and its length again.
const TRAILER: u64 = 8;

#[derive(Debug)]
pub(super) enum Fault {
    Io(io::Error),
    /// There is no whole, intact frame at this offset.
    Broken(u64),
    NewerVersion(u8),
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub(super) fn encode(payload: &[u8]) -> io::Result<Vec<u8>> {
    let len = u32::try_from(payload.len()).map_err(|_| io::ErrorKind::FileTooLarge)?.to_le_bytes();
    let header = [&MAGIC[..], &[VERSION], &len].concat();
    Ok([&header[..], &checksum(&header), payload, &checksum(payload), &len].concat())
}

fn checksum(bytes: &[u8]) -> [u8; 4] {
    crc32fast::hash(bytes).to_le_bytes()
}

/// The payload of the frame at `offset` of a file of `size` bytes, and where the next starts.
pub(super) fn read(file: &dyn StateFile, offset: u64, size: u64) -> Result<(Vec<u8>, u64), Fault> {
    if size.saturating_sub(offset) < HEADER {
        return Err(Fault::Broken(offset));
    }
    let mut header = [0; HEADER as usize];
    file.read_at(offset, &mut header)?;
    let [_, _, _, version, a, b, c, d, sum @ ..] = header;
    if !header.starts_with(MAGIC) || checksum(&header[..8]) != sum {
        return Err(Fault::Broken(offset));
    }
    if version != VERSION {
        return Err(Fault::NewerVersion(version));
    }
    let len = u64::from(u32::from_le_bytes([a, b, c, d]));
    let next = offset + HEADER + len + TRAILER;
    if next > size {
        return Err(Fault::Broken(offset));
    }
    let mut payload = file.read(offset + HEADER, len + TRAILER)?;
    let trailer = payload.split_off(len as usize);
    if trailer != [checksum(&payload), [a, b, c, d]].concat() {
        return Err(Fault::Broken(offset));
    }
    Ok((payload, next))
}

/// The payload of the frame that ends at `end`, and where it starts.
pub(super) fn read_before(file: &dyn StateFile, end: u64) -> Result<(Vec<u8>, u64), Fault> {
    let mut len = [0; 4];
    file.read_at(end.checked_sub(4).ok_or(Fault::Broken(0))?, &mut len)?;
    let start = end
        .checked_sub(HEADER + u64::from(u32::from_le_bytes(len)) + TRAILER)
        .ok_or(Fault::Broken(end))?;
    match read(file, start, end)? {
        (payload, next) if next == end => Ok((payload, start)),
        _ => Err(Fault::Broken(end)),
    }
}

/// Whether the broken frame at `offset` is a last write that was cut short: no intact one follows.
pub(super) fn is_torn(file: &dyn StateFile, offset: u64, size: u64) -> io::Result<bool> {
    for start in memchr::memmem::find_iter(&file.read(offset, size - offset)?, MAGIC) {
        match read(file, offset + start as u64, size) {
            Err(Fault::Broken(_)) => {}
            Err(Fault::Io(error)) => return Err(error),
            Ok(_) | Err(Fault::NewerVersion(_)) => return Ok(false),
        }
    }
    Ok(true)
}
