//! Inputs for the benchmarks, and the comparison of two ways to do one job.

#![allow(dead_code, reason = "each benchmark uses a part")]

mod repository;

use std::time::{Duration, Instant};

#[allow(unused_imports, reason = "each benchmark uses a part")]
pub use repository::Repository;

#[cfg(feature = "cli")]
pub const GIXEDIT: &str = env!("CARGO_BIN_EXE_gixedit");
pub const KB_49: usize = 49_000;
pub const MB_10: usize = 10_000_000;
pub const SIZES: [(&str, usize); 2] = [("49KB", KB_49), ("10MB", MB_10)];

/// The function that edits aim at. It stands near the end of [`source`].
pub const TARGET: &str = "    fn settle(&mut self, account: &Account) -> Result<Receipt> {
        let total = self.ledger.balance(account)?;
        log(\"we're settling\", total);
        Ok(Receipt::new(total, 30))
    }
";

/// Source code of about `size` bytes whose functions all look alike, with `target` near its end.
pub fn source(size: usize, target: &str) -> String {
    let function = |n: usize| {
        format!(
            "    fn step_{n}(&mut self, input: u32) -> Result<u32> {{\n        let scaled = input \
             * {};\n        self.history.push(scaled);\n        Ok(scaled + {n})\n    }}\n\n",
            n * 7 % 1000
        )
    };
    let (mut text, mut functions) = (String::new(), (0..).map(function));
    while text.len() < size {
        text.extend(functions.next());
    }
    text + target + &functions.take(3).collect::<String>()
}

/// Whether this is `cargo bench`, not a test run in which each benchmark only checks its answer.
pub fn is_measuring() -> bool {
    let has = |flag: &str| std::env::args().any(|argument| argument == flag);
    has("--bench") && !has("--test") && !has("--list")
}

/// Whether the filter on the command line, if any, can mean the ratio `name`.
pub fn is_selected(name: &str) -> bool {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    filter.is_none_or(|filter| format!("ratio/{name}").contains(&filter))
}

pub fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    let elapsed = start.elapsed();
    drop(result);
    elapsed
}

/// The median times of two ways to do one job, each of which gives the time that it took.
///
/// They take turns, so that a noisy machine slows both alike.
pub fn medians(
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut reference: impl FnMut() -> Duration,
) -> [Duration; 2] {
    let rounds = if is_measuring() { rounds } else { 1 };
    let times: (Vec<Duration>, Vec<Duration>) = (0..rounds).map(|_| (ours(), reference())).unzip();
    <[_; 2]>::from(times).map(|mut times| *times.select_nth_unstable(rounds / 2).1)
}

/// Prints how many times as long `ours` takes as `reference`.
pub fn print_ratio(
    name: &str,
    rounds: usize,
    ours: impl FnMut() -> Duration,
    reference: impl FnMut() -> Duration,
) {
    if is_selected(name) {
        let [a, b] = medians(rounds, ours, reference);
        println!(
            "ratio/{name}: {:.2} ({a:.2?} against {b:.2?})",
            a.as_secs_f64() / b.as_secs_f64()
        );
    }
}

/// Short runs, since there are many benchmarks and most differ by factors, not percents.
pub fn criterion() -> criterion::Criterion {
    criterion::Criterion::default()
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .sample_size(20)
        .configure_from_args()
}
