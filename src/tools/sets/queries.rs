//! `read`, `search`, `list` and `diff`.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::tools::render::{self, LineStyle, Page, Reading};
use crate::tools::table::{Arguments, Spec, read};
use crate::tools::{Effect, Output, Session, schema};
use crate::{FileMatches, Result};

/// How many lines a page of a search has at most. More would call for a better search.
const SEARCH_LINES: usize = 500;

pub const READ: Spec = Spec {
    name: "read",
    effect: Effect::Reads,
    description: "Show a text file with line numbers, or a notebook as cells.",
    schema: schema::plain::<Read>,
    run: read_file,
};

pub const SEARCH: Spec = Spec {
    name: "search",
    effect: Effect::Reads,
    description: "Find the lines that hold some text, in the files that are not ignored.",
    schema: schema::plain::<Search>,
    run: search,
};

pub const LIST: Spec = Spec {
    name: "list",
    effect: Effect::Reads,
    description: "List a folder, or find files by a glob such as src/**/*.py.",
    schema: schema::plain::<List>,
    run: list,
};

pub const DIFF: Spec = Spec {
    name: "diff",
    effect: Effect::Reads,
    description: "Show what changed since HEAD, or a `revision` or checkpoint (up `to` another), new \
        files included.",
    schema: schema::plain::<Diff>,
    run: diff,
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Read {
    path: String,
    /// [first, last], from 1. -1 is the last line.
    #[serde(default)]
    lines: Vec<i64>,
    /// List its definitions instead.
    #[serde(default)]
    outline: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Search {
    pattern: String,
    #[serde(default)]
    path: String,
    /// Such as *.py
    #[serde(default)]
    glob: String,
    #[serde(default)]
    regex: bool,
    #[serde(default)]
    word: bool,
    #[serde(default)]
    ignore_case: bool,
    /// Lines around each match.
    #[serde(default)]
    context: usize,
    /// Only count them by file.
    #[serde(default)]
    count: bool,
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct List {
    #[serde(default)]
    path: String,
    /// Levels to go down. The default is all.
    #[serde(default)]
    depth: usize,
    #[serde(default)]
    offset: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Diff {
    #[serde(default)]
    revision: String,
    #[serde(default)]
    to: String,
    #[serde(default)]
    path: String,
    /// Only count each file's lines.
    #[serde(default)]
    stat: bool,
    #[serde(default)]
    offset: usize,
}

fn go_on(shown: usize) -> String {
    format!("`offset` {shown}")
}

fn read_file(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Read { path, lines, outline } = read(arguments)?;
    let lines = render::line_range(&lines, "lines")?;
    let go_on = &|next| format!("`lines` [{next}, -1]");
    let reading = Reading { lines, as_cells: true, go_on };
    let output = if outline { render::outline } else { render::file }(session, &path, reading)?;
    // A client that shows only the structured form must get the numbers too.
    let structured = Some(serde_json::json!({"text": output.text}));
    Ok(Output { structured, ..output })
}

fn search(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Search { pattern, path, glob, regex, word, ignore_case, context, count, offset } =
        read(arguments)?;
    let search = crate::Search {
        regex,
        word,
        ignore_case,
        paths: vec![path],
        globs: vec![glob],
        before: context,
        after: context,
        count_only: count,
        limit: Some(offset.saturating_add(SEARCH_LINES + 1)),
        ..crate::Search::new(pattern)
    };
    let found = session.engine.search(&search)?;
    let page = if count {
        let line =
            |file: &FileMatches| format!("{}:{}", session.paths.show(&file.path), file.count);
        Page::of(found.files.iter().map(line), offset, SEARCH_LINES)
    } else {
        let style = LineStyle { is_numbered: true, has_context: context > 0, only_matching: false };
        render::found_lines(session, &found, style, offset, SEARCH_LINES)
    };
    let nothing = match !regex && search.pattern.contains(['|', '\\', '*', '^', '$', '[']) {
        true => "No match for that as plain text. If it is a regular expression, set `regex`.",
        false => "No match.",
    };
    Output::new(page.text(nothing, go_on), &found.warnings, &found)
}

fn list(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let List { path, depth, offset } = read(arguments)?;
    let list = crate::List { depth: (depth > 0).then_some(depth), ..crate::List::new(path) };
    let mut listing = session.engine.list(&list)?;
    let page =
        Page::of(listing.entries.iter().map(|it| session.paths.entry(it)), offset, usize::MAX);
    listing.entries.drain(..offset.min(listing.entries.len()));
    Output::new(page.text("Nothing is there.", go_on), &listing.warnings, &listing)
}

fn diff(session: &mut Session, arguments: Arguments) -> Result<Output> {
    let Diff { revision, to, path, stat, offset } = read(arguments)?;
    let given = |text: String| (!text.is_empty()).then_some(text);
    let (revision, to, paths) = (given(revision), given(to), Vec::from_iter(given(path)));
    let changes =
        session.engine.diff(&crate::Diff { revision, to, paths, stat, ..<_>::default() })?;
    let page = match stat {
        true => {
            Page::of(changes.files.iter().map(|it| session.paths.change(it)), offset, usize::MAX)
        }
        false => Page::of(changes.diff.lines(), offset, usize::MAX),
    };
    Output::new(page.text("No changes.", go_on), &changes.warnings, &changes)
}
