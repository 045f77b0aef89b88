//! Searches an output for what is true only in one folder or on one disk, such as the folder's path.

use memchr::memmem;
use object::Endianness;
use object::elf::{FileHeader32, FileHeader64, SHF_COMPRESSED};
use object::read::elf::{FileHeader, SectionHeader};

const BITCODE_MAGIC: &[u8] = b"BC\xc0\xde";

/// A file that starts so is compressed, or is one of clang's precompiled headers or modules.
const OPAQUE_STARTS: [&[u8]; 7] = [
    b"\x1f\x8b",
    b"\x28\xb5\x2f\xfd",
    b"\xfd7zXZ",
    b"BZh",
    b"PK\x03\x04",
    b"CCOB",
    b"CPCH",
];

/// These name something that holds a path compressed, or a hash of one.
const OPAQUE_NAMES: [&str; 5] = [
    ".gnu.lto_",
    ".zdebug_",
    "__llvm_cov",
    "__llvm_prf_n",
    ".__uniq.",
];

/// In CUDA and HIP, these come before a hash of the command line and of the source's real path.
const UNIT_ID_NAMES: [&str; 5] = [
    "__hip_cuid_",
    "__static__",
    "__intern__",
    ".static.",
    ".intern.",
];

/// Whether the path of a folder may be in an output, in any form but those of
/// [`may_hide_paths`].
pub fn may_show_folder(output: &[u8], folder: &str) -> bool {
    let has = |piece: &[u8]| memmem::find(output, piece).is_some();
    let path = folder.as_bytes();
    // A symbol's or a macro's name may be made from a path.
    let as_name = folder.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    // GCC names a profile so.
    let as_profile = folder.replace('/', "#");
    if has(path)
        || has(as_profile.as_bytes())
        || has(as_name.as_bytes())
        || has(as_name.to_ascii_uppercase().as_bytes())
    {
        return true;
    }
    // On x86-64, a compiler may cut a string into the operands of several `movabs`.
    let with_slash = [path, b"/"].concat();
    let is_operand = |start: usize| matches!(output[..start], [.., 0x48 | 0x49, 0xb8..=0xbf]);
    let first = &with_slash[..with_slash.len().min(8)];
    if memmem::find_iter(output, first).any(is_operand) && with_slash.chunks(8).all(has) {
        return true;
    }
    if is_opaque(output) {
        return true;
    }
    // These are wide strings.
    let has_wide = |width| has(&packed(fields_of(path, width), 0));
    if has_wide(16) || has_wide(32) {
        return true;
    }
    // Bitcode packs letters into 7 or 8 bits, or into two groups of 6, from any bit on.
    let packings = [fields_of(path, 7), fields_of(path, 8), groups_of(path)];
    has(BITCODE_MAGIC)
        && packings
            .into_iter()
            .any(|fields| (0..8).any(|shift| has(&packed(fields.clone(), shift))))
}

/// Whether the name that a compile gave its output may be in that. With coverage, the stem of the
/// name is.
pub fn may_show_name(output: &[u8], file_name: &str) -> bool {
    has_any(output, &[file_name, "gcda"])
        || is_opaque(output)
        || may_hide_paths(output)
        || may_hash_command_line(output)
}

/// Whether a compiler may have put paths in an output in a form that no search finds.
pub fn may_hide_paths(output: &[u8]) -> bool {
    has_any(output, &OPAQUE_NAMES)
        || has_compressed_section::<FileHeader64<Endianness>>(output)
        || has_compressed_section::<FileHeader32<Endianness>>(output)
}

/// Whether an output may have a hash of its source's path, as the command line spells that. Windows
/// has one for anonymous namespaces, and HWASan for the tags of variables.
pub fn may_hash_source_path(output: &[u8]) -> bool {
    has_any(output, &["?A0x", "hwasan"])
}

/// Whether an output may have a hash of its command line and of where its source is.
pub fn may_hash_command_line(output: &[u8]) -> bool {
    has_any(output, &UNIT_ID_NAMES)
}

/// Whether an output has an OpenMP kernel, whose name holds the inode number of its source.
pub fn has_offload_kernels(output: &[u8]) -> bool {
    has_any(output, &["__omp_offloading_"])
}

fn has_any(output: &[u8], names: &[&str]) -> bool {
    let mut names = names.iter();
    names.any(|name| memmem::find(output, name.as_bytes()).is_some())
}

fn is_opaque(output: &[u8]) -> bool {
    OPAQUE_STARTS.iter().any(|start| output.starts_with(start))
}

/// Each letter as a value and its number of bits.
fn fields_of(path: &[u8], width: u32) -> Vec<(u64, u32)> {
    path.iter().map(|&letter| (letter.into(), width)).collect()
}

/// Each letter in LLVM's VBR6: five bits, a bit that says that more follow, and the rest.
fn groups_of(path: &[u8]) -> Vec<(u64, u32)> {
    let group = |letter: u64| (letter & 31) | 32 | (letter >> 5) << 6;
    path.iter()
        .map(|&letter| (group(letter.into()), 12))
        .collect()
}

/// The bytes that these fields fill wholly, if they start `shift` bits into one.
fn packed(fields: Vec<(u64, u32)>, shift: u32) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut waiting: u64 = 0;
    let mut count = shift;
    for (value, width) in fields {
        waiting |= value << count;
        count += width;
        while count >= 8 {
            bytes.push(waiting as u8);
            waiting >>= 8;
            count -= 8;
        }
    }
    if shift > 0 && !bytes.is_empty() {
        bytes.remove(0);
    }
    bytes
}

fn has_compressed_section<Elf: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> bool {
    let sections = || {
        let header = Elf::parse(bytes).ok()?;
        let endian = header.endian().ok()?;
        Some((endian, header.section_headers(endian, bytes).ok()?))
    };
    let Some((endian, sections)) = sections() else {
        return false;
    };
    sections
        .iter()
        .any(|section| section.sh_flags(endian).contains(SHF_COMPRESSED))
}
