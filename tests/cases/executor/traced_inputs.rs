//! What a command was seen to depend on reruns it, and nothing else does.

use std::process::Command;

use llvm_components_tests::{Ninja, Tree, newer_tool, run};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use crate::ninja::manifests::{build, by_hand, command};

fn with_line(line: &str, setup: &str) -> Tree {
    let line = line.replace('$', "$$");
    let tree = by_hand(&format!("build out: run in\n  line = {line}"));
    tree.shell(&format!("cd out; echo 1 > in; {setup}"));
    tree
}

#[test]
fn whatever_a_command_reads_reruns_it_and_explain_names_that() {
    let program = "echo 'int main(void) { return 0; }' > a.c";
    for (line, setup, change, named) in [
        (
            "env -u PYTHONDONTWRITEBYTECODE /usr/bin/python3 gen.py > out",
            "echo 'import table; print(table.V)' > gen.py; echo 'V = 1' > table.py",
            "echo 'V = 22' > table.py",
            "table.py changed",
        ),
        (
            "cc a.c -Wl,extra.ld -o out",
            &*format!("{program}; echo 'PROVIDE(a = 1);' > extra.ld"),
            "echo 'b = 2;' > extra.ld",
            "extra.ld changed",
        ),
        (
            "cc a.c -Lfirst -Llast -lf -o out",
            &format!("{program}; mkdir first last; ar rc last/libf.a"),
            "ar rc first/libf.a",
            "first/libf.a is new",
        ),
        (
            "cat data/* > out",
            "mkdir data; echo 1 > data/a",
            "echo 2 > data/b",
            "data changed",
        ),
        (
            "cc -E a.c -o out",
            "echo '#include \"a.h\"' > a.c; : > a.h",
            "echo 'int a;' > a.h",
            "a.h changed",
        ),
        (
            "./wrapper > out",
            "printf '#!/bin/sh\\nexec ./real x\\n' > wrapper; chmod +x wrapper; cp /bin/echo real",
            "cp /bin/true real",
            "real changed",
        ),
        (
            "readlink link > out",
            "ln -s a link",
            "ln -sfn b link",
            "link changed",
        ),
        (
            "cat link/f > out",
            "mkdir a b; echo 1 > a/f; echo 2 > b/f; ln -s a link",
            "ln -sfn b link",
            "link/f changed",
        ),
        (
            "test -d flag; echo $? > out",
            "mkdir flag",
            "rmdir flag",
            "flag is gone",
        ),
        (
            "stat -c %Y other > out",
            ": > other",
            "touch -d yesterday other",
            "other changed",
        ),
        (
            "cat terminfo.txt > out",
            ": > terminfo.txt",
            "echo > terminfo.txt",
            "terminfo.txt changed",
        ),
        (
            "ln -sf f l; ln -sf f l; cat l > out; rm l",
            ": > f",
            "echo > f",
            "f changed",
        ),
        (
            "ln -s d l; cat l/f > out; rm l",
            "mkdir d; : > d/f",
            "echo > d/f",
            "d/f changed",
        ),
        (
            "mkdir t; cd t; cat ../f > ../out; cd ..; rmdir t",
            ": > f",
            "echo > f",
            "f changed",
        ),
        (
            "/usr/bin/python3 -c 'import ctypes, os; ctypes.CDLL(\"./p.so\"); os.chdir(\"/\")' > out",
            "cc -shared -x c /dev/null -o p.so",
            "echo 'int a;' | cc -shared -x c - -o p.so",
            "p.so changed",
        ),
        ("cp in out", ":", "chmod +x in; touch in", "in was touched"),
        (
            "ar -r -c -U out in",
            ":",
            "touch -d tomorrow in; touch in",
            "in changed",
        ),
        ("cp in side; cp in out", ":", "rm side", "side is missing"),
    ] {
        let tree = with_line(line, setup);
        build(&tree, "");
        assert!(build(&tree, "").is_empty(), "{line}");
        tree.shell(&format!("cd out; {change}"));
        let explained = run(&mut command(&tree, "--explain")).stderr;
        assert!(
            explained.contains(&format!("out: {named}")),
            "{line}: {explained}"
        );
        assert!(build(&tree, "").is_empty(), "{line}");
    }
}

#[test]
fn a_variable_or_a_program_on_path_reruns_only_what_used_it() {
    let tree = by_hand(
        "build named: run\n  line = echo $$LEVEL > named
build asked: run\n  line = cc -E -x c /dev/null -o asked
build found: run\n  line = basename a/b > found",
    );
    tree.write("../bin/basename", "#!/bin/sh\necho mine\n");
    let with = |name: &str, value: &str| {
        build(&tree, "");
        // A build that has nothing to do leaves a receipt, which must know of these too.
        build(&tree, "");
        run(command(&tree, "--format json").env(name, value)).started()
    };
    let path = std::env::var("PATH").unwrap();
    assert_eq!(with("LEVEL", "2"), ["named"]);
    assert_eq!(with("CPATH", "x"), ["asked"]);
    assert_eq!(
        with("PATH", &format!("{}/bin:{path}", tree.top.display())),
        ["found"]
    );
    for (name, value) in [
        ("PATH", &*format!("/nowhere:{path}")),
        ("TERM", "dumb"),
        ("LANG", "C.UTF-8"),
        ("TMPDIR", "/var/tmp"),
        ("GCC_COLORS", "error=01"),
        ("VSCODE_PID", "1"),
    ] {
        assert!(with(name, value).is_empty(), "{name}");
    }
}

#[test]
fn in_another_session_a_touch_counts_again_for_what_may_have_used_that() {
    let tree = with_line("wc -m < in > out", "printf '\\303\\251' > in");
    let with = |locale: &str| run(command(&tree, "--format json").env("LC_ALL", locale)).started();
    with("C");
    assert!(with("C.UTF-8").is_empty());
    tree.shell("touch out/in");
    assert!(with("C").is_empty());
    assert_eq!(with("C.UTF-8"), ["out"]);
    assert_eq!(tree.output("out"), "1\n");
}

#[test]
fn a_second_build_runs_nothing_whatever_the_commands_saw_of_each_other() {
    let tree = by_hand(
        "build list: run\n  line = ls . sub > list 2>&1 || :
build long: run\n  line = ls -lR > /dev/null; : > long
build glob: run\n  line = echo * > glob
build temporary: run\n  line = ls /tmp > /dev/null; f=$$(mktemp); rm $$f; : > temporary
build kernel: run\n  line = cat /proc/uptime /proc/self/stat > kernel
build counter: run\n  line = cat count > counter 2>&1; echo x >> count
build logger: run\n  line = echo x >> count; : > logger
build toucher: run in\n  line = touch in; cp in toucher
build hopeful: run\n  line = test -e sub/late; echo $$? > hopeful
build first: run\n  line = echo 1 > shared; : > first
build second: run first\n  line = echo 2 > shared; : > second
build sub/late: run list glob long hopeful\n  line = : > sub/late",
    );
    tree.write("../out/in", "");
    assert_eq!(build(&tree, "").len(), 12);
    tree.shell("f=$(mktemp); rm $f");
    assert_eq!(build(&tree, ""), [""; 0]);
    assert_eq!(build(&tree, ""), [""; 0]);
}

#[test]
fn only_a_run_that_was_not_hermetic_heeds_a_touch_even_behind_one_that_was() {
    let tree = by_hand(
        "build copy: run in\n  line = cp in copy
build again: run copy\n  line = cat copy | sort > again
build dated: run again\n  line = date > dated
build random: run again\n  line = head -c 4 /dev/urandom > random
build appended: run again\n  line = cat again >> appended
build always: phony
build forced: run in | always\n  line = cp in forced",
    );
    tree.write("../out/in", "1");
    tree.write("../out/appended", "");
    build(&tree, "--cache cache");
    assert_eq!(build(&tree, "--cache cache"), ["forced"]);
    tree.shell("touch out/in");
    assert_eq!(
        build(&tree, "--cache cache"),
        ["appended", "dated", "forced", "random"]
    );
    tree.shell("cd out; rm copy again dated random forced");
    let summary = run(&mut command(&tree, "--cache cache")).stderr;
    assert!(
        summary.contains("4 ran") && summary.contains("2 from the cache"),
        "{summary}"
    );
}

const UNORDERED: &str = "rule run\n  command = $line
build made.h: run\n  line = echo 1 > made.h
build user: run\n  line = cat made.h > user
build other: run\n  line = cat made.h > other
build ordered: run || made.h\n  line = cat made.h > ordered\n";

#[test]
fn a_read_of_an_output_without_an_order_gets_one_warning_and_missingdeps_lists_all() {
    let tree = Tree::new(&[("../out/build.ninja", UNORDERED)]);
    let folder = tree.top.join("out");
    let built = run(&mut command(&tree, "-j1"));
    built.success();
    assert_eq!(
        built.stderr.matches("warning").count(),
        1,
        "{}",
        built.stderr
    );
    assert!(
        built.stderr.contains("build.ninja:5: ")
            && built.stderr.contains("add made.h to the inputs of user")
    );

    let listed = Ninja::StandIn.run(&folder, "-t missingdeps");
    assert_eq!(listed.status, Some(3));
    let lines: Vec<&str> = listed
        .stdout
        .lines()
        .filter(|line| line.starts_with("Missing"))
        .collect();
    assert_eq!(
        lines,
        [
            "Missing dep: user uses made.h (generated by run)",
            "Missing dep: other uses made.h (generated by run)"
        ]
    );
    assert!(
        Ninja::StandIn
            .run(&folder, "-t missingdeps ordered")
            .success()
            .contains("No missing")
    );

    // What has been seen orders the next build.
    tree.shell("sed -i 's/echo 1/sleep 0.2; echo 2/' out/build.ninja");
    build(&tree, "-j4");
    assert_eq!(tree.output("user"), "2\n");
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
fn with_one_job_a_first_build_starts_commands_in_ninjas_order() {
    // A small generator of numbers keeps the graphs the same in every run.
    let mut seed: u64 = 7;
    let mut below = |limit: usize| {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (seed >> 33) as usize % limit
    };
    for _ in 0..12 {
        let mut statements = Vec::new();
        for number in 0..14 {
            let mut inputs = String::new();
            for _ in 0..below(3).min(number) {
                inputs += &format!(" n{}", below(number));
            }
            let rule = if below(4) == 0 && !inputs.is_empty() {
                "phony"
            } else {
                "note"
            };
            statements.insert(
                below(number + 1),
                format!("build n{number}: {rule}{inputs}\n"),
            );
        }
        let manifest = format!(
            "rule note\n  command = echo $out >> order; : > $out\n{}",
            statements.concat()
        );
        let tree = Tree::new(&[
            ("build.ninja", &manifest),
            ("../out/build.ninja", &manifest),
        ]);
        build(&tree, "-j1");
        run(Command::new(newer_tool("ninja"))
            .arg("-j1")
            .current_dir(tree.top.join("src")))
        .success();
        assert_eq!(
            tree.output("order"),
            tree.output("../src/order"),
            "{manifest}"
        );
    }
}

#[test]
fn headers_that_clang_cl_prints_are_read_and_not_shown() {
    let tree = Tree::new(&[
        ("../out/a.c", "#include \"a b.h\"\n#warning shown\n"),
        ("../out/a b.h", ""),
    ]);
    let clang = tree.llvm.tool("clang").display().to_string();
    let manifest = format!(
        "rule cl\n  command = {clang} --driver-mode=cl /nologo /showIncludes /c /Fo$out -- $in
  description = $out\n  deps = msvc\nbuild a.obj: cl a.c\n"
    );
    tree.write("../out/build.ninja", &manifest);
    let folder = tree.top.join("out");
    let printed = Ninja::StandIn.run(&folder, "").success();
    assert!(
        printed.contains("shown") && !printed.contains("including"),
        "{printed}"
    );
    assert!(
        Ninja::StandIn
            .run(&folder, "-t deps")
            .success()
            .contains("    a b.h\n")
    );
    assert!(build(&tree, "--no-observe").is_empty());
    tree.write("../out/a b.h", "int a;");
    assert_eq!(build(&tree, "--no-observe"), ["a.obj"]);
}

/// None of these commands declares the files that the edits below change.
const UNDECLARED: &str = "rule run\n  command = $line\n  description = $out
build made.h: run\n  line = /usr/bin/python3 ../src/gen.py > made.h
build a.o: run ../src/a.c || made.h\n  line = gcc -I. -I../src/first -I../src/last -c ../src/a.c -o a.o
build b.o: run ../src/b.c\n  line = CLANG @../src/flags -I../src/first -I../src/last -c ../src/b.c -o b.o
build app: run a.o b.o\n  line = gcc a.o b.o -Wl,../src/extra.ld -o app
build data: run\n  line = cat ../src/data/* > data
build report: run app data\n  line = ./app > report; sh ../src/report.sh >> report
";

/// Each takes a digit for `N`.
const EDITS: [&str; 11] = [
    "echo 'V = N' > table.py; rm -rf __pycache__",
    "echo '#define V N' > first/v.h",
    "rm -f first/v.h",
    "echo '#define V 1N' > last/v.h",
    "echo '/* N */' >> last/v.h",
    "echo -DF=N > flags",
    "echo 'marker = N;' > extra.ld",
    "echo N > data/N",
    "rm -f data/N",
    "echo 'wc -l < data; echo N' > report.sh",
    "if [ -e last/optional.h ]; then rm last/optional.h; else : > last/optional.h; fi",
];

fn check_incremental_equals_clean(edits: Vec<(&str, u8)>, flags: &str) {
    let a = "#include <stdio.h>\n#include <made.h>\n#include <v.h>\nint b(void);
int main(void) { printf(\"%d %d %d\\n\", MADE, V, b()); }\n";
    let b =
        "#include <v.h>\n#define HAS(x) __has_include(x)\n#if HAS(<optional.h>)\nint more;\n#endif
int b(void) { return V + F; }\n";
    let tree = Tree::new(&[
        ("a.c", a),
        ("b.c", b),
        ("gen.py", "import table\nprint('#define MADE', table.V)\n"),
        ("table.py", "V = 0\n"),
        ("first/.keep", ""),
        ("last/v.h", "#define V 0\n"),
        ("flags", "-DF=0"),
        ("extra.ld", "marker = 0;\n"),
        ("data/start", "start\n"),
        ("report.sh", "cat data\n"),
    ]);
    let manifest = UNDECLARED.replace("CLANG", &tree.llvm.tool("clang").display().to_string());
    tree.write("../out/build.ninja", &manifest);
    build(&tree, flags);
    for (edit, digit) in edits {
        tree.shell(&format!(
            "cd src; {}",
            edit.replace('N', &digit.to_string())
        ));
        build(&tree, flags);
        tree.write("../clean/build.ninja", &manifest);
        tree.shell(
            "ninja -C clean; for f in made.h a.o b.o app data report; do cmp out/$f clean/$f >&2; done; rm -r clean",
        );
    }
    assert!(build(&tree, flags).is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn with_real_compilers_an_incremental_build_equals_a_clean_one(
        edits in prop::collection::vec((select(&EDITS[..]), 1..3_u8), 8),
    ) {
        check_incremental_equals_clean(edits, "");
    }

    #[test]
    fn with_the_cache_too_an_incremental_build_equals_a_clean_one(
        edits in prop::collection::vec((select(&EDITS[..]), 1..3_u8), 10),
    ) {
        check_incremental_equals_clean(edits, "--cache cache");
    }
}
