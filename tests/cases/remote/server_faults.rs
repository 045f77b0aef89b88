//! A server that stalls, restarts, or gives wrong answers.

use std::path::Path;
use std::time::Duration;

use llvm_components_cache::{Cache, Remote, Settings, WorkerTools};
use llvm_components_pipeline::{
    Action, ActionCache, Command, Event, Executor, Plan, RemotePolicy, Summary,
};
use llvm_components_tests::{NO_RACE, Report, Tree, run, scratch, wait_until, write};

use super::connection::{check_copies, one_copy, remote, texts};
use crate::mock::{Fault, MADE, Mock, State};

/// The flags that have the mock's workers run every command.
fn workers(mock: &Mock) -> String {
    format!("{} --remote-exec=always --remote-tools image", remote(mock))
}

#[test]
fn bytes_that_do_not_match_their_digest_are_never_written() {
    let tree = texts();
    let mock = Mock::with_fault(Fault::None);
    tree.report(&remote(&mock));
    mock.state().fault = Fault::WrongBytes;
    let report = tree.report(&format!("{} --out two", remote(&mock)));
    report.warns_once("digest");
    assert_eq!(report.cached, 0);
    check_copies(&tree, "two");
}

#[test]
fn a_server_that_refuses_uploads_still_gives_hits() {
    let tree = texts();
    let mock = Mock::with_fault(Fault::None);
    tree.report(&remote(&mock));
    mock.state().fault = Fault::RefusesWrites;
    tree.shell("cd src; echo 1 > small1.txt; echo 2 > small2.txt");
    let report = tree.report(&format!("{} --out two", remote(&mock)));
    report.warns_once("--remote-read-only");
    assert_eq!(report.cached, 11);
}

#[test]
fn only_declared_files_come_from_a_worker_and_a_broken_job_is_resumed() {
    for (fault, call, warning) in [
        (Fault::None, "OSFamily=linux", None),
        (Fault::CutStream, "wait", None),
        (Fault::EvictsOnce, "execute", None),
        (Fault::OutsidePath, "execute", Some("../escaped")),
        (Fault::LinkForFile, "execute", Some("did not come back")),
        (Fault::WrongBytes, "execute", Some("digest")),
        (
            Fault::NoWorkerFits,
            "execute",
            Some("no worker fits the platform OSFamily=linux,pool=a"),
        ),
    ] {
        let tree = one_copy();
        let mock = Mock::with_fault(fault);
        let platform = "--remote-platform pool=a,OSFamily=linux";
        let arguments = format!("{} {platform} {NO_RACE}", workers(&mock));
        let report = tree.report(&arguments);
        assert!(mock.state().seen.contains(call), "{call}");
        match warning {
            Some(warning) => report.warns_once(warning),
            None => assert_eq!(report.warnings, [""; 0]),
        }
        assert_eq!(
            tree.output("copy"),
            if warning.is_some() { "ours\n" } else { MADE }
        );
        assert_eq!(tree.shell("find . -name escaped -o -type l"), "");
    }
}

#[test]
fn a_damaged_blob_costs_one_result_and_the_next_upload_mends_it() {
    let tree = texts();
    let mock = Mock::with_fault(Fault::None);
    let arguments = format!("{} {NO_RACE}", remote(&mock));
    tree.report(&arguments);
    let size = mock.state().size_of_largest_blob();
    mock.state().damage(|blob| blob.len() == size);
    let report = tree.report(&format!("{arguments} --out two"));
    report.warns_once("digest");
    assert_eq!((report.cached, report.ran), (12, 1));

    let report = tree.report(&format!("{arguments} --out three"));
    assert_eq!((report.cached, report.warnings), (13, vec![]));
    check_copies(&tree, "three");
}

#[test]
fn a_stalled_server_costs_no_warning_for_each_command() {
    let tree = texts();
    let mock = Mock::with_fault(Fault::Stalls);
    let report = tree.report(&format!("{} --remote-timeout 0.2", remote(&mock)));
    // A build that ends before its first call times out also says what it could not store.
    let warnings = &report.warnings;
    assert!(matches!(warnings.len(), 1 | 2), "{warnings:#?}");
    assert!(warnings.iter().all(|one| one.contains(&mock.url())));
    assert_eq!(report.ran, 13);
    check_copies(&tree, "out");
}

#[test]
fn the_end_of_a_build_gives_up_on_stalled_uploads_and_counts_them() {
    let tree = one_copy();
    let mock = Mock::with_fault(Fault::StallsUploads);
    let report = tree.report(&format!("{} --remote-timeout 2", remote(&mock)));
    report.warns_once("1 result was not stored");
}

#[test]
fn a_slow_server_is_raced_and_not_waited_for_at_the_end() {
    let tree = one_copy();
    let mock = Mock::with_fault(Fault::None);
    tree.report(&remote(&mock));
    // No call misses its deadline, so a build that waited would have a hit.
    mock.state().fault = Fault::Slow(Duration::from_millis(1700));
    let report = tree.report(&format!("{} --remote-timeout 2 --out two", remote(&mock)));
    assert_eq!((report.cached, report.ran), (0, 1));
    report.warns_once("1 result was not stored");
}

#[test]
fn a_stuck_worker_is_raced_and_not_blamed() {
    let tree = one_copy();
    let mock = Mock::with_fault(Fault::StuckWorker);
    let report = tree.report(&format!("{} --remote-timeout 2", workers(&mock)));
    assert!(mock.state().seen.contains("execute"));
    assert_eq!((report.remote, report.warnings), (0, vec![]));
    assert_eq!(tree.output("copy"), "ours\n");
}

#[test]
fn the_end_of_a_build_waits_for_a_slow_uplink() {
    let tree = texts();
    tree.shell("head -c 700000 /dev/urandom > src/large.txt");
    let mock = Mock::with_fault(Fault::None);
    let url = mock.url_over_slow_line(200_000);
    let report = tree.report(&format!("--remote {url} --remote-timeout 2"));
    assert_eq!(report.warnings, [""; 0]);
    let report = tree.report(&format!("{} {NO_RACE} --out two", remote(&mock)));
    assert_eq!(report.cached, 13);
}

/// Copies `a`, `b` and `c` in turn. Before each, it makes `NAME.waits` and waits for `NAME.goes`.
fn copies_behind_gates() -> Tree {
    let mut edges = String::new();
    for (name, before) in [("a", ""), ("b", "a"), ("c", "b")] {
        let wait = format!("timeout 60 sh -c 'until test -e ../{name}.goes; do sleep 0.02; done'");
        edges += &format!("build {name}.gate: run || {before}\n");
        edges += &format!("  line = touch ../{name}.waits; {wait}; date > {name}.gate\n");
        edges += &format!("build {name}: run ../src/{name} || {name}.gate\n");
        edges += &format!("  line = cp ../src/{name} {name}\n");
    }
    let tree = Tree::with_edges(&edges);
    for name in ["a", "b", "c"] {
        tree.write(name, name);
    }
    tree
}

fn build_anew(tree: &Tree, socket: &Path) -> Report {
    tree.shell("mv out/build.ninja .; rm -r out; mkdir out; mv build.ninja out");
    let mut command = tree.manifest_command("--format json --remote");
    Report::of(&run(command.arg(format!("unix://{}", socket.display()))))
}

#[test]
fn a_restarted_server_is_used_again_and_gets_what_was_made_meanwhile() {
    for is_up_at_first in [true, false] {
        let tree = copies_behind_gates();
        let socket = tree.top.join("socket");
        let mock = Mock::on_socket(State::default(), &socket);
        tree.shell("touch a.goes b.goes c.goes");
        build_anew(&tree, &socket);
        tree.shell("rm *.goes *.waits; echo changed > src/b");

        let report = std::thread::scope(|scope| {
            let start = || scope.spawn(|| build_anew(&tree, &socket));
            let wait_for = |file: &str| wait_until(file, || tree.top.join(file).exists());
            let mut state;
            let building;
            tree.shell("touch a.goes");
            if is_up_at_first {
                building = start();
                wait_for("b.waits");
                state = mock.stop();
            } else {
                state = mock.stop();
                building = start();
            }
            tree.shell("touch b.goes");
            wait_for("c.waits");
            state.seen.clear();
            let mock = Mock::on_socket(state, &socket);
            wait_until("an upload", || mock.state().seen.contains("update"));
            tree.shell("touch c.goes");
            let report = building.join().unwrap();
            assert_eq!(build_anew(&tree, &socket).cached, 3);
            report
        });
        report.warns_once("goes on without");
        assert_eq!(report.cached, if is_up_at_first { 2 } else { 1 });
    }
}

/// A cache of the library, whose workers run every command.
fn cache_with_workers(cache: &Mock, executor: &Mock) -> Cache {
    let mut remote = Remote::new(cache.url());
    remote.executor_url = Some(executor.url());
    remote.policy = Some(RemotePolicy::Always);
    remote.tools = WorkerTools::Image;
    remote.timeout = Duration::from_secs(8);
    let mut settings = Settings::default();
    settings.remote = Some(remote);
    Cache::new(settings).unwrap()
}

/// Copies a file with that text in a new folder, and gives the warnings too.
fn copy_with(cache: &Cache, root: &Path, text: &str) -> (Summary, Vec<String>) {
    _ = std::fs::remove_dir_all(root);
    write(root.join("in"), text);
    let mut plan = Plan::new(root);
    let copy = Command::new(["/usr/bin/cp", "in", "copy"]);
    plan.actions.push(Action::new(["in"], ["copy"]).then(copy));
    let mut executor = Executor::new();
    cache.attach(&mut executor);
    let mut warnings = Vec::new();
    let mut report = |event: Event| {
        if let Event::Warning(text) = event {
            warnings.push(text.to_owned());
        }
    };
    let summary = executor.run(&plan, &mut report).unwrap();
    (summary, warnings)
}

#[test]
fn the_cache_and_the_workers_can_be_two_servers_that_fail_apart() {
    let (_guard, top) = scratch();
    let root = top.join("build");
    let storage = Mock::with_fault(Fault::None);
    let executor = Mock::with_fault(Fault::None);
    let cache = cache_with_workers(&storage, &executor);
    let (summary, warnings) = copy_with(&cache, &root, "one");
    assert_eq!((summary.remote, warnings), (1, vec![]));
    assert!(storage.state().seen.contains("update") && !storage.state().seen.contains("execute"));
    assert!(!executor.state().seen.contains("get") && !executor.state().seen.contains("update"));

    // The cache goes on without the workers.
    executor.state().fault = Fault::SchedulerIsAway;
    storage.state().seen.clear();
    let (summary, warnings) = copy_with(&cache, &root, "two");
    assert_eq!(summary.remote, 0);
    assert!(warnings[0].contains(&format!("without the workers of {}", executor.url())));
    assert!(storage.state().seen.contains("update"));

    // The workers come back, and go on without the cache, which is left alone as it asks.
    executor.state().fault = Fault::None;
    wait_until("the workers are back", || cache.workers().is_some());
    storage.state().ask_for_pause(Duration::from_secs(600));
    let (summary, warnings) = copy_with(&cache, &root, "three");
    assert_eq!(summary.remote, 1);
    assert!(warnings[0].contains("busy") && warnings[1].contains("1 result was not stored"));
    assert_eq!(storage.state().calls_in_pause, 1);
}
