//! The engine as tools for a model: their names, schemas and answers, and what the model has seen.
//!
//! ```
//! use gixedit::tools::{Session, Toolset};
//! use serde_json::json;
//!
//! let engine = gixedit::Engine::in_memory([("a.py", "x = 1\n")])?;
//! let mut session = Session::new(engine, Toolset::Agent);
//! for tool in session.tools() {
//!     println!("{}: {}\n{}", tool.name, tool.description, tool.input_schema);
//! }
//! let output = session.call("read", json!({"path": "a.py"}));
//! assert!(output.text.ends_with("1: x = 1") && output.error.is_none());
//! # Ok::<(), gixedit::ToolError>(())
//! ```

mod memory;
mod output;
mod render;
mod schema;
mod session;
mod sets;
mod table;

pub use output::Output;
pub use session::Session;
pub use sets::Toolset;
pub use table::{Effect, Tool};
