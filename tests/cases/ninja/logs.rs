//! Taking over `.ninja_log` and `.ninja_deps`, and keeping them true.

use std::fs;
use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Ninja, run, write};

use crate::ninja::command_line::folder_with;

const NOTHING: &str = "ninja: no work to do.";

const COMPILES: &str = "rule cc\n  command = cc -MD -MF $out.d -c $in -o $out -Inear -Ifar\n  description = $out\n  depfile = $out.d\n  deps = gcc
build a.o: cc a.c\nbuild lib: run a.o\n  line = cp a.o lib";

fn shell(folder: &Path, script: &str) {
    // The pause lets every time differ from those before it.
    run(Command::new("sh")
        .args(["-ec", &format!("sleep 0.03; {script}")])
        .current_dir(folder))
    .success();
}

fn add_sources(folder: &Path) {
    write(folder.join("a.c"), "#include <h.h>\nint a = H;\n");
    write(folder.join("far/h.h"), "#define H 1\n");
}

fn check_hashes(real: Ninja) {
    // The hashes treat each length up to a few blocks in a way of its own.
    let edges: String = (1..200)
        .map(|length| {
            format!(
                "build {length}: run\n  line = :>{length} {}\n",
                "#".repeat(length)
            )
        })
        .collect();
    let (_guard, folder) = folder_with(
        &(edges + "build r: run\n  line = :>r\n  rspfile = r.rsp\n  rspfile_content = x"),
    );
    real.run(&folder, "").success();
    assert_eq!(Ninja::StandIn.run(&folder, "").success(), NOTHING);
    Ninja::StandIn.run(&folder, "-t clean").success();
    Ninja::StandIn.run(&folder, "").success();
    assert_eq!(real.run(&folder, "").success(), NOTHING);
}

#[test]
fn the_hashes_are_those_of_the_systems_ninja() {
    check_hashes(Ninja::System);
}

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
fn the_hashes_are_those_of_a_newer_ninja() {
    check_hashes(Ninja::Newer);
}

#[test]
fn what_was_taken_over_is_tracked_by_times_and_by_content() {
    for (edit, expected) in [
        ("touch a.c", "[1/2] a.o\n[2/2] lib"),
        (
            "cp -p far/h.h old; echo '#define H 2' > far/h.h; touch -r old far/h.h",
            "[1/2] a.o\n[2/2] lib",
        ),
        ("echo more >> lib", "[1/1] lib"),
    ] {
        let (_guard, folder) = folder_with(COMPILES);
        add_sources(&folder);
        Ninja::System.run(&folder, "").success();
        assert_eq!(Ninja::StandIn.run(&folder, "").success(), NOTHING);
        shell(&folder, edit);
        assert_eq!(
            Ninja::StandIn.run(&folder, "").success(),
            expected,
            "{edit}"
        );
    }
}

#[test]
fn the_log_never_overrules_what_the_record_knows() {
    let (_guard, folder) = folder_with(COMPILES);
    add_sources(&folder);
    Ninja::StandIn.run(&folder, "").success();
    shell(
        &folder,
        "cp -p a.c old; echo 'int b;' >> a.c; touch -r old a.c",
    );
    Ninja::StandIn.run(&folder, "-t restat").success();
    assert_eq!(
        Ninja::StandIn.run(&folder, "").success(),
        "[1/2] a.o\n[2/2] lib"
    );
}

#[test]
fn ninja_redoes_what_failed_here_for_a_reason_that_no_time_shows() {
    let (_guard, folder) =
        folder_with("build out: run in\n  line = echo half > out; test ! -e broken && cp in out");
    write(folder.join("in"), "1");
    Ninja::System.run(&folder, "").success();
    Ninja::StandIn.run(&folder, "").success();
    shell(
        &folder,
        "cp -p in broken; printf 2 > in; touch -r broken in",
    );
    assert_eq!(Ninja::StandIn.run(&folder, "").status, Some(1));
    shell(&folder, "rm broken");
    Ninja::System.run(&folder, "").success();
    assert_eq!(fs::read_to_string(folder.join("out")).unwrap(), "2");
}

#[test]
fn a_cut_or_foreign_log_costs_a_rebuild_and_nothing_more() {
    let (_guard, folder) = folder_with(
        "build a: run\n  line = cat h > a; echo a: h > a.d\n  depfile = a.d\n  deps = gcc",
    );
    write(folder.join("h"), "");
    for name in [".ninja_log", ".ninja_deps"] {
        Ninja::StandIn.run(&folder, "").success();
        let whole = fs::read(folder.join(name)).unwrap();
        let cut = (0..whole.len()).map(|length| &whole[..length]);
        let foreign: [&[u8]; 3] = [
            b"# ninja log v99\n1\t2\t3\ta\t4\n",
            b"# ninjadeps\n\x04\0\0\0\xff\xff\xff\xff",
            b"\xff\0\n",
        ];
        for damaged in cut.chain(foreign) {
            write(folder.join(name), damaged);
            fs::remove_dir_all(folder.join(".llvm-components")).unwrap();
            assert_eq!(
                Ninja::StandIn.run(&folder, "").success(),
                "[1/1] a",
                "{damaged:?}"
            );
            // Both files are whole again.
            fs::remove_dir_all(folder.join(".llvm-components")).unwrap();
            assert_eq!(
                Ninja::StandIn.run(&folder, "").success(),
                NOTHING,
                "{damaged:?}"
            );
        }
    }
}

#[test]
fn the_log_has_one_line_for_each_run_in_the_order_of_their_ends() {
    let (_guard, folder) = folder_with(
        "builddir = logs\nbuild a: run in\n  line = sleep 0.1; date > a\nbuild b: run a\n  line = date > b",
    );
    for _ in 0..2 {
        shell(&folder, "touch in");
        Ninja::StandIn.run(&folder, "").success();
    }
    let log = fs::read_to_string(folder.join("logs/.ninja_log")).unwrap();
    let lines: Vec<Vec<&str>> = log
        .lines()
        .skip(1)
        .map(|line| line.split('\t').collect())
        .collect();
    assert_eq!(
        lines.iter().map(|line| line[3]).collect::<Vec<_>>(),
        ["a", "b", "a", "b"]
    );
    let [start, end, next_end] =
        [lines[2][0], lines[2][1], lines[3][1]].map(|text| text.parse::<u64>().unwrap());
    assert!(start + 100 <= end && end <= next_end, "{log}");
}

#[test]
fn tools_and_builds_work_from_inside_a_build_of_the_same_folder() {
    let (_guard, folder) = folder_with(&format!(
        "{COMPILES}\nbuild b.o: cc a.c\nbuild c.o: cc a.c || inner
build inner: run lib\n  line = for call in -trestat -trecompact -tcleandead -tcompdb b.o; do \"$$PRODUCT\" ninja $$call || exit 1; done; touch inner"
    ));
    add_sources(&folder);
    run(Ninja::StandIn
        .command(&folder, "c.o")
        .env("PRODUCT", llvm_components_tests::binary()))
    .success();
    fs::remove_dir_all(folder.join(".llvm-components")).unwrap();
    assert_eq!(Ninja::StandIn.run(&folder, "").success(), NOTHING);
}

fn content(folder: &Path, name: &str) -> String {
    fs::read_to_string(folder.join(name)).unwrap()
}

#[test]
fn an_output_that_is_written_with_an_old_time_is_not_taken_for_unchanged() {
    for way in ["mid", "name"] {
        let (_guard, folder) = folder_with(&format!(
            "build mid: run in\n  line = cp in mid; touch -d 200$$(cat in)-01-01 mid\n  restat = 1
build name: phony mid\nbuild out: run {way}\n  line = cp mid out"
        ));
        write(folder.join("in"), "1");
        Ninja::System.run(&folder, "").success();
        shell(&folder, "printf 2 > in");
        Ninja::StandIn.run(&folder, "").success();
        assert_eq!(content(&folder, "out"), "2");
    }
}

const UNDECLARED: &str = "build made.h: run in\n  line = sleep 0.1; cp in made.h
build out: run\n  line = cp made.h out; echo out: made.h > out.d\n  depfile = out.d\n";

#[test]
fn a_generated_header_that_only_ninja_knows_of_is_made_first() {
    for (deps, goal) in [("  deps = gcc", "out"), ("  deps = gcc", ""), ("", "out")] {
        let (_guard, folder) = folder_with(&format!("{UNDECLARED}{deps}"));
        write(folder.join("in"), "1");
        for goal in ["made.h", "out"] {
            Ninja::System.run(&folder, goal).success();
        }
        shell(&folder, "printf 2 > in");
        Ninja::StandIn.run(&folder, goal).success();
        assert_eq!(content(&folder, "out"), "2");
    }
}

#[test]
fn a_header_that_is_first_read_brings_its_maker_into_the_next_build() {
    let (_guard, folder) = folder_with(&UNDECLARED.replace("cp made.h", "sleep 0.4; cp made.h"));
    write(folder.join("in"), "1");
    Ninja::StandIn.run(&folder, "made.h").success();
    shell(&folder, "printf 2 > in");
    for _ in 0..2 {
        Ninja::StandIn.run(&folder, "out").success();
    }
    assert_eq!(content(&folder, "out"), "2");
}

#[test]
fn a_generator_that_failed_under_one_tool_runs_again_under_the_other() {
    for [first, second] in [
        [Ninja::StandIn, Ninja::System],
        [Ninja::System, Ninja::StandIn],
    ] {
        let (_guard, folder) = folder_with(
            "build out: run in\n  line = echo half > out; test ! -e broken && cp in out\n  generator = 1",
        );
        write(folder.join("in"), "1");
        Ninja::System.run(&folder, "").success();
        shell(&folder, "printf 2 > in");
        Ninja::StandIn.run(&folder, "").success();
        shell(&folder, "printf 3 > in; touch broken");
        assert_eq!(first.run(&folder, "").status, Some(1));
        shell(&folder, "rm broken");
        second.run(&folder, "").success();
        assert_eq!(content(&folder, "out"), "3");
    }
}

#[test]
fn a_command_that_rewrites_its_own_source_settles() {
    for line in ["touch in", "sed -i s/a/b/ in", "chmod +x in"] {
        let (_guard, folder) = folder_with(&format!(
            "build out: run in\n  line = {line}; cp in out\n  restat = 1"
        ));
        write(folder.join("in"), "a");
        for _ in 0..2 {
            Ninja::StandIn.run(&folder, "").success();
        }
        assert_eq!(Ninja::StandIn.run(&folder, "").success(), NOTHING, "{line}");
    }
}

#[test]
fn cleaning_reaches_what_a_failure_wrote_and_nothing_else() {
    let (_guard, folder) = folder_with("build written mine: run\n  line = mkdir written; false");
    write(folder.join("mine"), "mine");
    assert_eq!(Ninja::StandIn.run(&folder, "").status, Some(1));
    Ninja::StandIn.run(&folder, "-t clean").success();
    assert!(!folder.join("written").exists());
    assert_eq!(content(&folder, "mine"), "mine");
}
