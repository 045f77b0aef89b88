//! What a build with a cache reported.

use std::collections::BTreeMap;

use crate::{Outcome, Tree};

/// The events of a build with `--format json`, summed up.
pub struct Report {
    /// How many actions ran, here or on a worker.
    pub ran: u64,
    /// How many were restored from a cache.
    pub cached: u64,
    /// How many ran on a worker.
    pub remote: u64,
    /// Why each label missed, or came back from a worker.
    pub why: BTreeMap<String, String>,
    /// What the commands printed.
    pub printed: String,
    /// The lines of standard error.
    pub warnings: Vec<String>,
}

impl Report {
    /// That of a build which must have succeeded.
    #[track_caller]
    pub fn of(outcome: &Outcome) -> Self {
        outcome.success();
        let events = outcome.events();
        let count = |name: &str| events.last().unwrap()[name].as_u64().unwrap();
        let mut report = Self {
            ran: count("ran"),
            cached: count("cached"),
            remote: count("remote"),
            why: BTreeMap::new(),
            printed: String::new(),
            warnings: outcome.stderr.lines().map(String::from).collect(),
        };
        for event in &events {
            report.printed += event["output"].as_str().unwrap_or_default();
            let is_returned = event["event"] == "returned";
            if let Some(why) = event[if is_returned { "reason" } else { "miss" }].as_str() {
                let label = event["label"].as_str().unwrap();
                report.why.insert(label.into(), why.into());
            }
        }
        report
    }

    /// Checks that some action's reason has these words.
    #[track_caller]
    pub fn says(&self, part: &str) {
        let is_said = self.why.values().any(|why| why.contains(part));
        assert!(is_said, "no `{part}` in {:#?}", self.why);
    }

    /// Checks that there is one warning, and that it has these words.
    #[track_caller]
    pub fn warns_once(&self, part: &str) {
        let is_alone = matches!(&self.warnings[..], [one] if one.contains(part));
        assert!(is_alone, "{:#?}", self.warnings);
    }
}

impl Tree {
    /// Builds its recipe.
    #[track_caller]
    pub fn report(&self, arguments: &str) -> Report {
        Report::of(&self.run(&format!("build --format json {arguments}")))
    }
}
