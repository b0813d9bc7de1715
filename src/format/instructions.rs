//! What to tell a model, so that it writes its edits in one format.

use super::Format;

impl Format {
    /// Instructions for a prompt, with an example of the format.
    ///
    /// ```
    /// use gixedit::{Format, Request};
    ///
    /// let example = Request::parse(Format::Patch.instructions())?;
    /// assert_eq!(example.edits[0].path(), "src/app.py");
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn instructions(self) -> String {
        let own = match self {
            Self::Blocks => BLOCKS,
            Self::Patch => PATCH,
            Self::Diff => DIFF,
            Self::Json => JSON,
            Self::Call => CALL,
            Self::Whole => WHOLE,
        };
        format!("{own}\n{SHARED}")
    }
}

const SHARED: &str = "\
A program applies all of your edits, or none of them. Give each path from the top of the project.
Write new code out in full, and never put a comment in place of code that stays.
";

const BLOCKS: &str = "\
Write each change to a file as a block below the file's path, like this:

src/app.py
```python
<<<<<<< SEARCH
    retries = 3
=======
    retries = 5
>>>>>>> REPLACE
```

Copy the upper lines from the file exactly, and take enough of them to occur only once.
To make a new file, leave the upper part empty.
";

const PATCH: &str = "\
Write your changes as one patch, like this:

```
*** Begin Patch
*** Update File: src/app.py
@@ def connect():
-    retries = 3
+    retries = 5
*** Add File: notes.txt
+Each line of a new file starts with a plus.
*** Delete File: old.txt
*** End Patch
```

Put about three unchanged lines around each change, each after a space.
";

const DIFF: &str = "\
Write your changes as a unified diff in a fence, like this:

```diff
--- a/src/app.py
+++ b/src/app.py
@@ -1,2 +1,2 @@
 def connect():
-    retries = 3
+    retries = 5
```

Put about three unchanged lines around each change. The line numbers need not be exact.
For a new file the old name is /dev/null, and for a deleted one the new name.
";

const JSON: &str = r#"Write your changes as one JSON object in a fence, like this:

```json
{"edits": [
  {"op": "replace", "path": "src/app.py", "old": "retries = 3", "new": "retries = 5"},
  {"op": "create", "path": "notes.txt", "content": "The whole file.\n"},
  {"op": "delete", "path": "old.txt"}
]}
```

Copy the old text from the file exactly, and take enough of it to occur only once.
"#;

const CALL: &str = r#"Write your changes as one JSON list in a fence, like this:

```json
[
  {"file_path": "src/app.py", "old_string": "retries = 3", "new_string": "retries = 5"},
  {"file_path": "notes.txt", "content": "The whole file.\n"}
]
```

Copy the old text from the file exactly, and take enough of it to occur only once.
"#;

const WHOLE: &str = "\
Write out the whole of each file that you change, in a fence below its path, like this:

src/app.py
```python
def connect():
    retries = 5
```

If the file has a fence of its own, put a longer one around it.
";
