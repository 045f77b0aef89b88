//! The steps that need no program, so that a cross build compiles no tool for the host.

mod amalgamate;
mod embed;
mod ir;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use llvm_components_pipeline::{BuiltinSteps, Runner, Word};

pub(crate) use embed::FORMS as EMBED_FORMS;

const FINGERPRINT: u64 = BuiltinSteps::fingerprint(&[
    include_str!("mod.rs"),
    include_str!("amalgamate.rs"),
    include_str!("embed.rs"),
    include_str!("ir.rs"),
]);

static VERSION: LazyLock<String> = LazyLock::new(|| format!("{FINGERPRINT:016x}"));

/// The steps, as a plan carries them.
pub(crate) fn steps() -> BuiltinSteps {
    let mut steps = BuiltinSteps::new(|words, root| Builtins.builtin(words, root), &VERSION);
    // Take this out as soon as any step gives other bytes than it did in that release.
    steps.same_as = &["0.1.0"];
    steps
}

/// A runner for a recipe's plan. The plan has these steps already, so this is only for a runner of
/// your own to pass built-in steps to.
#[derive(Clone, Copy, Debug, Default)]
pub struct Builtins;

impl Runner for Builtins {
    fn builtin(&self, arguments: &[Word], root: &Path) -> Result<(), String> {
        let words: Vec<&str> = arguments.iter().map(|word| &**word).collect();
        run(&words, root).map_err(|cause| cause.to_string())
    }

    fn builtin_version(&self) -> &str {
        &VERSION
    }
}

fn run(words: &[&str], root: &Path) -> io::Result<()> {
    let at = |path: &str| root.join(path);
    match *words {
        ["folder-for", file] => fs::create_dir_all(at(file).parent().unwrap_or(root)),
        ["remove", file] => fs::remove_file(at(file)),
        ["copy", from, to] => replace(&at(to), |partial| fs::copy(at(from), partial).map(drop)),
        ["alias", target, link] => replace(&at(link), |partial| {
            make_link(&seen_from(link, target), partial)
        }),
        ["write", file, ref lines @ ..] => write(&at(file), |out| {
            lines.iter().try_for_each(|line| writeln!(out, "{line}"))
        }),
        ["template", from, to, ref values @ ..] => {
            write(&at(to), |out| fill(&at(from), values, out))
        }
        ["prepare", file] => write(&at(file), |out| ir::prepare(&at(file), out)),
        ["check", text, library, passed] => {
            ir::check(&at(text), library).and_then(|()| fs::write(at(passed), ""))
        }
        ["embed", form, symbol, from, to] => write(&at(to), |out| {
            embed::embed(form, symbol, &at(from), &seen_from(to, from), out)
        }),
        ["index", symbol, file, ref entries @ ..] => {
            write(&at(file), |out| embed::index(symbol, file, entries, out))
        }
        [
            "amalgamate",
            file,
            depfile,
            guard,
            licence,
            ref headers @ ..,
        ] => {
            let (licence, headers) = (
                Some(at(licence)).filter(|_| !licence.is_empty()),
                headers.iter().map(|header| at(header)),
            );
            write(&at(file), |out| {
                amalgamate::amalgamate(headers.collect(), licence, guard, &at(depfile), out)
            })
        }
        _ => Err(io::Error::other(format!(
            "no built-in step takes {words:?}"
        ))),
    }
}

/// Makes a file under another name and then renames it, so that it is complete or absent.
pub(crate) fn replace(path: &Path, make: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let partial = path.with_file_name(format!(
        ".partial.{}",
        path.file_name().unwrap_or_default().display()
    ));
    _ = fs::remove_file(&partial);
    make(&partial)
        .and_then(|()| fs::rename(&partial, path))
        .inspect_err(|_| _ = fs::remove_file(&partial))
}

fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    replace(path, |partial| {
        let mut out = BufWriter::new(File::create(partial)?);
        fill(&mut out).and_then(|()| out.flush())
    })
}

#[cfg(unix)]
pub(crate) fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(not(unix))]
pub(crate) fn make_link(target: &Path, link: &Path) -> io::Result<()> {
    fs::copy(link.with_file_name("").join(target), link).map(drop)
}

/// `target` as a path from the folder of `file`, where both start from one folder unless `target` is absolute.
fn seen_from(file: &str, target: &str) -> PathBuf {
    let folder = Path::new(file).parent().unwrap_or(Path::new(""));
    let common = folder
        .ancestors()
        .enumerate()
        .find_map(|(ups, top)| Some((ups, Path::new(target).strip_prefix(top).ok()?)));
    common.map_or(target.into(), |(ups, rest)| {
        Path::new(&"../".repeat(ups)).join(rest)
    })
}

fn read_text(path: &Path) -> io::Result<String> {
    let text = fs::read_to_string(path)
        .map_err(|cause| io::Error::other(format!("cannot read {}: {cause}", path.display())))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// Replaces each `@NAME@`, as CMake's `configure_file` does with `@ONLY`. `values` has names and values in turn.
fn fill(template: &Path, values: &[&str], out: &mut dyn Write) -> io::Result<()> {
    for (line, number) in read_text(template)?.lines().zip(1..) {
        let mut rest = line;
        while let Some((before, after)) = rest.split_once('@') {
            let is_name = |name: &str| {
                !name.is_empty()
                    && name
                        .chars()
                        .all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
            };
            let (value, after) = match after.split_once('@').filter(|(name, _)| is_name(name)) {
                Some((name, after)) => {
                    let unknown = || {
                        io::Error::other(format!(
                            "{}:{number}: `@{name}@` has no value; add it to the step's `values`",
                            template.display()
                        ))
                    };
                    (
                        values
                            .chunks_exact(2)
                            .find(|pair| pair[0] == name)
                            .ok_or_else(unknown)?[1],
                        after,
                    )
                }
                None => ("@", after),
            };
            write!(out, "{before}{value}")?;
            rest = after;
        }
        writeln!(out, "{rest}")?;
    }
    Ok(())
}
