//! A damaged installation gets one clear error, and never a shorter line.

use llvm_components_tests::{Real, Sample, assert_has, product, run, scratch};

#[test]
fn only_a_missing_archive_that_is_needed_fails() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    let all = copy.answer("--libs");
    copy.remove_libraries(|name| name == "libLLVMX86Info.a");
    copy.ask("--libs x86").refusal(&[
        "libLLVMX86Info.a",
        "use --link-shared",
        &format!("llvm-{}-dev", copy.major),
    ]);
    copy.ask("--libs all x86").refusal(&["libLLVMX86Info.a"]);
    assert_eq!(
        copy.answer("--libs nvptx"),
        Real::newest().answer("--libs nvptx")
    );
    let rest = copy.ask("--libs");
    assert_eq!(rest.success(), all.replace(" -lLLVMX86Info", ""));
    assert_has(
        &rest.stderr,
        &["LLVMX86Info (it is not installed, though LLVM"],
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
    let before = copy.answer("--format json");
    for file in ["LLVMConfig.cmake", "LLVMExports.cmake"] {
        copy.edit(file, |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
        });
    }
    assert_eq!(copy.answer("--format json"), before);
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
    Sample::with_settings(doubling.leak())
        .ask(&prefix, "--cflags")
        .refusal(&["limit of 64 MiB"]);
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
    assert_eq!(llvm.answer("--system-libs core"), "-lm -Wl,-z,now");
}
