//! The product and Ninja take turns in one folder, on random manifests with dyndep files. The
//! result always equals a clean build.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread::sleep;
use std::time::Duration;

use llvm_components_tests::{NO_WORK, Ninja, read, scratch, seeded, write};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const UNITS: usize = 5;

/// The source of unit N has a digit, the number of a header, and the numbers of the units whose
/// modules it uses. `scan` writes the dyndep file, and `compile` adds up all that a unit reads. A
/// module holds only whether that sum is odd, so that it often stays the same.
const TOOL: &str = r#"#!/bin/sh
verb=$1; shift
case $verb in
scan)
  out=$1; shift
  echo 'ninja_dyndep_version = 1' > $out.new
  for n; do
    read digit header uses < $n.src
    echo "build $n.o | $n.mod: dyndep | $(for u in $uses; do printf '%s ' $u.mod; done)"
    test $((n % 2)) = 0 && echo '  restat = 1'
  done >> $out.new
  cmp -s $out.new $out || mv $out.new $out ;;
compile)
  n=$1; echo $n >> runs
  if [ -e $n.fails ]; then echo 99 > $n.o; exit 1; fi
  read sum header uses < $n.src
  sum=$((sum + $2))
  for file in $header.h $(for u in $uses; do echo $u.mod; done); do read digit < $file || exit 1; sum=$((sum + digit)); done
  echo $sum > $n.o
  test $((n % 2)) = 0 && test -e $n.mod && test $(cat $n.mod) = $((sum % 2)) || echo $((sum % 2)) > $n.mod
  echo "$n.o: $header.h" > $n.d ;;
esac
"#;

#[derive(Clone, Debug)]
enum Change {
    Source {
        unit: usize,
        digit: u8,
        header: u8,
        uses: Vec<Index>,
    },
    Header(u8, u8),
    Flag(usize, u8),
    Delete(usize, &'static str),
    Build {
        is_ours: bool,
        target: Option<usize>,
    },
    Fail {
        is_ours: bool,
        unit: usize,
    },
}

fn change() -> impl Strategy<Value = Change> {
    let uses = prop::collection::vec(any::<Index>(), 0..3);
    prop_oneof![
        4 => (0..UNITS, 0..3_u8, 0..2_u8, uses).prop_map(|(unit, digit, header, uses)| Change::Source { unit, digit, header, uses }),
        2 => (0..2_u8, 0..3_u8).prop_map(|(header, digit)| Change::Header(header, digit)),
        2 => (0..UNITS, 0..2_u8).prop_map(|(unit, flag)| Change::Flag(unit, flag)),
        1 => (0..UNITS, select(vec!["o", "mod"])).prop_map(|(unit, kind)| Change::Delete(unit, kind)),
        6 => (any::<bool>(), prop::option::of(0..UNITS)).prop_map(|(is_ours, target)| Change::Build { is_ours, target }),
        1 => (any::<bool>(), 0..UNITS).prop_map(|(is_ours, unit)| Change::Fail { is_ours, unit }),
    ]
}

/// The first two units have a dyndep file of their own, as a library would.
fn manifest(flags: &[u8; UNITS]) -> String {
    let mut text = String::from(
        "rule scan\n  command = ./tool scan $out $units\n  restat = 1
rule compile\n  command = ./tool compile $n $flag\n  depfile = $n.d
build low.dd: scan 0.src 1.src\n  units = 0 1
build high.dd: scan 2.src 3.src 4.src || low.dd\n  units = 2 3 4
rule link\n  command = cat $in > $out\nbuild all: link 0.o 1.o 2.o 3.o 4.o\n",
    );
    for (unit, flag) in flags.iter().enumerate() {
        let file = if unit < 2 { "low.dd" } else { "high.dd" };
        text += &format!(
            "build {unit}.o: compile {unit}.src || {file}\n  dyndep = {file}\n  n = {unit}\n  flag = {flag}\n"
        );
        if unit != 3 {
            text += "  deps = gcc\n";
        }
    }
    text
}

fn take_runs(folder: &Path) -> BTreeSet<String> {
    let runs = fs::read_to_string(folder.join("runs")).unwrap_or_default();
    write(folder.join("runs"), "");
    runs.lines().map(String::from).collect()
}

/// `real` takes turns in one folder. In another it does every build, as a measure of the work.
fn check(changes: &[Change], real: Ninja, takes_turns: bool) {
    let guards = [scratch(), scratch(), scratch()];
    let folders @ [shared, twin, clean] = guards.each_ref().map(|(_, folder)| &**folder);
    let write_all = |name: &str, text: &str| {
        for folder in folders {
            write(folder.join(name), text);
        }
    };
    let mut flags = [0; UNITS];
    write_all("build.ninja", &manifest(&flags));
    write_all("tool", TOOL);
    for folder in folders {
        fs::set_permissions(folder.join("tool"), fs::Permissions::from_mode(0o755)).unwrap();
    }
    for number in 0..UNITS {
        write_all(&format!("{number}.src"), "1 0\n");
        write_all(&format!("{number}.h"), "1\n");
    }
    let choose = |is_ours: bool| {
        if is_ours || !takes_turns {
            Ninja::StandIn
        } else {
            real
        }
    };
    // The first to build settles the version of the log.
    let start = Change::Build {
        is_ours: real == Ninja::Newer && changes.len().is_multiple_of(2),
        target: None,
    };
    let end = [Change::Build {
        is_ours: changes.len().is_multiple_of(3),
        target: None,
    }];
    let mut has_diverged = false;
    for change in [&start].into_iter().chain(changes).chain(&end) {
        // Ninja sees only a time that is later than that of its last command.
        sleep(Duration::from_millis(12));
        match change {
            Change::Source {
                unit,
                digit,
                header,
                uses,
            } => {
                let uses = uses
                    .iter()
                    .filter(|_| *unit > 0)
                    .map(|index| format!(" {}", index.index(*unit)));
                write_all(
                    &format!("{unit}.src"),
                    &format!("{digit} {header}{}\n", String::from_iter(uses)),
                );
            }
            Change::Header(header, digit) => {
                write_all(&format!("{header}.h"), &format!("{digit}\n"))
            }
            Change::Flag(unit, flag) => {
                flags[*unit] = *flag;
                write_all("build.ninja", &manifest(&flags));
            }
            Change::Delete(unit, kind) => {
                for folder in folders {
                    _ = fs::remove_file(folder.join(format!("{unit}.{kind}")));
                }
            }
            Change::Fail { is_ours, unit } => {
                // Ninja itself misses a failure whose only cause is then undone, so this adds one.
                let source = format!("{unit}.src");
                write_all(&source, &read(shared.join(&source)));
                let marker = shared.join(format!("{unit}.fails"));
                write(&marker, "");
                assert_eq!(choose(*is_ours).run(shared, "").status, Some(1));
                fs::remove_file(marker).unwrap();
                has_diverged = true;
            }
            Change::Build { is_ours, target } => {
                // For such a target Ninja does not read the lower dyndep file, and so does too little.
                has_diverged |= target.is_some_and(|unit| unit >= 2);
                let target = target.map(|unit| format!("{unit}.o")).unwrap_or_default();
                choose(*is_ours).run(shared, &target).success();
                real.run(twin, &target).success();
                let [runs, needed] = [shared, twin].map(take_runs);
                assert!(
                    has_diverged || runs.is_subset(&needed),
                    "{runs:?} {needed:?}"
                );
            }
        }
    }
    real.run(clean, "").success();
    let [got, wanted] = [shared, clean].map(|folder| read(folder.join("all")));
    assert_eq!(got, wanted);
    // An old Ninja's line does not always show that its run came after a failure here.
    if real == Ninja::System && takes_turns && has_diverged {
        Ninja::StandIn.run(shared, "").success();
    }
    assert_eq!(Ninja::StandIn.stdout(shared, ""), NO_WORK);
}

proptest! {
    #![proptest_config(seeded(10, 7))]

    #[test]
    fn dyndep_builds_equal_ninjas_clean_build(changes in prop::collection::vec(change(), 4..16)) {
        check(&changes, Ninja::System, false);
    }

    #[test]
    fn taking_turns_with_the_systems_ninja(changes in prop::collection::vec(change(), 4..16)) {
        check(&changes, Ninja::System, true);
    }

    #[test]
    #[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
    fn taking_turns_with_a_newer_ninja(changes in prop::collection::vec(change(), 4..16)) {
        check(&changes, Ninja::Newer, true);
    }
}
