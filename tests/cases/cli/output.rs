//! What the product does when its output cannot be written.

use std::process::Stdio;

use llvm_components_tests::{Real, product, run};

#[test]
fn a_closed_pipe_is_success() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome = run(product(["--libs", "x86", "--llvm"])
        .arg(Real::newest().prefix)
        .stdout(writer)
        .stderr(Stdio::piped()));
    assert_eq!((outcome.status, &*outcome.stderr), (Some(0), ""));
}
