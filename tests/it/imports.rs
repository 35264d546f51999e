//! The imports in `src/`: down the table of docs/architecture.md, and never in a circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use regex::Regex;

/// The folders whose files may not import each other in a circle.
const WITHOUT_CIRCLES: &[&str] = &["tui", "llm", "grade", "tools"];

/// By module, such as `tui::runs::draw`: the modules that it imports.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// Adds the code of each module in the folder, without comments and tests.
fn read_modules(folder: &Path, prefix: &str, modules: &mut BTreeMap<String, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        if name == "tests" {
            continue;
        }

        if path.is_dir() {
            read_modules(&path, &format!("{prefix}{name}::"), modules);
        } else if path.extension().is_some_and(|ending| ending == "rs") {
            let text = std::fs::read_to_string(&path).unwrap();
            let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
            let lines = code.lines().filter(|line| !line.trim_start().starts_with("//"));
            let module = format!("{prefix}{name}");
            modules.insert(
                module.trim_end_matches("::mod").into(),
                lines.collect::<Vec<_>>().join("\n").replace("pub(in crate", "pub("),
            );
        }
    }
}

/// The paths in a tree such as `a::{b, c::{d, e}}`.
fn paths_of(tree: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut prefixes = vec![String::new()];
    for piece in tree.split_inclusive(['{', '}', ',']) {
        let name = piece.trim_end_matches(['{', '}', ',']).split_whitespace().next().unwrap_or("");
        let path = format!("{}{name}", prefixes.last().unwrap());
        if piece.ends_with('{') {
            prefixes.push(path);
        } else if !name.is_empty() {
            paths.push(path);
        }
        if piece.ends_with('}') {
            prefixes.pop();
        }
    }
    paths
}

/// The module whose file holds what the path names, as it is written in the module `from`.
fn resolve(path: &str, from: &str, modules: &BTreeMap<String, String>) -> Option<String> {
    let mut parts: Vec<&str> = from.split("::").collect();
    for part in path.split("::") {
        match part {
            "crate" => parts.clear(),
            "super" => _ = parts.pop(),
            "self" => {}
            part => parts.push(part),
        }
    }
    (1..=parts.len())
        .rev()
        .map(|end| parts[..end].join("::"))
        .find(|name| modules.contains_key(name))
}

fn graph_of(modules: &BTreeMap<String, String>) -> Graph {
    let import =
        Regex::new(r"(?m)^\s*(?:pub\S* )?use ([^;]+);|\b((?:crate|super)(?:::\w+)+)").unwrap();
    let imports_of = |module: &str, code: &str| {
        let trees = import.captures_iter(code).map(|found| found.get(1).or(found.get(2)).unwrap());
        let paths = trees.flat_map(|tree| paths_of(tree.as_str()));
        paths.filter_map(|path| resolve(&path, module, modules)).filter(|to| to != module).collect()
    };
    modules.iter().map(|(module, code)| (module.clone(), imports_of(module, code))).collect()
}

fn source_graph() -> Graph {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), "", &mut modules);
    graph_of(&modules)
}

fn folder_of(module: &str) -> &str {
    module.split("::").next().unwrap()
}

/// The folder's modules that lie on a circle, or between two.
fn in_circles<'a>(graph: &'a Graph, folder: &str) -> BTreeSet<&'a String> {
    let mut left: BTreeSet<_> = graph.keys().filter(|module| folder_of(module) == folder).collect();
    assert!(!left.is_empty(), "there is no src/{folder}");
    loop {
        let before = left.clone();
        left.retain(|module| {
            let imports = graph[*module].iter().any(|other| before.contains(other));
            imports && before.iter().any(|other| graph[*other].contains(*module))
        });
        if left == before {
            return left;
        }
    }
}

#[test]
fn files_do_not_import_each_other_in_a_circle() {
    let graph = source_graph();
    for folder in WITHOUT_CIRCLES {
        assert_eq!(in_circles(&graph, folder), BTreeSet::new());
    }
}

#[test]
fn a_circle_is_found_however_its_imports_are_written() {
    let files = [
        ("x", "pub use a::A;"),
        ("x::a", "use super::{\n    b::{B, C},\n    free,\n};"),
        ("x::b", "fn f() { crate::x::g() }"),
        ("x::free", "use std::fmt;"),
    ];
    let graph = graph_of(&files.map(|(name, code)| (name.to_owned(), code.to_owned())).into());
    assert_eq!(Vec::from_iter(in_circles(&graph, "x")), ["x", "x::a", "x::b"]);
}

#[test]
fn imports_point_down_the_documented_table() {
    let folder = Regex::new(r"`(\w+)/`").unwrap();
    let lines = include_str!("../../docs/architecture.md").lines();
    let table = lines
        .skip_while(|line| !line.starts_with("| Folder"))
        .take_while(|line| line.starts_with('|'));
    let mut rows = BTreeMap::new();
    for (row, line) in table.enumerate().skip(1) {
        let first_cell = line.split('|').nth(1).unwrap();
        rows.extend(folder.captures_iter(first_cell).map(|found| (found[1].to_owned(), row)));
    }

    for (module, imports) in source_graph() {
        let Some(own) = rows.get(folder_of(&module)) else {
            assert!(!module.contains("::"), "the table lacks the folder of {module}");
            continue;
        };
        for import in imports {
            assert!(
                rows.get(folder_of(&import)).is_none_or(|row| row >= own),
                "{module} imports {import}"
            );
        }
    }
}

#[test]
fn the_faces_do_not_reach_the_store() {
    for (module, imports) in source_graph() {
        if ["cli", "tui", "report"].contains(&folder_of(&module)) {
            assert!(imports.iter().all(|import| folder_of(import) != "store"), "{module}");
        }
    }
}
