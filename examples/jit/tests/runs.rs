#[test]
fn the_compiled_function_is_called() {
    let output = std::process::Command::new(env!("CARGO_BIN_EXE_jit-example"))
        .output()
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(&output.stdout),
        "6 * 6 + 6 = 42\n",
        "{output:?}"
    );
}
