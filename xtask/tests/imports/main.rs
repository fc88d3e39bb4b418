//! No source files of a crate import each other in a cycle.

mod module_tree;

use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use petgraph::algo::tarjan_scc;
use petgraph::graph::DiGraph;

use crate::module_tree::ModuleTree;

/// The sets of files, relative to `source_directory`, that depend on each other.
fn find_cycles(source_directory: &Path) -> Vec<Vec<String>> {
    let roots = ["lib.rs", "main.rs"].map(|name| source_directory.join(name));
    let root = roots.iter().find(|root| root.exists()).expect("a crate has a root file");
    let tree = ModuleTree::parse(root);
    let graph = DiGraph::<(), (), usize>::from_edges(tree.list_file_dependencies());
    assert!(tree.files.len() == 1 || graph.edge_count() > 0, "{root:?} has no imports");

    let get_name = |file: &PathBuf| {
        file.strip_prefix(source_directory).unwrap().iter().map(|part| part.display()).join("/")
    };
    let cycles = tarjan_scc(&graph).into_iter().filter(|component| component.len() > 1);
    cycles
        .map(|cycle| {
            cycle.iter().map(|node| get_name(&tree.files[node.index()])).sorted().collect()
        })
        .collect()
}

#[test]
fn workspace_has_no_import_cycles() {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    let crates = fs::read_dir(xtask.with_file_name("crates")).unwrap();
    let crates = crates.map(|entry| entry.unwrap().path()).chain([xtask.to_owned()]);
    let cycles = crates.flat_map(|directory| {
        let cycles = find_cycles(&directory.join("src"));
        cycles.into_iter().map(move |cycle| format!("{}: {cycle:?}", directory.display()))
    });
    let cycles = cycles.collect_vec();
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}

#[test]
fn find_cycles_follows_every_form_of_import() {
    let find_cycles_with = |inner_source: &str| {
        let directory = tempfile::tempdir().unwrap();
        fs::create_dir(directory.path().join("b")).unwrap();
        for (name, source) in [
            ("lib.rs", "mod a; mod b; pub use a::A; pub use b::B;"),
            ("a.rs", "use crate::B; pub struct A(B);"),
            ("b/mod.rs", "mod inner; pub use self::inner::B; pub struct Parent(B);"),
            ("b/inner.rs", &format!("pub struct B; {inner_source}")),
        ] {
            fs::write(directory.path().join(name), source).unwrap();
        }
        find_cycles(directory.path())
    };
    for acyclic_source in ["", "use std::fmt;", "#[cfg(test)] mod tests { use crate::A; }"] {
        assert!(find_cycles_with(acyclic_source).is_empty(), "{acyclic_source}");
    }
    for cyclic_source in [
        "use crate::a::A;",
        "use crate::A;",
        "use crate::{a::{self}};",
        "use super::super::A as Renamed;",
        "use crate::a::*;",
        "fn f(_: crate::A) {}",
        "fn f() { use crate::A; }",
    ] {
        assert_eq!(find_cycles_with(cyclic_source), [["a.rs", "b/inner.rs"]], "{cyclic_source}");
    }
    assert_eq!(find_cycles_with("use super::Parent;"), [["b/inner.rs", "b/mod.rs"]]);
}
