//! What holds for every request, on random graphs and on the real catalogs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use llvm_components_resolver::{Components, ErrorKind, Library, Llvm, RELEASES, Request};
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// An LLVM, and its dependencies as read from its catalog without the crate's help.
#[derive(Clone, Debug)]
struct Case {
    llvm: Llvm,
    needs: BTreeMap<String, Vec<String>>,
}

fn load(catalog: &str) -> Case {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, catalog).unwrap();
    let libraries = serde_json::from_str::<Value>(catalog).unwrap()["libraries"].take();
    let entry = |library: &Value| {
        (
            library["name"].as_str().unwrap().into(),
            serde_json::from_value(library["needs"].clone()).unwrap_or_default(),
        )
    };
    Case {
        llvm: Llvm::open_catalog(&file).unwrap(),
        needs: libraries.as_array().unwrap().iter().map(entry).collect(),
    }
}

fn catalog(libraries: Vec<Value>) -> String {
    json!({ "format": 1, "version": "30.1.0", "host_triple": "x86_64-pc-linux-gnu", "libraries": libraries })
        .to_string()
}

/// Each library needs some of those with lower numbers, and they are listed in any order.
fn random_graph() -> impl Strategy<Value = Case> {
    let library = |(number, picks): (usize, &Vec<Index>)| {
        let needs: Vec<_> = picks
            .iter()
            .filter(|_| number > 0)
            .map(|pick| format!("LLVMPart{}", pick.index(number)))
            .collect();
        json!({ "name": format!("LLVMPart{number}"), "needs": needs, "system": [format!("system{}", number % 5)] })
    };
    prop::collection::vec(prop::collection::vec(any::<Index>(), 0..5), 1..40)
        .prop_map(move |picks| picks.iter().enumerate().map(library).collect::<Vec<_>>())
        .prop_shuffle()
        .prop_map(|libraries| load(&catalog(libraries)))
}

fn any_case() -> impl Strategy<Value = Case> {
    static REAL: LazyLock<Vec<Case>> = LazyLock::new(|| {
        RELEASES
            .map(|major| load(&Llvm::release(major).unwrap().to_catalog()))
            .collect()
    });
    prop_oneof![
        random_graph(),
        any::<Index>().prop_map(|pick| pick.get(&REAL).clone())
    ]
}

fn picks() -> impl Strategy<Value = Vec<Index>> {
    prop::collection::vec(any::<Index>(), 1..6)
}

fn request(components: &Components, picks: &[Index]) -> Vec<String> {
    let mut names = components.names();
    names.retain(|name| components.named([name]).is_ok());
    picks.iter().map(|pick| pick.get(&names).clone()).collect()
}

fn names(libraries: Vec<&Library>) -> Vec<String> {
    libraries
        .iter()
        .map(|library| library.name().to_owned())
        .collect()
}

/// The order as `llvm-config` defines it: a recursive walk, reversed.
fn visit(name: &String, case: &Case, order: &mut Vec<String>) {
    if !order.contains(name) {
        for needed in &case.needs[name] {
            visit(needed, case, order);
        }
        order.insert(0, name.clone());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_closure_is_closed_minimal_unique_and_ordered(case in any_case(), picks in picks()) {
        let components = case.llvm.components();
        let request = request(components, &picks);
        let roots = names(components.named(&request)?);
        let order = names(components.closure(&request)?);
        prop_assert_eq!(order.iter().collect::<BTreeSet<_>>().len(), order.len());
        prop_assert!(roots.iter().all(|root| order.contains(root)));
        for (place, name) in order.iter().enumerate() {
            prop_assert!(case.needs[name].iter().all(|needed| order[place + 1..].contains(needed)));
            prop_assert!(roots.contains(name) || order[..place].iter().any(|user| case.needs[user].contains(name)));
        }
        let mut walked = Vec::new();
        for root in &roots {
            visit(root, &case, &mut walked);
        }
        prop_assert_eq!(order, walked);
    }

    #[test]
    fn case_and_repeats_change_nothing(case in any_case(), picks in picks()) {
        let request = request(case.llvm.components(), &picks);
        let noisy = [request.join(",").to_uppercase(), request.join(" ")];
        prop_assert_eq!(case.llvm.link(&Request::new(noisy))?, case.llvm.link(&Request::new(request))?);
    }

    #[test]
    fn a_union_of_requests_gives_the_union_of_sets(case in any_case(), first in picks(), second in picks()) {
        let first = request(case.llvm.components(), &first);
        let second = request(case.llvm.components(), &second);
        let set = |names: &[String]| BTreeSet::from_iter(case.llvm.link(&Request::new(names)).unwrap().flags());
        prop_assert_eq!(&set(&first) | &set(&second), set(&[first, second].concat()));
    }

    #[test]
    fn a_catalog_round_trips(case in any_case(), picks in picks()) {
        let again = load(&case.llvm.to_catalog()).llvm;
        prop_assert_eq!(again.to_catalog(), case.llvm.to_catalog());
        prop_assert_eq!(again.settings(), case.llvm.settings());
        let request = Request::new(request(again.components(), &picks));
        prop_assert_eq!(again.link(&request)?, case.llvm.link(&request)?);
    }

    #[test]
    fn no_name_panics(name in "\\PC{0,12}") {
        let llvm = load(&catalog(vec![json!({ "name": "LLVMOnly" })])).llvm;
        if let Err(error) = llvm.link(&Request::new([&name])) {
            prop_assert!(error.to_string().contains('`'), "{error}");
        }
    }
}

#[test]
fn a_long_cycle_is_named_briefly() {
    let link = |number: usize| json!({ "name": format!("LLVMPart{number}"), "needs": [format!("LLVMPart{}", (number + 1) % 50_000)] });
    let error = load(&catalog((0..50_000).map(link).collect()))
        .llvm
        .link(&Request::new(["part0"]))
        .unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Cycle);
    assert!(
        error.to_string().contains("LLVMPart0 -> LLVMPart1 ->") && error.to_string().len() < 1000,
        "{error}"
    );
}

#[test]
fn a_caller_can_add_second_names() {
    let mut llvm = Llvm::release(22).unwrap();
    llvm.components_mut().add_alias("PTX", "nvptx").unwrap();
    llvm.components_mut().add_alias("gpu", "ptx").unwrap();
    assert_eq!(
        llvm.components().closure(["GPU"]),
        llvm.components().closure(["nvptx"])
    );
    assert_eq!(
        llvm.components_mut()
            .add_alias("ir", "croe")
            .unwrap_err()
            .kind(),
        ErrorKind::Misspelt
    );
    assert_eq!(
        llvm.components_mut()
            .add_alias("core", "support")
            .unwrap_err()
            .kind(),
        ErrorKind::Malformed
    );
}

#[test]
fn each_embedded_catalog_is_of_its_release() {
    for major in RELEASES {
        assert_eq!(Llvm::release(major).unwrap().version().major(), major);
    }
}
