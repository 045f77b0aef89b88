//! `[package.metadata.llvm-components]`, as Cargo reads it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use cargo_metadata::{MetadataCommand, Package};
use llvm_components_resolver::Requirement;
use llvm_components_support::TOKEN_VARIABLE;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::environment::outside_build_script;
use crate::link::parse_mode;
use crate::{Error, ErrorKind, Link};

const TABLE: &str = "package.metadata.llvm-components";

impl Link {
    /// Reads `[package.metadata.llvm-components]` of the package that Cargo is building, by running
    /// `cargo metadata`.
    pub fn from_metadata() -> Result<Self, Error> {
        let manifest = PathBuf::from(variable("CARGO_MANIFEST_DIR")?).join("Cargo.toml");
        let package = read_package(&manifest)?;
        let Some(table) = package.metadata["llvm-components"].as_object() else {
            let example = format!("[{TABLE}]\ncomponents = [\"core\"]");
            let problem = format!("{} does not say what to link; add", manifest.display());
            return Err(Error::new(ErrorKind::Metadata, problem).advise_below(example));
        };
        let error_at = |key: &str, problem: &str| {
            let error = Error::new(ErrorKind::Metadata, format!("in [{TABLE}], {problem}"));
            error.at(&manifest, line_of(&manifest, key))
        };
        let mut link = Self::default();
        for (key, value) in table {
            link = with_key(link, key, value, &package)
                .map_err(|problem| error_at(key, &format!("`{key}`: {problem}")))?;
        }
        if !table.contains_key("components") {
            let problem = "`components` is missing; list some, or \"all\"";
            return Err(error_at("", problem));
        }
        link.manifest = Some(manifest);
        link.is_only_library = is_only_library(&package);
        Ok(link)
    }
}

fn is_only_library(package: &Package) -> bool {
    let targets = &package.targets;
    let has_library = targets.iter().any(|one| one.is_lib() || one.is_rlib());
    has_library && !targets.iter().any(|one| one.is_bin())
}

fn variable(name: &str) -> Result<OsString, Error> {
    std::env::var_os(name).ok_or_else(|| outside_build_script(name))
}

fn with_key(mut link: Link, key: &str, value: &Value, package: &Package) -> Result<Link, String> {
    let names = || typed::<Vec<String>>(value, r#"["core", "x86"]"#);
    match key {
        "components" => Ok(link.components(names()?)),
        "optional" => Ok(link.optional(names()?)),
        "link" => {
            let mode: String = typed(value, r#""static""#)?;
            Ok(link.mode(parse_mode(&mode)?))
        }
        "for" => {
            let kind: String = typed(value, r#""plugin""#)?;
            match kind.parse() {
                Ok(artifact) => Ok(link.artifact(artifact)),
                Err(error) => Err(error.to_string()),
            }
        }
        "version" => {
            let requirement: String = typed(value, r#"">=17""#)?;
            match requirement.parse::<Requirement>() {
                Ok(_) => Ok(link.version(&requirement)),
                Err(error) => Err(error.to_string()),
            }
        }
        "features" => {
            let features: BTreeMap<String, Vec<String>> = typed(value, r#"{ gpu = ["nvptx"] }"#)?;
            for (feature, names) in features {
                if !package.features.contains_key(&feature) {
                    let advice = "add it to [features]";
                    return Err(format!("the package has no feature `{feature}`; {advice}"));
                }
                link = link.feature(&feature, names);
            }
            Ok(link)
        }
        _ => Err(
            "the keys are `version`, `components`, `optional`, `link`, `for` and `features`".into(),
        ),
    }
}

fn typed<T: DeserializeOwned>(value: &Value, example: &str) -> Result<T, String> {
    T::deserialize(value).map_err(|_| format!("expected a value like {example}, not {value}"))
}

/// Cargo refuses a package that lies in a workspace without being a member, as a vendored one does.
/// It is then asked about a copy of the manifest that is a workspace of its own.
fn read_package(manifest: &Path) -> Result<Package, Error> {
    let name = variable("CARGO_PKG_NAME")?.to_string_lossy().into_owned();
    let scratch = PathBuf::from(variable("OUT_DIR")?).join("llvm-components-manifest");
    let problem = match ask_cargo(manifest, &name) {
        Ok(package) => return Ok(package),
        Err(problem) => problem,
    };
    if let Ok(copy) = copy_as_workspace(manifest, &scratch)
        && let Ok(package) = ask_cargo(&copy, &name)
    {
        return Ok(package);
    }
    let problem = format!("cannot read {}: {problem}", manifest.display());
    Err(Error::new(ErrorKind::Metadata, problem))
}

fn ask_cargo(manifest: &Path, name: &str) -> Result<Package, String> {
    let mut command = MetadataCommand::new();
    command.manifest_path(manifest).no_deps();
    command.other_options(["--offline".into()]);
    command.env_remove(TOKEN_VARIABLE);
    let metadata = command.exec().map_err(|error| error.to_string())?;
    let mut packages = metadata.packages.into_iter();
    let package = packages.find(|package| *package.name == name);
    package.ok_or(format!("it has no package `{name}`"))
}

fn copy_as_workspace(manifest: &Path, folder: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("src/lib.rs"), "")?;
    let copy = folder.join("Cargo.toml");
    fs::write(&copy, fs::read_to_string(manifest)? + "\n[workspace]\n")?;
    Ok(copy)
}

/// Cargo keeps no positions, so this is the first line from the table's on that mentions `key`.
fn line_of(manifest: &Path, key: &str) -> u32 {
    let text = fs::read_to_string(manifest).unwrap_or_default();
    let mut is_in_table = false;
    for (line, number) in text.lines().zip(1..) {
        is_in_table |= line.contains("metadata.llvm-components");
        let has_key =
            line.trim_start().starts_with(key) || line.contains(&format!("components.{key}"));
        if is_in_table && has_key {
            return number;
        }
    }
    1
}
