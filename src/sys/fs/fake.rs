//! A file system and a state folder in memory, for tests. Any call can fail, the process can die at
//! any call, and the power can go.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use super::{FileSystem, NewFile, Owner, Staging, Stat};
use crate::path::TreePath;
use crate::sys::store::{Access, Listed, StateFile, Store};
use crate::sys::{lock, now};
use crate::tree::{Blob, Entry, Kind, Mode, Stamp};

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    /// That one call fails. A write gets half way.
    Error,
    /// That call and all after it fail, until a restart.
    Crash,
}

#[derive(Clone, Debug, Default)]
pub struct Quirks {
    pub folds_case: bool,
    pub lacks_hard_links: bool,
    pub lacks_exchange: bool,
    /// Where the state folder is said to be. Without one, temporary files go beside their places.
    pub state_folder: Option<PathBuf>,
    /// Files that cannot be renamed, or renamed over.
    pub mount_points: BTreeSet<TreePath>,
}

#[derive(Clone)]
struct Inode {
    bytes: Vec<u8>,
    flushed: Vec<u8>,
    mode: Mode,
    writes: i128,
}

/// Each path's inode, or `None` for a folder.
type Names = BTreeMap<TreePath, Option<usize>>;

#[derive(Clone, Default)]
pub struct Volume {
    pub quirks: Quirks,
    inodes: Vec<Inode>,
    names: Names,
    flushed_names: Names,
    /// `names` after each unflushed change, and the folders that it touched. As in a journaling
    /// file system, flushing a change flushes those before it.
    unflushed: Vec<(Names, [TreePath; 2])>,
    state: BTreeMap<String, usize>,
    flushed_state: BTreeMap<String, usize>,
    /// How many calls succeed before the fault.
    fault: Option<(usize, Fault)>,
    has_struck: bool,
    /// Saves by another program that are still to come, each after so many more calls.
    saves: Vec<(usize, Save)>,
}

/// What another program does to a file.
#[derive(Clone, Debug)]
pub struct Save {
    pub path: &'static str,
    pub text: &'static str,
    /// It appends to the file that is there, and does not rename a new one over it.
    pub is_in_place: bool,
}

#[derive(Clone, Default)]
pub struct FakeFs(Arc<Mutex<Volume>>);

impl FakeFs {
    pub fn volume(&self) -> MutexGuard<'_, Volume> {
        lock(&self.0)
    }

    /// An independent copy.
    pub fn fork(&self) -> Self {
        Self(Arc::new(Mutex::new(self.volume().clone())))
    }

    pub fn call(&self) -> io::Result<MutexGuard<'_, Volume>> {
        let mut volume = self.volume();
        volume.count_call().map(|()| volume)
    }

    /// Like `call`, for one that changes nothing. A crash there is the same as one at the next
    /// change, so it is not tried again.
    pub fn look(&self) -> io::Result<MutexGuard<'_, Volume>> {
        let volume = self.volume();
        if matches!(volume.fault, Some((_, Fault::Crash))) && !volume.has_struck {
            return Ok(volume);
        }
        drop(volume);
        self.call()
    }
}

impl Volume {
    pub fn arm(&mut self, calls: usize, fault: Fault) {
        (self.fault, self.has_struck) = (Some((calls, fault)), false);
    }

    /// Has another program save a file once `calls` more calls were made.
    pub fn schedule(&mut self, calls: usize, save: Save) {
        self.saves.push((calls, save));
    }

    /// Cancels the saves that have not happened, and gives their texts.
    pub fn cancel_saves(&mut self) -> Vec<&'static str> {
        self.saves.drain(..).map(|(_, save)| save.text).collect()
    }

    fn save(&mut self, Save { path, text, is_in_place }: Save) {
        match self.file(&TreePath::parse(path).unwrap()).ok().filter(|_| is_in_place) {
            Some((_, inode)) => {
                self.inodes[inode].bytes.extend(text.as_bytes());
                self.inodes[inode].writes += 1;
            }
            None => self.put(path, text, Mode::File(0o644)),
        }
    }

    /// Removes the files and links that `is_doomed` picks, as `git clean` or a person might.
    pub fn remove_where(&mut self, is_doomed: impl Fn(&str) -> bool) {
        self.names.retain(|path, inode| inode.is_none() || !is_doomed(path.as_str()));
    }

    /// Empties the files that `is_doomed` picks, as a power cut might.
    pub fn truncate_where(&mut self, is_doomed: impl Fn(&str) -> bool) {
        for (_, inode) in self.names.iter().filter(|(path, _)| is_doomed(path.as_str())) {
            inode.iter().for_each(|&inode| self.inodes[inode].bytes.clear());
        }
    }

    /// Ends any fault, and says whether it struck.
    pub fn restart(&mut self) -> bool {
        self.fault = None;
        std::mem::take(&mut self.has_struck)
    }

    /// Drops whatever was not flushed. With `keeps_names`, all renames made it but no data.
    pub fn lose_power(&mut self, keeps_names: bool) {
        if !keeps_names {
            (self.names, self.state) = (self.flushed_names.clone(), self.flushed_state.clone());
        }
        self.inodes.iter_mut().for_each(|inode| inode.bytes = inode.flushed.clone());
        self.flush_everything();
    }

    pub fn flush_everything(&mut self) {
        (self.flushed_names, self.flushed_state) = (self.names.clone(), self.state.clone());
        self.unflushed.clear();
        self.inodes.iter_mut().for_each(|inode| inode.flushed = inode.bytes.clone());
    }

    /// Saves a file as another program would, with its folders.
    pub fn put(&mut self, path: &str, text: &str, mode: Mode) {
        let path = TreePath::parse(path).unwrap();
        self.names.extend(path.ancestors().map(|folder| (folder, None)));
        let inode = self.new_inode(text.into(), mode);
        self.names.insert(path, Some(inode));
        self.flush_everything();
    }

    /// Every path outside the state folder, with a file's mode and text.
    pub fn tree(&self) -> BTreeMap<String, Option<(Mode, String)>> {
        let file = |inode: &Inode| (inode.mode, String::from_utf8_lossy(&inode.bytes).into_owned());
        self.names
            .iter()
            .filter(|(path, _)| path.state_name().is_none())
            .map(|(path, inode)| (path.to_string(), inode.map(|inode| file(&self.inodes[inode]))))
            .collect()
    }

    /// What every file holds, temporary ones too, without their names, which differ between runs.
    pub fn contents(&self) -> Vec<Option<Vec<u8>>> {
        self.names.values().map(|inode| Some(self.inodes[(*inode)?].bytes.clone())).collect()
    }

    /// The bytes of a state file, from the path at which the engine says that it is.
    pub fn state_file(&self, path: &str) -> &[u8] {
        let name = path.rsplit('/').next().unwrap();
        &self.inodes[self.state[name]].bytes
    }

    fn count_call(&mut self) -> io::Result<()> {
        let due: Vec<_> = self.saves.extract_if(.., |(calls, _)| *calls == 0).collect();
        due.into_iter().for_each(|(_, save)| self.save(save));
        self.saves.iter_mut().for_each(|(calls, _)| *calls -= 1);
        match &mut self.fault {
            Some((0, fault)) => {
                self.fault = Some((0, *fault)).filter(|(_, fault)| matches!(fault, Fault::Crash));
                self.has_struck = true;
                Err(io::Error::other("an injected fault"))
            }
            Some((calls, _)) => {
                *calls -= 1;
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// Writes `bytes`, or if a fault strikes right now, half of them.
    fn write(&mut self, inode: usize, offset: usize, bytes: &[u8]) -> io::Result<()> {
        let (was_dead, result) = (self.has_struck, self.count_call());
        let len =
            if result.is_ok() { bytes.len() } else { usize::from(!was_dead) * bytes.len() / 2 };
        let inode = &mut self.inodes[inode];
        if len > 0 {
            inode.bytes.resize(inode.bytes.len().max(offset + len), 0);
            inode.bytes[offset..offset + len].copy_from_slice(&bytes[..len]);
            inode.writes += 1;
        }
        result
    }

    fn flush(&mut self, inode: usize) -> io::Result<()> {
        self.count_call().map(|()| self.inodes[inode].flushed = self.inodes[inode].bytes.clone())
    }

    fn new_inode(&mut self, bytes: Vec<u8>, mode: Mode) -> usize {
        self.inodes.push(Inode { bytes, flushed: Vec::new(), mode, writes: 0 });
        self.inodes.len() - 1
    }

    fn find(&self, path: &TreePath) -> io::Result<(TreePath, Option<usize>)> {
        let is_it = |name: &TreePath| name.as_str().eq_ignore_ascii_case(path.as_str());
        let found = match self.quirks.folds_case {
            true => self.names.iter().find(|(name, _)| is_it(name)),
            false => self.names.get_key_value(path),
        };
        let found = found.map(|(name, inode)| (name.clone(), *inode));
        let is_given = path.is_root() || path.state_name() == Some(".");
        found.or(is_given.then(|| (path.clone(), None))).ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn file(&self, path: &TreePath) -> io::Result<(TreePath, usize)> {
        let (name, inode) = self.find(path)?;
        Ok((name, inode.ok_or(ErrorKind::IsADirectory)?))
    }

    fn stat(&self, inode: Option<usize>, path: &TreePath) -> Stat {
        let Some(number) = inode else {
            let inode = self.names.keys().position(|name| name == path).unwrap_or_default() as u64;
            return Stat {
                kind: Kind::Folder,
                stamp: Stamp { inode, ..Stamp::default() },
                mode: Mode::File(0o755),
                owner: Owner::default(),
            };
        };
        let inode = &self.inodes[number];
        let stamp = Stamp {
            inode: number as u64,
            size: inode.bytes.len() as u64,
            mtime: inode.writes,
            ctime: inode.writes,
            hard_links: 1,
            ..Stamp::default()
        };
        Stat { kind: inode.mode.kind(), stamp, mode: inode.mode, owner: Owner::default() }
    }

    /// Frees `from` and gives `to` to `node`, as one change.
    fn change(
        &mut self,
        from: Option<&TreePath>,
        to: Option<(&TreePath, Option<usize>)>,
        may_replace: bool,
    ) -> io::Result<()> {
        let paths = [from, to.map(|(path, _)| path)];
        if paths.iter().flatten().any(|path| self.quirks.mount_points.contains(path)) {
            return Err(ErrorKind::ResourceBusy.into());
        }
        if let Some((path, node)) = to {
            if self.find(&path.parent())?.1.is_some() {
                return Err(ErrorKind::NotADirectory.into());
            }
            match self.find(path) {
                Ok((name, Some(_))) if may_replace => drop(self.names.remove(&name)),
                Ok(_) => return Err(ErrorKind::AlreadyExists.into()),
                Err(_) => {}
            }
            self.names.insert(path.clone(), node);
        }
        from.map(|path| self.names.remove(path));
        let folders =
            paths.map(|path| path.or(from).or(paths[1]).map(TreePath::parent).unwrap_or_default());
        self.unflushed.push((self.names.clone(), folders));
        Ok(())
    }
}

impl FileSystem for FakeFs {
    fn stat(&self, path: &TreePath) -> io::Result<Option<Stat>> {
        let volume = self.look()?;
        Ok(volume.find(path).ok().map(|(name, inode)| volume.stat(inode, &name)))
    }

    fn read(&self, path: &TreePath, _limit: u64) -> io::Result<Blob> {
        let volume = self.look()?;
        let (name, inode) = volume.file(path)?;
        let Inode { bytes, mode, .. } = volume.inodes[inode].clone();
        Ok(Blob { bytes: bytes.into(), mode, stamp: volume.stat(Some(inode), &name).stamp })
    }

    fn list(&self, folder: &TreePath) -> io::Result<Vec<Entry>> {
        let volume = self.look()?;
        let children = volume.names.iter().filter(|(path, _)| path.parent() == *folder);
        Ok(children
            .map(|(path, inode)| Entry {
                name: path.name().to_owned(),
                kind: volume.stat(*inode, path).kind,
            })
            .collect())
    }

    fn create(&self, path: &TreePath, new: NewFile<'_, '_>) -> io::Result<()> {
        let mut volume = self.call()?;
        let mode = if let Mode::New { executable } = new.mode {
            Mode::File(0o644).with_executable(executable)
        } else {
            new.mode
        };
        let inode = volume.new_inode(Vec::new(), mode);
        volume.change(None, Some((path, Some(inode))), false)?;
        volume.write(inode, 0, &new.pieces.collect::<Vec<_>>().concat())?;
        if new.sync { volume.flush(inode) } else { Ok(()) }
    }

    fn overwrite(&self, path: &TreePath, at: u64, bytes: &[u8], sync: bool) -> io::Result<()> {
        let mut volume = self.call()?;
        let (_, inode) = volume.file(path)?;
        volume.write(inode, at as usize, bytes)?;
        volume.count_call()?;
        volume.inodes[inode].bytes.truncate(at as usize + bytes.len());
        if sync { volume.flush(inode) } else { Ok(()) }
    }

    fn place(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        let (from, inode) = volume.file(from)?;
        volume.change(Some(&from), Some((to, Some(inode))), false)
    }

    fn rename(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        let (from, inode) = volume.file(from)?;
        // Between two names of one file, a rename does nothing at all.
        if volume.file(to).is_ok_and(|(_, other)| other == inode) {
            return Ok(());
        }
        volume.change(Some(&from), Some((to, Some(inode))), true)
    }

    fn exchange(&self, path: &TreePath, temporary: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        if volume.quirks.lacks_exchange {
            return Err(ErrorKind::Unsupported.into());
        }
        let ((path, old), (temporary, new)) = (volume.file(path)?, volume.file(temporary)?);
        if volume.quirks.mount_points.contains(&path) {
            return Err(ErrorKind::ResourceBusy.into());
        }
        let folders = [path.parent(), temporary.parent()];
        volume.names.extend([(path, Some(new)), (temporary, Some(old))]);
        let names = volume.names.clone();
        volume.unflushed.push((names, folders));
        Ok(())
    }

    fn make_private(&self, path: &TreePath) -> io::Result<()> {
        self.call()?.file(path).map(drop)
    }

    fn hard_link(&self, from: &TreePath, to: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        let (from, inode) = volume.file(from)?;
        if volume.quirks.lacks_hard_links || volume.quirks.mount_points.contains(&from) {
            return Err(ErrorKind::CrossesDevices.into());
        }
        volume.change(None, Some((to, Some(inode))), false)
    }

    fn remove_file(&self, path: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        let (path, _) = volume.file(path)?;
        volume.change(Some(&path), None, false)
    }

    fn create_folder(&self, path: &TreePath) -> io::Result<()> {
        self.call()?.change(None, Some((path, None)), false)
    }

    fn remove_folder(&self, path: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        match volume.find(path)? {
            (_, Some(_)) => Err(ErrorKind::NotADirectory.into()),
            (path, None) if path.descendants_in(&volume.names).next().is_some() => {
                Err(ErrorKind::DirectoryNotEmpty.into())
            }
            (path, None) => volume.change(Some(&path), None, false),
        }
    }

    #[cfg(feature = "git")]
    fn fill(
        &self,
        path: &TreePath,
        pieces: &mut dyn Iterator<Item = &[u8]>,
        _modified: i128,
        sync: bool,
    ) -> io::Result<()> {
        self.overwrite(path, 0, &Vec::from_iter(pieces).concat(), sync)
    }

    fn for_a_run(&self) -> Box<dyn FileSystem> {
        Box::new(self.clone())
    }

    fn with_state(&self, _folder: Option<&Path>) -> io::Result<Box<dyn FileSystem>> {
        Ok(Box::new(self.clone()))
    }

    fn staging(&self, _folder: &TreePath) -> Staging {
        if self.folder().is_some() { Staging::InState } else { Staging::Beside }
    }

    fn elsewhere(&self, _folder: &Path) -> io::Result<Box<dyn FileSystem>> {
        Err(ErrorKind::Unsupported.into())
    }

    fn sync_folder(&self, path: &TreePath) -> io::Result<()> {
        let mut volume = self.call()?;
        if let Some(last) = volume.unflushed.iter().rposition(|(_, folders)| folders.contains(path))
        {
            volume.flushed_names = volume.unflushed[last].0.clone();
            volume.unflushed.drain(..=last);
        }
        Ok(())
    }
}

impl Store for FakeFs {
    fn open(&self, name: &str, access: Access) -> io::Result<Option<Box<dyn StateFile>>> {
        let mut volume = self.call()?;
        if access == Access::Create && !volume.state.contains_key(name) {
            let inode = volume.new_inode(Vec::new(), Mode::File(0o600));
            volume.state.insert(name.to_owned(), inode);
        }
        Ok(volume
            .state
            .get(name)
            .map(|&inode| Box::new((self.clone(), inode)) as Box<dyn StateFile>))
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let volume = self.look()?;
        let listed = |(name, &inode): (&String, &usize)| Listed {
            name: name.clone(),
            size: volume.inodes[inode].bytes.len() as u64,
            modified: now(),
        };
        Ok(volume.state.iter().map(listed).collect())
    }

    fn remove(&self, name: &str) -> io::Result<()> {
        self.call()?.state.remove(name).map(drop).ok_or_else(|| ErrorKind::NotFound.into())
    }

    fn sync(&self) -> io::Result<()> {
        self.call().map(|mut volume| volume.flushed_state = volume.state.clone())
    }

    fn folder(&self) -> Option<PathBuf> {
        self.volume().quirks.state_folder.clone()
    }
}

impl StateFile for (FakeFs, usize) {
    fn size(&self) -> io::Result<u64> {
        Ok(self.0.look()?.inodes[self.1].bytes.len() as u64)
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        io::Read::read_exact(
            &mut self.0.look()?.inodes[self.1].bytes.get(offset as usize..).unwrap_or_default(),
            buffer,
        )
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<()> {
        self.0.volume().write(self.1, offset as usize, bytes)
    }

    fn resize(&self, size: u64) -> io::Result<()> {
        self.0.call().map(|mut volume| volume.inodes[self.1].bytes.resize(size as usize, 0))
    }

    fn sync(&self) -> io::Result<()> {
        self.0.volume().flush(self.1)
    }
}
