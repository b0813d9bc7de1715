//! Tells a path with words or marks beside it, such as `1. c.py`, from a name that has blanks.
//!
//! Documents and exercises are called `1. Intro.md` or `Add Binary.py`, so the weaker the sign
//! before a name is, the more plainly that name must be a program's.

use crate::format::is_one_of;
use crate::text::file_type::FileType;

/// What a heading says is done to a file.
const VERBS: &str = "add added adding create created creating edit edited modify modified touch \
                     update updated";
/// The other words of a heading, with which a real name may start as well.
const NOUNS: &str = "bash change code file filename filepath for here in into is javascript \
                     module named new path python rust save script step the to typescript write";
const USUAL_FOLDERS: &str = ". app docs lib pkg src test tests";
/// The marks of lists, trees, comments and diffs.
const MARKS: &str = "#*+-/=>|•·–—→⇒├└│─";

/// How surely the words before a name are no part of it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Sign {
    /// A number, an emoji or a word such as `File`.
    Weak,
    Verb,
    /// A mark, or a caption such as `NEW:`.
    Sure,
}

/// The path within `text`, if the rest is a lead-in or a remark.
pub(super) fn path_in(text: &str) -> Option<&str> {
    before_remark(text).or_else(|| after_lead_in(text))
}

/// The type of the file that `word` names, if that is a known one.
fn type_of(word: &str) -> Option<FileType> {
    let name = word.rsplit('/').next()?;
    let is_named = name.contains('.') || name.ends_with("file");
    Some(FileType::of(name)).filter(|&it| is_named && it != FileType::Unknown)
}

fn is_document(word: &str) -> bool {
    matches!(type_of(word), None | Some(FileType::Markdown | FileType::Table))
        || [".txt", ".rst", ".adoc", ".ipynb", ".svg"].iter().any(|end| word.ends_with(end))
}

/// The file in `c.py - new file`, `c.py(new)` or `c.py, d.py`.
fn before_remark(text: &str) -> Option<&str> {
    let (path, remark) = text.match_indices([' ', '(', '（', '：', ',']).find_map(|(at, _)| {
        let path = text[..at].rsplit(' ').next()?.trim_end_matches([':', ';']);
        // Such as `J.R`, `Vol.C` or `Node.js`.
        let is_title = path.ends_with(char::is_uppercase)
            || (path.ends_with(".js") && text[at..].starts_with(' ') && is_product(path));
        (path.contains('.') && type_of(path).is_some() && !is_title).then(|| (path, &text[at..]))
    })?;
    let last = remark.rsplit([' ', ',']).next()?;
    let goes_on = remark.trim_start().starts_with(char::is_alphanumeric);
    // A note may be about a file, as `setup.py guide.md` is, and so may a folder. RCS adds `,v`.
    let is_about_it = goes_on
        && type_of(last).is_some()
        && (is_document(last) || (last.contains('/') && !path.contains('/')));
    (!is_about_it && remark != ",v").then_some(path)
}

fn is_product(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".js");
    is_one_of(name, "angular chart d3 ember express nest next node nuxt p5 react three vue")
}

/// The file in `NEW: c.py`, `1. c.py`, `Add c.py` or `+ c.py`.
fn after_lead_in(text: &str) -> Option<&str> {
    let at = text.rfind([' ', ':', '=', '：'])?;
    let (lead, path) = text.split_at(at + text[at..].chars().next()?.len_utf8());
    let path = path.trim_matches(['`', '"', '*']);
    let has_extension = path.rsplit('/').next()?.contains('.');
    let is_capitalised = path.starts_with(char::is_uppercase) && !path.starts_with("README");
    let is_plainly_a_path = match path.split_once('/') {
        Some((folder, _)) => USUAL_FOLDERS.split(' ').any(|usual| usual == folder),
        None if is_capitalised => path.ends_with("file") || path.ends_with("sx"),
        None => !is_document(path) || path.starts_with("README") || path.starts_with('.'),
    };
    let is_junk = match sign_of(lead) {
        _ if !has_extension && type_of(path).is_none() => false,
        Some(Sign::Sure) => true,
        Some(Sign::Verb) => is_plainly_a_path || (!is_capitalised && type_of(path).is_some()),
        // Without a capital, `file name.py` is only two words.
        Some(Sign::Weak) => is_plainly_a_path && lead != "file ",
        None => is_plainly_a_path && (lead.ends_with(": ") || lead.ends_with('：')),
    };
    is_junk.then_some(path)
}

/// The strongest sign among the words of `lead`, unless one of them is no heading's.
fn sign_of(lead: &str) -> Option<Sign> {
    let signs = lead.split_whitespace().enumerate().map(|(index, written)| {
        let word = written.trim_matches(|c: char| !c.is_alphanumeric());
        let or_caption =
            |sign| if written.ends_with([':', '：', '=', ']', ')']) { Sign::Sure } else { sign };
        // A list's number has a mark, and unlike one that sorts files it is never padded.
        let is_number = word.parse::<u8>().is_ok() && !word.starts_with('0') && word != written;
        match word {
            // Further on, a dash only joins the parts of a title, as in `Python - Basics.md`.
            "" if written.chars().all(|c| MARKS.contains(c)) && index == 0 => Some(Sign::Sure),
            "" => Some(Sign::Weak),
            // The letters are those of `git status`.
            _ if is_number || matches!(written, "A" | "M") => Some(Sign::Weak),
            "a" if index > 0 => Some(Sign::Weak),
            _ if is_one_of(word, VERBS) => Some(or_caption(Sign::Verb)),
            _ if is_one_of(word, NOUNS) => Some(or_caption(Sign::Weak)),
            _ => None,
        }
    });
    signs.reduce(|best, sign| Some(best?.max(sign?)))?
}
