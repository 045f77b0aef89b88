//! Tables of target triples, their devices and the devices' aliases, and selections from them. It is all data: no name
//! means anything here but `all`.
//!
//! ```
//! use llvm_components_devices::{Device, Table, Target};
//!
//! let tahiti = Device::new("tahiti", ["gfx900", "gfx1030"]);
//! let table = Table::new(vec![Target::new("amdgcn--", [tahiti]), Target::new("nvptx64--", [])])?;
//!
//! assert_eq!(table.select(&["all"], &[])?.variants.len(), 2);
//! assert_eq!(table.select(&[], &["GFX1030"])?.variants[0].suffix(), "tahiti-amdgcn--");
//! # Ok::<(), llvm_components_devices::Error>(())
//! ```

mod table;

use std::fmt::{self, Display};

pub use table::{Selection, Table};

/// A processor that gets a library of its own.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Device {
    /// Its name, which is also the CPU to compile for.
    pub name: String,
    /// Other processors that its library serves.
    pub aliases: Vec<String>,
}

impl Device {
    /// A device and its aliases.
    pub fn new<'a>(name: &str, aliases: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            name: name.to_owned(),
            aliases: aliases.into_iter().map(String::from).collect(),
        }
    }
}

/// One row of a [`Table`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Target {
    /// Its name in selections and file names. Parts may be empty, as in `amdgcn--`.
    pub triple: String,
    /// What it is built for. With none, it is built once.
    pub devices: Vec<Device>,
    /// The triple to give the compiler. By default the same.
    pub clang_triple: String,
    /// The name of its source folders. By default its architecture.
    pub folder: String,
    /// What its devices' names start with, such as `sm_`. Then `70` means `sm_70`, and a device that is not listed may
    /// be selected, with a warning.
    pub device_prefix: Option<String>,
    /// Why it cannot be built here. `all` then leaves it out, and naming it is an error.
    pub unavailable: Option<String>,
}

impl Target {
    /// A target with the defaults.
    pub fn new(triple: &str, devices: impl IntoIterator<Item = Device>) -> Self {
        Self {
            triple: triple.to_owned(),
            devices: devices.into_iter().collect(),
            clang_triple: triple.to_owned(),
            folder: part(triple, 0).to_owned(),
            device_prefix: None,
            unavailable: None,
        }
    }
}

fn part(triple: &str, index: usize) -> &str {
    triple.split('-').nth(index).unwrap_or_default()
}

/// One thing to build: a target, and one of its devices if it has any.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Variant {
    /// The target's triple.
    pub triple: String,
    /// The triple to give the compiler.
    pub clang_triple: String,
    /// The name of its source folders.
    pub folder: String,
    /// The device.
    pub device: Option<Device>,
}

impl Variant {
    /// The triple's architecture, vendor and system, each perhaps empty.
    pub fn parts(&self) -> [&str; 3] {
        [0, 1, 2].map(|index| part(&self.triple, index))
    }

    /// The CPU to compile for.
    pub fn cpu(&self) -> Option<&str> {
        self.device.as_ref().map(|device| &*device.name)
    }

    /// What tells its files from another variant's: `tahiti-amdgcn--`, or the triple alone.
    pub fn suffix(&self) -> String {
        self.cpu()
            .map_or(self.triple.clone(), |cpu| format!("{cpu}-{}", self.triple))
    }
}

/// A table that contradicts itself, or a name that it lacks. `Debug` reads like `Display`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    name: String,
    message: String,
}

impl Error {
    /// The target, device or alias that is at fault.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Display::fmt(self, formatter)
    }
}

impl std::error::Error for Error {}

/// The one of `known` that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (typed, tolerance) = (typed.to_ascii_lowercase(), typed.len().div_ceil(3).min(3));
    let near = known
        .into_iter()
        .filter(|name| name.len().abs_diff(typed.len()) <= tolerance);
    let (distance, best) = near
        .map(|name| {
            (
                strsim::osa_distance(&typed, &name.to_ascii_lowercase()),
                name,
            )
        })
        .min()?;
    (distance <= tolerance).then_some(best)
}
