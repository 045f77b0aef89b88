//! The commands that the installer carries out. Both programs parse them with this file.

use clap::Subcommand;
use llvm_components_resolver::Requirement;
use llvm_components_resolver::toolchain::Extra;

#[derive(Subcommand)]
pub enum InstallerCommand {
    /// Download an LLVM with clang and its tools into your data folder, unless it is there
    Install {
        /// A version such as 21 or 21.1.8 [default: what llvm-toolchain.toml pins]
        version: Option<Requirement>,
        /// Add the libraries of these: clang, lld, mlir
        #[arg(
            long,
            value_name = "PROJECTS",
            value_delimiter = ',',
            requires = "version"
        )]
        with: Vec<Extra>,
        /// Download from this copy of conda-forge, a URL or a folder
        #[arg(
            long,
            value_name = "URL",
            env = "LLVM_COMPONENTS_MIRROR",
            hide_env_values = true
        )]
        mirror: Option<String>,
    },
    /// Remove the toolchains of one version
    Remove {
        /// A version such as 21 or 21.1.8, or a name that `toolchain list` shows
        version: String,
    },
}
