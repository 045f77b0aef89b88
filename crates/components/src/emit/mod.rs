//! Writes answers out for people and for other tools. Each format has a file of its own.

#[cfg(feature = "catalog")]
mod catalog;
mod cmake_target;
pub(crate) mod cmake_variables;
pub(crate) mod diagram;
mod drawing;
pub(crate) mod environment;
mod package_name;
mod pkg_config;
mod version_script;
pub(crate) mod why;
