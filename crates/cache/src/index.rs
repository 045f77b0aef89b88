//! What is kept under the key of a command: the way to its results.

use serde::{Deserialize, Serialize};

use crate::key::Key;
use crate::reading::Reading;
use crate::seal::{opened, sealed};

/// A lookup tries each in turn. Runs that depend on the same things share one, whatever is in those.
const MAX_READINGS: usize = 8;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Index {
    /// The latest comes first.
    pub readings: Vec<Reading>,
    /// Why the result of the latest run was not kept.
    pub refusal: Option<String>,
}

/// What one run adds to an index.
#[derive(Clone)]
pub(crate) enum Note {
    Kept(Reading),
    Refused(String),
    /// The index is to have nothing but this note.
    Alone(Box<Note>),
}

impl Index {
    /// `None` if it is damaged.
    pub fn decode(key: Key, bytes: &[u8]) -> Option<Self> {
        let mut index: Self = postcard::from_bytes(&opened(key, bytes)?).ok()?;
        index.readings.truncate(MAX_READINGS);
        Some(index)
    }

    /// The bytes of this index with a note added. `None` if it says so already.
    pub fn encode_with(mut self, key: Key, note: &Note) -> Option<Vec<u8>> {
        match note {
            Note::Kept(reading) => {
                if self.refusal.is_none() && self.readings.first() == Some(reading) {
                    return None;
                }
                self.refusal = None;
                self.readings.retain(|other| !other.leads_where(reading));
                self.readings.insert(0, reading.clone());
                self.readings.truncate(MAX_READINGS);
            }
            Note::Alone(note) => return Self::default().encode_with(key, note),
            Note::Refused(why) if self.refusal.as_ref() == Some(why) => return None,
            Note::Refused(why) => self.refusal = Some(why.clone()),
        }
        Some(sealed(key, &[&postcard::to_allocvec(&self).ok()?]))
    }
}
