//! The reader beside `llvm-nm`, and on files that are cut short or garbled.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use llvm_components_symbols::{Error, Exports, Reader, definitions};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const SOURCE: &str = r#"
    extern int used;
    extern int optional() __attribute__((weak));
    static int local() { return used; }
    inline int shared() { return 2; }
    __attribute__((visibility("hidden"))) int hidden = 3;
    int defined(char *to, char *from, int size) {
        __builtin_memcpy(to, from, size);
        return local() + shared() + optional();
    }"#;

/// The `bin` of each LLVM that has clang.
fn toolchains() -> Vec<PathBuf> {
    let folders = (13..100).map(|major| PathBuf::from(format!("/usr/lib/llvm-{major}/bin")));
    let found: Vec<PathBuf> = folders.filter(|bin| bin.join("clang").exists()).collect();
    assert!(!found.is_empty(), "scripts/test installs clang");
    found
}

fn run(bin: &Path, folder: &Path, command: &str) -> String {
    let mut words = command.split(' ');
    let mut command = Command::new(bin.join(words.next().unwrap()));
    let output = command.args(words).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Makes a file of each kind, and returns their names.
fn make_files(bin: &Path, folder: &Path) -> Vec<&'static str> {
    fs::write(folder.join("a.cpp"), SOURCE).unwrap();
    let compiles = [
        ("elf.o", "--target=x86_64-linux-gnu"),
        ("full.bc", "--target=x86_64-linux-gnu -flto"),
        ("thin.bc", "--target=aarch64-linux-gnu -flto=thin"),
        ("wrapped.bc", "--target=arm64-apple-macos13 -flto"),
        (
            "device.bc",
            "--target=amdgcn-amd-amdhsa -emit-llvm -nogpulib",
        ),
        (
            "coff.o",
            "--target=x86_64-w64-windows-gnu -D__attribute__(x)=",
        ),
        ("macho.o", "--target=arm64-apple-macos13"),
    ];
    for (file, flags) in compiles {
        run(bin, folder, &format!("clang -w -c a.cpp {flags} -o {file}"));
    }
    run(bin, folder, "llvm-ar rcs mixed.a elf.o full.bc thin.bc");
    let mut names = Vec::from(compiles.map(|(file, _)| file));
    names.push("mixed.a");
    names
}

/// Each symbol's name, and whether it is defined.
fn read(path: &Path) -> Result<BTreeSet<(String, bool)>, Error> {
    let mut symbols = BTreeSet::new();
    let mut reader = Reader::open(path)?;
    while let Some(module) = reader.next_module()? {
        for symbol in module.symbols {
            symbols.insert((
                String::from_utf8_lossy(symbol.name).into(),
                symbol.is_defined,
            ));
        }
    }
    Ok(symbols)
}

#[test]
fn every_kind_of_file_gives_what_llvm_nm_lists() {
    for bin in toolchains() {
        let folder = tempfile::tempdir().unwrap();
        for name in make_files(&bin, folder.path()) {
            let mut expected = BTreeSet::new();
            for line in run(&bin, folder.path(), &format!("llvm-nm -g {name}")).lines() {
                if let [.., kind, symbol] = line.split_whitespace().collect::<Vec<_>>()[..] {
                    expected.insert((symbol.to_owned(), !["U", "w"].contains(&kind)));
                }
            }
            assert!(expected.len() >= 5, "{expected:?}");
            assert_eq!(
                read(&folder.path().join(name)).unwrap(),
                expected,
                "{bin:?} {name}"
            );
        }
    }
}

#[test]
fn bitcode_has_its_triple_its_producer_and_each_symbols_traits() {
    let folder = tempfile::tempdir().unwrap();
    make_files(&toolchains()[0], folder.path());
    for name in ["elf.o", "full.bc"] {
        let mut reader = Reader::open(folder.path().join(name)).unwrap();
        let module = reader.next_module().unwrap().unwrap();
        assert!(module.machine.starts_with("x86_64"));
        assert_eq!(module.producer.is_some(), name == "full.bc");
        let traits = |name: &str| {
            let symbol = module
                .symbols
                .iter()
                .find(|one| one.name == name.as_bytes())
                .unwrap();
            (symbol.is_weak, symbol.is_hidden)
        };
        assert_eq!(traits("used"), (false, false));
        assert_eq!(traits("hidden"), (false, true));
        assert_eq!(traits("_Z6sharedv"), (true, false));
        assert_eq!(traits("_Z8optionalv"), (true, false));
    }
}

/// Every kind of global. Without a data layout, `llvm-as` writes no symbol table.
const GLOBALS: &str = r#"
    @variable = global i32 1
    @tentative = common global i32 0
    @outside = external global i32
    @"\01exact" = hidden global i32 2
    @local = internal global i32 3
    @other_name = alias i32, i32* @variable
    @other_function = weak alias void (), void ()* @function
    define void @function() { ret void }
    @chosen = weak hidden ifunc void (), void ()* ()* @resolver
    define internal void ()* @resolver() { ret void ()* @function }
    define linkonce_odr void @inline() { ret void }
    declare extern_weak void @optional()
    declare void @llvm.trap()"#;

/// All that is read of each symbol.
fn described(path: &Path) -> (String, Option<String>, BTreeSet<String>) {
    let mut reader = Reader::open(path).unwrap();
    let module = reader.next_module().unwrap().unwrap();
    let symbols = module.symbols.iter().map(|symbol| format!("{symbol:?}"));
    let producer = module.producer.map(String::from);
    (module.machine.to_owned(), producer, symbols.collect())
}

/// Gives the symbol table another version.
fn set_table_version(path: &Path, version: u8) {
    let mut bytes = fs::read(path).unwrap();
    let word = |bytes: &[u8], at: usize| u32::from_le_bytes(bytes[at..at + 4].try_into().unwrap());
    // A wrapper has 20 bytes before the magic.
    let mut at = if bytes.starts_with(b"BC") { 4 } else { 24 };
    while word(&bytes, at) >> 2 & 255 != 25 {
        at += 8 + 4 * word(&bytes, at + 4) as usize;
    }
    // The block's header and that of its one record come first.
    assert!((2..=4).contains(&word(&bytes, at + 16)));
    bytes[at + 16] = version;
    fs::write(path, bytes).unwrap();
}

#[test]
fn bitcode_without_a_table_is_read_from_its_records() {
    for bin in toolchains() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.ll"), GLOBALS).unwrap();
        run(&bin, folder.path(), "llvm-as a.ll");
        let names = "chosen exact function inline other_function other_name tentative variable";
        let mut expected: BTreeSet<_> = names.split(' ').map(|name| (name.into(), true)).collect();
        expected.extend([("optional".into(), false), ("outside".into(), false)]);
        assert_eq!(
            read(&folder.path().join("a.bc")).unwrap(),
            expected,
            "{bin:?}"
        );
    }
}

#[test]
fn a_table_of_any_version_gives_the_same_module() {
    for bin in toolchains() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("a.ll"), GLOBALS).unwrap();
        for triple in ["x86_64-unknown-linux-gnu", "arm64-apple-macosx13.0.0"] {
            let command = format!("clang -w -c -emit-llvm --target={triple} a.ll -o a.bc");
            run(&bin, folder.path(), &command);
            let path = folder.path().join("a.bc");
            let of_table = described(&path);
            assert_eq!(of_table.2.len(), 10);
            for version in [4, 200] {
                set_table_version(&path, version);
                assert_eq!(described(&path), of_table, "{bin:?} {triple} {version}");
            }
        }
    }
}

#[test]
fn a_shared_library_is_asked_for_single_names_with_or_without_a_hash_table() {
    let bin = &toolchains()[0];
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.cpp"), SOURCE).unwrap();
    for style in ["gnu", "sysv"] {
        run(
            bin,
            folder.path(),
            &format!("clang -shared -fPIC -Wl,--hash-style={style} a.cpp"),
        );
        let mut exports = Exports::open(folder.path().join("a.out")).unwrap();
        for (name, is_there) in [
            ("_Z7definedPcS_i", true),
            ("hidden", false),
            ("used", false),
        ] {
            assert_eq!(
                exports.contains(name.as_bytes()).unwrap(),
                is_there,
                "{style} {name}"
            );
        }
    }
}

type Sample = (Vec<u8>, BTreeSet<(String, bool)>);

static SAMPLES: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let names = make_files(&toolchains()[0], folder.path()).into_iter();
    let paths = names.map(|name| folder.path().join(name));
    paths
        .map(|path| (fs::read(&path).unwrap(), read(&path).unwrap()))
        .collect()
});

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// Only padding can be cut off without an error.
    #[test]
    fn a_cut_file_is_named_and_never_gives_fewer_symbols(sample: Index, length: Index) {
        let (bytes, symbols) = sample.get(&SAMPLES);
        let length = length.index(bytes.len());
        // That much of an archive is a whole empty one.
        prop_assume!(&bytes[..length] != b"!<arch>\n");
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, &bytes[..length]).unwrap();
        match read(file.path()) {
            Ok(found) => prop_assert_eq!(&found, symbols),
            Err(error) => prop_assert_eq!(error.file(), Some(file.path())),
        }
    }

    #[test]
    fn a_garbled_file_is_read_or_named(sample: Index, changes: [(Index, u8); 6]) {
        let mut bytes = sample.get(&SAMPLES).0.clone();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let results = [read(file.path()).map(drop), definitions(file.path(), |_| {})];
        for error in results.into_iter().filter_map(Result::err) {
            prop_assert!(error.to_string().contains(file.path().to_str().unwrap()));
        }
    }
}
