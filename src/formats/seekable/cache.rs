//! What the streams of one archive share. Each part is bounded, and the oldest entry goes first.
//!
//! Nothing is decoded or dropped while a lock is held: each closure hands out what it has displaced.

use super::{Checkpoint, Decoder};
use crate::formats::ReadOptions;
use crate::os::Shared;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

/// How many decoded bytes an archive keeps.
const MOST_BYTES: usize = 64 << 20;
/// Once all archives together keep this many, an archive keeps only [`FEW_BYTES`].
const MOST_BYTES_IN_PROCESS: usize = 256 << 20;
const FEW_BYTES: usize = 4 << 20;
/// One for deflate takes about 45 KiB.
const MOST_CHECKPOINTS: usize = 256;
const MOST_PARKED_DECODERS: usize = 4;

static BYTES_IN_PROCESS: AtomicUsize = AtomicUsize::new(0);

/// A stream's number and an offset in it.
pub(super) type Place = (u64, u64);

/// Decoded bytes: one chunk, or a whole stream.
pub(super) type Run = Arc<Vec<u8>>;

/// A decoder and the offset of the next byte that it gives.
pub(super) struct Position {
    pub decoder: Box<dyn Decoder>,
    pub offset: u64,
}

/// The cache of one archive.
pub struct Cache {
    /// Members larger than this are not checked before their first byte.
    pub(super) precheck_limit: u64,
    streams_made: AtomicU64,
    runs: Shared<Queue<Run>>,
    /// The weight of `runs`, which this tells without a lock.
    bytes: AtomicUsize,
    checkpoints: Shared<Queue<Arc<dyn Checkpoint>>>,
    /// The oldest is first.
    parked: Shared<Vec<Parked>>,
}

struct Parked {
    stream: u64,
    offset: u64,
    /// The mutex is never locked. It only makes the decoder `Sync`.
    decoder: Mutex<Box<dyn Decoder>>,
}

impl Cache {
    pub fn new(options: &ReadOptions) -> Arc<Self> {
        Arc::new(Self {
            precheck_limit: options.precheck_limit.unwrap_or(u64::MAX),
            streams_made: AtomicU64::new(0),
            runs: Shared::new(Queue::new()),
            bytes: AtomicUsize::new(0),
            checkpoints: Shared::new(Queue::new()),
            parked: Shared::new(Vec::new()),
        })
    }

    pub(super) fn new_stream_number(&self) -> u64 {
        self.streams_made.fetch_add(1, Relaxed)
    }

    /// How many decoded bytes it may hold now.
    pub(super) fn capacity(&self) -> usize {
        let in_other_archives = BYTES_IN_PROCESS.load(Relaxed).saturating_sub(self.bytes.load(Relaxed));
        MOST_BYTES_IN_PROCESS.saturating_sub(in_other_archives).clamp(FEW_BYTES, MOST_BYTES)
    }

    /// The run that holds the byte at `place`, with the offset at which it starts.
    pub(super) fn run_at(&self, place: Place) -> Option<(u64, Run)> {
        let (start, run) = self.runs.read(|runs| runs.last_up_to(place))?;
        (place.1 - start < run.len() as u64).then_some((start, run))
    }

    pub(super) fn keep_run(&self, place: Place, run: &Run) {
        self.change_runs(|runs| runs.insert(place, run.clone(), run.len(), self.capacity()));
    }

    /// Drops the decoded bytes of a stream.
    pub(super) fn forget_runs(&self, stream: u64) {
        self.change_runs(|runs| runs.remove_stream(stream));
    }

    fn change_runs(&self, change: impl FnOnce(&mut Queue<Run>) -> Vec<Run>) {
        let displaced = self.runs.write(|runs| {
            let displaced = change(runs);
            BYTES_IN_PROCESS.fetch_add(runs.weight, Relaxed);
            BYTES_IN_PROCESS.fetch_sub(self.bytes.swap(runs.weight, Relaxed), Relaxed);
            displaced
        });
        drop(displaced);
    }

    /// The last checkpoint that is not past `place`, with its offset.
    pub(super) fn checkpoint_up_to(&self, place: Place) -> Option<(u64, Arc<dyn Checkpoint>)> {
        self.checkpoints.read(|checkpoints| checkpoints.last_up_to(place))
    }

    pub(super) fn keep_checkpoint(&self, place: Place, checkpoint: Arc<dyn Checkpoint>) {
        let displaced =
            self.checkpoints.write(|checkpoints| checkpoints.insert(place, checkpoint, 1, MOST_CHECKPOINTS));
        drop(displaced);
    }

    /// Leaves a decoder for whichever handle needs it next.
    pub(super) fn park(&self, stream: u64, position: Position) {
        let displaced = self.parked.write(|parked| {
            parked.push(Parked { stream, offset: position.offset, decoder: Mutex::new(position.decoder) });
            (parked.len() > MOST_PARKED_DECODERS).then(|| parked.remove(0))
        });
        drop(displaced);
    }

    /// Takes the parked decoder of a stream that has come furthest within `offsets`.
    pub(super) fn unpark(&self, stream: u64, offsets: RangeInclusive<u64>) -> Option<Position> {
        let Parked { offset, decoder, .. } = self.parked.write(|parked| {
            let usable = |&index: &usize| parked[index].stream == stream && offsets.contains(&parked[index].offset);
            let best = (0..parked.len()).filter(usable).max_by_key(|&index| parked[index].offset)?;
            Some(parked.remove(best))
        })?;
        Some(Position { decoder: decoder.into_inner(), offset })
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        BYTES_IN_PROCESS.fetch_sub(*self.bytes.get_mut(), Relaxed);
    }
}

/// Values by their place, whose total weight is bounded.
struct Queue<T> {
    entries: BTreeMap<Place, Queued<T>>,
    /// The places by the serial numbers of their entries, so the oldest is first.
    by_age: BTreeMap<u64, Place>,
    next_serial: u64,
    weight: usize,
}

struct Queued<T> {
    value: T,
    weight: usize,
    serial: u64,
}

impl<T: Clone> Queue<T> {
    fn new() -> Self {
        Self { entries: BTreeMap::new(), by_age: BTreeMap::new(), next_serial: 0, weight: 0 }
    }

    /// The last value of the stream that is not past `place`, with its offset.
    fn last_up_to(&self, place: Place) -> Option<(u64, T)> {
        let (&(_, offset), entry) = self.entries.range((place.0, 0)..=place).next_back()?;
        Some((offset, entry.value.clone()))
    }

    /// Adds a value, and gives those that had to go to keep the weight within `limit`.
    fn insert(&mut self, place: Place, value: T, weight: usize, limit: usize) -> Vec<T> {
        let mut displaced = Vec::from_iter(self.remove(place));
        while self.weight + weight > limit
            && let Some((_, &oldest)) = self.by_age.first_key_value()
        {
            displaced.extend(self.remove(oldest));
        }
        self.entries.insert(place, Queued { value, weight, serial: self.next_serial });
        self.by_age.insert(self.next_serial, place);
        self.next_serial += 1;
        self.weight += weight;
        displaced
    }

    fn remove(&mut self, place: Place) -> Option<T> {
        let entry = self.entries.remove(&place)?;
        self.by_age.remove(&entry.serial);
        self.weight -= entry.weight;
        Some(entry.value)
    }

    fn remove_stream(&mut self, stream: u64) -> Vec<T> {
        let mut removed = Vec::new();
        while let Some((&place, _)) = self.entries.range((stream, 0)..=(stream, u64::MAX)).next() {
            removed.extend(self.remove(place));
        }
        removed
    }
}
