//! The build script only warns if it cannot compile the library, and the README's example then does
//! nothing.

#[test]
#[cfg_attr(
    not(all(
        target_os = "linux",
        target_env = "gnu",
        any(target_arch = "x86_64", target_arch = "aarch64")
    )),
    ignore = "needs Linux with glibc on x86-64 or AArch64"
)]
fn the_library_is_built_and_can_be_given_to_a_program() {
    assert!(llvm_components_preload::Recorder::new().is_some());
}
