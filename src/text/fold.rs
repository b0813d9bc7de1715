//! Makes text that looks the same compare the same: typographic marks, and NFC against NFD.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::canonical_combining_class;

/// The ASCII character that `c` is a typographic form of.
pub(crate) fn ascii_form(c: char) -> Option<char> {
    match c {
        '\u{2018}'..='\u{201b}' | '\u{2032}' | '\u{2bc}' => Some('\''),
        '\u{201c}'..='\u{201f}' | '\u{2033}' => Some('"'),
        '\u{2010}'..='\u{2015}' | '\u{2212}' => Some('-'),
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => Some(' '),
        _ => None,
    }
}

/// Whether some other character folds to the ASCII character `byte`.
pub(crate) fn has_typographic_form(byte: u8) -> bool {
    matches!(byte, b'\'' | b'"' | b'-' | b' ')
}

/// Whether `c` belongs to the character before it: an accent, or the rest of a Hangul syllable.
fn is_mark(c: char) -> bool {
    !c.is_ascii() && (canonical_combining_class(c) != 0 || ('\u{1160}'..='\u{11ff}').contains(&c))
}

/// Splits `text` into characters, each with its marks. An invalid sequence is one piece.
pub(crate) fn clusters(text: &[u8]) -> Vec<&[u8]> {
    let mut clusters = Vec::new();
    for chunk in text.utf8_chunks() {
        let mut rest = chunk.valid();
        while !rest.is_empty() {
            let next = rest.char_indices().skip(1).find(|&(_, c)| !is_mark(c));
            let (cluster, after) = rest.split_at(next.map_or(rest.len(), |(at, _)| at));
            clusters.push(cluster.as_bytes());
            rest = after;
        }
        clusters.extend(Some(chunk.invalid()).filter(|invalid| !invalid.is_empty()));
    }
    clusters
}

/// A folded text, which can tell where its offsets came from.
#[derive(Debug, Default)]
pub(crate) struct Folded {
    pub bytes: Vec<u8>,
    clusters: Vec<Cluster>,
}

/// A character and its marks, which a match must not split.
#[derive(Debug)]
struct Cluster {
    folded_start: usize,
    folded_end: usize,
    source_end: usize,
}

impl Folded {
    /// Folds `source` in one pass. Line ends and invalid bytes stay as they are.
    pub fn new(source: &[u8]) -> Self {
        let mut folded = Self { bytes: Vec::with_capacity(source.len()), clusters: Vec::new() };
        let mut offset = 0;
        for chunk in source.utf8_chunks() {
            folded.push_valid(chunk.valid(), offset);
            folded.bytes.extend_from_slice(chunk.invalid());
            offset += chunk.valid().len() + chunk.invalid().len();
        }
        folded
    }

    fn push_valid(&mut self, text: &str, offset: usize) {
        let mut done = 0;
        loop {
            let mut start =
                done + encoding_rs::Encoding::ascii_valid_up_to(&text.as_bytes()[done..]);
            let Some(first) = text[start..].chars().next() else { break };
            let marks = text[start + first.len_utf8()..].chars().take_while(|&c| is_mark(c));
            let end = start + first.len_utf8() + marks.map(char::len_utf8).sum::<usize>();
            if is_mark(first) && text[done..start].ends_with(|c: char| c.is_ascii_graphic()) {
                start -= 1;
            }
            self.bytes.extend_from_slice(&text.as_bytes()[done..start]);
            self.push_cluster(&text[start..end], offset + end);
            done = end;
        }
        self.bytes.extend_from_slice(&text.as_bytes()[done..]);
    }

    fn push_cluster(&mut self, cluster: &str, source_end: usize) {
        let folded_start = self.bytes.len();
        let mut push =
            |c: char| self.bytes.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
        // The Kelvin sign and two Greek marks decompose to ASCII, which they are no form of.
        if cluster.starts_with(['\u{212a}', '\u{37e}', '\u{1fef}']) {
            cluster.chars().for_each(push);
        } else {
            cluster.chars().map(|c| ascii_form(c).unwrap_or(c)).nfd().for_each(&mut push);
        }
        let folded = &self.bytes[folded_start..];
        if folded != cluster.as_bytes() || cluster.chars().nth(1).is_some() {
            self.clusters.push(Cluster { folded_start, folded_end: self.bytes.len(), source_end });
        }
    }

    /// The source offset for a folded one, unless that is inside a character and its marks.
    pub fn source_offset(&self, offset: usize) -> Option<usize> {
        let passed = self.clusters.partition_point(|cluster| cluster.folded_end <= offset);
        if self.clusters.get(passed).is_some_and(|next| next.folded_start < offset) {
            return None;
        }
        let last = self.clusters[..passed].last();
        Some(last.map_or(offset, |last| offset - last.folded_end + last.source_end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fold(text: &str) -> String {
        String::from_utf8(Folded::new(text.as_bytes()).bytes).unwrap()
    }

    #[test]
    fn lookalikes_fold_to_one_form() {
        assert_eq!(fold("“we’re\u{a0}in” – ok"), "\"we're in\" - ok");
        assert_eq!(fold("niño 각"), fold("nin\u{303}o \u{1100}\u{1161}\u{11a8}"));
        assert_ne!(fold("\u{212a}"), "K");
    }

    #[test]
    fn offsets_lead_back_but_never_into_a_cluster() {
        let folded = Folded::new("’ñx".as_bytes());
        let offsets: Vec<_> = (0..=folded.bytes.len()).map(|at| folded.source_offset(at)).collect();
        assert_eq!(offsets, [Some(0), Some(3), None, None, Some(5), Some(6)]);
    }
}
