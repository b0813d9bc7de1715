//! Which server and which proxy a forge's calls go to.

use super::github_server::GitHub;
use super::server::{Response, Server};
use super::{TOKEN, append, done, reason, run_with};
use crate::support::Scratch;

const APPLY: [&str; 3] = ["apply", "--target", "github:owner/name@main"];

fn refusing_proxy() -> Server {
    Server::start(|_| Some(Response::new(403, serde_json::Value::Null)))
}

#[test]
fn the_runners_api_is_the_default() {
    let (github, other) = (GitHub::with(&[("f", "a\n")]), refusing_proxy());
    // Should the variable be ignored, the call ends at this proxy and leaves no machine.
    let run = |url: &str, more: &[&str]| {
        let variables =
            [("GITHUB_TOKEN", TOKEN), ("GITHUB_API_URL", url), ("HTTPS_PROXY", &other.url)];
        run_with(&Scratch::new(), &variables, &[&APPLY, more].concat(), append("f", "b"))
    };
    done(run(&format!("{}/\n", github.server.url), &[]));
    done(run(&other.url, &["--api-url", &github.server.url]));
    assert_eq!(reason(&run("no address", &[])), "malformed");
    assert_eq!((github.commits(), other.seen().len()), (3, 0));
}

#[test]
fn a_proxy_is_used_or_refused_and_never_bypassed() {
    let (github, proxy) = (GitHub::with(&[("f", "a\n")]), refusing_proxy());
    let (http, socks) = (&*proxy.url, &*proxy.url.replace("http", "socks5"));
    // Spelled so, the server is not known to be on loopback, which no proxy is used for.
    let direct = github.server.url.replace("127.0.0.1", "127.1");
    let with_port = format!("other.invalid, {}", direct.trim_start_matches("http://"));
    for (scheme, variables, wanted) in [
        ("https", vec![("HTTPS_PROXY", http), ("ALL_PROXY", socks)], "proxy"),
        ("https", vec![("https_proxy", http), ("HTTPS_PROXY", ""), ("HTTP_PROXY", socks)], "proxy"),
        ("http", vec![("http_proxy", http), ("all_proxy", socks)], "proxy"),
        ("https", vec![("ALL_PROXY", http)], "proxy"),
        ("https", vec![("ALL_PROXY", socks)], "unsupported"),
        ("https", vec![("HTTPS_PROXY", "no address")], "malformed"),
        ("http", vec![("ALL_PROXY", socks), ("NO_PROXY", "*")], "direct"),
        ("http", vec![("HTTP_PROXY", http), ("no_proxy", &with_port)], "direct"),
    ] {
        let (url, before) =
            (direct.replace("http", scheme), (proxy.seen().len(), github.server.seen().len()));
        let args = [&APPLY[..], &["-n", "--allow-http", "--api-url", &url]].concat();
        let all = [&variables[..], &[("GITHUB_TOKEN", TOKEN)]].concat();
        let answer = run_with(&Scratch::new(), &all, &args, append("f", "b"));
        let went = match (proxy.seen().len() > before.0, github.server.seen().len() > before.1) {
            (_, true) => "direct",
            (true, _) => "proxy",
            _ => reason(&answer),
        };
        assert_eq!(went, wanted, "{variables:?}");
    }
}
