//! A real Gitea on loopback, shared by the tests that run at one time and stopped after them.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use serde_json::{Value, json};

use super::server::Request;
use super::{Bot, Repository};
use crate::support::{Scratch, git};

pub struct Gitea {
    url: String,
    token: String,
    process: Child,
    folder: Scratch,
}

impl Gitea {
    pub fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Gitea>> = Mutex::new(Weak::new());
        let program = std::env::var_os("GIXEDIT_TEST_GITEA").expect("see .ci/install-gitea");
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let gitea = running.upgrade().unwrap_or_else(|| Arc::new(Self::start(program.as_ref())));
        *running = Arc::downgrade(&gitea);
        gitea
    }

    fn start(program: &Path) -> Self {
        let folder = Scratch::new();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (root, port, url) =
            (folder.root.display(), address.port(), format!("http://{address}"));
        // Small limits make the tests meet pages and files that are too large for JSON.
        let settings = format!(
            "WORK_PATH = {root}\nI_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true\n\
             [server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nROOT_URL = {url}/\n\
             OFFLINE_MODE = true\nDISABLE_SSH = true\nSSH_ROOT_PATH = {root}/ssh\n\
             [repository]\nROOT = {root}/repositories\n\
             [database]\nDB_TYPE = sqlite3\nSQLITE_JOURNAL_MODE = WAL\nSQLITE_TIMEOUT = 20000\n\
             [security]\nINSTALL_LOCK = true\n\
             [api]\nMAX_RESPONSE_ITEMS = 10\nDEFAULT_GIT_TREES_PER_PAGE = 5\n\
             DEFAULT_MAX_BLOB_SIZE = 1000\n\
             [cron]\nENABLED = false\n[cron.update_checker]\nENABLED = false\n\
             [actions]\nENABLED = false\n[log]\nLEVEL = Error\n"
        );
        folder.write("app.ini", settings);
        let command = |args: &str| {
            let mut command = Command::new(program);
            command.arg("-c").arg(folder.root.join("app.ini")).args(args.split(' '));
            command.current_dir(&folder.root).env_clear().env("HOME", &folder.root);
            command.envs(std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "USER"));
            command
        };
        let run = |args| {
            let output =
                command(args).output().unwrap_or_else(|error| panic!("{program:?}: {error}"));
            assert!(output.status.success(), "{output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("migrate");
        run("admin user create --username bot --random-password --email bot@example.invalid \
             --must-change-password=false");
        let token = run("admin user generate-access-token --username bot --scopes all --raw");
        let token = token.split_whitespace().last().unwrap().to_owned();
        let process = command("web").stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut gitea = Self { url, token, process, folder };
        while TcpStream::connect(address).is_err() {
            assert!(gitea.process.try_wait().unwrap().is_none(), "Gitea did not start");
            std::thread::sleep(Duration::from_millis(50));
        }
        gitea
    }

    pub fn call(&self, method: &str, path: &str, body: Value) -> Value {
        let headers = [
            ("authorization", format!("token {}", self.token)),
            ("content-type", "application/json".into()),
        ];
        let headers = headers.map(|(name, value)| (name.to_owned(), value)).into();
        let request = Request {
            method: method.into(),
            path: format!("/api/v1{path}"),
            headers,
            body: body.to_string().into(),
        };
        serde_json::from_slice(&request.forward_to(&self.url).body).unwrap_or_default()
    }

    /// A bot for a new repository, which is empty unless there is a `source` to push.
    pub fn bot(&self, name: &str, source: Option<&Repository>) -> Bot {
        let format = source.map_or("sha1".into(), |it| it.ask("rev-parse --show-object-format"));
        let settings = json!({
            "name": name, "private": true, "default_branch": "main", "object_format_name": format
        });
        let created = self.call("POST", "/user/repos", settings);
        assert_eq!(created["name"], name, "{created}");
        if let Some(source) = source {
            let remote = self.url.replace("://", &format!("://bot:{}@", self.token));
            source.ask(&format!("-c http.proxy= push -q --tags {remote}/bot/{name}.git main"));
            // Gitea takes note of a push in the background.
            let is_noted =
                || self.call("GET", &format!("/repos/bot/{name}"), Value::Null)["empty"] == false;
            let mut looks = (0..1200).inspect(|_| std::thread::sleep(Duration::from_millis(50)));
            assert!(looks.any(|_| is_noted()));
        }
        Bot::new(&self.url, &format!("gitea:bot/{name}"), &self.token)
    }

    /// Runs git in the server's own copy of a repository.
    pub fn git(&self, name: &str, command: &str) -> String {
        let folder = self.folder.root.join(format!("repositories/bot/{name}.git"));
        let printed = git(&folder, &Vec::from_iter(command.split(' ')), b"");
        String::from_utf8(printed).unwrap().trim_end().to_owned()
    }
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
