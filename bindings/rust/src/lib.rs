//! Controls the luge function-call tracer from inside a program.
//!
//! Only functions with sleds are traced: build with `luge cargo build`, or give rustc
//! `-Zinstrument-xray=always`.
//!
//! ```no_run
//! # fn serve() {}
//! let _recording = luge::Guard::start("output=app.luge ring=1M")?;
//! let began = luge::now();
//! luge::mark("request 7");
//! serve();
//! if began.elapsed().as_millis() > 50 {
//!     luge::snapshot("slow.luge", Some(began))?;
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
#![warn(missing_docs)]

use std::ffi::{c_char, c_int, CStr, CString};
use std::io;
use std::mem::{self, MaybeUninit};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::time::Duration;

/// The runtime keeps no more of a mark than this.
const LONGEST_MARK: usize = 4096;

extern "C" {
    fn luge_start(options: *const c_char) -> c_int;
    fn luge_stop() -> c_int;
    fn luge_snapshot(path: *const c_char, since: u64) -> c_int;
    fn luge_now() -> u64;
    fn luge_mark(text: *const c_char) -> c_int;
    fn luge_error() -> *const c_char;
}

/// Turns `-errno` into an error of that kind, in the runtime's own words.
fn check(result: c_int) -> io::Result<()> {
    if result >= 0 {
        return Ok(());
    }
    // SAFETY: the text is NUL-ended, and lasts until this thread's next failure.
    let words = unsafe { CStr::from_ptr(luge_error()) }.to_string_lossy();
    let kind = io::Error::from_raw_os_error(-result).kind();
    Err(io::Error::new(kind, words))
}

/// A recording of the whole process, which stops when this is dropped.
#[derive(Debug)]
#[must_use = "the recording stops as soon as the guard is dropped"]
pub struct Guard(());

impl Guard {
    /// Patches the sleds and starts recording. `options` is spelt as `LUGE_OPTIONS` is.
    ///
    /// # Errors
    /// For a bad option, an unusable file, a system that forbids writing code, or when a
    /// recording is on already, as it is under `luge record` and `luge cargo run`.
    pub fn start(options: &str) -> io::Result<Self> {
        let options = CString::new(options)?;
        // SAFETY: the string is NUL-ended and outlives the call.
        check(unsafe { luge_start(options.as_ptr()) })?;
        Ok(Self(()))
    }

    /// Stops as dropping does, but reports a failure.
    ///
    /// # Errors
    /// If something else has stopped the recording.
    pub fn stop(self) -> io::Result<()> {
        mem::forget(self);
        // SAFETY: it may be called at any time, from any thread.
        check(unsafe { luge_stop() })
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        // SAFETY: it may be called at any time, from any thread.
        unsafe { luge_stop() };
    }
}

/// An instant on the tracer's clock.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Time(u64);

impl Time {
    /// How long ago it was.
    #[must_use]
    pub fn elapsed(self) -> Duration {
        Duration::from_nanos(now().0.saturating_sub(self.0))
    }
}

/// The present instant, for [`snapshot`].
#[must_use]
pub fn now() -> Time {
    // SAFETY: it only reads a clock.
    Time(unsafe { luge_now() })
}

/// Saves what the flight recorder holds, from `since` on or all of it. Other threads run on.
///
/// # Errors
/// If nothing is being recorded, the recording lacks the option `ring`, or the file is unusable.
pub fn snapshot(path: impl AsRef<Path>, since: Option<Time>) -> io::Result<()> {
    let path = CString::new(path.as_ref().as_os_str().as_bytes())?;
    // SAFETY: the string is NUL-ended and outlives the call.
    check(unsafe { luge_snapshot(path.as_ptr(), since.map_or(0, |time| time.0)) })
}

/// Puts `text`, up to its first NUL and at most 4096 bytes of it, among this thread's events.
/// Allocates nothing, and does nothing when nothing is being recorded.
pub fn mark(text: &str) {
    let mut size = text.len().min(LONGEST_MARK);
    while !text.is_char_boundary(size) {
        size -= 1;
    }
    let mut buffer = MaybeUninit::<[u8; LONGEST_MARK + 1]>::uninit();
    let copy = buffer.as_mut_ptr().cast::<u8>();
    // SAFETY: the buffer has room for `size` bytes and a NUL, and nothing beyond them is read.
    unsafe {
        ptr::copy_nonoverlapping(text.as_ptr(), copy, size);
        copy.add(size).write(0);
        luge_mark(copy.cast());
    }
}
