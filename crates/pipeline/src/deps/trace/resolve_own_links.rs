//! Resolves a path that leads through a folder or a link which the run itself has made. Those may
//! be gone by the time that anyone looks again.

use foldhash::{HashMap, HashSet};
use llvm_components_preload::Access;

use crate::fs::{joined, split, text_of_bytes};

/// The run's own folders and links so far. Paths are absolute.
#[derive(Default)]
pub(super) struct OwnLinks {
    folders: HashSet<String>,
    /// Where each link leads.
    links: HashMap<String, String>,
    /// Where a link led that the last event removed. It may have been renamed.
    moving: Option<String>,
}

impl OwnLinks {
    /// Call this for each event in turn. `None` if its path stays as it is.
    pub fn follow(&mut self, path: &[u8], access: &Access) -> Option<String> {
        let moving = self.moving.take();
        let makes_path = matches!(access, Access::MadeFolder | Access::Linked(_));
        let may_step_back = !self.folders.is_empty() && path.windows(3).any(|part| part == b"/..");
        if self.links.is_empty() && moving.is_none() && !makes_path && !may_step_back {
            return None;
        }
        let follows_last = matches!(
            access,
            Access::Read | Access::Loaded | Access::Listed | Access::Absent
        );
        let path = self.resolved(&text_of_bytes(path), follows_last);
        match (access, moving) {
            (Access::MadeFolder, _) => _ = self.folders.insert(path.clone()),
            (Access::Linked(text), _) => {
                let (folder, _) = split(&path);
                let target = self.resolved(&joined(folder, &text_of_bytes(text)), true);
                self.links.insert(path.clone(), target);
            }
            (Access::Removed, _) => self.moving = self.links.remove(&path),
            (Access::Created, Some(target)) => _ = self.links.insert(path.clone(), target),
            _ => {}
        }
        Some(path)
    }

    fn resolved(&self, path: &str, follows_last: bool) -> String {
        let mut result = String::from("/");
        let mut parts = path
            .split('/')
            .filter(|part| !["", "."].contains(part))
            .peekable();
        while let Some(part) = parts.next() {
            if part == ".." && self.folders.contains(&result) {
                result = split(&result).0.to_owned();
                continue;
            }
            result = joined(&result, part);
            if let Some(target) = self.links.get(&result)
                && (follows_last || parts.peek().is_some())
            {
                result.clone_from(target);
            }
        }
        result
    }
}
