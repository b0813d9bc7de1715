//! `checkpoint`, `rewind` and `run`.

use std::ffi::OsString;
use std::io;

use clap::Subcommand;
use gixedit::{Checkpoint, Result, Rewind};

use crate::global::Global;
use crate::output::{Console, DIM, PLAIN, Reply, Show, count};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Record every file that is not ignored, and print an id for diff and rewind
    Checkpoint {
        /// A label for the log
        #[arg(long, short, value_name = "LABEL", allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// Make the files as they were at a checkpoint; undo reverses it
    Rewind {
        /// The checkpoint
        id: String,
        /// Only these files, folders or globs
        #[arg(last = true, value_name = "PATH")]
        paths: Vec<String>,
        /// Show what would change, and write nothing
        #[arg(long, short = 'n')]
        dry_run: bool,
    },
    /// Run a command, and record what it changed as one operation that undo can reverse
    Run {
        /// The program and its arguments
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        match self {
            Self::Checkpoint { message } => {
                global.open()?.checkpoint(message.as_deref()).map(Reply::new)
            }
            Self::Rewind { id, paths, dry_run } => {
                let rewind = Rewind::new(id).with_paths(paths).with_dry_run(dry_run);
                global.open()?.rewind(&rewind).map(Reply::new)
            }
            Self::Run { command } => super::run::run(global, &command),
        }
    }
}

impl Show for Checkpoint {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.line(PLAIN, &self.id)?;
        console.warn(&self.warnings)?;
        console.remark(DIM, &format!("Recorded {}.", count(self.files, "file")))
    }
}
