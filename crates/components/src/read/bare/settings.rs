//! How a bare installation was configured, as far as its headers and its binaries show.

use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

use memchr::memmem;

use crate::fs::text;
use crate::model::library_files;
use crate::platform::normalize_triple;
use crate::read::headers::Header;
use crate::symbols::libraries::{defined_in, foreign_symbols, undefined_in};
use crate::{
    ConfigValue, Error, ErrorKind, Installation, Linkage, Llvm, MAX_FILE_SIZE, Platform, Result,
    Settings,
};

const BUILD_TYPES: [&str; 4] = ["RelWithDebInfo", "MinSizeRel", "Release", "Debug"];

/// The definition that says which of libstdc++'s two ABIs LLVM was built for, without its value.
const STRING_ABI: &str = "-D_GLIBCXX_USE_CXX11_ABI=";

/// What only the libraries can tell is left as the catalog has it.
pub(super) fn of_headers(
    config: &Header,
    installation: &Installation,
    catalog: &Llvm,
) -> Result<Settings> {
    let host_triple = config.required("LLVM_HOST_TRIPLE")?;
    let target_triple = config
        .value("LLVM_DEFAULT_TARGET_TRIPLE")
        .unwrap_or_default();
    let mut definitions = catalog.settings.definitions.clone();
    if !host_triple.contains("linux") {
        definitions.retain(|flag| flag.starts_with("-D__STDC_"));
    }
    // These checks come with assertions, unless the build says otherwise.
    let checks = Header::of(installation, "Config/abi-breaking.h")?;
    Ok(Settings {
        version: config.version()?,
        host_triple: host_triple.to_owned(),
        platform: Platform::of(host_triple),
        target_triple: normalize_triple(target_triple),
        assertions: checks.value("LLVM_ENABLE_ABI_BREAKING_CHECKS") == Some("1"),
        definitions,
        ..catalog.settings.clone()
    })
}

pub(super) fn add_from_libraries(llvm: &mut Llvm) -> Result<()> {
    llvm.settings.prefers_libllvm = tools_load_libllvm(llvm)?;
    let build_type = build_type(llvm);
    let unknowns = &mut llvm.components.unknowns;
    llvm.settings.build_type = unknowns.or_default(ConfigValue::BuildType, build_type)?;

    let sample = library_with_support(llvm)?;
    let Some(sample) = sample.filter(|_| llvm.settings.platform != Platform::Msvc) else {
        let unknowns = &mut llvm.components.unknowns.0;
        unknowns.push((ConfigValue::Rtti, not_recorded("whether it has RTTI")));
        unknowns.push((
            ConfigValue::Exceptions,
            not_recorded("whether it has exceptions"),
        ));
        return Ok(());
    };
    let mut has_type_info = false;
    let mut has_new_strings = false;
    let mut has_libcxx = false;
    defined_in(&sample, |name| {
        has_type_info |= name.ends_with(b"_ZTIN4llvm11raw_ostreamE");
        has_new_strings |= memmem::find(name, b"__cxx11").is_some();
        has_libcxx |= memmem::find(name, b"St3__1").is_some();
    })?;
    let settings = &mut llvm.settings;
    settings.rtti = has_type_info;
    // With exceptions, LLVM reports a lack of memory by throwing this.
    let used = foreign_symbols(&sample)?;
    settings.exceptions = used.iter().any(|name| name.ends_with("_ZTISt9bad_alloc"));
    if !has_new_strings {
        settings
            .definitions
            .retain(|flag| !flag.starts_with(STRING_ABI));
        if !has_libcxx {
            settings.definitions.push(format!("{STRING_ABI}0"));
        }
    }
    Ok(())
}

/// `LLVMSupport`, or else libLLVM.
fn library_with_support(llvm: &Llvm) -> Result<Option<PathBuf>> {
    if let Some(id) = llvm.components.library("support")
        && let Some(path) = library_files::path_of(llvm, id, Linkage::Shared)?
    {
        return Ok(Some(path));
    }
    Ok(llvm.libllvm()?.and_then(|file| file.path))
}

/// Without a tool to look at, a libLLVM is taken to be there for a reason.
fn tools_load_libllvm(llvm: &Llvm) -> Result<bool> {
    if llvm.libllvm()?.is_none() {
        return Ok(false);
    }
    for name in ["llvm-as", "opt", "llc"] {
        if let Some(tool) = tool(llvm, name)
            && let Ok(undefined) = undefined_in(&tool)
        {
            return Ok(!undefined.is_empty());
        }
    }
    Ok(true)
}

/// Only `llvm-config` has it, as a string among its constants.
fn build_type(llvm: &Llvm) -> Result<String> {
    if let Some(program) = tool(llvm, "llvm-config")
        && let Ok(bytes) = text::read_start(&program, MAX_FILE_SIZE as usize)
    {
        for name in BUILD_TYPES {
            if memmem::find(&bytes, format!("\0{name}\0").as_bytes()).is_some() {
                return Ok(name.to_owned());
            }
        }
    }
    Err(not_recorded("its build type"))
}

fn tool(llvm: &Llvm, name: &str) -> Option<PathBuf> {
    let installation = llvm.installation.as_ref()?;
    installation
        .root
        .reach(&installation.bin_dir().join(format!("{name}{EXE_SUFFIX}")))
}

fn not_recorded(what: &str) -> Error {
    let problem = format!("this LLVM has no CMake files, and nothing else tells {what}");
    Error::new(ErrorKind::Unsupported, problem)
        .advise("other queries still work; for this one, install its lib/cmake/llvm")
}
