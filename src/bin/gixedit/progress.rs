//! A progress bar on standard error, for work that turns out to be long.

use std::io::IsTerminal;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use gixedit::{Engine, Progress, Stage};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const WORTH_A_BAR: Duration = Duration::from_millis(300);

/// The bar is cleared when the engine is dropped, which is before the reply is printed.
pub fn shown_on_a_terminal(engine: Engine) -> Engine {
    if !std::io::stderr().is_terminal() {
        return engine;
    }
    let (start, bar) = (Instant::now(), OnceLock::new());
    engine.with_progress(move |Progress { stage, done, total, .. }| {
        if start.elapsed() >= WORTH_A_BAR {
            let bar = bar.get_or_init(new_bar);
            bar.set_prefix(if stage == Stage::Planning {
                "Placing edits"
            } else {
                "Writing files"
            });
            bar.set_length(total as u64);
            bar.set_position(done as u64);
        }
    })
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {pos}/{len}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear)
}
