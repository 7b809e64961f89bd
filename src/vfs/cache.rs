//! What the process remembers between calls. Each part has a bound, past which it is emptied.

use super::loaded::{Loaded, Origin};
use super::names::{self, Names};
use super::route::Route;
use crate::formats;
use crate::os::{self, Shared, Status};
use crate::source::{FileSource, Source};
use crate::{Error, Result};
use hashbrown::HashMap;
use std::hash::BuildHasherDefault;
use std::mem::take;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use xxhash_rust::xxh3::xxh3_64;

const MOST_ROUTES: usize = 4096;
/// Besides those that are mounted. Each holds a descriptor.
const MOST_ARCHIVES: usize = 128;
const MOST_FILES: usize = 4096;
const MOST_NAME_BYTES: usize = 64 << 20;

/// XXH3, fed whole keys.
#[derive(Default)]
pub struct KeyHasher(u64);

impl std::hash::Hasher for KeyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = self.0.rotate_left(23) ^ xxh3_64(bytes);
    }

    /// The length that precedes a slice adds nothing.
    #[inline]
    fn write_usize(&mut self, _: usize) {}

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}

pub type Map<K, V> = HashMap<K, V, BuildHasherDefault<KeyHasher>>;

/// Something learned from a file or directory in a certain state.
#[derive(Clone)]
struct Learned<T> {
    status: Status,
    /// Whether a later change must show in the status.
    is_settled: bool,
    value: T,
}

#[derive(Clone)]
struct Examined {
    /// `None` for a file that is no archive.
    loaded: Option<Arc<Loaded>>,
    /// Whether its content shows what it is, so that it counts without being mounted.
    is_recognised: bool,
}

#[derive(Default)]
struct Cache {
    /// By their keys: those of real directories, and those of missing ones.
    real: Map<Vec<u8>, Arc<Route>>,
    absent: Map<Vec<u8>, Arc<Route>>,
    files: Map<(u64, u64), Learned<Examined>>,
    sources: Map<u64, Arc<Loaded>>,
    listings: Map<(u64, u64), Learned<Arc<Names>>>,
    listed_bytes: usize,
}

static CACHE: Shared<Option<Cache>> = Shared::new(None);
/// Lets a program that has met no archive open its real files without taking the gate.
static ANY_ABSENT: AtomicBool = AtomicBool::new(false);

fn look<R>(find: impl FnOnce(&Cache) -> Option<R>) -> Option<R> {
    CACHE.read(|cache| find(cache.as_ref()?))
}

fn change<R>(work: impl FnOnce(&mut Cache) -> R) -> R {
    CACHE.write(|cache| work(cache.get_or_insert_default()))
}

/// Forgets everything, and says whether that may have closed a file.
pub fn flush() -> bool {
    super::mounts::next_generation();
    CACHE.write(Option::take).is_some_and(|cache| !cache.files.is_empty())
}

/// Forgets the routes, once the mounts have changed.
pub fn forget_routes() {
    super::mounts::next_generation();
    drop(change(|cache| (take(&mut cache.real), take(&mut cache.absent))));
}

/// The route of a missing directory on the way to `path`.
#[inline]
pub fn route_through_absent(path: &[u8]) -> Option<Arc<Route>> {
    if !ANY_ABSENT.load(Relaxed) {
        return None;
    }
    look(|cache| memchr::memchr_iter(b'/', path).find_map(|slash| cache.absent.get(&path[..=slash])).cloned())
}

/// The route of the real directory `dir`.
pub fn route_of(dir: &[u8]) -> Option<Arc<Route>> {
    look(|cache| cache.real.get(dir).cloned())
}

/// Remembers a route, unless the mounts or settings have changed since work on it began.
pub fn keep_route(route: &Arc<Route>, generation: u64) {
    ANY_ABSENT.fetch_or(!route.is_real(), Relaxed);
    drop(change(|cache| {
        let routes = if route.is_real() { &mut cache.real } else { &mut cache.absent };
        let emptied = (routes.len() >= MOST_ROUTES).then(|| take(routes));
        (emptied, (generation == super::mounts::generation()).then(|| routes.insert(route.key.clone(), route.clone())))
    }));
}

/// Forgets a route that is out of date, and lets go of those of its archives that have been deleted.
pub fn forget_route(route: &Route) {
    drop(change(|cache| if route.is_real() { &mut cache.real } else { &mut cache.absent }.remove(&route.key)));
    let files = route.archives().filter_map(|loaded| loaded.file.as_ref());
    let deleted: Vec<_> = files.filter(|file| !file.status().is_ok_and(|status| status.links > 0)).collect();
    if !deleted.is_empty() {
        drop(change(|cache| deleted.iter().map(|file| cache.files.remove(&file.opened().id)).collect::<Vec<_>>()));
        forget_routes();
    }
}

/// The archive at `path`, which has `status`. Only one that `is_named` by a mount may lack a header, or must be one.
pub fn load_file(path: &[u8], status: &Status, is_named: bool) -> Result<Option<Arc<Loaded>>> {
    let moment = os::now();
    let known = look(|cache| cache.files.get(&status.id).cloned()).filter(|known| known.status.same_state(status));
    // The host may have closed our descriptor, and opened something else under its number.
    let is_open = |file: &Arc<FileSource>| file.status().is_ok_and(|now| now.same_state(status));
    let file = known.as_ref().and_then(|known| known.value.loaded.as_ref()?.file.clone()).filter(is_open);
    let reused = known.and_then(|known| match &known.value.loaded {
        Some(loaded) => (file.is_some() && (known.is_settled || loaded.archive.is_current())).then_some(known.value),
        None => (known.is_settled && !is_named).then_some(known.value),
    });
    let mut examined = match reused {
        Some(examined) => examined,
        None => match file.map_or_else(|| FileSource::open(path).map(Arc::new), Ok) {
            Ok(file) => examine(file, path, is_named)?,
            // A private `data.txt` is no reason to refuse `data/x`, though a private `data.tre` is.
            Err(error) if error.errno() == libc::EACCES && !is_named && !names::has_usual_suffix(path) => {
                return Ok(None);
            }
            Err(error) if error.is_absent() => return Ok(None),
            Err(error) => return Err(error),
        },
    };
    examined.loaded = examined.loaded.map(|loaded| loaded.found_at(path));
    let learned = Learned { status: *status, is_settled: status.settled_at(moment), value: examined.clone() };
    let most = MOST_ARCHIVES + super::mounts::count();
    let (_replaced, is_full) = change(|cache| {
        let replaced = cache.files.insert(status.id, learned);
        let archives = || cache.files.values().filter(|known| known.value.loaded.is_some()).count();
        (replaced, cache.files.len() > MOST_FILES + most || (cache.files.len() > most && archives() > most))
    });
    if is_full {
        flush();
    }
    Ok(examined.loaded.filter(|_| is_named || examined.is_recognised))
}

fn examine(file: Arc<FileSource>, path: &[u8], is_named: bool) -> Result<Examined> {
    let source: Arc<dyn Source> = file.clone();
    let recognised = formats::recognise(&source, &super::options())?;
    let is_recognised = recognised.is_some();
    let archive =
        if is_named && !is_recognised { Some(formats::open(&source, &super::options())?) } else { recognised };
    let loaded = archive.map(|archive| Loaded::new(archive, Some(file), Origin::of_file(path)));
    Ok(Examined { loaded, is_recognised })
}

/// The archive in a mounted source.
pub fn load_source(id: u64, source: &Arc<dyn Source>) -> Result<Arc<Loaded>> {
    if let Some(loaded) = look(|cache| cache.sources.get(&id).cloned()) {
        return Ok(loaded);
    }
    let loaded = Loaded::new(formats::open(source, &super::options())?, None, Origin::Source(id, source.clone()));
    drop(change(|cache| cache.sources.insert(id, loaded.clone())));
    Ok(loaded)
}

/// The names in the real directory `dir`, which had `status` at some time after `moment`.
pub fn names_in(dir: &[u8], status: &Status, moment: i64) -> Result<Arc<Names>> {
    let is_valid = |known: &&Learned<Arc<Names>>| known.is_settled && known.status.same_state(status);
    if let Some(names) = look(|cache| Some(cache.listings.get(&status.id).filter(is_valid)?.value.clone())) {
        return Ok(names);
    }
    let mut names = Names::default();
    match os::read_dir(dir, |name, _, _| names.push(name)) {
        Ok(()) => names.finish(),
        Err(error) if matches!(os::errno_of(&error), libc::EACCES | libc::ENOENT) => names = Names::default(),
        Err(error) => return Err(Error::io(dir, error)),
    }
    let names = Arc::new(names);
    let learned = Learned { status: *status, is_settled: status.settled_at(moment), value: names.clone() };
    drop(change(|cache| {
        let replaced = cache.listings.remove(&status.id);
        cache.listed_bytes += names.bytes();
        cache.listed_bytes -= replaced.as_ref().map_or(0, |replaced| replaced.value.bytes());
        let emptied = (cache.listed_bytes > MOST_NAME_BYTES).then(|| {
            cache.listed_bytes = names.bytes();
            take(&mut cache.listings)
        });
        cache.listings.insert(status.id, learned);
        (replaced, emptied)
    }));
    Ok(names)
}
