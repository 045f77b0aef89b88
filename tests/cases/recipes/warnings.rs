//! Warnings about a recipe and its lists, and what `check` finds.

use llvm_components_tests::{Tree, assert_has};

#[track_caller]
pub fn warnings(tree: &Tree, command: &str) -> String {
    let outcome = tree.run(&format!("{command} --quiet"));
    outcome.success();
    outcome.stderr
}

#[test]
fn each_likely_mistake_gets_one_warning_which_a_flag_makes_an_error() {
    for (script, expected) in [
        (
            "mkdir generic/a; cp generic/blend.c generic/a; echo a/blend.c >> generic/SOURCES",
            "generic/SOURCES:3: generic/a/blend.c is not built",
        ),
        ("mv amdgcn amdgpu", "no variant reads amdgpu/SOURCES"),
        ("rm generic/SOURCES", "generic/SOURCES is missing"),
        ("rm amdgcn/SOURCES", "amdgcn/SOURCES is missing"),
        (
            "mkdir generic/math; : > generic/math/cos.c",
            "does not list generic/math/cos.c",
        ),
        (
            "echo 'unless.arch = \"nvptx46\"' >> $R",
            "never `nvptx46`; did you mean `nvptx64`?",
        ),
        (
            "echo 'unless = { arch = \"amdgcn\", os = \"cuda\" }' >> $R",
            "no variant meets",
        ),
        (
            "sed -i 's/\"-O2\"/&, { when.file = \"blend.c\", then = \"-g\" }/' $R",
            "`file` is never `blend.c`",
        ),
        (
            "sed -i 's/\"{arch}\"/&, \"{arch}-{device}\"/' $R",
            "no variant has a layer `{arch}-{device}`",
        ),
        (
            "sed -i 's/\"-O2\"/\"-DA -DB\"/' $R",
            "write [\"-DA\", \"-DB\"]",
        ),
        (
            "sed -i 's/\"-O2\"/\"-I include\"/' $R",
            "passed as one argument",
        ),
        (
            "sed -i 's/\"optimize\", \"prepare\"/\"prepare\", \"optimize\"/' $R",
            "put `prepare` last",
        ),
        (
            "sed -i 's/\"prepare\"/{ step = \"prepare\", output = \"{suffix}\" }/' $R",
            "this file is not made",
        ),
        (
            "mkdir more; : > more/a.c; ln -s gone more/b.c; echo 'sources = [\"more/*.c\"]' >> $R",
            "more/b.c is a link that leads nowhere",
        ),
        (
            "mkdir more; : > more/a.c; ln -s .. more/up; echo 'sources = [\"more/**/a.c\"]' >> $R",
            "more/up leads back",
        ),
        (
            "mkdir more; : > more/a.c; : > \"more/$(printf 'caf\\351').c\"; echo 'sources = [\"more/*.c\"]' >> $R",
            "not UTF-8",
        ),
    ] {
        let tree = Tree::edited(script);
        let printed = warnings(&tree, "build -n");
        assert!(
            printed.contains(expected) && printed.lines().count() == 1,
            "{script}: {printed}"
        );
        tree.run("build -n --deny-warnings")
            .refusal(&[expected, "--deny-warnings"]);
    }
}

#[test]
fn what_is_meant_gets_no_warning() {
    for (script, arguments) in [
        (":", "--device gfx90a"),
        (
            ": > generic/old.c; echo '# old.c is kept for reference' >> generic/SOURCES",
            "",
        ),
        (
            ": > generic/part.c; echo '#include \"part.c\"' >> generic/blend.c",
            "",
        ),
        (": > generic/new.c; echo new.c > generic/SOURCES_99.1", ""),
        (
            ": > generic/ptx.c; echo ../generic/ptx.c >> nvptx64/SOURCES",
            "--device gfx90a",
        ),
        (
            ": > generic/x.c; echo 'sources = [{ when.llvm.version = \"<1\", then = \"generic/x.c\" }]' >> $R",
            "",
        ),
        ("sed -i 's/\"-O2\"/\"-DA=1 - 2\", \"-Imy folder\"/' $R", ""),
    ] {
        assert_eq!(
            warnings(&Tree::edited(script), &format!("build -n {arguments}")),
            "",
            "{script}"
        );
    }
    assert_eq!(warnings(&Tree::starter(), "check --deny-warnings"), "");
}

#[test]
fn check_finds_variables_lost_definitions_and_an_empty_library() {
    for (script, expected) in [
        (
            "echo 'extern int table[]; int f(int i) { return table[i]; }' >> generic/blend.c",
            "does not define: table",
        ),
        (
            "echo 'int rt_lanes(void) { return 1; }' >> generic/thread.c",
            "amdgcn/thread.c shadows generic/thread.c but does not define rt_lanes",
        ),
        (
            "sed -i 's/\"link\", \"optimize\", \"prepare\"/\"prepare\", \"link\", { step = \"optimize\", flags = \"-O1\" }/' $R",
            "defines nothing",
        ),
    ] {
        let tree = Tree::edited(script);
        let printed = warnings(&tree, "check --device gfx90a");
        assert!(printed.contains(expected), "{script}: {printed}");
        tree.run("check --quiet --device gfx90a --deny-warnings")
            .refusal(&[expected]);
    }
    let tree = Tree::edited("echo '#error not for a GPU' > generic/thread.c");
    assert_eq!(warnings(&tree, "check"), "");
    assert!(
        !tree
            .output("compile_commands.json")
            .contains("generic/thread.c")
    );
}

#[test]
fn a_tree_with_other_build_files_is_sent_to_the_stand_in() {
    let tree = Tree::starter();
    tree.shell("cd src; printf 'a\\nb\\n' > CMakeLists.txt; sha256sum CMakeLists.txt | awk '{ print \"[follows]\\n\\\"\" $2 \"\\\" = \\\"\" $1 \"\\\"\" }' >> llvm-components.toml");
    tree.write("CMakeLists.txt", "\u{feff}a\r\nb\r\n");
    assert_eq!(warnings(&tree, "build -n"), "");
    tree.write("CMakeLists.txt", "other\n");
    assert_has(warnings(&tree, "build -n"), &["shim --ninja"]);
    for recipe in ["libclc", "openmp-device-rtl", "halide-runtime"] {
        tree.run(&format!("build --recipe {recipe}"))
            .refusal(&["is missing", "shim --ninja"]);
    }
}

#[test]
fn a_variable_can_be_meant_to_stay_undefined() {
    let tree = Tree::edited(
        "echo 'extern int table[]; int f(int i) { return table[i]; }' >> generic/blend.c
         sed -i 's/\"check\"/{ step = \"check\", external = \"table\" }/' $R",
    );
    assert_eq!(warnings(&tree, "check"), "");
}
