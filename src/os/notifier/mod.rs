//! Reports of changes to the file system, where the system gives them in time to be relied on.
#![cfg_attr(not(any(target_os = "linux", target_os = "android")), allow(dead_code, reason = "only Linux reports"))]

#[cfg(any(target_os = "linux", target_os = "android"))]
mod linux;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub use linux::Notifier;

/// What a watch reports, besides a rename, a deletion or a change of mode of the thing itself.
#[derive(Clone, Copy)]
pub enum Interest {
    /// Names that appear in a directory or leave it.
    Names,
    /// Writes to a file.
    Content,
    /// Writes to a file, and each time that it is opened or closed.
    ContentAndUse,
}

/// Whether there is news.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pending {
    /// Nothing that is watched has changed.
    Nothing,
    /// The queue holds events.
    Events,
    /// Anything may have changed: a file system was mounted or unmounted, or the host closed our descriptors.
    Unknown,
}

/// What has happened to a watched file or directory.
#[derive(Clone, Copy)]
pub enum Event<'a> {
    /// This name in the directory was created, deleted or renamed.
    Name(&'a [u8]),
    /// It was written, renamed, deleted, or given another mode.
    Changed,
    /// Someone has opened the file.
    Opened,
    /// Someone has closed the file.
    Closed,
}

/// Other systems report changes some time after they happen, which is too late for the next open.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub enum Notifier {}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
impl Notifier {
    pub fn start() -> Option<Self> {
        None
    }

    pub fn can_cover(_path: &[u8]) -> bool {
        false
    }

    pub fn watch(&self, _path: &[u8], _interest: Interest) -> Option<i32> {
        match *self {}
    }

    pub fn forget(&self, _number: i32) {
        match *self {}
    }

    pub fn pending(&self) -> Pending {
        match *self {}
    }

    pub fn drain(&self, _handle: impl FnMut(i32, Event)) -> bool {
        match *self {}
    }
}
