//! Reading a model's reply, whole or as it streams.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gixedit::{Format, Limits, Parser, Request, Result, Stream};
use serde_json::json;

use crate::handle::lock;
use crate::{Answer, Arguments, unsupported};

pub(crate) fn call(verb: &str, mut args: Arguments) -> Result<Answer> {
    match verb {
        "parse" => answer(request(args, Limits::default())?),
        "instructions" => Answer::of(args.last::<Format>("format")?.instructions()),
        "push" => {
            let chunk = args.bytes("chunk")?;
            lock(&*stream(&mut args)?).push(chunk);
            Answer::of(())
        }
        "partial" => Answer::of(lock(&*stream(&mut args)?).partial()),
        "finish" => answer(lock(&*stream(&mut args)?).clone().finish()?),
        "stream" => {
            let stream = parser(Parser::new(), &mut args)?.stream();
            Answer::object(Mutex::new(args.finish(stream)?), ())
        }
        _ => Err(unsupported(verb)),
    }
}

fn answer(request: Request) -> Result<Answer> {
    let summary = json!({"edits": request.edits, "warnings": request.warnings()});
    Answer::object(request, summary)
}

fn parser(mut parser: Parser, args: &mut Arguments) -> Result<Parser> {
    parser = args.optional("format")?.into_iter().fold(parser, Parser::format);
    Ok(args.optional::<String>("path")?.into_iter().fold(parser, Parser::path))
}

pub(crate) fn stream(args: &mut Arguments) -> Result<Arc<Mutex<Stream>>> {
    args.object("stream").and_then(|stream| args.finish(stream))
}

pub(crate) fn request(args: Arguments, limits: Limits) -> Result<Request> {
    request_by(Parser::new().limits(limits), args)
}

/// The `reply`, parsed unless it has been. Each other argument overrides the option of its name.
pub(crate) fn request_by(default: Parser, mut args: Arguments) -> Result<Request> {
    let parser = parser(default, &mut args)?;
    let mut request = match args.try_object::<Request>("reply") {
        Some(request) => Request::clone(&request),
        None => parser.parse(args.bytes("reply")?)?,
    };
    // As on the command line, a reply that asks for a dry run always gets one.
    request.dry_run |= args.or_default::<bool>("dry_run")?;
    request.base.extend(args.or_default::<BTreeMap<_, _>>("base")?);
    args.set("match", &mut request.matching)?;
    args.set("force", &mut request.force)?;
    args.set("on_stale", &mut request.on_stale)?;
    args.set("check", &mut request.check)?;
    args.set("key", &mut request.key)?;
    args.set("encoding", &mut request.encoding)?;
    args.set("agent", &mut request.agent)?;
    args.set("message", &mut request.message)?;
    args.finish(request)
}
