//! Goes through the modules of a file.

use std::collections::VecDeque;
use std::fs::File;
use std::path::{Path, PathBuf};

use object::read::archive::ArchiveFile;
use object::{FileKind, ReadCache, ReadCacheRange, ReadRef};

use crate::bitcode::bitstream::is_bitcode;
use crate::bitcode::module_records::Globals;
use crate::bitcode::symbol_table;
use crate::error::Fault;
use crate::{Error, ErrorKind, Format, Module, native};

/// Reads an object file, a shared library, a bitcode file, or an archive of such files.
#[derive(Debug)]
pub struct Reader {
    path: PathBuf,
    pending: VecDeque<ModulePlace>,
    /// What has been read of the current module.
    cache: ReadCache<File>,
    /// The current module, if it is bitcode without a usable symbol table.
    globals: Globals,
}

/// The place of one module.
#[derive(Debug)]
struct ModulePlace {
    label: String,
    /// This differs from the reader's path for a member of a thin archive.
    file: PathBuf,
    offset: u64,
    /// `None` is the whole file.
    size: Option<u64>,
}

#[derive(PartialEq)]
pub(crate) enum Content {
    Archive,
    Native,
    Bitcode,
    /// A member of a Windows import library, which only names what a DLL has.
    Import,
}

impl Reader {
    /// Opens a file, and lists its members if it is an archive.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let cache = open(path)?;
        let error = |fault: Fault| fault.of(path, path.display());
        let mut pending = VecDeque::new();
        if content_of(&cache).map_err(error)? == Content::Archive {
            pending = members_of(&cache, path).map_err(error)?;
        } else {
            pending.push_back(ModulePlace {
                label: path.display().to_string(),
                file: path.to_owned(),
                offset: 0,
                size: None,
            });
        }
        Ok(Self {
            path: path.to_owned(),
            pending,
            cache,
            globals: Globals::default(),
        })
    }

    /// The next module, or `None` after the last.
    pub fn next_module(&mut self) -> Result<Option<Module<'_>>, Error> {
        let Some(place) = self.pending.pop_front() else {
            return Ok(None);
        };
        self.cache = open(&place.file)?;
        let length = (&self.cache).len().unwrap_or_default();
        let data = self.cache.range(place.offset, place.size.unwrap_or(length));
        match parse(data, place.label.clone(), &mut self.globals) {
            Ok(module) => Ok(Some(module)),
            Err(fault) => Err(fault.of(&self.path, &place.label)),
        }
    }
}

pub(crate) fn open(path: &Path) -> Result<ReadCache<File>, Error> {
    // Opening a pipe could wait for ever.
    let metadata = path.metadata().map_err(|cause| Error::io(path, cause))?;
    if !metadata.is_file() {
        let fault = Fault::new(ErrorKind::UnknownFormat, "is not a file", NAME_OBJECTS);
        return Err(fault.of(path, path.display()));
    }
    let file = File::open(path).map_err(|cause| Error::io(path, cause))?;
    Ok(ReadCache::new(file))
}

const NAME_OBJECTS: &str = "name object files, archives or bitcode";

fn parse<'a>(
    data: ReadCacheRange<'a, File>,
    label: String,
    globals: &'a mut Globals,
) -> Result<Module<'a>, Fault> {
    match content_of(data)? {
        Content::Native => native::parse(data, label),
        Content::Bitcode => {
            let whole = data.len().and_then(|size| data.read_bytes_at(0, size));
            let whole = whole.map_err(|()| Fault::damaged())?;
            if let Some(module) = symbol_table::parse(whole, label.clone())? {
                return Ok(module);
            }
            *globals = Globals::parse(whole).ok_or_else(Fault::damaged)?;
            Ok(globals.module(label))
        }
        Content::Archive => Err(Fault::new(
            ErrorKind::Unsupported,
            "is an archive in an archive",
            "extract it",
        )),
        Content::Import => Ok(Module {
            label,
            format: Format::Coff,
            machine: "",
            producer: None,
            symbols: Vec::new(),
        }),
    }
}

fn members_of(cache: &ReadCache<File>, path: &Path) -> Result<VecDeque<ModulePlace>, Fault> {
    let archive = ArchiveFile::parse(cache)?;
    let length = cache.len().map_err(|()| Fault::damaged())?;
    // A cut between two members shows only in the index.
    if let Some(index) = archive.symbols()? {
        for symbol in index {
            if symbol?.offset().0 >= length {
                return Err(Fault::damaged());
            }
        }
    }
    let mut places = VecDeque::new();
    for member in archive.members() {
        let member = member?;
        let name = String::from_utf8_lossy(member.name());
        // An rlib's metadata is no code.
        if name.starts_with("lib.rmeta") {
            continue;
        }
        let (offset, size) = member.file_range();
        let mut place = ModulePlace {
            label: format!("{}({name})", path.display()),
            file: path.to_owned(),
            offset,
            size: Some(size),
        };
        if member.is_thin() {
            place.file = path.with_file_name(&*name);
            place.offset = 0;
            place.size = None;
        } else if offset.saturating_add(size) > length {
            return Err(Fault::damaged());
        }
        places.push_back(place);
    }
    Ok(places)
}

/// The paths of a thin archive's members, as seen from its folder. Any other file has none.
pub fn thin_members(bytes: &[u8]) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    if let Ok(archive) = ArchiveFile::parse(bytes)
        && archive.is_thin()
    {
        for member in archive.members().map_while(Result::ok) {
            paths.push(String::from_utf8_lossy(member.name()).into_owned().into());
        }
    }
    paths
}

/// An error says what the file is instead, where its first bytes tell.
pub(crate) fn content_of<'a>(data: impl ReadRef<'a>) -> Result<Content, Fault> {
    let length = data.len().unwrap_or_default();
    let start = data.read_bytes_at(0, length.min(16)).unwrap_or_default();
    if is_bitcode(start) {
        return Ok(Content::Bitcode);
    }
    let unsupported = |problem, advice| Err(Fault::new(ErrorKind::Unsupported, problem, advice));
    match FileKind::parse(data) {
        Ok(FileKind::Archive) => Ok(Content::Archive),
        Ok(FileKind::CoffImport) => Ok(Content::Import),
        Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => {
            unsupported("is for several architectures", "take one with `lipo -thin`")
        }
        Ok(_) => Ok(Content::Native),
        // An empty archive is too short for `object` to know it.
        Err(_) if start.starts_with(b"!<arch>\n") => Ok(Content::Archive),
        Err(_) if start.starts_with(b"\x7fELF") => Err(Fault::damaged()),
        Err(_) if start.starts_with(b"\0asm") => {
            unsupported("is for WebAssembly, which is not read", NAME_OBJECTS)
        }
        Err(_) => Err(Fault::new(
            ErrorKind::UnknownFormat,
            "is not an object file or an archive",
            NAME_OBJECTS,
        )),
    }
}
