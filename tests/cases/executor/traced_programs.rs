//! Tracing changes no command, and a trace that is incomplete is known to be so.

use std::process::Command;

use llvm_components_tests::{Tree, run};

/// It starts a shell in each of the ways that the C library has, and then does what its argument says.
const STARTER: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
int main(int count, char **word) {
  char line[99];
  printf("%d\n", system("cat by-system; exit 3"));
  fflush(stdout);
  FILE *pipe = popen("cat by-popen", "r");
  fgets(line, sizeof line, pipe);
  printf("%s%d\n", line, pclose(pipe));
  fflush(stdout);
  for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
  clearenv();
  return execlp("cat", "cat", "/dev/null", "/dev/null", "/dev/null", "/dev/null", "/dev/null", "by-exec", NULL);
}
"#;

const PRINTER: &str = r#"#include <stdio.h>
int main(void) { return printf("%c\n", getc(fopen("hidden", "r"))) < 0; }
"#;

fn tree_with_programs(line: &str) -> Tree {
    let tree = Tree::with_edges(&format!(
        "build out: run in\n  line = {}",
        line.replace('$', "$$")
    ));
    tree.write("../out/starter.c", STARTER);
    tree.write("../out/printer.c", PRINTER);
    tree.shell("cd out; for name in in hidden by-system by-popen by-exec; do echo 1 > $name; done");
    for (name, making) in [
        ("starter", "cc starter.c -o starter"),
        ("static", "cc -static printer.c -o static"),
        ("sanitized", "gcc -fsanitize=address printer.c -o sanitized"),
        ("mine.so", "cc -shared -fPIC -x c /dev/null -o mine.so"),
    ] {
        if line.contains(name) {
            tree.shell(&format!("cd out; {making}"));
        }
    }
    tree
}

/// What the line writes and prints here, and what it does under Ninja.
fn check_is_as_under_ninja(line: &str) {
    let tree = tree_with_programs(line);
    let mut ninja = Command::new("ninja");
    ninja.current_dir(tree.top.join("out"));
    let mut results = Vec::new();
    for mut tool in [tree.manifest_command("--quiet"), ninja] {
        tool.env_clear()
            .env("PATH", "/usr/bin:/bin")
            .env("MINE", "a b");
        let outcome = run(&mut tool);
        outcome.success();
        assert!(
            !outcome.stderr.contains("ld.so"),
            "{line}: {}",
            outcome.stderr
        );
        results.push(tree.output("out"));
        tree.shell("rm out/out");
    }
    assert_eq!(results[0], results[1], "{line}");
}

#[test]
fn a_command_sees_the_environment_and_the_descriptors_that_it_would_under_ninja() {
    for line in [
        "env | sort > out",
        "tr '\\0' '\\n' < /proc/self/environ | grep -c 'PRELOAD\\|OBSERVER' > out || :",
        "env -i A=1 /usr/bin/env > out",
        "LD_PRELOAD=./mine.so sh -c 'echo $LD_PRELOAD; env | grep -c LD_' > out",
        "/usr/bin/python3 -c 'import os; print(sorted(os.environ))' > out",
        "ls /proc/self/fd > out",
        "grep '^Sig[BI]' /proc/self/status > out",
        "ldd /bin/sh | grep -c . > out",
    ] {
        check_is_as_under_ninja(line);
    }
}

#[test]
fn a_program_that_preloading_could_disturb_runs_as_under_ninja() {
    for line in [
        "./starter > out 2>&1",
        "./static > out 2>&1",
        "ASAN_OPTIONS=detect_leaks=0 ./sanitized > out 2>&1",
        "LD_PRELOAD=$(gcc -print-file-name=libasan.so) ASAN_OPTIONS=help=1 /bin/true 2>&1 | grep -c exitcode > out",
        "/usr/bin/python3 -c 'import ctypes; ctypes.CDLL(\"none\")' 2>&1 | grep ^OSError > out",
        "sh -c 'kill -9 $$'; echo $? > out",
    ] {
        check_is_as_under_ninja(line);
    }
}

#[test]
#[cfg_attr(not(sandbox), ignore = "needs bwrap, and the right to make namespaces")]
fn a_sandbox_runs_as_under_ninja() {
    check_is_as_under_ninja(
        "bwrap --ro-bind /usr /usr --symlink usr/lib /lib --symlink usr/lib64 /lib64 /usr/bin/env > out 2>&1",
    );
}

#[test]
fn a_child_is_traced_however_it_is_started() {
    let tree = tree_with_programs("./starter > out; env -i /bin/cat hidden >> out");
    tree.build_manifest("");
    for name in ["by-system", "by-popen", "by-exec", "hidden"] {
        assert!(tree.build_manifest("").is_empty());
        tree.shell(&format!("echo 2 > out/{name}"));
        let explained = tree.run_manifest("--explain").stderr;
        assert!(
            explained.contains(&format!("out: {name} changed")),
            "{explained}"
        );
    }
}

#[test]
fn a_run_with_an_incomplete_trace_reruns_for_a_touch_and_is_not_cached() {
    let connect =
        "/usr/bin/python3 -c 'import socket; socket.socket(1).connect_ex(\"none\")' > out";
    let flood = "/usr/bin/python3 -c 'import os; [os.path.exists(\"a/\" * 1000) for _ in range(20000)]' > out";
    for (line, why) in [
        ("./static > out", "cannot be observed"),
        (
            "ASAN_OPTIONS=detect_leaks=0 ./sanitized > out",
            "cannot be observed",
        ),
        (connect, "used the network or a daemon"),
        (flood, "too much for a trace"),
    ] {
        let tree = tree_with_programs(line);
        tree.build_manifest("--cache cache");
        assert!(tree.build_manifest("").is_empty(), "{line}");
        for change in ["touch out/in", "rm out/out"] {
            tree.shell(change);
            let explained = tree.run_manifest("--explain --cache cache").stderr;
            assert!(
                explained.contains(why) && explained.contains("1 ran"),
                "{explained}"
            );
        }
    }
}

#[test]
fn no_observe_turns_tracing_off() {
    let tree = tree_with_programs("grep -c memfd /proc/self/maps > seen; cat in hidden > out");
    tree.build_manifest("--no-observe");
    assert_eq!(tree.output("seen"), "0\n");
    tree.shell("echo 2 > out/hidden");
    assert!(tree.build_manifest("--no-observe").is_empty());
    // Any text but an off word turns a switch on.
    for value in ["1", "n"] {
        tree.shell("touch out/in");
        let mut by_variable = tree.manifest_command("--format json");
        by_variable.env("LLVM_COMPONENTS_NO_OBSERVE", value);
        assert_eq!(run(&mut by_variable).started(), ["out"]);
        assert_eq!(tree.output("seen"), "0\n");
    }
}
