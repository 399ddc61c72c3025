//! Holds the layers of `docs/architecture.md`: each uses only those above it, and no folder has an import circle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};

/// A path from the crate's root.
type Name = Vec<String>;

#[derive(Default)]
struct Crate {
    /// The paths that each file names, as it spells them. Tests may use anything, and are left out.
    files: BTreeMap<Name, Vec<Name>>,
    /// What each `pub use` names, in the same way.
    exports: BTreeMap<Name, Name>,
}

struct Reader<'a> {
    found: &'a mut Crate,
    module: Name,
    /// Where its child modules are.
    folder: &'a Path,
}

fn is_test(attributes: &[syn::Attribute]) -> bool {
    let mut lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
    lists.any(|list| list.path.is_ident("cfg") && list.tokens.to_string().contains("test"))
}

/// Each path in `tree`, with the name that it gets.
fn leaves(tree: &syn::UseTree, start: &[String]) -> Vec<(Name, String)> {
    let below = |ident: &syn::Ident| [start, &[ident.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => leaves(&path.tree, &below(&path.ident)),
        syn::UseTree::Name(name) => vec![(below(&name.ident), name.ident.to_string())],
        syn::UseTree::Rename(rename) => vec![(below(&rename.ident), rename.rename.to_string())],
        syn::UseTree::Glob(_) => vec![(start.to_vec(), "*".into())],
        syn::UseTree::Group(group) => group.items.iter().flat_map(|item| leaves(item, start)).collect(),
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.content.is_none() && !is_test(&item.attrs) {
            let (name, folder) = (item.ident.to_string(), self.folder.join(item.ident.to_string()));
            let file = if folder.is_dir() { folder.join("mod.rs") } else { folder.with_extension("rs") };
            self.found.read([&self.module[..], &[name]].concat(), &file);
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for (path, name) in leaves(&item.tree, &[]).into_iter().filter(|_| !is_test(&item.attrs)) {
            if matches!(item.vis, syn::Visibility::Inherited) {
                self.found.files.entry(self.module.clone()).or_default().push(path);
            } else {
                self.found.exports.insert([&self.module[..], &[name]].concat(), path);
            }
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            let path = path.segments.iter().map(|segment| segment.ident.to_string()).collect();
            self.found.files.entry(self.module.clone()).or_default().push(path);
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let arguments = call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated);
        arguments.iter().flatten().for_each(|argument| self.visit_expr(argument));
    }
}

impl Crate {
    fn new() -> Self {
        let mut found = Self::default();
        found.read(Name::new(), &Path::new(env!("CARGO_MANIFEST_DIR")).join("src/lib.rs"));
        found
    }

    fn read(&mut self, module: Name, file: &Path) {
        self.files.entry(module.clone()).or_default();
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        Reader { found: self, module, folder: file.parent().unwrap() }.visit_file(&syntax);
    }

    /// The file that defines what `path` names in `module`. `None` if that is not ours, or has been imported.
    fn resolve(&self, module: &[String], path: &[String]) -> Option<Name> {
        let mut file = module.to_vec();
        for (index, part) in path.iter().enumerate() {
            let child = [&file[..], std::slice::from_ref(part)].concat();
            match part.as_str() {
                "crate" => file.clear(),
                "super" => drop(file.pop()),
                "self" => {}
                _ if self.files.contains_key(&child) => file = child,
                _ if index == 0 => return None,
                _ if self.exports.contains_key(&child) => return self.resolve(&file, &self.exports[&child]),
                _ => break,
            }
        }
        Some(file)
    }

    /// Each use of one file by another, as the two parts of the innermost folder that holds both.
    fn uses(&self) -> BTreeSet<(Name, Name)> {
        let mut uses = BTreeSet::new();
        for (user, paths) in &self.files {
            for used in paths.iter().filter_map(|path| self.resolve(user, path)).filter(|used| used != user) {
                let depth = 1 + user.iter().zip(&used).take_while(|(a, b)| a == b).count();
                let part = |file: &Name| file.iter().take(depth).cloned().collect();
                uses.insert((part(user), part(&used)));
            }
        }
        uses
    }
}

#[test]
fn no_folder_has_an_import_circle() {
    let mut uses = Crate::new().uses();
    assert!(uses.len() > 500, "{}", uses.len());
    // A use is on no circle if nothing uses its user, or if what it uses uses nothing.
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
        if uses.extract_if(.., |(from, to)| !used.contains(from) || !users.contains(to)).count() == 0 {
            break;
        }
    }
    let circles: Vec<_> = uses.iter().map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect();
    assert!(circles.is_empty(), "{circles:#?}");
}

#[test]
fn each_layer_uses_only_those_above_it() {
    let page = include_str!("../docs/architecture.md");
    let uses = Crate::new().uses();
    for (heading, prefix, folder) in [("| Path |", "src/", &[][..]), ("| In `src/hunt/` |", "", &["hunt".to_owned()])] {
        let rows = page.lines().skip_while(|line| !line.starts_with(heading)).skip(2).take_while(|it| !it.is_empty());
        let paths = rows.flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2));
        let layers: Vec<_> = paths.filter_map(|path| path.strip_prefix(prefix)?.split(['/', '.']).next()).collect();
        let rank = |part: &Name| {
            let [name] = part.strip_prefix(folder)? else { return None };
            Some(layers.iter().position(|layer| layer == name).unwrap_or_else(|| panic!("the table lacks {name}")))
        };
        for (user, used) in &uses {
            assert!(rank(user).zip(rank(used)).is_none_or(|(user, used)| used < user), "{user:?} uses {used:?}");
        }
    }
}
