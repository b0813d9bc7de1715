//! Files on disk: the preview, and a whole edit beside the least that any tool must do.

#![allow(clippy::unwrap_used, missing_docs, reason = "a wrong answer should stop the run")]

mod common;

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use criterion::{Criterion, criterion_group, criterion_main};
use gixedit::{Edit, Engine, PREVIEW_LINES, preview};

use common::{SIZES, TARGET, is_measuring, print_ratio, source, timed};

fn previews(c: &mut Criterion) {
    let folder = tempfile::tempdir().unwrap();
    // A run that only checks answers has no use for a gigabyte.
    let scale = if is_measuring() { 1_000_000 } else { 1000 };
    let files = [
        ("1KB", source(1000, ""), 1),
        ("1GB", source(scale, ""), 1000),
        ("100MB_line", "x".repeat(scale), 100),
    ];
    for (name, block, repeats) in files {
        let path = folder.path().join(name);
        let run = || preview(File::open(&path).unwrap(), PREVIEW_LINES).unwrap();
        c.bench_function(&format!("preview/{name}"), |b| {
            if !path.exists() {
                let mut file = File::create(&path).unwrap();
                (0..repeats).for_each(|_| file.write_all(block.as_bytes()).unwrap());
                file.sync_all().unwrap();
            }
            assert!(run().starts_with(&format!("  1: {}", &block[..20])));
            b.iter(run);
        });
    }
}

/// A file whose one number counts up, so that every edit makes a version that is new to the
/// journal.
struct Counter {
    path: PathBuf,
    count: usize,
    size: usize,
}

impl Counter {
    fn new(folder: &Path, name: &str, size: usize) -> Self {
        let path = folder.join(name);
        fs::write(&path, source(size, TARGET)).unwrap();
        Self { path, count: 30, size }
    }

    /// The old and the new text of the next edit.
    fn advance(&mut self) -> [String; 2] {
        self.count += 1;
        [self.count - 1, self.count].map(|count| TARGET.replace("30", &count.to_string()))
    }

    /// Reads, scans for a unique match, writes a temporary file and renames it.
    fn floor(&mut self) {
        let ([old, new], bytes) = (&self.advance(), fs::read(&self.path).unwrap());
        let mut places = memchr::memmem::find_iter(&bytes, old);
        let (at, None) = (places.next().unwrap(), places.next()) else { panic!("ambiguous") };
        let temporary = self.path.with_extension("tmp");
        let mut file = File::create(&temporary).unwrap();
        [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]]
            .iter()
            .for_each(|piece| file.write_all(piece).unwrap());
        drop(file);
        fs::rename(temporary, &self.path).unwrap();
    }

    fn edit(&mut self, engine: &Engine) {
        let [old, new] = self.advance();
        let receipt =
            engine.apply(&Edit::replace(self.path.to_str().unwrap(), old, new).into()).unwrap();
        assert_eq!((receipt.files[0].added, receipt.files[0].removed), (1, 1));
    }

    fn check(&self) {
        assert!(
            fs::read_to_string(&self.path).unwrap()
                == source(self.size, &TARGET.replace("30", &self.count.to_string()))
        );
    }
}

fn whole_edits(c: &mut Criterion) {
    for (name, size) in SIZES {
        let folder = tempfile::tempdir().unwrap();
        let engine = Engine::open(folder.path()).unwrap();
        let [mut ours, mut floor] =
            ["ours", "floor"].map(|file| Counter::new(folder.path(), file, size));
        c.bench_function(&format!("edit/floor/{name}"), |b| b.iter(|| floor.floor()));
        c.bench_function(&format!("edit/gixedit/{name}"), |b| b.iter(|| ours.edit(&engine)));
        print_ratio(
            &format!("edit_to_floor/{name}"),
            201,
            || timed(|| ours.edit(&engine)),
            || timed(|| floor.floor()),
        );
        // After the floor has changed it, the file is new to the journal, which must keep a copy.
        let first_edit = || {
            ours.floor();
            timed(|| ours.edit(&engine))
        };
        print_ratio(&format!("first_edit_to_floor/{name}"), 101, first_edit, || {
            timed(|| floor.floor())
        });
        ours.check();
        floor.check();
    }
}

criterion_group! {
    name = benches;
    config = common::criterion();
    targets = previews, whole_edits
}
criterion_main!(benches);
