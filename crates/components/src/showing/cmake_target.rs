//! A link line as a pkg-config file or a CMake target.

use std::path::Path;

use crate::{Error, ErrorKind, LinkLine, Llvm, Platform, Result, SystemLibrary};

impl Llvm {
    /// A pkg-config file for `line`. `Cflags` suits C and C++; the variable `cxxflags` has what C++ needs besides.
    pub fn pkg_config(&self, line: &LinkLine, name: &str) -> Result<String> {
        check_name(name)?;
        let installation = self.installation()?;
        let c_flags = self.c_flags()?;
        let mut cxx_flags = self.cxx_flags()?;
        cxx_flags.retain(|flag| !c_flags.contains(flag));
        let mut libs = line.flags();
        libs.extend(
            self.cxx_runtime(line)
                .iter()
                .flat_map(|library| library.flags(line.platform)),
        );
        let prefix = pkg_config_words(&[text(installation.prefix())])?;
        let [cxx_flags, c_flags, libs] =
            [cxx_flags, c_flags, libs].map(|words| pkg_config_words(&words));
        Ok(format!(
            "# Made by llvm-components.\nprefix={prefix}\ncxxflags={}\n\n\
             Name: {name}\nDescription: LLVM components, linked {}\nVersion: {}\nCflags: {}\nLibs: {}\n",
            cxx_flags?,
            line.linkage,
            self.version(),
            c_flags?,
            libs?
        ))
    }

    /// CMake code that defines the `INTERFACE` target `name`, which links `line`. It needs CMake 3.13.
    pub fn cmake_target(&self, line: &LinkLine, name: &str) -> Result<String> {
        check_name(name)?;
        let settings = self.settings();
        let mut code = format!(
            "# Made by llvm-components from LLVM {}.\n",
            settings.version
        );
        code += &format!("if(NOT TARGET {name})\n  add_library({name} INTERFACE IMPORTED)\n");
        let mut set = |property: &str, items: Vec<String>| {
            if !items.is_empty() {
                let items: String = items
                    .iter()
                    .map(|item| format!("\n    {}", cmake_item(item)))
                    .collect();
                code += &format!(
                    "  set_property(TARGET {name} PROPERTY INTERFACE_{property}{items})\n"
                );
            }
        };
        let files = line
            .libraries
            .iter()
            .filter_map(|library| library.path.as_deref().map(text));
        let system = line
            .system_libraries
            .iter()
            .cloned()
            .chain(self.cxx_runtime(line))
            .map(|library| match library {
                SystemLibrary::Name(name) => name,
                other => other.flags(line.platform).join(" "),
            });
        set(
            "INCLUDE_DIRECTORIES",
            self.installation()?
                .include_dirs()
                .iter()
                .map(|folder| text(folder))
                .collect(),
        );
        set("COMPILE_OPTIONS", settings.definitions.clone());
        set(
            "LINK_DIRECTORIES",
            line.search_dirs.iter().map(|folder| text(folder)).collect(),
        );
        set("LINK_LIBRARIES", files.chain(system).collect());

        code += "  if(CMAKE_CXX_COMPILER_LOADED)\n";
        code += &format!(
            "    target_compile_features({name} INTERFACE cxx_std_{})\n",
            self.cxx_standard()
        );
        if !settings.rtti {
            let flag = if line.platform == Platform::Msvc {
                "/GR-"
            } else {
                "-fno-rtti"
            };
            code += &format!(
                "    target_compile_options({name} INTERFACE $<$<COMPILE_LANGUAGE:CXX>:{flag}>)\n"
            );
        }
        Ok(code + "  endif()\nendif()\n")
    }
}

fn text(path: &Path) -> String {
    path.display().to_string()
}

fn check_name(name: &str) -> Result<()> {
    if name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|letter| letter.is_ascii_alphanumeric() || "_.+-:".contains(letter))
    {
        return Ok(());
    }
    Err(Error::new(
        ErrorKind::Malformed,
        format!("{name:?} cannot name a package; use letters, digits and `_.+-:`"),
    ))
}

fn pkg_config_words(words: &[String]) -> Result<String> {
    let escaped = words.iter().map(|word| {
        if word.contains("${") || word.contains(['\n', '\r']) {
            return Err(Error::new(
                ErrorKind::Malformed,
                format!("pkg-config has no way to write {word:?}; move it"),
            ));
        }
        let escape = |letter: char| {
            " \t\"'\\#"
                .contains(letter)
                .then_some('\\')
                .into_iter()
                .chain([letter])
        };
        Ok(word.chars().flat_map(escape).collect::<String>())
    });
    Ok(escaped.collect::<Result<Vec<_>>>()?.join(" "))
}

/// One item of a property, in which neither a variable nor a generator expression is evaluated.
fn cmake_item(item: &str) -> String {
    let item = item.replace("$<", "$<1:$><");
    format!(
        "\"{}\"",
        item.replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('$', r"\$")
    )
}
