//! The real thing.

use std::path::PathBuf;

use llvm_components_tests::{Real, assert_has, product_in, run, scratch, tool};

#[test]
#[cfg_attr(not(conda_llvm), ignore = "scripts/test could not reach conda-forge")]
fn llvm_21_links_a_jit_and_builds_the_starter() {
    let (_guard, folder) = scratch();
    let ask = |arguments: &str| {
        let mut command = product_in(&folder, arguments);
        run(command.env("LLVM_COMPONENTS_HOME", folder.join("home"))).success()
    };
    let llvm = Real {
        prefix: PathBuf::from(ask("toolchain install 21")),
        major: 21,
    };
    ask("toolchain pin 21");

    let object = llvm.compile("programs/host_jit.c", "orcjit", &folder);
    for mode in ["static", "shared"] {
        let flags = ask(&format!(
            "--quote-paths --for jit --link-{mode} --ldflags --libs --system-libs orcjit native"
        ));
        let mut link = tool("c++", &folder, "-o jit");
        run(link.arg(&object).args(shlex::split(&flags).unwrap())).success();
        assert_has(
            run(&mut tool(folder.join("jit"), &folder, "")).success(),
            &["42"],
        );
    }
    // CMake's packages and llvm-sys leave that flag out.
    let flags = ask("--quote-paths --for jit --ldflags --libs --system-libs orcjit native")
        .replace("-Wl,--no-relax", "");
    let mut link = tool("c++", &folder, "-fuse-ld=bfd -o jit");
    run(link.arg(&object).args(shlex::split(&flags).unwrap())).success();
    assert_has(
        run(&mut tool(folder.join("jit"), &folder, "")).success(),
        &["42"],
    );

    ask("init");
    ask("check");
    assert_has(ask("run -- clang --version"), &["clang version 21."]);
}
