//! Two folders share a cache. Over random edits, failures, kills and damage, an incremental build
//! of each equals a clean one without a cache.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use llvm_components_cache::{Cache, LocalStorage, Settings};
use llvm_components_pipeline::{Action, BuiltinSteps, Event, Executor, Plan, Step, Summary, Word};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

const SOURCES: usize = 3;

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

type Shape = Vec<(Vec<usize>, usize)>;

fn plan(root: &Path, shape: &Shape) -> Plan {
    let mut plan = Plan::new(root);
    plan.builtins = Some(BuiltinSteps::new(mix, ""));
    for ((inputs, salt), number) in shape.iter().zip(SOURCES..) {
        let inputs: Vec<String> = inputs
            .iter()
            .map(|input| format!("f{}", input % number))
            .collect();
        let mut words = vec![format!("f{number}"), "s".repeat(*salt)];
        words.extend(inputs.clone());
        let step = Step::Builtin(words.into_iter().map(Word::from).collect());
        let mut action = Action::new(inputs, [format!("f{number}")]).then(step);
        action.depfile = Some(format!("f{number}.d").into());
        plan.actions.push(action);
    }
    plan
}

fn build(plan: &Plan, kept: Option<&Path>, fails_in: usize, interrupt_after: usize) -> Summary {
    let mut settings = Settings::default();
    settings.folder = kept.map(Path::to_owned);
    let cache = Cache::new(settings).unwrap();
    FAILS_IN.lock().unwrap().insert(plan.root.clone(), fails_in);
    let mut executor = Executor::new();
    executor.jobs = 3;
    cache.attach(&mut executor);
    let mut finished = 0;
    let mut report = |event: Event| {
        finished += usize::from(matches!(event, Event::Finished { .. }));
        executor
            .interrupt
            .store(finished >= interrupt_after, Ordering::SeqCst);
    };
    executor.run(plan, &mut report).unwrap()
}

fn whole_build(plan: &Plan, kept: Option<&Path>) -> Summary {
    build(plan, kept, 0, usize::MAX)
}

fn with_sources(root: PathBuf) -> PathBuf {
    fs::create_dir(&root).unwrap();
    for number in 0..SOURCES {
        fs::write(root.join(format!("f{number}")), [number as u8]).unwrap();
    }
    root
}

fn cached_files(kept: &Path) -> Vec<PathBuf> {
    let below = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let mut files: Vec<PathBuf> = below(LocalStorage::new(kept, None).path())
        .flat_map(|folder| below(&folder))
        .collect();
    files.sort();
    files
}

#[derive(Clone, Debug)]
enum Change {
    Overwrite(Index, u8),
    Delete(Index),
    Replan(Index, Vec<usize>, usize),
    Build {
        fails_in: usize,
        interrupt_after: usize,
    },
    /// What a kill leaves: the outputs of a build, and only the start of its log.
    Kill(Index),
    Damage(Index, Index, Damage),
}

#[derive(Clone, Debug)]
enum Damage {
    Cut,
    Flip,
    Remove,
    /// The file gets the content of another.
    Swap,
}

fn inputs() -> impl Strategy<Value = Vec<usize>> {
    prop::collection::vec(0..100_usize, 1..4)
}

fn change() -> impl Strategy<Value = Change> {
    let index = any::<Index>;
    let damage = prop::sample::select(vec![
        Damage::Cut,
        Damage::Flip,
        Damage::Remove,
        Damage::Swap,
    ]);
    prop_oneof![
        4 => (index(), 0..4_u8).prop_map(|(file, byte)| Change::Overwrite(file, byte)),
        1 => index().prop_map(Change::Delete),
        1 => (index(), inputs(), 0..3_usize).prop_map(|(at, inputs, salt)| Change::Replan(at, inputs, salt)),
        5 => (0..5_usize, 1..12_usize)
            .prop_map(|(fails_in, interrupt_after)| Change::Build { fails_in, interrupt_after }),
        1 => index().prop_map(Change::Kill),
        3 => (index(), index(), damage).prop_map(|(file, at, kind)| Change::Damage(file, at, kind)),
    ]
}

fn damage(kept: &Path, file: Index, at: Index, kind: Damage) {
    let files = cached_files(kept);
    if files.is_empty() {
        return;
    }
    // An interrupted build may still be renaming a file.
    let path = file.get(&files);
    let mut bytes = fs::read(path).unwrap_or_default();
    match kind {
        _ if bytes.is_empty() => return,
        Damage::Cut => bytes.truncate(at.index(bytes.len())),
        Damage::Flip => *at.get_mut(&mut bytes) ^= 1,
        Damage::Swap => bytes = fs::read(at.get(&files)).unwrap_or_default(),
        Damage::Remove => return fs::remove_file(path).unwrap_or_default(),
    }
    fs::write(path, bytes).unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn incremental_equals_clean(
        mut shape in prop::collection::vec((inputs(), 0..3_usize), 1..8),
        changes in prop::collection::vec((0..2_usize, change()), 1..24),
    ) {
        let top = tempfile::tempdir()?;
        let kept = top.path().join("kept");
        let roots = ["one", "two"].map(|name| with_sources(top.path().join(name)));
        let count = SOURCES + shape.len();
        let file = |root: &Path, number: usize| root.join(format!("f{number}"));
        whole_build(&plan(&roots[0], &shape), Some(&kept));
        prop_assert_eq!(whole_build(&plan(&roots[1], &shape), Some(&kept)).cached, shape.len());

        for (side, change) in changes {
            let root = &roots[side];
            match change {
                Change::Overwrite(at, byte) => fs::write(file(root, at.index(count)), [byte])?,
                Change::Delete(at) => _ = fs::remove_file(file(root, SOURCES + at.index(shape.len()))),
                Change::Replan(at, inputs, salt) => *at.get_mut(&mut shape) = (inputs, salt),
                Change::Build { fails_in, interrupt_after } => {
                    build(&plan(root, &shape), Some(&kept), fails_in, interrupt_after);
                }
                Change::Kill(at) => {
                    whole_build(&plan(root, &shape), Some(&kept));
                    let path = root.join(".llvm-components/state");
                    let log = fs::read(&path)?;
                    fs::write(path, &log[..at.index(log.len())])?;
                }
                Change::Damage(file, at, kind) => damage(&kept, file, at, kind),
            }
        }

        for root in &roots {
            let clean = with_sources(root.with_extension("clean"));
            for number in 0..SOURCES {
                fs::copy(file(root, number), file(&clean, number))?;
            }
            prop_assert!(whole_build(&plan(root, &shape), Some(&kept)).succeeded());
            prop_assert!(whole_build(&plan(&clean, &shape), None).succeeded());
            for number in 0..count {
                prop_assert_eq!(fs::read(file(root, number))?, fs::read(file(&clean, number))?);
            }
            prop_assert_eq!(whole_build(&plan(root, &shape), Some(&kept)).made(), 0);
        }
    }
}

/// A cache with the files that are saved for a format.
fn saved_cache(top: &Path, format: u32) -> PathBuf {
    let kept = top.join("kept");
    let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/format-{format}"));
    for entry in fs::read_dir(saved).unwrap() {
        let name = entry.as_ref().unwrap().file_name().into_string().unwrap();
        let folder = kept
            .join(format!("llvm-components-{format}"))
            .join(&name[..2]);
        fs::create_dir_all(&folder).unwrap();
        fs::copy(entry.unwrap().path(), folder.join(name)).unwrap();
    }
    kept
}

#[test]
fn a_cache_of_format_1_gives_no_hits_and_is_counted_and_cleared() {
    let top = tempfile::tempdir().unwrap();
    let kept = saved_cache(top.path(), 1);
    let folder = LocalStorage::new(&kept, None);
    assert_eq!(folder.usage().unwrap().files, 2);

    let root = with_sources(top.path().join("root"));
    let summary = whole_build(&plan(&root, &vec![(vec![1, 2], 1)]), Some(&kept));
    assert_eq!((summary.ran, summary.cached), (1, 0));
    assert_eq!(folder.clear().unwrap().files, 4);
    assert_eq!(folder.usage().unwrap().files, 0);
}

/// If this fails, the keys or the files have changed, and so the format's name must.
#[test]
fn a_cache_of_format_2_gives_hits() {
    let top = tempfile::tempdir().unwrap();
    let kept = saved_cache(top.path(), 2);
    let root = with_sources(top.path().join("root"));
    let summary = whole_build(&plan(&root, &vec![(vec![1, 2], 1)]), Some(&kept));
    assert_eq!(summary.cached, 1);
    assert_eq!(fs::read(root.join("f3")).unwrap(), [1]);
}
