//! The calls of an engine that every build has.

use std::sync::Mutex;
use std::time::SystemTime;

use gixedit::{
    Diff, List, LogFilter, Plan, PlannedFile, Reserve, Result, Run, Search, ViewOptions,
};
use serde_json::json;

use crate::config::Opened;
use crate::handle::lock;
use crate::{Answer, Arguments, malformed, plan, reply};

pub(crate) fn call(verb: &str, mut args: Arguments) -> Result<Answer> {
    let opened = args.object::<Opened>("engine")?;
    let engine = args.watched(&opened.engine);
    match verb {
        "apply" => Answer::of(engine.apply(&reply::request(args, opened.limits)?)?),
        "prepare" => {
            let buffers = args.buffers()?;
            plan::answer(engine.prepare_with(&reply::request(args, opened.limits)?, &buffers)?)
        }
        "apply_plan" => Answer::of(engine.apply_plan(&*args.object::<Plan>("plan")?)?),
        "preview" => {
            let (buffers, stream) = (args.buffers()?, reply::stream(&mut args)?);
            let preview = engine.preview(&lock(&stream).partial(), &buffers)?;
            let files = Vec::from_iter(preview.files().iter().map(PlannedFile::summary));
            Answer::of(json!({"files": files, "diff": preview.diff()}))
        }
        "undo" => Answer::of(engine.undo_with(&args.rest()?)?),
        "prepare_undo" => plan::answer(engine.prepare_undo(args.only::<String>("id")?.as_deref())?),
        "checkpoint" => Answer::of(engine.checkpoint(args.only::<String>("label")?.as_deref())?),
        "rewind" => Answer::of(engine.rewind(&args.rest()?)?),
        "begin_run" => {
            let run = engine.begin_run(args.only::<String>("label")?.as_deref())?;
            let checkpoint = run.checkpoint().clone();
            Answer::object(Mutex::new(Some(run)), checkpoint)
        }
        "finish_run" => {
            let run = lock(&*args.object::<Mutex<Option<Run>>>("run")?).take();
            Answer::of(run.ok_or_else(|| malformed("the run is already finished"))?.finish()?)
        }
        "log" => Answer::of(engine.log(&log_filter(args)?)?),
        "operation" => Answer::of(engine.operation(&args.last::<String>("id")?)?),
        "purge" => Answer::of(engine.purge(args.only::<String>("path")?.as_deref())?),
        "resolve" => Answer::of(engine.resolve(&args.last::<String>("path")?)?),
        "read" => Answer::bytes(Some(engine.read(&args.last::<String>("path")?)?)),
        "view" => {
            let (path, buffers) = (args.required::<String>("path")?, args.buffers()?);
            Answer::of(engine.view_with(&path, &args.rest::<ViewOptions>()?.with_buffers(buffers))?)
        }
        "list" => {
            let buffers = args.buffers()?;
            Answer::of(engine.list(&args.rest::<List>()?.with_buffers(buffers))?)
        }
        "search" => {
            let buffers = args.buffers()?;
            Answer::of(engine.search(&args.rest::<Search>()?.with_buffers(buffers))?)
        }
        "diff" => {
            let buffers = args.buffers()?;
            Answer::of(engine.diff(&args.rest::<Diff>()?.with_buffers(buffers))?)
        }
        "reserve" => Answer::of(engine.reserve(&reserve(args)?)?),
        "conflicts" => Answer::of(engine.conflicts(&reserve(args)?)?),
        "release" => Answer::of(engine.release(&args.rest()?)?),
        #[cfg(feature = "native")]
        _ => crate::native::call(verb, &engine, &opened, args),
        #[cfg(not(feature = "native"))]
        _ => Err(crate::unsupported(verb)),
    }
}

fn log_filter(mut args: Arguments) -> Result<LogFilter> {
    let mut time = |name| {
        let out_of_range = || malformed(format!("`{name}` is too far in the future"));
        let time = |after| SystemTime::UNIX_EPOCH.checked_add(after).ok_or_else(out_of_range);
        args.seconds(name)?.map(time).transpose()
    };
    let times = (time("since")?, time("until")?);
    let mut filter: LogFilter = args.rest()?;
    (filter.since, filter.until) = times;
    Ok(filter)
}

fn reserve(mut args: Arguments) -> Result<Reserve> {
    let ttl = args.seconds("ttl")?;
    Ok(ttl.into_iter().fold(args.rest()?, Reserve::with_ttl))
}
