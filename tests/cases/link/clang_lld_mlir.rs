//! Lines for the real Clang, LLD and MLIR, and programs that link with them.

use std::fs;
use std::process::Command;

use llvm_components_tests::{Real, assert_has, fixture, loaded_libraries, run, scratch, write};

/// Links with GNU ld by the names that `needs` gives, in each mode, and runs the result.
fn check_program(source: &str, package: &str, umbrella: &str, output: &str) {
    for llvm in Real::with_family() {
        let (_folder, folder) = scratch();
        let object = llvm.compile(
            &format!("family/{source}"),
            &format!("all-{package}"),
            &folder,
        );
        let names = run(llvm.command("needs").arg(&object)).success();
        for mode in ["", "--link-shared", "--link-static"] {
            let line = llvm
                .ask(&format!("{mode} --ldflags --libs --system-libs {names}"))
                .words();
            let program = folder.join("program");
            let mut linker = Command::new("c++");
            linker.args(["-fuse-ld=bfd", "-s"]).arg(&object).args(line);
            if !llvm.prefix.starts_with("/usr") {
                linker.arg(format!("-Wl,-rpath,{}/lib", llvm.prefix.display()));
            }
            run(linker.arg("-o").arg(&program)).success();

            let printed = run(&mut Command::new(&program)).success();
            assert!(printed.contains(output), "{llvm:?} {mode}: {printed}");
            let loaded = loaded_libraries(&program);
            assert_eq!(
                loaded.contains("[libLLVM"),
                mode != "--link-static",
                "{loaded}"
            );
            if mode == "--link-shared" {
                assert!(loaded.contains(umbrella), "{loaded}");
            } else if mode == "--link-static" {
                assert!(!loaded.contains(umbrella), "{loaded}");
            }
        }
    }
}

#[test]
fn a_program_on_clangs_tooling() {
    check_program("tooling.cpp", "clang", "[libclang-cpp", "first;second;");
}

#[test]
fn a_program_on_clangs_codegen() {
    check_program("codegen.cpp", "clang", "[libclang-cpp", "ret i32 42");
}

#[test]
fn a_program_on_lld() {
    check_program(
        "linker.cpp",
        "lld",
        "[libLLVM",
        "compatible with GNU linkers",
    );
}

#[test]
fn a_program_on_mlir() {
    check_program("dialects.cpp", "mlir", "[libMLIR.", "arith.constant 42");
}

#[test]
fn cmake_and_pkg_config_link_a_static_program_on_lld() {
    let (llvm, (_folder, folder)) = (Real::family(), scratch());
    fs::copy(fixture("family/linker.cpp"), folder.join("linker.cpp")).unwrap();
    for (command, file) in [("cmake", "lld.cmake"), ("pkg-config", "lld.pc")] {
        let text = llvm.answer(&format!("{command} --name lld --link-static lldELF"));
        write(folder.join(file), text + "\n");
    }
    write(
        folder.join("CMakeLists.txt"),
        "cmake_minimum_required(VERSION 3.13)\nproject(linker CXX)\ninclude(lld.cmake)\n\
         add_executable(by-cmake linker.cpp)\ntarget_link_libraries(by-cmake lld)\n",
    );
    let script = "cmake -G Ninja . && ninja && c++ CMakeFiles/*/linker.cpp.o \
                  $(PKG_CONFIG_PATH=. pkg-config --libs lld) -o by-pkg-config";
    let mut shell = Command::new("sh");
    shell.env(
        "PATH",
        format!("{}/bin:/usr/bin:/bin", llvm.prefix.display()),
    );
    shell.env("LDFLAGS", "-fuse-ld=lld");
    run(shell
        .args(["-ec", &script.replace("c++", "c++ -fuse-ld=lld")])
        .current_dir(&folder))
    .success();
    for program in ["by-cmake", "by-pkg-config"] {
        let program = folder.join(program);
        assert_has(run(&mut Command::new(&program)).success(), &["LLD"]);
        assert!(!loaded_libraries(&program).contains("LLVM"));
    }
}

#[test]
fn an_archive_whose_files_list_no_dependency_links_whole() {
    let (llvm, (_folder, folder)) = (Real::family(), scratch());
    write(folder.join("main.cpp"), "int main() {}");
    for mode in ["", "--link-static"] {
        let mut linker = Command::new("c++");
        linker
            .current_dir(&folder)
            .args(["main.cpp", "-Wl,--whole-archive"]);
        linker
            .arg(llvm.prefix.join("lib/libMLIRTableGen.a"))
            .arg("-Wl,--no-whole-archive");
        let line = llvm.ask(&format!(
            "{mode} --ldflags --libs --system-libs MLIRTableGen"
        ));
        run(linker.args(line.words())).success();
    }
}

#[test]
fn an_umbrella_replaces_the_archives_that_it_holds_and_no_others() {
    let llvm = Real::family();
    let libllvm = format!("-lLLVM-{}", llvm.major);
    let expected = ["-lclangTidy", "-lclang-cpp", &libllvm];
    assert_eq!(llvm.ask("--libs clangAST CLANGTIDY x86").words(), expected);
    assert_eq!(
        llvm.ask("--link-shared --libs clangtidy clangast").words(),
        expected
    );
    let line = llvm.ask("--link-shared --libs MLIRCAPIIR").words();
    assert_eq!(line, ["-lMLIRCAPIIR", "-lMLIR", &libllvm]);
    assert_eq!(
        llvm.ask("--libs libclang core").words(),
        ["-lclang", &libllvm]
    );
    llvm.ask("--link-static --libs libclang")
        .refusal(&["only as a shared library"]);
}

#[test]
fn groups_have_what_can_be_linked() {
    let llvm = Real::family();
    let drivers = llvm.answer("--no-deps --libs lld-drivers");
    assert_eq!(
        drivers,
        "-llldCOFF -llldELF -llldMachO -llldMinGW -llldWasm"
    );
    let dialects = llvm.answer("--no-deps --libs mlir-dialects");
    assert!(dialects.contains("-lMLIRArithDialect") && !dialects.contains("-lMLIRIR "));
    let all = llvm.ask("--link-static --libs all-mlir");
    assert!(all.success().contains("-lMLIRIR") && !all.stdout.contains("-lLLVM-"));
    assert_has(
        &all.stderr,
        &["MLIRSparseTensorRuntime (it has no static link)"],
    );
}

#[test]
fn llvms_own_names_are_unchanged() {
    let llvm = Real::family();
    for query in ["--components", "--libs all"] {
        let answer = llvm.answer(query).to_lowercase();
        assert!(
            !answer.contains("clang") && !answer.contains("mlir"),
            "{answer}"
        );
    }
    llvm.stand_in("--libs clangAST")
        .refusal(&["has no component"]);
}

#[test]
fn the_resource_folder_is_clangs_own() {
    let llvm = Real::family();
    let clangs = run(Command::new(llvm.tool("clang")).arg("-print-resource-dir")).success();
    assert_eq!(llvm.answer("--resource-dir"), clangs);
}

#[test]
fn a_package_without_its_archives_says_what_to_install() {
    let (_folder, prefix) = scratch();
    let llvm = Real::family().copy_to(&prefix);
    llvm.copy_package(&Real::family(), "clang");
    llvm.remove_libraries(|name| {
        name.ends_with(".a") && !name.starts_with("libLLVM") && !name.contains("Polly")
    });
    assert!(llvm.answer("--libs clangAST").starts_with("-lclang-cpp "));
    llvm.remove_libraries(|name| name == "libclang-cpp.so");
    let package = format!("libclang-{}-dev", llvm.major);
    for query in ["clangAST", "--link-static clangAST", "all-clang"] {
        llvm.ask(&format!("--libs {query}"))
            .refusal(&["missing from", &package]);
    }
    assert_eq!(llvm.answer("doctor"), "");
}

#[test]
fn a_damaged_archive_is_named() {
    let (_folder, prefix) = scratch();
    let llvm = Real::family().copy_to(&prefix);
    llvm.copy_package(&Real::family(), "lld");
    let whole = fs::read(prefix.join("lib/liblldCommon.a")).unwrap();
    llvm.remove_libraries(|name| name == "liblldCommon.a");
    for length in [0, 5, 100, whole.len() / 2, whole.len() - 1] {
        write(prefix.join("lib/liblldCommon.a"), &whole[..length]);
        llvm.ask("--link-static --libs lldELF")
            .refusal(&["liblldCommon.a is damaged"]);
    }
    assert_has(llvm.answer("doctor"), &["warning: "]);
}

#[test]
fn a_missing_archive_never_shortens_a_line() {
    let (_folder, prefix) = scratch();
    let llvm = Real::family().copy_to(&prefix);
    for package in ["lld", "mlir"] {
        llvm.copy_package(&Real::family(), package);
    }
    llvm.remove_libraries(|name| {
        ["libLLVMOption.a", "libMLIRCAPIIR.a", "libMLIRTableGen.a"].contains(&name)
    });
    llvm.ask("--link-static --libs lldELF")
        .refusal(&["libLLVMOption.a"]);
    llvm.ask("--link-shared --libs MLIRCAPIIR")
        .refusal(&["libMLIRCAPIIR.a"]);
    write(prefix.join("lib/libMLIRTableGen.a"), "!<arch>\ncut");
    llvm.ask("--libs MLIRTableGen")
        .refusal(&["libMLIRTableGen.a is damaged"]);
}

#[test]
fn what_mlirs_files_leave_out_is_on_every_line() {
    let llvm = Real::family();
    assert_has(llvm.answer("--libs all-mlir"), &["-lLLVMTableGen"]);
    assert!(llvm.answer("why -lz MLIRTableGen").ends_with("-> -lz"));
    assert!(
        llvm.answer("--for plugin --libs MLIRCAPIIR")
            .starts_with("-lMLIRCAPIIR ")
    );
    assert_eq!(
        llvm.answer("needs MLIRContext ClangTool"),
        "MLIRIR clangTooling"
    );
}
