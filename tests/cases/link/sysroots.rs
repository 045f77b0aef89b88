//! `--sysroot`: another machine's LLVM, with nothing of this one.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use llvm_components_tests::{Outcome, Real, Sample, product, run, scratch, write};

const MULTIARCH: &str = "usr/lib/aarch64-linux-gnu";

/// An arm64 system whose absolute links and paths would, on this machine, lead to this machine's
/// files.
pub fn install_arm64(sysroot: &Path) {
    let system = format!("/{MULTIARCH}/libz3.so;ZLIB::ZLIB;/usr/lib/x86_64-linux-gnu/libm.so");
    let settings = "set(LLVM_INCLUDE_DIRS /usr/include/llvm-19)";
    Sample {
        triple: "aarch64-unknown-linux-gnu",
        native: "AArch64",
        system,
        settings,
        ..Sample::default()
    }
    .install(&sysroot.join("opt/real"));
    for file in ["libz3.so", "libz.so.1", "libLLVM.so.19.1", "libm.a"] {
        write(sysroot.join(MULTIARCH).join(file), "");
    }
    symlink("/opt/real", sysroot.join("usr/lib/llvm-19")).unwrap();
    symlink(
        format!("/{MULTIARCH}/libz.so.1"),
        sysroot.join(MULTIARCH).join("libz.so"),
    )
    .unwrap();
    symlink(
        format!("/{MULTIARCH}/libLLVM.so.19.1"),
        sysroot.join("opt/real/lib/libLLVM.so"),
    )
    .unwrap();
}

fn ask(sysroot: &Path, arguments: &str) -> Outcome {
    run(product(arguments.split(' '))
        .arg("--sysroot")
        .arg(sysroot)
        .env("LLVM_COMPONENTS_PREFIX", Real::newest().prefix))
}

#[test]
fn links_are_followed_inside_and_every_path_is_rerooted() {
    let (_folder, sysroot) = scratch();
    install_arm64(&sysroot);
    let expected = format!(
        "@/opt/real\n-I@/usr/include/llvm-19 -D__STDC_LIMIT_MACROS\n-L@/opt/real/lib -L@/{MULTIARCH}\n\
         -lLLVMAArch64CodeGen -lLLVMAArch64Info -lLLVMCore -lLLVMSupport\n\
         @/{MULTIARCH}/libz3.so @/{MULTIARCH}/libz.so.1 -lm"
    );
    let rooted = |text: &str| text.replace('@', sysroot.to_str().unwrap());
    for command in ["", "llvm-config ", "--llvm /usr/lib/llvm-19 ", "--llvm 19 "] {
        let outcome = ask(
            &sysroot,
            &format!("{command}--prefix --cflags --ldflags --libs --system-libs native"),
        );
        assert_eq!(outcome.success(), rooted(&expected));
    }
    assert_eq!(
        ask(&sysroot, "--link-shared --libs").success(),
        rooted(&format!("@/{MULTIARCH}/libLLVM.so.19.1"))
    );
}

#[test]
fn a_shim_remembers_its_sysroot() {
    let (_folder, folder) = scratch();
    install_arm64(&folder.join("root"));
    run(product(["shim", "--sysroot", "root", "shim"]).current_dir(&folder)).success();
    let include =
        run(Command::new(folder.join("shim/bin/llvm-config")).arg("--includedir")).success();
    assert_eq!(Path::new(&include), folder.join("root/usr/include/llvm-19"));
}

#[test]
fn no_link_leads_out_to_this_machines_llvm() {
    let host = Real::newest().prefix;
    for target in [
        host.clone(),
        Path::new("../../../../../../..").join(host.strip_prefix("/").unwrap()),
        "llvm-7".into(),
    ] {
        let (_folder, sysroot) = scratch();
        fs::create_dir_all(sysroot.join("usr/lib")).unwrap();
        symlink(target, sysroot.join("usr/lib/llvm-7")).unwrap();
        ask(&sysroot, "--libs core").refusal(&["found no LLVM", sysroot.to_str().unwrap()]);
    }
}
