//! One entry of the index, and its bytes.

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::hash::Kind as Hash;
use gix::index::entry::{Stat, stat::Time};
use gix::objs::tree::{EntryKind, EntryMode};

use crate::git::trees::Object;
use crate::sys::fs;

/// Ten 32-bit numbers come before the object's id. The seventh is the mode.
const NUMBERS: usize = 40;
const MODE: usize = 6;
const ASSUME_UNCHANGED: u16 = 0x8000;
/// A second set of flags follows.
const EXTENDED: u16 = 0x4000;
const PATH_LENGTH: u16 = 0x0fff;
const SKIP_WORKTREE: u16 = 0x4000;
const INTENT_TO_ADD: u16 = 0x2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Entry {
    pub object: Object,
    /// 0, or 1 to 3 for the sides of a conflict.
    pub stage: u8,
    pub is_assumed_unchanged: bool,
    pub skips_worktree: bool,
    pub is_intent_to_add: bool,
    /// What the file looked like when it was known to hold the object. With a size of 0, git
    /// compares the content.
    pub stat: Stat,
}

impl From<Object> for Entry {
    fn from(object: Object) -> Self {
        let (stage, is_assumed_unchanged, skips_worktree, is_intent_to_add, stat) =
            Default::default();
        Self { object, stage, is_assumed_unchanged, skips_worktree, is_intent_to_add, stat }
    }
}

impl Entry {
    pub fn without_stat(self) -> Self {
        Self { stat: Stat::default(), ..self }
    }

    pub(super) fn append(&self, path: &[u8], bytes: &mut Vec<u8>) -> Slot {
        let start = bytes.len();
        let bit = |is_set: bool, bit: u16| if is_set { bit } else { 0 };
        let more =
            bit(self.skips_worktree, SKIP_WORKTREE) | bit(self.is_intent_to_add, INTENT_TO_ADD);
        let flags = bit(self.is_assumed_unchanged, ASSUME_UNCHANGED)
            | bit(more != 0, EXTENDED)
            | u16::from(self.stage & 3) << 12
            | path.len().min(PATH_LENGTH.into()) as u16;
        bytes.extend(numbers(self.stat, self.object.kind as u32));
        bytes.extend(self.object.id.as_bytes());
        bytes.extend(flags.to_be_bytes());
        bytes.extend(more.to_be_bytes().into_iter().filter(|_| more != 0));
        Slot::finish(start, path, bytes)
    }
}

fn numbers(Stat { ctime, mtime, dev, ino, uid, gid, size }: Stat, mode: u32) -> Vec<u8> {
    let numbers =
        [ctime.secs, ctime.nsecs, mtime.secs, mtime.nsecs, dev, ino, mode, uid, gid, size];
    numbers.into_iter().flat_map(u32::to_be_bytes).collect()
}

/// The index keeps the low 32 bits of each number.
pub(crate) fn stat_of(found: &fs::Stat) -> Stat {
    let [mtime, ctime] = [found.stamp.mtime, found.stamp.ctime].map(|nanoseconds| Time {
        secs: nanoseconds.div_euclid(1_000_000_000) as u32,
        nsecs: nanoseconds.rem_euclid(1_000_000_000) as u32,
    });
    let (crate::sys::fs::Owner { uid, gid }, stamp) = (found.owner, found.stamp);
    // A size of 0 has a meaning of its own, so git writes this for a multiple of 4 GiB.
    let size = if stamp.size as u32 == 0 && stamp.size > 0 { 1 << 31 } else { stamp.size as u32 };
    if cfg!(windows) {
        return Stat { mtime, ctime, size, ..Stat::default() };
    }
    Stat { mtime, ctime, dev: stamp.device as u32, ino: stamp.inode as u32, uid, gid, size }
}

/// Where an entry is in the index's bytes. It is known to lie within them.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub start: usize,
    pub path_start: usize,
    path_end: usize,
}

impl Slot {
    /// The length of the part before the path, of the entry that `bytes` start with.
    pub fn head_len(bytes: &[u8], hash: Hash) -> Option<usize> {
        let flags_at = NUMBERS + hash.len_in_bytes();
        let flags = u16::from_be_bytes(*bytes.get(flags_at..)?.first_chunk()?);
        Some(flags_at + if flags & EXTENDED == 0 { 2 } else { 4 }).filter(|&len| len <= bytes.len())
    }

    /// The entry at `start`, if all of it is there.
    pub fn find(bytes: &[u8], start: usize, hash: Hash) -> Option<Self> {
        let path_start = start + Self::head_len(bytes.get(start..)?, hash)?;
        let path_end = path_start + memchr::memchr(0, &bytes[path_start..])?;
        Some(Self { start, path_start, path_end }).filter(|slot| slot.end() <= bytes.len())
    }

    /// Adds the path and the padding to an entry that begins at `start`.
    pub fn finish(start: usize, path: &[u8], bytes: &mut Vec<u8>) -> Self {
        let slot = Self { start, path_start: bytes.len(), path_end: bytes.len() + path.len() };
        bytes.extend(path);
        bytes.resize(slot.end(), 0);
        slot
    }

    /// After the path come 1 to 8 NULs, up to a multiple of 8 bytes.
    pub fn end(self) -> usize {
        self.start + ((self.path_end - self.start + 8) & !7)
    }

    pub fn is_extended(self, hash: Hash) -> bool {
        self.path_start - self.start > NUMBERS + hash.len_in_bytes() + 2
    }

    pub fn path(self, bytes: &[u8]) -> &BStr {
        bytes[self.path_start..self.path_end].as_bstr()
    }

    fn number(self, bytes: &[u8], index: usize) -> u32 {
        bytes[self.start + 4 * index..].first_chunk().copied().map_or(0, u32::from_be_bytes)
    }

    pub fn stage(self, bytes: &[u8], hash: Hash) -> u8 {
        bytes[self.start + NUMBERS + hash.len_in_bytes()] >> 4 & 3
    }

    pub fn stat(self, bytes: &[u8]) -> Stat {
        let [c, c_nanos, m, m_nanos, dev, ino, _, uid, gid, size] =
            std::array::from_fn(|index| self.number(bytes, index));
        let (ctime, mtime) = (Time { secs: c, nsecs: c_nanos }, Time { secs: m, nsecs: m_nanos });
        Stat { ctime, mtime, dev, ino, uid, gid, size }
    }

    pub fn set_stat(self, bytes: &mut [u8], stat: Stat) {
        let numbers = numbers(stat, self.number(bytes, MODE));
        bytes[self.start..][..NUMBERS].copy_from_slice(&numbers);
    }

    pub fn entry(self, bytes: &[u8], hash: Hash) -> Entry {
        let (id, flags) =
            bytes[self.start + NUMBERS..self.path_start].split_at(hash.len_in_bytes());
        let [flags, more] =
            [0, 2].map(|at| flags[at..].first_chunk().copied().map_or(0, u16::from_be_bytes));
        Entry {
            object: Object {
                kind: kind_of(self.number(bytes, MODE)),
                id: ObjectId::from_bytes_or_panic(id),
            },
            stage: self.stage(bytes, hash),
            is_assumed_unchanged: flags & ASSUME_UNCHANGED != 0,
            skips_worktree: more & SKIP_WORKTREE != 0,
            is_intent_to_add: more & INTENT_TO_ADD != 0,
            stat: self.stat(bytes),
        }
    }
}

pub(crate) fn kind_of(mode: u32) -> EntryKind {
    EntryMode::try_from(mode).map_or(EntryKind::Blob, |mode| mode.kind())
}
