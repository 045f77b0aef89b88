//! Meson, Make, pkg-config, CMake and llvm-sys link a real program, from a prefix with a space.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use llvm_components_tests::{
    EMITTED, Real, Sample, assert_has, binary, cargo, fixture, loaded_libraries, read, run,
    scratch, shell, write,
};
use tempfile::TempDir;

const MODES: [(&str, bool); 2] = [("--link-static", false), ("--link-shared", true)];

/// A folder with `emit.c`, and a copy of an LLVM that has no programs.
fn project() -> (TempDir, PathBuf, Real) {
    let (guard, folder) = scratch();
    fs::copy(fixture("programs/emit.c"), folder.join("emit.c")).unwrap();
    let llvm = Real::newest().copy_to(&folder.join("moved llvm"));
    (guard, folder, llvm)
}

#[track_caller]
fn check_program(program: &Path, output: &str, is_shared: bool) {
    assert_eq!(run(&mut Command::new(program)).success(), output);
    assert_eq!(loaded_libraries(program).contains("[libLLVM"), is_shared);
}

#[test]
fn meson_links_through_the_shim() {
    let (_guard, folder, llvm) = project();
    llvm.shim(&folder.join("shim"));
    let program = |name: &str| {
        format!(
            "executable('{name}', 'emit.c', link_language: 'cpp', dependencies:\n  \
             dependency('llvm', modules: ['x86', 'nvptx'], static: {}))\n",
            name == "static"
        )
    };
    write(
        folder.join("meson.build"),
        format!(
            "project('emit', 'c', 'cpp')\n{}{}",
            program("static"),
            program("shared")
        ),
    );
    shell(
        &folder,
        "meson setup --native-file shim/meson.ini build && ninja -C build",
    );
    assert_has(read(folder.join("build/build.ninja")), &["moved$ llvm/lib"]);
    check_program(&folder.join("build/static"), EMITTED, false);
    check_program(&folder.join("build/shared"), EMITTED, true);
}

#[test]
fn make_links_through_the_shim() {
    let (_guard, folder, llvm) = project();
    llvm.shim(&folder.join("shim"));
    let rules = "CFLAGS = $(shell $(LLVM_CONFIG) --cflags)\n\
                 emit: emit.o\n\t$(CXX) -o $@ $^ $(shell $(LLVM_CONFIG) --ldflags --libs --system-libs x86 nvptx)\n";
    write(folder.join("Makefile"), rules);
    shell(
        &folder,
        "make LLVM_CONFIG='shim/bin/llvm-config --quote-paths'",
    );
    check_program(&folder.join("emit"), EMITTED, true);
}

#[test]
fn a_pkg_config_file_links_with_a_c_compiler() {
    let (_guard, folder, _) = project();
    let llvm = Real::newest().copy_to(&folder.join("it's \"#1\""));
    for (mode, is_shared) in MODES {
        write(
            folder.join("emit-llvm.pc"),
            llvm.answer(&format!("pkg-config --name emit-llvm {mode} x86 nvptx")),
        );
        shell(
            &folder,
            r#"eval "cc emit.c -o emit $(PKG_CONFIG_PATH=. pkg-config --cflags --libs emit-llvm)""#,
        );
        check_program(&folder.join("emit"), EMITTED, is_shared);
    }
}

#[test]
fn a_cmake_target_links_in_a_c_project() {
    let (_guard, folder, llvm) = project();
    let mut lists = "cmake_minimum_required(VERSION 3.13)\nproject(emit C)\n".to_owned();
    for (mode, _) in MODES {
        let name = &mode[7..];
        write(
            folder.join(format!("{name}.cmake")),
            llvm.answer(&format!("cmake --name LLVM::{name} {mode} x86 nvptx")),
        );
        lists += &format!(
            "include({name}.cmake)\ninclude({name}.cmake)\nadd_executable({name} emit.c)\n"
        );
        lists += &format!("target_link_libraries({name} LLVM::{name})\n");
    }
    write(folder.join("CMakeLists.txt"), lists);
    shell(&folder, "cmake -G Ninja -B build && ninja -C build");
    for (mode, is_shared) in MODES {
        check_program(&folder.join("build").join(&mode[7..]), EMITTED, is_shared);
    }
}

#[test]
fn paths_and_names_stay_text_in_generated_files() {
    let (_guard, folder) = scratch();
    let llvm = Sample::default().installed(&folder.join("${HOME} $<1:x> \"q\""));
    fs::create_dir(llvm.prefix.join("include")).unwrap();
    write(
        folder.join("llvm.cmake"),
        llvm.answer("cmake --name llvm core"),
    );
    let lists = "cmake_minimum_required(VERSION 3.13)\nproject(p NONE)\ninclude(llvm.cmake)\n\
                 file(GENERATE OUTPUT seen CONTENT $<TARGET_PROPERTY:llvm,INTERFACE_INCLUDE_DIRECTORIES>)\n";
    write(folder.join("CMakeLists.txt"), lists);
    let seen = shell(&folder, "cmake -G Ninja -B build >&2 && cat build/seen");
    assert_eq!(Path::new(&seen), llvm.prefix.join("include"));
    llvm.ask("pkg-config core")
        .refusal(&["pkg-config has no way to write"]);
    llvm.ask("cmake --name a)b core")
        .refusal(&["cannot name a package"]);
}

#[test]
fn llvm_sys_links_through_the_shim_without_polly() {
    // llvm-sys splits what it is told at spaces.
    let folder = tempfile::tempdir().unwrap();
    let (folder, llvm) = (
        folder.path(),
        Real::newest().copy_to(&folder.path().join("llvm")),
    );
    llvm.remove_libraries(|name| name.starts_with("libPolly"));
    llvm.shim(&folder.join("shim"));
    let version = if llvm.major >= 19 { 191 } else { 140 };
    write(
        folder.join("Cargo.toml"),
        format!(
            "[package]\nname = 'uses-llvm-sys'\nedition = '2024'\n[dependencies]\nllvm-sys = '{version}'\n"
        ),
    );
    let main = r#"fn main() { unsafe {
        llvm_sys::target::LLVM_InitializeAllTargetInfos();
        println!("{}", llvm_sys::target_machine::LLVMGetTargetFromName(c"nvptx".as_ptr()).is_null());
    } }"#;
    write(folder.join("src/main.rs"), main);
    for (feature, is_shared) in [("force-static", false), ("force-dynamic", true)] {
        let mut build = cargo(folder, &format!("build --features llvm-sys/{feature}"));
        run(build.env(format!("LLVM_SYS_{version}_PREFIX"), folder.join("shim"))).success();
        check_program(
            &binary().with_file_name("nested/debug/uses-llvm-sys"),
            "false",
            is_shared,
        );
    }
}
