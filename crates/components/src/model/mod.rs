//! [`Llvm`](crate::Llvm) and its parts, and what they have on disk. `read` makes these values, and
//! the later folders ask them.

pub(crate) mod installation;
pub(crate) mod library_files;
pub(crate) mod llvm;
pub(crate) mod missing;
pub(crate) mod package;
pub(crate) mod search_paths;
pub(crate) mod system_folders;
