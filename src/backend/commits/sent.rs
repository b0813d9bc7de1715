//! The operations that were sent from a work tree to stores of commits, for that tree's own log.

use std::sync::Arc;

use super::Commits;
use super::address::Address;
use super::notes::{Note, Notes};
use super::recorded::CommitRecord;
use super::tree::Reader;
use crate::backend::journaled::Journaled;
use crate::backend::{FileDiff, Logged};
use crate::{LoggedFile, Operation, Result};

struct Sent<'a>(Note, &'a Arc<Journaled>);

/// The operations that were sent from `local`, newest first.
pub(crate) fn operations(
    local: &Arc<Journaled>,
) -> Result<impl Iterator<Item = Box<dyn Logged + '_>>> {
    Ok(Notes::read(local)?.newest_first().map(move |note| Box::new(Sent(note, local)) as _))
}

/// Where the operation with this id went, if it went to an address.
pub(crate) fn address_of(local: &Journaled, id: &str) -> Result<Option<Address>> {
    Ok(Notes::read(local)?.having("id", id).next().as_ref().and_then(address_in))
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

impl Logged for Sent<'_> {
    fn operation(&self) -> Operation {
        Operation { files: Vec::new(), ..self.0.operation.clone() }
    }

    fn is_undone(&self) -> Result<bool> {
        Ok(self.0.operation.undone)
    }

    fn files(&self) -> Result<Vec<LoggedFile>> {
        Ok(self.0.operation.files.clone())
    }

    /// A forge is not asked.
    fn diffs(&self) -> Result<Option<Vec<FileDiff>>> {
        let Self(note, local) = self;
        let address = address_in(note).filter(|address| !address.scheme.is_forge());
        let Some(commits) = address.and_then(|it| Commits::open(&it, local).ok()) else {
            return Ok(None);
        };
        let record =
            CommitRecord::new(Reader::new(&commits), commits.commit_of(note), Some(note.clone()));
        Ok(record.and_then(|record| record.diffs().ok()?))
    }
}
