//! The engine as tools for a model: their names, schemas and answers, and what the model has seen.
//!
//! ```
//! use gixedit::tools::{Session, Toolset};
//! use serde_json::json;
//!
//! let engine = gixedit::Engine::in_memory([("a.py", "x = 1\n")])?;
//! let mut session = Session::new(engine, Toolset::Full);
//! for tool in session.tools() {
//!     println!("{}: {}\n{}", tool.name, tool.description, tool.input_schema);
//! }
//! let output = session.call("view", json!({"path": "a.py"}));
//! assert!(output.text.ends_with("1: x = 1") && output.error.is_none());
//! # Ok::<(), gixedit::ToolError>(())
//! ```

mod full;
#[cfg(feature = "git")]
mod git;
mod history;
mod memory;
mod output;
mod reservations;
mod schema;
mod session;
mod table;

pub use output::Output;
pub use session::Session;
pub use table::{Effect, Tool, Toolset};
