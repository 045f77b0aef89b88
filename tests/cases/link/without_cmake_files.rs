//! Installations that have headers and libraries, and no CMake files.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use llvm_components_tests::{PROGRAMS, Real, assert_has, read, run, scratch, write};

/// A copy of `original` without `lib/cmake`, and with its own `llvm-config`.
fn bare(original: &Real, prefix: &Path) -> Real {
    let llvm = original.copy_to(prefix);
    fs::remove_dir_all(prefix.join("lib/cmake")).unwrap();
    fs::create_dir(prefix.join("bin")).unwrap();
    fs::copy(original.tool("llvm-config"), llvm.tool("llvm-config")).unwrap();
    llvm
}

#[test]
fn each_of_debians_releases_answers_as_its_llvm_config() {
    for original in &Real::packaged() {
        let (_folder, prefix) = scratch();
        let llvm = bare(original, &prefix);
        let facts = "--version --prefix --includedir --libdir --cmakedir --cxxflags --components \
                     --targets-built --host-target --build-mode --assertion-mode --has-rtti";
        for query in [
            &format!("{facts} --libs core"),
            "--link-static --libs --system-libs x86 nvptx orcjit passes option",
        ] {
            let words = |text: String| {
                text.split_whitespace()
                    .map(String::from)
                    .collect::<Vec<_>>()
            };
            let expected = words(llvm.llvm_config(query).success());
            assert_eq!(
                words(llvm.stand_in(query).success()),
                expected,
                "LLVM {}",
                llvm.major
            );
        }
    }
}

/// No catalog has this release, and its `LLVMRemarks` has a name that none has.
#[test]
fn the_symbols_give_a_line_for_what_no_catalog_knows() {
    let (original, (_folder, folder)) = (Real::newest(), scratch());
    let llvm = bare(&original, &folder.join("llvm"));
    let lib = llvm.prefix.join("lib");
    fs::rename(lib.join("libLLVMRemarks.a"), lib.join("libLLVMNotes.a")).unwrap();
    let headers = llvm.prefix.join("include/llvm");
    fs::remove_file(&headers).unwrap();
    let mut copy = Command::new("cp");
    run(copy
        .arg("-rL")
        .arg(original.prefix.join("include/llvm"))
        .arg(&headers))
    .success();
    let config = read(headers.join("Config/llvm-config.h"));
    let line = "#define LLVM_VERSION_STRING \"99.0.0git\"\r\n";
    write(
        headers.join("Config/llvm-config.h"),
        format!("\u{feff}{line}{config}"),
    );

    let libraries = BTreeSet::from_iter(llvm.ask("--libs core").words());
    assert!(libraries.contains("-lLLVMNotes") && !libraries.contains("-lLLVMRemarks"));
    let program = &PROGRAMS[0];
    let object = original.compile(program.file, "", &folder);
    let line = llvm
        .ask("--quote-paths --ldflags --libs --system-libs core")
        .words();
    run(Command::new("c++")
        .arg(&object)
        .args(line)
        .arg("-o")
        .arg(folder.join("a")))
    .success();
    assert!(
        run(&mut Command::new(folder.join("a")))
            .success()
            .contains(program.output)
    );
}

#[test]
fn a_config_header_that_only_includes_the_real_one_will_do() {
    let (original, (_folder, prefix)) = (Real::newest(), scratch());
    let llvm = bare(&original, &prefix);
    llvm.remove_libraries(|name| name.ends_with(".a"));
    let headers = prefix.join("include/llvm");
    fs::remove_file(&headers).unwrap();
    fs::create_dir(&headers).unwrap();
    let mut copy = Command::new("cp");
    copy.arg("-rL")
        .arg(original.prefix.join("include/llvm/Config"));
    run(copy.arg(&headers)).success();
    let config = headers.join("Config/llvm-config.h");
    fs::rename(&config, config.with_file_name("llvm-config-64.h")).unwrap();
    write(
        config,
        "#if __WORDSIZE == 32\n#include \"llvm-config-32.h\"\n#else\n#include \"llvm-config-64.h\"\n#endif\n",
    );
    let query = "--llvm-version --host-target";
    assert_eq!(llvm.answer(query), original.answer(query));
}

#[test]
fn cmakedir_has_a_warning_except_from_the_stand_in() {
    let (_folder, prefix) = scratch();
    let llvm = bare(&Real::newest(), &prefix);
    llvm.remove_libraries(|name| name.ends_with(".a"));
    let (own, stand_in) = (llvm.ask("--cmakedir"), llvm.stand_in("--cmakedir"));
    assert_eq!(own.success(), stand_in.success());
    assert_has(&own.stderr, &["no CMake files"]);
    assert_eq!(stand_in.stderr, "");
}

#[test]
fn libllvm_alone_will_do_and_a_shim_finds_it_again() {
    let (_folder, folder) = scratch();
    let llvm = bare(&Real::newest(), &folder.join("llvm"));
    llvm.remove_libraries(|name| name.ends_with(".a"));
    fs::remove_dir_all(llvm.prefix.join("bin")).unwrap();
    let libllvm = format!("-lLLVM-{}", llvm.major);
    assert_eq!(
        llvm.answer("--has-rtti --libs x86"),
        format!("YES\n{libllvm}")
    );
    llvm.ask("--build-mode")
        .refusal(&["no CMake files", "build type"]);
    llvm.ask("--libs clangAST")
        .refusal(&["CMake files of Clang"]);

    let shim = llvm.shim(&folder.join("shim"));
    assert_eq!(
        run(Command::new(&shim).args(["--libs", "core"])).success(),
        libllvm
    );
    let through_shim = Real {
        prefix: folder.join("shim"),
        ..llvm.clone()
    };
    assert_eq!(Path::new(&through_shim.answer("--prefix")), llvm.prefix);
}
