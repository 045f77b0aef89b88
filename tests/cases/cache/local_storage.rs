//! The local cache on disk: damage, concurrent builds, compression and eviction.

use llvm_components_tests::{RUNTIME_ACTIONS, Tree, product_in, run};

use super::checkouts::Checkouts;
use super::settings::cache;

#[test]
fn a_damaged_or_unusable_cache_costs_one_warning() {
    let tree = Tree::runtime();
    tree.report("--cache kept");
    for (out, damage) in [
        ("cut", "truncate -s 40 $f"),
        ("longer", "echo >> $f"),
        ("empty", ": > $f"),
    ] {
        tree.shell(&format!("for f in kept/*/*/*; do {damage}; done"));
        let report = tree.report(&format!("--cache kept --out {out}"));
        report.warns_once("was damaged");
        assert_eq!(report.ran, RUNTIME_ACTIONS);
        tree.check_against_clean(out);
    }
    assert_eq!(
        tree.report("--cache kept --out mended").cached,
        RUNTIME_ACTIONS
    );

    // Permissions do not stop root, so a file stands in the way.
    tree.shell(": > file");
    tree.report("--cache file --out blocked")
        .warns_once("cannot");
    tree.check_against_clean("blocked");
}

#[test]
fn concurrent_builds_keep_a_cache_within_its_limit_and_eviction_spares_other_files() {
    let tree = Tree::runtime();
    let foreign = "kept/mine kept/llvm-components-1/mine kept/llvm-components-1/00/mine";
    tree.shell(&format!(
        "mkdir -p kept/llvm-components-1/00; touch {foreign}"
    ));
    std::thread::scope(|scope| {
        for number in 0..4 {
            let tree = &tree;
            scope.spawn(move || {
                let report = tree.report(&format!("--cache kept --cache-size 60K --out {number}"));
                assert!(report.warnings.is_empty(), "{:?}", report.warnings);
            });
        }
    });
    for number in 0..4 {
        tree.check_against_clean(&number.to_string());
    }
    let bytes_after = |verb: &str| {
        let report = cache(&tree, &format!("{verb} --cache kept"));
        report["bytes"].as_u64().unwrap()
    };
    assert!((1..=60_000).contains(&bytes_after("stats")));
    assert!((1..=20_000).contains(&bytes_after("trim --cache-size 20kB")));
    assert_eq!(bytes_after("clear"), 0);
    tree.shell(&format!("ls {foreign}"));
}

#[test]
fn what_was_used_last_is_evicted_last() {
    let tree = Tree::runtime();
    tree.report("--cache kept");
    tree.shell("touch -d 2001-01-01 kept/*/*/*");
    assert_eq!(
        tree.report("--cache kept --out one --device tahiti").cached,
        5
    );
    let size = tree.shell("find kept -type f -newermt 2002-01-01 -name '??????*' -printf '%s\\n' | awk '{ n += int(($1 + 4095) / 4096) * 4 } END { print n }'");
    let trim = format!("cache trim --cache kept --cache-size {size}Ki");
    run(&mut product_in(&tree.top, &trim)).success();
    assert_eq!(
        tree.report("--cache kept --out two --device tahiti").cached,
        5
    );
    assert_eq!(
        tree.report("--cache kept --out two --device gfx900").cached,
        0
    );
}

#[test]
fn entries_are_compressed() {
    let checkouts = Checkouts::new("build x: run\n  line = seq 300000 > x", &[]);
    checkouts.build("one", "--cache kept");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 1);
    let size = checkouts
        .tree
        .shell("cmp one/out/x two/out/x; wc -c < one/out/x");
    let held = cache(&checkouts.tree, "stats --cache kept")["bytes"].as_u64();
    assert!(held.unwrap() < size.parse::<u64>().unwrap() / 2);
}

#[test]
fn a_result_that_is_larger_than_the_cache_does_not_empty_it() {
    let statements = "build small: run\n  line = seq 9 > small\nbuild large: run small\n  line = cat /bin/bash > large";
    let checkouts = Checkouts::new(statements, &[]);
    checkouts.build("one", "--cache kept --cache-size 100k");
    let report = checkouts.build("two", "--cache kept");
    assert_eq!(report.cached, 1);
    report.says("fill the whole cache");
}

/// The cache has the first checkout's one result.
fn with_large_result() -> Checkouts {
    let checkouts = Checkouts::new("build x: run\n  line = cat /bin/bash > x", &[]);
    checkouts.build("one", "--cache kept");
    checkouts
}

#[test]
fn a_rebuild_whose_result_is_too_large_leaves_no_old_one() {
    let checkouts = with_large_result();
    let held = cache(&checkouts.tree, "stats --cache kept")["bytes"].as_u64();
    // The old entry is within this limit, so no trimming removes it.
    let limit = held.unwrap() / 900;
    let rebuild = format!("--cache kept --rebuild --cache-size {limit}k");
    checkouts.build("one", &rebuild);
    assert_eq!(checkouts.build("two", "--cache kept").cached, 0);
}

#[test]
fn a_rebuild_that_cannot_write_leaves_no_old_result() {
    let checkouts = with_large_result();
    checkouts.tree.shell("cd kept/*; rm size; mkdir size");
    checkouts.build("one", "--cache kept --rebuild --cache-size 5M");
    assert_eq!(checkouts.build("two", "--cache kept").cached, 0);
}
