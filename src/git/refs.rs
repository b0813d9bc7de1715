//! `HEAD`, branches and reflogs, and the new bytes of the files that hold them.
//!
//! gix would move each ref in a transaction of its own. These files instead change in the work
//! tree's transaction, under git's locks, together with the index.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::{Repo, git_error};
use crate::error::refuse;
use crate::journal::git_record::LogLine;
use crate::pair::Pair;
use crate::path::TreePath;
use crate::{Result, ToolError};

pub(super) const BRANCHES: &str = "refs/heads/";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Head {
    /// The full name, unless it is detached.
    pub branch: Option<String>,
    pub commit: Option<ObjectId>,
}

impl Head {
    pub fn short_branch(&self) -> Option<String> {
        self.branch.as_deref().map(|name| short(name).to_owned())
    }

    /// What the reflog calls it.
    pub fn describe(&self) -> String {
        self.short_branch().or(self.commit.map(|id| id.to_string())).unwrap_or_default()
    }
}

pub(super) fn short(name: &str) -> &str {
    [BRANCHES, "refs/remotes/"].iter().find_map(|start| name.strip_prefix(start)).unwrap_or(name)
}

pub(crate) struct BranchMove {
    /// The full name.
    pub name: String,
    /// `None` where it does not exist.
    pub commits: Pair<Option<ObjectId>>,
    /// For its reflog.
    pub message: String,
}

/// What changes in the git folder, apart from the index.
pub(crate) struct RefChanges {
    pub head: Pair<Head>,
    /// For `HEAD`'s reflog, if it gets a line.
    pub message: Option<String>,
    pub branch: Option<BranchMove>,
    /// Text to remove from the repository's config, and text to add: a branch's upstream.
    pub config: Pair<String>,
    /// Files such as `MERGE_HEAD`.
    pub markers: BTreeMap<String, Pair<Option<Vec<u8>>>>,
}

impl RefChanges {
    pub fn none(head: &Head) -> Self {
        let (message, branch, config, markers) = Default::default();
        Self { head: Pair::new(head.clone(), head.clone()), message, branch, config, markers }
    }
}

/// One file of the git folder, before and after. If both are equal, it is only locked.
pub(crate) struct Swap {
    /// From the common git folder.
    pub path: TreePath,
    pub content: Pair<Option<Vec<u8>>>,
    /// Whether git takes `<path>.lock` to change it. A reflog is covered by its ref's lock.
    pub is_locked: bool,
}

/// All that is written in the git folder for some [`RefChanges`].
#[derive(Default)]
pub(crate) struct RefFiles {
    pub swaps: Vec<Swap>,
    pub log_lines: Vec<LogLine>,
}

impl Repo {
    pub fn head(&self) -> Result<Head> {
        let head = self.gix.head().map_err(git_error("read HEAD"))?;
        let branch = match head.referent_name().map(|name| name.as_bstr().to_str()) {
            Some(Err(_)) => refuse!(Unsupported, "the name of the current branch is not UTF-8"),
            name => name.and_then(Result::ok).map(str::to_owned),
        };
        let is_indirect = head.id().is_none() && !head.is_unborn();
        if is_indirect {
            refuse!(Unsupported, "the current branch is itself a symbolic ref");
        }
        Ok(Head { branch, commit: head.id().map(gix::Id::detach) })
    }

    /// The ref with exactly this full name. gix would also try it below `refs/tags` and elsewhere.
    pub(super) fn find_ref(&self, name: &str) -> Result<Option<gix::Reference<'_>>> {
        let Ok(full) = <&gix::refs::FullNameRef>::try_from(name) else { return Ok(None) };
        let found = self.gix.try_find_reference(full).map_err(git_error(format!("read {name}")))?;
        Ok(found.filter(|found| found.name() == full))
    }

    /// What the ref with exactly this full name points at.
    pub fn ref_target(&self, name: &str) -> Result<Option<ObjectId>> {
        let target = self.find_ref(name)?.map(|mut found| found.peel_to_id()).transpose();
        Ok(target.map_err(git_error(format!("read {name}")))?.map(gix::Id::detach))
    }

    /// Whether no other program has moved the refs that `changes` start from.
    pub fn is_still_before(&self, changes: &RefChanges) -> Result<bool> {
        let branch = changes.branch.as_ref();
        let is_unmoved = branch.map(|b| self.ref_target(&b.name).map(|now| now == b.commits.old));
        Ok(self.head()? == changes.head.old && is_unmoved.transpose()?.unwrap_or(true))
    }

    /// A file of this work tree's own git folder, as a path from the common one.
    pub fn own_file(&self, name: &str) -> Result<TreePath> {
        let [own, common] = [self.gix.git_dir(), self.gix.common_dir()].map(std::fs::canonicalize);
        let between = own.ok().zip(common.ok()).and_then(|(own, common)| {
            own.strip_prefix(common).ok()?.to_str().map(|folder| folder.replace('\\', "/"))
        });
        let Some(between) = between else {
            refuse!(Unsupported, "the work tree's git folder is not inside the common one");
        };
        Ok(TreePath::try_from(between)?.then(&TreePath::parse(name)?))
    }

    pub fn ref_files(&self, changes: &RefChanges) -> Result<RefFiles> {
        let (Pair { old: before, new: after }, mut files) = (&changes.head, RefFiles::default());
        if let Some(BranchMove { name, commits, message }) = &changes.branch {
            let (file, log) = (TreePath::parse(name)?, TreePath::parse(&format!("logs/{name}"))?);
            files
                .swaps
                .push(self.swap(file, true, |_| commits.new.map(|id| format!("{id}\n").into()))?);
            if commits.new.is_some() {
                self.log(log, *commits, message, &mut files)?;
            } else {
                files.swaps.push(self.swap(log, false, |_| None)?);
                let without = |packed: Option<&[u8]>| Some(without_ref(packed?, name));
                files.swaps.push(self.swap(TreePath::parse("packed-refs")?, true, without)?);
            }
        }
        if changes.config.old != changes.config.new {
            let edit = |old: Option<&[u8]>| Some(edited(old.unwrap_or_default(), &changes.config));
            files.swaps.push(self.swap(TreePath::parse("config")?, true, edit)?);
        }
        for (name, Pair { new: content, .. }) in &changes.markers {
            files.swaps.push(self.swap(self.own_file(name)?, false, |_| content.clone())?);
        }
        if let Some(message) = &changes.message {
            let log = self.own_file("logs/HEAD")?;
            self.log(log, Pair::new(before.commit, after.commit), message, &mut files)?;
        }
        let target = after.branch.as_ref().map_or(after.describe(), |name| format!("ref: {name}"));
        files.swaps.push(self.swap(self.own_file("HEAD")?, true, |old| match before == after {
            true => old.map(<[u8]>::to_vec),
            false => Some(format!("{target}\n").into()),
        })?);
        Ok(files)
    }

    fn swap(
        &self,
        path: TreePath,
        is_locked: bool,
        new: impl FnOnce(Option<&[u8]>) -> Option<Vec<u8>>,
    ) -> Result<Swap> {
        let native = self.gix.common_dir().join(path.as_str());
        if native.is_symlink() {
            refuse!(Unsupported, "{path} in the git folder is a link");
        }
        let old = read_if_there(&native)?;
        let new = new(old.as_deref());
        Ok(Swap { path, content: Pair { old, new }, is_locked })
    }

    /// Adds a line to a reflog, if that exists or the config asks for reflogs.
    fn log(
        &self,
        path: TreePath,
        commits: Pair<Option<ObjectId>>,
        message: &str,
        files: &mut RefFiles,
    ) -> Result<()> {
        let Pair { old, new } = commits.map(|id| id.unwrap_or(self.gix.object_hash().null()));
        let message = message.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
        let text = format!("{old} {new} {}\t{message}\n", self.reflog_identity());
        match self.gix.common_dir().join(path.as_str()).symlink_metadata() {
            Ok(log) if log.is_file() => files.log_lines.push(LogLine { path, at: log.len(), text }),
            _ => {
                // The value can also be "always".
                let creates = self.is_set("core.logAllRefUpdates", true);
                let with_line = |old: Option<&[u8]>| {
                    Some([old.or(creates.then_some(&[]))?, text.as_bytes()].concat())
                };
                files.swaps.push(self.swap(path, false, with_line)?);
            }
        }
        Ok(())
    }

    /// Git makes up an identity for a reflog where none is configured.
    fn reflog_identity(&self) -> String {
        match self.gix.committer() {
            Some(Ok(who)) => {
                let [name, email] = [who.name, who.email]
                    .map(|text| text.to_string().replace(['\n', '<', '>'], ""));
                format!("{} <{}> {}", name.trim(), email.trim(), who.time)
            }
            _ => format!("unknown <unknown> {}", gix::date::Time::now_local_or_utc()),
        }
    }
}

pub(super) fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    use ErrorKind::{IsADirectory, NotADirectory, NotFound};
    match std::fs::read(path) {
        Err(error) if matches!(error.kind(), NotFound | NotADirectory | IsADirectory) => Ok(None),
        read => read.map(Some).map_err(|e| ToolError::io(format!("read {}", path.display()), &e)),
    }
}

fn without_ref(packed: &[u8], name: &str) -> Vec<u8> {
    let end = format!(" {name}\n");
    packed
        .lines_with_terminator()
        .filter(|line| !line.ends_with_str(&end))
        .flatten()
        .copied()
        .collect()
}

fn edited(config: &[u8], Pair { old: removed, new: added }: &Pair<String>) -> Vec<u8> {
    let mut config = config.to_vec();
    if let Some(at) = config.rfind(removed) {
        // Settings that were added to the section since would fall into the one before.
        let rest = config[at + removed.len()..].trim_ascii_start();
        if rest.is_empty() || rest.starts_with(b"[") {
            config.drain(at..at + removed.len());
        }
    }
    if !added.is_empty() && config.last().is_some_and(|&last| last != b'\n') {
        config.push(b'\n');
    }
    config.extend(added.bytes());
    config
}
