//! Where planning gets earlier versions of a file from: the journal, and git's objects.

use super::Shared;
use crate::FileId;
use crate::journal::Journal;
use crate::path::TreePath;
use crate::plan::History;

/// How many versions a miss is tried in, and how many bytes may be rebuilt for that.
const MAX_VERSIONS: usize = 8;
const BUDGET: u64 = 32 << 20;

pub(super) struct Past<'a> {
    pub shared: &'a Shared,
    pub journal: Option<&'a Journal<'a>>,
}

impl History for Past<'_> {
    fn version(&self, path: &TreePath, prefix: &str) -> Option<Vec<u8>> {
        let target = &self.shared.target;
        let kind = target.hash_kind();
        let is_it = |bytes: &Vec<u8>| FileId::of(kind, bytes).has_prefix(prefix);
        let may_read_any = self.shared.may_read_any(target.root());
        let recorded = self
            .journal
            .and_then(|journal| journal.version(&target.root().then(path), prefix, kind));
        recorded.or_else(|| {
            if may_read_any { target.stored(prefix) } else { target.committed(path) }.filter(is_it)
        })
    }

    fn earlier<'a>(&'a self, path: &'a TreePath) -> Box<dyn Iterator<Item = Vec<u8>> + 'a> {
        let target = &self.shared.target;
        let recorded =
            self.journal.map(|journal| journal.earlier_versions(target.root().then(path), BUDGET));
        let committed = std::iter::once_with(|| target.committed(path)).flatten();
        Box::new(recorded.into_iter().flatten().take(MAX_VERSIONS).chain(committed))
    }
}
