//! Other ways to lay out and to build an LLVM, made by real CMake.

use std::fs;
use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Outcome, Real, Sample, fixture, product, run, scratch, shell, tool};

/// Builds the small LLVM in `folder/build`, and installs it in `folder/prefix`.
fn build_small_llvm(folder: &Path, options: &str) {
    let source = fixture("small-llvm");
    let configure = format!("-GNinja -Bbuild -DCMAKE_BUILD_TYPE=Release {options}");
    run(tool("cmake", folder, &configure).arg(source)).success();
    shell(
        folder,
        "cmake --build build; cmake --install build --prefix \"$PWD/prefix\"",
    );
}

fn ask(llvm: &Path, arguments: &str) -> Outcome {
    run(product(arguments.split(' '))
        .args(["--quote-paths", "--llvm"])
        .arg(llvm))
}

#[track_caller]
fn check_links(llvm: &Path, mode: &str) {
    let program = llvm.join("user");
    let line = ask(llvm, &format!("{mode} --ldflags --libs --system-libs x86")).words();
    run(Command::new("cc")
        .arg("-fuse-ld=bfd")
        .arg(fixture("small-llvm/user.c"))
        .args(line)
        .arg("-o")
        .arg(&program))
    .success();
    assert_eq!(
        run(Command::new(program).env("LD_LIBRARY_PATH", &ask(llvm, "--libdir").words()[0]))
            .success(),
        "20 42"
    );
}

#[test]
fn lib64_and_share_llvm_are_read() {
    for (option, lib) in [
        ("-DLIBDIR=lib64", "lib64"),
        ("-DPACKAGE_DIR=share/llvm", "lib"),
    ] {
        let (_folder, folder) = scratch();
        build_small_llvm(&folder, option);
        let prefix = folder.join("prefix");
        assert_eq!(
            ask(&prefix, "--prefix --libdir").words(),
            [&prefix, &prefix.join(lib)].map(|path| path.display().to_string())
        );
        check_links(&prefix, "--link-static");
    }
}

#[test]
fn a_build_tree_is_read_in_place_and_after_a_move() {
    let (_folder, folder) = scratch();
    build_small_llvm(&folder, "");
    check_links(&folder.join("build"), "--link-static");
    let moved = folder.join("moved");
    fs::rename(folder.join("build"), &moved).unwrap();
    check_links(&moved, "--link-static");
    let includes = [fixture("small-llvm/include"), moved.join("include")]
        .map(|path| format!("-I{}", path.display()));
    assert_eq!(ask(&moved, "--cppflags").words(), includes);
}

#[test]
fn a_partial_libllvm_is_followed_by_the_archives_of_the_rest() {
    let (_folder, folder) = scratch();
    build_small_llvm(&folder, "");
    let prefix = folder.join("prefix");
    assert_eq!(
        ask(&prefix, "--link-shared --libs core").success(),
        "-lLLVM"
    );
    assert_eq!(
        ask(&prefix, "--link-shared --libs x86").success(),
        "-lLLVM -lLLVMX86CodeGen -lLLVMX86Info"
    );
    check_links(&prefix, "--link-shared");
}

#[test]
fn a_shared_library_for_each_component_links() {
    let (_folder, folder) = scratch();
    build_small_llvm(&folder, "-DBUILD_SHARED_LIBS=ON");
    let prefix = folder.join("prefix");
    assert_eq!(
        ask(&prefix, "--libnames --shared-mode core").success(),
        "shared\nlibLLVMCore.so libLLVMSupport.so"
    );
    check_links(&prefix, "--ignore-libllvm");
    ask(&prefix, "--link-static --libs core").refusal(&["libLLVMCore.a", "--link-shared"]);
}

#[test]
fn package_files_that_a_packager_moved_still_lead_to_the_prefix() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder.join("prefix"));
    fs::create_dir(copy.prefix.join("share")).unwrap();
    fs::rename(
        copy.prefix.join("lib/cmake/llvm"),
        copy.prefix.join("share/llvm"),
    )
    .unwrap();
    assert_eq!(
        copy.answer("--libfiles demangle"),
        copy.prefix.join("lib/libLLVMDemangle.a").to_str().unwrap()
    );
}

#[test]
fn without_archives_the_default_is_libllvm() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    copy.remove_libraries(|name| {
        name.ends_with(".a") && !["libLLVMSupport.a", "libLLVMDemangle.a"].contains(&name)
    });
    assert_eq!(copy.answer("--libs x86"), format!("-lLLVM-{}", copy.major));
    assert_eq!(copy.answer("--libs"), format!("-lLLVM-{}", copy.major));
    copy.ask("--link-static --libs")
        .refusal(&["more", "use --link-shared"]);
}

#[test]
fn libraries_that_a_distribution_does_not_export_come_from_libllvm() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    copy.edit("LLVMExports.cmake", |_| {
        "add_library(LLVMDemangle STATIC IMPORTED)\nadd_library(LLVM SHARED IMPORTED)\n".into()
    });
    assert_eq!(copy.answer("--libs x86"), format!("-lLLVM-{}", copy.major));
    copy.ask("--link-static --libs core")
        .refusal(&["libLLVMCore.a", "use --link-shared"]);
}

#[test]
fn libllvm_is_found_under_each_of_its_names() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    copy.remove_libraries(|name| name.starts_with("libLLVM-"));
    assert_eq!(copy.answer("--link-shared --libs"), "-lLLVM");
    copy.remove_libraries(|name| name == "libLLVM.so");
    assert!(
        copy.answer("--link-shared --libs")
            .starts_with(folder.join("lib/libLLVM.so.").to_str().unwrap())
    );
    copy.remove_libraries(|name| name.starts_with("libLLVM."));
    copy.ask("--link-shared --libs")
        .refusal(&[&format!("libLLVM-{}.so", copy.major), "use --link-static"]);
}

#[test]
fn a_build_tree_that_is_not_built_names_the_targets_to_build() {
    let (_folder, folder) = scratch();
    let build = folder.join("build");
    let mut cmake = Command::new("cmake");
    run(cmake
        .args(["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-B"])
        .arg(&build)
        .arg(fixture("small-llvm")))
    .success();
    for mode in ["--link-static", "--link-shared"] {
        let outcome = ask(&build, &format!("{mode} --libs core"));
        outcome.refusal(&["--target LLVM"]);
        assert!(!outcome.stderr.contains("install"), "{outcome:?}");
        let start = outcome.stderr.find("cmake --build").unwrap();
        run(Command::new("sh").args(["-ec", &outcome.stderr[start..]])).success();
        ask(&build, &format!("{mode} --libs core")).success();
    }
    ask(&build, "--libs clangAST").refusal(&["LLVM_ENABLE_PROJECTS"]);
}

#[test]
fn the_prefix_of_a_split_llvm_is_the_one_with_its_headers() {
    let (_folder, folder) = scratch();
    let dev = Real::newest().copy_to(&folder.join("dev"));
    let (programs, libraries) = (folder.join("out"), Real::newest().prefix.join("lib"));
    fs::create_dir_all(programs.join("bin")).unwrap();
    dev.edit("LLVMConfig.cmake", |text| {
        format!(
            "{text}set(LLVM_INSTALL_PREFIX {programs:?})\nset(LLVM_LIBRARY_DIR {libraries:?})\n\
             set(LLVM_TOOLS_BINARY_DIR {:?})\n",
            programs.join("bin")
        )
    });
    let expected = [dev.prefix.clone(), programs.join("bin"), libraries];
    assert_eq!(
        ask(&dev.prefix, "--prefix --bindir --libdir").words(),
        expected.map(|path| path.display().to_string())
    );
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
        llvm.answer("--shared-mode --libs core diff"),
        "shared\n-lLLVM -lLLVMDiff"
    );
    llvm.ask("--link-static --libs diff")
        .refusal(&["libLLVMDiff.a is damaged"]);
    let line = Real::newest().answer("--link-static --libs debuginfod");
    assert!(
        line.contains("-lLLVMSupport") && !line.contains("-lLLVM-"),
        "{line}"
    );
    run(&mut product(
        "--release 22 --link-static --libs debuginfod".split(' '),
    ))
    .refusal(&["LLVMDebuginfod is built against libLLVM"]);
}
