//! Tells from a program's file whether it can be traced. The library asks before it starts a child,
//! and the crate around the library before it starts a command.
//!
//! A program that would ignore the library must not get its variables, and one that would complain
//! must not get the library.

#![allow(dead_code)]

/// Linux reads this much of a `#!` line, and an ELF file's own headers fit in four times that.
pub const START_SIZE: usize = 1024;

/// Linux follows no longer a chain of scripts.
pub const MAX_INTERPRETERS: usize = 5;

const MACHINE: u16 = if cfg!(target_arch = "x86_64") {
    62
} else {
    183
};

const SEGMENT_SIZE: usize = 56;
const PT_LOAD: u32 = 1;
const PT_DYNAMIC: u32 = 2;
const PT_INTERP: u32 = 3;
const PT_NOTE: u32 = 4;
const DT_NEEDED: u64 = 1;
const DT_STRTAB: u64 = 5;

/// Each of these ends the program, or misreports, unless it is the first library.
const SANITIZERS: [&[u8]; 5] = [
    b"libasan",
    b"libtsan",
    b"liblsan",
    b"libhwasan",
    b"libclang_rt",
];

pub enum Program<'a> {
    Traceable,
    /// It is static, in Go, built with a sanitizer, or for another machine or C library.
    Untraceable,
    /// This interpreter runs it.
    Script(&'a [u8]),
}

/// `start` is the file's first bytes. `read_at` fills a buffer from an offset, and returns how far.
pub fn examine<'a>(
    start: &'a [u8],
    own_loader: &[u8],
    read_at: impl Fn(u64, &mut [u8]) -> usize,
) -> Program<'a> {
    if let Some(line) = start.strip_prefix(b"#!") {
        let mut words = line.split(|byte| b" \t\n".contains(byte));
        return Program::Script(words.find(|word| !word.is_empty()).unwrap_or_default());
    }
    // A shell runs a text that has no such line.
    if !start.contains(&0) {
        return Program::Script(b"/bin/sh");
    }
    match is_plain_elf(start, own_loader, &read_at) {
        Some(true) => Program::Traceable,
        _ => Program::Untraceable,
    }
}

/// The loader that a program asks for.
pub fn loader_of<'a>(
    start: &[u8],
    buffer: &'a mut [u8],
    read_at: impl Fn(u64, &mut [u8]) -> usize,
) -> Option<&'a [u8]> {
    let segment = segments(start)?.find(|segment| segment.kind == PT_INTERP)?;
    let length = read_at(segment.offset, buffer);
    buffer.get(..length)?.split(|&byte| byte == 0).next()
}

struct Segment {
    kind: u32,
    offset: u64,
    address: u64,
    size: u64,
}

fn number<const SIZE: usize>(bytes: &[u8], offset: usize) -> Option<[u8; SIZE]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn segments(start: &[u8]) -> Option<impl Iterator<Item = Segment>> {
    if !start.starts_with(b"\x7fELF\x02\x01") || u16::from_le_bytes(number(start, 18)?) != MACHINE {
        return None;
    }
    let first = u64::from_le_bytes(number(start, 32)?) as usize;
    let count = usize::from(u16::from_le_bytes(number(start, 56)?));
    let table = start.get(first..)?.get(..count * SEGMENT_SIZE)?;
    Some(table.chunks(SEGMENT_SIZE).filter_map(|entry| {
        Some(Segment {
            kind: u32::from_le_bytes(number(entry, 0)?),
            offset: u64::from_le_bytes(number(entry, 8)?),
            address: u64::from_le_bytes(number(entry, 16)?),
            size: u64::from_le_bytes(number(entry, 32)?),
        })
    }))
}

fn is_plain_elf(
    start: &[u8],
    own_loader: &[u8],
    read_at: &impl Fn(u64, &mut [u8]) -> usize,
) -> Option<bool> {
    let mut buffer = [0; START_SIZE];
    if loader_of(start, &mut buffer[..256], read_at)? != own_loader {
        return Some(false);
    }
    // Go's runtime makes its own system calls. Its linker leaves a note with the name `Go`.
    for note in segments(start)?.filter(|segment| segment.kind == PT_NOTE) {
        let length = read_at(note.offset, &mut buffer).min(note.size as usize);
        if buffer
            .get(..length)?
            .chunks(4)
            .any(|word| word == b"Go\0\0")
        {
            return Some(false);
        }
    }

    let dynamic = segments(start)?.find(|segment| segment.kind == PT_DYNAMIC)?;
    let entry_at = |index: u64| {
        let mut entry = [0; 16];
        read_at(dynamic.offset.checked_add(16 * index)?, &mut entry);
        Some(entry)
    };
    let length = read_at(dynamic.offset, &mut buffer).min(dynamic.size as usize);
    let mut strings = None;
    for index in 0..dynamic.size.min(1 << 16) / 16 {
        // Only a program with very many libraries has more entries than the buffer holds.
        let entry =
            number(buffer.get(..length)?, 16 * index as usize).or_else(|| entry_at(index))?;
        if u64::from_le_bytes(number(&entry, 0)?) == DT_STRTAB {
            strings = Some(u64::from_le_bytes(number(&entry, 8)?));
            break;
        }
    }
    let strings = strings?;
    let holder = segments(start)?.find(|segment| {
        segment.kind == PT_LOAD && strings.wrapping_sub(segment.address) < segment.size
    })?;
    let strings = holder.offset.checked_add(strings - holder.address)?;

    // A sanitizer's library comes first, since it must.
    let first = number::<16>(&buffer, 0)?;
    if u64::from_le_bytes(number(&first, 0)?) != DT_NEEDED {
        return Some(true);
    }
    let mut name = [0; 16];
    read_at(
        strings.checked_add(u64::from_le_bytes(number(&first, 8)?))?,
        &mut name,
    );
    Some(!SANITIZERS.iter().any(|start| name.starts_with(start)))
}
