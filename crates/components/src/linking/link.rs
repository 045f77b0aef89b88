//! Decides a link line: which kind of library, and which libraries.

use std::path::PathBuf;

use foldhash::{HashSet, HashSetExt};

use crate::components::distinct;
use crate::graph::{Id, Kind, LIBLLVM};
use crate::system_folders::SystemLine;
use crate::{
    Error, ErrorKind, LibraryFile, LinkLine, LinkMode, Linkage, Llvm, Policy, Request, Result,
    Skipped, SystemLibrary,
};

/// The one component that LLVM's build leaves out of libLLVM.
const TABLEGEN: &str = "LLVMTableGen";

/// A request's names, expanded.
#[derive(Default)]
struct Selection {
    roots: Vec<Id>,
    /// The roots that must be installed. Those of `all` need not be.
    required: Vec<Id>,
    skipped: Vec<Skipped>,
}

impl Llvm {
    /// The libraries for `request`, in link order, checked against the disk.
    ///
    /// ```
    /// # use llvm_components_resolver::{LinkMode, Llvm, Request};
    /// let llvm = Llvm::release(19)?;
    /// let line = llvm.link(&Request::new(["option"]).optional(["xtensa"]).mode(LinkMode::Static))?;
    ///
    /// assert_eq!(line.library_flags(), ["-lLLVMOption", "-lLLVMSupport", "-lLLVMDemangle"]);
    /// assert_eq!(line.skipped[0].name, "xtensa");
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn link(&self, request: &Request) -> Result<LinkLine> {
        let as_llvm_config = request.policy == Policy::LlvmConfig;
        let per_component = self.components.linkage();
        let with = |libllvm: Option<LibraryFile>, linkage: Linkage| {
            self.link_with(request, libllvm, linkage)
        };
        match request.mode {
            LinkMode::Static => with(None, Linkage::Static),
            _ if per_component == Linkage::Shared => with(None, per_component),
            LinkMode::Shared => with(
                Some(self.libllvm()?.ok_or_else(|| self.missing_libllvm())?),
                Linkage::Static,
            ),
            LinkMode::Default if as_llvm_config && self.settings.prefers_libllvm => {
                with(self.libllvm()?, Linkage::Static)
            }
            LinkMode::Default | LinkMode::Components => match with(None, Linkage::Static) {
                // Among installed archives, one that is missing is a fault to report, not a reason to change mode.
                Err(error)
                    if error.kind() == ErrorKind::MissingLibrary
                        && (as_llvm_config || !self.ships(Linkage::Static)?) =>
                {
                    with(Some(self.libllvm()?.ok_or(error)?), Linkage::Static)
                }
                line => line,
            },
        }
    }

    /// LLVM's library folder, and any other that `llvm-config`'s fixed list of system libraries needs.
    pub fn search_dirs(&self) -> Result<Vec<PathBuf>> {
        self.installation()?;
        Ok(self.with_lib_dir(self.fixed_system_line().folders))
    }

    /// Links `libllvm`, if given, and a library of kind `linkage` for everything that it does not hold.
    fn link_with(
        &self,
        request: &Request,
        libllvm: Option<LibraryFile>,
        linkage: Linkage,
    ) -> Result<LinkLine> {
        let graph = &self.components.graph;
        let held = if libllvm.is_some() {
            self.held_by_libllvm(request.policy)?
        } else {
            HashSet::new()
        };
        let is_installed = |id: Id| {
            Ok(held.contains(&id)
                || self.file(id, linkage)?.is_some()
                || graph[id].kind == Kind::Interface)
        };
        let Selection {
            roots,
            required,
            mut skipped,
        } = self.select(request, is_installed)?;
        let closure = |roots: &[Id]| {
            if request.without_dependencies {
                Ok(distinct(roots.to_vec()))
            } else {
                graph.link_order(roots)
            }
        };
        let mut order = closure(&roots)?;
        // A few libraries that are no components, such as `debuginfod`, are built against libLLVM.
        if libllvm.is_none()
            && let Some(&shared) = order.iter().find(|&&id| graph[id].name == LIBLLVM)
            && let Some(user) = graph.dependents(shared).find(|user| order.contains(user))
        {
            if request.mode != LinkMode::Static {
                return self.link_with(
                    request,
                    Some(self.libllvm()?.ok_or_else(|| self.missing_libllvm())?),
                    linkage,
                );
            }
            let message = format!(
                "{} is built against libLLVM, so it has no static link; use --link-shared",
                graph[user].name
            );
            return Err(Error::new(ErrorKind::MissingLibrary, message));
        }
        let required: HashSet<Id> = if required == roots {
            order.clone()
        } else {
            closure(&required)?
        }
        .into_iter()
        .collect();
        // libLLVM stands for `all`, though it may lack TableGen, whose options would clash with its own.
        let covered = |id: &Id| {
            held.contains(id)
                || !held.is_empty() && !required.contains(id) && graph[*id].name == TABLEGEN
        };
        order.retain(|id| !covered(id));

        let uses_shared = libllvm.is_some() || linkage == Linkage::Shared;
        let mut libraries = Vec::from_iter(libllvm);
        let (mut linked, mut missing) = (Vec::new(), Vec::new());
        for id in order {
            match self.file(id, linkage)? {
                Some(file) => libraries.push(file),
                None if graph[id].kind == Kind::Interface => {}
                None if request.without_dependencies => {
                    libraries.push(self.usual_file(&graph[id].name, linkage))
                }
                None => {
                    missing.push(id);
                    continue;
                }
            }
            linked.push(id);
        }
        // `all` is what is installed, unless that is only the few archives that come with a shared-only LLVM.
        if !missing.is_empty() && (!held.is_empty() || self.ships(linkage)?) {
            skipped.extend(
                missing
                    .extract_if(.., |id| !required.contains(id))
                    .map(|id| {
                        let user = graph
                            .dependents(id)
                            .next()
                            .map(|user| format!(", though {} needs it", graph[user].name));
                        Skipped {
                            name: graph[id].name.clone(),
                            reason: format!("it is not installed{}", user.unwrap_or_default()),
                        }
                    }),
            );
        }
        if !missing.is_empty() {
            let shared_works =
                !uses_shared && self.link(&request.clone().mode(LinkMode::Shared)).is_ok();
            return Err(self.missing(&missing, linkage, shared_works));
        }

        let system = match request.policy {
            Policy::LlvmConfig if !uses_shared => self.fixed_system_line(),
            _ if linkage == Linkage::Shared => SystemLine::default(),
            _ => self.system_line(linked.iter().flat_map(|&id| &graph[id].system)),
        };
        Ok(LinkLine {
            platform: self.settings.platform,
            linkage: if uses_shared {
                Linkage::Shared
            } else {
                Linkage::Static
            },
            search_dirs: self.with_lib_dir(system.folders),
            libraries,
            system_libraries: system.libraries,
            skipped,
        })
    }

    fn select(
        &self,
        request: &Request,
        is_installed: impl Fn(Id) -> Result<bool>,
    ) -> Result<Selection> {
        let all = ["all".to_owned()];
        let required = if request.required.is_empty() && request.optional.is_empty() {
            &all
        } else {
            &request.required[..]
        };
        let mut selection = Selection::default();
        for (name, optional) in required
            .iter()
            .map(|name| (name, false))
            .chain(request.optional.iter().map(|name| (name, true)))
        {
            let mut skip = |reason: &str| {
                selection.skipped.push(Skipped {
                    name: name.clone(),
                    reason: reason.to_owned(),
                })
            };
            let ids = match self.components.expand(name, request.policy) {
                Err(error) if optional && error.kind() != ErrorKind::Misspelt => {
                    skip(match error.kind() {
                        ErrorKind::TargetNotBuilt => "its target was not built",
                        _ => "this LLVM has no such component",
                    });
                    continue;
                }
                ids => ids?,
            };
            if self.components.canonical(name) != "all" {
                if optional
                    && !ids.iter().try_fold(ids.is_empty(), |any, &id| {
                        Ok::<_, Error>(any || is_installed(id)?)
                    })?
                {
                    skip("it is not installed");
                    continue;
                }
                selection.required.extend(&ids);
            }
            selection.roots.extend(ids);
        }
        Ok(selection)
    }

    fn held_by_libllvm(&self, policy: Policy) -> Result<HashSet<Id>> {
        let graph = &self.components.graph;
        let roots = self
            .components
            .expand_all(&self.settings.libllvm_components, Policy::Precise)?;
        let mut held: HashSet<Id> = graph.link_order(&roots)?.into_iter().collect();
        held.extend(graph.ids().filter(|&id| graph[id].name == LIBLLVM));
        held.retain(|&id| policy == Policy::LlvmConfig || graph[id].name != TABLEGEN);
        Ok(held)
    }

    /// What `llvm-config` prints for any static link. Its callers expect nothing but libraries there.
    fn fixed_system_line(&self) -> SystemLine {
        let libraries = ["support", "windowsmanifest"]
            .into_iter()
            .filter_map(|name| self.components.library(name));
        let entries = libraries.flat_map(|id| &self.components.graph[id].system);
        // Up to LLVM 13 the files have a path where `llvm-config` has the name.
        let terminfo = "Terminfo::terminfo".to_owned();
        let entries = entries.map(|entry| {
            if entry.ends_with("/libtinfo.so") {
                &terminfo
            } else {
                entry
            }
        });
        let mut line = self.system_line(entries.filter(|entry| *entry != "delayimp"));
        line.libraries
            .retain(|library| !matches!(library, SystemLibrary::Flag(_)));
        line
    }

    fn with_lib_dir(&self, folders: Vec<PathBuf>) -> Vec<PathBuf> {
        distinct(
            self.installation
                .iter()
                .map(|installation| installation.lib_dir().to_owned())
                .chain(folders),
        )
    }
}
