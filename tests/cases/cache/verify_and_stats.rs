//! `--verify-cache`, `--rebuild` and `cache stats`.

use llvm_components_tests::{Ninja, Outcome, assert_has, product_in, run};
use serde_json::Value;

use super::checkouts::Checkouts;
use crate::mock::{Mock, State};

/// A script that is wrongly vouched for gives other bytes in each run.
fn with_poison() -> Checkouts {
    Checkouts::new(
        "build stamp.h: run\n  line = 'SRC/now.sh' > stamp.h\n\
         build steady: run\n  line = cp 'SRC/now.sh' steady",
        &[("now.sh", "#!/bin/sh\ndate +%N\n")],
    )
}

fn cache(checkouts: &Checkouts, arguments: &str) -> Outcome {
    let arguments = format!("cache --cache kept {arguments}");
    run(&mut product_in(&checkouts.tree.top, &arguments))
}

#[test]
fn verifying_names_what_differs_and_rebuilding_replaces_it() {
    let mock = Mock::start(State::default(), None);
    let remote = format!("--remote {} --remote-timeout 60", mock.url());
    for (store, name) in [("--cache kept", "the local cache"), (&remote, "the server")] {
        let checkouts = with_poison();
        let tree = &checkouts.tree;
        let settings = format!("{store} --pure now.sh");
        checkouts.build("one", &settings);
        tree.shell("cp one/out/stamp.h first");

        // The second folder has nothing yet, and the first is up to date.
        for checkout in ["two", "one"] {
            let outcome =
                run(&mut checkouts.command(checkout, &format!("{settings} --verify-cache")));
            assert_eq!(outcome.status, Some(1));
            let said = &outcome.stderr;
            assert!(
                said.contains(&format!("stamp.h differs from the result in {name}")),
                "{said}"
            );
            assert!(
                said.contains("for 1 of 2 commands") && !said.contains("steady differs"),
                "{said}"
            );
        }
        let steady = checkouts.build("one", &format!("{settings} --verify-cache steady"));
        assert_eq!(steady.ran, 1);
        tree.shell("rm -r two/out");
        assert_eq!(checkouts.build("two", &settings).cached, 2);
        tree.shell("cmp first two/out/stamp.h; rm -r two/out");

        assert_eq!(
            checkouts.build("one", &format!("{settings} --rebuild")).ran,
            2
        );
        assert_eq!(checkouts.build("one", &settings).ran, 0);
        assert_eq!(checkouts.build("two", &settings).cached, 2);
        tree.shell("cmp one/out/stamp.h two/out/stamp.h; ! cmp -s first two/out/stamp.h");
    }
}

#[test]
fn the_stand_in_rebuilds_and_verifies_by_variables_and_regenerates_once() {
    let checkouts = with_poison();
    let tree = &checkouts.tree;
    checkouts.command("one", "");
    tree.shell(
        "cd one/out; printf 'build list: run\n  line = echo > list\nbuild build.ninja: run list\n  line = touch build.ninja\n  generator = 1\ndefault stamp.h steady\n' >> build.ninja",
    );
    let ninja = |variable: &str| {
        let mut command = Ninja::StandIn.command(&tree.top, "-C one/out");
        command
            .env("LLVM_COMPONENTS_CACHE", "kept")
            .env("LLVM_COMPONENTS_PURE", "now.sh");
        run(command.env(format!("LLVM_COMPONENTS_{variable}"), "1"))
    };
    for _ in 0..2 {
        let printed = ninja("REBUILD").success();
        assert!(
            printed.ends_with("ninja: 2 ran, 0 from the cache."),
            "{printed}"
        );
    }
    let outcome = ninja("VERIFY_CACHE");
    assert_eq!(outcome.status, Some(1));
    assert_has(&outcome.stderr, &["ninja: error: stamp.h differs"]);
}

#[test]
fn stats_rank_by_cpu_time_and_give_the_line_that_mends_a_miss() {
    let checkouts = Checkouts::new(
        "build table: run\n  line = /usr/bin/python3 'SRC/tables/main.py' > table\n\
         build light: run\n  line = sleep 0.5; date > light\n\
         build copy: run\n  line = cp 'SRC/tables/main.py' copy",
        &[("tables/main.py", "print(sum(range(5000000)))\n")],
    );
    let said = run(&mut checkouts.command("one", "--cache kept")).stderr;
    assert_has(&said, &[", 0 from the cache"]);
    checkouts.build("two", "--cache kept");

    let stats = cache(&checkouts, "stats --format json").json();
    assert_eq!(
        [&stats["hits"], &stats["misses"], &stats["not_kept"]],
        [1, 1, 4]
    );
    let column = |list: &str, field: &str| -> Vec<Value> {
        let rows = stats[list].as_array().unwrap().iter();
        rows.map(|row| row[field].clone()).collect()
    };
    assert!(
        column("reasons", "reason")[0]
            .as_str()
            .unwrap()
            .starts_with("python3 ")
    );
    assert_eq!(column("reasons", "commands"), [2, 2]);
    assert_eq!(column("worth_vouching_for", "name"), ["tables/main.py"]);

    let text = cache(&checkouts, "stats --pure other").success();
    let line = text.lines().last().unwrap();
    assert_eq!(line, r#"pure = ["other", "tables/main.py"]"#);
    let tree = &checkouts.tree;
    tree.write("../config.toml", line);
    tree.shell("rm -r one/out two/out");
    cache(&checkouts, "reset-stats").success();
    for checkout in ["one", "two"] {
        let mut command = checkouts.command(checkout, "--cache kept");
        run(command.env("LLVM_COMPONENTS_CONFIG", tree.top.join("config.toml"))).success();
    }
    let stats = cache(&checkouts, "stats --format json").json();
    assert_eq!(stats["hits"], 3);
    assert!(stats["seconds_saved"].as_f64().unwrap() > 0.0);
}
