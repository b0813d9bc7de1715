"""Adapters for agent SDKs. Each module imports its own SDK, which is an optional dependency."""
