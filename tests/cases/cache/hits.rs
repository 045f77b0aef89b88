//! Which commands hit in a second build folder. What is restored is compared with a run there.

use llvm_components_tests::{NO_WORK, Ninja, RUNTIME_ACTIONS, Tree, assert_has, run};

use super::checkouts::{Checkouts, SOURCES};

#[test]
fn a_hermetic_run_is_cached_whatever_its_flags() {
    for line in [
        "TOOLS/clang -O2 -mllvm -vectorize-slp=false -c 'SRC/a.c' -o x",
        "cc -include 'SRC/a.h' -Wp,-DB=2 -fsanitize=undefined -c 'SRC/a.c' -o x",
        "cc -march=native -c 'SRC/a.c' -o x",
        "cc -c 'SRC/b.S' -o x",
        "cc -MMD -c 'SRC/a.c' -o x",
        "cc -g -gsplit-dwarf '-fdebug-prefix-map=ROOT=.' -fstack-usage -c 'SRC/a.c' -o x",
        "TOOLS/clang -x cuda --cuda-device-only -nocudainc -nocudalib -S 'SRC/a.c' -o x",
        "TOOLS/clang -x hip --offload-arch=gfx900 -nogpuinc -nogpulib -c 'SRC/a.c' -o x",
        "cc 'SRC/a.c' 'SRC/main.c' -o 'ROOT/x' -Wl,-Map=x.map,--no-print-map-discarded && rm x.map",
        "cc -O2 -flto=2 'SRC/a.c' 'SRC/main.c' -o x",
        "TOOLS/clang -O2 -flto=thin -fuse-ld=lld 'SRC/a.c' 'SRC/main.c' -o x",
        "cc -c 'SRC/a.c' -o a.o && ar rcs 'ROOT/x' a.o",
        "cc -c 'SRC/a.c' -o x && strip x",
        "TOOLS/llvm-tblgen 'SRC/t.td' '-IROOT' > 'ROOT/x'",
        "mkdir -p side/below && cp 'SRC/a.h' 'ROOT/side/below' && cp 'ROOT/side/below/a.h' x",
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES);
        let report = checkouts.second("");
        assert_eq!(report.cached, 1, "{line}: {:?}", report.why);
    }
}

#[test]
fn a_hit_leaves_nothing_to_do_where_the_depfile_must_stay() {
    let statements = "build x: run\n  line = cc -MD -MF x.d -c 'SRC/a.c' -o x\n  depfile = x.d";
    assert_eq!(Checkouts::new(statements, &SOURCES).second("").cached, 1);
}

#[test]
fn a_link_over_an_old_output_is_cached() {
    let statements = "build x: run\n  line = TOOLS/clang -fuse-ld=lld 'SRC/a.c' 'SRC/main.c' -o x";
    let checkouts = Checkouts::new(statements, &SOURCES);
    let hits = [1, 2, 1, 2].map(|value| {
        checkouts
            .tree
            .shell(&format!("echo '#define A {value}' > one/src/a.h"));
        checkouts.build("one", "--cache kept").cached
    });
    assert_eq!(hits, [0, 0, 1, 1]);
}

#[test]
fn an_undeclared_output_is_restored_but_never_over_the_users_file() {
    let line = "cp 'SRC/a.h' config; cp 'SRC/a.c' x";
    let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SOURCES);
    let tree = &checkouts.tree;
    checkouts.build("one", "--cache kept");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 1);
    tree.shell("rm two/out/config");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 1);
    tree.shell("echo mine > two/out/config");
    checkouts
        .build("two", "--cache kept")
        .says("would replace config");

    // Nor is one written through a link.
    let checkouts = Checkouts::new(
        "build x: run\n  line = mkdir -p sub; echo > sub/side; echo > x",
        &[],
    );
    checkouts.build("one", "--cache kept");
    checkouts
        .tree
        .shell("mkdir elsewhere two/out; ln -s ../../elsewhere two/out/sub");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 0);
}

#[test]
fn a_precompiled_header_is_restored_only_where_its_compiler_takes_it() {
    for (compiler, holds_times) in [
        ("cc", false),
        ("TOOLS/clang -Xclang -fno-pch-timestamp", false),
        ("TOOLS/clang", true),
    ] {
        let statements = format!(
            "build p.h.gch: run p.h\n  line = {compiler} -x c-header -c p.h -o p.h.gch\n\
             build x: run | p.h.gch\n  line = {compiler} -Werror=invalid-pch -include p.h -c 'SRC/use.c' -o x"
        );
        let checkouts = Checkouts::new(&statements, &[("use.c", "int v = V;\n")]);
        let afresh = |value: u32, year: u32| {
            checkouts.tree.shell(&format!(
                "rm -rf one/out; mkdir one/out; cd one/out; echo '#define V {value}' > p.h; touch -d {year}-01-01 p.h"
            ));
            checkouts.build("one", "--cache kept").cached
        };
        afresh(1, 2001);
        assert_eq!(afresh(1, 2001), 2, "{compiler}");
        assert_eq!(
            afresh(1, 2002),
            if holds_times { 0 } else { 2 },
            "{compiler}"
        );
        // The compiler itself now reads what was restored.
        checkouts.tree.shell("echo 'int w = V;' >> one/src/use.c");
        assert_eq!(checkouts.build("one", "--cache kept").ran, 1);
        assert_eq!(afresh(2, 2002), 0, "{compiler}");
    }
}

#[test]
fn a_module_is_restored_whatever_the_time_of_its_source() {
    let statements = "build m.o: run\n  line = TOOLS/clang++ -std=c++20 -fmodule-output=m.pcm -c 'SRC/m.cppm' -o m.o\n\
        build x: run m.o\n  line = TOOLS/clang++ -std=c++20 -fmodule-file=m=m.pcm -c 'SRC/use.cpp' -o x";
    let files = [
        (
            "m.cppm",
            "export module m;\nexport inline int f() { return 1; }\n",
        ),
        ("use.cpp", "import m;\nint g() { return f(); }\n"),
    ];
    let checkouts = Checkouts::new(statements, &files);
    let tree = &checkouts.tree;
    checkouts.build("one", "--cache kept");
    tree.shell("rm -r one/out; touch -d 2001-01-01 one/src/*");
    assert_eq!(checkouts.build("one", "--cache kept").cached, 2);
    tree.shell("echo 'int h() { return f(); }' >> one/src/use.cpp");
    assert_eq!(checkouts.build("one", "--cache kept").ran, 1);
    tree.shell("sed -i s/1/2/ one/src/m.cppm");
    assert_eq!(checkouts.build("one", "--cache kept").ran, 2);
}

#[test]
fn compiles_that_differ_only_in_their_outputs_name_share_a_result_unless_it_shows() {
    for (flags, is_shared) in [
        ("cc", true),
        ("cc -g", true),
        ("cc -MT $out", true),
        ("TOOLS/clang -emit-llvm", true),
        ("cc -fstack-usage", false),
        ("cc -fprofile-arcs", false),
        ("cc -fprofile-use -Wno-missing-profile", false),
        ("TOOLS/clang -emit-llvm -fprofile-arcs", false),
        ("TOOLS/clang -emit-llvm -frecord-command-line", false),
    ] {
        let statements = format!(
            "rule cc\n  command = {flags} -MD -MF $out.d -c 'SRC/a.c' -o $out\n  depfile = $out.d\n\
             build a.o: cc\nbuild sub/b.o: cc"
        );
        let checkouts = Checkouts::new(&statements, &SOURCES);
        checkouts.build("one", "--cache kept a.o");
        let report = checkouts.build("one", "--cache kept sub/b.o");
        assert_eq!(report.cached == 1, is_shared, "{flags}: {:?}", report.why);
        if !is_shared {
            continue;
        }
        checkouts.tree.shell("mv one/out/sub got");
        checkouts.build("one", "sub/b.o");
        checkouts
            .tree
            .shell("cmp got/b.o one/out/sub/b.o; grep -q ^sub/b.o: got/b.o.d");
    }
}

#[test]
fn compiles_that_share_a_result_run_once_in_one_build_and_each_fails_by_itself() {
    let statements =
        "rule cc\n  command = cc -c 'SRC/a.c' -o $out\nbuild a.o: cc\nbuild b.o: cc\nbuild c.o: cc";
    let checkouts = Checkouts::new(statements, &SOURCES);
    let report = checkouts.build("one", "--cache kept -j3");
    assert_eq!((report.ran, report.cached), (1, 2));
    checkouts.tree.shell("echo '#error no' > one/src/a.h");
    let said = run(&mut checkouts.command("one", "--cache kept -k0")).stderr;
    assert_has(&said, &["3 failed"]);
}

#[test]
fn a_new_folder_gets_every_output_and_warning_and_is_then_up_to_date() {
    let tree = Tree::runtime();
    let first = tree.report("--cache kept");
    assert_eq!((first.ran, first.cached), (RUNTIME_ACTIONS, 0));
    first.says("has not seen this command");
    tree.shell("echo edited >> out/tahiti.bc");

    let second = tree.report("--cache kept --out other");
    assert_eq!(
        (second.ran, second.cached),
        (0, RUNTIME_ACTIONS),
        "{:#?}",
        second.why
    );
    assert_eq!(second.printed, first.printed);
    assert_has(&second.printed, &["mind this"]);
    tree.check_against_clean("other");
    assert!(tree.build("--out other").is_empty());
    let summary = tree.run("build --cache kept --out third").stderr;
    assert_has(&summary, &["0 ran in", "10 from the cache"]);

    // A hit has recorded the header as an input.
    tree.write("last/value.h", "#define VALUE 2\n");
    assert_eq!(tree.build("--out other").len(), 8);
}

/// Has the stand-in restore a compile in the folder `two`.
fn restored_by_the_stand_in() -> Tree {
    let tree = Tree::with_edges(
        "build a.o: run a.c\n  line = cc -MD -MF a.d -c a.c -o a.o\n  depfile = a.d\n  deps = gcc",
    );
    tree.shell("echo '#include \"a.h\"' > out/a.c; : > out/a.h; cp -r out two");
    let ninja = |folder: &str| {
        let mut command = Ninja::StandIn.command(&tree.top, &format!("-C {folder}"));
        run(command.env("LLVM_COMPONENTS_CACHE", "kept")).success()
    };
    ninja("out");
    assert!(ninja("two").ends_with("[1/1] a.o\nninja: 0 ran, 1 from the cache."));
    assert!(ninja("two").ends_with(NO_WORK));
    tree
}

#[test]
fn the_stand_in_takes_the_variable_and_logs_the_headers_of_a_hit() {
    let tree = restored_by_the_stand_in();
    assert_has(Ninja::StandIn.stdout(&tree.top, "-C two -t deps"), &["a.h"]);
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
fn ninja_accepts_a_folder_that_was_restored() {
    let tree = restored_by_the_stand_in();
    assert_eq!(Ninja::Newer.stdout(&tree.top.join("two"), ""), NO_WORK);
}
