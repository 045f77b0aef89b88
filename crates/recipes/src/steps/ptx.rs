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

/// The flag for the oldest version that has the variant's device, since every driver for that device
/// reads it. `None` if the recipe's `flags` choose a version or a toolkit.
pub(super) fn flag_for(variant: &Variant, flags: &[Word], release: u64) -> Option<String> {
    let has_own = flags
        .iter()
        .any(|flag| flag.contains("+ptx") || flag.starts_with("--cuda-path"));
    if has_own || release < FIRST_RELEASE || !variant.clang_triple.starts_with("nvptx") {
        return None;
    }
    let device = variant.cpu()?.strip_prefix("sm_")?;
    let number: u32 = device.trim_end_matches(['a', 'f']).parse().ok()?;
    let (_, mut version) = *VERSIONS.iter().rfind(|(first, _)| *first <= number)?;
    if device.ends_with('a') {
        version = version.max(WITH_ARCHITECTURE);
    } else if device.ends_with('f') {
        version = version.max(WITH_FAMILY);
    }
    Some(format!("--cuda-feature=+ptx{version}"))
}
