//! The queries of the command line, such as `--libs` and `--cxxflags`, as values.
//!
//! ```
//! use llvm_components_resolver::query::{Fact, Query};
//! use llvm_components_resolver::{Llvm, Request};
//!
//! let query = Query::new(Fact::all().filter(|fact| fact.flag == "libs"));
//! let response = query.run(&Llvm::release(19)?, &Request::new(["support"]))?;
//! assert_eq!(response.text(false), "-lLLVMSupport -lLLVMDemangle\n");
//! # Ok::<(), llvm_components_resolver::Error>(())
//! ```

pub(crate) mod answer;
pub(crate) mod facts;
mod run;

pub use answer::Answer;
pub use facts::Fact;
pub use run::{Query, Response};
