//! What a program is made of besides its own file. Debian's clang, for one, is a small stub around two libraries.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::elf::{Dyn, FileHeader};
use object::{Endianness, ReadCache, ReadRef};

/// The program, a script's interpreter and their ELF libraries, with the places where one would be found sooner.
pub(crate) fn of_program(program: &Path, library_path: &[PathBuf]) -> Vec<PathBuf> {
    let system = system_folders();
    let (mut all, mut names) = (Vec::new(), HashSet::new());
    let mut pending = vec![program.to_owned()];
    while let Some(file) = pending.pop() {
        let real = file.canonicalize().unwrap_or_else(|_| file.clone());
        all.push(file);
        let Ok(data) = File::open(&real).map(ReadCache::new) else {
            continue;
        };
        pending.extend(interpreter(&data).filter(|path| names.insert(path.display().to_string())));
        let needs = needs::<object::elf::FileHeader64<Endianness>>(&data)
            .or_else(|| needs::<object::elf::FileHeader32<Endianness>>(&data));
        let (libraries, run_path) = needs.unwrap_or_default();
        let origin = real.parent().unwrap_or(&real).to_string_lossy();
        let run_path = run_path
            .replace("${ORIGIN}", &origin)
            .replace("$ORIGIN", &origin);
        let own: Vec<PathBuf> = library_path
            .iter()
            .cloned()
            .chain(run_path.split_terminator(':').map(PathBuf::from))
            .collect();
        for name in libraries
            .into_iter()
            .filter(|name| names.insert(name.clone()))
        {
            let found = own
                .iter()
                .chain(&system)
                .map(|folder| folder.join(&name))
                .find(|path| path.is_file());
            let sooner = own
                .iter()
                .map(|folder| folder.join(&name))
                .take_while(|path| Some(path) != found.as_ref());
            all.extend(sooner);
            pending.extend(found);
        }
    }
    all
}

fn interpreter(data: &ReadCache<File>) -> Option<PathBuf> {
    let start = data
        .read_bytes_at(0, data.len().ok()?.min(256))
        .ok()?
        .strip_prefix(b"#!")?;
    Some(
        String::from_utf8_lossy(start)
            .split_whitespace()
            .next()?
            .into(),
    )
}

/// The libraries that an ELF file names, and its run path.
fn needs<Elf: FileHeader<Endian = Endianness>>(
    data: &ReadCache<File>,
) -> Option<(Vec<String>, String)> {
    let header = Elf::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, data).ok()?;
    let (entries, link) = sections.dynamic(endian, data).ok()??;
    let strings = sections.strings(endian, data, link).ok()?;
    let texts = |tags: &[_]| -> Vec<String> {
        let chosen = entries
            .iter()
            .filter(|entry| tags.contains(&entry.tag(endian)));
        chosen
            .filter_map(|entry| {
                Some(String::from_utf8_lossy(entry.string(endian, strings).ok()?).into_owned())
            })
            .collect()
    };
    Some((
        texts(&[DT_NEEDED]),
        texts(&[DT_RUNPATH, DT_RPATH]).join(":"),
    ))
}

fn system_folders() -> Vec<PathBuf> {
    let mut lists: Vec<PathBuf> = fs::read_dir("/etc/ld.so.conf.d")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    lists.sort();
    let text: String = lists
        .iter()
        .filter_map(|list| Some(fs::read_to_string(list).ok()? + "\n"))
        .collect();
    let configured = text
        .lines()
        .map(str::trim)
        .filter(|line| line.starts_with('/'));
    // A machine with several architectures lists the others' folders too.
    let arch = if cfg!(target_arch = "x86") {
        "i386"
    } else {
        std::env::consts::ARCH
    };
    let native = configured
        .filter(|line| (!line.contains("-linux-") || line.contains(arch)) && !line.ends_with("32"));
    native
        .chain(["/lib64", "/usr/lib64", "/lib", "/usr/lib"])
        .map(PathBuf::from)
        .collect()
}
