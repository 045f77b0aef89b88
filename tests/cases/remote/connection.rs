//! Batches, compression, TLS and tokens, against the mock.

use llvm_components_tests::{NO_RACE, Report, Tree, run};

use crate::mock::{Fault, Mock, State};

const RECIPE: &str = r#"format = 1
[library.copies]
sources = ["*.txt"]
steps = [{ step = "command", each = true, run = ["cat", "{input}"], stdout = true, pure = true }]
output = "{file:stem}"
"#;

/// Twelve files that fill several batches, and one that needs a stream.
pub fn texts() -> Tree {
    let tree = Tree::new(&[("llvm-components.toml", RECIPE)]);
    tree.shell(
        "cd src; seq 200000 > large.txt; for n in $(seq 0 11); do seq $n 900 > small$n.txt; done",
    );
    tree
}

const ONE_COPY: &str = r#"format = 1
[library.copy]
sources = ["small0.txt"]
steps = [{ step = "command", run = ["cp", "{input}", "{output}"], pure = true }]
output = "copy"
"#;

pub fn one_copy() -> Tree {
    Tree::new(&[("llvm-components.toml", ONE_COPY), ("small0.txt", "ours\n")])
}

pub fn remote(mock: &Mock) -> String {
    format!("--remote {}", mock.url())
}

pub fn check_copies(tree: &Tree, out: &str) {
    tree.shell(&format!(
        "cd src; for f in *.txt; do cmp $f ../{out}/${{f%.txt}}; done"
    ));
}

#[test]
fn blobs_keep_to_the_batch_limit_and_are_compressed_where_that_is_offered() {
    for compresses in [false, true] {
        let tree = texts();
        let mock = Mock::with_fault(Fault::None);
        mock.state().compresses = compresses;
        mock.state().instance = "team/main".into();
        let arguments = format!("{} --remote-instance team/main", remote(&mock));
        assert_eq!(tree.report(&arguments).warnings, [""; 0]);
        assert_eq!(tree.report(&format!("{arguments} --out two")).cached, 13);
        check_copies(&tree, "two");
        let seen = &mock.state().seen;
        for call in ["batch in", "batch out", "stream in", "stream out"] {
            assert!(seen.contains(call), "{seen:?}");
        }
        assert_eq!(
            [seen.contains("zstd in"), seen.contains("zstd out")],
            [compresses; 2]
        );
    }
}

#[test]
fn tls_needs_trust_on_both_sides() {
    let tree = texts();
    tree.shell(
        "new='openssl req -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes'
         $new -x509 -subj /CN=authority -keyout ca.key -out ca.pem
         $new -x509 -subj /CN=stranger -keyout stranger.key -out stranger.pem
         echo subjectAltName=IP:127.0.0.1 > names
         for side in server client; do
           $new -subj /CN=$side -keyout $side.key |
             openssl x509 -req -CA ca.pem -CAkey ca.key -extfile names -out $side.pem
         done
         sed -i 's/$/\\r/' client.pem",
    );
    let mock = Mock::start(State::default(), Some(&tree.top));
    let url = format!("--remote grpcs://127.0.0.1:{}", mock.port);
    let identity = "--remote-cert client.pem --remote-key client.key";
    let trusted = format!("{url} --remote-ca ca.pem {identity}");
    assert_eq!(tree.report(&trusted).warnings, [""; 0]);
    assert_eq!(tree.report(&format!("{trusted} --out two")).cached, 13);

    let untrusted = tree.report(&format!(
        "{url} --remote-ca stranger.pem {identity} --out three"
    ));
    untrusted.warns_once("certificate");
    let nameless = tree.report(&format!("{url} --remote-ca ca.pem --out four"));
    nameless.warns_once("goes on without");
    assert_eq!(untrusted.cached + nameless.cached, 0);
    tree.run(&format!("build {url} --remote-ca ca.key"))
        .refusal(&["ca.key has no certificate"]);
}

#[test]
fn a_token_reaches_the_server_and_nothing_else() {
    let tree = texts();
    let mock = Mock::with_fault(Fault::None);
    mock.state().token = "Bearer right-s3cret".into();
    let with = |header: &str, out: &str| {
        let shown = "--format json --explain --trace trace.json --cache kept";
        let mut command = tree.command(&format!("build {} {shown} --out {out}", remote(&mock)));
        let outcome = run(command.env("LLVM_COMPONENTS_REMOTE_HEADER", header));
        assert!(!outcome.stdout.contains("s3cret") && !outcome.stderr.contains("s3cret"));
        tree.shell("if grep -r s3cret .; then exit 1; fi; rm -rf kept");
        outcome
    };
    assert_eq!(
        Report::of(&with("authorization=Bearer right-s3cret", "one")).warnings,
        [""; 0]
    );
    assert_eq!(
        Report::of(&with("Authorization: Bearer right-s3cret\r\n", "two")).cached,
        13
    );
    Report::of(&with("authorization=Bearer wrong-s3cret", "three")).warns_once("is no good");
    with("Bearer s3cret", "four").refusal(&["NAME=VALUE"]);
}

#[test]
fn a_call_is_repeated_after_its_token_was_refused() {
    let tree = one_copy();
    let mock = Mock::with_fault(Fault::None);
    tree.report(&remote(&mock));
    mock.state().fault = Fault::TokenExpiresOnce;
    let report = tree.report(&format!("{} {NO_RACE} --out two", remote(&mock)));
    assert_eq!((report.cached, report.warnings), (1, vec![]));
}
