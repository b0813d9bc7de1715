//! The branch benchmark.

fn main() {}
