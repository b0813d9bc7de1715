//! Branches, pull requests and forges.

mod branch;
mod conformance;
mod doctor;
mod faults;
mod gitea;
mod gitea_server;
mod github;
mod github_server;
mod openapi;
mod pr;
mod routes;
mod server;
mod uploads;

use std::ops::Deref;
use std::path::Path;

use serde_json::Value;

use crate::support::{Scratch, feed, git};

const TOKEN: &str = "token-of-the-tests";

/// A repository with an identity and one commit.
struct Repository(Scratch);

impl Repository {
    fn with(files: &[(&str, &str)]) -> Self {
        Self::made_by(&[], files)
    }

    fn made_by(init_options: &[&str], files: &[(&str, &str)]) -> Self {
        let repository = Self(Scratch::with(files));
        repository.git(&[&["init", "-q", "-b", "main"], init_options].concat());
        give_identity(&repository.root);
        repository.commit_all();
        repository
    }

    fn commit_all(&self) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", "By hand"]);
    }

    /// A bare clone, with no state of gixedit's.
    fn bare_clone(&self) -> Self {
        let clone = Self(Scratch::new());
        clone.git(&["clone", "-q", "--bare", self.root.to_str().unwrap(), "."]);
        give_identity(&clone.root);
        clone
    }

    /// What git prints for a command line without quotes, less the last line end.
    fn ask(&self, command: &str) -> String {
        let printed = self.git(&Vec::from_iter(command.split(' ')));
        String::from_utf8(printed).unwrap().trim_end_matches('\n').to_owned()
    }

    fn assert_sound(&self) {
        self.git(&["fsck", "--strict", "--no-dangling"]);
    }

    fn done(&self, args: &[&str], stdin: impl ToString) -> Value {
        done(self.json(args, stdin.to_string()))
    }

    fn refusal(&self, args: &[&str], stdin: impl ToString) -> String {
        reason(&self.json(args, stdin.to_string())).to_owned()
    }
}

impl Deref for Repository {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

fn give_identity(repository: &Path) {
    let settings = [
        ("user.name", "Test"),
        ("user.email", "test@example.invalid"),
        ("commit.gpgSign", "false"),
    ];
    for (key, value) in settings {
        git(repository, &["config", key, value], b"");
    }
}

#[track_caller]
fn done((status, reply): (i32, Value)) -> Value {
    assert_eq!(status, 0, "{reply}");
    reply
}

#[track_caller]
fn reason((_, reply): &(i32, Value)) -> &str {
    reply["data"]["reason"].as_str().unwrap_or_else(|| panic!("not refused: {reply}"))
}

/// Runs the binary with more in its environment. No token may show in what it prints.
fn run_with(
    scratch: &Scratch,
    variables: &[(&str, &str)],
    args: &[&str],
    stdin: impl ToString,
) -> (i32, Value) {
    let mut command = scratch.command(&[args, &["--json"]].concat());
    command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CONFIG_GLOBAL", "/dev/null");
    let output = feed(command.envs(variables.iter().copied()), stdin.to_string().as_bytes());
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let mut tokens = variables.iter().filter(|(name, _)| name.ends_with("_TOKEN"));
    assert!(tokens.all(|(_, token)| !printed.contains(token)), "{printed}");
    (output.status.code().unwrap(), serde_json::from_str(&printed).expect(&printed))
}

/// A machine with no clone and no state, which knows one forge.
struct Bot {
    home: Scratch,
    api_url: String,
    /// `github:OWNER/REPO` or `gitea:OWNER/REPO`.
    repository: String,
    token: String,
}

impl Bot {
    fn new(api_url: &str, repository: &str, token: &str) -> Self {
        let (api_url, repository, token) = (api_url.into(), repository.into(), token.into());
        Self { home: Scratch::new(), api_url, repository, token }
    }

    fn through(&self, api_url: &str) -> Self {
        Self::new(api_url, &self.repository, &self.token)
    }

    fn on_a_fresh_machine(&self) -> Self {
        self.through(&self.api_url)
    }

    fn run(&self, branch: &str, args: &[&str], stdin: impl ToString) -> (i32, Value) {
        let target = format!("{}@{branch}", self.repository);
        self.run_plain(&[args, &["--target", &target, "--api-url", &self.api_url]].concat(), stdin)
    }

    fn run_plain(&self, args: &[&str], stdin: impl ToString) -> (i32, Value) {
        let variables = ["GITHUB_TOKEN", "GITEA_TOKEN"].map(|name| (name, &*self.token));
        run_with(&self.home, &variables, args, stdin)
    }

    fn assert_conforms(&self, branch: &str) {
        let address: gixedit::target::Address =
            format!("{}@{branch}", self.repository).parse().unwrap();
        let address = address.api_url(&self.api_url).token(&self.token);
        let open = |config: gixedit::Config| config.in_memory::<&str, &str>([])?.at(&address);
        assert_eq!(gixedit::target::conformance::check(open), []);
    }
}

fn append(path: &str, line: &str) -> Value {
    serde_json::json!({"op": "append", "path": path, "new": line})
}
