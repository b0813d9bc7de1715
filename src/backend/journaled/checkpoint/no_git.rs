//! Without the `git` feature no repository is ever opened, so these types have no values.

use crate::journal::checkpoint::Digest;
use crate::path::TreePath;
use crate::tree::{Kind, Stamp};

pub(super) enum Tracked {}

pub(super) struct Objects<'a>(&'a Tracked);

impl Tracked {
    pub fn head(&self) -> Option<String> {
        match *self {}
    }

    pub fn has(&self, _: &TreePath, _: Kind) -> bool {
        match *self {}
    }

    pub fn is_committed(&self, _: &Digest) -> bool {
        match *self {}
    }

    pub fn objects(&self) -> Objects<'_> {
        Objects(self)
    }
}

impl Objects<'_> {
    pub fn blob(&self, _: &Digest) -> Option<Vec<u8>> {
        match *self.0 {}
    }

    pub fn holds(&self, _: &Digest) -> bool {
        match *self.0 {}
    }

    pub fn candidate(&mut self, _: &TreePath, _: Stamp) -> Option<(Digest, bool)> {
        match *self.0 {}
    }
}
