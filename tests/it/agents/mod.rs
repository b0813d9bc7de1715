//! Syntax checks, reservations and the MCP server.
