//! The host's choices that backends act on.

use std::time::Duration;

use crate::error::refuse;
use crate::journal::record::Record;
use crate::{Limits, OperationKind, Result};

/// [`Config`](crate::Config) has a setter, with its meaning, for each field.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub sync: bool,
    pub history_bytes: u64,
    pub agent: Option<String>,
    pub read_only: bool,
    pub allow_force: bool,
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub allow_programs: bool,
    #[cfg_attr(not(feature = "git"), allow(dead_code))]
    pub hooks: bool,
    pub lock_timeout: Duration,
    pub limits: Limits,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sync: false,
            history_bytes: 256 << 20,
            agent: None,
            read_only: false,
            allow_force: true,
            allow_programs: true,
            hooks: false,
            lock_timeout: Duration::from_secs(30),
            limits: Limits::default(),
        }
    }
}

impl Settings {
    pub fn check_writable(&self) -> Result<()> {
        if self.read_only {
            refuse!(ReadOnly, "the host allows no writes; a dry run still works");
        }
        Ok(())
    }

    /// Starts the record of a new operation by this engine's agent.
    pub fn record(&self, kind: OperationKind, message: Option<&str>) -> Record {
        let (agent, message) = (self.agent.clone(), message.map(str::to_owned));
        Record { agent, message, ..Record::new(crate::sys::unique_id(), kind) }
    }
}
