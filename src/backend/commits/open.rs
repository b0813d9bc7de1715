//! Opens a store of commits: a user's own, or the one at an address.

use std::sync::Arc;

use super::Commits;
use super::address::{Address, Scheme};
use super::extras::Extras;
use super::store::Target;
use crate::Result;
use crate::backend::journaled::Journaled;
use crate::error::refuse;

impl Commits {
    pub fn custom(target: impl Target + 'static, local: &Arc<Journaled>) -> Self {
        Self::new(Arc::new(target), Arc::new(()), local)
    }

    #[cfg_attr(not(any(feature = "git", feature = "forge")), allow(unused_variables))]
    pub fn open(address: &Address, local: &Arc<Journaled>) -> Result<Self> {
        address.check()?;
        match address.scheme {
            #[cfg(feature = "git")]
            Scheme::Branch | Scheme::Pr => Self::in_repository(address, local),
            #[cfg(feature = "forge")]
            Scheme::GitHub | Scheme::Gitea => {
                let forge = Arc::new(super::forge::Forge::open(address)?);
                let place = Some(forge.api_url().to_owned());
                Ok(Self { place, ..Self::new(forge.clone(), forge, local) })
            }
            #[allow(unreachable_patterns, reason = "only where a feature is off")]
            _ => {
                let feature = if matches!(address.scheme, Scheme::Branch | Scheme::Pr) {
                    "git"
                } else {
                    "forge"
                };
                refuse!(
                    Unsupported,
                    "{address} needs a build of gixedit with the feature `{feature}`"
                )
            }
        }
    }

    /// The commits of the repository around the work tree, only for reading them.
    pub fn of_repository(local: &Arc<Journaled>) -> Result<Self> {
        #[cfg(feature = "git")]
        local
            .check_in_repository()
            .or_else(|error| if local.is_bare { Ok(()) } else { Err(error) })?;
        // A revision is found whatever the branch is.
        Self::open(&"branch:main".parse()?, local)
    }

    fn new(target: Arc<dyn Target>, extras: Arc<dyn Extras>, local: &Arc<Journaled>) -> Self {
        let (place, work_tree, root, holds_lock) = Default::default();
        Self { target, extras, local: local.clone(), place, work_tree, root, holds_lock }
    }

    #[cfg(feature = "git")]
    fn in_repository(address: &Address, local: &Arc<Journaled>) -> Result<Self> {
        let layout = local.layout();
        let Some((layout, site)) = layout.zip(layout.and_then(crate::git::Site::around)) else {
            refuse!(NoRepository, "{address} needs a git repository, and this folder is in none");
        };
        let branch = super::branch::Branch::open(&site.path, address, &local.settings)?;
        let commits = if address.scheme == Scheme::Pr {
            // It locks its linked work tree, which may be this engine's own.
            let pr = Arc::new(super::pr::Pr::open(branch, layout, &local.settings)?);
            Self::new(pr.clone(), pr, local)
        } else {
            let branch = Arc::new(branch);
            Self { holds_lock: true, ..Self::new(branch.clone(), branch, local) }
        };
        let is_nested = !site.is_work_tree && layout.git_folder.is_some();
        let work_tree = site.is_work_tree.then(|| local.storage.clone());
        let root = work_tree.as_ref().map(|tree| tree.root().clone()).unwrap_or_default();
        Ok(Self {
            place: is_nested.then(|| site.path.display().to_string()),
            work_tree,
            root,
            ..commits
        })
    }
}
