//! Converts between a blob and its file, as the attributes and git's config say.

use std::io::Read;

use gix::ObjectId;
use gix::attrs::search::Outcome;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::filter::plumbing::driver::apply::Delay;
use gix::filter::plumbing::pipeline::convert::to_worktree::{Options, UnknownEncoding};
use gix::filter::plumbing::pipeline::{CrlfRoundTripCheck, convert::ToGitOutcome};
use gix::objs::Find;
use gix::worktree::stack::state::attributes::Source;

use super::{Index, Repo, git_error};
use crate::error::refuse;
use crate::{Reason, Result, ToolError};

pub(super) const ATTRIBUTES: &str = ".gitattributes";

/// The blob of each `.gitattributes` file that is not, or not only, to be read from the work tree.
pub(crate) type AttributeFiles = Vec<(BString, ObjectId)>;

pub(super) fn attribute_files(index: &Index) -> AttributeFiles {
    let entries = index.named(ATTRIBUTES).map(|at| (index.path(at).to_owned(), index.entry(at)));
    // During a conflict, git reads our side.
    let usable = entries.filter(|(_, entry)| entry.object.is_file() && entry.stage % 2 == 0);
    usable.map(|(path, entry)| (path, entry.object.id)).collect()
}

pub(crate) struct Filters<'r> {
    repo: &'r Repo,
    pipeline: gix::filter::plumbing::Pipeline,
    stack: gix::worktree::Stack,
    /// The names of the filters that would start a program which the host does not allow.
    forbidden: Vec<BString>,
    filter: Outcome,
}

impl<'r> Filters<'r> {
    /// For reading files: the work tree's attributes come before `files`.
    pub fn for_reading(repo: &'r Repo, files: &AttributeFiles) -> Result<Self> {
        Self::new(repo, files, Source::WorktreeThenIdMapping)
    }

    /// For writing files: `files` come before the work tree's attributes.
    pub fn for_writing(repo: &'r Repo, files: &AttributeFiles) -> Result<Self> {
        Self::new(repo, files, Source::IdMappingThenWorktree)
    }

    fn new(repo: &'r Repo, files: &AttributeFiles, source: Source) -> Result<Self> {
        let build = || {
            let stack = attribute_stack(&repo.gix, files, source)?;
            let filter = stack.selected_attribute_matches(["filter"]);
            let (mut pipeline, stack) =
                gix::filter::Pipeline::new(&repo.gix, stack.detach())?.into_parts();
            let options = pipeline.options_mut();
            options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
            let drivers = options.drivers.iter().filter(|_| !repo.allow_programs);
            let forbidden = drivers.map(|driver| driver.name.clone()).collect();
            Ok(Self { repo, pipeline, stack, forbidden, filter })
        };
        build().map_err(git_error("read the attributes"))
    }

    /// The file for a blob, or `None` if that is the blob's own bytes.
    pub fn file_for(&mut self, path: &BStr, blob: &[u8]) -> Result<Option<Vec<u8>>> {
        self.convert(path, |filters| filters.smudge(path, blob))
    }

    fn smudge(&mut self, path: &BStr, blob: &[u8]) -> Result<Option<Vec<u8>>> {
        let found = self.stack.at_entry(path, None, &Objects(self.repo)).map_err(failure(path))?;
        let options =
            Options { can_delay: Delay::Forbid, unknown_encoding: UnknownEncoding::Ignore };
        let mut attributes = |_: &BStr, out: &mut Outcome| _ = found.matching_attributes(out);
        let converted = self.pipeline.convert_to_worktree(blob, path, &mut attributes, options);
        let converted = converted.map_err(unsupported(path))?;
        converted.is_changed().then(|| read_all(converted, path)).transpose()
    }

    /// The blob for a file, or `None` if that is the file's own bytes. Line ends are left alone in
    /// a file whose `staged` blob has CRs, where the attributes leave it open.
    pub fn blob_for(
        &mut self,
        path: &BStr,
        file: &[u8],
        staged: Option<ObjectId>,
    ) -> Result<Option<Vec<u8>>> {
        self.convert(path, |filters| filters.clean(path, file, staged))
    }

    fn clean(
        &mut self,
        path: &BStr,
        file: &[u8],
        staged: Option<ObjectId>,
    ) -> Result<Option<Vec<u8>>> {
        let objects = Objects(self.repo);
        let found = self.stack.at_entry(path, None, &objects).map_err(failure(path))?;
        let native = gix::path::from_bstr(path).map_err(unsupported(path))?;
        let converted = self.pipeline.convert_to_git(
            file,
            &native,
            &mut |_, out| _ = found.matching_attributes(out),
            &mut |buffer| {
                staged.map_or(Ok(None), |id| Ok(objects.try_find(&id, buffer)?.map(drop)))
            },
        );
        match converted.map_err(unsupported(path))? {
            ToGitOutcome::Unchanged(_) => Ok(None),
            converted => read_all(converted, path).map(Some),
        }
    }

    /// As git does, it goes on without a filter that fails, unless that is required.
    fn convert<T>(&mut self, path: &BStr, convert: impl Fn(&mut Self) -> Result<T>) -> Result<T> {
        self.check_program(path)?;
        convert(self).or_else(|_| {
            let all = self.pipeline.options_mut().drivers.clone();
            self.pipeline.options_mut().drivers.retain(|driver| driver.required);
            let converted = convert(self);
            self.pipeline.options_mut().drivers = all;
            converted
        })
    }

    fn check_program(&mut self, path: &BStr) -> Result<()> {
        if self.forbidden.is_empty() {
            return Ok(());
        }
        let found = self.stack.at_entry(path, None, &Objects(self.repo)).map_err(failure(path))?;
        found.matching_attributes(&mut self.filter);
        let is_named = |name: &&BString| {
            self.filter
                .iter_selected()
                .any(|found| found.assignment.state.as_bstr() == Some(name.as_ref()))
        };
        if let Some(name) = self.forbidden.iter().find(is_named) {
            refuse!(Denied, "{path} needs the filter {name}, and the host lets no filter run");
        }
        Ok(())
    }
}

/// The attributes from `files` and the work tree, or else only from the tree that `attr.tree` names.
pub(super) fn attribute_stack<'r>(
    repo: &'r gix::Repository,
    files: &[(BString, ObjectId)],
    source: Source,
) -> gix::Result<gix::AttributeStack<'r>> {
    let named_tree = || {
        let name = repo.config_snapshot().string("attr.tree")?;
        let tree =
            repo.rev_parse_single(name.as_bstr()).ok()?.object().ok()?.peel_to_tree().ok()?;
        repo.index_from_tree(&tree.id).ok()
    };
    match named_tree() {
        Some(index) => repo.attributes_only(&index, Source::IdMapping),
        None => repo.attributes_only(&as_index(repo, files), source),
    }
}

/// gix takes such files from an index, so this makes one that holds nothing else.
fn as_index(repo: &gix::Repository, files: &[(BString, ObjectId)]) -> gix::index::State {
    use gix::index::entry::{Flags, Mode, Stat};
    let mut index = gix::index::State::new(repo.object_hash());
    for (path, id) in files {
        index.dangerously_push_entry(
            Stat::default(),
            *id,
            Flags::empty(),
            Mode::FILE,
            path.as_ref(),
        );
    }
    index.sort_entries();
    index
}

/// The repository's objects and the empty blob, which stands for a file that is about to go.
struct Objects<'r>(&'r Repo);

impl Find for Objects<'_> {
    fn try_find<'a>(
        &self,
        id: &gix::oid,
        buffer: &'a mut Vec<u8>,
    ) -> gix::Result<Option<gix::objs::Data<'a>>> {
        if id.is_empty_blob() {
            buffer.clear();
            return Ok(Some(gix::objs::Data::new(buffer, gix::objs::Kind::Blob, id.kind())));
        }
        self.0.gix.objects.try_find(id, buffer)
    }
}

fn read_all(mut converted: impl Read, path: &BStr) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    converted.read_to_end(&mut bytes).map_err(gix::Error::from_error).map_err(unsupported(path))?;
    Ok(bytes)
}

fn failure(path: &BStr) -> impl FnOnce(std::io::Error) -> ToolError {
    move |error| unsupported(path)(gix::Error::from_error(error))
}

/// A filter that fails or is not installed leaves no safe way to go on.
fn unsupported(path: &BStr) -> impl FnOnce(gix::Error) -> ToolError {
    move |error| {
        let error = git_error(format_args!("convert {path} as its attributes say"))(error);
        ToolError::new(Reason::Unsupported, error.message()).with_path(path.to_string())
    }
}
