//! How a trace is laid out. The library writes it, and the crate around the library reads it.
//!
//! A trace is a file that every process of a command maps. It starts with a [`Header`]. A process
//! claims room for a record by adding to the header's `used`, so that no lock is needed. A record is
//! a length of four bytes, which is written last, the number of its process in four more, a
//! [`Kind`], and some fields that each end in a NUL. Records start at multiples of four.

#![allow(dead_code)]

use core::sync::atomic::AtomicU32;

/// The variable that tells the library the path of its trace. The first process makes that file if
/// it is missing.
pub const TRACE_VARIABLE: &str = "LLVM_COMPONENTS_OBSERVER";

/// For a child of a traced process, that variable starts with the parent's number in this many
/// hexadecimal digits, and a colon.
pub const PARENT_DIGITS: usize = 8;

/// The value of that variable that makes the process a fork server instead.
pub const SERVE: &str = "serve";

/// The loader would list the library under the first, and the others watch the loader.
pub const LOADER_VARIABLES: [&str; 3] = ["LD_TRACE_LOADED_OBJECTS", "LD_DEBUG", "LD_AUDIT"];

/// The size of a trace. Only the pages that are written take memory.
pub const CAPACITY: usize = 32 << 20;

/// The length, the process and the kind.
pub const RECORD_START: usize = 9;

#[repr(C)]
pub struct Header {
    /// The size of the records, in bytes.
    pub used: AtomicU32,
    /// How many programs the processes of the command have started.
    pub started: AtomicU32,
    /// How many programs have loaded the library. If one has not, the trace is incomplete.
    pub attached: AtomicU32,
    /// Zero, or the first [`Gap`].
    pub gap: AtomicU32,
}

pub const HEADER_SIZE: usize = size_of::<Header>();

/// Why a trace is incomplete. From then on nothing is recorded, and no child is traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Gap {
    Overflow = 1,
    /// A process did something whose effects are not seen, or entered a sandbox.
    UntracedCall,
    /// The build has read the trace.
    Closed,
}

/// What a record tells. Unless it says otherwise, its fields are a folder and a path that starts
/// from there. The folder is empty before an absolute path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Kind {
    /// The working folder, the path that was run, the real path of the program, and its arguments.
    Started,
    Loaded,
    Read,
    Examined,
    Absent,
    Refused,
    ReadLink,
    /// A third field has the real path.
    Resolved,
    Listed,
    Created,
    Updated,
    Touched,
    MadeFolder,
    Removed,
    /// The name of a program that was looked for on `PATH`.
    Searched,
    /// The name of a variable.
    Asked,
    // These have no fields.
    Clock,
    LocalTime,
    Randomness,
    Machine,
    Locale,
    Network,
    /// The status of an open file was asked for, which has its times.
    Status,
    /// This has a path again.
    Begun,
    /// A link was made. A third field has its text.
    Linked,
    /// The working folder was asked for.
    Folder,
    /// The number of the process that started this one, as in [`PARENT_DIGITS`].
    Parent,
}

impl Kind {
    pub const ALL: [Self; 27] = [
        Self::Started,
        Self::Loaded,
        Self::Read,
        Self::Examined,
        Self::Absent,
        Self::Refused,
        Self::ReadLink,
        Self::Resolved,
        Self::Listed,
        Self::Created,
        Self::Updated,
        Self::Touched,
        Self::MadeFolder,
        Self::Removed,
        Self::Searched,
        Self::Asked,
        Self::Clock,
        Self::LocalTime,
        Self::Randomness,
        Self::Machine,
        Self::Locale,
        Self::Network,
        Self::Status,
        Self::Begun,
        Self::Linked,
        Self::Folder,
        Self::Parent,
    ];
}
