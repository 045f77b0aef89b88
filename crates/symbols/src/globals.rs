//! The symbols of bitcode that has no symbol table, from the records of its module.

use crate::bitcode::{MODULE_BLOCK, STRING_TABLE_BLOCK};
use crate::bitstream::top_level_blocks;
use crate::records::records_in;
use crate::{Format, Module, Symbol};

// The codes of the records.
const VARIABLE: u64 = 7;
const FUNCTION: u64 = 8;
const ALIAS: u64 = 14;

// The linkages.
const LOCAL: [u64; 4] = [3, 9, 13, 14];
const ONLY_USED: [u64; 2] = [7, 12];
const WEAK: [u64; 9] = [1, 4, 7, 10, 11, 16, 17, 18, 19];

const HIDDEN: u64 = 1;

/// `None` if the file is damaged.
pub(crate) fn parse(bytes: &[u8], label: String) -> Option<Module<'_>> {
    let mut symbols = Vec::new();
    let blocks = top_level_blocks(bytes)?;
    for (position, block) in blocks.iter().enumerate() {
        if block.id != MODULE_BLOCK {
            continue;
        }
        let mut later = blocks[position..].iter();
        let strings = later.find(|block| block.id == STRING_TABLE_BLOCK)?.blob()?;
        for record in records_in(block)? {
            // After the code come the name's place, a type, two more numbers and the linkage.
            let (is_declared, visibility) = match *record.first()? {
                VARIABLE => (*record.get(5)? == 0, record.get(9)),
                FUNCTION => (*record.get(5)? != 0, record.get(10)),
                ALIAS => (false, record.get(7)),
                _ => continue,
            };
            let start = usize::try_from(*record.get(1)?).ok()?;
            let name = strings
                .get(start..)?
                .get(..usize::try_from(*record.get(2)?).ok()?)?;
            let linkage = record.get(6)?;
            if !LOCAL.contains(linkage) && !name.starts_with(b"llvm.") {
                symbols.push(Symbol {
                    name,
                    is_defined: !is_declared && !ONLY_USED.contains(linkage),
                    is_weak: WEAK.contains(linkage),
                    is_hidden: visibility == Some(&HIDDEN),
                    is_function: record[0] != VARIABLE,
                });
            }
        }
    }
    Some(Module {
        label,
        format: Format::Bitcode,
        machine: "",
        producer: None,
        symbols,
    })
}
