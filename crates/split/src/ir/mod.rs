//! LLVM's text form, as far as it takes to move a definition from one module into another.
//!
//! Only text that LLVM itself has printed is read. Instructions are never parsed: they are text with
//! holes where they name something else.

mod global;
mod item;
mod module;
mod words;
mod writer;

pub(crate) use global::{Global, Kind, Linkage};
pub(crate) use item::{Hole, Item, ItemId, Template};
pub(crate) use module::{GlobalItems, Module, Usage};
pub(crate) use words::{split_outside, with_suffix};
pub(crate) use writer::{Binding, Fill, Items, Source, Writer};
