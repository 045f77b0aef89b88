//! Each row changes one thing about an action that is up to date, and gives the verdict.

use super::DirtyReason;
use super::rules::{CurrentState, Verdict, dirty_check};
use crate::db::{DepfileRecord, Observed, Record, State, Status, Version};
use crate::fs::{Content, Digest, Time};
use crate::scan::{ProducerKind, ScannedFile, Touch};
use crate::{Action, Command, Tracking, Trust};

const RAN: Time = Time(10);
const LATER: Time = Time(20);

/// `cc` has made `out` from `in` and `header`.
struct Case {
    action: Action,
    record: Option<Record>,
    now: CurrentState,
    state: State,
}

/// Its name, the change, and the verdict as `--explain` would give it.
type Row = (&'static str, fn(&mut Case), &'static str);

impl Case {
    fn hermetic() -> Self {
        let mut state = State::default();
        let [input, header, output] = ["in", "header", "out"].map(|path| {
            let file = state.paths.id(path);
            let content = Content::Bytes(Digest::of(path.as_bytes()));
            let mut scanned = ScannedFile {
                file,
                content,
                modified: Some(RAN),
                producer: ProducerKind::Source,
                touches: Default::default(),
            };
            scanned.touches.latest = Some(Touch { time: RAN, file });
            (scanned, state.version_id(Version { file, content }))
        });
        let record = Record {
            status: Status::Finished,
            inputs: vec![input.1].into(),
            outputs: vec![output.1].into(),
            from_depfile: Some(Box::new(DepfileRecord {
                headers: vec![header.1].into(),
                ..DepfileRecord::default()
            })),
            as_of: RAN,
            outputs_modified: RAN,
            observed: Some(Observed {
                deps: state.dep_list_id(&[]),
                why_not_hermetic: None,
            }),
            ..Record::default()
        };
        let now = CurrentState {
            observes: true,
            inputs: vec![input.0],
            headers: vec![header.0],
            outputs: vec![output.0],
            ..CurrentState::default()
        };
        let mut action = Action::new(["in"], ["out"]).then(Command::new(["cc"]));
        action.tracking = Tracking::Effects;
        Self {
            action,
            record: Some(record),
            now,
            state,
        }
    }

    fn record(&mut self) -> &mut Record {
        self.record.as_mut().unwrap()
    }

    fn input(&mut self) -> &mut ScannedFile {
        &mut self.now.inputs[0]
    }

    fn header(&mut self) -> &mut ScannedFile {
        &mut self.now.headers[0]
    }

    fn output(&mut self) -> &mut ScannedFile {
        &mut self.now.outputs[0]
    }

    fn verdict(&self) -> String {
        match dirty_check(&self.action, self.record.as_ref(), &self.now, &self.state) {
            Verdict::Clean => "clean".into(),
            Verdict::CleanButTouched(touch) => {
                format!("propagates {}", self.state.paths.text(touch.file))
            }
            Verdict::Dirty(reason) => reason.to_string(),
        }
    }
}

fn touch(file: &mut ScannedFile) {
    file.modified = Some(LATER);
    file.touches.latest = Some(Touch {
        time: LATER,
        file: file.file,
    });
}

fn edit(file: &mut ScannedFile) {
    file.content = Content::Bytes(Digest::of(b"edited"));
}

fn remove(file: &mut ScannedFile) {
    file.content = Content::Absent;
}

fn check(set_up: fn(&mut Case), rows: &[Row]) {
    for (name, change, expected) in rows {
        let mut case = Case::hermetic();
        set_up(&mut case);
        change(&mut case);
        assert_eq!(case.verdict(), *expected, "{name}");
    }
}

#[test]
#[rustfmt::skip]
fn a_hermetic_action_goes_by_content() {
    const NEW: &str = "it has no finished run on record";
    check(|_| {}, &[
        ("nothing", |_| {}, "clean"),
        ("no record", |case| case.record = None, NEW),
        ("a failed run", |case| case.record().status = Status::Unfinished, NEW),
        ("a removed output", |case| remove(case.output()), "out is missing"),
        ("fewer inputs", |case| case.now.inputs.clear(), "its list of files changed"),
        ("a flag", |case| case.now.signature.steps = Digest::UNKNOWN, "its command changed"),
        ("a variable", |case| case.now.signature.environment = Digest::UNKNOWN, "its environment changed"),
        ("an edited input", |case| edit(case.input()), "in changed"),
        ("a removed header", |case| remove(case.header()), "header changed"),
        ("a tool", |case| case.now.changed_tool = Some(DirtyReason::Changed("cc".into())), "cc changed"),
        ("a traced file", |case| case.now.changed_dep = Some(DirtyReason::Vanished("x".into())), "x is gone"),
        ("an edited output", |case| edit(case.output()), "out was changed by something else"),
        ("a touched input", |case| touch(case.input()), "propagates in"),
        ("a touched header", |case| touch(case.header()), "propagates header"),
        ("a touched output", |case| touch(case.output()), "clean"),
        ("another session", |case| case.now.is_other_session = true, "clean"),
    ]);
}

#[test]
#[rustfmt::skip]
fn some_touches_count_even_for_a_hermetic_action() {
    check(|case| touch(case.input()), &[
        ("another session", |case| case.now.is_other_session = true, "in was touched"),
        ("a copy's mode", |case| case.now.has_copy_with_other_mode = true, "in was touched"),
        ("a phony input", |case| case.input().touches.forced = case.input().touches.latest, "in was touched"),
        ("no observing", |case| case.now.observes = false,
            "in was touched, and its last run was not hermetic: it was not observed"),
    ]);
}

#[test]
#[rustfmt::skip]
fn every_touch_counts_after_a_run_that_was_not_hermetic() {
    let read_the_clock = |case: &mut Case| {
        let why = case.state.paths.id("clock");
        case.record().observed.as_mut().unwrap().why_not_hermetic = Some(why);
    };
    check(read_the_clock, &[
        ("nothing", |_| {}, "clean"),
        ("an input", |case| touch(case.input()), "in was touched, and its last run was not hermetic: clock"),
        ("a header", |case| touch(case.header()), "header was touched, and its last run was not hermetic: clock"),
        ("an output", |case| touch(case.output()), "out was touched, and its last run was not hermetic: clock"),
    ]);
}

#[test]
#[rustfmt::skip]
fn an_unobserved_step_is_trusted_but_for_stamps_and_aliases() {
    const TOUCHED: &str = "in was touched, and its last run was not hermetic: it was not observed";
    let unobserved = |case: &mut Case| {
        case.action.tracking = Tracking::Content;
        case.record().observed = None;
        touch(case.input());
    };
    check(unobserved, &[
        ("a source", |_| {}, "propagates in"),
        ("a stamp", |case| case.input().producer = ProducerKind::Effects, TOUCHED),
        ("an alias", |case| case.input().producer = ProducerKind::Alias, TOUCHED),
        ("no trust", |case| case.action.trust = Trust::Observed, TOUCHED),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_generator_goes_by_times() {
    check(|case| case.action.tracking = Tracking::Timestamps, &[
        ("no record", |case| case.record = None, "clean"),
        ("a failed run", |case| case.record().status = Status::Unfinished, "it has no finished run on record"),
        ("an edit that keeps the time", |case| edit(case.input()), "clean"),
        ("a touched input", |case| touch(case.input()), "in changed"),
        ("a removed header", |case| remove(case.header()), "header is gone"),
        ("a removed output", |case| remove(case.output()), "out is missing"),
        ("a failure under Ninja", |case| case.now.logged_as_of = Some(Time(5)), "in changed"),
    ]);
}
