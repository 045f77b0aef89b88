//! A link line as a pkg-config file.

use super::check_package_name;
use crate::linking::flags;
use crate::{Error, LinkLine, Llvm, Result, host};

pub(crate) fn pkg_config(llvm: &Llvm, line: &LinkLine, name: &str) -> Result<String> {
    check_package_name(name)?;
    let prefix = llvm.installation()?.prefix().display().to_string();
    let c_flags = flags::for_c(llvm, &line.include_dirs, line.artifact)?;
    let mut cxx_flags = flags::for_cxx(llvm, &line.include_dirs, line.artifact)?;
    cxx_flags.retain(|flag| !c_flags.contains(flag));
    let mut libs = line.flags();
    if let Some(runtime) = flags::cxx_runtime_to_add(llvm, line) {
        libs.extend(runtime.flags(line.platform));
    }
    let lines = [
        "# Made by llvm-components.".to_owned(),
        format!("prefix={}", escaped(&prefix)?),
        format!("cxxflags={}", joined(&cxx_flags)?),
        String::new(),
        format!("Name: {name}"),
        format!("Description: LLVM components, linked {}", line.linkage),
        format!("Version: {}", llvm.version()),
        format!("Cflags: {}", joined(&c_flags)?),
        format!("Libs: {}", joined(&libs)?),
    ];
    Ok(lines.join("\n") + "\n")
}

fn joined(words: &[String]) -> Result<String> {
    let words: Result<Vec<String>> = words.iter().map(|word| escaped(word)).collect();
    Ok(words?.join(" "))
}

fn escaped(word: &str) -> Result<String> {
    if word.contains("${") || word.contains(['\n', '\r']) {
        let problem = format!("pkg-config has no way to write {word:?}");
        return Err(Error::malformed(problem).advise("move it"));
    }
    let mut text = String::new();
    let word = host::with_forward_slashes(word.as_ref());
    for letter in word.chars() {
        if " \t\"'\\#".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    Ok(text)
}
