//! Carries the file's runs of blanks over to a changed line that was sent with other ones.

use crate::locate::layout::pair_keys;
use crate::text::fold::Folded;
use crate::text::{is_blank, is_word_byte};

/// An old and a new line, both spaced as the file is.
pub(super) struct Respaced {
    pub old: Vec<u8>,
    pub new: Vec<u8>,
}

/// Whether two lines that match whatever their layout differ in the blanks between their words.
pub(super) fn differs(old: &[u8], file: &[u8]) -> bool {
    old != file && Folded::new(old).bytes != Folded::new(file).bytes
}

/// Gives `old` and `new` the blanks of `file`, all three without indentation or trailing blanks.
///
/// There is no answer if the edit changes a run that differs, or if one is inside quotes, where
/// its length is content.
pub(super) fn respace(old: &[u8], file: &[u8], new: &[u8]) -> Option<Respaced> {
    let (mut old, mut new) = (tokens(old), tokens(new));
    let pairs = pair_keys(&old, &new);
    let is_run = |token: &&[u8]| is_blank(token[0]);
    let mut file_runs = tokens(file).into_iter().filter(is_run);
    let mut quote = None;
    for index in 0..old.len() {
        match old[index] {
            [mark @ (b'"' | b'\'' | b'`')] if index == 0 || old[index - 1] != b"\\" => {
                quote = if quote == Some(mark) { None } else { quote.or(Some(mark)) };
            }
            token if is_run(&token) => {
                let run = file_runs.next()?;
                if run != token {
                    // Any two lines have a blank in common, so a word beside it must stay too.
                    let kept = pairs[index].filter(|&kept| {
                        let before = pairs[..index].last().copied().flatten();
                        let after = pairs.get(index + 1).copied().flatten();
                        before.is_some_and(|it| it + 1 == kept) || after == Some(kept + 1)
                    });
                    (old[index], new[kept.filter(|_| quote.is_none())?]) = (run, run);
                }
            }
            _ => {}
        }
    }
    file_runs.next().is_none().then(|| Respaced { old: old.concat(), new: new.concat() })
}

/// Splits `line` into words, runs of blanks and single punctuation marks.
fn tokens(line: &[u8]) -> Vec<&[u8]> {
    line.chunk_by(|&a, &b| (is_word_byte(a) && is_word_byte(b)) || (is_blank(a) && is_blank(b)))
        .collect()
}
