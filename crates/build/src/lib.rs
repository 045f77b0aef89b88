#![doc = include_str!("../README.md")]

mod cfgs;
mod crt_static;
mod directive;
mod environment;
mod error;
mod find;
mod link;
mod link_directives;
#[cfg(feature = "metadata")]
mod metadata;
mod pin;
#[cfg(feature = "symbols")]
mod repair;
#[cfg(feature = "recipes")]
mod runtime;

pub use directive::Directive;
pub use error::{Error, ErrorKind};
pub use link::{Link, Linked};
pub use llvm_components_resolver::{self as resolver, Artifact, LinkMode};
#[cfg(feature = "recipes")]
pub use runtime::Runtime;

/// Links what `[package.metadata.llvm-components]` asks for. This is [`Link::from_metadata`]
/// followed by [`Link::emit`].
#[cfg(feature = "metadata")]
pub fn link() -> Result<Linked, Error> {
    Link::from_metadata()?.emit()
}
