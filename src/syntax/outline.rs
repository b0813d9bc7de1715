//! The definitions in a file, and how a name such as `Cart.clear` finds one.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Language, Source, parsable};
use crate::Result;
use crate::path::TreePath;
use crate::text::clip;

/// Definitions within more than this many others are not listed.
const MAX_LEVELS: usize = 16;
/// Longer names are cut, since each is repeated in the names of its members.
const MAX_NAME: usize = 200;
/// What may stand between the parts of a name.
const SEPARATORS: [&str; 5] = [".", "::", "#", ">", "/"];

/// A definition in source code, or a section of a Markdown file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Symbol {
    /// The name with those of the definitions around it, such as `Cart.clear`.
    pub name: String,
    /// What it defines.
    pub kind: SymbolKind,
    /// Its first and last line, counted from 1, with its decorators and doc comments.
    pub lines: [usize; 2],
}

/// What a [`Symbol`] defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SymbolKind {
    /// A function, a method or a macro.
    Function,
    /// A class, a struct, an enum, a trait, an interface or a type alias.
    Type,
    /// A constant, a variable or a property.
    Variable,
    /// A module or a namespace.
    Module,
    /// A Rust `impl` block.
    Impl,
    /// A Markdown heading with the text below it.
    Section,
}

/// Lists the definitions in `text`, in order, each before those within it.
///
/// The extension of `path` tells the language: Python, Rust, JavaScript, TypeScript or Markdown.
/// Any other is `unsupported`, and a text that does not parse is `syntax`.
///
/// ```
/// # #[cfg(feature = "syntax")] {
/// let symbols = gixedit::outline("cart.py", "class Cart:\n    def clear(self):\n        pass\n")?;
/// assert_eq!((symbols[1].name.as_str(), symbols[1].lines), ("Cart.clear", [2, 3]));
/// # }
/// # Ok::<(), gixedit::ToolError>(())
/// ```
pub fn outline(path: &str, text: &str) -> Result<Vec<Symbol>> {
    let path = TreePath::parse(path.rsplit(['/', '\\']).next().unwrap_or(path))?;
    let (language, text) = (Language::with_outline(&path)?, parsable(text));
    let source = Source { language, path: &path, text: &text, earlier: None };
    let outline = source.outline().map_err(|fault| fault.to_error(source, false))?;
    let line_ends = Vec::from_iter(memchr::memchr_iter(b'\n', text.as_bytes()));
    let line = |offset| line_ends.partition_point(|&end| end < offset) + 1;
    let symbols = outline.definitions.iter().map(|definition| Symbol {
        name: outline.full_name(definition),
        kind: definition.kind,
        lines: [line(definition.start()), line(definition.range.end)],
    });
    Ok(symbols.collect())
}

#[derive(Debug, Default)]
pub(crate) struct Outline {
    /// In the order of the text, each before those within it.
    pub definitions: Vec<Definition>,
    /// The string literals that span lines, in order. Indenting them would change their value.
    pub strings: Vec<Range<usize>>,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub name: String,
    /// Other spellings of the name. An `impl` block has its type's here, for its members.
    pub aliases: Vec<String>,
    pub kind: SymbolKind,
    /// The index of the definition that it is in.
    pub parent: Option<usize>,
    /// Its text, without the attachments before it.
    pub range: Range<usize>,
    /// In order.
    pub attachments: Vec<Attachment>,
}

/// A doc comment, a decorator or an attribute.
#[derive(Debug)]
pub(crate) struct Attachment {
    pub range: Range<usize>,
    pub is_doc: bool,
}

impl Definition {
    pub(super) fn new(
        name: &str,
        kind: SymbolKind,
        parent: Option<usize>,
        range: Range<usize>,
    ) -> Self {
        let name = clip(name.as_bytes(), MAX_NAME);
        Self { name, aliases: Vec::new(), kind, parent, range, attachments: Vec::new() }
    }

    pub(super) fn add_alias(&mut self, alias: &str) {
        self.aliases.extend((alias != self.name).then(|| clip(alias.as_bytes(), MAX_NAME)));
    }

    /// Where its first attachment starts, or else it does.
    pub fn start(&self) -> usize {
        self.attachments
            .iter()
            .take(1)
            .map(|first| first.range.start)
            .fold(self.range.start, Ord::min)
    }
}

impl Outline {
    /// Adds a definition. Returns its index, unless it is too deep for its members to be listed.
    pub(super) fn add(&mut self, definition: Definition) -> Option<usize> {
        let has_room = self.parents(&definition).count() < MAX_LEVELS;
        self.definitions.push(definition);
        has_room.then_some(self.definitions.len() - 1)
    }

    /// The definitions around `definition`, innermost first.
    fn parents(&self, definition: &Definition) -> impl Iterator<Item = &Definition> {
        let parent = |definition: &Definition| self.definitions.get(definition.parent?);
        std::iter::successors(parent(definition), move |definition| parent(definition))
    }

    /// Returns a name such as `Cart.clear`.
    pub fn full_name(&self, definition: &Definition) -> String {
        self.joined(definition, |parent| match (parent.kind, parent.aliases.first()) {
            (SymbolKind::Impl, Some(own_type)) => own_type,
            _ => &parent.name,
        })
    }

    /// Returns a name that also tells `impl` blocks apart, such as `impl Debug for Cart.fmt`.
    pub fn long_name(&self, definition: &Definition) -> String {
        self.joined(definition, |parent| &parent.name)
    }

    fn joined(&self, definition: &Definition, name_of: fn(&Definition) -> &str) -> String {
        let mut parts = vec![definition.name.as_str()];
        parts.extend(self.parents(definition).map(name_of));
        parts.reverse();
        parts.join(if definition.kind == SymbolKind::Section { " > " } else { "." })
    }

    /// Whether `name` is the end of the definition's full name, and if so, whether it is all of it.
    pub fn matches(&self, definition: &Definition, name: &str) -> Option<bool> {
        // `Cart` is the type, and not also each of its `impl` blocks.
        let aliases = if definition.kind == SymbolKind::Impl { &[] } else { &*definition.aliases };
        self.matches_as(definition, aliases, name)
    }

    fn matches_as(&self, definition: &Definition, aliases: &[String], name: &str) -> Option<bool> {
        aliases.iter().chain([&definition.name]).find_map(|own| {
            let rest = name.strip_suffix(own.as_str())?.trim_end();
            if rest.is_empty() {
                return Some(definition.parent.is_none());
            }
            let rest = SEPARATORS.iter().find_map(|separator| rest.strip_suffix(separator))?;
            let parent = self.parents(definition).next()?;
            self.matches_as(parent, &parent.aliases, rest.trim_end())
        })
    }
}
