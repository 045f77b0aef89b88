//! Measures whole processes, for the benchmarks.

use std::process::{Child, Command, Stdio};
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

/// What one run takes without its children.
pub struct OwnUsage {
    /// It is exact to 10 ms.
    pub cpu_time: Duration,
    /// The most that it held. It is read every 10 ms.
    pub memory_kib: u64,
}

/// Runs a command once, and watches it in `/proc`.
pub fn own_usage(command: &mut Command) -> OwnUsage {
    command.env_remove("LD_LIBRARY_PATH");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = forget_settings(command)
        .spawn()
        .expect("the program exists");
    let mut memory_kib = 0;
    let cpu_time = loop {
        if let Some(peak) = memory_so_far_kib(&child) {
            memory_kib = peak;
        }
        if let Some(time) = final_cpu_time(&child) {
            break time;
        }
        std::thread::sleep(Duration::from_millis(10));
    };
    let status = child.wait().expect("it was started");
    assert!(status.success(), "{command:?} failed");
    OwnUsage {
        cpu_time,
        memory_kib,
    }
}

fn read_proc(child: &Child, file: &str) -> String {
    let path = format!("/proc/{}/{file}", child.id());
    std::fs::read_to_string(path).expect("it has not been waited for")
}

/// `None` once the process has ended.
fn memory_so_far_kib(child: &Child) -> Option<u64> {
    let status = read_proc(child, "status");
    let (_, rest) = status.split_once("VmHWM:")?;
    let (number, _) = rest.split_once("kB").expect("it has a unit");
    Some(number.trim().parse().expect("a number"))
}

/// `None` until the process has ended. It then keeps its figures until it is waited for.
fn final_cpu_time(child: &Child) -> Option<Duration> {
    let stat = read_proc(child, "stat");
    let (_, after_name) = stat.rsplit_once(") ").expect("the name is in parentheses");
    let fields: Vec<&str> = after_name.split(' ').collect();
    if fields[0] != "Z" {
        return None;
    }
    let user_ticks: u64 = fields[11].parse().expect("a number");
    let system_ticks: u64 = fields[12].parse().expect("a number");
    Some(Duration::from_millis(10 * (user_ticks + system_ticks)))
}
