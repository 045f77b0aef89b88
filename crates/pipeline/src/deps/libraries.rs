//! What a program is made of besides its own file. Debian's clang, for one, is a small stub around
//! two libraries.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader32, FileHeader64};
use object::read::elf::{Dyn, FileHeader, ProgramHeader};
use object::{Endianness, ReadCache};

/// Linux reads no more of a `#!` line.
const MAX_INTERPRETER_LINE: u64 = 256;

/// What an ELF file asks of the loader.
#[derive(Default)]
struct DynamicSection {
    libraries: Vec<String>,
    run_paths: Vec<String>,
    loader: Option<PathBuf>,
}

/// The program, a script's interpreter and their ELF libraries, with the places where one would be
/// found sooner.
pub(super) fn of_program(program: &Path, library_path: &[PathBuf]) -> Vec<PathBuf> {
    let system = system_folders();
    let mut all = Vec::new();
    let mut seen_names = HashSet::new();
    let mut pending = vec![program.to_owned()];
    while let Some(file) = pending.pop() {
        let real = file.canonicalize().unwrap_or_else(|_| file.clone());
        all.push(file);
        if !real.is_file() {
            continue;
        }
        if let Some(line) = interpreter_line(&real)
            && let Some(interpreter) = line.split_whitespace().next()
            && seen_names.insert(interpreter.to_owned())
        {
            pending.push(interpreter.into());
        }

        let dynamic = dynamic_section_of(&real).unwrap_or_default();
        let origin = real.parent().unwrap_or(&real).to_string_lossy();
        let mut own_folders = library_path.to_vec();
        for list in &dynamic.run_paths {
            let list = list
                .replace("${ORIGIN}", &origin)
                .replace("$ORIGIN", &origin);
            own_folders.extend(list.split_terminator(':').map(PathBuf::from));
        }
        for name in dynamic.libraries {
            if !seen_names.insert(name.clone()) {
                continue;
            }
            for (position, folder) in own_folders.iter().chain(&system).enumerate() {
                let path = folder.join(&name);
                if path.is_file() {
                    pending.push(path);
                    break;
                }
                if position < own_folders.len() {
                    all.push(path);
                }
            }
        }
    }
    all
}

/// The places on a program's run paths where a library would be found sooner.
pub(crate) fn absent_libraries_of(program: &Path) -> Vec<PathBuf> {
    if dynamic_section_of(program).is_none_or(|dynamic| dynamic.run_paths.is_empty()) {
        return Vec::new();
    }
    let mut places = of_program(program, &[]);
    places.retain(|place| place.is_absolute() && !place.exists());
    places
}

/// The files that it takes to start a program on a machine that has none: the program, a script's
/// interpreter, their ELF libraries, and the loader.
pub fn files_of_program(program: &Path) -> Vec<PathBuf> {
    let mut files = of_program(program, &[]);
    files.retain(|file| file.is_file());
    let dynamic = files.iter().filter_map(|file| dynamic_section_of(file));
    let loaders: HashSet<PathBuf> = dynamic.filter_map(|dynamic| dynamic.loader).collect();
    files.extend(loaders);
    files
}

/// What follows the `#!` of a script.
pub(super) fn interpreter_line(program: &Path) -> Option<String> {
    let mut start = Vec::new();
    let mut file = File::open(program).ok()?.take(MAX_INTERPRETER_LINE);
    file.read_to_end(&mut start).ok()?;
    let text = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    Some(text.lines().next()?.to_owned())
}

fn dynamic_section_of(file: &Path) -> Option<DynamicSection> {
    let data = ReadCache::new(File::open(file).ok()?);
    parse::<FileHeader64<Endianness>>(&data).or_else(|| parse::<FileHeader32<Endianness>>(&data))
}

fn parse<Elf: FileHeader<Endian = Endianness>>(data: &ReadCache<File>) -> Option<DynamicSection> {
    let header = Elf::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (entries, link) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, link).ok()?;
    let mut dynamic = DynamicSection::default();
    for segment in header.program_headers(endian, data).unwrap_or_default() {
        if let Ok(Some(path)) = segment.interpreter(endian, data) {
            dynamic.loader = Some(String::from_utf8_lossy(path).into_owned().into());
        }
    }
    for entry in entries {
        let list = match entry.tag(endian) {
            DT_NEEDED => &mut dynamic.libraries,
            DT_RUNPATH | DT_RPATH => &mut dynamic.run_paths,
            _ => continue,
        };
        if let Ok(text) = entry.string(endian, strings) {
            list.push(String::from_utf8_lossy(text).into_owned());
        }
    }
    Some(dynamic)
}

/// The folders that the loader searches by itself.
fn system_folders() -> Vec<PathBuf> {
    let entries = fs::read_dir("/etc/ld.so.conf.d").into_iter().flatten();
    let mut lists: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
    lists.sort();
    let arch = match std::env::consts::ARCH {
        "x86" => "i386",
        arch => arch,
    };
    let mut folders = Vec::new();
    for list in lists {
        for line in fs::read_to_string(list).unwrap_or_default().lines() {
            let line = line.trim();
            // A machine with several architectures lists the others' folders too.
            let is_foreign = line.contains("-linux-") && !line.contains(arch);
            if line.starts_with('/') && !is_foreign && !line.ends_with("32") {
                folders.push(PathBuf::from(line));
            }
        }
    }
    folders.extend(["/lib64", "/usr/lib64", "/lib", "/usr/lib"].map(PathBuf::from));
    folders
}
