//! Whatever could change a result gives a miss, and the build says why.

use llvm_components_tests::{RUNTIME_RECIPE, Real, Report, Tree, binary, product, run};

use super::checkouts::Checkouts;

#[test]
fn an_edit_misses_with_its_reason_and_hits_once_undone() {
    let tree = Tree::runtime();
    tree.report("--cache kept");
    for (edit, undo, reason) in [
        (
            "echo '#define VALUE 2' > last/value.h",
            "echo '#define VALUE 1' > last/value.h",
            "value.h differs",
        ),
        (
            "echo '#define VALUE 3' > first/value.h",
            "rm first/value.h",
            "first/value.h is new",
        ),
        (
            "cp a.cl saved; echo 'int c(void) { return 1; }' > a.cl",
            "mv saved a.cl",
            "a.cl differs",
        ),
    ] {
        tree.shell(&format!("cd src; {edit}"));
        let edited = tree.report("--cache kept");
        edited.says(reason);
        assert_eq!(edited.cached, 0);
        tree.check_against_clean("out");
        tree.shell(&format!("cd src; {undo}"));
        let undone = tree.report("--cache kept");
        assert_eq!((undone.ran, undone.cached), (0, 8), "{:#?}", undone.why);
        tree.check_against_clean("out");
    }
}

/// Builds `x` from `../a.c` in two folders with one cache, and compares the second with a run
/// there. `ROOT` stands for the folder.
fn in_two_folders(line: &str, source: &str, between: &str) -> Report {
    let tree = Tree::new(&[("../a.c", source), ("../list", "fun:f\n")]);
    let tools = Real::newest().tool("").display().to_string();
    let build_in = |folder: &str, arguments: &str| {
        let root = tree.top.join(folder).display().to_string();
        let line = line.replace("TOOLS/", &tools).replace("ROOT", &root);
        let line = line.replace("ALL", "-MD -MF x.d -c ../a.c -o x");
        let manifest =
            format!("rule run\n  command = {line}\n  depfile = x.d\nbuild x: run ../a.c\n");
        tree.write(&format!("../{folder}/build.ninja"), &manifest);
        tree.write(
            &format!("../{folder}/made.h"),
            "static const char *at = __FILE__;\n",
        );
        let mut command = product(["build", "--format", "json", "-C", folder]);
        command
            .args(arguments.split_whitespace())
            .current_dir(&tree.top);
        if folder == "two"
            && let Some((name, value)) = between.split_once('=')
        {
            command.env(name, value);
        }
        Report::of(&run(&mut command))
    };
    build_in("one", "--cache kept");
    let report = build_in("two", "--cache kept");
    tree.shell("mv two/x got; mv two/x.d got.d");
    assert_eq!(build_in("two", "").ran, 1);
    if report.cached > 0 {
        tree.shell("cmp got two/x; cmp got.d two/x.d");
    }
    report
}

const PLAIN: &str = "int f(void) { return 1; }\n";

#[test]
fn the_build_folder_counts_only_where_it_shows() {
    let spelling = "#include <made.h>\nconst char *f(void) { return at; }\n";
    for (line, source, hits) in [
        ("cc ALL", PLAIN, true),
        (
            "cc '-IROOT' -MD -MF 'ROOT/x.d' -c ../a.c -o 'ROOT/x' -MT x",
            PLAIN,
            true,
        ),
        ("cc -I. ALL", spelling, true),
        ("cc -g '-ffile-prefix-map=ROOT=.' ALL", PLAIN, true),
        (
            "TOOLS/clang -g -emit-llvm '-ffile-prefix-map=ROOT=.' ALL",
            PLAIN,
            true,
        ),
        ("cc -g ALL", PLAIN, false),
        ("cc -g -gz ALL", PLAIN, false),
        ("TOOLS/clang -g -emit-llvm ALL", PLAIN, false),
        ("TOOLS/clang -emit-llvm '-IROOT' ALL", spelling, false),
        (
            "TOOLS/clang -emit-llvm '-DAT=\"ROOT\"' ALL",
            "char at[] = AT;\n",
            false,
        ),
    ] {
        let report = in_two_folders(line, source, "");
        assert_eq!(report.cached == 1, hits, "{line}: {:?}", report.why);
        if !hits {
            report.says("show the build folder");
        }
    }
}

#[test]
fn what_depends_on_more_than_its_files_never_hits() {
    for (line, source, variable, reason) in [
        (
            "cc ALL",
            "char now[] = __TIME__;\n",
            "",
            "the date or the time",
        ),
        (
            "cc ALL",
            "char now[] = __DATE__;\n",
            "",
            "the date or the time",
        ),
        (
            "cc -DNOW=__TIME__ ALL",
            "char now[] = NOW;\n",
            "",
            "the date or the time",
        ),
        ("cc -ftime-report ALL", PLAIN, "", "-ftime-report"),
        (
            "cc ALL && ld -r -b binary 'ROOT/made.h' -o x",
            PLAIN,
            "",
            "build folder",
        ),
        (
            "cc -g -shared -MD -MF x.d ../a.c -o x && strip -g x",
            PLAIN,
            "",
            "build folder",
        ),
        ("cc -DV=$$LEVEL ALL", PLAIN, "LEVEL=2", "LEVEL"),
        (
            "TOOLS/clang ALL",
            PLAIN,
            "CCC_OVERRIDE_OPTIONS=#+-O2",
            "CCC_OVERRIDE_OPTIONS",
        ),
        (
            "cc -Wall ALL",
            "static int unused;\n",
            "LC_ALL=C.utf8",
            "LC_ALL",
        ),
    ] {
        let report = in_two_folders(line, source, variable);
        assert_eq!(report.cached, 0, "{line}");
        report.says(reason);
    }
}

#[test]
fn an_undeclared_file_that_a_flag_names_is_in_the_key() {
    let tree = Tree::runtime();
    tree.shell("echo -DX > flags.cfg");
    let flag = format!("\"--config={}/flags.cfg\", \"-O2\"", tree.top.display());
    tree.write(
        "llvm-components.toml",
        &RUNTIME_RECIPE.replace("\"-O2\"", &flag),
    );
    tree.report("--cache kept");
    let again = tree.report("--cache kept --out two");
    assert_eq!(again.ran, 0);
    tree.shell("echo -DY > flags.cfg");
    let changed = tree.report("--cache kept --out three");
    assert_eq!(changed.ran, 4);
    changed.says("flags.cfg differs");
}

#[test]
fn a_response_file_counts_by_its_words() {
    let link = Real::newest().tool("llvm-link");
    let manifest = |content: &str| {
        format!(
            "rule link\n  command = {} @list -o $out\n  rspfile = list\n  rspfile_content = {content}\n\
             build all.bc: link a.ll b.ll\n",
            link.display()
        )
    };
    let tree = Tree::new(&[
        ("../out/a.ll", "@a = global i32 1\n"),
        ("../out/b.ll", "@b = global i32 2\n"),
    ]);
    for (content, hits) in [
        ("$in", 0),
        ("$in_newline", 1),
        ("\"a.ll\"   b.ll", 1),
        ("b.ll a.ll", 0),
    ] {
        tree.write("../out/build.ninja", &manifest(content));
        let outcome = tree.run_manifest("--format json --cache kept");
        assert_eq!(
            Report::of(&outcome).cached,
            hits,
            "{content}: {}",
            outcome.stdout
        );
    }
}

#[test]
fn what_no_depfile_shows_still_gives_no_wrong_hit() {
    let toolkit = "mkdir -p cuda/bin cuda/include cuda/lib cuda/nvvm/libdevice; : > cuda/nvvm/libdevice/libdevice.10.bc
        echo '#define CUDA_VERSION 12010' > cuda/include/cuda.h; cp /bin/true cuda/bin/ptxas";
    let gcc = |version: &str| {
        format!(
            "V={version}; G=root/usr/lib/gcc/x86_64-linux-gnu/$V; mkdir -p $G root/usr/include/c++/$V; : > $G/crtbegin.o
             echo \"int v = $V;\" > root/usr/include/c++/$V/h.h"
        )
    };
    let plain = "#include <h.h>\n";
    let twice = "#include \"h.h\"\n#define v w\n#include \"k.h\"\n";
    let once = "printf '#pragma once\\nint v = 1;\\n' > h.h; ln -s h.h k.h";
    let asking = "#define S(x) #x\n#define H(x) __has_include(S(x.h))\n#if H(o)\nint v;\n#endif\n";
    for (compile, source, before, edit) in [
        (
            "cc -isystem 'ROOT/now'",
            plain,
            "mkdir 1 2; echo 'int a;' > 1/h.h; echo 'int b;' > 2/h.h; ln -s 1 now",
            "ln -sfn 2 now",
        ),
        (
            "cc -I.",
            plain,
            "echo 'int a;' > h.h",
            "echo 'int b;' > o.h; cc o.h -o h.h.gch",
        ),
        ("cc", twice, once, "rm k.h; echo 'int other;' > k.h"),
        ("clang", twice, once, "rm k.h; cp h.h k.h"),
        ("cc", asking, ":", ": > o.h"),
        (
            "clang --target=nvptx64-nvidia-cuda -emit-llvm -nogpulib",
            PLAIN,
            ":",
            toolkit,
        ),
        (
            "clang -x c++ --target=x86_64-linux-gnu --sysroot=root",
            plain,
            &gcc("13"),
            &gcc("14"),
        ),
    ] {
        let line = format!("{compile} -MD -MF x.d -c a.c -o x");
        let tree = Tree::new(&[("../out/a.c", source)]);
        let line = line.replace("ROOT", &tree.top.join("out").to_string_lossy());
        tree.write(
            "../out/build.ninja",
            &format!("rule run\n  command = {line}\n  depfile = x.d\nbuild x: run a.c\n"),
        );
        let program = binary().display();
        let build = format!("rm -f x; '{program}' build -C . --cache ../kept");
        tree.shell(&format!(
            "cd out; PATH=$PWD/cuda/bin:$PATH; {before}; {build}; cp x old; {edit}; {build}; mv x got; {line}
             cmp x got; if cmp -s x old; then echo \"the edit changes nothing\"; exit 1; fi"
        ));
    }
}

#[test]
fn openmp_kernels_serve_only_the_same_inodes() {
    let line = "TOOLS/clang -fopenmp -fopenmp-targets=x86_64-linux-gnu --offload-host-only -c 'SRC/k.c' -o x";
    let source = "void f(int *p) {\n#pragma omp target map(p[:1])\n*p = 1;\n}\n";
    let checkouts = Checkouts::new(
        &format!("build x: run\n  line = {line}"),
        &[("k.c", source)],
    );
    checkouts.build("one", "--cache kept");
    checkouts
        .tree
        .shell("grep -q __omp_offloading_ one/out/x; rm one/out/x");
    assert_eq!(checkouts.build("one", "--cache kept").cached, 1);
    checkouts
        .tree
        .shell("rm one/out/x; mv two/src/k.c one/src/k.c");
    checkouts.build("one", "--cache kept").says("inodes");
}

#[test]
fn what_a_command_found_in_an_undeclared_outputs_place_is_an_input() {
    for (line, before) in [
        (
            "rm -rf gen && mkdir gen && echo a > gen/a.h && echo > x",
            "mkdir gen; echo > gen/old.h",
        ),
        (
            "if test -e flag; then echo again; else echo first; fi > x; echo > flag",
            "echo > flag",
        ),
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &[]);
        checkouts.build("one", "--cache kept");
        assert_eq!(checkouts.build("one", "--cache kept").ran, 0);
        checkouts
            .tree
            .shell(&format!("mkdir two/out; cd two/out; {before}"));
        assert_eq!(checkouts.build("two", "--cache kept").cached, 0, "{line}");
        checkouts.tree.shell("rm -r two/out");
        assert_eq!(checkouts.build("two", "--cache kept").cached, 1, "{line}");
        assert_eq!(checkouts.build("two", "--cache kept").cached, 0, "{line}");
        checkouts.tree.shell("cmp one/out/x two/out/x");
    }
}
