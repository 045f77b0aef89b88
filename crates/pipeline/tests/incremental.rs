//! Over random plans, edits, failures and kills, an incremental build equals a clean one.
//!
//! `PROPTEST_RNG_SEED=N` picks other cases.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

use llvm_components_pipeline::{
    Action, BuiltinSteps, Event, Executor, Plan, Pool, Step, Summary, Word,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const SOURCES: usize = 3;
const STATE: &str = ".llvm-components/state";

/// For each root, this counts down to the step that leaves half an output and fails.
static FAILS_IN: Mutex<BTreeMap<PathBuf, usize>> = Mutex::new(BTreeMap::new());

/// `mix OUT SALT IN...` sums digits, and also those of the source that its first input points at,
/// as an include would. Its few results make many reruns give the same bytes.
fn mix(arguments: &[Word], root: &Path) -> Result<(), String> {
    let out = root.join(&*arguments[0]);
    let read = |name: &str| fs::read(root.join(name)).unwrap()[0] as usize;
    if let Some(left @ 1..) = FAILS_IN.lock().unwrap().get_mut(root) {
        *left -= 1;
        if *left == 0 {
            return fs::write(out, "half").map_or(Ok(()), |()| Err("as planned".into()));
        }
    }
    let header = format!("f{}", read(&arguments[2]) % SOURCES);
    let inputs: usize = arguments[2..].iter().map(|name| read(name)).sum();
    let sum = arguments[1].len() + read(&header) + inputs;
    fs::write(out.with_extension("d"), format!("out: {header}")).unwrap();
    fs::write(out, [(sum % 4) as u8]).map_err(|cause| cause.to_string())
}

type Shape = Vec<(Vec<prop::sample::Index>, usize)>;

fn plan(root: &Path, shape: &Shape) -> Plan {
    let mut plan = Plan::new(root);
    plan.builtins = Some(BuiltinSteps::new(mix, ""));
    for ((inputs, salt), number) in shape.iter().zip(SOURCES..) {
        let inputs: Vec<String> = inputs
            .iter()
            .map(|input| format!("f{}", input.index(number)))
            .collect();
        let arguments = [format!("f{number}"), "s".repeat(*salt)]
            .into_iter()
            .chain(inputs.clone());
        let mut action = Action::new(inputs, [format!("f{number}")])
            .then(Step::Builtin(arguments.map(Word::from).collect()));
        action.depfile = Some(format!("f{number}.d").into());
        plan.actions.push(action);
    }
    plan
}

fn build(plan: &Plan, fails_in: usize, jobs: usize, interrupt_after: usize) -> Summary {
    FAILS_IN.lock().unwrap().insert(plan.root.clone(), fails_in);
    let mut executor = Executor::new();
    executor.jobs = jobs;
    let mut finished = 0;
    let mut report = |event: Event| {
        finished += usize::from(matches!(event, Event::Finished { .. }));
        executor
            .interrupt
            .store(finished >= interrupt_after, Ordering::SeqCst);
    };
    executor.run(plan, &mut report).unwrap()
}

fn whole_build(plan: &Plan) -> Summary {
    build(plan, 0, 2, usize::MAX)
}

#[derive(Clone, Debug)]
enum Change {
    /// Any file gets a byte, with an mtime long past.
    Overwrite(prop::sample::Index, u8),
    Delete(prop::sample::Index),
    Replan(prop::sample::Index, Vec<prop::sample::Index>, usize),
    Build {
        fails_in: usize,
        interrupt_after: usize,
    },
    /// What a kill leaves: the outputs of a build, and only the start of its log.
    Kill(prop::sample::Index),
}

fn change() -> impl Strategy<Value = Change> {
    let index = any::<prop::sample::Index>;
    prop_oneof![
        3 => (index(), 0..4_u8).prop_map(|(file, byte)| Change::Overwrite(file, byte)),
        1 => index().prop_map(Change::Delete),
        1 => (index(), prop::collection::vec(index(), 1..3), 0..3_usize).prop_map(|(action, inputs, salt)| Change::Replan(action, inputs, salt)),
        3 => (0..5_usize, 1..9_usize).prop_map(|(fails_in, interrupt_after)| Change::Build { fails_in, interrupt_after }),
        1 => index().prop_map(Change::Kill),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn incremental_equals_clean(
        mut shape in prop::collection::vec((prop::collection::vec(any::<prop::sample::Index>(), 1..4), 0..3_usize), 1..8),
        changes in prop::collection::vec(change(), 1..12),
    ) {
        let folder = tempfile::tempdir()?;
        let clean = tempfile::tempdir()?;
        let root = folder.path();
        let count = SOURCES + shape.len();
        let file = |root: &Path, number: usize| root.join(format!("f{number}"));
        for number in 0..SOURCES {
            fs::write(file(root, number), [number as u8])?;
        }
        whole_build(&plan(root, &shape));
        for change in changes {
            match change {
                Change::Overwrite(index, byte) => {
                    fs::write(file(root, index.index(count)), [byte])?;
                    File::open(file(root, index.index(count)))?.set_modified(SystemTime::UNIX_EPOCH)?;
                }
                Change::Delete(index) => _ = fs::remove_file(file(root, SOURCES + index.index(shape.len()))),
                Change::Replan(index, inputs, salt) => *index.get_mut(&mut shape) = (inputs, salt),
                Change::Build { fails_in, interrupt_after } => {
                    build(&plan(root, &shape), fails_in, 3, interrupt_after);
                    prop_assert!((SOURCES..count).all(|number| !fs::read(file(root, number)).is_ok_and(|bytes| bytes == b"half")));
                }
                Change::Kill(index) => {
                    whole_build(&plan(root, &shape));
                    let log = fs::read(root.join(STATE))?;
                    fs::write(root.join(STATE), &log[..index.index(log.len())])?;
                }
            }
        }
        for number in 0..SOURCES {
            fs::copy(file(root, number), file(clean.path(), number))?;
        }
        prop_assert!(whole_build(&plan(root, &shape)).succeeded() && whole_build(&plan(clean.path(), &shape)).succeeded());
        for number in 0..count {
            prop_assert_eq!(fs::read(file(root, number))?, fs::read(file(clean.path(), number))?);
        }
        prop_assert_eq!(whole_build(&plan(root, &shape)).ran, 0);
    }
}

fn chain(root: &Path, steps: &[(&str, &str)]) -> Plan {
    for number in 0..SOURCES {
        fs::write(root.join(format!("f{number}")), [number as u8]).unwrap();
    }
    let action = |&(input, output): &(&str, &str)| {
        Action::new([input], [output])
            .then(Step::Builtin([output, "", input].map(Word::from).into()))
    };
    let mut plan = Plan::new(root);
    plan.builtins = Some(BuiltinSteps::new(mix, ""));
    plan.actions = steps.iter().map(action).collect();
    plan
}

#[test]
fn a_log_that_is_cut_or_changed_at_any_byte_only_costs_a_rebuild() {
    let folder = tempfile::tempdir().unwrap();
    let plan = chain(folder.path(), &[("f1", "a"), ("a", "b"), ("f2", "stale")]);
    build(&plan, 0, 1, usize::MAX);
    let path = folder.path().join(STATE);
    let log = fs::read(&path).unwrap();
    fs::write(folder.path().join("f2"), [0]).unwrap();
    let due_with = |log: &[u8]| {
        fs::write(&path, log).unwrap();
        let mut executor = Executor::new();
        executor.dry_run = true;
        let mut due = BTreeSet::new();
        let mut note = |event: Event| {
            if let Event::Started { action, .. } = event {
                due.insert(action.label.to_string());
            }
        };
        executor.run(&plan, &mut note).unwrap();
        due
    };

    // What is stale is always due, and a longer log never makes more due.
    let mut due_before = due_with(&[]);
    assert_eq!(due_before.len(), 3);
    for length in 0..log.len() {
        let due = due_with(&log[..length]);
        assert!(
            due.contains("stale") && due.is_subset(&due_before),
            "{length}: {due:?}"
        );
        let mut changed = log.clone();
        changed[length] ^= 0xff;
        assert_eq!(due_with(&changed), due, "{length}");
        due_before = due;
    }
    assert_eq!(due_with(&log), BTreeSet::from(["stale".into()]));

    // A build mends a cut log.
    fs::write(&path, &log[..log.len() / 2]).unwrap();
    assert!(whole_build(&plan).ran > 0);
    assert_eq!(whole_build(&plan).ran, 0);
}

#[test]
fn a_state_of_each_format_is_understood() {
    let fixtures = [
        &include_bytes!("state-format-1")[..],
        include_bytes!("state-format-2"),
    ];
    for fixture in fixtures {
        let folder = tempfile::tempdir().unwrap();
        let plan = chain(folder.path(), &[("f1", "a"), ("a", "b")]);
        whole_build(&plan);
        fs::write(folder.path().join(STATE), fixture).unwrap();
        assert_eq!(whole_build(&plan).ran, 0);
        assert_eq!(whole_build(&plan).ran, 0);

        fs::write(folder.path().join(STATE), fixture).unwrap();
        fs::write(folder.path().join("f1"), [0]).unwrap();
        assert_eq!(whole_build(&plan).ran, 2);
    }
}

#[test]
fn the_state_stays_bounded_while_sources_change_and_outputs_come_and_go() {
    let folder = tempfile::tempdir().unwrap();
    let mut longest = 0;
    for round in 0..40 {
        let names: Vec<String> = (0..40)
            .map(|index| format!("{round:0100}-{index}"))
            .collect();
        let steps: Vec<(&str, &str)> = names.iter().map(|name| ("f1", name.as_str())).collect();
        assert_eq!(whole_build(&chain(folder.path(), &steps)).ran, names.len());
        longest = longest.max(folder.path().join(STATE).metadata().unwrap().len());
        for name in names {
            fs::remove_file(folder.path().join(name)).unwrap();
        }
    }
    // All that was written comes to about 400 kB.
    assert!(longest < 120_000, "{longest}");
}

#[test]
fn the_longest_chain_starts_first_and_a_pool_limits_its_members() {
    let folder = tempfile::tempdir().unwrap();
    let mut plan = chain(
        folder.path(),
        &[("f0", "alone"), ("f1", "start"), ("start", "end")],
    );
    for (action, seconds) in plan.actions.iter_mut().zip([5, 1, 9]) {
        action.cost = Duration::from_secs(seconds);
        action.pool = Some(Pool::Limited("one".into(), 1));
    }
    let mut order = Vec::new();
    let mut note = |event: Event| {
        if let Event::Started { action, .. } = event {
            order.push(action.outputs[0].to_string());
        }
    };
    let mut executor = Executor::new();
    executor.jobs = 3;
    executor.run(&plan, &mut note).unwrap();
    assert_eq!(order, ["start", "end", "alone"]);
}

#[test]
fn a_plan_that_contradicts_itself_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    for (steps, expected) in [
        (&[("b", "a"), ("a", "b")], "a -> b -> a"),
        (&[("f0", "a"), ("f1", "a")], "two actions make a"),
        (&[("f0", "a"), ("gone", "b")], "b needs gone"),
    ] {
        let refusal = Executor::new()
            .run(&chain(folder.path(), steps), &mut |_| {
                panic!("nothing may start")
            })
            .unwrap_err();
        assert!(refusal.to_string().contains(expected), "{refusal}");
    }
}
