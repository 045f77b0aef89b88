//! What the partition needs to know of one file: its globals, their sizes and what each refers to.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::ir::{
    Global, GlobalItems, Hole, ItemId, Kind, Linkage, Module, Template, split_outside,
};
use crate::obstacle::Obstacle;

/// So many bytes of a variable's text count as much as an instruction.
const BYTES_FOR_AN_INSTRUCTION: usize = 64;

/// A module flag of this behaviour would be repeated by the last link.
const APPENDING_FLAG: &str = "!{i32 5,";

/// With the first flag, `opt` removes the virtual functions that nothing in its module calls. With the
/// second, it rewrites OpenMP's kernels together with their constants and their runtime.
const WHOLE_MODULE_FLAGS: [&str; 2] = ["!\"Virtual Function Elim\", i32 1", "!\"openmp-device\""];

/// One for each of the module's globals.
pub(crate) type Summary = Vec<Symbol>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub name: String,
    pub kind: Kind,
    pub is_local: bool,
    pub is_externally_initialized: bool,
    pub address_space: String,
    pub inlining: Inlining,
    /// The number of its instructions, or as much as its data counts for.
    pub size: u64,
    /// Each global that its definition names, once.
    pub references: Vec<Reference>,
    /// The operands of named metadata that name it, such as those that make it a kernel.
    pub annotations: Vec<(String, ItemId)>,
    pub items: GlobalItems,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Inlining {
    Always,
    Maybe,
    Never,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Reference {
    /// A position in the summary.
    pub symbol: u32,
    pub calls: u32,
    pub takes_address: bool,
    /// Whether it is anything but the address of a plain `load`.
    pub may_write: bool,
    /// Whether the two must be defined in one module, as an alias and its target must.
    pub is_tied: bool,
}

pub(crate) fn summarise(module: &Module) -> Result<Summary, Obstacle> {
    check_is_understood(module)?;
    let mut summary = Vec::new();
    for (global, items) in &module.globals {
        let definition = module.template(items.definition);
        check_global(global, definition)?;
        let mut name = global.name.to_owned();
        if name.parse::<u32>().is_ok() {
            name = format!(".unnamed.{name}");
        }
        summary.push(Symbol {
            name,
            kind: global.kind,
            is_local: global.linkage.is_local(),
            is_externally_initialized: global.is_externally_initialized,
            address_space: global.address_space.into(),
            inlining: inlining_of(global, module),
            size: size_of(global, definition),
            references: references_of(global, definition),
            annotations: Vec::new(),
            items: *items,
        });
    }
    for reference in summary.iter().flat_map(|symbol| &symbol.references) {
        let target = &summary[reference.symbol as usize];
        if let Kind::List(_) = target.kind {
            return Err(Obstacle(format!("it refers to the list {}", target.name)));
        }
    }
    add_annotations(module, &mut summary)?;
    Ok(summary)
}

fn check_is_understood(module: &Module) -> Result<(), Obstacle> {
    if let Some((name, kind)) = module.comdats.iter().find(|(_, kind)| *kind != "any") {
        return Err(Obstacle(format!("its comdat {name} is of the kind {kind}")));
    }
    for item in &module.items {
        // Types get other names in a piece.
        if item.name.starts_with("llvm.")
            && (item.name.contains(".s_") || item.name.contains("0s_"))
        {
            return Err(Obstacle(format!(
                "{} is named after a structure",
                item.name
            )));
        }
    }
    for (name, operands) in &module.named_metadata {
        for &operand in operands {
            let template = module.template(operand);
            let text = &template.text;
            if *name == "llvm.module.flags"
                && (text.starts_with(APPENDING_FLAG)
                    || WHOLE_MODULE_FLAGS.iter().any(|flag| text.contains(flag))
                    || template.globals().next().is_some())
            {
                let flag = text.split('"').nth(1).unwrap_or_default();
                return Err(Obstacle(format!(
                    "its module flag \"{flag}\" is about the whole module"
                )));
            }
        }
    }
    Ok(())
}

fn check_global(global: &Global, definition: &Template) -> Result<(), Obstacle> {
    let name = global.name;
    let problem = match global.kind {
        Kind::List(count) => {
            // Whether a link keeps such an entry depends on where its key comes from.
            let has_key = name.ends_with("tors")
                && definition.text.matches(" null }").count() != count as usize;
            if !has_key {
                return Ok(());
            }
            format!("an entry of {name} belongs to an inline variable or a template")
        }
        Kind::Alias | Kind::Ifunc if definition.globals().count() != 1 => {
            format!("the alias {name} does not stand for one global")
        }
        _ if global.linkage == Linkage::Common => {
            format!("{name} is a common symbol; compile with -fno-common")
        }
        _ if name.starts_with("llvm.") => format!("it has the variable {name}"),
        _ if name.parse::<u32>().is_ok() && !global.linkage.is_local() => {
            "it exports a global without a name".into()
        }
        _ => return Ok(()),
    };
    Err(Obstacle(problem))
}

fn inlining_of(global: &Global, module: &Module) -> Inlining {
    let group = global
        .attribute_item
        .map_or("", |id| &module.template(id).text);
    let words = split_outside(group.trim_matches(['{', '}']), b' ');
    if words.contains(&"alwaysinline") {
        return Inlining::Always;
    }
    if words.contains(&"noinline") {
        return Inlining::Never;
    }
    Inlining::Maybe
}

fn size_of(global: &Global, definition: &Template) -> u64 {
    if global.kind != Kind::Function {
        return (1 + definition.holes.len() + definition.text.len() / BYTES_FOR_AN_INSTRUCTION)
            as u64;
    }
    // Debug information is in lines that are indented further, or in calls with metadata.
    let is_instruction = |line: &&str| {
        line.starts_with("  ") && !line.starts_with("   ") && !line.contains("void (metadata ")
    };
    definition.text.lines().filter(is_instruction).count() as u64
}

fn references_of(global: &Global, definition: &Template) -> Vec<Reference> {
    let mut references: Vec<Reference> = Vec::new();
    let mut positions = HashMap::default();
    for &(offset, hole) in &definition.holes {
        let Hole::Global(symbol) = hole else {
            continue;
        };
        let position = *positions.entry(symbol).or_insert(references.len());
        if position == references.len() {
            references.push(Reference {
                symbol,
                ..Reference::default()
            });
        }
        let reference = &mut references[position];
        let (before, after) = definition.text.split_at(offset);
        if after.starts_with('(') {
            reference.calls += 1;
        } else {
            reference.takes_address = true;
        }
        reference.may_write |= !is_loaded(before, after);
        reference.is_tied |=
            matches!(global.kind, Kind::Alias | Kind::Ifunc) || before.ends_with("blockaddress(");
    }
    references
}

/// For the text on both sides of a global's name.
fn is_loaded(before: &str, after: &str) -> bool {
    // The first test keeps this from searching the long line of a table.
    if !after.starts_with(", align") {
        return false;
    }
    let line = before.rsplit('\n').next().unwrap_or(before);
    line.contains(" = load ") && !line.contains(" volatile ")
}

/// Metadata may name a global only as an annotation or as debug information.
fn add_annotations(module: &Module, summary: &mut Summary) -> Result<(), Obstacle> {
    let mut annotations = HashSet::default();
    for (name, operands) in &module.named_metadata {
        for &operand in operands {
            let named: Vec<u32> = module.template(operand).globals().collect();
            if let [symbol] = named[..]
                && module.globals[symbol as usize].0.is_defined
            {
                summary[symbol as usize]
                    .annotations
                    .push((name.to_string(), operand));
                annotations.insert(operand);
            }
        }
    }
    for &id in &module.metadata {
        let template = module.template(id);
        if let Some(symbol) = template.globals().next()
            && !annotations.contains(&id)
            && !template.text.starts_with("!DI")
        {
            let name = &summary[symbol as usize].name;
            return Err(Obstacle(format!("it has metadata that refers to {name}")));
        }
    }
    Ok(())
}
