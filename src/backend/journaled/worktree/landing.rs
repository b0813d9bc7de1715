//! The way forward in the git folder: lock, stage, land.

use std::borrow::Cow;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant};

use super::git_folder::GitFolder;
use crate::error::refuse;
use crate::git::{Encoded, RefChanges, Repo, Swap};
use crate::journal::git_record::LogLine;
use crate::monitor::Monitor;
use crate::path::TreePath;
use crate::sys::fs::NewFile;
use crate::sys::fs::failure;
use crate::tree::{Kind, Mode};
use crate::{Reason, Result, ToolError};

const PAUSE: Duration = Duration::from_millis(5);

impl GitFolder {
    /// Takes the locks that it does not hold yet.
    pub fn lock(&self, patience: Duration, monitor: &Monitor) -> Result<()> {
        let (signed, start) = (self.temporary("lock")?, Instant::now());
        let create = |path: &TreePath| {
            self.create(path, &[self.signature().into()], Mode::New { executable: false }, false)
        };
        match create(&signed) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => created.map_err(failure("write in the git folder", &signed))?,
        }
        for lock in self.locks() {
            let (path, lock) = lock?;
            self.make_folders(&lock)?;
            // A link appears with its content, so no kill leaves a lock that is nobody's.
            let take = || match self.fs.hard_link(&signed, &lock) {
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::Unsupported | ErrorKind::PermissionDenied
                    ) =>
                {
                    create(&lock)
                }
                linked => linked,
            };
            while let Err(error) = take() {
                if error.kind() != ErrorKind::AlreadyExists {
                    return Err(failure("lock", path)(error));
                } else if self.owns(&lock).is_ok_and(|owns| owns == Some(true)) {
                    break;
                } else if start.elapsed() >= patience {
                    let message = format!(
                        "{lock} exists in the git folder, so git is at work; try again, or if no \
                         git is running, remove that file"
                    );
                    return Err(ToolError::new(Reason::Locked, message).with_data("lock", &lock));
                }
                monitor.check()?;
                std::thread::sleep(PAUSE);
            }
        }
        Ok(())
    }

    /// The refs were read before their locks were taken.
    pub fn check_unchanged(&self, repo: &Repo, refs: &RefChanges) -> Result<()> {
        if !(repo.is_still_before(refs)? && self.readings()?.iter().all(|reading| reading.old)) {
            refuse!(Locked, "git has just moved HEAD or the branch; try again");
        }
        Ok(())
    }

    /// Writes both versions of each small file, and the token. Gives the file system's time.
    pub fn stage(&self, swaps: &[Swap], sync: bool) -> Result<i128> {
        for ((at, file), swap) in
            self.changes().filter_map(|change| Some((change, swaps.get(change.0)?)))
        {
            let mode = self.mode_for(&file.path)?;
            for (label, bytes) in [("old", &swap.content.old), ("new", &swap.content.new)] {
                let temporary = self.temporary(format_args!("{at}.{label}"))?;
                let created = bytes
                    .as_ref()
                    .map(|bytes| self.create(&temporary, &[bytes.into()], mode, sync));
                created.transpose().map_err(failure("write", &file.path))?;
            }
        }
        let (token, index) = (self.token()?, &self.intent.index);
        self.create(&token, &[], self.mode_for(index)?, sync).map_err(failure("write", index))?;
        if sync {
            self.sync()?;
        }
        let stat = self.fs.stat(&token).map_err(failure("write", index))?;
        Ok(stat.map_or(0, |stat| stat.stamp.mtime))
    }

    /// The index is dated `ready_at`, from before any file was put in place. So git checks the
    /// content of every file that someone could have changed since within one tick of the clock.
    pub fn land(&self, index: Option<Encoded<'_>>, ready_at: i128, sync: bool) -> Result<()> {
        let (token, index_path) = (self.token()?, &self.intent.index);
        if let Some(index) = &index {
            let filled = index.write(|pieces| self.fs.fill(&token, pieces, ready_at, sync));
            filled.map_err(failure("write", index_path))?;
        }
        for LogLine { path, at, text } in &self.intent.log_lines {
            self.fs.overwrite(path, *at, text.as_bytes(), sync).map_err(failure("write", path))?;
        }
        for (at, file) in self.changes() {
            if file.ids.old.is_none() {
                self.make_folders(&file.path)?;
                self.remove_empty_folders(&file.path);
            }
            match file.ids.new {
                Some(_) => self.fs.rename(&self.temporary(format_args!("{at}.new"))?, &file.path),
                None => self.fs.remove_file(&file.path),
            }
            .map_err(failure("write", &file.path))?;
        }
        if sync {
            self.sync()?;
        }
        match index {
            Some(_) => self.fs.supersede(&token, index_path),
            None => self.fs.remove_file(&token),
        }
        .map_err(failure("write", index_path))
    }

    /// The file's own, or else `HEAD`'s, which in a shared repository the group can write.
    fn mode_for(&self, path: &TreePath) -> Result<Mode> {
        for path in [path, &TreePath::parse("HEAD")?] {
            let stat = self.fs.stat(path).map_err(failure("look at", path))?;
            if let Some(stat) = stat.filter(|stat| stat.kind == Kind::File) {
                return Ok(stat.mode);
            }
        }
        Ok(Mode::New { executable: false })
    }

    fn create(
        &self,
        path: &TreePath,
        pieces: &[Cow<'_, [u8]>],
        mode: Mode,
        sync: bool,
    ) -> io::Result<()> {
        let pieces = &mut pieces.iter().map(AsRef::as_ref);
        self.fs.create(path, NewFile { pieces, mode, successor_of: None, born_in: None, sync })
    }

    fn make_folders(&self, file: &TreePath) -> Result<()> {
        for folder in file.ancestors().collect::<Vec<_>>().iter().rev() {
            match self.fs.create_folder(folder) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => created.map_err(failure("create the folder", folder))?,
            }
        }
        Ok(())
    }

    /// A branch `a/b` that is gone can leave a folder where the branch `a` is to be.
    fn remove_empty_folders(&self, folder: &TreePath) {
        for entry in
            self.fs.list(folder).into_iter().flatten().filter(|entry| entry.kind == Kind::Folder)
        {
            let _ = folder.join(&entry.name).map(|inner| self.remove_empty_folders(&inner));
        }
        let _ = self.fs.remove_folder(folder);
    }
}
