//! Starts a program in the background, waits for what it does, and sends it signals.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{forget_settings, run};

/// Starts a program, with pipes for its output.
pub fn start(mut command: Command) -> Child {
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    forget_settings(&mut command).spawn().expect("it exists")
}

/// Fails the test if `what` has not happened within a minute.
#[track_caller]
pub fn wait_until(what: &str, has_happened: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !has_happened() {
        assert!(Instant::now() < deadline, "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Whether a process exists and is no zombie.
pub fn is_running(id: &str) -> bool {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", id.trim()));
    stat.is_ok_and(|stat| !stat.contains(") Z "))
}

/// Sends a process a signal, such as `INT`.
pub fn signal(name: &str, id: impl ToString) {
    let line = format!("kill -{name} {}", id.to_string().trim());
    run(Command::new("sh").args(["-c", &line])).success();
}
