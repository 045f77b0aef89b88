//! Reads from a compile's flags what it builds for.

use llvm_components_pipeline::Word;

/// The device and the triple, as in `gfx90a-amdgcn-amd-amdhsa`, or the one of them that is given.
pub fn variant_in_flags(arguments: &[Word]) -> Option<String> {
    let mut triple = None;
    let mut device = None;
    for pair in arguments.windows(2) {
        match pair[1].split_once('=') {
            Some(("--target", value)) => triple = Some(value),
            Some(("-mcpu" | "-march" | "--offload-arch", value)) => device = Some(value),
            _ if &*pair[0] == "-target" => triple = Some(&pair[1]),
            _ => {}
        }
    }
    match (device, triple) {
        (Some(device), Some(triple)) => Some(format!("{device}-{triple}")),
        _ => device.or(triple).map(String::from),
    }
}
