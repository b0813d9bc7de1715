//! Finds and runs git's hooks, from the config and from the hooks folder.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use gix::bstr::{BString, ByteSlice};

use super::Repo;
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::{Reason, Result, ToolError};

pub(crate) const COMMIT_HOOKS: [&str; 4] =
    ["pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"];
/// How much of the end of a hook's output is kept, which is where tools sum up.
const OUTPUT_BYTES: u64 = 6000;
const POLL: Duration = Duration::from_millis(2);

enum Hook {
    /// A shell command from the config.
    Configured(BString),
    File(PathBuf),
}

/// What a hook is started with.
pub(crate) struct Call<'a> {
    pub event: &'a str,
    pub arguments: Vec<OsString>,
    pub environment: &'a [(&'static str, OsString)],
}

impl Repo {
    pub fn has_hook(&self, event: &str) -> bool {
        !self.hooks(event).is_empty()
    }

    /// A warning for each of these hooks that git would run.
    pub fn hook_warnings(&self, events: &[&str]) -> Vec<String> {
        let warning = |event| format!("git would have run the {event} hook, which gixedit did not");
        events.iter().filter(|event| self.has_hook(event)).map(warning).collect()
    }

    /// Runs an event's hooks in turn. The first that fails is the error, with its output.
    pub fn run_hooks(&self, call: &Call<'_>, monitor: &Monitor) -> Result<()> {
        for hook in self.hooks(call.event) {
            self.check_may_run_hooks()?;
            let event = call.event;
            let ran = self.run_hook(hook, call, monitor);
            let failure =
                ran.map_err(|error| ToolError::io(format!("run the {event} hook"), &error))?;
            if let Some(output) = failure {
                monitor.check()?;
                let message = format!("the {event} hook failed:\n{}", output.trim_end());
                let error = ToolError::new(Reason::Hook, message.trim_end_matches([':', '\n']));
                return Err(error.with_data("hook", event).with_data("output", output));
            }
        }
        Ok(())
    }

    pub fn check_may_run_hooks(&self) -> Result<()> {
        if !self.allow_programs {
            refuse!(Denied, "the repository has hooks, and the host lets no program run");
        }
        Ok(())
    }

    /// Gives the hook's output if it fails.
    fn run_hook(
        &self,
        hook: Hook,
        call: &Call<'_>,
        monitor: &Monitor,
    ) -> io::Result<Option<String>> {
        let prepared = match hook {
            Hook::Configured(line) => gix::command::prepare(line.to_os_str_lossy()),
            // The shell also runs a script that does not name its interpreter, as git does.
            Hook::File(path) => gix::command::prepare(path).with_quoted_command(),
        };
        let command = Command::try_from(prepared.with_shell().args(call.arguments.clone()));
        let mut command = command.map_err(io::Error::other)?;
        // A pipe would stay open for as long as anything that the hook left running.
        let mut output = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
        for inherited in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
            command.env_remove(inherited);
        }
        let top = self.gix.workdir().unwrap_or(self.gix.git_dir());
        let mut child = command.current_dir(top).envs(call.environment.iter().cloned()).spawn()?;
        let status = loop {
            match child.try_wait()? {
                Some(status) => break status,
                None if monitor.check().is_err() => child.kill()?,
                None => std::thread::sleep(POLL),
            }
        };
        if status.success() {
            return Ok(None);
        }
        let (start, mut tail) = (output.metadata()?.len().saturating_sub(OUTPUT_BYTES), Vec::new());
        io::Seek::seek(&mut output, io::SeekFrom::Start(start))?;
        io::copy(&mut io::Read::take(output, OUTPUT_BYTES), &mut tail)?;
        Ok(Some(tail.to_str_lossy().into_owned()))
    }

    /// Those from the config come first, in the order in which they were last given the event.
    fn hooks(&self, event: &str) -> Vec<Hook> {
        let config = self.gix.config_snapshot();
        let mut names = Vec::<BString>::new();
        for section in config.plumbing().sections_by_name("hook").into_iter().flatten() {
            let Some(name) = section.header().subsection_name() else { continue };
            // An empty value takes back the events that were given before.
            for value in section.values("event").iter().filter(|it| it.is_empty() || **it == event)
            {
                names.retain(|earlier| *earlier != name);
                names.extend((!value.is_empty()).then(|| name.to_owned()));
            }
        }
        let is_enabled = |name: &str| self.is_set(&format!("hook.{name}.enabled"), true);
        names.retain(|name| is_enabled(event) && is_enabled(&name.to_string()));
        let commands =
            names.iter().filter_map(|name| config.string(&*format!("hook.{name}.command")));
        let file = self.hook_file(event).map(Hook::File);
        commands.map(Hook::Configured).chain(file).collect()
    }

    fn hook_file(&self, event: &str) -> Option<PathBuf> {
        let folder = match self.gix.config_snapshot().trusted_path("core.hooksPath") {
            Ok(Some(path)) => self.gix.workdir().unwrap_or(self.gix.git_dir()).join(path),
            _ => self.gix.common_dir().join("hooks"),
        };
        let path = std::path::absolute(folder.join(event)).ok()?;
        let file =
            gix::index::fs::Metadata::from_path_no_follow(&path.canonicalize().ok()?).ok()?;
        (file.is_file() && (cfg!(windows) || file.is_executable())).then_some(path)
    }
}
