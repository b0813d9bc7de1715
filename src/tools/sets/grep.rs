//! The Claude Agent SDK's `Grep`.

use ignore::types::{Types, TypesBuilder};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::render::{self, LineStyle, Page};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{FileMatches, Reason, Result, Search, ToolError};

const DEFAULT_LIMIT: usize = 250;

pub const GREP: Spec = Spec {
    name: "Grep",
    effect: Effect::Reads,
    description: "Search the files that are not ignored for a regular expression, in ripgrep's \
        syntax. By default it lists the files that match.",
    schema: schema::plain::<Grep>,
    run: grep,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Grep {
    pattern: String,
    /// The file or folder to search, by default the current one.
    #[serde(default)]
    path: String,
    /// Only files that match, such as `*.{ts,tsx}`. Spaces or commas separate several.
    #[serde(default)]
    glob: String,
    /// Only files of this type, such as `py`, `js` or `rust`.
    #[serde(default, rename = "type")]
    file_type: String,
    /// `content` shows the lines, and `count` how many match in each file.
    #[serde(default)]
    output_mode: Mode,
    /// Lines to show before each match.
    #[serde(default, rename = "-B")]
    before: usize,
    /// Lines to show after each match.
    #[serde(default, rename = "-A")]
    after: usize,
    /// The same as `context`.
    #[serde(default, rename = "-C")]
    around: usize,
    /// Lines to show on both sides of each match.
    #[serde(default)]
    context: usize,
    /// Show line numbers. The default is true.
    #[serde(rename = "-n")]
    is_numbered: Option<bool>,
    /// Ignore letter case.
    #[serde(default, rename = "-i")]
    ignore_case: bool,
    /// Show only the parts that match, one to a line.
    #[serde(default, rename = "-o")]
    only_matching: bool,
    /// At most this many lines of output. The default is 250, and 0 is all that fit.
    head_limit: Option<usize>,
    /// Skip this many lines of output first.
    #[serde(default)]
    offset: usize,
    /// Let the pattern span lines, where `.` matches a line end too.
    #[serde(default)]
    multiline: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Content,
    #[default]
    FilesWithMatches,
    Count,
}

fn grep(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let grep: Grep = read(arguments)?;
    let limit = match grep.head_limit.unwrap_or(DEFAULT_LIMIT) {
        0 => render::MAX_CHARS,
        limit => limit,
    };
    let or_around = |own| if own > 0 { own } else { grep.context.max(grep.around) };
    let types = types(&grep.file_type)?;
    let search = Search {
        regex: true,
        multiline: grep.multiline,
        ignore_case: grep.ignore_case,
        globs: split_globs(&grep.glob),
        paths: vec![grep.path],
        before: or_around(grep.before),
        after: or_around(grep.after),
        count_only: grep.output_mode != Mode::Content,
        // One more than is shown tells that there is more. Files of other types must not count.
        limit: types.is_empty().then(|| grep.offset.saturating_add(limit).saturating_add(1)),
        ..Search::new(grep.pattern)
    };
    let mut found = session.engine.search(&search)?;
    found.files.retain(|file| !types.matched(&file.path, false).is_ignore());
    let page = match grep.output_mode {
        Mode::Content => {
            let style = LineStyle {
                is_numbered: grep.is_numbered.unwrap_or(true),
                has_context: search.before > 0 || search.after > 0,
                only_matching: grep.only_matching,
            };
            render::found_lines(session, &found, style, grep.offset, limit)
        }
        mode => {
            let line = |file: &FileMatches| match (mode, session.paths.show(&file.path)) {
                (Mode::Count, path) => format!("{path}:{}", file.count),
                (_, path) => path,
            };
            Page::of(found.files.iter().map(line), grep.offset, limit)
        }
    };
    let text = page.text("No matches found.", |shown| format!("`offset` {shown}"));
    Ok(Output::plain(text, &found.warnings))
}

/// ripgrep's file type of that name. With no name, every file passes.
fn types(name: &str) -> Result<Types> {
    if name.is_empty() {
        return Ok(Types::empty());
    }
    TypesBuilder::new().add_defaults().select(&name.to_ascii_lowercase()).build().map_err(|_| {
        ToolError::new(Reason::Malformed, format!("{name:?} is no known `type`; use `glob`"))
    })
}

/// Splits at blanks, and at commas outside braces.
fn split_globs(globs: &str) -> Vec<String> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c.is_whitespace() || (c == ',' && depth == 0)
    };
    globs.split(is_separator).map(str::to_owned).collect()
}
