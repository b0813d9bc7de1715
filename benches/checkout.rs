//! The checkout benchmark.

fn main() {}
