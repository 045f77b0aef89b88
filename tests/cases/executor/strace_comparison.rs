//! A trace beside what `strace` sees of the same command.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use llvm_components_preload::{Access, Launch, Recorder};
use llvm_components_tests::{Tree, read, run};

/// The loader and the C library open these for themselves, and the kernel's are never inputs.
const UNSEEN: [&str; 13] = [
    "/etc/ld.so.",
    "glibc-hwcaps",
    "/locale",
    "/gconv",
    "/etc/localtime",
    "/zoneinfo",
    "/etc/nsswitch.conf",
    "/etc/passwd",
    "/proc/",
    "/sys/",
    "/dev/",
    "/scratch/",
    "/nscd/",
];

#[derive(Debug, Default)]
struct Seen {
    read: BTreeSet<PathBuf>,
    written: BTreeSet<PathBuf>,
    absent: BTreeSet<PathBuf>,
}

/// The real path, as far as it exists.
fn real(path: &Path) -> PathBuf {
    if let Ok(real) = path.canonicalize() {
        return real;
    }
    match (path.parent(), path.components().next_back()) {
        (Some(folder), Some(last)) => real(folder).join(last),
        _ => path.to_owned(),
    }
}

fn by_strace(folder: &Path, line: &str) -> Seen {
    let logs = folder.join("scratch/strace");
    _ = fs::remove_dir_all(&logs);
    fs::create_dir_all(&logs).unwrap();
    let mut strace = Command::new("strace");
    strace
        .args(["-ff", "-y", "-s4096", "-e", "trace=%file", "-o"])
        .arg(logs.join("log"));
    run(strace.args(["/bin/sh", "-c", line]).current_dir(folder)).success();

    let mut seen = Seen::default();
    for log in fs::read_dir(logs).unwrap() {
        for call in read(log.unwrap().path()).lines() {
            let mut pieces = call.split('"');
            let (Some(before), Some(name)) = (pieces.next(), pieces.next()) else {
                continue;
            };
            let start = before.split(['<', '>']).nth(1).map_or(folder, Path::new);
            let path = real(&start.join(name));
            let (_, result) = call.rsplit_once(" = ").unwrap();
            let is_open = before.starts_with("open");
            if result.contains("ENOENT") {
                seen.absent.insert(path);
            } else if result.starts_with('-') {
                continue;
            } else if is_open && !call.contains("O_RDONLY") {
                seen.written.insert(path);
            } else if is_open || before.starts_with("execve") {
                seen.read.insert(path);
            }
        }
    }
    seen
}

fn by_trace(folder: &Path, line: &str) -> Seen {
    let recorder = Recorder::new().unwrap();
    let launch = Launch::new("/bin/sh", ["/bin/sh", "-c", line], folder);
    let child = recorder.start(&launch).unwrap().unwrap();
    assert!(child.wait().unwrap().0.success(), "{line}");
    let trace = recorder.finish(1);
    assert_eq!(trace.gap, None, "{line}");

    let mut seen = Seen::default();
    let path_of = |bytes: &[u8]| real(Path::new(str::from_utf8(bytes).unwrap()));
    seen.read.extend(
        trace
            .processes
            .iter()
            .map(|process| path_of(&process.program)),
    );
    for event in &trace.events {
        let set = match event.access {
            Access::Read | Access::Loaded | Access::Listed => &mut seen.read,
            Access::Created | Access::Begun | Access::Updated | Access::Touched => {
                &mut seen.written
            }
            Access::Absent => &mut seen.absent,
            _ => continue,
        };
        set.insert(path_of(&event.path));
    }
    seen
}

#[test]
fn a_trace_has_every_file_that_strace_sees_opened_or_missed() {
    let tree = Tree::new(&[
        (
            "a.c",
            "#include <stdio.h>\n#include \"a.h\"\nint main(void) { return puts(A); }\n",
        ),
        ("inc/a.h", "#define A \"a\"\n"),
        ("b.cpp", "#include <vector>\nstd::vector<int> v;\n"),
        ("a.td", "include \"b.td\"\ndef A : B;\n"),
        ("inc/b.td", "class B;\n"),
        (
            "gen.py",
            "import glob, json, table\nprint(json.dumps([table.V, glob.glob('inc/*')]))\n",
        ),
        ("table.py", "V = 1\n"),
        (
            "script.cmake",
            "include(inc/more.cmake)\nfile(GLOB all inc/*)\nfile(WRITE out \"${all}\")\n",
        ),
        ("inc/more.cmake", ""),
    ]);
    let folder = tree.top.join("src");
    let tools = tree.llvm.tool("").display().to_string();
    for line in [
        "TOOLS/clang -Inone -Iinc -c a.c -o a.o",
        "TOOLS/clang++ -c b.cpp -o out",
        "gcc -Inone -Iinc -c a.c -o a.o",
        "g++ -O2 -c b.cpp -o out",
        "gcc -fuse-ld=bfd a.o -Linc -lm -o out",
        "TOOLS/clang -fuse-ld=lld a.o -Linc -lm -o out",
        "TOOLS/llvm-tblgen -Iinc a.td -o out",
        "/usr/bin/python3 -B gen.py > out",
        "cmake -P script.cmake",
        "cat a.c inc/*.h | sort | sed s/a/b/ > out && test ! -e none && cp out out2",
    ] {
        let line = line.replace("TOOLS", &tools);
        let line = format!("rm -f out out2; export TMPDIR=\"$PWD/scratch\"; {line}");
        fs::write(folder.join("out"), "").unwrap();
        let theirs = by_strace(&folder, &line);
        fs::write(folder.join("out"), "").unwrap();
        let ours = by_trace(&folder, &line);
        assert!(
            theirs.read.len() > 3 && !theirs.written.is_empty(),
            "{line}"
        );

        let mut lacking = Vec::from_iter(theirs.read.difference(&ours.read));
        // A temporary file has another name in each run.
        lacking.extend(
            theirs
                .written
                .difference(&ours.written)
                .filter(|path| path.exists()),
        );
        // The loader's search for a library is not seen either, and `realpath` stops at a folder.
        let is_known = |path: &&PathBuf| ours.absent.iter().any(|known| known.starts_with(path));
        let is_loaders = |path: &&PathBuf| {
            let text = path.to_string_lossy();
            text.contains(".so.")
                || text.ends_with("-system.so")
                || ["/tls", "/haswell", "/avx512_1", "/x86_64", "/aarch64"]
                    .iter()
                    .any(|name| text.ends_with(name))
        };
        lacking.extend(
            theirs
                .absent
                .iter()
                .filter(|path| !is_known(path) && !is_loaders(path) && !path.exists()),
        );
        lacking.retain(|path| {
            !UNSEEN
                .iter()
                .any(|part| path.to_string_lossy().contains(part))
        });
        assert!(lacking.is_empty(), "{line}: {lacking:#?}");
    }
}
