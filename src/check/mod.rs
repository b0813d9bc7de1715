//! Whether an edit breaks a file's syntax.

#[cfg(feature = "syntax")]
mod parsers;
#[cfg(feature = "syntax")]
mod report;

use crate::path::TreePath;
use crate::{Check, PlannedFile, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Language {
    Json,
    Toml,
    Yaml,
    Rust,
    JavaScript,
    TypeScript,
    Python,
}

impl Language {
    fn of(path: &TreePath) -> Option<Self> {
        Some(match path.extension().as_str() {
            "json" | "jsonc" => Self::Json,
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            "rs" => Self::Rust,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            "py" | "pyi" => Self::Python,
            _ => return None,
        })
    }
}

/// Refuses or warns, as `check` says, about each of `files` that parsed before and no longer does,
/// or is new and does not parse.
pub(crate) fn syntax<'a>(
    check: Check,
    files: impl Iterator<Item = &'a PlannedFile>,
) -> Result<Vec<String>> {
    if check == Check::Off {
        return Ok(Vec::new());
    }
    judge(check, files.filter_map(|file| Some((file, Language::of(&file.path)?))))
}

#[cfg(feature = "syntax")]
use report::judge;

#[cfg(not(feature = "syntax"))]
fn judge<'a>(
    _: Check,
    mut files: impl Iterator<Item = (&'a PlannedFile, Language)>,
) -> Result<Vec<String>> {
    let Some((file, _)) = files.next() else { return Ok(Vec::new()) };
    let path = &file.path;
    crate::error::refuse!(Unsupported, "{path}: this build checks no syntax; set `check` to `off`")
}
