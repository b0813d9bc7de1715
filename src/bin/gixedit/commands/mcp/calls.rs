//! The tool calls that have been read and not yet answered.
//!
//! A call runs on the thread that serves the protocol, since each hand-over to another costs a good
//! part of an edit. So it is the reading thread that cancels a call, through this list.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gixedit::Cancel;
use rmcp::model::RequestId;

#[derive(Default)]
pub struct Calls(Mutex<HashMap<RequestId, Cancel>>);

impl Calls {
    /// What stops the call `id`, which is open from now on if it was not yet.
    pub fn open(&self, id: &RequestId) -> Cancel {
        self.list().entry(id.clone()).or_default().clone()
    }

    /// Whether the client still wants the answer to `id`.
    pub fn close(&self, id: &RequestId) -> bool {
        self.list().remove(id).is_none_or(|cancel| !cancel.is_cancelled())
    }

    pub fn cancel(&self, id: &RequestId) {
        self.list().get(id).inspect(|cancel| cancel.cancel());
    }

    pub fn cancel_all(&self) {
        self.list().values().for_each(Cancel::cancel);
    }

    pub fn is_empty(&self) -> bool {
        self.list().is_empty()
    }

    fn list(&self) -> MutexGuard<'_, HashMap<RequestId, Cancel>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
