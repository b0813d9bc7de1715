//! The toolsets: which tools each has, and its words for the library's advice.

mod agent;
mod apply_patch;
mod checkpoints;
mod full;
#[cfg(feature = "git")]
mod git;
mod grep;
mod history;
mod queries;
mod read_edit_write;
mod reservations;
mod text_editor;

use serde::{Deserialize, Serialize};

use super::table::Spec;
use crate::Advice;

/// A set of tools, with its own names, schemas and wording.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Toolset {
    /// Every call of the engine, with the JSON of the matching command in each result.
    #[default]
    Full,
    /// All that a coding agent needs, in few words: read, search, list, diff, edit, undo,
    /// checkpoints and git.
    Agent,
    /// Anthropic's `str_replace_based_edit_tool`.
    TextEditor,
    /// The Claude Agent SDK's `Read`, `Edit`, `Write`, `NotebookEdit`, `Glob` and `Grep`.
    ReadEditWrite,
    /// Codex's `apply_patch`.
    ApplyPatch,
}

crate::request::from_json_name!(Toolset);

impl Toolset {
    pub(super) fn specs(self) -> impl Iterator<Item = &'static Spec> {
        #[cfg(feature = "git")]
        const GIT: &[Spec] = &[git::CHECKOUT, git::NEW_BRANCH, git::STATUS, git::COMMIT];
        #[cfg(not(feature = "git"))]
        const GIT: &[Spec] = &[];
        const QUERIES: &[Spec] = &[queries::READ, queries::SEARCH, queries::LIST, queries::DIFF];
        const CHECKPOINTS: &[Spec] = &[checkpoints::CHECKPOINT, checkpoints::REWIND];
        let groups: &[&[Spec]] = match self {
            Self::Full => &[
                &[full::VIEW, full::EDIT, full::APPLY_PATCH, full::SAFE_EDIT_FILE],
                &[history::UNDO, history::HISTORY],
                GIT,
                &[reservations::RESERVE, reservations::RELEASE, reservations::CONFLICTS],
                QUERIES,
                CHECKPOINTS,
            ],
            Self::Agent => {
                &[QUERIES, &[agent::EDIT, agent::APPLY_PATCH, agent::UNDO], CHECKPOINTS, GIT]
            }
            Self::TextEditor => &[&[text_editor::TOOL]],
            Self::ReadEditWrite => &[read_edit_write::TOOLS, &[grep::GREP]],
            Self::ApplyPatch => &[&[apply_patch::TOOL]],
        };
        groups.iter().copied().flatten()
    }

    /// Words `advice` with only the arguments that `tool` has.
    pub(super) fn words(self, tool: &str, advice: Advice) -> Option<&'static str> {
        let own = match (self, tool) {
            (Self::Full, _) => return None,
            (Self::Agent, "edit") => agent::WORDS,
            (Self::Agent, "undo") if advice == Advice::ForceUndo => return None,
            (Self::Agent | Self::ApplyPatch, _) => apply_patch::WORDS,
            (Self::TextEditor, _) => text_editor::WORDS,
            (Self::ReadEditWrite, _) => read_edit_write::WORDS,
        };
        own.iter().chain(SHARED_WORDS).find(|(it, _)| *it == advice).map(|&(_, words)| words)
    }
}

type Words = &'static [(Advice, &'static str)];

/// No set but `full` can lift a guard, or shows an error's fields by their names.
const SHARED_WORDS: Words = &[
    (Advice::Force, "ask the user to make the change"),
    (Advice::MatchExactly, "ask the user to make the change"),
    (Advice::SetEncoding, "ask the user to convert it"),
    (Advice::ForceUndo, "make the edit by hand"),
    (Advice::ChoosePlace, ""),
    (Advice::SendNearest, "quote it as it stands below"),
    (Advice::SendSuggestion, "send the corrected edit below"),
    (Advice::SeeDiff, "the diff below shows what changed"),
    (Advice::ReadTheLog, "each result names its own"),
    (Advice::Recover, "read any file, which finishes it or takes it back"),
    (Advice::UseWholeFormat, "send it as a patch"),
];
