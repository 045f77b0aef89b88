//! The local cache, with real compilers. Every hit is compared with a run.

use std::collections::BTreeMap;
use std::process::Command;

use llvm_components_tests::{Ninja, Outcome, Real, Tree, product, run};
use serde_json::Value;

use crate::ninja::manifests::by_hand;

pub const RECIPE: &str = r#"format = 1
targets.amdgcn--.devices = ["tahiti", "gfx900"]
[library.runtime]
sources = ["*.cl"]
flags = ["-nogpulib", "-cl-no-stdinc", "-O2", "-I{source}/first", "-I{source}/last"]
steps = ["compile", "link", "optimize", "prepare"]
output = "{device}.bc"
"#;

/// How many actions that recipe has.
pub const ACTIONS: u64 = 10;

pub fn runtime() -> Tree {
    Tree::new(&[
        ("llvm-components.toml", RECIPE),
        ("first/other.h", ""),
        ("last/value.h", "#define VALUE 1\n"),
        (
            "a.cl",
            "#include <value.h>\nint a(void) { return VALUE; }\n",
        ),
        ("b.cl", "#warning mind this\nint b(void) { return 2; }\n"),
    ])
}

/// What a build with `--format json` reported.
pub struct Report {
    pub ran: u64,
    pub cached: u64,
    pub remote: u64,
    /// Why each label missed, or came back from a worker.
    pub why: BTreeMap<String, String>,
    pub printed: String,
    pub warnings: Vec<String>,
}

impl Report {
    #[track_caller]
    pub fn of(outcome: &Outcome) -> Self {
        let text = outcome.success();
        let events: Vec<Value> = text
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let count = |name: &str| events.last().unwrap()[name].as_u64().unwrap();
        let mut report = Self {
            ran: count("ran"),
            cached: count("cached"),
            remote: count("remote"),
            why: BTreeMap::new(),
            printed: String::new(),
            warnings: outcome.stderr.lines().map(String::from).collect(),
        };
        for event in &events {
            report.printed += event["output"].as_str().unwrap_or_default();
            let why = if event["event"] == "returned" {
                &event["reason"]
            } else {
                &event["miss"]
            };
            if let Some(why) = why.as_str() {
                report
                    .why
                    .insert(event["label"].as_str().unwrap().into(), why.into());
            }
        }
        report
    }

    #[track_caller]
    pub fn says(&self, part: &str) {
        assert!(
            self.why.values().any(|why| why.contains(part)),
            "no `{part}` in {:#?}",
            self.why
        );
    }

    #[track_caller]
    pub fn warns_once(&self, part: &str) {
        assert!(
            matches!(&self.warnings[..], [one] if one.contains(part)),
            "{:#?}",
            self.warnings
        );
    }
}

#[track_caller]
pub fn build(tree: &Tree, arguments: &str) -> Report {
    Report::of(&tree.run(&format!("build --format json {arguments}")))
}

/// Compares the libraries in a folder with those of a build without any cache.
#[track_caller]
pub fn check_against_clean(tree: &Tree, folder: &str) {
    tree.build("--out clean");
    tree.shell(&format!(
        "for f in tahiti gfx900; do cmp clean/$f.bc {folder}/$f.bc; done"
    ));
}

#[test]
fn a_new_folder_gets_every_output_and_warning_and_is_then_up_to_date() {
    let tree = runtime();
    let first = build(&tree, "--cache kept");
    assert_eq!((first.ran, first.cached), (ACTIONS, 0));
    first.says("has not seen this command");
    tree.shell("echo edited >> out/tahiti.bc");

    let second = build(&tree, "--cache kept --out other");
    assert_eq!(
        (second.ran, second.cached),
        (0, ACTIONS),
        "{:#?}",
        second.why
    );
    assert_eq!(second.printed, first.printed);
    assert!(second.printed.contains("mind this"));
    check_against_clean(&tree, "other");
    assert!(tree.build("--out other").is_empty());
    let summary = tree.run("build --cache kept --out third").stderr;
    assert!(
        summary.contains("0 ran in") && summary.contains("10 from the cache"),
        "{summary}"
    );

    // A hit has put the header on record.
    tree.write("last/value.h", "#define VALUE 2\n");
    assert_eq!(tree.build("--out other").len(), 8);
}

#[test]
fn an_edit_misses_with_its_reason_and_hits_once_undone() {
    let tree = runtime();
    build(&tree, "--cache kept");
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
        let edited = build(&tree, "--cache kept");
        edited.says(reason);
        assert_eq!(edited.cached, 0);
        check_against_clean(&tree, "out");
        tree.shell(&format!("cd src; {undo}"));
        let undone = build(&tree, "--cache kept");
        assert_eq!((undone.ran, undone.cached), (0, 8), "{:#?}", undone.why);
        check_against_clean(&tree, "out");
    }
}

#[test]
fn another_checkout_gets_opt_as_it_is_and_compiles_with_a_base_folder() {
    let one = runtime();
    let other = runtime();
    let cached = |tree: &Tree, arguments: &str| {
        let mut command = tree.command(&format!("build --format json {arguments}"));
        Report::of(&run(
            command.env("LLVM_COMPONENTS_CACHE", one.top.join("kept"))
        ))
    };
    cached(&one, "");
    assert_eq!(cached(&other, "").cached, 4);
    cached(&one, "--base-dir .");
    assert_eq!(cached(&other, "--base-dir . --out new").cached, ACTIONS);
    check_against_clean(&other, "new");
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
fn a_script_that_reads_the_clock_is_kept_only_if_it_is_vouched_for_and_its_tool_counts() {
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
    build(&tree, "--cache kept");
    let again = build(&tree, "--cache kept --out two");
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
    build(&tree, "--cache kept").says("tool.sh differs");
    assert_eq!(tree.output("vouched"), "3\n");
}

#[test]
fn an_undeclared_file_that_a_flag_names_is_in_the_key() {
    let tree = runtime();
    tree.shell("echo -DX > flags.cfg");
    let flag = format!("\"--config={}/flags.cfg\", \"-O2\"", tree.top.display());
    tree.write("llvm-components.toml", &RECIPE.replace("\"-O2\"", &flag));
    build(&tree, "--cache kept");
    let again = build(&tree, "--cache kept --out two");
    assert_eq!(again.ran, 0);
    tree.shell("echo -DY > flags.cfg");
    let changed = build(&tree, "--cache kept --out three");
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
        let outcome = run(&mut crate::ninja::manifests::command(
            &tree,
            "--format json --cache kept",
        ));
        assert_eq!(
            Report::of(&outcome).cached,
            hits,
            "{content}: {}",
            outcome.stdout
        );
    }
}

#[test]
fn a_damaged_or_unusable_cache_costs_one_warning() {
    let tree = runtime();
    build(&tree, "--cache kept");
    for (out, damage) in [
        ("cut", "truncate -s 40 $f"),
        ("longer", "echo >> $f"),
        ("empty", ": > $f"),
    ] {
        tree.shell(&format!("for f in kept/*/*/*; do {damage}; done"));
        let report = build(&tree, &format!("--cache kept --out {out}"));
        report.warns_once("was damaged");
        assert_eq!(report.ran, ACTIONS);
        check_against_clean(&tree, out);
    }
    assert_eq!(build(&tree, "--cache kept --out mended").cached, ACTIONS);

    // Permissions do not stop root, so a file stands in the way.
    tree.shell(": > file");
    build(&tree, "--cache file --out blocked").warns_once("cannot");
    check_against_clean(&tree, "blocked");
}

#[test]
fn builds_share_a_cache_at_once_within_its_limit_and_upkeep_spares_other_files() {
    let tree = runtime();
    let foreign = "kept/mine kept/llvm-components-1/mine kept/llvm-components-1/00/mine";
    tree.shell(&format!(
        "mkdir -p kept/llvm-components-1/00; touch {foreign}"
    ));
    std::thread::scope(|scope| {
        for number in 0..4 {
            let tree = &tree;
            scope.spawn(move || {
                let report = build(
                    tree,
                    &format!("--cache kept --cache-size 60K --out {number}"),
                );
                assert!(report.warnings.is_empty(), "{:?}", report.warnings);
            });
        }
    });
    for number in 0..4 {
        check_against_clean(&tree, &number.to_string());
    }
    let upkeep = |arguments: &str| {
        let mut command = product(["cache", "--format", "json", "--cache", "kept"]);
        run(command.args(arguments.split(' ')).current_dir(&tree.top)).json()["bytes"]
            .as_u64()
            .unwrap()
    };
    assert!((1..=60_000).contains(&upkeep("stats")));
    assert!((1..=20_000).contains(&upkeep("trim --cache-size 20kB")));
    assert_eq!(upkeep("clear"), 0);
    tree.shell(&format!("ls {foreign}"));
}

#[test]
fn what_was_used_last_is_evicted_last() {
    let tree = runtime();
    build(&tree, "--cache kept");
    tree.shell("touch -d 2001-01-01 kept/*/*/*");
    assert_eq!(
        build(&tree, "--cache kept --out one --device tahiti").cached,
        5
    );
    let size = tree.shell("find kept -type f -newermt 2002-01-01 -name '??????*' -printf '%s\\n' | awk '{ n += int(($1 + 4095) / 4096) * 4 } END { print n }'");
    let mut trim = product([
        "cache",
        "trim",
        "--cache",
        "kept",
        "--cache-size",
        &format!("{size}Ki"),
    ]);
    run(trim.current_dir(&tree.top)).success();
    assert_eq!(
        build(&tree, "--cache kept --out two --device tahiti").cached,
        5
    );
    assert_eq!(
        build(&tree, "--cache kept --out two --device gfx900").cached,
        0
    );
}

#[test]
fn the_stand_in_takes_the_variable_and_leaves_a_folder_that_ninja_accepts() {
    let tree = by_hand(
        "build a.o: run a.c\n  line = cc -MD -MF a.d -c a.c -o a.o\n  depfile = a.d\n  deps = gcc",
    );
    tree.shell("echo '#include \"a.h\"' > out/a.c; : > out/a.h; cp -r out two");
    let ninja = |folder: &str| {
        let mut command = Ninja::StandIn.command(&tree.top, &format!("-C {folder}"));
        run(command.env("LLVM_COMPONENTS_CACHE", "kept")).success()
    };
    ninja("out");
    assert!(ninja("two").ends_with("[1/1] a.o\nninja: 0 ran, 1 from the cache."));
    assert!(ninja("two").ends_with("no work to do."));
    assert!(
        Ninja::StandIn
            .run(&tree.top, "-C two -t deps")
            .success()
            .contains("a.h")
    );
    if cfg!(newer_tools) {
        assert!(
            Ninja::Newer
                .run(&tree.top, "-C two")
                .success()
                .ends_with("no work to do.")
        );
    }
}

#[test]
fn a_setting_that_makes_no_sense_is_refused_by_both_its_names() {
    let tree = runtime();
    let with = |variable: &str, value: &str| {
        let mut command: Command = tree.command("build");
        run(command.env(format!("LLVM_COMPONENTS_{variable}"), value))
    };
    with("CACHE", "~/cache").refusal(&["--cache (LLVM_COMPONENTS_CACHE)", "whole path"]);
    with("CACHE_SIZE", "20").refusal(&["--cache-size", "with a unit"]);
    with("BASE_DIR", "missing").refusal(&["--base-dir", "no folder"]);
    with("REMOTE", "http://127.0.0.1:1").refusal(&["grpc://HOST:PORT"]);
    with("REMOTE_EXEC", "Always").refusal(&["needs a server"]);
    with("CACHE", "OFF").success();
    assert!(!tree.top.join("OFF").exists());
    run(product(["cache", "stats"]).env_remove("LLVM_COMPONENTS_CACHE")).refusal(&["--cache"]);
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
        let program = llvm_components_tests::binary().display();
        let build = format!("rm -f x; '{program}' build -C . --cache ../kept");
        tree.shell(&format!(
            "cd out; PATH=$PWD/cuda/bin:$PATH; {before}; {build}; cp x old; {edit}; {build}; mv x got; {line}
             cmp x got; if cmp -s x old; then echo \"the edit changes nothing\"; exit 1; fi"
        ));
    }
}
