//! `checkout`, `branch`, `status` and `commit`.

use std::io;

use clap::Subcommand;
use gixedit::{Branch, CheckedOut, Checkout, Committed, Result, Status};
use serde::Serialize;

use crate::global::Global;
use crate::output::{Console, DIM, GREEN, PLAIN, RED, Reply, Show, count, on_one_line};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Switch branch or restore files, as git does, but all or nothing and undoable
    #[command(arg_required_else_help = true)]
    Checkout {
        /// A branch, tag or any revision, or - for the one before; with -b, where the branch starts
        #[arg(value_name = "REF")]
        revision: Option<String>,
        /// Create this branch and switch to it
        #[arg(short = 'b', value_name = "NAME")]
        new_branch: Option<String>,
        /// Go to the commit, not onto the branch
        #[arg(long)]
        detach: bool,
        /// Replace local changes that are in the way; undo brings them back
        #[arg(long, short)]
        force: bool,
        /// Show what would change, and write nothing
        #[arg(long, short = 'n')]
        dry_run: bool,
        /// Restore these from REF or else from the index, and do not switch
        #[arg(last = true, value_name = "PATHSPEC")]
        paths: Vec<String>,
    },
    /// List the branches, or create one
    Branch {
        /// The branch to create
        name: Option<String>,
        /// Where it starts [default: HEAD]
        start: Option<String>,
    },
    /// List changed and untracked files, in the letters of `git status --porcelain`
    Status,
    /// Commit exactly these files, and leave other staged work staged
    Commit {
        /// The commit message; several become paragraphs
        #[arg(
            long,
            short,
            value_name = "TEXT",
            required_unless_present = "merge",
            allow_hyphen_values = true
        )]
        message: Vec<String>,
        /// Files, folders or globs; new and deleted files count
        #[arg(value_name = "PATH", required_unless_present = "merge")]
        paths: Vec<String>,
        /// Conclude a merge, cherry-pick or revert: also take what is staged and what had conflicts
        #[arg(long)]
        merge: bool,
    },
}

impl Command {
    pub fn run(self, global: &Global) -> Result<Reply> {
        let engine = global.open()?;
        match self {
            Self::Checkout { revision, new_branch, detach, force, dry_run, paths } => {
                let mut asked = Checkout::paths(paths);
                (asked.revision, asked.new_branch) = (revision, new_branch);
                (asked.detach, asked.force, asked.dry_run) = (detach, force, dry_run);
                engine.checkout(&asked).map(Reply::new)
            }
            Self::Branch { name: Some(name), start } => {
                engine.create_branch(&name, start.as_deref()).map(Reply::new)
            }
            Self::Branch { name: None, .. } => {
                Ok(Reply::new(Listing { branches: engine.branches()? }))
            }
            Self::Status => engine.status().map(Reply::new),
            Self::Commit { message, paths, merge: true } => {
                let message = (!message.is_empty()).then(|| message.join("\n\n"));
                let paths = Vec::from_iter(paths.iter().map(String::as_str));
                engine.commit_merge(message.as_deref(), &paths).map(Reply::new)
            }
            Self::Commit { message, paths, merge: false } => {
                engine.commit(&message.join("\n\n"), &paths).map(Reply::new)
            }
        }
    }
}

impl Show for CheckedOut {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.line(PLAIN, self.message.trim_end())?;
        console.warn(&self.warnings)?;
        let files = count(self.files.len(), "file");
        let saved = match self.saved.len() {
            0 => String::new(),
            saved => {
                format!(" Local changes to {} are kept for `gixedit undo`.", count(saved, "file"))
            }
        };
        match &self.id {
            Some(id) => console.remark(DIM, &format!("Operation {id} changed {files}.{saved}")),
            None => console.remark(DIM, &format!("Dry run: would change {files}.")),
        }
    }
}

#[derive(Serialize)]
struct Listing {
    branches: Vec<Branch>,
}

impl Show for Listing {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        self.branches.iter().try_for_each(|branch| match branch.is_current {
            true => console.out.line(GREEN, &format!("* {}", branch.name)),
            false => console.out.line(PLAIN, &format!("  {}", branch.name)),
        })
    }
}

impl Show for Branch {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        let tracking =
            self.upstream.as_ref().map_or(String::new(), |name| format!(", tracking '{name}'"));
        console.out.line(
            PLAIN,
            &format!("Created branch '{}' at {:.7}{tracking}.", self.name, self.commit),
        )
    }
}

impl Show for Status {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.warn(&self.warnings)?;
        let place = match (&self.branch, &self.head) {
            (Some(branch), _) => format!("On branch {branch}"),
            (None, head) => format!("HEAD detached at {:.7}", head.as_deref().unwrap_or_default()),
        };
        let standing = self.upstream.as_ref().map_or(String::new(), |upstream| {
            format!(", {} ahead of {upstream} and {} behind", self.ahead, self.behind)
        });
        console.out.line(
            DIM,
            &format!("{place}{standing}{}", if self.is_clean { ": clean" } else { "" }),
        )?;
        if let Some(what) = self.unfinished {
            console.out.line(
                DIM,
                &format!("A {what} is unfinished; `gixedit commit --merge` concludes it."),
            )?;
        }
        for file in &self.files {
            console.out.write(
                if file.index_status == '?' { RED } else { GREEN },
                &file.index_status.to_string(),
            )?;
            console.out.write(RED, &file.worktree_status.to_string())?;
            let from =
                file.original_path.as_ref().map_or(String::new(), |from| format!("{from} -> "));
            console.out.write(PLAIN, &on_one_line(&format!(" {from}{}", file.path)))?;
            let conflicts = file.conflicts.iter().map(|[a, b]| format!(" (conflict at {a}-{b})"));
            console.out.line(DIM, &String::from_iter(conflicts))?;
        }
        Ok(())
    }
}

impl Show for Committed {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        let place = self.branch.as_deref().unwrap_or("detached HEAD");
        console.out.line(
            PLAIN,
            &format!("[{place} {:.7}] {}", self.commit, count(self.files.len(), "file")),
        )?;
        console.warn(&self.warnings)
    }
}
