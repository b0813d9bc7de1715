//! Syntax checks, reservations and the MCP server.

mod globs;
mod reservations;
mod syntax;

use crate::properties::Choices;
