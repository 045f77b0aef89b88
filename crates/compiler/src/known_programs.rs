//! The table of known programs. To add one, put its name in [`KNOWN_PROGRAMS`] beside its kind.

use std::time::Duration;

use llvm_components_pipeline::{Action, Command};

/// A kind of program that is known to put nothing in its result but what it reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum KnownProgram {
    /// The driver of GCC or of clang.
    Compiler,
    /// A program that such a driver starts, an assembler or a linker.
    Backend,
    /// `ar` and `ranlib`.
    Archiver,
    /// `opt` and `llc`, which work on a whole library.
    Optimiser,
    /// `llvm-link`.
    BitcodeLinker,
    /// Another tool that turns one object file into another, or lists it.
    Converter,
    /// LLVM's generators of tables.
    TableGen,
    /// A plain file utility.
    Utility,
    /// CMake, which is known only with `-E`.
    Cmake,
    /// A shell, which is known only while it runs one line.
    Shell,
    /// A cache that runs a compiler or stands in for it.
    Launcher,
}

/// The names are without a target before them and a version after.
const KNOWN_PROGRAMS: &[(KnownProgram, &str)] = &[
    (
        KnownProgram::Compiler,
        "cc c++ gcc g++ cpp gfortran clang clang++ clang-cl clang-cpp flang flang-new",
    ),
    (
        KnownProgram::Backend,
        "cc1 cc1plus cc1obj cc1objplus f951 lto1 lto-wrapper collect2 as ld ld.bfd ld.gold gold \
         lld ld.lld wasm-ld clang-linker-wrapper clang-nvlink-wrapper clang-offload-bundler \
         clang-offload-packager llvm-offload-binary mold ptxas fatbinary nvlink",
    ),
    (
        KnownProgram::Archiver,
        "ar ranlib llvm-ar llvm-ranlib gcc-ar gcc-ranlib",
    ),
    (KnownProgram::Optimiser, "opt llc"),
    (KnownProgram::BitcodeLinker, "llvm-link"),
    (
        KnownProgram::Converter,
        "llvm-as llvm-dis llvm-extract llvm-split llvm-mc llvm-spirv llvm-nm llvm-objcopy \
         llvm-strip nm objcopy strip clang-scan-deps dwp llvm-dwp",
    ),
    (
        KnownProgram::TableGen,
        "llvm-tblgen llvm-min-tblgen clang-tblgen mlir-tblgen lldb-tblgen mlir-pdll",
    ),
    (
        KnownProgram::Utility,
        "[ basename cat chmod cmp comm cp cut dirname echo env expr false grep head ln md5sum \
         mkdir mv nice od paste printf readlink realpath rm rmdir sed seq sha1sum sha256sum sleep \
         sort tail tee test touch tr true uniq wc xxd",
    ),
    (KnownProgram::Cmake, "cmake"),
    (KnownProgram::Shell, "sh dash bash"),
    (KnownProgram::Launcher, "ccache sccache"),
];

impl KnownProgram {
    /// The kind of the program at a path such as `/usr/bin/aarch64-linux-gnu-clang-19`.
    pub fn of(program: &str) -> Option<Self> {
        let name = file_name(program).trim_end_matches(".exe");
        let without_version =
            name.trim_end_matches(|last: char| last.is_ascii_digit() || "-.".contains(last));
        // A project may well call a program of its own `test` or `sort2`.
        let is_installed = program.len() == name.len() || program.ends_with(&format!("bin/{name}"));
        match (Self::named(name), Self::named(without_version)) {
            (Some(Self::Utility), _) if !is_installed => return None,
            (None, Some(Self::Utility)) => return None,
            (Some(kind), _) | (_, Some(kind)) => return Some(kind),
            (None, None) => {}
        }
        // A target has at least two parts. MinGW's compilers end in their kind of threads.
        let name = without_version.trim_end_matches("-posix");
        for (dash, _) in name.match_indices('-').skip(1) {
            if let Some(kind) = Self::named(&name[dash + 1..]).filter(|kind| kind.is_toolchain()) {
                return Some(kind);
            }
        }
        None
    }

    fn named(name: &str) -> Option<Self> {
        let has_name = |names: &str| names.split_ascii_whitespace().any(|known| known == name);
        let (kind, _) = KNOWN_PROGRAMS.iter().find(|(_, names)| has_name(names))?;
        Some(*kind)
    }

    /// The kind of a command's program, past any launcher.
    pub fn of_command(command: &Command) -> Option<Self> {
        Self::of(command.programs().last()?)
    }

    /// Whether it compiles or links, or works on what that gives.
    pub fn is_toolchain(self) -> bool {
        !matches!(
            self,
            Self::Utility | Self::Cmake | Self::Shell | Self::Launcher
        )
    }

    /// Whether a program of the toolchain compiles, assembles or optimises. Any other only passes on
    /// what its inputs hold. A driver that also links has its children do the compiling.
    pub fn makes_code(program: &str, arguments: &[String]) -> bool {
        match Self::of(program) {
            Some(Self::Compiler) => arguments.iter().skip(1).any(|word| {
                matches!(word.as_str(), "-c" | "-S" | "-E" | "--precompile")
                    || word.starts_with("-cc1")
                    || word.starts_with("-fc1")
                    || word.contains("-header")
            }),
            Some(Self::Backend) => !Self::is_linker(program),
            Some(Self::Optimiser) => true,
            _ => false,
        }
    }

    /// Whether a program joins object files, archives or bitcode.
    pub fn is_linker(program: &str) -> bool {
        let name = file_name(program);
        let last = name.rsplit('-').next().unwrap_or(name);
        matches!(
            Self::of(program),
            Some(Self::Archiver | Self::BitcodeLinker)
        ) || [
            "collect2", "ld", "ld.bfd", "ld.gold", "gold", "lld", "ld.lld", "mold",
        ]
        .contains(&last)
    }

    /// Whether a program tells where a path leads, so that a shell line can do anything with that.
    pub fn prints_real_paths(program: &str) -> bool {
        ["realpath", "readlink"].contains(&file_name(program))
    }

    /// Whether a utility takes a path only to get at the file, and so cannot turn it into other text.
    pub fn only_moves_files(program: &str) -> bool {
        let names =
            "[ cat chmod cmp cp env false ln mkdir mv nice rm rmdir sleep tee test touch true";
        names.split(' ').any(|name| name == file_name(program))
    }

    /// Whether the program at a real path prints its messages in the user's language.
    pub fn is_translated(program: &str) -> bool {
        let name = file_name(program);
        let is_llvms = ["clang", "llvm", "lld", "tblgen"]
            .iter()
            .any(|part| name.contains(part));
        !is_llvms && Self::of(program) != Some(Self::Optimiser)
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// Whether these words have a compiler cache run the program that follows it.
pub fn is_launch(words: &[&str]) -> bool {
    let [launcher, program, ..] = words else {
        return false;
    };
    launcher.ends_with("cache")
        && KnownProgram::of(launcher) == Some(KnownProgram::Launcher)
        && !program.starts_with('-')
        && !program.contains('=')
}

/// A guess for the first build. Optimising a whole library dwarfs everything else. `kind_of` can
/// remember its answers, since a manifest names the same few programs again and again.
pub fn expected_time(
    action: &Action,
    mut kind_of: impl FnMut(&Command) -> Option<KnownProgram>,
) -> Duration {
    let mut milliseconds = 0;
    for command in action.commands() {
        milliseconds += match kind_of(command) {
            Some(KnownProgram::Optimiser) => 10_000,
            Some(KnownProgram::BitcodeLinker) => 100 + 5 * action.inputs.len() as u64,
            _ => 100,
        };
    }
    Duration::from_millis(milliseconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_is_known_with_a_target_and_a_version() {
        for (name, expected) in [
            (
                "/usr/lib/gcc/x86_64-linux-gnu/12/cc1",
                Some(KnownProgram::Backend),
            ),
            ("x86_64-linux-gnu-ld.bfd", Some(KnownProgram::Backend)),
            ("x86_64-linux-gnu-gcc-ar-12", Some(KnownProgram::Archiver)),
            ("x86_64-w64-mingw32-g++-posix", Some(KnownProgram::Compiler)),
            ("clang-22.1", Some(KnownProgram::Compiler)),
            ("llvm-as-19", Some(KnownProgram::Converter)),
            ("sha256sum", Some(KnownProgram::Utility)),
            ("my-cc", None),
            ("run-the-test", None),
            ("/build/test", None),
            ("/usr/bin/test1", None),
            ("date", None),
        ] {
            assert_eq!(KnownProgram::of(name), expected, "{name}");
        }
    }
}
