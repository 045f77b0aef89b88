//! Targets, devices and variants, as plain data.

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

    /// Its name, and then its aliases.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let aliases = self.aliases.iter().map(String::as_str);
        std::iter::once(self.name.as_str()).chain(aliases)
    }
}

/// One row of a [`Table`](crate::Table).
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
    /// What its devices' names start with, such as `sm_`. Then `70` means `sm_70`, and a device
    /// that is not listed may be selected, with a warning.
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

    pub(crate) fn variant(&self, device: Option<Device>) -> Variant {
        Variant {
            triple: self.triple.clone(),
            clang_triple: self.clang_triple.clone(),
            folder: self.folder.clone(),
            device,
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

    /// The other processors that its library serves.
    pub fn aliases(&self) -> &[String] {
        self.device.as_ref().map_or(&[], |device| &device.aliases)
    }

    /// What tells its files from another variant's: `tahiti-amdgcn--`, or the triple alone.
    pub fn suffix(&self) -> String {
        match self.cpu() {
            Some(cpu) => format!("{cpu}-{}", self.triple),
            None => self.triple.clone(),
        }
    }
}
