//! Over random manifests, edits and failures, an incremental build equals Ninja's clean one, and
//! runs nothing that Ninja would not.
//!
//! `PROPTEST_RNG_SEED=N` picks other cases.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use llvm_components_ninja::Build;
use llvm_components_ninja::pipeline::Executor;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// The files `f0` to `f2` are sources. Each holds a digit, which also names the source that is
/// included with it. Beside each is a `.side` file that no manifest or depfile names.
const SOURCES: usize = 3;

/// `step KIND OUT SALT FILE...` adds up digits. There are few results, so that many reruns give the
/// same bytes. It notes its run in `runs`, and leaves half an output if `OUT.fails` exists.
const STEP: &str = r#"#!/bin/sh
kind=$1 out=$2 sum=$3; shift 3
echo $out >> runs
if [ -e $out.fails ]; then echo 9 > $out; exit 1; fi
for file; do read digit < $file; sum=$((sum + digit)); done
sum=$((sum % 3))
read first < $1; header=f$((first % 3))
old() { [ -e $1 ] && read digit < $1 && [ $digit = $2 ]; }
case $kind in
  depfile) read digit < $header; echo $(((sum + digit) % 3)) > $out; echo "$out: $* $header" > $out.d ;;
  stamp) echo $sum > $out.side; echo 0 > $out ;;
  quiet_stamp) echo $sum > $out.side; old $out 0 || echo 0 > $out ;;
  if_different) old $out $sum || echo $sum > $out ;;
  *) echo $sum > $out ;;
esac
"#;

/// A binary with a compiler's name and arguments, so that it counts as a known program.
static COMPILER: LazyLock<PathBuf> = LazyLock::new(|| {
    let binary = Path::new(env!("CARGO_TARGET_TMPDIR")).join("adder");
    let source = binary.with_extension("c");
    let text = r#"#include <unistd.h>
int main(int n, char **word) {
  return execl("./step", "./step", "depfile", word[7], word[1] + 7, word[10], NULL);
}"#;
    fs::write(&source, text).unwrap();
    let status = Command::new("cc")
        .arg(source)
        .arg("-o")
        .arg(&binary)
        .status();
    assert!(status.unwrap().success());
    binary
});

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Compile,
    Plain,
    /// Its result is in a side file, and its output is only touched.
    Stamp,
    /// The same, but it does not even touch its output, and has no `restat`.
    QuietStamp,
    Restat,
    AlwaysWithRestat,
    Depfile,
    DepsLog,
    Generator,
    GeneratorWithRestat,
    Phony,
}

#[derive(Clone, Debug)]
struct Edge {
    kind: Kind,
    inputs: Vec<Index>,
    salt: usize,
}

#[derive(Clone, Debug)]
enum Change {
    Edit(Index, u8),
    /// Only a touch of the source tells that its side file has changed.
    EditSide(Index, u8),
    Delete(Index),
    Resalt(Index),
    BuildOne(Index),
    BuildAll,
    Fail(Index),
}

fn edge() -> impl Strategy<Value = Edge> {
    use Kind::*;
    let kinds = vec![
        Compile,
        Compile,
        Plain,
        Stamp,
        QuietStamp,
        Restat,
        AlwaysWithRestat,
        Depfile,
        DepsLog,
        Generator,
        GeneratorWithRestat,
        Phony,
    ];
    let inputs = prop::collection::vec(any::<Index>(), 1..3);
    (select(kinds), inputs).prop_map(|(kind, inputs)| Edge {
        kind,
        inputs,
        salt: 0,
    })
}

fn change() -> impl Strategy<Value = Change> {
    let index = any::<Index>;
    prop_oneof![
        3 => (index(), 0..3_u8).prop_map(|(file, digit)| Change::Edit(file, digit)),
        3 => (index(), 0..3_u8).prop_map(|(file, digit)| Change::EditSide(file, digit)),
        1 => index().prop_map(Change::Delete),
        1 => index().prop_map(Change::Resalt),
        2 => index().prop_map(Change::BuildOne),
        2 => Just(Change::BuildAll),
        1 => index().prop_map(Change::Fail),
    ]
}

/// What a file offers to a command that has it as an input.
#[derive(Clone, Default)]
struct Offer {
    files: Vec<String>,
    /// The side files of stamps, whose mtimes propagate through compiles too.
    stamp_sides: Vec<String>,
    source_sides: Vec<String>,
}

fn manifest(edges: &[Edge]) -> String {
    let mut text = String::from("rule r\n  command = $line\nbuild force: phony\n");
    let mut offers = Vec::new();
    for number in 0..SOURCES {
        offers.push(Offer {
            files: vec![format!("f{number}")],
            stamp_sides: Vec::new(),
            source_sides: vec![format!("f{number}.side")],
        });
    }
    for (edge, number) in edges.iter().zip(SOURCES..) {
        let out = format!("f{number}");
        let mut inputs = Vec::new();
        let mut taken = Offer::default();
        for index in &edge.inputs {
            let input = index.index(number);
            inputs.push(format!("f{input}"));
            taken.files.extend(offers[input].files.clone());
            taken.stamp_sides.extend(offers[input].stamp_sides.clone());
            taken
                .source_sides
                .extend(offers[input].source_sides.clone());
        }
        let inputs = inputs.join(" ");
        if edge.kind == Kind::Phony {
            text += &format!("build {out}: phony {inputs}\n");
            offers.push(taken);
            continue;
        }

        let salt = edge.salt;
        let read = [&taken.files[..], &taken.stamp_sides, &taken.source_sides].concat();
        let step = |kind: &str| format!("./step {kind} {out} {salt} {}", read.join(" "));
        let first = &taken.files[0];
        let depfile = format!("  depfile = {out}.d\n");
        let restat = "  restat = 1\n";
        let (line, variables) = match edge.kind {
            Kind::Compile => (
                format!("./cc -DSALT={salt} -c -MD -MF {out}.d -o {out} -x c {first}"),
                depfile,
            ),
            Kind::Stamp => (step("stamp"), String::new()),
            Kind::QuietStamp => (step("quiet_stamp"), String::new()),
            Kind::Restat | Kind::AlwaysWithRestat => (step("if_different"), restat.into()),
            Kind::Depfile => (step("depfile"), depfile),
            Kind::DepsLog => (step("depfile"), depfile + "  deps = gcc\n"),
            Kind::Generator => (step("plain"), "  generator = 1\n".into()),
            Kind::GeneratorWithRestat => {
                (step("if_different"), format!("  generator = 1\n{restat}"))
            }
            Kind::Plain | Kind::Phony => (step("plain"), String::new()),
        };
        let force = if edge.kind == Kind::AlwaysWithRestat {
            " | force"
        } else {
            ""
        };
        text += &format!("build {out}: r {inputs}{force}\n  line = {line}\n{variables}");

        let stamp_sides = match edge.kind {
            Kind::Stamp | Kind::QuietStamp => vec![format!("{out}.side")],
            Kind::Compile => taken.stamp_sides,
            _ => Vec::new(),
        };
        offers.push(Offer {
            files: vec![out],
            stamp_sides,
            source_sides: Vec::new(),
        });
    }
    text
}

fn set_up(root: &Path, edges: &[Edge]) {
    fs::write(root.join("step"), STEP).unwrap();
    fs::set_permissions(root.join("step"), fs::Permissions::from_mode(0o755)).unwrap();
    fs::copy(&*COMPILER, root.join("cc")).unwrap();
    for number in 0..SOURCES {
        fs::write(root.join(format!("f{number}")), format!("{number}\n")).unwrap();
        fs::write(root.join(format!("f{number}.side")), "0\n").unwrap();
    }
    fs::write(root.join("build.ninja"), manifest(edges)).unwrap();
}

/// The outputs whose commands have run since this was last asked.
fn take_runs(root: &Path) -> BTreeSet<String> {
    let runs = fs::read_to_string(root.join("runs")).unwrap_or_default();
    fs::write(root.join("runs"), "").unwrap();
    runs.lines().map(String::from).collect()
}

fn ours(root: &Path, targets: &[String]) -> BTreeSet<String> {
    let mut build = Build::new(root, |name| std::env::var_os(name)).unwrap();
    build.targets = targets.to_vec();
    build.run(&Executor::new(), &mut |_| {}).unwrap();
    take_runs(root)
}

fn ninjas(root: &Path, targets: &[String]) -> BTreeSet<String> {
    let mut ninja = Command::new("ninja");
    let output = ninja.args(targets).current_dir(root).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    take_runs(root)
}

fn check(mut edges: Vec<Edge>, changes: Vec<Change>) {
    let folders = [(); 3].map(|()| tempfile::tempdir().unwrap());
    let [root, twin, clean] = folders.each_ref().map(|folder| folder.path());
    for folder in [root, twin, clean] {
        set_up(folder, &edges);
    }
    assert_eq!(ours(root, &[]), ninjas(twin, &[]));

    let source = |index: &Index| format!("f{}", index.index(SOURCES));
    let count = edges.len();
    let output = |index: &Index| format!("f{}", SOURCES + index.index(count));
    // After a failure, which the twin is spared, the two have different work to do.
    let mut has_failed = false;
    for change in changes.iter().chain([&Change::BuildAll]) {
        // Ninja sees only a time that is later than that of its last command.
        std::thread::sleep(Duration::from_millis(12));
        let targets = match change {
            Change::BuildOne(index) => vec![output(index)],
            Change::BuildAll => Vec::new(),
            Change::Fail(index) => {
                let marker = root.join(output(index) + ".fails");
                fs::write(&marker, "").unwrap();
                ours(root, &[]);
                fs::remove_file(marker).unwrap();
                has_failed = true;
                continue;
            }
            _ => {
                if let Change::Resalt(index) = change {
                    // A generator does not run again for a new command.
                    let edge = index.get_mut(&mut edges);
                    if !matches!(edge.kind, Kind::Generator | Kind::GeneratorWithRestat) {
                        edge.salt += 1;
                    }
                }
                for folder in [root, twin, clean] {
                    match change {
                        Change::Edit(index, digit) => {
                            fs::write(folder.join(source(index)), format!("{digit}\n")).unwrap();
                        }
                        Change::EditSide(index, digit) => {
                            let side = folder.join(source(index) + ".side");
                            fs::write(side, format!("{digit}\n")).unwrap();
                            let file = File::open(folder.join(source(index))).unwrap();
                            file.set_modified(SystemTime::now()).unwrap();
                        }
                        Change::Delete(index) => _ = fs::remove_file(folder.join(output(index))),
                        _ => fs::write(folder.join("build.ninja"), manifest(&edges)).unwrap(),
                    }
                }
                continue;
            }
        };
        std::thread::sleep(Duration::from_millis(12));
        let our_runs = ours(root, &targets);
        let ninjas_runs = ninjas(twin, &targets);
        assert!(
            has_failed || our_runs.is_subset(&ninjas_runs),
            "{our_runs:?} {ninjas_runs:?}"
        );
    }

    ninjas(clean, &[]);
    for number in SOURCES..SOURCES + count {
        for name in [format!("f{number}"), format!("f{number}.side")] {
            let [got, wanted] = [root, clean].map(|folder| fs::read(folder.join(&name)).ok());
            assert_eq!(got, wanted, "{name} of\n{}", manifest(&edges));
        }
    }
    for run in ours(root, &[]) {
        let number: usize = run[1..].parse().unwrap();
        assert_eq!(
            edges[number - SOURCES].kind,
            Kind::AlwaysWithRestat,
            "{run} ran again"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn incremental_equals_ninjas_clean_build(
        edges in prop::collection::vec(edge(), 2..10),
        changes in prop::collection::vec(change(), 1..10),
    ) {
        check(edges, changes);
    }
}
