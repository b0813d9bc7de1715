//! The input of a text edit, which is its file and options, and its outcome.

use std::ops::Range;

use encoding_rs::Encoding;

use super::document::Document;
use crate::locate::{Found, Haystack, Tier};
use crate::path::TreePath;
use crate::text::BOM;
use crate::text::file_type::FileType;
use crate::text::lines::Lines;
use crate::text::splice::Splice;
use crate::{Force, How, ToolError};

/// The number of places that one edit lists in the reply.
pub(crate) const MAX_LISTED_MATCHES: usize = 1000;

/// The request's options and the host's policy, as they bear on one file.
pub(crate) struct FileOptions<'a> {
    pub path: &'a TreePath,
    /// `match: "exact"`.
    pub exact: bool,
    pub force: Force,
    /// No error may show the file's text.
    pub is_sensitive: bool,
    pub file_type: FileType,
    /// The request's `encoding` option.
    pub named_encoding: Option<&'static Encoding>,
    /// Looks up the file's `working-tree-encoding` attribute, which is slow.
    pub declared_encoding: &'a dyn Fn() -> Option<&'static Encoding>,
}

impl FileOptions<'_> {
    /// The last tier to try, given the last that the edit itself allows.
    pub(super) fn last_tier(&self, allowed: Tier) -> Tier {
        if self.exact { Tier::Exact } else { allowed }
    }
}

/// A document with all earlier edits applied, ready to be searched.
pub(super) struct EditContext<'a> {
    pub document: &'a Document,
    pub options: &'a FileOptions<'a>,
    pub haystack: Haystack<'a>,
    pub text: Lines<'a>,
}

impl<'a> EditContext<'a> {
    /// The BOM is part of line 1 only for an edit whose `old` text starts with it.
    pub fn new(document: &'a mut Document, options: &'a FileOptions<'a>, old: &[u8]) -> Self {
        document.flush();
        let text = document.text();
        let text = if old.starts_with(BOM) { Lines { first: 0, ..text } } else { text };
        let has_cr = document.survey_if_untouched().map(|survey| survey.has_cr);
        Self { document, options, haystack: Haystack::new(text, document, has_cr), text }
    }
}

/// A change that is worked out but not yet made.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub splices: Vec<Splice>,
    /// The splices are against the text as found, not as the edits so far have left it.
    pub is_numbered: bool,
    /// Afterwards the file must end with a line end, or without one.
    pub final_newline: Option<bool>,
    /// The new text is a diff's own bytes in place of identical ones, and needs no encoding.
    pub is_byte_for_byte: bool,
    /// Non-ASCII text of the file matched, which confirms the encoding that it was read by.
    pub matched_non_ascii: bool,
    pub report: Report,
}

/// What the reply says about an edit.
#[derive(Debug, Default)]
pub(crate) struct Report {
    pub matches: Vec<([usize; 2], How)>,
    pub warnings: Vec<String>,
    /// The refusal of each hunk that was left out because it is already applied.
    pub skipped: Vec<ToolError>,
}

impl Outcome {
    pub fn record(&mut self, context: &EditContext<'_>, found: &Found) {
        self.record_range(context, &found.range, found.how);
    }

    pub fn record_range(&mut self, context: &EditContext<'_>, range: &Range<usize>, how: How) {
        self.matched_non_ascii |= !context.text.bytes[range.clone()].is_ascii();
        if self.report.matches.len() < MAX_LISTED_MATCHES {
            self.report.matches.push((context.document.line_span(range), how));
        }
    }
}
