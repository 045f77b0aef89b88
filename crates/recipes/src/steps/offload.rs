//! The flags that compile a CUDA or HIP source for a variant's device alone.

use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;

use crate::plan::StepFile;

/// Without a toolkit's headers, nothing else defines these.
const KEYWORDS: [&str; 5] = ["device", "host", "global", "shared", "constant"];

/// With a flag that starts so, the recipe drives the offload itself.
const OWN_OFFLOAD: [&str; 5] = [
    "-x",
    "--offload-",
    "--cuda-device-only",
    "--cuda-host-only",
    "--cuda-gpu-arch",
];

pub(super) const HIP_ALONE: &str = "--no-gpu-bundle-output";

const TOOLKITS: [&str; 3] = ["--cuda-path", "--rocm-path", "--hip-path"];

/// These take the place of the usual target flags. `None` for any other source or variant.
///
/// The device decides the language, so one source can serve both vendors.
pub(super) fn flags_for(
    input: &StepFile,
    variant: &Variant,
    flags: &[Word],
) -> Option<Vec<String>> {
    let has = |starts: &[&str]| {
        let mut flags = flags.iter();
        flags.any(|flag| starts.iter().any(|start| flag.starts_with(start)))
    };
    if !["cu", "hip"].contains(&input.extension()) || has(&OWN_OFFLOAD) {
        return None;
    }
    let language = match variant.clang_triple.split('-').next()? {
        "nvptx64" => "cuda",
        "amdgcn" => "hip",
        _ => return None,
    };
    // Without `-fgpu-rdc`, a function that no kernel calls would be dropped.
    let mut own = Vec::from(["-x", language, "--cuda-device-only", "-fgpu-rdc"].map(String::from));
    // By default this id is a hash of the source's absolute path.
    own.push(format!("-cuid={}", input.source));
    own.extend(variant.cpu().map(|cpu| format!("--offload-arch={cpu}")));
    if language == "hip" {
        own.push(HIP_ALONE.into());
    }
    if !has(&TOOLKITS) {
        own.extend(["-nogpuinc".into(), "-nogpulib".into()]);
        for keyword in KEYWORDS {
            own.push(format!("-D__{keyword}__=__attribute__(({keyword}))"));
        }
    }
    Some(own)
}
