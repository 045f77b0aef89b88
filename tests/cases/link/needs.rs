//! `needs`, compared with real linkers.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use llvm_components_tests::{
    Outcome, PROGRAMS, Real, Sample, assert_has, product, run, run_with_input, scratch, shell,
    tool, write,
};

/// Compiles C++ with the newest clang, and returns the object's path.
fn compile(folder: &Path, name: &str, flags: &str, source: &str) -> PathBuf {
    write(folder.join("source.cpp"), source);
    let arguments = format!("-c source.cpp -o {name} {flags}");
    run(&mut tool(Real::newest().tool("clang"), folder, &arguments)).success();
    folder.join(name)
}

fn archive(folder: &Path, arguments: &str) {
    run(&mut tool(Real::newest().tool("llvm-ar"), folder, arguments)).success();
}

fn causes(outcome: Outcome) -> Vec<String> {
    assert_eq!(outcome.status, Some(1), "{outcome:?}");
    let report: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    report["unresolved"]
        .as_array()
        .unwrap()
        .iter()
        .map(|one| one["cause"].as_str().unwrap().to_owned())
        .collect()
}

fn check_programs(llvm: Real) {
    let (_folder, folder) = scratch();
    for program in PROGRAMS {
        let object = llvm.compile(program.file, "", &folder);
        assert_eq!(
            run(llvm.command("needs").arg(&object)).success(),
            program.components
        );
        run(&mut llvm.link("lld", &object, program.components)).success();
        assert!(
            run(&mut Command::new(object.with_extension("")))
                .success()
                .contains(program.output)
        );

        for (left_out, linker) in program
            .components
            .split(' ')
            .flat_map(|name| [(name, "lld"), (name, "bfd")])
        {
            let rest = program.components.replace(left_out, "");
            let failure = run(&mut llvm.link(linker, &object, &rest));
            assert_eq!(
                failure.status,
                Some(1),
                "{} links without {left_out}",
                program.file
            );
            let advised = run_with_input(&mut llvm.command("needs"), failure.stderr).success();
            run(&mut llvm.link("lld", &object, &format!("{rest} {advised}"))).success();
        }
    }
}

#[test]
#[cfg_attr(
    not(all(llvm = "19", target_arch = "x86_64")),
    ignore = "needs LLVM 19 on x86-64"
)]
fn five_programs_need_exactly_what_is_named_on_19() {
    check_programs(Real::release(19));
}

#[test]
#[cfg_attr(
    not(all(llvm = "22", target_arch = "x86_64")),
    ignore = "needs LLVM 22 on x86-64"
)]
fn five_programs_need_exactly_what_is_named_on_22() {
    check_programs(Real::release(22));
}

#[test]
fn only_llvms_symbols_that_nothing_else_supplies_count() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let uses = r#"#include <string>
        namespace llvm { class Module; void errs(); }
        void mine(llvm::Module *);
        extern "C" void LLVMContextCreate(), LLVMLinkInMCJIT() __attribute__((weak));
        std::string use(std::string text) { mine(0); llvm::errs(); LLVMContextCreate(); LLVMLinkInMCJIT(); return text + "!"; }"#;
    let uses = compile(&folder, "uses.o", "", uses);
    let defines = compile(
        &folder,
        "defines.o",
        "",
        r#"extern "C" __attribute__((weak)) void LLVMContextCreate() {}"#,
    );
    assert_eq!(run(llvm.command("needs").arg(&uses)).success(), "core");
    assert_eq!(
        run(llvm
            .command("needs")
            .arg(&uses)
            .arg(&defines)
            .arg("--explain"))
        .success(),
        "support\n  llvm::errs()"
    );
    archive(&folder, "rcs both.a uses.o defines.o");
    archive(&folder, "rcsT thin.a uses.o");
    assert_eq!(
        run(llvm.command("needs").arg(folder.join("both.a"))).success(),
        "support"
    );
    assert_eq!(
        run(llvm.command("needs").arg(folder.join("thin.a"))).success(),
        "core"
    );

    write(
        folder.join("lib.rs"),
        r#"extern "C" { fn LLVMWriteBitcodeToFD(); } pub unsafe fn f() { LLVMWriteBitcodeToFD() }"#,
    );
    shell(&folder, "rustc --crate-type=rlib lib.rs");
    assert_eq!(
        run(llvm.command("needs").arg(folder.join("liblib.rlib"))).success(),
        "bitwriter"
    );
}

#[test]
fn mach_o_and_coff_names_are_read_and_a_shared_inline_function_costs_least() {
    for (triple, affixes, log) in [
        (
            "arm64-apple-darwin23",
            ("lib", ".a"),
            "  \"llvm::jit(int)\", referenced from:\n  \"_LLVMInfo\", referenced from:",
        ),
        (
            "x86_64-w64-windows-gnu",
            ("lib", ".a"),
            "undefined reference to `llvm::jit(int)'\r\nundefined reference to `__imp_LLVMInfo'\r\n",
        ),
        (
            "x86_64-pc-windows-msvc",
            ("", ".lib"),
            "error LNK2019: unresolved external symbol \"void __cdecl llvm::jit(int)\" (?jit@llvm@@YAXH@Z) referenced in function main\r\n\
             error LNK2001: unresolved external symbol LLVMInfo\r\n",
        ),
    ] {
        let (_folder, folder) = scratch();
        let llvm = Sample {
            triple,
            archive: affixes,
            ..Sample::default()
        }
        .installed(&folder);
        llvm.remove_libraries(|name| name != "cmake");
        let (flags, inline) = (
            format!("--target={triple}"),
            "namespace llvm { template <int> void shared() {} template void shared<1>(); }",
        );
        for (name, source) in [
            ("Support", ""),
            ("Core", inline),
            ("X86CodeGen", inline),
            ("Interpreter", ""),
            ("MCJIT", "namespace llvm { void jit(int) {} }"),
            ("X86Info", r#"extern "C" void LLVMInfo() {}"#),
        ] {
            compile(&folder, "member.o", &flags, source);
            archive(
                &folder,
                &format!("rcs lib/{}LLVM{name}{} member.o", affixes.0, affixes.1),
            );
        }
        let declared = r#"namespace llvm { void jit(int); template <int> void shared(); } extern "C" void LLVMInfo();"#;
        for (calls, expected) in [
            ("llvm::jit(1); LLVMInfo();", "mcjit x86info"),
            ("llvm::shared<1>();", "core"),
        ] {
            let object = compile(
                &folder,
                "uses.o",
                &flags,
                &format!("{declared} void use() {{ {calls} }}"),
            );
            assert_eq!(
                run(llvm.command("needs").arg(&object)).success(),
                expected,
                "{triple}"
            );
            run(Real::newest().command("needs").arg(&object))
                .refusal(&["uses.o is ", "but this LLVM is for"]);
        }
        assert_eq!(
            run_with_input(&mut llvm.command("needs"), log).success(),
            "mcjit x86info",
            "{triple}"
        );
        assert_eq!(
            run(llvm.command("needs").arg("llvm::jit")).success(),
            "mcjit",
            "{triple}"
        );
    }
}

#[test]
fn names_work_mangled_or_as_typed() {
    let llvm = Real::newest();
    for (name, component) in [
        ("_ZN4llvm4errsEv", "support"),
        ("__ZN4llvm4errsEv", "support"),
        ("llvm::errs()", "support"),
        ("llvm::raw_ostream::operator<<(unsigned long)", "support"),
        ("llvm::PassBuilder", "passes"),
        ("Module::getFunction", "core"),
        ("llvm::StringRef", "support"),
        ("llvm::Twine", "support"),
        ("llvm::IRBuilderBase::CreateAdd", "core"),
        (
            "llvm::parseIRFile(StringRef, SMDiagnostic &, LLVMContext &)",
            "irreader",
        ),
        ("vtable for llvm::LLVMRemarkSetupFileError", "core"),
        ("LLVMInitializeX86TargetInfo", "x86info"),
    ] {
        let outcome = run(llvm.command("needs").arg(name));
        assert_eq!(outcome.success(), component, "{name}");
    }
    assert_eq!(
        run_with_input(
            &mut llvm.command("needs"),
            "\u{feff}LLVMContextCreate\r\n\r\nllvm::errs\r\n"
        )
        .success(),
        "core"
    );
}

#[test]
fn a_symbol_that_nothing_defines_gets_its_likely_cause() {
    let (_folder, prefix) = scratch();
    let llvm = Real::newest().copy_to(&prefix);
    llvm.edit("LLVMConfig.cmake", |text| {
        text + "set(LLVM_ENABLE_RTTI OFF)\nset(LLVM_TARGETS_TO_BUILD NVPTX)\n"
    });
    llvm.remove_libraries(|name| name.contains("Polly") || name.contains("X86"));
    let string =
        "std::__1::basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char>>";
    for (symbol, cause) in [
        ("llvm::errs(int)", "other-version"),
        ("LLVMInitializeX86Target", "target-not-built"),
        ("LLVMInitializeNVPTXAsmParser", "target-not-built"),
        ("LLVMInitializeAllTargets", "header-only"),
        ("llvm::InitializeAllTargets()", "header-only"),
        ("typeinfo for llvm::Twine", "rtti"),
        ("_ZNK4llvm5Twine3strEv", "cxx-abi"),
        (&format!("llvm::cl::parser<{string}>::anchor()"), "cxx-abi"),
        ("llvm::EnableABIBreakingChecks", "abi-breaking-checks"),
        ("getPollyPluginInfo()", "not-installed"),
    ] {
        let log = format!("ld.lld: error: undefined symbol: {symbol}");
        assert_eq!(
            causes(run_with_input(
                llvm.command("needs").args(["--format", "json"]),
                log
            )),
            [cause],
            "{symbol}"
        );
    }
}

#[test]
#[cfg_attr(not(all(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 and 22")]
fn the_installed_llvm_that_has_a_symbol_is_named() {
    let outcome = run(Real::release(19)
        .command("needs")
        .args(["LLVMParseIRInContext2", "LLVMContextCreate"]));
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "core\n"));
    assert_has(&outcome.stderr, &["in /usr/lib/llvm-22 defines it"]);
}

#[test]
fn a_file_that_cannot_be_read_is_named() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    let object = fs::read(compile(&folder, "whole.o", "", "int f() { return 1; }")).unwrap();
    compile(&folder, "bitcode.o", "-flto --target=riscv64-linux-gnu", "");
    compile(&folder, "other.o", "--target=riscv64-linux-gnu", "");
    archive(&folder, "rcs whole.a whole.o");
    archive(&folder, "rcs mixed.a whole.o bitcode.o");
    let whole = fs::read(folder.join("whole.a")).unwrap();
    write(folder.join("cut.o"), &object[..object.len() / 2]);
    write(folder.join("cut.a"), &whole[..whole.len() - 100]);
    write(
        folder.join("between.a"),
        &whole[..whole.len() - object.len() - 60],
    );
    write(folder.join("empty.o"), "");
    shell(&folder, "g++ -flto -c source.cpp -o slim.o");
    for (file, problem) in [
        ("source.cpp", "is not an object"),
        ("empty.o", "is not an object"),
        ("cut.o", "cut short"),
        ("cut.a", "cut short"),
        ("between.a", "cut short"),
        ("bitcode.o", "is bitcode for riscv64"),
        ("mixed.a", "(bitcode.o) is bitcode for riscv64"),
        ("slim.o", "without -flto"),
        ("other.o", "riscv64"),
        ("absent.o", "cannot read"),
    ] {
        run(llvm.command("needs").current_dir(&folder).arg(file)).refusal(&[file, problem]);
    }
    run_with_input(
        &mut llvm.command("needs"),
        "a.cpp:3: error: no\n 3 |   llvm::StringRef s = 3.0;\n",
    )
    .refusal(&["names no undefined symbol"]);
}

#[test]
fn a_name_without_a_scope_does_not_hide_a_misspelt_one() {
    let outcome = Real::newest().ask("needs _Znwm nosuchsymbol");
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, &["`nosuchsymbol`"]);
}

#[test]
fn bitcode_and_the_list_that_nm_prints_are_read() {
    let (llvm, (_folder, folder)) = (Real::newest(), scratch());
    write(
        folder.join("a.c"),
        "void LLVMContextCreate(), puts(); void f() { LLVMContextCreate(); puts(); }",
    );
    let script = format!(
        "{bin:?}/clang -w -flto=thin -c a.c -o thin.o && {bin:?}/clang -w -flto -c a.c -o full.o \
         && {bin:?}/llvm-ar rcs both.a thin.o full.o && {bin:?}/llvm-nm -u both.a",
        bin = llvm.prefix.join("bin")
    );
    let list = shell(&folder, &script);
    for input in ["thin.o", "full.o", "both.a", "-"] {
        let mut command = product(["needs", input, "--llvm"]);
        let outcome = run_with_input(command.arg(&llvm.prefix).current_dir(&folder), &list);
        assert_eq!((&*outcome.success(), &*outcome.stderr), ("core", ""));
    }
}

#[test]
fn needs_names_a_package_or_says_what_to_install() {
    let llvm = Real::family();
    let names = "clang::Decl::dump clang_createIndex mlirContextCreate lld::errorHandler";
    let answer = llvm.answer(&format!("needs {names}"));
    assert_eq!(answer, "MLIRCAPIIR clangAST libclang lldCommon");

    let (_folder, prefix) = scratch();
    let outcome = llvm
        .copy_to(&prefix)
        .ask("needs llvm::outs clang::Decl::dump");
    assert_eq!((outcome.status, &*outcome.stdout), (Some(1), "support\n"));
    assert!(
        outcome
            .stderr
            .contains(&format!("libclang-{}-dev", llvm.major))
    );
}
