//! What the executor itself costs, beside the Ninja on `PATH`, where the commands cost little.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use llvm_components_tests::{
    median, median_times, own_usage, peak_memory_kib, product, run, scratch, write,
};

/// The same manifest in two folders: Ninja's first, and the product's second.
struct Pair {
    folders: [PathBuf; 2],
}

impl Pair {
    fn new(top: &Path, name: &str, fill: impl Fn(&Path)) -> Self {
        let folders = ["ninja", "ours"].map(|who| top.join(format!("{name}-{who}")));
        for folder in &folders {
            fill(folder);
        }
        Self { folders }
    }

    fn commands(&self) -> [Command; 2] {
        let mut commands = [Command::new("ninja"), product(["build"])];
        for (command, folder) in commands.iter_mut().zip(&self.folders) {
            command.arg("-j2").arg("-C").arg(folder);
        }
        commands
    }

    fn edit(&self, name: &str) {
        // Ninja sees only a time that is later than that of its last command.
        std::thread::sleep(Duration::from_millis(30));
        for folder in &self.folders {
            let text = fs::read_to_string(folder.join(name)).expect("it was written");
            write(folder.join(name), text + "\n");
        }
    }

    /// The median time of a build, each after an edit of one source.
    fn times_after_edit(&self, name: &str, rounds: usize) -> [f64; 2] {
        let mut all = [Vec::new(), Vec::new()];
        for _ in 0..rounds {
            self.edit(name);
            for (times, time) in all.iter_mut().zip(median_times(&mut self.commands(), 1)) {
                times.push(time);
            }
        }
        all.map(|times| milliseconds(median(times)))
    }

    fn first_build_cpu(&self) -> [f64; 2] {
        self.commands()
            .map(|mut command| milliseconds(own_usage(&mut command).cpu_time))
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1000.0
}

fn show(title: &str, unit: &str, [ninja, ours]: [f64; 2]) {
    println!(
        "{title:46}{ninja:9.1} {unit:3}{ours:9.1} {unit:3}{:7.2}",
        ours / ninja
    );
}

/// Each command copies one source. There are a hundred to a folder.
fn write_copies(folder: &Path, count: usize) {
    let mut manifest = String::from("rule copy\n  command = cp $in $out\n");
    for number in 0..count {
        let name = format!("d{}/f{number}", number / 100);
        write(
            folder.join(format!("src/{name}.c")),
            format!("int f{number};\n"),
        );
        _ = writeln!(manifest, "build obj/{name}.o: copy src/{name}.c");
    }
    write(folder.join("build.ninja"), &manifest);
}

fn many_commands(top: &Path, count: usize, rounds: usize) {
    let pair = Pair::new(top, &count.to_string(), |folder| {
        write_copies(folder, count)
    });
    let title = format!("own CPU in a first build of {count}");
    show(&title, "ms", pair.first_build_cpu());

    let source = format!("src/d{}/f{}.c", count / 200, count / 2);
    let title = format!("one command to run among {count}");
    show(&title, "ms", pair.times_after_edit(&source, rounds));

    pair.edit(&source);
    let memory = pair.commands().map(|command| peak_memory_kib(&command));
    show(
        "  its peak memory",
        "MiB",
        memory.map(|kib| kib as f64 / 1024.0),
    );
}

const COMPILES: usize = 100;
const FOLDERS: usize = 200;
const HEADERS: usize = 1000;

/// Each compile has a search folder of its own too, so that no two can share their record.
fn write_compiles(folder: &Path) {
    let mut includes = String::new();
    for number in 0..HEADERS {
        let header = format!("i{}/h{number}.h", number % FOLDERS);
        write(folder.join(header), format!("extern int h{number};\n"));
        _ = writeln!(includes, "#include <h{number}.h>");
    }
    let mut manifest = String::from("rule cc\n  command = cc");
    for number in 0..FOLDERS {
        _ = write!(manifest, " -Ii{number}");
    }
    manifest += " -I$own -MD -MF $out.d -c $in -o $out\n  depfile = $out.d\n  deps = gcc\n";
    for number in 0..COMPILES {
        write(folder.join(format!("s{number}/a.c")), &includes);
        _ = writeln!(
            manifest,
            "build obj/{number}.o: cc s{number}/a.c\n  own = s{number}"
        );
    }
    write(folder.join("build.ninja"), &manifest);
}

fn many_headers(top: &Path) {
    let pair = Pair::new(top, "headers", write_compiles);
    let each = |total: f64| total / COMPILES as f64;
    let title = format!("own CPU per compile, {FOLDERS} -I and {HEADERS} headers");
    show(&title, "ms", pair.first_build_cpu().map(each));

    let [ninja, ours] = &pair.folders;
    let logs = [
        ninja.join(".ninja_deps"),
        ours.join(".llvm-components/state"),
    ];
    let sizes = logs.map(|log| log.metadata().expect("it was written").len());
    show(
        "  its state",
        "kB",
        sizes.map(|bytes| each(bytes as f64 / 1000.0)),
    );
}

fn main() {
    let (_guard, top) = scratch();
    let version = run(Command::new("ninja").arg("--version")).success();
    println!(
        "{:46}{:>13}{:>13}{:>7}",
        "",
        format!("Ninja {version}"),
        "ours",
        "ratio"
    );
    many_headers(&top);
    many_commands(&top, 10_000, 21);
    many_commands(&top, 100_000, 7);
}
