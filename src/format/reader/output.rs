//! Collects what the spans come to, and makes the request.

use std::collections::HashSet;

use super::span::{Aside, Parsed};
use crate::Advice::UseWholeFormat;
use crate::format::call::LineCounting;
use crate::format::diff::Series;
use crate::format::input::fault;
use crate::format::json;
use crate::{Edit, Format, Request, Result, ToolError};

/// The most listings and quotations that get a warning each.
const MAX_REMARKS: usize = 20;
const DRAFT: &str = "the edit inside this comment or tag is taken for a draft and not applied; \
                     if it is meant, send it outside";

#[derive(Clone, Debug, Default)]
pub(super) struct Output {
    pub request: Request,
    pub series: Series,
    line_counting: LineCounting,
    /// The files of the `whole` format so far.
    written: HashSet<String>,
    /// The first JSON value that has an edit's fields, but could not be applied.
    invalid_json: Option<ToolError>,
    /// The lines of JSON edits that are only quoted, and whether each ends its line.
    quoted_json: Vec<(usize, bool)>,
    /// The line and the path of each listing.
    listings: Vec<(usize, String)>,
    /// The first line of each comment or note that holds an edit.
    drafts: Vec<usize>,
    /// The lines in which a diff names a file without its change.
    left_out: Vec<usize>,
}

impl Output {
    /// Adds the edits that start at `line`, and gives the file of the last one.
    pub fn add(&mut self, line: usize, parsed: Parsed) -> Result<Option<&str>> {
        let request = &mut self.request;
        match parsed {
            Parsed::One(Format::Whole, edit) if !self.written.insert(edit.path().to_owned()) => {
                let problem =
                    format_args!("{} is listed twice; send only its new text", edit.path());
                return Err(fault(line, problem));
            }
            Parsed::One(_, edit) => request.edits.push(edit),
            Parsed::Patch(mut edits, _) => request.edits.append(&mut edits),
            Parsed::Section(section) => return self.series.add(*section, request).map(Some),
            Parsed::Json(_, converted) => {
                let first = request.edits.len();
                json::join(request, converted.request)
                    .map_err(|error| fault(line, error.message()))?;
                let inserts = converted.inserts_in_turn.iter().map(|index| first + index);
                self.line_counting.count_in_turn(&mut request.edits, inserts);
            }
        }
        Ok(request.edits.last().map(Edit::path))
    }

    pub fn add_aside(&mut self, line: usize, aside: Aside) {
        match aside {
            Aside::Invalid(error) => drop(self.invalid_json.get_or_insert(error)),
            Aside::Quoted { ends_line: true } if self.invalid_json.is_none() => {
                let problem = "this JSON may be an edit or only a quotation; put an edit on a line of its own";
                self.invalid_json = Some(fault(line, problem));
                self.quoted_json.push((line, true));
            }
            Aside::Quoted { ends_line } if self.quoted_json.len() < MAX_REMARKS => {
                self.quoted_json.push((line, ends_line));
            }
            Aside::LeftOut if self.left_out.len() < MAX_REMARKS => self.left_out.push(line),
            Aside::Quoted { .. } | Aside::LeftOut => {}
        }
    }

    pub fn add_draft(&mut self, line: usize) {
        if self.drafts.len() < MAX_REMARKS && self.drafts.last() != Some(&line) {
            self.drafts.push(line);
        }
    }

    pub fn add_listing(&mut self, line: usize, path: &str) {
        if self.listings.len() < MAX_REMARKS {
            self.listings.push((line, path.to_owned()));
        }
    }

    pub fn warn(&mut self, line: usize, remark: impl std::fmt::Display) {
        self.request.notes.warnings.push(format!("line {} of the input: {remark}", line + 1));
    }

    /// The request, for a reply whose edits are in the format `found` and were asked for in `wanted`.
    pub fn finish(mut self, found: Option<Format>, wanted: Option<Format>) -> Result<Request> {
        let is_json = matches!(found, None | Some(Format::Json | Format::Call));
        if let Some(error) = self.invalid_json.take().filter(|_| is_json) {
            return Err(error);
        }
        self.series.finish(&mut self.request)?;
        if self.request.edits.is_empty() {
            return Err(self.no_edit(wanted));
        }
        for (line, ends_line) in std::mem::take(&mut self.quoted_json) {
            if is_json || ends_line {
                self.warn(line, "this JSON stands inside other text, so it was not applied");
            }
        }
        for (line, path) in std::mem::take(&mut self.listings) {
            let advice = "if it is meant as the file's new text, send it as an edit";
            self.warn(line, format_args!("the listing of {path} was not applied; {advice}"));
        }
        for line in std::mem::take(&mut self.drafts) {
            self.warn(line, DRAFT);
        }
        for line in
            std::mem::take(&mut self.left_out).into_iter().filter(|_| found == Some(Format::Diff))
        {
            let remark = "the diff names this file but holds no change for it, so it was left as \
                          it is; `diff -ruN` includes such files";
            self.warn(line, remark);
        }
        Ok(self.request)
    }

    fn no_edit(&self, wanted: Option<Format>) -> ToolError {
        if let Some(&line) = self.drafts.first() {
            return fault(line, DRAFT);
        }
        if let Some((line, path)) = self.listings.first() {
            let problem = format_args!(
                "there is no edit, only a listing of {path}, which may be just an illustration; \
                 send edits, or {UseWholeFormat}"
            );
            return fault(*line, problem);
        }
        if let Some(&(line, _)) = self.quoted_json.first() {
            return fault(
                line,
                "there is no edit, only JSON inside other text; put an edit on a line of its own",
            );
        }
        let wanted = match wanted {
            None => "JSON edits, a tool call's arguments, SEARCH/REPLACE blocks, a `*** Begin \
                     Patch` envelope or a unified diff"
                .to_owned(),
            Some(Format::Whole) => {
                "each file in a fence, with its path on the line above".to_owned()
            }
            Some(format) => format!("an edit in the `{format}` format"),
        };
        fault(0, format_args!("there is no edit from here on; send {wanted}"))
    }
}
