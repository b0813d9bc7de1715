//! Holds the calls to GitHub, and the stand-in's answers, to the published OpenAPI description.
//!
//! The stand-in sends only the fields that matter. Each must be described, with its type. The
//! required fields that it leaves out are then filled in, so that the client reads whole answers.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::github_server::GitHub;
use super::server::{Request, Response, Server};
use super::{append, done, reason};

struct Description(Value);

type Checked<T = ()> = Result<T, String>;

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

impl Description {
    fn resolve<'a>(&'a self, value: &'a Value) -> &'a Value {
        let target = value["$ref"].as_str().map(|name| self.0.pointer(&name[1..]).unwrap());
        target.map_or(value, |target| self.resolve(target))
    }

    /// Finds a request's operation. The last parameter may hold slashes, as a ref's name does.
    fn operation(&self, request: &Request) -> Checked<&Value> {
        let path = request.path.split('?').next().unwrap();
        let fit = |template: &str| {
            let wanted = Vec::from_iter(template.split('/'));
            let limit = if template.ends_with("{ref}") { wanted.len() } else { usize::MAX };
            let given = Vec::from_iter(path.splitn(limit, '/'));
            wanted.len() == given.len()
                && wanted.iter().zip(given).all(|(a, b)| a.starts_with('{') || *a == b)
        };
        let paths =
            self.0["paths"].as_object().unwrap().iter().filter(|(template, _)| fit(template));
        let mut operations = paths.filter_map(|(_, path)| path.get(request.method.to_lowercase()));
        operations.next().ok_or("no such operation".into())
    }

    fn check(&self, schema: &Value, value: &Value) -> Checked {
        let schema = self.resolve(schema);
        if value.is_null() && schema["nullable"] == true {
            return Ok(());
        }
        if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
            let fits = items(choices).any(|choice| self.check(choice, value).is_ok());
            return if fits { Ok(()) } else { Err(format!("{value} fits no choice")) };
        }
        if schema.get("enum").is_some_and(|all| !items(all).any(|one| one == value)) {
            return Err(format!("{value} is none of {}", schema["enum"]));
        }
        match (schema["type"].as_str().unwrap(), value) {
            ("string", Value::String(_)) | ("boolean", Value::Bool(_)) => Ok(()),
            ("integer" | "number", Value::Number(_)) => Ok(()),
            ("array", Value::Array(all)) => {
                all.iter().try_for_each(|it| self.check(&schema["items"], it))
            }
            ("object", Value::Object(fields)) => {
                let mut required = items(&schema["required"]).filter_map(Value::as_str);
                if let Some(name) = required.find(|name| !fields.contains_key(*name)) {
                    return Err(format!("{name} is missing"));
                }
                fields.iter().try_for_each(|(name, value)| {
                    let field =
                        schema["properties"].get(name).ok_or(format!("{name} is unknown"))?;
                    self.check(field, value).map_err(|fault| format!("{name}: {fault}"))
                })
            }
            (wanted, _) => Err(format!("{value} is no {wanted}")),
        }
    }

    /// Adds the required fields that `value` lacks, and makes it up if it is missing itself.
    fn fill(&self, schema: &Value, value: Option<&Value>) -> Value {
        let schema = self.resolve(schema);
        if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
            return self.fill(&choices[0], value);
        }
        match (schema["type"].as_str().unwrap(), value) {
            (_, None) if schema["nullable"] == true => Value::Null,
            ("array", Some(all)) => {
                items(all).map(|it| self.fill(&schema["items"], Some(it))).collect()
            }
            ("object", None | Some(Value::Object(_))) => {
                let mut whole = value.cloned().unwrap_or(json!({}));
                for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                    if whole.get(name).is_some() || items(&schema["required"]).any(|it| it == name)
                    {
                        whole[name] = self.fill(field, whole.get(name));
                    }
                }
                whole
            }
            (_, Some(value)) => value.clone(),
            _ if schema.get("enum").is_some() => schema["enum"][0].clone(),
            // It also serves where an object's id is wanted.
            ("string", _) => json!("0".repeat(40)),
            ("array", _) => json!([]),
            ("boolean", _) => json!(false),
            _ => json!(1),
        }
    }

    /// Checks one exchange. Returns the operation's name and the whole answer.
    fn exchange(&self, request: &Request, answer: &Response) -> Checked<(String, Value)> {
        let operation = self.operation(request)?;
        for pair in request.path.split(['?', '&']).skip(1) {
            let (name, text) = pair.split_once('=').unwrap();
            let mut known = items(&operation["parameters"]).map(|it| self.resolve(it));
            let parameter = known.find(|it| it["in"] == "query" && it["name"] == name);
            let value = text.parse::<u16>().map_or(json!(text), Value::from);
            self.check(&parameter.ok_or(format!("{name} is unknown"))?["schema"], &value)?;
        }
        let schema_in = |part| &self.resolve(part)["content"]["application/json"]["schema"];
        if !request.body.is_empty() {
            self.check(schema_in(&operation["requestBody"]), &request.json())?;
        }
        let described = operation["responses"].get(answer.status.to_string());
        let schema =
            schema_in(described.ok_or(format!("status {} is not described", answer.status))?);
        let whole = self.fill(schema, Some(&serde_json::from_slice(&answer.body).unwrap()));
        self.check(schema, &whole)?;
        Ok((operation["operationId"].as_str().unwrap().to_owned(), whole))
    }
}

#[test]
#[ignore = "needs GIXEDIT_TEST_OPENAPI=$(.ci/install-github-openapi)"]
fn every_call_and_answer_is_as_described() {
    let file = std::env::var_os("GIXEDIT_TEST_OPENAPI").expect("GIXEDIT_TEST_OPENAPI is not set");
    let description = Description(serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap());
    let github = GitHub::with(&[("f", "a\n"), ("folder/g", "g\n")]);
    let results = Arc::new(Mutex::new(BTreeSet::new()));
    let (upstream, seen) = (github.server.url.clone(), results.clone());
    let described = Server::start(move |request| {
        let answer = request.forward_to(&upstream);
        let (result, answer) = match description.exchange(request, &answer) {
            Ok((name, whole)) => (name, Response::new(answer.status, whole)),
            Err(fault) => (format!("{} {}: {fault}", request.method, request.path), answer),
        };
        seen.lock().unwrap().insert(result);
        Some(answer)
    });

    let bot = github.bot().through(&described.url);
    github.repository.ask("tag v1");
    let mut edits = Vec::from_iter((0..21).map(|n| append(&format!("d/{n}"), "text")));
    edits.push(json!({"op": "delete", "path": "folder/g"}));
    let publish = |edits: Value| bot.run("fix/é", &["apply", "--publish", "--from", "v1"], edits);
    let answers =
        [publish(edits.into()), publish(append("f", "b")), bot.run("fix/é", &["log"], "")];
    github.rules().protection = Some("Changes must be made through a pull request.");
    let protected = publish(append("f", "c"));
    github.rules().writes_left = 0;
    let limited = publish(append("f", "d"));

    let wanted = [
        "git/create-blob",
        "git/create-commit",
        "git/create-ref",
        "git/create-tree",
        "git/get-blob",
        "git/get-commit",
        "git/get-ref",
        "git/get-tree",
        "git/update-ref",
        "pulls/create",
        "pulls/list",
        "repos/get",
        "repos/get-commit",
        "repos/list-commits",
    ];
    assert_eq!(Vec::from_iter(results.lock().unwrap().clone()), wanted);
    answers.into_iter().for_each(|answer| _ = done(answer));
    assert_eq!((reason(&protected), reason(&limited)), ("denied", "remote"));
}
