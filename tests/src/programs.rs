//! Compiles, links and inspects the programs among the fixtures.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Real, fixture, run};

/// One file of `fixtures/programs`.
pub struct Program {
    /// Its path among the fixtures.
    pub file: &'static str,
    /// What it needs on x86-64, with LLVM 19 and 22.
    pub components: &'static str,
    /// A part of what it prints.
    pub output: &'static str,
}

/// Five that use different parts of LLVM.
pub const PROGRAMS: [Program; 5] = [
    Program {
        file: "programs/build_ir.cpp",
        components: "core",
        output: "ret i32 42",
    },
    Program {
        file: "programs/optimize.c",
        components: "passes",
        output: "ret i32 42",
    },
    Program {
        file: "programs/emit.c",
        components: "nvptxcodegen x86codegen",
        output: "st.param",
    },
    Program {
        file: "programs/jit.cpp",
        components: "orcjit x86codegen",
        output: "42",
    },
    Program {
        file: "programs/disassemble.c",
        components: "x86desc x86disassembler",
        output: "movl\t$42, %eax",
    },
];

/// What `emit.c` prints.
pub const EMITTED: &str = "x86_64-unknown-linux-gnu: $42, %eax\nnvptx64-nvidia-cuda: st.param";

/// The shared libraries that an ELF file names, as `readelf` prints them.
pub fn loaded_libraries(file: &Path) -> String {
    let section = run(Command::new("readelf").arg("-d").arg(file)).success();
    let needed = section.lines().filter(|line| line.contains("(NEEDED)"));
    needed.collect()
}

impl Real {
    /// Compiles a fixture into `folder`, with the flags that the product gives for `query`.
    pub fn compile(&self, source: &str, query: &str, folder: &Path) -> PathBuf {
        let (compiler, flags) = if source.ends_with(".c") {
            ("cc", "--cflags")
        } else {
            ("c++", "--cxxflags")
        };
        let source = fixture(source);
        let object = folder.join(source.file_name().unwrap()).with_extension("o");
        let mut compiler = Command::new(compiler);
        compiler.args(self.ask(&format!("--quote-paths {flags} {query}")).words());
        run(compiler.arg("-c").arg(source).arg("-o").arg(&object)).success();
        object
    }

    /// The command that links `object` statically with `components`, into a program beside it.
    /// `linker` is `lld` or `bfd`.
    pub fn link(&self, linker: &str, object: &Path, components: &str) -> Command {
        let mut command = Command::new("c++");
        command.env("LC_ALL", "C").arg(format!("-fuse-ld={linker}"));
        command.arg("-B").arg(self.prefix.join("bin"));
        if linker == "lld" {
            command.arg("-Wl,--error-limit=0");
        }
        command.arg(object).arg("-o").arg(object.with_extension(""));
        let query = format!("--link-static --ldflags --libs --system-libs backend {components}");
        command.args(self.ask(&query).words());
        command
    }
}
