//! Actions that race a cache.

use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use llvm_components_pipeline::{
    Action, ActionCache, ActionResult, CacheRequest, Command, Event, Executor, FinishedRun, Output,
    Plan, Pool, Summary,
};

/// It gives `kept` once some action has started here, and never answers for `last`.
struct Late;

impl ActionCache for Late {
    fn look_up(&self, request: CacheRequest) {
        request.allow_race();
        std::thread::spawn(move || {
            let task = request.task();
            let never_answers = &*task.action.outputs[0] == "last";
            while request.is_wanted() && (never_answers || !task.root.join("started").exists()) {
                std::thread::sleep(Duration::from_millis(5));
            }
            let (reply, input_set) = mpsc::channel();
            request.inspect(Vec::new(), move |input_set| _ = reply.send(input_set));
            if input_set.recv().is_ok() {
                let mut made = ActionResult::default();
                made.outputs.push(Output::File(b"kept".as_slice().into()));
                request.restore(&made).unwrap();
            }
        });
    }

    fn store(&self, _: FinishedRun) {}

    fn patience(&self) -> Duration {
        Duration::ZERO
    }

    fn finish(&self, _: Duration) -> bool {
        true
    }

    fn take_warnings(&self) -> Vec<String> {
        Vec::new()
    }
}

fn shell(inputs: &[&str], output: &str, line: &str) -> Action {
    let mut action =
        Action::new(inputs.iter().copied(), [output]).then(Command::new(["sh", "-c", line]));
    action.inherits_environment = true;
    action
}

/// Gives the number of starts and of ends too.
fn build(root: &Path, jobs: usize, pool: Option<Pool>) -> (Summary, [usize; 2]) {
    let mut plan = Plan::new(root);
    for name in ["one", "two"] {
        let mut action = shell(
            &[],
            name,
            &format!("trap 'exit 0' TERM; echo half > {name}; touch started; sleep 600 & wait"),
        );
        action.pool = pool.clone();
        plan.actions.push(action);
    }
    plan.actions
        .push(shell(&["one", "two"], "last", "cat one two > last"));
    let mut executor = Executor::new();
    executor.jobs = jobs;
    executor.action_cache = Some(&Late);
    let mut counts = [0; 2];
    let summary = executor.run(&plan, &mut |event| match event {
        Event::Started { .. } => counts[0] += 1,
        Event::Finished { .. } => counts[1] += 1,
        _ => {}
    });
    (summary.unwrap(), counts)
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_env = "gnu")),
    ignore = "only Linux with glibc can observe commands"
)]
fn whichever_ends_first_counts_and_each_action_is_reported_once() {
    for (jobs, pool) in [
        (1, None),
        (2, None),
        (2, Some(Pool::Limited("single".into(), 1))),
    ] {
        let root = tempfile::tempdir().unwrap();
        let (summary, counts) = build(root.path(), jobs, pool.clone());
        assert_eq!((summary.cached, summary.ran, summary.failed), (2, 1, 0));
        assert_eq!(counts, [3, 3]);
        assert_eq!(fs::read(root.path().join("last")).unwrap(), b"keptkept");
        assert_eq!(build(root.path(), jobs, pool).0.fresh, 3);
    }
}
