//! JSON, with comments and trailing commas in the files that may have them.

use serde::de::IgnoredAny;

use super::{Fault, Parsed, Source, after_closing, after_comment, line_start, nesting};
use crate::check::Language;
use crate::path::TreePath;

/// How the names start of the files and folders whose programs allow comments.
const LENIENT: &str = ".devcontainer .vscode .zed api-extractor appsettings biome.json cspell \
    deno.json devcontainer jsconfig jsdoc.json keybindings.json language-configuration.json \
    launchsettings.json nx.json pyrightconfig.json renovate.json rush.json tsconfig tsdoc.json \
    tslint.json turbo.json typedoc.json wrangler.json";

pub(super) fn parse(Source { path, text, earlier }: Source<'_>) -> Parsed {
    nesting::check(Language::Json, text)?;
    let had_comments = || earlier.is_some_and(|old| strict(old).is_err());
    strict(text).or_else(|fault| match allows_comments(path) || had_comments() {
        true => lenient(text),
        false => Err(fault),
    })
}

fn allows_comments(path: &TreePath) -> bool {
    let path = path.as_str().to_ascii_lowercase();
    let is_known = |name: &str| {
        LENIENT.split(' ').any(|start| name.starts_with(start))
            || (name.starts_with('.') && name.ends_with("rc.json"))
    };
    path.ends_with(".jsonc") || path.split('/').any(is_known)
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
fn lenient(text: &str) -> Parsed {
    let (mut bytes, mut at) = (text.as_bytes().to_vec(), 0);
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
        at = match byte {
            b'"' => after_closing(&bytes, at + 1, b"\"", false).unwrap_or(bytes.len()),
            b'/' => break,
            _ => at + 1,
        };
    }
    if bytes.trim_ascii().is_empty() { Ok(()) } else { strict(&String::from_utf8_lossy(&bytes)) }
}
