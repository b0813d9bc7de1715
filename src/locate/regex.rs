//! Regular expressions as old text, and the `$1` and `${name}` of their new text.

use std::ops::Range;

use regex::bytes::{Match, Regex, RegexBuilder};

use crate::error::refuse;
use crate::text::is_char_boundary;
use crate::text::lines::Lines;
use crate::text::splice::{self, OffsetMap, Splice};
use crate::{Reason, Result, ToolError};

/// The group for a line end that a match looked at but does not include.
const LAST_LINE_END: &str = "last_line_end";

enum Piece<'a> {
    Text(&'a [u8]),
    Group(usize),
}

/// A compiled pattern and its replacement.
pub(crate) struct Substitution<'a> {
    regex: Regex,
    template: Vec<Piece<'a>>,
}

impl<'a> Substitution<'a> {
    pub fn new(pattern: &[u8], replacement: &'a [u8]) -> Result<Self> {
        let Ok(pattern) = str::from_utf8(pattern) else {
            refuse!(Malformed, "a regex must be UTF-8");
        };
        // As in Perl and Python, a closing `$` also matches before the text's last line end.
        let is_unescaped =
            |rest: &&str| (rest.len() - rest.trim_end_matches('\\').len()).is_multiple_of(2);
        let pattern = match pattern.strip_suffix('$').filter(is_unescaped) {
            Some(rest) => &format!("{rest}(?:$|(?P<{LAST_LINE_END}>\\n)\\z)"),
            None => pattern,
        };
        let regex = RegexBuilder::new(pattern).build().map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => ToolError::new(Reason::TooLarge, error.to_string()),
            _ => ToolError::new(Reason::Malformed, format!("`old` is not a valid regex: {error}")),
        })?;
        Ok(Self { template: parse_template(replacement, &regex)?, regex })
    }

    /// Whether the pattern deals with CR itself, and so must see line ends as they are.
    pub fn mentions_cr(&self) -> bool {
        let pattern = self.regex.as_str().to_ascii_lowercase();
        ["\r", "\\r", "\\x0d"].iter().any(|spelling| pattern.contains(spelling))
    }

    /// Refuses if searching `window` would take too long.
    pub fn check_cost(&self, subject: &Subject<'_>, window: Range<usize>) -> Result<()> {
        super::regex_cost::check(self.regex.as_str(), &subject.bytes()[window])
    }

    /// The matches in `window`, from left to right and without overlap.
    pub fn matches<'s>(
        &'s self,
        subject: &'s Subject<'_>,
        window: Range<usize>,
    ) -> impl Iterator<Item = Range<usize>> + use<'s, 'a> {
        let text = &subject.bytes()[window.clone()];
        let whole = self
            .regex
            .find_iter(text)
            .filter(|m| !m.is_empty() || is_char_boundary(text, m.start()));
        whole.map(move |found| self.range_of(text, found, window.start))
    }

    fn range_of(&self, text: &[u8], found: Match<'_>, offset: usize) -> Range<usize> {
        let groups =
            (found.end() == text.len()).then(|| self.regex.captures_at(text, found.start()));
        let excluded = groups.flatten().and_then(|groups| groups.name(LAST_LINE_END));
        offset + found.start()..offset + excluded.map_or(found.end(), |line_end| line_end.start())
    }

    /// A match that starts inside `first` and reaches past it, which makes `first` a guess.
    pub fn overlapping(
        &self,
        subject: &Subject<'_>,
        window: Range<usize>,
        first: &Range<usize>,
    ) -> Option<Range<usize>> {
        let text = &subject.bytes()[window.clone()];
        let from = Some(first.start - window.start + 1).filter(|&from| from <= text.len())?;
        let next = self.range_of(text, self.regex.find_at(text, from)?, window.start);
        (next.start < first.end && next.end > first.end).then_some(next)
    }

    /// The new text for the match at `range` of `window`.
    pub fn expand(
        &self,
        subject: &Subject<'_>,
        window: Range<usize>,
        range: &Range<usize>,
    ) -> Vec<u8> {
        let text = &subject.bytes()[window.clone()];
        let uses_groups = self.template.iter().any(|piece| matches!(piece, Piece::Group(1..)));
        let groups = uses_groups.then(|| self.regex.captures_at(text, range.start - window.start));
        let groups = groups.flatten();
        let pieces = self.template.iter().map(|piece| match *piece {
            Piece::Text(text) => text,
            Piece::Group(0) => &subject.bytes()[range.clone()],
            Piece::Group(index) => groups
                .as_ref()
                .and_then(|groups| groups.get(index))
                .map_or(&[][..], |m| m.as_bytes()),
        });
        pieces.collect::<Vec<_>>().concat()
    }
}

/// `$1` takes digits only, so `$1st` works. `$$` is a dollar sign, and so is any other `$`.
fn parse_template<'a>(mut rest: &'a [u8], regex: &Regex) -> Result<Vec<Piece<'a>>> {
    let mut template = Vec::new();
    while let Some(dollar) = memchr::memchr(b'$', rest) {
        template.push(Piece::Text(&rest[..dollar]));
        rest = &rest[dollar + 1..];
        let (name, used) = match rest {
            [b'{', inside @ ..] => {
                let len =
                    inside.iter().take_while(|&&b| b.is_ascii_alphanumeric() || b == b'_').count();
                if inside.get(len) == Some(&b'}') {
                    (&inside[..len], len + 2)
                } else {
                    (&[][..], 0)
                }
            }
            _ => {
                let len = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                (&rest[..len], len)
            }
        };
        if name.is_empty() {
            template.push(Piece::Text(b"$"));
            rest = rest.strip_prefix(b"$").unwrap_or(rest);
            continue;
        }
        let name = String::from_utf8_lossy(name);
        let numbered = name.parse().ok().filter(|&index| index < regex.captures_len());
        let Some(index) = numbered.or_else(|| regex.capture_names().position(|n| n == Some(&name)))
        else {
            refuse!(
                Malformed,
                "`new` uses group {name}, which `old` lacks; write $$ for a dollar sign"
            );
        };
        template.push(Piece::Group(index));
        rest = &rest[used..];
    }
    template.push(Piece::Text(rest));
    Ok(template)
}

/// The text that a regex runs on: the file's, or a copy in which every line ends in LF.
pub(crate) struct Subject<'a> {
    file: Lines<'a>,
    with_lf: Option<(Vec<u8>, OffsetMap)>,
}

impl<'a> Subject<'a> {
    pub fn new(file: Lines<'a>, unify_line_ends: bool) -> Self {
        let has_cr = || memchr::memchr(b'\r', file.bytes).is_some();
        let with_lf = (unify_line_ends && has_cr()).then(|| {
            let others = file.iter().filter(|line| line.line_end.starts_with(b"\r"));
            let splices: Vec<_> =
                others.map(|l| Splice::new(l.content_end()..l.end(), "\n")).collect();
            (splice::apply(file.bytes, &splices), OffsetMap::new(&splices))
        });
        Self { file, with_lf }
    }

    pub fn bytes(&self) -> &[u8] {
        self.with_lf.as_ref().map_or(self.file.bytes, |(bytes, _)| bytes)
    }

    /// The range here of whole lines of the file.
    pub fn window(&self, lines: Range<usize>) -> Range<usize> {
        let Some((_, map)) = &self.with_lf else { return lines };
        map.forward(lines.start)..map.forward(lines.end)
    }

    /// The range in the file of a range here.
    pub fn in_file(&self, range: &Range<usize>) -> Range<usize> {
        let Some((_, map)) = &self.with_lf else { return range.clone() };
        map.backward(range.start)..map.backward(range.end)
    }
}
