//! `completions` and `man`, both made from the argument definitions.

use std::io;

use clap::{CommandFactory, Subcommand};
use clap_complete::Shell;
use clap_mangen::Man;
use gixedit::{Result, ToolError};
use serde::Serialize;

use crate::Cli;
use crate::output::{Console, PLAIN, Reply, Show};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Print the script that completes these commands in a shell
    Completions {
        /// The shell
        shell: Shell,
    },
    /// Print the man page
    Man,
}

impl Command {
    pub fn run(self) -> Result<Reply> {
        let mut text = Vec::new();
        match self {
            Self::Completions { shell } => {
                clap_complete::generate(shell, &mut Cli::command(), "gixedit", &mut text);
            }
            Self::Man => man_page(&mut text).map_err(|error| ToolError::wrap(&error))?,
        }
        Ok(Reply::new(Generated { text: String::from_utf8_lossy(&text).into_owned() }))
    }
}

/// One page, with a section for each command.
fn man_page(out: &mut Vec<u8>) -> io::Result<()> {
    let mut top = Cli::command().disable_help_subcommand(true);
    top.build();
    let page = Man::new(top.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    for command in top.get_subcommands() {
        let name = format!("gixedit {}", command.get_name());
        let own = command.clone().mut_args(|argument| {
            let is_said_above = argument.is_global_set() || argument.get_id() == "help";
            argument.hide(is_said_above)
        });
        let part = Man::new(own.bin_name(&name));
        let mut body = Vec::new();
        part.render_description_section(&mut body)?;
        body.extend(b".PP\n");
        part.render_synopsis_section(&mut body)?;
        part.render_options_section(&mut body)?;
        out.extend(format!(".SH \"{}\"\n", name.to_uppercase()).bytes());
        let lines = body.split_inclusive(|&byte| byte == b'\n');
        out.extend(lines.filter(|line| !line.starts_with(b".SH")).flatten());
    }
    page.render_extra_section(out)
}

#[derive(Serialize)]
struct Generated {
    text: String,
}

impl Show for Generated {
    fn show(&self, console: &mut Console) -> io::Result<()> {
        console.out.write(PLAIN, &self.text)
    }
}
