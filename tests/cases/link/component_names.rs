//! What a name selects: components, targets, groups, CMake targets and optional names.

use llvm_components_tests::{Real, Sample, product, run, scratch};

#[test]
fn lists_and_letter_case_change_nothing() {
    let llvm = Real::newest();
    for list in [
        "x86,nvptx",
        "X86;NVPTX",
        " x86  NvPtX ",
        "x86,,nvptx,x86\r\n",
    ] {
        let listed = run(product(["--libs", list, "--llvm"]).arg(&llvm.prefix));
        assert_eq!(listed.success(), llvm.answer("--libs x86 nvptx"), "{list}");
    }
}

#[test]
fn a_list_of_cmake_targets_can_be_pasted() {
    let llvm = Real::newest();
    assert_eq!(
        llvm.answer("--libs LLVMCore;LLVMX86CodeGen;LLVMipo"),
        llvm.answer("--libs core x86codegen ipo")
    );
    assert_eq!(
        llvm.answer("--libs LLVMCore;LLVM"),
        format!("-lLLVM-{}", llvm.major)
    );
    for names in ["LLVMX86", "core --optional LLVMX86"] {
        assert_eq!(
            llvm.answer(&format!("--libs {names}")),
            llvm.answer(&format!("--libs {}", names.replace("LLVMX86", "x86")))
        );
    }
    llvm.ask("--libs core --optional LLVMNative")
        .refusal(&["did you mean `native`"]);
    assert_eq!(
        llvm.ask("classify LLVMX86CodeGen").words(),
        ["LLVMX86CodeGen", "target-library", "X86", "built"]
    );
    llvm.ask("--link-static --libs LLVM")
        .refusal(&["no static link"]);
    llvm.ask("--libs LLVMCoer")
        .refusal(&["did you mean `core`"]);
    llvm.ask("--libs LLVMCSKYCodeGen")
        .refusal(&["did not build"]);
    llvm.stand_in("--libs LLVMCore")
        .refusal(&["llvm-config has no component"]);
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
    let sample = Sample::with_settings("set(LLVM_NATIVE_ARCH AArch64)");
    assert_eq!(
        sample
            .ask(&prefix, "--no-deps --libs native nativecodegen engine")
            .success(),
        "-lLLVMInterpreter"
    );
}

#[test]
fn aliases_of_components_come_from_the_cmake_files() {
    let (_folder, prefix) = scratch();
    let sample = Sample::with_settings("set_property(GLOBAL PROPERTY LLVM_COMPONENT_NAME_IR Core)");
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
