//! Finds an action's result, first in the folder and then on the server.

use std::sync::Arc;

use llvm_components_pipeline::{Dependency, Footprint, Made, Output, Request};
use tokio::sync::oneshot;

use crate::background::on_disk;
use crate::cache::Stores;
use crate::entry;
use crate::fitness::{makes_link, why_files_are_unfit};
use crate::index::{Index, Note};
use crate::key::Key;
use crate::reading::Reading;
use crate::roots::Roots;

pub(crate) const ENDED: &str = "the build has ended";

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Folder,
    Server,
}

/// How one try ended.
enum Attempt {
    Delivered,
    Absent,
    /// Nothing else is worth trying.
    Failed(String),
}

/// `None` if the build has ended.
pub(crate) async fn inspect(request: &Request, dependencies: Vec<Dependency>) -> Option<Footprint> {
    let (reply, footprint) = oneshot::channel();
    request.inspect(dependencies, |footprint| _ = reply.send(footprint));
    footprint.await.ok()
}

impl Stores {
    pub async fn look_up(self: Arc<Self>, request: Arc<Request>) {
        let command = Key::of_command(request.task());
        let mut miss = None;
        let mut is_refused = false;
        for place in [Place::Folder, Place::Server] {
            let index = self.index_at(place, command).await;
            is_refused |= index.refusal.is_some();
            miss = miss.or(index.refusal);
            for kept in &index.readings {
                let latest = &index.readings[0];
                match self
                    .try_reading(place, command, [kept, latest], &request, &mut miss)
                    .await
                {
                    Attempt::Delivered => return,
                    Attempt::Absent => {}
                    Attempt::Failed(why) => return request.decline(why),
                }
            }
        }
        let why = miss.unwrap_or("the cache has not seen this command".into());
        // What was refused once would most likely come back from a worker undone.
        if !is_refused
            && self
                .shared
                .as_ref()
                .is_some_and(|shared| shared.could_run(request.task()))
        {
            request.decline_for_now(why);
        } else {
            request.decline(why);
        }
    }

    async fn index_at(self: &Arc<Self>, place: Place, command: Key) -> Index {
        match (place, &self.shared) {
            (Place::Folder, _) if self.folder.is_some() => {
                let stores = self.clone();
                on_disk(move || stores.local_index(command)).await
            }
            (Place::Server, Some(shared)) => shared.index(command).await,
            _ => Index::default(),
        }
    }

    /// Looks for the result of a run that depends on the same things as a `kept` one, as they are now.
    /// `latest` is the first of its index.
    async fn try_reading(
        self: &Arc<Self>,
        place: Place,
        command: Key,
        [kept, latest]: [&Reading; 2],
        request: &Arc<Request>,
        miss: &mut Option<String>,
    ) -> Attempt {
        if kept.ties.to_image && self.image().is_empty() {
            miss.get_or_insert("the kept run had the tools of a worker's image".into());
            return Attempt::Absent;
        }
        let Some(footprint) = inspect(request, kept.dependencies()).await else {
            return Attempt::Failed(ENDED.into());
        };
        let stores = self.clone();
        let asking = request.clone();
        let ties = kept.ties.clone();
        let reading = on_disk(move || {
            let task = asking.task();
            if let Some(why) = why_files_are_unfit(task, &footprint) {
                return Err(why);
            }
            Ok(Reading::new(task, &footprint, &ties, stores.image()))
        });
        let reading = match reading.await {
            Ok(reading) => reading,
            Err(why) => {
                miss.get_or_insert(why);
                return Attempt::Absent;
            }
        };
        let attempt = match place {
            Place::Folder => {
                self.deliver_from_folder(command, &reading, latest, request)
                    .await
            }
            Place::Server => self.deliver_from_server(command, &reading, request).await,
        };
        if matches!(attempt, Attempt::Absent) && miss.is_none() {
            *miss = Some(reading.difference_from(kept));
        }
        attempt
    }

    async fn deliver_from_folder(
        self: &Arc<Self>,
        command: Key,
        reading: &Reading,
        latest: &Reading,
        request: &Arc<Request>,
    ) -> Attempt {
        let key = reading.key(command);
        // The next miss is then explained against what the folder has now.
        let mut note = None;
        if reading != latest {
            note = Some(Note::Kept(reading.clone()));
        }
        let stores = self.clone();
        let request = request.clone();
        on_disk(move || {
            let Some(bytes) = stores.read_local(key) else {
                return Attempt::Absent;
            };
            let Some(made) = entry::decode(key, &bytes, &Roots::of(request.task())) else {
                stores.discard_damaged(key);
                return Attempt::Absent;
            };
            if let Some(note) = &note {
                stores.note_in_folder(command, note);
            }
            deliver(&made, &request)
        })
        .await
    }

    async fn deliver_from_server(
        self: &Arc<Self>,
        command: Key,
        reading: &Reading,
        request: &Arc<Request>,
    ) -> Attempt {
        let key = reading.key(command);
        let Some(shared) = &self.shared else {
            return Attempt::Absent;
        };
        let Some(bytes) = shared.get(key).await else {
            return Attempt::Absent;
        };
        let stores = self.clone();
        let request = request.clone();
        let note = Note::Kept(reading.clone());
        let attempt = on_disk(move || {
            let made = entry::decode(key, &bytes, &Roots::of(request.task()))?;
            // The build may end as soon as it has its answer, so the copy comes first.
            stores.write_local(key, &bytes);
            stores.note_in_folder(command, &note);
            Some(deliver(&made, &request))
        });
        attempt.await.unwrap_or_else(|| {
            shared.report_damage();
            Attempt::Absent
        })
    }

    /// What names the workers' image. It is empty unless they use its tools.
    pub fn image(&self) -> &str {
        self.shared.as_ref().map_or("", |shared| shared.image())
    }
}

fn deliver(made: &Made, request: &Request) -> Attempt {
    // A later tool could write through a link, and so outside the build folder.
    let has_link = made
        .outputs
        .iter()
        .any(|output| matches!(output, Output::Link(_)));
    if has_link && !makes_link(request.task()) {
        return Attempt::Failed("its kept result is a link".into());
    }
    match request.deliver(made) {
        Ok(()) => Attempt::Delivered,
        Err(cause) => Attempt::Failed(format!("its kept result could not be written: {cause}")),
    }
}
