//! The import of `.ninja_log` and `.ninja_deps`, and keeping them true for Ninja.

use std::fs;
use std::path::Path;

use llvm_components_tests::{
    NO_WORK, Ninja, Tree, binary, manifest_folder, read, run, shell, write,
};

const COMPILES: &str = "rule cc\n  command = cc -MD -MF $out.d -c $in -o $out -Inear -Ifar\n  description = $out\n  depfile = $out.d\n  deps = gcc
build a.o: cc a.c\nbuild lib: run a.o\n  line = cp a.o lib";

/// The pause lets every mtime differ from those before it.
fn edit_later(folder: &Path, script: &str) {
    shell(folder, &format!("sleep 0.03; {script}"));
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
    let (_guard, folder) = manifest_folder(
        &(edges + "build r: run\n  line = :>r\n  rspfile = r.rsp\n  rspfile_content = x"),
    );
    real.run(&folder, "").success();
    assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK);
    Ninja::StandIn.run(&folder, "-t clean").success();
    Ninja::StandIn.run(&folder, "").success();
    assert_eq!(real.stdout(&folder, ""), NO_WORK);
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
fn what_was_imported_is_tracked_by_mtimes_and_by_content() {
    for (edit, expected) in [
        ("touch a.c", "[1/2] a.o\n[2/2] lib"),
        (
            "cp -p far/h.h old; echo '#define H 2' > far/h.h; touch -r old far/h.h",
            "[1/2] a.o\n[2/2] lib",
        ),
        ("echo more >> lib", "[1/1] lib"),
    ] {
        let (_guard, folder) = manifest_folder(COMPILES);
        add_sources(&folder);
        Ninja::System.run(&folder, "").success();
        assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK);
        edit_later(&folder, edit);
        assert_eq!(Ninja::StandIn.stdout(&folder, ""), expected, "{edit}");
    }
}

#[test]
fn ninjas_log_never_overrules_the_builds_own_state() {
    let (_guard, folder) = manifest_folder(COMPILES);
    add_sources(&folder);
    Ninja::StandIn.run(&folder, "").success();
    edit_later(
        &folder,
        "cp -p a.c old; echo 'int b;' >> a.c; touch -r old a.c",
    );
    Ninja::StandIn.run(&folder, "-t restat").success();
    assert_eq!(Ninja::StandIn.stdout(&folder, ""), "[1/2] a.o\n[2/2] lib");
}

#[test]
fn ninja_redoes_what_failed_here_for_a_reason_that_no_time_shows() {
    let (_guard, folder) = manifest_folder(
        "build out: run in\n  line = echo half > out; test ! -e broken && cp in out",
    );
    write(folder.join("in"), "1");
    Ninja::System.run(&folder, "").success();
    Ninja::StandIn.run(&folder, "").success();
    edit_later(
        &folder,
        "cp -p in broken; printf 2 > in; touch -r broken in",
    );
    assert_eq!(Ninja::StandIn.run(&folder, "").status, Some(1));
    edit_later(&folder, "rm broken");
    Ninja::System.run(&folder, "").success();
    assert_eq!(read(folder.join("out")), "2");
}

#[test]
fn a_cut_or_foreign_log_costs_a_rebuild_and_nothing_more() {
    let (_guard, folder) = manifest_folder(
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
            assert_eq!(Ninja::StandIn.stdout(&folder, ""), "[1/1] a", "{damaged:?}");
            // Both files are whole again.
            fs::remove_dir_all(folder.join(".llvm-components")).unwrap();
            assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK, "{damaged:?}");
        }
    }
}

#[test]
fn the_log_has_one_line_for_each_run_in_the_order_of_their_ends() {
    let (_guard, folder) = manifest_folder(
        "builddir = logs\nbuild a: run in\n  line = sleep 0.1; date > a\nbuild b: run a\n  line = date > b",
    );
    for _ in 0..2 {
        edit_later(&folder, "touch in");
        Ninja::StandIn.run(&folder, "").success();
    }
    let log = read(folder.join("logs/.ninja_log"));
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
    let (_guard, folder) = manifest_folder(&format!(
        "{COMPILES}\nbuild b.o: cc a.c\nbuild c.o: cc a.c || inner
build inner: run lib\n  line = for call in -trestat -trecompact -tcleandead -tcompdb b.o; do \"$$PRODUCT\" ninja $$call || exit 1; done; touch inner"
    ));
    add_sources(&folder);
    run(Ninja::StandIn
        .command(&folder, "c.o")
        .env("PRODUCT", binary()))
    .success();
    fs::remove_dir_all(folder.join(".llvm-components")).unwrap();
    assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK);
}

#[test]
fn an_output_that_is_written_with_an_old_time_is_not_taken_for_unchanged() {
    for way in ["mid", "name"] {
        let (_guard, folder) = manifest_folder(&format!(
            "build mid: run in\n  line = cp in mid; touch -d 200$$(cat in)-01-01 mid\n  restat = 1
build name: phony mid\nbuild out: run {way}\n  line = cp mid out"
        ));
        write(folder.join("in"), "1");
        Ninja::System.run(&folder, "").success();
        edit_later(&folder, "printf 2 > in");
        Ninja::StandIn.run(&folder, "").success();
        assert_eq!(read(folder.join("out")), "2");
    }
}

const UNDECLARED: &str = "build made.h: run in\n  line = sleep 0.1; cp in made.h
build out: run\n  line = cp made.h out; echo out: made.h > out.d\n  depfile = out.d\n";

#[test]
fn a_generated_header_that_only_ninja_knows_of_is_made_first() {
    for (deps, goal) in [("  deps = gcc", "out"), ("  deps = gcc", ""), ("", "out")] {
        let (_guard, folder) = manifest_folder(&format!("{UNDECLARED}{deps}"));
        write(folder.join("in"), "1");
        for goal in ["made.h", "out"] {
            Ninja::System.run(&folder, goal).success();
        }
        edit_later(&folder, "printf 2 > in");
        Ninja::StandIn.run(&folder, goal).success();
        assert_eq!(read(folder.join("out")), "2");
    }
}

#[test]
fn a_header_that_is_first_read_brings_its_producer_into_the_next_build() {
    let (_guard, folder) =
        manifest_folder(&UNDECLARED.replace("cp made.h", "sleep 0.4; cp made.h"));
    write(folder.join("in"), "1");
    Ninja::StandIn.run(&folder, "made.h").success();
    edit_later(&folder, "printf 2 > in");
    for _ in 0..2 {
        Ninja::StandIn.run(&folder, "out").success();
    }
    assert_eq!(read(folder.join("out")), "2");
}

#[test]
fn a_generator_that_failed_under_one_tool_runs_again_under_the_other() {
    for [first, second] in [
        [Ninja::StandIn, Ninja::System],
        [Ninja::System, Ninja::StandIn],
    ] {
        let (_guard, folder) = manifest_folder(
            "build out: run in\n  line = echo half > out; test ! -e broken && cp in out\n  generator = 1",
        );
        write(folder.join("in"), "1");
        Ninja::System.run(&folder, "").success();
        edit_later(&folder, "printf 2 > in");
        Ninja::StandIn.run(&folder, "").success();
        edit_later(&folder, "printf 3 > in; touch broken");
        assert_eq!(first.run(&folder, "").status, Some(1));
        edit_later(&folder, "rm broken");
        second.run(&folder, "").success();
        assert_eq!(read(folder.join("out")), "3");
    }
}

#[test]
fn a_command_that_rewrites_its_own_source_settles() {
    for line in ["touch in", "sed -i s/a/b/ in", "chmod +x in"] {
        let (_guard, folder) = manifest_folder(&format!(
            "build out: run in\n  line = {line}; cp in out\n  restat = 1"
        ));
        write(folder.join("in"), "a");
        for _ in 0..2 {
            Ninja::StandIn.run(&folder, "").success();
        }
        assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK, "{line}");
    }
}

#[test]
fn cleaning_reaches_what_a_failure_wrote_and_nothing_else() {
    let (_guard, folder) =
        manifest_folder("build written mine: run\n  line = mkdir written; false");
    write(folder.join("mine"), "mine");
    assert_eq!(Ninja::StandIn.run(&folder, "").status, Some(1));
    Ninja::StandIn.run(&folder, "-t clean").success();
    assert!(!folder.join("written").exists());
    assert_eq!(read(folder.join("mine")), "mine");
}

#[test]
fn ninja_does_not_take_an_output_for_that_of_the_command_in_its_log() {
    let tree = Tree::with_edges("build a: run\n  line = echo one > a");
    tree.shell("ninja -C out; sed -i s/one/two/ out/build.ninja");
    tree.build_manifest("");
    tree.shell("sed -i s/two/one/ out/build.ninja; ninja -C out");
    assert_eq!(tree.output("a"), "one\n");
}
