//! A compile depends on every file that it reads or looks for.

use llvm_components_tests::{Real, Tree, run};

use super::depfiles::COMPILE;

/// Builds `a.c` with a line in which `ALL` stands for the usual flags, makes an edit, and compares
/// the result with that of a clean build.
fn check_edit(line: &str, source: &str, edit: &str) {
    let clang = Real::newest().tool("clang").display().to_string();
    let line = line
        .replace("CLANG", &clang)
        .replace("ALL", "-MD -MF a.d -S a.c -o a.s");
    let depfile = if line.contains("a.d") {
        "\n  depfile = a.d"
    } else {
        ""
    };
    let tree = Tree::with_edges(&format!("build a.s: run a.c\n  line = {line}{depfile}"));
    tree.write("../out/a.c", source);
    tree.shell("cd out; mkdir -p first last root/usr/include; echo 'int v = 1;' > last/v.h");
    tree.shell("cd out; : > there.h; echo -Ifirst > flags");
    tree.build_manifest("");
    assert!(tree.build_manifest("").is_empty(), "{line}");
    let before = tree.output("a.s");
    tree.shell(&format!("cd out; {edit}"));
    tree.build_manifest("");
    let after = tree.output("a.s");
    tree.shell("rm out/a.s");
    tree.build_manifest("");
    assert!(
        after != before && after == tree.output("a.s"),
        "{line}: {source}"
    );
}

#[test]
fn a_header_that_appears_earlier_is_used_however_its_folder_is_named() {
    for line in [
        "cc --include-directory first -Ilast ALL",
        "cc -iprefix ./ -iwithprefixbefore first -isystem last ALL",
        "CLANG --sysroot=. -I=/first -Ilast ALL",
        "cc -Wp,-Ifirst -idirafter last ALL",
        "CLANG -Xclang -I -Xclang first -isystem last ALL",
        "cc @flags -Ilast ALL",
        "CPATH=first:last cc ALL",
        "cc -Ifirst -Ilast ALL > log",
    ] {
        check_edit(line, "#include <v.h>\n", "echo 'int v = 2;' > first/v.h");
    }
    check_edit("cc -include v.h -Ilast ALL", "", "echo 'int v = 2;' > v.h");
    check_edit(
        "cc -Ilast ALL",
        "#define H \"v.h\"\n#include H\n",
        "echo 'int v = 2;' > v.h",
    );
}

fn asking(question: &str) -> String {
    format!("#define N \"new.h\"\n#if 1 && \\\n {question}\nint a;\n#endif\n")
}

#[test]
fn a_file_that_has_include_asks_about_is_an_input() {
    for line in [
        "cc ALL",
        "cc -fstack-usage ALL",
        "cc ALL; :",
        "cc -S a.c -o a.s",
    ] {
        check_edit(line, &asking("__has_include(\"new.h\")"), ": > new.h");
        check_edit(line, &asking("__has_include(\"there.h\")"), "rm there.h");
    }
    check_edit("cc ALL", &asking("__has_include(N)"), ": > new.h");
    let in_system = asking("__has_include(<sub/new.h>)");
    let install = "mkdir root/usr/include/sub; : > root/usr/include/sub/new.h";
    check_edit("cc --sysroot=root ALL", &in_system, install);
}

#[test]
#[cfg_attr(not(any(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 or 22")]
fn a_file_that_has_embed_asks_about_is_an_input() {
    let source = asking("__has_embed(\"new.bin\")");
    check_edit("CLANG -std=c23 ALL", &source, "echo > new.bin");
}

#[test]
fn a_touch_reruns_a_compile_that_reads_more_than_its_depfile_lists() {
    let edit = "echo 'int v = 2;' > last/v.h; touch a.c";
    check_edit(
        "cc -isystem last -MMD -MF a.d -S a.c -o a.s",
        "#include <v.h>\n",
        edit,
    );
    check_edit(
        "cc ALL",
        "char *built = __TIMESTAMP__;",
        "touch -d '1 minute' a.c",
    );
}

#[test]
fn a_compilers_variables_are_part_of_its_command_and_no_others_are() {
    let tree = Tree::with_edges(&format!("{COMPILE}build a.o: cc a.c"));
    tree.write("../out/a.c", "");
    tree.build_manifest("");
    let with = |name: &str| run(tree.manifest_command("--format json").env(name, "x")).started();
    assert!(with("UNRELATED").is_empty());
    assert_eq!(with("CPATH"), ["a.o"]);
}

#[test]
fn any_flag_allows_an_early_stop_and_explain_names_what_prevents_one() {
    let tree = Tree::with_edges(&format!(
        "{COMPILE}build a.o: cc a.c\n  flags = -fstack-usage
build copy: run a.o\n  line = cp a.o copy
build dated: run a.o\n  line = date > dated"
    ));
    tree.write("../out/a.c", "int a;\n");
    tree.build_manifest("");
    tree.shell("echo // why >> out/a.c");
    assert_eq!(tree.build_manifest(""), ["a.o", "dated"]);
    tree.shell("touch out/a.c");
    let explained = tree.run_manifest("--explain").stderr;
    let line = "dated: a.c was touched, and its last run was not hermetic: date asked for the date";
    assert!(
        explained.contains(line) && explained.contains("1 ran"),
        "{explained}"
    );
}

#[test]
fn a_precompiled_header_is_made_again_whenever_clang_would_refuse_it() {
    let clang = Real::newest().tool("clang").display().to_string();
    let tree = Tree::with_edges(&format!(
        "{}build made.h: run made.c\n  line = cc -E -P -MD -MF made.d made.c -o made.h\n  depfile = made.d
build all.pch: cc all.h || made.h\n  flags = -x c-header
build a.o: cc a.c | all.pch\n  flags = -include-pch all.pch",
        COMPILE.replace("= cc", &format!("= {clang}"))
    ));
    tree.shell(r#"cd out; echo '#include "made.h"' > all.h; echo 'int m;' > made.c; : > a.c"#);
    // Clang keeps whole seconds.
    tree.shell("cd out; touch -d 2001-01-01 all.h");
    tree.build_manifest("");
    for edit in ["touch all.h", "sleep 1; echo // why >> made.c"] {
        tree.shell(&format!("cd out; {edit}; echo 'int a;' >> a.c"));
        assert!(
            tree.build_manifest("").contains(&"all.pch".into()),
            "{edit}"
        );
    }
}

#[test]
fn a_folder_among_the_inputs_counts_by_its_time() {
    let tree = Tree::with_edges(&format!("{COMPILE}build a.o: cc a.c | blobs"));
    tree.shell("cd out; mkdir blobs; : > a.c");
    tree.build_manifest("");
    tree.shell(": > out/blobs/new");
    assert_eq!(tree.build_manifest(""), ["a.o"]);
}

#[test]
fn a_compile_that_writes_nothing_succeeds_and_always_runs() {
    let tree = Tree::with_edges(&format!(
        "{COMPILE}build a.o: cc a.c\n  flags = -fsyntax-only"
    ));
    tree.write("../out/a.c", "");
    assert_eq!(
        [tree.build_manifest(""), tree.build_manifest("")],
        [["a.o"], ["a.o"]]
    );
}

#[test]
fn many_search_folders_take_little_state_and_still_show_a_shadow() {
    let folders: String = (0..200).map(|number| format!(" -Ii{number}")).collect();
    let tree = Tree::with_edges(&format!("flags = {folders}\n{COMPILE}build a.o: cc a.c"));
    let mut source = String::new();
    for number in 0..1000 {
        tree.write(
            &format!("../out/i{}/h{number}.h", number % 200),
            &format!("// {number}"),
        );
        source += &format!("#include <h{number}.h>\n");
    }
    tree.write("../out/a.c", &source);
    tree.build_manifest("");
    let state = tree.top.join("out/.llvm-components/state");
    assert!(state.metadata().unwrap().len() < 200_000);
    tree.write("../out/i0/unrelated.h", "");
    assert!(tree.build_manifest("").is_empty());
    tree.write("../out/i3/h599.h", "");
    assert_eq!(tree.build_manifest(""), ["a.o"]);
}
