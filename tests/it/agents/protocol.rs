//! The server under bad, large, cancelled and hurried messages, and under a real client.

use serde_json::{Value, json};

use super::client::{Client, edit_of_f, error_in};
use crate::support::Scratch;

fn append(text: &str) -> Value {
    json!({"name": "edit", "arguments": edit_of_f(json!({"op": "append", "new": text}))})
}

fn assert_still_serves(client: &mut Client, text: &str) {
    assert_eq!(client.done("view", json!({"path": "f"}))["text"], text);
}

#[test]
fn a_broken_line_is_answered_and_so_is_the_next_call() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let mut client = Client::start(&scratch, &[]);
    let broken: [(&[u8], Value, i32); 7] = [
        (b"not json", Value::Null, -32700),
        (b"\xff\xfe", Value::Null, -32700),
        (br#"{"jsonrpc":"2.0","id":"cut","method":"tools/call","params":{"#, json!("cut"), -32700),
        (b"[]", Value::Null, -32600),
        (br#"{"jsonrpc":"1.0","id":70,"method":"ping"}"#, json!(70), -32600),
        (br#"{"jsonrpc":"2.0","id":71,"method":"no/such"}"#, json!(71), -32601),
        (br#"{"jsonrpc":"2.0","id":72,"method":"tools/call"}"#, json!(72), -32602),
    ];
    for (line, id, code) in broken {
        client.send(line);
        let answer = client.receive();
        assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(code)), "{answer}");
        assert_still_serves(&mut client, "a\n");
    }
    for needs_no_answer in ["", r#"{"jsonrpc":"2.0","id":9,"result":{}}"#, r#"{"method":"x"}"#] {
        client.send(needs_no_answer);
        assert_still_serves(&mut client, "a\n");
    }
    assert_eq!(client.close(), [""; 0]);
}

#[test]
fn each_revision_is_answered_in_its_own_form() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &[]);
    for (asked, agreed) in [("2024-11-05", "2024-11-05"), ("2099-01-01", "2025-11-25")] {
        let answer = client.ask("initialize", json!({"protocolVersion": asked}));
        assert_eq!(answer["result"]["protocolVersion"], agreed);
    }
    let naming = |revision| json!({"_meta": {"io.modelcontextprotocol/protocolVersion": revision}});
    for method in ["server/discover", "tools/list"] {
        let result = client.ask(method, naming("2026-07-28"))["result"].take();
        assert_eq!((&result["resultType"], &result["ttlMs"]), (&json!("complete"), &json!(0)));
        let error = client.ask(method, naming("2099-01-01"))["error"].take();
        assert_eq!(error["code"], -32022);
        assert_eq!(error["data"]["supported"][4], "2026-07-28");
    }
    assert_eq!(client.ask("tools/list", json!({}))["result"].get("resultType"), None);
}

#[test]
fn no_message_passes_a_megabyte() {
    let (lines, escapes) = ("\"a\"\n".repeat(400_000), "\u{1b}".repeat(300_000));
    let scratch = Scratch::with(&[("f", &lines), ("one line", &escapes)]);
    let mut client = Client::start(&scratch, &[]);
    let view = client.done("view", json!({"path": "f"}));
    let last = view["lines"][1].as_u64().unwrap() as usize;
    assert_eq!(view["text"], lines[..4 * last]);
    assert!(view["warnings"][0].as_str().unwrap().ends_with(&format!("line {}", last + 1)));
    for (tool, arguments) in [
        ("view", json!({"path": "f"})),
        ("view", json!({"path": "one line"})),
        ("edit", edit_of_f(json!({"op": "delete"}))),
        ("undo", json!({"dry_run": true})),
    ] {
        let answer = client.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        assert!(answer.to_string().len() < 1_000_000, "{tool}");
        assert!(answer["result"]["structuredContent"]["warnings"].to_string().contains("too long"));
    }
}

#[test]
fn an_unknown_tool_is_an_error_of_the_protocol() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let mut client = Client::start(&scratch, &[]);
    let error = client.ask("tools/call", json!({"name": "nothing"}))["error"].take();
    assert_eq!((&error["code"], &error["data"]["type"]), (&json!(-32602), &json!("VALIDATION")));
    assert_still_serves(&mut client, "a\n");
}

#[test]
fn arguments_that_cannot_be_read_are_a_tool_error_wherever_the_id_stands() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let mut client = Client::start(&scratch, &[]);
    let write = |content: &str| format!(r#"{{"path":"f","id":1,"content":{content}}}"#);
    for (arguments, reason) in [
        (write(&format!("\"{}\"", "x".repeat(65 << 20))), "too_large"),
        (write(&("[".repeat(100_000) + &"]".repeat(100_000))), "malformed"),
        (write(r#""\ud800""#), "malformed"),
        ("[1]".to_owned(), "malformed"),
        ("null".to_owned(), "malformed"),
    ] {
        let call = format!(r#""params":{{"name":"safe_edit_file","arguments":{arguments}}}"#);
        let envelope = r#""jsonrpc":"2.0","method":"tools/call","id":99"#;
        for line in [format!("{{{envelope},{call}}}"), format!("{{{call},{envelope}}}")] {
            client.send(line);
            let answer = client.receive();
            assert_eq!(answer["id"], 99);
            assert_eq!(error_in(&answer["result"])["data"]["reason"], reason);
            assert_still_serves(&mut client, "a\n");
        }
    }
}

#[test]
fn a_cancelled_call_writes_nothing_and_is_not_answered() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let mut client = Client::start(&scratch, &[]);
    let lock = std::fs::File::open(&scratch.root).unwrap();
    lock.lock().unwrap();
    for id in ["waits", "is queued"].map(|text| client.request("tools/call", append(text))) {
        assert_eq!(client.ask("ping", json!({}))["result"], json!({}));
        let params = json!({"requestId": id});
        let cancel =
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
        client.send(cancel.to_string());
    }
    // It needs no lock, so it is answered once both calls before it have stopped.
    client.done("check_conflicts", json!({"patterns": ["f"]}));
    lock.unlock().unwrap();
    assert_still_serves(&mut client, "a\n");
    assert_eq!(client.close(), [""; 0]);
}

#[test]
fn a_call_that_waits_holds_up_no_earlier_answer_and_ends_after_the_input() {
    let scratch = Scratch::with(&[("f", "a\n")]);
    let mut client = Client::start(&scratch, &[]);
    let lock = std::fs::File::open(&scratch.root).unwrap();
    lock.lock().unwrap();
    let quick = json!({"name": "check_conflicts", "arguments": {"patterns": ["f"]}});
    let calls = [("quick", quick), ("waits", append("b"))].map(|(id, params)| {
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}).to_string()
    });
    client.send(calls.join("\n"));
    assert_eq!(client.receive()["id"], "quick");
    assert_eq!(client.close(), [""; 0]);
    assert_eq!(scratch.read("f"), "a\n");
}

#[test]
fn calls_sent_without_waiting_run_in_order_and_outlive_the_input() {
    let scratch = Scratch::new();
    let mut client = Client::start(&scratch, &["--json"]);
    let lines = Vec::from_iter((0..40).map(|n| format!("{n}\n")));
    lines.iter().for_each(|line| _ = client.request("tools/call", append(line)));
    assert_eq!(client.close().len(), lines.len());
    assert_eq!(scratch.read("f"), lines.concat());
}
