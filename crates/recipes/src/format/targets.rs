//! A recipe's `[targets]` and `[aliases]`, and the device table that they come to.

use std::collections::{BTreeMap, BTreeSet};

use llvm_components_devices::{Device, Table, Target};
use llvm_components_pipeline::Word;

use super::keys::Takes::List;
use super::keys::{BECAUSE, Key, Keys, UNLESS, WHEN, check_keys};
use crate::error::Place;
use crate::language::{Bindings, Mentions, Node, Template, Words};
use crate::{Error, ErrorKind, Result};

#[rustfmt::skip]
pub(super) const KEYS: [Key; 7] = [
    Key("devices", List, "The processors that each get a build of their own."),
    Key("clang-triple", List,
        "The triple that clang is given, if it differs from the target's name."),
    Key("folder", List, "The value of `{folder}`. By default it is the architecture."),
    Key("device-prefix", List, "What the names of its devices start with, such as `sm_`."),
    WHEN,
    UNLESS,
    BECAUSE,
];

#[derive(Clone, Debug)]
pub(crate) struct Targets {
    rows: Vec<Row>,
    /// The other names of each device.
    aliases: BTreeMap<String, Words>,
    /// The recipe's own file. A device whose aliases it inherits may have been removed.
    file: Word,
}

#[derive(Clone, Debug)]
struct Row {
    triple: Template,
    keys: Keys,
}

/// Where each name of a device was last written. If it is written twice, that is the one to blame.
type Places = BTreeMap<String, Place>;

impl Targets {
    pub(super) fn parse(document: &Node, mentions: &mut Mentions) -> Result<Self> {
        let mut rows = Vec::new();
        for (triple, table) in document.entries_of("targets")? {
            check_keys(table, "a target", &KEYS)?;
            rows.push(Row {
                triple: mentions.parse_template(triple, &table.place)?,
                keys: Keys::parse(table, &KEYS, mentions)?,
            });
        }
        let mut aliases = BTreeMap::new();
        for (device, node) in document.entries_of("aliases")? {
            aliases.insert(device.clone(), Words::parse(node, mentions)?);
        }
        let file = document.place.file.clone();
        Ok(Self {
            rows,
            aliases,
            file,
        })
    }

    pub fn table(&self, bindings: &dyn Bindings) -> Result<Table> {
        let mut places = Places::new();
        let mut targets = Vec::new();
        for row in &self.rows {
            let mut devices = Vec::new();
            for name in names(row.keys.get("devices"), bindings, &mut places)? {
                let aliases = names(self.aliases.get(&name), bindings, &mut places)?;
                devices.push(Device::new(&name, aliases.iter().map(String::as_str)));
            }
            for triple in row.triple.expand(bindings)? {
                targets.push(row.target(&triple, devices.clone(), bindings)?);
            }
        }
        self.check_aliases_have_devices(&targets)?;
        Table::new(targets).map_err(|cause| {
            let place = places.get(cause.name());
            let place = place.unwrap_or(&self.rows[0].triple.place);
            Error::wrapping(ErrorKind::Invalid, cause).at(place)
        })
    }

    fn check_aliases_have_devices(&self, targets: &[Target]) -> Result<()> {
        let devices = targets.iter().flat_map(|target| &target.devices);
        let listed: BTreeSet<&String> = devices.map(|device| &device.name).collect();
        for (device, aliases) in &self.aliases {
            if aliases.place.file == self.file && !aliases.is_empty() && !listed.contains(device) {
                let advice = "add it to one, or empty this list";
                let problem = format!("no target has the device `{device}`; {advice}");
                return Err(aliases.place.error(problem));
            }
        }
        Ok(())
    }
}

impl Row {
    fn target(
        &self,
        triple: &str,
        devices: Vec<Device>,
        bindings: &dyn Bindings,
    ) -> Result<Target> {
        let word = |key: &str| -> Result<Option<String>> {
            let word = self.keys.word(key, bindings)?;
            Ok(word.as_deref().map(String::from))
        };
        let mut target = Target::new(triple, devices);
        if let Some(clang_triple) = word("clang-triple")? {
            target.clang_triple = clang_triple;
        }
        if let Some(folder) = word("folder")? {
            target.folder = folder;
        }
        target.device_prefix = word("device-prefix")?;
        if !self.keys.condition.holds(bindings)? {
            let default = "the recipe's condition for it does not hold";
            target.unavailable = Some(word("because")?.unwrap_or(default.into()));
        }
        Ok(target)
    }
}

fn names(
    words: Option<&Words>,
    bindings: &dyn Bindings,
    places: &mut Places,
) -> Result<Vec<String>> {
    let mut names = Vec::new();
    if let Some(words) = words {
        for (name, template) in words.with_templates(bindings)? {
            places.insert(name.to_string(), template.place.clone());
            names.push(name.to_string());
        }
    }
    Ok(names)
}
