//! Removes what a recipe has built.

use std::path::Path;

use llvm_components_pipeline::{self as pipeline, Plan};

use super::compile_commands::remove_compile_commands;

/// Whether something has been built in this folder.
pub fn is_output_folder(folder: &Path) -> bool {
    folder.join(pipeline::STATE_FOLDER).is_dir()
}

/// Removes the built files of an output folder, and returns how many there were. The build state
/// knows what was built, so this also works without a plan, when the recipe is gone or broken.
pub fn clean(out: &Path, plan: Option<&Plan>) -> Result<usize, pipeline::Error> {
    let mut empty = Plan::new(out);
    empty.owns_root = true;
    llvm_components_split::remove_all_pieces(out)
        .map_err(|cause| pipeline::Error::io("cannot remove the pieces of --split-opt", cause))?;
    let removed = pipeline::clean(plan.unwrap_or(&empty), &mut |_| {})?;
    remove_compile_commands(out);
    Ok(removed)
}
