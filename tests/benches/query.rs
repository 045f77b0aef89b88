//! The whole `--libs` query beside `llvm-config`'s, and how it grows with the number of libraries.

use std::process::Command;

use llvm_components_tests::{Real, Sample, median_times, peak_memory_kib, product, scratch};

fn main() {
    let llvm = Real::newest();
    let (prefix, major) = (llvm.prefix.to_string_lossy(), llvm.major.to_string());
    let query = |which: [&str; 2]| product([&which[..], &["--libs", "x86", "nvptx"]].concat());
    let mut llvm_config = Command::new(llvm.tool("llvm-config"));
    llvm_config.args(["--link-static", "--libs", "x86", "nvptx"]);
    let labels = [
        "llvm-config",
        "--llvm PREFIX",
        "--llvm VERSION",
        "--release N",
        "an empty process",
    ];
    let mut commands = [
        llvm_config,
        query(["--llvm", &prefix]),
        query(["--llvm", &major]),
        query(["--release", "22"]),
        Command::new("/bin/true"),
    ];
    let times = median_times(&mut commands, 2000);
    println!("--libs x86 nvptx on LLVM {major}");
    for ((label, time), command) in labels.iter().zip(&times).zip(&commands) {
        let (ratio, memory) = (
            time.as_secs_f64() / times[0].as_secs_f64(),
            peak_memory_kib(command) as f64 / 1024.0,
        );
        println!("  {label:18}{time:8.2?}  {ratio:.2} of llvm-config  {memory:5.1} MiB");
    }

    println!("a chain of libraries");
    for length in [10_000, 100_000] {
        let (_folder, prefix) = scratch();
        Sample::chain(&prefix, length);
        let mut command = product(["--libs", "chain0", "--llvm"]);
        command.arg(&prefix);
        let memory = peak_memory_kib(&command) as f64 / 1024.0;
        println!(
            "  {length:<18}{:8.2?}  {memory:5.1} MiB",
            median_times(&mut [command], 5)[0]
        );
    }
}
