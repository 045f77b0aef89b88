//! The best known projects that are built on LLVM.
//!
//! Any package is read without an entry here. An entry only serves to tell a user what is missing
//! when the package is not installed, and so cannot speak for itself.

pub(crate) struct Project {
    /// The name of its CMake package.
    pub name: &'static str,
    /// What the names of its libraries start with.
    prefixes: &'static [&'static str],
    /// Its C++ namespaces.
    pub namespaces: &'static [&'static str],
    /// Its development package on Debian, in which `N` stands for the release.
    debian: Option<&'static str>,
    conda: &'static str,
}

pub(crate) static PROJECTS: [Project; 5] = [
    Project {
        name: "Clang",
        prefixes: &["clang", "libclang"],
        namespaces: &["clang"],
        debian: Some("libclang-N-dev"),
        conda: "clangdev",
    },
    Project {
        name: "LLD",
        prefixes: &["lld"],
        namespaces: &["lld"],
        debian: Some("liblld-N-dev"),
        conda: "lld",
    },
    Project {
        name: "MLIR",
        prefixes: &["MLIR"],
        namespaces: &["mlir"],
        debian: Some("libmlir-N-dev"),
        conda: "mlir",
    },
    Project {
        name: "Flang",
        prefixes: &["flang", "Fortran", "FIR", "HLFIR"],
        namespaces: &["Fortran", "fir", "hlfir"],
        debian: Some("libflang-N-dev"),
        conda: "flang",
    },
    Project {
        name: "CIRCT",
        prefixes: &["CIRCT"],
        namespaces: &["circt"],
        debian: None,
        conda: "circt",
    },
];

impl Project {
    pub fn named(name: &str) -> Option<&'static Self> {
        let mut projects = PROJECTS.iter();
        projects.find(|project| project.name.eq_ignore_ascii_case(name))
    }

    /// The project that a library or a group seems to be of, in any letter case.
    pub fn of_component(name: &str) -> Option<&'static Self> {
        PROJECTS.iter().find(|project| {
            let mut prefixes = project.prefixes.iter();
            // `FIR` is also how an ordinary word starts, and LLDB is another project.
            prefixes.any(|&prefix| match prefix {
                "FIR" => name.starts_with(prefix),
                "lld" if seems_of_package(name, "lldb") => false,
                _ => seems_of_package(name, prefix),
            })
        })
    }

    pub fn install_advice(&self, major: u64) -> String {
        let mut packages = format!("{} on conda-forge", self.conda);
        if let Some(debian) = self.debian {
            let debian = debian.replace('N', &major.to_string());
            packages = format!("{debian} on Debian and Ubuntu, {packages}");
        }
        format!("install {}'s development package ({packages})", self.name)
    }
}

/// Whether a component's name starts as those of this package usually do.
pub(crate) fn seems_of_package(component: &str, package: &str) -> bool {
    let component = component.to_ascii_lowercase();
    let rest = component.strip_prefix("all-").unwrap_or(&component);
    rest.starts_with(&package.to_ascii_lowercase())
}

/// What to install to get the libraries of a package, known or not.
pub(crate) fn install_advice(package: &str, major: u64) -> String {
    match Project::named(package) {
        Some(project) => project.install_advice(major),
        None => format!("install {package}'s development package"),
    }
}
