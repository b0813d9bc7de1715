//! Files that are written in a notation which no format reads: YAML, or some other host's tags.
//!
//! Real configuration looks much the same, so a listing of a file and an example do not count.

use super::fences::Fence;
use super::span::{Context, Role};
use super::suspect::{NOT_JSON, UNREADABLE_CALL};
use crate::format::input::{contains, is_one_of};
use crate::format::markup::{Language, Run, Tag};
use crate::format::{label, table};

/// How many lines may lie between the two fields of a YAML edit, or between a tag and its edit.
const MAX_DISTANCE: usize = 40;

/// Whether the cursor's fence shows a named file, an example, or code in none of `languages`.
fn is_illustration(context: &Context<'_>, languages: &str) -> bool {
    let Some((_, _, fence)) = context.state.fences.innermost_run() else { return false };
    let above = context.state.above.get(..=fence.place).filter(|_| fence.edit.is_none());
    let Some([before @ .., opener]) = above else { return false };
    (fence.language != Language::Plain && !is_one_of(context.text_of(opener), languages))
        || before.last().is_some_and(|line| label::is_about_usage(context.text_of(line)))
        || label::of_fence(context, &context.state.above[..=fence.place], fence.language).is_some()
}

/// A tag such as `<boltAction type="file" filePath="a.py">` that holds no edit in a known format.
pub(super) fn action_tag(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    const WORDS: &str = "action append artifact change create delete edit insert modify move \
                         remove rename replace save update write";
    let tag = Tag::at_start(line).filter(|tag| !tag.is_closing && tag.known().is_none())?;
    let name = tag.name.to_ascii_lowercase();
    let acts = match tag.path_attribute().and_then(|path| str::from_utf8(path).ok()) {
        Some(path) => {
            WORDS.split(' ').any(|word| contains(&name, word))
                && (label::is_file(path) || !path.starts_with('/'))
        }
        // A `<content>` below a `<path>`. In a tag that is known, it is judged as a listing.
        None => {
            is_one_of(name, "content contents new_content")
                && context.state.above.last().is_some_and(|above| above.role == Role::Label)
                && context.state.fences.innermost().is_none_or(Fence::is_run)
        }
    };
    (acts && !is_illustration(context, "html") && !holds_an_edit(context, tag, line))
        .then_some(UNREADABLE_CALL)
}

/// Whether an edit starts soon after `tag` and inside it, or else a listing right after it.
fn holds_an_edit(context: &Context<'_>, tag: Tag<'_>, line: &[u8]) -> bool {
    let closer = format!("</{}", String::from_utf8_lossy(tag.name));
    let below = context.input.lines_from(context.line + 1).take(MAX_DISTANCE);
    let lines = below.map(|line| (line, context.input.trimmed(line)));
    let after = (context.line, line[tag.source.len()..].trim_ascii());
    let inside = std::iter::once(after).chain(lines).filter(|(_, rest)| !rest.is_empty());
    let is_fenced = context.state.fences.innermost_run().is_some();
    let starts_edit = |(index, (line, rest)): (usize, (usize, &[u8]))| match rest[0] {
        // JSON there is the text of a file.
        b'{' | b'[' => false,
        _ if Run::at_start(rest).is_some() => index == 0 && !is_fenced,
        _ => table::opening(&Context { line, rest, ..*context }).is_some(),
    };
    !tag.attributes.ends_with(b"/")
        && inside.take_while(|(_, rest)| !contains(rest, &closer)).enumerate().any(starts_edit)
}

/// What a line of a YAML mapping gives of an edit.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Field {
    Path,
    Text,
}

fn field(line: &[u8]) -> Option<Field> {
    let line = line.strip_prefix(b"- ").unwrap_or(line);
    let colon = line.iter().take(16).position(|&byte| byte == b':')?;
    let (key, value) = (&line[..colon], str::from_utf8(&line[colon + 1..]).ok()?);
    let value = value.strip_prefix(' ')?.trim().trim_matches(['"', '\'']);
    // A capital starts a caption in prose.
    if !key.first()?.is_ascii_lowercase() {
        None
    } else if is_one_of(key, "path file file_path filepath filename target_file") {
        // Provisioning files have `path` and `content` too, but for a machine's own folders.
        let is_in_project = !value.starts_with('/') || key == b"file_path";
        (is_in_project && label::is_file(value)).then_some(Field::Path)
    } else {
        let keys =
            "code content contents file_text new_content new_str new_string new_text old search";
        is_one_of(key, keys).then_some(Field::Text)
    }
}

/// The second of the two lines, such as `path: a.py` and `content: |`, that make an edit in YAML.
pub(super) fn yaml_field(context: &Context<'_>, line: &[u8]) -> Option<&'static str> {
    let own = field(line)?;
    let column = |line: usize| {
        context.input.raw(line).iter().take_while(|byte| b" -".contains(byte)).count()
    };
    let near = context.state.above.iter().rev().take(MAX_DISTANCE);
    let mut siblings = near
        .take_while(|above| matches!(above.role, Role::Prose | Role::Code))
        .take_while(|above| column(above.line) >= column(context.line))
        .filter(|above| column(above.line) == column(context.line));
    let is_pair = siblings.any(|above| field(context.text_of(above)).is_some_and(|it| it != own));
    (is_pair && !is_illustration(context, "yaml yml")).then_some(NOT_JSON)
}
