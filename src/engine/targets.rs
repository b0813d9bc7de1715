//! Sends an engine's calls to a store of commits.

use std::sync::Arc;

use super::{Config, Engine};
use crate::Result;
use crate::backend::commits::address::Address;
use crate::backend::commits::store::Target;
use crate::backend::commits::{Commits, sent};

impl Config {
    /// An engine on a store of your own. [`Target`] has an example.
    ///
    /// Its applied operations are on record in the store, and its refusals as long as the engine.
    pub fn with_target(self, target: impl Target + 'static) -> Result<Engine> {
        let engine = self.in_memory::<String, Vec<u8>>([])?;
        Ok(engine.attach(Commits::custom(target, &engine.local)))
    }
}

impl Engine {
    /// The same engine, with its reads, edits, undos and log on the branch at `address`.
    ///
    /// `branch:` and `pr:` are in the repository that the engine was opened in, which may be bare.
    /// A forge needs no repository, and an engine [in memory](Self::in_memory) reaches it without
    /// keeping any state.
    ///
    /// ```no_run
    /// use gixedit::{Edit, Engine};
    ///
    /// let topic = Engine::open(".")?.at(&"branch:topic".parse()?)?;
    /// let receipt = topic.apply(&Edit::replace("a.py", "x = 1", "x = 2").into())?;
    /// println!("committed as {:?}", receipt.commit);
    /// topic.undo(receipt.id.as_deref())?;
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn at(&self, address: &Address) -> Result<Self> {
        Ok(self.attach(Commits::open(address, &self.local)?))
    }

    /// Where an operation in the [`log`](Self::log) went, if it went to an [`Address`].
    ///
    /// The engine [`at`](Self::at) that address can undo it. This one never does so by itself.
    /// A forge's address takes only the token that it had then, unless its `api_url` is set anew.
    ///
    /// ```no_run
    /// let (engine, id) = (gixedit::Engine::open(".")?, "5f0c2d7e91a3b468");
    /// match engine.address_of(id)? {
    ///     Some(address) => engine.at(&address)?.undo(Some(id))?,
    ///     None => engine.undo(Some(id))?,
    /// };
    /// # Ok::<(), gixedit::ToolError>(())
    /// ```
    pub fn address_of(&self, id: &str) -> Result<Option<Address>> {
        sent::address_of(&self.local, id)
    }

    fn attach(&self, commits: Commits) -> Self {
        let commits = self.monitor.cancel.iter().fold(commits, |it, cancel| it.with_cancel(cancel));
        Self { commits: Some(Arc::new(commits)), ..self.clone() }
    }
}
