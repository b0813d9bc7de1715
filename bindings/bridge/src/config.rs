//! Opens engines with the host's settings.

use gixedit::{Config, Engine, Limits, Result};

use crate::{Answer, Arguments, unsupported};

/// An engine, with what a reply for it is parsed by.
#[derive(Clone)]
pub(crate) struct Opened {
    pub engine: Engine,
    pub limits: Limits,
}

pub(crate) fn open(verb: &str, mut args: Arguments) -> Result<Answer> {
    let limits = args.or_default("limits")?;
    let config = settings(&mut args)?.limits(limits);
    let engine = match verb {
        "memory" => {
            let files = args.files("files")?;
            config.in_memory(args.finish(files)?)?
        }
        #[cfg(feature = "native")]
        "folder" => crate::native::open(config, args)?,
        _ => return Err(unsupported(verb)),
    };
    Answer::object(Opened { engine, limits }, ())
}

fn settings(args: &mut Arguments) -> Result<Config> {
    let mut config = Config::new();
    config = args.optional::<String>("agent")?.into_iter().fold(config, Config::agent);
    config = args.optional::<String>("mount")?.into_iter().fold(config, Config::mount);
    config = args.optional("read_only")?.into_iter().fold(config, Config::read_only);
    config = args.optional("allow_force")?.into_iter().fold(config, Config::allow_force);
    config = args.optional("allow_programs")?.into_iter().fold(config, Config::allow_programs);
    config = args.optional("history_bytes")?.into_iter().fold(config, Config::history_bytes);
    config = args.seconds("lock_timeout")?.into_iter().fold(config, Config::lock_timeout);
    config = args.or_default::<Vec<String>>("deny")?.into_iter().fold(config, Config::deny);
    Ok(args.or_default::<Vec<String>>("sensitive")?.into_iter().fold(config, Config::sensitive))
}
