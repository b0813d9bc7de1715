//! The rules of ignore files, as they stand in one folder.

use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::path::TreePath;
use crate::tree::IgnoreFile;
use crate::{Reason, Result, ToolError};

/// The ignore files that apply in a folder, innermost first. Cloning is cheap.
#[derive(Clone, Default)]
pub(crate) struct IgnoreRules(Option<Arc<Layer>>);

struct Layer {
    patterns: Gitignore,
    start: Start,
    outer: IgnoreRules,
}

/// Where a file's patterns start.
enum Start {
    /// At this folder in the root.
    At(TreePath),
    /// Above the root, which has this path from there.
    Above(TreePath),
}

impl IgnoreRules {
    /// The rules from outside the root. If they ignore the root itself they are dropped, since
    /// whoever works in an ignored folder means its files.
    pub fn outer(files: Vec<IgnoreFile>) -> Result<Self> {
        let mut rules = Self::default();
        let mut is_root_ignored = false;
        for IgnoreFile { bytes, root, .. } in files {
            let patterns = compile(&bytes)?;
            if !root.is_root() {
                let rule = patterns.matched_path_or_any_parents(root.as_str(), true);
                is_root_ignored = if rule.is_none() { is_root_ignored } else { rule.is_ignore() };
            }
            rules = rules.with(patterns, Start::Above(root));
        }
        Ok(if is_root_ignored { Self::default() } else { rules })
    }

    /// Adds an ignore file of `folder`, whose rules come before all earlier ones.
    pub fn and(self, folder: &TreePath, bytes: &[u8]) -> Result<Self> {
        let patterns = compile(bytes).map_err(|error| error.about(folder))?;
        Ok(self.with(patterns, Start::At(folder.clone())))
    }

    fn with(self, patterns: Gitignore, start: Start) -> Self {
        if patterns.is_empty() {
            return self;
        }
        Self(Some(Arc::new(Layer { patterns, start, outer: self })))
    }

    /// Whether a rule names `path` itself. The caller has asked about the folders above it.
    pub fn cover(&self, path: &TreePath, is_folder: bool) -> bool {
        let mut layers = std::iter::successors(self.0.as_deref(), |it| it.outer.0.as_deref());
        let verdict = layers.find_map(|Layer { patterns, start, .. }| {
            let rule = match start {
                Start::At(folder) => {
                    let below = &path.as_str()[folder.as_str().len()..];
                    patterns.matched(below.trim_start_matches('/'), is_folder)
                }
                Start::Above(root) => patterns.matched(root.then(path).as_str(), is_folder),
            };
            (!rule.is_none()).then(|| rule.is_ignore())
        });
        verdict.unwrap_or(false)
    }
}

fn compile(file: &[u8]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in String::from_utf8_lossy(file).trim_start_matches('\u{feff}').lines() {
        // Git, too, passes over a pattern that is not valid.
        let _ = builder.add_line(None, &with_plain_braces(line));
    }
    builder.build().map_err(|error| {
        ToolError::new(Reason::TooLarge, format!("the ignore rules cannot be used: {error}"))
    })
}

/// Escapes braces, which are plain text to git but alternatives to the `ignore` crate.
fn with_plain_braces(pattern: &str) -> String {
    let (mut plain, mut is_escaped) = (String::new(), false);
    for c in pattern.chars() {
        plain.extend((matches!(c, '{' | '}') && !is_escaped).then_some('\\'));
        plain.push(c);
        is_escaped = c == '\\' && !is_escaped;
    }
    plain
}
