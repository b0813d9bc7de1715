//! `view`, `list`, `search` and `diff`.

use std::io;

use clap::{Args, Subcommand};
use gixedit::{
    Changes, Diff, EntryKind, FoundLine, List, Listing, Matches, Result, Search, View, ViewOptions,
};
use serde::Serialize;

use super::target::Target;
use crate::global::Global;
use crate::output::{CYAN, Console, DIM, PLAIN, RED, Reply, Show, Stream, count, on_one_line};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print a file's lines with their numbers
    View {
        /// The file
        path: String,
        /// Only lines A to B, counted from 1; -1 is the last, and either may be left out
        #[arg(long, value_name = "A:B", value_parser = line_range, allow_hyphen_values = true)]
        lines: Option<[i64; 2]>,
        /// Show the file as this commit has it
        #[arg(long, visible_alias = "rev")]
        revision: Option<String>,
        #[command(flatten)]
        target: Target,
    },
    /// List the files and folders that are not ignored
    List {
        /// A folder, or a glob such as 'src/**/*.rs' [default: the current folder]
        path: Option<String>,
        /// Go at most N levels down
        #[arg(long, value_name = "N")]
        depth: Option<usize>,
        /// Also list what ignore files leave out
        #[arg(long)]
        no_ignore: bool,
        #[command(flatten)]
        target: Target,
    },
    /// Print the lines that hold some text, in the files that are not ignored
    Search(SearchArguments),
    /// Show how the files differ from HEAD, untracked ones included
    Diff {
        /// Compare with this commit or checkpoint instead
        revision: Option<String>,
        /// A second checkpoint, in place of the files
        to: Option<String>,
        /// Only these files, folders or globs
        #[arg(last = true, value_name = "PATH")]
        paths: Vec<String>,
        /// Only count each file's changed lines
        #[arg(long)]
        stat: bool,
        #[command(flatten)]
        target: Target,
    },
}

#[derive(Args)]
pub struct SearchArguments {
    /// The text to find; put -- before one that starts with a dash
    pattern: String,
    /// The files, folders or globs to search [default: the current folder]
    #[arg(value_name = "PATH")]
    paths: Vec<String>,
    /// PATTERN is a regular expression
    #[arg(long)]
    regex: bool,
    /// Let the regular expression match across lines
    #[arg(long, short = 'U')]
    multiline: bool,
    /// Match only whole words
    #[arg(long, short)]
    word: bool,
    /// Take upper and lower case as equal
    #[arg(long, short)]
    ignore_case: bool,
    /// Only files that match GLOB, or with a ! before it, that do not
    #[arg(long, short)]
    glob: Vec<String>,
    /// Also search what ignore files leave out
    #[arg(long)]
    no_ignore: bool,
    /// Show N lines around each match
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    context: usize,
    /// Show N lines before each match
    #[arg(long, short = 'B', value_name = "N")]
    before: Option<usize>,
    /// Show N lines after each match
    #[arg(long, short = 'A', value_name = "N")]
    after: Option<usize>,
    /// Only count each file's matching lines
    #[arg(long, short)]
    count: bool,
    /// Stop after N matching lines or, with --count, files
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    target: Target,
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        match self {
            Self::View { path, lines, revision, target } => {
                let mut options = ViewOptions::new();
                (options.lines, options.revision) = (lines.unwrap_or(options.lines), revision);
                target.open(global, None)?.view_with(&path, &options).map(Reply::new)
            }
            Self::List { path, depth, no_ignore, target } => {
                let mut list = List::new(path.unwrap_or_default()).with_include_ignored(no_ignore);
                list.depth = depth;
                target.open(global, None)?.list(&list).map(Reply::new)
            }
            Self::Search(arguments) => arguments.run(global),
            Self::Diff { revision, to, paths, stat, target } => {
                let mut diff = Diff::new().with_stat(stat);
                (diff.revision, diff.to, diff.paths) = (revision, to, paths);
                target.open(global, None)?.diff(&diff).map(Reply::new)
            }
        }
    }
}

impl SearchArguments {
    fn run(self, global: &Global) -> Result<Reply> {
        let [before, after] = [self.before, self.after].map(|lines| lines.unwrap_or(self.context));
        let mut search = Search::new(self.pattern)
            .with_regex(self.regex)
            .with_multiline(self.multiline)
            .with_word(self.word)
            .with_ignore_case(self.ignore_case)
            .with_include_ignored(self.no_ignore)
            .with_before(before)
            .with_after(after)
            .with_count_only(self.count);
        (search.paths, search.globs, search.limit) = (self.paths, self.glob, self.limit);
        let matches = self.target.open(global, None)?.search(&search)?;
        Ok(Reply::new(Found { matches, has_context: before > 0 || after > 0 }))
    }
}

fn line_range(text: &str) -> Result<[i64; 2], String> {
    let number = |text: &str, default: i64| match text.trim() {
        "" => Ok(default),
        text => match text.parse::<i128>() {
            Ok(line) => Ok(line.clamp(i64::MIN.into(), i64::MAX.into()) as i64),
            Err(_) => Err(format!("{text:?} is not a line number")),
        },
    };
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    Ok([number(first, 1)?, number(last, -1)?])
}

impl Show for View {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.warn(&self.warnings)?;
        let width = self.lines[1].to_string().len().max(3);
        for (number, line) in self.numbered_lines() {
            console.out.write(DIM, &format!("{number:>width$}: "))?;
            console.out.line(PLAIN, line)?;
        }
        Ok(())
    }
}

impl Show for Listing {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        for entry in &self.entries {
            let (style, slash) =
                if entry.kind == EntryKind::Folder { (CYAN, "/") } else { (PLAIN, "") };
            console.out.line(style, &(on_one_line(&entry.path) + slash))?;
        }
        console.warn(&self.warnings)
    }
}

#[derive(Serialize)]
#[serde(transparent)]
struct Found {
    matches: Matches,
    #[serde(skip)]
    has_context: bool,
}

/// As grep prints them: `PATH:LINE:TEXT`, with dashes for context and `--` between the groups.
impl Show for Found {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        let mut previous = None;
        for file in &self.matches.files {
            let path = on_one_line(&file.path);
            if file.lines.is_empty() {
                console.out.write(CYAN, &path)?;
                console.out.line(PLAIN, &format!(":{}", file.count))?;
            }
            for line in &file.lines {
                let last = previous.replace((&file.path, line.line));
                if self.has_context && last.is_some_and(|last| last != (&file.path, line.line - 1))
                {
                    console.out.line(DIM, "--")?;
                }
                let separator = if line.is_match { ':' } else { '-' };
                console.out.write(CYAN, &path)?;
                console.out.write(DIM, &format!("{separator}{}{separator}", line.line))?;
                highlight(&mut console.out, line)?;
            }
        }
        console.warn(&self.matches.warnings)?;
        match (self.matches.truncated, self.matches.files.is_empty()) {
            (true, _) => console.remark(DIM, "There is more than --limit lets through."),
            (_, true) => console.remark(DIM, "No match."),
            _ => Ok(()),
        }
    }
}

fn highlight(out: &mut Stream, FoundLine { text, ranges, .. }: &FoundLine) -> io::Result<()> {
    let mut written = 0;
    for &[start, end] in ranges {
        out.write(PLAIN, &text[written..start])?;
        out.write(RED, &text[start..end])?;
        written = end;
    }
    out.line(PLAIN, &text[written..])
}

impl Show for Changes {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.diff(&self.diff)?;
        if self.diff.is_empty() && !self.files.is_empty() {
            let name = |file: &gixedit::FileChange| match &file.from {
                Some(from) => on_one_line(&format!("{from} => {}", file.path)),
                None => on_one_line(&file.path),
            };
            let width = self.files.iter().map(|file| name(file).chars().count()).max().unwrap_or(0);
            for file in &self.files {
                let line = format!("{:width$} | +{} -{}", name(file), file.added, file.removed);
                console.out.line(PLAIN, &line)?;
            }
            console.out.line(PLAIN, &total(&self.files))?;
        }
        console.warn(&self.warnings)
    }
}

/// Such as "2 files (+3 -1)".
pub fn total(files: &[gixedit::FileChange]) -> String {
    let (added, removed) = files.iter().fold((0, 0), |(a, r), it| (a + it.added, r + it.removed));
    format!("{} (+{added} -{removed})", count(files.len(), "file"))
}
