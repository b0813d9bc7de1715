//! Paths as the client can send them back.

use crate::tools::output::on_one_line;
use crate::{Change, Engine, EntryKind, FileChange, Listed};

/// The engine names a file from the root, but reads a path from the current folder.
#[derive(Debug)]
pub struct Paths {
    mount: Option<String>,
    /// From the root.
    current_folder: String,
}

impl Paths {
    pub fn of(engine: &Engine) -> Self {
        Self { mount: engine.mount().map(str::to_owned), current_folder: engine.current_folder() }
    }

    /// How a request spells the file with this path from the root.
    pub fn spell(&self, path: &str) -> String {
        if let Some(mount) = &self.mount {
            return format!("{mount}/{path}");
        }
        let (from, to) = (self.current_folder.split_terminator('/'), path.split('/'));
        let shared = from.clone().zip(to.clone()).take_while(|(a, b)| a == b).count();
        let names = Vec::from_iter(from.skip(shared).map(|_| "..").chain(to.skip(shared)));
        if names.is_empty() { ".".to_owned() } else { names.join("/") }
    }

    pub fn show(&self, path: &str) -> String {
        on_one_line(&self.spell(path))
    }

    pub fn entry(&self, entry: &Listed) -> String {
        self.show(&entry.path) + if entry.kind == EntryKind::Folder { "/" } else { "" }
    }

    /// Such as `Edited a.py (+1 -1)`.
    pub fn change(&self, file: &FileChange) -> String {
        let verb = match (file.change, &file.from) {
            (Change::Created, _) => "Created".to_owned(),
            (Change::Deleted, _) => "Deleted".to_owned(),
            (_, Some(from)) => format!("Moved {} to", self.show(from)),
            _ => "Edited".to_owned(),
        };
        format!("{verb} {} (+{} -{})", self.show(&file.path), file.added, file.removed)
    }
}
