//! The first lines of a file, numbered, at a cost that does not depend on its size.

use std::io::Read;

use encoding_rs::Encoding;

use super::charset::Charset;
use super::lines::Lines;
use super::{clip, floor_char_boundary};
use crate::{Result, ToolError};

/// How many lines the preview in an error has.
pub const PREVIEW_LINES: usize = 10;

const READ_LIMIT: usize = 64 * 1024;
const LINE_LIMIT: usize = 160;

/// The first `lines` lines of `source`, each as `  1: text`, with long ones clipped.
///
/// It reads at most 64 KiB, so a huge file or one endless line costs no more than a small file.
/// Text in other encodings is decoded, and a binary file is only named as such.
///
/// ```
/// let text = "import os\r\n\r\nprint(os.name)\r\n";
/// assert_eq!(gixedit::preview(text.as_bytes(), 2)?, "  1: import os\n  2: ");
/// # Ok::<(), gixedit::ToolError>(())
/// ```
pub fn preview(source: impl Read, lines: usize) -> Result<String> {
    let mut head = Vec::with_capacity(READ_LIMIT);
    let read = source.take(READ_LIMIT as u64).read_to_end(&mut head);
    read.map_err(|error| ToolError::io("read the file", &error))?;
    if Encoding::for_bom(&head).is_none() {
        // Detection is slow, so it sees only what will be shown.
        let shown = Lines::new(&head).forward(0, lines);
        head.truncate(if shown == READ_LIMIT {
            floor_char_boundary(&head, shown - 1)
        } else {
            shown
        });
    }
    Ok(match Charset::of(&head, || None) {
        Charset::Binary => "(binary file)".to_owned(),
        charset => numbered(charset.decode(&head).as_bytes(), lines),
    })
}

/// The preview of text that is already in memory and decoded.
pub(crate) fn numbered(text: &[u8], lines: usize) -> String {
    let head = Lines::of_file(&text[..text.len().min(READ_LIMIT)]);
    let shown = head.iter().take(lines).zip(1..);
    let shown =
        shown.map(|(line, number)| format!("{number:>3}: {}", clip(line.content, LINE_LIMIT)));
    shown.collect::<Vec<_>>().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endless_line_is_clipped_after_64_kib() {
        let mut endless = std::io::repeat(b'x').take(u64::MAX);
        assert_eq!(preview(&mut endless, 10).unwrap(), format!("  1: {}…", "x".repeat(LINE_LIMIT)));
        assert_eq!(u64::MAX - endless.limit(), 65_536);
    }

    #[test]
    fn a_character_cut_by_the_limit_does_not_spoil_the_rest() {
        let text = "山".repeat(READ_LIMIT);
        assert!(preview(text.as_bytes(), 1).unwrap().starts_with("  1: 山山"));
    }

    #[test]
    fn other_encodings_and_binary_files_are_shown_sensibly() {
        assert_eq!(preview(&b"\xff\xfea\0\r\0\n\0b\0"[..], 10).unwrap(), "  1: a\n  2: b");
        assert_eq!(preview(&b"d\xe9j\xe0 vu\n"[..], 10).unwrap(), "  1: déjà vu");
        assert_eq!(preview(&b"PK\0\x01"[..], 10).unwrap(), "(binary file)");
        assert_eq!(preview(&b""[..], 10).unwrap(), "");
    }
}
