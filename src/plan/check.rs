//! The `check` option: whether a request breaks a file's syntax.

use super::PlannedFile;
use crate::error::refuse;
use crate::syntax::{Fault, Language, Source, parsable};
use crate::text::charset::Charset;
use crate::{Check, Reason, Result};

/// After this many broken files, a refused request's others are not looked at.
const MAX_REFUSALS: usize = 20;

/// Refuses or warns, as `check` says, about each of `files` that parsed before and no longer does,
/// is new and does not parse, or could not be checked. Returns the warnings.
pub(super) fn syntax<'a>(
    check: Check,
    files: impl Iterator<Item = &'a PlannedFile>,
) -> Result<Vec<String>> {
    let (mut warnings, mut refusals) = (Vec::new(), Vec::new());
    for file in files.take_while(|_| check != Check::Off) {
        // Any text is Markdown.
        let Some(language) = Language::of(&file.path).filter(|&it| it != Language::Markdown) else {
            continue;
        };
        if cfg!(not(feature = "syntax")) {
            refuse!(
                Unsupported,
                "{}: this build checks no syntax; set `check` to `off`",
                file.path
            );
        }
        match examine(file, language).map_err(|error| error.about(&file.path)) {
            Ok(()) => {}
            Err(error) if check != Check::Reject => warnings.push(error.message().to_owned()),
            Err(error) if error.reason() == Reason::Syntax => refusals.push(error),
            Err(error) => {
                let message =
                    format!("{}; to write it anyway, set `check` to `warn`", error.message());
                refusals.push(error.recast(Reason::TooLarge, message));
            }
        }
        if refusals.len() == MAX_REFUSALS {
            break;
        }
    }
    match &refusals[..] {
        [] => Ok(warnings),
        [only] => Err(only.clone()),
        [first, more @ ..] => Err(first.clone().with_more(more)),
    }
}

/// Checks one file: an excerpt first, then all of it, and its old text only if that has a fault.
fn examine(file: &PlannedFile, language: Language) -> Result<()> {
    let bytes = file.to_vec();
    let named = || file.charset.and_then(Charset::encoding);
    let charset = Charset::of(&bytes, named);
    // A new binary file only shares the extension, as a video stream does with TypeScript.
    if charset == Charset::Binary && file.before.is_none() {
        return Ok(());
    }
    let text = charset.decode(&bytes);
    let earlier = file.old_bytes().map(|old| file.old_charset().decode(old));
    let (text, earlier) = (parsable(&text), earlier.as_deref().map(parsable));
    let source = Source { language, path: &file.path, text: &text, earlier: earlier.as_deref() };
    if source.excerpt_parses() {
        return Ok(());
    }
    let Err(fault) = source.check() else { return Ok(()) };
    let was_broken = |text| matches!(Source { text, ..source }.check(), Err(Fault::At(..)));
    if source.earlier.is_some_and(was_broken) {
        return Ok(());
    }
    Err(fault.to_error(source, file.is_sensitive))
}
