//! The symbols of an object file or a shared library.

use memchr::memchr;
use object::read::elf::{ElfFile, FileHeader, SectionHeader, Sym, SymbolTable};
use object::read::macho::{MachHeader, MachOFile};
use object::{
    Architecture, BinaryFormat, File, Object, ObjectSymbol, ReadRef, SectionIndex, SymbolScope, elf,
};

use crate::error::Fault;
use crate::module::plain_letter;
use crate::{ErrorKind, Format, Module, Symbol};

pub(crate) fn parse<'a>(data: impl ReadRef<'a>, label: String) -> Result<Module<'a>, Fault> {
    let file = File::parse(data)?;
    let symbols = match &file {
        File::Elf32(elf) => of_elf(elf)?,
        File::Elf64(elf) => of_elf(elf)?,
        File::MachO32(mach_o) => check_commands(mach_o).and_then(|()| of_any_format(&file))?,
        File::MachO64(mach_o) => check_commands(mach_o).and_then(|()| of_any_format(&file))?,
        _ => of_any_format(&file)?,
    };
    if symbols
        .iter()
        .any(|symbol| symbol.name == b"__gnu_lto_slim")
    {
        return Err(Fault::new(
            ErrorKind::Unsupported,
            "holds only GCC's intermediate code",
            "compile it without -flto, or with -ffat-lto-objects",
        ));
    }
    Ok(Module {
        label,
        format: match file.format() {
            BinaryFormat::Elf => Format::Elf,
            BinaryFormat::MachO => Format::MachO,
            BinaryFormat::Coff | BinaryFormat::Pe => Format::Coff,
            _ => Format::Other,
        },
        machine: name_of(&file),
        producer: None,
        symbols,
    })
}

fn name_of<'a>(file: &File<'a, impl ReadRef<'a>>) -> &'static str {
    match file.architecture() {
        Architecture::X86_64 | Architecture::X86_64_X32 => "x86_64",
        Architecture::I386 => "i386",
        Architecture::Aarch64 | Architecture::Aarch64_Ilp32 => "aarch64",
        Architecture::Arm => "arm",
        Architecture::Riscv64 => "riscv64",
        Architecture::PowerPc64 if file.is_little_endian() => "powerpc64le",
        Architecture::PowerPc64 => "powerpc64",
        Architecture::S390x => "s390x",
        Architecture::LoongArch64 => "loongarch64",
        _ => "",
    }
}

/// The general way would read each name from the file by itself. This reads them all at once.
fn of_elf<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
) -> Result<Vec<Symbol<'a>>, Fault> {
    let endian = file.endian();
    // What a shared library or a program offers and needs is in its dynamic table.
    let table: &SymbolTable<Elf, R> = match file.elf_dynamic_symbol_table() {
        dynamic if !dynamic.is_empty() => dynamic,
        _ => file.elf_symbol_table(),
    };
    if table.is_empty() {
        return Ok(Vec::new());
    }
    let section = file.elf_section_table().section(table.string_section())?;
    let strings = section.data(endian, file.data())?;
    let mut symbols = Vec::new();
    for symbol in table.iter().filter(|symbol| !symbol.is_local()) {
        let name = string_at(strings, symbol.st_name(endian) as usize);
        symbols.push(Symbol {
            name: name.ok_or_else(Fault::damaged)?,
            is_defined: !symbol.is_undefined(endian),
            is_weak: symbol.st_bind() != elf::STB_GLOBAL,
            is_hidden: matches!(symbol.st_visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL),
            is_function: matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC),
            letter: letter_in_elf(file, symbol),
        });
    }
    Ok(symbols)
}

fn letter_in_elf<'a, Elf: FileHeader, R: ReadRef<'a>>(
    file: &ElfFile<'a, Elf, R>,
    symbol: &Elf::Sym,
) -> char {
    let endian = file.endian();
    let (is_weak, is_object) = (symbol.is_weak(), symbol.st_type() == elf::STT_OBJECT);
    match (symbol.is_undefined(endian), is_weak) {
        (true, true) => return if is_object { 'v' } else { 'w' },
        (true, false) => return 'U',
        _ if symbol.st_type() == elf::STT_GNU_IFUNC => return 'i',
        (false, true) => return if is_object { 'V' } else { 'W' },
        _ if symbol.is_common(endian) => return 'C',
        _ if symbol.is_absolute(endian) => return 'A',
        _ if symbol.st_bind() == elf::STB_GNU_UNIQUE => return 'u',
        _ => {}
    }
    let section = symbol
        .st_shndx(endian)
        .index()
        .map(|index| file.section_by_index(SectionIndex(index.into())));
    let Some(Ok(section)) = section else {
        return 'D';
    };
    let header = section.elf_section_header();
    let has = |flag| header.sh_flags(endian).contains(flag);
    if has(elf::SHF_EXECINSTR) {
        'T'
    } else if header.sh_type(endian) == elf::SHT_NOBITS {
        'B'
    } else if !has(elf::SHF_ALLOC) {
        'N'
    } else if has(elf::SHF_WRITE) {
        'D'
    } else {
        'R'
    }
}

fn string_at(strings: &[u8], offset: usize) -> Option<&[u8]> {
    let rest = strings.get(offset..)?;
    Some(&rest[..memchr(0, rest)?])
}

/// `object` takes a file whose load commands are cut short for one without symbols.
fn check_commands<'a, Mach: MachHeader>(
    file: &MachOFile<'a, Mach, impl ReadRef<'a>>,
) -> Result<(), Fault> {
    let mut commands = file.macho_load_commands()?;
    while commands.next()?.is_some() {}
    Ok(())
}

fn of_any_format<'a>(file: &File<'a, impl ReadRef<'a>>) -> Result<Vec<Symbol<'a>>, Fault> {
    let mut symbols = Vec::new();
    for symbol in file.symbols() {
        if symbol.is_global() || symbol.is_undefined() {
            let is_function = symbol.kind() == object::SymbolKind::Text;
            symbols.push(Symbol {
                letter: plain_letter(
                    !symbol.is_undefined(),
                    symbol.is_weak(),
                    symbol.is_common(),
                    is_function,
                ),
                name: symbol.name_bytes()?,
                is_defined: !symbol.is_undefined(),
                is_weak: symbol.is_weak(),
                is_hidden: file.format() == BinaryFormat::MachO
                    && symbol.scope() == SymbolScope::Linkage,
                is_function,
            });
        }
    }
    Ok(symbols)
}
