//! Reads the graph from `LLVMExports.cmake` or from a package's `Targets.cmake`.
//!
//! A link list may name a library that a later line or file defines. So every file is first read
//! for its libraries, and the lists are evaluated after that.

use std::sync::Arc;

use super::exported_targets::Exported;
use super::graph_builder::GraphBuilder;
use crate::cmake::{ExportFile, Known, Place, Toolchain, UnknownValue, items};
use crate::fs::text;
use crate::graph::Graph;
use crate::{Installation, Platform, Result};

/// What a graph is read from.
pub(crate) struct GraphInput<'a> {
    pub installation: &'a Installation,
    pub triple: &'a str,
    /// `None` if it is unknown.
    pub build_type: Option<&'a str>,
    /// The targets whose dependencies the Config file changes.
    pub changed_targets: &'a [(String, UnknownValue)],
}

/// The graph of the libraries that LLVM exports. `available` gives their order.
pub(crate) fn read_graph<'a>(
    input: &GraphInput,
    available: impl Iterator<Item = &'a str>,
) -> Result<Graph> {
    let texts = texts_of(input.installation)?;
    let mut graph = Graph::with_usual_capacity();
    let mut builder = GraphBuilder::new(&mut graph, None);
    for name in available {
        builder.id(name);
    }
    read(&mut builder, input, &texts)?;
    Ok(graph)
}

/// Adds the libraries that a package exports. One that it takes from a package that has not been
/// read is added as unexported, and that package defines it later.
pub(crate) fn extend_graph(graph: &mut Graph, package: &str, input: &GraphInput) -> Result<()> {
    let texts = texts_of(input.installation)?;
    let known: Vec<Arc<str>> = graph.ids().map(|id| graph[id].name.clone()).collect();
    let ids = graph.ids();
    let mut builder = GraphBuilder::new(graph, Some(package.into()));
    builder
        .ids
        .extend(known.iter().map(|name| &**name).zip(ids));
    read(&mut builder, input, &texts)
}

fn texts_of(installation: &Installation) -> Result<Vec<String>> {
    let files = installation.export_files.iter();
    files.map(|file| text::read(file)).collect()
}

fn read<'a>(builder: &mut GraphBuilder<'a>, input: &GraphInput, texts: &'a [String]) -> Result<()> {
    let installation = input.installation;
    let mut files = Vec::new();
    for (path, text) in installation.export_files.iter().zip(texts) {
        let file = ExportFile::new(path, text, installation.prefix());
        files.push(Exported::read(file, builder)?);
    }
    let toolchain = Toolchain::of(input.triple);
    for exported in files {
        for list in exported.link_lists.iter().flatten() {
            let place = exported.file.script.place(list.value.offset);
            let mut value = exported.file.value(&list.value);
            if let Ok(text) = &value
                && text.contains("$<")
            {
                value = builder
                    .evaluate(text, &toolchain, input.build_type, &place)
                    .map(Into::into);
            }
            match value {
                Ok(value) if list.is_of_options => {
                    match as_link_entries(&value, Platform::of(input.triple), &place) {
                        Ok(entries) => builder.graph[list.library].system.extend(entries),
                        Err(unknown) => builder.mark_unknown(list.library, &unknown),
                    }
                }
                Ok(value) => builder.link_all(list.library, &value, &place)?,
                Err(unknown) => builder.mark_unknown(list.library, &unknown),
            }
        }
    }
    builder.mark_changed_unknown(input.changed_targets);
    Ok(())
}

/// A target's link options, spelt so that none can be taken for a library of a link list.
fn as_link_entries(options: &str, platform: Platform, place: &Place) -> Known<Vec<String>> {
    let mut entries = Vec::new();
    let mut options = items(options);
    while let Some(option) = options.next() {
        let needs_cmake = || place.needs_cmake(format!("the link option `{option:.200}`"));
        let for_linker = option.strip_prefix("LINKER:");
        if option.contains("SHELL:") {
            return Err(needs_cmake());
        } else if platform == Platform::Msvc {
            // Microsoft's linker takes either sign and either letter case. `-l` would be a library.
            let flags = match for_linker {
                Some(list) => list.split(',').collect(),
                None => vec![option],
            };
            for flag in flags {
                let flag = flag.strip_prefix(['/', '-']).ok_or_else(needs_cmake)?;
                entries.push(match flag.strip_prefix('l') {
                    Some(rest) => format!("-L{rest}"),
                    None => format!("-{flag}"),
                });
            }
        } else if let Some(flag) = for_linker {
            entries.push(format!("-Wl,{flag}"));
        } else if option == "-framework" {
            let name = options.next().ok_or_else(needs_cmake)?;
            entries.push(format!("-framework {name}"));
        } else if option.starts_with('-') {
            entries.push(option.to_owned());
        } else {
            return Err(needs_cmake());
        }
    }
    Ok(entries)
}
