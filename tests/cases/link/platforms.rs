//! File names, flags and groups follow the installation, not the machine that asks.

use llvm_components_tests::{Sample, scratch};

#[test]
fn msvc_gets_paths_and_its_own_flags() {
    let (_folder, prefix) = scratch();
    let system = "psapi;ZLIB::ZLIB;delayimp;-delayload:shell32.dll;C:/build/libxml2s.lib".into();
    let msvc = Sample {
        triple: "x86_64-pc-windows-msvc",
        archive: ("", ".lib"),
        system,
        ..Sample::default()
    };
    let lib = prefix.join("lib").display().to_string();
    assert_eq!(
        msvc.ask(&prefix, "--ldflags --libs --system-libs core")
            .success(),
        format!(
            "-LIBPATH:{lib}\n{lib}/LLVMCore.lib {lib}/LLVMSupport.lib\npsapi.lib zlib.lib delayimp.lib -delayload:shell32.dll libxml2s.lib"
        )
    );
    assert!(
        msvc.ask(&prefix, "--cxxflags")
            .success()
            .ends_with("include -std:c++17 /EHs-c- /GR- -D__STDC_LIMIT_MACROS")
    );
}

#[test]
fn mingw_and_macos_have_their_own_shared_libraries() {
    for (triple, files) in [
        ("x86_64-w64-windows-gnu", &["libLLVM-19.dll.a"]),
        ("arm64-apple-darwin23.0.0", &["libLLVM.dylib"]),
    ] {
        let (_folder, prefix) = scratch();
        let sample = Sample {
            triple,
            files,
            ..Sample::default()
        };
        assert_eq!(
            sample
                .ask(&prefix, "--link-shared --libnames core")
                .success(),
            files[0]
        );
        assert_eq!(
            sample.ask(&prefix, "--libnames core").success(),
            "libLLVMCore.a libLLVMSupport.a"
        );
    }
}

#[test]
fn engine_is_a_jit_only_where_the_native_target_has_one() {
    for (native, expected) in [
        (
            "AArch64",
            "-lLLVMMCJIT -lLLVMAArch64CodeGen -lLLVMAArch64Info",
        ),
        ("RISCV", "-lLLVMInterpreter"),
    ] {
        let (_folder, prefix) = scratch();
        assert_eq!(
            Sample {
                native,
                ..Sample::default()
            }
            .ask(&prefix, "--no-deps --libs engine backend")
            .success(),
            expected
        );
    }
}

#[test]
fn native_adds_nothing_where_that_target_was_not_built() {
    let (_folder, prefix) = scratch();
    let sample = Sample {
        settings: "set(LLVM_NATIVE_ARCH AArch64)",
        ..Sample::default()
    };
    assert_eq!(
        sample
            .ask(&prefix, "--no-deps --libs native nativecodegen engine")
            .success(),
        "-lLLVMInterpreter"
    );
}

#[test]
fn second_names_come_from_the_files() {
    let (_folder, prefix) = scratch();
    let sample = Sample {
        settings: "set_property(GLOBAL PROPERTY LLVM_COMPONENT_NAME_IR Core)",
        ..Sample::default()
    };
    assert_eq!(
        sample.ask(&prefix, "--libs ir").success(),
        "-lLLVMCore -lLLVMSupport"
    );
}

#[test]
fn names_are_classified_among_known_built_and_omitted_targets() {
    let (_folder, prefix) = scratch();
    let kinds = |among: &str| {
        let table = Sample::default()
            .ask(
                &prefix,
                &format!("classify --among {among} X86codegen,nvptx native core"),
            )
            .success();
        table
            .lines()
            .map(|row| row.split_whitespace().skip(1).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        kinds("known"),
        [
            "target-library X86 built",
            "target-library NVPTX omitted",
            "target-specifier",
            "neither"
        ]
    );
    assert_eq!(
        kinds("built"),
        [
            "target-library X86 built",
            "neither",
            "target-specifier",
            "neither"
        ]
    );
    assert_eq!(
        kinds("omitted"),
        [
            "neither",
            "target-library NVPTX omitted",
            "target-specifier",
            "neither"
        ]
    );
}

#[test]
fn optional_components_are_linked_if_built_but_must_be_spelt_right() {
    let (_folder, prefix) = scratch();
    let outcome = Sample::default().ask(&prefix, "--no-deps --libs core --optional nvptx,x86");
    assert_eq!(
        outcome.success(),
        "-lLLVMCore -lLLVMX86CodeGen -lLLVMX86Info"
    );
    assert_eq!(
        outcome.stderr,
        "note: left out nvptx (its target was not built)\n"
    );
    assert_eq!(
        Sample::default()
            .ask(&prefix, "--libs --optional nvptx")
            .success(),
        ""
    );
    Sample::default()
        .ask(&prefix, "--libs --optional nvtpx")
        .refusal(&["did you mean `nvptx`?"]);
}
