//! A forge behind a proxy that loses, fails, limits, redirects and encrypts.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use serde_json::{Value, json};

use super::github_server::GitHub;
use super::server::{Request, Response, Server};
use super::{Bot, TOKEN, append, done, reason};
use crate::support::project_path;

/// Passes everything on, except the first `times` requests that `is_hit`. The `fault` gets those,
/// and may pass them on itself.
pub fn proxy(
    upstream: &str,
    times: usize,
    is_hit: fn(&Request) -> bool,
    fault: impl Fn(&Request, &dyn Fn() -> Response) -> Option<Response> + Send + Sync + 'static,
) -> Server {
    let (upstream, hits) = (upstream.to_owned(), AtomicUsize::new(0));
    Server::start(move |request| {
        let pass_on = || request.forward_to(&upstream);
        match is_hit(request) && hits.fetch_add(1, Ordering::SeqCst) < times {
            true => fault(request, &pass_on),
            false => Some(pass_on()),
        }
    })
}

pub const ALWAYS: usize = usize::MAX;

pub fn is_ref_update(request: &Request) -> bool {
    request.method == "PATCH" || request.path.ends_with("/contents")
}

fn status(status: u16) -> Response {
    Response::new(status, json!({"message": "from the proxy"}))
}

fn keys_of_ref_updates(proxy: &Server) -> Vec<String> {
    let ref_updates = proxy.seen().into_iter().filter(is_ref_update);
    ref_updates.map(|request| request.headers["idempotency-key"].clone()).collect()
}

fn apply(github: &GitHub, proxy: &Server, more: &[&str]) -> (i32, Value) {
    github.bot().through(&proxy.url).run("main", &[&["apply"], more].concat(), append("f", "b"))
}

fn github() -> GitHub {
    GitHub::with(&[("f", "a\n")])
}

/// For either forge, whose `main` has the file `f`. It adds three commits.
pub fn assert_lost_replies_give_one_commit_each(bot: &Bot, commits: impl Fn() -> usize) {
    let replies = [|| None, || Some(status(504)), || Some(status(200))];
    for (n, reply) in replies.into_iter().enumerate() {
        let proxy = proxy(&bot.api_url, ALWAYS, is_ref_update, move |_, pass_on| {
            assert!(pass_on().status < 300);
            reply()
        });
        let before = commits();
        let reply =
            done(bot.through(&proxy.url).run("main", &["apply"], append("f", &n.to_string())));
        assert_eq!((&reply["replayed"], commits()), (&json!(false), before + 1));
        assert_eq!(keys_of_ref_updates(&proxy).len(), 1);
    }
}

/// Likewise. It adds one commit.
pub fn assert_a_lasting_failure_gets_two_attempts(bot: &Bot, commits: impl Fn() -> usize) {
    let (proxy, before) =
        (proxy(&bot.api_url, 4, is_ref_update, |_, _| Some(status(503))), commits());
    let apply = |more: &[&str]| {
        bot.through(&proxy.url).run("main", &[&["apply"], more].concat(), append("f", "b"))
    };
    let failure = apply(&[]);
    assert_eq!(
        (failure.0, reason(&failure), &failure.1["recoverable"]),
        (7, "remote", &json!(true))
    );
    assert!(failure.1["message"].as_str().unwrap().contains("may have landed"));
    assert_eq!((keys_of_ref_updates(&proxy).len(), commits()), (2, before));
    let key = failure.1["data"]["key"].as_str().unwrap();
    assert_eq!(reason(&apply(&["--key", key])), "remote");
    done(apply(&["--key", key]));
    let keys = keys_of_ref_updates(&proxy);
    assert_eq!((&keys, commits()), (&vec![keys[0].clone(); 5], before + 1));
}

#[test]
fn a_lost_reply_gives_one_commit() {
    let github = github();
    assert_lost_replies_give_one_commit_each(&github.bot(), || github.commits());
}

#[test]
fn a_lasting_failure_gets_two_attempts_with_one_key() {
    let github = github();
    assert_a_lasting_failure_gets_two_attempts(&github.bot(), || github.commits());
}

#[test]
fn every_step_has_a_second_attempt_and_a_key_of_its_own() {
    let (github, tried) = (github(), Mutex::new(Vec::new()));
    let proxy = proxy(
        &github.server.url,
        ALWAYS,
        |request| request.method != "GET",
        move |request, pass_on| {
            let (mut tried, key) = (tried.lock().unwrap(), &request.headers["idempotency-key"]);
            let is_second = tried.contains(key);
            tried.push(key.clone());
            is_second.then(pass_on)
        },
    );
    done(apply(&github, &proxy, &[]));
    assert_eq!((proxy.writes().len(), github.commits()), (8, 2));
}

#[test]
fn an_outage_right_after_the_write_is_settled_by_the_key() {
    let (github, is_down) = (github(), Mutex::new(false));
    let proxy = proxy(
        &github.server.url,
        ALWAYS,
        |_| true,
        move |request, pass_on| {
            let mut is_down = is_down.lock().unwrap();
            let reply = (!*is_down).then(pass_on);
            *is_down |= is_ref_update(request);
            reply.filter(|_| !*is_down)
        },
    );
    let failure = apply(&github, &proxy, &[]);
    assert!(failure.1["message"].as_str().unwrap().contains("may have landed"), "{}", failure.1);
    let again = done(apply(
        &github,
        &github.server,
        &["--key", failure.1["data"]["key"].as_str().unwrap()],
    ));
    assert_eq!((&again["replayed"], github.commits()), (&json!(true), 2));
}

#[test]
fn a_branch_that_moves_is_planned_on_again_but_not_for_ever() {
    let github = github().unlimited();
    let repository = github.repository.clone();
    let overtaken = proxy(&github.server.url, 1, is_ref_update, move |_, pass_on| {
        repository.write("f", "a\ntheirs\n");
        repository.commit_all();
        Some(pass_on())
    });
    done(apply(&github, &overtaken, &[]));
    assert_eq!(github.repository.ask("show main:f"), "a\ntheirs\nb");
    let refusal = || Some(Response::new(422, json!({"message": "Update is not a fast forward"})));
    let hopeless = proxy(&github.server.url, ALWAYS, is_ref_update, move |_, _| refusal());
    assert_eq!(reason(&apply(&github, &hopeless, &[])), "stale");
}

#[test]
fn a_protected_branch_is_denied_at_once() {
    let github = github();
    for (words, wanted) in [
        ("Protected branch update failed", "denied"),
        ("Changes must be made through a pull request.", "denied"),
        ("2 of 2 required status checks are expected.", "denied"),
        ("Commits must have verified signatures.", "denied"),
        ("Reference update failed", "unsupported"),
    ] {
        github.rules().protection = Some(words);
        let watched = proxy(&github.server.url, 0, is_ref_update, |_, _| None);
        let refusal = apply(&github, &watched, &[]);
        assert_eq!((reason(&refusal), keys_of_ref_updates(&watched).len()), (wanted, 1));
    }
}

#[test]
fn a_wait_for_the_rate_limit_can_be_cancelled() {
    let github = github();
    for (n, is_hit) in [|_: &Request| true, is_ref_update].into_iter().enumerate() {
        let cancel = gixedit::Cancel::new();
        let switch = cancel.clone();
        let limited = proxy(&github.server.url, 1, is_hit, move |_, _| {
            switch.cancel();
            Some(status(429).with("Retry-After", "15"))
        });
        let address: gixedit::target::Address = "github:owner/name@main".parse().unwrap();
        let address = address.api_url(&limited.url).token(TOKEN);
        let engine = gixedit::Engine::in_memory([("f", "")]).unwrap();
        let engine = match n {
            0 => engine.with_cancel(&cancel).at(&address).unwrap(),
            _ => engine.at(&address).unwrap().with_cancel(&cancel),
        };
        let error = engine.apply(&gixedit::Edit::append("f", "b").into()).unwrap_err();
        assert_eq!(error.reason(), gixedit::Reason::Cancelled);
        assert!(error.message().contains("wait for the rate limit"), "{error}");
    }
    assert_eq!(github.commits(), 1);
}

#[test]
fn a_short_rate_limit_is_waited_for_and_a_long_one_reported() {
    let github = github();
    let limited = |reply: fn() -> Response| {
        proxy(&github.server.url, 1, is_ref_update, move |_, _| Some(reply()))
    };
    done(apply(&github, &limited(|| status(429).with("Retry-After", "0")), &[]));
    let used_up =
        || status(403).with("x-ratelimit-remaining", "0").with("x-ratelimit-reset", "99999999999");
    for proxy in [limited(used_up), limited(|| status(429).with("Retry-After", "3600"))] {
        let failure = apply(&github, &proxy, &[]);
        assert_eq!((reason(&failure), keys_of_ref_updates(&proxy).len()), ("remote", 1));
        assert!(failure.1["data"]["retry_after"].as_u64().unwrap() >= 3600);
    }
    assert_eq!(reason(&apply(&github, &limited(|| status(403)), &[])), "denied");
    assert_eq!(github.commits(), 2);
}

#[test]
fn a_silent_server_times_out() {
    let (_until_the_end, end) = mpsc::channel::<()>();
    let end = Mutex::new(end);
    let silent = Server::start(move |_| end.lock().unwrap().recv().ok().map(|()| status(200)));
    assert_eq!(reason(&apply(&github(), &silent, &["--timeout", "1"])), "remote");
}

#[test]
fn a_cut_or_wrong_reply_is_never_edited() {
    let github = github();
    let altered = |is_hit, field: &'static str, value: Value| {
        proxy(&github.server.url, ALWAYS, is_hit, move |_, pass_on| {
            let mut body: Value = serde_json::from_slice(&pass_on().body).unwrap();
            body[field] = value.clone();
            Some(Response::new(200, body))
        })
    };
    let short_blob =
        altered(|request| request.path.contains("/git/blobs/"), "content", json!("YQ=="));
    assert_eq!(reason(&apply(&github, &short_blob, &[])), "remote");
    let short_tree =
        altered(|request| request.path.contains("/git/trees/"), "truncated", json!(true));
    assert_eq!(reason(&apply(&github, &short_tree, &[])), "too_large");
    assert!(github.server.writes().is_empty());
}

#[test]
fn the_token_reaches_no_other_host_and_no_error() {
    let (github, other) = (github(), Server::start(|_| Some(status(200))));
    for is_hit in [|_: &Request| true, is_ref_update] {
        let location = other.url.clone();
        let proxy = proxy(&github.server.url, ALWAYS, is_hit, move |request, _| {
            Some(status(307).with("Location", &format!("{location}{}", request.path)))
        });
        assert_eq!(reason(&apply(&github, &proxy, &[])), "remote");
    }
    assert!(other.seen().is_empty());
    let echo = Server::start(|request| {
        Some(Response::new(401, json!({"message": request.headers["authorization"]})))
    });
    assert!(apply(&github, &echo, &[]).1["message"].as_str().unwrap().contains("Bearer ***"));
    let with_password = other.url.replace("://", &format!("://bot:{TOKEN}@"));
    assert_eq!(
        reason(&github.bot().through(&with_password).run("main", &["log"], "")),
        "malformed"
    );
}

#[test]
fn plain_http_to_another_machine_is_refused_on_opening() {
    let address: gixedit::target::Address = "gitea:o/r@b".parse().unwrap();
    let address = address.api_url("http://forge.invalid").token(TOKEN);
    let engine = gixedit::Engine::in_memory([("f", "")]).unwrap();
    assert_eq!(engine.at(&address).unwrap_err().reason(), gixedit::Reason::Denied);
    assert!(!format!("{address:?}").contains(TOKEN));
    assert!(engine.at(&address.allow_http(true)).is_ok());
}

#[test]
fn a_renamed_repository_is_followed() {
    let github = github();
    let proxy = proxy(
        &github.server.url,
        ALWAYS,
        |request| request.path.contains("/former/"),
        |request, _| {
            let code = if request.method == "GET" { 301 } else { 307 };
            Some(status(code).with("Location", &request.path.replace("/former/", "/name/")))
        },
    );
    done(Bot::new(&proxy.url, "github:owner/former", TOKEN).run(
        "main",
        &["apply"],
        append("f", "b"),
    ));
    assert_eq!(github.commits(), 2);
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn tls_shakes_hands_and_refuses_a_bad_certificate() {
    let file = |name: &str| project_path(&format!("tests/it/targets/certificates/{name}.pem"));
    let tls =
        rustls::ServerConfig::builder_with_provider(rustls_graviola::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(
                vec![CertificateDer::from_pem_file(file("server")).unwrap()],
                PrivateKeyDer::from_pem_file(file("server-key")).unwrap(),
            );
    let (github, authority) = (github(), file("authority"));
    let upstream = github.server.url.clone();
    let server = Server::start_with(
        Some(tls.unwrap().into()),
        Arc::new(move |request| Some(request.forward_to(&upstream))),
    );
    let trusting = ["--ca-file", authority.to_str().unwrap()];

    let untrusted = apply(&github, &server, &[]);
    let by_another_name = github.bot().through(&server.url.replace("127.0.0.1", "localhost"));
    for failure in [untrusted, by_another_name.run("main", &[&["log"], &trusting[..]].concat(), "")]
    {
        assert_eq!((reason(&failure), &failure.1["recoverable"]), ("remote", &json!(false)));
        assert!(failure.1["message"].as_str().unwrap().contains("certificate"), "{}", failure.1);
    }
    assert!(server.seen().is_empty());
    done(apply(&github, &server, &trusting));
    assert_eq!(github.commits(), 2);
}
