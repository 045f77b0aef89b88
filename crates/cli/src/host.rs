//! What differs by the machine that this program runs on.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Whether there is a usual place to install in.
pub const HAS_USUAL_PREFIX: bool = cfg!(unix);

/// Has Ctrl-C set `flag` instead of ending this program.
#[cfg(unix)]
pub fn catch_interrupts(flag: &Arc<AtomicBool>) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    // Commands are in groups of their own, which a closing terminal does not reach.
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        signal_hook::flag::register(signal, flag.clone())?;
    }
    Ok(())
}

/// signal-hook would need more of the C runtime than MinGW's has.
#[cfg(windows)]
#[allow(unsafe_code)]
pub fn catch_interrupts(flag: &Arc<AtomicBool>) -> io::Result<()> {
    use std::sync::OnceLock;
    use std::sync::atomic::Ordering;

    use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;

    static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();

    extern "system" fn set_flag(_event: u32) -> i32 {
        if let Some(flag) = FLAG.get() {
            flag.store(true, Ordering::SeqCst);
        }
        1
    }

    FLAG.get_or_init(|| flag.clone());
    // SAFETY: the handler is a plain function, and may run on any thread.
    if unsafe { SetConsoleCtrlHandler(Some(set_flag), 1) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(())
}
