//! The table of the compilers' flags that mean something here. A trace shows what the others do.

use llvm_components_pipeline::{Action, Command, Word};

use crate::{Tool, arguments_of};

/// What a flag's value is, or what the flag does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// It is searched for headers.
    Folder,
    /// The start of the folders that `AfterPrefix` flags name.
    Prefix,
    AfterPrefix,
    SystemRoot,
    BelowSystemRoot,
    /// A folder whose `include` is searched.
    Installation,
    ForcedInclude,
    Definition,
    /// A file with more arguments.
    Configuration,
    /// A file that the compile writes, or a name that goes in its depfile.
    Written,
    /// It takes no value, and has the compile write a depfile.
    Listing,
    /// It has the compile write or read files on the side.
    SideFiles,
    /// The result then depends on the clock or on chance.
    Impure,
    /// The compile reads a precompiled header or a module, or writes a module.
    Precompiled,
    /// It writes a precompiled header, whatever its output is called.
    Precompiling,
    /// Its command line or the name of its output goes in the output.
    Recording,
}

/// The first flag that fits counts, so each comes before those that are a start of it.
const FLAGS: [(&str, Role); 62] = [
    ("-I", Role::Folder),
    ("-D", Role::Definition),
    ("-U", Role::Definition),
    ("-isystem-after", Role::Folder),
    ("-isystem", Role::Folder),
    ("-iquote", Role::Folder),
    ("-idirafter", Role::Folder),
    ("-c-isystem", Role::Folder),
    ("-cxx-isystem", Role::Folder),
    ("-stdlib++-isystem", Role::Folder),
    ("-internal-isystem", Role::Folder),
    ("-internal-externc-isystem", Role::Folder),
    ("--include-directory-after", Role::Folder),
    ("--include-directory", Role::Folder),
    ("--embed-directory", Role::Folder),
    ("--embed-dir", Role::Folder),
    ("-iprefix", Role::Prefix),
    ("--include-prefix", Role::Prefix),
    ("-iwithprefixbefore", Role::AfterPrefix),
    ("-iwithprefix", Role::AfterPrefix),
    ("--include-with-prefix-before", Role::AfterPrefix),
    ("--include-with-prefix-after", Role::AfterPrefix),
    ("--include-with-prefix", Role::AfterPrefix),
    ("--sysroot", Role::SystemRoot),
    ("-isysroot", Role::SystemRoot),
    ("-iwithsysroot", Role::BelowSystemRoot),
    ("-resource-dir", Role::Installation),
    ("-B", Role::Installation),
    ("-include-pch", Role::Precompiled),
    ("-emit-pch", Role::Precompiling),
    ("-fmodule", Role::Precompiled),
    ("--precompile", Role::Precompiled),
    ("-fembed-bitcode", Role::Recording),
    ("-frecord-", Role::Recording),
    ("-grecord-", Role::Recording),
    ("-gcodeview", Role::Recording),
    ("-include", Role::ForcedInclude),
    ("--include", Role::ForcedInclude),
    ("-imacros", Role::ForcedInclude),
    ("--imacros", Role::ForcedInclude),
    ("--config", Role::Configuration),
    ("-MF", Role::Written),
    ("-MT", Role::Written),
    ("-MQ", Role::Written),
    ("-MJ", Role::SideFiles),
    ("-M", Role::Listing),
    ("-o", Role::Written),
    ("--coverage", Role::SideFiles),
    ("-coverage", Role::SideFiles),
    ("-ftest-coverage", Role::SideFiles),
    ("--serialize-diagnostics", Role::SideFiles),
    ("-fdump-", Role::SideFiles),
    ("-fopt-info", Role::SideFiles),
    ("-foptimization-record-", Role::SideFiles),
    ("-gsplit-dwarf", Role::SideFiles),
    ("-save-", Role::SideFiles),
    ("--save-", Role::SideFiles),
    ("-ftime-", Role::Impure),
    ("-time-passes", Role::Impure),
    ("--time-", Role::Impure),
    ("--build-id=uuid", Role::Impure),
    ("--shuffle-sections", Role::Impure),
];

/// The flag that an argument starts with, and the rest of the argument.
pub(crate) fn split_flag(argument: &str) -> Option<(&'static str, Role, &str)> {
    if !argument.starts_with('-') {
        return None;
    }
    let (flag, role) = FLAGS.iter().find(|(flag, _)| argument.starts_with(flag))?;
    let mut rest = &argument[flag.len()..];
    if flag.starts_with("--") || *flag == "-resource-dir" {
        rest = rest.strip_prefix('=').unwrap_or(rest);
    }
    Some((flag, *role, rest))
}

pub(crate) fn role_of(argument: &str) -> Option<Role> {
    let (_, role, _) = split_flag(argument)?;
    Some(role)
}

impl Role {
    /// Whether such a flag's value is the next argument, unless it is joined to the flag.
    pub fn has_value(self) -> bool {
        !matches!(
            self,
            Self::Listing
                | Self::SideFiles
                | Self::Impure
                | Self::Precompiled
                | Self::Precompiling
                | Self::Recording
        )
    }

    /// Whether that value is a path.
    pub fn has_path(self) -> bool {
        matches!(
            self,
            Self::Folder | Self::SystemRoot | Self::ForcedInclude | Self::Written
        )
    }
}

/// Whether this text ends in a flag that a path may follow with nothing between them.
pub fn may_precede_path(text: &[u8]) -> bool {
    let mut words = text.rsplit(|byte| byte.is_ascii_whitespace() || b"'\",".contains(byte));
    let last = words.next().unwrap_or_default();
    let mut flags = FLAGS.iter();
    matches!(last, b"-B" | b"-F" | b"-L" | b"-T")
        || flags.any(|(flag, role)| flag.as_bytes() == last && role.has_path())
}

/// Whether a compiler that is given this text makes code for the processor that it runs on.
pub fn depends_on_processor(text: &str) -> bool {
    ["arch=native", "cpu=native", "tune=native"]
        .iter()
        .any(|flag| text.contains(flag))
}

/// Whether a command is a compile or one of LLVM's tools, and nothing speaks against trying it on
/// another machine. Only its trace will show whether that came to the same.
pub fn can_run_elsewhere(command: &Command, action: &Action) -> bool {
    let arguments = arguments_of(command, action);
    if command.is_launcher || arguments.iter().any(|word| depends_on_processor(word)) {
        return false;
    }
    match Tool::of_command(command) {
        Some(Tool::Compiler) => {
            let mut roles = arguments.iter().filter_map(|word| role_of(word));
            stops_before_linking(&arguments)
                && !roles.any(|role| {
                    matches!(
                        role,
                        Role::SideFiles | Role::Impure | Role::Precompiled | Role::Precompiling
                    )
                })
        }
        Some(Tool::Optimiser | Tool::BitcodeLinker | Tool::Converter) => true,
        Some(Tool::Archiver) => action.tracking == llvm_components_pipeline::Tracking::Content,
        _ => false,
    }
}

/// Whether a compiler with these arguments only compiles.
pub(crate) fn stops_before_linking(arguments: &[Word]) -> bool {
    let mut words = arguments.iter();
    words.any(|word| matches!(&**word, "-c" | "-S" | "-E"))
}
