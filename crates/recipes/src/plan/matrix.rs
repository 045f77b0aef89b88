//! The points at which a library is built, and which builds of two libraries belong together.

use foldhash::HashMap;
use llvm_components_devices::Variant;
use llvm_components_pipeline::Word;

use super::StepFile;
use crate::format::Library;
use crate::language::Bindings;
use crate::{ErrorKind, Result};

/// The most builds of one library.
const MAX_POINTS: usize = 100_000;

/// Something in which the builds of a library differ.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Axis<'a> {
    /// Its values are the variants' suffixes.
    Variant,
    /// A key of the library's `matrix`.
    Named(&'a str),
}

/// A value for each axis, in written order after the variant's.
#[derive(Clone, Default)]
pub(crate) struct Point<'a> {
    pub values: Vec<(Axis<'a>, Word)>,
}

impl<'a> Point<'a> {
    /// What tells this build's files from those of the library's other builds.
    pub fn key(&self) -> String {
        let values: Vec<&str> = self.values.iter().map(|(_, value)| &**value).collect();
        values.join("-")
    }

    fn value_on(&self, axis: Axis) -> Option<Word> {
        let (_, value) = self.values.iter().find(|(other, _)| *other == axis)?;
        Some(value.clone())
    }

    fn values_on(&self, axes: &[Axis]) -> Vec<Word> {
        axes.iter()
            .filter_map(|&axis| self.value_on(axis))
            .collect()
    }
}

/// The points of one variant among `variant_count`. The last axis changes fastest.
pub(crate) fn points<'a>(
    library: &'a Library,
    variant: Option<&Variant>,
    variant_count: usize,
    bindings: &dyn Bindings,
) -> Result<Vec<Point<'a>>> {
    let mut first = Point::default();
    if let Some(variant) = variant {
        first.values.push((Axis::Variant, variant.suffix().into()));
    }
    let mut points = vec![first];
    for (name, words) in library.keys.table("matrix") {
        let values = words.all(bindings)?;
        if points.len() * values.len() * variant_count > MAX_POINTS {
            let problem =
                format!("the matrix is past the limit of {MAX_POINTS} builds of one library");
            return Err(words.place.error_of(ErrorKind::TooLarge, problem));
        }
        let mut extended = Vec::new();
        for point in &points {
            for value in &values {
                let mut point = point.clone();
                point.values.push((Axis::Named(name), value.clone()));
                extended.push(point);
            }
        }
        points = extended;
    }
    Ok(points)
}

/// The numbers of some builds, by their values on some axes.
type Index = HashMap<Vec<Word>, Vec<usize>>;

/// What a library has made at each of its points.
#[derive(Default)]
pub(crate) struct BuiltFiles<'a> {
    builds: Vec<(Point<'a>, Vec<StepFile>)>,
    /// One for each set of axes that another library shares with this one. Without them, matching
    /// two large matrices would be quadratic.
    indexes: HashMap<Vec<Axis<'a>>, Index>,
}

impl<'a> BuiltFiles<'a> {
    pub fn add(&mut self, point: Point<'a>, files: Vec<StepFile>) {
        self.builds.push((point, files));
    }

    /// The files of the builds that agree with `point` on every axis that both have.
    pub fn matching(&mut self, point: &Point<'a>) -> Vec<StepFile> {
        let Some((sample, _)) = self.builds.first() else {
            return Vec::new();
        };
        let mut shared: Vec<Axis> = point.values.iter().map(|&(axis, _)| axis).collect();
        shared.retain(|&axis| sample.value_on(axis).is_some());
        let index = self.indexes.entry(shared.clone()).or_insert_with(|| {
            let mut index = Index::default();
            for (number, (own, _)) in self.builds.iter().enumerate() {
                let values = own.values_on(&shared);
                index.entry(values).or_default().push(number);
            }
            index
        });

        let mut files = Vec::new();
        for &number in index.get(&point.values_on(&shared)).into_iter().flatten() {
            let (_, made) = &self.builds[number];
            files.extend_from_slice(made);
        }
        files
    }
}
