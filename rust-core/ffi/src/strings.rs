//! Conversions between Rust strings and C strings.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, c_char};
use std::sync::Mutex;

/// # Safety
/// `text` is NUL-terminated and outlives the result.
pub(crate) unsafe fn borrow_c_string<'a>(text: *const c_char) -> Cow<'a, str> {
    assert!(!text.is_null(), "a string argument is a null pointer");
    unsafe { CStr::from_ptr(text) }.to_string_lossy()
}

/// Converts `text`, with a space in place of each NUL.
pub(crate) fn to_c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).expect("every NUL was replaced")
}

/// Returns a copy of `text` that the caller frees with [`skyhop_string_free`].
pub(crate) fn allocate_c_string(text: &str) -> *mut c_char {
    to_c_string(text).into_raw()
}

/// Returns a static copy of `text`. Each distinct string is leaked once, so this is only for small
/// sets, such as the modes and reasons of hops.
pub(crate) fn intern_string(text: &str) -> &'static str {
    static INTERNED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let mut interned = INTERNED.lock().expect("a panic aborts the process");
    if !interned.contains(text) {
        interned.insert(String::from(text).leak());
    }
    interned.get(text).expect("the string was inserted")
}

/// NUL-terminated copies of static strings, each allocated once.
#[derive(Default)]
pub(crate) struct CStringCache(BTreeMap<&'static str, CString>);

impl CStringCache {
    /// Returns a copy of `text` that lives as long as the cache.
    pub fn intern(&mut self, text: &'static str) -> *const c_char {
        self.0
            .entry(text)
            .or_insert_with(|| to_c_string(text))
            .as_ptr()
    }
}

/// Frees a string that this library returned. Accepts null.
///
/// # Safety
/// The string is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn skyhop_string_free(text: *mut c_char) {
    if !text.is_null() {
        drop(unsafe { CString::from_raw(text) });
    }
}
