//! `run`: starts a command, and passes on its output, its signals and its exit status.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::process::{Command, ExitStatus};

use gixedit::{Reason, Receipt, Result, ToolError};
use serde::Serialize;

use crate::global::Global;
use crate::output::{self, Console, DIM, Reply, Show};

/// It returns only if the command succeeded or could not be started.
pub fn run(global: &Global, words: &[OsString]) -> Result<Reply> {
    let Some((program, arguments)) = words.split_first() else {
        return Err(ToolError::new(Reason::Malformed, "name a command after --"));
    };
    let mut command = Command::new(program);
    command.args(arguments).current_dir(global.current_folder());
    command.envs(global.agent_name().map(|name| ("GIXEDIT_AGENT", name)));
    // The arguments may hold secrets, and a record is never dropped.
    let name = program.to_string_lossy();
    let run = global.open()?.begin_run(Some(&name))?;
    let start = run.checkpoint().id.clone();
    let status = wait_for(&mut command).map_err(|error| {
        let reason = match error.kind() {
            ErrorKind::NotFound => Reason::NoProgram,
            ErrorKind::PermissionDenied => Reason::Denied,
            _ => Reason::Io,
        };
        ToolError::new(reason, format!("cannot run {name}: {error}"))
    })?;
    let recorded = run.finish().map(|receipt| Reply::new(Ran(receipt))).map_err(|error| {
        let cause = match error.reason() {
            Reason::NoOperation | Reason::Expired => "the checkpoint before it is gone".to_owned(),
            _ => format!("{}; checkpoint {start} is from before it", error.message()),
        };
        let message = format!("the command ran, but its changes are not recorded: {cause}");
        // Trying again would run the command a second time.
        ToolError::new(error.reason(), message).with_recoverable(false)
    });
    if status.success() {
        return recorded;
    }
    let reply = recorded.unwrap_or_else(|error| Reply::new(error.reworded(output::advice)));
    let _ = reply.print(global.json);
    exit_like(status)
}

#[derive(Serialize)]
#[serde(transparent)]
struct Ran(Receipt);

/// Standard output is the command's alone.
impl Show for Ran {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        let Receipt { id, files, warnings, .. } = &self.0;
        console.warn(warnings)?;
        let Some(id) = id.as_ref().filter(|_| !files.is_empty()) else { return Ok(()) };
        console.remark(DIM, &format!("Operation {id} changed {}.", super::query::total(files)))
    }
}

fn exit_like(status: ExitStatus) -> ! {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
        // A shell stops its script only if the child died of the interrupt. Other signals would
        // dump this process's core.
        if matches!(signal, SIGHUP | SIGINT | SIGKILL | SIGTERM) {
            let _ = signal_hook::low_level::emulate_default_handler(signal);
        }
        std::process::exit(128 + signal);
    }
    std::process::exit(status.code().unwrap_or(1))
}

#[cfg(not(unix))]
fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}

/// Runs `command` to its end, and hands it the signals that would end this process.
#[cfg(unix)]
fn wait_for(command: &mut Command) -> io::Result<ExitStatus> {
    use std::io::IsTerminal;

    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    use signal_hook::iterator::SignalsInfo;
    use signal_hook::iterator::exfiltrator::WithRawSiginfo;

    let ignored = ignored_signals().unwrap_or(0);
    let passed = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2].into_iter();
    let passed = passed.filter(|signal| ignored & 1 << (signal - 1) == 0);
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(passed.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        for info in signals.wait() {
            // A terminal sends its keys to the child as well. Only Linux tells who sent a signal.
            let is_typed = matches!(info.si_signo, SIGINT | SIGQUIT)
                && if cfg!(target_os = "linux") {
                    info.si_code > 0
                } else {
                    io::stdin().is_terminal()
                };
            let signal = Signal::from_named_raw(info.si_signo);
            if let Some(signal) = signal.filter(|_| info.si_signo != SIGCHLD && !is_typed) {
                let _ = kill_process(Pid::from_child(&child), signal);
            }
        }
    }
}

/// A bit for each signal that is ignored, as under `nohup`. Handling one would end that for the
/// child too.
#[cfg(unix)]
fn ignored_signals() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    u64::from_str_radix(mask.trim(), 16).ok()
}
