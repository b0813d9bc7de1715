//! The Node addon: runs each of the bridge's calls on a thread of its own.
//!
//! A call may wait long for a lock or a server, and on libuv's four threads that would hold up
//! the host's own file reads.

#![allow(missing_docs, reason = "napi's macro adds public items")]

use std::ffi::OsString;
use std::sync::Arc;

use gixedit_bridge::{Call, Handle, STACK_SIZE};
use napi::bindgen_prelude::{Buffer, External, ExternalRef, Object, Uint8Array};
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi::{Env, Status};
use napi_derive::napi;

type Callback = ThreadsafeFunction<String, (), String, Status, false>;

#[napi(object, object_from_js = false)]
pub struct Answer {
    pub failed: bool,
    pub json: String,
    pub blob: Option<Buffer>,
    pub handle: Option<External<Handle>>,
}

/// One call, which can be cancelled while it runs.
#[napi]
#[derive(Default)]
pub struct Job {
    cancel: gixedit::Cancel,
}

#[napi]
impl Job {
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[napi]
    pub fn cancel(&self) {
        self.cancel.cancel();
    }

    /// Gives a promise of an [`Answer`]. The last report of progress is an empty one.
    #[napi]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        verb: String,
        json: String,
        blobs: Vec<Uint8Array>,
        handles: Vec<ExternalRef<Handle>>,
        on_progress: Option<Callback>,
    ) -> napi::Result<Object<'env>> {
        let mut call = Call { verb, json, cancel: self.cancel.clone(), ..Call::default() };
        call.blobs = blobs.iter().map(|blob| blob.to_vec()).collect();
        call.handles = handles.iter().map(|handle| Handle::clone(handle)).collect();
        if let Some(report) = on_progress {
            let mode = ThreadsafeFunctionCallMode::NonBlocking;
            call.reporter = Some(Arc::new(move |at| _ = report.call(at, mode)));
        }
        let reporter = call.reporter.clone();
        let (deferred, promise) = env.create_deferred()?;
        std::thread::Builder::new().stack_size(STACK_SIZE).spawn(move || {
            let gixedit_bridge::Answer { failed, json, blob, handle } = call.run();
            reporter.inspect(|report| report(String::new()));
            deferred.resolve(move |_| {
                let (blob, handle) = (blob.map(Buffer::from), handle.map(External::new));
                Ok(Answer { failed, json, blob, handle })
            });
        })?;
        Ok(promise)
    }
}

/// Runs the `gixedit` command, and gives its exit status.
#[napi]
pub fn command(arguments: Vec<String>) -> u8 {
    gixedit_command::run(&Vec::from_iter(arguments.into_iter().map(OsString::from)))
}
