//! A table of targets that has been checked.

use std::collections::{HashMap, HashSet};

use crate::{Error, ErrorKind, Target, Variant};

/// Targets in which every name means one thing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    targets: Vec<Target>,
}

impl Table {
    /// Checks that no triple is repeated, and that no two devices claim one name. Two targets may
    /// list the same device.
    pub fn new(targets: Vec<Target>) -> Result<Self, Error> {
        let mut triples = HashSet::new();
        let mut owners = HashMap::new();
        for target in &targets {
            let triple = &target.triple;
            if !triples.insert(triple.to_ascii_lowercase()) {
                let message = format!("the target `{triple}` is listed twice; remove one");
                return Err(Error::new(ErrorKind::Duplicate, triple, message));
            }
            check_devices(target, &mut owners)?;
        }
        Ok(Self { targets })
    }

    /// The rows.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// Every variant, even of the targets that cannot be built here.
    pub fn variants(&self) -> Vec<Variant> {
        let mut variants = Vec::new();
        for target in &self.targets {
            if target.devices.is_empty() {
                variants.push(target.variant(None));
            }
            for device in &target.devices {
                variants.push(target.variant(Some(device.clone())));
            }
        }
        variants
    }
}

/// `owners` has the device that each name, in lower case, belongs to in the targets so far.
fn check_devices<'a>(
    target: &'a Target,
    owners: &mut HashMap<String, &'a str>,
) -> Result<(), Error> {
    let mut seen = HashSet::new();
    for device in &target.devices {
        for name in device.names() {
            let owner = *owners
                .entry(name.to_ascii_lowercase())
                .or_insert(&device.name);
            if owner != device.name {
                let other = &device.name;
                let message =
                    format!("both `{owner}` and `{other}` claim `{name}`; remove it from one");
                return Err(Error::new(ErrorKind::Duplicate, name, message));
            }
            if !seen.insert(name.to_ascii_lowercase()) {
                let triple = &target.triple;
                let message = format!("`{name}` is listed twice for `{triple}`; remove one");
                return Err(Error::new(ErrorKind::Duplicate, name, message));
            }
        }
    }
    Ok(())
}
