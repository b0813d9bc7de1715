//! Runs the cases in `corpus/cases` on the binary. `corpus/README.md` gives their form.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::support::{Node, Scratch, Snapshot, files_below, project_path};

pub fn load(name: &str) -> Vec<Value> {
    let text =
        std::fs::read_to_string(project_path(&format!("corpus/cases/{name}.jsonl"))).unwrap();
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}")))
        .collect()
}

fn node(spec: &Value) -> Node {
    if let Some(target) = spec["link"].as_str() {
        return Node::Link(target.into());
    }
    let mode = u32::from_str_radix(spec["mode"].as_str().unwrap_or("644"), 8).unwrap();
    Node::File(mode, bytes(spec))
}

/// The bytes of a string, `{text}` or `{hex}`. Any other value stands for its JSON.
pub fn bytes(spec: &Value) -> Vec<u8> {
    match (spec.as_str().or(spec["text"].as_str()), spec["hex"].as_str()) {
        (Some(text), _) => text.into(),
        (_, Some(hex)) => hex::decode(hex).unwrap(),
        _ if spec.is_null() => Vec::new(),
        _ => spec.to_string().into(),
    }
}

fn entries(files: &Value) -> impl Iterator<Item = (&String, &Value)> {
    files.as_object().into_iter().flatten()
}

fn contains(got: &Value, wanted: &Value) -> bool {
    match (got, wanted) {
        (Value::Object(got), Value::Object(wanted)) => {
            wanted.iter().all(|(key, wanted)| got.get(key).is_some_and(|got| contains(got, wanted)))
        }
        (Value::Array(got), Value::Array(wanted)) => {
            got.len() == wanted.len()
                && got.iter().zip(wanted).all(|(got, wanted)| contains(got, wanted))
        }
        _ => got == wanted,
    }
}

pub fn status_for(error_type: &Value) -> Option<i32> {
    let types = ["NOT_FOUND", "CONFLICT", "VALIDATION", "PERMISSION", "TRANSIENT"];
    types.iter().zip(3..).find(|(name, _)| error_type == **name).map(|(_, status)| status)
}

fn fault(case: &Value) -> Option<String> {
    let scratch = Scratch::new();
    let put = |files| entries(files).for_each(|(path, spec)| scratch.put(path, &node(spec)));
    put(&case["files"]);
    let mut ids: HashMap<String, String> = HashMap::new();
    for (number, step) in case["steps"].as_array().unwrap().iter().enumerate() {
        if step.get("put").is_some() {
            put(&step["put"]);
            continue;
        }
        let args: Vec<String> =
            serde_json::from_value(step["args"].clone()).unwrap_or(vec!["apply".into()]);
        let args: Vec<&str> = args.iter().map(|arg| ids.get(arg).unwrap_or(arg).as_str()).collect();
        let before = scratch.snapshot();
        let (status, reply) = scratch.json(&args, bytes(&step["stdin"]));
        let is_clean_refusal =
            || status_for(&reply["type"]) == Some(status) && scratch.snapshot() == before;
        let (wanted, reason) = (&step["error"], &reply["data"]["reason"]);
        if step["may_refuse"] == true && wanted.is_null() && is_clean_refusal() {
            return None;
        }
        let has_outcome = match wanted {
            Value::Null => status == 0,
            Value::Array(reasons) => reasons.contains(reason) && is_clean_refusal(),
            _ => wanted == reason && is_clean_refusal(),
        };
        let told = if status == 0 { &reply["warnings"] } else { &reply }.to_string();
        let has_words = step["says"].as_str().is_none_or(|words| told.contains(words))
            && step["never_says"].as_str().is_none_or(|words| !told.contains(words))
            && (step["warns"] != true || !reply["warnings"][0].is_null());
        let has_fields = step.get("reply").is_none_or(|wanted| contains(&reply, wanted));
        if !(has_outcome && has_words && has_fields) {
            return Some(format!("step {number}: status {status}, {reply}"));
        }
        ids.insert(format!("{{id{number}}}"), reply["id"].as_str().unwrap_or_default().to_owned());
    }
    let wanted: HashMap<_, _> = entries(&case["files"]).chain(entries(&case["after"])).collect();
    let wanted: Snapshot = wanted
        .into_iter()
        .filter(|(_, spec)| !spec.is_null())
        .map(|(path, spec)| (path.clone(), node(spec)))
        .collect();
    let got = scratch.snapshot();
    (got != wanted).then(|| format!("wanted {wanted:?}, got {got:?}"))
}

/// Whether this build can run a case. Without the binary, only a plain `apply` is stood in for.
fn is_runnable(case: &Value) -> bool {
    let is_plain = |step: &Value| {
        (step["args"].is_null() || step["args"] == json!(["apply"]))
            && (cfg!(feature = "syntax") || step["stdin"]["check"].is_null())
    };
    (cfg!(feature = "cli") || case["steps"].as_array().unwrap().iter().all(is_plain))
        && (cfg!(unix) || !needs_unix(case))
}

/// On Windows a backslash parts folders, and no name has a colon or ends in a blank.
const WITH_UNIX_NAMES: [&str; 6] = [
    "backslash-shows-the-likely-path",
    "broken-patterns",
    "file-with-a-blank-in-its-name-stays-reachable",
    "force-takes-a-name-as-written",
    "foreign-path-creates-junk-3",
    "move-to-a-miswritten-name",
];

/// Whether a case has such a name, a link, or a mode that says more than "writable or not".
fn needs_unix(case: &Value) -> bool {
    if WITH_UNIX_NAMES.iter().any(|name| case["name"] == *name) {
        return true;
    }
    let puts = case["steps"].as_array().unwrap().iter().map(|step| &step["put"]);
    puts.chain([&case["files"], &case["after"]]).flat_map(entries).any(|(_, spec)| {
        spec["link"].is_string()
            || spec["mode"].as_str().is_some_and(|it| it != "644" && it != "444")
    })
}

/// Runs every case, or only the case or the file that `GIXEDIT_CASE` names.
#[test]
fn every_case_passes() {
    let only = std::env::var("GIXEDIT_CASE").ok();
    let (mut count, mut faults) = (0, Vec::new());
    for path in files_below(&project_path("corpus/cases")) {
        let file = path.file_stem().unwrap().to_str().unwrap();
        let is_chosen =
            |case: &Value| only.as_deref().is_none_or(|only| only == file || case["name"] == only);
        for case in load(file).iter().filter(|case| is_chosen(case) && is_runnable(case)) {
            count += 1;
            faults.extend(fault(case).map(|fault| format!("{file}: {}: {fault}", case["name"])));
        }
    }
    println!("ran {count} cases");
    assert!(count > 0, "no case or file is named {only:?}");
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}
