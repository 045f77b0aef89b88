//! The symbols of LLVM bitcode: from its symbol table, or else from its modules' records.

pub(crate) mod bitstream;
pub(crate) mod module_records;
mod records;
pub(crate) mod signatures;
pub(crate) mod symbol_table;
