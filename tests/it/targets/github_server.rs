//! The part of GitHub's REST API that a target needs, over a real repository, `owner/name`.
//!
//! The `openapi` test holds it to the API's published description. It has never been compared with
//! github.com. Its pages are small, so that every list has several.

use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::server::{Request, Response, Server};
use super::{Bot, Repository, TOKEN};
use crate::support::{feed, git};

const PAGE: usize = 7;
const WRITES_PER_MINUTE: usize = 80;
/// These two are what users measure, and are not documented.
const MAX_TREE_CALL: usize = 2_500_000;
const MAX_BLOB: usize = 40 << 20;

/// What a test may change while the server runs.
pub struct Rules {
    pub writes_left: usize,
    pub max_blob: usize,
    pub has_workflow_scope: bool,
    /// What a branch's protection refuses its update with.
    pub protection: Option<&'static str>,
}

pub struct GitHub {
    pub server: Server,
    pub repository: Arc<Repository>,
    rules: Arc<Mutex<Rules>>,
}

impl GitHub {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repository = Arc::new(Repository::with(files));
        let rules = Arc::new(Mutex::new(Rules {
            writes_left: WRITES_PER_MINUTE,
            max_blob: MAX_BLOB,
            has_workflow_scope: true,
            protection: None,
        }));
        let api = Api { repository: repository.clone(), pulls: Vec::new(), rules: rules.clone() };
        let api = Mutex::new(api);
        Self {
            rules,
            server: Server::start(move |request| Some(api.lock().unwrap().answer(request))),
            repository,
        }
    }

    pub fn rules(&self) -> MutexGuard<'_, Rules> {
        self.rules.lock().unwrap()
    }

    /// Lifts the rate limit, for a test that stands for many minutes of use.
    pub fn unlimited(self) -> Self {
        self.rules().writes_left = usize::MAX;
        self
    }

    pub fn bot(&self) -> Bot {
        Bot::new(&self.server.url, "github:owner/name", TOKEN)
    }

    pub fn commits(&self) -> usize {
        self.repository.ask("rev-list --count main").parse().unwrap()
    }
}

struct Api {
    repository: Arc<Repository>,
    pulls: Vec<Value>,
    rules: Arc<Mutex<Rules>>,
}

fn refusal(status: u16, message: &str) -> Response {
    Response::new(status, json!({"message": message}))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

fn decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let first = parts.next().unwrap().as_bytes().to_vec();
    let rest = parts.flat_map(|part| [hex::decode(&part[..2]).unwrap(), part[2..].into()]);
    String::from_utf8(std::iter::once(first).chain(rest).flatten().collect()).unwrap()
}

impl Api {
    fn answer(&mut self, request: &Request) -> Response {
        if !request.headers.contains_key("user-agent") {
            return refusal(403, "Request forbidden by administrative rules");
        }
        if request.headers.get("authorization") != Some(&format!("Bearer {TOKEN}")) {
            return refusal(401, "Bad credentials");
        }
        let answer = self.enforce_rules(request).or_else(|| self.route(request));
        answer.unwrap_or_else(|| refusal(404, "Not Found"))
    }

    fn enforce_rules(&self, request: &Request) -> Option<Response> {
        let mut rules = self.rules.lock().unwrap();
        if request.method == "GET" {
            return None;
        }
        let Some(left) = rules.writes_left.checked_sub(1) else {
            let limit = refusal(403, "You have exceeded a secondary rate limit.");
            return Some(limit.with("Retry-After", "60"));
        };
        rules.writes_left = left;
        let too_large = || Some(refusal(422, "Sorry, your input was too large to process."));
        let has_workflow = || String::from_utf8_lossy(&request.body).contains(".github/workflows/");
        match request.path.split_once("/git/")?.1 {
            "blobs" if request.body.len() / 4 * 3 > rules.max_blob => too_large(),
            "trees" if request.body.len() > MAX_TREE_CALL => too_large(),
            "trees" if !rules.has_workflow_scope && has_workflow() => {
                Some(refusal(404, "Not Found"))
            }
            path if path.starts_with("refs") => rules.protection.map(|words| refusal(422, words)),
            _ => None,
        }
    }

    fn route(&mut self, request: &Request) -> Option<Response> {
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        let (path, body) = (decoded(path.strip_prefix("/repos/owner/name")?), request.json());
        let parameter = |name: &str| {
            query.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
        };
        let skipped = (parameter("page").map_or(1, |page| page.parse().unwrap()) - 1) * PAGE;
        let ok = |body| Some(Response::new(200, body));
        let created = |sha: String| Some(Response::new(201, json!({"sha": sha})));
        match (&*request.method, &path.splitn(4, '/').skip(1).collect::<Vec<_>>()[..]) {
            ("GET", []) => ok(json!({"default_branch": "main"})),
            ("GET", ["git", "ref", name]) => ok(self.reference(name)?),
            ("GET", ["git", "commits", sha]) => {
                ok(self.commits(&[&self.of_type(sha, "commit")?, "-1"]).pop()?)
            }
            ("GET", ["git", "trees", sha]) => ok(self.tree(&self.of_type(sha, "tree")?)),
            ("GET", ["git", "blobs", sha]) => {
                let bytes = self.repository.git(&["cat-file", "blob", &self.of_type(sha, "blob")?]);
                let lines = bytes.chunks(45).map(|line| BASE64_STANDARD.encode(line) + "\n");
                ok(json!({"sha": sha, "encoding": "base64", "content": lines.collect::<String>()}))
            }
            ("GET", ["commits"]) => {
                let range = [parameter("sha")?, &format!("--skip={skipped}"), &format!("-{PAGE}")];
                let listed = |it: Value| {
                    let details = json!({"tree": it["tree"], "committer": it["committer"], "message": it["message"]});
                    json!({"sha": it["sha"], "parents": it["parents"], "commit": details})
                };
                ok(self.commits(&range).into_iter().map(listed).collect())
            }
            ("GET", ["commits", name]) => {
                match self.try_git(&["rev-parse", "--verify", &format!("{name}^{{commit}}")]) {
                    Some(sha) => ok(json!({"sha": sha})),
                    None => Some(refusal(422, "No commit found")),
                }
            }
            ("GET", ["pulls"]) => ok(self.pulls.iter().skip(skipped).take(PAGE).cloned().collect()),
            ("POST", ["git", "blobs"]) if body["encoding"] == "base64" => {
                created(self.blob(&BASE64_STANDARD.decode(text(&body["content"])).unwrap()))
            }
            ("POST", ["git", "trees"]) => {
                self.new_tree(&body).map_or(Some(refusal(422, "Validation Failed")), created)
            }
            ("POST", ["git", "commits"]) => {
                let args = ["commit-tree", text(&body["tree"]), "-p", text(&body["parents"][0])];
                created(self.fed(&args, text(&body["message"]).as_bytes()))
            }
            ("POST", ["git", "refs"]) => Some(
                match self.try_git(&["update-ref", text(&body["ref"]), text(&body["sha"]), ""]) {
                    Some(_) => Response::new(
                        201,
                        self.reference(text(&body["ref"]).strip_prefix("refs/")?)?,
                    ),
                    None => refusal(422, "Reference already exists"),
                },
            ),
            ("PATCH", ["git", "refs", name]) => self.update(name, &body),
            ("POST", ["pulls"]) => Some(self.open_pull(&body)),
            _ => None,
        }
    }

    fn try_git(&self, args: &[&str]) -> Option<String> {
        let mut git = std::process::Command::new("git");
        let output = feed(git.current_dir(&self.repository.root).args(args), b"");
        output.status.success().then(|| String::from_utf8(output.stdout).unwrap().trim().to_owned())
    }

    fn fed(&self, args: &[&str], stdin: &[u8]) -> String {
        String::from_utf8(git(&self.repository.root, args, stdin)).unwrap().trim().to_owned()
    }

    fn of_type(&self, sha: &str, kind: &str) -> Option<String> {
        (sha.len() == 40 && self.try_git(&["cat-file", "-t", sha])? == kind).then(|| sha.to_owned())
    }

    fn reference(&self, name: &str) -> Option<Value> {
        let name = format!("refs/{name}");
        let sha = self.try_git(&["show-ref", "--verify", "--hash", &name])?;
        Some(json!({"ref": name, "object": {"type": "commit", "sha": sha}}))
    }

    fn commits(&self, range: &[&str]) -> Vec<Value> {
        let log = self.fed(&[&["log", "-z", "--format=%H%n%T%n%P%n%cI%n%B"], range].concat(), b"");
        let commits = log.split_terminator('\0').map(|commit| {
            let lines: Vec<&str> = commit.splitn(5, '\n').collect();
            let [sha, tree, parents, date, message] = lines.try_into().unwrap();
            let parents = Vec::from_iter(parents.split_whitespace().map(|sha| json!({"sha": sha})));
            json!({
                "sha": sha, "tree": {"sha": tree}, "parents": parents,
                "committer": {"date": date}, "message": message.trim_end()
            })
        });
        commits.collect()
    }

    fn tree(&self, sha: &str) -> Value {
        let listed = self.fed(&["ls-tree", "-z", "-l", sha], b"");
        let entries = listed.split_terminator('\0').map(|line| {
            let (facts, path) = line.split_once('\t').unwrap();
            let facts: Vec<&str> = facts.split_whitespace().collect();
            let mut entry =
                json!({"path": path, "mode": facts[0], "type": facts[1], "sha": facts[2]});
            if let Ok(size) = facts[3].parse::<u64>() {
                entry["size"] = json!(size);
            }
            entry
        });
        json!({"sha": sha, "truncated": false, "tree": entries.collect::<Value>()})
    }

    fn blob(&self, bytes: &[u8]) -> String {
        self.fed(&["hash-object", "-w", "--stdin"], bytes)
    }

    fn new_tree(&self, body: &Value) -> Option<String> {
        let base = body.get("base_tree").map(|base| self.of_type(text(base), "tree"));
        self.repository.git(&["read-tree", &base.unwrap_or(Some("--empty".into()))?]);
        let entries = body["tree"].as_array()?;
        // An entry cannot count on a blob that another entry of the same call brings.
        let mut ids = entries.iter().filter_map(|entry| entry["sha"].as_str());
        ids.try_for_each(|id| self.of_type(id, "blob").map(drop))?;
        for entry in entries {
            let path = text(&entry["path"]);
            let sha = match (entry.get("sha"), entry.get("content")) {
                (Some(Value::Null), None) => {
                    self.try_git(&["cat-file", "-e", &format!(":0:{path}")])?;
                    self.repository.git(&["update-index", "--force-remove", "--", path]);
                    continue;
                }
                (Some(sha), None) => text(sha).to_owned(),
                (None, Some(content)) => self.blob(text(content).as_bytes()),
                _ => return None,
            };
            self.try_git(&[
                "update-index",
                "--add",
                "--cacheinfo",
                text(&entry["mode"]),
                &sha,
                path,
            ])?;
        }
        self.try_git(&["write-tree"])
    }

    fn update(&self, name: &str, body: &Value) -> Option<Response> {
        assert_eq!(body["force"], false);
        let (full, sha) = (format!("refs/{name}"), text(&body["sha"]));
        if self.try_git(&["merge-base", "--is-ancestor", &full, sha]).is_none() {
            return Some(refusal(422, "Update is not a fast forward"));
        }
        self.repository.git(&["update-ref", &full, sha]);
        Some(Response::new(200, self.reference(name)?))
    }

    fn open_pull(&mut self, body: &Value) -> Response {
        if self.pulls.iter().any(|pull| pull["head"]["ref"] == body["head"]) {
            return refusal(422, "Validation Failed");
        }
        let url = format!("https://forge.invalid/pull/{}", self.pulls.len() + 1);
        let side = |name: &str| json!({"ref": body[name], "repo": {"id": 1}});
        let pull = json!({"html_url": url, "head": side("head"), "base": side("base")});
        self.pulls.push(pull.clone());
        Response::new(201, pull)
    }
}
