//! A recipe's `[targets]` and `[aliases]`, and the device table that they come to.

use std::collections::BTreeMap;

use llvm_components_devices::{Device, Table, Target};
use llvm_components_pipeline::Word;

use crate::Result;
use crate::condition::Condition;
use crate::document::Node;
use crate::error::Place;
use crate::scope::Scope;
use crate::words::{Template, Uses, Words};

const KEYS: [&str; 7] = [
    "devices",
    "clang-triple",
    "folder",
    "device-prefix",
    "when",
    "unless",
    "because",
];

#[derive(Clone, Debug)]
pub(crate) struct Targets {
    rows: Vec<Row>,
    aliases: BTreeMap<String, Words>,
}

#[derive(Clone, Debug)]
struct Row {
    triple: Template,
    condition: Condition,
    values: BTreeMap<String, Words>,
}

impl Targets {
    pub fn parse(document: &Node, uses: &mut Uses) -> Result<Self> {
        let mut rows = Vec::new();
        for (triple, table) in document.entries_of("targets")? {
            let entries = table
                .with_keys("a target", &KEYS)?
                .entries()?
                .iter()
                .filter(|(key, _)| key != "when" && key != "unless");
            let values = entries
                .map(|(key, node)| Ok((key.clone(), Words::parse(node, uses)?)))
                .collect::<Result<_>>()?;
            rows.push(Row {
                triple: Template::parse(triple, &table.place, uses)?,
                condition: Condition::of(table, uses)?,
                values,
            });
        }
        let aliases = document
            .entries_of("aliases")?
            .iter()
            .map(|(device, node)| Ok((device.clone(), Words::parse(node, uses)?)));
        Ok(Self {
            rows,
            aliases: aliases.collect::<Result<_>>()?,
        })
    }

    pub fn table(&self, scope: &Scope) -> Result<Table> {
        // Where each name was last written, since that is the copy which makes it one too many.
        let mut places: BTreeMap<Word, Place> = BTreeMap::new();
        let mut names = |words: Option<&Words>| {
            let mut names = Vec::new();
            words.iter().try_for_each(|words| {
                words.each(scope, &mut |name, template| {
                    places.insert(name.clone(), template.place.clone());
                    names.push(name);
                    Ok(())
                })
            })?;
            Ok(names)
        };
        let mut targets = Vec::new();
        for row in &self.rows {
            let mut devices = Vec::new();
            for name in names(row.values.get("devices"))? {
                devices.push(Device::new(
                    &name,
                    names(self.aliases.get(&*name))?
                        .iter()
                        .map(|alias| &**alias),
                ));
            }
            let word = |key: &str| {
                Ok(row
                    .values
                    .get(key)
                    .map(|words| words.optional(scope))
                    .transpose()?
                    .flatten()
                    .map(|word| word.to_string()))
            };
            for triple in row.triple.expand(scope)? {
                let mut target = Target::new(&triple, devices.clone());
                target.clang_triple = word("clang-triple")?.unwrap_or(target.clang_triple);
                target.folder = word("folder")?.unwrap_or(target.folder);
                target.device_prefix = word("device-prefix")?;
                if !row.condition.holds(scope)? {
                    target.unavailable = Some(
                        word("because")?
                            .unwrap_or("the recipe's condition for it does not hold".into()),
                    );
                }
                targets.push(target);
            }
        }
        let is_listed = |name: &str| {
            targets
                .iter()
                .flat_map(|target| &target.devices)
                .any(|device| device.name == name)
        };
        if let Some((device, words)) = self
            .aliases
            .iter()
            .find(|(device, words)| !words.is_empty() && !is_listed(device))
        {
            return Err(words.place.error(format!(
                "no target has the device `{device}`; add it to one, or empty this list"
            )));
        }
        Table::new(targets).map_err(|error| {
            places
                .get(error.name())
                .unwrap_or(&self.rows[0].triple.place)
                .error(&error)
        })
    }
}
