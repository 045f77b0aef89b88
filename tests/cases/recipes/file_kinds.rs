//! A step turns a file into what it says it makes, or refuses it.

use llvm_components_tests::Tree;

fn tree_with(sources: &str, steps: &str, output: &str) -> Tree {
    let recipe = format!(
        "format = 1\n[library.l]\nsources = {sources}\nflags = ['-Werror', '-I.', '-DX']\nsteps = {steps}\noutput = '{output}'"
    );
    let tree = Tree::new(&[
        ("llvm-components.toml", &recipe),
        ("one.ll", "define i32 @one() {\n  ret i32 1\n}\n"),
        ("notes.txt", ""),
        ("all.hxx", ""),
        ("two.c", "int two(void) { return 2; }"),
        ("four.s", ".data\n.globl four\nfour: .long 4\n"),
        (
            "main.c",
            "int one(), two(), three(); extern int four; int main() { return one() + two() + three() + four != 10; }",
        ),
    ]);
    tree.shell("echo 'int three(void) { return 3; }' | clang -xc -c -emit-llvm - -o src/three.bc; clang -c src/two.c -o src/two.o");
    tree
}

#[test]
fn ir_and_assembly_become_objects() {
    let steps =
        "[{ step = 'compile', emit = 'object', flags = '-Wno-override-module' }, 'archive']";
    let tree = tree_with("['one.ll', 'two.c', 'three.bc', 'four.s']", steps, "libl.a");
    tree.build("");
    tree.shell("cc src/main.c out/libl.a; ./a.out");
    assert!(tree.build("").is_empty());
}

#[test]
fn a_linked_library_becomes_assembly_and_a_finished_file_is_of_the_kind_that_was_asked_for() {
    let tree = tree_with(
        "['two.c', 'three.bc']",
        "['compile', 'link', { step = 'compile', emit = 'assembly' }]",
        "l.s",
    );
    tree.build("");
    assert!(tree.output("l.s").contains("three:"));

    let tree = tree_with(
        "'one.ll'",
        "{ step = 'compile', flags = '-Wno-override-module' }",
        "one.bc",
    );
    tree.build("");
    assert!(tree.output("one.bc").contains("ret i32 1"));
    let tree = tree_with(
        "'three.bc'",
        "{ step = 'compile', emit = 'text' }",
        "three.ll",
    );
    tree.build("");
    assert!(tree.output("three.ll").contains("ret i32 3"));
}

#[test]
fn a_file_of_the_wrong_kind_is_refused() {
    for (sources, steps, problem) in [
        (
            "'one.ll'",
            "['compile', 'archive']",
            "one.ll is textual IR, which no linker reads",
        ),
        (
            "'two.c'",
            "'archive'",
            "two.c is a source, which no linker reads",
        ),
        (
            "'two.c'",
            "'assemble'",
            "two.c is a source, which llvm-as cannot read",
        ),
        (
            "'two.o'",
            "'compile'",
            "two.o is an object, which clang cannot turn",
        ),
        (
            "'four.s'",
            "['compile', 'link']",
            "four.s is assembly, which clang cannot turn",
        ),
        (
            "'two.o'",
            "[{ step = 'compile', emit = 'assembly' }, 'copy']",
            "two.o is an object",
        ),
        (
            "'two.c'",
            "[{ step = 'compile', emit = 'assembly', name = 'two.x' }, 'archive']",
            "is assembly",
        ),
        (
            "'notes.txt'",
            "'archive'",
            "notes.txt is of an unknown kind",
        ),
        (
            "'notes.txt'",
            "'assemble'",
            "notes.txt is of an unknown kind",
        ),
        ("'all.hxx'", "['compile', 'archive']", "all.hxx is a header"),
    ] {
        tree_with(sources, steps, "result")
            .run("build")
            .refusal(&["toml:5", problem]);
    }
}

#[test]
fn a_steps_result_has_its_kind_whatever_it_is_named() {
    for first in [
        "{ step = 'compile', name = 'two.o' }",
        "'compile', { step = 'link', name = 'all' }",
    ] {
        let steps = format!("[{first}, {{ step = 'compile', emit = 'object' }}]");
        let tree = tree_with("'two.c'", &steps, "result");
        tree.build("");
        tree.shell("readelf -s out/result | grep -w two");
    }
}

#[test]
fn a_prepared_library_keeps_its_functions_as_an_object() {
    let steps =
        "['compile', 'link', 'prepare', { step = 'compile', emit = 'object', flags = '-O2' }]";
    let tree = tree_with("'two.c'", steps, "l.o");
    tree.build("");
    assert!(tree.shell("llvm-nm out/l.o").contains("W two"));
}
