//! The CMake reader gives a real installation's answer or an error, whatever happens to its files.

use std::fs;
use std::path::PathBuf;

use llvm_components_resolver::{ErrorKind, Llvm, Search};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

/// A copy of the package files of an installed LLVM.
struct Package {
    prefix: TempDir,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl Package {
    fn new() -> Self {
        let llvm = Search::new(|_| None)
            .find()
            .expect("scripts/test installs an LLVM");
        let prefix = tempfile::tempdir().unwrap();
        let folder = prefix.path().join("lib/cmake/llvm");
        fs::create_dir_all(&folder).unwrap();
        let originals = llvm.installation().unwrap().package_files().into_iter();
        let files: Vec<_> = originals
            .map(|file| {
                (
                    folder.join(file.file_name().unwrap()),
                    fs::read(file).unwrap(),
                )
            })
            .collect();
        for (file, bytes) in &files {
            fs::write(file, bytes).unwrap();
        }
        Self { prefix, files }
    }

    /// All that is read from the files while one of them holds `bytes`.
    fn read_with(
        &self,
        index: usize,
        bytes: &[u8],
    ) -> Result<String, llvm_components_resolver::Error> {
        let (file, original) = &self.files[index];
        fs::write(file, bytes).unwrap();
        let read = Llvm::open(&self.prefix)
            .and_then(|llvm| Ok(format!("{}{:?}", llvm.to_catalog(), llvm.cxx_flags()?)));
        fs::write(file, original).unwrap();
        read
    }
}

#[test]
fn a_file_that_is_cut_short_never_gives_a_shorter_answer() {
    let package = Package::new();
    for (index, (file, bytes)) in package.files.iter().enumerate() {
        let whole = package.read_with(index, bytes).unwrap();
        // A cut between two commands is the one that leaves valid CMake.
        let between_commands = (1..bytes.len())
            .filter(|&end| bytes[..end].ends_with(b")\n"))
            .step_by(3);
        for end in between_commands.chain((0..bytes.len()).step_by(997)) {
            match package.read_with(index, &bytes[..end]) {
                Ok(read) => assert!(read == whole, "{file:?} cut at {end}"),
                Err(error) => assert!(
                    error
                        .to_string()
                        .starts_with(&format!("{}:", file.display())),
                    "{error}"
                ),
            }
        }
    }
}

const FRAGMENT: &str = r##"(set|list|if|endif|string|APPEND|TARGET|PROPERTY|GLOBAL|add_library|set_property|set_target_properties|get_filename_component|LLVM_COMPONENT_NAME_|LLVMCore|CACHE|\$\{|\$<|\[=?\[|\]=?\]|[()"\\#;<>} \n]|é){0,24}"##;

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_reader_never_panics(edits in prop::collection::vec((0..2_usize, any::<Index>(), 0..40_usize, FRAGMENT, any::<bool>()), 60)) {
        let package = Package::new();
        for (index, place, removed, fragment, alone) in edits {
            let mut bytes = if alone { vec![b' '] } else { package.files[index].1.clone() };
            let start = place.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), fragment.bytes());
            if let Err(error) = package.read_with(index, &bytes) {
                prop_assert!(matches!(error.kind(), ErrorKind::Malformed | ErrorKind::Io | ErrorKind::Unsupported), "{error}");
            }
        }
    }
}
