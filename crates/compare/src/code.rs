//! A module's code in the form that is compared: a digest of each definition.

use std::collections::{BTreeMap, BTreeSet};

pub(crate) type Digest = [u8; 32];

#[derive(Debug, Default)]
pub(crate) struct Code {
    pub triple: String,
    pub processors: BTreeSet<String>,
    /// The lists of features that its functions have.
    pub features: BTreeSet<String>,
    /// It differs between any two modules whose code or data differs, and says nothing of where.
    pub whole: Digest,
    pub definitions: BTreeMap<String, Definition>,
    /// What belongs to no definition, such as the data layout, by what a message calls it.
    pub settings: BTreeMap<String, BTreeSet<Digest>>,
    pub declarations: BTreeMap<String, Digest>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Definition {
    /// There are several where a link has numbered internal functions of one name. They are sorted.
    pub digests: Vec<Digest>,
    pub without_attributes: Vec<Digest>,
    /// `None` for a variable.
    pub instructions: Option<usize>,
    pub is_internal: bool,
}
