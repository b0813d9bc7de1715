//! Edits, shell changes, two agents, checkpoints, rewinds and undos, against a plain copy.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use gixedit::{Config, Diff, Edit, Engine, Reason, Receipt, Result, Rewind, Undo};

use crate::support::{Node, Scratch, Snapshot};

/// `x` and `x/y` take each other's place.
const PATHS: [&str; 6] = ["a", "b", "d/c", "d/e/f", "x", "x/y"];
const FIELDS: usize = 3;

/// Each field has a line of its own between fixed ones, so it is plain which changes merge.
#[derive(Clone, Copy, Debug, PartialEq)]
struct File {
    fields: [u32; FIELDS],
    is_executable: bool,
}

type Files = BTreeMap<&'static str, File>;

fn line(field: usize, value: u32) -> String {
    format!("field{field} is {value}.")
}

fn node(file: &File) -> Node {
    let lines =
        (0..FIELDS).map(|at| format!("above{at}\n{}\nbelow{at}\n", line(at, file.fields[at])));
    Node::File(if file.is_executable { 0o755 } else { 0o644 }, String::from_iter(lines).into())
}

fn overlaps(a: &str, b: &str) -> bool {
    a == b || a.starts_with(&format!("{b}/")) || b.starts_with(&format!("{a}/"))
}

fn differing(old: &Files, new: &Files) -> Vec<&'static str> {
    PATHS.into_iter().filter(|path| old.get(path) != new.get(path)).collect()
}

struct Operation {
    id: String,
    agent: usize,
    before: Files,
    after: Files,
    undoes: Vec<usize>,
}

impl Operation {
    /// Takes it back in `files`, through any clash. Says whether there was one.
    fn reverse(&self, files: &mut Files) -> bool {
        let (mut clashed, mut returning) = (false, Vec::new());
        for path in differing(&self.before, &self.after) {
            let (before, after) = (self.before.get(path), self.after.get(path));
            let now = after.and_then(|_| files.remove(path));
            match (before, after, now) {
                (Some(&before), Some(after), Some(now)) => {
                    let mut merged = now;
                    for at in (0..FIELDS).filter(|&at| before.fields[at] != after.fields[at]) {
                        merged.fields[at] = before.fields[at];
                        if ![before.fields[at], after.fields[at]].contains(&now.fields[at]) {
                            (clashed, merged.fields) = (true, before.fields);
                        }
                    }
                    if before.is_executable != after.is_executable {
                        merged.is_executable = before.is_executable;
                    }
                    returning.push((path, merged, false));
                }
                _ => {
                    clashed |= after != now.as_ref();
                    returning.extend(before.map(|&file| (path, file, after.is_none())));
                }
            }
        }
        for (path, file, was_deleted) in returning {
            if !(was_deleted && files.get(path).is_some_and(|it| it.fields == file.fields)) {
                clashed |= files.keys().any(|other| overlaps(other, path));
                files.retain(|other, _| !overlaps(other, path));
                files.insert(path, file);
            }
        }
        clashed
    }
}

struct World {
    scratch: Scratch,
    engines: [Engine; 2],
    random: Rng,
    files: Files,
    operations: Vec<Operation>,
    /// Each with the files, and the number of operations before it.
    checkpoints: Vec<(String, Files, usize)>,
    values: std::ops::RangeFrom<u32>,
    /// Which kinds of step had an effect.
    seen: BTreeSet<&'static str>,
}

impl World {
    fn new(seed: u64, scratch: Scratch) -> Self {
        let engines =
            ["ada", "bob"].map(|name| Config::new().agent(name).open(&scratch.root).unwrap());
        let (files, operations, checkpoints, seen) = Default::default();
        let random = Rng::with_seed(seed);
        let mut world = Self {
            scratch,
            engines,
            random,
            files,
            operations,
            checkpoints,
            values: 10_000..,
            seen,
        };
        PATHS.into_iter().for_each(|path| world.shell(path));
        world.checkpoint(0);
        world
    }

    fn path(&mut self) -> &'static str {
        PATHS[self.random.usize(..PATHS.len())]
    }

    fn record(&mut self, agent: usize, receipt: Receipt, before: Files, undoes: Vec<usize>) {
        let paths = Vec::from_iter(receipt.files.iter().map(|file| file.path.as_str()));
        assert_eq!(paths, differing(&before, &self.files));
        let (id, after) = (receipt.id.unwrap(), self.files.clone());
        self.operations.push(Operation { id, agent, before, after, undoes });
    }

    /// Changes a file behind the engines' backs, mostly without changing its size.
    fn shell(&mut self, path: &'static str) {
        let value = self.values.next().unwrap();
        let mut file = self.files.get(path).copied();
        match (&mut file, self.random.usize(..6)) {
            (None, _) => file = Some(File { fields: [value; FIELDS], is_executable: false }),
            (_, 0) => file = None,
            (Some(file), 1) => file.is_executable ^= true,
            (Some(file), _) => file.fields[self.random.usize(..FIELDS)] = value,
        }
        let root = &self.scratch.root;
        for (other, _) in self.files.extract_if(.., |other, _| overlaps(other, path)) {
            if other != path || file.is_none() {
                fs::remove_file(root.join(other)).unwrap();
            }
        }
        let _ = fs::remove_dir(root.join(path));
        file.iter().for_each(|file| self.scratch.put(path, &node(file)));
        self.files.extend(file.map(|file| (path, file)));
    }

    fn edit(&mut self, agent: usize, path: &'static str, field: usize) {
        let (before, value) = (self.files.clone(), self.values.next().unwrap());
        let Some(file) = self.files.get_mut(path) else { return };
        let old = std::mem::replace(&mut file.fields[field], value);
        let edit = Edit::replace(path, line(field, old), line(field, value));
        let receipt = self.engines[agent].apply(&edit.into()).unwrap();
        self.record(agent, receipt, before, Vec::new());
    }

    /// The other agent edits one more file meanwhile, before or after the command changes it too.
    fn run(&mut self, agent: usize) {
        let run = self.engines[agent].begin_run(None).unwrap();
        let (mut before, shared) = (self.files.clone(), PATHS[self.random.usize(..4)]);
        for path in [self.path(), self.path()].into_iter().filter(|&path| path != shared) {
            self.shell(path);
        }
        let theirs_at = self.random.usize(..2);
        for turn in 0..2 {
            let Some(file) = self.files.get_mut(shared) else { break };
            if turn == theirs_at {
                self.edit(1 - agent, shared, 0);
                before.get_mut(shared).unwrap().fields[0] = self.files[shared].fields[0];
            } else {
                file.fields[2] = self.values.next().unwrap();
                self.scratch.put(shared, &node(file));
            }
        }
        let receipt = run.finish().unwrap();
        assert_eq!(receipt.warnings, [""; 0]);
        self.record(agent, receipt, before, Vec::new());
    }

    fn checkpoint(&mut self, agent: usize) {
        let taken = self.engines[agent].checkpoint(None).unwrap();
        assert_eq!((taken.files, taken.warnings), (self.files.len(), Vec::new()));
        self.checkpoints.push((taken.id, self.files.clone(), self.operations.len()));
    }

    fn some_checkpoint(&mut self) -> (String, Files, usize) {
        let count = self.checkpoints.len();
        self.checkpoints[self.random.usize(count.saturating_sub(3)..count)].clone()
    }

    fn rewind(&mut self, agent: usize) {
        let ((id, then, _), (other_id, other, _)) =
            (self.some_checkpoint(), self.some_checkpoint());
        for (to, files) in [(None, &self.files), (Some(other_id), &other)] {
            let mut diff = Diff::new().with_revision(&id);
            diff.to = to;
            let changes = self.engines[agent].diff(&diff).unwrap().files;
            assert_eq!(Vec::from_iter(changes.iter().map(|it| &*it.path)), differing(&then, files));
        }
        let (before, only) = (self.files.clone(), self.random.choice(["*", "d/**"]).unwrap());
        let is_meant = |path: &str| only == "*" || path.starts_with("d/");
        self.files.retain(|path, _| !is_meant(path));
        self.files.extend(then.into_iter().filter(|(path, _)| is_meant(path)));
        let receipt = self.engines[agent].rewind(&Rewind::new(id).with_paths(vec![only.into()]));
        self.record(agent, receipt.unwrap(), before, Vec::new());
    }

    fn is_undone(&self, at: usize) -> bool {
        let undo = self.operations.iter().rposition(|it| it.undoes.contains(&at));
        undo.is_some_and(|undo| !self.is_undone(undo))
    }

    fn undo(&mut self, agent: usize) {
        let changes = |it: &Operation| it.before != it.after;
        let (count, undo) =
            (self.operations.len(), Undo::default().with_force(self.random.u8(..3) == 0));
        let (kind, undo, chosen): (_, _, Vec<usize>) = match self.random.usize(..4) {
            0 if count > 0 => {
                let at = self.random.usize(count.saturating_sub(6)..count);
                if self.is_undone(at) {
                    return;
                }
                ("undo by id", undo.with_id(&self.operations[at].id), vec![at])
            }
            1 => {
                let (id, _, start) = self.some_checkpoint();
                let (mut chosen, mut cancelled) = (Vec::new(), Vec::new());
                for at in (start..count).rev() {
                    let it = &self.operations[at];
                    let is_own = |&at: &usize| at >= start && self.operations[at].agent == agent;
                    let cancels = !it.undoes.is_empty() && it.undoes.iter().all(is_own);
                    match cancelled.contains(&at) {
                        true => {}
                        false if it.agent != agent || cancels => cancelled.extend(&it.undoes),
                        false => chosen.extend(changes(it).then_some(at)),
                    }
                }
                ("undo since", undo.with_since(id), chosen)
            }
            _ => {
                let newest = (0..count).rfind(|&at| {
                    let it = &self.operations[at];
                    it.agent == agent && it.undoes.is_empty() && changes(it) && !self.is_undone(at)
                });
                ("undo", undo, newest.into_iter().collect())
            }
        };
        let mut files = self.files.clone();
        let clashes = chosen.iter().filter(|&&at| self.operations[at].reverse(&mut files)).count();
        let result: Result<Receipt> = self.engines[agent].undo_with(&undo);
        if chosen.is_empty() || (clashes > 0 && !undo.force) {
            let reason = if clashes > 0 { Reason::UndoConflict } else { Reason::NoOperation };
            assert_eq!(result.map_err(|error| error.reason()), Err(reason), "{undo:?}");
            self.seen.insert("refusal");
            return;
        }
        let receipt = result.unwrap();
        let undone = Vec::from_iter(receipt.undoes.iter().chain(&receipt.also_undoes));
        assert_eq!(undone, Vec::from_iter(chosen.iter().map(|&at| &self.operations[at].id)));
        self.seen.insert(if clashes > 0 { "force" } else { kind });
        let before = std::mem::replace(&mut self.files, files);
        self.record(agent, receipt, before, chosen);
    }

    fn step(&mut self) {
        let (agent, path, field) =
            (self.random.usize(..2), self.path(), self.random.usize(..FIELDS));
        match self.random.usize(..16) {
            0..4 => self.edit(agent, path, field),
            4..6 => self.shell(path),
            6 | 7 => self.run(agent),
            8 => self.checkpoint(agent),
            9 => self.rewind(agent),
            _ => self.undo(agent),
        }
        let copy = self.files.iter().map(|(path, file)| (path.to_string(), node(file)));
        assert_eq!(self.scratch.snapshot(), Snapshot::from_iter(copy));
    }
}

#[test]
fn the_tree_equals_a_plain_copy_after_every_step() {
    let seeds = std::env::var("MODEL_SEEDS").map_or(4, |it| it.parse().unwrap());
    let mut seen = BTreeSet::new();
    for seed in 0..seeds {
        let is_repository = seed % 2 == 1;
        let mut world =
            World::new(seed, if is_repository { Scratch::repository(&[]) } else { Scratch::new() });
        for step in 0..100 {
            println!("seed {seed}, step {step}");
            if is_repository && step % 40 == 0 {
                world.scratch.git(&["add", "-A"]);
                world.scratch.git(&["commit", "-qm", "Step", "--allow-empty"]);
            }
            world.step();
        }
        seen.extend(world.seen);
    }
    assert_eq!(Vec::from_iter(seen), ["force", "refusal", "undo", "undo by id", "undo since"]);
}
