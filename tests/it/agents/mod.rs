//! Syntax checks, reservations and the MCP server.

mod globs;
mod reservations;

use crate::properties::Choices;
