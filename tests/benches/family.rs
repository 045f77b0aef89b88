//! Queries about Clang, LLD and MLIR, beside a query about LLVM and beside the link itself.

use llvm_components_tests::{Real, median_times, peak_memory_kib, scratch};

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
            llvm.command("--libs x86 nvptx"),
            llvm.command(&format!("--libs {names}")),
            llvm.command(&format!("--link-shared --libs {names}")),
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
        let object = llvm.compile(&format!("family/{source}"), "", &folder);
        let query = llvm.command(&format!("--link-static --libs {names}"));
        let memory = peak_memory_kib(&query) as f64 / 1024.0;
        let times = median_times(&mut [query, llvm.link("lld", &object, names)], 11);
        let ratio = times[0].as_secs_f64() / times[1].as_secs_f64();
        println!(
            "  {names:45}{:7.1?}  lld {:8.1?}  {ratio:.2}  {memory:5.1} MiB",
            times[0], times[1]
        );
    }
}
