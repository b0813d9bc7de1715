//! Decides how a file must be read for an edit: as its bytes, or decoded from some encoding.

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::context::{FileOptions, Outcome};
use super::document::Document;
use super::{attempt, narrowed, refusal};
use crate::text::charset::{Charset, is_utf16};
use crate::{CellEdit, Edit, HunkStyle, Reason, Result, ToolError};

/// Works out the edit, leaving the document read in the way that the outcome is for.
pub(super) fn place(
    document: &mut Document,
    options: &FileOptions<'_>,
    edit: &Edit,
) -> Result<Outcome> {
    let texts = Texts::of(edit);
    let mut outcome = match charset_for(document, options, texts.new_is_ascii) {
        Charset::Binary => return Err(refusal::binary()),
        Charset::Utf8 => attempt(document, options, edit, None)?,
        Charset::Known(encoding) => attempt(
            document,
            options,
            edit,
            Some(encoding).filter(|&e| texts.is_utf8 || is_utf16(e)),
        )?,
        Charset::Guessed(guess) => attempt_unconfirmed(document, options, edit, &texts, guess)?,
    };
    if let Some(ignored) = options.named_encoding.filter(|&named| named != UTF_8)
        && document.charset == Some(Charset::Utf8)
        && !texts.new_is_ascii
        && document.raw().is_ascii()
    {
        let name = ignored.name();
        outcome
            .report
            .warnings
            .push(format!("the file is valid UTF-8, so the new text is UTF-8 too, not {name}"));
    }
    Ok(outcome)
}

/// What an edit's texts are made of, which decides how a file must be read for it.
struct Texts {
    old_is_ascii: bool,
    new_is_ascii: bool,
    /// If not, the texts are the file's own bytes.
    is_utf8: bool,
}

impl Texts {
    fn of(edit: &Edit) -> Self {
        let mut texts = Self { old_is_ascii: true, new_is_ascii: true, is_utf8: true };
        match edit {
            Edit::Replace(replace) => {
                texts.add(&replace.old, true, false);
                texts.add(&replace.new, false, true);
            }
            Edit::Lines { new, expect_first, expect_last, .. } => {
                texts.add(new, false, true);
                for line in expect_first.iter().chain(expect_last) {
                    texts.add(line.as_bytes(), true, false);
                }
            }
            Edit::Insert { new, .. } | Edit::Append { new, .. } => texts.add(new, false, true),
            Edit::Symbol { new, .. } | Edit::Cell(CellEdit { new: Some(new), .. }) => {
                texts.add(new.as_bytes(), false, true)
            }
            Edit::Hunks { hunks, .. } => {
                let bodies = hunks.iter().map(|hunk| &hunk.body).filter(|body| !body.is_ascii());
                for line in bodies.flat_map(|body| body.split(|&byte| byte == b'\n')) {
                    let is_added = line.starts_with(b"+");
                    texts.add(line, !is_added, is_added);
                }
            }
            _ => {}
        }
        texts
    }

    fn add(&mut self, text: &[u8], is_old: bool, is_new: bool) {
        if !text.is_ascii() {
            self.old_is_ascii &= !is_old;
            self.new_is_ascii &= !is_new;
            self.is_utf8 &= str::from_utf8(text).is_ok();
        }
    }
}

/// The file's charset. An ASCII file can be anything, which matters once other text is added.
pub(super) fn charset_for(
    document: &mut Document,
    options: &FileOptions<'_>,
    new_is_ascii: bool,
) -> Charset {
    let named = || options.named_encoding.or_else(options.declared_encoding);
    let mut charset = document.charset.unwrap_or_else(|| document.classify(named));
    if charset == Charset::Utf8 && !new_is_ascii && document.raw().is_ascii() {
        let declared = (options.declared_encoding)().filter(|&e| e != UTF_8 && !is_utf16(e));
        charset = declared.map_or(charset, Charset::Known);
    }
    *document.charset.insert(charset)
}

/// For a file whose encoding is only guessed: text that is not ASCII may be written once text
/// that is not ASCII has matched, either as the bytes that it is or under the guess.
fn attempt_unconfirmed(
    document: &mut Document,
    options: &FileOptions<'_>,
    edit: &Edit,
    texts: &Texts,
    guess: &'static Encoding,
) -> Result<Outcome> {
    let confirms = |outcome: &Outcome| !texts.old_is_ascii && outcome.matched_non_ascii;
    let is_diff = matches!(edit, Edit::Hunks { style: HunkStyle::Diff, .. });
    if is_diff || !texts.old_is_ascii || !texts.is_utf8 {
        match attempt(document, options, edit, None) {
            result if !texts.is_utf8 => return result,
            Ok(outcome) if outcome.is_byte_for_byte || confirms(&outcome) => return Ok(outcome),
            _ => {}
        }
    }
    // A few bytes are little to detect by, so the commonest encoding may prove itself too.
    let result = attempt(document, options, edit, Some(guess));
    if result.is_err() && !texts.old_is_ascii && guess != WINDOWS_1252 {
        let western = attempt(document, options, edit, Some(WINDOWS_1252));
        if let Some(outcome) = western.ok().filter(confirms) {
            document.charset = Some(Charset::Known(WINDOWS_1252));
            return Ok(outcome);
        }
    }
    let needs_encoding = |error: ToolError| error.with_data("detected", guess.name());
    match result {
        Ok(outcome) if confirms(&outcome) => {
            document.charset = Some(Charset::Known(guess));
            Ok(outcome)
        }
        Ok(outcome)
            if texts.new_is_ascii || narrowed(document, &outcome).all(|s| s.new.is_ascii()) =>
        {
            Ok(outcome)
        }
        Ok(_) => {
            Err(needs_encoding(ToolError::new(Reason::Encoding, refusal::unknown_encoding(guess))))
        }
        Err(miss) if miss.reason() == Reason::NoMatch && !texts.old_is_ascii => {
            let message =
                format!("{}; read that way, {}", refusal::unknown_encoding(guess), miss.message());
            Err(needs_encoding(miss.recast(Reason::Encoding, message)))
        }
        Err(other) => Err(other),
    }
}
