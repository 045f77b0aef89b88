//! The stand-in for Ninja: its command line, and what it prints.

use std::process::Command;

use llvm_components_tests::{
    NO_WORK, Ninja, Tree, assert_has, binary, manifest_folder, product, read, run, scratch, signal,
    start, wait_until, write,
};

const MIXED: &str = r"build a: run
  line = printf '\033[31mred\033[0m\n' && touch a
build b | b2: run a
  line = echo no >&2; exit 3
build c: run a
  line = printf unended && touch c
build d: run c
  line = echo direct; touch d
  pool = console
build e: run gone
  line = touch e
build f: run d
  line = exit 4
build loop: run pool
  line = :
build pool: run loop
  line = :
build stop: run
  line = exit 130
default d";

#[test]
#[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
fn streams_and_statuses_are_ninjas() {
    for (calls, status_format) in [
        (&["", "", "--quiet", "-C . c"][..], None),
        (&["-v -j1"], None),
        (&["-n", "-n -v c", "--quiet"], None),
        (&["b", "-k 2 b", "-k0 b", "d", "f"], None),
        (
            &[
                "e",
                "no-such-target",
                "clean",
                "help",
                "loop",
                "stop",
                "--version",
            ],
            None,
        ),
        (&["a^", "-w dupbuild=err -l 99 -d keeprsp c"], None),
        (&["-j1"], Some("%s %t %r %u %f %p %% ")),
        (&["a"], Some("%z")),
    ] {
        let [ours, theirs] = [Ninja::StandIn, Ninja::Newer].map(|ninja| {
            let (_guard, folder) = manifest_folder(MIXED);
            let mut seen = Vec::new();
            for call in calls {
                let mut command = ninja.command(&folder, call);
                command.envs(status_format.map(|format| ("NINJA_STATUS", format)));
                let outcome = run(&mut command);
                // Either of a cycle's files may be named first.
                let stderr = outcome
                    .stderr
                    .replace("pool -> loop -> pool", "loop -> pool -> loop");
                seen.push((call, outcome.status, outcome.stdout, stderr));
            }
            seen
        });
        assert_eq!(ours, theirs);
    }
}

#[test]
fn a_terminal_gets_one_status_line_and_colours() {
    let (_guard, folder) = manifest_folder(MIXED);
    std::os::unix::fs::symlink(binary(), folder.join("ninja-build")).unwrap();
    let mut script = Command::new("script");
    script
        .args(["-qfec", "./ninja-build c", "/dev/null"])
        .env("TERM", "xterm");
    assert_eq!(
        run(script.current_dir(&folder)).success(),
        "\r[0/2] a\x1b[K\r[1/2] a\x1b[K\r\n\x1b[31mred\x1b[0m\r\n\
         \r[1/2] c\x1b[K\r[2/2] c\x1b[K\r\nunended\r"
    );
}

#[test]
fn running_commands_finish_after_a_failure() {
    let (_guard, folder) = manifest_folder(
        "build slow: run\n  line = until test -e failed; do sleep 0.05; done; sleep 0.2; touch slow
build bad: run\n  line = touch failed; ./no-such-program
build later: run slow\n  line = touch later",
    );
    let outcome = Ninja::StandIn.run(&folder, "-j2");
    assert_eq!(outcome.status, Some(127), "{outcome:?}");
    assert!(
        outcome
            .stdout
            .ends_with("[2/3] slow\nninja: build stopped: subcommand failed.\n")
    );
    assert!(folder.join("slow").exists() && !folder.join("later").exists());
}

#[test]
fn scratch_files_stay_only_if_asked_for() {
    let edges = "build a: run\n  line = touch a; echo a: > a.d\n  depfile = a.d\n  deps = gcc\n  rspfile = a.rsp\n  rspfile_content = x";
    for (flags, kept) in [
        ("", [false, false]),
        ("-d keepdepfile", [true, false]),
        ("-dkeeprsp", [false, true]),
    ] {
        let (_guard, folder) = manifest_folder(edges);
        Ninja::StandIn.run(&folder, flags).success();
        assert_eq!(
            ["a.d", "a.rsp"].map(|name| folder.join(name).exists()),
            kept
        );
        assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK);
    }
}

#[test]
fn the_load_and_a_jobserver_limit_the_commands() {
    let alone = "mkdir busy && sleep 0.1 && rmdir busy && touch";
    let edges = format!("build a: run\n  line = {alone} a\nbuild b: run\n  line = {alone} b");
    let (_guard, folder) = manifest_folder(&edges);
    Ninja::StandIn.run(&folder, "-j2 -l 0.5").success();

    // Make's other slot is taken by a command that waits for the build.
    let (_guard, folder) = manifest_folder(&edges);
    let makefile = "all: one two\none:\n\t+\"$$PRODUCT\" ninja; touch done\ntwo:\n\tuntil test -e done; do sleep 0.05; done\n";
    write(folder.join("Makefile"), makefile);
    let mut make = Command::new("make");
    make.arg("-j2")
        .env("PRODUCT", binary())
        .env_remove("CARGO_MAKEFLAGS");
    let printed = run(make.current_dir(&folder)).success();
    assert!(
        printed.contains("Jobserver mode detected") && !printed.contains("FAILED"),
        "{printed}"
    );
}

#[test]
fn own_options_come_from_the_environment() {
    let (_guard, folder) = manifest_folder(MIXED);
    let mut command = Ninja::StandIn.command(&folder, "c");
    command
        .env("LLVM_COMPONENTS_EXPLAIN", "1")
        .env("LLVM_COMPONENTS_TRACE", "trace.json");
    let outcome = run(&mut command);
    assert_has(
        &outcome.stderr,
        &["ninja explain: c: it has no finished run"],
    );
    assert_has(read(folder.join("trace.json")), &["\"name\":\"c\""]);
    std::fs::remove_file(folder.join("a")).unwrap();
    let explained = Ninja::StandIn.run(&folder, "-n -d explain c").stderr;
    assert_eq!(
        explained,
        "ninja explain: a: a is missing\nninja explain: a is dirty\n"
    );
}

#[test]
fn a_shim_needs_no_llvm_and_replaces_only_itself() {
    let (_guard, folder) = scratch();
    let shim = || {
        run(product(["shim", "--ninja"])
            .arg(&folder)
            .env("LLVM_COMPONENTS_PREFIX", "/nowhere"))
    };
    shim().success();
    let program = shim().success();
    assert_eq!(
        run(Command::new(&program).arg("--version")).success(),
        "1.13.2"
    );
    write(&program, "mine");
    shim().refusal(&["did not make it"]);
}

#[test]
fn build_has_the_flags_and_tools_too() {
    let (_guard, folder) = manifest_folder(MIXED);
    let build = |words: &str| {
        run(product(["build", "-C", "."])
            .args(words.split(' '))
            .current_dir(&folder))
    };
    assert_eq!(
        build("--quiet -l 99 -d keeprsp -w phonycycle=err a").stderr,
        "a:\nred\n"
    );
    assert_eq!(build("-t inputs -d d").success(), "a\nc");
    assert_eq!(build("-t rules -d").success(), "phony\nrun: ${out}");
    assert_eq!(
        build("-t clean -n").success(),
        "Cleaning...\nRemove a\n1 files."
    );
    assert_eq!(build("-t clean -r run").stderr, "note: removed 1 files\n");
}

#[test]
fn the_stand_in_passes_an_interrupt_on_and_lets_a_command_clean_up() {
    let line =
        "trap 'sleep 2.5; touch cleaned; exit 1' INT; touch begun; while :; do sleep 0.1; done";
    let tree = Tree::with_edges(&format!("build a: run\n  line = {line}"));
    let mut process = start(Ninja::StandIn.command(&tree.top, "-C out"));
    wait_until("the command runs", || tree.top.join("out/begun").exists());
    signal("INT", process.id());
    assert_eq!(process.wait().unwrap().code(), Some(130));
    assert!(tree.top.join("out/cleaned").exists());
}

#[test]
fn the_stand_in_gives_a_shells_status_for_a_script_that_may_not_run() {
    let tree = Tree::with_edges("build a: run\n  line = ./script");
    tree.shell("echo : > out/script");
    assert_eq!(
        Ninja::StandIn.run(&tree.top, "-C out --verb").status,
        Some(126)
    );
}
