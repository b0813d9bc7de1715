//! Where a command's edits go.

use clap::Args;
use gixedit::{Engine, Reason, Result, ToolError};

use crate::global::Global;

#[derive(Args)]
pub struct Target {
    /// Where the edits go
    #[arg(long, default_value = "worktree")]
    target: String,
}

impl Target {
    pub fn open(&self, global: &Global) -> Result<Engine> {
        if self.target != "worktree" {
            let message = "the only target of the command line is `worktree`";
            return Err(ToolError::new(Reason::Unsupported, message));
        }
        global.open()
    }
}
