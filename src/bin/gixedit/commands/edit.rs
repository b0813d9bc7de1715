//! `apply`, `replace`, `parse` and `prompt`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};
use gixedit::{
    Buffers, Check, Force, Format, Limits, Matching, OnStale, Parser, Reason, Receipt, Replace,
    Request, Result, ToolError,
};
use serde::Serialize;

use super::choose::choose;
use super::target::Destination;
use crate::global::Global;
use crate::output::{Console, DIM, PLAIN, Reply, Show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Apply the edits in a model's reply, all or none
    ///
    /// The reply may hold JSON edits, a tool call's arguments, SEARCH/REPLACE blocks, a
    /// "*** Begin Patch" envelope or a unified diff, with prose and fences around them.
    Apply {
        #[command(flatten)]
        source: Source,
        /// Ask about each edit, and apply the chosen ones as one operation
        #[arg(long, short, conflicts_with = "commit")]
        interactive: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Replace the one occurrence of OLD in a file with NEW
    Replace {
        /// The file
        path: String,
        /// The text to find
        #[arg(allow_hyphen_values = true)]
        old: OsString,
        /// The text to put there
        #[arg(allow_hyphen_values = true)]
        new: OsString,
        /// Replace every occurrence
        #[arg(long)]
        all: bool,
        /// OLD is a regular expression, and NEW may use $1 and ${name}
        #[arg(long)]
        regex: bool,
        #[command(flatten)]
        options: Options,
    },
    /// Print a reply as the canonical request, reading no other file
    Parse {
        #[command(flatten)]
        source: Source,
        /// The reply is unfinished: print its edits so far, and preview them on the files
        #[arg(long)]
        partial: bool,
    },
    /// Print instructions to paste into a chat, so that the model's reply can be applied
    Prompt {
        /// blocks, patch, diff, json, call or whole
        #[arg(default_value = "blocks")]
        format: Format,
    },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        match self {
            Self::Apply { source, interactive: false, options } => {
                options.apply(global, read_request(global, source)?)
            }
            Self::Apply { source, interactive: true, options } => {
                let is_input_free = source.named_file().is_some();
                let request = options.overriding(read_request(global, source)?);
                let engine = options.target.open(global, None)?;
                let plan = choose(&engine.prepare(&request)?, is_input_free)?;
                match plan.files() {
                    [] => Ok(Reply::new(plan.receipt())),
                    _ => engine.apply_plan(&plan).map(Reply::new),
                }
            }
            Self::Replace { path, old, new, all, regex, options } => {
                let mut replace =
                    Replace::new(path, old.into_encoded_bytes(), new.into_encoded_bytes());
                (replace.all, replace.regex) = (all, regex);
                options.apply(global, replace.into())
            }
            Self::Parse { source, partial: false } => read_request(global, source).map(Reply::new),
            Self::Parse { source, partial: true } => read_partial(global, source).map(Reply::new),
            Self::Prompt { format } => Ok(Reply::new(Prompt { prompt: format.instructions() })),
        }
    }
}

#[derive(Args)]
pub struct Source {
    /// The reply [default: standard input]
    file: Option<PathBuf>,
    /// json, call, blocks, patch, diff or whole [default: detected]
    #[arg(long)]
    format: Option<Format>,
    /// The file for edits that name none
    #[arg(long)]
    path: Option<String>,
}

impl Source {
    fn named_file(&self) -> Option<&Path> {
        self.file.as_deref().filter(|&file| file != Path::new("-"))
    }
}

// Each overrides the request's option of the same name.
#[derive(Args)]
#[command(next_help_heading = "Request options")]
pub struct Options {
    /// Show what would change, and write nothing
    #[arg(long, short = 'n')]
    dry_run: bool,
    /// tolerant, or exact: identical bytes only, and new text as it is
    #[arg(long = "match", value_name = "MODE")]
    matching: Option<Matching>,
    /// Lift refusals: all, or some of exists,placeholder,already_applied,name
    #[arg(long, value_name = "REFUSALS")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    force: Option<Force>,
    /// merge or refuse, when a file is no longer its base version
    #[arg(long, value_name = "ACTION")]
    on_stale: Option<OnStale>,
    /// Apply this request once, however often it is sent
    #[arg(long)]
    key: Option<String>,
    /// off, warn or reject, when an edit breaks a file's syntax [default: warn on a terminal]
    #[arg(long, value_name = "ACTION")]
    check: Option<Check>,
    /// The encoding of files that are not UTF-8 and have no BOM
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Why the change is made
    #[arg(long, short, value_name = "TEXT")]
    message: Option<String>,
    /// Also commit the changed files, with that message; other staged work stays staged
    #[arg(long)]
    commit: bool,
    #[command(flatten)]
    target: Destination,
}

impl Options {
    fn overriding(&self, mut request: Request) -> Request {
        request.dry_run |= self.dry_run;
        request.matching = self.matching.unwrap_or(request.matching);
        request.force = self.force.unwrap_or(request.force);
        request.on_stale = self.on_stale.unwrap_or(request.on_stale);
        // A person is there to read a warning. A key's retry must be the same request anywhere.
        let has_key = self.key.is_some() || request.key.is_some();
        let is_watched = request.check == Check::Off && !has_key && io::stdout().is_terminal();
        request.check = self.check.unwrap_or(if is_watched { Check::Warn } else { request.check });
        request.key = self.key.clone().or(request.key.take());
        request.encoding = self.encoding.clone().or(request.encoding.take());
        request.message = self.message.clone().or(request.message.take());
        request
    }

    fn apply(self, global: &Global, request: Request) -> Result<Reply> {
        let request = self.overriding(request);
        let engine = self.target.open(global, None)?;
        let receipt =
            if self.commit { engine.apply_and_commit(&request) } else { engine.apply(&request) };
        receipt.map(Reply::new)
    }
}

fn read_request(global: &Global, source: Source) -> Result<Request> {
    let (parser, reply) = read_reply(global, source)?;
    parser.parse(reply)
}

/// What `parse --partial` prints.
#[derive(Serialize)]
struct Prefix {
    #[serde(flatten)]
    read: serde_json::Value,
    /// The diff so far.
    preview: Option<String>,
    /// The refusal that the files already give.
    miss: Option<ToolError>,
}

fn read_partial(global: &Global, source: Source) -> Result<Prefix> {
    let (parser, reply) = read_reply(global, source)?;
    let mut stream = parser.stream();
    stream.push(reply);
    let partial = stream.partial();
    let read = serde_json::to_value(partial).map_err(|error| ToolError::wrap(&error))?;
    let preview = global.open().and_then(|engine| engine.preview(&partial, &Buffers::new()));
    let miss = preview.as_ref().err().filter(|_| partial.error().is_none()).cloned();
    Ok(Prefix { read, preview: preview.ok().map(|preview| preview.diff()), miss })
}

/// The reply's bytes, and the parser that the flags ask for.
fn read_reply(global: &Global, source: Source) -> Result<(Parser, Vec<u8>)> {
    // One byte past the limit is enough for the parser to refuse.
    let limit = Limits::default().request_bytes as u64 + 1;
    let mut reply = Vec::with_capacity(8192);
    let file = source.named_file();
    if file.is_none() && io::stdin().is_terminal() {
        let end = if cfg!(windows) { "Ctrl-Z and Enter" } else { "Ctrl-D" };
        let notice = format!("Waiting for input: paste the model's reply, then press {end}.");
        let _ = Console::new().remark(DIM, &notice);
    }
    let read = match file {
        Some(file) => File::open(global.current_folder().join(file))
            .and_then(|f| f.take(limit).read_to_end(&mut reply)),
        None => io::stdin().lock().take(limit).read_to_end(&mut reply),
    };
    read.map_err(|error| {
        let reason = match error.kind() {
            io::ErrorKind::NotFound => Reason::NoFile,
            io::ErrorKind::PermissionDenied => Reason::Denied,
            io::ErrorKind::IsADirectory => Reason::Unsupported,
            _ => Reason::Io,
        };
        let name = file.unwrap_or(Path::new("standard input")).display();
        ToolError::new(reason, format!("cannot read the request from {name}: {error}"))
    })?;
    let parser = source.format.into_iter().fold(Parser::new(), Parser::format);
    Ok((source.path.into_iter().fold(parser, Parser::path), reply))
}

#[derive(Serialize)]
struct Prompt {
    prompt: String,
}

impl Show for Prompt {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.write(PLAIN, &self.prompt)
    }
}

impl Show for Prefix {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.line(PLAIN, &serde_json::to_string_pretty(self)?)
    }
}

impl Show for Request {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.warn(self.warnings())?;
        console.out.line(PLAIN, &serde_json::to_string_pretty(self)?)
    }
}

impl Show for Receipt {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.diff(&self.diff)?;
        console.warn(&self.warnings)?;
        let files = super::query::total(&self.files);
        console.remark(
            DIM,
            &match &self.id {
                Some(id) if self.replayed => format!("Operation {id} already changed {files}."),
                Some(id) => format!("Operation {id} changed {files}."),
                None if self.files.is_empty() => "Nothing to change.".to_owned(),
                None => format!("Dry run: would change {files}."),
            },
        )?;
        let results = [
            self.commit.as_ref().map(|id| format!("Committed as {id}.")),
            self.worktree.as_ref().map(|folder| format!("Work tree: {folder}")),
            self.pull_request.as_ref().map(|url| format!("Pull request: {url}")),
        ];
        results.iter().flatten().try_for_each(|line| console.remark(DIM, line))
    }
}
