//! Writes one piece as a module, from the items of the inputs.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Result;
use std::path::Path;

use crate::contents::{Contents, Part};
use crate::ir::{Fill, Item, ItemId, Items, Source, Writer};
use crate::layout::Layout;
use crate::store::{Store, decode};

impl Items for Store {
    fn get(&mut self, id: ItemId) -> Result<Item> {
        decode(&self.bytes(id.into(), u64::MAX)?)
    }
}

pub(crate) fn cut(contents: &Contents, root: &Path, layout: &Layout) -> Result<String> {
    let open = |part: &Part| Store::open(&root.join(&*layout.items(&part.stem))).map(Source::new);
    let mut writer = Writer::default();
    writer.next_metadata = contents.metadata_count;
    if contents.has_typed_pointers {
        for part in &contents.parts {
            let mut source = open(part)?;
            for entry in &part.globals {
                let text = writer.text_of(&mut source, entry.pointer_type, &Fill::default())?;
                writer.pointer_types.insert(entry.name.clone(), text);
            }
        }
    }

    let mut globals = String::new();
    let mut comdats = BTreeSet::new();
    // Each list's parts by their rank, with their elements.
    let mut lists: BTreeMap<&str, BTreeMap<usize, _>> = BTreeMap::new();
    for part in &contents.parts {
        let mut source = open(part)?;
        source.has_unit_lists = part.has_unit_lists;
        source.bindings = part
            .bindings
            .iter()
            .map(|(global, binding)| (*global, binding))
            .collect();
        for entry in &part.globals {
            let fill = Fill {
                prefix: &entry.prefix,
                name: &entry.name,
                unnamed_addr: &entry.unnamed_addr,
                comdat: entry.comdat.as_deref(),
                ..Fill::default()
            };
            globals += &writer.text_of(&mut source, entry.item, &fill)?;
            globals.push('\n');
            comdats.extend(&entry.comdat);
            for (name, operand) in &entry.annotations {
                let operand = writer.metadata(&mut source, *operand);
                writer.add_named_metadata(name, &[operand]);
            }
        }
        for list in &part.lists {
            let elements = writer.text_of(&mut source, list.elements, &Fill::default())?;
            lists
                .entry(&list.name)
                .or_default()
                .insert(list.rank, (part, list, elements));
        }
        writer.finish(source)?;
    }

    for (name, parts) in lists {
        let parts: Vec<_> = parts.into_values().collect();
        let elements: Vec<&str> = parts.iter().map(|(_, _, elements)| &**elements).collect();
        let fill = Fill {
            prefix: "appending",
            name,
            count: parts.iter().map(|(_, list, _)| list.count).sum(),
            elements: &elements.join(", "),
            ..Fill::default()
        };
        let (part, list, _) = parts[0];
        globals += &writer.text_of(&mut open(part)?, list.frame, &fill)?;
        globals.push('\n');
    }

    // Without this name, the piece's path would be in the result.
    let mut text = format!("source_filename = \"llvm-link\"\n{}", contents.target);
    for comdat in comdats {
        text += &format!("${comdat} = comdat any\n");
    }
    Ok(text + &writer.into_text(&globals) + &contents.metadata)
}
