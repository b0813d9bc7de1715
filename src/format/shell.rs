//! Shell commands in a reply: the `cd` that says where a patch's paths start, and here-documents.

use super::input::{contains, fault};
use super::markup::Language;
use super::reader::{Context, Fence, Parsed};
use crate::Result;
use crate::request::{Doubt, Evidence};
use crate::text::lines::Lines;

/// A longer path is no folder that a reply works in.
const MAX_FOLDER: usize = 256;

/// The folder to which the commands before the edit at the cursor lead, if they change it.
///
/// `own_line` is what stands before the edit on its own line.
pub(super) fn folder(context: &Context<'_>, own_line: &[u8]) -> Result<Option<String>> {
    let passes_edit = |line: &[u8]| contains(line, "<<") || contains(line, "apply_patch");
    let is_only_cd =
        |line: &[u8]| line.starts_with(b"cd ") && line.split(|&byte| byte == b' ').count() == 2;
    // The script is the lines right above. Outside a fence, only a command counts past an empty line.
    let mut below = context.line;
    let script = context.state.above.iter().rev().take_while(|above| {
        above.is_text()
            && (std::mem::replace(&mut below, above.line) == above.line + 1
                || context.state.fences.innermost().is_some()
                || is_only_cd(context.text_of(above))
                || contains(context.text_of(above), "<<"))
    });
    let mut script: Vec<(usize, &[u8])> =
        script.map(|above| (above.line, context.text_of(above))).collect();
    script.reverse();
    script.extend((!own_line.is_empty()).then_some((context.line, own_line)));
    let Some(&(last, command)) = script.last().filter(|(_, line)| passes_edit(line)) else {
        return Ok(None);
    };
    // `git -C`, `patch -d` and `git apply --directory`.
    let names_folder =
        |word: &[u8]| matches!(word, b"-C" | b"-d") || word.starts_with(b"--directory");
    if command.split(|&byte| byte == b' ').any(names_folder) {
        return Err(unclear(last));
    }

    let mut folder: Option<String> = None;
    for (index, line) in script {
        for argument in cd_arguments(line) {
            let argument = str::from_utf8(argument).ok().filter(|path| is_literal(path));
            let argument = argument.ok_or_else(|| unclear(index))?;
            // An earlier patch's `cd` holds if both are in one script, which cannot be told.
            let earlier = context.state.folder.as_deref().filter(|_| argument.starts_with(".."));
            folder = Some(join(folder.as_deref().or(earlier), argument));
        }
    }
    match folder {
        None if context.state.folder.is_some() => Err(unclear(last)),
        folder => Ok(folder.filter(|folder| folder != ".")),
    }
}

/// The line and the folder of the `cd` that holds after `fence`, which held no edit.
pub(super) fn folder_after(context: &Context<'_>, fence: &Fence) -> Option<(usize, String)> {
    let earlier = context.state.earlier_folder.clone();
    if !matches!(fence.language, Language::Shell | Language::Plain) {
        return earlier;
    }
    let lines = context.state.above.get(fence.place + 1..).unwrap_or_default();
    // A subshell's folder ends with it.
    let commands = lines.iter().filter(|above| !context.text_of(above).starts_with(b"("));
    let moves = commands.flat_map(|above| {
        let text = context.text_of(above);
        let back = (text == b"popd").then_some(&b"-"[..]);
        cd_arguments(text).chain(back).map(|argument| (above.line, argument))
    });
    // Each fence may be a new shell, so only a `..` starts from where the one before has ended.
    let mut is_first = true;
    moves.fold(earlier, |from, (line, argument)| {
        let argument = str::from_utf8(argument).ok().filter(|path| is_literal(path))?;
        let goes_on = !std::mem::take(&mut is_first) || argument.starts_with("..");
        let joined = join(from.as_ref().filter(|_| goes_on).map(|(_, it)| it.as_str()), argument);
        Some((line, without_dots(&joined)?))
    })
}

/// A relative `folder` without `.` and `..`, if it lies below the one that it starts in.
fn without_dots(folder: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()?),
            name => names.push(name),
        }
    }
    let is_below = !names.is_empty() && !folder.starts_with('/') && folder.len() <= MAX_FOLDER;
    is_below.then(|| names.join("/"))
}

/// What would show that the paths of `parsed` may start where a `cd` in an earlier fence led.
pub(super) fn doubts(context: &Context<'_>, parsed: &Parsed) -> Vec<Doubt> {
    let Some((line, folder)) = &context.state.earlier_folder else { return Vec::new() };
    let is_open = |path: &str| {
        let inside = path.trim_start_matches("./").strip_prefix(folder.as_str());
        !path.starts_with('/')
            && !inside.is_some_and(|rest| rest.starts_with('/'))
            && context.options.default_path.as_deref() != Some(path)
    };
    let doubt = |(path, old): (&str, Option<&[u8]>)| {
        let other = join(Some(folder), path);
        let problem = format_args!(
            "after the `cd` here, it is not clear whether {path} or {other} is meant; send the \
             edits without that command, and with whole paths"
        );
        let refusal = fault(*line, problem);
        let lines = Lines::new(old.unwrap_or_default()).iter().map(|line| line.body());
        let evidence = match lines.max_by_key(|line| line.len()) {
            Some(text) => Evidence::Line { path: other, text: text.to_vec() },
            None => Evidence::StartIn { folder: folder.clone(), path: path.to_owned() },
        };
        Doubt { evidence, refusal }
    };
    parsed.targets().into_iter().filter(|(path, _)| is_open(path)).map(doubt).collect()
}

fn unclear(line: usize) -> crate::ToolError {
    fault(
        line,
        "it is not clear which folder this command runs in; send the edit alone, with whole paths",
    )
}

fn is_literal(path: &str) -> bool {
    !path.is_empty() && !path.starts_with(['-', '~']) && !path.contains(['$', '`', '\\', '*'])
}

/// The argument of each `cd`, or the like, that starts a command on this line.
fn cd_arguments(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    const COMMANDS: [&str; 5] = ["cd ", "chdir ", "pushd ", "Set-Location ", "Push-Location "];
    (0..line.len()).filter_map(move |at| {
        let (before, rest) = line.split_at(at);
        let rest =
            COMMANDS.iter().find_map(|it| rest.strip_prefix(it.as_bytes()))?.trim_ascii_start();
        if !before.trim_ascii_end().last().is_none_or(|byte| b"$&;|({'\"".contains(byte)) {
            return None;
        }
        let (rest, ends): (_, &[u8]) = match rest {
            [b'"', quoted @ ..] => (quoted, b"\""),
            [b'\'', quoted @ ..] => (quoted, b"'"),
            _ => (rest, b" \t;&|)"),
        };
        rest.split(|byte| ends.contains(byte)).next()
    })
}

/// The file that a command such as `cat > a.py <<EOF` writes out.
pub(super) fn written_file(command: &[u8]) -> Option<&str> {
    let rest = command.strip_prefix(b"cat ").filter(|rest| contains(rest, "<<"))?;
    let (_, target) = str::from_utf8(rest).ok()?.rsplit_once('>')?;
    let path = target.split_whitespace().next()?.trim_matches(['"', '\'']);
    Some(path).filter(|path| is_literal(path) && !path.starts_with(['/', '&']))
}

/// `path` as seen from outside `folder`.
pub(super) fn join(folder: Option<&str>, path: &str) -> String {
    match folder {
        Some(folder) if !path.starts_with('/') => {
            format!("{}/{path}", folder.trim_end_matches('/'))
        }
        _ => path.to_owned(),
    }
}
