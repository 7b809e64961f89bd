//! Deciding whether what was learned about the disk still holds.
//!
//! Each cached answer lists the [`Watch`]es that it rests on. A watch is confirmed in one of three ways: by a `stat`,
//! by the silence of the kernel's change reports, or by the program's word that the tree is sealed.

use crate::os::{self, Status};
use crate::source::FileSource;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

/// Puts searches and observations in order: see [`Check::ticket`].
static TICKETS: AtomicU64 = AtomicU64::new(1);

/// One search's dealings with the disk.
#[derive(Default)]
pub struct Check {
    ticket: Cell<Option<u64>>,
    /// How many system calls, or their worth in time, have gone into confirming watches.
    pub cost: Cell<usize>,
}

impl Check {
    /// A number that is drawn after the search began. What was observed under the same or a later ticket was observed
    /// during the search, and is fresh enough for it even if it cannot be confirmed.
    fn ticket(&self) -> u64 {
        let ticket = self.ticket.get().unwrap_or_else(|| TICKETS.fetch_add(1, SeqCst));
        self.ticket.set(Some(ticket));
        ticket
    }

    /// Notes the moment before something is observed.
    pub fn now(&self) -> Moment {
        Moment { ticket: self.ticket(), time: os::now() }
    }

    pub fn spend(&self, system_calls: usize) {
        self.cost.set(self.cost.get() + system_calls);
    }
}

/// The moment before an observation.
#[derive(Clone, Copy)]
pub struct Moment {
    ticket: u64,
    pub time: i64,
}

/// How a search reaches the disk.
#[derive(Clone, Copy)]
pub struct Reach<'a> {
    pub check: &'a Check,
    /// The working directory, if this search has confirmed it.
    pub working_directory: Option<&'a [u8]>,
}

impl Reach<'_> {
    /// The way to name the absolute `path` to the system. A relative path is quicker, and needs no right to search the
    /// directories above the working directory.
    pub fn spell<'p>(&self, path: &'p [u8]) -> &'p [u8] {
        let Some(working) = self.working_directory.filter(|_| cfg!(unix)) else { return path };
        match path.strip_prefix(working) {
            Some([]) => b".",
            Some([b'/', below @ ..]) => below,
            _ => path,
        }
    }
}

/// How a watch is confirmed.
enum Test {
    /// Nothing need be asked: a change would be reported, or the tree is sealed.
    Trusted,
    /// The path still leads to something in this state, or still leads nowhere.
    Path(Vec<u8>, Option<Status>),
    /// The open file is still in this state.
    Open(Arc<FileSource>, Status),
    /// Nothing can confirm it, so it serves only the searches that were under way.
    Never,
}

/// A fact about the disk that a cached answer rests on.
pub struct Watch {
    test: Test,
    /// The ticket under which it was last seen to hold.
    seen: AtomicU64,
}

impl Watch {
    fn new(test: Test, moment: Moment) -> Arc<Self> {
        Arc::new(Self { test, seen: AtomicU64::new(moment.ticket) })
    }

    pub fn trusted(moment: Moment) -> Arc<Self> {
        Self::new(Test::Trusted, moment)
    }

    pub fn never(moment: Moment) -> Arc<Self> {
        Self::new(Test::Never, moment)
    }

    /// Watches `path`, which had `status` after `moment`.
    pub fn on_path(path: &[u8], status: Option<Status>, moment: Moment) -> Arc<Self> {
        let is_settled = status.is_none_or(|status| status.settled_at(moment.time));
        Self::new(if is_settled { Test::Path(path.into(), status) } else { Test::Never }, moment)
    }

    /// Watches an open file, which had `status` after `moment`. That is quicker than a path, and misses only a rename.
    pub fn on_open_file(file: Arc<FileSource>, status: Status, moment: Moment) -> Arc<Self> {
        Self::new(if status.settled_at(moment.time) { Test::Open(file, status) } else { Test::Never }, moment)
    }

    pub fn is_trusted(&self) -> bool {
        matches!(self.test, Test::Trusted)
    }

    pub fn holds(&self, reach: Reach) -> bool {
        self.is_trusted() || self.ask_the_system(reach)
    }

    fn ask_the_system(&self, reach: Reach) -> bool {
        let ticket = reach.check.ticket();
        if self.seen.load(Relaxed) >= ticket {
            return true;
        }
        reach.check.spend(1);
        let holds = match &self.test {
            Test::Path(path, then) => match (then, os::status(reach.spell(path))) {
                (Some(then), Ok(now)) => then.same_state(&now),
                (then, now) => then.is_none() && now.is_err(),
            },
            Test::Open(file, then) => file.status().is_ok_and(|now| then.same_state(&now)),
            Test::Trusted | Test::Never => false,
        };
        if holds {
            self.seen.fetch_max(ticket, Relaxed);
        }
        holds
    }
}

/// The watches that one answer rests on. Trusted ones are left out, so on a watched or sealed disk it is empty.
#[derive(Clone, Default)]
pub struct Watches(Vec<Arc<Watch>>);

impl Watches {
    pub fn add(&mut self, watch: &Arc<Watch>) {
        let is_repeated = self.0.last().is_some_and(|last| Arc::ptr_eq(last, watch));
        if !watch.is_trusted() && !is_repeated {
            self.0.push(watch.clone());
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        if others.0.is_empty() {
            return;
        }
        self.0.extend(others.0.iter().cloned());
        self.0.sort_unstable_by_key(Arc::as_ptr);
        self.0.dedup_by_key(|watch| Arc::as_ptr(watch));
    }

    pub fn hold(&self, reach: Reach) -> bool {
        self.0.iter().all(|watch| watch.holds(reach))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}
