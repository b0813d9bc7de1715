//! Branches, pull requests and forges.
