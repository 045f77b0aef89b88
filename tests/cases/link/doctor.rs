//! `doctor` on sound installations, and on copies with a fault planted.

use std::fs;
use std::os::unix::fs::symlink;

use llvm_components_tests::{Real, scratch, write};

/// Plants a fault in a copy, and checks that it is the one finding.
#[track_caller]
fn check(fault: &str, breaks_linking: bool, mention: &str, plant: impl FnOnce(&Real)) {
    let (_folder, prefix) = scratch();
    let llvm = Real::newest().copy_to(&prefix);
    plant(&llvm);
    let outcome = llvm.ask("doctor --no-run --format json");
    let report: serde_json::Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let faults: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| &finding["fault"])
        .collect();
    assert_eq!(faults, [fault], "{report:#}");
    assert_eq!(
        (outcome.status, &report["can_link"]),
        (Some(breaks_linking.into()), &(!breaks_linking).into())
    );
    assert!(
        llvm.ask("doctor --no-run").stdout.contains(mention),
        "{report:#}"
    );
}

fn link_also(llvm: &Real, library: &str, entry: &str) {
    llvm.edit("LLVMExports.cmake", |text| {
        format!("{text}set_property(TARGET {library} APPEND PROPERTY INTERFACE_LINK_LIBRARIES {entry})\n")
    });
}

#[test]
fn it_is_quiet_on_a_sound_installation() {
    let (_folder, prefix) = scratch();
    for llvm in [Real::newest(), Real::newest().copy_to(&prefix)] {
        let outcome = llvm.ask("doctor");
        assert_eq!((&*outcome.success(), &*outcome.stderr), ("", ""));
    }
}

#[test]
fn missing_and_damaged_libraries() {
    check("missing-archives", true, "libLLVMCore.a", |llvm| {
        llvm.remove_libraries(|name| name == "libLLVMCore.a")
    });
    check("missing-archives", false, "-dev", |llvm| {
        llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.ends_with(".a"))
    });
    check("missing-polly", false, "libpolly-", |llvm| {
        llvm.remove_libraries(|name| name.contains("Polly"))
    });
    check("damaged", true, "libLLVMCore.a is damaged", |llvm| {
        llvm.remove_libraries(|name| name == "libLLVMCore.a");
        write(llvm.prefix.join("lib/libLLVMCore.a"), "");
    });
    check("damaged", true, "libLLVMOption.a is damaged", |llvm| {
        let whole = fs::read(llvm.prefix.join("lib/libLLVMOption.a")).unwrap();
        llvm.remove_libraries(|name| name == "libLLVMOption.a");
        write(
            llvm.prefix.join("lib/libLLVMOption.a"),
            &whole[..whole.len() - 1000],
        );
    });
    check("damaged", true, "LLVMExports.cmake:", |llvm| {
        llvm.edit("LLVMExports.cmake", |text| text[..9000].into())
    });
    check("dangling-libllvm", true, "leads nowhere", |llvm| {
        llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.contains(".so"));
        symlink("gone.so.1", llvm.prefix.join("lib/libLLVM.so")).unwrap();
    });
}

#[test]
fn system_libraries_and_baked_in_paths() {
    check("missing-system-library", true, "libabsent-dev", |llvm| {
        write(llvm.prefix.join("lib/libabsent.so.1"), "");
        link_also(llvm, "LLVMSupport", "Absent::Absent");
    });
    check("missing-system-library", false, "`option`", |llvm| {
        link_also(llvm, "LLVMOption", "/usr/lib/libabsent.so")
    });
    check("baked-in-path", false, "/build/host/libz.so", |llvm| {
        link_also(llvm, "LLVMSupport", "/build/host/libz.so")
    });
    check("baked-in-path", true, "/build/include", |llvm| {
        llvm.edit("LLVMConfig.cmake", |text| {
            text + "set(LLVM_INCLUDE_DIRS /build/include)\n"
        })
    });
}

#[test]
fn headers_libraries_and_tools_of_other_versions() {
    let without_headers = |llvm: &Real| fs::remove_file(llvm.prefix.join("include/llvm")).unwrap();
    check("missing-headers", true, "llvm-config.h", without_headers);
    check(
        "mixed-versions",
        true,
        "is of LLVM 11.1.0, but the libraries",
        |llvm| {
            without_headers(llvm);
            let header = "#define LLVM_VERSION_MAJOR 11\r\n#define LLVM_VERSION_MINOR 1\r\n#define LLVM_VERSION_PATCH 0\r\n";
            write(
                llvm.prefix.join("include/llvm/Config/llvm-config.h"),
                header,
            );
        },
    );
    check("mixed-tools", false, "opt is of LLVM 11", |llvm| {
        // A copy has nothing but its content to tell its version by.
        let mut program = fs::read(Real::newest().tool("opt")).unwrap();
        let name = program
            .windows(8)
            .position(|bytes| bytes == b"libLLVM." || bytes == b"libLLVM-")
            .unwrap();
        program[name..name + 14].copy_from_slice(b"libLLVM-11.so\0");
        write(llvm.tool("opt"), program);
        symlink(Real::newest().tool("clang"), llvm.tool("clang")).unwrap();
    });
}

#[test]
fn a_runtime_only_package() {
    check("runtime-only", true, "development package", |llvm| {
        fs::remove_dir_all(llvm.prefix.join("lib/cmake")).unwrap();
        fs::remove_dir_all(llvm.prefix.join("include")).unwrap();
    });
}

#[test]
fn an_installation_without_cmake_files() {
    check("no-cmake-files", false, "CMake cannot find it", |llvm| {
        fs::remove_dir_all(llvm.prefix.join("lib/cmake")).unwrap()
    });
}
