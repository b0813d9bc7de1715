//! `gixedit._native`: runs the bridge's calls without the GIL.

mod fork;

use std::ffi::OsString;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use gixedit_bridge::{Answer, Call, STACK_SIZE};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

/// How often a waiting caller looks for a signal or a cancellation.
const TICK: Duration = Duration::from_millis(10);

/// An object of the library.
#[pyclass(frozen, module = "gixedit._native")]
struct Handle(gixedit_bridge::Handle);

/// The fields of an [`Answer`], which Python gets as a tuple.
type Fields = (bool, String, Option<Vec<u8>>, Option<Handle>);

enum Event {
    Progress(String),
    Done(Answer),
}

/// Runs a call on a thread of its own, so that this one can run Python's signal handlers.
///
/// If a handler or `on_progress` raises, the call is cancelled, and its end is awaited.
#[pyfunction]
fn call(
    py: Python<'_>,
    verb: String,
    json: String,
    blobs: Vec<PyBackedBytes>,
    handles: Vec<PyRef<'_, Handle>>,
    is_cancelled: Option<Bound<'_, PyAny>>,
    on_progress: Option<Bound<'_, PyAny>>,
) -> PyResult<Fields> {
    let (sender, mut events) = channel();
    let mut call = new_call(verb, json, &blobs, &handles);
    if on_progress.is_some() {
        let sender = sender.clone();
        call.reporter = Some(Arc::new(move |at| _ = sender.send(Event::Progress(at))));
    }
    let cancel = call.cancel.clone();
    let watch = |progress: Option<String>| -> PyResult<()> {
        py.check_signals()?;
        if let Some((on_progress, at)) = on_progress.as_ref().zip(progress) {
            on_progress.call1((at,))?;
        }
        if is_cancelled.as_ref().map_or(Ok(false), |ask| ask.call0()?.is_truthy())? {
            cancel.cancel();
        }
        Ok(())
    };
    watch(None)?;
    let work = move || _ = sender.send(Event::Done(fork::holding_off(|| call.run())));
    std::thread::Builder::new().stack_size(STACK_SIZE).spawn(work)?;

    let mut raised = Ok(());
    loop {
        let progress = match next(py, &mut events) {
            Ok(Event::Done(answer)) => return raised.map(|()| fields(answer)),
            Ok(Event::Progress(at)) => Some(at),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("gixedit's thread ended without an answer"));
            }
        };
        raised = raised.and_then(|()| watch(progress)).inspect_err(|_| cancel.cancel());
    }
}

/// Runs a call on this thread, which nothing then interrupts. Its stack must be a main thread's.
#[pyfunction]
fn call_here(
    py: Python<'_>,
    verb: String,
    json: String,
    blobs: Vec<PyBackedBytes>,
    handles: Vec<PyRef<'_, Handle>>,
) -> Fields {
    let call = new_call(verb, json, &blobs, &handles);
    fields(py.detach(|| fork::holding_off(|| call.run())))
}

fn new_call(
    verb: String,
    json: String,
    blobs: &[PyBackedBytes],
    handles: &[PyRef<'_, Handle>],
) -> Call {
    let blobs = blobs.iter().map(|blob| blob.to_vec()).collect();
    let handles = handles.iter().map(|handle| handle.0.clone()).collect();
    Call { verb, json, blobs, handles, ..Call::default() }
}

fn fields(Answer { failed, json, blob, handle }: Answer) -> Fields {
    (failed, json, blob, handle.map(Handle))
}

/// A receiver is `Send` but not `Sync`, so it has to be borrowed mutably.
fn next(py: Python<'_>, events: &mut Receiver<Event>) -> Result<Event, RecvTimeoutError> {
    py.detach(move || events.recv_timeout(TICK))
}

/// Runs the `gixedit` command, and gives its exit status.
#[pyfunction]
fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| gixedit_command::run(&arguments))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::fork::{after_fork_in_child, after_fork_in_parent, before_fork};
    #[pymodule_export]
    use super::{Handle, call, call_here, command};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
