//! Decides which file an edit is for, from the lines above it.
//!
//! A label names the file clearly. Without one, the previous edit's file holds, but only while no
//! other file is mentioned on the way.

mod line;
mod mention;

use super::input::{fault, is_one_of};
use super::markup::Language;
use super::reader::{Above, Context, Fence, Role};
use super::shell;
use crate::request::{Doubt, Evidence};
use crate::{Result, ToolError};
use line::{Label, Marks};
pub(super) use mention::{is_file, refers_to};
use mention::{is_known_name, is_set_aside, mentions, possible_paths};

/// How many fences and tags may stand between a label and its edit.
const MAX_DISTANCE: usize = 8;
/// How many words above one edit are looked up as files.
const MAX_DOUBTS: usize = 16;

/// What needs a file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Block,
    /// A block that makes a new file, so that no match can confirm the path.
    NewFile,
    Hunk,
}

/// The file of the edit at the cursor.
pub(super) fn file_for(context: &Context<'_>, subject: Subject) -> Result<String> {
    let (state, creates) = (context.state, subject == Subject::NewFile);
    let fallback = state.previous.as_deref().or(context.options.default_path.as_deref());
    let (place, label) = nearest(context, &state.above).unwrap_or((0, Label::Nothing));
    let line = state.above.get(place).map_or(context.line, |above| above.line);
    let may_be_prose = || {
        let problem = "this may be prose rather than the path of a new file; put the path alone on \
                       its line, in backticks";
        Err(fault(line, problem))
    };
    // A first word with a blank line below it is more likely a title than a path.
    let is_title =
        state.previous.is_none() && (subject == Subject::Hunk || context.input.is_blank(line + 1));
    let path = match label {
        Label::Path(path) => path,
        Label::Sentence(file) if file.is_quoted || !creates => {
            return match heading(context, &state.above[..place]) {
                Some((_, other)) if !refers_to(file.path, other) => {
                    Err(unclear(line, other, file.path))
                }
                other => Ok(other.map_or(file.path, |(_, path)| path).to_owned()),
            };
        }
        Label::Spaced(name)
            if creates && !is_emphasised_name(context, &state.above[place], name) =>
        {
            return may_be_prose();
        }
        Label::Sentence(_) => return may_be_prose(),
        Label::Spaced(name) if subject != Subject::Hunk => name,
        Label::Word { name, marks } if creates && !can_name_a_new_file(name, marks) => {
            return may_be_prose();
        }
        Label::Word { name, marks }
            if !is_title && (subject != Subject::Hunk || can_name_a_new_file(name, marks)) =>
        {
            name
        }
        _ => match (inherited(context, fallback)?, label) {
            (Some(path), _) => path,
            (None, Label::Title { marks, .. }) if creates && marks < Marks::Quotes => {
                return may_be_prose();
            }
            (None, Label::Word { name, .. } | Label::Title { name, .. })
                if subject != Subject::Hunk =>
            {
                name
            }
            (None, Label::Word { name, marks }) if can_name_a_new_file(name, marks) => name,
            (None, _) if subject == Subject::Hunk => {
                let problem = "this hunk names no file; put `--- a/path` and `+++ b/path` above it";
                return Err(fault(context.line, problem));
            }
            // In `<pre>name`, the word may be the path as well as the language.
            (None, _) => {
                if let Some(word) = word_after_tag(context).filter(|_| !creates) {
                    return Ok(word.to_owned());
                }
                let problem = "this block names no file; put its path on the line above";
                return Err(fault(context.line, problem));
            }
        },
    };
    Ok(path.to_owned())
}

/// The word that is stuck to the tag right above the cursor.
fn word_after_tag<'a>(context: &Context<'a>) -> Option<&'a str> {
    context.state.fences.innermost().filter(|fence| !fence.is_run())?;
    let opener = context.state.above.last().filter(|above| above.role == Role::FenceStart)?;
    str::from_utf8(context.text_of(opener)).ok().filter(|word| !word.is_empty())
}

/// The words above an edit that keep it from inheriting `path`, if they turn out to be files.
///
/// Only the tree can tell `plugin.vim` from `plugin.name`, or `bin/run` from `and/or`.
pub(super) fn doubts(context: &Context<'_>, path: &str) -> Vec<Doubt> {
    let above = &context.state.above[..];
    if let Some((place, Label::Path(_))) = nearest(context, above) {
        return Vec::from_iter(fuller_label(context, place, path));
    } else if context.state.previous.as_deref() != Some(path) {
        return Vec::new();
    }
    let below_heading = heading(context, above).map_or(above, |(place, _)| &above[place + 1..]);
    let prose = below_heading.iter().rev().filter(|line| line.role == Role::Prose);
    let words = prose.flat_map(|line| {
        let text = str::from_utf8(context.text_of(line)).unwrap_or_default();
        possible_paths(text).map(|word| (line.line, word))
    });
    let words =
        word_after_tag(context).map(|word| (context.line - 1, word)).into_iter().chain(words);
    let doubt = |(line, word): (usize, &str)| Doubt {
        evidence: Evidence::File { path: word.to_owned(), besides: Some(path.to_owned()) },
        refusal: unclear(line, path, word),
    };
    words.filter(|(_, word)| *word != path).take(MAX_DOUBTS).map(doubt).collect()
}

/// The doubt that `src/a.py` above a fence casts on the label `a.py` at `place`, in that fence.
fn fuller_label(context: &Context<'_>, place: usize, path: &str) -> Option<Doubt> {
    let above = &context.state.above[..];
    let fence =
        context.state.fences.innermost().filter(|it| it.edit.is_none() && it.place <= place)?;
    let (outer, Label::Path(fuller)) = nearest(context, above.get(..fence.place)?)? else {
        return None;
    };
    (fuller != path && refers_to(path, fuller)).then(|| Doubt {
        evidence: Evidence::File { path: fuller.to_owned(), besides: Some(path.to_owned()) },
        refusal: unclear(above[outer].line, fuller, path),
    })
}

/// Whether a single word is more likely a file than the start of a sentence or a heading.
fn can_name_a_new_file(word: &str, marks: Marks) -> bool {
    let has_one_case = !word.contains(char::is_uppercase) || !word.contains(char::is_lowercase);
    marks == Marks::Quotes || word.ends_with("file") || (word.is_ascii() && has_one_case)
}

/// Whether a line is just `**my notes.txt**`.
fn is_emphasised_name(context: &Context<'_>, above: &Above, name: &str) -> bool {
    context.text_of(above).starts_with(b"**") && name.split(' ').count() == 2 && !name.contains('/')
}

/// The label that stands right above the end of `lines`, fences aside, and its index in them.
fn nearest<'a>(context: &Context<'a>, lines: &[Above]) -> Option<(usize, Label<'a>)> {
    let mut is_past_other_code = false;
    for (place, above) in lines.iter().enumerate().rev().take(MAX_DISTANCE) {
        let text = context.text_of(above);
        let label = match above.role {
            Role::Label => Label::Path(str::from_utf8(text).ok().filter(|path| !path.is_empty())?),
            Role::FenceStart => match line::in_info_string(text) {
                Some(path) => Label::Path(path),
                None => continue,
            },
            Role::FenceEnd => {
                is_past_other_code = true;
                continue;
            }
            // Of other code, only a path that is fenced alone counts.
            Role::Code if is_past_other_code => {
                let opener =
                    lines.get(place.checked_sub(1)?).filter(|up| up.role == Role::FenceStart)?;
                let is_command = Language::of(context.text_of(opener)) == Language::Shell;
                match line::read(text) {
                    Label::Path(path) if !is_command => Label::Path(path),
                    word @ Label::Word { .. } if context.text_of(opener).is_empty() => word,
                    _ => return None,
                }
            }
            Role::Prose | Role::Code => line::read(text),
        };
        return Some((place, label));
    }
    None
}

/// The last heading among `lines` that is a path, and its index in them.
fn heading<'a>(context: &Context<'a>, lines: &[Above]) -> Option<(usize, &'a str)> {
    lines.iter().enumerate().rev().find_map(|(place, above)| {
        let text = context.text_of(above);
        let is_heading = [&b"#"[..], b"**", b"File:"].iter().any(|start| text.starts_with(start));
        match above.role {
            Role::Label => Some((place, str::from_utf8(text).ok()?)),
            Role::Prose if is_heading => match line::read(text) {
                Label::Path(path) => Some((place, path)),
                _ => None,
            },
            _ => None,
        }
    })
}

/// The file for an edit with no label right above it: that of its heading, or else `fallback`.
fn inherited<'a>(context: &Context<'a>, fallback: Option<&'a str>) -> Result<Option<&'a str>> {
    let above = &context.state.above[..];
    let (lines, path) = match (heading(context, above), fallback) {
        // A heading over a listing may end with that listing.
        (Some((place, path)), Some(previous))
            if path != previous
                && above[place..].iter().any(|line| line.role == Role::FenceEnd) =>
        {
            return Err(unclear(above[place].line, previous, path));
        }
        (Some((place, path)), _) => (&above[place + 1..], path),
        (None, Some(path)) => (above, path),
        (None, None) => return Ok(None),
    };
    let mut prose = lines.iter().rev().filter(|line| line.role == Role::Prose).enumerate();
    let last = prose.clone().next().map(|(_, line)| line);
    // The caller's own path gives way only to the line right above.
    let is_from_caller = context.state.previous.is_none() && fallback == Some(path);
    let other = prose.find_map(|(distance, line)| {
        let text = str::from_utf8(context.text_of(line))
            .ok()
            .filter(|_| distance == 0 || !is_from_caller)?;
        let mut files = mentions(text).map(|file| file.path);
        Some((line.line, files.find(|file| !refers_to(file, path))?))
    });
    match other {
        Some((line, other)) => Err(unclear(line, path, other)),
        None => last
            .map_or(Ok(()), |last| check_is_not_set_aside(context, last, path))
            .map(|()| Some(path)),
    }
}

/// Refuses an edit for `path` below a sentence such as "Unlike `a.py`, the caller needs this:".
fn check_is_not_set_aside(context: &Context<'_>, above: &Above, path: &str) -> Result<()> {
    let text = str::from_utf8(context.text_of(above)).unwrap_or_default();
    match mentions(text).filter(|file| refers_to(file.path, path)).last() {
        Some(file) if is_set_aside(text, file.path) => {
            let problem = format_args!(
                "by this line, the edit below may not be for {path}; put its path alone on the \
                 line above it"
            );
            Err(fault(above.line, problem))
        }
        _ => Ok(()),
    }
}

fn unclear(line: usize, first: &str, second: &str) -> ToolError {
    let problem = format_args!(
        "it is not clear whether the edit below is for {first} or for {second}; put its path alone \
         on the line above it"
    );
    fault(line, problem)
}

/// Refuses a hunk for `path` whose `@@` line, the one at the cursor, names another file.
pub(super) fn check_hunk_header(context: &Context<'_>, path: &str) -> Result<()> {
    let mut parts = str::from_utf8(context.rest).unwrap_or_default().split("@@").map(str::trim);
    match parts.find(|part| is_file(part) && !refers_to(part, path)) {
        Some(other) => Err(unclear(context.line, path, other)),
        None => Ok(()),
    }
}

/// The file of which a fence that held no edit is a listing, if it names one.
pub(super) fn of_listing<'a>(context: &Context<'a>, fence: &Fence) -> Option<&'a str> {
    let lines = &context.state.above[..];
    let (head, content) = lines.split_at_checked(fence.place + 1)?;
    let in_comment =
        || of_first_line(context.text_of(content.first()?)).filter(|_| content.len() > 1);
    let in_command = || content.iter().find_map(|line| shell::written_file(context.text_of(line)));
    let in_script = || (fence.language == Language::Shell).then(in_command)?;
    of_fence(context, head, fence.language).or_else(in_comment).or_else(in_script)
}

/// The file that the end of `lines` names for a fence in `language`.
pub(super) fn of_fence<'a>(
    context: &Context<'a>,
    lines: &[Above],
    language: Language,
) -> Option<&'a str> {
    let (place, label) = nearest(context, lines)?;
    if lines[place..].iter().any(|line| line.role == Role::FenceEnd)
        && lines[place].role != Role::Code
    {
        return None;
    }
    let text = str::from_utf8(context.text_of(&lines[place])).ok()?;
    let path = match label {
        Label::Path(path) => path,
        Label::Word { name, marks: Marks::Quotes } => name,
        Label::Sentence(file) if !is_about_usage(text.as_bytes()) => file.path,
        _ => return None,
    };
    let is_script = !is_file(path)
        || [".sh", ".bash", ".zsh", ".ps1", ".bat"].iter().any(|end| path.ends_with(end));
    let is_labelled = !matches!(label, Label::Sentence(_)) && !text.ends_with(':');
    (language != Language::Shell || is_script || is_labelled).then_some(path)
}

/// The file in a listing's first line, if that is a comment such as `# a.py`.
pub(super) fn of_first_line(text: &[u8]) -> Option<&str> {
    let is_comment =
        [&b"# "[..], b"// ", b"-- ", b"/* ", b"<!-- "].iter().any(|start| text.starts_with(start));
    match is_comment.then(|| line::read(text))? {
        Label::Path(path) if is_file(path) => Some(path),
        _ => None,
    }
}

/// The file in a fence's info string.
pub(super) fn of_info_string(info: &[u8]) -> Option<&str> {
    line::in_info_string(info)
}

/// The first file that a line of prose mentions, unless the line leads to a command or its output.
pub(super) fn first_mention(text: &[u8]) -> Option<&str> {
    let text = str::from_utf8(text).ok().filter(|_| !is_about_usage(text))?;
    mentions(text).next().map(|file| file.path)
}

/// Whether a line is a path that cannot be anything else, and is no item of a list.
pub(super) fn is_only_a_path(text: &[u8]) -> bool {
    let is_item = matches!(text, [b'-' | b'*', b' ', ..] | [b'0'..=b'9', b'.', b' ', ..]);
    let is_bare = |path: &str| {
        let after = text.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
        super::input::contains(after, path)
    };
    // `Changed: a.py` sums up, whereas `Change a.py` leads to an edit.
    let mut words = text.split(|&byte| byte == b' ').rev().skip(1);
    let is_summary =
        words.any(|word| word.split(|b| b":*".contains(b)).any(|w| w.ends_with(b"ed")));
    !is_item
        && !is_summary
        && matches!(line::read(text), Label::Path(path) if is_file(path) && is_bare(path))
}

/// Whether a line is a sentence that leads to an edit of one file.
pub(super) fn introduces_a_file(text: &[u8]) -> bool {
    text.ends_with(b":") && matches!(line::read(text), Label::Sentence(_) | Label::Path(_))
}

/// Whether the text after a tag such as `<source>` is a language or a path, and not content.
pub(super) fn is_info_string(text: &[u8]) -> bool {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"+#._-/".contains(byte);
    let is_name = str::from_utf8(text).is_ok_and(is_known_name);
    text.first().is_some_and(u8::is_ascii_alphabetic) && text.iter().all(is_in_word) && !is_name
}

/// The file that the lines above the cursor name for a listing that is to be written.
pub(super) fn of_whole_file<'a>(context: &Context<'a>, language: Language) -> Option<&'a str> {
    let above = &context.state.above[..];
    let since_fence = above.iter().rev().take_while(|line| line.role != Role::FenceEnd).count();
    let lines = &above[above.len() - since_fence..];
    let is_example = lines.last().is_some_and(|last| is_about_usage(context.text_of(last)));
    let bare_word = || match nearest(context, lines)? {
        (_, Label::Word { name, marks })
            if marks == Marks::None && can_name_a_new_file(name, marks) =>
        {
            Some(name)
        }
        _ => None,
    };
    let under_heading = || {
        let (place, path) =
            heading(context, lines).filter(|_| language != Language::Shell && !is_example)?;
        let texts =
            lines[place + 1..].iter().filter_map(|line| str::from_utf8(context.text_of(line)).ok());
        texts.flat_map(mentions).all(|file| refers_to(file.path, path)).then_some(path)
    };
    of_fence(context, lines, language).or_else(bare_word).or_else(under_heading)
}

/// Whether a sentence leads to an example, a command or its output.
pub(super) fn is_about_usage(text: &[u8]) -> bool {
    let mut words = text.split(|byte| !byte.is_ascii_alphabetic() && !b"._/".contains(byte));
    words.any(|word| is_one_of(word, "run running output outputs print prints usage example"))
}
