//! Holds the source to the layers that the architecture page lists.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;

use regex::Regex;

use crate::support::{files_below, project_path};

/// Each module's row in the page's table, counted from the top.
fn rows() -> BTreeMap<String, usize> {
    let page = read_to_string(project_path("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with("| Module |")).skip(2);
    let cells = table.map_while(|line| line.split('|').nth(1));
    let modules = cells.enumerate().flat_map(|(row, cell)| {
        cell.split(',').map(move |name| (name.trim_matches([' ', '`']).to_owned(), row))
    });
    modules.collect()
}

/// The first name of each path that starts at `crate`.
fn imports(source: &str) -> Vec<String> {
    let code = source.split("#[cfg(test)]\nmod tests").next().unwrap();
    let code = Regex::new(r"//.*|pub\(in [^)]*\)").unwrap().replace_all(code, "");
    let paths = Regex::new(r"\bcrate::(\w+|\{[^;]*\};)").unwrap();
    let (inner, name) = (Regex::new(r"::(\w+|\{[^{}]*\})").unwrap(), Regex::new(r"\w+").unwrap());
    let lists = Vec::from_iter(
        paths.captures_iter(&code).map(|it| inner.replace_all(&it[1], "").into_owned()),
    );
    lists.iter().flat_map(|list| name.find_iter(list)).map(|it| it.as_str().to_owned()).collect()
}

/// For each module, those that it imports. A name that `lib.rs` passes on counts as its module's.
fn graph() -> BTreeMap<String, BTreeSet<String>> {
    let (top, mut homes) = (project_path("src"), BTreeMap::new());
    let library = read_to_string(top.join("lib.rs")).unwrap();
    for found in Regex::new(r"(?m)^pub use (\w+)::([^;]*);").unwrap().captures_iter(&library) {
        let names = found[2].split(|c: char| !c.is_alphanumeric() && c != '_');
        homes.extend(names.map(|name| (name.to_owned(), found[1].to_owned())));
    }
    let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
    for file in files_below(&top) {
        let first = file.strip_prefix(&top).unwrap().iter().next().unwrap().to_str().unwrap();
        let (module, source) = (first.trim_end_matches(".rs"), read_to_string(&file).unwrap());
        if module != "lib" && module != "bin" {
            let used =
                imports(&source).into_iter().map(|name| homes.get(&name).cloned().unwrap_or(name));
            graph.entry(module.to_owned()).or_default().extend(used.filter(|used| used != module));
        }
    }
    graph
}

#[test]
fn no_module_imports_one_above_it() {
    let (rows, graph) = (rows(), graph());
    let row = |module: &String| *rows.get(module).unwrap_or_else(|| panic!("{module} has no row"));
    let edges = graph.iter().flat_map(|(module, used)| used.iter().map(move |used| (module, used)));
    assert!(edges.clone().any(|(module, used)| module == "engine" && used == "request"));
    let upward = Vec::from_iter(edges.filter(|(module, used)| row(used) < row(module)));
    assert!(upward.is_empty(), "{upward:?}");
}

#[test]
fn no_modules_import_each_other() {
    let mut graph = graph();
    // Taking away those that import nothing that is left leaves only the cycles, and their users.
    while let Some(leaf) =
        graph.iter().find(|(_, used)| used.iter().all(|it| !graph.contains_key(it)))
    {
        graph.remove(&leaf.0.clone());
    }
    assert!(graph.is_empty(), "{graph:?}");
}
