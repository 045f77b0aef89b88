//! Chooses the libraries of a line and their files: archives, shared libraries or libLLVM.

use foldhash::HashSet;

use super::roots::Roots;
use super::static_expansion;
use super::umbrellas::Umbrellas;
use crate::distinct::distinct;
use crate::graph::{Graph, Id, LibraryKind};
use crate::link::system::line::{SystemLine, SystemUse};
use crate::link::system::static_executable;
use crate::model::{library_files, missing};
use crate::{
    Artifact, ConfigValue, Error, ErrorKind, LibraryFile, LinkLine, LinkMode, Linkage, Llvm,
    Platform, Policy, Request, Result, Skipped,
};

/// The one component that LLVM's build leaves out of libLLVM.
const TABLEGEN: &str = "LLVMTableGen";

/// Chooses between the component libraries and libLLVM, and makes that line.
pub(super) fn line_in_best_mode(llvm: &Llvm, request: &Request) -> Result<LinkLine> {
    let with_components = |linkage| LineBuilder::new(llvm, request, None, linkage)?.line();
    // What libLLVM does not hold comes from archives.
    let with_libllvm = |file| LineBuilder::new(llvm, request, Some(file), Linkage::Static)?.line();
    if request.mode == LinkMode::Static {
        return with_components(Linkage::Static);
    }
    if llvm.components.linkage() == Linkage::Shared {
        return with_components(Linkage::Shared);
    }
    if request.mode == LinkMode::Shared {
        return with_libllvm(missing::required_libllvm(llvm)?);
    }
    let as_llvm_config = request.policy == Policy::LlvmConfig;
    if request.mode == LinkMode::Default && as_llvm_config {
        llvm.check(&[ConfigValue::Libllvm])?;
        if llvm.settings.prefers_libllvm
            && let Some(libllvm) = llvm.libllvm()?
        {
            return with_libllvm(libllvm);
        }
    }

    // Archives are preferred, and libLLVM stands in where they were not shipped. One archive that
    // is missing among many is a fault to report, though `llvm-config` falls back then too.
    let error = match with_components(Linkage::Static) {
        Err(error) if error.kind() == ErrorKind::MissingLibrary => error,
        result => return result,
    };
    if !as_llvm_config && library_files::ships(llvm, Linkage::Static)? {
        return Err(error);
    }
    match llvm.libllvm()? {
        Some(libllvm) => with_libllvm(libllvm),
        None => Err(error),
    }
}

/// One way to link a request: libLLVM if it is given, and a library of one kind for everything that
/// libLLVM does not hold.
struct LineBuilder<'a> {
    llvm: &'a Llvm,
    graph: &'a Graph,
    request: &'a Request,
    libllvm: Option<LibraryFile>,
    /// The libraries whose code is in `libllvm` or in another umbrella on the line.
    in_umbrellas: HashSet<Id>,
    /// The kind of file for each other library.
    linkage_of_rest: Linkage,
}

/// What the disk has of some libraries.
#[derive(Default)]
struct FoundFiles {
    files: Vec<LibraryFile>,
    /// The libraries of those files, and those that need no file.
    linked: Vec<Id>,
}

impl<'a> LineBuilder<'a> {
    fn new(
        llvm: &'a Llvm,
        request: &'a Request,
        libllvm: Option<LibraryFile>,
        linkage: Linkage,
    ) -> Result<Self> {
        let graph = &llvm.components.graph;
        let mut in_umbrellas = HashSet::default();
        if libllvm.is_some() {
            llvm.check(&[ConfigValue::Libllvm])?;
            let made_from = &llvm.settings.libllvm_components;
            in_umbrellas.extend(llvm.components.known_closure_of(made_from)?);
            in_umbrellas.extend(graph.ids().filter(|&id| graph[id].is_libllvm()));
            // `llvm-config` wrongly takes TableGen to be in there.
            if request.policy == Policy::Precise {
                in_umbrellas.retain(|&id| graph[id].name() != TABLEGEN);
            }
        }
        Ok(Self {
            llvm,
            graph,
            request,
            libllvm,
            in_umbrellas,
            linkage_of_rest: linkage,
        })
    }

    fn line(mut self) -> Result<LinkLine> {
        let llvm = self.llvm;
        let mut roots = Roots::of(self.request, &llvm.components, |id| self.is_installed(id))?;
        if self.libllvm.is_none() && self.user_of_libllvm(&self.closure(&roots.all)?).is_some() {
            if let Some(line) = self.again_for_user_of_libllvm(&roots.all)? {
                return Ok(line);
            }
            self.leave_out_users_of_libllvm(&mut roots)?;
        }
        if !llvm.packages.is_empty() && !self.request.without_dependencies {
            let umbrellas = Umbrellas::choose(llvm, &self.closure(&roots.all)?, self.request.mode)?;
            self.in_umbrellas.extend(umbrellas.contents);
            roots.all.extend(umbrellas.ids);
        }
        self.line_of(roots)
    }

    fn line_of(self, roots: Roots) -> Result<LinkLine> {
        let order = self.closure(&roots.all)?;
        let required: HashSet<Id> = if roots.required == roots.all {
            order.iter().copied().collect()
        } else {
            self.closure(&roots.required)?.into_iter().collect()
        };
        let mut line = LinkLine::new(self.llvm, self.linkage_of_line(), &order);
        line.skipped = roots.skipped;

        // Nothing of LLVM's needs a package, and no umbrella needs an archive. So the line has the
        // packages' archives, their umbrellas, libLLVM and LLVM's archives.
        let separate = self.outside_umbrellas(order, &required)?.into_iter();
        let (mut package_ids, llvm_ids): (Vec<Id>, Vec<Id>) =
            separate.partition(|&id| self.graph[id].package.is_some());
        package_ids.sort_by_key(|&id| self.graph[id].is_umbrella());
        let of_packages = self.find_files(&package_ids, &required, &mut line.skipped)?;
        let of_llvm = self.find_files(&llvm_ids, &required, &mut line.skipped)?;
        let system = self.system_line(&[of_packages.linked, of_llvm.linked].concat(), &required)?;

        line.libraries = of_packages.files;
        line.libraries.extend(self.libllvm);
        line.libraries.extend(of_llvm.files);
        line.search_dirs = system.search_dirs(self.llvm);
        line.system_libraries = system.libraries;
        line.skipped.extend(system.skipped);
        Ok(line)
    }

    /// The libraries of `order` that need a file of their own.
    fn outside_umbrellas(&self, order: Vec<Id>, required: &HashSet<Id>) -> Result<Vec<Id>> {
        // Beside libLLVM, TableGen is not linked as a mere part of `all`. Its command-line options
        // would clash with those of libLLVM.
        let is_needless = |id: Id| {
            let mut users = self.graph.dependents(id);
            self.libllvm.is_some()
                && self.graph[id].name() == TABLEGEN
                && !required.contains(&id)
                && !users.any(|user| self.graph[user].package.is_some() && order.contains(&user))
        };
        let mut separate = order.clone();
        separate.retain(|&id| !self.in_umbrellas.contains(&id) && !is_needless(id));
        if !self.request.without_dependencies {
            self.graph.check_known(&separate)?;
        }
        Ok(separate)
    }

    fn linkage_of_line(&self) -> Linkage {
        match self.libllvm {
            Some(_) => Linkage::Shared,
            None => self.linkage_of_rest,
        }
    }

    fn is_installed(&self, id: Id) -> Result<bool> {
        if self.in_umbrellas.contains(&id) || self.graph[id].kind == LibraryKind::Interface {
            return Ok(true);
        }
        Ok(library_files::file_of(self.llvm, id, self.linkage_of_rest)?.is_some())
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
        // With no user, it was named itself.
        Some(users.find(|user| order.contains(user)).unwrap_or(*libllvm))
    }

    /// `None` if the link must be static, and nothing more can be found out.
    fn again_for_user_of_libllvm(&self, roots: &[Id]) -> Result<Option<LinkLine>> {
        let linkage = self.linkage_of_rest;
        let line = if self.request.mode != LinkMode::Static {
            let libllvm = missing::required_libllvm(self.llvm)?;
            LineBuilder::new(self.llvm, self.request, Some(libllvm), linkage)?.line()?
        } else if let Some(expanded) = static_expansion::expanded(self.llvm, roots)? {
            LineBuilder::new(&expanded, self.request, None, linkage)?.line()?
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
        if library.is_libllvm() {
            problem += " is the shared library libLLVM";
        } else if library.kind == LibraryKind::Shared {
            problem += &format!(" exists only as a shared library, which {reason}");
        } else {
            problem += &format!(" {reason}");
        }
        problem += ", so it has no static link";
        if let Some(chain) = self.graph.shortest_chain(roots, |id| id == culprit)
            && chain.len() > 1
        {
            problem += &format!(", and {} needs it", self.graph[chain[0]].name());
        }
        let advice = match self.request.artifact {
            Artifact::Executable | Artifact::Jit => "use --link-shared",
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
    ) -> Result<FoundFiles> {
        let mut found = FoundFiles::default();
        let mut missing = Vec::new();
        for &id in order {
            let library = &self.graph[id];
            match library_files::file_of(self.llvm, id, self.linkage_of_rest)? {
                Some(file) if self.cannot_load(&file) => {
                    return Err(self.no_static_link(id, &[], "must be loaded at run time"));
                }
                Some(file) => found.files.push(file),
                None if library.kind == LibraryKind::Interface => {}
                None if self.request.without_dependencies => {
                    let file = library_files::usual_file(self.llvm, library, self.linkage_of_rest);
                    found.files.push(file);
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
    fn may_skip_among(&self, order: &[Id], found: &FoundFiles) -> Result<bool> {
        if self.graph[order[0]].package.is_some() {
            let mut files = found.files.iter();
            return Ok(files.any(|file| file.found_by_name || file.linkage == Linkage::Static));
        }
        Ok(self.libllvm.is_some() || library_files::ships(self.llvm, self.linkage_of_rest)?)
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
        let shared_works = self.linkage_of_line() == Linkage::Static
            && shared.effective_mode().is_ok()
            && line_in_best_mode(self.llvm, &shared).is_ok();
        let libraries = self.graph.libraries(ids);
        missing::libraries(self.llvm, &libraries, self.linkage_of_rest, shared_works)
    }

    fn system_line(&self, linked: &[Id], required: &HashSet<Id>) -> Result<SystemLine> {
        let is_static = self.linkage_of_line() == Linkage::Static;
        if self.request.policy == Policy::LlvmConfig && is_static {
            return SystemLine::of_llvm_config(self.llvm);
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
            return static_executable::line(self.llvm, &uses, &required);
        }
        Ok(SystemLine::of_uses(self.llvm, &uses, &required))
    }
}
