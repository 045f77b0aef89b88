//! Ninja's manifests, logs, tools and command line, often compared with a real Ninja.

mod cmake_and_meson;
mod command_line;
mod dyndep;
mod logs;
mod manifests;
mod shared_build_folder;
mod tools;
