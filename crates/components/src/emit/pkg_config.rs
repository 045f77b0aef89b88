//! A link line as a pkg-config file.

use llvm_components_support::with_forward_slashes;

use super::package_name::check_package_name;
use crate::link::compile_flags;
use crate::link::runtimes::cxx_runtime_to_add;
use crate::{Error, LinkLine, Llvm, Platform, Result, SystemLibrary};

impl Llvm {
    /// A pkg-config file for `line`. `Cflags` suits C and C++, and the variable `cxxflags` has what
    /// C++ needs besides.
    pub fn pkg_config(&self, line: &LinkLine, name: &str) -> Result<String> {
        check_package_name(name)?;
        let prefix = self.installation()?.prefix().display().to_string();
        let c_flags = compile_flags::c_flags(self, &line.include_dirs, line.artifact)?;
        let mut cxx_flags = compile_flags::cxx_flags(self, &line.include_dirs, line.artifact)?;
        cxx_flags.retain(|flag| !c_flags.contains(flag));
        let mut libs = match line.platform {
            Platform::Msvc => flags_to_translate(line),
            _ => line.flags(),
        };
        if let Some(runtime) = cxx_runtime_to_add(self, line) {
            libs.extend(runtime.flags(line.platform));
        }
        let lines = [
            "# Made by llvm-components.".to_owned(),
            format!("prefix={}", escaped(&prefix)?),
            format!("cxxflags={}", joined(&cxx_flags)?),
            String::new(),
            format!("Name: {name}"),
            format!("Description: LLVM components, linked {}", line.linkage),
            format!("Version: {}", self.version()),
            format!("Cflags: {}", joined(&c_flags)?),
            format!("Libs: {}", joined(&libs)?),
        ];
        Ok(lines.join("\n") + "\n")
    }
}

/// pkg-config knows only `-L` and `-l`. Its users turn them into what Microsoft's linker takes.
fn flags_to_translate(line: &LinkLine) -> Vec<String> {
    let mut flags = Vec::new();
    for folder in &line.search_dirs {
        flags.push(format!("-L{}", folder.display()));
    }
    flags.extend(line.options.iter().cloned());
    for (library, word) in line.libraries.iter().zip(line.library_flags()) {
        if library.found_by_name {
            flags.push(format!("-l{}", library.name));
        } else {
            flags.push(word);
        }
    }
    for library in &line.system_libraries {
        match library {
            SystemLibrary::Flag(flag) => flags.push(flag.replacen("-L", "/L", 1)),
            other => flags.extend(other.flags(Platform::Unix)),
        }
    }
    flags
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
    let word = with_forward_slashes(word.as_ref());
    for letter in word.chars() {
        if " \t\"'\\#".contains(letter) {
            text.push('\\');
        }
        text.push(letter);
    }
    Ok(text)
}
