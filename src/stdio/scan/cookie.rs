//! Scanning through a custom stream, which reads the handle's window.
#![allow(unsafe_code)]

use super::Work;
use crate::Result;
use crate::stdio::cfile::IS_GLIBC;
use crate::stdio::cookie::{self, Cookie};
use crate::stdio::guard::guard;
use crate::stdio::handle::{Handle, Locked};
use libc::{FILE, c_int};
use std::cell::Cell;
use std::io::SeekFrom;

/// Where the C library copies what it is lent, it gets small pieces, since most of a piece is given back.
const LARGEST_PIECE: usize = if IS_GLIBC { isize::MAX as usize } else { 128 };

/// Feeds the custom stream.
struct Feed {
    /// It owns the stream, and is locked whenever that is read.
    handle: *const Handle,
    last_piece: Cell<usize>,
    total: Cell<u64>,
}

impl Feed {
    #[inline]
    fn take_piece<'a>(&self, stream: &Locked<'a>, most: usize) -> &'a [u8] {
        let window = stream.window();
        let piece = window.take(window.bytes().len().min(most)).unwrap_or_default();
        self.last_piece.set(piece.len());
        self.total.set(self.total.get() + piece.len() as u64);
        piece
    }
}

impl Cookie for Feed {
    fn lend(&self, most: usize) -> Result<*const [u8]> {
        // SAFETY: see the field.
        let stream = unsafe { (*self.handle).assume_locked() };
        if stream.window().bytes().is_empty() {
            self.last_piece.set(0);
            stream.with_stdio(|stdio| stdio.fill().map(drop))?;
        }
        Ok(self.take_piece(&stream, most.min(LARGEST_PIECE)))
    }

    /// Only `ftell` asks.
    fn seek(&self, _to: SeekFrom) -> Result<u64> {
        Ok(self.total.get())
    }
}

/// A handle's custom stream, made by its first scan.
#[derive(Default)]
pub struct Scanner {
    stream: Cell<Option<(*mut FILE, *const Feed)>>,
    /// How many forks had led to this process when the stream was made.
    fork_count: Cell<u64>,
}

impl Scanner {
    /// The stream, unless a thread that `fork` left behind may hold its lock. Only glibc frees such locks in a child.
    #[inline]
    fn usable_stream(&self) -> Option<(*mut FILE, *const Feed)> {
        self.stream.get().filter(|_| IS_GLIBC || self.fork_count.get() == crate::os::fork_count())
    }

    /// Gives what `work` gave.
    #[inline]
    pub fn scan(&self, stream: &Locked, work: Work) -> c_int {
        let Some((file, feed)) = self.usable_stream().or_else(|| self.open(stream)) else { return libc::EOF };
        // SAFETY: the feed lives as long as the file, and both are used under the handle's lock. A piece stays valid
        // until the feed is asked for the next, and no more than the last is given back.
        unsafe {
            let feed = &*feed;
            if IS_GLIBC {
                let piece = feed.take_piece(stream, LARGEST_PIECE);
                cookie::lend(file, piece.as_ptr(), piece.len());
            }
            let matched = work(file);
            let unread = cookie::forget(file, feed.total.get() as i64);
            stream.window().give_back(unread.min(feed.last_piece.take()));
            matched
        }
    }

    #[cold]
    fn open(&self, stream: &Locked) -> Option<(*mut FILE, *const Feed)> {
        let feed = Feed { handle: stream.handle(), last_piece: Cell::new(0), total: Cell::new(0) };
        self.stream.set(guard(None, || cookie::open(feed).map(Some)));
        self.fork_count.set(crate::os::fork_count());
        self.stream.get()
    }
}

impl Drop for Scanner {
    #[inline]
    fn drop(&mut self) {
        if let Some((file, _)) = self.usable_stream() {
            // SAFETY: the file is ours.
            unsafe { libc::fclose(file) };
        }
    }
}
