//! The examples and links in the manual, and the command line's promised surface.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use regex::Regex;

use crate::support::{Scratch, feed, files_below, project_path};

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let top = ["README.md", "CONTRIBUTING.md", "corpus/README.md"].map(project_path);
    let paths = files_below(&project_path("docs")).into_iter().chain(top);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
}

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    let fence = format!("\n```{language}\n");
    let after_fences = page.split(&fence).skip(1);
    after_fences.map(|rest| &rest[..rest.find("\n```").unwrap() + 1]).collect()
}

#[test]
fn each_formats_example_applies() {
    let greeter = "class Greeter:\n    def greet(self):\n        print(\"hi\")\n";
    for (page, format, language, text) in [
        ("formats/blocks", "blocks", "text", "x = 1\n"),
        ("formats/diff", "diff", "diff", "x = 1\ny = 2\n"),
        ("formats/json", "json", "json", "x = 1\n"),
        ("formats/patch", "patch", "text", greeter),
        ("requests", "json", "json", "x = 1\n"),
    ] {
        let page = fs::read_to_string(project_path(&format!("docs/{page}.md"))).unwrap();
        let files = ["a.py", "src/a.py", "src/a.rs", "old.txt"].map(|path| (path, text));
        let (status, reply) =
            Scratch::with(&files).json(&["apply", "--format", format], blocks(&page, language)[0]);
        assert!(status == 0 && reply["files"][0]["added"].is_u64(), "{reply}");
    }
}

/// Those that name a forge or publish would reach out of this machine, so they are left out.
#[test]
fn the_commands_run() {
    let binary = PathBuf::from(env!("CARGO_BIN_EXE_gixedit"));
    let path = format!("{}:{}", binary.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for (name, page) in pages() {
        let scratch = Scratch::repository(&[("a.py", "x = 1\n")]);
        scratch.write("reply.md", "a.py\n<<<<<<< SEARCH\nx = 1\n=======\nx = 2\n>>>>>>> REPLACE\n");
        scratch.git(&["add", "."]);
        scratch.git(&["commit", "-qm", "Start"]);
        scratch.git(&["clone", "-q", ".", "service"]);
        scratch.write(".gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n");
        let is_local = |line: &&str| {
            line.starts_with("gixedit ")
                && !["--publish", "github:", "gitea:"].iter().any(|word| line.contains(word))
        };
        for line in blocks(&page, "sh").into_iter().flat_map(str::lines).filter(is_local) {
            let mut shell = Command::new("sh");
            shell.args(["-c", line]).current_dir(&scratch.root).env_clear();
            let output = feed(shell.env("PATH", &path).env("HOME", &scratch.root), b"");
            let is_to_fail = line.contains("# refused");
            assert_eq!(output.status.success(), !is_to_fail, "{name:?}: {line}: {output:?}");
            count += 1;
        }
    }
    assert!(count >= 10);
}

/// The examples and the doc tests run, so code that they hold is known to work.
#[test]
fn the_rust_is_taken_from_an_example_or_a_doc_test() {
    let sources = ["examples", "src"].into_iter().flat_map(|top| files_below(&project_path(top)));
    let bare = |text: &str| {
        String::from_iter(text.lines().map(|line| line.trim_start_matches([' ', '/', '!'])))
    };
    let sources: Vec<String> =
        sources.map(|path| bare(&fs::read_to_string(path).unwrap())).collect();
    let all: Vec<_> = pages()
        .flat_map(|(_, page)| Vec::from_iter(blocks(&page, "rust").into_iter().map(bare)))
        .collect();
    assert!(all.len() >= 3);
    for block in all {
        assert!(sources.iter().any(|source| source.contains(&block)), "{block}");
    }
}

#[test]
fn every_link_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let to =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            let has = |wanted: regex::Match<'_>| {
                let text = fs::read_to_string(&to).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            assert!(to.exists() && found.get(2).is_none_or(has), "{path:?}: {}", &found[0]);
        }
    }
}

/// A line that goes from the list breaks users. A new command or flag adds one.
#[test]
fn the_commands_and_flags_are_those_that_were_promised() {
    let scratch = Scratch::new();
    let in_help = |args: &[&str], pattern: &str| {
        let help = String::from_utf8(scratch.run(&[args, &["-h"]].concat(), "").stdout).unwrap();
        let found = Regex::new(pattern).unwrap();
        Vec::from_iter(found.captures_iter(&help).map(|found| found[1].to_owned()))
    };
    let flags = r"(?m)^ {2,6}((?:-\w, )?--?[\w-]+)";
    let (global, mut listed) = (in_help(&[], flags), String::new());
    listed.extend(global.iter().map(|flag| format!("{flag}\n")));
    for command in in_help(&[], r"(?m)^  ([a-z]+)  ").iter().filter(|name| *name != "help") {
        let own = in_help(&[command], flags).into_iter().filter(|flag| !global.contains(flag));
        listed += &format!("{command}\n");
        listed.extend(own.map(|flag| format!("{command} {flag}\n")));
    }
    let promised = fs::read_to_string(project_path("corpus/api/commands.txt")).unwrap();
    assert!(listed == promised, "corpus/api/commands.txt would be:\n{listed}");

    let generated = |args: &[&str]| String::from_utf8(scratch.run(args, "").stdout).unwrap();
    let (page, script) =
        (generated(&["man"]).replace("\\-", "-"), generated(&["completions", "bash"]));
    for word in listed.split([' ', ',', '\n']) {
        assert!(page.contains(word) && script.contains(word), "{word}");
    }
}
