//! Every speed target, beside the peer or the floor that it is measured against.
//!
//! `benches/run-peers` installs the peers and runs this. The rows of a missing peer are left out.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

#[path = "../common/mod.rs"]
mod common;
mod edits;
mod git;
mod growth;
mod history;
mod servers;
mod table;

fn main() {
    if let Some(file) = std::env::var_os(growth::EDIT_ONCE) {
        return growth::edit_once(file.as_ref());
    }
    table::print_head();
    edits::rows();
    servers::rows();
    git::rows();
    growth::rows();
    history::rows();
}
