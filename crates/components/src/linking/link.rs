//! Decides a link line: first which kind of library, and then which libraries.

use foldhash::HashSet;

use super::roots::Roots;
use super::system_line::SystemLine;
use super::{files, missing};
use crate::names::distinct;
use crate::names::graph::{Graph, Id, LibraryKind};
use crate::{
    Error, ErrorKind, LibraryFile, LinkLine, LinkMode, Linkage, Llvm, Policy, Request, Result,
    Skipped,
};

/// The one component that LLVM's build leaves out of libLLVM.
const TABLEGEN: &str = "LLVMTableGen";

pub(crate) fn link(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
    let with_components = |linkage| Attempt::new(llvm, request, None, linkage)?.line();
    // What libLLVM does not hold comes from archives.
    let with_libllvm = |file| Attempt::new(llvm, request, Some(file), Linkage::Static)?.line();
    if request.mode == LinkMode::Static {
        return with_components(Linkage::Static);
    }
    if llvm.components.linkage() == Linkage::Shared {
        return with_components(Linkage::Shared);
    }
    if request.mode == LinkMode::Shared {
        return with_libllvm(required_libllvm(llvm)?);
    }
    let as_llvm_config = request.policy == Policy::LlvmConfig;
    if request.mode == LinkMode::Default
        && as_llvm_config
        && llvm.settings.prefers_libllvm
        && let Some(libllvm) = files::libllvm(llvm)?
    {
        return with_libllvm(libllvm);
    }

    // Archives are preferred, and libLLVM stands in where they were not shipped. One archive that
    // is missing among many is a fault to report, though `llvm-config` falls back then too.
    let error = match with_components(Linkage::Static) {
        Err(error) if error.kind() == ErrorKind::MissingLibrary => error,
        result => return result,
    };
    if !as_llvm_config && files::ships(llvm, Linkage::Static)? {
        return Err(error);
    }
    match files::libllvm(llvm)? {
        Some(libllvm) => with_libllvm(libllvm),
        None => Err(error),
    }
}

fn required_libllvm(llvm: &Llvm) -> Result<LibraryFile> {
    files::libllvm(llvm)?.ok_or_else(|| missing::libllvm(llvm))
}

/// One way to link a request: libLLVM if it is given, and a library of one kind for everything that
/// libLLVM does not hold.
struct Attempt<'a> {
    llvm: &'a Llvm,
    graph: &'a Graph,
    request: &'a Request,
    libllvm: Option<LibraryFile>,
    /// The libraries whose code is in `libllvm`.
    held: HashSet<Id>,
    /// The kind of file for each other library.
    linkage_of_rest: Linkage,
}

/// What the disk has of some libraries.
#[derive(Default)]
struct Found {
    files: Vec<LibraryFile>,
    /// The libraries of those files, and those that need no file.
    linked: Vec<Id>,
    missing: Vec<Id>,
}

impl<'a> Attempt<'a> {
    fn new(
        llvm: &'a Llvm,
        request: &'a Request,
        libllvm: Option<LibraryFile>,
        linkage: Linkage,
    ) -> Result<Self> {
        let graph = &llvm.components.graph;
        let mut held = HashSet::default();
        if libllvm.is_some() {
            let made_from = &llvm.settings.libllvm_components;
            held.extend(llvm.components.closure_of(made_from)?);
            held.extend(graph.ids().filter(|&id| graph[id].is_libllvm()));
            // `llvm-config` wrongly takes TableGen to be in there.
            if request.policy == Policy::Precise {
                held.retain(|&id| graph[id].name() != TABLEGEN);
            }
        }
        Ok(Self {
            llvm,
            graph,
            request,
            libllvm,
            held,
            linkage_of_rest: linkage,
        })
    }

    fn line(self) -> Result<LinkLine> {
        let llvm = self.llvm;
        let roots = Roots::of(self.request, &llvm.components, |id| self.is_installed(id))?;
        let mut order = self.closure(&roots.all)?;
        if self.libllvm.is_none()
            && let Some(user) = self.user_of_libllvm(&order)
        {
            return self.again_with_libllvm(user);
        }
        let required: HashSet<Id> = if roots.required == roots.all {
            order.iter().copied().collect()
        } else {
            self.closure(&roots.required)?.into_iter().collect()
        };
        order.retain(|id| !self.held.contains(id));
        // Beside libLLVM, TableGen is linked only if it was asked for by name, and not as a part of
        // `all`. Its command-line options would clash with those of libLLVM.
        if self.libllvm.is_some() {
            order.retain(|id| required.contains(id) || self.graph[*id].name() != TABLEGEN);
        }

        let mut found = self.find_files(&order)?;
        let mut skipped = roots.skipped;
        // `all` means what is installed, unless that is only the few archives which come with a
        // shared-only LLVM.
        if !found.missing.is_empty()
            && (self.libllvm.is_some() || files::ships(llvm, self.linkage_of_rest)?)
        {
            for id in found.missing.extract_if(.., |id| !required.contains(id)) {
                skipped.push(self.not_installed(id));
            }
        }
        if !found.missing.is_empty() {
            return Err(self.missing_error(&found.missing));
        }

        let system = self.system_line(&found.linked);
        let linkage = self.linkage_of_line();
        let mut libraries = Vec::from_iter(self.libllvm);
        libraries.extend(found.files);
        Ok(LinkLine {
            platform: llvm.settings.platform,
            linkage,
            search_dirs: system.search_dirs(llvm),
            libraries,
            system_libraries: system.libraries,
            skipped,
        })
    }

    fn linkage_of_line(&self) -> Linkage {
        match self.libllvm {
            Some(_) => Linkage::Shared,
            None => self.linkage_of_rest,
        }
    }

    fn is_installed(&self, id: Id) -> Result<bool> {
        if self.held.contains(&id) || self.graph[id].kind == LibraryKind::Interface {
            return Ok(true);
        }
        Ok(files::file_of(self.llvm, id, self.linkage_of_rest)?.is_some())
    }

    fn closure(&self, roots: &[Id]) -> Result<Vec<Id>> {
        if self.request.without_dependencies {
            return Ok(distinct(roots.to_vec()));
        }
        self.graph.link_order(roots)
    }

    /// A few libraries that are no components, such as `debuginfod`, are built against libLLVM.
    fn user_of_libllvm(&self, order: &[Id]) -> Option<Id> {
        let libllvm = order.iter().find(|&&id| self.graph[id].is_libllvm())?;
        let mut users = self.graph.dependents(*libllvm);
        users.find(|user| order.contains(user))
    }

    fn again_with_libllvm(&self, user: Id) -> Result<LinkLine> {
        if self.request.mode == LinkMode::Static {
            let name = self.graph[user].name();
            let problem = format!("{name} is built against libLLVM, so it has no static link");
            return Err(Error::new(ErrorKind::MissingLibrary, problem).advise("use --link-shared"));
        }
        let libllvm = required_libllvm(self.llvm)?;
        Attempt::new(self.llvm, self.request, Some(libllvm), self.linkage_of_rest)?.line()
    }

    fn find_files(&self, order: &[Id]) -> Result<Found> {
        let mut found = Found::default();
        for &id in order {
            let library = &self.graph[id];
            match files::file_of(self.llvm, id, self.linkage_of_rest)? {
                Some(file) => found.files.push(file),
                None if library.kind == LibraryKind::Interface => {}
                None if self.request.without_dependencies => {
                    let file = files::usual_file(self.llvm, library.name(), self.linkage_of_rest);
                    found.files.push(file);
                }
                None => {
                    found.missing.push(id);
                    continue;
                }
            }
            found.linked.push(id);
        }
        Ok(found)
    }

    fn not_installed(&self, id: Id) -> Skipped {
        let mut reason = String::from("it is not installed");
        if let Some(user) = self.graph.dependents(id).next() {
            reason += &format!(", though {} needs it", self.graph[user].name());
        }
        Skipped {
            name: self.graph[id].name().to_owned(),
            reason,
        }
    }

    fn missing_error(&self, ids: &[Id]) -> Error {
        let shared = self.request.clone().mode(LinkMode::Shared);
        let shared_works =
            self.linkage_of_line() == Linkage::Static && link(self.llvm, &shared).is_ok();
        let libraries = self.graph.libraries(ids);
        missing::libraries(self.llvm, &libraries, self.linkage_of_rest, shared_works)
    }

    fn system_line(&self, linked: &[Id]) -> SystemLine {
        let is_static = self.linkage_of_line() == Linkage::Static;
        if self.request.policy == Policy::LlvmConfig && is_static {
            return SystemLine::of_llvm_config(self.llvm);
        }
        // A shared library brings what it needs by itself.
        if self.linkage_of_rest == Linkage::Shared {
            return SystemLine::default();
        }
        let entries = linked.iter().flat_map(|&id| &self.graph[id].system);
        SystemLine::new(self.llvm, entries.map(String::as_str))
    }
}
