//! Reserving paths for an agent.

use super::Engine;
use crate::{Conflict, Release, Reservation, Reserve, Result};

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
        self.local.reserve(wanted, &self.monitor)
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
        self.local.release(release, &self.monitor)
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
        self.local.conflicts(wanted)
    }
}
