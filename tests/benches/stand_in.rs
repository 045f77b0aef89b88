//! The stand-in for Ninja beside Ninja 1.13, under CMake 4. `scripts/test` installs those two.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use llvm_components_tests::{
    NO_WORK, Ninja, Real, median, median_times, newer_tool, product, run, scratch, write,
};

const CHECKS: usize = 50;
const COMMANDS: usize = 5000;
const SCANNED: usize = 100;

fn show(title: &str, [ninja, ours]: [Duration; 2]) {
    let ratio = ours.as_secs_f64() / ninja.as_secs_f64();
    println!("{title:52}{ninja:12.1?}{ours:12.1?}{ratio:7.2}");
}

/// The median time of each of two commands, which take turns. `prepare` runs before each.
fn times(rounds: usize, mut prepare: impl FnMut(usize) -> Command) -> [Duration; 2] {
    let mut all = [Vec::new(), Vec::new()];
    for _ in 0..rounds {
        for (side, times) in all.iter_mut().enumerate() {
            times.extend(median_times(&mut [prepare(side)], 1));
        }
    }
    all.map(median)
}

/// Configures `source` into an empty `out`.
fn configure(source: &Path, out: &Path, ninja: &Path, compiler: &str) -> Command {
    _ = fs::remove_dir_all(out);
    let mut cmake = Command::new(newer_tool("cmake"));
    cmake
        .args(["-G", "Ninja", compiler, "-S"])
        .arg(source)
        .arg("-B")
        .arg(out);
    cmake.arg(format!("-DCMAKE_MAKE_PROGRAM={}", ninja.display()));
    cmake
}

fn compiler_checks(top: &Path, ninjas: &[PathBuf; 2]) {
    let mut lists = String::from(
        "cmake_minimum_required(VERSION 3.20)\nproject(p C)\ninclude(CheckCSourceCompiles)\n",
    );
    for number in 0..CHECKS {
        _ = writeln!(
            lists,
            "check_c_source_compiles(\"int main() {{ return {number}; }}\" HAS_{number})"
        );
    }
    let source = top.join("checks");
    write(source.join("CMakeLists.txt"), lists);
    for (name, compiler) in [
        ("gcc", "gcc".into()),
        ("clang", Real::newest().tool("clang")),
    ] {
        let choice = format!("-DCMAKE_C_COMPILER={}", compiler.display());
        let times = times(7, |side| {
            configure(&source, &top.join("checks-out"), &ninjas[side], &choice)
        });
        show(&format!("configuring with {CHECKS} checks, {name}"), times);
    }
}

/// Each command names 30 of 300 headers. The files are so small that hashing them costs little.
fn importing_logs(top: &Path) {
    let folder = top.join("built");
    let mut manifest = String::from(
        "rule cc\n  command = cp $in $out && cp $list $out.d\n  depfile = $out.d\n  deps = gcc\n",
    );
    for number in 0..300 {
        write(
            folder.join(format!("include/{number}.h")),
            format!("int h{number};\n"),
        );
        let headers: String = (0..30)
            .map(|step| format!(" include/{}.h", (number + 7 * step) % 300))
            .collect();
        write(
            folder.join(format!("lists/{number}")),
            format!("out:{headers}\n"),
        );
    }
    for number in 0..COMMANDS {
        write(
            folder.join(format!("src/{number}.c")),
            format!("int f{number};\n"),
        );
        _ = writeln!(
            manifest,
            "build obj/{number}.o: cc src/{number}.c\n  list = lists/{}",
            number % 300
        );
    }
    write(folder.join("build.ninja"), manifest);
    Ninja::Newer.run(&folder, "").success();
    assert_eq!(Ninja::StandIn.stdout(&folder, ""), NO_WORK);
    let times = times(11, |side| {
        _ = fs::remove_dir_all(folder.join(".llvm-components"));
        [Ninja::Newer, Ninja::StandIn][side].command(&folder, "")
    });
    show(
        &format!("importing the logs of {COMMANDS} commands, to nothing to do"),
        times,
    );
}

fn scanned_sources(top: &Path, ninjas: &[PathBuf; 2]) {
    let source = top.join("scanned");
    let lists = "cmake_minimum_required(VERSION 3.28)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 20)\nfile(GLOB all *.cpp)\nadd_library(p SHARED ${all})\n";
    write(source.join("CMakeLists.txt"), lists);
    for number in 0..SCANNED {
        write(
            source.join(format!("{number}.cpp")),
            format!("int f{number}(int a) {{ return a * {number}; }}\n"),
        );
    }
    let compiler = format!(
        "-DCMAKE_CXX_COMPILER={}",
        Real::newest().tool("clang++").display()
    );
    for scans in ["OFF", "ON"] {
        let out = |side: usize| top.join(format!("scanned-{side}"));
        let build = |side: usize| [Ninja::Newer, Ninja::StandIn][side].command(&out(side), "-j2");
        let clean = times(3, |side| {
            let mut cmake = configure(&source, &out(side), &ninjas[side], &compiler);
            run(cmake.arg(format!("-DCMAKE_CXX_SCAN_FOR_MODULES={scans}"))).success();
            build(side)
        });
        show(
            &format!("{SCANNED} C++20 sources, scanning {scans}: clean"),
            clean,
        );
        let mut comment = String::new();
        let edited = times(7, |side| {
            comment += "// more\n";
            write(
                source.join("0.cpp"),
                format!("int f0(int a) {{ return a * 0; }}\n{comment}"),
            );
            build(side)
        });
        show("  a comment added", edited);
    }
}

fn main() {
    let (_guard, top) = scratch();
    let shim = run(product(["shim", "--ninja"]).arg(&top)).success();
    let ninjas = [newer_tool("ninja"), shim.into()];
    println!("{:52}{:>12}{:>12}{:>7}", "", "Ninja", "ours", "ratio");
    compiler_checks(&top, &ninjas);
    importing_logs(&top);
    scanned_sources(&top, &ninjas);
}
