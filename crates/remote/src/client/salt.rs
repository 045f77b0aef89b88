//! Gives a value a digest that no server has seen.
//!
//! A server that has a damaged blob lists it as present, and many ignore an upload of a digest that
//! they list. So the value that replaces it gets random bytes at its end, which a reader removes.

const MARK: &[u8] = b"\0llvm-components salt\0";
const LENGTH: usize = MARK.len() + size_of::<uuid::Bytes>();

pub(crate) fn add(value: &mut Vec<u8>) {
    value.reserve_exact(LENGTH);
    value.extend(MARK);
    value.extend(uuid::Uuid::new_v4().as_bytes());
}

/// A value that happens to end like a salt needs a real one, or a reader would cut it short.
pub(crate) fn seems_present(value: &[u8]) -> bool {
    value.len() >= LENGTH && value[value.len() - LENGTH..].starts_with(MARK)
}

pub(crate) fn remove(value: &mut Vec<u8>) {
    if seems_present(value) {
        value.truncate(value.len() - LENGTH);
    }
}
