//! The flags with which a run can never be cached, since its result depends on more than its files.

/// An argument that starts with one of these makes the result depend on the clock or on chance.
pub(super) const UNCACHEABLE_FLAGS: &[&str] = &[
    "-ftime-",
    "-time-passes",
    "--time-",
    "--build-id=uuid",
    "--shuffle-sections",
];

/// Whether clang keeps a cache of modules, which all compiles share and check by file times.
pub(crate) fn uses_module_cache(arguments: &[&str]) -> bool {
    arguments.contains(&"-fmodules") && !arguments.contains(&"-fno-implicit-modules")
}
