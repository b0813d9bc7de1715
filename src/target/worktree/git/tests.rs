//! The transaction in a real repository, with a fault at every call.
