//! Which changes make a command dirty, including those that mtimes alone would miss.

use std::fs;
use std::path::Path;

use llvm_components_tests::{Tree, assert_has, read, run, start, wait_until};

const RECIPE: &str = "llvm-components.toml";

/// A library of `a.c`, which includes a header, and `b.c`.
pub fn two_sources(flags: &str) -> Tree {
    let recipe = format!(
        "format = 1\n[library.r]\nlayers = 'lib'\nflags = ['-O1', {flags}]\nsteps = ['compile', 'link', 'optimize']\noutput = 'r.bc'"
    );
    Tree::new(&[
        (RECIPE, &recipe),
        ("lib/SOURCES", "a.c\nb.c\n"),
        (
            "lib/a.c",
            "\u{feff}/* why */ #include \"sub/value.h\"\nint a(void) { return VALUE; }\n",
        ),
        ("lib/b.c", "int b(void) { return 10; }\n"),
        ("late/sub/value.h", "#define VALUE 1\n"),
    ])
}

/// A library for each script, which gets `{input}` and `{output}`.
pub fn scripted(scripts: &[(&str, &str)]) -> Tree {
    let library = |(name, _): &(&str, &str)| {
        format!(
            "[library.{name}]\nsources = 'input'\noutput = '{name}'\nsteps = {{ step = 'command', run = ['./{name}.sh', '{{input}}', '{{output}}'] }}\n"
        )
    };
    let tree = Tree::new(&[
        (
            RECIPE,
            &format!(
                "format = 1\n{}",
                scripts.iter().map(library).collect::<String>()
            ),
        ),
        ("input", "old\n"),
    ]);
    scripts.iter().for_each(|(name, script)| {
        tree.write(&format!("{name}.sh"), &format!("#!/bin/sh\n{script}\n"))
    });
    tree
}

pub fn written(path: &Path) -> String {
    wait_until("a file is written", || {
        fs::read_to_string(path).is_ok_and(|text| text.ends_with('\n'))
    });
    read(path)
}

#[test]
fn a_comment_reruns_its_compile_and_nothing_after_it() {
    let tree = two_sources("'-Ilate'");
    assert_eq!(tree.build("").len(), 4);
    tree.shell("touch src/lib/*");
    assert!(tree.build("").is_empty());
    tree.shell("echo // why >> src/lib/b.c");
    let dry = tree.run("build -n --explain").success();
    assert!(
        dry.contains("lib/b.c changed\n") && dry.ends_with("may change"),
        "{dry}"
    );
    assert_eq!(tree.build(""), ["compile obj/r/lib/b.c.bc"]);
    let database: serde_json::Value =
        serde_json::from_str(&tree.output("compile_commands.json")).unwrap();
    assert_eq!(
        Path::new(database[1]["file"].as_str().unwrap()),
        tree.top.join("src/lib/b.c")
    );
}

#[test]
fn an_older_file_or_an_edit_that_keeps_size_and_mtime_is_noticed() {
    let tree = two_sources("'-Ilate'");
    tree.build("");
    tree.shell("cd src/late/sub; cp -p value.h old; echo '#define VALUE 2' > value.h; touch -r old value.h");
    tree.build("");
    assert_has(tree.output("r.bc"), &["ret i32 2"]);
    tree.shell("cd src/late/sub; touch -d 2001-01-01 old; mv old value.h");
    tree.build("");
    assert_has(tree.output("r.bc"), &["ret i32 1\n"]);
}

#[test]
fn an_input_that_is_edited_while_its_command_runs_is_built_again() {
    let tree = scripted(&[(
        "copy",
        r#"cat "$1" > "$2"; [ -e edited ] || { : > edited; echo new > "$1"; }"#,
    )]);
    tree.build("");
    assert_eq!(tree.build(""), ["generate copy"]);
    assert_eq!(
        (tree.output("copy"), tree.build("").len()),
        ("new\n".into(), 0)
    );
}

#[test]
fn a_new_header_that_shadows_another_is_used() {
    let tree = two_sources("'-Iearly', '-Ilate'");
    tree.build("");
    tree.write("lib/unrelated.h", "");
    assert!(tree.build("").is_empty());
    for (folder, value) in [("early", 2), ("lib", 3)] {
        tree.write(&format!("{folder}/sub/other.h"), "");
        tree.build("");
        tree.write(
            &format!("{folder}/sub/value.h"),
            &format!("#define VALUE {value}\n"),
        );
        tree.build("");
        assert!(
            tree.output("r.bc").contains(&format!("ret i32 {value}")),
            "{folder}"
        );
    }
}

#[test]
fn a_generated_header_whose_step_is_gone_is_not_read() {
    let tree = two_sources("'-I{out}', '-Ilate'");
    let plain = read(tree.top.join("src").join(RECIPE));
    let generator = "\n[library.h]\nsteps = { step = 'write', lines = '#define VALUE 2' }\noutput = 'sub/value.h'";
    tree.write(
        RECIPE,
        &(plain.replace("'compile'", "{ step = 'compile', inputs = '{library.h}' }") + generator),
    );
    tree.build("");
    assert_has(tree.output("r.bc"), &["ret i32 2"]);
    tree.write(RECIPE, &plain);
    tree.build("");
    assert_has(tree.output("r.bc"), &["ret i32 1\n"]);
}

#[test]
fn a_change_in_a_tools_shared_library_reruns_it() {
    let recipe = "format = 1\n[library.a]\noutput = 'a'\nsteps = { step = 'command', run = 'bin/stub', stdout = true }";
    let tree = Tree::new(&[
        (RECIPE, recipe),
        ("bin/stub.c", "void work(void); int main(void) { work(); }"),
    ]);
    let library = |text: &str| {
        format!(
            "cd src/bin; echo 'int puts(); void work(void) {{ puts(\"{text}\"); }}' | cc -w -shared -fPIC -xc - -o libwork.so"
        )
    };
    tree.shell(&(library("one") + "; cc stub.c -L. -lwork -Wl,-rpath,'$ORIGIN' -o stub"));
    tree.build("");
    tree.shell(&library("two"));
    assert_has(tree.run("build --explain").stderr, &["libwork.so changed"]);
    assert_eq!(tree.output("a"), "two\n");
}

#[test]
fn only_the_declared_environment_reaches_a_command_and_a_change_in_it_reruns() {
    let tree = scripted(&[("show", r#"echo "$SEEN$HIDDEN" > "$2""#)]);
    tree.shell("echo \"environment.SEEN = '{env.SEEN}'\" >> src/llvm-components.toml");
    for (seen, hidden, count) in [("a", "x", 1), ("a", "y", 0), ("b", "y", 1)] {
        assert_eq!(
            run(tree
                .command("build --format json")
                .env("SEEN", seen)
                .env("HIDDEN", hidden))
            .started()
            .len(),
            count
        );
        assert_eq!(tree.output("show").trim(), seen);
    }
}

#[test]
fn a_deleted_or_edited_output_and_a_source_that_leaves_its_list() {
    let tree = two_sources("'-Ilate'");
    tree.build("");
    for (damage, rerun) in [
        ("rm out/obj/r/lib/a.c.bc", "compile obj/r/lib/a.c.bc"),
        ("echo >> out/r.bc", "optimize r.bc"),
    ] {
        tree.shell(damage);
        assert_eq!(tree.build(""), [rerun]);
    }
    tree.write("lib/SOURCES", "a.c");
    tree.build("");
    assert!(!tree.output("r.bc").contains("@b("));
    tree.run("clean").success();
    assert_eq!(tree.shell("ls out"), "");
}

fn repoint_during_a_command(tree: &Tree) {
    tree.shell("cd out; mkdir v1 v2; echo 1 > v1/in; echo 2 > v2/in; ln -s v1 now; sleep 0.05");
    let mut first = start(tree.manifest_command(""));
    wait_until("it has read", || tree.top.join("out/has_read").exists());
    tree.shell("cd out; ln -sfn v2 now; : > go");
    assert!(first.wait().unwrap().success());
    tree.build_manifest("");
    assert_eq!(tree.output("a"), "2\n");
}

#[test]
fn a_link_that_is_repointed_during_a_command_makes_it_run_again() {
    let line = "cat now/in > a; : > has_read; until [ -e go ]; do sleep 0.02; done";
    repoint_during_a_command(&Tree::with_edges(&format!(
        "build a: run now/in\n  line = {line}"
    )));
    repoint_during_a_command(&Tree::with_edges(&format!(
        "build a: run\n  line = {line}; echo 'a: now/in' > a.d\n  depfile = a.d"
    )));
}

#[test]
fn a_link_to_a_folder_shows_what_changes_in_it() {
    let tree = Tree::with_edges(
        "build link: run\n  line = cmake -E create_symlink assets link
build list: run link\n  line = ls link/ > list",
    );
    tree.shell("mkdir out/assets");
    tree.build_manifest("");
    tree.shell("sleep 0.05; touch out/assets/new");
    assert_eq!(tree.build_manifest(""), ["list"]);
}

#[test]
fn a_link_that_leads_nowhere_is_a_missing_output() {
    let tree = Tree::with_edges("build link: run\n  line = ln -sfn nowhere link");
    assert_eq!(tree.build_manifest(""), ["link"]);
    assert_eq!(tree.build_manifest(""), ["link"]);
}

#[test]
fn a_name_that_is_never_written_may_lie_below_a_file() {
    let tree = Tree::with_edges(
        "build app: run |@ nothing\n  line = touch app\nbuild app/check: run app\n  line = true",
    );
    assert_eq!(tree.build_manifest(""), ["app", "app/check"]);
}

#[test]
fn a_receipt_holds_only_while_nothing_changes() {
    let tree = Tree::with_edges(
        "build a: run link\n  line = tool link a\nbuild b: run\n  line = touch b\ndefault a",
    );
    tree.write("late/tool", "#!/bin/sh\ncp $1 $2\n");
    tree.shell("mkdir src/early; cd out; echo 1 > data; ln -s data link");
    let path = format!(
        "{0}/src/early:{0}/src/late:/usr/bin:/bin",
        tree.top.display()
    );
    let build = |goal: &str| {
        run(tree
            .manifest_command(&format!("--format json {goal}"))
            .env("PATH", &path))
        .started()
    };
    for edit in [
        "echo 2 > out/data",
        "rm out/a",
        "sed -i 's/link a$/data a/' out/build.ninja",
        "cp src/late/tool src/early",
    ] {
        tree.shell("rm -f out/.llvm-components/receipt");
        wait_until("a receipt is written", || {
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
    let tree = Tree::with_edges(
        "build m: run data\n  line = cp data m\nbuild st: run m data\n  line = echo >> m && chmod +x data && touch st",
    );
    for content in ["1", "2"] {
        tree.write("../out/data", content);
        assert_eq!(tree.build_manifest(""), ["m", "st"]);
        assert_eq!(
            (tree.build_manifest(""), tree.output("m")),
            (vec![], format!("{content}\n"))
        );
    }
}
