//! Other ways to lay out and to build an LLVM, made by real CMake.

use std::fs;
use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Outcome, Real, fixture, product, run, scratch};

/// Builds the small LLVM in `folder/build`, and installs it in `folder/prefix`.
pub fn build_small_llvm(folder: &Path, options: &[&str]) {
    let cmake = |arguments: &[&str]| {
        run(Command::new("cmake").args(arguments).current_dir(folder)).success()
    };
    let source = fixture("small-llvm");
    cmake(
        &[
            &[
                "-GNinja",
                "-Bbuild",
                "-DCMAKE_BUILD_TYPE=Release",
                source.to_str().unwrap(),
            ],
            options,
        ]
        .concat(),
    );
    cmake(&["--build", "build"]);
    cmake(&[
        "--install",
        "build",
        "--prefix",
        folder.join("prefix").to_str().unwrap(),
    ]);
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
        build_small_llvm(&folder, &[option]);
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
    build_small_llvm(&folder, &[]);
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
    build_small_llvm(&folder, &[]);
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
    build_small_llvm(&folder, &["-DBUILD_SHARED_LIBS=ON"]);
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
        copy.ask("--libfiles demangle").success(),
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
    assert_eq!(
        copy.ask("--libs x86").success(),
        format!("-lLLVM-{}", copy.major)
    );
    assert_eq!(
        copy.ask("--libs").success(),
        format!("-lLLVM-{}", copy.major)
    );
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
    assert_eq!(
        copy.ask("--libs x86").success(),
        format!("-lLLVM-{}", copy.major)
    );
    copy.ask("--link-static --libs core")
        .refusal(&["libLLVMCore.a", "use --link-shared"]);
}

#[test]
fn libllvm_is_found_under_each_of_its_names() {
    let (_folder, folder) = scratch();
    let copy = Real::newest().copy_to(&folder);
    copy.remove_libraries(|name| name.starts_with("libLLVM-"));
    assert_eq!(copy.ask("--link-shared --libs").success(), "-lLLVM");
    copy.remove_libraries(|name| name == "libLLVM.so");
    assert!(
        copy.ask("--link-shared --libs")
            .success()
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
fn a_list_of_cmake_targets_can_be_pasted() {
    let llvm = Real::newest();
    assert_eq!(
        llvm.ask("--libs LLVMCore;LLVMX86CodeGen;LLVMipo").success(),
        llvm.ask("--libs core x86codegen ipo").success()
    );
    assert_eq!(
        llvm.ask("--libs LLVMCore;LLVM").success(),
        format!("-lLLVM-{}", llvm.major)
    );
    for names in ["LLVMX86", "core --optional LLVMX86"] {
        assert_eq!(
            llvm.ask(&format!("--libs {names}")).success(),
            llvm.ask(&format!("--libs {}", names.replace("LLVMX86", "x86")))
                .success()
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
