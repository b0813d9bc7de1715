//! What needs a disk or a network: opening a folder, git, and targets.

use std::path::PathBuf;

use gixedit::target::Address;
use gixedit::{Config, Engine, Result};

use crate::config::Opened;
use crate::{Answer, Arguments, reply, unsupported};

pub(crate) fn open(mut config: Config, mut args: Arguments) -> Result<Engine> {
    config = args.optional::<PathBuf>("root")?.into_iter().fold(config, Config::root);
    config = args.optional::<PathBuf>("state_dir")?.into_iter().fold(config, Config::state_dir);
    config = args.optional("sync")?.into_iter().fold(config, Config::sync);
    config = args.optional("hooks")?.into_iter().fold(config, Config::hooks);
    if args.or_default("state_in_memory")? {
        config = config.state_in_memory();
    }
    config.open(args.last::<PathBuf>("folder")?)
}

/// `engine` is the opened one, watched for the length of this call.
pub(crate) fn call(
    verb: &str,
    engine: &Engine,
    opened: &Opened,
    mut args: Arguments,
) -> Result<Answer> {
    // A lasting engine must not inherit this call's cancellation.
    let at =
        |address| Answer::object(Opened { engine: opened.engine.at(&address)?, ..*opened }, ());
    match verb {
        "apply_and_commit" => {
            Answer::of(engine.apply_and_commit(&reply::request(args, opened.limits)?)?)
        }
        "checkout" => Answer::of(engine.checkout(&args.rest()?)?),
        "branches" => Answer::of(engine.branches()?),
        "create_branch" => {
            let name: String = args.required("name")?;
            Answer::of(engine.create_branch(&name, args.only::<String>("start")?.as_deref())?)
        }
        "status" => Answer::of(engine.status()?),
        "commit" => {
            let message: String = args.required("message")?;
            Answer::of(engine.commit(&message, &args.last::<Vec<String>>("paths")?)?)
        }
        "commit_merge" => {
            let paths: Vec<String> = args.or_default("paths")?;
            let paths = Vec::from_iter(paths.iter().map(String::as_str));
            Answer::of(engine.commit_merge(args.only::<String>("message")?.as_deref(), &paths)?)
        }
        "doctor" => Answer::of(engine.doctor()),
        "at" => at(address(args.required::<String>("address")?.parse()?, args)?),
        "at_operation" => match engine.address_of(&args.required::<String>("id")?)? {
            Some(found) => at(address(found, args)?),
            None => Answer::object(opened.clone(), ()),
        },
        _ => Err(unsupported(verb)),
    }
}

fn address(mut address: Address, mut args: Arguments) -> Result<Address> {
    address = args.optional::<String>("start_at")?.into_iter().fold(address, Address::start_at);
    address = args.optional::<String>("api_url")?.into_iter().fold(address, Address::api_url);
    address = args.optional::<String>("token")?.into_iter().fold(address, Address::token);
    address = args.optional::<PathBuf>("ca_file")?.into_iter().fold(address, Address::ca_file);
    address = args.optional("allow_http")?.into_iter().fold(address, Address::allow_http);
    address = args.optional("publish")?.into_iter().fold(address, Address::publish);
    address = args.seconds("timeout")?.into_iter().fold(address, Address::timeout);
    args.finish(address)
}
