//! The start of each status line, as `NINJA_STATUS` lays it out.

use std::collections::VecDeque;
use std::time::Duration;

use crate::{Error, ErrorKind, Result};

const PLACEHOLDERS: &str = "%strufocpeEwWP";

/// How far a build is.
#[derive(Clone, Copy, Default)]
pub(super) struct Counts {
    pub started: usize,
    pub running: usize,
    pub finished: usize,
    pub total: usize,
    pub elapsed: Duration,
    /// `None` until a command has ended.
    pub remaining: Option<Duration>,
}

pub(super) struct StatusFormat {
    layout: String,
    /// When the last few commands ended. There is one for each job slot.
    ends: VecDeque<Duration>,
    jobs: usize,
}

impl StatusFormat {
    /// `layout` is that variable's value.
    pub fn new(layout: Option<&str>, jobs: usize) -> Result<Self> {
        let layout = layout.unwrap_or("[%f/%t] ").to_owned();
        let mut letters = layout.chars();
        while letters.any(|letter| letter == '%') {
            let letter = letters.next().unwrap_or(' ');
            if !PLACEHOLDERS.contains(letter) {
                let problem = format!("unknown placeholder '%{letter}' in $NINJA_STATUS");
                return Err(Error::new(ErrorKind::Usage, problem));
            }
        }
        Ok(Self {
            layout,
            ends: VecDeque::new(),
            jobs,
        })
    }

    pub fn note_end(&mut self, elapsed: Duration) {
        if self.ends.len() >= self.jobs.max(2) {
            self.ends.pop_front();
        }
        self.ends.push_back(elapsed);
    }

    pub fn text(&self, counts: &Counts) -> String {
        let mut text = String::new();
        let mut letters = self.layout.chars();
        while let Some(letter) = letters.next() {
            match letter {
                '%' => text += &self.value(letters.next().unwrap_or('%'), counts),
                letter => text.push(letter),
            }
        }
        text
    }

    fn value(&self, placeholder: char, counts: &Counts) -> String {
        let elapsed = counts.elapsed;
        let has_hours = elapsed.max(counts.remaining.unwrap_or_default()).as_secs() >= 3600;
        match (placeholder, counts.remaining) {
            ('s', _) => counts.started.to_string(),
            ('t', _) => counts.total.to_string(),
            ('r', _) => counts.running.to_string(),
            ('u', _) => counts.total.saturating_sub(counts.started).to_string(),
            ('f', _) => counts.finished.to_string(),
            ('p', _) => format!("{:3}%", 100 * counts.finished / counts.total.max(1)),
            ('o', _) => rate(counts.finished, elapsed),
            ('c', _) => match (self.ends.front(), self.ends.back()) {
                (Some(&first), Some(&last)) => rate(self.ends.len(), last - first),
                _ => "?".into(),
            },
            ('e', _) => format!("{:.3}", elapsed.as_secs_f64()),
            ('w', _) => clock(elapsed, has_hours),
            ('E', Some(remaining)) => format!("{:.3}", remaining.as_secs_f64()),
            ('W', Some(remaining)) => clock(remaining, has_hours),
            ('E' | 'W', None) => "?".into(),
            ('P', Some(remaining)) => format!(
                "{:3}%",
                100 * elapsed.as_nanos() / (elapsed + remaining).as_nanos().max(1)
            ),
            ('P', None) => "  0%".into(),
            _ => "%".into(),
        }
    }
}

fn rate(count: usize, time: Duration) -> String {
    if time.is_zero() {
        return "?".into();
    }
    format!("{:.1}", count as f64 / time.as_secs_f64())
}

fn clock(time: Duration, has_hours: bool) -> String {
    let seconds = time.as_secs();
    let (minutes, seconds) = (seconds / 60, seconds % 60);
    if has_hours {
        format!("{}:{:02}:{seconds:02}", minutes / 60, minutes % 60)
    } else {
        format!("{minutes:02}:{seconds:02}")
    }
}
