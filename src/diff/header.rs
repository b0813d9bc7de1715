//! Prints what git writes above a file's hunks.

/// One side of a file's diff.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub path: &'a str,
    /// Git's mode, such as `100644`, or `None` if the file does not exist on this side.
    pub mode: Option<&'static str>,
}

impl Side<'_> {
    /// The name for a `---` or `+++` line.
    fn label(&self, prefix: &str) -> String {
        match self.mode {
            None => "/dev/null".to_owned(),
            Some(_) => quote(prefix, self.path),
        }
    }
}

/// The `diff --git` line, and those for a creation, deletion, mode change or rename.
pub(crate) fn extended(old: Side<'_>, new: Side<'_>) -> String {
    let mut out = format!("diff --git {} {}\n", quote("a/", old.path), quote("b/", new.path));
    match (old.mode, new.mode) {
        (None, Some(mode)) => out += &format!("new file mode {mode}\n"),
        (Some(mode), None) => out += &format!("deleted file mode {mode}\n"),
        (Some(old), Some(new)) if old != new => out += &format!("old mode {old}\nnew mode {new}\n"),
        _ => {}
    }
    if old.path != new.path {
        out += &format!("rename from {}\nrename to {}\n", quote("", old.path), quote("", new.path));
    }
    out
}

/// The `---` and `+++` lines.
pub(crate) fn names(old: Side<'_>, new: Side<'_>) -> String {
    // A tab shows where a name with spaces ends.
    let end = |label: String| if label.contains(' ') { label + "\t" } else { label };
    format!("--- {}\n+++ {}\n", end(old.label("a/")), end(new.label("b/")))
}

/// The line that stands in for the hunks of a file whose text is not shown.
pub(crate) fn hidden(kind: &str, old: Side<'_>, new: Side<'_>) -> String {
    format!("{kind} files {} and {} differ\n", old.label("a/"), new.label("b/"))
}

/// Quotes a path as git does, so that no name can forge a line of the diff.
fn quote(prefix: &str, path: &str) -> String {
    let needs_escape = |c: char| c.is_control() || c == '"' || c == '\\';
    if !path.contains(needs_escape) {
        return format!("{prefix}{path}");
    }
    let escaped = path.chars().map(|c| match c {
        '"' | '\\' | '\t' | '\n' | '\r' => c.escape_default().to_string(),
        _ if c.is_control() => c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        _ => c.to_string(),
    });
    format!("\"{prefix}{}\"", escaped.collect::<String>())
}
