//! The shapes of the editing tools' calls, as data.
//!
//! A shape is a set of fields. Makers spell the same field in different ways, and models mix those
//! spellings, so each field lists all of its names.

/// The names of one field. The first is the one that messages use.
pub(super) type Field = &'static [&'static str];

pub(super) const PATH: Field = &["file_path", "path", "filePath"];
pub(super) const OLD: Field =
    &["old_string", "oldString", "old_str", "old_text", "oldText", "search"];
pub(super) const NEW: Field =
    &["new_string", "newString", "new_str", "new_text", "newText", "replace"];
pub(super) const ALL: Field = &["replace_all", "replaceAll", "allow_multiple"];
pub(super) const COUNT: Field = &["expected_replacements"];
pub(super) const CONTENT: Field = &["content", "file_text", "contents"];
pub(super) const LINE: Field = &["insert_line"];
pub(super) const INSERTED: Field = &["insert_text", "new_str"];
/// Cline's name alone, since it also says that `insert_line` is the line below the text.
pub(super) const CLINE_TEXT: Field = &["new_text"];
pub(super) const LIST: Field = &["edits", "replacements", "operations"];
pub(super) const DRY_RUN: Field = &["dryRun", "dry_run"];
pub(super) const DIFF: Field = &["diff"];
pub(super) const PATCH: Field = &["input", "patch", "patchText"];
pub(super) const MOVE_TO: Field = &["move_to", "moveTo"];
pub(super) const NOTEBOOK: Field = &["notebook_path"];
pub(super) const SOURCE: Field = &["new_source"];
pub(super) const CELL_ID: Field = &["cell_id"];
pub(super) const CELL_NUMBER: Field = &["cell_number"];
pub(super) const CELL_TYPE: Field = &["cell_type"];
pub(super) const EDIT_MODE: Field = &["edit_mode"];
/// The field whose value picks one of a tool's shapes.
pub(super) const COMMAND: Field = &["command", "type"];

/// The fields that a tool's own host keeps, and that are ignored.
pub(super) const BOOKKEEPING: Field =
    &["task_progress", "line_count", "call_id", "modified_by_user", "ai_proposed_content"];

/// The tools whose arguments are read when a call comes with its name. Another tool's `path` and
/// `content` could mean something else, such as to append.
pub(super) const TOOLS: &str = "apply_diff apply_patch create_file edit edit_file editor multi_edit \
    multi_replace_string_in_file multiedit notebookedit patch replace replace_in_file \
    replace_string_in_file safe_edit_file search_and_replace search_replace shell str_replace \
    str_replace_based_edit_tool str_replace_editor strreplace write write_file write_to_file";

/// What a call does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Replaces text. An empty old text makes a new file.
    ReplaceOrCreate,
    Replace,
    Create,
    Write,
    InsertAfter,
    InsertBefore,
    /// Runs each call of a list, which may leave the path to this one.
    Each,
    /// Applies blocks or hunks to one file.
    ApplyDiff,
    /// Applies a patch, or any other reply that names its own files.
    ApplyPatch,
    /// Makes a file from lines that start with `+`.
    AddFile,
    /// Applies a patch's hunks to one file.
    UpdateFile,
    Delete,
    /// Replaces, inserts or deletes a notebook's cell.
    EditCell,
}

pub(super) struct Shape {
    /// The value that the [`COMMAND`] field must have.
    pub command: Option<&'static str>,
    /// The fields that it needs, besides the path.
    pub required: &'static [Field],
    pub optional: &'static [Field],
    pub action: Action,
}

const fn shape(
    command: Option<&'static str>,
    required: &'static [Field],
    optional: &'static [Field],
    action: Action,
) -> Shape {
    Shape { command, required, optional, action }
}

/// A call has the first shape whose command and first required field it has.
pub(super) const SHAPES: &[Shape] = &[
    // Claude Code's Edit, Gemini CLI's replace, Copilot's replace_string_in_file, opencode's edit,
    // and Cline's editor.
    shape(None, &[OLD, NEW], &[ALL, COUNT], Action::ReplaceOrCreate),
    // MultiEdit, multi_replace_string_in_file, and the MCP file server's edit_file.
    shape(None, &[LIST], &[DRY_RUN], Action::Each),
    // Write, write_file, create_file and write_to_file.
    shape(None, &[CONTENT], &[], Action::Write),
    // Cline's editor.
    shape(None, &[LINE, CLINE_TEXT], &[], Action::InsertBefore),
    shape(None, &[CLINE_TEXT], &[], Action::Create),
    // Roo's apply_diff, and Cline's replace_in_file.
    shape(None, &[DIFF], &[], Action::ApplyDiff),
    // The apply_patch of Codex, Copilot, Cline, Roo and opencode.
    shape(None, &[PATCH], &[], Action::ApplyPatch),
    // Claude Code's NotebookEdit.
    shape(
        None,
        &[NOTEBOOK],
        &[SOURCE, CELL_ID, CELL_NUMBER, CELL_TYPE, EDIT_MODE],
        Action::EditCell,
    ),
    // Anthropic's text editor.
    shape(Some("str_replace"), &[OLD], &[NEW], Action::Replace),
    shape(Some("create"), &[CONTENT], &[], Action::Create),
    shape(Some("insert"), &[LINE, INSERTED], &[], Action::InsertAfter),
    // The operations of the OpenAI SDKs' apply_patch.
    shape(Some("create_file"), &[DIFF], &[], Action::AddFile),
    shape(Some("update_file"), &[], &[DIFF, MOVE_TO], Action::UpdateFile),
    shape(Some("delete_file"), &[], &[DIFF], Action::Delete),
];
