//! Adds records to the trace. `format.rs` has the layout.

use core::ffi::c_char;
use core::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use crate::format::{CAPACITY, Gap, HEADER_SIZE, Header, Kind, RECORD_START};
use crate::syscalls::{self, AT_FDCWD, File, O_CREAT, O_RDWR};

pub struct TraceFile {
    start: *mut u8,
    size: usize,
    /// The number of this program among those of the command.
    pub process: u32,
    pub path: *const c_char,
    identity: [u64; 2],
    /// On a worker, nobody makes the file but the first process.
    is_made_here: bool,
}

static mut TRACE: TraceFile = TraceFile {
    start: core::ptr::null_mut(),
    size: 0,
    process: 0,
    path: core::ptr::null(),
    identity: [0; 2],
    is_made_here: false,
};

static IS_ATTACHED: AtomicBool = AtomicBool::new(false);

/// The trace, unless there is none or it is incomplete already.
#[inline]
pub fn attached() -> Option<&'static TraceFile> {
    if !IS_ATTACHED.load(Ordering::Acquire) {
        return None;
    }
    let trace = unsafe { &*core::ptr::addr_of!(TRACE) };
    if trace.header().gap.load(Ordering::Relaxed) != 0 {
        return None;
    }
    Some(trace)
}

/// If this fails, the header counts fewer attached programs than started ones.
pub unsafe fn attach(path: *const c_char) -> Option<()> {
    let file = File::open(path, O_RDWR | O_CREAT)?;
    let status = file.status()?;
    let is_made_here = status.size == 0;
    if is_made_here && !file.set_size(CAPACITY) {
        return None;
    }
    let size = if is_made_here { CAPACITY } else { status.size };
    let mut trace = TraceFile {
        start: file.map(size)?,
        size,
        process: 0,
        path,
        identity: status.identity,
        is_made_here,
    };
    trace.process = trace.header().attached.fetch_add(1, Ordering::Relaxed);
    TRACE = trace;
    IS_ATTACHED.store(true, Ordering::Release);
    Some(())
}

/// Cuts the file down to its records, so that a worker need not send back all of its room.
pub unsafe fn trim_if_made_here() {
    let trace = &*core::ptr::addr_of!(TRACE);
    if !trace.is_made_here {
        return;
    }
    // The destructors of other libraries may still add a few.
    const SPARE: usize = 16 << 10;
    let used = trace.header().used.load(Ordering::Relaxed) as usize;
    let size = trace.size.min(HEADER_SIZE + used + SPARE);
    TRACE.size = size;
    if let Some(file) = File::open(trace.path, O_RDWR) {
        file.set_size(size);
    }
}

impl TraceFile {
    pub fn header(&self) -> &Header {
        unsafe { &*self.start.cast() }
    }

    pub fn set_gap(&self, gap: Gap) {
        let relaxed = Ordering::Relaxed;
        _ = self
            .header()
            .gap
            .compare_exchange(0, gap as u32, relaxed, relaxed);
    }

    /// Whether a child would find the trace at its path. It would not in a sandbox, as another
    /// user, or once the build has ended.
    pub fn is_reachable(&self) -> bool {
        let status = unsafe { syscalls::status(AT_FDCWD, self.path) };
        status.is_some_and(|status| status.identity == self.identity)
    }

    pub fn write<'a>(&self, kind: Kind, fields: impl Iterator<Item = &'a [u8]> + Clone) {
        let length = RECORD_START + fields.clone().map(|field| field.len() + 1).sum::<usize>();
        let room = length.next_multiple_of(4).min(CAPACITY);
        let offset =
            HEADER_SIZE + self.header().used.fetch_add(room as u32, Ordering::Relaxed) as usize;
        if offset + room > self.size {
            return self.set_gap(Gap::Overflow);
        }
        unsafe {
            let record = self.start.add(offset);
            record.add(4).cast::<u32>().write(self.process);
            record.add(8).write(kind as u8);
            // The file is all zeros at first, so each field has its NUL already.
            let mut place = record.add(RECORD_START);
            for field in fields {
                place.copy_from_nonoverlapping(field.as_ptr(), field.len());
                place = place.add(field.len() + 1);
            }
            AtomicU32::from_ptr(record.cast()).store(length as u32, Ordering::Release);
        }
    }
}
