//! The stand-in for Ninja: that program's command line, status line, messages and exit statuses.
//!
//! It writes only to the caller's [`Console`]. The caller enters [`StandIn::folder`], handles
//! Ctrl-C, and shows any error as `ninja: fatal: ...`.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use llvm_components_ninja::stand_in::{Console, StandIn};
//!
//! struct Silent;
//!
//! impl Console for Silent {
//!     fn stdout(&self, _text: &[u8]) -> std::io::Result<()> {
//!         Ok(())
//!     }
//!     fn stderr(&self, _text: &[u8]) {}
//! }
//!
//! let folder = tempfile::tempdir()?;
//! let manifest = "rule fail\n  command = exit 7\nbuild a: fail\n";
//! std::fs::write(folder.path().join("build.ninja"), manifest)?;
//!
//! let environment = |name: &str| std::env::var_os(name);
//! if let ControlFlow::Continue(ninja) = StandIn::new(&["-j2".into()], &environment, &Silent)? {
//!     let mut build = ninja.open(folder.path())?;
//!     let driver = ninja.driver(&build, Default::default())?;
//!     assert_eq!(ninja.run_build(&mut build, &driver.executor())?, 7);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod console;
mod line_printer;
mod messages;
mod options;
mod run;
mod shim;
mod status_format;
mod status_printer;

pub use console::Console;
pub use run::{StandIn, is_compiler_check};
pub use shim::{NAME, find_shim, is_name, write_shim};
