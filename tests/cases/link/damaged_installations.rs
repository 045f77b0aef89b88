//! Wrong names and damaged installations get one clear message.

use std::process::Stdio;

use llvm_components_tests::{Real, Sample, product, run, scratch};

#[test]
fn wrong_names_are_told_apart() {
    let ask = |release: &str, name: &str| {
        run(&mut product(["--release", release, "--libs", "core", name]))
    };
    ask("22", "orcjti").refusal(&["no component `orcjti`", "did you mean `orcjit`?"]);
    ask("22", "libLLVMCore.a").refusal(&["did you mean `core`?"]);
    ask("22", "x86_64").refusal(&["did you mean `x86`?"]);
    ask("22", "frobnicator").refusal(&["no component `frobnicator`", "--components"]);
    ask("22", "m68kcodegen").refusal(&["needs the M68k target", "did not build"]);
    ask("22", "codegendata").refusal(&["component of LLVM 19,", "named `cgdata`"]);
    ask("19", "CGData").refusal(&["component of LLVM 20 to 22", "named `codegendata`"]);
    ask("13", "targetparser").refusal(&["component of LLVM 16 to 22"]);
    let (_folder, prefix) = scratch();
    Sample::default()
        .ask(&prefix, "--libs nvptx")
        .refusal(&["needs the NVPTX target", "built targets are: X86"]);
    Sample::default().ask(&prefix, "core").refusal(&["--libs"]);
    Sample::default()
        .ask(&prefix, "--prefix core")
        .refusal(&["--libs"]);
}

#[test]
fn only_a_missing_archive_that_is_needed_fails() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    let all = copy.ask("--libs").success();
    copy.remove_libraries(|name| name == "libLLVMX86Info.a");
    copy.ask("--libs x86").refusal(&[
        "libLLVMX86Info.a",
        "use --link-shared",
        &format!("llvm-{}-dev", copy.major),
    ]);
    copy.ask("--libs all x86").refusal(&["libLLVMX86Info.a"]);
    assert_eq!(
        copy.ask("--libs nvptx").success(),
        Real::newest().ask("--libs nvptx").success()
    );
    let rest = copy.ask("--libs");
    assert_eq!(rest.success(), all.replace(" -lLLVMX86Info", ""));
    assert!(
        rest.stderr
            .contains("LLVMX86Info (it is not installed, though LLVM")
    );
}

#[test]
fn a_damaged_cmake_file_names_its_line() {
    let core = "set_target_properties(LLVMCore PROPERTIES\n  INTERFACE_LINK_LIBRARIES \"";
    let (exports, config) = ("LLVMExports.cmake", "LLVMConfig.cmake");
    let (_folder, folder) = scratch();
    // The file, a text in it, what to put there, how many lines further the fault is, and a word of
    // the message.
    let edits: [(&str, &str, &str, usize, &str); 12] = [
        (
            exports,
            core,
            &format!("{core}LLVMSuport;"),
            1,
            "LLVMSuport",
        ),
        (
            exports,
            core,
            &format!("{core}$<TARGET_PROPERTY:a,b>;"),
            1,
            "TARGET_PROPERTY",
        ),
        (
            exports,
            core,
            &format!("{core}${{CMAKE_DL_LIBS}};"),
            1,
            "CMAKE_DL_LIBS",
        ),
        (
            exports,
            core,
            &core.replace("LIBRARIES", "LIBRARY"),
            0,
            "INTERFACE_LINK_LIBRARY",
        ),
        (
            exports,
            core,
            &core.replace("properties", "propertys"),
            0,
            "set_target_propertys",
        ),
        (
            exports,
            core,
            &format!("if(WIN32)\n{core}\")\nendif()\n{core}"),
            1,
            "under a condition",
        ),
        (
            exports,
            core,
            &format!("target_link_libraries(LLVMSupport INTERFACE z)\n{core}"),
            0,
            "target_link_libraries",
        ),
        (exports, core, &format!("return()\n{core}"), 0, "return"),
        (
            exports,
            core,
            &format!("<<<<<<< HEAD\n{core}"),
            0,
            "not a CMake command",
        ),
        (
            exports,
            "IN ITEMS LLVMDemangle",
            "IN ITEMS LLVMGone LLVMDemangle",
            0,
            "LLVMGone",
        ),
        (
            config,
            "set(LLVM_PACKAGE_VERSION ",
            "set(LLVM_PACKAGE_VERSION x",
            0,
            "not a version",
        ),
        (
            config,
            "set(LLVM_NATIVE_ARCH",
            "list(FILTER LLVM_TARGETS_TO_BUILD EXCLUDE REGEX X86)\nset(LLVM_NATIVE_ARCH",
            0,
            "LLVM_TARGETS_TO_BUILD",
        ),
    ];
    for (index, (file, from, to, further, word)) in edits.into_iter().enumerate() {
        let copy = Real::newest().copy_to(&folder.join(index.to_string()));
        let mut line = 0;
        copy.edit(file, |text| {
            line = text[..text.find(from).expect(from)].matches('\n').count() + 1 + further;
            text.replacen(from, to, 1)
        });
        copy.ask("--libs core x86")
            .refusal(&[&format!("{file}:{line}: "), word]);
    }
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    let before = copy.ask("--format json").success();
    for file in ["LLVMConfig.cmake", "LLVMExports.cmake"] {
        copy.edit(file, |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
        });
    }
    assert_eq!(copy.ask("--format json").success(), before);
}

#[test]
fn a_cycle_is_named() {
    let (_folder, prefix) = scratch();
    let sample = Sample {
        system: "LLVMMCJIT".into(),
        ..Sample::default()
    };
    sample
        .ask(&prefix, "--libs core")
        .refusal(&["cycle: LLVMCore -> LLVMSupport -> LLVMMCJIT -> LLVMCore"]);
}

#[test]
fn a_chain_of_100_000_libraries_resolves() {
    let (_folder, prefix) = scratch();
    Sample::chain(&prefix, 100_000);
    let expected = (0..100_000)
        .map(|index| format!("-lLLVMChain{index} "))
        .collect::<String>()
        + "-lLLVMSupport";
    assert!(run(product(["--libs", "chain0", "--llvm"]).arg(&prefix)).success() == expected);
}

#[test]
fn oversized_input_is_refused() {
    let (_folder, prefix) = scratch();
    let exports = Sample::default()
        .install(&prefix)
        .join("lib/cmake/llvm/LLVMExports.cmake");
    std::fs::File::options()
        .write(true)
        .open(exports)
        .unwrap()
        .set_len(1 << 40)
        .unwrap();
    run(product(["--libs", "--llvm"]).arg(&prefix))
        .refusal(&["LLVMExports.cmake", "limit of 64 MiB"]);
    let doubling = format!(
        "set(A aaaaaaaa)\n{}set(LLVM_DEFINITIONS ${{A}})",
        "set(A ${A}${A})\n".repeat(64)
    );
    Sample {
        settings: doubling.leak(),
        ..Sample::default()
    }
    .ask(&prefix, "--cflags")
    .refusal(&["limit of 64 MiB"]);
}

#[test]
fn a_closed_pipe_is_success() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = run(product(["--libs", "x86", "--llvm"])
        .arg(Real::newest().prefix)
        .stdout(writer)
        .stderr(Stdio::piped()));
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""));
}

#[test]
fn an_edit_that_would_shorten_an_answer_is_refused_or_followed() {
    for (file, old, new, expected) in [
        (
            "LLVMConfig.cmake",
            "set(LLVM_NATIVE_ARCH",
            "sett(LLVM_NATIVE_ARCH",
            "LLVM_NATIVE_ARCH depends on it",
        ),
        (
            "LLVMConfig.cmake",
            "set(LLVM_TARGETS_WITH_JIT",
            "#",
            "without setting LLVM_TARGETS_WITH_JIT",
        ),
        (
            "LLVMConfig.cmake",
            "set(LLVM_DEFINITIONS",
            "#",
            "without setting LLVM_DEFINITIONS",
        ),
        (
            "LLVMConfig.cmake",
            "set(LLVM_BUILD_TYPE Release)",
            "include(more.cmake)",
            "LLVMConfig.cmake:5: this includes",
        ),
        (
            "LLVMExports.cmake",
            "INTERFACE_LINK_LIBRARIES",
            "interface_link_libraries",
            "LLVMExports.cmake:4:",
        ),
        (
            "LLVMExports.cmake",
            "INTERFACE_LINK_LIBRARIES",
            "IMPORTED_LINK_INTERFACE_LIBRARIES",
            "LLVMExports.cmake:4:",
        ),
    ] {
        let (_folder, prefix) = scratch();
        let llvm = Sample::default().installed(&prefix);
        llvm.edit(file, |text| text.replace(old, new));
        llvm.ask("--libs native core").refusal(&[expected]);
    }
    let (_folder, prefix) = scratch();
    let llvm = Sample::default().installed(&prefix);
    llvm.edit("LLVMExports.cmake", |text| {
        text.replace(r#""m")"#, r#""m" INTERFACE_LINK_OPTIONS "LINKER:-z,now")"#)
    });
    assert_eq!(llvm.ask("--system-libs core").success(), "-lm -Wl,-z,now");
}

#[test]
fn an_empty_list_does_not_mean_all() {
    for arguments in [
        &["--libs", ""][..],
        &["--libs", ","],
        &["--libs", "--optional", ""],
    ] {
        run(product(arguments).args(["--release", "22"]))
            .refusal(&["the list of components is empty"]);
    }
}

#[test]
fn a_library_that_is_built_against_libllvm_has_a_static_link_only_by_its_symbols() {
    let (_folder, prefix) = scratch();
    let llvm = Sample {
        files: &["libLLVM.so", "libLLVMDiff.a"],
        ..Sample::default()
    }
    .installed(&prefix);
    llvm.edit("LLVMExports.cmake", |text| {
        text + "add_library(LLVM SHARED IMPORTED)\nadd_library(LLVMDiff STATIC IMPORTED)\n\
                set_target_properties(LLVMDiff PROPERTIES INTERFACE_LINK_LIBRARIES LLVM)\n"
    });
    assert_eq!(
        llvm.ask("--shared-mode --libs core diff").success(),
        "shared\n-lLLVM -lLLVMDiff"
    );
    llvm.ask("--link-static --libs diff")
        .refusal(&["libLLVMDiff.a is damaged"]);
    let line = Real::newest()
        .ask("--link-static --libs debuginfod")
        .success();
    assert!(
        line.contains("-lLLVMSupport") && !line.contains("-lLLVM-"),
        "{line}"
    );
    run(&mut product(
        "--release 22 --link-static --libs debuginfod".split(' '),
    ))
    .refusal(&["LLVMDebuginfod is built against libLLVM"]);
}
