//! Moves the tool's code to huge pages.
//!
//! A fork does not inherit the page tables of a mapped file, so each job would fault all of LLVM's
//! code in again. This swaps large read-only segments for identical anonymous copies, in huge pages
//! where the kernel gives those.

use core::ffi::c_int;

use crate::glibc::*;

const HUGE_PAGE: usize = 2 << 20;

/// A smaller segment is not worth a copy.
const MIN_LENGTH: usize = 4 * HUGE_PAGE;

/// # Safety
///
/// No other thread may exist.
pub unsafe fn move_all() {
    unsafe { dl_iterate_phdr(move_object, 0) };
}

unsafe extern "C" fn move_object(object: &Object, _: usize, _: usize) -> c_int {
    let count = usize::from(object.segment_count);
    for segment in unsafe { core::slice::from_raw_parts(object.segments, count) } {
        if segment.kind != PT_LOAD || segment.flags & PF_W != 0 {
            continue;
        }
        // Only the whole huge pages inside the segment are moved.
        let address = object.base + segment.address;
        let start = address.next_multiple_of(HUGE_PAGE);
        let end = (address + segment.size) / HUGE_PAGE * HUGE_PAGE;
        let length = end.saturating_sub(start);
        let protection = match segment.flags & PF_X {
            0 => PROT_READ,
            _ => PROT_READ | PROT_EXEC,
        };
        if length >= MIN_LENGTH {
            unsafe { replace_with_copy(start, length, protection) };
        }
    }
    0
}

unsafe fn replace_with_copy(start: usize, length: usize, protection: c_int) {
    // One more page leaves room to align the copy.
    let space_length = length + HUGE_PAGE;
    let writable = PROT_READ | PROT_WRITE;
    unsafe {
        let space = mmap(0, space_length, writable, MAP_PRIVATE_ANONYMOUS, -1, 0);
        if space == MAP_FAILED {
            return;
        }
        let copy = space.next_multiple_of(HUGE_PAGE);
        madvise(copy, length, MADV_HUGEPAGE);
        core::ptr::copy_nonoverlapping(start as *const u8, copy as *mut u8, length);
        if mprotect(copy, length, protection) == 0 {
            mremap(copy, length, length, MREMAP_TO_FIXED, start);
        }
        munmap(space, space_length);
    }
}
