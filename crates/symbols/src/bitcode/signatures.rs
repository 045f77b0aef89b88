//! The types of the functions that a bitcode file defines.

use std::collections::BTreeMap;

use super::bitstream::top_level_blocks;
use super::module_records::{FUNCTION, LOCAL};
use super::records::Contents;
use super::symbol_table::{MODULE_BLOCK, STRING_TABLE_BLOCK};

const TYPE_BLOCK: u64 = 17;

/// The records in it that are no types: their number, and the name of a structure.
const NO_TYPES: [u64; 2] = [1, 19];

/// Nested structures could make a text grow without bound, so it is cut here.
const MAX_LENGTH: usize = 400;

/// The type of each function that bitcode defines for others, such as `float (i32, ptr)`, by its name
/// in the IR. There are none for any other file, and for a damaged one.
///
/// A structure is written by its members, and a pointer without what it points to.
pub fn signatures(bytes: &[u8]) -> BTreeMap<String, String> {
    read(bytes).unwrap_or_default()
}

fn read(bytes: &[u8]) -> Option<BTreeMap<String, String>> {
    let blocks = top_level_blocks(bytes)?;
    let first = |id| blocks.iter().find(|block| block.id == id);
    let strings = first(STRING_TABLE_BLOCK)?.blob()?;
    let module = Contents::of(first(MODULE_BLOCK)?)?;
    let mut types = Vec::new();
    for record in module.records_of_inner(TYPE_BLOCK)? {
        if !NO_TYPES.contains(record.first()?) {
            let mut text = text_of(&record, &types);
            text.truncate(MAX_LENGTH);
            types.push(text);
        }
    }
    let mut signatures = BTreeMap::new();
    for record in &module.records {
        // After the type come the calling convention, and whether it is only declared.
        if let [FUNCTION, start, length, kind, _, 0, linkage, ..] = record[..]
            && !LOCAL.contains(&linkage)
        {
            let name = strings.get(start as usize..)?.get(..length as usize)?;
            signatures.insert(
                String::from_utf8_lossy(name).into_owned(),
                types.get(kind as usize)?.clone(),
            );
        }
    }
    Some(signatures)
}

/// The numbers are the codes of `llvm/Bitcode/LLVMBitCodes.h`. A type names only earlier ones.
fn text_of(record: &[u64], earlier: &[String]) -> String {
    let one = |number: &u64| earlier.get(*number as usize).map_or("?", String::as_str);
    let list = |numbers: &[u64]| numbers.iter().map(one).collect::<Vec<_>>().join(", ");
    match record {
        [2] => "void".into(),
        [3] => "float".into(),
        [4] => "double".into(),
        [7, bits] => format!("i{bits}"),
        [8, _, 0] | [25, 0] => "ptr".into(),
        [8, _, space] | [25, space] => format!("ptr addrspace({space})"),
        [10] => "half".into(),
        [11, count, element] => format!("[{count} x {}]", one(element)),
        [12, count, element] => format!("<{count} x {}>", one(element)),
        [12, count, element, _] => format!("<vscale x {count} x {}>", one(element)),
        [13] => "x86_fp80".into(),
        [14] => "fp128".into(),
        [18 | 20, _, members @ ..] => format!("{{ {} }}", list(members)),
        [21, 0, result, parameters @ ..] => format!("{} ({})", one(result), list(parameters)),
        [21, _, result] => format!("{} (...)", one(result)),
        [21, _, result, parameters @ ..] => format!("{} ({}, ...)", one(result), list(parameters)),
        [23] => "bfloat".into(),
        _ => format!("type{}", record[0]),
    }
}
