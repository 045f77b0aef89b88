//! Where packages are found and how their files are read, on small packages of our own.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use llvm_components_tests::{Real, Sample, assert_has, product, read, run, scratch, shell, write};

/// Each library has its link list. Its archive is empty.
fn install(prefix: &Path, name: &str, version: &str, libraries: &[(&str, &str)]) {
    let folder = prefix.join("lib/cmake").join(name.to_lowercase());
    let upper = name.to_uppercase();
    let names: Vec<&str> = libraries.iter().map(|(library, _)| *library).collect();
    let config = format!(
        "set(LLVM_VERSION {version})\nfind_package(LLVM ${{LLVM_VERSION}} EXACT REQUIRED CONFIG)\n\
         set({upper}_INCLUDE_DIRS \"${{CMAKE_CURRENT_LIST_DIR}}/headers\")\n\
         set_property(GLOBAL PROPERTY {upper}_DIALECT_LIBS \"{};Uninstalled\")\n\
         include(\"${{CMAKE_CURRENT_LIST_DIR}}/{name}Targets.cmake\")\n",
        names[0]
    );
    let mut targets = String::from("set(CMAKE_IMPORT_FILE_VERSION 1)\n");
    for (library, links) in libraries {
        targets += &format!("add_library({library} STATIC IMPORTED)\n");
        targets += &format!(
            "set_target_properties({library} PROPERTIES INTERFACE_LINK_LIBRARIES \"{links}\")\n"
        );
        write(prefix.join(format!("lib/lib{library}.a")), "");
    }
    write(folder.join(format!("{name}Config.cmake")), config);
    write(
        folder.join(format!("{name}Targets.cmake")),
        targets + "set(CMAKE_IMPORT_FILE_VERSION)\n",
    );
}

const MLIR: [(&str, &str); 2] = [("MLIRArith", "MLIRIR"), ("MLIRIR", "LLVMSupport")];

fn with_mlir(prefix: &Path) -> Real {
    install(prefix, "MLIR", "19.1.7", &MLIR);
    Sample::default().installed(prefix)
}

#[test]
fn another_projects_package_needs_no_code_and_may_build_on_a_third() {
    let (_folder, prefix) = scratch();
    let llvm = with_mlir(&prefix);
    let libraries = [
        ("WeaveOps", "LoomCore;MLIRArith"),
        ("LoomCore", "LLVMCore;z"),
    ];
    install(&prefix, "Weave", "19.1.7", &libraries);
    let line = "-lWeaveOps -lMLIRArith -lMLIRIR -lLoomCore -lLLVMCore -lLLVMSupport\n-lz -lm";
    for name in ["weaveops", "weave-dialects"] {
        assert_eq!(llvm.answer(&format!("--libs --system-libs {name}")), line);
    }
    assert_eq!(llvm.answer("--no-deps --libs loomcore"), "-lLoomCore");
    let folders = llvm.ask("--includedirs --format json WeaveOps").json();
    let folders = folders["includedirs"].as_array().unwrap();
    assert_eq!(folders.len(), 3);
    assert!(folders[0].as_str().unwrap().ends_with("weave/headers"));
    assert_eq!(
        llvm.answer("packages weave"),
        "all-weave\nweave-dialects\nWeaveOps\nLoomCore"
    );

    fs::remove_dir_all(prefix.join("lib/cmake/mlir")).unwrap();
    llvm.ask("--libs WeaveOps")
        .refusal(&["MLIRArith needs MLIR", "libmlir-19-dev"]);
    assert_eq!(llvm.answer("--no-deps --libs LoomCore"), "-lLoomCore");
}

#[test]
fn a_package_is_read_only_when_a_name_needs_it() {
    let (_folder, prefix) = scratch();
    let llvm = with_mlir(&prefix);
    install(&prefix, "LLD", "19.1.7", &[("lldCommon", "LLVMSupport")]);
    write(
        prefix.join("lib/cmake/mlir/MLIRTargets.cmake"),
        "add_library(",
    );
    write(prefix.join("lib/cmake/other/OtherConfig.cmake"), "((");
    assert_eq!(llvm.answer("--libs lldCommon"), "-llldCommon -lLLVMSupport");
    llvm.ask("--libs cor").refusal(&["did you mean `core`"]);
    llvm.ask("--libs MLIRIR")
        .refusal(&["MLIRTargets.cmake:1: "]);
    let listed = llvm.ask("packages");
    assert!(listed.success().starts_with("LLD ") && listed.stderr.contains("MLIRTargets.cmake"));
    assert!(!listed.stderr.contains("Other"));
}

#[test]
fn a_name_that_is_not_there_gets_its_reason() {
    let (_folder, prefix) = scratch();
    let llvm = with_mlir(&prefix);
    llvm.ask("--libs clangAST")
        .refusal(&["libclang-19-dev", "clangdev"]);
    llvm.ask("--libs all-lld").refusal(&["liblld-19-dev"]);
    llvm.ask("--resource-dir").refusal(&["libclang-19-dev"]);
    llvm.ask("--libs core --optional MLIRArit")
        .refusal(&["did you mean `MLIRArith`"]);
    let outcome = llvm.ask("--libs support --optional lldELF,MLIRNewerDialect");
    assert_eq!(outcome.success(), "-lLLVMSupport");
    assert_has(&outcome.stderr, &["lldELF (its package is not installed)"]);
}

#[test]
fn another_version_is_an_error_that_names_both_unless_the_right_one_is_found_too() {
    let (_folder, folder) = scratch();
    let llvm = Sample::default().installed(&folder.join("llvm"));
    install(&llvm.prefix, "MLIR", "19.1.6", &MLIR);
    llvm.ask("--libs MLIRIR")
        .refusal(&["19.1.6", "19.1.7", "MLIRConfig.cmake"]);
    let report = llvm.ask("doctor").stdout;
    assert_has(&report, &["warning: the MLIR of"]);

    let right = folder.join("right");
    install(&right, "MLIR", "19.1.7", &MLIR);
    let query = || {
        let mut command = product(["--quote-paths", "--libs", "MLIRIR", "--llvm"]);
        command.arg(&llvm.prefix);
        command
    };
    let expected = [
        &*right.join("lib/libMLIRIR.a").to_string_lossy(),
        "-lLLVMSupport",
    ]
    .map(String::from);
    assert_eq!(
        run(query().arg("--package-prefix").arg(&right)).words(),
        expected
    );
    for variable in ["LLVM_COMPONENTS_PACKAGE_PATH", "CMAKE_PREFIX_PATH"] {
        assert_eq!(run(query().env(variable, &right)).words(), expected);
    }
    run(query().arg("--package-prefix").arg(&folder)).refusal(&["has no CMake package"]);
}

#[test]
fn homebrews_and_nixs_layouts() {
    let (_folder, folder) = scratch();
    let llvm = Sample::default().installed(&folder.join("Cellar/llvm/19.1.7"));
    let cellar = folder.join("Cellar/lld@19/19.1.7");
    install(&cellar, "LLD", "19.1.7", &[("lldCommon", "LLVMSupport")]);
    fs::create_dir(folder.join("opt")).unwrap();
    symlink("../Cellar/lld@19/19.1.7", folder.join("opt/lld@19")).unwrap();
    let first_file = || llvm.ask("--quote-paths --libs lldCommon").words().remove(0);
    assert_eq!(Path::new(&first_file()), cellar.join("lib/liblldCommon.a"));

    // Nix keeps the libraries in another prefix than the CMake files.
    let elsewhere = folder.join("lld-lib/liblldCommon.a");
    write(&elsewhere, "");
    fs::remove_file(cellar.join("lib/liblldCommon.a")).unwrap();
    write(
        cellar.join("lib/cmake/lld/LLDTargets-release.cmake"),
        format!(
            "set_target_properties(lldCommon PROPERTIES IMPORTED_LOCATION_RELEASE {elsewhere:?})"
        ),
    );
    assert_eq!(Path::new(&first_file()), elsewhere);
}

#[test]
fn a_sysroot_has_its_own_packages_and_none_of_this_machines() {
    let (_folder, sysroot) = scratch();
    with_mlir(&sysroot.join("usr/lib/llvm-19"));
    install(
        &sysroot.join("opt/lld"),
        "LLD",
        "19.1.7",
        &[("lldCommon", "LLVMSupport")],
    );
    let ask = |query: &str| {
        let mut command = product(query.split(' '));
        command.env("CMAKE_PREFIX_PATH", Real::family().prefix);
        run(command.args(["--quote-paths", "--sysroot"]).arg(&sysroot))
    };
    assert_eq!(ask("--libs MLIRIR").success(), "-lMLIRIR -lLLVMSupport");
    ask("--libs lldCommon").refusal(&["not installed"]);
    let words = ask("--package-prefix /opt/lld --libs lldCommon").words();
    assert_eq!(
        Path::new(&words[0]),
        sysroot.join("opt/lld/lib/liblldCommon.a")
    );
}

#[test]
fn a_real_package_file_that_is_cut_anywhere_is_named_or_gives_the_whole_answer() {
    let (_folder, prefix) = scratch();
    let llvm = Real::family().copy_to(&prefix);
    llvm.copy_package(&Real::family(), "lld");
    let whole_answer = llvm.answer("--libs lld-drivers");
    for name in ["LLDConfig.cmake", "LLDTargets.cmake"] {
        let file = prefix.join("lib/cmake/lld").join(name);
        let text = read(&file);
        for length in (0..text.len()).step_by(text.len() / 60) {
            write(&file, &text[..length]);
            let outcome = llvm.ask("--libs lld-drivers");
            if outcome.status == Some(0) {
                assert_eq!(outcome.success(), whole_answer);
            } else {
                outcome.refusal(&[name]);
            }
        }
        write(&file, format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert_eq!(llvm.answer("--libs lld-drivers"), whole_answer);
    }
}

#[test]
fn a_recipes_components_may_be_a_packages() {
    let (_folder, folder) = scratch();
    let llvm = with_mlir(&folder.join("llvm"));
    write(
        folder.join("llvm-components.toml"),
        "format = 1\n[library.line]\ncomponents = ['MLIRIR']\nsources = ['llvm-components.toml']\n\
         output = 'line'\n\
         steps = [{ step = 'command', run = ['echo', '{link.include-folders}', '{link.libraries}', '{output}'] }]\n",
    );
    let mut command = product(["build", "--dry-run", "--verbose", "--llvm"]);
    let outcome = run(command.arg(&llvm.prefix).current_dir(&folder));
    let plan = outcome.success() + &outcome.stderr;
    assert_has(&plan, &["mlir/headers", "libMLIRIR.a"]);
}

/// The package has only its umbrella, as on Fedora.
fn install_umbrella(prefix: &Path, name: &str, umbrella: &str) {
    install(prefix, name, "19.1.7", &[(umbrella, "")]);
    let targets = prefix.join(format!(
        "lib/cmake/{}/{name}Targets.cmake",
        name.to_lowercase()
    ));
    let text = read(&targets);
    write(targets, text.replace("STATIC", "SHARED"));
    let archive = prefix.join(format!("lib/lib{umbrella}.a"));
    fs::rename(&archive, archive.with_extension("so")).unwrap();
}

#[test]
fn an_umbrella_that_is_alone_serves_each_name_and_group() {
    let (_folder, prefix) = scratch();
    install_umbrella(&prefix, "Clang", "clang-cpp");
    install_umbrella(&prefix, "MLIR", "MLIR");
    let llvm = Sample::default().installed(&prefix);
    for (names, umbrella) in [
        ("clangBasic clangTooling", "-lclang-cpp"),
        ("all-clang", "-lclang-cpp"),
        ("clangOfALaterRelease", "-lclang-cpp"),
        ("MLIRIR mlir-conversions", "-lMLIR"),
        ("all-mlir", "-lMLIR"),
        ("MLIRExecutionEngineUtils", "-lMLIR"),
    ] {
        assert_eq!(llvm.answer(&format!("--libs {names}")), umbrella);
    }
    llvm.ask("--libs clangBasik")
        .refusal(&["did you mean `clangBasic`"]);
    for name in [
        "clangTidy",
        "MLIRCAPIIR",
        "MLIRJitRunner",
        "MLIRSparseTensorRuntime",
        "MLIRMeshTest",
    ] {
        llvm.ask(&format!("--libs {name}"))
            .refusal(&["does not hold"]);
    }
}

#[test]
fn archives_in_another_prefix_are_found_unless_that_is_another_installation() {
    let (_folder, folder) = scratch();
    let llvm = Sample::default().installed(&folder.join("llvm"));
    let (dev, out, other) = (folder.join("dev"), folder.join("out"), folder.join("other"));
    install(&dev, "MLIR", "19.1.7", &MLIR);
    install(&other, "MLIR", "22.1.0", &MLIR);
    fs::create_dir_all(out.join("lib")).unwrap();
    for (name, _) in MLIR {
        let archive = format!("lib/lib{name}.a");
        fs::rename(dev.join(&archive), out.join(&archive)).unwrap();
    }
    let ask = |prefixes: &[&Path]| {
        let mut command = product(["--quote-paths", "--libfiles", "MLIRIR", "--llvm"]);
        let list = std::env::join_paths(prefixes).unwrap();
        run(command.arg(&llvm.prefix).env("CMAKE_PREFIX_PATH", list))
    };
    assert_eq!(
        Path::new(&ask(&[&dev, &other, &out]).words()[0]),
        out.join("lib/libMLIRIR.a")
    );
    ask(&[&dev, &other]).refusal(&["libMLIRIR.a"]);
}

#[test]
fn a_relative_prefix_gives_absolute_paths() {
    let (_folder, folder) = scratch();
    let llvm = Sample::default().installed(&folder.join("llvm"));
    install_umbrella(&folder.join("dev"), "MLIR", "MLIR");
    let lib = folder.join("out/lib");
    fs::create_dir_all(&lib).unwrap();
    fs::rename(folder.join("dev/lib/libMLIR.so"), lib.join("libMLIR.so")).unwrap();
    let mut command = product(["--quote-paths", "--ldflags", "--libs", "MLIRIR", "--llvm"]);
    command.arg(&llvm.prefix).current_dir(&folder);
    command.args(["--package-prefix", "dev", "--package-prefix", "out"]);
    let flags = run(&mut command).words();
    let lib = lib.display();
    for flag in [format!("-Wl,-rpath,{lib}"), format!("{lib}/libMLIR.so")] {
        assert!(flags.contains(&flag), "{flags:?}");
    }
}

#[test]
fn a_runtime_beside_a_distributions_llvm_gives_no_run_path() {
    let (_folder, sysroot) = scratch();
    let prefix = sysroot.join("usr/lib/llvm-19");
    with_mlir(&prefix);
    write(prefix.join("lib/libc++.so"), "");
    let mut command = product(["--quote-paths", "--ldflags", "MLIRIR", "--sysroot"]);
    assert_eq!(
        run(command.arg(&sysroot)).words(),
        [format!("-L{}/lib", prefix.display())]
    );
}

#[test]
fn needs_finds_the_c_symbols_of_any_package_and_knows_a_program_from_a_plugin() {
    let (_folder, folder) = scratch();
    let llvm = Real::newest().copy_to(&folder);
    let version = llvm.answer("--llvm-version");
    install(
        &folder,
        "Flang",
        &version,
        &[("FortranRuntime", "LLVMSupport")],
    );
    install(&folder, "Weave", &version, &[("WeaveC", "LLVMSupport")]);
    write(folder.join("fortran.c"), "void _FortranAStop(void) {}");
    write(folder.join("weave.c"), "void shuttle(void) {}");
    write(
        folder.join("tool.c"),
        "void _FortranAStop(void), shuttle(void); void llvmGetPassPluginInfo(void) {}\n\
         int main(void) { _FortranAStop(); shuttle(); }",
    );
    let script = "cc -c *.c; rm lib/libFortranRuntime.a lib/libWeaveC.a\n\
                  ar rcs lib/libFortranRuntime.a fortran.o; ar rcs lib/libWeaveC.a weave.o";
    shell(&folder, script);
    let outcome = run(product(["needs", "--llvm"])
        .arg(&folder)
        .arg(folder.join("tool.o")));
    assert_eq!(
        (&*outcome.success(), &*outcome.stderr),
        ("FortranRuntime WeaveC", "")
    );
}
