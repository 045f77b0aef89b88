//! The symbols that LLVM's libraries define, from each archive's index alone.

use std::fs::File;
use std::path::Path;

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol, ReadCache};

use super::names::undecorated;
use crate::graph::Id;
use crate::{Error, ErrorKind, Linkage, Llvm, Result};

impl Llvm {
    /// Visits each symbol of each installed library, from the bottom of the graph up. It stops after a library in which
    /// `visit` said that it has seen enough. If it did not stop, it returns the components that are not installed.
    pub(super) fn each_definition(
        &self,
        mut visit: impl FnMut(Id, &[u8]) -> bool,
    ) -> Result<Vec<Id>> {
        let (graph, lib_dir) = (&self.components.graph, self.installation()?.lib_dir());
        let linkage = self.components.linkage();
        let (mut missing, mut installed, mut is_enough) = (Vec::new(), 0, false);
        for id in self.bottom_up()? {
            match self
                .file(id, linkage)?
                .filter(|file| file.linkage == linkage)
                .and_then(|file| file.path)
            {
                Some(path) => {
                    defined_in(&path, linkage, |name| {
                        is_enough |= visit(id, undecorated(name))
                    })?;
                    installed += 1;
                }
                None => missing
                    .extend((graph[id].is_component() || graph[id].name == "Polly").then_some(id)),
            }
            if is_enough {
                return Ok(Vec::new());
            }
        }
        if missing.len() > installed {
            let advice =
                self.package_advice(&missing.iter().map(|&id| &graph[id]).collect::<Vec<_>>());
            let problem = format!(
                "{} lacks the component libraries, which tell what defines a symbol",
                lib_dir.display()
            );
            return Err(Error::new(
                ErrorKind::MissingLibrary,
                format!("{problem}\nlink with --link-shared, or {advice}"),
            ));
        }
        Ok(missing)
    }

    /// The libraries that have a name to ask for, by the length of their longest chain. Components come first.
    fn bottom_up(&self) -> Result<Vec<Id>> {
        let graph = &self.components.graph;
        let mut order = graph.link_order(&graph.ids().collect::<Vec<_>>())?;
        let mut heights = vec![0; graph.len()];
        for &id in order.iter().rev() {
            heights[id.index()] = graph
                .dependencies(id)
                .iter()
                .map(|below| heights[below.index()] + 1)
                .max()
                .unwrap_or(0);
        }
        // `LTO` and `Remarks` repeat what components define, under names that those have too.
        order.retain(|&id| self.components.library(&graph[id].component()) == Some(id));
        order.sort_by_cached_key(|&id| (!graph[id].is_component(), heights[id.index()], id));
        Ok(order)
    }
}

pub(super) fn defined_in(
    path: &Path,
    linkage: Linkage,
    mut visit: impl FnMut(&[u8]),
) -> Result<()> {
    let file = ReadCache::new(File::open(path).map_err(|cause| Error::io(path, cause))?);
    let mut read = || -> object::Result<bool> {
        match ArchiveFile::parse(&file) {
            Ok(archive) => {
                let Some(mut symbols) = archive.symbols()? else {
                    return Ok(archive.members().next().is_none());
                };
                symbols.try_for_each(|symbol| symbol.map(|symbol| visit(symbol.name())))?;
            }
            Err(_) if linkage == Linkage::Shared => {
                let library = object::File::parse(&file)?;
                for symbol in library.dynamic_symbols().chain(library.symbols()) {
                    if symbol.is_global() && !symbol.is_undefined() {
                        visit(symbol.name_bytes()?);
                    }
                }
            }
            Err(error) => return Err(error),
        }
        Ok(true)
    };
    let problem = match read() {
        Ok(true) => return Ok(()),
        Ok(false) => "has no symbol index; run ranlib on it",
        Err(_) => "is damaged; install this LLVM again",
    };
    Err(Error::new(
        ErrorKind::Malformed,
        format!("{} {problem}", path.display()),
    ))
}
