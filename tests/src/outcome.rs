//! What a program did, and checks on that.

use serde_json::Value;

/// What a program did.
#[derive(Debug)]
pub struct Outcome {
    /// The command line.
    pub command: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    /// What it printed.
    pub stdout: String,
    /// What it reported.
    pub stderr: String,
}

impl Outcome {
    /// The output of a run that must have succeeded, without its last newline.
    #[track_caller]
    pub fn success(&self) -> String {
        let Self {
            command,
            stdout,
            stderr,
            status,
        } = self;
        assert_eq!(*status, Some(0), "{command}\n{stdout}{stderr}");
        stdout.strip_suffix('\n').unwrap_or(stdout).to_owned()
    }

    /// That output as a shell would split it.
    #[track_caller]
    pub fn words(&self) -> Vec<String> {
        shlex::split(&self.success()).expect("quotes are balanced")
    }

    /// That output as JSON.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.success()).expect("the output is JSON")
    }

    /// The JSON events that a build printed, one to a line.
    pub fn events(&self) -> Vec<Value> {
        let parse = |line| serde_json::from_str(line).expect("a JSON event");
        self.stdout.lines().map(parse).collect()
    }

    /// The labels in the `started` events of a build that succeeded, sorted.
    #[track_caller]
    pub fn started(&self) -> Vec<String> {
        self.success();
        let mut labels = Vec::new();
        for event in self.events() {
            if event["event"] == "started" {
                labels.extend(event["label"].as_str().map(String::from));
            }
        }
        labels.sort();
        labels
    }

    /// Checks for one error, whose message has each of `parts`, and for no other output.
    #[track_caller]
    pub fn refusal(&self, parts: &[&str]) {
        let is_refused = matches!(self.status, Some(1 | 2));
        assert!(is_refused && self.stdout.is_empty(), "{self:#?}");
        assert_eq!(self.stderr.matches("error: ").count(), 1, "{}", self.stderr);
        assert_has(&self.stderr, parts);
    }
}

/// Checks that a text has each of `parts`.
#[track_caller]
pub fn assert_has(text: impl AsRef<str>, parts: &[&str]) {
    let text = text.as_ref();
    for part in parts {
        assert!(text.contains(part), "no `{part}` in: {text}");
    }
}
