//! Hits across folders and checkouts: paths are rebased, unless they show in a result.

use llvm_components_tests::{RUNTIME_ACTIONS, Real, Report, Tree, product, product_in, run};

use super::checkouts::{Checkouts, SCRIPTS, SOURCES};

#[test]
fn a_path_that_was_mapped_mangled_hashed_or_packed_still_ties_a_result_to_its_folder() {
    for line in [
        "cc -g '-ffile-prefix-map=TOP=.' -c 'SRC/a.c' -o x",
        "TOOLS/clang -g -emit-llvm '-fdebug-prefix-map=TOP=/src' -c 'SRC/a.c' -o x",
        "echo 'char f[] = __FILE__;' > g.c && cc '-fmacro-prefix-map=TOP/=' -c 'ROOT/g.c' -o x",
        "cc -fprofile-generate=/profiles -frandom-seed=1 -c 'SRC/a.c' -o x",
        "cc -O2 '-fprofile-use=SRC' -c 'SRC/a.c' -o x",
        "cc -g -gz -c 'SRC/a.c' -o t.o && ar rcs x t.o && rm t.o",
        "TOOLS/clang -x hip --offload-arch=gfx900 -nogpuinc -nogpulib '-IROOT' -c 'SRC/a.c' -o x",
        "TOOLS/clang -x hip --offload-arch=gfx900 -nogpuinc -nogpulib -c ../src/a.c -o x",
        "cc -g -c 'SRC/a.c' -o t.o && od t.o > x && rm t.o",
        "echo 'namespace { int v; } int *p = &v;' > g.cpp && TOOLS/clang --target=x86_64-pc-windows-msvc -mno-incremental-linker-compatible -c 'ROOT/g.cpp' -o x",
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES);
        let report = checkouts.second("");
        assert_eq!(report.cached, 0, "{line}");
        report.says("build folder");
    }

    // With a base folder, what is left of the path may be the same.
    let line = "cc -g '-ffile-prefix-map=CHECKOUT=.' -c 'SRC/a.c' -o x";
    let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES).apart();
    assert_eq!(checkouts.second("--base-dir CHECKOUT").cached, 1);
    checkouts
        .tree
        .shell("mkdir two/other; cp two/out/build.ninja two/other");
    let arguments = "build -C two/other --cache kept --base-dir two --format json";
    Report::of(&run(&mut product_in(&checkouts.tree.top, arguments))).says("build folder");
}

#[test]
fn a_base_folder_covers_scripts_and_links_unless_its_path_shows() {
    let files = [&SOURCES[..], &SCRIPTS[..]].concat();
    for (line, hits) in [
        ("/usr/bin/python3 'SRC/gen.py' 'ROOT/x'", 1),
        ("cc 'SRC/a.c' 'SRC/main.c' '-LSRC' -o x", 1),
        (
            "cc -g -gsplit-dwarf '-fdebug-prefix-map=ROOT=.' -c 'SRC/a.c' -o x",
            1,
        ),
        ("echo \"'SRC/a.c'\" > /dev/null; cat 'SRC/a.c' > x", 1),
        ("/usr/bin/python3 'SRC/where.py' > x", 0),
        ("cc 'SRC/a.c' 'SRC/main.c' '-Wl,-rpath,SRC' -o x", 0),
        ("echo 'SRC' | md5sum > x", 0),
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &files).apart();
        let report = checkouts.second("--base-dir CHECKOUT --pure gen.py,where.py");
        assert_eq!(report.cached, hits, "{line}: {:?}", report.why);
    }

    let checkouts = Checkouts::new(
        "build x: run\n  line = /usr/bin/python3 'SRC/gen.py' x",
        &files,
    )
    .apart();
    checkouts
        .tree
        .shell("echo \"TEXT = 'two'\" > two/src/helper.py");
    checkouts
        .second("--base-dir CHECKOUT --pure gen.py")
        .says("../src/helper.py differs");
}

#[test]
fn a_variable_that_leads_into_one_folder_does_not_stand_for_another() {
    let checkouts = Checkouts::new(
        "build x: run\n  line = cc -c 'SRC/v.c' -o x",
        &[("v.c", "#include <v.h>\n")],
    );
    let tree = &checkouts.tree;
    tree.shell("mkdir one/out two/out; echo 'int a;' | tee one/out/v.h > two/out/v.h");
    let build = |checkout| {
        let mut command = checkouts.command(checkout, "--cache kept --format json");
        Report::of(&run(command.env("CPATH", tree.top.join("one/out"))))
    };
    build("one");
    tree.shell("echo 'int b;' > one/out/v.h");
    assert_eq!(build("two").cached, 0);
}

#[test]
fn a_response_file_may_name_the_build_folder() {
    let statements = "build x: run list a.ll\n  line = TOOLS/llvm-link @list -o x";
    let checkouts = Checkouts::new(statements, &[]);
    let write = |checkout: &str, more: &str| {
        checkouts.tree.shell(&format!(
            "mkdir -p {checkout}/out; cd {checkout}/out; echo '@a = global i32 1' > a.ll; echo \"'$PWD/a.ll' {more}\" > list"
        ));
        checkouts.build(checkout, "--cache kept").cached
    };
    assert_eq!(
        [write("one", ""), write("two", ""), write("two", "-S")],
        [0, 1, 0]
    );
}

#[test]
fn tablegen_under_cmake_serves_another_folder() {
    // TableGen does not escape a space in its depfile.
    let included = tempfile::tempdir().unwrap();
    let define = |name: &str| {
        std::fs::write(included.path().join("more.td"), format!("def {name};")).unwrap()
    };
    define("First");
    let tablegen = Real::newest().tool("llvm-tblgen");
    let rules = format!(
        "add_custom_command(OUTPUT t.inc DEPFILE t.d WORKING_DIRECTORY ${{CMAKE_BINARY_DIR}}\n\
         COMMAND {} ${{CMAKE_CURRENT_SOURCE_DIR}}/t.td -I {} -o sub/t.inc -d sub/t.d)\n\
         add_custom_target(table ALL DEPENDS t.inc)\n",
        tablegen.display(),
        included.path().display()
    );
    let tree = Tree::new(&[
        (
            "CMakeLists.txt",
            "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nadd_subdirectory(sub)\n",
        ),
        ("sub/CMakeLists.txt", &rules),
        ("sub/t.td", "include \"more.td\"\n"),
    ]);
    let build = |folder: &str| {
        let mut command = product(["build", "--format", "json", "--cache", "kept", "-C", folder]);
        Report::of(&run(command.current_dir(&tree.top)))
    };
    tree.shell("cmake -G Ninja -S src -B one; cmake -G Ninja -S src -B two");
    build("one");
    assert_eq!(build("two").cached, 1);
    define("Second");
    assert_eq!(build("two").ran, 1);
    tree.shell("grep -q Second two/sub/t.inc");
}

#[test]
fn another_checkout_gets_opt_as_it_is_and_compiles_with_a_base_folder() {
    let one = Tree::runtime();
    let other = Tree::runtime();
    let cached = |tree: &Tree, arguments: &str| {
        let mut command = tree.command(&format!("build --format json {arguments}"));
        Report::of(&run(
            command.env("LLVM_COMPONENTS_CACHE", one.top.join("kept"))
        ))
    };
    cached(&one, "");
    assert_eq!(cached(&other, "").cached, 4);
    cached(&one, "--base-dir .");
    assert_eq!(
        cached(&other, "--base-dir . --out new").cached,
        RUNTIME_ACTIONS
    );
    other.check_against_clean("new");
}
