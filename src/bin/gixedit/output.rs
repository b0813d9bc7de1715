//! Prints replies and errors: as one JSON object, or for people.

use std::borrow::Cow;
use std::io::{self, BufWriter, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use gixedit::{Advice, Nearest, Reason, ToolError};
use serde::Serialize;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();

/// How a reply is shown to people.
pub trait Show {
    fn show(&self, console: &mut Console) -> io::Result<()>;
}

/// What a command answers with, ready to be printed in either form.
pub struct Reply(Box<dyn FnOnce(bool) -> io::Result<()>>);

impl Reply {
    pub fn new(value: impl Serialize + Show + 'static) -> Self {
        Self(Box::new(move |as_json| {
            let mut console = Console::new();
            if as_json && console.out.is_for_a_terminal {
                writeln!(console.out.raw, "{}", printable_json(&serde_json::to_string(&value)?))?;
            } else if as_json {
                serde_json::to_writer(&mut console.out.raw, &value)?;
                writeln!(console.out.raw)?;
            } else {
                value.show(&mut console)?;
            }
            console.out.raw.flush()?;
            console.err.raw.flush()
        }))
    }

    pub fn print(self, as_json: bool) -> io::Result<()> {
        self.0(as_json)
    }
}

/// The result goes to standard output, and what is said about it to standard error.
pub struct Console {
    pub out: Stream,
    err: Stream,
}

impl Console {
    pub fn new() -> Self {
        Self { out: Stream::new(io::stdout().lock()), err: Stream::new(io::stderr().lock()) }
    }

    /// A line on standard error, in order with standard output.
    pub fn remark(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.out.raw.flush()?;
        self.err.line(style, &printable(text))?;
        self.err.raw.flush()
    }

    /// Shows a diff and a question on standard error, which leaves standard output to the result.
    pub fn ask(&mut self, diff: &str, question: &str) -> io::Result<()> {
        self.err.diff(diff)?;
        self.err.write(BOLD, question)?;
        self.err.raw.flush()
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item = impl AsRef<str>>) -> io::Result<()> {
        let mut warnings = warnings.into_iter();
        warnings.try_for_each(|text| self.remark(YELLOW, &format!("warning: {}", text.as_ref())))
    }
}

/// One of the two output streams.
pub struct Stream {
    raw: BufWriter<Box<dyn Write>>,
    has_colour: bool,
    /// Colour that is forced into a pipe ends up on a terminal too.
    is_for_a_terminal: bool,
}

impl Stream {
    fn new(raw: impl anstream::stream::RawStream + IsTerminal + 'static) -> Self {
        let has_colour = anstream::AutoStream::choice(&raw) != anstream::ColorChoice::Never;
        let is_for_a_terminal = has_colour || IsTerminal::is_terminal(&raw);
        Self { has_colour, is_for_a_terminal, raw: BufWriter::new(Box::new(raw)) }
    }

    pub fn write(&mut self, style: Style, text: &str) -> io::Result<()> {
        // A pipe gets the bytes as they are, so that a diff can be applied.
        let text = if self.is_for_a_terminal { printable(text) } else { text.into() };
        let style = if self.has_colour { style } else { PLAIN };
        write!(self.raw, "{style}{text}{style:#}")
    }

    pub fn line(&mut self, style: Style, text: &str) -> io::Result<()> {
        self.write(style, text)?;
        self.raw.write_all(b"\n")
    }

    pub fn diff(&mut self, diff: &str) -> io::Result<()> {
        let mut in_hunks = false;
        for line in diff.split_terminator('\n') {
            in_hunks = (in_hunks || line.starts_with("@@")) && !line.starts_with("diff ");
            let style = match line.as_bytes().first() {
                _ if !in_hunks => BOLD,
                Some(b'@') => CYAN,
                Some(b'-') => RED,
                Some(b'+') => GREEN,
                _ => PLAIN,
            };
            self.line(
                style,
                if self.is_for_a_terminal { line.trim_end_matches('\r') } else { line },
            )?;
        }
        Ok(())
    }
}

/// Whether it can drive a terminal, or make it show text in another order.
fn is_unsafe(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (c.is_control() && c != '\t' && c != '\n')
}

/// JSON escapes only the control characters below a space by itself.
fn printable_json(json: &str) -> String {
    let escaped = |c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    json.chars().map(escaped).collect()
}

fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    text.chars()
        .map(|c| if is_unsafe(c) { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// Escapes what a caller wrote, so that it cannot pass for another line.
pub fn on_one_line(text: &str) -> String {
    printable(text).replace('\n', "\\n")
}

/// "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Words the library's advice with the command line's flags.
pub fn advice(advice: Advice) -> Option<&'static str> {
    Some(match advice {
        Advice::SetApiUrl => "give the server's address as --api-url",
        Advice::AllowHttp => "use https, or --allow-http",
        Advice::SetStart => "give --from",
        Advice::SetStateDir => "choose another folder with --state-dir",
        Advice::TargetABranch => "use --target branch:NAME",
        Advice::EnterRepository => "run `git init`, or use -C",
        Advice::Publish => "--publish on pr:",
        Advice::Recover => "run `gixedit log`, which finishes it or takes it back",
        Advice::UseWholeFormat => "write such listings as whole files with `--format whole`",
        Advice::ConcludeMerge => "to conclude it, run `gixedit commit --merge`",
        Advice::ForceUndo => {
            "use --force, which saves the later change and overwrites it, or edit by hand"
        }
        Advice::AvoidWholeFormat => "leave out `--format whole`",
        _ => return None,
    })
}

/// A person has no request's fields to set, and sees no JSON.
fn advice_for_people(advice: Advice) -> Option<&'static str> {
    Some(match advice {
        Advice::Force => "use --force",
        Advice::ChoosePlace => ", or to change them all, use `gixedit replace --all`",
        Advice::SendNearest => "make the edit quote it as it stands below",
        Advice::SendSuggestion => "make the edit quote the file's own lines, as they stand below",
        Advice::SeeDiff => "the diff below shows what changed",
        Advice::CreateFile => "check the path, and the folder that you are in",
        Advice::MatchExactly => "use --match exact",
        Advice::SetEncoding => "give --encoding",
        Advice::ReadTheLog => "`gixedit log` lists them",
        _ => return None,
    })
}

impl Show for ToolError {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        let stderr = &mut console.err;
        for error in std::iter::once(self).chain(self.details().more.iter().flatten()) {
            let message =
                Advice::reword(&error.to_string(), |it| advice(it).or(advice_for_people(it)));
            stderr.line(RED, &printable(&message))?;
            let preview = error.details().preview.as_ref().filter(|preview| !preview.is_empty());
            if let Some(Nearest { lines: [first, last], text, .. }) = error.nearest() {
                stderr.line(DIM, &format!("The file has, at lines {first}-{last}:"))?;
                text.lines().try_for_each(|line| stderr.line(PLAIN, line))?;
            } else if let Some(preview) = preview {
                let is_ambiguous = error.reason() == Reason::Ambiguous;
                stderr.line(DIM, if is_ambiguous { "The places:" } else { "The file starts:" })?;
                stderr.line(PLAIN, preview)?;
            }
            stderr.diff(error.details().diff.as_deref().unwrap_or_default())?;
        }
        Ok(())
    }
}
