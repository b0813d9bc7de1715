//! Lands a model's edit byte-exact and all or nothing, or refuses with what is needed to succeed.
//!
//! ```
//! # #[cfg(feature = "fs")] {
//! # let folder = tempfile::tempdir().unwrap();
//! # std::env::set_current_dir(&folder).unwrap();
//! # std::fs::write("a.py", "x = 1\n").unwrap();
//! # let model_reply = "a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n";
//! let engine = gixedit::Engine::open(".")?;
//! let plan = engine.prepare(&gixedit::Request::parse(model_reply)?)?;
//! println!("{}", plan.diff());
//! let receipt = engine.apply_plan(&plan)?;
//! # assert_eq!(receipt.files[0].path, "a.py");
//! # }
//! # Ok::<(), gixedit::ToolError>(())
//! ```
//!
//! - [`Request`] holds [`Edit`]s. [`Request::parse`] reads one from a reply in any [`Format`].
//! - A [`Stream`] reads a reply while it is being written, and [`Engine::preview`] shows it.
//! - [`Engine`] plans and applies it, on disk or in memory, within the host's [`Config`].
//! - A [`Plan`] shows what would be written, and a [`Receipt`] what was.
//! - [`Engine::undo`] reverses any operation, and [`Engine::log`] lists them.
//! - [`Engine::checkpoint`] and [`rewind`](Engine::rewind) also take back what other programs changed.
//! - [`Engine::view`], [`search`](Engine::search), [`list`](Engine::list) and [`diff`](Engine::diff) read the files.
//! - [`Engine::reserve`] keeps other agents off some paths.
//! - `Engine::checkout`, `status` and `commit` do what git does, all or nothing and undoably.
//! - [`target`] sends the same requests to a branch, a forge or a store of your own.
//! - Every failure is a [`ToolError`]. A miss carries the [`Nearest`] passage.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | Parsing, matching and the memory target. Builds for `wasm32`. |
//! | `fs` | Files on disk. |
//! | `git` | Checkout, status and commit, the `branch:` and `pr:` targets, and `.gitattributes`. |
//! | `syntax` | The parsers behind a request's `check`, `symbol` edits and [`outline`]. |
//! | `forge` | The `github:` and `gitea:` targets. |
//! | `schema` | JSON Schemas of the request types, through `schemars`. |
//! | `tools` | The engine as tools for a model, in `tools::Session`. |
//! | `cli` | The `gixedit` binary. |

mod backend;
mod diff;
mod edit;
mod engine;
mod error;
mod format;
#[cfg(feature = "git")]
mod git;
mod id;
mod journal;
mod locate;
mod monitor;
mod pair;
mod path;
mod plan;
mod policy;
mod query;
mod reply;
mod request;
mod reserve;
mod setters;
mod syntax;
mod sys;
pub mod target;
mod text;
#[cfg(feature = "tools")]
pub mod tools;
mod tree;

pub use engine::{Config, Engine, LogFilter, Preview, Rewind, Run, Undo};
pub use error::{Advice, Details, ErrorType, Nearest, Reason, Result, Suggestion, ToolError};
pub use format::{Format, Parser, Partial, PendingEdit, SafeEditFile, Stream};
#[cfg(feature = "git")]
pub use git::{
    Branch, CheckedOut, Checkout, Committed, FileStatus, PathChange, Status, Unfinished,
};
pub use id::FileId;
pub use monitor::{Cancel, Progress, Stage};
pub use plan::{Buffers, Part, Plan, PlannedFile, Position, Splice};
pub use query::{
    Changes, Diff, EntryKind, FileMatches, FoundLine, List, Listed, Listing, Matches, Search,
    ViewOptions,
};
pub use reply::{
    Change, Checkpoint, FileChange, How, LoggedFile, Match, Operation, OperationKind, Outcome,
    Receipt, View,
};
pub use request::{
    BinaryPatch, CellEdit, CellMode, CellName, CellType, Check, Edit, Force, Hunk, HunkStyle,
    Limits, Matching, OnStale, Replace, ReplaceInFiles, Request, Take, Text,
};
pub use reserve::{Conflict, Release, Reservation, Reserve};
pub use syntax::{Symbol, SymbolKind, outline};
pub use text::preview::{PREVIEW_LINES, preview};
