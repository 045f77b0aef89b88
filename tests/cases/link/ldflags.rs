//! When `--ldflags` has a run path, and when it turns relaxation off.

use std::path::Path;
use std::process::Command;

use llvm_components_tests::{
    Outcome, Real, Sample, assert_has, product, run, scratch, shell, tool, write,
};

pub const NO_RELAX: &str = "-Wl,--no-relax";

#[test]
fn a_distributions_lines_have_neither_flag() {
    for llvm in &Real::packaged() {
        let folder = format!("-L{}/lib", llvm.prefix.display());
        for mode in ["--link-static", "--link-shared"] {
            assert_eq!(llvm.answer(&format!("{mode} --ldflags core")), folder);
            assert_eq!(
                llvm.stand_in(&format!("{mode} --ldflags")).success(),
                folder
            );
        }
    }
}

/// A sample whose libLLVM and zlib are in its own `lib`.
fn with_shared_libraries(triple: &'static str, prefix: &Path) -> Real {
    let sample = Sample {
        triple,
        system: "ZLIB::ZLIB".into(),
        files: &[
            "libLLVM.so",
            "libLLVM.dylib",
            "libLLVM.dll.a",
            "libz.so",
            "libz.a",
        ],
        ..Sample::default()
    };
    sample.installed(prefix)
}

/// The words of `--ldflags` that are no folders to search.
fn options(outcome: Outcome) -> Vec<String> {
    let mut words = outcome.words();
    words.retain(|word| !word.starts_with("-L"));
    words
}

#[test]
fn each_flag_is_there_only_where_it_helps() {
    const LINUX: &str = "x86_64-pc-linux-gnu";
    for (triple, query, has_no_relax, has_run_path) in [
        (LINUX, "--link-static", true, true),
        (LINUX, "--link-static --no-rpath", true, false),
        (LINUX, "--link-shared", false, true),
        (LINUX, "--for library", true, true),
        (LINUX, "--for jit", true, true),
        (LINUX, "--for plugin --link-shared", false, true),
        (LINUX, "--for static-executable", true, false),
        ("aarch64-unknown-linux-gnu", "--link-static", false, true),
        ("x86_64-apple-darwin23", "--link-static", false, false),
        ("x86_64-apple-darwin23", "--link-shared", false, true),
        ("x86_64-w64-windows-gnu", "--link-shared", false, false),
    ] {
        let (_folder, prefix) = scratch();
        let llvm = with_shared_libraries(triple, &prefix);
        let flags = options(llvm.ask(&format!("--quote-paths --ldflags {query} core")));
        let run_path = format!("-Wl,-rpath,{}/lib", prefix.display());
        assert_eq!(
            (flags.contains(&NO_RELAX.into()), flags.contains(&run_path)),
            (has_no_relax, has_run_path),
            "{triple} {query}: {flags:?}"
        );
    }
}

#[test]
fn the_stand_in_adds_no_run_path() {
    let (_folder, prefix) = scratch();
    let llvm = with_shared_libraries("x86_64-pc-linux-gnu", &prefix);
    assert_eq!(
        options(llvm.stand_in("--quote-paths --ldflags")),
        [NO_RELAX]
    );
    assert_eq!(
        options(llvm.stand_in("--quote-paths --ldflags --link-shared")),
        [""; 0]
    );
}

#[test]
fn a_run_path_in_a_sysroot_is_as_the_target_sees_it() {
    let (_folder, sysroot) = scratch();
    for (prefix, expected) in [
        ("opt/llvm", vec!["-Wl,-rpath,/opt/llvm/lib"]),
        ("usr", vec![]),
        ("usr/lib/llvm-19", vec![]),
        ("usr/lib64/llvm/19", vec![]),
        (
            "usr/lib/python3/llvm",
            vec!["-Wl,-rpath,/usr/lib/python3/llvm/lib"],
        ),
    ] {
        with_shared_libraries("aarch64-unknown-linux-gnu", &sysroot.join(prefix));
        let mut query = product(["--quote-paths", "--link-shared", "--ldflags", "--sysroot"]);
        query.arg(&sysroot).args(["--llvm", &format!("/{prefix}")]);
        assert_eq!(options(run(&mut query)), expected);
    }
}

#[test]
fn a_folder_with_a_colon_is_no_run_path() {
    let (_folder, folder) = scratch();
    let llvm = with_shared_libraries("x86_64-pc-linux-gnu", &folder.join("a:b"));
    let outcome = llvm.ask("--quote-paths --link-shared --ldflags");
    assert_has(&outcome.stderr, &["cannot be a run path"]);
    assert_eq!(options(outcome), [""; 0]);
}

#[test]
fn a_program_loads_the_llvm_that_it_was_linked_with() {
    let (_folder, folder) = scratch();
    let (llvm, own) = Real::newest().copy_with_libllvm(&folder.join("with, a comma"));
    write(
        folder.join("a.c"),
        "void *LLVMContextCreate(void); int main() { return !LLVMContextCreate(); }",
    );
    let line = llvm
        .ask("--quote-paths --link-shared --ldflags --libs core")
        .words();
    run(tool("cc", &folder, "a.c -o by_hand").args(line)).success();

    write(
        folder.join("llvm.cmake"),
        llvm.answer("cmake --link-shared --name llvm core") + "\n",
    );
    write(
        folder.join("CMakeLists.txt"),
        "cmake_minimum_required(VERSION 3.13)\nproject(a C)\nset(CMAKE_SKIP_RPATH ON)\n\
         include(llvm.cmake)\nadd_executable(by_cmake a.c)\ntarget_link_libraries(by_cmake llvm)\n",
    );
    shell(&folder, "cmake -G Ninja . && ninja");
    write(
        folder.join("own.pc"),
        llvm.answer("pkg-config --link-shared --name own core") + "\n",
    );
    let mut pkg_config = Command::new("pkg-config");
    let line = run(pkg_config.args(["--libs", "./own.pc"]).current_dir(&folder)).words();
    run(tool("cc", &folder, "a.c -o by_pkg_config").args(line)).success();
    for program in ["by_hand", "by_cmake", "by_pkg_config"] {
        let loaded = run(Command::new("ldd").arg(folder.join(program))).success();
        assert!(loaded.contains(own.to_str().unwrap()), "{loaded}");
    }
    let file = llvm.answer("pkg-config --link-static core");
    assert_has(&file, &[NO_RELAX]);
}
