//! On random manifests, each tool prints what Ninja's does.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use llvm_components_tests::{Ninja, scratch, seeded, write};
use proptest::prelude::*;
use proptest::sample::{Index, select};

const RULES: &str = r#"rule plain
  command = touch $out $more # "$in"	\
  description = Making $out$ from ${in}$$
rule listed
  command = touch $out $more # @$out.rsp
  rspfile = $out.rsp
  rspfile_content = $in_newline
rule headers
  command = touch $out $more; echo 'x: s0 ./h/../head.h s0' > "$depfile"
  depfile = $dep
  deps = gcc
rule generate
  command = touch $out $more
  generator = 1
rule unused
  command = false
"#;

#[derive(Clone, Debug)]
struct Edge {
    rule: &'static str,
    is_oddly_named: bool,
    has_second_output: bool,
    has_dyndep: bool,
    /// Explicit, implicit and order-only inputs, and validations.
    lists: [Vec<Index>; 4],
}

fn edge() -> impl Strategy<Value = Edge> {
    let list = |most: usize| prop::collection::vec(any::<Index>(), 0..=most);
    let rules = select(vec![
        "plain", "plain", "listed", "headers", "generate", "phony",
    ]);
    let rarely = || prop::bool::weighted(0.25);
    (
        rules,
        [rarely(), rarely(), rarely()],
        [list(3), list(1), list(1), list(1)],
    )
        .prop_map(
            |(rule, [is_oddly_named, has_second_output, has_dyndep], lists)| Edge {
                rule,
                is_oddly_named,
                has_second_output,
                has_dyndep: has_dyndep && rule != "phony",
                lists,
            },
        )
}

fn set_up(folder: &Path, edges: &[Edge], has_default: bool) {
    let mut files = vec!["s0".to_owned(), "s$ 1".to_owned()];
    for name in ["s0", "s 1", "head.h", "late.in"] {
        write(folder.join(name), "");
    }
    let mut text = RULES.to_owned();
    for (number, edge) in edges.iter().enumerate() {
        let is_odd = edge.is_oddly_named && number + 1 < edges.len();
        let name = if is_odd {
            format!("d/it's$ {number}")
        } else {
            format!("o{number}")
        };
        let mut more = String::new();
        text += &format!("build {name}");
        if edge.has_second_output {
            text += &format!(" | p{number}");
            more += &format!("p{number}");
        }
        text += &format!(": {}", edge.rule);
        for (sign, list) in ["", " |", " ||", " |@"].into_iter().zip(&edge.lists) {
            let mut names: Vec<String> =
                list.iter().map(|index| index.get(&files).clone()).collect();
            if edge.has_dyndep && sign == " ||" {
                names.push(format!("{number}.dd"));
            }
            if !names.is_empty() {
                text += &format!("{sign} {}", names.join(" "));
            }
        }
        text += &format!("\n  dep = {number}.d\n");
        if edge.has_dyndep {
            let dyndep = format!(
                "ninja_dyndep_version = 1\nbuild {name} | late{number}: dyndep | late.in\n"
            );
            write(folder.join(format!("{number}.dd")), dyndep);
            text += &format!("  dyndep = {number}.dd\n");
            more += &format!(" late{number}");
        }
        text += &format!("  more = {more}\n");
        files.push(name);
        if edge.has_second_output {
            files.push(format!("p{number}"));
        }
    }
    if has_default {
        text += &format!("default o{}\n", edges.len() - 1);
    }
    write(folder.join("build.ninja"), text);
}

/// Without the folder, the addresses of a graph's nodes, and times.
fn normalised(text: &str, folder: &Path) -> String {
    let text = text.replace(folder.to_str().unwrap(), "FOLDER");
    let mut numbers = HashMap::new();
    let mut words = Vec::new();
    for word in text.split_inclusive([' ', '\n']) {
        let bare = word.trim_end();
        if bare.starts_with("\"0x") {
            let next = numbers.len();
            words.push(word.replace(bare, &numbers.entry(bare).or_insert(next).to_string()));
        } else if bare.len() > 15 && bare.parse::<u64>().is_ok() {
            words.push("TIME ".into());
        } else {
            words.push(word.into());
        }
    }
    words.concat()
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = ["", "d"]
        .into_iter()
        .flat_map(|part| fs::read_dir(folder.join(part)))
        .flatten();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    names
}

fn check(edges: &[Edge], has_default: bool) {
    let last = format!("o{}", edges.len() - 1);
    let folders = [scratch(), scratch()];
    let pairs = [
        (Ninja::StandIn, &*folders[0].1),
        (Ninja::Newer, &*folders[1].1),
    ];
    let compare = |call: &str| {
        let call = call.replace("LAST", &last);
        let [ours, theirs] = pairs.map(|(ninja, folder)| {
            let outcome = ninja.run(folder, &call);
            (
                outcome.status,
                normalised(&outcome.stdout, folder),
                names_in(folder),
            )
        });
        assert_eq!(ours, theirs, "{call}");
    };
    let build = || {
        for (ninja, folder) in pairs {
            ninja.run(folder, "").success();
        }
    };
    for (_, folder) in pairs {
        set_up(folder, edges, has_default);
    }
    for call in [
        "commands",
        "commands -s LAST",
        "commands s0^",
        "compdb",
        "compdb -x listed headers",
        "compdb-targets -x LAST",
        "graph",
        "graph LAST LAST",
        "inputs",
        "inputs -dE0 LAST",
        "multi-inputs",
        "multi-inputs -d: LAST LAST",
        "query LAST",
        "query s0",
        "rules",
        "rules -d",
        "targets",
        "targets all",
        "targets depth 0",
        "targets depth 2",
        "targets rule",
        "targets rule plain",
        "deps",
        "restat",
        "recompact",
        "cleandead",
    ] {
        compare(&format!("-t {call}"));
    }
    build();
    for call in [
        "-t deps LAST",
        "-t recompact",
        "-t restat",
        "-n -t clean -g",
        "-v -t clean LAST",
    ] {
        compare(call);
    }
    build();
    compare("-v -t clean -r headers listed");
    build();
    // Each reads the files that the other wrote. The order of `deps` is that of the build.
    for (_, folder) in pairs {
        assert_eq!(
            Ninja::StandIn.stdout(folder, "-t deps"),
            Ninja::Newer.stdout(folder, "-t deps")
        );
    }
    compare("-v -t clean");
    build();
    for (_, folder) in pairs {
        set_up(folder, &edges[..edges.len().div_ceil(2)], false);
    }
    compare("-t cleandead");
}

proptest! {
    #![proptest_config(seeded(12, 7))]

    #[test]
    #[cfg_attr(not(newer_tools), ignore = "needs Ninja 1.13")]
    fn each_tool_prints_and_removes_what_ninjas_does(edges in prop::collection::vec(edge(), 1..9), has_default: bool) {
        check(&edges, has_default);
    }
}
