//! The CMake module, and the facts that it asks for while CMake configures.

use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use llvm_components_pipeline::Word;
use llvm_components_support::{cmake_quoted, with_forward_slashes};

use crate::plan::{Embedding, Planned};

/// The text of the CMake module that defines `llvm_components_add_runtime`.
pub const CMAKE_MODULE: &str = include_str!("runtime.cmake");

impl Planned {
    /// CMake code that sets the `runtime_` variables which [the module](CMAKE_MODULE) reads. A
    /// project may keep a copy of the module, so later releases keep these variables.
    pub fn cmake_facts(&self) -> String {
        let outputs = self.products.iter().map(|one| self.absolute(&one.path));
        let embeddings = self.used_embeddings();
        let embedded = embeddings.iter().map(|one| self.absolute(&one.path));
        // A folder changes whenever an editor saves in it, which is too often to configure again.
        let read = self.consulted.iter().filter(|path| path.is_file());
        let read = read.filter_map(|path| std::path::absolute(path).ok());

        let mut text = list("outputs", outputs);
        text += &list("embedded", embedded);
        text += &list("read", read);
        text += &self.glob_lists();
        text += &self.install_lists();
        let header = cmake_quoted(&header(&embeddings));
        text + &format!("set(runtime_header {header})\n")
    }

    fn absolute(&self, path: &str) -> PathBuf {
        self.plan.root.join(path.trim_start_matches("./"))
    }

    /// Patterns for `file(GLOB)` and `file(GLOB_RECURSE)`, which match at least what the recipe's do.
    fn glob_lists(&self) -> String {
        let mut flat = Vec::new();
        let mut deep = Vec::new();
        for (root, glob) in &self.naming_globs {
            let root = PathBuf::from(glob::Pattern::escape(root));
            let Some((start, rest)) = glob.split_once("**") else {
                flat.push(root.join(glob));
                continue;
            };
            let name = rest.rsplit_once('/').map_or("*", |(_, name)| name);
            deep.push(root.join(start).join(name));
        }
        list("globs", flat) + &list("deep_globs", deep)
    }

    fn install_lists(&self) -> String {
        let by_path = self.products.iter().map(|one| (&one.path, &one.install));
        let folder_of: HashMap<&Word, &Option<Word>> = by_path.collect();
        let mut installed = Vec::new();
        let mut folders = Vec::new();
        let mut names = Vec::new();
        for product in &self.products {
            let Some(folder) = &product.install else {
                continue;
            };
            // CMake keeps a link's text, which is right only beside its target.
            let mut file = self.absolute(&product.path);
            names.push(PathBuf::from(file.file_name().unwrap_or_default()));
            if let Some(target) = &product.alias_of
                && (self.absolute(target).parent() != file.parent()
                    || folder_of.get(target) != Some(&&product.install))
            {
                file = self.absolute(target);
            }
            installed.push(file);
            folders.push(PathBuf::from(&**folder));
        }
        let mut text = list("installed", installed);
        text += &list("install_folders", folders);
        text + &list("install_names", names)
    }

    /// Those that are finished files, or that another action reads.
    fn used_embeddings(&self) -> Vec<&Embedding> {
        let mut used: HashSet<&str> = self.products.iter().map(|one| &*one.path).collect();
        for action in &self.plan.actions {
            used.extend(action.inputs.iter().map(|input| &**input));
        }
        let is_used = |one: &&Embedding| used.contains(one.path.trim_start_matches("./"));
        self.embeddings.iter().filter(is_used).collect()
    }
}

/// A C header that declares the modules and the indexes.
fn header(embeddings: &[&Embedding]) -> String {
    let mut text =
        String::from("/* Made by llvm-components. */\n#pragma once\n#include <stddef.h>\n");
    text += "#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
    for embedding in embeddings {
        let symbol = &embedding.symbol;
        if embedding.is_index {
            text += "/* The module for a variant, a device or an alias, or NULL. */\n";
            text += &format!("const unsigned char *{symbol}(const char *name, size_t *length);\n");
        } else {
            text += &format!("extern unsigned char {symbol}[];\nextern int {symbol}_length;\n");
        }
    }
    text + "#ifdef __cplusplus\n}\n#endif\n"
}

fn list(name: &str, paths: impl IntoIterator<Item = PathBuf>) -> String {
    let mut text = format!("set(runtime_{name}");
    for path in paths {
        let item = with_forward_slashes(&path).replace(';', "\\;");
        text += &format!("\n  {}", cmake_quoted(&item));
    }
    text + ")\n"
}
