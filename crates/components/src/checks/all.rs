//! Runs every check on an installation, in order.

use std::path::PathBuf;

use super::{archives, libraries, packages, system, versions};
use crate::package::load::load_packages;
use crate::{ConfigValue, Fault, Finding, Llvm, Result};

impl Llvm {
    /// What is wrong with this installation. `library_path` has further folders that the linker
    /// searches.
    ///
    /// ```
    /// # use llvm_components_resolver::Search;
    /// # let llvm = Search::new(|name| std::env::var_os(name)).find()?;
    /// for finding in llvm.doctor(&[])? {
    ///     println!("{}; {}", finding.problem, finding.advice);
    /// }
    /// # Ok::<(), llvm_components_resolver::Error>(())
    /// ```
    pub fn doctor(&self, library_path: &[PathBuf]) -> Result<Vec<Finding>> {
        let installation = self.installation()?;
        let mut findings = Vec::new();
        for error in self.unknown_values() {
            findings.push(Finding::of_error(Fault::NotFollowed, &error));
        }
        if !installation.has_cmake_files() {
            findings = vec![Finding::minor(
                Fault::NoCmakeFiles,
                "it has no CMake files, so each query reads its archives and CMake cannot find it",
                "install its lib/cmake, or give CMake the output of `llvm-components cmake`",
            )];
        }
        if self
            .check(&[ConfigValue::Libraries, ConfigValue::LibDir])
            .is_err()
        {
            for finding in &mut findings {
                finding.breaks_linking = true;
            }
            return Ok(findings);
        }
        let all = self.components.known_closure_of(&["all"])?;
        findings.extend(libraries::check_files(self, &all)?);
        findings.extend(libraries::check_libllvm_link(self, installation));
        findings.extend(versions::check_headers_and_libraries(self, installation)?);
        findings.extend(system::check(self, installation, &all, library_path));
        findings.extend(versions::check_tools(self, installation));
        if let Some(old) = installation.moved_from() {
            findings.push(Finding::minor(
                Fault::BakedInPath,
                format!("the package files were written for {}", old.display()),
                "CMake will look there, though llvm-components does not; move it back",
            ));
        }
        findings.extend(archives::check_bitcode(self));
        findings.extend(archives::check_libcxx(self));

        let (llvm, errors) = load_packages(self, |_| true);
        findings.extend(errors.iter().map(packages::of_unreadable));
        for package in llvm.packages() {
            match packages::check(&llvm, package) {
                Ok(found) => findings.extend(found),
                Err(error) => findings.push(packages::of_unreadable(&error)),
            }
        }
        // This reads every member of every archive, and so also finds damage that lies deep in one.
        if !findings.iter().any(|one| one.fault == Fault::Damaged) {
            match archives::check_one_release(&llvm) {
                Ok(found) => findings.extend(found),
                Err(error) => findings.push(Finding::damaged(&error)),
            }
        }
        findings.sort_by_key(|finding| !finding.breaks_linking);
        Ok(findings)
    }
}
