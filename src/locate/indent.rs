//! The change of indentation between an old text and the file, which new lines get too.

/// The numbers of spaces that a tab may have been sent as, likeliest first.
pub(super) const TAB_WIDTHS: [usize; 3] = [4, 8, 2];

/// The columns that `indent` takes up.
pub(super) fn width(indent: &[u8], tab: usize) -> usize {
    let columns = |&byte: &u8| match byte {
        b'\t' => tab,
        0x80..0xc0 => 0,
        _ => 1,
    };
    indent.iter().map(columns).sum()
}

/// The columns that `indent` most likely takes up.
pub(crate) fn columns(indent: &[u8]) -> usize {
    width(indent, TAB_WIDTHS[0])
}

/// One matched line's indentation: as it was sent, and as the file has it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pair<'a> {
    pub sent: &'a [u8],
    pub file: &'a [u8],
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Reindent<'a> {
    Add(&'a [u8]),
    Remove(&'a [u8]),
    /// Tabs stand for `tab` spaces on one side, and the file is `shift` columns further right.
    Convert {
        tab: usize,
        shift: isize,
        in_tabs: bool,
        aligned: Vec<&'a [u8]>,
    },
}

impl<'a> Reindent<'a> {
    /// The simplest change that explains all `pairs` and that all of `new` can take: a fixed
    /// shift, else tabs for spaces, else both.
    pub fn between(pairs: &[Pair<'a>], new: &[&[u8]]) -> Option<Self> {
        let Some(first) = pairs.first() else { return Some(Self::Add(b"")) };
        let shifts = [
            first.file.strip_suffix(first.sent).map(Self::Add),
            first.sent.strip_suffix(first.file).map(Self::Remove),
        ];
        let shifts = shifts.into_iter().flatten().filter(|shift| {
            pairs.iter().all(|pair| shift.apply(pair.sent).as_deref() == Some(pair.file))
        });
        let conversions = [false, true].into_iter().flat_map(|may_shift| {
            TAB_WIDTHS.into_iter().filter_map(move |tab| Self::conversion(pairs, tab, may_shift))
        });
        shifts
            .chain(conversions)
            .find(|change| new.iter().all(|indent| change.apply(indent).is_some()))
    }

    fn conversion(pairs: &[Pair<'a>], tab: usize, may_shift: bool) -> Option<Self> {
        let shift_of =
            |pair: &Pair<'_>| width(pair.file, tab) as isize - width(pair.sent, tab) as isize;
        let shift = shift_of(pairs.first()?);
        let is_consistent = pairs.iter().all(|pair| shift_of(pair) == shift);
        (is_consistent && (may_shift || shift == 0)).then(|| {
            let indents = || pairs.iter().map(|pair| pair.file);
            let in_tabs = indents().any(|indent| indent.contains(&b'\t'));
            let mut aligned: Vec<_> =
                indents().filter(|i| !width(i, tab).is_multiple_of(tab)).collect();
            aligned.sort_by_key(|indent| width(indent, tab));
            Self::Convert { tab, shift, in_tabs, aligned }
        })
    }

    /// What the indentation of a new line becomes, if it can take the change.
    pub fn apply(&self, indent: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Add(prefix) => Some([prefix, indent].concat()),
            Self::Remove(prefix) => indent.strip_prefix(*prefix).map(<[u8]>::to_vec),
            Self::Convert { tab, shift, in_tabs, aligned } => {
                let columns = width(indent, *tab).checked_add_signed(*shift)?;
                // Between tab stops a line is aligned with spaces, and only its peers show how.
                if let Ok(peer) = aligned.binary_search_by_key(&columns, |i| width(i, *tab)) {
                    return Some(aligned[peer].to_vec());
                }
                let tabs = if *in_tabs { columns / tab } else { 0 };
                Some([b"\t".repeat(tabs), b" ".repeat(columns - tabs * tab)].concat())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reindent(pairs: &[(&str, &str)], new: &str) -> Option<String> {
        let pairs: Vec<_> = pairs
            .iter()
            .map(|(sent, file)| Pair { sent: sent.as_bytes(), file: file.as_bytes() })
            .collect();
        let change = Reindent::between(&pairs, &[new.as_bytes()])?;
        String::from_utf8(change.apply(new.as_bytes())?).ok()
    }

    #[test]
    fn a_fixed_shift_keeps_alignment_as_sent() {
        assert_eq!(reindent(&[("", "\t"), ("\t", "\t\t")], "    ").unwrap(), "\t    ");
        assert_eq!(reindent(&[("    ", "  ")], "      ").unwrap(), "    ");
    }

    #[test]
    fn tabs_and_spaces_convert_both_ways() {
        assert_eq!(reindent(&[("    ", "\t")], "         ").unwrap(), "\t\t ");
        assert_eq!(reindent(&[("\t", "        ")], "\t\t").unwrap(), " ".repeat(16));
        assert_eq!(reindent(&[("", "\t"), ("  ", "\t\t")], "    ").unwrap(), "\t\t\t");
    }

    #[test]
    fn an_aligned_line_copies_its_peer() {
        let pairs = [("    ", "\t"), ("         ", "\t     ")];
        assert_eq!(reindent(&pairs, "         ").unwrap(), "\t     ");
    }

    #[test]
    fn a_line_cannot_lose_what_it_lacks() {
        assert_eq!(reindent(&[("    ", "")], "  "), None);
    }
}
