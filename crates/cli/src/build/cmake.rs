//! `cmake-module`, and what that module asks about a recipe while CMake configures.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use llvm_components_recipes::pipeline::Word;
use llvm_components_recipes::{Embedding, Planned};
use llvm_components_support::{cmake_quoted, with_forward_slashes};

use super::choice::Choice;
use crate::output;

pub const MODULE: &str = include_str!("runtime.cmake");

/// A project may keep a copy of the module, so later releases keep these variables.
#[derive(Args)]
pub struct Facts {
    #[command(flatten)]
    choice: Choice,
}

impl Facts {
    pub fn run(&self) -> Result<()> {
        let planned = self.choice.to_build()?.plan()?;
        let whole = |path: &Word| planned.plan.root.join(path.trim_start_matches("./"));
        let embeddings = embeddings_of(&planned);
        let mut text = list(
            "outputs",
            planned.products.iter().map(|product| whole(&product.path)),
        );
        text += &list(
            "embedded",
            embeddings.iter().map(|embedding| whole(&embedding.path)),
        );
        // A folder changes whenever an editor saves in it, which is too often to configure again.
        let read = planned.consulted.iter().filter(|path| path.is_file());
        text += &list(
            "read",
            read.filter_map(|path| std::path::absolute(path).ok()),
        );

        let mut installed = Vec::new();
        let mut folders = Vec::new();
        let mut names = Vec::new();
        let by_path = planned
            .products
            .iter()
            .map(|product| (&product.path, &product.install));
        let folder_of: HashMap<&Word, &Option<Word>> = by_path.collect();
        for product in &planned.products {
            let Some(folder) = &product.install else {
                continue;
            };
            // CMake keeps a link's text, which is right only beside its target.
            let mut file = whole(&product.path);
            names.push(PathBuf::from(file.file_name().unwrap_or_default()));
            if let Some(target) = &product.alias_of
                && (whole(target).parent() != file.parent()
                    || folder_of.get(target) != Some(&&product.install))
            {
                file = whole(target);
            }
            installed.push(file);
            folders.push(PathBuf::from(&**folder));
        }
        text += &list("installed", installed.into_iter());
        text += &list("install_folders", folders.into_iter());
        text += &list("install_names", names.into_iter());
        text += &format!(
            "set(runtime_header {})\n",
            cmake_quoted(&header(&embeddings))
        );
        output::print(text)
    }
}

/// Those that are finished files, or that another action reads.
fn embeddings_of(planned: &Planned) -> Vec<&Embedding> {
    let mut made: HashSet<&str> = planned
        .products
        .iter()
        .map(|product| &*product.path)
        .collect();
    let inputs = planned
        .plan
        .actions
        .iter()
        .flat_map(|action| &action.inputs);
    made.extend(inputs.map(|input| &**input));
    let embeddings = planned.embeddings.iter();
    embeddings
        .filter(|embedding| made.contains(embedding.path.trim_start_matches("./")))
        .collect()
}

fn header(embeddings: &[&Embedding]) -> String {
    let mut text =
        String::from("/* Made by llvm-components. */\n#pragma once\n#include <stddef.h>\n");
    text += "#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
    for Embedding {
        symbol, is_index, ..
    } in embeddings
    {
        if *is_index {
            text += "/* The module for a variant, a device or an alias, or NULL. */\n";
            text += &format!("const unsigned char *{symbol}(const char *name, size_t *length);\n");
        } else {
            text += &format!("extern unsigned char {symbol}[];\nextern int {symbol}_length;\n");
        }
    }
    text + "#ifdef __cplusplus\n}\n#endif\n"
}

fn list(name: &str, paths: impl Iterator<Item = PathBuf>) -> String {
    let mut text = format!("set(runtime_{name}");
    for path in paths {
        text += &format!(
            "\n  {}",
            cmake_quoted(&with_forward_slashes(&path).replace(';', "\\;"))
        );
    }
    text + ")\n"
}
