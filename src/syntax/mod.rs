//! Parses source text, to find its first syntax error or to list its definitions.

#![cfg_attr(not(feature = "syntax"), allow(dead_code))]

mod excerpt;
mod fault;
mod outline;
#[cfg(feature = "syntax")]
mod parsers;

use std::borrow::Cow;

pub(crate) use fault::Fault;
pub(crate) use outline::{Definition, Outline};
pub use outline::{Symbol, SymbolKind, outline};

use crate::Result;
use crate::error::refuse;
use crate::path::TreePath;
use crate::text::lines::Lines;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Json,
    Toml,
    Yaml,
    Rust,
    JavaScript,
    TypeScript,
    Python,
    Markdown,
}

impl Language {
    /// Returns the language that the extension of `path` stands for.
    pub fn of(path: &TreePath) -> Option<Self> {
        Some(match path.extension().as_str() {
            "json" | "jsonc" | "ipynb" => Self::Json,
            "toml" => Self::Toml,
            "yaml" | "yml" => Self::Yaml,
            "rs" => Self::Rust,
            "js" | "jsx" | "mjs" | "cjs" => Self::JavaScript,
            "ts" | "tsx" | "mts" | "cts" => Self::TypeScript,
            "py" | "pyi" => Self::Python,
            "md" | "mdx" | "markdown" => Self::Markdown,
            _ => return None,
        })
    }

    /// The same, but refuses unless this build can list the definitions in such a file.
    pub fn with_outline(path: &TreePath) -> Result<Self> {
        match Self::of(path) {
            _ if cfg!(not(feature = "syntax")) => refuse!(Unsupported, "this build has no parsers"),
            None | Some(Self::Json | Self::Toml | Self::Yaml) => refuse!(
                Unsupported,
                "symbols are known only in Python, Rust, JavaScript, TypeScript and Markdown"
            ),
            Some(language) => Ok(language),
        }
    }
}

/// A text to parse. It has been through [`parsable`].
#[derive(Clone, Copy)]
pub(crate) struct Source<'a> {
    pub language: Language,
    pub path: &'a TreePath,
    pub text: &'a str,
    /// The file before the edit, which can tell its dialect.
    pub earlier: Option<&'a str>,
}

/// What a parse is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    /// Only to find a fault, so the outline is left empty.
    Check,
    /// The same in a part of a file, which must suit any dialect that the rest may have.
    Excerpt,
    Outline,
}

impl Source<'_> {
    /// Finds the first syntax error.
    pub fn check(self) -> Result<(), Fault> {
        self.parse(Goal::Check).map(drop)
    }

    /// Lists the definitions, if there is no syntax error.
    pub fn outline(self) -> Result<Outline, Fault> {
        self.parse(Goal::Outline)
    }

    #[cfg(not(feature = "syntax"))]
    fn parse(self, _: Goal) -> Result<Outline, Fault> {
        Err(Fault::Unchecked("this build has no parsers"))
    }
}

/// Removes a BOM, and writes LF where the lines end in CR alone.
pub(crate) fn parsable(text: &str) -> Cow<'_, str> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    match Lines::new(text.as_bytes()).terminator {
        b'\r' => text.replace('\r', "\n").into(),
        _ => text.into(),
    }
}
