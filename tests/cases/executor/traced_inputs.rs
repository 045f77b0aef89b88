//! What a command's trace shows it to depend on reruns it, and nothing else does.

use llvm_components_tests::{Ninja, Tree, assert_has, run};

fn with_line(line: &str, setup: &str) -> Tree {
    let line = line.replace('$', "$$");
    let tree = Tree::with_edges(&format!("build out: run in\n  line = {line}"));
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
        tree.build_manifest("");
        assert!(tree.build_manifest("").is_empty(), "{line}");
        tree.shell(&format!("cd out; {change}"));
        let explained = tree.run_manifest("--explain").stderr;
        assert!(
            explained.contains(&format!("out: {named}")),
            "{line}: {explained}"
        );
        assert!(tree.build_manifest("").is_empty(), "{line}");
    }
}

#[test]
fn a_variable_or_a_program_on_path_reruns_only_what_used_it() {
    let tree = Tree::with_edges(
        "build named: run\n  line = echo $$LEVEL > named
build asked: run\n  line = cc -E -x c /dev/null -o asked
build found: run\n  line = basename a/b > found",
    );
    tree.write("../bin/basename", "#!/bin/sh\necho mine\n");
    let with = |name: &str, value: &str| {
        tree.build_manifest("");
        // A build that has nothing to do leaves a receipt, which must know of these too.
        tree.build_manifest("");
        run(tree.manifest_command("--format json").env(name, value)).started()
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
fn under_another_locale_a_touch_reruns_a_command_that_may_have_used_it() {
    let tree = with_line("wc -m < in > out", "printf '\\303\\251' > in");
    let with =
        |locale: &str| run(tree.manifest_command("--format json").env("LC_ALL", locale)).started();
    with("C");
    assert!(with("C.UTF-8").is_empty());
    tree.shell("touch out/in");
    assert!(with("C").is_empty());
    assert_eq!(with("C.UTF-8"), ["out"]);
    assert_eq!(tree.output("out"), "1\n");
}

#[test]
fn a_second_build_runs_nothing_whatever_the_commands_saw_of_each_other() {
    let tree = Tree::with_edges(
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
    assert_eq!(tree.build_manifest("").len(), 12);
    tree.shell("f=$(mktemp); rm $f");
    assert_eq!(tree.build_manifest(""), [""; 0]);
    assert_eq!(tree.build_manifest(""), [""; 0]);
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
    let built = tree.run_manifest("-j1");
    built.success();
    assert_eq!(
        built.stderr.matches("warning").count(),
        1,
        "{}",
        built.stderr
    );
    assert_has(
        &built.stderr,
        &["build.ninja:5: ", "add made.h to the inputs of user"],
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
    assert_has(
        Ninja::StandIn.stdout(&folder, "-t missingdeps ordered"),
        &["No missing"],
    );

    // What has been seen orders the next build.
    tree.shell("sed -i 's/echo 1/sleep 0.2; echo 2/' out/build.ninja");
    tree.build_manifest("-j4");
    assert_eq!(tree.output("user"), "2\n");
}
