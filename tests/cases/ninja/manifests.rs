//! `build -C` on what CMake and Meson write and on manifests by hand, and recipes as manifests.

use std::process::Command;

use llvm_components_tests::{Tree, product, run};

pub fn command(tree: &Tree, arguments: &str) -> Command {
    let mut command = product(
        ["build", "-C", "out"]
            .into_iter()
            .chain(arguments.split_whitespace()),
    );
    command.current_dir(&tree.top).env_remove("CARGO_MAKEFLAGS");
    command
}

pub fn build(tree: &Tree, arguments: &str) -> Vec<String> {
    run(&mut command(tree, &format!("--format json {arguments}"))).started()
}

/// Each edge gives its own `line`, and is labelled by its output.
pub fn by_hand(edges: &str) -> Tree {
    Tree::new(&[(
        "../out/build.ninja",
        &format!("rule run\n  command = $line\n  description = $out\n{edges}\n"),
    )])
}

const CMAKE: &str = "cmake_minimum_required(VERSION 3.20)\nproject(p CXX)
add_custom_command(OUTPUT made.h COMMAND sh ${CMAKE_SOURCE_DIR}/make.sh made.h DEPENDS make.sh VERBATIM)
add_library(part SHARED part.cpp made.h)\ntarget_include_directories(part PRIVATE ${CMAKE_BINARY_DIR})
set_target_properties(part PROPERTIES VERSION 1.2 SOVERSION 1)
add_executable(main main.cpp)\ntarget_link_libraries(main part)\ntarget_compile_definitions(main PRIVATE EXTRA=100)\n";

const MESON: &str = "project('p', 'cpp')
made = custom_target('made', input: 'make.sh', output: 'made.h', command: ['sh', '@INPUT@', '@OUTPUT@'])
part = shared_library('part', 'part.cpp', made, version: '1.2.0')
executable('main', 'main.cpp', link_with: part, cpp_args: '-DEXTRA=100')\n";

fn check_project(file: &str, text: &str, configure: &str) {
    let tree = Tree::new(&[
        (file, text),
        ("make.sh", "echo '#define MADE 1' > \"$1\"\n"),
        ("part.h", "#define PART 10\nint part();\n"),
        (
            "part.cpp",
            "#include \"made.h\"\n#include \"part.h\"\nint part() { return MADE + PART; }\n",
        ),
        (
            "main.cpp",
            "#include <cstdio>\nint part();\nint main() { std::printf(\"%d\", part() + EXTRA); }\n",
        ),
    ]);
    tree.shell(configure);
    for (edit, result) in [
        ("", "111"),
        ("sed -i s/10/20/ src/part.h", "121"),
        ("sed -i 's/MADE 1/MADE 2/' src/make.sh", "122"),
        (&format!("sed -i s/=100/=300/ src/{file}"), "322"),
        (
            "sed -i s/20/40/ src/part.h; ninja -C out; sed -i s/40/20/ src/part.h",
            "322",
        ),
    ] {
        tree.shell(edit);
        assert!(!build(&tree, "").is_empty());
        assert_eq!(
            (tree.shell("out/main"), build(&tree, "")),
            (result.to_owned(), vec![]),
            "after {edit}"
        );
    }
    run(&mut command(&tree, "-t clean")).success();
    assert!(!tree.top.join("out/main").exists() && tree.top.join("out/build.ninja").exists());
    assert!(!build(&tree, "-n main").is_empty() && !tree.top.join("out/main").exists());
}

#[test]
fn a_cmake_project_builds_rebuilds_and_reconfigures() {
    check_project("CMakeLists.txt", CMAKE, "cmake -G Ninja -S src -B out");
}

#[test]
fn a_meson_project_builds_rebuilds_and_reconfigures() {
    check_project("meson.build", MESON, "meson setup out src");
}

#[test]
fn ninja_does_not_take_an_output_for_that_of_the_command_in_its_log() {
    let tree = by_hand("build a: run\n  line = echo one > a");
    tree.shell("ninja -C out; sed -i s/one/two/ out/build.ninja");
    build(&tree, "");
    tree.shell("sed -i s/two/one/ out/build.ninja; ninja -C out");
    assert_eq!(tree.output("a"), "one\n");
}

#[test]
fn the_same_bytes_stop_a_build_only_where_no_side_effect_can_hide() {
    let tree = by_hand(
        "build stamp: run data\n  line = cp data hidden && touch stamp
build folder: run data\n  line = mkdir -p folder && cp data folder/
build name: phony stamp
build a.o: run a.c | name\n  line = cc -c a.c -MD -MF a.d -o a.o\n  depfile = a.d
build far: run a.o\n  line = cp hidden far
build inside: run folder\n  line = cp folder/data inside
build kept: run data\n  line = test -e kept || touch kept\n  restat = 1
build after_kept: run kept\n  line = touch after_kept",
    );
    tree.shell("cd out; echo 1 > data; echo 'int a;' > a.c");
    build(&tree, "");
    tree.shell("echo // why >> out/a.c");
    assert_eq!(build(&tree, ""), ["a.o"]);
    tree.shell("echo 2 > out/data");
    assert_eq!(
        build(&tree, ""),
        ["far", "folder", "inside", "kept", "stamp"]
    );
    assert_eq!(
        (
            tree.output("far") + &tree.output("inside"),
            build(&tree, "")
        ),
        ("2\n2\n".into(), vec![])
    );
}

#[test]
fn order_only_validations_defaults_pools_and_response_files() {
    let tree = by_hand(
        "pool one\n  depth = 1
rule listed\n  command = cp $out.rsp $out\n  description = $out\n  rspfile = $out.rsp\n  rspfile_content = $in
rule alone\n  command = mkdir lock && sleep 0.05 && rmdir lock && cp data $out\n  description = $out\n  pool = one
build p: alone data\nbuild q: alone data\nbuild force: phony
build list: listed my$ file || p q |@ valid
build valid: run list\n  line = touch valid
build always: run force\n  line = touch always; echo direct\n  pool = console
default list",
    );
    tree.shell("cd out; : > data; : > 'my file'");
    assert_eq!(build(&tree, "-j4"), ["list", "p", "q", "valid"]);
    assert_eq!(
        (tree.output("list"), tree.top.join("out/list.rsp").exists()),
        ("'my file'".into(), false)
    );
    tree.shell("echo 2 > out/data");
    assert_eq!(build(&tree, "-j4"), ["p", "q"]);
    for _ in 0..2 {
        assert_eq!(run(&mut command(&tree, "always")).success(), "direct");
    }
    run(&mut command(&tree, "lits")).refusal(&["did you mean `list`?"]);
    run(&mut command(&tree, "-f other.ninja")).refusal(&["other.ninja"]);
}

#[test]
fn a_line_without_a_shell_does_what_a_shell_would() {
    let tree = by_hand(
        "build a: run\n  line = cd FOLDER && ./plain 'x y' && cmake -E create_symlink made ../a",
    );
    tree.write("../out/real/plain", "echo \"$PWD $1\" > ../made\n");
    tree.shell("cd out; chmod +x real/plain; ln -s real link; sed -i \"s|FOLDER|'$PWD/link'|\" build.ninja");
    assert!(!run(&mut command(&tree, "-v")).stderr.contains("sh -c"));
    assert_eq!(
        tree.output("a"),
        format!("{}/out/link x y\n", tree.top.display())
    );
}

#[test]
fn ninja_builds_an_exported_recipe_to_the_same_bytes() {
    let tree = Tree::new(&[]);
    run(product(["init", "src"]).current_dir(&tree.top)).success();
    let more = "[library.m]\nsources = '{library.runtime}'\nsteps = ['embed', { step = 'alias', names = 'a $b: {device}' }]\noutput = '{device}.c'";
    tree.write(
        "more.toml",
        &format!("format = 1\nextends = 'llvm-components.toml'\n{more}"),
    );
    tree.build("--recipe src/more.toml");
    tree.run("export-ninja --recipe src/more.toml --out theirs")
        .success();
    tree.shell("ninja -C theirs; for file in out/*.bc out/*.c out/a*; do cmp \"$file\" \"theirs/${file#out/}\"; done");
    assert!(tree.shell("ninja -C theirs").ends_with("no work to do."));
    assert!(
        tree.shell("touch src/include/runtime.h; ninja -nC theirs")
            .contains("compile")
    );
}

#[test]
fn a_receipt_holds_only_while_nothing_changes() {
    let tree = by_hand(
        "build a: run link\n  line = tool link a\nbuild b: run\n  line = touch b\ndefault a",
    );
    tree.write("late/tool", "#!/bin/sh\ncp $1 $2\n");
    tree.shell("mkdir src/early; cd out; echo 1 > data; ln -s data link");
    let path = format!(
        "{0}/src/early:{0}/src/late:/usr/bin:/bin",
        tree.top.display()
    );
    let build = |goal: &str| {
        run(command(&tree, &format!("--format json {goal}")).env("PATH", &path)).started()
    };
    for edit in [
        "echo 2 > out/data",
        "rm out/a",
        "sed -i 's/link a$/data a/' out/build.ninja",
        "cp src/late/tool src/early",
    ] {
        tree.shell("rm -f out/.llvm-components/receipt");
        crate::executor::dirty_check::wait_until("a receipt is written", || {
            build("").is_empty() && tree.top.join("out/.llvm-components/receipt").exists()
        });
        assert!(build("").is_empty());
        tree.shell(edit);
        assert_eq!(build(""), ["a"], "{edit}");
    }
    assert_eq!(build("b"), ["b"]);
}

#[test]
fn a_command_that_changes_its_input_settles() {
    let tree = by_hand(
        "build m: run data\n  line = cp data m\nbuild st: run m data\n  line = echo >> m && chmod +x data && touch st",
    );
    for content in ["1", "2"] {
        tree.write("../out/data", content);
        assert_eq!(build(&tree, ""), ["m", "st"]);
        assert_eq!(
            (build(&tree, ""), tree.output("m")),
            (vec![], format!("{content}\n"))
        );
    }
}

#[test]
fn a_generators_depfile_and_an_incbin_count_as_inputs() {
    let tree = by_hand(
        "build build.ninja: run\n  line = touch build.ninja\n  generator = 1\n  depfile = gen.d
build a.o: run a.c\n  line = cc -c a.c -MD -MF a.d -o a.o\n  depfile = a.d",
    );
    tree.write("../out/a.c", r#"__asm__(".incbin \"blob\"");"#);
    tree.shell(
        "cd out; echo 1 > blob; echo 'build.ninja: extra' > gen.d; touch -d 2001-01-01 extra",
    );
    assert_eq!(build(&tree, ""), ["a.o"]);
    tree.shell("cd out; echo 2 > blob; touch -d 2000-01-01 build.ninja");
    assert_eq!(build(&tree, ""), ["a.o", "build.ninja"]);
}

#[test]
fn a_pool_is_fixed_where_its_edge_is_written() {
    let tree = by_hand(
        "pool one\n  depth = 1
rule alone\n  command = mkdir busy && sleep 0.1 && rmdir busy && touch $out\n  pool = $chosen
chosen = one\nbuild a: alone\nbuild b: alone\nchosen =",
    );
    assert_eq!(build(&tree, "-j2").len(), 2);
}

#[test]
fn an_include_is_opened_as_it_is_written() {
    let tree = by_hand("include link/../word.ninja\nbuild a: run\n  line = echo $word > a");
    tree.write("../out/word.ninja", "word = near\n");
    tree.write("../out/far/word.ninja", "word = far\n");
    tree.shell("cd out; mkdir far/away; ln -s far/away link");
    build(&tree, "");
    assert_eq!(tree.output("a"), "far\n");
}

#[test]
fn two_spellings_of_a_path_stay_two_files_where_the_manifest_needs_that() {
    let tree = by_hand(
        "build $top/app: run\n  line = touch app
build extra: run\n  line = touch extra\n
build app: phony $top/app extra
build stamp: run $top/docs\n  line = touch stamp
build docs: phony stamp",
    );
    tree.shell(r#"cd out; mkdir docs; sed -i "1i top = $PWD" build.ninja"#);
    assert_eq!(build(&tree, "app").len(), 2);
    assert_eq!(build(&tree, "docs"), ["stamp"]);
}

#[test]
fn a_goal_that_is_missing_and_that_nothing_makes_is_an_error() {
    let tree =
        by_hand("build a: run gone\n  line = touch a\nbuild b: run |@ lost\n  line = touch b");
    run(&mut command(&tree, "gone")).refusal(&["gone is missing"]);
    // Ninja does not miss a validation that nothing makes.
    assert_eq!(build(&tree, "b"), ["b"]);
    tree.shell("cd out; rm b; ninja b");
}
