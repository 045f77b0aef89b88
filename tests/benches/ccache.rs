//! The stand-in's hits against ccache's under Ninja, on a CMake project in C++.

use std::process::Command;
use std::time::Duration;

use llvm_components_tests::{Ninja, Tree, median, median_times};

const SOURCES: usize = 120;
const ROUNDS: usize = 9;

const LISTS: &str = "cmake_minimum_required(VERSION 3.20)
project(shelves CXX)
file(GLOB sources *.cpp)
add_library(shelves OBJECT ${sources})
";

const HEADER: &str = "#pragma once
#include <algorithm>
#include <map>
#include <string>
#include <vector>
template <int Size> struct Shelf {
  std::map<std::string, std::vector<int>> items;
  void add(const std::string &name, int value) {
    auto &list = items[name];
    list.insert(std::lower_bound(list.begin(), list.end(), value), value * Size);
  }
};
";

#[derive(Clone, Copy)]
enum Side {
    Ccache,
    Ours,
}

fn project() -> Tree {
    let tree = Tree::new(&[("CMakeLists.txt", LISTS), ("shelf.h", HEADER)]);
    for index in 0..SOURCES {
        let text = format!(
            "#include \"shelf.h\"\nvoid fill(Shelf<{index}> &shelf) {{ shelf.add(\"a\", 1); }}\n"
        );
        tree.write(&format!("f{index}.cpp"), &text);
    }
    tree
}

/// Configures a new folder, and gives the command that builds it.
fn new_folder(tree: &Tree, compiler: &str, side: Side, folder: &str) -> Command {
    let (launcher, ninja) = match side {
        Side::Ccache => ("ccache", Ninja::System),
        Side::Ours => ("", Ninja::StandIn),
    };
    tree.shell(&format!(
        "rm -rf {folder}; cmake -G Ninja -S src -B {folder} -DCMAKE_BUILD_TYPE=Release \
         -DCMAKE_CXX_COMPILER={compiler} -DCMAKE_CXX_COMPILER_LAUNCHER={launcher}"
    ));
    let mut command = ninja.command(&tree.top, &format!("-j2 -C {folder}"));
    command.env("CCACHE_DIR", tree.top.join("theirs"));
    command.env("LLVM_COMPONENTS_CACHE", tree.top.join("ours"));
    command
}

fn time_both(tree: &Tree, compiler: &str, round: usize) -> Vec<Duration> {
    let mut commands = [
        new_folder(tree, compiler, Side::Ccache, &format!("ccache{round}")),
        new_folder(tree, compiler, Side::Ours, &format!("ours{round}")),
    ];
    let times = median_times(&mut commands, 1);
    tree.shell(&format!(
        "cd ours{round}; for f in CMakeFiles/shelves.dir/*.o; do cmp $f ../ccache{round}/$f; done"
    ));
    times
}

fn show(title: &str, theirs: Duration, ours: Duration) {
    let ratio = ours.as_secs_f64() / theirs.as_secs_f64();
    println!("{title:36}{theirs:10.2?}{ours:10.2?}{ratio:8.2}");
}

fn main() {
    println!("{:36}{:>10}{:>10}{:>8}", "", "ccache", "ours", "ratio");
    for compiler in ["g++", "clang++"] {
        let tree = project();
        let first = time_both(&tree, compiler, 0);
        show(
            &format!("{compiler}, filling the cache"),
            first[0],
            first[1],
        );

        let mut theirs = Vec::new();
        let mut ours = Vec::new();
        for round in 1..=ROUNDS {
            let times = time_both(&tree, compiler, round);
            theirs.push(times[0]);
            ours.push(times[1]);
        }
        let title = format!("{compiler}, a new folder");
        show(&title, median(theirs), median(ours));

        let [theirs, ours] = ["theirs", "ours"].map(|cache| kibibytes_in(&tree, cache));
        let title = format!("{compiler}, KiB in the cache's files");
        println!("{title:36}{theirs:10}{ours:10}{:8.2}", ours / theirs);
    }
}

/// In whole blocks of 4 KiB.
fn kibibytes_in(tree: &Tree, folder: &str) -> f64 {
    let sum = tree.shell(&format!(
        "find {folder} -type f -printf '%k\\n' | awk '{{ n += $1 }} END {{ print n }}'"
    ));
    sum.parse().expect("awk prints a number")
}
