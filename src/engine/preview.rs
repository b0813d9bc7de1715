//! What a reply that is still being written would change.

use super::Engine;
use crate::{Buffers, Edit, Partial, Plan, PlannedFile, Reason, Request, Result};

/// The changes of a reply so far. It is only for showing: nothing can apply it.
#[derive(Clone, Debug, Default)]
pub struct Preview(Option<Plan>);

impl Preview {
    /// Each file that would change, sorted by path.
    pub fn files(&self) -> &[PlannedFile] {
        self.0.as_ref().map_or(&[], Plan::files)
    }

    /// The whole change as `git diff` would print it.
    pub fn diff(&self) -> String {
        self.0.as_ref().map(Plan::diff).unwrap_or_default()
    }
}

impl Engine {
    /// Plans the finished edits of a streamed reply, and the edit in progress as far as it goes.
    ///
    /// An error means that the reply is already bound to be refused, so a host can stop the model:
    /// the reader has found a fault, a finished edit fails, or the finished old text of the edit in
    /// progress is not in its file. `buffers` are an editor's unsaved files, as for
    /// [`prepare_with`](Self::prepare_with).
    ///
    /// ```
    /// use gixedit::{Buffers, Engine, Parser, Reason};
    ///
    /// let engine = Engine::in_memory([("a.py", "x = 1\n")])?;
    /// let mut stream = Parser::new().stream();
    /// stream.push(r#"[{"file_path": "a.py", "old_string": "x = 1", "new_string": "x = 2"#);
    /// assert!(engine.preview(&stream.partial(), &Buffers::new())?.diff().ends_with("+x = 2\n"));
    ///
    /// stream.push(r#"0"}, {"file_path": "a.py", "old_string": "import os", "#);
    /// let miss = engine.preview(&stream.partial(), &Buffers::new()).unwrap_err();
    /// assert_eq!(miss.reason(), Reason::NoMatch);
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn preview(&self, partial: &Partial<'_>, buffers: &Buffers) -> Result<Preview> {
        if let Some(error) = partial.error() {
            return Err(error.clone());
        }
        let mut request = partial.request();
        let finished = request.edits.len();
        let plan =
            |request: &Request| self.prepare_with(request, buffers).map(|plan| Preview(Some(plan)));
        let (mut miss, mut may_still_land) = (None, false);
        for (rank, reading) in
            partial.pending().into_iter().flat_map(|edit| edit.readings()).enumerate()
        {
            request.edits.push(reading);
            match plan(&request) {
                Ok(preview)
                    if rank == 0 || matches!(request.edits[finished], Edit::Hunks { .. }) =>
                {
                    return Ok(preview);
                }
                Err(error) if matches!(error.reason(), Reason::NoMatch | Reason::NoFile) => {
                    miss = miss.or(Some(error))
                }
                // Any other fault may be mended by the rest of the edit.
                _ => may_still_land = true,
            }
            request.edits.truncate(finished);
        }
        let is_final =
            !may_still_land && partial.pending().is_some_and(|edit| edit.has_finished_old());
        match miss.filter(|_| is_final) {
            Some(miss) => Err(miss),
            None if finished == 0 => Ok(Preview::default()),
            None => plan(&request),
        }
    }
}
