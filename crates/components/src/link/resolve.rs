//! From a request to its line: loads its packages, has the libraries chosen, and adds the options
//! of its artifact.

use std::borrow::Cow;

use super::libraries::line_in_best_mode;
use super::roots::Roots;
use super::{no_relax, plugin, run_path, static_expansion};
use crate::graph::Id;
use crate::package::load::load_packages_for;
use crate::{Artifact, ConfigValue, LinkLine, Llvm, Platform, Policy, Request, Result};

impl Llvm {
    /// The libraries for `request`, in link order, checked against the disk.
    ///
    /// ```
    /// # use llvm_components_resolver::{LinkMode, Llvm, Request};
    /// let llvm = Llvm::release(19)?;
    /// let request = Request::new(["option"]).optional(["xtensa"]).mode(LinkMode::Static);
    /// let line = llvm.link(&request)?;
    ///
    /// assert_eq!(line.library_flags(), ["-lLLVMOption", "-lLLVMSupport", "-lLLVMDemangle"]);
    /// assert_eq!(line.skipped[0].name, "xtensa");
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn link(&self, request: &Request) -> Result<LinkLine> {
        self.check(&[ConfigValue::LibDir])?;
        let artifact = request.artifact;
        let request = request.clone().mode(request.effective_mode()?);
        let llvm = with_packages(self, &request)?;
        let mut line = match artifact {
            Artifact::Plugin => plugin::line(&llvm, &request)?,
            _ => line_in_best_mode(&llvm, &request)?,
        };
        line.artifact = artifact;
        line.options = artifact.options(line.platform, &line.libraries);
        line.needs_no_relax = no_relax::is_needed_by(&llvm, &line);
        if !request.without_run_path {
            run_path::add(&llvm, &mut line);
        }
        // With the C++ runtime on the line, a C compiler can drive the link too.
        if matches!(artifact, Artifact::Library | Artifact::StaticExecutable) {
            let runtime = llvm.cxx_runtime(&line);
            line.system_libraries
                .retain(|other| Some(other) != runtime.as_ref());
            line.system_libraries.extend(runtime);
        }
        if artifact == Artifact::Library && !llvm.settings.position_independent {
            let warning = "this LLVM was built with LLVM_ENABLE_PIC off, \
                       so a linker may refuse its archives in a shared library";
            line.warnings.push(warning.to_owned());
        }
        if artifact == Artifact::Jit && line.platform == Platform::Msvc {
            let warning = "Microsoft's linker cannot export every function; \
                       mark those that compiled code calls with __declspec(dllexport)";
            line.warnings.push(warning.to_owned());
        }
        Ok(line)
    }

    /// This LLVM with the graph that a static link of `components` follows. An archive whose files
    /// only say that it needs libLLVM then depends on the archives whose symbols it uses.
    pub fn with_static_graph_for(
        &self,
        components: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Cow<'_, Self>> {
        let (llvm, order) = libraries_of(self, &Request::new(components))?;
        Ok(static_expansion::expanded(&llvm, &order)?.map_or(llvm, Cow::Owned))
    }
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

/// `llvm` with the packages of a request, and with the dependencies that their files leave out.
fn with_packages<'a>(llvm: &'a Llvm, request: &Request) -> Result<Cow<'a, Llvm>> {
    // `llvm-config` knows no packages.
    if request.policy == Policy::LlvmConfig {
        return Ok(Cow::Borrowed(llvm));
    }
    let llvm = load_packages_for(llvm, &request.required, &request.optional)?;
    if llvm.packages.is_empty() || request.without_dependencies {
        return Ok(llvm);
    }
    let roots = Roots::of(request, &llvm.components, |_| Ok(true))?;
    Ok(static_expansion::with_unlisted_dependencies(&llvm, &roots.all)?.map_or(llvm, Cow::Owned))
}
