//! Checkout, branch, status and commit, with real git as the judge.

mod binary;
mod checkout;
mod commit;
mod differential;
mod hooks;
mod merges;
mod paths;
mod queries;
mod random;
mod repo;
mod safety;
mod settings;
