//! Looks a function up in the libraries that were loaded after this one.
//!
//! `dlsym` would do that too. But it forgets the error that the program is about to ask `dlerror`
//! for, and it calls `free`, which in a sanitizer calls the very functions that are being looked up.

use core::ffi::{c_char, c_void};
use core::ptr::null_mut;

use crate::syscalls::bytes_of;

const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const DT_VERSYM: usize = 0x6fff_fff0;
const STT_GNU_IFUNC: u8 = 10;

/// The bit of a version that only a program which was linked against it gets.
const HIDDEN: u16 = 0x8000;

/// The start of `struct link_map`.
#[repr(C)]
struct Library {
    base: usize,
    name: *const c_char,
    /// Pairs of a tag and a value, up to the tag 0.
    dynamic: *const [usize; 2],
    next: *const Library,
}

/// The start of `struct r_debug`.
#[repr(C)]
struct Loaded {
    version: i32,
    first: *const Library,
}

/// `Elf64_Sym`
#[repr(C)]
struct Symbol {
    name: u32,
    kind: u8,
    visibility: u8,
    section: u16,
    value: usize,
    size: usize,
}

unsafe extern "C" {
    static _r_debug: Loaded;
    static _DYNAMIC: [usize; 2];
}

/// Null if none has it.
pub unsafe fn find_after_this_library(name: &[u8]) -> *mut c_void {
    let mut is_past = false;
    let mut next = _r_debug.first;
    while let Some(library) = next.as_ref() {
        if is_past && let Some(function) = library.find(name) {
            return function;
        }
        is_past |= library.dynamic == &raw const _DYNAMIC;
        next = library.next;
    }
    null_mut()
}

impl Library {
    unsafe fn table<T>(&self, tag: usize) -> Option<*const T> {
        let mut entry = self.dynamic;
        while (*entry)[0] != tag {
            if (*entry)[0] == 0 {
                return None;
            }
            entry = entry.add(1);
        }
        // The loader makes these addresses absolute, unless they are in memory that is read-only.
        let address = (*entry)[1];
        if address < self.base {
            return Some((self.base + address) as *const T);
        }
        Some(address as *const T)
    }

    unsafe fn find(&self, name: &[u8]) -> Option<*mut c_void> {
        let symbol = self.symbol(name)?;
        let address = self.base + symbol.value;
        if symbol.kind & 0xf == STT_GNU_IFUNC {
            let choose =
                core::mem::transmute::<usize, extern "C" fn(usize) -> *mut c_void>(address);
            return Some(choose(0));
        }
        Some(address as *mut c_void)
    }

    /// The default version of a symbol, or else any.
    unsafe fn symbol(&self, name: &[u8]) -> Option<&Symbol> {
        let symbols = self.table::<Symbol>(DT_SYMTAB)?;
        let names = self.table::<c_char>(DT_STRTAB)?;
        let versions = self.table::<u16>(DT_VERSYM);
        // Four numbers come first, then a filter of 64-bit words, the buckets, and the hashes.
        let header = self.table::<u32>(DT_GNU_HASH)?;
        let [bucket_count, first_symbol, filter_size] = *header.cast::<[u32; 3]>();
        let buckets = header.add(4 + 2 * filter_size as usize);
        let hashes = buckets.add(bucket_count as usize);

        let mut hash: u32 = 5381;
        for &byte in name {
            hash = hash.wrapping_mul(33).wrapping_add(byte.into());
        }
        let mut index = *buckets.add(hash.checked_rem(bucket_count)? as usize) as usize;
        let mut found = None;
        while index != 0 {
            let symbol = &*symbols.add(index);
            let other = *hashes.add(index - first_symbol as usize);
            if other | 1 == hash | 1
                && symbol.section != 0
                && bytes_of(names.add(symbol.name as usize)) == name
            {
                if versions.is_none_or(|versions| *versions.add(index) & HIDDEN == 0) {
                    return Some(symbol);
                }
                found = Some(symbol);
            }
            // The lowest bit marks the last symbol of a bucket.
            index = if other & 1 == 0 { index + 1 } else { 0 };
        }
        found
    }
}
