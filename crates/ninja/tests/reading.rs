//! The reader beside real Ninja, and on broken manifests.

use std::fs;
use std::process::Command;

use llvm_components_ninja::{ErrorKind, Manifest};
use llvm_components_pipeline::{Action, Step};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

fn value() -> impl Strategy<Value = String> {
    let pieces = [
        "a",
        "b.c",
        " ",
        "$x",
        "${y}",
        "$x.z",
        "$$",
        "$ ",
        "$:",
        "$\n    ",
        "$in",
        "$out",
        "${description}",
        "'",
        "#",
        "|",
        "é",
    ];
    prop::collection::vec(select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat())
}

fn paths(start: &'static str) -> impl Strategy<Value = String> {
    let ending = select(vec![
        "", "$ s", "$:", "$x", "/./d", "/../e", "//f", "'", "$$", "$\n  g",
    ]);
    prop::collection::vec(ending, 0..3).prop_map(move |endings| {
        endings
            .iter()
            .zip(0..)
            .map(|(end, index)| format!(" {start}{index}{end}"))
            .collect()
    })
}

/// `@` stands for a number that is unique to the statement.
fn statement() -> impl Strategy<Value = String> {
    let bindings = prop::collection::vec((select(vec!["x", "y", "description"]), value()), 0..3);
    let bindings = bindings.prop_map(|all| {
        all.iter()
            .map(|(name, value)| format!("  # why\n  {name} = {value}\n"))
            .collect::<String>()
    });
    let rule = select(vec!["r", "s"]);
    let marks = (select(vec!["", " |", " ||"]), paths("j"));
    prop_oneof![
        2 => (select(vec!["x", "y", "description"]), value()).prop_map(|(name, value)| format!("{name} = {value}\n")),
        4 => (paths("d@/o@"), paths("d@/p@"), rule, paths("i"), marks, bindings).prop_map(|(outputs, implicit, rule, inputs, (mark, more), bindings)| {
            format!("build first@{outputs} |{implicit}: {rule}{inputs}{mark}{more}\n{bindings}")
        }),
        1 => select(vec!["\n", "# note $\n", "   \n"]).prop_map(String::from),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn commands_are_ninjas(
        files in [(); 4].map(|()| prop::collection::vec(statement(), 0..4)),
        commands in [(); 3].map(|()| value()),
        has_crlf: bool,
    ) {
        let mut numbers = 0..;
        let [start, included, sub, end] = files.map(|statements| statements.iter().map(|text| text.replace('@', &numbers.next().unwrap().to_string())).collect::<String>());
        let rule = |name: &str, index: usize| format!("rule {name}\n  command = {name} {}\n  description = $x of $out\n", commands[index]);
        let top = format!("{}{}{start}include included\nsubninja sub\n{end}", rule("r", 0), rule("s", 1));
        let folder = tempfile::tempdir()?;
        for (name, text) in [("build.ninja", top), ("included", included), ("sub", rule("s", 2) + &sub)] {
            fs::write(folder.path().join(name), if has_crlf { text.replace('\n', "\r\n") } else { text })?;
        }
        let ninja = Command::new("ninja").args(["-t", "commands"]).current_dir(&folder).output()?;
        // Before 1.12, Ninja takes a rule variable that is used twice for a cycle.
        prop_assume!(!String::from_utf8_lossy(&ninja.stderr).contains("cycle in rule variables"));
        let ours = Manifest::read(&folder, "build.ninja", None).and_then(|_| Manifest::command_lines(&folder, "build.ninja"));
        prop_assert_eq!(ours.is_ok(), ninja.status.success(), "{:?} {:?}", ours, ninja);
        // No edge needs another, so Ninja lists their commands in written order too.
        let theirs: Vec<&str> = str::from_utf8(&ninja.stdout)?.lines().collect();
        prop_assert_eq!(ours.unwrap_or_default(), theirs);
    }

    #[test]
    fn no_text_makes_the_reader_panic(text in "(build |rule |pool |default |include |  command = |phony|[a:|@$ {}=#\r\n\té.^/]){0,30}") {
        let folder = tempfile::tempdir()?;
        fs::write(folder.path().join("build.ninja"), text)?;
        if let Err(error) = Manifest::read(&folder, "build.ninja", None) {
            prop_assert!(error.to_string().starts_with("build.ninja:"), "{}", error);
        }
    }
}

fn read(text: &str) -> Result<Manifest, llvm_components_ninja::Error> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("build.ninja"),
        text.replace("ROOT", folder.path().to_str().unwrap()),
    )
    .unwrap();
    Manifest::read(&folder, "build.ninja", None)
}

#[test]
fn a_broken_or_unsupported_manifest_names_its_line() {
    for (rest, expected) in [
        ("build a: nope\n", ":3: no rule `nope`"),
        ("build a r\n", ":3: expected outputs and then `:`"),
        ("build a: r $\n  b $!\n", ":4: this `$` escapes nothing"),
        (
            "build a: r\n\tx = 1\n",
            ":4: expected the name of a statement; indent with spaces",
        ),
        ("build a: r b", ":3: the file ends within this line"),
        (
            "build a: r\nbuild ./a: r\n",
            ":4: a is already made at build.ninja:3",
        ),
        ("build a: r\n  pool = none\n", ":3: no pool `none`"),
        (
            "build a: r\n  dyndep = d\n",
            ":3: the dyndep file d is not an input",
        ),
        ("build a: r\n  deps = make\n", ":3: `deps = make`"),
        (
            "rule s\n  command = $command\nbuild a: s\n",
            ":5: the rule defines `command` by way of itself",
        ),
        (
            "build all: phony\ndefault al\n",
            ":4: `al` is not a target; did you mean `all`?",
        ),
        (
            "include build.ninja\n",
            ":1: the rule `r` is already defined",
        ),
        (
            "subninja build.ninja\n",
            ":3: files include each other in a circle",
        ),
        ("# one\rbuild a: r\r", ":3: this line ends in CR alone"),
        ("build a: r\rbuild b: r\r", ":3: this line ends in CR alone"),
        (
            "build a: r\n  pool = late\npool late\n  depth = 1\n",
            ":3: no pool `late`",
        ),
        ("include gone\n", ":3: cannot read"),
        (
            "ninja_required_version = 1.99\n",
            ":3: this needs Ninja 1.99",
        ),
        (
            &format!("x = a\n{}", "x = $x$x\n".repeat(40)),
            ":30: variables expand past the limit",
        ),
    ] {
        let refusal = read(&format!("rule r\n  command = c\n{rest}"))
            .unwrap_err()
            .to_string();
        assert!(
            refusal.starts_with(&format!("build.ninja{expected}")),
            "{refusal}"
        );
    }
}

#[test]
fn an_unsupported_manifest_is_told_from_a_broken_one() {
    let error = read("ninja_required_version = 99\n").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert_eq!(
        (error.file(), error.line()),
        (Some("build.ninja".as_ref()), Some(1))
    );
    assert_eq!(
        read("build a: nope\n").unwrap_err().kind(),
        ErrorKind::Invalid
    );
    let error = read("include gone\n").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(std::error::Error::source(&error).is_some());
}

fn action(command: &str) -> Action {
    let text =
        format!("rule r\n  command = {command}\n  depfile = out.d\nbuild out | ROOT/out: r in.c\n");
    read(&text).unwrap().plan().actions[0].clone()
}

#[test]
fn only_what_a_shell_would_do_alike_goes_without_one() {
    for (command, has_shell) in [
        (
            ": && /bin/cmake -E rm -f out && /bin/ar qc out in.c && :",
            false,
        ),
        ("/bin/opt in.c -o out | tee log", true),
        ("cd /a && cd /b && /bin/true", true),
        ("cd relative && /bin/true", true),
        ("/bin/true && cd /a && /bin/true", true),
    ] {
        let is_shell =
            |step: &Step| matches!(step, Step::Run(run) if &*run.arguments[0] == "/bin/sh");
        assert_eq!(is_shell(&action(command).steps[0]), has_shell, "{command}");
    }
}
