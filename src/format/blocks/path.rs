//! Tells a block's path from the prose above it.

use std::ops::Range;

use crate::Result;
use crate::format::input::{Input, fault};

/// Longer lines are prose.
const MAX_LINE: usize = 1024;
const LABELS: [&str; 6] = ["file:", "filename:", "file name:", "path:", "filepath:", "file path:"];
/// Only these make a quoted word in a sentence a file, and not something like `self.name`.
const EXTENSIONS: &str = "c cc cfg cpp cs css go h hpp html ini java js json jsx kt lua md php py \
                          rb rs rst scss sh sql swift toml ts tsx txt vue xml yaml yml";

/// What the line above a block says about its file.
enum Named<'a> {
    Path(&'a str),
    /// Several bare words that end in something like a file name.
    Spaced(&'a str),
    /// Perhaps a title, so any other path outranks it.
    Unlikely {
        name: &'a str,
        is_decorated: bool,
    },
    Nothing,
}

/// The file of the block that follows `prose`.
pub(super) fn find(
    input: &Input<'_>,
    prose: Range<usize>,
    previous: Option<&str>,
    creates: bool,
) -> Result<String> {
    let block = prose.end;
    let mut line = block;
    let (mut named, mut fences) = (Named::Nothing, 0);
    for index in prose.rev().filter(|&index| !input.is_blank(index)) {
        let Some(text) =
            str::from_utf8(input.marker(index)).ok().filter(|text| text.len() <= MAX_LINE)
        else {
            break;
        };
        if input.is_fence(index) {
            fences += usize::from(!text.is_empty());
            let info = text
                .trim_start_matches(['`', '~'])
                .rsplit([' ', ':', '='])
                .next()
                .unwrap_or_default();
            named = Some(info.trim_matches('"'))
                .filter(|info| is_file_like(info))
                .map_or(Named::Nothing, Named::Path);
        } else if fences > 1 && !(index > 0 && input.is_fence(index - 1)) {
            // This is the end of some other code. Only a path that is fenced alone counts.
            break;
        } else if !is_bare_tag(text) {
            (line, named) = (index, read(text, input.is_blank(index + 1) && previous.is_none()));
            break;
        }
        if matches!(named, Named::Path(_)) {
            break;
        }
    }
    let fallback = previous.or(input.default_path);
    match (named, fallback) {
        (Named::Spaced(name), _) | (Named::Unlikely { name, is_decorated: false }, None)
            if creates && name.contains(' ') =>
        {
            Err(fault(
                line,
                "this may be prose rather than the path of a new file; put the path alone on its \
                 line, in backticks",
            ))
        }
        (Named::Path(name) | Named::Spaced(name), _)
        | (_, Some(name))
        | (Named::Unlikely { name, .. }, None) => Ok(name.to_owned()),
        (Named::Nothing, None) => {
            Err(fault(block, "this block names no file; put its path on the line above"))
        }
    }
}

/// A wrapper such as `<diff>` or `<![CDATA[`.
fn is_bare_tag(line: &str) -> bool {
    let tag = line.strip_suffix("<![CDATA[").unwrap_or(line);
    let name = tag.strip_prefix('<').and_then(|tag| tag.strip_suffix('>'));
    tag.is_empty()
        || name
            .is_some_and(|name| name.chars().all(|c| c.is_ascii_alphabetic() || "_/".contains(c)))
}

fn read(line: &str, may_be_title: bool) -> Named<'_> {
    let (name, is_decorated) = undecorated(line);
    let had_colon = line.trim_end_matches(['*', '`']).ends_with(':');
    let last_word = name.rsplit(' ').next().unwrap_or_default();
    let is_sentence = name.ends_with(['.', '!', '?', ',', ';', '{', '}']) || name.contains('`');
    match (name.contains(' '), is_file_like(last_word)) {
        _ if is_sentence => {
            quoted_file(line).filter(|_| had_colon).map_or(Named::Nothing, Named::Path)
        }
        _ if !name.contains(char::is_alphanumeric) => Named::Nothing,
        (false, true) => Named::Path(name),
        (true, true) if is_decorated && !line.starts_with('#') => Named::Path(name),
        (true, true) => Named::Spaced(name),
        _ if had_colon && !is_decorated => Named::Nothing,
        (false, false) if !may_be_title => Named::Path(name),
        _ => Named::Unlikely { name, is_decorated },
    }
}

/// The line without list marks, labels, emphasis, quotes and a last colon, and whether it had any
/// but the colon.
fn undecorated(line: &str) -> (&str, bool) {
    let plain = line.strip_suffix(':').unwrap_or(line).trim_end();
    let mut name = plain;
    loop {
        let before = name;
        let is_list_mark = |mark: &str| {
            let is_number =
                mark.strip_suffix('.').is_some_and(|number| number.parse::<u8>().is_ok());
            is_number || matches!(mark, "-" | "*" | "//") || mark.chars().all(|c| c == '#')
        };
        name = name
            .split_once(' ')
            .filter(|(mark, _)| is_list_mark(mark))
            .map_or(name, |(_, rest)| rest);
        for (open, close) in
            [("**", "**"), ("`", "`"), ("*", "*"), ("\"", "\""), ("'", "'"), ("<path>", "</path>")]
        {
            let inside = name.strip_prefix(open).and_then(|name| name.strip_suffix(close));
            name = inside.filter(|inside| !inside.contains(close)).unwrap_or(name);
        }
        let labelled = name.trim_start_matches('*');
        if let Some(label) = LABELS.iter().find(|label| {
            labelled.get(..label.len()).is_some_and(|start| start.eq_ignore_ascii_case(label))
        }) {
            name = labelled[label.len()..].trim_start_matches('*');
        }
        name = name.strip_suffix(':').unwrap_or(name).trim();
        if name.len() == before.len() {
            return (name, name.len() < plain.len());
        }
    }
}

fn is_file_like(word: &str) -> bool {
    let has_extension = word.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphanumeric) && !extension.contains([')', '('])
    });
    has_extension || word.contains(['/', '\\'])
}

/// The one file that a sentence names in backticks.
fn quoted_file(sentence: &str) -> Option<&str> {
    let is_file = |word: &&str| {
        let extension = word.rsplit_once('.').map_or("", |(_, extension)| extension);
        !word.contains(' ') && EXTENSIONS.split_ascii_whitespace().any(|known| known == extension)
    };
    let mut files = sentence.split('`').skip(1).step_by(2).filter(is_file);
    files.next().filter(|first| files.all(|other| other == *first))
}
