//! The symbols of bitcode whose symbol table cannot be used, from the records of its modules.
//!
//! Symbols that only a module's inline assembly names are not among them.

use super::bitstream::top_level_blocks;
use super::records::Contents;
use super::symbol_table::{MODULE_BLOCK, STRING_TABLE_BLOCK};
use crate::module::plain_letter;
use crate::{Format, Module, Symbol};

const CONSTANTS_BLOCK: u64 = 11;
const IDENTIFICATION_BLOCK: u64 = 13;

// The codes of the records.
const PRODUCER: u64 = 1;
const TRIPLE: u64 = 2;
const DATA_LAYOUT: u64 = 3;
const SECTION_NAME: u64 = 5;
const VARIABLE: u64 = 7;
pub(super) const FUNCTION: u64 = 8;
const ALIAS: u64 = 14;
const IFUNC: u64 = 18;

// Those of the constants. The first is no constant itself, and the last ones are addresses of elements.
const SET_TYPE: u64 = 1;
const CAST: u64 = 11;
const ELEMENT: [u64; 2] = [12, 20];
const ELEMENT_WITH_FLAGS: [u64; 2] = [24, 32];

// The linkages.
const COMMON: u64 = 8;
pub(super) const LOCAL: [u64; 4] = [3, 9, 13, 14];
const ONLY_USED: [u64; 2] = [7, 12];
const WEAK: [u64; 9] = [1, 4, 7, 10, 11, 16, 17, 18, 19];

const HIDDEN: u64 = 1;

/// What a [`Module`] borrows. The records hold none of it as plain bytes.
#[derive(Debug, Default)]
pub(crate) struct Globals {
    triple: String,
    producer: Option<String>,
    /// Each has its name here, and an empty one in the symbol.
    symbols: Vec<(Vec<u8>, Symbol<'static>)>,
}

impl Globals {
    /// `None` if the file is damaged.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let mut globals = Self::default();
        let blocks = top_level_blocks(bytes)?;
        // A module's names are in the next string table, so the blocks are read from the last.
        let mut strings = None;
        let mut modules = Vec::new();
        for block in blocks.iter().rev() {
            match block.id {
                STRING_TABLE_BLOCK => strings = Some(block.blob()?),
                MODULE_BLOCK => modules.push((block, strings?)),
                IDENTIFICATION_BLOCK => {
                    let producer = text_of(&Contents::of(block)?.records, PRODUCER);
                    globals.producer = producer.strip_prefix("LLVM").map(String::from);
                }
                _ => {}
            }
        }
        for (block, strings) in modules.into_iter().rev() {
            globals.add_module(&Contents::of(block)?, strings)?;
        }
        Some(globals)
    }

    fn add_module(&mut self, module: &Contents, strings: &[u8]) -> Option<()> {
        let records = &module.records[..];
        self.triple = text_of(records, TRIPLE);
        let layout = text_of(records, DATA_LAYOUT);
        // These are the ways of Mach-O and of 32-bit Windows.
        let has_underscore = layout.split('-').any(|part| part == "m:o" || part == "m:x");

        // The position of a record in this list is the number by which an alias refers to it.
        let mut values = Vec::new();
        for record in records {
            if [VARIABLE, FUNCTION, ALIAS, IFUNC].contains(record.first()?) {
                values.push(&record[..]);
            }
        }
        // An alias may also stand for a constant, and those come next in the numbering.
        let mut constants = Vec::new();
        if values.iter().any(|record| record[0] == ALIAS) {
            constants = module.records_of_inner(CONSTANTS_BLOCK)?;
            constants.retain(|record| record.first() != Some(&SET_TYPE));
        }
        let sections: Vec<_> = records
            .iter()
            .filter(|record| record[0] == SECTION_NAME)
            .collect();
        let is_for_llvm = |section: &&Vec<u64>| {
            section[1..]
                .iter()
                .map(|&letter| letter as u8)
                .eq(*b"llvm.metadata")
        };
        let own_section = sections
            .iter()
            .position(is_for_llvm)
            .map(|position| position as u64 + 1);

        for record in &values {
            // After the code come the name's place, a type, two more numbers and the linkage.
            let (is_declared, visibility) = match record[0] {
                VARIABLE => (*record.get(5)? == 0, record.get(9)),
                FUNCTION => (*record.get(5)? != 0, record.get(10)),
                _ => (false, record.get(7)),
            };
            let start = usize::try_from(*record.get(1)?).ok()?;
            let length = usize::try_from(*record.get(2)?).ok()?;
            let name = strings.get(start..)?.get(..length)?;
            let linkage = record.get(6)?;
            let is_in_own_section = record[0] == VARIABLE
                && own_section.is_some()
                && record.get(8).copied() == own_section;
            if LOCAL.contains(linkage) || name.starts_with(b"llvm.") || is_in_own_section {
                continue;
            }
            let is_defined = !is_declared && !ONLY_USED.contains(linkage);
            let is_weak = WEAK.contains(linkage);
            let is_function = is_function(record, &values, &constants);
            let symbol = Symbol {
                name: &[],
                is_defined,
                is_weak,
                is_hidden: visibility == Some(&HIDDEN),
                is_function,
                letter: plain_letter(is_defined, is_weak, *linkage == COMMON, is_function),
            };
            self.symbols
                .push((for_linker(name, has_underscore), symbol));
        }
        Some(())
    }

    pub fn module(&self, label: String) -> Module<'_> {
        let symbols = self.symbols.iter();
        Module {
            label,
            format: Format::Bitcode,
            machine: &self.triple,
            producer: self.producer.as_deref(),
            symbols: symbols
                .map(|(name, symbol)| Symbol { name, ..*symbol })
                .collect(),
        }
    }
}

/// An alias is what it stands for, through any casts and offsets.
fn is_function(record: &[u64], globals: &[&[u64]], constants: &[Vec<u64>]) -> bool {
    /// Damage may make aliases of each other.
    const LONGEST_CHAIN: usize = 64;

    if record[0] != ALIAS {
        return record[0] != VARIABLE;
    }
    let mut target = record.get(5);
    for _ in 0..LONGEST_CHAIN {
        let Some(Ok(number)) = target.map(|&number| usize::try_from(number)) else {
            break;
        };
        target = match globals.get(number) {
            Some(global) if global[0] == ALIAS => global.get(5),
            Some(global) => return global[0] != VARIABLE,
            None => constants
                .get(number - globals.len())
                .and_then(|constant| base_of(constant)),
        };
    }
    false
}

/// The number of the value whose address a constant is made from.
fn base_of(constant: &[u64]) -> Option<&u64> {
    match constant.first()? {
        code if *code == CAST || ELEMENT.contains(code) => constant.get(3),
        code if ELEMENT_WITH_FLAGS.contains(code) => constant.get(4),
        _ => None,
    }
}

/// A name that starts with the byte 1 is one that must not be changed.
fn for_linker(name: &[u8], has_underscore: bool) -> Vec<u8> {
    match name {
        [1, rest @ ..] => rest.to_vec(),
        [b'?', ..] => name.to_vec(),
        _ if has_underscore => [b"_", name].concat(),
        _ => name.to_vec(),
    }
}

/// The text of the first record with this code. It is empty if there is none.
fn text_of(records: &[Vec<u64>], code: u64) -> String {
    let record = records.iter().find(|record| record.first() == Some(&code));
    let letters = record.into_iter().flat_map(|record| &record[1..]);
    letters.map(|&letter| char::from(letter as u8)).collect()
}
