//! What a recipe must not lose in silence, and what `check` finds.

use llvm_components_tests::{Ninja, Real, Tree, product, run};

pub fn starter() -> Tree {
    let tree = Tree::new(&[]);
    run(product(["init", "src"]).current_dir(&tree.top)).success();
    tree
}

/// The starter after a shell script has run in its folder.
pub fn edited(script: &str) -> Tree {
    let tree = starter();
    tree.shell(&format!("cd src; R=llvm-components.toml; {script}"));
    tree
}

fn with_recipe(text: &str) -> Tree {
    let recipe = format!("format = 1\n{text}\n");
    Tree::new(&[
        ("llvm-components.toml", &recipe),
        ("a.c", "int a(void) { return 1; }\n"),
    ])
}

#[track_caller]
fn warnings(tree: &Tree, command: &str) -> String {
    let outcome = tree.run(&format!("{command} --quiet"));
    outcome.success();
    outcome.stderr
}

#[test]
fn each_slip_gets_one_warning_which_a_flag_makes_an_error() {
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
            "sed -i 's/\"nvptx64\",/\"nvptx46\",/' $R",
            "never `nvptx46`; did you mean `nvptx64`?",
        ),
        (
            "sed -i 's/when.arch = \"nvptx64\"/when = { arch = \"amdgcn\", os = \"cuda\" }/' $R",
            "no variant meets",
        ),
        (
            "sed -i 's/when.arch = \"nvptx64\"/when.file = \"blend.c\"/' $R",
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
        let tree = edited(script);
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
            warnings(&edited(script), &format!("build -n {arguments}")),
            "",
            "{script}"
        );
    }
    assert_eq!(warnings(&starter(), "check --deny-warnings"), "");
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
        let tree = edited(script);
        let printed = warnings(&tree, "check --device gfx90a");
        assert!(printed.contains(expected), "{script}: {printed}");
        tree.run("check --quiet --device gfx90a --deny-warnings")
            .refusal(&[expected]);
    }
    let tree = edited("echo '#error not for a GPU' > generic/thread.c");
    assert_eq!(warnings(&tree, "check"), "");
    assert!(
        !tree
            .output("compile_commands.json")
            .contains("generic/thread.c")
    );
}

#[test]
fn every_missing_file_is_named_at_once() {
    let tree = edited(
        "rm generic/blend.c nvptx64/thread.c; echo 'sources = [\"one.c\", \"no/*.c\"]' >> $R",
    );
    tree.run("build")
        .refusal(&["generic/blend.c", "nvptx64/thread.c", "one.c", "no/*.c"]);
}

#[test]
fn a_tree_with_other_build_files_is_sent_to_the_stand_in() {
    let tree = starter();
    tree.shell("cd src; printf 'a\\nb\\n' > CMakeLists.txt; sha256sum CMakeLists.txt | awk '{ print \"[follows]\\n\\\"\" $2 \"\\\" = \\\"\" $1 \"\\\"\" }' >> llvm-components.toml");
    tree.write("CMakeLists.txt", "\u{feff}a\r\nb\r\n");
    assert_eq!(warnings(&tree, "build -n"), "");
    tree.write("CMakeLists.txt", "other\n");
    assert!(warnings(&tree, "build -n").contains("shim --ninja"));
    for recipe in ["libclc", "openmp-device-rtl", "halide-runtime"] {
        tree.run(&format!("build --recipe {recipe}"))
            .refusal(&["is missing", "shim --ninja"]);
    }
}

#[test]
#[cfg_attr(not(all(llvm = "19", llvm = "22")), ignore = "needs LLVM 19 and 22")]
fn tools_of_another_release_are_named_and_a_matching_clang_is_found() {
    let tree = starter();
    let mut command = product([
        "build",
        "-n",
        "--llvm",
        "19",
        "--tools",
        "/usr/lib/llvm-22/bin",
    ]);
    let printed = run(command.current_dir(tree.top.join("src"))).stderr;
    assert!(
        printed.contains("clang is of release 22.") && printed.contains("not 19."),
        "{printed}"
    );

    tree.shell(
        "R=/usr/lib/llvm-19; mkdir -p llvm/lib/cmake llvm/bin wrong right; cp -rL $R/lib/cmake/llvm llvm/lib/cmake
         ln -s $R/include llvm; ln -s $R/lib/libLLVM* llvm/lib; ln -s $R/bin/llvm-* $R/bin/opt llvm/bin
         ln -s $R/bin/clang right; ln -s /usr/lib/llvm-22/bin/clang wrong",
    );
    let with_path = |path: &str| {
        let path = path.replace('.', &tree.top.to_string_lossy());
        let mut command = product(["build", "--quiet", "--source", "src", "--llvm", "./llvm"]);
        run(command.current_dir(&tree.top).env("PATH", path))
    };
    with_path("./wrong").refusal(&["wrong/clang is of release 22."]);
    let built = with_path("./wrong:./right");
    assert_eq!((built.status, &*built.stderr), (Some(0), ""));
}

#[test]
fn compile_commands_and_modes_equal_a_clean_builds() {
    let tree = starter();
    tree.build("");
    let whole = tree.output("compile_commands.json");
    tree.build("--device gfx90a");
    assert!(!tree.output("compile_commands.json").contains("nvptx"));
    tree.build("");
    assert_eq!(tree.output("compile_commands.json"), whole);

    let tree = with_recipe(
        "[library.a]\nsources = ['a.c']\nsteps = ['copy', 'copy', 'copy']\noutput = 'a'",
    );
    for mode in ["644", "755", "444"] {
        tree.shell(&format!("chmod {mode} src/a.c; rm -rf clean"));
        tree.build("");
        tree.build("--out clean");
        assert_eq!(
            tree.shell("stat -c %a out/a"),
            tree.shell("stat -c %a clean/a")
        );
        assert_eq!(
            tree.shell("find out/a -perm -100").is_empty(),
            mode != "755"
        );
    }
}

#[test]
fn odd_names_stay_names_here_and_under_ninja() {
    let tree = with_recipe(
        "[library.a]\nsources = ['a.c']
steps = [{ step = 'compile', output = '-x.bc' }, { step = 'link', output = '@y' }, 'optimize', { step = 'alias', names = '-l' }]
output = '-'
[library.b]\nenvironment.-u = 'v'\nsteps = [{ step = 'command', run = ['a=b/run.sh'], stdout = true }]\noutput = 'b=c'
[library.c]\nsteps = [{ step = 'write', lines = ['--', '--help'] }]\noutput = '--help'",
    );
    tree.write("a=b/run.sh", "#!/bin/sh\necho ran\n");
    tree.build("");
    tree.run("export-ninja --out exported").success();
    Ninja::System.run(&tree.top.join("exported"), "").success();
    for out in ["out", "exported"] {
        assert_eq!(
            tree.shell(&format!("cd {out}; llvm-nm -j ./-l; cat b=c ./--help")),
            "a\nran\n--\n--help"
        );
    }
    assert!(tree.build("").is_empty());
}

#[test]
fn copy_works_between_steps_and_no_symbol_is_a_keyword() {
    let tree = with_recipe(
        "[library.static]\nsources = ['a.c']\nsteps = ['compile', 'copy', 'optimize', 'copy', 'embed']\noutput = 'static.c'
[library.3d]\nsources = ['a.c']\nsteps = [{ step = 'embed', names = '3d' }]\noutput = '3d.c'
[library.name]\nsources = ['a.c']\nsteps = [{ step = 'embed', names = 'own' }]\noutput = 'name.c'
[library.int]\nsources = ['{library.static}', '{library.3d}', '{library.name}']\nsteps = ['index']\noutput = 'index.c'",
    );
    assert!(warnings(&tree, "build").contains("the symbol is `static_`"));
    let main = "#include <stdio.h>\nchar *int_(char *, size_t *); int main() { size_t n; printf(\"%s\", int_(\"own\", &n)); }";
    tree.write("main.c", main);
    assert_eq!(
        tree.shell("c++ -fsyntax-only -x c++ out/*.c; cc out/*.c src/main.c -o main; ./main"),
        "int a(void) { return 1; }"
    );
}

#[test]
fn a_plan_past_its_limit_is_refused_before_it_takes_memory() {
    let values: Vec<String> = (0..6000).map(|number| number.to_string()).collect();
    let steps = "'copy', ".repeat(9);
    let tree = with_recipe(&format!(
        "[library.a]\nsources = ['*.c']\nmatrix.i = [{}]\nsteps = [{steps}'link']\noutput = '{{i}}'",
        values.join(",")
    ));
    tree.shell("cd src; for n in $(seq 20); do : > $n.c; done");
    let program = llvm_components_tests::binary().display();
    let llvm = Real::newest().prefix;
    let script = format!(
        "ulimit -d 100000; '{program}' build --source src --llvm {} 2>&1 || :",
        llvm.display()
    );
    assert!(
        tree.shell(&script)
            .contains("past the limit of 1000000 actions")
    );
}

#[test]
fn what_built_before_these_checks_builds_the_same() {
    let tree = with_recipe(
        "options.after = true
[library.a]\nwhen = [{ after = true }]\nsources = ['dev/**/*.h']\noutput = '{file:identifier}'
[library.b]\nsources = ['a.c']\nsteps = [{ step = 'embed', symbol = 'template' }]\noutput = 'b.c'",
    );
    tree.shell("cd src; mkdir common; : > common/x.h; for n in $(seq 20); do mkdir -p dev/$n; ln -s ../../common dev/$n/in; done");
    assert!(warnings(&tree, "build").contains("C++ cannot use the symbol `template`"));
    assert_eq!(
        tree.shell("ls out/dev_* | wc -l; cc -c out/b.c; nm -j b.o"),
        "20\ntemplate\ntemplate_length"
    );
}

#[test]
fn a_variable_can_be_meant_to_stay_undefined() {
    let tree = edited(
        "echo 'extern int table[]; int f(int i) { return table[i]; }' >> generic/blend.c
         sed -i 's/\"check\"/{ step = \"check\", external = \"table\" }/' $R",
    );
    assert_eq!(warnings(&tree, "check"), "");
}
