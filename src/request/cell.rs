//! The edit of a notebook's cell.

use serde::{Deserialize, Serialize};

use super::{Edit, is_default};

/// Replaces, inserts or deletes a cell of a Jupyter notebook.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CellEdit {
    /// The notebook.
    pub path: String,
    /// The cell's id, or its index from 0. `insert` adds after it, or without it at the start.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cell: Option<CellName>,
    /// The cell's source, as plain text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub new: Option<String>,
    /// What to do. The default is `replace`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub mode: CellMode,
    /// The cell's new type. An inserted cell is `code` by default.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cell_type: Option<CellType>,
}

impl CellEdit {
    /// Replaces a cell's source.
    pub fn replace(
        path: impl Into<String>,
        cell: impl Into<CellName>,
        new: impl Into<String>,
    ) -> Self {
        Self {
            path: path.into(),
            cell: Some(cell.into()),
            new: Some(new.into()),
            ..Self::default()
        }
    }

    /// Inserts a code cell after another, or with `None` at the start.
    pub fn insert(
        path: impl Into<String>,
        after: Option<CellName>,
        new: impl Into<String>,
    ) -> Self {
        let (path, new) = (path.into(), Some(new.into()));
        Self { path, cell: after, new, mode: CellMode::Insert, cell_type: None }
    }

    /// Deletes a cell.
    pub fn delete(path: impl Into<String>, cell: impl Into<CellName>) -> Self {
        Self {
            path: path.into(),
            cell: Some(cell.into()),
            mode: CellMode::Delete,
            ..Self::default()
        }
    }
}

impl From<CellEdit> for Edit {
    fn from(edit: CellEdit) -> Self {
        Self::Cell(edit)
    }
}

/// Which cell is meant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "`cell` must be a cell's id, or its index from 0")]
#[non_exhaustive]
pub enum CellName {
    /// Its index, counted from 0.
    Index(usize),
    /// Its id.
    Id(String),
}

impl From<usize> for CellName {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for CellName {
    fn from(id: &str) -> Self {
        Self::Id(id.to_owned())
    }
}

/// What a [`CellEdit`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CellMode {
    /// Replaces the cell's source.
    #[default]
    Replace,
    /// Adds a cell.
    Insert,
    /// Removes the cell.
    Delete,
}

/// What a notebook's cell holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CellType {
    /// Code to run.
    Code,
    /// Text to render.
    Markdown,
    /// Text to pass on as it is.
    Raw,
}

impl CellType {
    /// The name that a notebook has for it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Markdown => "markdown",
            Self::Raw => "raw",
        }
    }
}
