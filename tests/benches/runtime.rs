//! A tree of many short compiles and a few long `opt` runs, built by Ninja, by `-C` and by a
//! recipe.
//!
//! The Ninja on `PATH` is the baseline.

use std::process::Command;
use std::time::Duration;

use llvm_components_tests::{Tree, median_times, product};

const SOURCES: usize = 150;

const RECIPE: &str = r#"format = 1
targets.amdgcn--.devices = ["tahiti", "gfx900", "gfx1030"]
[library.runtime]
sources = ["*.cl"]
flags = ["-nogpulib", "-cl-no-stdinc", "-O2"]
steps = ["compile", "link", "optimize"]
output = "{device}.bc"
"#;

const LISTS: &str = r"cmake_minimum_required(VERSION 3.20)
project(runtime NONE)
file(GLOB sources *.cl)
foreach(device tahiti gfx900 gfx1030)
  set(objects)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME)
    set(object ${device}-${name}.bc)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d VERBATIM
      COMMAND ${TOOLS}/clang --target=amdgcn-- -mcpu=${device} -c -emit-llvm -nogpulib -cl-no-stdinc -O2
        -MD -MF ${object}.d -o ${object} ${source})
    list(APPEND objects ${object})
  endforeach()
  add_custom_command(OUTPUT ${device}.linked DEPENDS ${objects} COMMAND ${TOOLS}/llvm-link -o ${device}.linked ${objects})
  add_custom_command(OUTPUT ${device}.bc DEPENDS ${device}.linked COMMAND ${TOOLS}/opt -O3 -o ${device}.bc ${device}.linked)
  add_custom_target(${device} ALL DEPENDS ${device}.bc)
endforeach()
";

/// One builtin for each vector width, as OpenCL libraries have them.
const HEADER: &str = "#define ONE(name, type, k) __attribute__((overloadable)) type name(type x, type y) { \\
  type sum = x; for (int i = 0; i < 12; i++) sum = sum * x + y / (sum + (type)(k + i)); return sum; }
#define WIDTHS(name, type, k) ONE(name, type, k) ONE(name, type##2, k) ONE(name, type##4, k) ONE(name, type##8, k)
#define VECTORS(type) typedef type type##2 __attribute__((ext_vector_type(2))); \\
  typedef type type##4 __attribute__((ext_vector_type(4))); typedef type type##8 __attribute__((ext_vector_type(8)));
VECTORS(float) VECTORS(int)
";

fn source(index: usize, change: usize) -> String {
    format!(
        "#include \"all.h\"\nWIDTHS(f{index}, float, {index}) WIDTHS(f{index}, int, {change})\n"
    )
}

fn show(title: &str, times: &[Duration]) {
    let cell = |time: &Duration| {
        format!(
            "{time:10.2?} {:6.1}x",
            times[0].as_secs_f64() / time.as_secs_f64()
        )
    };
    println!("{title:14}{}", times.iter().map(cell).collect::<String>());
}

fn main() {
    let tree = Tree::new(&[
        ("llvm-components.toml", RECIPE),
        ("CMakeLists.txt", LISTS),
        ("all.h", HEADER),
    ]);
    (0..SOURCES).for_each(|index| tree.write(&format!("f{index}.cl"), &source(index, 1)));
    let tools = tree.llvm.tool("");
    tree.shell(&format!(
        "for out in ninja imported; do cmake -G Ninja -S src -B $out -DTOOLS={}; done",
        tools.display()
    ));
    let mut commands = [
        Command::new("ninja"),
        product(["build", "-j2", "-C", "imported"]),
        tree.command("build -j2"),
    ];
    commands[0].args(["-j2", "-C", "ninja"]);
    commands
        .iter_mut()
        .for_each(|command| _ = command.current_dir(&tree.top));

    println!(
        "{:14}{:>18}{:>18}{:>18}",
        "",
        format!("Ninja {}", tree.shell("ninja --version")),
        "-C",
        "a recipe"
    );
    show("clean", &median_times(&mut commands, 1));
    show("nothing to do", &median_times(&mut commands, 21));
    for (title, text) in [
        ("a comment", source(0, 1) + "// why\n"),
        ("a change", source(0, 2)),
    ] {
        tree.write("f0.cl", &text);
        show(title, &median_times(&mut commands, 1));
    }
    tree.shell("for file in tahiti gfx900 gfx1030; do cmp ninja/$file.bc imported/$file.bc; cmp ninja/$file.bc out/$file.bc; done");
    let median = "awk 'NR > 1 && /cl.bc/ { print $2 - $1 }' ninja/.ninja_log | sort -n | awk '{ all[NR] = $1 } END { print all[int(NR / 2)] }'";
    println!("Ninja's median compile took {} ms", tree.shell(median));
}
