//! An edit reruns only the pieces that reach it.

use llvm_components_tests::{Real, Report, assert_has};

use super::library::{Library, padding};

fn helpers(small: u32, large: u32) -> String {
    format!(
        "int small(int x) {{ return x + {small}; }} unsigned large(unsigned x) {{ {} return x + {large}; }}",
        padding("x")
    )
}

fn sample() -> Library {
    let uses = "int small(int); unsigned large(unsigned); static int own[4];";
    Library::new(
        &Real::newest(),
        &[
            ("helpers.c", &helpers(1, 1)),
            (
                "m.c",
                &format!("{uses} int m(int x) {{ return small(own[x]++); }}"),
            ),
            (
                "n.c",
                &format!("{uses} int n(int x) {{ return large(own[x]++); }}"),
            ),
        ],
    )
}

#[test]
fn an_edit_reruns_the_pieces_that_see_it() {
    let library = sample();
    assert_eq!(library.split().len(), 6);
    assert!(library.build_in("out", "--split-opt").started().is_empty());
    library.tree.write("helpers.c", &helpers(1, 2));
    assert_eq!(library.split(), ["helpers.c.bc"]);
    library.tree.write("helpers.c", &helpers(2, 2));
    assert_eq!(library.split(), ["helpers.c.bc", "m.c.bc"]);

    library.tree.write("helpers.c", &(helpers(2, 2) + "// why"));
    assert_eq!(library.build_in("out", "--split-opt").started().len(), 1);
}

#[test]
fn a_file_that_comes_or_goes_reruns_no_other_files_piece() {
    let library = sample();
    library.split();
    // Its static has the name of the others', and it is linked before them.
    library.tree.write(
        "first.c",
        "int small(int); static int own[4]; int first(int x) { return small(own[x]++); }",
    );
    let mut rerun = library.split();
    rerun.retain(|title| !title.starts_with("the module"));
    assert_eq!(rerun, ["first.c.bc", "first.c.bc"]);
    library.tree.shell("rm src/first.c");
    assert!(
        library
            .split()
            .iter()
            .all(|title| title.starts_with("the module"))
    );
    library.build_in("clean", "--split-opt -j1").success();
    library.tree.shell("cmp out/library.bc clean/library.bc");
}

#[test]
fn a_second_folder_takes_every_piece_from_the_cache() {
    let library = sample();
    let first = Report::of(&library.build_in("out", "--split-opt --cache cache"));
    let second = Report::of(&library.build_in("second", "--split-opt --cache cache"));
    assert_eq!(
        (second.ran, second.cached),
        (0, first.ran),
        "{:#?}",
        second.why
    );
    library.tree.shell("cmp out/library.bc second/library.bc");
}

#[test]
fn a_long_chain_of_calls_is_followed_only_a_few_steps() {
    let library = Library::new(&Real::newest(), &[]);
    let link = |number: usize, add: usize| {
        let next = number + 1;
        let text = format!(
            "declare i32 @f{next}(i32)\ndefine i32 @f{number}(i32 %x) {{\n  %y = call i32 @f{next}(i32 %x)\n  %z = add i32 %y, {add}\n  ret i32 %z\n}}\n"
        );
        library.tree.write(&format!("f{number}.ll"), &text);
    };
    for number in 0..40 {
        link(number, 1);
    }
    assert_eq!(library.split().len(), 41);
    link(39, 2);
    let rerun = library.split();
    assert!((5..20).contains(&rerun.len()), "{rerun:?}");
    assert_has(rerun.join(" "), &["f38.ll"]);
}
