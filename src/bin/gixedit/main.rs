//! The `gixedit` command: a thin front on the library's public API.

mod commands;
mod global;
mod output;
mod progress;

use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Args, CommandFactory, FromArgMatches, Parser};
use gixedit::{ErrorType, Reason, ToolError};

use commands::Command;
use global::Global;
use output::Reply;

const USAGE: u8 = 2;

const EXAMPLES: &str = "\
Examples:
  gixedit apply reply.md             apply the edits in a model's reply
  git diff | gixedit apply -n        show what a diff would do
  gixedit replace a.py 'x = 1' 'x = 2'
  gixedit view a.py --lines 10:20
  gixedit prompt                     what to tell a model in a chat
  gixedit undo                       take the last operation back

Exit status:
  0 done, 1 internal, 2 usage, 3 not found, 4 conflict, 5 validation, 6 permission, 7 transient";

/// Lands a model's edit byte-exact and all or nothing, or says how to succeed.
#[derive(Parser)]
#[command(name = "gixedit", version)]
#[command(after_help = EXAMPLES, arg_required_else_help = true, max_term_width = 100)]
struct Cli {
    #[command(flatten)]
    global: Global,
    #[command(subcommand)]
    command: Command,
}

fn main() -> ExitCode {
    ExitCode::from(run(&Vec::from_iter(std::env::args_os())))
}

/// Runs a command line, program name first, and gives its exit status.
///
/// The Python and Node packages compile this file as a library, and enter here.
pub fn run(arguments: &[OsString]) -> u8 {
    let status = dispatch(arguments);
    // Only a Rust `main` flushes when it returns.
    let _ = io::stdout().flush();
    status
}

/// Parses a line that starts with its command, as if there were no other.
///
/// clap copies the global options into every command, which takes a tenth of an edit's time.
fn parse_quickly(arguments: &[OsString]) -> Option<Cli> {
    let command = Cli::command().find_subcommand(arguments.get(1)?)?.clone();
    let parser = Global::augment_args(clap::Command::new("gixedit")).subcommand(command);
    Cli::from_arg_matches_mut(&mut parser.try_get_matches_from(arguments).ok()?).ok()
}

fn dispatch(arguments: &[OsString]) -> u8 {
    let parsed = parse_quickly(arguments).map_or_else(|| Cli::try_parse_from(arguments), Ok);
    let Cli { global, command } = match parsed {
        Ok(cli) => cli,
        Err(error) => return usage_error(&error, arguments),
    };
    // Past a file size limit, a write should fail and be taken back, not kill the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    // The status is that of the work, which a reader who stopped listening does not change.
    match command.run(&global).map(|reply| reply.print(global.json)) {
        Err(error) => fail(error, global.json),
        Ok(Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("done, but the reply could not be printed: {error}");
            fail(ToolError::new(Reason::Io, message), false)
        }
        Ok(_) => 0,
    }
}

fn fail(error: ToolError, as_json: bool) -> u8 {
    let status = match error.error_type() {
        ErrorType::NotFound => 3,
        ErrorType::Conflict => 4,
        ErrorType::Validation => 5,
        ErrorType::Permission => 6,
        ErrorType::Transient => 7,
        _ => 1,
    };
    let _ = Reply::new(error.reworded(output::advice)).print(as_json);
    status
}

/// A program that asked for JSON gets JSON, even when its arguments cannot be read.
fn usage_error(error: &clap::Error, arguments: &[OsString]) -> u8 {
    if !error.use_stderr() {
        let _ = error.print();
        return 0;
    }
    let _ = match arguments.iter().any(|argument| argument == "--json") {
        true => Reply::new(ToolError::new(
            Reason::Malformed,
            error.to_string().trim_start_matches("error: ").trim_end(),
        ))
        .print(true),
        false => error.print(),
    };
    USAGE
}
