//! Syntax checks, reservations and the MCP server.

mod automatic_base;
pub mod client;
mod clients;
mod protocol;
mod reservations;
mod syntax;
mod tools;
mod toolsets;
