//! Reserves paths, and keeps writes off those that other agents have reserved.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::Journaled;
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::Overlay;
use crate::reserve::{ANONYMOUS, Ledger, ReservationStore, anchor, reach_of};
use crate::sys::now;
use crate::tree::Kind;
use crate::{Conflict, Release, Reservation, Reserve, Result};

const MAX_PATTERNS: usize = 1000;
/// How many folders `reserve` looks at for nested work trees. A write always finds them.
const MAX_FOLDERS: usize = 2000;

impl Journaled {
    pub fn reserve(&self, wanted: &Reserve, monitor: &Monitor) -> Result<Vec<Reservation>> {
        let (agent, wanted) = (self.holder(wanted.agent.as_deref()), self.anchored(wanted)?);
        let (folders, _guard) = (self.folders_reached_by(&wanted), self.write_guard(monitor)?);
        self.nested_ledgers(&folders).try_for_each(|other| other.check_free(agent, &wanted))?;
        self.reservations().update(now(), self.settings.sync, |it| it.reserve(agent, &wanted))
    }

    pub fn release(&self, release: &Release, monitor: &Monitor) -> Result<Vec<Reservation>> {
        let (agent, ids) = (self.holder(release.agent.as_deref()), release.ids.as_deref());
        let _guard = self.write_guard(monitor)?;
        self.reservations().update(now(), self.settings.sync, |it| it.release(agent, ids))
    }

    pub fn conflicts(&self, wanted: &Reserve) -> Result<Vec<Conflict>> {
        let (agent, wanted) = (self.holder(wanted.agent.as_deref()), self.anchored(wanted)?);
        let mut conflicts = self.reservations().read(now())?.conflicts(agent, &wanted)?;
        for other in self.nested_ledgers(&self.folders_reached_by(&wanted)) {
            conflicts.extend(other.conflicts(agent, &wanted)?);
        }
        Ok(conflicts)
    }

    /// Refuses if another agent holds one of `paths`, which start at the top, exclusively. Gives a
    /// warning for each shared hold.
    pub(super) fn respect_reservations(
        &self,
        agent: Option<&str>,
        paths: Vec<TreePath>,
    ) -> Result<Vec<String>> {
        let folders = paths.iter().flat_map(TreePath::ancestors).collect();
        let mut warnings = Vec::new();
        for ledger in
            [self.reservations().read(now())?].into_iter().chain(self.nested_ledgers(&folders))
        {
            warnings.extend(ledger.admit(self.holder(agent), paths.iter().cloned())?);
        }
        Ok(warnings)
    }

    /// The reservations of the work trees around this one, and of any at one of `folders`.
    fn nested_ledgers(&self, folders: &BTreeSet<TreePath>) -> impl Iterator<Item = Ledger> + use<> {
        // Another tree's state may be closed to this user, which must not stop work in this one.
        let states = self.storage.nested_states(folders).into_iter();
        states.filter_map(|(nesting, store)| {
            Some(ReservationStore(&*store).read(now()).ok()?.nested(nesting))
        })
    }

    /// The folders in which `wanted` could match a path, from the top and shallowest first.
    fn folders_reached_by(&self, wanted: &Reserve) -> BTreeSet<TreePath> {
        let (storage, reaches) = (&self.storage, reach_of(&wanted.patterns));
        let (mut reached, mut ahead) = (BTreeSet::new(), VecDeque::from([TreePath::default()]));
        while let Some(folder) = ahead.pop_front().filter(|_| reached.len() < MAX_FOLDERS) {
            let entries = storage.list(&folder).unwrap_or_default().into_iter();
            let inner =
                entries.filter(|it| it.kind == Kind::Folder).flat_map(|it| folder.join(&it.name));
            for inner in inner.filter(|inner| reaches(&storage.root().then(inner))) {
                reached.insert(storage.root().then(&inner));
                ahead.push_back(inner);
            }
        }
        reached
    }

    fn reservations(&self) -> ReservationStore<'_> {
        ReservationStore(&*self.state)
    }

    fn holder<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        self.settings.agent.as_deref().or(named).unwrap_or(ANONYMOUS)
    }

    /// Makes the patterns start at the top of the work tree, and removes duplicates.
    fn anchored(&self, wanted: &Reserve) -> Result<Reserve> {
        match wanted.patterns.len() {
            0 => refuse!(Malformed, "give at least one pattern"),
            1..=MAX_PATTERNS => {}
            _ => refuse!(TooLarge, "give at most {MAX_PATTERNS} patterns at once"),
        }
        let storage = &self.storage;
        let look_up = |given: &str| {
            let path = Overlay::new(&**storage, &self.policy).locate(given)?;
            let kind = match path.is_root() {
                true => Some(Kind::Folder),
                false => storage.entry(&path).ok().flatten().map(|entry| entry.kind),
            };
            Ok((storage.root().then(&path), kind))
        };
        let patterns = wanted.patterns.iter().map(|given| anchor(given, look_up));
        let (mut patterns, mut seen) = (patterns.collect::<Result<Vec<_>>>()?, HashSet::new());
        patterns.retain(|pattern| seen.insert(pattern.clone()));
        Ok(Reserve { patterns, ..wanted.clone() })
    }
}
