//! `doctor` on sound installations, on copies with a fault planted, and with wrong compiler flags.

use std::fs;
use std::os::unix::fs::symlink;

use llvm_components_tests::{Real, assert_has, product, run, scratch, write};

use super::ldflags::NO_RELAX;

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

/// What `doctor` finds, with one variable set.
fn findings(
    llvm: &Real,
    variable: &str,
    value: impl AsRef<std::ffi::OsStr>,
) -> (Option<i32>, String) {
    let outcome = run(llvm.command("doctor").env(variable, value));
    (outcome.status, outcome.stdout)
}

#[test]
fn doctor_says_which_step_of_its_test_program_failed() {
    let (_folder, folder) = scratch();
    let (llvm, own) = Real::newest().copy_with_libllvm(&folder);
    let (status, text) = findings(&llvm, "CXX", "no-such-compiler -O2");
    assert!(
        status == Some(0) && text.contains("`no-such-compiler` cannot be run"),
        "{text}"
    );
    let (status, text) = findings(&llvm, "CXXFLAGS", "-nostdinc");
    assert!(
        status == Some(1) && text.contains("cannot compile"),
        "{text}"
    );

    // Without archives, the shared line is the only one to try.
    llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.ends_with(".a"));
    let (status, text) = findings(&llvm, "LDFLAGS", "-lno-such-library");
    assert!(
        status == Some(1) && text.contains("cannot link a small JIT with the shared line"),
        "{text}"
    );
    let real = Real::newest()
        .prefix
        .join("lib/libLLVM.so")
        .canonicalize()
        .unwrap();
    assert_ne!(real, own);
    let (status, text) = findings(&llvm, "LD_LIBRARY_PATH", real.parent().unwrap());
    assert!(
        status == Some(1) && text.contains("loads another LLVM"),
        "{text}"
    );
}

#[test]
fn doctor_blames_the_users_settings_and_not_the_llvm() {
    let (_folder, folder) = scratch();
    let (llvm, _) = Real::newest().copy_with_libllvm(&folder);
    // Without archives, the shared line is the only one to try.
    llvm.remove_libraries(|name| name.starts_with("libLLVM") && name.ends_with(".a"));
    let outcome = run(llvm.command("doctor").env("CXX", "gcc"));
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stdout, &["CXX is `gcc`", "CXX is a C compiler"]);
    assert_has(&outcome.stderr, &["no error in its files"]);
}

#[test]
#[cfg_attr(not(conda_llvm), ignore = "needs conda-forge's LLVM")]
fn doctor_names_a_flag_that_cannot_go_with_the_line() {
    let llvm = Real::conda();
    let (_, text) = findings(&llvm, "LDFLAGS", "-static-pie");
    assert_has(
        &text,
        &[
            "LDFLAGS is `-static-pie`",
            "leave out -static-pie",
            NO_RELAX,
        ],
    );
    let clang = Real::family().tool("clang++");
    let (_, text) = findings(&llvm, "CXX", format!("{} -stdlib=libc++", clang.display()));
    assert_has(&text, &["leave out -stdlib=libc++"]);
    assert!(text.lines().all(|line| line.len() < 160), "{text}");
}

#[test]
fn doctor_runs_nothing_for_another_machine() {
    let (_folder, folder) = scratch();
    let llvm = Real::newest().copy_to(&folder.join("opt/llvm"));
    let mut in_sysroot = product(["doctor", "--format", "json", "--sysroot", "/", "--llvm"]);
    let report = run(in_sysroot.arg(&llvm.prefix).env("CXX", "false")).json();
    assert_eq!(report["tried_jit"], false);
    llvm.edit("LLVMConfig.cmake", |text| {
        text + "set(LLVM_HOST_TRIPLE x86_64-unknown-freebsd14)\n"
    });
    let mut for_other = product(["doctor", "--format", "json", "--llvm"]);
    let outcome = run(for_other.arg(&llvm.prefix).env("CXX", "false"));
    assert_has(&outcome.stdout, &[r#""tried_jit": false"#]);
}
