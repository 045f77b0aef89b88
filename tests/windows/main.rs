//! The Windows build under Wine. `scripts/test-windows` builds it and runs these.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use llvm_components_tests::{Outcome, Real, Vendor, run, run_with_input, write};
use tempfile::TempDir;

fn variable(name: &str) -> PathBuf {
    std::env::var_os(name)
        .expect("scripts/test-windows sets it")
        .into()
}

/// A folder on drive C with a space in its name, and an MSVC build of LLVM in its `llvm`.
struct Drive {
    _guard: TempDir,
    folder: PathBuf,
    /// The folder as Windows spells it.
    spelt: String,
}

impl Drive {
    fn new() -> Self {
        Self::named("my files ")
    }

    fn named(start: &str) -> Self {
        let drive = variable("WINEPREFIX").join("drive_c");
        let guard = tempfile::Builder::new()
            .prefix(start)
            .tempdir_in(drive)
            .unwrap();
        let folder = guard.path().to_owned();
        Vendor::Msvc.install(&folder.join("llvm"));
        let spelt = format!("C:\\{}", folder.file_name().unwrap().display());
        Self {
            _guard: guard,
            folder,
            spelt,
        }
    }

    fn wine(&self, program: impl AsRef<Path>, arguments: &str) -> Command {
        let mut command = Command::new("wine");
        command
            .arg(program.as_ref())
            .args(arguments.split_whitespace());
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    fn command(&self, arguments: &str) -> Command {
        self.wine(variable("LLVM_COMPONENTS_WINDOWS_BINARY"), arguments)
    }

    fn ask(&self, arguments: &str) -> Outcome {
        run(self.command(arguments).args(["--llvm", "llvm"]))
    }

    /// Gives the LLVM tools, and writes a recipe and its files.
    fn with_recipe(recipe: &str, files: &[(&str, &str)]) -> Self {
        let drive = Self::new();
        let bin = drive.folder.join("llvm/bin");
        fs::create_dir_all(&bin).unwrap();
        let mut compiler = Command::new("x86_64-w64-mingw32-gcc");
        compiler.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/windows/tool.c"));
        run(compiler.arg("-o").arg(bin.join("clang.exe"))).success();
        for copy in ["llvm/bin/llvm-link.exe", "llvm/bin/opt.exe", "own.exe"] {
            fs::copy(bin.join("clang.exe"), drive.folder.join(copy)).unwrap();
        }
        write(
            drive.folder.join("llvm-components.toml"),
            format!("format = 1\r\n{recipe}"),
        );
        for (name, text) in files {
            write(drive.folder.join(name), text);
        }
        drive
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.join(file)).unwrap()
    }

    /// Checks that the tool which was told to hang has been ended.
    fn check_nothing_lives(&self) {
        sleep(Duration::from_millis(500));
        let before = self.read("build/alive");
        sleep(Duration::from_secs(1));
        assert_eq!(self.read("build/alive"), before);
    }
}

#[test]
fn a_prefix_is_taken_with_either_slash_and_answered_with_one() {
    let drive = Drive::new();
    let lib = format!("{}\\llvm\\lib", drive.spelt);
    let expected = format!("-LIBPATH:{lib}\n{lib}\\LLVMCore.lib {lib}\\LLVMSupport.lib");
    let prefix = format!("{}\\llvm", drive.spelt);
    for typed in [
        &prefix,
        &prefix.replace('\\', "/"),
        &format!("{prefix}/lib\\cmake/llvm\\"),
        ".\\llvm",
    ] {
        let outcome = run(drive.command("--ldflags --libs core --llvm").arg(typed));
        assert_eq!(outcome.success(), expected);
    }
    let everything = drive.ask("--format json").json();
    assert_eq!(everything["c_runtime"], "/MD");
    for key in ["prefix", "bindir", "includedir", "cmakedir"] {
        let path = everything[key].as_str().unwrap();
        assert!(path.starts_with(&prefix) && !path.contains('/'), "{path}");
    }
    let code = drive.ask("cmake core").success();
    assert!(
        code.contains(&format!("\"{}/LLVMCore.lib\"", lib.replace('\\', "/"))),
        "{code}"
    );
}

#[test]
fn a_usual_place_is_searched() {
    let drive = Drive::named("LLVM-19 ");
    for entry in ["lib", "include"] {
        fs::rename(
            drive.folder.join("llvm").join(entry),
            drive.folder.join(entry),
        )
        .unwrap();
    }
    let table = run(&mut drive.command("list")).success();
    assert!(
        table.contains(&drive.spelt) && table.contains("usual place"),
        "{table}"
    );
}

#[test]
fn doctor_and_needs_read_the_archives() {
    let drive = Drive::new();
    assert_eq!(drive.ask("doctor").success(), "");
    let log = "lld-link: error: undefined symbol: int __cdecl llvm::core(void)\r\n";
    let outcome = run_with_input(&mut drive.command("needs --llvm llvm"), log);
    assert_eq!(outcome.success(), "core");
    assert_eq!(
        drive.ask("needs llvm\\lib\\LLVMCore.lib").success(),
        "support"
    );
}

#[test]
fn a_shim_is_an_exe_that_is_bound_to_one_llvm() {
    let drive = Drive::new();
    for _ in 0..2 {
        drive.ask("shim --meson shim").success();
    }
    let mut shim = drive.wine(
        "shim/bin/llvm-config.exe",
        "--version --prefix --libnames core",
    );
    let answer = run(shim.env("LLVM_COMPONENTS_PREFIX", "C:\\nowhere")).success();
    assert_eq!(
        answer,
        format!(
            "19.1.7\n{}\\llvm\nLLVMCore.lib LLVMSupport.lib",
            drive.spelt
        )
    );
    let mut on_path = drive.command("--prefix");
    on_path.env("WINEPATH", format!("{}\\shim\\bin", drive.spelt));
    assert_eq!(
        run(&mut on_path).success(),
        format!("{}\\llvm", drive.spelt)
    );
    assert!(!drive.read("shim/meson.ini").contains('\\'));

    write(drive.folder.join("other/bin/llvm-config.exe"), "mine");
    drive.ask("shim other").refusal(&["did not make it"]);
}

#[test]
fn a_recipe_builds_rebuilds_installs_and_cleans() {
    let recipe = "[library.table]\nsources = ['table.txt']\noutput = 'table.c'\n\
                  steps = [{ step = 'command', run = ['./own', '-o', '{output}', '{input}'] }]\n\
                  [library.runtime]\nlayers = ['generic']\nflags = ['-Iinclude']\n\
                  output = 'runtime.bc'\ninstall = 'share/rt'\n\
                  steps = ['compile', 'link', 'optimize', { step = 'alias', names = ['twin.bc'] }]\n";
    let files = [
        ("table.txt", "table\n"),
        ("generic/SOURCES", "a.c\r\nsub\\b.c\r\n"),
        ("generic/a.c", "#include <h.h>\n"),
        ("generic/sub/b.c", "b\n"),
        ("include/h.h", "old\n"),
    ];
    let drive = Drive::with_recipe(recipe, &files);
    drive.ask("build").success();
    assert_eq!(
        drive.read("build/twin.bc") + &drive.read("build/table.c"),
        "old\nb\ntable\n"
    );
    assert!(!drive.folder.join("build/twin.bc").is_symlink());
    assert!(!drive.read("build/compile_commands.json").contains("\\\\"));
    let is_up_to_date = || {
        let outcome = drive.ask("build --dry-run");
        !(outcome.success() + &outcome.stderr).contains("compile")
    };
    assert!(is_up_to_date());

    write(drive.folder.join("include/h.h"), "new\n");
    assert!(!is_up_to_date());
    let installed = drive.ask("install --prefix staged").success();
    assert!(!installed.contains('/'), "{installed}");
    assert_eq!(drive.read("staged/share/rt/twin.bc"), "new\nb\n");
    drive.ask("clean").success();
    assert!(!drive.folder.join("build/runtime.bc").exists());
}

#[test]
fn names_that_differ_only_in_case_are_one_file() {
    let copy = |library: &str, output: &str| {
        format!(
            "[library.{library}]\nsources = ['src/h.h']\nsteps = ['copy']\noutput = '{output}'\n"
        )
    };
    let drive = Drive::with_recipe(&copy("a", "H.h"), &[("src/h.h", "mine")]);
    drive
        .ask("build --out src")
        .refusal(&["would overwrite the source"]);
    assert_eq!(drive.read("src/h.h"), "mine");
    drive.ask("install").refusal(&["--prefix"]);

    let drive = Drive::with_recipe(&(copy("a", "X") + &copy("b", "x")), &[("src/h.h", "")]);
    drive
        .ask("build")
        .refusal(&["x, which is X on this system"]);
}

#[test]
fn commands_past_the_limit_get_response_files() {
    let definitions: Vec<String> = (0..3000)
        .map(|number| format!("'-DNUMBER_{number}'"))
        .collect();
    let recipe = format!(
        "[library.big]\nsources = ['src/*.c']\nflags = [{}]\nsteps = ['compile', 'link']\noutput = 'big.bc'\n",
        definitions.join(", ")
    );
    let drive = Drive::with_recipe(&recipe, &[]);
    for number in 0..90 {
        write(drive.folder.join(format!("src/{number:0>90}.c")), "x");
    }
    drive.ask("build").success();
    assert_eq!(drive.read("build/big.bc"), "x".repeat(90));
}

const TWO_FILES: &str =
    "[library.two]\nsources = ['*.c']\nsteps = ['compile', 'link']\noutput = 'two.bc'\n";

#[test]
fn a_failure_stops_the_other_commands_and_their_children() {
    let drive = Drive::with_recipe(TWO_FILES, &[("a.c", "#hang\n"), ("b.c", "#fail\n")]);
    let outcome = drive.ask("build -j 2");
    assert!(
        outcome.status == Some(1) && outcome.stderr.contains("told to fail"),
        "{outcome:?}"
    );
    assert!(drive.read("build/alive").len() < 1200);
    drive.check_nothing_lives();
}

#[test]
fn ctrl_c_stops_them_too() {
    let drive = Drive::with_recipe(TWO_FILES, &[("a.c", "#hang\n")]);
    let mut build = drive
        .command("build --llvm llvm")
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    while !drive.folder.join("build/alive").exists() {
        assert!(build.try_wait().unwrap().is_none());
        sleep(Duration::from_millis(50));
    }
    // Wine turns this into a Ctrl-C for the one process.
    run(Command::new("kill").args(["-INT", &build.id().to_string()])).success();
    assert_eq!(build.wait().unwrap().code(), Some(130));
    drive.check_nothing_lives();
}

#[test]
fn what_needs_a_posix_shell_is_refused() {
    let drive = Drive::with_recipe(TWO_FILES, &[("a.c", ""), ("other/build.ninja", "")]);
    let refusal = ["cannot be run or written on Windows"];
    drive.ask("export-ninja").refusal(&refusal);
    run(&mut drive.command("build -C other")).refusal(&refusal);
}

#[test]
fn a_linux_llvm_is_read_too() {
    let (drive, llvm) = (Drive::new(), Real::newest());
    let prefix = format!("Z:{}", llvm.prefix.display());
    let answer = run(drive.command("--libs x86 nvptx --llvm").arg(prefix)).success();
    assert_eq!(answer, llvm.ask("--libs x86 nvptx").success());
}
