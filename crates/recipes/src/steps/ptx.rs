//! The version of PTX that an NVPTX device needs. Without a CUDA toolkit, clang asks for 4.2 whatever
//! the device is, and from release 22 on its backend then crashes.

use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;

/// The first release whose clang has `--cuda-feature`.
const FIRST_RELEASE: u64 = 15;

/// Each device's number, and the first version that has it. Version 4.2 has all earlier ones.
#[rustfmt::skip]
const VERSIONS: [(u32, u32); 15] = [
    (60, 50), (70, 60), (72, 61), (75, 63), (80, 70), (86, 71), (87, 74), (88, 90), (89, 78), (100, 86),
    (103, 88), (110, 90), (120, 87), (121, 88), (122, 90),
];

/// The versions that brought the devices whose names end in `a` and in `f`.
const WITH_ARCHITECTURE: u32 = 80;
const WITH_FAMILY: u32 = 88;

/// The version that a recipe's flags choose.
pub(super) fn version_in(flags: &[Word]) -> Option<u32> {
    let (_, rest) = flags
        .iter()
        .rev()
        .find_map(|flag| flag.split_once("+ptx"))?;
    let digits = rest.split(|letter: char| !letter.is_ascii_digit()).next();
    digits?.parse().ok()
}

/// The oldest version that has the variant's device, since every driver for that device reads it. It is
/// at least that `of_input`. `None` if the recipe's `flags` choose a toolkit.
pub(super) fn default_version(
    variant: &Variant,
    flags: &[Word],
    release: u64,
    of_input: u32,
) -> Option<u32> {
    let has_toolkit = flags.iter().any(|flag| flag.starts_with("--cuda-path"));
    if has_toolkit || release < FIRST_RELEASE || !variant.clang_triple.starts_with("nvptx") {
        return None;
    }
    let version = variant
        .cpu()
        .and_then(first_version_with)
        .unwrap_or(0)
        .max(of_input);
    if version == 0 {
        return None;
    }
    Some(version)
}

fn first_version_with(device: &str) -> Option<u32> {
    let device = device.strip_prefix("sm_")?;
    let number: u32 = device.trim_end_matches(['a', 'f']).parse().ok()?;
    let (_, mut version) = *VERSIONS.iter().rfind(|(first, _)| *first <= number)?;
    if device.ends_with('a') {
        version = version.max(WITH_ARCHITECTURE);
    } else if device.ends_with('f') {
        version = version.max(WITH_FAMILY);
    }
    Some(version)
}
