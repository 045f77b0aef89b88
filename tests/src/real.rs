//! The LLVM installations of this machine, found without the product's help.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Outcome, product, read, run, write};

/// An installed LLVM, or a copy of one.
#[derive(Clone, Debug)]
pub struct Real {
    /// Its prefix.
    pub prefix: PathBuf,
    /// Its release.
    pub major: u32,
}

impl Real {
    /// The packaged ones, and then the prefixes that `LLVM_COMPONENTS_TEST_PREFIXES` lists.
    pub fn all() -> Vec<Self> {
        [Self::packaged(), listed_in("LLVM_COMPONENTS_TEST_PREFIXES")].concat()
    }

    /// Those of them that have clang.
    pub fn with_clang() -> Vec<Self> {
        let mut found = Self::all();
        found.retain(|llvm| llvm.tool("clang").exists());
        assert!(!found.is_empty(), "scripts/test installs clang");
        found
    }

    /// The newest packaged one that has lld, which tells that `scripts/test` installed it whole.
    pub fn newest() -> Self {
        Self::packaged()
            .into_iter()
            .rfind(|llvm| llvm.tool("ld.lld").exists())
            .expect("scripts/test installs lld")
    }

    /// The packaged one that has the development files of Clang, LLD and MLIR.
    pub fn family() -> Self {
        let archives = ["libclangAST.a", "liblldELF.a", "libMLIRIR.a"];
        let is_whole = |llvm: &Self| {
            archives
                .iter()
                .all(|one| llvm.prefix.join("lib").join(one).exists())
        };
        let found = Self::packaged().into_iter().find(is_whole);
        found.expect("scripts/test installs Clang's, LLD's and MLIR's development packages")
    }

    /// That one, and then those that `LLVM_COMPONENTS_TEST_FAMILIES` lists.
    pub fn with_family() -> Vec<Self> {
        let more = listed_in("LLVM_COMPONENTS_TEST_FAMILIES");
        [vec![Self::family()], more].concat()
    }

    /// conda-forge's 21.1.8, whose archives GNU ld mislinks. `scripts/test` installs it.
    pub fn conda() -> Self {
        let prefix = crate::repository().join("target/conda-llvm");
        Self::at(prefix.canonicalize().expect("scripts/test installs it"))
    }

    /// The packaged one of this release.
    pub fn release(major: u32) -> Self {
        Self::at(format!("/usr/lib/llvm-{major}").into())
    }

    /// Debian's and Ubuntu's, oldest first. There is at least one.
    pub fn packaged() -> Vec<Self> {
        let prefixes = (12..100).map(|major| PathBuf::from(format!("/usr/lib/llvm-{major}")));
        let found: Vec<Self> = prefixes
            .filter(|prefix| prefix.join("lib/libLLVMCore.a").exists())
            .map(Self::at)
            .collect();
        assert!(
            !found.is_empty(),
            "no llvm-N-dev package is installed; scripts/test installs one"
        );
        found
    }

    /// The one at `prefix`.
    pub fn at(prefix: PathBuf) -> Self {
        let version = run(Command::new(prefix.join("bin/llvm-config")).arg("--version")).success();
        let (major, _) = version.split_once('.').expect("a version");
        let major = major.parse().expect("a number");
        Self { prefix, major }
    }

    /// One of its programs.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.prefix.join("bin").join(name)
    }

    /// Runs its `llvm-config`.
    pub fn llvm_config(&self, arguments: &str) -> Outcome {
        run(Command::new(self.tool("llvm-config")).args(arguments.split_whitespace()))
    }

    /// A command of the product on it.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = product(arguments.split_whitespace());
        command.arg("--llvm").arg(&self.prefix);
        command
    }

    /// Runs that.
    pub fn ask(&self, arguments: &str) -> Outcome {
        run(&mut self.command(arguments))
    }

    /// What that prints, in a run that must succeed.
    #[track_caller]
    pub fn answer(&self, arguments: &str) -> String {
        self.ask(arguments).success()
    }

    /// Runs the stand-in for its `llvm-config`.
    pub fn stand_in(&self, arguments: &str) -> Outcome {
        self.ask(&format!("llvm-config {arguments}"))
    }

    /// Makes a shim for it, with Meson's machine file, and returns the program.
    pub fn shim(&self, folder: &Path) -> PathBuf {
        run(self.command("shim --meson").arg(folder)).success();
        folder.join("bin/llvm-config")
    }

    /// A copy without `bin`, to damage or to move. Its CMake files are its own, and the rest are
    /// links.
    pub fn copy_to(&self, prefix: &Path) -> Self {
        let copy = Self {
            prefix: prefix.to_owned(),
            major: self.major,
        };
        copy.copy_package(self, "llvm");
        fs::create_dir(prefix.join("include")).expect("a new folder");
        for folder in ["lib", "include"] {
            for entry in entries(&self.prefix.join(folder)) {
                if entry.file_name() != "cmake" {
                    let link = prefix.join(folder).join(entry.file_name());
                    symlink(entry.path(), link).expect("a new link");
                }
            }
        }
        copy
    }

    /// A copy with a libLLVM of its own, which has the same name as the original's, and that file.
    pub fn copy_with_libllvm(&self, prefix: &Path) -> (Self, PathBuf) {
        let original = self.prefix.join("lib/libLLVM.so").canonicalize().unwrap();
        let copy = self.copy_to(prefix);
        copy.remove_libraries(|name| name.starts_with("libLLVM") && name.contains(".so"));
        let own = prefix.join("lib").join(original.file_name().unwrap());
        fs::copy(&original, &own).expect("readable");
        symlink(&own, prefix.join("lib/libLLVM.so")).expect("a new link");
        (copy, own)
    }

    /// Gives a copy the CMake files of one of the original's packages, such as `clang`.
    pub fn copy_package(&self, original: &Self, package: &str) {
        let folder = Path::new("lib/cmake").join(package);
        for entry in entries(&original.prefix.join(&folder)).filter(|entry| entry.path().is_file())
        {
            let content = fs::read(entry.path()).expect("readable");
            write(self.prefix.join(&folder).join(entry.file_name()), content);
        }
    }

    /// Rewrites one CMake file of a copy.
    pub fn edit(&self, file: &str, change: impl FnOnce(String) -> String) {
        let path = self.prefix.join("lib/cmake/llvm").join(file);
        let before = read(&path);
        let after = change(before.clone());
        assert_ne!(before, after, "the edit of {file} changed nothing");
        write(path, after);
    }

    /// Removes the files in a copy's `lib` whose names are `unwanted`.
    pub fn remove_libraries(&self, unwanted: impl Fn(&str) -> bool) {
        for entry in entries(&self.prefix.join("lib")) {
            if unwanted(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path()).expect("it is a link");
            }
        }
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).expect("it exists").flatten()
}

/// The installations that a variable lists. A prefix that is none fails the test.
fn listed_in(variable: &str) -> Vec<Real> {
    let list = std::env::var_os(variable).unwrap_or_default();
    let mut found = Vec::new();
    for prefix in std::env::split_paths(&list).filter(|prefix| prefix != Path::new("")) {
        assert!(prefix.is_absolute(), "{variable} needs absolute paths");
        found.push(Real::at(prefix));
    }
    found
}
