//! Prints the rows, in Markdown.

use std::time::Duration;

use crate::common::{is_selected, medians};

#[derive(Clone, Copy)]
pub enum Goal {
    /// At least this many times as fast as the other side.
    AsFast(f64),
    /// At most this many times as long.
    AsLong(f64),
    /// The ratio is only reported, in the first or the second way.
    None { as_fast: bool },
}

pub fn print_head() {
    println!("| Work | gixedit | Other side | Ratio | Target |\n|---|---|---|---|---|");
}

pub fn print_row(work: &str, [ours, other, ratio]: [String; 3], goal: Option<(String, bool)>) {
    let goal = goal
        .map_or(String::new(), |(goal, is_met)| goal + if is_met { "" } else { ", **missed**" });
    println!("| {work} | {ours} | {other} | {ratio} | {goal} |");
}

/// `sides` sets both up, only if the row is wanted. Each side checks its answer, and gives its time.
pub fn compare<A: FnMut() -> Duration, B: FnMut() -> Duration>(
    work: &str,
    goal: Goal,
    rounds: usize,
    sides: impl FnOnce() -> (A, B),
) {
    if !is_selected(work) {
        return;
    }
    let (ours, other) = sides();
    let [ours, other] = medians(rounds, ours, other);
    let as_long = ours.as_secs_f64() / other.as_secs_f64();
    let ratio = match goal {
        Goal::AsFast(_) | Goal::None { as_fast: true } => {
            format!("{:.2} times as fast", 1.0 / as_long)
        }
        _ => format!("{as_long:.2} times as long"),
    };
    let goal = match goal {
        Goal::AsFast(times) => Some((format!("at least {times}"), as_long * times <= 1.0)),
        Goal::AsLong(times) => Some((format!("at most {times}"), as_long <= times)),
        Goal::None { .. } => None,
    };
    print_row(work, [format!("{ours:.2?}"), format!("{other:.2?}"), ratio], goal);
}
