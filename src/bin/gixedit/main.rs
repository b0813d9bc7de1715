//! The `gixedit` command: a thin front on the library's public API.

mod args;
mod output;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::ExitCode;

use clap::Parser as _;
use gixedit::{
    Config, Engine, ErrorType, Limits, LogFilter, Parser, Reason, Replace, Request, Result,
    ToolError,
};

use args::{Cli, Command, Global, Log, Options, Source};
use output::Reply;

const USAGE: u8 = 2;

fn main() -> ExitCode {
    let Cli { global, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage_error(&error),
    };
    // Past a file size limit, a write should fail and be taken back, not kill the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    let result = run(&global, command);
    let printed = match (&result, global.json) {
        (Ok(reply), true) => output::json(reply),
        (Err(error), true) => output::json(error),
        (Ok(reply), false) => output::reply(reply),
        (Err(error), false) => output::error(error),
    };
    // The status is that of the work, which a reader who stopped listening does not change.
    match (result, printed) {
        (Err(error), _) => exit_status(error.error_type()),
        (Ok(_), Err(error)) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = output::error(&ToolError::new(
                Reason::Io,
                format!("done, but the reply could not be printed: {error}"),
            ));
            exit_status(ErrorType::Internal)
        }
        (Ok(_), _) => ExitCode::SUCCESS,
    }
}

fn exit_status(error_type: ErrorType) -> ExitCode {
    ExitCode::from(match error_type {
        ErrorType::NotFound => 3,
        ErrorType::Conflict => 4,
        ErrorType::Validation => 5,
        ErrorType::Permission => 6,
        ErrorType::Transient => 7,
        _ => 1,
    })
}

/// A program that asked for JSON gets JSON, even when its arguments cannot be read.
fn usage_error(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        let _ = error.print();
        return ExitCode::SUCCESS;
    }
    let _ = match std::env::args_os().any(|argument| argument == "--json") {
        true => output::json(&ToolError::new(
            Reason::Malformed,
            error.to_string().trim_start_matches("error: ").trim_end(),
        )),
        false => error.print(),
    };
    ExitCode::from(USAGE)
}

fn run(global: &Global, command: Command) -> Result<Reply> {
    match command {
        Command::Apply { source, options } => apply(global, read_request(global, source)?, options),
        Command::Replace { path, old, new, all, regex, options } => {
            let mut replace =
                Replace::new(path, old.into_encoded_bytes(), new.into_encoded_bytes());
            (replace.all, replace.regex) = (all, regex);
            apply(global, replace.into(), options)
        }
        Command::Parse { source } => read_request(global, source).map(Reply::Request),
        Command::View { path, lines } => {
            open(global)?.view(&path, lines.unwrap_or(1..=usize::MAX)).map(Reply::View)
        }
        Command::Undo { id, dry_run: true } => {
            Ok(Reply::Receipt(open(global)?.prepare_undo(id.as_deref())?.receipt()))
        }
        Command::Undo { id, dry_run: false } => {
            open(global)?.undo(id.as_deref()).map(Reply::Receipt)
        }
        Command::Log(arguments) => log(global, arguments),
    }
}

fn log(
    global: &Global,
    Log { id, path, since, until, outcome, search, limit, purge }: Log,
) -> Result<Reply> {
    let engine = open(global)?;
    if let Some(id) = id {
        return engine.operation(&id).map(|operation| Reply::Operation(Box::new(operation)));
    }
    if purge {
        return Ok(Reply::Purged { purged_bytes: engine.purge(path.as_deref())? });
    }
    let mut filter = LogFilter::default();
    (filter.agent, filter.path, filter.search) = (global.agent.clone(), path, search);
    (filter.since, filter.until, filter.outcome, filter.limit) = (since, until, outcome, limit);
    Ok(Reply::Log { operations: engine.log(&filter)? })
}

fn apply(global: &Global, mut request: Request, options: Options) -> Result<Reply> {
    if options.target != "worktree" {
        return Err(ToolError::new(
            Reason::Unsupported,
            "the only target of the command line is `worktree`",
        ));
    }
    options.apply_to(&mut request);
    open(global)?.apply(&request).map(Reply::Receipt)
}

fn current_folder(global: &Global) -> &Path {
    global.folder.as_deref().unwrap_or(Path::new("."))
}

fn open(global: &Global) -> Result<Engine> {
    let mut config = Config::new().sync(global.sync);
    config = global.root.iter().fold(config, Config::root);
    let agent = global.agent.clone().or_else(|| std::env::var("GIXEDIT_AGENT").ok());
    config = global.state_dir.iter().fold(config, Config::state_dir);
    config = agent.into_iter().filter(|name| !name.is_empty()).fold(config, Config::agent);
    config = global.deny.iter().fold(config, Config::deny);
    config = global.sensitive.iter().fold(config, Config::sensitive);
    config.open(current_folder(global))
}

fn read_request(global: &Global, source: Source) -> Result<Request> {
    // One byte past the limit is enough for the parser to refuse.
    let limit = Limits::default().request_bytes as u64 + 1;
    let mut reply = Vec::new();
    let file = source.file.filter(|file| file != Path::new("-"));
    let read = match &file {
        Some(file) => File::open(current_folder(global).join(file))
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
        let name = file.as_deref().unwrap_or(Path::new("standard input")).display();
        ToolError::new(reason, format!("cannot read the request from {name}: {error}"))
    })?;
    let parser = source.format.into_iter().fold(Parser::new(), Parser::format);
    source.path.into_iter().fold(parser, Parser::path).parse(reply)
}
