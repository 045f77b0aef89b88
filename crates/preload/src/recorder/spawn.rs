//! Starts a program through `posix_spawn`. The standard library would sort its environment as soon
//! as one variable is added, and a command that prints its environment would show that.

#![allow(unsafe_code)]

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::LazyLock;
use std::time::Duration;

use crate::Launch;

/// A program that has been started.
#[derive(Debug)]
pub struct Child(libc::pid_t);

impl Child {
    /// Its process id, which is that of its group too.
    pub fn id(&self) -> u32 {
        self.0 as u32
    }

    /// Waits for it to end, and gives its CPU time too. Call this once.
    pub fn wait(&self) -> io::Result<(ExitStatus, Duration)> {
        let mut status = 0;
        // SAFETY: the structure has only numbers.
        let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
        // SAFETY: both pointers are to values that outlive the call.
        while unsafe { libc::wait4(self.0, &mut status, 0, &mut usage) } < 0 {
            let cause = io::Error::last_os_error();
            if cause.kind() != io::ErrorKind::Interrupted {
                return Err(cause);
            }
        }
        let mut cpu_time = Duration::ZERO;
        for time in [usage.ru_utime, usage.ru_stime] {
            cpu_time += Duration::from_secs(time.tv_sec as u64);
            cpu_time += Duration::from_micros(time.tv_usec as u64);
        }
        Ok((ExitStatus::from_raw(status), cpu_time))
    }
}

type AddChdir = unsafe extern "C" fn(*mut libc::posix_spawn_file_actions_t, *const c_char) -> c_int;

/// glibc has this function from 2.29 on. It is looked up so that the program starts without it.
static ADD_CHDIR: LazyLock<Option<AddChdir>> = LazyLock::new(|| {
    let name = c"posix_spawn_file_actions_addchdir_np";
    // SAFETY: the name ends in a NUL, the function has this type, and a null pointer is `None`.
    unsafe {
        std::mem::transmute::<*mut c_void, Option<AddChdir>>(libc::dlsym(
            libc::RTLD_DEFAULT,
            name.as_ptr(),
        ))
    }
});

/// Whether this C library is new enough.
pub(super) fn is_possible() -> bool {
    ADD_CHDIR.is_some()
}

/// The `own` variables come last.
pub(super) fn spawn(launch: &Launch, own: &[(OsString, OsString)]) -> io::Result<Child> {
    let mut variables = Vec::with_capacity(launch.environment.len() + own.len());
    for (name, value) in launch.environment.iter().chain(own) {
        variables.push(CString::new(
            [name.as_bytes(), b"=", value.as_bytes()].concat(),
        )?);
    }
    let mut arguments = Vec::with_capacity(launch.arguments.len());
    for &argument in &launch.arguments {
        arguments.push(CString::new(argument)?);
    }
    let messages = launch.messages.map(AsRawFd::as_raw_fd);
    let stdout = launch.stdout.map(AsRawFd::as_raw_fd).or(messages);
    call(
        &CString::new(launch.program.as_os_str().as_bytes())?,
        &CString::new(launch.folder.as_os_str().as_bytes())?,
        [stdout, messages],
        &pointers_to(&arguments),
        &pointers_to(&variables),
    )
}

fn pointers_to(words: &[CString]) -> Vec<*mut c_char> {
    let pointers = words.iter().map(|word| word.as_ptr().cast_mut());
    pointers.chain([std::ptr::null_mut()]).collect()
}

/// `streams` are the standard output and error.
fn call(
    program: &CString,
    folder: &CString,
    streams: [Option<RawFd>; 2],
    arguments: &[*mut c_char],
    variables: &[*mut c_char],
) -> io::Result<Child> {
    let add_chdir = ADD_CHDIR.ok_or(io::ErrorKind::Unsupported)?;
    let mut actions = MaybeUninit::uninit();
    let mut attributes = MaybeUninit::uninit();
    let mut signals = MaybeUninit::uninit();
    let actions = actions.as_mut_ptr();
    let attributes = attributes.as_mut_ptr();
    let signals = signals.as_mut_ptr();
    let mut child = 0;
    // SAFETY: each of the three is initialised by its first call, every string ends in a NUL, both
    // lists end in a null pointer, and all of them outlive this block.
    let error = unsafe {
        libc::posix_spawn_file_actions_init(actions);
        let null = c"/dev/null".as_ptr();
        let mut error = libc::posix_spawn_file_actions_addopen(actions, 0, null, libc::O_RDONLY, 0);
        for (number, stream) in [1, 2].into_iter().zip(streams) {
            if let Some(stream) = stream {
                error = error.max(libc::posix_spawn_file_actions_adddup2(
                    actions, stream, number,
                ));
            }
        }
        error = error.max(add_chdir(actions, folder.as_ptr()));

        // A Rust program ignores SIGPIPE, and its children must not.
        libc::posix_spawnattr_init(attributes);
        libc::sigemptyset(signals);
        libc::sigaddset(signals, libc::SIGPIPE);
        libc::posix_spawnattr_setsigdefault(attributes, signals);
        let flags = libc::POSIX_SPAWN_SETSIGDEF | libc::POSIX_SPAWN_SETPGROUP;
        libc::posix_spawnattr_setflags(attributes, flags as i16);

        if error == 0 {
            let (arguments, variables) = (arguments.as_ptr(), variables.as_ptr());
            error = libc::posix_spawn(
                &mut child,
                program.as_ptr(),
                actions,
                attributes,
                arguments,
                variables,
            );
        }
        libc::posix_spawn_file_actions_destroy(actions);
        libc::posix_spawnattr_destroy(attributes);
        error
    };
    if error != 0 {
        return Err(io::Error::from_raw_os_error(error));
    }
    Ok(Child(child))
}
