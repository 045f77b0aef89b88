//! A checked table, and selections from it.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::{Device, Error, Target, Variant, closest};

const ALL: &str = "all";

/// Targets in which every name means one thing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    targets: Vec<Target>,
}

/// What a selection comes to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// In the table's order, each once.
    pub variants: Vec<Variant>,
    /// One for each device that was accepted though the table does not list it.
    pub warnings: Vec<String>,
}

fn fault(name: &str, message: String) -> Error {
    Error {
        name: name.to_owned(),
        message,
    }
}

impl Table {
    /// Checks that no triple is repeated, and that no two devices claim one name. Targets may share a device.
    pub fn new(targets: Vec<Target>) -> Result<Self, Error> {
        let (mut triples, mut owners) = (HashSet::new(), HashMap::new());
        for target in &targets {
            if !triples.insert(target.triple.to_ascii_lowercase()) {
                return Err(fault(
                    &target.triple,
                    format!("the target `{}` is listed twice; remove one", target.triple),
                ));
            }
            let mut seen = HashSet::new();
            for (device, name) in target
                .devices
                .iter()
                .flat_map(|device| names(device).map(move |name| (&device.name, name)))
            {
                let owner = *owners.entry(name.to_ascii_lowercase()).or_insert(device);
                if owner != device {
                    return Err(fault(
                        name,
                        format!("both `{owner}` and `{device}` claim `{name}`; remove it from one"),
                    ));
                } else if !seen.insert(name.to_ascii_lowercase()) {
                    return Err(fault(
                        name,
                        format!(
                            "`{name}` is listed twice for `{}`; remove one",
                            target.triple
                        ),
                    ));
                }
            }
        }
        Ok(Self { targets })
    }

    /// The rows.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// The variants for some targets and devices. Names ignore letter case, each may be a list between commas,
    /// semicolons or spaces, and no name or `all` means every one. An alias selects its device.
    ///
    /// Devices narrow the targets that have devices. A target without any is built only if it is named, or if no
    /// device is.
    pub fn select(&self, targets: &[&str], devices: &[&str]) -> Result<Selection, Error> {
        let (named_targets, named_devices) = (split(targets), split(devices));
        let is_named =
            |target: &Target| named_targets.contains(&target.triple.to_ascii_lowercase());
        for name in named_targets.iter().filter(|name| *name != ALL) {
            let target = self
                .targets
                .iter()
                .find(|target| target.triple.eq_ignore_ascii_case(name));
            let target = target.ok_or_else(|| {
                unknown(
                    "target",
                    name,
                    self.targets.iter().map(|target| &*target.triple),
                )
            })?;
            if let Some(reason) = &target.unavailable {
                return Err(fault(
                    name,
                    format!("the target `{name}` cannot be built: {reason}"),
                ));
            }
        }
        let every = |names: &BTreeSet<String>| names.is_empty() || names.contains(ALL);
        let is_chosen = |target: &&Target| {
            target.unavailable.is_none() && (every(&named_targets) || is_named(target))
        };
        let chosen: Vec<&Target> = self.targets.iter().filter(is_chosen).collect();

        let mut selection = Selection::default();
        let mut unmatched: BTreeSet<&String> =
            named_devices.iter().filter(|name| *name != ALL).collect();
        let listed: HashSet<String> = self.targets.iter().flat_map(spellings_in).collect();
        for target in &chosen {
            let mut devices = Vec::new();
            for device in &target.devices {
                let asked: Vec<String> = spellings(target, device)
                    .filter(|name| named_devices.contains(name))
                    .collect();
                devices.extend(
                    (every(&named_devices) || !asked.is_empty()).then(|| Some(device.clone())),
                );
                asked.iter().for_each(|name| _ = unmatched.remove(name));
            }
            for name in named_devices.iter().filter(|name| !listed.contains(*name)) {
                if let Some(device) = unlisted(target, name).filter(|_| unmatched.remove(name))
                    && !devices.iter().flatten().any(|other| *other == device)
                {
                    let (name, triple) = (&device.name, &target.triple);
                    selection.warnings.push(format!(
                        "`{name}` is not a listed device of {triple}; the compiler may not know it"
                    ));
                    devices.push(Some(device));
                }
            }
            devices.extend(
                (target.devices.is_empty() && (every(&named_devices) || is_named(target)))
                    .then_some(None),
            );
            selection
                .variants
                .extend(devices.into_iter().map(|device| Variant {
                    triple: target.triple.clone(),
                    clang_triple: target.clang_triple.clone(),
                    folder: target.folder.clone(),
                    device,
                }));
        }
        match unmatched.first() {
            Some(name) if listed.contains(*name) => Err(fault(
                name,
                format!("no chosen target has the device `{name}`; choose its target too"),
            )),
            Some(name) => Err(unknown(
                "device",
                name,
                chosen
                    .iter()
                    .flat_map(|target| &target.devices)
                    .flat_map(names),
            )),
            None => Ok(selection),
        }
    }
}

fn names(device: &Device) -> impl Iterator<Item = &str> {
    [&device.name]
        .into_iter()
        .chain(&device.aliases)
        .map(String::as_str)
}

fn spellings(target: &Target, device: &Device) -> impl Iterator<Item = String> {
    let bare = |name| {
        target
            .device_prefix
            .as_ref()
            .and_then(|prefix| str::strip_prefix(name, prefix))
    };
    names(device)
        .flat_map(move |name| [name].into_iter().chain(bare(name)))
        .map(str::to_ascii_lowercase)
}

fn spellings_in(target: &Target) -> impl Iterator<Item = String> {
    target
        .devices
        .iter()
        .flat_map(|device| spellings(target, device))
}

/// A device that looks like one of the target's: its prefix, perhaps left out, and then a number.
fn unlisted(target: &Target, name: &str) -> Option<Device> {
    let prefix = target.device_prefix.as_ref()?;
    let number = name.strip_prefix(prefix).unwrap_or(name);
    let is_number = number.starts_with(|first: char| first.is_ascii_digit())
        && number.chars().all(|letter| letter.is_ascii_alphanumeric());
    is_number.then(|| Device::new(&format!("{prefix}{number}"), []))
}

fn split(lists: &[&str]) -> BTreeSet<String> {
    let names = lists.iter().flat_map(|list| list.split([',', ';', ' ']));
    names
        .filter(|name| !name.is_empty())
        .map(str::to_ascii_lowercase)
        .collect()
}

fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let mut seen = HashSet::new();
    let known: Vec<&str> = known.filter(|name| seen.insert(*name)).collect();
    let by_start = || known.iter().copied().find(|other| other.starts_with(name));
    let guess = closest(name, known.iter().copied())
        .or_else(by_start)
        .map(|close| format!("; did you mean `{close}`?"));
    let valid = if known.is_empty() {
        "there are none".into()
    } else {
        format!("the valid ones are: {}", known.join(" "))
    };
    fault(
        name,
        format!(
            "`{name}` is not a {kind}{}\n{valid}",
            guess.unwrap_or_default()
        ),
    )
}
