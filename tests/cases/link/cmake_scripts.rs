//! What vendors add to LLVM's CMake files: includes, macros, conditions and link options.

use llvm_components_tests::{Sample, scratch, write};

#[test]
fn what_cannot_be_followed_fails_only_the_queries_that_use_it() {
    let queries = [
        "--llvm-version",
        "--libdir",
        "--cflags",
        "--cxxflags",
        "--libs core",
        "--libs x86",
        "--libs mcjit",
    ];
    let unknown = "execute_process(COMMAND uname OUTPUT_VARIABLE name)\n";
    for (lines, failing) in [
        (
            "string(APPEND LLVM_DEFINITIONS \" -D${name}\")",
            &["--cflags", "--cxxflags"][..],
        ),
        (
            "if(name)\nset(LLVM_ENABLE_RTTI ON)\nendif()",
            &["--cxxflags"],
        ),
        ("if(name AND UNSET)\nset(LLVM_ENABLE_RTTI ON)\nendif()", &[]),
        (
            "foreach(one ${name})\nlist(APPEND LLVM_TARGETS_TO_BUILD ${one})\nendforeach()",
            &["--libs x86"],
        ),
        ("macro(more)\nset(LLVM_ENABLE_EH ON)\nendmacro()", &[]),
        (
            "macro(more)\nset(LLVM_ENABLE_EH ON)\nendmacro()\nmacro(top)\nmore()\nendmacro()\ntop()",
            &["--cxxflags"],
        ),
        (
            "find_package(Foo)\nif(FOO_FOUND)\nreturn()\nendif()\nset(LLVM_ENABLE_EH ON)",
            &["--cxxflags"],
        ),
        (
            "target_link_libraries(LLVMMCJIT INTERFACE foo)",
            &["--libs mcjit"],
        ),
        (
            "if(name)\ninclude(MoreExports.cmake)\nendif()",
            &queries[4..],
        ),
        ("include(${name}.cmake)", &queries[2..]),
        (
            "target_link_options(LLVMMCJIT INTERFACE -s)",
            &["--libs mcjit"],
        ),
        (
            "get_target_property(x LLVMMCJIT INTERFACE_LINK_LIBRARIES)",
            &[],
        ),
        (
            "function(f)\ntarget_link_libraries(LLVMCore INTERFACE m)\nendfunction()\nf()",
            &queries[2..],
        ),
        (
            "macro(add_to v)\nset(LLVM_ENABLE_R${v} ON)\nendmacro()\nadd_to(TTI)",
            &["--cxxflags"],
        ),
        (
            "foreach(v LLVM)\nset(${v}_ENABLE_EH ON)\nendforeach()",
            &["--cxxflags"],
        ),
        (
            "foreach(v 1 2)\nif(seen)\nset(LLVM_ENABLE_EH ON)\nendif()\nset(seen ON)\nendforeach()",
            &["--cxxflags"],
        ),
        (
            "if(UNIX)\nmacro(m)\nset(LLVM_ENABLE_EH ON)\nendmacro()\nelse()\nmacro(m)\nendmacro()\nendif()\nm()",
            &["--cxxflags"],
        ),
        (
            "set(A_FOUND 0)\nset(p A)\nfind_package(${p})\nset(LLVM_ENABLE_EH ${A_FOUND})",
            &["--cxxflags"],
        ),
        (
            "pkg_check_modules(PC zlib)\nset(LLVM_ENABLE_EH ${PC_FOUND})",
            &["--cxxflags"],
        ),
        ("unset(LLVM_DEFINITIONS CACHE)", &["--cflags", "--cxxflags"]),
    ] {
        let (_folder, prefix) = scratch();
        let llvm = Sample::default().installed(&prefix);
        llvm.edit("LLVMConfig.cmake", |text| {
            format!("{text}{unknown}{lines}\n")
        });
        for query in queries {
            let outcome = llvm.ask(query);
            if failing.contains(&query) {
                outcome.refusal(&["LLVMConfig.cmake:", "cannot be followed without CMake"]);
                assert!(!outcome.stderr.contains("restore"), "{outcome:?}");
            } else {
                assert_eq!(outcome.status, Some(0), "{lines}: {outcome:?}");
            }
        }
        assert_eq!(
            llvm.ask("catalog --no-packages").status == Some(0),
            failing.is_empty(),
            "{lines}"
        );
    }
}

#[test]
fn a_vendors_own_file_is_included_and_a_static_variant_is_an_archive() {
    let (_folder, prefix) = scratch();
    let sample = Sample {
        settings: "include(${CMAKE_CURRENT_LIST_DIR}/LLVMVendor.cmake)",
        system: "Spool::SpoolStatic;Reel::Reel".into(),
        files: &["libspool.so", "libspool.a", "libreel.so", "libreel.a"],
        ..Sample::default()
    };
    let vendors =
        "if(UNIX AND NOT APPLE)\n  list(APPEND LLVM_DEFINITIONS -DA)\n  return()\nendif()\noops(";
    write(prefix.join("lib/cmake/llvm/LLVMVendor.cmake"), vendors);
    sample
        .ask(&prefix, "--cflags")
        .refusal(&["LLVMVendor.cmake:5: "]);
    write(
        prefix.join("lib/cmake/llvm/LLVMVendor.cmake"),
        format!("{vendors}LLVM_DEFINITIONS)"),
    );
    assert!(
        sample
            .ask(&prefix, "--cflags")
            .success()
            .ends_with("LIMIT_MACROS -DA")
    );
    let words = sample
        .ask(&prefix, "--quote-paths --system-libs core")
        .words();
    assert_eq!(
        words,
        [&*prefix.join("lib/libspool.a").to_string_lossy(), "-lreel"]
    );
}

#[test]
fn a_vendors_module_and_hand_written_targets_are_run() {
    let (_folder, prefix) = scratch();
    let sample = Sample {
        settings: "list(APPEND CMAKE_MODULE_PATH \"${LLVM_DIR}\")\ninclude(Vendor)\n\
                   include(${LLVM_DIR}/VendorTargets.cmake)",
        system: "Vendor::all".into(),
        ..Sample::default()
    };
    let folder = prefix.join("lib/cmake/llvm");
    write(
        folder.join("Vendor.cmake"),
        "list(APPEND LLVM_DEFINITIONS -DA)",
    );
    write(
        folder.join("VendorTargets.cmake"),
        "target_link_libraries(Vendor::all INTERFACE m)",
    );
    assert!(sample.ask(&prefix, "--cflags").success().ends_with("-DA"));
    sample
        .ask(&prefix, "--system-libs core")
        .refusal(&["VendorTargets.cmake:1: "]);
}

#[test]
fn link_options_stay_options_and_switches_stay_in_place() {
    let switched = "-Wl,-Bstatic -lz -Wl,-Bdynamic -lm -Wl,-Bstatic -lq -Wl,-Bdynamic";
    for (triple, system, options, expected) in [
        (
            "x86_64-pc-windows-msvc",
            "",
            "/INCLUDE:malloc;-ltcg",
            Some("-INCLUDE:malloc -Ltcg"),
        ),
        (
            "arm64-apple-darwin23",
            "-framework A -framework B",
            "-framework;C",
            Some("-framework A -framework B -framework C"),
        ),
        (
            "x86_64-pc-linux-gnu",
            &switched.replace(' ', ";"),
            "",
            Some(switched),
        ),
        ("x86_64-pc-linux-gnu", "", "-u;name", None),
        ("x86_64-pc-linux-gnu", "", "LINKER:SHELL:-z now", None),
    ] {
        let (_folder, prefix) = scratch();
        let llvm = Sample {
            triple,
            files: &["LLVMSupport.lib"],
            system: system.into(),
            ..Sample::default()
        }
        .installed(&prefix);
        llvm.edit("LLVMExports.cmake", |text| {
            let line = format!("set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_OPTIONS \"{options}\")\n");
            text.replacen("add_library(LLVMCore ", &(line + "add_library(LLVMCore "), 1)
        });
        let outcome = llvm.ask("--system-libs support");
        match expected {
            Some(expected) => assert_eq!(outcome.success(), expected),
            None => outcome.refusal(&["the link option"]),
        }
    }
}
