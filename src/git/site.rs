//! Finds the repository around a folder, which unlike a work tree may be bare.

use std::path::{Path, PathBuf};

use crate::sys::fs::layout::Layout;

pub(crate) struct Site {
    pub path: PathBuf,
    /// `path` is the top of the layout's work tree, not a bare repository.
    pub is_work_tree: bool,
}

impl Site {
    /// The bare repository that the layout's root is a part of, if it is.
    pub fn bare(layout: &Layout) -> Option<PathBuf> {
        layout.git_folder.is_none().then(|| Some(Self::around(layout)?.path))?
    }

    pub fn around(layout: &Layout) -> Option<Self> {
        let start =
            if layout.current.starts_with(&layout.root) { &layout.current } else { &layout.root };
        let is_bare =
            |folder: &&Path| folder.join("HEAD").is_file() && gix::discover::is_git(folder).is_ok();
        let is_nearer = |folder: &&Path| layout.git_folder.is_none() || *folder != layout.top;
        match start.ancestors().take_while(is_nearer).find(is_bare) {
            Some(bare) => Some(Self { path: bare.to_owned(), is_work_tree: false }),
            None => layout
                .git_folder
                .as_ref()
                .map(|_| Self { path: layout.top.clone(), is_work_tree: true }),
        }
    }
}
