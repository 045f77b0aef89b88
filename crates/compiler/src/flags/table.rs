//! The table of the compilers' flags that mean something here. A trace shows what the others do.

use super::uncacheable::UNCACHEABLE_FLAGS;

/// What a flag's value is, or what the flag does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FlagKind {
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
    OutputName,
    /// It takes no value, and has the compile write a depfile.
    Depfile,
    /// It has the compile write or read files on the side.
    SideFiles,
    /// It is one of the [`UNCACHEABLE_FLAGS`].
    Uncacheable,
    /// The compile reads a precompiled header or a module, or writes a module.
    Precompiled,
    /// It writes a precompiled header, whatever its output is called.
    Precompiling,
    /// Its command line or the name of its output goes in the output.
    RecordsCommand,
}

/// The first flag that fits counts, so each comes before those that are a start of it.
const FLAGS: &[(&str, FlagKind)] = &[
    ("-I", FlagKind::Folder),
    ("-D", FlagKind::Definition),
    ("-U", FlagKind::Definition),
    ("-isystem-after", FlagKind::Folder),
    ("-isystem", FlagKind::Folder),
    ("-iquote", FlagKind::Folder),
    ("-idirafter", FlagKind::Folder),
    ("-c-isystem", FlagKind::Folder),
    ("-cxx-isystem", FlagKind::Folder),
    ("-stdlib++-isystem", FlagKind::Folder),
    ("-internal-isystem", FlagKind::Folder),
    ("-internal-externc-isystem", FlagKind::Folder),
    ("--include-directory-after", FlagKind::Folder),
    ("--include-directory", FlagKind::Folder),
    ("--embed-directory", FlagKind::Folder),
    ("--embed-dir", FlagKind::Folder),
    ("-iprefix", FlagKind::Prefix),
    ("--include-prefix", FlagKind::Prefix),
    ("-iwithprefixbefore", FlagKind::AfterPrefix),
    ("-iwithprefix", FlagKind::AfterPrefix),
    ("--include-with-prefix-before", FlagKind::AfterPrefix),
    ("--include-with-prefix-after", FlagKind::AfterPrefix),
    ("--include-with-prefix", FlagKind::AfterPrefix),
    ("--sysroot", FlagKind::SystemRoot),
    ("-isysroot", FlagKind::SystemRoot),
    ("-iwithsysroot", FlagKind::BelowSystemRoot),
    ("-resource-dir", FlagKind::Installation),
    ("-B", FlagKind::Installation),
    ("-include-pch", FlagKind::Precompiled),
    ("-emit-pch", FlagKind::Precompiling),
    ("-fmodule", FlagKind::Precompiled),
    ("--precompile", FlagKind::Precompiled),
    ("-fembed-bitcode", FlagKind::RecordsCommand),
    ("-frecord-", FlagKind::RecordsCommand),
    ("-grecord-", FlagKind::RecordsCommand),
    ("-gcodeview", FlagKind::RecordsCommand),
    ("-include", FlagKind::ForcedInclude),
    ("--include", FlagKind::ForcedInclude),
    ("-imacros", FlagKind::ForcedInclude),
    ("--imacros", FlagKind::ForcedInclude),
    ("--config", FlagKind::Configuration),
    ("-MF", FlagKind::OutputName),
    ("-MT", FlagKind::OutputName),
    ("-MQ", FlagKind::OutputName),
    ("-MJ", FlagKind::SideFiles),
    ("-M", FlagKind::Depfile),
    ("-o", FlagKind::OutputName),
    ("--coverage", FlagKind::SideFiles),
    ("-coverage", FlagKind::SideFiles),
    ("-ftest-coverage", FlagKind::SideFiles),
    ("--serialize-diagnostics", FlagKind::SideFiles),
    ("-fdump-", FlagKind::SideFiles),
    ("-fopt-info", FlagKind::SideFiles),
    ("-foptimization-record-", FlagKind::SideFiles),
    ("-gsplit-dwarf", FlagKind::SideFiles),
    ("-save-", FlagKind::SideFiles),
    ("--save-", FlagKind::SideFiles),
];

/// An argument that is a known flag.
#[derive(Clone, Copy)]
pub(crate) struct Flag<'a> {
    pub name: &'static str,
    pub kind: FlagKind,
    /// The rest of the argument, as `src` in `-Isrc`.
    pub joined_value: &'a str,
}

impl<'a> Flag<'a> {
    pub fn parse(argument: &'a str) -> Option<Self> {
        if !argument.starts_with('-') {
            return None;
        }
        let uncacheable = UNCACHEABLE_FLAGS
            .iter()
            .map(|&name| (name, FlagKind::Uncacheable));
        let mut flags = uncacheable.chain(FLAGS.iter().copied());
        let (name, kind) = flags.find(|(name, _)| argument.starts_with(name))?;
        let mut joined_value = &argument[name.len()..];
        if name.starts_with("--") || name == "-resource-dir" {
            joined_value = joined_value.strip_prefix('=').unwrap_or(joined_value);
        }
        Some(Self {
            name,
            kind,
            joined_value,
        })
    }

    /// Whether its value is the next argument, as in `-I src`.
    pub fn takes_next(self) -> bool {
        self.kind.has_value() && self.joined_value.is_empty()
    }
}

pub(crate) fn kind_of(argument: &str) -> Option<FlagKind> {
    Some(Flag::parse(argument)?.kind)
}

impl FlagKind {
    pub fn has_value(self) -> bool {
        !matches!(
            self,
            Self::Depfile
                | Self::SideFiles
                | Self::Uncacheable
                | Self::Precompiled
                | Self::Precompiling
                | Self::RecordsCommand
        )
    }

    /// Whether its value is a path.
    pub fn has_path(self) -> bool {
        matches!(
            self,
            Self::Folder | Self::SystemRoot | Self::ForcedInclude | Self::OutputName
        )
    }
}

/// Whether this text ends in a flag that a path may follow with nothing between them.
pub fn may_precede_path(text: &[u8]) -> bool {
    let mut words = text.rsplit(|byte| byte.is_ascii_whitespace() || b"'\",".contains(byte));
    let last = words.next().unwrap_or_default();
    let mut flags = FLAGS.iter();
    matches!(last, b"-B" | b"-F" | b"-L" | b"-T")
        || flags.any(|(flag, kind)| flag.as_bytes() == last && kind.has_path())
}

/// Whether a compiler that is given this text makes code for the processor that it runs on.
pub fn depends_on_processor(text: &str) -> bool {
    ["arch=native", "cpu=native", "tune=native"]
        .iter()
        .any(|flag| text.contains(flag))
}
