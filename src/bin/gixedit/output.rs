//! Prints replies and errors: as one JSON object, or for people.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use gixedit::{Operation, OperationKind, Outcome, Receipt, Request, ToolError, View};
use serde::Serialize;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const GREEN: Style = AnsiColor::Green.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();

/// What a command answers with.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Receipt(Receipt),
    Request(Request),
    View(View),
    Log { operations: Vec<Operation> },
    Operation(Box<Operation>),
    Purged { purged_bytes: u64 },
}

/// One of the two output streams.
struct Stream<W: Write> {
    out: BufWriter<W>,
    has_colour: bool,
    is_terminal: bool,
}

impl<W: anstream::stream::RawStream + IsTerminal> Stream<W> {
    fn new(raw: W) -> Self {
        let has_colour = anstream::AutoStream::choice(&raw) != anstream::ColorChoice::Never;
        Self { has_colour, is_terminal: IsTerminal::is_terminal(&raw), out: BufWriter::new(raw) }
    }
}

impl<W: Write> Stream<W> {
    fn write(&mut self, style: Style, text: &str) -> io::Result<()> {
        // A pipe gets the bytes as they are, so that a diff can be applied.
        let text = if self.is_terminal { printable(text) } else { text.into() };
        let style = if self.has_colour { style } else { Style::new() };
        write!(self.out, "{style}{text}{style:#}")
    }

    fn line(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.write(style, text)?;
        self.out.write_all(b"\n")
    }

    /// One line. What a caller wrote is escaped, so that it cannot pass for another line.
    fn operation(&mut self, operation: &Operation) -> io::Result<()> {
        let what = match (operation.outcome, operation.kind, &operation.undoes) {
            (Outcome::Refused, ..) => operation
                .reason
                .map_or("refused".to_owned(), |reason| format!("refused ({reason})")),
            (Outcome::RolledBack, ..) => "rolled back".to_owned(),
            (_, OperationKind::Undo, Some(id)) => format!("undid {id} in"),
            _ => "changed".to_owned(),
        };
        let mut files: Vec<String> =
            operation.files.iter().take(3).map(|file| file.path().to_owned()).collect();
        files.extend(
            (operation.files.len() > 3).then(|| format!("{} more", operation.files.len() - 3)),
        );
        let agent = operation.agent.as_ref().map_or(String::new(), |agent| format!("{agent} "));
        let message =
            operation.message.as_ref().map_or(String::new(), |message| format!(": {message}"));
        let line = format!(
            "{agent}{what} {}{}{message}",
            files.join(", "),
            if operation.undone { " (undone)" } else { "" }
        );
        self.write(YELLOW, &operation.id)?;
        self.write(DIM, &format!(" {} ", operation.time))?;
        self.line(Style::new(), &printable(&line).replace('\n', "\\n"))
    }

    fn diff(&mut self, diff: &str) -> io::Result<()> {
        let mut in_hunks = false;
        for line in diff.split_terminator('\n') {
            in_hunks = (in_hunks || line.starts_with("@@")) && !line.starts_with("diff ");
            let style = match line.as_bytes().first() {
                _ if !in_hunks => BOLD,
                Some(b'@') => CYAN,
                Some(b'-') => RED,
                Some(b'+') => GREEN,
                _ => Style::new(),
            };
            self.line(style, if self.is_terminal { line.trim_end_matches('\r') } else { line })?;
        }
        Ok(())
    }
}

/// Keeps a file's control characters from driving the terminal.
fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| c.is_control() && c != '\t' && c != '\n';
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

pub fn json(value: &impl Serialize) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, value)?;
    writeln!(out)?;
    out.flush()
}

/// The result goes to standard output, and what is said about it to standard error.
pub fn reply(reply: &Reply) -> io::Result<()> {
    let mut stdout = Stream::new(io::stdout().lock());
    match reply {
        Reply::Request(request) => {
            serde_json::to_writer_pretty(&mut stdout.out, request)?;
            writeln!(stdout.out)?;
        }
        Reply::Log { operations } => {
            operations.iter().try_for_each(|operation| stdout.operation(operation))?
        }
        Reply::Operation(operation) => {
            stdout.operation(operation)?;
            stdout.diff(operation.diff.as_deref().unwrap_or_default())?;
            warn(operation.expired.then_some("some of this diff was dropped from the history"))?;
        }
        Reply::Purged { purged_bytes } => {
            stdout.line(Style::new(), &format!("Dropped {purged_bytes} bytes of old content."))?
        }
        Reply::View(view) => {
            warn(&view.warnings)?;
            let width = view.lines[1].to_string().len().max(3);
            for (number, line) in view.numbered_lines() {
                stdout.write(DIM, &format!("{number:>width$}: "))?;
                stdout.line(Style::new(), line)?;
            }
        }
        Reply::Receipt(receipt) => {
            stdout.diff(&receipt.diff)?;
            stdout.out.flush()?;
            summary(receipt)?;
        }
    }
    stdout.out.flush()
}

fn warn(warnings: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
    let mut stderr = Stream::new(io::stderr().lock());
    for warning in warnings {
        stderr.line(YELLOW, &format!("warning: {}", warning.as_ref()))?;
    }
    stderr.out.flush()
}

fn summary(receipt: &Receipt) -> io::Result<()> {
    warn(&receipt.warnings)?;
    let mut stderr = Stream::new(io::stderr().lock());
    let (added, removed) =
        receipt.files.iter().fold((0, 0), |(a, r), file| (a + file.added, r + file.removed));
    let files = format!(
        "{} file{} (+{added} -{removed})",
        receipt.files.len(),
        if receipt.files.len() == 1 { "" } else { "s" }
    );
    match &receipt.id {
        Some(id) if receipt.replayed => {
            stderr.line(DIM, &format!("Operation {id} already changed {files}."))?
        }
        Some(id) => stderr.line(DIM, &format!("Operation {id} changed {files}."))?,
        None => stderr.line(DIM, &format!("Dry run: would change {files}."))?,
    }
    stderr.out.flush()
}

pub fn error(error: &ToolError) -> io::Result<()> {
    let mut stderr = Stream::new(io::stderr().lock());
    let more: Vec<ToolError> = error.data("more").unwrap_or_default();
    for error in std::iter::once(error).chain(&more) {
        stderr.line(RED, &error.to_string())?;
        if let Some(nearest) = error.nearest() {
            stderr.line(
                DIM,
                &format!("nearest.text (lines {}-{}):", nearest.lines[0], nearest.lines[1]),
            )?;
            nearest.text.lines().try_for_each(|line| stderr.line(Style::new(), line))?;
        } else if let Some(preview) =
            error.data::<String>("preview").filter(|preview| !preview.is_empty())
        {
            stderr.line(DIM, "The file starts:")?;
            stderr.line(Style::new(), &preview)?;
        }
    }
    stderr.out.flush()
}
