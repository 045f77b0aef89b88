//! Installing, pinning and using toolchains. All but `conda_forge` use a small channel of their own.

mod channel;
mod cmake_module;
mod conda_forge;
mod environment;
mod faults;
mod install;
mod pins;
