//! `[package.metadata.llvm-components]`, as Cargo reads it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::{MetadataCommand, Package};
use llvm_components_resolver::Requirement;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::environment::outside_build_script;
use crate::link::parse_mode;
use crate::{Error, Link};

const TABLE: &str = "package.metadata.llvm-components";

impl Link {
    /// Reads `[package.metadata.llvm-components]` of the package that Cargo is building, by running `cargo metadata`.
    pub fn from_metadata() -> Result<Self, Error> {
        let variable =
            |name: &str| std::env::var_os(name).ok_or_else(|| outside_build_script(name));
        let manifest = PathBuf::from(variable("CARGO_MANIFEST_DIR")?).join("Cargo.toml");
        let name = variable("CARGO_PKG_NAME")?.to_string_lossy().into_owned();
        let scratch = PathBuf::from(variable("OUT_DIR")?).join("llvm-components-manifest");
        // Cargo refuses a package that lies in a workspace without being a member, as a vendored one does.
        let package = read(&manifest, &name)
            .or_else(|error| read_alone(&manifest, &name, &scratch).ok_or(error))?;

        let fault = |key: &str, problem: String| {
            Error::new(format!(
                "{}:{}: in [{TABLE}], {problem}",
                manifest.display(),
                line_of(&manifest, key)
            ))
        };
        let Some(table) = package.metadata["llvm-components"].as_object() else {
            let example = format!("[{TABLE}]\ncomponents = [\"core\"]");
            return Err(Error::new(format!(
                "{} does not say what to link; add\n{example}",
                manifest.display()
            )));
        };
        let mut link = Self::default();
        for (key, value) in table {
            link = with_key(link, key, value, &package)
                .map_err(|problem| fault(key, format!("`{key}`: {problem}")))?;
        }
        if !table.contains_key("components") {
            return Err(fault(
                "",
                "`components` is missing; list some, or \"all\"".into(),
            ));
        }
        link.manifest = Some(manifest);
        Ok(link)
    }
}

fn with_key(link: Link, key: &str, value: &Value, package: &Package) -> Result<Link, String> {
    fn typed<T: DeserializeOwned>(value: &Value, example: &str) -> Result<T, String> {
        T::deserialize(value).map_err(|_| format!("expected a value like {example}, not {value}"))
    }
    let names = || typed::<Vec<String>>(value, r#"["core", "x86"]"#);
    Ok(match key {
        "components" => link.components(names()?),
        "optional" => link.optional(names()?),
        "link" => link.mode(parse_mode(&typed::<String>(value, r#""static""#)?)?),
        "version" => {
            let requirement: String = typed(value, r#"">=17""#)?;
            requirement
                .parse::<Requirement>()
                .map_err(|error| error.to_string())?;
            link.version(&requirement)
        }
        "features" => {
            let features: BTreeMap<String, Vec<String>> = typed(value, r#"{ gpu = ["nvptx"] }"#)?;
            if let Some(unknown) = features
                .keys()
                .find(|feature| !package.features.contains_key(*feature))
            {
                return Err(format!(
                    "the package has no feature `{unknown}`; add it to [features]"
                ));
            }
            features
                .iter()
                .fold(link, |link, (feature, names)| link.feature(feature, names))
        }
        _ => {
            return Err(
                "the keys are `version`, `components`, `optional`, `link` and `features`".into(),
            );
        }
    })
}

fn read(manifest: &Path, name: &str) -> Result<Package, Error> {
    let unreadable =
        |cause: String| Error::new(format!("cannot read {}: {cause}", manifest.display()));
    let metadata = MetadataCommand::new()
        .manifest_path(manifest)
        .no_deps()
        .other_options(["--offline".into()])
        .exec();
    let mut packages = metadata
        .map_err(|error| unreadable(error.to_string()))?
        .packages
        .into_iter();
    packages
        .find(|package| *package.name == name)
        .ok_or_else(|| unreadable(format!("it has no package `{name}`")))
}

/// Reads a copy of the manifest that is a workspace of its own.
fn read_alone(manifest: &Path, name: &str, scratch: &Path) -> Option<Package> {
    fs::create_dir_all(scratch.join("src")).ok()?;
    fs::write(scratch.join("src/lib.rs"), "").ok()?;
    fs::write(
        scratch.join("Cargo.toml"),
        fs::read_to_string(manifest).ok()? + "\n[workspace]\n",
    )
    .ok()?;
    read(&scratch.join("Cargo.toml"), name).ok()
}

/// Cargo keeps no positions, so this is the first line from the table's on that mentions `key`.
fn line_of(manifest: &Path, key: &str) -> usize {
    let text = fs::read_to_string(manifest).unwrap_or_default();
    let mut lines = text
        .lines()
        .zip(1..)
        .skip_while(|(line, _)| !line.contains("metadata.llvm-components"));
    let sets_key = |line: &str| {
        line.trim_start().starts_with(key) || line.contains(&format!("components.{key}"))
    };
    lines
        .find(|(line, _)| sets_key(line))
        .map_or(1, |(_, number)| number)
}
