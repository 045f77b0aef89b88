//! `--pure`: caching a script that the user vouches for.

use llvm_components_tests::{Report, Tree, repository, run};

use super::checkouts::{Checkouts, SCRIPTS};

#[test]
fn a_name_vouches_for_one_script_and_for_all_that_it_starts() {
    for (line, name, hits) in [
        ("/usr/bin/python3 -B 'SRC/gen.py' 'ROOT/x'", "gen.py", 1),
        ("/usr/bin/python3 'SRC/gen.py' x", "src/gen.py", 1),
        ("/usr/bin/python3 'SRC/gen.py' x", "en.py", 0),
        ("'SRC/outer.sh' x", "outer.sh", 1),
        ("'SRC/outer.sh' x", "gen.py", 0),
        (
            "/usr/bin/python3 'SRC/gen.py' x; date > /dev/null",
            "gen.py",
            0,
        ),
        ("/usr/bin/python3 'SRC/up.py' > x", "up.py", 0),
    ] {
        let checkouts = Checkouts::new(&format!("build x: run\n  line = {line}"), &SCRIPTS);
        checkouts.tree.shell("touch two/style");
        let report = checkouts.second(&format!("--pure {name}"));
        assert_eq!(report.cached, hits, "{line}, {name}: {:?}", report.why);
    }
}

#[test]
fn a_vouched_script_still_counts_by_what_it_reads_and_only_for_those_who_vouch() {
    let checkouts = Checkouts::new(
        "build x: run\n  line = /usr/bin/python3 'SRC/gen.py' x",
        &SCRIPTS,
    );
    checkouts.build("one", "--cache kept --pure gen.py");
    let mut in_a_job = checkouts.command("two", "--cache kept --pure gen.py --format json");
    Report::of(&run(in_a_job.env("JOB_ID", "7"))).says("JOB_ID differs");
    checkouts
        .build("two", "--cache kept")
        .says("gen.py vouched for");
    checkouts
        .tree
        .shell("echo \"TEXT = 'two'\" > one/src/helper.py");
    assert_eq!(checkouts.build("one", "--cache kept --pure gen.py").ran, 1);
    assert_eq!(checkouts.tree.shell("cat one/out/x"), "two");
    assert_eq!(checkouts.build("one", "--pure gen.py").ran, 0);
    assert_eq!(checkouts.build("one", "").ran, 1);
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs CMake 4")]
fn a_script_of_cmake_4_is_traced_and_can_be_vouched_for() {
    let cmake = repository().join("target/tools/bin/cmake");
    let statements = format!(
        "build x: run\n  line = '{}' -P 'SRC/gen.cmake'",
        cmake.display()
    );
    let script = "file(READ ${CMAKE_CURRENT_LIST_DIR}/data text)\nfile(WRITE x ${text})\n";
    let checkouts = Checkouts::new(&statements, &[("gen.cmake", script), ("data", "one")]);
    let report = checkouts.second("--pure gen.cmake");
    assert_eq!(report.cached, 1, "{:?}", report.why);
    checkouts.tree.shell("echo two > one/src/data");
    assert_eq!(checkouts.build("two", "--pure gen.cmake").ran, 1);
}

#[test]
fn a_script_that_reads_the_clock_is_cached_only_if_vouched_for_and_is_itself_an_input() {
    let recipe = r#"format = 1
[library.vouched]
steps = [{ step = "command", run = ["./tool.sh"], stdout = true, pure = true }]
output = "vouched"
[library.other]
steps = [{ step = "command", run = ["./tool.sh", "x"], stdout = true }]
output = "other"
[library.written]
steps = [{ step = "write", lines = ["text"] }]
output = "written"
"#;
    let tree = Tree::new(&[
        ("llvm-components.toml", recipe),
        ("tool.sh", "#!/bin/bash\necho 1\n"),
    ]);
    tree.report("--cache kept");
    let again = tree.report("--cache kept --out two");
    assert_eq!((again.ran, again.cached), (1, 2));
    again.says("tool.sh read the clock");

    tree.write("tool.sh", "#!/bin/sh\necho 2; exit 1\n");
    for out in ["three", "four"] {
        assert_eq!(
            tree.run(&format!("build --cache kept --out {out}")).status,
            Some(1)
        );
    }
    tree.write("tool.sh", "#!/bin/sh\necho 3\n");
    tree.report("--cache kept").says("tool.sh differs");
    assert_eq!(tree.output("vouched"), "3\n");
}
