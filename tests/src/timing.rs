//! Measures whole processes, for the benchmarks.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::{forget_settings, run};

/// The median time of each command. They take turns, so that a change in the machine's load falls
/// on all alike.
pub fn median_times(commands: &mut [Command], rounds: usize) -> Vec<Duration> {
    let mut times = vec![Vec::new(); commands.len()];
    for _ in 0..rounds {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            // Cargo's library path would make every dynamic loader search in vain.
            command
                .env_remove("LD_LIBRARY_PATH")
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            let start = Instant::now();
            let status = forget_settings(command)
                .status()
                .expect("the program exists");
            times.push(start.elapsed());
            assert!(status.success(), "{command:?} failed");
        }
    }
    times.into_iter().map(median).collect()
}

/// The middle one.
pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The most memory that one run holds, by GNU time.
pub fn peak_memory_kib(command: &Command) -> u64 {
    let mut timed = Command::new("time");
    timed.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
    let outcome = run(timed
        .args(["-f", "%M"])
        .arg(command.get_program())
        .args(command.get_args()));
    outcome.success();
    outcome
        .stderr
        .lines()
        .last()
        .and_then(|line| line.parse().ok())
        .expect("GNU time prints a number")
}

/// The most memory that one run holds without its children. It is read every 10 ms.
pub fn own_memory_kib(command: &mut Command) -> u64 {
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = forget_settings(command)
        .spawn()
        .expect("the program exists");
    let mut peak = 0;
    // The line goes away when the process ends.
    loop {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id()));
        let status = status.expect("it has not been waited for");
        let Some((_, rest)) = status.split_once("VmHWM:") else {
            break;
        };
        let (number, _) = rest.split_once("kB").expect("it has a unit");
        peak = number.trim().parse().expect("a number");
        std::thread::sleep(Duration::from_millis(10));
    }
    assert!(
        child.wait().expect("it was started").success(),
        "{command:?} failed"
    );
    peak
}

/// The processor time of one run without that of its children. It is exact to 10 ms.
pub fn own_cpu_time(command: &mut Command) -> Duration {
    command.env_remove("LD_LIBRARY_PATH");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = forget_settings(command)
        .spawn()
        .expect("the program exists");
    // A process that has ended keeps its figures until it is waited for.
    let ticks: u64 = loop {
        std::thread::sleep(Duration::from_millis(50));
        let stat = std::fs::read_to_string(format!("/proc/{}/stat", child.id()));
        let stat = stat.expect("it has not been waited for");
        let (_, after_name) = stat.rsplit_once(") ").expect("the name is in parentheses");
        let fields: Vec<&str> = after_name.split(' ').collect();
        if fields[0] == "Z" {
            let user_and_system = fields[11..13].iter().map(|field| field.parse::<u64>());
            break user_and_system.map(|ticks| ticks.expect("a number")).sum();
        }
    };
    assert!(
        child.wait().expect("it was started").success(),
        "{command:?} failed"
    );
    Duration::from_millis(10 * ticks)
}
