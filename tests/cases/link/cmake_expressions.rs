//! Random conditions and generator expressions give what real CMake gives.

use std::process::Command;

use llvm_components_tests::{Sample, read, run, scratch, seeded, write};
use proptest::prelude::*;
use proptest::sample::select;

const VARIABLES: &str = r#"
set(yes ON)
set(nay OFF)
set(word native)
set(pointer word)
set(empty "")
set(version 19.1.7)
set(lost x-NOTFOUND)
set(many a;;native "" 7)
set(gone 1)
unset(gone)
list(APPEND grown b a b)
list(REMOVE_DUPLICATES grown)
list(PREPEND grown "")
list(REMOVE_ITEM grown a)
list(LENGTH many count)
list(FIND many native index)
string(TOUPPER ${word} loud)
string(REPLACE "." "" digits ${version})
option(chosen "" ON)
"#;

#[rustfmt::skip]
const OPERANDS: [&str; 38] = [
    "yes", "nay", "word", "pointer", "empty", "version", "lost", "many", "gone", "grown", "count",
    "index", "loud", "digits", "chosen", "unset", "native", "\"word\"", "\"${word}\"", "${pointer}",
    "\"\"", "\"$ENV{UNSET_HERE}\"", "\"${unset}\"", "0", "1", "7", "0.0", "19.1", "19.1.7.0", "20",
    "on", "\"True\"", "N", "ignore", "notfound", "[[word]]", "\"NOT\"", "NATIVE",
];

fn condition() -> impl Strategy<Value = String> {
    let operand = || select(&OPERANDS[..]);
    let relation = (
        select(&["", "STR", "VERSION_"][..]),
        select(&["EQUAL", "LESS", "GREATER_EQUAL"][..]),
    );
    let patterns = [
        "^nat",
        "^(native|all)$",
        "[0-9]+\\\\.1",
        "^$",
        "a{1}",
        "[^a-z]",
        "\\\\d",
        "[\\\\]",
        "e$|^O",
        "^.?a;",
    ];
    let test = prop_oneof![
        operand().prop_map(String::from),
        operand().prop_map(|one| format!("DEFINED {one}")),
        select(
            &[
                "EXISTS /usr",
                "EXISTS /no/such",
                "EXISTS \"\"",
                "IS_DIRECTORY /bin/sh",
                "IS_ABSOLUTE a"
            ][..]
        )
        .prop_map(String::from),
        (operand(), relation, operand())
            .prop_map(|(left, (kind, name), right)| format!("{left} {kind}{name} {right}")),
        (operand(), select(patterns.to_vec()))
            .prop_map(|(text, pattern)| format!("{text} MATCHES \"{pattern}\"")),
        (operand(), select(&["many", "grown", "unset"][..]))
            .prop_map(|(item, list)| format!("{item} IN_LIST {list}")),
    ];
    test.prop_recursive(3, 12, 4, move |inner| {
        prop_oneof![
            inner.clone().prop_map(|one| format!("NOT ({one})")),
            inner.clone().prop_map(|one| format!("({one})")),
            operand().prop_map(|one| format!("NOT {one} STREQUAL word")),
            (inner.clone(), select(&["AND", "OR"][..]), inner)
                .prop_map(|(left, joint, right)| format!("{left} {joint} {right}")),
        ]
    })
}

fn truth() -> impl Strategy<Value = String> {
    #[rustfmt::skip]
    let simple = select(&[
        "0", "1", "$<BOOL:>", "$<BOOL:off>", "$<BOOL:x-NOTFOUND>", "$<BOOL:z>", "$<CONFIG:release>",
        "$<CONFIG:Debug,MinSizeRel>", "$<PLATFORM_ID:Windows,Linux>", "$<PLATFORM_ID:Darwin>",
        "$<LINK_LANGUAGE:C>", "$<LINK_LANGUAGE:C,CXX>", "$<LINK_LANG_AND_ID:CXX,Clang,GNU>",
        "$<LINK_LANG_AND_ID:CXX,IntelLLVM>", "$<CXX_COMPILER_ID:GNU>", "$<STREQUAL:$<CONFIG>,Release>",
        "$<STREQUAL:$<UPPER_CASE:$<PLATFORM_ID>>,LINUX>", "$<EQUAL:2,02>", "$<VERSION_LESS:1.9,1.10>",
        "$<IN_LIST:b,a;b>", "$<TARGET_EXISTS:absent>",
    ][..]);
    simple
        .prop_map(String::from)
        .prop_recursive(2, 6, 3, |inner| {
            prop_oneof![
                inner.clone().prop_map(|one| format!("$<NOT:{one}>")),
                (
                    select(&["AND", "OR"][..]),
                    prop::collection::vec(inner, 1..4)
                )
                    .prop_map(|(name, all)| format!("$<{name}:{}>", all.join(","))),
            ]
        })
}

/// Each `@` stands for a number of its own.
fn link_list() -> impl Strategy<Value = String> {
    let item = select(&["name@", "-flag@", "-Wl$<COMMA>flag@", "$<LOWER_CASE:NAME@>"][..]);
    item.prop_map(String::from)
        .prop_recursive(3, 12, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 2..4).prop_map(|all| all.join(";")),
                (truth(), inner.clone()).prop_map(|(truth, list)| format!("$<{truth}:{list}>")),
                (truth(), inner.clone(), inner.clone())
                    .prop_map(|(truth, one, other)| format!("$<IF:{truth},{one},{other}>")),
                truth().prop_map(|truth| format!("$<{truth}:-Wl,>-start@")),
                inner.prop_map(|list| format!("$<LINK_ONLY:{list}>")),
            ]
        })
}

proptest! {
    #![proptest_config(seeded(2, 13))]

    #[test]
    fn conditions(conditions in prop::collection::vec(condition(), 600)) {
        let (_folder, prefix) = scratch();
        let mut script = format!("cmake_policy(VERSION 3.20){VARIABLES}set(LLVM_DEFINITIONS -DFIRST)\n");
        for (number, condition) in conditions.iter().enumerate() {
            script += &format!("if({condition})\nstring(APPEND LLVM_DEFINITIONS \" -D{number}\")\nendif()\n");
        }
        write(prefix.join("script.cmake"), format!("{script}message(\"${{LLVM_DEFINITIONS}}\")"));
        let of_cmake = run(Command::new("cmake").arg("-P").arg(prefix.join("script.cmake")));
        of_cmake.success();
        let llvm = Sample::default().installed(&prefix);
        llvm.edit("LLVMConfig.cmake", |text| text + &script);
        let flags = llvm.answer("--cflags");
        for (number, condition) in conditions.iter().enumerate() {
            let has = |text: &str| text.split_whitespace().any(|word| word == format!("-D{number}"));
            assert_eq!(has(&flags), has(&of_cmake.stderr), "{condition}");
        }
    }

    #[test]
    fn generator_expressions(lists in prop::collection::vec(link_list(), 150)) {
        let (_folder, folder) = scratch();
        let mut list = lists.join(";");
        for number in 0..list.matches('@').count() {
            list = list.replacen('@', &number.to_string(), 1);
        }
        write(folder.join("main.cpp"), "");
        write(folder.join("CMakeLists.txt"), format!(
            "cmake_minimum_required(VERSION 3.20)\nproject(links CXX)\nadd_library(all_of INTERFACE IMPORTED)\n\
             set_property(TARGET all_of PROPERTY INTERFACE_LINK_LIBRARIES \"{list}\")\n\
             add_executable(main main.cpp)\ntarget_link_libraries(main all_of)\n"
        ));
        run(Command::new("cmake").args(["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "."]).current_dir(&folder)).success();
        let manifest = read(folder.join("build.ninja"));
        let line = manifest.lines().find_map(|line| line.strip_prefix("  LINK_LIBRARIES = ")).unwrap();
        let mut of_cmake: Vec<&str> = line.split_whitespace().collect();

        let sample = Sample { system: list.replace('$', "\\$"), ..Sample::default() };
        let mut own = sample.ask(&folder.join("llvm"), "--system-libs support").words();
        // What is only for linking comes last here.
        own.sort();
        of_cmake.sort();
        assert_eq!(own, of_cmake);
    }
}
