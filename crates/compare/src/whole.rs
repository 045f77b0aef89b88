//! One digest of a whole module, which is the same only for the same code and data.
//!
//! The digests of single definitions leave things out, so that a report names only what has changed.
//! This one catches what those miss, such as two functions that have swapped their processors.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::code::Digest;
use crate::digests::Digests;
use crate::outline::{Reference, unescaped};
use crate::parse::Module;

/// The order of these lists means nothing, and they are compared as sets.
const UNORDERED: [&[u8]; 8] = [
    b"@llvm.used",
    b"@llvm.compiler.used",
    b"!llvm.module.flags",
    b"!llvm.errno.tbaa",
    b"!nvvm.annotations",
    b"!nvvmir.version",
    b"!opencl.ocl.version",
    b"!opencl.spir.version",
];

/// Goes through the parts of a module, and numbers them in the order in which they are reached. That
/// order follows from the exported names alone.
struct Walk<'a> {
    module: &'a Module,
    known: &'a Digests,
    hasher: blake3::Hasher,
    numbers: HashMap<Reference, u32>,
    pending: VecDeque<Reference>,
    /// Whether code uses debug information for more than a position, as BPF's does.
    needs_debug_info: bool,
    needs_spelling: bool,
}

impl Module {
    pub fn whole_digest(&self, known: &Digests) -> Digest {
        // The use of a type without a name looks like that of a value.
        let mut numbered_types = self.settings.clone();
        numbered_types.retain(|&name| self.names.text(name)[0] == b'%');
        let mut walk = Walk {
            module: self,
            known,
            hasher: blake3::Hasher::new(),
            numbers: HashMap::default(),
            pending: VecDeque::new(),
            needs_debug_info: self.code.triple.starts_with("bpf"),
            needs_spelling: self.builder.needs_spelling || !numbered_types.is_empty(),
        };
        let mut roots: Vec<Reference> = self.globals.iter().map(|global| global.name).collect();
        for &name in &self.settings {
            let text = self.names.text(name);
            if !text.starts_with(b"%") && !UNORDERED.contains(&text) {
                roots.push(name);
            }
        }
        // An internal global starts a walk only if nothing has led to it.
        roots
            .sort_by_cached_key(|&name| (self.is_internal(name), self.name_of(name), known[&name]));
        for root in roots {
            if !walk.numbers.contains_key(&root) {
                walk.add_reference(root);
                walk.finish_pending();
            }
        }
        for &variable in self.sections.values().flatten() {
            walk.add_reference(variable);
        }

        let mut hasher = walk.hasher;
        if walk.needs_debug_info {
            hasher.update(self.debug_text.finalize().as_bytes());
        }
        for name in &numbered_types {
            hasher.update(&known[name]);
        }
        *hasher.finalize().as_bytes()
    }

    fn has_significant_name(&self, global: Reference) -> bool {
        let name = unescaped(&self.names.text(global)[1..]);
        self.significant_names.contains(name.as_bytes())
    }
}

impl Walk<'_> {
    fn add_reference(&mut self, name: Reference) {
        let module = self.module;
        let sign = module.names.text(name)[0];
        if sign == b'%' || sign == b'#' {
            for digests in [self.known, &module.processor_of] {
                self.hasher
                    .update(&digests.get(&name).copied().unwrap_or_default());
            }
            return;
        }
        if sign == b'@' && (!module.is_internal(name) || module.has_significant_name(name)) {
            self.hasher.update(module.names.text(name));
        }
        let next = self.numbers.len() as u32;
        let number = *self.numbers.entry(name).or_insert(next);
        if number == next {
            self.pending.push_back(name);
        }
        self.hasher.update(&[0]).update(&number.to_le_bytes());
    }

    fn finish_pending(&mut self) {
        let module = self.module;
        while let Some(name) = self.pending.pop_front() {
            let Some(outline) = module.outlines.get(&name) else {
                continue;
            };
            self.hasher.update(outline.own_text.as_bytes());
            if self.needs_spelling {
                self.hasher.update(outline.spelling.as_bytes());
            }
            for &reference in &outline.references {
                if !module.debug_info.contains(&reference) {
                    self.add_reference(reference);
                } else if module.names.text(name)[0] == b'@' {
                    self.needs_debug_info = true;
                }
            }
        }
    }
}
