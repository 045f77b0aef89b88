//! What the JSON answers about an LLVM have in common.

use anyhow::Result;
use llvm_components_resolver::Llvm;
use serde_json::{Value, json};

/// Says which LLVM an answer is about.
pub fn llvm_json(llvm: &Llvm) -> Result<Value> {
    let prefix = llvm.installation().ok().map(|one| one.prefix());
    Ok(json!({
        "version": llvm.version().to_string(),
        "source": if llvm.is_catalog() { "catalog" } else { "installation" },
        "prefix": serde_json::to_value(prefix)?,
        "host_triple": llvm.settings().host_triple,
    }))
}
