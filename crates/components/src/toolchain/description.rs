//! What a toolchain is made of, and format 1 of the TOML that says so. A pin has this text, and so
//! has the record in an installed toolchain.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fmt::{self, Display};
use std::path::Path;
use std::str::FromStr;
use std::sync::LazyLock;

use llvm_components_support::{closest, line_at};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::fs::text;
use crate::{Error, ErrorKind, Requirement, Result};

const KEYS: [&str; 4] = ["format", "version", "with", "packages"];

/// conda-forge's name for this machine's platform, such as `linux-64`.
pub static PLATFORM: LazyLock<String> = LazyLock::new(|| {
    let system = match OS {
        "macos" => "osx",
        "windows" => "win",
        other => other,
    };
    let processor = match (OS, ARCH) {
        (_, "x86_64") => "64",
        ("macos" | "windows", "aarch64") => "arm64",
        (_, "powerpc64") => "ppc64le",
        (_, other) => other,
    };
    format!("{system}-{processor}")
});

/// A project whose libraries a toolchain has besides LLVM's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Extra {
    /// Clang's libraries and headers. Every toolchain has the program.
    Clang,
    /// LLD, with its libraries.
    Lld,
    /// MLIR.
    Mlir,
}

/// One of conda-forge's packages.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CondaPackage {
    /// Its place in the channel, such as `linux-64/llvmdev-21.1.8-h3b15d91_0.conda`.
    pub path: String,
    /// The hash of that file, as 64 hexadecimal digits in lower case.
    pub sha256: String,
}

/// A toolchain that is wanted or installed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// LLVM's version. It is exact if there are packages.
    pub version: Requirement,
    /// The other projects, in order.
    pub with: Vec<Extra>,
    /// The exact packages for each [platform](PLATFORM) on which they have been chosen, in order.
    pub packages: BTreeMap<String, Vec<CondaPackage>>,
}

impl Extra {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Clang, Self::Lld, Self::Mlir];

    /// Its name for `--with`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "clang",
            Self::Lld => "lld",
            Self::Mlir => "mlir",
        }
    }

    /// The package that has its libraries.
    pub fn package(self) -> &'static str {
        match self {
            Self::Clang => "clangdev",
            _ => self.name(),
        }
    }
}

impl FromStr for Extra {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut all = Self::ALL.into_iter();
        let found = all.find(|extra| name.trim().eq_ignore_ascii_case(extra.name()));
        found.ok_or_else(|| Error::malformed(format!("`{name}` is not clang, lld or mlir")))
    }
}

impl CondaPackage {
    /// Its folder in the channel, and its file's name.
    pub fn folder_and_file(&self) -> (&str, &str) {
        self.path.split_once('/').unwrap_or_default()
    }

    /// The text may come from any checkout, and must not lead out of the channel.
    fn has_plain_path(&self, platform: &str) -> bool {
        let (folder, file) = self.folder_and_file();
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "._-+!".contains(letter);
        (folder == platform || folder == "noarch")
            && file.chars().all(is_plain)
            && (file.ends_with(".conda") || file.ends_with(".tar.bz2"))
    }
}

impl Description {
    /// One whose packages are still to be chosen.
    pub fn new(version: Requirement, with: impl IntoIterator<Item = Extra>) -> Self {
        let mut with: Vec<Extra> = with.into_iter().collect();
        with.sort_unstable();
        with.dedup();
        let packages = BTreeMap::new();
        Self {
            version,
            with,
            packages,
        }
    }

    /// The packages for this machine, if they have been chosen.
    pub fn own_packages(&self) -> Option<&[CondaPackage]> {
        Some(self.packages.get(&*PLATFORM)?)
    }

    /// The name of the folder for exactly these packages, such as `21.1.8-lld-3fa2c91e`.
    pub fn folder_name(&self) -> Option<String> {
        // This is FNV-1a, which is the same in every release.
        let mut mixed: u32 = 0x811c_9dc5;
        for package in self.own_packages()? {
            for byte in package.sha256.bytes() {
                mixed = (mixed ^ u32::from(byte)).wrapping_mul(0x0100_0193);
            }
        }
        let mut name = self.version.to_string();
        for extra in &self.with {
            name += &format!("-{}", extra.name());
        }
        Some(format!("{name}-{mixed:08x}"))
    }

    /// What `toolchain install` takes to install its like, such as `21.1.8 --with lld`.
    pub fn arguments(&self) -> String {
        if self.with.is_empty() {
            return self.version.to_string();
        }
        let names: Vec<&str> = self.with.iter().map(|extra| extra.name()).collect();
        format!("{} --with {}", self.version, names.join(","))
    }

    /// Reads a pin or a record.
    pub fn read(file: &Path) -> Result<Self> {
        let text = text::read(file)?;
        Parser { file, text: &text }.description()
    }
}

impl Display for Description {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let with: Vec<&str> = self.with.iter().map(|extra| extra.name()).collect();
        writeln!(formatter, "format = 1")?;
        writeln!(formatter, "version = \"{}\"", self.version)?;
        writeln!(formatter, "with = {with:?}")?;
        for (platform, packages) in &self.packages {
            writeln!(formatter, "\n[packages.{platform}]")?;
            for CondaPackage { path, sha256 } in packages {
                writeln!(formatter, "\"{path}\" = \"{sha256}\"")?;
            }
        }
        Ok(())
    }
}

struct Parser<'a> {
    file: &'a Path,
    text: &'a str,
}

impl Parser<'_> {
    fn error(&self, offset: usize, problem: impl Display) -> Error {
        Error::malformed(problem).at(self.file, line_at(self.text.as_bytes(), offset))
    }

    fn description(&self) -> Result<Description> {
        let table = DeTable::parse(self.text).map_err(|error| {
            let problem = format!(
                "{}; correct it, as in `version = \"21.1.8\"`, or remove the file and pin again",
                error.message()
            );
            self.error(error.span().unwrap_or_default().start, problem)
        })?;
        let table = table.get_ref();
        // A later format may have other keys.
        self.check_format(table.get("format"))?;
        for key in table.keys() {
            let name = &**key.get_ref();
            if !KEYS.contains(&name) {
                let advice = match closest(name, KEYS) {
                    Some(meant) => format!("did you mean `{meant}`?"),
                    None => format!("the keys are {}", KEYS.join(", ")),
                };
                return Err(self.error(
                    key.span().start,
                    format!("there is no key `{name}`; {advice}"),
                ));
            }
        }
        let version = self.version(table.get("version"))?;
        let mut description = Description::new(version, self.extras(table.get("with"))?);
        if let Some(platforms) = table.get("packages") {
            for (platform, packages) in self.table(platforms)? {
                let packages = self.packages(platform.get_ref(), packages, &description)?;
                description
                    .packages
                    .insert(platform.get_ref().to_string(), packages);
            }
        }
        Ok(description)
    }

    fn check_format(&self, format: Option<&Spanned<DeValue>>) -> Result<()> {
        let Some(format) = format else {
            return Err(self.error(0, "it has no format; start it with `format = 1`"));
        };
        let written = self.as_written(format);
        if written == "1" {
            return Ok(());
        }
        let problem =
            format!("this release reads only format 1, not {written}; upgrade llvm-components");
        let line = line_at(self.text.as_bytes(), format.span().start);
        Err(Error::new(ErrorKind::Unsupported, problem).at(self.file, line))
    }

    /// People write a number with quotes and without.
    fn as_written<'v>(&'v self, value: &'v Spanned<DeValue>) -> &'v str {
        value.get_ref().as_str().unwrap_or(&self.text[value.span()])
    }

    fn version(&self, value: Option<&Spanned<DeValue>>) -> Result<Requirement> {
        let Some(value) = value else {
            return Err(self.error(0, "it has no version; add one, as in `version = \"21\"`"));
        };
        let written = self.as_written(value);
        match written.parse::<Requirement>() {
            Ok(version) if version.as_version().is_some() => Ok(version),
            _ => {
                let problem = format!("`{written}` is not a version such as \"21\" or \"21.1.8\"");
                Err(self.error(value.span().start, problem))
            }
        }
    }

    fn extras(&self, value: Option<&Spanned<DeValue>>) -> Result<Vec<Extra>> {
        let items = match value {
            Some(value) => value
                .get_ref()
                .as_array()
                .map_or(std::slice::from_ref(value), |array| array),
            None => &[],
        };
        let mut extras = Vec::new();
        for item in items {
            for name in self.as_written(item).split_terminator(',') {
                extras.push(
                    name.parse()
                        .map_err(|error| self.error(item.span().start, error))?,
                );
            }
        }
        Ok(extras)
    }

    fn table<'v, 'i>(&self, value: &'v Spanned<DeValue<'i>>) -> Result<&'v DeTable<'i>> {
        let table = value.get_ref().as_table();
        table.ok_or_else(|| {
            self.error(
                value.span().start,
                "this must be a table; remove it, and pin again",
            )
        })
    }

    fn packages(
        &self,
        platform: &str,
        value: &Spanned<DeValue>,
        of: &Description,
    ) -> Result<Vec<CondaPackage>> {
        let start = value.span().start;
        if !platform
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || letter == '-')
        {
            return Err(self.error(
                start,
                format!("`{platform}` is not a platform such as linux-64"),
            ));
        }
        let mut packages = Vec::new();
        for (path, hash) in self.table(value)? {
            let package = CondaPackage {
                path: path.get_ref().to_string(),
                sha256: self.as_written(hash).to_ascii_lowercase(),
            };
            let is_hash = package.sha256.len() == 64
                && package.sha256.bytes().all(|byte| byte.is_ascii_hexdigit());
            if !is_hash || !package.has_plain_path(platform) {
                let problem = format!(
                    "this is not a package of {platform} with its SHA-256; remove the table, and pin again"
                );
                return Err(self.error(path.span().start, problem));
            }
            packages.push(package);
        }
        packages.sort_unstable();

        // Someone may have edited the version or the extras, and left the packages.
        let extras = of.with.iter().map(|extra| extra.package());
        for name in extras.chain(["llvmdev", "llvm-tools"]) {
            let wanted = format!("{platform}/{name}-{}-", of.version);
            if !packages
                .iter()
                .any(|package| package.path.starts_with(&wanted))
            {
                let problem = format!(
                    "these packages lack {name} {}; remove the tables of packages, and pin again",
                    of.version
                );
                return Err(self.error(start, problem));
            }
        }
        Ok(packages)
    }
}
