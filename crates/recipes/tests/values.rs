//! Words and conditions, as a recipe's author sees them in a `write` step.

use llvm_components_recipes::pipeline::Step;
use llvm_components_recipes::resolver::Llvm;
use llvm_components_recipes::{Error, ErrorKind, Host, Project, Recipe};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The words of `value`, which is TOML, with these `[variables]`.
fn words(variables: &str, value: &str) -> Result<Vec<String>, Error> {
    let text = format!(
        "format = 1\n[variables]\n{variables}\n[library.a]\noutput = 'a'\n\
         steps = [{{ step = 'write', lines = {value} }}]"
    );
    let folder = tempfile::tempdir().unwrap();
    let host = Host::new(Llvm::release(19).unwrap(), &|_| None);
    let recipe = Recipe::parse(&text, "recipe.toml")?;
    let planned = Project::new(recipe, host, folder.path(), folder.path().join("out")).plan()?;
    let Step::Builtin(arguments) = &planned.plan.actions[0].steps[0] else {
        panic!("`write` is a built-in step");
    };
    Ok(arguments[2..].iter().map(|word| word.to_string()).collect())
}

/// JSON's strings and lists of strings are TOML too.
fn toml(value: &(impl serde::Serialize + ?Sized)) -> String {
    serde_json::to_string(value).unwrap()
}

/// A list that gives exactly these words.
fn literal(words: &[String]) -> String {
    let doubled = |word: &String| word.replace('{', "{{").replace('}', "}}");
    toml(&words.iter().map(doubled).collect::<Vec<_>>())
}

fn any_words() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec(r#"[a-c {}$;'"\\:é\n-]{0,6}"#, 0..4)
}

const NAMES: [&str; 3] = ["a", "b", "c"];

/// Each alternative says of each name whether it must be `x`, must be `y`, or does not matter.
type Alternatives = Vec<[Option<bool>; 3]>;

fn alternatives() -> impl Strategy<Value = Alternatives> {
    prop::collection::vec(any::<[Option<bool>; 3]>(), 0..3)
}

fn letter(is_x: bool) -> char {
    if is_x { 'x' } else { 'y' }
}

fn written(alternatives: &Alternatives) -> String {
    let mut tables = Vec::new();
    for wanted in alternatives {
        let mut tests = Vec::new();
        for (name, is_x) in NAMES.iter().zip(wanted) {
            tests.extend(is_x.map(|is_x| format!("{name} = '{}'", letter(is_x))));
        }
        tables.push(format!("{{ {} }}", tests.join(", ")));
    }
    format!("[{}]", tables.join(", "))
}

fn any_holds(alternatives: &Alternatives, values: [bool; 3]) -> bool {
    let agrees = |(wanted, value): (&Option<bool>, bool)| wanted.is_none_or(|is_x| is_x == value);
    let mut alternatives = alternatives.iter();
    alternatives.any(|wanted| wanted.iter().zip(values).all(agrees))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_word_stays_one_word_and_is_expanded_once(given in any_words()) {
        let variables = format!("one = {}\ntwo = '{{one}}'", literal(&given));
        prop_assert_eq!(words(&variables, "'{two}'").unwrap(), given);
    }

    #[test]
    fn two_lists_in_a_word_give_every_pair(left in any_words(), right in any_words()) {
        let mut pairs = Vec::new();
        for start in &left {
            pairs.extend(right.iter().map(|end| format!("{start}={end}")));
        }
        let variables = format!("left = {}\nright = {}", literal(&left), literal(&right));
        prop_assert_eq!(words(&variables, "'{left}={right}'").unwrap(), pairs);
    }

    #[test]
    fn a_condition_is_any_of_when_and_none_of_unless(
        values in any::<[bool; 3]>(),
        when in prop::option::of(alternatives()),
        unless in alternatives(),
    ) {
        let mut variables = String::new();
        for (name, is_x) in NAMES.iter().zip(values) {
            variables += &format!("{name} = '{}'\n", letter(is_x));
        }
        let mut choice = format!("{{ then = 'true', else = 'false', unless = {}", written(&unless));
        if let Some(when) = &when {
            choice += &format!(", when = {}", written(when));
        }
        let holds = when.is_none_or(|when| any_holds(&when, values)) && !any_holds(&unless, values);
        prop_assert_eq!(words(&variables, &(choice + " }")).unwrap(), [holds.to_string()]);
    }

    #[test]
    fn any_text_gives_words_or_an_error_on_its_line(text in "(\\{|\\}|:|a|b|stem|é){0,8}") {
        if let Err(error) = words("a = 'x'", &toml(&text)) {
            prop_assert_eq!((error.kind(), error.line()), (ErrorKind::Invalid, Some(6)));
        }
    }
}

#[test]
fn filters_apply_in_order() {
    let value = "['{a:stem:upper}', '{a:folder}', '{a:name:identifier}', '{a:cmake}']";
    let expected = ["B.C", "$x", "b_c_d", r#""\$x/b.c.d""#];
    assert_eq!(words("a = '$x/b.c.d'", value).unwrap(), expected);
}

#[test]
fn each_kind_of_test_matches() {
    for (test, holds) in [
        ("llvm.version = '>=19'", true),
        ("llvm.version = '<19'", false),
        ("llvm.targets = 'NVP*'", true),
        ("llvm.major = [18, 19]", true),
        ("empty = false", true),
        ("off = true", false),
        ("env.UNSET = true", false),
    ] {
        let choice = format!("{{ when.{test}, then = 'true', else = 'false' }}");
        let given = words("empty = []\noff = false", &choice).unwrap();
        assert_eq!(given, [holds.to_string()], "{test}");
    }
}

#[test]
fn a_followed_file_without_quotes_is_refused() {
    let text = "format = 1\nlibrary.a.output = 'a'\nfollows.CMakeLists.txt = []";
    let error = Recipe::parse(text, "recipe.toml").unwrap_err();
    assert_eq!(
        error.to_string(),
        "recipe.toml:3: put the file's whole path in quotes"
    );
}
