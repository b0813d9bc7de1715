//! The part of GitHub's REST API that a target needs, over a real repository, `owner/name`.
//!
//! It is written from the API's published OpenAPI description, and has never been compared with
//! github.com. Its pages are small, so that every list has several.

use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Value, json};

use super::server::{Request, Response, Server};
use super::{Bot, Repository, TOKEN};
use crate::support::{feed, git};

const PAGE: usize = 7;

pub struct GitHub {
    pub server: Server,
    pub repository: Arc<Repository>,
}

impl GitHub {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let repository = Arc::new(Repository::with(files));
        let api = Mutex::new(Api { repository: repository.clone(), pulls: Vec::new() });
        Self {
            server: Server::start(move |request| Some(api.lock().unwrap().answer(request))),
            repository,
        }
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
        self.route(request).unwrap_or_else(|| refusal(404, "Not Found"))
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
                let listed =
                    |it: Value| json!({"sha": it["sha"], "parents": it["parents"], "commit": it});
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
            let size = facts[3].parse::<u64>().ok();
            json!({"path": path, "mode": facts[0], "type": facts[1], "sha": facts[2], "size": size})
        });
        json!({"sha": sha, "truncated": false, "tree": entries.collect::<Value>()})
    }

    fn blob(&self, bytes: &[u8]) -> String {
        self.fed(&["hash-object", "-w", "--stdin"], bytes)
    }

    fn new_tree(&self, body: &Value) -> Option<String> {
        self.repository.git(&["read-tree", &self.of_type(text(&body["base_tree"]), "tree")?]);
        for entry in body["tree"].as_array()? {
            let path = text(&entry["path"]);
            let sha = match (entry.get("sha"), entry.get("content")) {
                (Some(Value::Null), None) => {
                    self.try_git(&["cat-file", "-e", &format!(":0:{path}")])?;
                    self.repository.git(&["update-index", "--force-remove", "--", path]);
                    continue;
                }
                (Some(sha), None) => self.of_type(text(sha), "blob")?,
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
        let pull =
            json!({"html_url": url, "head": {"ref": body["head"]}, "base": {"ref": body["base"]}});
        self.pulls.push(pull.clone());
        Response::new(201, pull)
    }
}
