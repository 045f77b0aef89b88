//! Queries, compared with `llvm-config` and CMake.

use std::collections::BTreeSet;

use llvm_components_tests::{Real, Sample, product, read, run, scratch, tool, write};
use serde_json::json;

#[test]
fn the_main_query_prints_what_llvm_config_does() {
    for llvm in Real::all() {
        let expected = llvm.llvm_config("--link-static --libs x86 nvptx").stdout;
        let ours = llvm.ask("--libs x86 nvptx");
        assert_eq!((&ours.stdout, &*ours.stderr), (&expected, ""), "{llvm:?}");
    }
}

#[test]
#[cfg_attr(not(any(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 or 22")]
fn an_embedded_catalog_answers_as_its_releases_llvm_config() {
    for llvm in Real::all()
        .iter()
        .filter(|llvm| (13..=22).contains(&llvm.major))
    {
        let expected = llvm.llvm_config("--link-static --libs x86 nvptx").stdout;
        let query = format!("--release {} --libs x86 nvptx", llvm.major);
        assert_eq!(
            run(&mut product(query.split(' '))).stdout,
            expected,
            "{llvm:?}"
        );
    }
}

#[test]
fn other_queries_print_the_words_that_llvm_config_does() {
    let simple = "--prefix --bindir --includedir --libdir --cmakedir --obj-root --cppflags --cflags --cxxflags --ldflags \
        --components --targets-built --host-target --build-mode --assertion-mode --build-system --has-rtti";
    for llvm in Real::all() {
        for query in [
            simple,
            "--link-static --libs all-targets native nativecodegen",
            "--link-static --libs --libnames OrcJIT Passes",
            "--libfiles --link-static --libdir amdgpu",
            "--link-static --link-shared --libs --system-libs x86",
            "--link-shared --libfiles",
        ] {
            let lines = |text: String| {
                text.lines()
                    .map(|line| shlex::split(line).unwrap())
                    .collect::<Vec<_>>()
            };
            assert_eq!(
                lines(llvm.answer(query)),
                lines(llvm.llvm_config(query).success()),
                "{llvm:?} {query}"
            );
        }
    }
}

#[test]
fn the_unexpanded_mapping_is_cmakes() {
    let llvm = Real::newest();
    let (_folder, folder) = scratch();
    let script = r#"cmake_minimum_required(VERSION 3.20)
project(Mapping C)
find_package(LLVM REQUIRED CONFIG)
set(names ${LLVM_AVAILABLE_LIBS})
list(FILTER names INCLUDE REGEX "^LLVM.")
list(TRANSFORM names REPLACE "^LLVM" "")
foreach(name ${names} ${LLVM_TARGETS_TO_BUILD} native nativecodegen backend
    AllTargetsCodeGens AllTargetsAsmParsers AllTargetsDescs AllTargetsDisassemblers AllTargetsInfos)
  llvm_map_components_to_libnames(libraries ${name})
  file(APPEND "${CMAKE_BINARY_DIR}/mapping" "${name}=${libraries}\n")
endforeach()
"#;
    write(folder.join("CMakeLists.txt"), script);
    let package = format!("-DLLVM_DIR={}/lib/cmake/llvm", llvm.prefix.display());
    run(tool("cmake", &folder, "-S. -Bbuild").arg(package)).success();

    let mapping = read(folder.join("build/mapping"));
    assert!(mapping.lines().count() > 150);
    for (name, expected) in mapping.lines().filter_map(|line| line.split_once('=')) {
        let ours = llvm.ask(&format!("--no-deps --libs {name}")).words();
        // As in `llvm-config`, a target's group has its TargetMCA too.
        let ours = ours
            .iter()
            .map(|flag| &flag[2..])
            .filter(|library| !library.ends_with("TargetMCA") || library.ends_with(name));
        let expected: BTreeSet<&str> = expected.split_terminator(';').collect();
        assert_eq!(ours.collect::<BTreeSet<_>>(), expected, "{name}");
    }
}

#[test]
fn system_libraries_are_those_of_the_closure() {
    let llvm = Real::newest();
    let has = |component: &str, flag: &str| {
        llvm.ask(&format!("--system-libs {component}"))
            .words()
            .contains(&flag.into())
    };
    assert!(has("interpreter", "-lffi") && !has("core", "-lffi"));
    assert!(has("windowsmanifest", "-lxml2") && !has("core", "-lxml2"));
    assert_eq!(llvm.answer("--system-libs demangle"), "");
}

#[test]
fn json_has_words_as_arrays_and_names_the_llvm() {
    let llvm = Real::newest();
    let answer = llvm
        .ask("--format json --libs --has-rtti --libdir option --optional csky")
        .json();
    assert_eq!(
        answer["libs"],
        json!(["-lLLVMOption", "-lLLVMSupport", "-lLLVMDemangle"])
    );
    assert_eq!(
        (&answer["has_rtti"], &answer["libdir"]),
        (&json!(true), &json!(llvm.prefix.join("lib")))
    );
    assert_eq!(
        answer["skipped"],
        json!([{ "name": "csky", "reason": "its target was not built" }])
    );
    assert_eq!(
        (&answer["llvm"]["source"], &answer["llvm"]["prefix"]),
        (&json!("installation"), &json!(llvm.prefix))
    );
    assert_eq!(
        llvm.ask("--format json option").json()["libs"],
        answer["libs"]
    );
}

#[test]
fn a_chain_of_100_000_libraries_resolves() {
    let (_folder, prefix) = scratch();
    Sample::chain(&prefix, 100_000);
    let expected = (0..100_000)
        .map(|index| format!("-lLLVMChain{index} "))
        .collect::<String>()
        + "-lLLVMSupport";
    assert!(run(product(["--libs", "chain0", "--llvm"]).arg(&prefix)).success() == expected);
}
