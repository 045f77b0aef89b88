//! The remote cache and remote execution on a real server.

use std::io::{BufRead, BufReader};

use llvm_components_tests::{
    BuildBox, NO_RACE, Outcome, RUNTIME_ACTIONS, Real, Report, Tree, start,
};

/// All but the recipe's `prepare`, which has built-in steps.
const SENT: u64 = RUNTIME_ACTIONS - 2;

const IMAGE: [&str; 3] = ["/usr", "/lib", "/lib64"];

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn another_checkout_gets_everything_from_the_server_and_keeps_it() {
    let server = BuildBox::start(1);
    let remote = format!("--base-dir . --remote {}", server.url);
    let reader = Tree::runtime();
    assert_eq!(
        reader.report(&format!("{remote} --remote-read-only")).ran,
        RUNTIME_ACTIONS
    );
    let writer = Tree::runtime();
    assert_eq!(writer.report(&remote).ran, RUNTIME_ACTIONS);

    let report = reader.report(&format!(
        "{remote} --remote-read-only --cache kept --out two"
    ));
    assert_eq!(report.cached, RUNTIME_ACTIONS);
    assert!(report.warnings.is_empty() && report.printed.contains("mind this"));
    reader.check_against_clean("two");
    assert_eq!(
        reader
            .report("--base-dir . --cache kept --out three")
            .cached,
        RUNTIME_ACTIONS
    );
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn workers_with_our_tools_give_our_bytes_and_fill_the_cache() {
    let server = BuildBox::start(2);
    let tree = Tree::runtime();
    let report = tree.report(&format!(
        "--remote {} --remote-exec=always {NO_RACE}",
        server.url
    ));
    assert_eq!(
        report.remote, SENT,
        "{:#?} {:?}",
        report.why, report.warnings
    );
    assert!(report.warnings.is_empty() && report.printed.contains("mind this"));
    tree.check_against_clean("out");
    assert!(tree.build("").is_empty());
    assert_eq!(
        tree.report(&format!("--remote {} --out two", server.url))
            .cached,
        RUNTIME_ACTIONS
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
    let tree = Tree::runtime();
    let remote = format!("--remote {} {NO_RACE}", server.url);
    let image = format!("{remote} --remote-exec=always --remote-tools image");
    let report = tree.report(&image);
    assert_eq!(
        report.remote, SENT,
        "{:#?} {:?}",
        report.why, report.warnings
    );
    tree.check_against_clean("out");
    assert_eq!(
        tree.report(&format!("{image} --out two")).cached,
        RUNTIME_ACTIONS
    );

    let ours = tree.report(&format!("{remote} --remote-read-only --out three"));
    assert_eq!(ours.ran, SENT);
    ours.says("worker's image");

    // The image hides the tools that are sent, which must not go unnoticed.
    let hidden = tree.report(&format!("{remote} --remote-exec=always --out four"));
    assert_eq!((hidden.remote, hidden.ran), (0, SENT));
    hidden.warns_once("a worker could not");
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn system_headers_are_uploaded_and_a_compile_that_misses_one_runs_locally() {
    let server = BuildBox::start(2);
    let edge = |name: &str, compiler: &str| {
        let line = format!("{compiler} -g -I. -MD -MF {name}.d -c {name} -o {name}.o");
        format!("build {name}.o: run {name}\n  line = {line}\n  depfile = {name}.d\n")
    };
    let clang = Real::newest().tool("clang++").display().to_string();
    let edges = [
        edge("gcc.c", "cc"),
        edge("clang.cpp", &clang),
        edge("hidden.c", "cc"),
    ];
    let tree = Tree::with_edges(&edges.concat());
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
    let report = Report::of(&tree.run_manifest(&arguments));
    assert_eq!((report.remote, report.ran), (2, 3), "{:#?}", report.why);
    report.says("ab.h");
    tree.shell("mkdir got; mv out/*.o got");
    tree.run_manifest("").success();
    tree.shell("cd got; for f in *; do cmp $f ../out/$f; done");

    // The local run's trace has named the header.
    tree.write("../out/hidden.c", &format!("{hidden}int more;\n"));
    assert_eq!(Report::of(&tree.run_manifest(&arguments)).remote, 1);
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn a_header_that_only_a_frontend_flag_names_is_uploaded_too() {
    let server = BuildBox::start(1);
    let clang = Real::newest().tool("clang").display().to_string();
    let flags = "-target spir -cl-no-stdinc -Xclang -finclude-default-header -emit-llvm";
    let tree = Tree::with_edges(&format!(
        "build a.bc: run a.cl\n  line = {clang} {flags} -MD -MF a.d -c a.cl -o a.bc\n  depfile = a.d\n"
    ));
    tree.write("../out/a.cl", "float4 same(float4 x) { return x; }\n");
    let arguments = format!(
        "--format json --remote {} --remote-exec=always {NO_RACE}",
        server.url
    );
    let report = Report::of(&tree.run_manifest(&arguments));
    assert_eq!(report.remote, 1, "{:#?}", report.why);
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn an_evicted_blob_is_a_quiet_miss() {
    let server = BuildBox::start(1);
    let tree = Tree::runtime();
    let remote = format!("--remote {} {NO_RACE}", server.url);
    tree.report(&remote);
    // Only results have bitcode, so every manifest stays.
    let evict = r"LC_ALL=C grep -rlP 'BC\xc0\xde' . | xargs rm";
    tree.shell(&format!("cd '{}'; {evict}", server.blobs().display()));
    let report = tree.report(&format!("{remote} --out two"));
    assert_eq!(report.ran, RUNTIME_ACTIONS);
    assert!(report.warnings.is_empty(), "{:?}", report.warnings);
    report.says("no longer in the cache");
    assert_eq!(
        tree.report(&format!("{remote} --out three")).cached,
        RUNTIME_ACTIONS
    );
}

/// Builds with workers, and runs a shell's command once the first action has finished. `BUILD`
/// stands for the build's process id.
fn disturbed(tree: &Tree, server: &BuildBox, disturbance: &str) -> Outcome {
    let remote = format!(
        "--remote {} --remote-exec=always --remote-jobs 1",
        server.url
    );
    let command = tree.command(&format!("build --format json --remote-timeout 2 {remote}"));
    let line = format!("{command:?}");
    let mut child = start(command);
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
        command: line,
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
        let tree = Tree::runtime();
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
        tree.check_against_clean("out");
    }
}

#[test]
#[cfg_attr(not(buildbox), ignore = "needs buildbox-casd")]
fn an_interrupt_does_not_wait_for_a_server_that_hangs() {
    let server = BuildBox::start(1);
    let tree = Tree::runtime();
    let outcome = disturbed(
        &tree,
        &server,
        &format!("kill -STOP {}; kill -INT BUILD", server.id()),
    );
    // Had it waited for the timeout, it would have warned.
    assert_eq!((outcome.status, &*outcome.stderr), (Some(130), ""));
    tree.build("");
    tree.check_against_clean("out");
}
