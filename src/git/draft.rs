//! A commit that is not made yet, and the hooks that may change or refuse it.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;

use gix::bstr::ByteSlice;

use super::authoring::Contents;
use super::hooks::Call;
use super::index::{Changes, Entry};
use super::refs::Head;
use super::unfinished::Merging;
use super::{Index, Repo, Workspace, tidied};
use crate::error::refuse;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::{Result, ToolError, Unfinished};

/// What a caller wants committed.
#[derive(Clone, Copy)]
pub(crate) struct CommitRequest<'a> {
    /// Only a merge has one of its own.
    pub message: Option<&'a str>,
    pub paths: &'a [&'a str],
    pub concludes_merge: bool,
}

#[derive(Clone)]
pub(crate) struct Draft {
    /// What it was drafted on.
    pub(super) head: Head,
    pub(super) contents: Contents,
    pub message: String,
    /// What it concludes.
    pub(super) merging: Option<Merging>,
}

impl Workspace<'_> {
    pub fn draft(&mut self, request: CommitRequest<'_>) -> Result<Draft> {
        let CommitRequest { message, paths, concludes_merge } = request;
        if !concludes_merge {
            let contents = self.contents_of_paths(paths)?;
            return self.partial_draft(contents, message.unwrap_or_default());
        }
        let Some(merging) = self.repo.merging()? else {
            refuse!(NoOperation, "no merge, cherry-pick or revert is unfinished");
        };
        Ok(Draft {
            head: self.head.clone(),
            contents: self.contents_of_merge(&merging, paths)?,
            message: message.map_or_else(|| self.repo.merge_message(), |it| Ok(it.to_owned()))?,
            merging: Some(merging),
        })
    }

    /// A commit of `contents` alone, whatever else is staged.
    pub(super) fn partial_draft(&self, contents: Contents, message: &str) -> Result<Draft> {
        if let Some(merging) = self.repo.merging()?.filter(|it| it.kind != Unfinished::Revert) {
            refuse!(
                LocalChanges,
                "a {} is unfinished, and cannot be committed in part; {}",
                merging.kind,
                crate::Advice::ConcludeMerge
            );
        }
        Ok(Draft { head: self.head.clone(), contents, message: message.to_owned(), merging: None })
    }

    /// Lets the hooks see `draft`, and gives what they make of it. The caller must not hold the work
    /// tree's lock or git's, since a hook may call either program.
    ///
    /// `has_own_message` is false if the message is the one that git prepared.
    pub fn review(
        &mut self,
        draft: Draft,
        has_own_message: bool,
        monitor: &Monitor,
    ) -> Result<Draft> {
        let (repo, folder) = (self.repo, self.repo.gix.git_dir());
        let (index_file, message_file) =
            (folder.join("gixedit-next-index"), folder.join("COMMIT_EDITMSG"));
        let environment = repo.commit_environment(index_file.clone().into())?;
        let run = |event, arguments| {
            repo.run_hooks(&Call { event, arguments, environment: &environment }, monitor)
        };
        let failure = |error| ToolError::io("hand the commit to its hooks", &error);

        self.write_next_index(&draft, File::create(&index_file).map_err(failure)?)?;
        let reviewed = run("pre-commit", Vec::new()).and_then(|()| {
            std::fs::write(&message_file, tidied(&draft.message)?).map_err(failure)?;
            let source = if has_own_message { "message" } else { "merge" };
            run("prepare-commit-msg", vec![message_file.clone().into(), source.into()])?;
            run("commit-msg", vec![message_file.clone().into()])?;
            let message =
                std::fs::read(&message_file).map_err(failure)?.to_str_lossy().into_owned();
            // A formatter's hook stages what it has changed.
            let index = Index::read_from(&index_file, repo, &self.trees)?;
            Ok(Draft { contents: self.contents_of_index(index, &draft)?, message, ..draft })
        });
        let _ = std::fs::remove_file(&index_file);
        reviewed
    }

    /// Writes an index that holds exactly what `draft` would commit.
    fn write_next_index(&mut self, draft: &Draft, mut file: File) -> Result<()> {
        let (tree, _) = self.repo.write_tree(self.tree, &draft.contents)?;
        if Some(tree) == self.tree && !draft.is_a_merge() {
            return Err(super::commands::nothing_to_commit());
        }
        let differences = self.index.differences(&self.trees, Some(tree))?.into_iter();
        let entries = differences.map(|(path, it)| (path, Vec::from_iter(it.old.map(Entry::from))));
        let changes = Changes::from_iter(entries);
        self.index.apply(&changes);
        let restaged = changes.keys().filter_map(|path| TreePath::parse(path.to_str().ok()?).ok());
        let encoded = self.finish_index(&Vec::from_iter(restaged), &Default::default());
        let written = encoded.write(|pieces| {
            let mut pieces = pieces;
            Iterator::try_for_each(&mut pieces, |it| file.write_all(it))
        });
        written.map_err(|error| ToolError::io("write an index for the hooks", &error))
    }

    /// What `index` has wherever it differs from `HEAD`, and at the paths of `draft`.
    fn contents_of_index(&self, mut index: Index, draft: &Draft) -> Result<Contents> {
        let changed = index.differences(&self.trees, self.tree)?;
        let staged = |path: &[u8]| index.get(path).filter(|it| !it.is_intent_to_add);
        let paths = changed.into_keys().chain(draft.contents.keys().cloned());
        Ok(paths.map(|path| (path.clone(), staged(&path).map(|entry| entry.object))).collect())
    }
}

impl Draft {
    /// Whether it has several parents, which makes it a commit even if it changes no file.
    pub(super) fn is_a_merge(&self) -> bool {
        self.merging.as_ref().is_some_and(|merging| merging.kind == Unfinished::Merge)
    }
}

impl Repo {
    /// The variables that git sets for a commit's hooks.
    pub fn commit_environment(&self, index: OsString) -> Result<Vec<(&'static str, OsString)>> {
        let author = self.author()?;
        Ok(vec![
            ("GIT_INDEX_FILE", index),
            ("GIT_EDITOR", ":".into()),
            ("GIT_AUTHOR_NAME", author.name.to_os_str_lossy().into()),
            ("GIT_AUTHOR_EMAIL", author.email.to_os_str_lossy().into()),
            ("GIT_AUTHOR_DATE", format!("@{}", author.time).into()),
        ])
    }
}
