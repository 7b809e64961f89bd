//! Room for the libraries whose stack frames are larger than a caller's whole stack may be.

/// The largest need is the 7z library's, at about 400 KiB when it sets up PPMd. Pages that stay untouched cost nothing.
const SIZE: usize = 2 << 20;

/// Runs `work` on a temporary stack, on the same thread.
///
/// It always switches, because the room that is left cannot be known where a program runs fibers of its own.
pub fn on_large_stack<T>(work: impl FnOnce() -> T) -> std::io::Result<T> {
    // `stacker` panics if it cannot map the stack, so that is tried first.
    drop(memmap2::MmapMut::map_anon(2 * SIZE)?);
    Ok(stacker::grow(SIZE, work))
}
