//! Decides a link line: first which kind of library, and then which libraries.

use std::borrow::Cow;

use foldhash::HashSet;

use super::roots::Roots;
use super::system_line::{SystemLine, SystemUse};
use super::umbrellas::Umbrellas;
use super::{files, flags, missing, plugin, static_system, unfolding};
use crate::names::distinct;
use crate::names::graph::{Graph, Id, LibraryKind};
use crate::reading::packages;
use crate::{
    Artifact, Error, ErrorKind, LibraryFile, LinkLine, LinkMode, Linkage, Llvm, Platform, Policy,
    Request, Result, Skipped,
};

/// The one component that LLVM's build leaves out of libLLVM.
const TABLEGEN: &str = "LLVMTableGen";

pub(crate) fn link(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
    let artifact = request.artifact;
    let request = request.clone().mode(artifact.mode(request.mode)?);
    let mut llvm = with_packages(llvm, &request)?;
    if !llvm.packages.is_empty() {
        let roots = Roots::of(&request, &llvm.components, |_| Ok(true))?;
        if let Some(completed) = unfolding::completed(&llvm, &roots.all)? {
            llvm = Cow::Owned(completed);
        }
    }
    let mut line = match artifact {
        Artifact::Plugin => plugin::line(&llvm, &request)?,
        _ => line_in_best_mode(&llvm, &request)?,
    };
    line.artifact = artifact;
    line.options = artifact.options(line.platform, &line.libraries);
    // With the C++ runtime on the line, a C compiler can drive the link too.
    if matches!(artifact, Artifact::Library | Artifact::StaticExecutable) {
        let runtime = flags::cxx_runtime(&llvm, &line);
        line.system_libraries
            .retain(|other| Some(other) != runtime.as_ref());
        line.system_libraries.extend(runtime);
    }
    if artifact == Artifact::Library && !llvm.settings.position_independent {
        let warning = "this LLVM was built with LLVM_ENABLE_PIC off, \
                       so a linker may refuse its archives in a shared library";
        line.warnings.push(warning.to_owned());
    }
    Ok(line)
}

/// `llvm` with the packages of a request, and the libraries that it names and those need.
pub(crate) fn libraries_of<'a>(
    llvm: &'a Llvm,
    request: &Request,
) -> Result<(Cow<'a, Llvm>, Vec<Id>)> {
    let llvm = with_packages(llvm, request)?;
    let roots = Roots::of(request, &llvm.components, |_| Ok(true))?;
    let order = llvm.components.graph.link_order(&roots.all)?;
    Ok((llvm, order))
}

/// `llvm-config` knows no packages.
fn with_packages<'a>(llvm: &'a Llvm, request: &Request) -> Result<Cow<'a, Llvm>> {
    match request.policy {
        Policy::Precise => packages::for_names(llvm, &request.required, &request.optional),
        Policy::LlvmConfig => Ok(Cow::Borrowed(llvm)),
    }
}

fn line_in_best_mode(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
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
        return with_libllvm(files::required_libllvm(llvm)?);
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

/// One way to link a request: libLLVM if it is given, and a library of one kind for everything that
/// libLLVM does not hold.
struct Attempt<'a> {
    llvm: &'a Llvm,
    graph: &'a Graph,
    request: &'a Request,
    libllvm: Option<LibraryFile>,
    /// The libraries whose code is in `libllvm` or in another umbrella on the line.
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

    fn line(mut self) -> Result<LinkLine> {
        let llvm = self.llvm;
        let mut roots = Roots::of(self.request, &llvm.components, |id| self.is_installed(id))?;
        let mut order = self.closure(&roots.all)?;
        if self.libllvm.is_none() && self.user_of_libllvm(&order).is_some() {
            if let Some(line) = self.again_for_user_of_libllvm(&roots.all)? {
                return Ok(line);
            }
            self.leave_out_users_of_libllvm(&mut roots)?;
            order = self.closure(&roots.all)?;
        }
        if !llvm.packages.is_empty() && !self.request.without_dependencies {
            let umbrellas = Umbrellas::choose(llvm, &order, self.request.mode)?;
            self.held.extend(umbrellas.held);
            roots.all.extend(umbrellas.ids);
            order = self.closure(&roots.all)?;
        }
        let required: HashSet<Id> = if roots.required == roots.all {
            order.iter().copied().collect()
        } else {
            self.closure(&roots.required)?.into_iter().collect()
        };
        let mut line = LinkLine::new(llvm, self.linkage_of_line(), &order);
        line.skipped = roots.skipped;

        order.retain(|id| !self.held.contains(id));
        // Beside libLLVM, TableGen is linked only if it was asked for by name, and not as a part of
        // `all`. Its command-line options would clash with those of libLLVM.
        if self.libllvm.is_some() {
            order.retain(|id| required.contains(id) || self.graph[*id].name() != TABLEGEN);
        }
        // Nothing of LLVM's needs a package, and no umbrella needs an archive.
        let of_packages = order.extract_if(.., |id| self.graph[*id].package.is_some());
        let mut of_packages: Vec<Id> = of_packages.collect();
        of_packages.sort_by_key(|&id| self.graph[id].is_umbrella());

        let of_packages = self.find_files(&of_packages, &required, &mut line.skipped)?;
        let of_llvm = self.find_files(&order, &required, &mut line.skipped)?;
        let system = self.system_line(&[of_packages.linked, of_llvm.linked].concat(), &required)?;
        line.libraries = of_packages.files;
        line.libraries.extend(self.libllvm);
        line.libraries.extend(of_llvm.files);
        line.search_dirs = system.search_dirs(llvm);
        line.system_libraries = system.libraries;
        line.skipped.extend(system.skipped);
        Ok(line)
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

    /// A package's libraries are often built against libLLVM, as are a few of LLVM's that are no
    /// components, such as `debuginfod`.
    fn user_of_libllvm(&self, order: &[Id]) -> Option<Id> {
        let libllvm = order.iter().find(|&&id| self.graph[id].is_libllvm())?;
        let mut users = self.graph.dependents(*libllvm);
        users.find(|user| order.contains(user))
    }

    /// `None` if the link must be static, and nothing more can be found out.
    fn again_for_user_of_libllvm(&self, roots: &[Id]) -> Result<Option<LinkLine>> {
        let linkage = self.linkage_of_rest;
        let line = if self.request.mode != LinkMode::Static {
            let libllvm = files::required_libllvm(self.llvm)?;
            Attempt::new(self.llvm, self.request, Some(libllvm), linkage)?.line()?
        } else if let Some(unfolded) = unfolding::unfolded(self.llvm, roots)? {
            Attempt::new(&unfolded, self.request, None, linkage)?.line()?
        } else {
            return Ok(None);
        };
        Ok(Some(line))
    }

    /// A group such as `all-mlir` does without what has no static link. Any other name fails.
    fn leave_out_users_of_libllvm(&self, roots: &mut Roots) -> Result<()> {
        if let Some(user) = self.user_of_libllvm(&self.closure(&roots.required)?) {
            return Err(self.no_static_link(user, &roots.required, "is built against libLLVM"));
        }
        for id in std::mem::take(&mut roots.all) {
            if self.user_of_libllvm(&self.closure(&[id])?).is_some() {
                roots.skip(self.graph[id].name(), "it has no static link");
            } else {
                roots.all.push(id);
            }
        }
        Ok(())
    }

    fn no_static_link(&self, culprit: Id, roots: &[Id], reason: &str) -> Error {
        let library = &self.graph[culprit];
        let mut problem = library.name().to_owned();
        if library.kind == LibraryKind::Shared {
            problem += " exists only as a shared library, which";
        }
        problem += &format!(" {reason}, so it has no static link");
        if let Some(chain) = self.graph.shortest_chain(roots, |id| id == culprit)
            && chain.len() > 1
        {
            problem += &format!(", and {} needs it", self.graph[chain[0]].name());
        }
        let advice = match self.request.artifact {
            Artifact::Executable => "use --link-shared",
            _ => "leave it out, or link an ordinary executable",
        };
        Error::new(ErrorKind::MissingLibrary, problem).advise(advice)
    }

    /// The files of `order`. A library that is not installed is an error if it is required, and
    /// otherwise joins `skipped`.
    fn find_files(
        &self,
        order: &[Id],
        required: &HashSet<Id>,
        skipped: &mut Vec<Skipped>,
    ) -> Result<Found> {
        let mut found = Found::default();
        let mut missing = Vec::new();
        for &id in order {
            let library = &self.graph[id];
            match files::file_of(self.llvm, id, self.linkage_of_rest)? {
                Some(file) if self.cannot_load(&file) => {
                    return Err(self.no_static_link(id, &[], "must be loaded at run time"));
                }
                Some(file) => found.files.push(file),
                None if library.kind == LibraryKind::Interface => {}
                None if self.request.without_dependencies => {
                    found
                        .files
                        .push(files::usual_file(self.llvm, library, self.linkage_of_rest));
                }
                None => {
                    missing.push(id);
                    continue;
                }
            }
            found.linked.push(id);
        }
        if !missing.is_empty() && self.may_skip_among(order, &found)? {
            for id in missing.extract_if(.., |id| !required.contains(id)) {
                skipped.push(self.not_installed(id));
            }
        }
        if !missing.is_empty() {
            return Err(self.missing_error(&missing));
        }
        Ok(found)
    }

    fn cannot_load(&self, file: &LibraryFile) -> bool {
        self.request.artifact == Artifact::StaticExecutable && file.linkage == Linkage::Shared
    }

    /// `all` means what is installed, unless that is only the few archives which come with a
    /// shared-only LLVM. `all-clang` does too, unless that is nothing.
    fn may_skip_among(&self, order: &[Id], found: &Found) -> Result<bool> {
        if self.graph[order[0]].package.is_some() {
            return Ok(found
                .files
                .iter()
                .any(|file| file.found_by_name || file.linkage == Linkage::Static));
        }
        Ok(self.libllvm.is_some() || files::ships(self.llvm, self.linkage_of_rest)?)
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

    fn system_line(&self, linked: &[Id], required: &HashSet<Id>) -> Result<SystemLine> {
        let is_static = self.linkage_of_line() == Linkage::Static;
        if self.request.policy == Policy::LlvmConfig && is_static {
            return Ok(SystemLine::of_llvm_config(self.llvm));
        }
        // A shared library brings what it needs by itself.
        if self.linkage_of_rest == Linkage::Shared {
            return Ok(SystemLine::default());
        }
        let mut uses = Vec::new();
        for library in self.graph.libraries(linked) {
            for written in &library.system {
                uses.push(SystemUse { written, library });
            }
        }
        let required: Vec<&str> = required.iter().map(|&id| self.graph[id].name()).collect();
        // On Apple's systems and on Windows, a program always loads the system's own libraries.
        if self.request.artifact == Artifact::StaticExecutable
            && self.llvm.settings.platform == Platform::Unix
        {
            return static_system::line(self.llvm, &uses, &required);
        }
        Ok(SystemLine::of_uses(self.llvm, &uses, &required))
    }
}
