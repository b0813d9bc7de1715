//! The official MCP clients, against the server.

use std::ffi::{OsStr, OsString};
use std::process::Command;

use crate::support::{Scratch, project_path};

fn named_by(variable: &str) -> OsString {
    std::env::var_os(variable).expect("see docs/testing.md")
}

fn committed(files: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::repository(files);
    scratch.git(&["config", "user.name", "Test"]);
    scratch.git(&["config", "user.email", "test@example.invalid"]);
    scratch.git(&["add", "."]);
    scratch.git(&["commit", "-qm", "Start"]);
    scratch
}

fn run(scratch: &Scratch, interpreter: impl AsRef<OsStr>, script: &str, more: &[&OsStr]) {
    let mut command = Command::new(interpreter);
    command.arg(project_path("tests/it/agents").join(script)).current_dir(&scratch.root);
    command.env("OPENAI_AGENTS_DISABLE_TRACING", "1");
    let output = command.arg(env!("CARGO_BIN_EXE_gixedit")).args(more).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs the MCP SDK for Python: see docs/testing.md"]
fn the_python_client_calls_every_tool() {
    for handshake in ["legacy", "auto"] {
        let scratch = committed(&[("a.py", "x = 1\n")]);
        run(&scratch, named_by("GIXEDIT_MCP_PYTHON"), "sdk_client.py", &[handshake.as_ref()]);
    }
}

#[test]
#[ignore = "needs the MCP SDK for Python: see docs/testing.md"]
fn the_python_client_does_a_task_with_the_agent_set_alone() {
    let scratch = committed(&[
        ("shop/cart.py", "subtotal = 0\n\n\ndef total(items):\n    return sum(items)\n"),
        ("shop/money.py", "CENTS = 100\n"),
        ("shop/report.py", "from shop.cart import total\n\nprint(total([1, 2]))\n"),
    ]);
    run(&scratch, named_by("GIXEDIT_MCP_PYTHON"), "sdk_task.py", &[]);
    let in_head = |path: &str| scratch.git(&["show", &format!("HEAD:shop/{path}")]);
    assert_eq!(in_head("cart.py"), b"subtotal = 0\n");
    assert_eq!(
        in_head("money.py"),
        b"CENTS = 100\n\n\ndef sum_of(items):\n    return sum(items)\n"
    );
    assert_eq!(in_head("report.py"), b"from shop.money import sum_of\n\nprint(sum_of([1, 2]))\n");
}

#[test]
#[ignore = "needs the MCP client for TypeScript: see docs/testing.md"]
fn the_typescript_client_runs_each_set() {
    run(&Scratch::new(), "node", "sdk_client.mjs", &[&named_by("GIXEDIT_MCP_NODE")]);
}
