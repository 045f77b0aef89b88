//! Five programs that use different parts of LLVM.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Real, fixture, run};

/// One file of `fixtures/programs`.
pub struct Program {
    /// The file's name.
    pub file: &'static str,
    /// What it needs on x86-64, with LLVM 19 and 22.
    pub components: &'static str,
    /// A part of what it prints.
    pub output: &'static str,
}

/// All of them.
pub const PROGRAMS: [Program; 5] = [
    Program {
        file: "build_ir.cpp",
        components: "core",
        output: "ret i32 42",
    },
    Program {
        file: "optimize.c",
        components: "passes",
        output: "ret i32 42",
    },
    Program {
        file: "emit.c",
        components: "nvptxcodegen x86codegen",
        output: "st.param",
    },
    Program {
        file: "jit.cpp",
        components: "orcjit x86codegen",
        output: "42",
    },
    Program {
        file: "disassemble.c",
        components: "x86desc x86disassembler",
        output: "movl\t$42, %eax",
    },
];

impl Program {
    /// Compiles it into `folder`.
    pub fn compile(&self, llvm: &Real, folder: &Path) -> PathBuf {
        let (compiler, flags) = if self.file.ends_with(".c") {
            ("cc", "--cflags")
        } else {
            ("c++", "--cxxflags")
        };
        let (source, object) = (
            fixture("programs").join(self.file),
            folder.join(self.file).with_extension("o"),
        );
        run(Command::new(compiler)
            .args(llvm.ask(flags).words())
            .arg("-c")
            .arg(source)
            .arg("-o")
            .arg(&object))
        .success();
        object
    }
}

impl Real {
    /// The command that links `object` statically with `components`, into a program beside it.
    /// `linker` is `lld` or `bfd`.
    pub fn link(&self, linker: &str, object: &Path, components: &str) -> Command {
        let mut command = Command::new("c++");
        command
            .env("LC_ALL", "C")
            .arg(format!("-fuse-ld={linker}"))
            .arg("-B")
            .arg(self.prefix.join("bin"));
        command
            .args((linker == "lld").then_some("-Wl,--error-limit=0"))
            .arg(object)
            .arg("-o")
            .arg(object.with_extension(""));
        command.args(
            self.ask(&format!(
                "--link-static --ldflags --libs --system-libs backend {components}"
            ))
            .words(),
        );
        command
    }
}
