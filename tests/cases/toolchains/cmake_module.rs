//! `llvm_components_link`.

use std::path::Path;

use llvm_components_tests::{
    Real, Sample, assert_has, binary, fixture, product, run, scratch, tool, write,
};

use super::channel::Machine;

fn write_project(folder: &Path, languages: &str, body: &str) {
    write(
        folder.join("module.cmake"),
        run(&mut product(["cmake-module"])).success(),
    );
    let program = binary().display();
    let start = format!(
        "cmake_minimum_required(VERSION 3.20)\nproject(sample {languages})\n\
         set(LLVM_COMPONENTS_EXECUTABLE \"{program}\")\ninclude(./module.cmake)\n"
    );
    write(folder.join("CMakeLists.txt"), start + body);
}

#[test]
fn it_links_a_jit_and_find_package_agrees() {
    let (_guard, folder) = scratch();
    let llvm = Real::family();
    let (source, prefix) = (fixture("programs/host_jit.c"), llvm.prefix.display());
    let body = format!(
        r#"add_executable(jit "{}")
set_target_properties(jit PROPERTIES LINKER_LANGUAGE CXX)
llvm_components_link(jit LLVM "{prefix}" FOR jit LINK shared COMPONENTS orcjit native OPTIONAL csky)
add_library(more INTERFACE)
llvm_components_link(more COMPONENTS core)
if(NOT COMMAND llvm_components_add_runtime)
  message(FATAL_ERROR "the module's second function is missing")
endif()
set(ours ${{LLVM_PACKAGE_VERSION}})
find_package(LLVM REQUIRED CONFIG)
find_package(Clang REQUIRED CONFIG)
message(STATUS "versions ${{ours}} ${{LLVM_PACKAGE_VERSION}} ${{LLVM_COMPONENTS_LLVM_LINK}} ${{CLANG_INSTALL_PREFIX}}")
"#,
        source.display()
    );
    write_project(&folder, "C CXX", &body);
    let version = llvm.llvm_config("--version").success();
    let printed = run(&mut tool("cmake", &folder, "-G Ninja -B build")).success();
    assert_has(
        printed,
        &[
            &format!("versions {version} {version} {prefix}/bin/llvm-link {prefix}"),
            "left out csky",
        ],
    );
    run(&mut tool("cmake", &folder, "--build build")).success();
    assert_has(
        run(&mut tool(folder.join("build/jit"), &folder, "")).success(),
        &["42"],
    );
}

#[test]
fn it_follows_a_pin_that_comes_or_changes() {
    let machine = Machine::new();
    Sample::default().install(&machine.top.join("system/llvm-19"));
    let folder = machine.top.join("project/deep");
    let body = "add_library(uses INTERFACE)\nllvm_components_link(uses COMPONENTS core)\nfind_path(HEADERS zlib.h NO_CMAKE_SYSTEM_PATH)\nmessage(STATUS \"got ${LLVM_PACKAGE_VERSION} ${HEADERS}\")";
    write_project(&folder, "NONE", body);
    let cmake = |arguments: &str| {
        let mut command = tool("/usr/bin/cmake", &folder, arguments);
        machine.set_up(&mut command);
        run(&mut command).success()
    };
    assert_has(
        cmake("-G Ninja -B build -DCMAKE_MAKE_PROGRAM=/usr/bin/ninja"),
        &["got 19.1.7"],
    );
    for version in ["21.1.8", "20.1.8"] {
        let headers = machine.install(version).join("include");
        machine
            .run_in("project", &format!("toolchain pin {version}"))
            .success();
        assert_has(
            cmake("--build build"),
            &[&format!("got {version} {}", headers.display())],
        );
    }
    assert!(!cmake("--build build").contains("got"));
}

#[test]
fn an_llvm_that_was_found_before_and_is_not_the_pinned_one_gets_a_warning() {
    let machine = Machine::new();
    let [other, pinned] = ["20", "21"].map(|version| machine.install(version));
    machine.run_in("project", "toolchain pin 21").success();
    let folder = machine.top.join("project");
    write_project(
        &folder,
        "NONE",
        "add_library(uses INTERFACE)\nllvm_components_link(uses COMPONENTS core)",
    );
    for (prefix, is_warned) in [(other, true), (pinned, false)] {
        let mut command = tool(
            "/usr/bin/cmake",
            &folder,
            "-G Ninja -B build -DCMAKE_MAKE_PROGRAM=/usr/bin/ninja",
        );
        machine.set_up(command.arg(format!("-DLLVM_DIR={}/lib/cmake/llvm", prefix.display())));
        let outcome = run(&mut command);
        outcome.success();
        assert_eq!(
            outcome.stderr.contains("-ULLVM_DIR"),
            is_warned,
            "{}",
            outcome.stderr
        );
    }
}
