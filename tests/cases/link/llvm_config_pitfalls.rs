//! What users of `llvm-config` run into, each with the answer that works.

use std::fs;

use llvm_components_tests::{Real, Sample, product, run, scratch, write};

const MACOS: &str = "arm64-apple-darwin23.0.0";

/// The answer that the product gives both under its own name and as the stand-in.
#[track_caller]
fn answer(llvm: &Real, arguments: &str) -> String {
    let stand_in = llvm.stand_in(arguments);
    assert_eq!(
        (stand_in.success(), &*stand_in.stderr),
        (llvm.answer(arguments), "")
    );
    stand_in.success()
}

#[track_caller]
fn check_refusal(llvm: &Real, arguments: &str, parts: &[&str]) {
    llvm.ask(arguments).refusal(parts);
    llvm.stand_in(arguments).refusal(parts);
}

#[test]
fn system_libraries_follow_the_components_under_the_products_own_name() {
    let (_folder, prefix) = scratch();
    let llvm = Sample::default().installed(&prefix);
    assert_eq!(llvm.answer("--system-libs core"), "-lm");
    assert_eq!(llvm.answer("--system-libs interpreter"), "-lffi -lm");
    assert_eq!(llvm.stand_in("--system-libs interpreter").success(), "-lm");
}

#[test]
fn polly_is_left_out_of_all_where_it_is_not_installed() {
    let (_folder, prefix) = scratch();
    let whole = Real::newest();
    let llvm = whole.copy_to(&prefix);
    llvm.remove_libraries(|name| name.starts_with("libPolly"));
    let mut expected = whole.llvm_config("--link-static --libs").words();
    assert_eq!(
        expected
            .extract_if(.., |word| word.contains("Polly"))
            .count(),
        2
    );
    let outcome = llvm.stand_in("--link-static --libs");
    assert_eq!((outcome.words(), &*outcome.stderr), (expected, ""));
    check_refusal(
        &llvm,
        "--link-static --libs lto",
        &[&format!("libpolly-{}-dev", llvm.major)],
    );
}

#[test]
fn an_unrelated_missing_file_fails_nothing() {
    let (_folder, prefix) = scratch();
    let llvm = Sample::default().installed(&prefix);
    llvm.remove_libraries(|name| name.contains("Interpreter"));
    assert_eq!(answer(&llvm, "--libs core"), "-lLLVMCore -lLLVMSupport");
    assert_eq!(
        llvm.stand_in("--libs").success(),
        "-lLLVMX86CodeGen -lLLVMX86Info -lLLVMMCJIT -lLLVMCore -lLLVMSupport"
    );
}

#[test]
fn a_path_from_the_build_machine_becomes_a_name() {
    let (_folder, prefix) = scratch();
    let system = "D:/a/msys64/mingw64/lib/libz.dll.a;/build/gone/libz3.so".into();
    let llvm = Sample {
        triple: "x86_64-w64-windows-gnu",
        system,
        ..Sample::default()
    }
    .installed(&prefix);
    assert_eq!(answer(&llvm, "--system-libs core"), "-lz -lz3");
}

#[test]
fn file_names_become_proper_link_names() {
    let (_folder, prefix) = scratch();
    let system = "-llibxml2.tbd;-lzstd.so.1.5.7;/Xcode.sdk/usr/lib/libedit.3.tbd".into();
    let llvm = Sample {
        triple: MACOS,
        system,
        ..Sample::default()
    }
    .installed(&prefix);
    assert_eq!(answer(&llvm, "--system-libs core"), "-lxml2 -lzstd -ledit");
}

#[test]
fn zstd_outside_the_linkers_path_adds_its_folder() {
    let (_folder, brew) = scratch();
    let sample = Sample {
        triple: MACOS,
        system: "zstd::libzstd_shared".into(),
        ..Sample::default()
    };
    let llvm = sample.installed(&brew.join("Cellar/llvm/19.1.7"));
    write(brew.join("lib/libzstd.dylib"), "");
    let brew = brew.display();
    assert_eq!(
        llvm.stand_in("--ldflags --system-libs core").success(),
        format!("-L{brew}/Cellar/llvm/19.1.7/lib -L{brew}/lib\n-lzstd")
    );
    assert_eq!(
        llvm.answer("--ldflags core"),
        format!("-L{brew}/Cellar/llvm/19.1.7/lib -L{brew}/lib -Wl,-rpath,{brew}/lib")
    );
}

#[test]
fn each_spelling_of_libllvm_is_tried_in_turn() {
    let (_folder, prefix) = scratch();
    let files = &["libLLVM-19.dylib", "libLLVM.dylib", "libLLVM.19.1.dylib"];
    let llvm = Sample {
        triple: MACOS,
        files,
        ..Sample::default()
    }
    .installed(&prefix);
    llvm.edit("LLVMExports.cmake", |text| {
        text + "add_library(LLVM SHARED IMPORTED)\n\
                set_target_properties(LLVM PROPERTIES IMPORTED_LOCATION \"${_IMPORT_PREFIX}/lib/libLLVM.19.1.dylib\")\n"
    });
    for file in files {
        assert_eq!(answer(&llvm, "--link-shared --libnames core"), *file);
        llvm.remove_libraries(|name| name == *file);
    }
    check_refusal(
        &llvm,
        "--link-shared --libs core",
        &["libLLVM-19.dylib", "--link-static"],
    );
    assert_eq!(llvm.stand_in("--link-shared --version").status, Some(1));
}

#[test]
fn missing_archives_are_one_message_with_the_mode_that_works() {
    let (_folder, prefix) = scratch();
    let llvm = Real::newest().copy_to(&prefix);
    llvm.remove_libraries(|name| name.ends_with(".a"));
    check_refusal(
        &llvm,
        "--link-static --libs",
        &["more", "use --link-shared"],
    );
    assert_eq!(
        llvm.stand_in("--link-static --libs").stderr.lines().count(),
        2
    );
}

#[test]
fn another_machines_llvm_answers_without_any_program() {
    let (_folder, prefix) = scratch();
    let llvm = Sample {
        triple: "aarch64-linux-gnu",
        native: "AArch64",
        ..Sample::default()
    }
    .installed(&prefix);
    assert!(!prefix.join("bin").exists());
    assert_eq!(
        answer(&llvm, "--host-target --libs native"),
        "aarch64-unknown-linux-gnu\n-lLLVMAArch64CodeGen -lLLVMAArch64Info -lLLVMCore -lLLVMSupport"
    );
}

#[test]
fn the_prefix_comes_from_the_cmake_folder_wherever_the_program_is() {
    let (_folder, prefix) = scratch();
    Sample::default().install(&prefix);
    fs::create_dir(prefix.join("share")).unwrap();
    fs::rename(prefix.join("lib/cmake/llvm"), prefix.join("share/llvm")).unwrap();
    write(prefix.join("tools/llvm/llvm-config"), "");
    let llvm = Real {
        prefix: prefix.join("tools/llvm/llvm-config"),
        major: 19,
    };
    assert_eq!(
        answer(&llvm, "--prefix --libdir"),
        format!("{0}\n{0}/lib", prefix.display())
    );
}

#[test]
fn versions_compare_by_their_numbers_and_print_as_written() {
    for (version, requirement) in [
        ("20.1.0-rc1", "20.1"),
        ("18.1.0rc", ">=18.1"),
        ("19.0.0git", "19"),
        ("18.1.7+libcxx", "18.1.7"),
    ] {
        let (_folder, prefix) = scratch();
        Sample::with_version(version).install(&prefix);
        let mut command = product(["llvm-config", "--llvm", requirement, "--version"]);
        assert_eq!(
            run(command
                .env("PATH", "")
                .env("LLVM_COMPONENTS_SEARCH_PATH", &prefix))
            .success(),
            version
        );
    }
}

#[test]
fn paths_with_spaces_can_be_quoted_for_every_version() {
    let (_folder, prefix) = scratch();
    let llvm = Sample::with_version("13.0.1").installed(&prefix);
    let lib = prefix.join("lib").display().to_string();
    assert_eq!(
        answer(&llvm, "--ldflags --libfiles --quote-paths support"),
        format!("\"-L{lib}\" -Wl,--no-relax\n\"{lib}/libLLVMSupport.a\"")
    );
    assert_eq!(llvm.ask("--format json --libdir").json()["libdir"], lib);
}

#[test]
fn not_built_misspelt_and_renamed_are_told_apart() {
    let (_folder, prefix) = scratch();
    let llvm = Sample {
        version: "22.1.0",
        files: &["libLLVMCGData.a"],
        ..Sample::default()
    }
    .installed(&prefix);
    llvm.edit("LLVMExports.cmake", |text| {
        text + "add_library(LLVMCGData STATIC IMPORTED)\n"
    });
    check_refusal(&llvm, "--libs nvptx", &["did not build"]);
    check_refusal(&llvm, "--libs coer", &["did you mean `core`?"]);
    check_refusal(&llvm, "--libs codegendata", &["here it is named `cgdata`"]);
}

#[test]
fn msvc_gets_full_paths_from_the_stand_in() {
    let (_folder, prefix) = scratch();
    let system = "psapi;delayimp;-delayload:shell32.dll".into();
    let llvm = Sample {
        triple: "x86_64-pc-windows-msvc",
        archive: ("", ".lib"),
        system,
        ..Sample::default()
    }
    .installed(&prefix);
    let lib = prefix.join("lib").display().to_string();
    let expected = format!("-LIBPATH:{lib}\n{lib}/LLVMSupport.lib\npsapi.lib");
    assert_eq!(
        llvm.stand_in("--ldflags --libs --system-libs support")
            .success(),
        expected
    );
}
