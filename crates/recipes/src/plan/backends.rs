//! Checks before a build that the LLVM and its clang know each variant.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::process::{Command, Stdio};

use llvm_components_resolver::ConfigValue;
use llvm_components_support::{TOKEN_VARIABLE, closest, parallel_map};

use super::result::{CompiledFor, Planned};
use crate::{ErrorKind, Host, Result};

/// What an architecture starts with, and its backend. The first that fits counts. SPIR-V is not
/// here, since `llvm-spirv` needs no backend.
#[rustfmt::skip]
const BACKENDS: [(&str, &str); 29] = [
    ("aarch64", "AArch64"), ("amdgcn", "AMDGPU"), ("arm64", "AArch64"), ("arm", "ARM"), ("avr", "AVR"),
    ("bpf", "BPF"), ("hexagon", "Hexagon"), ("i386", "X86"), ("i686", "X86"), ("loongarch", "LoongArch"),
    ("mips", "Mips"), ("nvptx", "NVPTX"), ("powerpc", "PowerPC"), ("ppc", "PowerPC"), ("r600", "AMDGPU"),
    ("riscv", "RISCV"), ("s390x", "SystemZ"), ("sparc", "Sparc"), ("thumb", "ARM"), ("wasm", "WebAssembly"),
    ("x86_64", "X86"), ("arc-", "ARC"), ("csky", "CSKY"), ("lanai", "Lanai"), ("m68k", "M68k"),
    ("msp430", "MSP430"), ("ve-", "VE"), ("xcore", "XCore"), ("xtensa", "Xtensa"),
];

/// The first entry of `compile_commands.json` names its clang within this many bytes.
const START_OF_COMMANDS: u64 = 16 << 10;

/// A warning for each backend that the LLVM lacks. Clang writes bitcode all the same.
pub(crate) fn missing_backends(planned: &Planned, host: &Host) -> Vec<String> {
    let mut warnings = Vec::new();
    if host.llvm.check(&[ConfigValue::Targets]).is_err() {
        return warnings;
    }
    let built = &host.llvm.components().targets().built;
    let mut named = BTreeSet::new();
    for CompiledFor { variant, place, .. } in planned.compiled_for.values() {
        let triple = &variant.clang_triple;
        if let Some((_, backend)) = BACKENDS.iter().find(|(start, _)| triple.starts_with(start))
            && !built.iter().any(|one| one == backend)
            && named.insert(backend)
        {
            warnings.push(format!(
                "{}:{}: LLVM {} lacks the {backend} backend, so it can neither optimise for {triple} as \
                 usual nor make its code; choose an LLVM that has it",
                place.file,
                place.line,
                host.llvm.version()
            ));
        }
    }
    warnings
}

/// Fails with every device that clang refuses.
pub(crate) fn check_devices(planned: &Planned, host: &Host) -> Result<()> {
    let mut doubtful: Vec<&CompiledFor> = planned.compiled_for.values().collect();
    doubtful.retain(|compiled| compiled.variant.device.is_some());
    if doubtful.is_empty() {
        return Ok(());
    }
    let Some(clang) = host.tool("clang") else {
        return Ok(());
    };
    // Asking takes longer than a build with nothing to do.
    if has_built_with(planned, &clang) {
        doubtful.retain(|compiled| !planned.plan.root.join(&*compiled.output).exists());
    }
    let problems = parallel_map(&doubtful, usize::MAX, |compiled| {
        problem_with(compiled, &clang)
    });
    let Some(first) = problems.iter().position(Option::is_some) else {
        return Ok(());
    };
    let problems: Vec<String> = problems.into_iter().flatten().collect();
    Err(doubtful[first]
        .place
        .error_of(ErrorKind::BadSelection, problems.join("\n")))
}

/// Whether the last build in the output folder used this clang.
fn has_built_with(planned: &Planned, clang: &str) -> bool {
    let mut start = Vec::new();
    if let Ok(file) = File::open(planned.compile_commands_file()) {
        _ = file.take(START_OF_COMMANDS).read_to_end(&mut start);
    }
    String::from_utf8_lossy(&start).contains(&format!("\"{clang}\""))
}

/// Any failure that is not about the device is left to the real compile.
fn problem_with(compiled: &CompiledFor, clang: &str) -> Option<String> {
    let (device, triple) = (compiled.variant.cpu()?, &compiled.variant.triple);
    let mut command = Command::new(clang);
    command.args(compiled.flags.iter().map(|flag| &**flag));
    // Unless the triple has an operating system, the driver drops an unknown processor without a word.
    if triple.starts_with("amdgcn") || triple.starts_with("r600") {
        let processor = device.split(':').next()?;
        command.args(["-Xclang", "-target-cpu", "-Xclang", processor]);
    }
    command.args(["-nogpulib", "-E", "-x", "c", "-"]);
    let output = command
        .env_remove(TOKEN_VARIABLE)
        .stdin(Stdio::null())
        .output()
        .ok()?;
    let printed = String::from_utf8_lossy(&output.stderr);
    let is_about_device = |line: &str| {
        line.contains("error: ") && line.contains(device.split(':').next().unwrap_or(device))
    };
    if output.status.success() || !printed.lines().any(is_about_device) {
        return None;
    }
    let (_, known) = printed.split_once("values are: ").unwrap_or_default();
    let advice = match closest(device, known.lines().next().unwrap_or_default().split(", ")) {
        Some(meant) => format!("did you mean `{meant}`? If not, choose a newer LLVM"),
        None => "correct it, leave it out with --device, or choose a newer LLVM".into(),
    };
    Some(format!(
        "{clang} does not know the device `{device}` of {triple}; {advice}"
    ))
}
