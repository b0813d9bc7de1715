//! Shell commands in a reply: the `cd` that says where a patch's paths start, and here-documents.

use super::input::{contains, fault};
use super::reader::Context;
use crate::Result;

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
