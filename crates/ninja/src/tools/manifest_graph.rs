//! A manifest's files and statements as Ninja sees them. Unlike in a plan, each spelling of a path
//! is a file of its own.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::logs::DepsLog;
use crate::paths::canonical;
use crate::syntax::{DyndepUser, Edge, Parsed, Quoting, entry_for_each, parse_dyndep};
use crate::{Error, Result};

/// An index into [`Graph::files`].
pub(super) type FileId = usize;

/// An index into the manifest's edges, and into [`Graph::edges`].
pub(super) type EdgeId = usize;

pub(super) struct File {
    pub path: Rc<str>,
    pub producer: Option<EdgeId>,
    /// An edge is here once for each time that it names the file as an input.
    pub readers: Vec<EdgeId>,
    /// The edges that have it as a validation.
    pub validated: Vec<EdgeId>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InputKind {
    Explicit,
    Implicit,
    OrderOnly,
}

/// The files of one edge.
#[derive(Default)]
pub(super) struct EdgeFiles {
    pub inputs: Vec<(FileId, InputKind)>,
    pub outputs: Vec<FileId>,
    pub validations: Vec<FileId>,
    /// Its dyndep file, until that has been read.
    pending_dyndep: Option<FileId>,
}

pub(super) struct Graph<'a> {
    pub parsed: Rc<Parsed<'a>>,
    pub root: &'a Path,
    pub files: Vec<File>,
    pub edges: Vec<EdgeFiles>,
    ids: HashMap<Rc<str>, FileId>,
}

impl<'a> Graph<'a> {
    pub fn new(parsed: Parsed<'a>, root: &'a Path) -> Result<Self> {
        let parsed = Rc::new(parsed);
        let mut graph = Self {
            parsed: parsed.clone(),
            root,
            files: Vec::new(),
            edges: Vec::new(),
            ids: HashMap::default(),
        };
        for edge in &parsed.edges {
            let added = graph.add_edge(&parsed, edge);
            added.map_err(|error| error.at(&edge.location))?;
        }
        Ok(graph)
    }

    fn add_edge(&mut self, parsed: &Parsed, edge: &Edge) -> Result<()> {
        let id = self.edges.len();
        self.edges.push(EdgeFiles::default());
        for path in parsed.outputs(edge) {
            self.add_output(id, path)?;
        }
        let (explicit, implicit) = parsed.inputs(edge).split_at(edge.explicit_input_count());
        for (paths, kind) in [
            (explicit, InputKind::Explicit),
            (implicit, InputKind::Implicit),
            (parsed.order_only(edge), InputKind::OrderOnly),
        ] {
            for path in paths {
                let file = self.id(path);
                self.files[file].readers.push(id);
                // Old versions of CMake make a name stand for itself.
                if !edge.is_phony() || self.edges[id].outputs != [file] {
                    self.edges[id].inputs.push((file, kind));
                }
            }
        }
        for path in parsed.validations(edge) {
            let file = self.id(path);
            self.files[file].validated.push(id);
            self.edges[id].validations.push(file);
        }
        if let Some(path) = parsed.dyndep(edge)? {
            self.edges[id].pending_dyndep = Some(self.id(&path));
        }
        Ok(())
    }

    fn add_output(&mut self, edge: EdgeId, path: &str) -> Result<()> {
        let file = self.id(path);
        if self.files[file].producer.is_some() {
            return Err(Error::invalid(format!("multiple rules generate {path}")));
        }
        self.files[file].producer = Some(edge);
        self.edges[edge].outputs.push(file);
        Ok(())
    }

    fn id(&mut self, path: &str) -> FileId {
        if let Some(file) = self.find(path) {
            return file;
        }
        let path: Rc<str> = path.into();
        self.ids.insert(path.clone(), self.files.len());
        self.files.push(File {
            path,
            producer: None,
            readers: Vec::new(),
            validated: Vec::new(),
        });
        self.files.len() - 1
    }

    pub fn find(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    pub fn path(&self, file: FileId) -> &str {
        &self.files[file].path
    }

    pub fn is_phony(&self, id: EdgeId) -> bool {
        self.parsed.edges[id].is_phony()
    }

    pub fn rule(&self, id: EdgeId) -> &'a str {
        self.parsed.rule_name(&self.parsed.edges[id])
    }

    pub fn value(&self, id: EdgeId, name: &str, quoting: Quoting) -> Result<String> {
        self.parsed.value(&self.parsed.edges[id], name, quoting)
    }

    /// The inputs of the edge that makes a file, if one does.
    pub fn inputs_for(&self, file: FileId) -> impl DoubleEndedIterator<Item = FileId> {
        let inputs = match self.files[file].producer {
            Some(producer) => &self.edges[producer].inputs[..],
            None => &[],
        };
        inputs.iter().map(|&(input, _)| input)
    }

    /// The edge that makes the file at `path`, if one does.
    pub fn producer_of(&self, path: &str) -> Option<EdgeId> {
        self.files[self.find(path)?].producer
    }

    /// Whether a path from `.ninja_deps` is still made by an edge that has `deps`.
    pub fn has_deps(&self, output: &[u8]) -> bool {
        let Some(edge) = self.producer_of(&String::from_utf8_lossy(output)) else {
            return false;
        };
        let deps = self.value(edge, "deps", Quoting::None);
        deps.is_ok_and(|deps| !deps.is_empty())
    }

    /// The folder of Ninja's two logs.
    pub fn log_folder(&self) -> PathBuf {
        self.root.join(self.parsed.top_variable("builddir"))
    }

    /// Reads `.ninja_deps`, and lets its headers be named as targets.
    pub fn load_deps(&mut self) -> DepsLog {
        let log = DepsLog::new(&self.log_folder()).loaded();
        for path in log.paths() {
            self.id(&String::from_utf8_lossy(path));
        }
        log
    }

    /// Reads the dyndep file of an edge, unless that has been tried.
    pub fn load_dyndep(&mut self, edge: EdgeId) -> Result<()> {
        let Some(file) = self.edges[edge].pending_dyndep else {
            return Ok(());
        };
        let mut edges = self.files[file].readers.clone();
        edges.retain(|&reader| {
            let pending = &mut self.edges[reader].pending_dyndep;
            pending.take_if(|own| *own == file).is_some()
        });
        let mut users = Vec::new();
        for &id in &edges {
            let edge = &self.parsed.edges[id];
            users.push(DyndepUser {
                outputs: self.parsed.outputs(edge).to_vec(),
                location: edge.location.clone(),
            });
        }
        let path = self.path(file);
        let entries = entry_for_each(&users, parse_dyndep(self.root, path)?, path)?;
        for (id, entry) in edges.into_iter().zip(entries) {
            for path in &entry.outputs {
                self.add_output(id, path)
                    .map_err(|error| error.at(&entry.location))?;
            }
            let inputs = &mut self.edges[id].inputs;
            let order_only =
                inputs.split_off(inputs.partition_point(|(_, kind)| *kind != InputKind::OrderOnly));
            for path in &entry.inputs {
                let input = self.id(path);
                self.files[input].readers.push(id);
                self.edges[id].inputs.push((input, InputKind::Implicit));
            }
            self.edges[id].inputs.extend(order_only);
        }
        Ok(())
    }

    /// The outputs that nothing reads.
    pub fn roots(&self) -> Result<Vec<FileId>> {
        let outputs = self.edges.iter().flat_map(|edge| &edge.outputs);
        let mut roots: Vec<FileId> = outputs.copied().collect();
        roots.retain(|&file| self.files[file].readers.is_empty());
        if roots.is_empty() && !self.edges.is_empty() {
            return Err(Error::invalid(
                "could not determine root nodes of build graph",
            ));
        }
        Ok(roots)
    }

    /// The files that some names stand for. With none, they are the defaults, or else the roots.
    pub fn targets(&self, names: &[String]) -> Result<Vec<FileId>> {
        if !names.is_empty() {
            return names.iter().map(|name| self.target(name)).collect();
        }
        if self.parsed.defaults.is_empty() {
            return self.roots();
        }
        let defaults = self.parsed.defaults.iter();
        defaults.map(|(name, _)| self.target(name)).collect()
    }

    /// `file^` stands for the first thing that is made from `file`.
    pub fn target(&self, name: &str) -> Result<FileId> {
        let unknown = |name: &str| {
            Error::unknown_target(name, name, self.files.iter().map(|file| &*file.path))
        };
        let path = canonical(name);
        let Some(source) = path.strip_suffix('^') else {
            return self.find(&path).ok_or_else(|| unknown(&path));
        };
        let file = self.find(source).ok_or_else(|| unknown(source))?;
        if let Some(&reader) = self.files[file].readers.first() {
            return Ok(self.edges[reader].outputs[0]);
        }
        let log = DepsLog::new(&self.log_folder()).loaded();
        let reader = log
            .first_reader_of(source)
            .and_then(|output| self.find(output));
        reader.ok_or_else(|| unknown(&path))
    }

    /// Each file that `start` is made from, after those that it is made from in its turn. Those
    /// that are `seen` are left out, and the others are marked there.
    pub fn made_from(&self, start: FileId, seen: &mut HashSet<FileId>) -> Vec<FileId> {
        let mut found = Vec::new();
        // A chain may be deeper than the stack, so this keeps its own.
        let mut path = vec![(start, self.inputs_for(start))];
        while let Some((file, inputs)) = path.last_mut() {
            match inputs.find(|&input| seen.insert(input)) {
                Some(input) => path.push((input, self.inputs_for(input))),
                None => {
                    found.push(*file);
                    path.pop();
                }
            }
        }
        found.pop();
        found
    }

    /// The edges that some targets need, each after those that it needs.
    pub fn edges_for(&self, targets: &[FileId]) -> Vec<EdgeId> {
        let mut edges = Vec::new();
        let mut is_seen = vec![false; self.edges.len()];
        let mut new_producer = |file: FileId| {
            let producer = self.files[file].producer?;
            if is_seen[producer] {
                return None;
            }
            is_seen[producer] = true;
            Some((producer, self.inputs_for(file)))
        };
        for &target in targets {
            let mut path = Vec::from_iter(new_producer(target));
            while let Some((edge, inputs)) = path.last_mut() {
                match inputs.find_map(&mut new_producer) {
                    Some(next) => path.push(next),
                    None => {
                        edges.push(*edge);
                        path.pop();
                    }
                }
            }
        }
        edges
    }
}
