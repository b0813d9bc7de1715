//! Syntax checks, reservations and the MCP server.

mod automatic_base;
mod client;
mod globs;
mod protocol;
mod reservations;
mod syntax;
mod tools;

use crate::properties::Choices;
