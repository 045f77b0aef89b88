//! What each name stands for, and which library needs which. Nothing here touches the disk.

pub(crate) mod components;
pub(crate) mod expand;
pub(crate) mod groups;
pub(crate) mod libraries;
pub(crate) mod projects;
pub(crate) mod releases;
pub(crate) mod targets;
mod umbrellas;
mod unknown_name;

pub(crate) use libraries::{Graph, Id, LIBLLVM, LibraryKind};
pub(crate) use projects::{PROJECTS, Project, seems_of_package};
