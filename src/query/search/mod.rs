//! Finds the lines that match a text or a regex, in many files at once.

mod file;
mod options;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::{Deserialize, Serialize};

pub use options::Search;

use crate::Result;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::plan::{Ignored, Overlay, Walked, check_reach, map_tree};
use crate::policy::Globs;
use crate::tree::Kind;
use file::Pattern;

/// What a [`Search`] found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Matches {
    /// Each file with a match, sorted by path.
    pub files: Vec<FileMatches>,
    /// Whether there is more than the search's `limit` let through.
    pub truncated: bool,
    /// What had to be left out.
    pub warnings: Vec<String>,
}

/// The matches in one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FileMatches {
    /// Its path from the root.
    pub path: String,
    /// How many of its lines match.
    pub count: usize,
    /// Those lines and their context, in order.
    pub lines: Vec<FoundLine>,
}

/// A line that matches, or one beside it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct FoundLine {
    /// Its number, counted from 1.
    pub line: usize,
    /// Its text, decoded and without its line end. Of a very long line it is the part around the
    /// first match, with `…` where it was cut.
    pub text: String,
    /// Whether it matches, and is not just context.
    pub is_match: bool,
    /// Where in `text` each match starts and ends, in UTF-8 bytes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ranges: Vec<[usize; 2]>,
}

impl Search {
    pub(crate) fn run(&self, mut overlay: Overlay<'_>, monitor: &Monitor) -> Result<Matches> {
        let (pattern, limit) = (Pattern::new(self)?, self.limit.unwrap_or(usize::MAX));
        overlay.take_buffers(&self.buffers)?;
        let (mut walked, sensitive) = self.files(&mut overlay)?;
        check_reach(overlay.tree, walked.entries.len(), "files")?;

        let Overlay { tree, policy, buffers, .. } = &overlay;
        let total = AtomicUsize::new(0);
        let is_enough = || total.load(Ordering::Relaxed) > limit || monitor.check().is_err();
        let new_searcher = || pattern.searcher();
        let found = map_tree(*tree, &walked.entries, is_enough, new_searcher, |tree, own, file| {
            let found = own.search(tree, &file.0, buffers.get(&file.0), &policy.limits)?;
            found.iter().for_each(|it| _ = total.fetch_add(self.weight(it), Ordering::Relaxed));
            Ok::<_, crate::ToolError>(found)
        });
        monitor.check()?;

        let (mut matches, mut room) = (Matches::default(), limit);
        for found in found.into_iter().filter_map(Result::transpose) {
            let mut found = match found {
                Ok(found) => found,
                Err(error) if error.is_about_one_file() => {
                    walked.unreadable.push(error);
                    continue;
                }
                Err(error) => return Err(error),
            };
            matches.truncated = self.weight(&found) > room;
            if matches.truncated {
                found.keep_first(room, self.after);
                matches.files.extend((room > 0).then_some(found));
                break;
            }
            room -= self.weight(&found);
            matches.files.push(found);
        }
        matches.warnings = super::omissions(&walked);
        if sensitive > 0 {
            matches
                .warnings
                .push(format!("left out: {sensitive} that the host marks as sensitive"));
        }
        Ok(matches)
    }

    /// How much of the limit a file's matches take.
    fn weight(&self, found: &FileMatches) -> usize {
        if self.count_only { 1 } else { found.count }
    }

    /// The files to search, and how many more would be if they were not sensitive.
    fn files(&self, overlay: &mut Overlay<'_>) -> Result<(Walked, usize)> {
        let filter = GlobFilter::new(&self.globs)?;
        let ignored =
            if self.include_ignored { Ignored::Include } else { Ignored::SkipUnlessNamed };
        let (mut all, mut sensitive) = (Walked::default(), 0);
        let current = [String::new()];
        for path in if self.paths.is_empty() { &current[..] } else { &self.paths } {
            let selection = overlay.select_existing(path)?;
            let mut walked = overlay.walk(&selection, ignored)?;
            walked.entries.retain(|(path, kind)| {
                let is_wanted = *kind == Kind::File && filter.passes(path, selection.top());
                // Even whether it matches would give its text away, a letter at a time.
                let is_shielded = is_wanted
                    && (selection.is_sensitive() || overlay.policy.sensitive.covers(path));
                sensitive += usize::from(is_shielded);
                is_wanted && !is_shielded
            });
            all.entries.append(&mut walked.entries);
            all.unreadable.append(&mut walked.unreadable);
            all.denied += walked.denied;
        }
        all.entries.sort_by(|a, b| a.0.cmp(&b.0));
        all.entries.dedup();
        Ok((all, sensitive))
    }
}

impl FileMatches {
    /// Keeps the first `count` matching lines, and `after` lines of context behind the last.
    fn keep_first(&mut self, count: usize, after: usize) {
        let mut numbers = self.lines.iter().filter(|it| it.is_match).map(|it| it.line);
        let last = numbers.by_ref().take(count).last().unwrap_or(0);
        let next = numbers.next().unwrap_or(usize::MAX);
        self.lines.retain(|it| it.line <= last.saturating_add(after) && it.line < next);
        self.count = count;
    }
}

/// A search's globs: those that a file must match one of, and those with a `!` that it must not.
struct GlobFilter {
    wanted: Globs,
    unwanted: Globs,
}

impl GlobFilter {
    fn new(globs: &[String]) -> Result<Self> {
        let globs = globs.iter().map(|glob| glob.trim()).filter(|glob| !glob.is_empty());
        let (unwanted, wanted): (Vec<_>, Vec<_>) = globs.partition(|glob| glob.starts_with('!'));
        let compile = |globs: Vec<&str>| {
            Globs::new(&Vec::from_iter(
                globs.iter().map(|it| it.trim_start_matches('!').to_owned()),
            ))
        };
        Ok(Self { wanted: compile(wanted)?, unwanted: compile(unwanted)? })
    }

    /// Callers write a glob from the root or from the searched folder `top`, so either counts.
    fn passes(&self, path: &TreePath, top: &TreePath) -> bool {
        let matches = |globs: &Globs| {
            !globs.is_empty()
                && (globs.covers(path) || path.below(top).is_some_and(|it| globs.covers(&it)))
        };
        (self.wanted.is_empty() || matches(&self.wanted)) && !matches(&self.unwanted)
    }
}
