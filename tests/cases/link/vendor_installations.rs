//! Installations for Windows and macOS that real CMake wrote, with what vendors add to them.

use std::path::Path;
use std::process::Command;

use llvm_components_build::Link;
use llvm_components_tests::{
    Real, Sample, Vendor, fixture, product, run, run_with_input, scratch, write,
};

const PROGRAM: &str = "#include \"llvm.h\"\n\
    int main() { llvm::Box<int> box; llvm::Module module(box); box.open(1); }\n\
    void other(llvm::Box<llvm::Module> &box) { box.open(2); }";

/// Compiles `source`, and links it with lld and these flags. It returns the linker's log.
fn link(vendor: Vendor, folder: &Path, source: &str, flags: &[String]) -> String {
    let tools = Real::newest();
    write(folder.join("main.cpp"), source);
    let mut clang = Command::new(tools.tool("clang++"));
    clang.args([
        "-c",
        "main.cpp",
        "-o",
        "main.o",
        "-target",
        vendor.triple(),
        "-I",
    ]);
    clang
        .arg(fixture("vendor-llvm"))
        .args(shlex::split(vendor.compile_flags()).unwrap());
    run(clang.current_dir(folder)).success();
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
    let mut linker = Command::new(tools.tool(linker));
    run(linker
        .args(arguments.split(' '))
        .args(flags)
        .current_dir(folder))
    .stderr
}

fn needs(llvm: &Real, log: &str) -> llvm_components_tests::Outcome {
    run_with_input(product(["needs", "--llvm"]).arg(&llvm.prefix), log)
}

#[test]
fn a_real_linkers_log_gives_the_names_that_link() {
    for vendor in [Vendor::Msvc, Vendor::Apple] {
        let (_folder, folder) = scratch();
        let llvm = vendor.install(&folder.join("llvm"));
        assert_eq!(llvm.ask("doctor").success(), "");
        let log = link(vendor, &folder, PROGRAM, &[]);
        assert_eq!(needs(&llvm, &log).success(), "core", "{log}");
        let object = folder.join("main.o");
        assert_eq!(
            run(product(["needs", "--llvm"]).arg(&llvm.prefix).arg(object)).success(),
            "core"
        );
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
        llvm.ask("--c-runtime --system-libs core").success(),
        "/MD\nzlibstatic.lib zstd_static.lib psapi.lib delayimp.lib \
         -delayload:shell32.dll -delayload:ole32.dll"
    );
    for name in ["zlibstatic.lib", "zlib"] {
        let chain = llvm.ask(&format!("why {name} core")).success();
        assert_eq!(chain, "core: LLVMCore -> LLVMSupport -> zlibstatic.lib");
    }
    let code = llvm.ask("cmake core").success();
    assert!(code.contains("set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreadedDLL)"));
    assert!(code.contains("\"LINKER:-delayload:ole32.dll\""), "{code}");
    write(folder.join("own.pc"), llvm.ask("pkg-config core").success());
    let mut pkg_config = Command::new("pkg-config");
    pkg_config.args(["--msvc-syntax", "--libs", "own"]);
    let line = run(pkg_config.env("PKG_CONFIG_PATH", &folder)).success();
    assert!(
        line.contains(" LLVMCore.lib LLVMSupport.lib zlibstatic.lib"),
        "{line}"
    );
    assert!(llvm.ask("catalog").success().contains("\"zlibstatic\""));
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
fn the_edition_follows_from_the_files_and_not_from_the_environment() {
    let (_folder, prefix) = scratch();
    let llvm = Vendor::Apple.install(&prefix);
    let query = ["--targets-built", "--libs", "--system-libs", "--llvm"];
    let answer = run(product(query).arg(&prefix).env("VENDOR_EDITION", "full")).success();
    assert_eq!(
        answer,
        "X86\n-lLLVMX86Info -lLLVMCore -lLLVMSupport\n-lz -lzstd -framework CoreFoundation"
    );
    assert!(
        llvm.ask("--cflags")
            .success()
            .ends_with("-D__STDC_LIMIT_MACROS -DVENDOR_SMALL=1")
    );
    let names = llvm.stand_in("--components").success();
    assert_eq!(
        names,
        "all all-targets core engine native nativecodegen support x86 x86info"
    );
    assert_eq!(
        llvm.ask("--libs llvm-c spirvlib").success(),
        "-lLLVMSPIRVLib -lLLVMCore -lLLVMSupport -lLLVM-C"
    );

    write(prefix.join("share/extra.json"), "{}");
    let answer = llvm.ask("--targets-built --libs nvptx").success();
    assert_eq!(answer, "X86 NVPTX\n-lLLVMNVPTXInfo -lLLVMSupport");
    assert!(llvm.ask("--cflags").success().ends_with("LIMIT_MACROS"));
}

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

fn directives(llvm: &Real, target: &str, features: &str) -> Result<String, String> {
    let environment = |name: &str| match name {
        "TARGET" | "HOST" => Some(target.into()),
        "CARGO_CFG_TARGET_FEATURE" => Some(features.into()),
        "LLVM_COMPONENTS_PREFIX" => Some(llvm.prefix.clone().into()),
        _ => None,
    };
    let linked = Link::new(["core"])
        .probe(environment)
        .map_err(|error| error.to_string())?;
    let lines = linked.directives.iter().map(ToString::to_string);
    let values = lines.filter_map(|line| {
        let value = line.strip_prefix("cargo::rustc-link-lib=");
        Some(
            value
                .or(line.strip_prefix("cargo::rustc-link-arg="))?
                .to_owned(),
        )
    });
    Ok(values.collect::<Vec<_>>().join(" "))
}

#[test]
fn a_build_script_emits_what_rustc_needs_for_each() {
    let (_folder, folder) = scratch();
    let msvc = "x86_64-pc-windows-msvc";
    let dynamic = Vendor::Msvc.install(&folder.join("dynamic"));
    assert_eq!(
        directives(&dynamic, msvc, "sse2").unwrap(),
        "static:-bundle=LLVMCore static:-bundle=LLVMSupport zlibstatic zstd_static psapi delayimp \
         -delayload:shell32.dll -delayload:ole32.dll"
    );
    assert!(
        directives(&dynamic, msvc, "crt-static,sse2")
            .unwrap_err()
            .contains("=-crt-static")
    );
    let whole = Vendor::MsvcStaticDebug.install(&folder.join("static"));
    assert!(
        directives(&whole, msvc, "")
            .unwrap_err()
            .contains("=+crt-static")
    );
    assert!(
        directives(&whole, msvc, "crt-static")
            .unwrap()
            .ends_with("libcmtd /NODEFAULTLIB:libcmt")
    );

    let apple = Vendor::Apple.install(&folder.join("apple"));
    let line = directives(&apple, "aarch64-apple-darwin", "").unwrap();
    assert!(
        line.contains("z zstd framework=CoreFoundation c++ -Wl,-rpath,"),
        "{line}"
    );
    // The archive is now needed by its path, which Apple's linker cannot search for.
    write(apple.prefix.join("lib/libzstd.dylib"), "");
    let line = directives(&apple, "aarch64-apple-darwin", "").unwrap();
    assert!(line.contains("z static:-bundle=zstd framework"), "{line}");
    for other in ["aarch64-apple-ios", "aarch64-unknown-linux-gnu"] {
        assert!(
            directives(&apple, other, "")
                .unwrap_err()
                .contains("it is built for")
        );
    }
    for other in ["x86_64-unknown-linux-ohos", "x86_64-unknown-linux-uclibc"] {
        assert!(
            directives(&Real::newest(), other, "")
                .unwrap_err()
                .contains("it is built for")
        );
    }
}
