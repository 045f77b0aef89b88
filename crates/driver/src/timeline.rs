//! A build's timeline, in the format of chrome://tracing and Perfetto.

use std::io;
use std::path::Path;
use std::time::Duration;

use llvm_components_pipeline::Event;
use serde_json::Value;

/// When each action ran, and in which job slot.
#[derive(Debug, Default)]
pub struct Timeline {
    /// Each is a JSON object.
    spans: Vec<String>,
}

impl Timeline {
    /// Adds the span of an action that has ended, `elapsed` after the build began.
    pub fn add(&mut self, event: &Event, elapsed: Duration) {
        let Event::Finished {
            action,
            duration,
            slot,
            ..
        } = *event
        else {
            return;
        };
        let name = Value::from(&*action.label);
        let start = elapsed.saturating_sub(duration).as_micros();
        let length = duration.as_micros();
        // `X` is a span with both a start and a length.
        self.spans.push(format!(
            r#"{{"name":{name},"ph":"X","ts":{start},"dur":{length},"pid":0,"tid":{slot}}}"#
        ));
    }

    /// Writes it as JSON.
    pub fn write(&self, file: &Path) -> io::Result<()> {
        let spans = self.spans.join(",");
        std::fs::write(file, format!(r#"{{"traceEvents":[{spans}]}}"#))
    }
}
