//! One HTML page of functions by devices. It has its data as JSON, which its script shows as text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use llvm_components_compare::Library;
use llvm_components_recipes::{SymbolStatus, SymbolTable};
use llvm_components_support::{FileKind, write_file};
use serde_json::{Value, json};

use super::disassembler;

const PAGE: &str = include_str!("page.html");
const PLACE_OF_DATA: &str = "\"DATA\"";

/// Each text is in the page once, and cells have its number.
#[derive(Default)]
struct Texts {
    numbers: BTreeMap<String, usize>,
    all: Vec<String>,
}

impl Texts {
    fn number(&mut self, text: &str) -> usize {
        *self.numbers.entry(text.to_owned()).or_insert_with(|| {
            self.all.push(text.to_owned());
            self.all.len() - 1
        })
    }
}

pub(super) fn write(file: &Path, libraries: &[SymbolTable], llvm: Option<&Path>) -> Result<()> {
    let mut bitcode: Vec<PathBuf> = libraries.iter().flat_map(|one| one.files.clone()).collect();
    bitcode.retain(|file| Library::is_bitcode(file).unwrap_or(false));
    let read = Library::read_all(&bitcode, |files| disassembler::find(llvm, files));
    let read = read.map_err(disassembler::with_advice)?;
    let code = BTreeMap::from_iter(bitcode.into_iter().zip(read));

    let mut texts = Texts::default();
    let mut tables = Vec::new();
    for group in libraries.chunk_by(|one, other| one.library == other.library) {
        tables.push(table_of(group, &code, &mut texts));
    }
    // With no `<` in it, nothing in the data can end its element.
    let data = json!({ "tables": tables, "texts": texts.all })
        .to_string()
        .replace('<', "\\u003c");
    let page = PAGE.replacen(PLACE_OF_DATA, &data, 1);
    Ok(write_file(file, page, FileKind::Text)?)
}

/// A cell is `null` for a gap, 0 for an undefined symbol, and else a list of its number of
/// instructions, its layer, its file and what it shadows.
fn table_of(group: &[SymbolTable], code: &BTreeMap<PathBuf, Library>, texts: &mut Texts) -> Value {
    let mut rows: BTreeMap<(&str, &str), Vec<Value>> = BTreeMap::new();
    let mut columns = Vec::new();
    for (position, library) in group.iter().enumerate() {
        columns.push(json!({ "name": library.short_title(), "bytes": library.bytes }));
        for entry in &library.symbols {
            let row = rows.entry((&entry.demangled, &entry.name));
            let row = row.or_insert_with(|| vec![Value::Null; group.len()]);
            let mut files = library.files.iter().filter_map(|file| code.get(file));
            let unlayered = if entry.file.is_some() {
                "no layer"
            } else {
                "defined"
            };
            row[position] = match entry.status {
                SymbolStatus::Lacking => Value::Null,
                SymbolStatus::Undefined => json!(0),
                SymbolStatus::Defined => json!([
                    files.find_map(|file| file.instructions_of(&entry.name)),
                    texts.number(entry.layer.as_deref().unwrap_or(unlayered)),
                    texts.number(entry.file.as_deref().unwrap_or_default()),
                    texts.number(&entry.shadows.join(", ")),
                ]),
            };
        }
    }
    let rows: Vec<Value> = rows
        .into_iter()
        .map(|((name, _), cells)| json!([name, cells]))
        .collect();
    let name = group[0].library.as_deref().unwrap_or("Libraries");
    json!({ "name": name, "columns": columns, "rows": rows })
}
