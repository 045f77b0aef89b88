//! Explains a miss by the first difference between two input digests.

use std::collections::HashMap;

use llvm_components_pipeline::DependencyKind;

use super::input_digest::{InputDigest, Item, ItemKind};

impl InputDigest {
    /// Why the result of a `stored` run does not serve for this one.
    pub fn difference_from(&self, stored: &Self) -> String {
        let ours = self.items_by_name();
        let theirs = stored.items_by_name();
        for item in &self.items {
            match theirs.get(&(item.kind, &*item.name)) {
                Some(old) if old.digest == item.digest && old.is_program == item.is_program => {}
                Some(_) => return item.as_changed(),
                None if item.kind == ItemKind::Inherited => return item.as_changed(),
                None => return format!("the cached run did not have {}", item.name),
            }
        }
        let mut gone = stored.items.iter();
        match gone.find(|item| !ours.contains_key(&(item.kind, &*item.name))) {
            Some(item) => format!("the cached run had {}, and this one has not", item.name),
            None if self == stored => "its result is no longer in the cache".into(),
            None => "its inputs are in another order".into(),
        }
    }

    fn items_by_name(&self) -> HashMap<(ItemKind, &str), &Item> {
        let items = self.items.iter();
        items.map(|item| ((item.kind, &*item.name), item)).collect()
    }
}

impl Item {
    fn as_changed(&self) -> String {
        let name = &self.name;
        match self.kind {
            ItemKind::BuildFolder => {
                "its outputs may show the build folder, and the cached run had another".into()
            }
            ItemKind::BaseFolder => {
                "its outputs may show the base folder, and the cached run had another".into()
            }
            ItemKind::OutputName => {
                "it may depend on its output's name, and the cached run had another".into()
            }
            ItemKind::Inodes => {
                "the names of its OpenMP kernels hold the inodes of other files".into()
            }
            ItemKind::DuplicateHeader => {
                format!("{name} has `#pragma once`, and is not the same file as for the cached run")
            }
            ItemKind::Dependency(DependencyKind::Vouched) => {
                format!("the cached run had {name} vouched for, and this one has not")
            }
            ItemKind::Image => "the cached run had another worker's image".into(),
            ItemKind::Processor => {
                "it depends on the processor, and the cached run had another".into()
            }
            ItemKind::Inherited => {
                format!("it may read any variable, and {name} differs from the cached run's")
            }
            ItemKind::Dependency(DependencyKind::Listing) => {
                format!("the folder {name} has other names than for the cached run")
            }
            ItemKind::Environment => {
                "it may read any variable, and the cached run had others".into()
            }
            ItemKind::Dependency(DependencyKind::Absence) => {
                format!("{name} is new, and the cached run did not find it")
            }
            ItemKind::Dependency(DependencyKind::Time) => {
                format!("{name} has another time than for the cached run")
            }
            ItemKind::Dependency(DependencyKind::OnPath | DependencyKind::OnOwnPath) => {
                format!("PATH has another {name} than for the cached run")
            }
            _ => format!("{name} differs from the cached run's"),
        }
    }
}
