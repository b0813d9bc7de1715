//! Reserving paths, and keeping writes off those that other agents have reserved.

use std::collections::{BTreeSet, HashSet, VecDeque};

use super::Engine;
use crate::error::refuse;
use crate::path::TreePath;
use crate::reserve::{ANONYMOUS, Ledger, Shelf, anchor, reach_of};
use crate::sys::now;
use crate::tree::Kind;
use crate::{Conflict, Release, Reservation, Reserve, Result};

const MAX_PATTERNS: usize = 1000;
/// How many folders `reserve` looks at for nested work trees. A write always finds them.
const MAX_FOLDERS: usize = 2000;

impl Engine {
    /// Holds paths for an agent, across threads and processes: all of the patterns, or none.
    ///
    /// Until they expire or are released, another agent's edit, undo or checkout of a matching
    /// path is `reserved`. Reserving a pattern again renews it. A caller with no name is the agent
    /// `anonymous`.
    ///
    /// ```
    /// use gixedit::{Edit, Engine, Reason, Release, Request, Reserve};
    ///
    /// let engine = Engine::in_memory([("src/a.rs", "")])?;
    /// let mut edit = Request::from(Edit::append("src/a.rs", "// by Bob"));
    /// edit.agent = Some("bob".into());
    ///
    /// engine.reserve(&Reserve::new(["src/**"]))?;
    /// assert_eq!(engine.apply(&edit).unwrap_err().reason(), Reason::Reserved);
    /// engine.release(&Release::all())?;
    /// engine.apply(&edit)?;
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn reserve(&self, wanted: &Reserve) -> Result<Vec<Reservation>> {
        let (agent, wanted) = (self.holder(wanted.agent.as_deref()), self.anchored(wanted)?);
        let folders = self.folders_reached_by(&wanted);
        self.change_reservations(|ledger| {
            self.nested_ledgers(&folders).try_for_each(|other| other.check_free(agent, &wanted))?;
            ledger.reserve(agent, &wanted)
        })
    }

    /// Ends some of an agent's own reservations, and gives them. If one of the ids is not the
    /// agent's, it is `no_reservation` and none ends.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// let held = engine.reserve(&gixedit::Reserve::new(["f"]))?;
    /// assert_eq!(engine.release(&gixedit::Release::new([&held[0].id]))?.len(), 1);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn release(&self, release: &Release) -> Result<Vec<Reservation>> {
        let agent = self.holder(release.agent.as_deref());
        self.change_reservations(|ledger| ledger.release(agent, release.ids.as_deref()))
    }

    /// The reservations that would refuse [`reserve`](Self::reserve) now. It writes nothing.
    ///
    /// ```
    /// let engine = gixedit::Engine::in_memory([("f", "a\n")])?;
    /// engine.reserve(&gixedit::Reserve::new(["src/**"]))?;
    /// let mut wanted = gixedit::Reserve::new(["**/*.rs"]);
    /// wanted.agent = Some("bob".into());
    /// assert_eq!(engine.conflicts(&wanted)?[0].pattern, "src/**");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn conflicts(&self, wanted: &Reserve) -> Result<Vec<Conflict>> {
        let (agent, wanted) = (self.holder(wanted.agent.as_deref()), self.anchored(wanted)?);
        let mut conflicts = self.shelf().read(now())?.conflicts(agent, &wanted)?;
        for other in self.nested_ledgers(&self.folders_reached_by(&wanted)) {
            conflicts.extend(other.conflicts(agent, &wanted)?);
        }
        Ok(conflicts)
    }

    /// Refuses if an agent other than `agent` holds one of `paths`, which start at the root,
    /// exclusively. Gives a warning for each shared hold.
    pub(super) fn respect_reservations<'p>(
        &self,
        agent: Option<&str>,
        paths: impl Iterator<Item = &'p TreePath>,
    ) -> Result<Vec<String>> {
        let paths: Vec<_> = paths.map(|path| self.shared.target.root().then(path)).collect();
        let folders = paths.iter().flat_map(TreePath::ancestors).collect();
        let mut warnings = Vec::new();
        for ledger in [self.shelf().read(now())?].into_iter().chain(self.nested_ledgers(&folders)) {
            warnings.extend(ledger.admit(self.holder(agent), paths.iter().cloned())?);
        }
        Ok(warnings)
    }

    /// The reservations of the work trees around this one, and of any at one of `folders`.
    fn nested_ledgers(&self, folders: &BTreeSet<TreePath>) -> impl Iterator<Item = Ledger> + use<> {
        // Another tree's state may be closed to this user, which must not stop work in this one.
        let states = self.shared.target.nested_states(folders).into_iter();
        states.filter_map(|(nesting, store)| Some(Shelf(&*store).read(now()).ok()?.nested(nesting)))
    }

    /// The folders in which `wanted` could match a path, from the top and shallowest first.
    fn folders_reached_by(&self, wanted: &Reserve) -> BTreeSet<TreePath> {
        let (target, reaches) = (&self.shared.target, reach_of(&wanted.patterns));
        let (mut reached, mut ahead) = (BTreeSet::new(), VecDeque::from([TreePath::default()]));
        while let Some(folder) = ahead.pop_front().filter(|_| reached.len() < MAX_FOLDERS) {
            let entries = target.list(&folder).unwrap_or_default().into_iter();
            let inner =
                entries.filter(|it| it.kind == Kind::Folder).flat_map(|it| folder.join(&it.name));
            for inner in inner.filter(|inner| reaches(&target.root().then(inner))) {
                reached.insert(target.root().then(&inner));
                ahead.push_back(inner);
            }
        }
        reached
    }

    fn change_reservations(
        &self,
        change: impl FnOnce(&mut Ledger) -> Result<Vec<Reservation>>,
    ) -> Result<Vec<Reservation>> {
        let _turn = self.take_turn()?;
        self.shelf().update(now(), self.shared.config.sync, change)
    }

    fn shelf(&self) -> Shelf<'_> {
        Shelf(&*self.shared.store)
    }

    fn holder<'a>(&'a self, named: Option<&'a str>) -> &'a str {
        self.shared.config.agent.as_deref().or(named).unwrap_or(ANONYMOUS)
    }

    /// The same wish, with each pattern once and from the top of the work tree.
    fn anchored(&self, wanted: &Reserve) -> Result<Reserve> {
        match wanted.patterns.len() {
            0 => refuse!(Malformed, "give at least one pattern"),
            1..=MAX_PATTERNS => {}
            _ => refuse!(TooLarge, "give at most {MAX_PATTERNS} patterns at once"),
        }
        let target = &self.shared.target;
        let look_up = |given: &str| {
            let path = self.overlay().locate(given)?;
            let kind = match path.is_root() {
                true => Some(Kind::Folder),
                false => target.entry(&path).ok().flatten().map(|entry| entry.kind),
            };
            Ok((target.root().then(&path), kind))
        };
        let patterns = wanted.patterns.iter().map(|given| anchor(given, look_up));
        let (mut patterns, mut seen) = (patterns.collect::<Result<Vec<_>>>()?, HashSet::new());
        patterns.retain(|pattern| seen.insert(pattern.clone()));
        Ok(Reserve { patterns, ..wanted.clone() })
    }
}
