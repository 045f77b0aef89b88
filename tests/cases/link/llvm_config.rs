//! The stand-in and its shim, beside each real `llvm-config`.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use llvm_components_tests::{
    Outcome, Real, Sample, assert_has, binary, product, read, run, scratch, write,
};

fn seen(outcome: &Outcome) -> (Option<i32>, Vec<Vec<&str>>, bool) {
    let lines = outcome
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    (outcome.status, lines, outcome.stderr.is_empty())
}

#[test]
fn words_lines_status_and_silence_are_llvm_configs() {
    for llvm in Real::all() {
        for arguments in [
            "--version --prefix --bindir --includedir --libdir --cmakedir --obj-root --version",
            "--cppflags --cflags --cxxflags --ldflags --components --targets-built",
            "--host-target --build-mode --assertion-mode --build-system --has-rtti",
            "--system-libs --libs --ldflags",
            "--system-libs --libs --ldflags --link-static core Engine",
            "--libs --libfiles --libnames --link-shared --link-static NVPTX",
            "--libs --libfiles --link-static --ignore-libllvm interpreter",
            "--libnames --link-shared tablegen",
            "--shared-mode --libs --system-libs core",
            "--shared-mode --link-static core",
            "--version --libs no-such-component",
            "--libs debuginfod",
            "--libs backend",
            "--libs x86,nvptx",
            "--version core",
            "--version --no-such-flag --prefix",
            "--llvm-version",
            "--help --version",
            "--link-shared",
            "core",
            "",
        ] {
            let (ours, theirs) = (llvm.stand_in(arguments), llvm.llvm_config(arguments));
            assert_eq!(
                seen(&ours),
                seen(&theirs),
                "{arguments} on {llvm:?}: {}",
                ours.stderr
            );
        }
        assert_eq!(
            llvm.stand_in("--src-root").status,
            llvm.llvm_config("--src-root").status
        );
        assert_has(llvm.stand_in("--help").stderr, &["quote-paths"]);
    }
}

#[test]
fn the_binary_stands_in_under_a_name_like_llvm_config_and_passes_itself_over() {
    let (_folder, folder) = scratch();
    for version in ["18.1.8", "19.1.7"] {
        Sample::with_version(version).install(&folder.join(format!("llvm-{version}")));
    }
    for (name, version) in [
        ("llvm-config", "19.1.7"),
        ("llvm-config-18", "18.1.8"),
        ("llvm-config-64", "19.1.7"),
        ("llvm-config-mp-18-64", "18.1.8"),
    ] {
        symlink(binary(), folder.join(name)).unwrap();
        let mut command = Command::new(folder.join(name));
        command
            .env_clear()
            .env("PATH", &folder)
            .env("LLVM_COMPONENTS_SEARCH_PATH", folder.join("llvm-1*"));
        assert_eq!(run(command.arg("--version")).success(), version);
    }
}

#[test]
fn a_shim_is_bound_whatever_the_environment_and_can_be_bound_again() {
    let (_folder, folder) = scratch();
    let [old, new] = ["18.1.8", "19.1.7"].map(|version| {
        Sample::with_version(version).installed(&folder.join(format!("it's $HOME {version}")))
    });
    for (llvm, other, version) in [(&old, &new, "18.1.8"), (&new, &old, "19.1.7")] {
        let shim = llvm.shim(&folder.join("shim"));
        let path = shim.parent().unwrap();
        let mut command = Command::new(&shim);
        command
            .env_clear()
            .env("PATH", path)
            .env("LLVM_COMPONENTS_PREFIX", &other.prefix);
        assert_eq!(run(command.arg("--version")).success(), version);
        run(command.arg("--llvm").arg(&other.prefix)).refusal(&["already chosen"]);
        assert_eq!(
            run(product(["--llvm-version"]).env("PATH", path)).success(),
            version
        );
    }
}

#[test]
fn a_shim_overwrites_nothing_that_it_did_not_make() {
    let (_folder, folder) = scratch();
    fs::create_dir_all(folder.join("share/llvm-components")).unwrap();
    symlink("mine", folder.join("share/llvm-components/bound-to")).unwrap();
    run(product(["shim"]).arg(&folder)).refusal(&["did not make it"]);
    for taken in [
        "bin/llvm-config",
        "meson.ini",
        "share/llvm-components/bound-to",
    ] {
        let (_folder, folder) = scratch();
        let prefix = Sample::default().install(&folder.join("llvm"));
        write(folder.join(taken), "mine");
        run(product(["shim", "--meson", "--llvm"])
            .arg(prefix)
            .arg(&folder))
        .refusal(&[taken, "did not make it"]);
        assert_eq!(read(folder.join(taken)), "mine");
        assert_eq!(folder.read_dir().unwrap().count(), 2);
    }
}
