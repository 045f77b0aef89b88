//! What `needs` and `doctor` say of real failures that no missing component explains.

use std::fs;
use std::path::Path;

use llvm_components_tests::{Real, assert_has, run, run_with_input, scratch, tool, write};
use serde_json::Value;

/// The output of a shell's command that must fail.
fn log_of(folder: &Path, script: &str) -> String {
    let outcome = run(tool("sh", folder, "-c").arg(script).env("LC_ALL", "C"));
    assert_ne!(outcome.status, Some(0), "{outcome:?}");
    outcome.stderr
}

/// Checks that a log gives one hint, of this kind and with these words.
#[track_caller]
fn check_hint(llvm: &Real, log: &str, kind: &str, mention: &str) {
    let mut command = llvm.command("needs --format json");
    let outcome = run_with_input(&mut command, log);
    let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let [hint] = &report["hints"].as_array().unwrap()[..] else {
        panic!("{report:#}\n{log}");
    };
    assert_eq!(hint["kind"], kind);
    assert!(hint["text"].as_str().unwrap().contains(mention), "{hint}");
}

fn line_of(llvm: &Real, query: &str) -> String {
    llvm.answer(&format!("--quote-paths {query}"))
        .replace('\n', " ")
}

/// A copy of an LLVM whose `LLVMSupport` is compiled from `source` with these flags.
fn with_own_support(folder: &Path, flags: &str, source: &str) -> Real {
    let tools = Real::family();
    let llvm = tools.copy_to(&folder.join("llvm"));
    llvm.remove_libraries(|name| name == "libLLVMSupport.a");
    write(folder.join("support.cpp"), source);
    write(
        folder.join("app.cpp"),
        "namespace llvm { int width(int); } int main() { llvm::width(1); }",
    );
    run(tool(tools.tool("clang++"), folder, "-c support.cpp").arg(flags)).success();
    let archive = "rcs llvm/lib/libLLVMSupport.a support.o";
    run(&mut tool(tools.tool("llvm-ar"), folder, archive)).success();
    llvm
}

#[test]
fn a_missing_cxx_runtime_is_told_from_a_missing_system_library() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    write(
        folder.join("a.c"),
        "void LLVMContextCreate(); int main() { LLVMContextCreate(); }",
    );
    let line = line_of(&llvm, "--ldflags --libs --system-libs core");
    check_hint(
        &llvm,
        &log_of(&folder, &format!("cc a.c {line}")),
        "cxx-runtime",
        "-lstdc++",
    );
    let log = log_of(&folder, &format!("c++ -static -x c a.c -x none {line}"));
    check_hint(&llvm, &log, "system-library", "--for static-executable");
    let log = log_of(&folder, &format!("cc a.c {line} -lno-such"));
    check_hint(&llvm, &log, "system-library", "-lno-such");

    write(
        folder.join("z.cpp"),
        "namespace llvm::compression::zlib { bool isAvailable(); }\n\
         int main() { return llvm::compression::zlib::isAvailable(); }",
    );
    let line = line_of(&llvm, "--ldflags --libs support");
    check_hint(
        &llvm,
        &log_of(&folder, &format!("c++ z.cpp {line}")),
        "system-library",
        "-lz -lzstd",
    );
}

#[test]
fn an_llvm_built_with_libcxx() {
    let (_folder, folder) = scratch();
    let source = "#include <string>\nnamespace llvm {\n\
                  int size(const std::string &text) { return text.size(); }\n\
                  int width(int n) { return size(std::to_string(n)); } }";
    let llvm = with_own_support(&folder, "-stdlib=libc++", source);
    let log = log_of(
        &folder,
        &format!("c++ app.cpp {}", line_of(&llvm, "--ldflags --libs support")),
    );
    check_hint(&llvm, &log, "libcxx", "-stdlib=libc++");
    assert_has(llvm.ask("doctor").stdout, &["built with libc++"]);
}

#[test]
fn archives_that_hold_bitcode() {
    let (_folder, folder) = scratch();
    let llvm = with_own_support(
        &folder,
        "-flto=thin",
        "namespace llvm { int width(int n) { return n; } }",
    );
    let line = line_of(&llvm, "--ldflags --libs support");
    let log = log_of(
        &folder,
        &format!("c++ -fno-use-linker-plugin app.cpp {line}"),
    );
    check_hint(&llvm, &log, "bitcode-archives", "-fuse-ld=lld");
    assert_has(llvm.ask("doctor").stdout, &["hold LLVM bitcode"]);
}

#[test]
#[cfg_attr(not(all(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 and 22")]
fn an_archive_of_another_release() {
    let (_folder, folder) = scratch();
    let llvm = Real::release(22).copy_to(&folder.join("llvm"));
    llvm.remove_libraries(|name| name == "libLLVMSupport.a");
    let file = "lib/libLLVMSupport.a";
    fs::copy(Real::release(19).prefix.join(file), llvm.prefix.join(file)).unwrap();
    write(
        folder.join("a.cpp"),
        "extern \"C\" void LLVMContextCreate(); int main() { LLVMContextCreate(); }",
    );
    let line = line_of(&llvm, "--ldflags --libs --system-libs core");
    let log = log_of(&folder, &format!("c++ a.cpp {line}"));
    check_hint(&llvm, &log, "mixed-versions", "different releases");
    let report = llvm.ask("doctor");
    assert!(report.status == Some(1) && report.stdout.contains("different releases"));
}

#[test]
fn a_header_that_a_compiler_did_not_find() {
    let (_folder, folder) = scratch();
    let llvm = Real::family().copy_to(&folder.join("llvm"));
    llvm.copy_package(&Real::family(), "lld");
    fs::remove_file(llvm.prefix.join("include/lld")).unwrap();
    let package = format!("liblld-{}-dev", llvm.major);
    for (header, mention) in [
        ("llvm/IR/Module.h", "--cxxflags"),
        ("llvm/IR/Gone.h", "another release"),
        ("lld/Common/Driver.h", &package),
        ("clang-c/Index.h", "libclang-"),
    ] {
        write(folder.join("a.cpp"), format!("#include <{header}>"));
        for compiler in ["c++".into(), Real::family().tool("clang++")] {
            let log = log_of(
                &folder,
                &format!("{} -nostdinc -c a.cpp -I.", compiler.display()),
            );
            check_hint(&llvm, &log, "missing-header", mention);
        }
    }
    assert!(llvm.answer("doctor").contains(&package));
}

#[test]
fn two_copies_of_llvm_in_one_process() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    write(
        folder.join("a.c"),
        "void LLVMContextCreate(); void f() { LLVMContextCreate(); }",
    );
    let line = line_of(&llvm, "--ldflags --libs --system-libs core");
    let opt = llvm.tool("opt");
    let script =
        format!("cc -shared -fPIC a.c {line} -lstdc++ -o a.so && {opt:?} -load ./a.so --version");
    check_hint(
        &llvm,
        &log_of(&folder, &script),
        "two-copies",
        "--for plugin",
    );
}

#[test]
fn needs_gives_the_run_path_for_a_library_that_the_loader_lacks() {
    let (_folder, folder) = scratch();
    let (llvm, own) = Real::newest().copy_with_libllvm(&folder);
    let own_flag = format!("`-Wl,-rpath,{}/lib`", folder.display());
    for (file, kind, flag) in [
        (
            own.file_name().unwrap().to_str().unwrap(),
            "library-folder",
            own_flag.as_str(),
        ),
        ("libLLVM.so.99.1", "library-folder", "-Wl,-rpath,DIR"),
        ("libzstd.so.1", "system-library", "-Wl,-rpath,DIR"),
    ] {
        let log = format!(
            "./jit: error while loading shared libraries: {file}: \
             cannot open shared object file: No such file or directory\n"
        );
        let mut needs = llvm.command("needs --format json");
        let hint = &run_with_input(&mut needs, log).json()["hints"][0];
        assert_eq!(hint["kind"], kind);
        assert!(hint["text"].as_str().unwrap().contains(flag), "{hint}");
    }
}
