//! What became of the `test` steps of a build.

use foldhash::HashSet;
use llvm_components_pipeline::Word;
use serde::Serialize;

use crate::plan::Planned;

/// One test, for one variant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TestResult {
    /// The library whose step it is.
    pub library: String,
    /// The variant's suffix and the matrix's values. Empty if it is built once.
    pub variant: String,
    /// The step's `name` or its number, and the file if it takes each.
    pub name: String,
    /// How it ended.
    pub status: TestStatus,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestStatus {
    /// It passed in this build, or in an earlier one with the same files.
    Passed,
    /// Its program failed.
    Failed,
    /// Something that it needs could not be built.
    NotRun,
}

impl Planned {
    /// Whether it has a test to run. Only a [plan with checks](crate::Project::plan_with_checks) can.
    pub fn has_tests(&self) -> bool {
        self.libraries
            .iter()
            .any(|library| library.is_wanted && !library.tests.is_empty())
    }

    /// The results after a build that went on past every failure. `failed` has the first output of each
    /// action that failed.
    pub fn test_results(&self, failed: &[Word]) -> Vec<TestResult> {
        let mut missing: HashSet<&Word> = failed.iter().collect();
        let mut unexplained = missing.clone();
        // An action comes after those that make its inputs.
        for action in &self.plan.actions {
            let has_failed = unexplained.remove(&action.outputs[0]);
            if has_failed || action.inputs.iter().any(|input| missing.contains(input)) {
                missing.extend(&action.outputs);
            }
        }
        let mut results = Vec::new();
        for library in self.libraries.iter().filter(|library| library.is_wanted) {
            for (name, passed) in &library.tests {
                // An action that was added to the plan, such as a piece, may be one that the test needs.
                let status = if failed.contains(passed) {
                    TestStatus::Failed
                } else if missing.contains(passed) || !unexplained.is_empty() {
                    TestStatus::NotRun
                } else {
                    TestStatus::Passed
                };
                results.push(TestResult {
                    library: library.name.clone(),
                    variant: library.variant.clone(),
                    name: name.clone(),
                    status,
                });
            }
        }
        results
    }
}
