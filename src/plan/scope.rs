//! The paths that a comparison of two versions of the files may show.

use super::{Overlay, Selection, Walked};
use crate::path::TreePath;

/// Tells a comparison which paths it is to look at, and takes note of those that it cannot.
pub(crate) struct Scope<'a> {
    pub selections: Vec<Selection>,
    pub overlay: Overlay<'a>,
    pub left_out: Walked,
}

impl<'a> Scope<'a> {
    /// With no `selections`, it is all of the root.
    pub fn new(selections: Vec<Selection>, overlay: Overlay<'a>) -> Self {
        Self { selections, overlay, left_out: Walked::default() }
    }

    /// Whether a path from the root was asked for.
    pub fn covers(&self, path: &TreePath) -> bool {
        self.selections.is_empty() || self.selections.iter().any(|it| it.covers(path))
    }

    /// Whether a changed path from the root is to be shown. Ask once for each.
    pub fn admits(&mut self, path: &TreePath) -> bool {
        let is_asked = self.covers(path);
        let is_denied = is_asked && self.overlay.policy.check(path).is_err();
        self.left_out.denied += usize::from(is_denied);
        is_asked && !is_denied
    }
}
