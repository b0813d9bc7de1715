//! The `apply-patch` set: Codex's one tool.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Words;
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{Advice, Edit, Request, Result};

pub const TOOL: Spec = Spec {
    name: "apply_patch",
    effect: Effect::Overwrites,
    description: "Change files with a patch, all or nothing:
*** Begin Patch
*** Update File: src/app.py
@@ def main():
     a line that stays
-    a line to remove
+    a line to add
*** Add File: notes.txt
+each line of the file
*** Delete File: old.txt
*** End Patch
Give about three unchanged lines around each change. The text after @@ is optional, and names the \
        definition that the change is in. `*** Move to: PATH` below an Update File line renames the \
        file. Add File replaces a file that exists.",
    schema: schema::plain::<ApplyPatch>,
    run: apply_patch,
};

pub const WORDS: Words = &[
    (Advice::Overwrite, "delete it earlier in the same patch"),
    (Advice::CreateFile, "to make a new file, use `*** Add File:`"),
];

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ApplyPatch {
    /// The whole patch.
    #[serde(alias = "patch", alias = "patchText")]
    input: String,
}

pub fn request(arguments: Arguments) -> Result<Request> {
    Request::parse(read::<ApplyPatch>(arguments)?.input)
}

fn apply_patch(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let mut request = request(arguments)?;
    for edit in &mut request.edits {
        if let Edit::Create { path, content, fill_empty: false } = edit {
            *edit = Edit::write(std::mem::take(path), std::mem::take(content));
        }
    }
    session.edit(request)
}
