//! The shared cache and the workers of a real server.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use llvm_components_tests::{BuildBox, Outcome, Tree, run};

use crate::cache::local_storage::{ACTIONS, Report, build, check_against_clean, runtime};
use crate::ninja::manifests::{by_hand, command};

/// All but the recipe's `prepare`, which has built-in steps.
const SENT: u64 = ACTIONS - 2;

/// With this timeout, a busy machine does not start here what a test expects from the server.
pub const NO_RACE: &str = "--remote-timeout 120";

const IMAGE: [&str; 3] = ["/usr", "/lib", "/lib64"];

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn another_checkout_gets_everything_from_the_server_and_keeps_it() {
    let server = BuildBox::start(1);
    let remote = format!("--base-dir . --remote {}", server.url);
    let reader = runtime();
    assert_eq!(
        build(&reader, &format!("{remote} --remote-read-only")).ran,
        ACTIONS
    );
    let writer = runtime();
    assert_eq!(build(&writer, &remote).ran, ACTIONS);

    let report = build(
        &reader,
        &format!("{remote} --remote-read-only --cache kept --out two"),
    );
    assert_eq!(report.cached, ACTIONS);
    assert!(report.warnings.is_empty() && report.printed.contains("mind this"));
    check_against_clean(&reader, "two");
    assert_eq!(
        build(&reader, "--base-dir . --cache kept --out three").cached,
        ACTIONS
    );
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn workers_with_our_tools_give_our_bytes_and_fill_the_cache() {
    let server = BuildBox::start(2);
    let tree = runtime();
    let report = build(
        &tree,
        &format!("--remote {} --remote-exec=always {NO_RACE}", server.url),
    );
    assert_eq!(
        report.remote, SENT,
        "{:#?} {:?}",
        report.why, report.warnings
    );
    assert!(report.warnings.is_empty() && report.printed.contains("mind this"));
    check_against_clean(&tree, "out");
    assert!(tree.build("").is_empty());
    assert_eq!(
        build(&tree, &format!("--remote {} --out two", server.url)).cached,
        ACTIONS
    );

    // A failure is reported as this machine gives it, and blames no worker.
    tree.write("a.cl", "not code");
    let failure = tree.run(&format!(
        "build --remote {} --remote-exec=always",
        server.url
    ));
    assert_eq!(failure.status, Some(1));
    assert!(failure.stderr.contains("unknown type name") && !failure.stderr.contains("worker"));
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn the_tools_of_an_image_never_fill_our_key() {
    let server = BuildBox::with_mounts(2, &IMAGE);
    let tree = runtime();
    let remote = format!("--remote {} {NO_RACE}", server.url);
    let image = format!("{remote} --remote-exec=always --remote-tools image");
    let report = build(&tree, &image);
    assert_eq!(
        report.remote, SENT,
        "{:#?} {:?}",
        report.why, report.warnings
    );
    check_against_clean(&tree, "out");
    assert_eq!(build(&tree, &format!("{image} --out two")).cached, ACTIONS);

    let ours = build(&tree, &format!("{remote} --remote-read-only --out three"));
    assert_eq!(ours.ran, SENT);
    ours.says("worker's image");

    // The image hides the tools that are sent, which must not go unnoticed.
    let hidden = build(&tree, &format!("{remote} --remote-exec=always --out four"));
    assert_eq!((hidden.remote, hidden.ran), (0, SENT));
    hidden.warns_once("a worker could not");
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn system_headers_travel_and_a_missed_one_brings_the_compile_home() {
    let server = BuildBox::start(2);
    let edge = |name: &str, compiler: &str| {
        let line = format!("{compiler} -g -I. -MD -MF {name}.d -c {name} -o {name}.o");
        format!("build {name}.o: run {name}\n  line = {line}\n  depfile = {name}.d\n")
    };
    let clang = Tree::new(&[]).llvm.tool("clang++").display().to_string();
    let edges = [
        edge("gcc.c", "cc"),
        edge("clang.cpp", &clang),
        edge("hidden.c", "cc"),
    ];
    let tree = by_hand(&edges.concat());
    tree.write(
        "../out/gcc.c",
        "#include <stdio.h>\nint f(void) { return puts(__FILE__); }\n",
    );
    tree.write(
        "../out/clang.cpp",
        "#include <vector>\nstd::vector<int> all(3);\n",
    );
    tree.write("../out/ab.h", "int from_header;\n");
    let hidden = "#define S(x) #x\n#define T(x) S(x)\n#define N(x) T(a##x.h)\n#include N(b)\n";
    tree.write("../out/hidden.c", hidden);
    let arguments = format!(
        "--format json --remote {} --remote-exec=always {NO_RACE}",
        server.url
    );
    let report = Report::of(&run(&mut command(&tree, &arguments)));
    assert_eq!((report.remote, report.ran), (2, 3), "{:#?}", report.why);
    report.says("ab.h");
    tree.shell("mkdir got; mv out/*.o got");
    run(&mut command(&tree, "")).success();
    tree.shell("cd got; for f in *; do cmp $f ../out/$f; done");

    // The run here has told of the header.
    tree.write("../out/hidden.c", &format!("{hidden}int more;\n"));
    assert_eq!(Report::of(&run(&mut command(&tree, &arguments))).remote, 1);
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn a_header_that_only_a_frontend_flag_names_travels_too() {
    let server = BuildBox::start(1);
    let clang = Tree::new(&[]).llvm.tool("clang").display().to_string();
    let flags = "-target spir -cl-no-stdinc -Xclang -finclude-default-header -emit-llvm";
    let tree = by_hand(&format!(
        "build a.bc: run a.cl\n  line = {clang} {flags} -MD -MF a.d -c a.cl -o a.bc\n  depfile = a.d\n"
    ));
    tree.write("../out/a.cl", "float4 same(float4 x) { return x; }\n");
    let arguments = format!(
        "--format json --remote {} --remote-exec=always {NO_RACE}",
        server.url
    );
    let report = Report::of(&run(&mut command(&tree, &arguments)));
    assert_eq!(report.remote, 1, "{:#?}", report.why);
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn an_evicted_blob_is_a_quiet_miss() {
    let server = BuildBox::start(1);
    let tree = runtime();
    let remote = format!("--remote {} {NO_RACE}", server.url);
    build(&tree, &remote);
    // Only results have bitcode, so every index stays.
    let evict = r"LC_ALL=C grep -rlP 'BC\xc0\xde' . | xargs rm";
    tree.shell(&format!("cd '{}'; {evict}", server.blobs().display()));
    let report = build(&tree, &format!("{remote} --out two"));
    assert_eq!(report.ran, ACTIONS);
    assert!(report.warnings.is_empty(), "{:?}", report.warnings);
    report.says("no longer in the cache");
    assert_eq!(
        build(&tree, &format!("{remote} --out three")).cached,
        ACTIONS
    );
}

/// Builds with workers, and runs a shell's command once the first action has finished. `BUILD`
/// stands for the number of the build's process.
fn disturbed(tree: &Tree, server: &BuildBox, disturbance: &str) -> Outcome {
    let remote = format!(
        "--remote {} --remote-exec=always --remote-jobs 1",
        server.url
    );
    let mut command = tree.command(&format!("build --format json --remote-timeout 2 {remote}"));
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdout = String::new();
    for line in BufReader::new(child.stdout.take().unwrap()).lines() {
        let line = line.unwrap();
        if line.contains("\"event\":\"finished\"") && !stdout.contains("\"event\":\"finished\"") {
            tree.shell(&disturbance.replace("BUILD", &child.id().to_string()));
        }
        stdout += &format!("{line}\n");
    }
    let output = child.wait_with_output().unwrap();
    Outcome {
        command: format!("{command:?}"),
        status: output.status.code(),
        stdout,
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn a_server_that_dies_or_hangs_in_mid_build_is_left_behind() {
    for signal in ["KILL", "STOP"] {
        let server = BuildBox::start(1);
        let tree = runtime();
        let report = Report::of(&disturbed(
            &tree,
            &server,
            &format!("kill -{signal} {}", server.id()),
        ));
        assert!(report.remote < SENT, "{}", report.remote);
        // A build may be over before it knows that the server is away.
        let warnings = &report.warnings;
        let count = |part: &str| warnings.iter().filter(|one| one.contains(part)).count();
        assert_eq!(count("not stored"), 1, "{warnings:?}");
        assert_eq!(
            warnings.len(),
            1 + count("goes on without").min(1),
            "{warnings:?}"
        );
        check_against_clean(&tree, "out");
    }
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn an_interrupt_does_not_wait_for_a_server_that_hangs() {
    let server = BuildBox::start(1);
    let tree = runtime();
    let outcome = disturbed(
        &tree,
        &server,
        &format!("kill -STOP {}; kill -INT BUILD", server.id()),
    );
    // Had it waited for the timeout, it would have warned.
    assert_eq!((outcome.status, &*outcome.stderr), (Some(130), ""));
    tree.build("");
    check_against_clean(&tree, "out");
}
