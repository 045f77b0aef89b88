//! Forked tools: the same results, and nothing left behind.

use std::fs;

use llvm_components_tests::{Real, Tree, assert_has, is_running, signal, start, wait_until};

fn children(parent: &str) -> Vec<String> {
    let stats = fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| fs::read_to_string(entry.path().join("stat")).ok());
    let is_child = |stat: &String| {
        stat.rsplit_once(") ")
            .is_some_and(|(_, rest)| rest.split(' ').nth(1) == Some(parent))
    };
    stats
        .filter(is_child)
        .map(|stat| stat.split(' ').next().unwrap().to_owned())
        .collect()
}

fn clang() -> String {
    Real::newest().tool("clang").display().to_string()
}

/// A plugin that notes whether its process is a fork of another compiler, when that process exits.
const PLUGIN: &str = r#"
#include <fstream>
#include <sstream>
#include <unistd.h>
static struct AtExit {
  ~AtExit() {
    std::stringstream parent;
    parent << std::ifstream("/proc/" + std::to_string(getppid()) + "/comm").rdbuf();
    bool is_forked = parent.str().find("clang") == 0;
    std::ofstream("exits", std::ios::app) << (is_forked ? "forked\n" : "plain\n");
  }
} at_exit;
"#;

#[test]
fn outputs_are_identical_with_forking_on_and_off_and_each_job_exits_normally() {
    // Enough compiles for a server to move to huge pages.
    let recipe = "format = 1\n[library.r]\nsources = '*.c'\noutput = 'r.bc'\n\
                  flags = ['-O2', '-g', '-fdebug-compilation-dir=.', '-fplugin={source}/p.so']\n\
                  steps = ['compile', 'link', 'optimize', 'prepare']";
    let mut tree = Tree::new(&[("llvm-components.toml", recipe), ("p.cpp", PLUGIN)]);
    tree.shell("c++ -shared -fPIC src/p.cpp -o src/p.so");
    for index in 0..40 {
        let source = format!("int f{index}(int x) {{ return x * {index}; }}");
        tree.write(&format!("f{index}.c"), &source);
    }
    for llvm in Real::with_clang() {
        tree.llvm = llvm;
        tree.build("");
        tree.build("--no-fork --out plain");
        assert_eq!(tree.output("exits"), "forked\n".repeat(40));
        assert_eq!(tree.output("../plain/exits"), "plain\n".repeat(40));
        tree.shell("diff -r out/obj plain/obj; cmp out/r.bc plain/r.bc; rm -r out plain");
    }
}

#[test]
fn a_forked_tool_reports_its_timers_at_exit() {
    let opt = Real::newest().tool("opt");
    let tree = Tree::with_edges(&format!(
        "build a: run\n  line = {} -O1 -time-passes a.ll -o a",
        opt.display()
    ));
    tree.write("../out/a.ll", "define void @f() {\n  ret void\n}\n");
    let reports = |arguments: &str| {
        tree.shell("rm -f out/a");
        let printed = tree.run_manifest(arguments).stderr;
        printed.matches("Total Execution Time").count()
    };
    assert!(reports("") > 0);
    assert_eq!(reports(""), reports("--no-fork"));
}

#[test]
fn each_job_has_its_own_folder_streams_and_status_and_a_crash_leaves_no_output() {
    let compile = |name: &str| {
        format!(
            "build {name}/a.o: run\n  line = cd 'TOP/{name}' && {} -c a.c -o a.o -fno-crash-diagnostics\n",
            clang()
        )
    };
    let tree = Tree::with_edges(
        &(["warns", "fails", "crashes"].map(compile).concat()
            + &format!("build v: run\n  line = {} --version", clang())),
    );
    for (name, source) in [
        ("warns", "#warning careful"),
        ("fails", "#error broken"),
        ("crashes", "#pragma clang __debug crash"),
    ] {
        tree.write(&format!("../out/{name}/a.c"), source);
    }
    tree.shell("cd out; sed -i \"s|TOP|$PWD|\" build.ninja; : > crashes/a.o");
    let ends = |arguments: &str| {
        let outcome = tree.run_manifest(&format!("-j1 -k0 --format json {arguments}"));
        let events = outcome.events().into_iter();
        let ends = events.filter(|event| event["event"] == "finished");
        let mut ends: Vec<String> = ends
            .map(|end| {
                format!(
                    "{} {} {:?}",
                    end["label"],
                    end["problem"],
                    end["output"].as_str().unwrap().lines().next()
                )
            })
            .collect();
        assert_eq!(tree.shell("cd out; ls */*.o*; rm warns/a.o"), "warns/a.o");
        ends.sort();
        ends
    };
    let forked = ends("");
    assert_eq!(forked, ends("--no-fork"));
    assert_has(
        forked.concat(),
        &["careful", "broken", "clang version", "exit status: 1"],
    );
}

#[test]
fn a_script_under_a_compilers_name_is_not_forked() {
    let tree = Tree::with_edges("build a: run\n  line = ./clang");
    tree.write("../out/clang", "#!/bin/sh\necho \"$#$LD_PRELOAD\" >> a\n");
    tree.build_manifest("");
    assert_eq!(tree.output("a"), "0\n");
}

#[test]
fn no_process_outlives_ctrl_c_a_killed_build_or_a_killed_server() {
    for (name, victim) in [("INT", 0), ("KILL", 0), ("KILL", 1), ("KILL", 2)] {
        // The compile waits at a pipe for as long as the test needs.
        let tree = Tree::with_edges(&format!(
            "build a.o: run\n  line = {} -c -x c gate -o a.o",
            clang()
        ));
        tree.shell("mkfifo out/gate");
        let mut process = start(tree.manifest_command(""));
        // The build, the fork server, the slot's process and the job.
        let line = || {
            std::iter::successors(Some(process.id().to_string()), |parent| {
                children(parent).pop()
            })
            .collect::<Vec<_>>()
        };
        wait_until("the job is forked", || line().len() == 4);
        let line = line();
        signal(name, &line[victim]);
        wait_until("all are gone", || {
            !line[1..].iter().any(|id| is_running(id))
        });
        if victim > 0 {
            tree.shell("echo 'int a;' > out/gate");
        }
        assert_eq!(process.wait().unwrap().success(), victim > 0);
        assert_eq!(
            tree.shell("cd out; ls | grep '^a' || :"),
            if victim > 0 { "a.o" } else { "" }
        );
    }
}
