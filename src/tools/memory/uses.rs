//! How a request relies on what its sender saw of each file.

use std::collections::{BTreeMap, HashMap};

use crate::{Edit, Engine, Replace, Request};

#[derive(Default)]
pub struct Use {
    /// The file's path as the request spells it.
    pub spelled: String,
    /// The line numbers that it names.
    pub lines: Vec<usize>,
    /// How many lines a file must have for those to make sense.
    pub fewest_lines: usize,
    pub writes_all: bool,
    pub base: Option<String>,
    /// The session supplied `base`.
    pub is_assumed: bool,
}

/// By path from the root.
pub type Uses = BTreeMap<String, Use>;

/// An edit that only quotes text relies on nothing, and costs nothing here.
pub fn of(engine: &Engine, request: &Request) -> Uses {
    let mut by_spelling = BTreeMap::<&str, Use>::new();
    // Line numbers mean the file as the request found it, even once it has been moved.
    let mut origins = HashMap::<&str, &str>::new();
    for edit in &request.edits {
        let path = origins.get(edit.path()).copied().unwrap_or(edit.path());
        let (lines, fewest) = match *edit {
            Edit::Lines { start, end, .. }
            | Edit::Replace(Replace { within: Some([start, end]), .. }) => ([start, end], end),
            Edit::Resolve { line: Some(line), .. } => ([line; 2], line),
            Edit::Insert { before, .. } => ([before; 2], before.saturating_sub(1)),
            Edit::MoveLines { start, end, ref to, before, .. } => {
                let to = to.as_deref().map_or(path, |to| origins.get(to).copied().unwrap_or(to));
                let used = by_spelling.entry(to).or_default();
                used.lines.push(before);
                used.fewest_lines = used.fewest_lines.max(before.saturating_sub(1));
                ([start, end], end)
            }
            Edit::Create { .. } if !request.force.exists => continue,
            Edit::Write { .. } | Edit::Create { .. } => {
                by_spelling.entry(path).or_default().writes_all = true;
                continue;
            }
            Edit::Move { ref to, .. } => {
                origins.insert(to, path);
                continue;
            }
            _ => continue,
        };
        let used = by_spelling.entry(path).or_default();
        used.lines.extend(lines);
        used.fewest_lines = used.fewest_lines.max(fewest);
    }
    for (path, id) in &request.base {
        by_spelling.entry(path).or_default().base = Some(id.clone());
    }
    let mut uses = Uses::new();
    for (spelled, more) in by_spelling {
        // The engine says what is wrong with a path, when it comes to it.
        let Ok(path) = engine.resolve(spelled) else { continue };
        let used = uses.entry(path).or_default();
        used.spelled = spelled.to_owned();
        used.lines.extend(more.lines);
        used.fewest_lines = used.fewest_lines.max(more.fewest_lines);
        used.writes_all |= more.writes_all;
        used.base = used.base.take().or(more.base);
    }
    uses
}
