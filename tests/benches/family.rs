//! Queries about Clang, LLD and MLIR, beside a query about LLVM and beside the link itself.

use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Real, fixture, median_times, peak_memory_kib, product, run, scratch};

/// Each program of `fixtures/family`, with the names that link it.
const PROGRAMS: [(&str, &str); 4] = [
    ("tooling.cpp", "clangTooling"),
    ("codegen.cpp", "clangCodeGen clangTooling"),
    ("linker.cpp", "lldELF"),
    (
        "dialects.cpp",
        "MLIRArithDialect MLIRFuncDialect MLIRParser",
    ),
];

fn main() {
    let llvm = Real::family();
    println!("--libs on LLVM {}, of the time for x86 nvptx", llvm.major);
    for (_, names) in PROGRAMS {
        let mut commands = [
            query(&llvm, "--libs x86 nvptx"),
            query(&llvm, &format!("--libs {names}")),
            query(&llvm, &format!("--link-shared --libs {names}")),
        ];
        let times = median_times(&mut commands, 300);
        let ratio = |index: usize| times[index].as_secs_f64() / times[0].as_secs_f64();
        println!(
            "  {names:45}default {:7.2?} {:.2}   shared {:7.2?} {:.2}",
            times[1],
            ratio(1),
            times[2],
            ratio(2)
        );
    }

    println!("--link-static --libs, of the time for that link with lld");
    let (_folder, folder) = scratch();
    for (source, names) in PROGRAMS {
        let object = folder.join(source).with_extension("o");
        compile(&llvm, source, &object);
        let query = query(&llvm, &format!("--link-static --libs {names}"));
        let memory = peak_memory_kib(&query) as f64 / 1024.0;
        let times = median_times(&mut [query, llvm.link("lld", &object, names)], 11);
        let ratio = times[0].as_secs_f64() / times[1].as_secs_f64();
        println!(
            "  {names:45}{:7.1?}  lld {:8.1?}  {ratio:.2}  {memory:5.1} MiB",
            times[0], times[1]
        );
    }
}

fn query(llvm: &Real, arguments: &str) -> Command {
    let mut command = product(arguments.split(' '));
    command.arg("--llvm").arg(&llvm.prefix);
    command
}

fn compile(llvm: &Real, source: &str, object: &Path) {
    let mut compiler = Command::new("c++");
    compiler.args(llvm.ask("--cxxflags").words());
    compiler.arg("-c").arg(fixture("family").join(source));
    run(compiler.arg("-o").arg(object)).success();
}
