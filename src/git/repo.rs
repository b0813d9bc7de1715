//! A repository that is known to be safe to write.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::{BStr, ByteSlice};
use gix::config::Source;
use gix::glob::pattern::Case;

use crate::error::refuse;
use crate::id::HashKind;
use crate::{Reason, Result, ToolError};

/// The extensions that change nothing in how objects, refs and the index are written.
const HARMLESS: [&str; 8] = [
    "noop",
    "noop-v1",
    "objectformat",
    "partialclone",
    "preciousobjects",
    "relativeworktrees",
    "submodulepathconfig",
    "worktreeconfig",
];

/// Opened anew for each operation, since gix keeps the config and the time that it first saw.
pub(crate) struct Repo {
    pub gix: gix::Repository,
    /// Whether the filter and signing programs that the config names may run.
    pub allow_programs: bool,
}

impl Repo {
    /// Opens the top of a work tree, or a git folder.
    pub fn open(path: &Path, allow_programs: bool) -> Result<Self> {
        let options = gix::open::Options::default().bail_if_untrusted(true);
        let options = options
            .with_enforced_trust(is_safe_by_environment(path).then_some(gix::sec::Trust::Full));
        let gix = options.open(path).map_err(|error| {
            let is_foreign = gix::sec::Trust::from_path_ownership(path)
                .is_ok_and(|trust| trust != gix::sec::Trust::Full);
            let reason = if is_foreign { Reason::Denied } else { Reason::Unsupported };
            ToolError::new(reason, format!("cannot open the repository: {}", causes(&error)))
        })?;
        let repo = Self { gix, allow_programs };
        repo.check_extensions()?;
        Ok(repo)
    }

    /// gix opens a repository whatever its extensions, and a write to a reftable one "succeeds".
    fn check_extensions(&self) -> Result<()> {
        let config = self.gix.config_snapshot();
        let is_binding = config.integer("core.repositoryFormatVersion").is_some_and(|n| n > 0);
        let sections = config.plumbing().sections_by_name("extensions").into_iter().flatten();
        for section in sections.filter(|section| section.meta().source == Source::Local) {
            for name in section.value_names() {
                let name = name.to_string().to_ascii_lowercase();
                let value = section.value(&name).unwrap_or_default();
                let is_safe = match name.as_str() {
                    "refstorage" => value == "files",
                    name => !is_binding || HARMLESS.contains(&name),
                };
                if !is_safe {
                    let way_out = match name.as_str() {
                        "refstorage" => ", and `git refs migrate --ref-format=files` converts it",
                        _ => "",
                    };
                    refuse!(
                        Unsupported,
                        "the repository sets extensions.{name} = {value}, which gixedit cannot \
                         write safely; plain edits still work{way_out}"
                    );
                }
            }
        }
        Ok(())
    }

    /// The same repository, in which new objects stay in memory and nothing is signed.
    pub fn for_dry_run(mut self) -> Result<Self> {
        let set = self.gix.config_snapshot_mut().set_raw_value("commit.gpgSign", "false").map(drop);
        set.map_err(git_error("prepare a dry run"))?;
        Ok(Self { gix: self.gix.with_object_memory(), ..self })
    }

    /// Makes a handle of its own for each thread that calls it.
    pub fn for_threads(&self) -> impl Fn() -> Self + Send + Sync + use<> {
        let (shared, allow_programs) = (self.gix.clone().into_sync(), self.allow_programs);
        move || Self { gix: shared.to_thread_local(), allow_programs }
    }

    pub fn hash_kind(&self) -> HashKind {
        if self.gix.object_hash() == gix::hash::Kind::Sha256 {
            HashKind::Sha256
        } else {
            HashKind::Sha1
        }
    }

    pub(super) fn case(&self) -> Case {
        if self.is_set("core.ignoreCase", false) { Case::Fold } else { Case::Sensitive }
    }

    pub fn tree_of(&self, commit: ObjectId) -> Result<ObjectId> {
        let tree = self.gix.find_commit(commit).and_then(|commit| commit.tree_id());
        Ok(tree.map_err(git_error(format_args!("read the commit {commit}")))?.detach())
    }

    pub fn is_set(&self, key: &str, default: bool) -> bool {
        self.gix.config_snapshot().boolean(key).unwrap_or(default)
    }

    /// Each work tree that has the branch with this full name checked out, or is rebasing or
    /// bisecting it: its git folder, and its top.
    pub fn checked_out_in(&self, branch: &BStr) -> Vec<(PathBuf, PathBuf)> {
        let common = std::fs::canonicalize(self.gix.common_dir()).unwrap_or_default();
        let linked = std::fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten();
        let linked = linked.filter_map(|entry| {
            let dot_git = std::fs::read_to_string(entry.path().join("gitdir")).ok()?;
            Some((entry.path(), entry.path().join(dot_git.trim_end()).parent()?.to_owned()))
        });
        let main = (!self.is_set("core.bare", false))
            .then(|| (common.clone(), common.parent().unwrap_or(&common).to_owned()));
        main.into_iter().chain(linked).filter(|(folder, _)| is_using(folder, branch)).collect()
    }

    /// With `core.sharedRepository`, opens the folders that `swaps` have made as far as `refs` is.
    pub fn share_folders(&self, swaps: &[super::Swap]) {
        let (top, setting) =
            (self.gix.common_dir(), self.gix.config_snapshot().string("core.sharedRepository"));
        let Some(Ok(refs)) = setting.map(|_| top.join("refs").metadata()) else { return };
        let new_files = swaps.iter().filter(|swap| swap.content.old.is_none());
        for folder in new_files.flat_map(|swap| swap.path.ancestors()) {
            // This fails for a folder that another user made, which is shared already.
            let _ = std::fs::set_permissions(top.join(folder.as_str()), refs.permissions());
        }
    }
}

/// Whether a `safe.directory` from `GIT_CONFIG_COUNT` covers `path`. gix reads only those in files.
fn is_safe_by_environment(path: &Path) -> bool {
    let config = gix::config::File::from_env(Default::default()).ok().flatten();
    let values = config.and_then(|config| config.strings("safe.directory")).unwrap_or_default();
    let covers = |value: &str| {
        let real =
            |path: &Path| path.canonicalize().ok().filter(|_| Path::new(value).is_absolute());
        match value.strip_suffix("/*") {
            Some(folder) => {
                real(path).zip(real(folder.as_ref())).is_some_and(|(a, b)| a.starts_with(b))
            }
            None => value == "*" || real(path).is_some_and(|it| Some(it) == real(value.as_ref())),
        }
    };
    // An empty value takes back those before it.
    values
        .iter()
        .rev()
        .take_while(|value| !value.is_empty())
        .any(|value| covers(&value.to_string()))
}

fn is_using(git_folder: &Path, branch: &BStr) -> bool {
    let short = branch.strip_prefix(b"refs/heads/").unwrap_or(branch);
    let holds = |file: &str, text: &[u8]| {
        std::fs::read(git_folder.join(file)).is_ok_and(|found| found.trim_end() == text)
    };
    holds("HEAD", &[b"ref: ", branch.as_bytes()].concat())
        || holds("rebase-merge/head-name", branch)
        || holds("rebase-apply/head-name", branch)
        || holds("BISECT_START", short)
}

/// For `map_err`: a failure inside gix while `doing` something.
pub(crate) fn git_error(doing: impl Display) -> impl FnOnce(gix::Error) -> ToolError {
    move |error| {
        let reason = match error.downcast_any_ref::<std::io::Error>() {
            Some(io) if io.kind() != std::io::ErrorKind::NotFound => {
                ToolError::io(&doing, io).reason()
            }
            // A missing or damaged object, or a setting that makes no sense.
            _ if error.is_not_found() || error.is_corrupted() => Reason::Unsupported,
            _ if error.is_unsupported() || error.is_validation() => Reason::Unsupported,
            _ => Reason::Io,
        };
        ToolError::new(reason, format!("cannot {doing}: {}", causes(&error))).with_source(error)
    }
}

/// Whether gix failed for want of an object, or of a pack that it had listed.
pub(crate) fn is_missing_object(error: &ToolError) -> bool {
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<gix::Error>());
    cause.is_some_and(gix::Error::is_not_found)
}

fn causes(error: &gix::Error) -> String {
    let mut causes: Vec<String> = error.iter_errors().map(ToString::to_string).collect();
    causes.dedup();
    causes.join(": ")
}
