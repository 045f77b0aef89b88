//! Writes answers out for people and for other tools. Each format has a file of its own.

#[cfg(feature = "catalog")]
mod catalog;
mod cmake_target;
pub(crate) mod diagram;
mod drawing;
mod package_name;
mod pkg_config;
mod version_script;
pub(crate) mod why;
