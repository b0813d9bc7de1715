//! The WebAssembly module: runs the bridge's calls on the caller's thread.

#![cfg(target_family = "wasm")]

use wasm_bindgen::prelude::wasm_bindgen;

/// An object of the library.
#[wasm_bindgen]
pub struct Handle(gixedit_bridge::Handle);

/// A call, built up step by step because a list of handles would be consumed.
#[wasm_bindgen]
pub struct Call(gixedit_bridge::Call);

#[wasm_bindgen]
impl Call {
    /// Starts a call with no blob and no handle.
    #[wasm_bindgen(constructor)]
    pub fn new(verb: String, json: String) -> Self {
        Self(gixedit_bridge::Call { verb, json, ..Default::default() })
    }

    /// Adds the next blob.
    pub fn blob(&mut self, bytes: Vec<u8>) {
        self.0.blobs.push(bytes);
    }

    /// Adds the next handle.
    pub fn handle(&mut self, handle: &Handle) {
        self.0.handles.push(handle.0.clone());
    }

    /// Has the call refused as `cancelled`.
    pub fn cancel(&self) {
        self.0.cancel.cancel();
    }

    /// Runs the call, and gives `[failed, json, blob, handle]`.
    pub fn run(self) -> js_sys::Array {
        let gixedit_bridge::Answer { failed, json, blob, handle } = self.0.run();
        let blob = blob.as_deref().map(js_sys::Uint8Array::from);
        js_sys::Array::of4(&failed.into(), &json.into(), &blob.into(), &handle.map(Handle).into())
    }
}
