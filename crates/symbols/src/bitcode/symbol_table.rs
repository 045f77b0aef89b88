//! The symbol table of a bitcode file, whose layout `llvm/Object/IRSymtab.h` defines.
//!
//! The table is made of 32-bit words. A string is an offset and a size in the string table, and a
//! list is an offset in the symbol table and a number of items.

use super::bitstream::{Block, top_level_blocks, word_at};
use crate::error::Fault;
use crate::module::plain_letter;
use crate::{Format, Module, Symbol};

pub(crate) const MODULE_BLOCK: u64 = 8;
pub(crate) const STRING_TABLE_BLOCK: u64 = 23;
const SYMBOL_TABLE_BLOCK: u64 = 25;

/// These differ only in parts of the table that are not read here.
const KNOWN_VERSIONS: [usize; 3] = [2, 3, 4];

// The offsets of the header's fields.
const VERSION: usize = 0;
const PRODUCER: usize = 4;
const MODULE_COUNT: usize = 16;
const SYMBOLS: usize = 28;
const TRIPLE: usize = 44;

// A symbol has its name, its name in the IR, a comdat and its flags.
const SYMBOL_SIZE: usize = 24;
const FLAGS: usize = 20;

const VISIBILITY: usize = 0b11;
const HIDDEN: usize = 1;
const UNDEFINED: usize = 1 << 3;
const WEAK: usize = 1 << 4;
const COMMON: usize = 1 << 5;
const GLOBAL: usize = 1 << 10;
/// This marks intrinsics, and variables such as `llvm.used`.
const FORMAT_SPECIFIC: usize = 1 << 11;
const EXECUTABLE: usize = 1 << 13;

/// `None` if the file has no table that can be used.
///
/// LLVM leaves the table out for a module without a data layout, and for some with assembly. A later
/// release may also write a version that is not known here.
pub(crate) fn parse(bytes: &[u8], label: String) -> Result<Option<Module<'_>>, Fault> {
    let blocks = top_level_blocks(bytes).ok_or_else(Fault::damaged)?;
    let Some(table) = Table::find(&blocks)? else {
        return Ok(None);
    };
    Ok(Some(table.module(label).ok_or_else(Fault::damaged)?))
}

/// How many modules a bitcode file has. That is 0 for any other file, and for a damaged one.
pub fn count_modules(bytes: &[u8]) -> usize {
    let blocks = top_level_blocks(bytes).unwrap_or_default();
    blocks
        .iter()
        .filter(|block| block.id == MODULE_BLOCK)
        .count()
}

struct Table<'a> {
    words: &'a [u8],
    strings: &'a [u8],
}

impl<'a> Table<'a> {
    fn find(blocks: &[Block<'a>]) -> Result<Option<Self>, Fault> {
        // Every file since LLVM 5 ends with its strings, so one that does not was cut.
        let strings = match blocks.last() {
            Some(last) if last.id == STRING_TABLE_BLOCK => last.blob(),
            _ => None,
        };
        let strings = strings.ok_or_else(Fault::damaged)?;
        let Some(block) = blocks.iter().rfind(|block| block.id == SYMBOL_TABLE_BLOCK) else {
            return Ok(None);
        };
        let words = block.blob().ok_or_else(Fault::damaged)?;
        let version = word_at(words, VERSION).ok_or_else(Fault::damaged)?;
        if !KNOWN_VERSIONS.contains(&version) {
            return Ok(None);
        }
        // Files that were joined by `llvm-cat -b` have a table for only one of their modules.
        let modules = blocks.iter().filter(|block| block.id == MODULE_BLOCK);
        if word_at(words, MODULE_COUNT) != Some(modules.count()) {
            return Ok(None);
        }
        Ok(Some(Self { words, strings }))
    }

    fn module(&self, label: String) -> Option<Module<'a>> {
        let start = word_at(self.words, SYMBOLS)?;
        let count = word_at(self.words, SYMBOLS + 4)?;
        let mut symbols = Vec::new();
        for index in 0..count {
            let offset = start + index * SYMBOL_SIZE;
            let flags = word_at(self.words, offset + FLAGS)?;
            if flags & GLOBAL != 0 && flags & FORMAT_SPECIFIC == 0 {
                let (is_defined, is_weak) = (flags & UNDEFINED == 0, flags & WEAK != 0);
                let is_function = flags & EXECUTABLE != 0;
                symbols.push(Symbol {
                    name: self.string_at(offset)?,
                    is_defined,
                    is_weak,
                    is_hidden: flags & VISIBILITY == HIDDEN,
                    is_function,
                    letter: plain_letter(is_defined, is_weak, flags & COMMON != 0, is_function),
                });
            }
        }
        Some(Module {
            label,
            format: Format::Bitcode,
            machine: str::from_utf8(self.string_at(TRIPLE)?).ok()?,
            producer: Some(str::from_utf8(self.string_at(PRODUCER)?).ok()?),
            symbols,
        })
    }

    fn string_at(&self, offset: usize) -> Option<&'a [u8]> {
        let start = word_at(self.words, offset)?;
        let size = word_at(self.words, offset + 4)?;
        self.strings.get(start..)?.get(..size)
    }
}
