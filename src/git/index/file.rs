//! Reads and writes the index file, in versions 2 to 4.

use std::borrow::Cow;
use std::io::ErrorKind;
use std::iter;
use std::sync::OnceLock;

use gix::bstr::ByteSlice;
use gix::hash::Kind as Hash;
use gix::objs::tree::EntryKind;
use sha1::Digest;

use super::entry::Slot;
use super::{Changes, Entry, Index, Node};
use crate::error::refuse;
use crate::git::trees::MAX_PATH;
use crate::git::{Repo, Trees, git_error};
use crate::sys::fs;
use crate::sys::threads::while_hashing;
use crate::{Result, ToolError};

const SIGNATURE: &[u8] = b"DIRC";
const HEADER: usize = 12;
const CACHE_TREE: &[u8; 4] = b"TREE";
const RESOLVED_CONFLICTS: &[u8; 4] = b"REUC";
/// Most entries are in a shared file.
const SPLIT: &[u8; 4] = b"link";
/// Some entries stand for whole folders outside a sparse checkout.
const SPARSE: &[u8; 4] = b"sdir";

/// An index's file in pieces, most of which are runs of entries as they were read.
pub(crate) struct Encoded<'a> {
    pieces: Vec<Cow<'a, [u8]>>,
    hash: Hash,
    checksum: OnceLock<Vec<u8>>,
}

impl Encoded<'_> {
    /// Gives `write` the pieces, of which the last, the checksum, is worked out meanwhile.
    pub fn write<T>(&self, write: impl FnOnce(&mut dyn Iterator<Item = &[u8]>) -> T) -> T {
        let checksum = || match self.hash {
            Hash::Sha256 => digest::<sha2::Sha256>(&self.pieces),
            _ => digest::<sha1::Sha1>(&self.pieces),
        };
        let checksum = || &self.checksum.get_or_init(checksum)[..];
        let mut pieces = self.pieces.iter().map(AsRef::as_ref).chain(iter::once_with(checksum));
        let len = self.pieces.iter().map(|piece| piece.len()).sum();
        while_hashing(len, &[&|| _ = checksum()], || write(&mut pieces))
    }
}

impl Index {
    /// A split or sparse index is read as the plain one that it stands for.
    pub fn read(repo: &Repo, trees: &Trees<'_>) -> Result<Self> {
        Self::read_from(&repo.gix.index_path(), repo, trees)
    }

    pub fn read_from(path: &std::path::Path, repo: &Repo, trees: &Trees<'_>) -> Result<Self> {
        let read = || {
            let file = std::fs::File::open(path)?;
            let stamp = fs::Stat::of(file.metadata()?).stamp;
            let room_for_new_entries = stamp.size as usize / 8;
            let bytes = fs::reading::whole(&file, stamp.size, u64::MAX, room_for_new_entries)?;
            std::io::Result::Ok((bytes, stamp))
        };
        let hash = repo.gix.object_hash();
        let (bytes, stamp) = match read() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let is_compressed = repo.gix.config_snapshot().integer("index.version") == Some(4);
                return Ok(Self { is_compressed, ..Self::empty(hash) });
            }
            read => read.map_err(|error| ToolError::io("read git's index", &error))?,
        };
        let Some((mut index, required)) = Self::decode(bytes, hash) else {
            refuse!(Unsupported, "git's index is damaged, or has a version after 4");
        };
        for extension in required {
            match &extension {
                SPLIT => index.join_shared(repo)?,
                SPARSE => index.expand_folders(trees)?,
                name => refuse!(
                    Unsupported,
                    "git's index needs the extension {:?}, which gixedit does not know",
                    name.as_bstr()
                ),
            }
        }
        let may_be_sparse =
            repo.is_set("index.sparse", false) && repo.is_set("core.sparseCheckout", false);
        let may_be_split = repo.is_set("core.splitIndex", false);
        Ok(Self { stamp: Some(stamp), may_be_sparse, may_be_split, ..index })
    }

    fn empty(hash: Hash) -> Self {
        let (bytes, slots, cache, resolved_conflicts, stamp) = Default::default();
        let [is_compressed, may_be_sparse, may_be_split] = [false; 3];
        Self {
            bytes,
            slots,
            hash,
            is_compressed,
            may_be_sparse,
            may_be_split,
            cache,
            resolved_conflicts,
            stamp,
        }
    }

    /// Also gives the extensions that a reader must understand. As in git, the checksum is not
    /// verified.
    fn decode(mut file: Vec<u8>, hash: Hash) -> Option<(Self, Vec<[u8; 4]>)> {
        file.truncate(file.len().checked_sub(hash.len_in_bytes())?);
        let mut rest = file.strip_prefix(SIGNATURE)?;
        let (version, count) = (number(&mut rest)?, number(&mut rest)?);
        let mut index = Self { is_compressed: version == 4, ..Self::empty(hash) };
        index.slots.reserve(count.min(file.len() / 64));
        let mut path = Vec::new();
        for _ in 0..count {
            index.slots.push(match version {
                2 | 3 => {
                    let slot = Slot::find(&file, file.len() - rest.len(), hash)?;
                    rest = &file[slot.end()..];
                    slot
                }
                4 => decompress(&mut rest, &mut path, &mut index.bytes, hash)?,
                _ => return None,
            });
        }
        let mut required = Vec::new();
        while !rest.is_empty() {
            let name: [u8; 4] = rest.split_off(..4)?.try_into().ok()?;
            let len = number(&mut rest)?;
            match (&name, rest.split_off(..len)?) {
                (CACHE_TREE, data) => index.cache = Node::decode(data, hash).unwrap_or_default(),
                (RESOLVED_CONFLICTS, data) => index.resolved_conflicts = Some(data.to_vec()),
                (SPLIT, data) if data.iter().all(|&byte| byte == 0) => {}
                // The other optional ones are caches, which would be stale.
                _ if name[0].is_ascii_uppercase() => {}
                _ => required.push(name),
            }
        }
        if !index.is_compressed {
            index.bytes = file;
        }
        Some((index, required))
    }

    fn join_shared(&mut self, repo: &Repo) -> Result<()> {
        use gix::index::entry::Flags;
        let whole = repo.gix.open_index().map_err(git_error("read git's split index"))?;
        let entries = whole.entries().iter().map(|found| {
            let object =
                crate::git::Object { kind: super::kind_of(found.mode.bits()), id: found.id };
            let entry = Entry {
                object,
                stage: found.stage_raw() as u8,
                is_assumed_unchanged: found.flags.contains(Flags::ASSUME_VALID),
                skips_worktree: found.flags.contains(Flags::SKIP_WORKTREE),
                is_intent_to_add: found.flags.contains(Flags::INTENT_TO_ADD),
                stat: found.stat,
            };
            entry.append(found.path(&whole), &mut self.bytes)
        });
        self.slots = entries.collect();
        Ok(())
    }

    fn expand_folders(&mut self, trees: &Trees<'_>) -> Result<()> {
        let mut changes = Changes::new();
        for at in self.all().filter(|&at| self.entry(at).object.kind == EntryKind::Tree) {
            changes.insert(self.path(at).to_owned(), Vec::new());
            for (path, object) in trees.all(self.path(at), self.entry(at).object.id)? {
                changes.insert(path, vec![Entry { skips_worktree: true, ..object.into() }]);
            }
        }
        self.apply(&changes);
        Ok(())
    }

    pub fn encode(&self, with_checksum: bool) -> Encoded<'_> {
        let is_extended = || self.slots.iter().any(|slot| slot.is_extended(self.hash));
        let version = if self.is_compressed { 4 } else { 2 + u32::from(is_extended()) };
        let count = self.slots.len() as u32;
        let header: [&[u8]; HEADER / 4] = [SIGNATURE, &version.to_be_bytes(), &count.to_be_bytes()];
        let mut pieces = vec![Cow::Owned(header.concat())];
        if self.is_compressed {
            pieces.push(self.compressed().into());
        } else {
            for run in self.slots.chunk_by(|slot, next| slot.end() == next.start) {
                pieces.push(self.bytes[run[0].start..run[run.len() - 1].end()].into());
            }
        }
        // Git makes a plain index sparse as it reads it. It then fails if it is also to split it,
        // and can crash on an entry that is only meant to be added. An empty extension stops it.
        let claims_to_be_split = self.may_be_sparse && self.may_be_split;
        let claims_to_be_sparse = self.may_be_sparse
            && !claims_to_be_split
            && self.all().any(|at| self.entry(at).is_intent_to_add);
        let extensions = [
            (SPLIT, claims_to_be_split.then(|| vec![0; self.hash.len_in_bytes()])),
            (CACHE_TREE, self.cache.encode()),
            (RESOLVED_CONFLICTS, self.resolved_conflicts.clone()),
            (SPARSE, claims_to_be_sparse.then(Vec::new)),
        ];
        for (name, data) in extensions.into_iter().filter_map(|(name, data)| Some((name, data?))) {
            pieces.push([name, &(data.len() as u32).to_be_bytes(), &data[..]].concat().into());
        }
        let checksum = (!with_checksum).then(|| vec![0; self.hash.len_in_bytes()].into());
        Encoded { pieces, hash: self.hash, checksum: checksum.unwrap_or_default() }
    }

    /// Each path is stored as how much to cut from the one before, and what to add.
    fn compressed(&self) -> Vec<u8> {
        let (mut out, mut before) = (Vec::new(), &[][..]);
        for slot in &self.slots {
            let path = slot.path(&self.bytes).as_bytes();
            let shared = path.iter().zip(before).take_while(|(a, b)| a == b).count();
            out.extend(&self.bytes[slot.start..slot.path_start]);
            let (mut cut, at) = (before.len() - shared, out.len());
            out.push(cut as u8 & 0x7f);
            while cut > 0x7f {
                cut = (cut >> 7) - 1;
                out.insert(at, cut as u8 | 0x80);
            }
            out.extend(&path[shared..]);
            out.push(0);
            before = path;
        }
        out
    }
}

/// Takes one entry of version 4 from `rest`, and adds it to `bytes` with its whole path.
fn decompress(
    rest: &mut &[u8],
    path: &mut Vec<u8>,
    bytes: &mut Vec<u8>,
    hash: Hash,
) -> Option<Slot> {
    let start = bytes.len();
    bytes.extend(rest.split_off(..Slot::head_len(rest, hash)?)?);
    let mut cut = 0;
    loop {
        let byte = *rest.split_off_first()?;
        cut += usize::from(byte & 0x7f);
        if byte < 0x80 {
            break;
        }
        cut = Some(cut + 1).filter(|&cut| cut <= MAX_PATH)? << 7;
    }
    path.truncate(path.len().checked_sub(cut)?);
    path.extend(rest.split_off(..memchr::memchr(0, rest)?)?);
    rest.split_off_first();
    (path.len() <= MAX_PATH).then(|| Slot::finish(start, path, bytes))
}

fn number(rest: &mut &[u8]) -> Option<usize> {
    Some(u32::from_be_bytes(rest.split_off(..4)?.try_into().ok()?) as usize)
}

fn digest<D: Digest>(pieces: &[Cow<'_, [u8]>]) -> Vec<u8> {
    pieces.iter().fold(D::new(), |hasher, piece| hasher.chain_update(piece)).finalize().to_vec()
}
