//! A crate's modules, and the files that their paths resolve to. Macro arguments and `#[cfg(test)]`
//! modules are not read.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use syn::{Item, ItemMod, ItemUse, UseTree, Visibility};

type Segments = Vec<String>;

#[derive(Default)]
struct Module {
    file_index: usize,
    /// The path behind each name that a `use` brings into scope.
    imports: HashMap<String, Segments>,
    /// The paths that its private imports and its items name. A re-export alone is no dependency.
    references: Vec<Segments>,
}

#[derive(Default)]
pub(crate) struct ModuleTree {
    pub(crate) files: Vec<PathBuf>,
    /// By path from the crate's root.
    modules: HashMap<Segments, Module>,
}

enum Target {
    Module(Segments),
    /// An item that is defined in this module.
    Item(Segments),
}

impl ModuleTree {
    pub(crate) fn parse(root: &Path) -> Self {
        let mut tree = Self::default();
        tree.add_file(root, Vec::new(), root.parent().unwrap());
        tree
    }

    /// Pairs of indices into `files`: a file, and another that it depends on.
    pub(crate) fn list_file_dependencies(&self) -> Vec<(usize, usize)> {
        let mut dependencies = Vec::new();
        for (path, module) in &self.modules {
            for reference in &module.references {
                let target = match self.resolve(path, reference) {
                    Some(Target::Item(target)) => target,
                    // A single name may be a variable that has the name of a module.
                    Some(Target::Module(target)) if reference.len() > 1 => target,
                    _ => continue,
                };
                dependencies.push((module.file_index, self.modules[&target].file_index));
            }
        }
        dependencies.retain(|(from, to)| from != to);
        dependencies
    }

    /// `directory` holds the files of its submodules.
    fn add_file(&mut self, file: &Path, path: Segments, directory: &Path) {
        let source = fs::read_to_string(file).unwrap();
        self.files.push(file.to_owned());
        let items = syn::parse_file(&source).unwrap().items;
        self.add_module(&items, self.files.len() - 1, path, directory);
    }

    fn add_module(&mut self, items: &[Item], file_index: usize, path: Segments, directory: &Path) {
        let mut module = Module { file_index, ..Module::default() };
        for item in items {
            match item {
                Item::Mod(child) if is_test_module(child) => {}
                Item::Mod(child) => {
                    let name = child.ident.to_string();
                    let directory = directory.join(&name);
                    let path = [&path[..], &[name]].concat();
                    if let Some((_, items)) = &child.content {
                        self.add_module(items, file_index, path, &directory);
                    } else {
                        let files = [directory.with_extension("rs"), directory.join("mod.rs")];
                        let file = files.iter().find(|file| file.exists()).unwrap();
                        self.add_file(file, path, &directory);
                    }
                }
                item => module.visit_item(item),
            }
        }
        self.modules.insert(path, module);
    }

    /// Follows imports and re-exports. Any other name counts as an item of the module reached.
    fn resolve(&self, module: &[String], segments: &[String]) -> Option<Target> {
        let Some((name, remaining_segments)) = segments.split_first() else {
            return Some(Target::Module(module.to_vec()));
        };
        let child = [module, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => self.resolve(&[], remaining_segments),
            "self" => self.resolve(module, remaining_segments),
            "super" => self.resolve(module.split_last()?.1, remaining_segments),
            _ if self.modules.contains_key(&child) => self.resolve(&child, remaining_segments),
            _ => match self.modules[module].imports.get(name) {
                // `use name;` and `use name::name;` import from another crate.
                Some(import) if import[0] == *name => None,
                Some(import) => match self.resolve(module, import)? {
                    Target::Module(target) => self.resolve(&target, remaining_segments),
                    // A path that starts at another crate resolves to the importing module itself.
                    Target::Item(target) => (target != module).then_some(Target::Item(target)),
                },
                None => Some(Target::Item(module.to_vec())),
            },
        }
    }
}

impl Module {
    fn add_import(&mut self, mut path: Segments, tree: &UseTree, is_private: bool) {
        let alias = match tree {
            UseTree::Path(parent) => {
                path.push(parent.ident.to_string());
                return self.add_import(path, &parent.tree, is_private);
            }
            UseTree::Group(group) => {
                let add_item = |tree| self.add_import(path.clone(), tree, is_private);
                return group.items.iter().for_each(add_item);
            }
            UseTree::Glob(_) => return self.references.push(path),
            UseTree::Name(name) => {
                path.extend((name.ident != "self").then(|| name.ident.to_string()));
                path.last().unwrap().clone()
            }
            UseTree::Rename(rename) => {
                path.push(rename.ident.to_string());
                rename.rename.to_string()
            }
        };
        self.references.extend(is_private.then(|| path.clone()));
        self.imports.insert(alias, path);
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_import(Vec::new(), &item.tree, matches!(item.vis, Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.references
            .push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    // The path in `pub(super)` is no dependency.
    fn visit_visibility(&mut self, _: &Visibility) {}
}

fn is_test_module(module: &ItemMod) -> bool {
    module.attrs.iter().any(|attribute| {
        attribute.path().is_ident("cfg")
            && attribute.parse_args::<syn::Ident>().is_ok_and(|name| name == "test")
    })
}
