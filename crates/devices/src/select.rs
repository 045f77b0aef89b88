//! Selects variants from a table, by the names that a user types.

use std::collections::{BTreeSet, HashSet};

use llvm_components_support::closest;

use crate::{Device, Error, ErrorKind, Table, Target, Variant};

/// The answer of [`Table::select`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Selection {
    /// In the table's order, each once.
    pub variants: Vec<Variant>,
    /// One for each device that was accepted though the table does not list it.
    pub warnings: Vec<String>,
}

/// The targets or the devices that were asked for.
struct Wanted {
    /// In lower case, and without `all`.
    names: BTreeSet<String>,
    everything: bool,
}

impl Wanted {
    fn new(lists: &[&str]) -> Self {
        let mut names = BTreeSet::new();
        for name in lists.iter().flat_map(|list| list.split([',', ';', ' '])) {
            if !name.is_empty() {
                names.insert(name.to_ascii_lowercase());
            }
        }
        let has_all = names.remove("all");
        Self {
            everything: has_all || names.is_empty(),
            names,
        }
    }

    fn has(&self, name: &str) -> bool {
        self.names.contains(&name.to_ascii_lowercase())
    }
}

impl Table {
    /// The variants for some targets and devices.
    ///
    /// Names ignore letter case, and each may be a list between commas, semicolons or spaces. No
    /// name, or `all`, means every one. An alias selects its device.
    ///
    /// Naming devices leaves out a target that has no devices, unless that target is named too.
    pub fn select(&self, targets: &[&str], devices: &[&str]) -> Result<Selection, Error> {
        let table = self.targets();
        let targets = Wanted::new(targets);
        let devices = Wanted::new(devices);
        let chosen = choose_targets(table, &targets)?;

        let mut listed = HashSet::new();
        for target in table {
            for device in &target.devices {
                listed.extend(spellings(target, device));
            }
        }

        // Each chosen target takes the names that are its own out of `unmatched`.
        let mut unmatched = devices.names.clone();
        let mut selection = Selection::default();
        for target in &chosen {
            let mut own = Vec::new();
            for device in &target.devices {
                let spellings = spellings(target, device);
                if devices.everything || spellings.iter().any(|name| devices.has(name)) {
                    own.push(device.clone());
                }
                unmatched.retain(|name| !spellings.contains(name));
            }
            for name in &devices.names {
                if !listed.contains(name)
                    && let Some(device) = unlisted_device(target, name)
                    && unmatched.remove(name)
                    && !own.contains(&device)
                {
                    selection.warnings.push(format!(
                        "`{}` is not a listed device of {}; the compiler may not know it",
                        device.name, target.triple
                    ));
                    own.push(device);
                }
            }
            for device in own {
                selection.variants.push(target.variant(Some(device)));
            }
            if target.devices.is_empty() && (devices.everything || targets.has(&target.triple)) {
                selection.variants.push(target.variant(None));
            }
        }

        match unmatched.first() {
            None => Ok(selection),
            Some(name) if listed.contains(name) => {
                let message =
                    format!("no chosen target has the device `{name}`; choose its target too");
                Err(Error::new(ErrorKind::DeviceOfOtherTarget, name, message))
            }
            Some(name) => {
                let devices = chosen.iter().flat_map(|target| &target.devices);
                let message = unknown("device", name, devices.flat_map(Device::names));
                Err(Error::new(ErrorKind::UnknownDevice, name, message))
            }
        }
    }
}

fn choose_targets<'a>(table: &'a [Target], wanted: &Wanted) -> Result<Vec<&'a Target>, Error> {
    for name in &wanted.names {
        let is_named = |row: &&Target| row.triple.eq_ignore_ascii_case(name);
        let Some(target) = table.iter().find(is_named) else {
            let message = unknown("target", name, table.iter().map(|row| &*row.triple));
            return Err(Error::new(ErrorKind::UnknownTarget, name, message));
        };
        if let Some(reason) = &target.unavailable {
            let message = format!("the target `{name}` cannot be built: {reason}");
            return Err(Error::new(ErrorKind::UnavailableTarget, name, message));
        }
    }
    let mut chosen = Vec::new();
    for target in table {
        if target.unavailable.is_none() && (wanted.everything || wanted.has(&target.triple)) {
            chosen.push(target);
        }
    }
    Ok(chosen)
}

/// All that selects a device, in lower case: its names, with and without the target's prefix.
fn spellings(target: &Target, device: &Device) -> Vec<String> {
    let mut spellings = Vec::new();
    for name in device.names() {
        spellings.push(name.to_ascii_lowercase());
        if let Some(prefix) = &target.device_prefix
            && let Some(bare) = name.strip_prefix(prefix)
        {
            spellings.push(bare.to_ascii_lowercase());
        }
    }
    spellings
}

/// A device that looks like one of the target's: its prefix, perhaps left out, and then a number.
fn unlisted_device(target: &Target, name: &str) -> Option<Device> {
    let prefix = target.device_prefix.as_ref()?;
    let number = name.strip_prefix(prefix).unwrap_or(name);
    let is_number = number.starts_with(|first: char| first.is_ascii_digit())
        && number.chars().all(|letter| letter.is_ascii_alphanumeric());
    if !is_number {
        return None;
    }
    Some(Device::new(&format!("{prefix}{number}"), []))
}

/// The message "`name` is not a THING", with the closest of the `known` names and all of them.
fn unknown<'a>(thing: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let mut seen = HashSet::new();
    let known: Vec<&str> = known.filter(|name| seen.insert(*name)).collect();
    let mut message = format!("`{name}` is not a {thing}");
    let completion = known.iter().copied().find(|other| other.starts_with(name));
    if let Some(meant) = closest(name, known.iter().copied()).or(completion) {
        message += &format!("; did you mean `{meant}`?");
    }
    if known.is_empty() {
        format!("{message}\nthere are none")
    } else {
        format!("{message}\nthe valid ones are: {}", known.join(" "))
    }
}
