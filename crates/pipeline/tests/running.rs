//! What a caller of the library can rely on: runners, environments, errors and receipts.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use llvm_components_pipeline::{
    Action, BuiltinSteps, Command, ErrorKind, Event, Executor, Outcome, Plan, Receipt, Step, Word,
};

fn plan_of(root: &Path, step: impl Into<Step>) -> Plan {
    let mut plan = Plan::new(root);
    plan.actions.push(Action::new([""; 0], ["out"]).then(step));
    plan
}

fn ran(plan: &Plan) -> usize {
    Executor::new().run(plan, &mut |_| {}).unwrap().ran
}

fn panic_halfway(_: &[Word], root: &Path) -> Result<(), String> {
    fs::write(root.join("out"), "half").unwrap();
    panic!("on purpose");
}

#[test]
fn a_step_that_panics_fails_its_action() {
    let folder = tempfile::tempdir().unwrap();
    let mut outcomes = Vec::new();
    let mut note = |event: Event| {
        if let Event::Finished { outcome, .. } = event {
            outcomes.push(outcome.clone());
        }
    };
    let mut plan = plan_of(folder.path(), Step::Builtin(Vec::new()));
    plan.builtins = Some(BuiltinSteps::new(panic_halfway, ""));
    assert_eq!(Executor::new().run(&plan, &mut note).unwrap().failed, 1);
    assert_eq!(
        outcomes,
        [Outcome::Failed {
            problem: "its runner panicked: on purpose".into(),
            process: None
        }]
    );
    assert!(!folder.path().join("out").exists());
}

#[test]
fn inheriting_the_environment_is_part_of_the_command() {
    let folder = tempfile::tempdir().unwrap();
    let script = "echo $CARGO_PKG_NAME > out";
    let mut plan = plan_of(folder.path(), Command::new(["/bin/sh", "-c", script]));
    for (inherits, expected) in [(false, ""), (true, env!("CARGO_PKG_NAME")), (false, "")] {
        plan.actions[0].inherits_environment = inherits;
        assert_eq!(ran(&plan), 1);
        assert_eq!(
            fs::read_to_string(folder.path().join("out"))
                .unwrap()
                .trim(),
            expected
        );
    }
}

#[test]
fn a_plans_own_steps_run_by_default_and_again_when_their_code_changes() {
    let folder = tempfile::tempdir().unwrap();
    let mut plan = plan_of(folder.path(), Step::Builtin(Vec::new()));
    let write =
        |_: &[Word], root: &Path| fs::write(root.join("out"), "").map_err(|_| String::new());
    for (version, expected) in [("one", 1), ("one", 0), ("two", 1)] {
        plan.builtins = Some(BuiltinSteps::new(write, version));
        assert_eq!(ran(&plan), expected);
    }
    let [one, two] = [["a", "b"], ["a", "c"]].map(|code| BuiltinSteps::fingerprint(&code));
    assert_ne!(one, two);
}

#[test]
fn an_error_has_a_kind_a_place_and_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let mut plan = plan_of(folder.path(), Command::new(["/bin/true"]));
    plan.actions[0].inputs.push("gone".into());
    plan.actions[0].origin = Some(("plan.txt".into(), 7));
    let error = Executor::new().run(&plan, &mut |_| {}).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Missing);
    assert_eq!(
        (error.file(), error.line()),
        (Some("plan.txt".as_ref()), Some(7))
    );

    plan.root = "/dev/null/below".into();
    let error = Executor::new().run(&plan, &mut |_| {}).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(std::error::Error::source(&error).is_some());
}

#[test]
fn a_receipt_of_format_1_is_understood() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    ran(&Plan::new(root));
    let path = root.join(".llvm-components/receipt");
    // It has the key `k`, and says that there is no file `absent`.
    fs::write(&path, include_bytes!("receipt-format-1")).unwrap();
    assert!(Receipt::new("k").check(root).is_some());
    assert!(Receipt::new("other").check(root).is_none());
    fs::write(root.join("absent"), "now there").unwrap();
    assert!(Receipt::new("k").check(root).is_none());

    // No stored receipt can have the stamp of a file that exists, so this one is spelt out.
    let file = root.join("absent").metadata().unwrap();
    let modified = file.mtime() * 1_000_000_000 + file.mtime_nsec();
    let changed = file.ctime() * 1_000_000_000 + file.ctime_nsec();
    let stamp = Some((file.len(), modified, changed, file.ino()));
    let content = postcard::to_allocvec(&("k", 3_usize, vec!["absent"], vec![stamp])).unwrap();
    let checksum = crc32fast::hash(&content).to_le_bytes();
    fs::write(
        &path,
        [b"llvm-components receipt 1\n", &checksum[..], &content].concat(),
    )
    .unwrap();
    assert_eq!(Receipt::new("k").check(root).unwrap().fresh, 3);
}
