//! JSON, with comments and trailing commas in the files that may have them.

use serde::de::IgnoredAny;

use super::depth::{MAX_DEPTH, too_deep};
use super::{Fault, Parsed, Source, after_closing_quote, after_comment, line_start};
use crate::path::TreePath;

/// How the names start, a leading dot aside, of files whose programs accept comments.
const LENIENT_FILES: &str = "angular.json api-extractor appsettings argv.json babel.config. \
    basedpyrightconfig biome. cmakesettings. coc-settings. cspell database.rules. deno. \
    devcontainer dprint. eas.json firebase.json global.json heft.json host.json jscpd. jsconfig \
    jsdoc. keybindings. knip. language-configuration. launch.json launchsettings. lerna.json \
    local.settings. nx.json ocelot. omnisharp. opencode. project.json pyrightconfig. renovate. \
    rush. tasks.json tsconfig tsdoc. tsfmt. turbo. typedoc. wrangler.";
/// How such names end.
const LENIENT_ENDS: &str = ".jsonc lint.json -theme.json .tsconfig.json";
/// The folders, a leading dot aside, in which every JSON file may have comments.
const LENIENT_FOLDERS: &str = "code-oss cursor devcontainer gemini opencode rush theia vscode \
    vscodium windsurf zed";

pub(super) fn parse(Source { path, text, earlier, .. }: Source<'_>) -> Parsed {
    let plain = without_extensions(text)?;
    let had_comments = || earlier.is_some_and(|old| strict(old).is_err());
    strict(text).or_else(|fault| match allows_comments(path) || had_comments() {
        true if plain.trim_ascii().is_empty() => Ok(()),
        true => strict(&String::from_utf8_lossy(&plain)),
        false => Err(fault),
    })
}

fn allows_comments(path: &TreePath) -> bool {
    let plain = |path: &TreePath| path.name().trim_start_matches('.').to_ascii_lowercase();
    let name = plain(path);
    let is_lenient = |folder| LENIENT_FOLDERS.split(' ').any(|known| known == plain(&folder));
    LENIENT_FILES.split(' ').any(|start| name.starts_with(start))
        || LENIENT_ENDS.split(' ').any(|end| name.ends_with(end))
        || (path.name().starts_with('.') && (name.ends_with("rc.json") || name.contains("lint")))
        || path.ancestors().any(is_lenient)
        || path.as_str().ends_with("User/settings.json")
}

fn strict(text: &str) -> Parsed {
    serde_json::from_str::<IgnoredAny>(text).map(drop).map_err(|error| {
        let full = error.to_string();
        let problem = full.rsplit_once(" at line ").map_or(full.as_str(), |(problem, _)| problem);
        let offset = line_start(text, error.line()) + error.column().saturating_sub(1);
        Fault::At(offset, problem.to_owned())
    })
}

/// Blanks the comments and trailing commas, so that every other byte keeps its place.
///
/// It also refuses too many open brackets, which the parser would skip.
fn without_extensions(text: &str) -> Parsed<Vec<u8>> {
    let (mut bytes, mut at, mut depth) = (text.as_bytes().to_vec(), 0, 0_usize);
    // The last byte that counts, and the comma that follows a value.
    let (mut last, mut comma) = (b',', None);
    while let Some(&byte) = bytes.get(at) {
        if let Some(end) = after_comment(&bytes, at) {
            bytes[at..end].fill(b' ');
            at = end;
            continue;
        }
        if !byte.is_ascii_whitespace() {
            if let (b']' | b'}', Some(comma)) = (byte, comma) {
                bytes[comma] = b' ';
            }
            comma = (byte == b',' && !b",[{".contains(&last)).then_some(at);
            last = byte;
        }
        match byte {
            b'[' | b'{' if depth == MAX_DEPTH => return Err(too_deep(at)),
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        at = match byte {
            b'"' => after_closing_quote(&bytes, at + 1).unwrap_or(bytes.len()),
            b'/' => break,
            _ => at + 1,
        };
    }
    Ok(bytes)
}
