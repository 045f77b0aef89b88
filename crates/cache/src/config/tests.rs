use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use llvm_components_pipeline::Reuse;
use llvm_components_support::TOKEN_VARIABLE;
use tempfile::TempDir;

use super::token::ask_helper;
use super::*;
use crate::error::{Error, ErrorKind};

const SERVER: &str = "grpc://127.0.0.1:1";
const OTHER_SERVER: &str = "grpc://127.0.0.1:2";

/// A home folder with a configuration file.
struct Home(TempDir);

impl Home {
    fn new(configuration: &str) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write(".config/llvm-components/config.toml", configuration);
        home
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    fn helper(&self, script: &str) -> PathBuf {
        let path = self.write("bin/helper", &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    /// The variables are named without `LLVM_COMPONENTS_`.
    fn settings(&self, variables: &[(&str, &str)]) -> Result<Settings, Error> {
        let variable = |name: &str| match name {
            "HOME" => Some(self.0.path().into()),
            "PATH" => Some(self.0.path().join("bin").into()),
            _ => {
                let name = name.strip_prefix("LLVM_COMPONENTS_")?;
                let (_, value) = variables.iter().find(|(other, _)| *other == name)?;
                Some(value.into())
            }
        };
        Configuration::load(|_| None, variable)?.settings()
    }

    fn error(&self, variables: &[(&str, &str)]) -> String {
        self.settings(variables).err().unwrap().to_string()
    }

    fn remote(&self, variables: &[(&str, &str)]) -> Remote {
        self.settings(variables).unwrap().remote.unwrap()
    }

    fn headers(&self, variables: &[(&str, &str)]) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, value) in self.remote(variables).current_headers().unwrap() {
            lines.push(format!("{name}: {value}"));
        }
        lines
    }
}

#[test]
fn the_file_is_read_as_people_save_it() {
    let home = Home::new(
        "\u{feff}# mine\r\ncache = '~/kept'\r\ncache-size = \"20 GB\"\r\npure = [\r\n 'a.py',\r\n 'b',\r\n]\r\n\
         remote = 'unix:///run/cache'\r\nremote-jobs = 1_000\r\nremote-timeout = 2.5\r\n\
         remote-read-only = true\r\nremote-exec = false\r\nremote-ca = 'ca.pem'\r\n\
         [remote-platform]\r\ncores = 4",
    );
    let settings = home.settings(&[]).unwrap();
    assert_eq!(settings.folder, Some(home.0.path().join("kept")));
    assert_eq!(settings.size_limit, Some(20_000_000_000));
    assert_eq!(settings.vouched, ["a.py", "b"]);
    let remote = settings.remote.unwrap();
    assert_eq!(remote.jobs, 1000);
    assert_eq!(remote.timeout, Duration::from_millis(2500));
    assert!(remote.is_read_only && remote.policy.is_none());
    let beside = home.0.path().join(".config/llvm-components/ca.pem");
    assert_eq!(remote.authorities, Some(beside));
    assert_eq!(remote.platform, [("cores".into(), "4".into())]);
}

#[test]
fn a_mistake_in_the_file_has_its_line_and_a_next_step_and_no_token() {
    for (line, advice) in [
        ("cache_size = '1G'", "did you mean `cache-size`?"),
        ("LLVM_COMPONENTS_CACHE = '/a'", "did you mean `cache`?"),
        ("colour = 1", "the caching flags"),
        ("cache-size = 20", "with a unit"),
        ("cache = true", "the absolute path"),
        ("cache = '$HOME/a'", "the absolute path"),
        ("base-dir = '.'", "the absolute path"),
        ("cache = ['/a']", "cache = \"VALUE\""),
        ("[cache]", "no sections"),
        ("rebuild = true", "use --rebuild"),
        ("verify-cache = true", "use --verify-cache"),
        ("remote = 'localhost:1'", "grpc://HOST:PORT"),
        ("remote = 'grpc://me:s3cret@localhost:1'", "password"),
        ("remote-header = 'Bearer s3cret'", "NAME=VALUE"),
        ("remote-header = Bearer s3cret", "as in cache-size"),
        ("remote-exec = true", "needs a server"),
    ] {
        let error = Home::new(&format!("# mine\n{line}\n")).error(&[]);
        assert!(error.contains("config.toml:2: "), "{error}");
        assert!(error.contains(advice), "{error}");
        assert!(!error.contains("s3cret"), "{error}");
    }
}

#[test]
fn an_error_has_a_kind_and_a_place() {
    let error = Home::new("\ncolour = 1").settings(&[]).err().unwrap();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Setting, Some(2)));
    assert!(error.file().unwrap().ends_with("config.toml"));
}

#[test]
fn settings_that_contradict_each_other_are_refused() {
    let home = Home::new("");
    let both = home.error(&[("REBUILD", "1"), ("VERIFY_CACHE", "1")]);
    assert!(both.contains("exclude each other"));
    let nowhere = home.error(&[("VERIFY_CACHE", "1")]);
    assert!(nowhere.contains("needs a cache or a server"));
    let workers = home.error(&[("REMOTE_EXEC", "auto"), ("REMOTE_EXECUTOR", SERVER)]);
    assert!(workers.contains("only the workers"));

    let reuse = |variables| home.settings(variables).unwrap().reuse;
    assert_eq!(
        reuse(&[("REBUILD", "1"), ("VERIFY_CACHE", "0")]),
        Reuse::Rebuild
    );
    assert_eq!(
        reuse(&[("VERIFY_CACHE", "1"), ("CACHE", "/a")]),
        Reuse::Verify
    );
}

#[test]
fn a_token_file_is_read_anew_each_time() {
    let home = Home::new(&format!(
        "remote = '{SERVER}'\nremote-token-file = '~/token'"
    ));
    let remote = home.remote(&[]);
    let error = || remote.current_headers().unwrap_err().to_string();
    assert!(error().starts_with("cannot read"));
    for token in ["one", "two=="] {
        home.write("token", &format!("\u{feff}{token}\r\n"));
        let expected = [("authorization".into(), format!("Bearer {token}"))];
        assert_eq!(remote.current_headers().unwrap(), expected);
    }
    home.write("token", "user\ns3cret");
    assert!(error().contains("one word") && !error().contains("s3cret"));
}

#[test]
fn a_token_in_the_file_goes_only_to_the_server_beside_it() {
    let home = Home::new(&format!(
        "remote = '{SERVER}'\nremote-executor = 'grpc://127.0.0.1:3'\n\
         remote-token-file = '~/token'\nremote-header = ['x-key=k']"
    ));
    home.write("token", "t");
    let both = ["x-key: k", "authorization: Bearer t"];
    assert_eq!(home.headers(&[]), both);
    assert_eq!(home.headers(&[("REMOTE", SERVER)]), both);
    assert!(home.headers(&[("REMOTE", OTHER_SERVER)]).is_empty());
    assert!(
        home.headers(&[("REMOTE_EXECUTOR", OTHER_SERVER)])
            .is_empty()
    );
    assert!(home.remote(&[]).executor_url.is_some());
    assert!(
        home.remote(&[("REMOTE", OTHER_SERVER)])
            .executor_url
            .is_none()
    );

    let own = [("REMOTE_HEADER", "Authorization=Bearer u")];
    assert_eq!(home.headers(&own), ["Authorization: Bearer u"]);
    assert_eq!(Setting::Headers.variable(), TOKEN_VARIABLE);
}

#[test]
fn a_token_beside_no_server_goes_to_the_one_that_is_named() {
    let home = Home::new(&format!(
        "remote-header = 'x-key=k'\nremote-executor = '{OTHER_SERVER}'"
    ));
    assert_eq!(home.headers(&[("REMOTE", SERVER)]), ["x-key: k"]);
    assert!(home.remote(&[("REMOTE", SERVER)]).executor_url.is_some());
}

/// One test has all the scripts, since a file cannot be run while another test's child holds it open.
#[test]
fn a_credential_helper_is_asked_by_bazels_protocol() {
    let home = Home::new(&format!(
        "remote = '{SERVER}'\nremote-credential-helper = 'helper'"
    ));
    home.helper(
        r#"read request; echo "$1 $request" > asked
        echo '{"headers": {"Authorization": ["Bearer h"], "x": ["1", "2"]}, "expires": "soon"}'"#,
    );
    assert_eq!(
        home.headers(&[]),
        ["Authorization: Bearer h", "x: 1", "x: 2"]
    );
    let asked = fs::read_to_string(home.0.path().join("bin/asked")).unwrap();
    assert_eq!(asked, format!("get {{\"uri\":\"{SERVER}\"}}\n"));
    home.helper("echo {}");
    assert!(home.headers(&[]).is_empty());

    let error = |helper: &Path, limit| ask_helper(helper, SERVER, limit).unwrap_err().to_string();
    for (script, problem) in [
        ("echo s3cret; echo s3cret >&2; exit 3", "failed"),
        (r#"echo '{"headers": {"a": "s3cret"}}'"#, "JSON"),
    ] {
        let error = error(&home.helper(script), Duration::from_secs(60));
        assert!(error.contains(problem), "{error}");
        assert!(!error.contains("s3cret"), "{error}");
    }
    let stuck = error(&home.helper("exec sleep 60"), Duration::from_millis(100));
    assert!(stuck.contains("did not end within 0.1 seconds"));

    let relative = home.error(&[("REMOTE_CREDENTIAL_HELPER", "tools/helper")]);
    assert!(relative.contains("the absolute path"));
    let missing = home.remote(&[("REMOTE_CREDENTIAL_HELPER", "other")]);
    let missing = missing.current_headers().unwrap_err().to_string();
    assert!(missing.contains("not on PATH"));
}
