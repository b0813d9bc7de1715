//! Reads one line as a label: a path with whatever decorates it.

use super::mention::{Mention, is_file, is_file_like, is_set_aside, mentions, only_mention};
use crate::format::input::is_one_of;

/// Longer lines are prose.
const MAX_LINE: usize = 1024;
const CAPTIONS: &str = "file filename filepath path name";
const VERBS: &str = "add change create edit in modify new replace rewrite update updated";
/// Each with whether it marks its text as a literal path.
const WRAPPERS: [(&str, &str, bool); 10] = [
    ("**", "**", false),
    ("`", "`", true),
    ("*", "*", false),
    ("\"", "\"", true),
    ("'", "'", true),
    ("<code>", "</code>", true),
    ("<b>", "</b>", false),
    ("<!--", "-->", false),
    ("/*", "*/", false),
    ("<", ">", false),
];

/// What a line says about the file of the edit below it.
#[derive(Clone, Copy)]
pub(super) enum Label<'a> {
    /// Nothing but a path.
    Path(&'a str),
    /// A sentence that ends in a colon and names one file.
    Sentence(Mention<'a>),
    /// Several words that end in something like a file name.
    Spaced(&'a str),
    /// One word that does not look like a path, such as `configure` or `Fix`.
    Word {
        name: &'a str,
        marks: Marks,
    },
    /// Several words that are probably a title.
    Title {
        name: &'a str,
        marks: Marks,
    },
    Nothing,
}

/// What stood around a name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Marks {
    #[default]
    None,
    /// A heading, a list mark or emphasis.
    Decoration,
    /// Quotes or a caption such as `File:`, which say that this is a path.
    Quotes,
}

pub(super) fn read(line: &[u8]) -> Label<'_> {
    let line = Some(line).filter(|line| line.len() <= MAX_LINE && !line.contains(&b'\n'));
    let Some(line) = line.and_then(|line| str::from_utf8(line).ok()) else { return Label::Nothing };
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    if line.bytes().all(is_plain) && line.ends_with(char::is_alphanumeric) && is_file_like(line) {
        return Label::Path(line);
    }
    let (name, marks) = undecorated(line);
    // Chinese and Japanese put no blank between a sentence and the path in it.
    let is_joined = line.ends_with('：') && name.starts_with(|c: char| !c.is_ascii());
    if let Some(path) = before_remark(name).filter(|_| !is_joined) {
        return Label::Path(path);
    }
    let has_colon = line.trim_end_matches(['*', '`']).ends_with([':', '：']);
    let last_word = name.rsplit(' ').next().unwrap_or_default();
    let words = name.split(' ').count();
    let is_sentence = name.ends_with(['.', '!', '?', ',', ';', '{', '}', '>'])
        || name.contains(['`', '：', '。', '，', '、', '！', '？'])
        || name.contains("**")
        || (has_colon && marks < Marks::Quotes && words > 2);
    match (words > 1, is_file_like(last_word)) {
        _ if is_sentence => {
            let ends_line =
                |file: &Mention<'_>| name.trim_end_matches(['：', '*']).ends_with(file.path);
            let file =
                only_mention(line).filter(|file| has_colon && (file.is_quoted || ends_line(file)));
            file.filter(|file| !is_set_aside(line, file.path))
                .map_or(Label::Nothing, Label::Sentence)
        }
        _ if !name.contains(char::is_alphanumeric)
            || name.contains("://") && marks < Marks::Quotes =>
        {
            Label::Nothing
        }
        (false, true) => Label::Path(name),
        (true, true) if marks == Marks::Quotes => Label::Path(name),
        (true, true) => Label::Spaced(name),
        _ if has_colon && marks == Marks::None => Label::Nothing,
        (false, false) => Label::Word { name, marks },
        (true, false) => Label::Title { name, marks },
    }
}

/// The line without list marks, captions, emphasis, quotes and a last colon.
fn undecorated(line: &str) -> (&str, Marks) {
    let (mut name, mut marks) = (line, Marks::None);
    loop {
        let before = name.len();
        name = name.strip_suffix(':').unwrap_or(name).trim();
        if let Some((rest, found)) =
            without_lead_in(name).filter(|_| marks < Marks::Quotes || !name.contains(' '))
        {
            (name, marks) = (rest, marks.max(found));
        }
        for (open, close, is_literal) in WRAPPERS {
            let inside = name.strip_prefix(open).and_then(|name| name.strip_suffix(close));
            let is_tag = |inside: &str| open == "<" && !is_file(inside);
            if let Some(inside) = inside.filter(|inside| !inside.contains(close) && !is_tag(inside))
            {
                let found = if is_literal { Marks::Quotes } else { Marks::Decoration };
                (name, marks) = (inside, marks.max(found));
            }
        }
        if name.len() == before {
            return (name, marks);
        }
    }
}

/// What follows a list mark, a caption such as `File:`, or a verb such as `Create`.
fn without_lead_in(text: &str) -> Option<(&str, Marks)> {
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    let is_number =
        first.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    let is_symbol = !first.is_ascii() && !first.contains(char::is_alphanumeric);
    let is_mark = is_number
        || is_symbol
        || matches!(first, "-" | "*" | "//" | "--")
        || first.chars().all(|c| c == '#');
    if is_mark && !rest.is_empty() {
        return Some((rest, Marks::Decoration));
    }
    let is_one_file = |rest: &str| is_file(rest.trim_matches(['*', '`', ' ', ':']));
    if let Some((caption, rest)) = text.trim_start_matches('*').split_once(':') {
        let (caption, rest) = (caption.trim_end_matches('*'), rest.trim_start_matches("** "));
        let rest = rest.strip_suffix("**").filter(|rest| !rest.contains("**")).unwrap_or(rest);
        let is_caption = |word| is_one_of(word, CAPTIONS);
        if caption.split(' ').all(is_caption) && caption != "name" && !rest.starts_with("//") {
            return Some((rest.trim_start_matches('*'), Marks::Quotes));
        }
        // Such as `Step 2: a.py` or `New file: a.py`.
        if caption.split(' ').count() <= 2
            && rest.starts_with(' ')
            && is_one_file(rest)
            && mentions(caption).next().is_none()
        {
            return Some((rest, Marks::Decoration));
        }
    }
    let rest = rest.strip_prefix("new ").unwrap_or(rest);
    let rest = rest.strip_prefix("file ").unwrap_or(rest);
    // `new notes.txt` may be a name, but a verb with a capital is a heading.
    let is_verb = is_one_of(first, VERBS) && first.starts_with(char::is_uppercase);
    (is_verb && is_one_file(rest) && !rest.starts_with("folder"))
        .then_some((rest, Marks::Decoration))
}

/// The file in `a.py (the caller)`, `a.py:12`, `a.py - the caller` or `[a.py](a.py)`.
fn before_remark(text: &str) -> Option<&str> {
    let text = text.trim_start_matches(['*', '`']);
    let link = text.strip_prefix('[').and_then(|link| link.split_once("]("));
    if let Some((name, _)) =
        link.filter(|(_, target)| target.ends_with(')') && !target.contains(' '))
    {
        return Some(name.trim_matches('`')).filter(|name| is_file(name));
    }
    let (path, remark) = text.split_at(text.find([' ', '*', '`', ':', '：', '（'])?);
    let remark = remark.trim_start_matches([' ', '*', '`']);
    let is_remark = remark.starts_with(['(', '（', '-', '–', '—', ':', '：']);
    (is_remark && is_file(path) && mentions(remark).all(|other| other.path == path)).then_some(path)
}

/// The file in a fence's info string, as in `python a.py`, `python:a.py` or `title="a.py"`.
pub(super) fn in_info_string(info: &[u8]) -> Option<&str> {
    let words =
        str::from_utf8(info).ok().filter(|info| info.len() <= MAX_LINE)?.rsplit([' ', ':', '=']);
    let mut words = words.map(|word| word.trim_matches(['"', '\'', '{', '}']));
    // A Dockerfile's fence is named for its language.
    let is_language = |word: &str| word.len() == info.len() && !word.contains(['.', '/']);
    words
        .find(|word| is_file_like(word) && !is_language(word) && word.contains(char::is_alphabetic))
}
