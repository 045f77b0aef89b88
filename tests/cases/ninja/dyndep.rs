//! What can be wrong with a dyndep file, and the corners that random builds do not reach.

use llvm_components_tests::{NO_WORK, Ninja, manifest_folder, product, run, write};

const TWO: &str = "build dd: run dd.in\n  line = cp dd.in dd
build a: run || dd\n  line = touch a a.mod\n  dyndep = dd
build b: run || dd\n  line = touch b b.mod\n  dyndep = dd
build other: run\n  line = touch other";

const VERSION: &str = "ninja_dyndep_version = 1\n";

#[test]
fn a_bad_file_names_its_line() {
    for (text, expected) in [
        ("", "dd:1: a dyndep file must start with"),
        ("ninja_dyndep_version = 1.1\n", "dd:1: only version 1"),
        ("V\nbuild a b: dyndep\n", "dd:3: expected `build OUTPUT"),
        ("Vbuild a: phony\n", "dd:2: expected `build OUTPUT"),
        (
            "Vbuild a: dyndep in\n",
            "dd:2: expected the end of the line",
        ),
        (
            "Vbuild a: dyndep || in\n",
            "dd:2: expected the end of the line",
        ),
        (
            "Vbuild a: dyndep\n  pool = x\n",
            "dd:2: a dyndep file can set only `restat`",
        ),
        (
            "Vbuild a: dyndep\nbuild a: dyndep\n",
            "dd:3: this is a second line",
        ),
        (
            "Vbuild other: dyndep\n",
            "dd:2: no statement with `dyndep = dd` makes other",
        ),
        (
            "Vbuild a: dyndep\n",
            "build.ninja:9: dd lacks a line such as `build b: dyndep`",
        ),
        (
            "Vbuild a | other: dyndep\nbuild b: dyndep\n",
            "dd:2: two actions make other",
        ),
        (
            "Vbuild a: dyndep | gone\nbuild b: dyndep\n",
            "dd:2: a needs gone, which is missing",
        ),
        (
            "Vbuild a | a.mod: dyndep | b.mod\nbuild b | b.mod: dyndep | a.mod\n",
            "dd:2: these files form a cycle: a -> b -> a",
        ),
    ] {
        let (_guard, folder) = manifest_folder(TWO);
        write(folder.join("dd.in"), text.replace('V', VERSION));
        // The file is first made by the build, and then found up to date.
        for _ in 0..2 {
            run(product(["build", "-C"]).arg(&folder)).refusal(&[expected]);
        }
    }
}

#[test]
fn a_file_saved_on_windows_adds_actions_to_the_build() {
    let (_guard, folder) = manifest_folder(TWO);
    let text = "\u{feff}ninja_dyndep_version = 1.0\r\n\r\n# Note\r\nbuild ./a: dyndep | b.mod $\r\n  other\r\nbuild b | b.mod: dyndep\r\n";
    write(folder.join("dd.in"), text);
    assert_eq!(Ninja::StandIn.stdout(&folder, "-n a"), "[1/2] dd\n[2/2] a");
    let printed = Ninja::StandIn.run(&folder, "a").success();
    assert!(printed.ends_with("[4/4] a"), "{printed}");
    assert_eq!(Ninja::StandIn.stdout(&folder, "a"), NO_WORK);
    assert_eq!(
        Ninja::StandIn.stdout(&folder, "-t clean"),
        "Cleaning... 5 files."
    );
}

#[test]
fn a_file_that_is_a_source_can_name_the_producer_of_a_declared_input() {
    let (_guard, folder) = manifest_folder(
        "build a: run || dd\n  line = touch a a.mod\n  dyndep = dd\nbuild z: run a.mod || a\n  line = cp a.mod z",
    );
    write(
        folder.join("dd"),
        format!("{VERSION}build a | a.mod: dyndep\n"),
    );
    assert_eq!(Ninja::StandIn.stdout(&folder, "z"), "[1/2] a\n[2/2] z");
}

/// `a` also makes `a.mod` from `in`, which only the file `made` says.
const LATE_PRODUCER: &str = r"build made: run
  line = printf 'ninja_dyndep_version = 1\nbuild a | a.mod: dyndep\n' > made
build a: run in || made
  line = sleep 0.1; cp in a.mod; touch a
  dyndep = made
";

#[test]
fn a_file_that_is_up_to_date_is_read_before_any_dirty_check() {
    let by_dyndep = r"build needs: run
  line = printf 'ninja_dyndep_version = 1\nbuild z: dyndep | a.mod\n' > needs
build z: run || needs
  line = cp a.mod z
  dyndep = needs
";
    let declared = "build z: run a.mod\n  line = cp a.mod z\n";
    let by_depfile = "build z: run\n  line = cp a.mod z; echo z: a.mod > z.d\n  depfile = z.d\n";
    for reader in [by_dyndep, declared, by_depfile] {
        for manifest in [
            [LATE_PRODUCER, reader].concat(),
            [reader, LATE_PRODUCER].concat(),
        ] {
            let (_guard, folder) = manifest_folder(&manifest);
            write(folder.join("in"), "1");
            Ninja::StandIn.run(&folder, "a").success();
            Ninja::StandIn.run(&folder, "").success();
            write(folder.join("in"), "22");
            if reader == declared {
                std::fs::remove_file(folder.join("a.mod")).unwrap();
            }
            Ninja::StandIn.run(&folder, "").success();
            assert_eq!(
                std::fs::read(folder.join("z")).unwrap(),
                b"22",
                "{manifest}"
            );
        }
    }
}
