//! Checkout, branch, status and commit, with real git as the judge.

mod checkout;
mod commit;
mod differential;
mod paths;
mod queries;
mod random;
mod repo;
mod safety;
