//! Installations for Windows and macOS. File names and flags follow the installation, not the
//! machine that asks.

use std::path::Path;
use std::process::Command;

use llvm_components_tests::{
    Outcome, Real, Sample, Vendor, assert_has, fixture, product, run, run_with_input, scratch,
    tool, write,
};

const PROGRAM: &str = "#include \"llvm.h\"\n\
    int main() { llvm::Box<int> box; llvm::Module module(box); box.open(1); }\n\
    void other(llvm::Box<llvm::Module> &box) { box.open(2); }";

/// Compiles `source`, and links it with lld and these flags. It returns the linker's log.
fn link(vendor: Vendor, folder: &Path, source: &str, flags: &[String]) -> String {
    let tools = Real::newest();
    write(folder.join("main.cpp"), source);
    let mut clang = tool(tools.tool("clang++"), folder, "-c main.cpp -o main.o");
    clang.args(["-target", vendor.triple()]);
    clang.arg("-I").arg(fixture("vendor-llvm"));
    run(clang.args(shlex::split(vendor.compile_flags()).unwrap())).success();
    let (linker, arguments) = match vendor {
        Vendor::Apple => (
            "ld64.lld",
            "-arch arm64 -platform_version macos 14 14 main.o",
        ),
        _ => (
            "lld-link",
            "/entry:main /subsystem:console /nodefaultlib main.o",
        ),
    };
    run(tool(tools.tool(linker), folder, arguments).args(flags)).stderr
}

fn needs(llvm: &Real, log: &str) -> Outcome {
    run_with_input(&mut llvm.command("needs"), log)
}

#[test]
fn a_real_linkers_log_gives_the_names_that_link() {
    for vendor in [Vendor::Msvc, Vendor::Apple] {
        let (_folder, folder) = scratch();
        let llvm = vendor.install(&folder.join("llvm"));
        assert_eq!(llvm.answer("doctor"), "");
        let log = link(vendor, &folder, PROGRAM, &[]);
        assert_eq!(needs(&llvm, &log).success(), "core", "{log}");
        let object = folder.join("main.o");
        assert_eq!(run(llvm.command("needs").arg(object)).success(), "core");
        let line = llvm.ask("--quote-paths --ldflags --libs core").words();
        assert_eq!(link(vendor, &folder, PROGRAM, &line), "");

        // The two instances of the template are in different libraries.
        for (argument, component) in [("int", "support"), ("llvm::Module", "core")] {
            let source =
                format!("#include \"llvm.h\"\nint main() {{ llvm::Box<{argument}>().open(1); }}");
            let log = link(vendor, &folder, &source, &[]);
            assert_eq!(needs(&llvm, &log).success(), component, "{log}");
        }
    }
}

#[test]
fn msvcs_system_libraries_and_runtime() {
    let (_folder, folder) = scratch();
    let llvm = Vendor::Msvc.install(&folder.join("llvm"));
    assert_eq!(
        llvm.answer("--c-runtime --system-libs core"),
        "/MD\nzlibstatic.lib zstd_static.lib psapi.lib delayimp.lib \
         -delayload:shell32.dll -delayload:ole32.dll"
    );
    for name in ["zlibstatic.lib", "zlib"] {
        let chain = llvm.answer(&format!("why {name} core"));
        assert_eq!(chain, "core: LLVMCore -> LLVMSupport -> zlibstatic.lib");
    }
    let code = llvm.answer("cmake core");
    assert_has(&code, &["set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreadedDLL)"]);
    assert_has(&code, &["\"LINKER:-delayload:ole32.dll\""]);
    write(folder.join("own.pc"), llvm.answer("pkg-config core"));
    let mut pkg_config = Command::new("pkg-config");
    pkg_config.args(["--msvc-syntax", "--libs", "own"]);
    let line = run(pkg_config.env("PKG_CONFIG_PATH", &folder)).success();
    assert_has(&line, &[" LLVMCore.lib LLVMSupport.lib zlibstatic.lib"]);
    assert_has(llvm.answer("catalog"), &["\"zlibstatic\""]);
    let line = llvm.ask("--quote-paths --libs core").words();
    let log = link(Vendor::MsvcStaticDebug, &folder, PROGRAM, &line);
    assert!(
        needs(&llvm, &log).stderr.contains("compiled with /MD"),
        "{log}"
    );

    llvm.edit("LLVMConfig.cmake", |text| {
        text + "set(LLVM_ENABLE_EH ON)\nset(LLVM_ENABLE_RTTI ON)\n"
    });
    assert!(
        llvm.stand_in("--cxxflags")
            .success()
            .contains("-std:c++17 /EHsc /GR -D")
    );
}

#[test]
fn a_vendors_edition_follows_from_the_files_and_not_from_the_environment() {
    let (_folder, prefix) = scratch();
    let llvm = Vendor::Apple.install(&prefix);
    let query = ["--targets-built", "--libs", "--system-libs", "--llvm"];
    let answer = run(product(query).arg(&prefix).env("VENDOR_EDITION", "full")).success();
    assert_eq!(
        answer,
        "X86\n-lLLVMX86Info -lLLVMCore -lLLVMSupport\n-lz -lzstd -framework CoreFoundation"
    );
    assert!(
        llvm.answer("--cflags")
            .ends_with("-D__STDC_LIMIT_MACROS -DVENDOR_SMALL=1")
    );
    let names = llvm.stand_in("--components").success();
    assert_eq!(
        names,
        "all all-targets core engine native nativecodegen support x86 x86info"
    );
    assert_eq!(
        llvm.answer("--libs llvm-c spirvlib"),
        "-lLLVMSPIRVLib -lLLVMCore -lLLVMSupport -lLLVM-C"
    );

    write(prefix.join("share/extra.json"), "{}");
    let answer = llvm.answer("--targets-built --libs nvptx");
    assert_eq!(answer, "X86 NVPTX\n-lLLVMNVPTXInfo -lLLVMSupport");
    assert!(llvm.answer("--cflags").ends_with("LIMIT_MACROS"));
}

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
