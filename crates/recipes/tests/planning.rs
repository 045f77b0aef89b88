//! What a caller of the crate gets: plans, compile commands, and errors with a kind and a place.

use std::error::Error as _;
use std::fs;
use std::path::Path;

use llvm_components_recipes::pipeline::Executor;
use llvm_components_recipes::resolver::{Llvm, Search};
use llvm_components_recipes::{Error, ErrorKind, Host, Planned, Project, Recipe, clean, devices};

fn project(tree: &Path, llvm: Llvm, text: &str) -> Result<Project<'static>, Error> {
    let recipe = Recipe::parse(text, "recipe.toml")?;
    Ok(Project::new(
        recipe,
        Host::new(llvm, &|_| None),
        tree,
        tree.join("out"),
    ))
}

/// Plans with a catalog, which has no tools.
fn plan(tree: &Path, libraries: &str) -> Result<Planned, Error> {
    let text = format!("format = 1\n{libraries}");
    project(tree, Llvm::release(19).unwrap(), &text)?.plan()
}

#[test]
fn each_error_has_its_kind_and_its_line() {
    let tree = tempfile::tempdir().unwrap();
    fs::write(tree.path().join("a.c"), "").unwrap();
    let library = |keys: &str| format!("[library.a]\noutput = 'a'\n{keys}");
    for (text, kind, line) in [
        ("[library".into(), ErrorKind::Syntax, 2),
        ("extends = 'absent.toml'".into(), ErrorKind::Io, 2),
        (library("step = []"), ErrorKind::Invalid, 4),
        (library("sources = '{library.a}'"), ErrorKind::Invalid, 4),
        (library("sources = 'b.c'"), ErrorKind::MissingSource, 4),
        (
            library("sources = 'a.c'\nsteps = 'compile'"),
            ErrorKind::MissingTool,
            5,
        ),
        (library("components = 'nosuch'"), ErrorKind::Llvm, 4),
    ] {
        let error = plan(tree.path(), &text).unwrap_err();
        let found = (error.kind(), error.file(), error.line());
        assert_eq!(
            found,
            (kind, Some(Path::new("recipe.toml")), Some(line)),
            "{error}"
        );
    }
    let later = Recipe::parse("format = 2", "recipe.toml").unwrap_err();
    assert_eq!(later.kind(), ErrorKind::UnsupportedFormat);
}

#[test]
fn an_error_in_a_list_names_the_list() {
    let tree = tempfile::tempdir().unwrap();
    fs::create_dir(tree.path().join("generic")).unwrap();
    fs::write(
        tree.path().join("generic/SOURCES"),
        "# A comment.\ngone.c\n",
    )
    .unwrap();
    let error = plan(tree.path(), "[library.a]\noutput = 'a'\nlayers = 'generic'").unwrap_err();
    assert_eq!(
        (error.kind(), error.line()),
        (ErrorKind::MissingSource, Some(2))
    );
    assert!(error.file().unwrap().ends_with("generic/SOURCES"));
}

#[test]
fn a_bad_option_or_device_is_told_apart() {
    let text = "format = 1\noptions.fast = false\ntargets.amdgcn--.devices = 'tahiti'
        library.a = { output = 'a', steps = [{ step = 'write', lines = [] }] }";
    let mut project = project(Path::new("."), Llvm::release(19).unwrap(), text).unwrap();
    let error = project.recipe.set("fast", "maybe").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadOption);

    project.devices = vec!["tahitti".into()];
    let error = project.selection().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::BadSelection);
    let source = error.source().unwrap().downcast_ref::<devices::Error>();
    assert_eq!(source.unwrap().kind(), devices::ErrorKind::UnknownDevice);
}

#[test]
fn libraries_keep_their_written_order_after_those_that_they_need() {
    let tree = tempfile::tempdir().unwrap();
    let mut text = String::new();
    for (name, needs) in [
        ("a", "'{library.d}', '{library.c}'"),
        ("b", ""),
        ("c", ""),
        ("d", ""),
    ] {
        let steps = format!("[{{ step = 'write', lines = [{needs}] }}]");
        text += &format!("library.{name} = {{ output = '{name}', steps = {steps} }}\n");
    }
    let products = plan(tree.path(), &text).unwrap().products;
    let order: Vec<&str> = products.iter().map(|product| &*product.path).collect();
    assert_eq!(order, ["d", "c", "a", "b"]);
}

#[test]
fn a_plan_runs_by_default_and_lists_only_its_compiles() {
    let tree = tempfile::tempdir().unwrap();
    fs::write(tree.path().join("a.c"), "int a(void) { return 1; }").unwrap();
    let text = "format = 1
        library.a = { sources = 'a.c', steps = ['compile', 'prepare'], output = 'a.bc' }";
    let llvm = Search::new(|_| None)
        .find()
        .expect("scripts/test installs an LLVM");
    let planned = project(tree.path(), llvm, text).unwrap().plan().unwrap();
    assert_eq!(
        Executor::new().run(&planned.plan, &mut |_| {}).unwrap().ran,
        2
    );

    planned.write_compile_commands().unwrap();
    let file = planned.compile_commands_file();
    let entries: Vec<serde_json::Value> =
        serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(entries.len(), 1);
    assert_eq!(entries[0]["output"], "obj/a/a.c.bc");
    clean(&planned.plan.root, None).unwrap();
    assert!(!file.exists());
}
