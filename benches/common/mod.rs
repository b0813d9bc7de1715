//! Inputs for the benchmarks, and the comparison of two ways to do one job.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::time::{Duration, Instant};

pub const KB_50: usize = 50_000;
pub const MB_10: usize = 10_000_000;
pub const SIZES: [(&str, usize); 2] = [("50KB", KB_50), ("10MB", MB_10)];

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

/// Prints how many times as long `ours` takes as `reference`, by their medians.
///
/// They take turns, so that a noisy machine slows both alike. Each gives the time that it took.
pub fn print_ratio(
    name: &str,
    rounds: usize,
    mut ours: impl FnMut() -> Duration,
    mut reference: impl FnMut() -> Duration,
) {
    let rounds = if is_measuring() { rounds } else { 1 };
    if is_selected(name) {
        let (mut a, mut b): (Vec<Duration>, Vec<Duration>) =
            (0..rounds).map(|_| (ours(), reference())).unzip();
        a.sort_unstable();
        b.sort_unstable();
        let (a, b) = (a[rounds / 2], b[rounds / 2]);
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
