//! Walking the layers of one path, from the one that wins down.

use super::loaded::Loaded;
use super::route::{Anchor, Base, Built, Layer, Route, Stage};
use super::{cache, dos};
use crate::formats::Entry;
use crate::name::{self, Case, MAX_PATH, Query};
use crate::os::{self, Kind};
use crate::{Error, Result};
use std::borrow::Cow;
use std::sync::Arc;

const MOST_LINKS: usize = 40;
/// To open a file, a larger directory is not listed just to see whether an archive makes that name a directory.
const SMALL_DIRECTORY: u64 = 8 << 10;

/// What the path is wanted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// To open it. Little is spent on learning that it is a directory after all.
    File,
    /// To learn what it is.
    Status,
    /// To list it.
    Directory,
}

/// An entry of an archive.
pub struct Place<'a> {
    pub loaded: &'a Arc<Loaded>,
    pub entry: Entry,
}

impl Place<'_> {
    /// Its path in its archive.
    pub fn path(&self) -> Vec<u8> {
        self.loaded.archive.path(&self.entry)
    }
}

pub enum Candidate<'a> {
    /// A real path to try. An error that says "absent" lets the search go on.
    Real(&'a [u8]),
    Member(Place<'a>),
    /// A directory in which this name leads towards a mount.
    TowardsMount(&'a [u8]),
    /// An archive that does not have the name.
    Passed(&'a Loaded),
}

/// Is offered each candidate, and says whether the search is over. It may be offered one twice.
pub type Seeker<'a> = &'a mut dyn FnMut(Candidate) -> Result<bool>;

/// Offers `seeker` all that `path` may mean. If it takes none, the result is the error that `fopen` would give.
#[inline(always)]
pub fn search(path: &[u8], want: Want, seeker: Seeker) -> Result<()> {
    let case = dos::case();
    let spelled = if case == Case::Folded { name::forward_slashes(path) } else { path.into() };
    let mut search = Search { want, case, seeker, errno: libc::ENOENT, reach: None };
    if !path.is_empty() && search.run(&spelled)? {
        return Ok(());
    }
    Err(absent(path, search.errno))
}

fn absent(path: &[u8], errno: i32) -> Error {
    let too_long = path.len() > MAX_PATH || (path.len() > 255 && name::components(path).any(|part| part.len() > 255));
    Error::os(if too_long && cfg!(unix) { libc::ENAMETOOLONG } else { errno }, path)
}

pub struct Search<'a> {
    pub want: Want,
    pub case: Case,
    pub seeker: Seeker<'a>,
    /// Why nothing has been found so far.
    pub errno: i32,
    /// Inside a mounted directory: how many of the path's last components lie below it. Nothing above counts.
    reach: Option<usize>,
}

enum Outcome {
    Taken,
    Missed,
    /// The route is out of date.
    Stale,
    /// A symbolic link leads on to this path.
    Link(Vec<u8>),
    /// A `..` leads on to this path.
    Parent(Vec<u8>),
}

/// What a name that could not be opened is in its real directory.
enum Leaf {
    Nothing,
    /// A symbolic link to something that is not on the disk.
    Link(Vec<u8>),
    /// The stem of a file, which may be an archive that makes it a directory.
    Stem,
}

impl Search<'_> {
    fn run(&mut self, path: &[u8]) -> Result<bool> {
        let (mut path, mut links) = (Cow::Borrowed(path), 0);
        while path.len() <= MAX_PATH || cfg!(windows) {
            path = match self.attempt(&path)? {
                Outcome::Taken => return Ok(true),
                Outcome::Missed | Outcome::Stale => break,
                Outcome::Link(_) if links == MOST_LINKS => return Err(Error::os(libc::ELOOP, path)),
                Outcome::Link(target) => {
                    links += 1;
                    target.into()
                }
                Outcome::Parent(shorter) => shorter.into(),
            };
        }
        Ok(false)
    }

    #[inline(always)]
    fn attempt(&mut self, path: &[u8]) -> Result<Outcome> {
        let is_dir = self.want == Want::Directory
            || matches!(path, [.., b'/'] | [b'.'] | [b'.', b'.'] | [.., b'/', b'.'] | [.., b'/', b'.', b'.']);
        let key = key_of(path, is_dir);
        // Below a directory that is known not to exist there is no real file, and the route's first watch proves it.
        if let Some(route) = cache::route_through_absent(&key) {
            match self.follow(&route, &key, is_dir, false)? {
                Outcome::Stale => cache::forget_route(&route),
                outcome => return Ok(outcome),
            }
        }
        if self.try_real(path)? {
            return Ok(Outcome::Taken);
        }
        if let Some(respelled) = (self.case == Case::Folded).then(|| dos::respell(path)).flatten() {
            if self.try_real(&respelled)? {
                return Ok(Outcome::Taken);
            }
            return self.beyond_real(&key_of(&respelled, is_dir), is_dir);
        }
        self.beyond_real(&key, is_dir)
    }

    fn try_real(&mut self, path: &[u8]) -> Result<bool> {
        match (self.seeker)(Candidate::Real(path)) {
            Err(error) if error.is_absent() => {
                self.blocked(error.errno() == libc::ENOTDIR);
                Ok(false)
            }
            taken => taken,
        }
    }

    /// Notes that a file stands where the path needs a directory.
    pub fn blocked(&mut self, is_blocked: bool) {
        if is_blocked && cfg!(unix) {
            self.errno = libc::ENOTDIR;
        }
    }

    fn beyond_real(&mut self, path: &[u8], is_dir: bool) -> Result<Outcome> {
        let dir = name::split_leaf(path).0;
        if let Some(route) = cache::route_of(dir) {
            match self.follow(&route, path, is_dir, false)? {
                Outcome::Stale => cache::forget_route(&route),
                outcome => return Ok(outcome),
            }
        }
        match Route::build(dir, self.case)? {
            Built::Route(route) => self.follow(&route, path, is_dir, true),
            Built::Link { end, target } => Ok(Outcome::Link(through_link(path, end, target))),
        }
    }

    #[inline]
    fn follow(&mut self, route: &Route, path: &[u8], is_dir: bool, is_new: bool) -> Result<Outcome> {
        let mut tail = Query::new(&path[route.key.len()..], self.case);
        route.likeliest.as_ref().inspect(|loaded| loaded.archive.prefetch(tail.hash, crate::formats::Prefetch::Slot));
        let leaf = match &route.anchor {
            Anchor::Absent(watch) if is_new || watch.holds() => None,
            Anchor::Absent(_) => return Ok(Outcome::Stale),
            Anchor::Real(id) => match self.examine_leaf(&route.key, path, Some(*id).filter(|_| !is_new)) {
                Some(leaf) => Some(leaf),
                None => return Ok(Outcome::Stale),
            },
        };
        if let Some(Leaf::Link(target)) = leaf {
            return Ok(Outcome::Link(through_link(path, path.len(), target)));
        }
        route.likeliest.as_ref().inspect(|loaded| loaded.archive.prefetch(tail.hash, crate::formats::Prefetch::Record));
        let cleaned;
        if !tail.path.is_empty() && !name::is_clean(tail.path) {
            if let Some(outcome) = self.climb(path, route.key.len())? {
                return Ok(outcome);
            }
            cleaned = name::without_dots(tail.path);
            tail = Query::new(&cleaned, self.case);
        }
        self.blocked(route.is_blocked);
        for stage in &route.stages {
            if let Some(reach) = self.reach
                && stage.height.is_none_or(|height| height + name::components(tail.path).count() >= reach)
            {
                continue;
            }
            let Stage { watches, layer, .. } = stage;
            if !is_new && !watches.iter().all(|watch| watch.holds()) {
                return Ok(Outcome::Stale);
            }
            if let Some(layer) = layer
                && self.in_layer(layer, &tail, is_dir)?
            {
                return Ok(Outcome::Taken);
            }
        }
        if let Some(Leaf::Stem) = leaf {
            return self.beyond_real(&[path, b"/"].concat(), true);
        }
        Ok(Outcome::Missed)
    }

    /// What the real directory `dir` has to say about the end of `path`. `None` if it is no longer the directory `id`.
    #[inline(never)]
    fn examine_leaf(&self, dir: &[u8], path: &[u8], id: Option<(u64, u64)>) -> Option<Leaf> {
        let (leaf, moment) = (&path[dir.len()..], os::now());
        let status = os::status(dir).unwrap_or(os::Status::NO_DIRECTORY);
        if id.is_some_and(|id| id != status.id) {
            return None;
        } else if leaf.is_empty() {
            return Some(Leaf::Nothing);
        }
        let is_worth_listing = self.want != Want::File || (cfg!(unix) && status.size <= SMALL_DIRECTORY);
        let names = is_worth_listing
            .then(|| cache::names_in(dir, &status, moment).ok())
            .flatten()
            .filter(|names| names.is_whole());
        let may_be_link = names.as_ref().is_none_or(|names| names.has(leaf));
        if let Some(target) = may_be_link.then(|| os::read_link(path)).flatten().filter(|_| os::status(path).is_err()) {
            return Some(Leaf::Link(target));
        }
        let has_preferred = || os::link_status(&[path, b".tre"].concat()).is_ok();
        let is_stem = names.map_or_else(has_preferred, |names| !names.with_stem(leaf, self.case).is_empty());
        Some(if is_stem { Leaf::Stem } else { Leaf::Nothing })
    }

    /// Takes the first `..` from `from` on out of `path`. What it leaves must be a directory, as it must for the kernel.
    #[cold]
    fn climb(&mut self, path: &[u8], from: usize) -> Result<Option<Outcome>> {
        let Some(at) = name::find_climb(path, from - 1) else { return Ok(None) };
        let mut is_there = |candidate: Candidate| match candidate {
            Candidate::Real(path) => Ok(os::status(path).is_ok()),
            candidate => Ok(!matches!(candidate, Candidate::Passed(_))),
        };
        let mut probe =
            Search { want: Want::Directory, seeker: &mut is_there, errno: libc::ENOENT, reach: None, case: self.case };
        if cfg!(unix) && !probe.run(&path[..=at])? {
            self.errno = probe.errno;
            return Ok(Some(Outcome::Missed));
        }
        Ok(Some(Outcome::Parent(name::climbed(path, at))))
    }

    #[inline(always)]
    fn in_layer(&mut self, layer: &Layer, tail: &Query, is_dir: bool) -> Result<bool> {
        match &layer.base {
            Base::Archive(loaded) if layer.point.is_empty() && layer.inner.is_empty() => {
                self.in_archive(loaded, tail, is_dir)
            }
            _ => self.in_shifted_layer(layer, tail.path, is_dir),
        }
    }

    fn in_shifted_layer(&mut self, layer: &Layer, tail: &[u8], is_dir: bool) -> Result<bool> {
        let Some(below) = self.case.below(&layer.point, tail) else {
            let Some(rest) = self.case.below(tail, &layer.point) else { return Ok(false) };
            return (self.seeker)(Candidate::TowardsMount(name::split_first(rest).0));
        };
        let path = name::join(&layer.inner, below);
        match &layer.base {
            Base::Archive(loaded) => self.in_archive(loaded, &Query::new(&path, self.case), is_dir),
            Base::Broken(error) => Err(error.clone()),
            Base::Directory(dir) => {
                let outer = self.reach.replace(name::components(&path).count());
                let taken = self.run(&[&*name::join(dir, &path), if is_dir { b"/".as_slice() } else { b"" }].concat());
                self.reach = outer;
                taken
            }
        }
    }

    /// An archive's own members come before those of the archives in it, as real files come before archives.
    #[inline]
    fn in_archive(&mut self, loaded: &Arc<Loaded>, query: &Query, is_dir: bool) -> Result<bool> {
        let candidate = match loaded.archive.look_up(query)? {
            Some(entry) if !is_dir || entry.kind == Kind::Directory => Candidate::Member(Place { loaded, entry }),
            _ => Candidate::Passed(loaded),
        };
        if (self.seeker)(candidate)? {
            return Ok(true);
        }
        self.in_nested(loaded, query.path, is_dir)
    }

    #[inline(never)]
    fn in_nested(&mut self, loaded: &Arc<Loaded>, path: &[u8], is_dir: bool) -> Result<bool> {
        let may_be_dir = is_dir || self.want != Want::File;
        let folder = loaded.folder(if may_be_dir { path } else { name::split_last(path).0 }, self.case)?;
        self.blocked(folder.file_at.is_some_and(|end| is_dir || end < path.len()));
        for (nested, end) in &folder.archives {
            if self.in_archive(nested, &Query::new(path.get(end + 1..).unwrap_or_default(), self.case), is_dir)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// A directory is looked up as the empty name inside it, so that an archive that stands for it is on the way.
fn key_of(path: &[u8], is_dir: bool) -> Cow<'_, [u8]> {
    if is_dir && !path.ends_with(b"/") { [path, b"/"].concat().into() } else { path.into() }
}

/// `path`, with the symbolic link that ends at `end` replaced by its target.
fn through_link(path: &[u8], end: usize, target: Vec<u8>) -> Vec<u8> {
    let dir = if os::is_absolute(&target) { &[] } else { name::split_leaf(&path[..end]).0 };
    [dir, &target, &path[end..]].concat()
}
