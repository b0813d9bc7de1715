//! `apply -i`: asks about each part of a plan.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use gixedit::{Plan, Reason, Result, ToolError};

use crate::output::{Console, on_one_line};

const TERMINAL: &str = if cfg!(windows) { "CONIN$" } else { "/dev/tty" };

const HELP: &str = "\
y - apply this edit
n - leave it out
a - apply it, and the later ones in this file
d - leave it out, and the later ones in this file
q - leave it out, and all later ones
Nothing is written before the last answer, so Ctrl-C changes nothing.";

/// The plan of the chosen parts. Answers come from standard input, unless the reply used that up.
pub fn choose(plan: &Plan, is_input_free: bool) -> Result<Plan> {
    let answers: Box<dyn BufRead> = match is_input_free {
        true => Box::new(io::stdin().lock()),
        false => Box::new(BufReader::new(File::open(TERMINAL).map_err(|error| {
            let message = "there is no terminal to ask on; give the reply as a file, and the \
                           answers on standard input";
            ToolError::new(Reason::Unsupported, message).with_source(error)
        })?)),
    };
    plan.select(ask(plan, answers).map_err(|error| ToolError::wrap(&error))?)
}

fn ask(plan: &Plan, answers: impl BufRead) -> io::Result<Vec<usize>> {
    let (mut console, mut answers, parts) = (Console::new(), answers.lines(), plan.parts());
    console.warn(plan.warnings())?;
    let (total, mut chosen) = (parts.len(), Vec::new());
    let mut for_rest_of_file = None::<(String, bool)>;
    for (index, part) in parts.enumerate() {
        if let Some(&(_, is_taken)) = for_rest_of_file.as_ref().filter(|it| it.0 == part.path) {
            chosen.extend(is_taken.then_some(index));
            continue;
        }
        let path = on_one_line(&part.path);
        let question = format!("({}/{total}) Apply this to {path} [y,n,a,d,q,?]? ", index + 1);
        console.ask(&part.diff, &question)?;
        let answer = loop {
            // As in git, the end of the input means `q`.
            let answer = answers.next().transpose()?.unwrap_or("q".into()).trim().to_lowercase();
            match answer.as_str() {
                "y" | "yes" | "n" | "no" | "a" | "d" | "q" => break answer,
                _ => console.ask("", &format!("{HELP}\n{question}"))?,
            }
        };
        chosen.extend(answer.starts_with(['y', 'a']).then_some(index));
        match answer.as_str() {
            "a" | "d" => for_rest_of_file = Some((part.path, answer == "a")),
            "q" => break,
            _ => {}
        }
    }
    Ok(chosen)
}
