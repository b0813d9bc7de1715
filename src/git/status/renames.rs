//! Pairs deleted files with added ones by git's own measure, which gix only approximates.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use gix::bstr::{BString, ByteSlice};

use crate::git::trees::Differences;
use crate::git::{Object, Repo};
use crate::text::charset::has_early_nul;

/// The share of the larger file that two must have in common, out of [`WHOLE`].
const SIMILAR: u64 = WHOLE / 2;
/// The same for two files that alone have one name, which are paired first.
const SIMILAR_NAMESAKES: u64 = WHOLE * 3 / 4;
const WHOLE: u64 = 60_000;
/// With more pairs than this, only identical files and namesakes are paired.
const MAX_PAIRS: usize = 1000 * 1000;

type File<'a> = (&'a BString, Object);

/// The blobs that the repository does not have.
pub(super) type Unstored = BTreeMap<gix::ObjectId, Vec<u8>>;

/// For each renamed file's new path, its old one.
pub(super) fn find(
    repo: &Repo,
    staged: &Differences,
    unstored: &Unstored,
) -> BTreeMap<BString, BString> {
    let (mut deleted, mut added) = (Vec::new(), Vec::new());
    for (path, sides) in staged {
        match (sides.old, sides.new) {
            (Some(old), None) => deleted.push((path, old)),
            (None, Some(new)) => added.push((path, new)),
            _ => {}
        }
    }
    let mut pairing = Pairing { repo, unstored, deleted, added, renames: BTreeMap::new() };
    if repo.is_set("status.renames", repo.is_set("diff.renames", true)) {
        pairing.identical();
        pairing.namesakes();
        pairing.most_similar();
    }
    pairing.renames
}

struct Pairing<'a> {
    repo: &'a Repo,
    unstored: &'a Unstored,
    /// Those without a partner so far.
    deleted: Vec<File<'a>>,
    added: Vec<File<'a>>,
    renames: BTreeMap<BString, BString>,
}

impl Pairing<'_> {
    /// Takes the pairs of positions in order, as far as both files are still free.
    fn take(&mut self, pairs: impl IntoIterator<Item = (usize, usize)>) {
        let mut deleted: Vec<_> = self.deleted.drain(..).map(Some).collect();
        let mut added: Vec<_> = self.added.drain(..).map(Some).collect();
        for (old, new) in pairs {
            if let (Some((from, _)), Some((to, _))) = (deleted[old], added[new]) {
                self.renames.insert(to.clone(), from.clone());
                (deleted[old], added[new]) = (None, None);
            }
        }
        self.deleted.extend(deleted.into_iter().flatten());
        self.added.extend(added.into_iter().flatten());
    }

    fn identical(&mut self) {
        let identity =
            |object: Object| (object.id, (!object.is_file()).then_some(object.kind as u16));
        let mut twins = HashMap::<_, Vec<usize>>::new();
        for (old, (_, object)) in self.deleted.iter().enumerate() {
            twins.entry(identity(*object)).or_default().push(old);
        }
        let pairs = self.added.iter().enumerate().filter_map(|(new, (path, object))| {
            let twins = twins.get_mut(&identity(*object)).filter(|twins| !twins.is_empty())?;
            let namesake =
                twins.iter().take(100).position(|&old| name(self.deleted[old].0) == name(path));
            Some((twins.remove(namesake.unwrap_or(0)), new))
        });
        let pairs: Vec<_> = pairs.collect();
        self.take(pairs);
    }

    fn namesakes(&mut self) {
        let [deleted, added] = [&self.deleted, &self.added].map(|files| {
            let mut unique = BTreeMap::new();
            for (at, (path, _)) in files.iter().enumerate() {
                unique.entry(name(path)).and_modify(|at| *at = None).or_insert(Some(at));
            }
            unique
        });
        let pairs = deleted.iter().filter_map(|(name, old)| old.zip(*added.get(name)?));
        let is_similar = |&(old, new): &(usize, usize)| {
            self.chunks(self.deleted[old]).shared_with(&self.chunks(self.added[new]))
                >= SIMILAR_NAMESAKES
        };
        let pairs: Vec<_> = pairs.filter(is_similar).collect();
        self.take(pairs);
    }

    fn most_similar(&mut self) {
        if !(1..=MAX_PAIRS).contains(&self.deleted.len().saturating_mul(self.added.len())) {
            return;
        }
        let (deleted, mut scored): (Vec<_>, _) =
            (self.deleted.iter().map(|&file| self.chunks(file)).collect(), Vec::new());
        for (new, &file) in self.added.iter().enumerate() {
            let chunks = self.chunks(file);
            for (old, score) in deleted.iter().map(|old| old.shared_with(&chunks)).enumerate() {
                let are_namesakes = name(self.deleted[old].0) == name(file.0);
                scored.extend((score >= SIMILAR).then_some((
                    Reverse((score, are_namesakes)),
                    new,
                    old,
                )));
            }
        }
        scored.sort_unstable();
        self.take(scored.into_iter().map(|(_, new, old)| (old, new)));
    }

    /// A link, a submodule and a blob that is missing are like nothing else.
    fn chunks(&self, (_, object): File<'_>) -> Chunks {
        let stored = || Some(Chunks::of(&self.repo.gix.find_blob(object.id).ok()?.data));
        let chunks = || self.unstored.get(&object.id).map(|blob| Chunks::of(blob)).or_else(stored);
        object.is_file().then(chunks).flatten().unwrap_or_default()
    }
}

fn name(path: &BString) -> &[u8] {
    path.rsplit_str("/").next().unwrap_or_default()
}

/// A file as a bag of its lines, with long ones cut every 64 bytes.
#[derive(Default)]
struct Chunks {
    /// By each chunk's checksum, the bytes of all its occurrences.
    bytes: HashMap<u32, u64>,
    size: u64,
}

impl Chunks {
    fn of(blob: &[u8]) -> Self {
        let text = if has_early_nul(blob) { blob.to_vec() } else { blob.replace("\r\n", "\n") };
        let mut bytes = HashMap::new();
        for chunk in text.lines_with_terminator().flat_map(|line| line.chunks(64)) {
            *bytes.entry(crc32fast::hash(chunk)).or_default() += chunk.len() as u64;
        }
        Self { bytes, size: blob.len() as u64 }
    }

    fn shared_with(&self, other: &Self) -> u64 {
        let larger = self.size.max(other.size);
        if 2 * self.size.min(other.size) < larger {
            return 0;
        }
        let shared =
            self.bytes.iter().filter_map(|(chunk, own)| Some(own.min(other.bytes.get(chunk)?)));
        (shared.sum::<u64>() * WHOLE).checked_div(larger).unwrap_or(0)
    }
}
