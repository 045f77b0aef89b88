//! The best known projects that are built on LLVM.
//!
//! Any package is read without an entry here. An entry only serves to tell a user what is missing
//! when the package is not installed, and so cannot speak for itself.

#[derive(Debug)]
pub(crate) struct Project {
    /// The name of its CMake package.
    pub name: &'static str,
    /// What the names of its libraries start with.
    prefixes: &'static [&'static str],
    /// The library that nearly all of its others need.
    pub base: &'static str,
    /// What the symbols of its C interfaces start with.
    c_prefixes: &'static [&'static str],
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
        base: "clangBasic",
        c_prefixes: &["clang_"],
        namespaces: &["clang"],
        debian: Some("libclang-N-dev"),
        conda: "clangdev",
    },
    Project {
        name: "LLD",
        prefixes: &["lld"],
        base: "lldCommon",
        c_prefixes: &[],
        namespaces: &["lld"],
        debian: Some("liblld-N-dev"),
        conda: "lld",
    },
    Project {
        name: "MLIR",
        prefixes: &["MLIR"],
        base: "MLIRSupport",
        c_prefixes: &["mlir"],
        namespaces: &["mlir"],
        debian: Some("libmlir-N-dev"),
        conda: "mlir",
    },
    Project {
        name: "Flang",
        prefixes: &["flang", "Fortran", "FIR", "HLFIR"],
        base: "FortranParser",
        c_prefixes: &["_Fortran", "CFI_"],
        namespaces: &["Fortran", "fir", "hlfir"],
        debian: Some("libflang-N-dev"),
        conda: "flang",
    },
    Project {
        name: "CIRCT",
        prefixes: &["CIRCT"],
        base: "CIRCTSupport",
        c_prefixes: &["circt"],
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

    /// The project whose C interface has this symbol.
    #[cfg_attr(not(feature = "symbols"), allow(dead_code))]
    pub fn of_c_symbol(symbol: &str) -> Option<&'static Self> {
        for project in &PROJECTS {
            for prefix in project.c_prefixes {
                // `mlirContextCreate` is MLIR's, and `mlirish` is not.
                if let Some(rest) = symbol.strip_prefix(prefix)
                    && (prefix.ends_with('_') || rest.starts_with(char::is_uppercase))
                {
                    return Some(project);
                }
            }
        }
        None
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
    let Some(project) = Project::named(package) else {
        return format!("install {package}'s development package");
    };
    let mut packages = format!("{} on conda-forge", project.conda);
    if let Some(debian) = project.debian {
        let debian = debian.replace('N', &major.to_string());
        packages = format!("{debian} on Debian and Ubuntu, {packages}");
    }
    let mut advice = format!(
        "install {}'s development package ({packages})",
        project.name
    );
    if ["Clang", "LLD", "MLIR"].contains(&project.name) {
        let extra = project.name.to_ascii_lowercase();
        advice += &format!(
            ", or run `llvm-components toolchain install {major} --with {extra}` (and pin that, if you use a pin)"
        );
    }
    advice
}
