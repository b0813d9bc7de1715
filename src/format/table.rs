//! The table of formats, which is all that the reader knows of them.

use super::reader::{Context, Span};
use super::stream::Layout;
use super::{Format, blocks, diff, json, patch, whole, xml};
use crate::Result;

/// One way in which an edit is written.
pub(super) struct Syntax {
    /// The formats that it belongs to.
    formats: &'static [Format],
    /// Whether it is read when the caller names no format.
    is_detected: bool,
    /// Whether it may start after other text on its line.
    starts_mid_line: bool,
    /// Says whether an edit starts at the cursor. It must be cheap, since every line is asked.
    opens: fn(&Context<'_>) -> bool,
    /// Reads what starts at the cursor.
    pub read: fn(&Context<'_>) -> Result<Span>,
    /// How to follow the edit while it is being written.
    pub layout: Layout,
}

const TABLE: [Syntax; 6] = [
    Syntax {
        formats: &[Format::Json, Format::Call],
        is_detected: true,
        starts_mid_line: true,
        opens: json::opens,
        read: json::read,
        layout: Layout::Json,
    },
    Syntax {
        formats: &[Format::Blocks],
        is_detected: true,
        starts_mid_line: false,
        opens: blocks::opens,
        read: blocks::read,
        layout: Layout::Block,
    },
    Syntax {
        formats: &[Format::Blocks],
        is_detected: true,
        starts_mid_line: true,
        opens: xml::opens,
        read: xml::read,
        layout: Layout::Element,
    },
    Syntax {
        formats: &[Format::Patch],
        is_detected: true,
        starts_mid_line: false,
        opens: patch::opens,
        read: patch::read,
        layout: Layout::Patch,
    },
    Syntax {
        formats: &[Format::Diff],
        is_detected: true,
        starts_mid_line: false,
        opens: diff::opens,
        read: diff::read,
        layout: Layout::Diff,
    },
    Syntax {
        formats: &[Format::Whole],
        is_detected: false,
        starts_mid_line: false,
        opens: whole::opens,
        read: whole::read,
        layout: Layout::Listing,
    },
];

/// The syntax of the edit that starts at the cursor, if one does.
pub(super) fn opening(context: &Context<'_>) -> Option<&'static Syntax> {
    let is_mid_line = context.text_before().is_some();
    TABLE.iter().find(|syntax| {
        let format = context.options.format;
        format.map_or(syntax.is_detected, |format| syntax.formats.contains(&format))
            && (syntax.starts_mid_line || !is_mid_line)
            && (syntax.opens)(context)
    })
}
