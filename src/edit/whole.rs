//! The operations on a file's whole text: overwriting it, and checking it before a deletion.

use std::borrow::Cow;

use encoding_rs::Encoding;

use super::context::{EditContext, FileOptions};
use super::document::Document;
use super::encoding::charset_for;
use super::guards::{self, Change};
use super::refusal::{missed, unencodable, unknown_encoding};
use crate::locate::{Query, Tier};
use crate::text::BOM;
use crate::text::charset::{Charset, encode, is_utf16};
use crate::text::lines::{Lines, lines_for};
use crate::{Reason, Result, ToolError};

/// Replaces the text with `content`. With `keep_form`, the BOM, encoding and uniform line ends
/// stay.
pub(crate) fn overwrite(
    document: &mut Document,
    options: &FileOptions<'_>,
    content: &[u8],
    keep_form: bool,
) -> Result<()> {
    let charset = check_overwrite(document, options, content)?;
    let text = document.text();
    if !keep_form || options.exact || charset == Charset::Binary {
        *document = Document::fresh(content.to_vec());
        return Ok(());
    }
    let bom = if content.starts_with(BOM) { &[][..] } else { &text.bytes[..text.first] };
    let content: Cow<'_, [u8]> = match text.uniform_line_end() {
        Some(line_end) => lines_for(text, content).with_line_ends(line_end).into(),
        None => content.into(),
    };
    let mut bytes = [bom, &content].concat();
    match (charset, str::from_utf8(&bytes)) {
        (Charset::Known(encoding), Ok(new)) => {
            bytes = encode(new, encoding).map_err(|c| unencodable(c, encoding))?
        }
        (Charset::Known(encoding), Err(_)) if is_utf16(encoding) => {
            return Err(unencodable(char::REPLACEMENT_CHARACTER, encoding));
        }
        (Charset::Guessed(guess), Ok(new)) if !new.is_ascii() => {
            return Err(ToolError::new(Reason::Encoding, unknown_encoding(guess)));
        }
        _ => {}
    }
    *document = Document::fresh(bytes);
    document.charset = Some(charset).filter(|charset| matches!(charset, Charset::Known(_)));
    Ok(())
}

/// Refuses if `content` would lose the file's text to a placeholder. Gives the file's charset.
pub(crate) fn check_overwrite(
    document: &mut Document,
    options: &FileOptions<'_>,
    content: &[u8],
) -> Result<Charset> {
    let charset = charset_for(document, options, content.is_ascii());
    document.read_as(charset.encoding())?;
    document.flush();
    let text = document.text();
    let change = Change { range: text.all(), new: content.strip_prefix(BOM).unwrap_or(content) };
    guards::check(text, (charset != Charset::Binary).then_some(change).into_iter(), options)?;
    Ok(charset)
}

/// Whether the file has no text, a BOM aside.
pub(crate) fn is_empty(document: &mut Document, options: &FileOptions<'_>) -> Result<bool> {
    let charset = charset_for(document, options, true);
    document.read_as(charset.encoding())?;
    document.flush();
    Ok(document.text().all().is_empty())
}

/// A new file's bytes, with the line end and encoding that its attributes ask for.
pub(crate) fn new_file(
    content: &[u8],
    line_end: Option<&[u8]>,
    encoding: Option<(&'static Encoding, bool)>,
) -> Result<Document> {
    if Charset::of(content, || None) != Charset::Utf8 {
        return Ok(Document::fresh(content.to_vec()));
    }
    let bytes =
        line_end.map_or_else(|| content.to_vec(), |end| Lines::at_lf(content).with_line_ends(end));
    let Some((encoding, needs_bom)) = encoding else { return Ok(Document::fresh(bytes)) };
    let bom =
        if needs_bom && !bytes.is_empty() && !bytes.starts_with(BOM) { "\u{feff}" } else { "" };
    let text = format!("{bom}{}", String::from_utf8_lossy(&bytes));
    let mut document =
        Document::fresh(encode(&text, encoding).map_err(|c| unencodable(c, encoding))?);
    document.charset = Some(Charset::Known(encoding));
    Ok(document)
}

/// Refuses unless the whole file reads as `expected`, at any tier.
pub(crate) fn expect(
    document: &mut Document,
    options: &FileOptions<'_>,
    expected: &[u8],
) -> Result<()> {
    if document.result()? == expected {
        return Ok(());
    }
    let charset = charset_for(document, options, true);
    document.read_as(charset.encoding().filter(|_| str::from_utf8(expected).is_ok()))?;
    let context = EditContext::new(document, options, expected);
    let query = Query::new(expected, &[][..], true, options.last_tier(Tier::Unicode));
    let found = (!expected.is_empty())
        .then(|| query.at_line(&context.haystack, context.text.first))
        .flatten();
    if found.map_or(expected.is_empty() && context.text.all().is_empty(), |found| {
        found.range == context.text.all()
    }) {
        return Ok(());
    }
    let message = format!(
        "the deletion lists {} lines that are not the whole file, which has {}; list all of them, \
         or use the `delete` op",
        query.height(),
        context.text.count()
    );
    Err(missed(&context, &query, context.text.all(), "the deleted text")
        .recast(Reason::NoMatch, message))
}
