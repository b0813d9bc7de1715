//! Sends an engine's calls to a store of commits.

use std::sync::Arc;

use super::Commits;
use super::notes::{Note, Notes};
use crate::error::refuse;
use crate::target::{Address, Extras, Scheme, Target};
use crate::{Config, Engine, Result};

/// The owned side of [`Commits`].
pub(in crate::engine) struct Attached {
    target: Arc<dyn Target>,
    extras: Arc<dyn Extras>,
    place: Option<String>,
    follows_work_tree: bool,
    takes_turns: bool,
}

impl Attached {
    fn new(target: Arc<dyn Target>, extras: Arc<dyn Extras>) -> Self {
        Self { target, extras, place: None, follows_work_tree: false, takes_turns: false }
    }

    #[cfg(any(feature = "git", feature = "forge"))]
    fn built_in(target: impl Target + Extras + 'static) -> Self {
        let target = Arc::new(target);
        Self::new(target.clone(), target)
    }
}

impl Config {
    /// An engine on a store of your own. [`Target`] has an example.
    ///
    /// Its applied operations are on record in the store, and its refusals as long as the engine.
    pub fn with_target(self, target: impl Target + 'static) -> Result<Engine> {
        let engine = self.in_memory::<String, Vec<u8>>([])?;
        Ok(engine.attach(Attached::new(Arc::new(target), Arc::new(()))))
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
        address.check()?;
        let attached = match address.scheme {
            Scheme::Branch | Scheme::Pr => self.open_local(address),
            Scheme::GitHub | Scheme::Gitea => open_forge(address),
        };
        attached.map(|attached| self.attach(attached))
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
        Ok(Notes::read(self)?.having("id", id).next().as_ref().and_then(address_in))
    }

    fn attach(&self, attached: Attached) -> Self {
        Self { attached: Some(Arc::new(attached)), ..self.clone() }
    }

    pub(in crate::engine) fn commits(&self) -> Option<Commits<'_>> {
        let Attached { target, extras, place, follows_work_tree, takes_turns } =
            self.attached.as_deref()?;
        Some(Commits {
            engine: self,
            target: &**target,
            extras: &**extras,
            place: place.as_deref(),
            follows_work_tree: *follows_work_tree,
            takes_turns: *takes_turns,
        })
    }

    /// The engine on a noted operation's target, if that takes no network.
    pub(super) fn local_target_of(&self, note: &Note) -> Option<Self> {
        self.at(&address_in(note).filter(|address| !address.scheme.is_forge())?).ok()
    }

    #[cfg(feature = "git")]
    fn open_local(&self, address: &Address) -> Result<Attached> {
        use crate::target::branch::{Branch, Site};
        use crate::target::pr::Pr;
        let (layout, config) = (self.shared.layout.as_ref(), &self.shared.config);
        let Some((layout, site)) = layout.zip(layout.and_then(Site::around)) else {
            refuse!(NoRepository, "{address} needs a git repository, and this folder is in none");
        };
        let is_nested = !site.is_work_tree && layout.git_folder.is_some();
        let branch = Branch::open(&site.path, address, config)?;
        let attached = match address.scheme {
            // It locks its linked work tree, which may be this engine's own.
            Scheme::Pr => Attached::built_in(Pr::open(branch, layout, config)?),
            _ => Attached { takes_turns: true, ..Attached::built_in(branch) },
        };
        Ok(Attached {
            place: is_nested.then(|| site.path.display().to_string()),
            follows_work_tree: site.is_work_tree,
            ..attached
        })
    }

    #[cfg(not(feature = "git"))]
    fn open_local(&self, address: &Address) -> Result<Attached> {
        refuse!(Unsupported, "{address} needs a build of gixedit with the feature `git`")
    }
}

#[cfg(feature = "forge")]
fn open_forge(address: &Address) -> Result<Attached> {
    let forge = crate::target::forge::Forge::open(address)?;
    Ok(Attached { place: Some(forge.api_url().to_owned()), ..Attached::built_in(forge) })
}

#[cfg(not(feature = "forge"))]
fn open_forge(address: &Address) -> Result<Attached> {
    refuse!(Unsupported, "{address} needs a build of gixedit with the feature `forge`")
}

fn address_in(note: &Note) -> Option<Address> {
    let address: Address = note.operation.target.parse().ok()?;
    Some(match note.place.as_deref().filter(|_| address.scheme.is_forge()) {
        Some(url) => {
            let known_token = Some(note.token_hash.clone().unwrap_or_default());
            Address { known_token, ..address.api_url(url) }
        }
        None => address,
    })
}
