//! A target of your own: a list of snapshots, such as a table in a database could hold.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use gixedit::target::{Draft, Entry, Kind, Node, Revision, Target, conformance};
use gixedit::{Config, Edit, Reason, Result, ToolError};

type Files = BTreeMap<String, (Kind, Vec<u8>)>;

/// Oldest first.
#[derive(Default)]
pub struct Snapshots(Mutex<Vec<(Revision, Files)>>);

impl Snapshots {
    fn all(&self) -> MutexGuard<'_, Vec<(Revision, Files)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn look<T>(&self, node: Node<'_>, look: impl FnOnce(&Files) -> Option<T>) -> Result<T> {
        let all = self.all();
        let found = all.iter().find(|(revision, _)| revision.id == node.revision);
        found
            .and_then(|(_, files)| look(files))
            .ok_or_else(|| ToolError::new(Reason::NoFile, format!("there is no {node:?}")))
    }
}

impl Target for Snapshots {
    fn name(&self) -> String {
        "snapshots".into()
    }

    fn tip(&self) -> Result<Option<String>> {
        Ok(self.all().last().map(|(revision, _)| revision.id.clone()))
    }

    fn history(&self, from: &str) -> Box<dyn Iterator<Item = Result<Revision>> + '_> {
        let all = self.all();
        let revisions = all.iter().rev().map(|(revision, _)| revision.clone());
        let revisions: Vec<_> = revisions.skip_while(|revision| revision.id != from).collect();
        Box::new(revisions.into_iter().map(Ok))
    }

    fn list(&self, folder: Node<'_>) -> Result<Vec<Entry>> {
        self.look(folder, |files| {
            let entries =
                files.iter().map(|(path, file)| Entry::in_folder(folder.path, path, file.0));
            Some(entries.flatten().collect())
        })
    }

    fn read(&self, file: Node<'_>) -> Result<Vec<u8>> {
        self.look(file, |files| Some(files.get(file.path)?.1.clone()))
    }

    fn commit(&self, draft: &Draft<'_>) -> Result<Option<String>> {
        let mut all = self.all();
        let parent = all.last().map(|(revision, _)| revision.id.clone());
        if parent.as_deref() != draft.parent {
            return Ok(None);
        }
        let mut files = all.last().map(|(_, files)| files.clone()).unwrap_or_default();
        for path in draft.removed() {
            files.remove(path);
        }
        files
            .extend(draft.written().map(|(path, kind, bytes)| (path.into(), (kind, bytes.into()))));
        let id = all.len().to_string();
        all.push((
            Revision::new(id.clone(), parent, draft.message.into(), SystemTime::now()),
            files,
        ));
        Ok(Some(id))
    }
}

fn main() -> Result<()> {
    let engine = Config::new().with_target(Snapshots::default())?;
    engine.apply(&Edit::create("a.py", "x = 1\n").into())?;
    print!("{}", engine.apply(&Edit::replace("a.py", "x = 1", "x = 2").into())?.diff);
    engine.undo(None)?;
    assert_eq!(engine.read("a.py")?, b"x = 1\n");

    assert_eq!(conformance::check(|config| config.with_target(Snapshots::default())), []);
    Ok(())
}
