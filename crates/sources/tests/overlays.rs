//! Priority, order, and lists as people save them.

use std::fs;

use llvm_components_sources::{Identity, List, Overlay, Source, resolve};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn paths(sources: &[Source]) -> Vec<&str> {
    sources.iter().map(|source| &*source.entry.path).collect()
}

#[test]
fn a_list_as_people_save_it_gives_the_clean_result() {
    for text in [
        "\u{feff}a/x.cl\r\ny#1.cl\r\n",
        "\n\na\\x.cl  \n\t./y#1.cl",
        "# files\na/x.cl # why\n#gone.cl\ny#1.cl\n",
        "a//x.cl;y#1.cl;\n",
        "a/x.cl\ry#1.cl\r",
    ] {
        let sources = resolve(&[], &[List::parse("lib/SOURCES", text)], Identity::Path);
        assert_eq!(paths(&sources), ["lib/a/x.cl", "lib/y#1.cl"], "{text:?}");
    }
}

#[test]
fn both_identities_with_parent_entries_and_files_listed_before() {
    let lists = [
        List::parse("generic/SOURCES", "a/x.cl\nb/x.cl\nfirst.ll\ny.cl"),
        List::parse("gpu/SOURCES", "b/x.cl\n../generic/y.cl"),
    ];
    let before = ["other/first.ll".to_owned()];
    assert_eq!(
        paths(&resolve(&before, &lists, Identity::FileName)),
        ["other/first.ll", "gpu/b/x.cl", "generic/y.cl"]
    );
    assert_eq!(
        paths(&resolve(&before, &lists, Identity::Path)),
        [
            "other/first.ll",
            "gpu/b/x.cl",
            "generic/y.cl",
            "generic/a/x.cl",
            "generic/first.ll"
        ]
    );
}

#[test]
fn a_tree_is_read_with_its_versioned_lists_and_faults_are_placed() {
    let root = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &[u8]| fs::write(root.path().join(name), text).unwrap();
    fs::create_dir_all(root.path().join("gpu/new")).unwrap();
    for (name, text) in [
        ("gpu/SOURCES", "x.cl"),
        ("gpu/SOURCES_19.1", "new/x.cl"),
        ("gpu/SOURCES_3.9", "no.cl"),
        ("gpu/new/x.cl", ""),
    ] {
        write(name, text.as_bytes());
    }
    let mut overlay = Overlay::new(["absent", "gpu"]);
    overlay.version = Some((19, 1));
    assert_eq!(paths(&overlay.read(root.path()).unwrap()), ["gpu/new/x.cl"]);

    let refusal = || overlay.read(root.path()).unwrap_err().to_string();
    write("gpu/SOURCES", b"x.cl\n\nlost.cl\n");
    assert!(refusal().contains("gpu/SOURCES:3: ") && refusal().contains("gpu/lost.cl is missing"));
    write("gpu/SOURCES", b"\xff\xfex\0");
    assert!(refusal().contains("save it as UTF-8"));
    fs::rename(
        root.path().join("gpu/SOURCES"),
        root.path().join("gpu/Sources.txt"),
    )
    .unwrap();
    assert!(refusal().contains("Sources.txt is not read"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_highest_layer_wins_and_no_entry_is_lost(
        layers in prop::collection::vec(prop::collection::vec("[ab]/[w-z]", 0..6), 0..5),
        by_path: bool,
    ) {
        let lists: Vec<List> = layers.iter().zip(0..).map(|(files, rank)| List::parse(&format!("{rank}/SOURCES"), &files.join("\n"))).collect();
        let sources = resolve(&[], &lists, if by_path { Identity::Path } else { Identity::FileName });
        let key = |file: &str| file[file.len() - if by_path { 3 } else { 1 }..].to_owned();
        for source in &sources {
            let wanted = key(&source.entry.path);
            let rank = layers.iter().rposition(|files| files.iter().any(|file| key(file) == wanted)).unwrap();
            let first = layers[rank].iter().find(|file| key(file) == wanted).unwrap();
            prop_assert_eq!(&source.entry.path, &format!("{rank}/{first}"));
            prop_assert!(source.shadowed.iter().all(|entry| key(&entry.path) == wanted));
        }
        prop_assert!(sources.is_sorted_by_key(|source| (std::cmp::Reverse(source.entry.layer()), source.entry.line)));
        prop_assert_eq!(sources.iter().map(|source| 1 + source.shadowed.len()).sum::<usize>(), layers.concat().len());
    }
}
