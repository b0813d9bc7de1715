//! Keeps a miswritten path from becoming a new file, or from leading to the wrong one.

use super::planner::Planner;
use super::resolve::{LastLink, Resolved};
use crate::path::TreePath;
use crate::request::ShortenedName;
use crate::tree::Kind;
use crate::{Reason, Result, ToolError};

/// The pairs of characters that models wrap around a path.
const WRAPPERS: [(char, char); 5] = [('`', '`'), ('"', '"'), ('\'', '\''), ('*', '*'), ('<', '>')];
/// The words that a heading puts before a path.
const LEAD_INS: [&str; 5] = ["create ", "file: ", "filename: ", "new file: ", "path: "];

impl Planner<'_> {
    /// Takes over the reader's warnings, and checks the paths that it had to guess.
    pub(super) fn take_notes(&mut self) -> Result<()> {
        let notes = &self.request.notes;
        self.overlay.has_literal_names = self.request.force.name || notes.has_literal_names;
        self.warnings.extend_from_slice(&notes.warnings);
        for ShortenedName { line, written } in &notes.shortened_names {
            let resolved = self.overlay.resolve(written, LastLink::Follow);
            if resolved.is_ok_and(|resolved| resolved.kind == Some(Kind::File)) {
                let problem = format_args!(
                    "the `---` and `+++` lines name different folders, and {written} exists, so \
                     it is not clear which file is meant; put its path on both lines"
                );
                return Err(ToolError::malformed_at(*line, problem));
            }
        }
        Ok(())
    }

    /// Refuses to make a file whose name looks like a mistake. Folders that exist are not judged.
    pub(super) fn check_new_name(&mut self, resolved: &Resolved) -> Result<()> {
        let path = &resolved.path;
        if resolved.kind.is_some()
            || self.overlay.has_literal_names
            || flaw(path.as_str()).is_none()
        {
            return Ok(());
        }
        let mut existing = TreePath::default();
        for folder in path.ancestors() {
            if self.overlay.saved_entry(&folder)?.is_some() {
                existing = folder;
                break;
            }
        }
        let new_part = path.below(&existing).unwrap_or_default();
        let Some(Flaw { problem, likely }) = flaw(new_part.as_str()) else { return Ok(()) };
        let likely = TreePath::parse(&likely).ok().map(|likely| existing.then(&likely).to_string());
        let advice = match &likely {
            Some(likely) => format!("did you mean {likely}? If"),
            None => "give the path from the current folder. If".to_owned(),
        };
        let message = format!(
            "{:?} would be a new file, but it {problem}; {advice} the name is really meant, set \
             `force`",
            path.as_str()
        );
        Err(ToolError::new(Reason::Malformed, message).with_similar(Vec::from_iter(likely)))
    }
}

/// What is wrong with a path.
struct Flaw {
    problem: &'static str,
    /// The path that was probably meant. It is empty if there is no telling.
    likely: String,
}

fn flaw(path: &str) -> Option<Flaw> {
    let found = |problem, likely: &str| Some(Flaw { problem, likely: likely.to_owned() });
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let first = path.split(['/', '\\']).next().unwrap_or(path);
    let is_invisible = |c| matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}');
    if path.contains(is_invisible) {
        return found("holds an invisible character", path.replace(is_invisible, "").trim());
    }
    if path.split('/').any(|part| part != part.trim()) {
        let trimmed = Vec::from_iter(path.split('/').map(str::trim)).join("/");
        return found("has a blank at the start or end of a name", &trimmed);
    }
    let is_drive = matches!(first.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let is_variable = first == "$HOME" || first.starts_with("${") || is_wrapped(first, '%', '%');
    if first != path && (is_drive || is_variable || first.ends_with(':')) {
        return found("starts with a drive, a URL scheme or a variable", name);
    }
    if path.contains('\\') {
        let path = path.strip_suffix("\\n").unwrap_or(path);
        return found("holds a backslash", path.replace('\\', "/").trim_start_matches("./"));
    }
    if let Some(bare) = without_decoration(path) {
        return found("holds marks or a remark beside the path", bare);
    }
    let starts_with =
        |lead: &&&str| path.get(..lead.len()).is_some_and(|start| start.eq_ignore_ascii_case(lead));
    let words = || path.split(' ');
    let is_sentence = (path.contains(' ') && path.ends_with(['.', ':', '!']))
        || path.ends_with(['：', '。'])
        || (first != path && first.split(' ').count() > 4)
        || LEAD_INS.iter().find(starts_with).is_some_and(|_| words().count() <= 3);
    if is_sentence {
        let mut words = words().map(|word| word.trim_matches(['`', '.', ':', ',', '!']));
        return found("reads like prose", words.rfind(|word| word.contains('.')).unwrap_or(""));
    }
    None
}

fn is_wrapped(text: &str, open: char, close: char) -> bool {
    text.len() > 2 && text.starts_with(open) && text.ends_with(close)
}

/// The path without the quotes, stars, line number or remark around it, if it has any.
fn without_decoration(path: &str) -> Option<&str> {
    if let Some(&(open, close)) = WRAPPERS.iter().find(|pair| is_wrapped(path, pair.0, pair.1)) {
        return Some(path.trim_start_matches(open).trim_end_matches(close).trim());
    }
    if path.ends_with("**") {
        return Some(path.trim_end_matches(['*', ' ']));
    }
    if let Some((text, _)) = path.strip_prefix('[').and_then(|link| link.split_once("](")) {
        return Some(text);
    }
    // What follows a whole file name, such as `:12`, `#L12` or ` (new file)`.
    let (before, after) = path.split_at(path.find([':', '#']).or_else(|| path.rfind(" ("))?);
    let is_position = |c: char| c.is_ascii_digit() || ":#L-".contains(c);
    let is_suffix = after.chars().all(is_position) || is_wrapped(after, ' ', ')');
    let has_extension = before.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(|c: char| c.is_ascii_alphabetic())
            && extension.chars().all(|c| c.is_ascii_alphanumeric())
    });
    (is_suffix && has_extension && !before.is_empty() && after != "#").then_some(before)
}

#[cfg(test)]
mod tests {
    use super::flaw;

    #[test]
    fn a_miswritten_name_leads_to_the_likely_one() {
        for (written, likely) in [
            ("a.md\r", "a.md"),
            ("\u{feff}a.md", "a.md"),
            ("d /a.md", "d/a.md"),
            ("d/a.md:12:3", "d/a.md"),
            ("a.md#L3-L4", "a.md"),
            ("a.md:", "a.md"),
            ("a.md (new file)", "a.md"),
            ("C:\\work\\a.md", "a.md"),
            ("c:/work/a.md", "a.md"),
            ("https:/host/a.md", "a.md"),
            ("$HOME/a.md", "a.md"),
            (".\\d\\a.md", "d/a.md"),
            ("a.md\\n", "a.md"),
            ("`d/a.md`", "d/a.md"),
            ("**a.md**", "a.md"),
            ("a.md ***", "a.md"),
            ("[a.md](a.md)", "a.md"),
            ("Create d/a.md", "d/a.md"),
            ("Here is the new file d/a.md", "d/a.md"),
            ("Put this in a.md.", "a.md"),
        ] {
            assert_eq!(flaw(written).map(|flaw| flaw.likely).as_deref(), Some(likely), "{written}");
        }
    }

    #[test]
    fn unusual_names_that_projects_have_are_fine() {
        for path in [
            "app/(auth)/[id]/page.tsx",
            "routes/$id.tsx",
            "New folder/report (1).txt",
            "notes/A long title for a note.md",
            "logs/12:30.txt",
            "C#/a.cs",
            "#a.md#",
            "man/Foo::Bar.3",
            "说明.md",
        ] {
            assert!(flaw(path).is_none(), "{path}");
        }
    }
}
