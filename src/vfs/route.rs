//! The layers that serve one directory, worked out once, with the watches that say when to work them out again.

use super::cache;
use super::loaded::{Loaded, Origin};
use super::mounts::{self, Mount, Target};
use super::watch::Watch;
use crate::name::{self, Case};
use crate::os::{self, Kind, Status};
use crate::{Error, Result};
use std::sync::Arc;

pub enum Base {
    Archive(Arc<Loaded>),
    /// A mounted directory, by its absolute path.
    Directory(Vec<u8>),
    /// An archive that cannot be read. Lower layers must not answer in its place.
    Broken(Error),
}

pub struct Layer {
    pub base: Base,
    /// Where the layer starts, below the route's directory. Only a mount starts there.
    pub point: Vec<u8>,
    /// The path in the layer at which the route's directory, or `point`, lies.
    pub inner: Vec<u8>,
}

/// One place where a layer may be. A search checks its watches only if it comes this far.
pub struct Stage {
    pub watches: Vec<Watch>,
    pub layer: Option<Layer>,
    /// How many levels above the route's directory it is; `None` for a mount.
    pub height: Option<usize>,
}

/// What a route rests on.
pub enum Anchor {
    /// Its key leads to the real directory with this identity, whatever is in that.
    Real((u64, u64)),
    /// The directory above its key is unchanged, so that is still missing.
    Absent(Watch),
}

pub struct Route {
    /// The directory as it was typed, with its last slash: a real one, or the first on the path that is not.
    pub key: Vec<u8>,
    pub anchor: Anchor,
    /// Whether a real file has the name of that missing directory.
    pub is_blocked: bool,
    pub stages: Vec<Stage>,
    /// The first layer, if it is an archive whose root is the route's directory.
    pub likeliest: Option<Arc<Loaded>>,
}

pub enum Built {
    Route(Arc<Route>),
    /// The path, up to `end`, is a symbolic link to something that is not on the disk.
    Link {
        end: usize,
        target: Vec<u8>,
    },
}

/// A directory that the path passes through, and so one for which an archive may stand.
struct Step<'a> {
    parent: &'a [u8],
    name: &'a [u8],
    /// The rest of the path, and the number of its components.
    inner: Vec<u8>,
    height: usize,
}

/// The steps of `path` after its last `..`, deepest first.
fn steps(path: &[u8]) -> Vec<Step<'_>> {
    let (mut steps, mut inner, mut rest, root) = (Vec::new(), Vec::new(), path, os::root_len(path));
    while rest.len() > root {
        let (parent, name) = name::split_leaf(rest);
        let (parent, name) = if parent.len() < root { rest.split_at(root) } else { (parent, name) };
        match name {
            b".." => break,
            b"" | b"." => {}
            _ => {
                let outer = name::join(name, &inner).into_owned();
                steps.push(Step { parent, name, inner: std::mem::replace(&mut inner, outer), height: steps.len() });
            }
        }
        rest = &parent[..parent.len().saturating_sub(1)];
    }
    steps
}

/// The longest start of `dir` that is a real directory, with its status.
pub fn deepest_real(dir: &[u8]) -> Result<(&[u8], Status)> {
    let mut real = dir;
    loop {
        match os::status(real) {
            Ok(status) if status.kind == Kind::Directory => return Ok((real, status)),
            Err(error) if real.len() <= os::root_len(dir) || !os::is_absent(os::errno_of(&error)) => {
                return Err(Error::io(dir, error));
            }
            _ if real.len() <= os::root_len(dir) => return Err(Error::os(libc::ENOTDIR, dir)),
            _ => real = &dir[..name::split_leaf(&real[..real.len() - 1]).0.len().max(os::root_len(dir))],
        }
    }
}

impl Route {
    /// Works out and remembers the route for `dir`, which is empty or ends with a slash.
    pub fn build(dir: &[u8], case: Case) -> Result<Built> {
        // Taken first: whatever happens from here on must show in the watches.
        let (moment, (generation, mounts)) = (os::now(), mounts::snapshot());
        let (real, status) = match deepest_real(dir) {
            Ok(found) => found,
            // A drive or a working directory that is gone can still have something mounted on it.
            Err(error) if error.is_absent() => (&dir[..os::root_len(dir)], Status::NO_DIRECTORY),
            Err(error) => return Err(error),
        };
        let missing = name::split_first(&dir[real.len()..]).0;
        let end = real.len() + missing.len();
        let mut route = Self {
            key: dir[..dir.len().min(if missing.is_empty() { end } else { end + 1 })].into(),
            is_blocked: false,
            anchor: if missing.is_empty() {
                Anchor::Real(status.id)
            } else {
                Anchor::Absent(Watch::state(real, status, moment))
            },
            stages: Vec::new(),
            likeliest: None,
        };
        if let Some(obstacle) = (!route.is_real()).then(|| os::link_status(&dir[..end]).ok()).flatten() {
            if let Some(target) = os::read_link(&dir[..end]).filter(|_| os::status(&dir[..end]).is_err()) {
                return Ok(Built::Link { end, target });
            }
            route.is_blocked = true;
            if obstacle.kind != Kind::File {
                route.anchor = Anchor::Absent(Watch::Never);
            }
        }
        let absolute = os::real_path(real).ok().or_else(|| os::is_absolute(real).then(|| real.into()));
        let absolute = absolute.map(|real| name::join(&real, missing).into_owned());
        let anchored = (!route.is_real()).then_some(status.id);
        let mut builder = Builder { case, moment, anchored, watched: Vec::new(), stages: Vec::new() };
        for mount in mounts.iter().rev() {
            builder.add_mount(mount, absolute.as_deref());
        }
        builder.add_steps(&dir[..end], absolute.as_deref().unwrap_or_default());
        route.stages = builder.stages;
        route.likeliest = match route.stages.iter().find_map(|stage| stage.layer.as_ref()) {
            Some(Layer { base: Base::Archive(loaded), point, inner }) if point.is_empty() && inner.is_empty() => {
                Some(loaded.clone())
            }
            _ => None,
        };
        let route = Arc::new(route);
        cache::keep_route(&route, generation);
        Ok(Built::Route(route))
    }

    pub fn is_real(&self) -> bool {
        matches!(self.anchor, Anchor::Real(_))
    }

    pub fn archives(&self) -> impl Iterator<Item = &Arc<Loaded>> {
        self.stages.iter().filter_map(|stage| match &stage.layer.as_ref()?.base {
            Base::Archive(loaded) => Some(loaded),
            _ => None,
        })
    }
}

struct Builder {
    case: Case,
    moment: i64,
    /// The directory whose state the route's anchor watches.
    anchored: Option<(u64, u64)>,
    /// The directories that earlier stages watch.
    watched: Vec<(u64, u64)>,
    stages: Vec<Stage>,
}

impl Builder {
    /// The status of `dir`, and a watch on it unless there is one already.
    fn watch_directory(&mut self, dir: &[u8], watches: &mut Vec<Watch>) -> Option<Status> {
        let Ok(status) = os::status(dir) else {
            watches.push(Watch::Never);
            return None;
        };
        if self.anchored != Some(status.id) && !self.watched.contains(&status.id) {
            self.watched.push(status.id);
            watches.push(Watch::state(dir, status, self.moment));
        }
        Some(status)
    }

    fn add_mount(&mut self, mount: &Mount, absolute: Option<&[u8]>) {
        let Some(absolute) = absolute else { return };
        let (point, below) = match (
            self.case.below(&mount.point, trim_root(absolute)),
            self.case.below(absolute, trim_root(&mount.point)),
        ) {
            (Some(below), _) => (&[][..], below),
            (_, Some(point)) => (point, &[][..]),
            _ => return,
        };
        let mut watches = Vec::new();
        let (base, inner) = match &mount.target {
            Target::Directory(dir) => (Some(Base::Directory(dir.clone())), &[][..]),
            Target::Archive { origin, nest, inner } => {
                let outer = match origin {
                    Origin::Source(id, source) => cache::load_source(*id, source).map(Some),
                    Origin::File(path) => {
                        self.watch_directory(name::split_leaf(path).0, &mut watches);
                        self.examine(path, None, &mut watches)
                    }
                };
                let loaded = outer.and_then(|outer| outer.map_or(Ok(None), |outer| outer.descend(nest)));
                (base_of(loaded, &mut watches), &inner[..])
            }
        };
        let layer = base.map(|base| Layer { base, point: point.into(), inner: name::join(inner, below).into() });
        self.stages.push(Stage { watches, layer, height: None });
    }

    /// Adds the steps of the path as it was typed, and those that only its absolute form shows.
    fn add_steps(&mut self, typed: &[u8], absolute: &[u8]) {
        // A search inside a mounted directory skips the mounts' stages, and their watches with them.
        self.watched.clear();
        let working = (!os::is_absolute(typed)).then(|| os::real_path(b"").ok()).flatten().unwrap_or_default();
        let is_above_working =
            |step: &Step| Case::Exact.below(&name::join(step.parent, step.name), trim_root(&working)).is_some();
        let (above, within): (Vec<_>, Vec<_>) = steps(absolute).into_iter().partition(is_above_working);
        let mut on_the_way = steps(typed);
        for step in within {
            let place = on_the_way.partition_point(|other| other.height <= step.height);
            on_the_way.insert(place, step);
        }
        let mut seen = Vec::new();
        on_the_way.iter().for_each(|step| self.add_step(step, &mut seen));
        // Watching all that is above the working directory would triple the cost of a miss in a game's own archive.
        if !self.stages.iter().any(|stage| stage.height.is_some() && stage.layer.is_some()) {
            above.iter().for_each(|step| self.add_step(step, &mut seen));
        }
    }

    fn add_step<'a>(&mut self, step: &Step<'a>, seen: &mut Vec<((u64, u64), &'a [u8])>) {
        let (height, mut watches) = (Some(step.height), Vec::new());
        let mut base = None;
        if let Some(parent) = self.watch_directory(step.parent, &mut watches) {
            if seen.contains(&(parent.id, step.name)) {
                return;
            }
            seen.push((parent.id, step.name));
            base = base_of(self.archive_for(step, &parent, &mut watches), &mut watches);
        }
        let layer = base.map(|base| Layer { base, point: Vec::new(), inner: step.inner.clone() });
        self.stages.push(Stage { watches, layer, height });
    }

    /// The `.tre` needs no listing of the directory; the others with that stem are tried in order of their names.
    fn archive_for(&self, step: &Step, parent: &Status, watches: &mut Vec<Watch>) -> Result<Option<Arc<Loaded>>> {
        let preferred = [step.name, b".tre"].concat();
        if let Some(loaded) = self.examine(&[step.parent, &preferred].concat(), Some(parent), watches)? {
            return Ok(Some(loaded));
        }
        let names = cache::names_in(step.parent, parent, self.moment)?;
        let mut others = names.with_stem(step.name, self.case).into_iter().filter(|&name| name != preferred);
        others
            .find_map(|name| self.examine(&[step.parent, name].concat(), Some(parent), watches).transpose())
            .transpose()
    }

    /// Opens `path` if it is an archive. It was found in `parent`, or else is mounted by name.
    fn examine(&self, path: &[u8], parent: Option<&Status>, watches: &mut Vec<Watch>) -> Result<Option<Arc<Loaded>>> {
        let Ok(entry) = os::link_status(path) else { return Ok(None) };
        let is_link = entry.kind == Kind::Link;
        let Ok(status) = (if is_link { os::status(path) } else { Ok(entry) }) else {
            watches.push(Watch::Never);
            return Ok(None);
        };
        let is_planted = parent.is_some_and(|parent| os::is_planted(parent, &entry));
        let is_candidate = status.kind == Kind::File && !is_planted;
        let loaded = if is_candidate { cache::load_file(path, &status, parent.is_none())? } else { None };
        match loaded.as_ref().and_then(|loaded| loaded.file.clone()) {
            Some(file) if !is_link && status.settled_at(self.moment) => watches.push(Watch::Open(file, status)),
            _ if is_link || status.kind == Kind::File => watches.push(Watch::state(path, status, self.moment)),
            _ => {}
        }
        Ok(loaded)
    }
}

/// A failure is never remembered: the key may arrive, or the descriptors be freed.
fn base_of(loaded: Result<Option<Arc<Loaded>>>, watches: &mut Vec<Watch>) -> Option<Base> {
    loaded.map(|loaded| loaded.map(Base::Archive)).unwrap_or_else(|error| {
        watches.push(Watch::Never);
        Some(Base::Broken(error))
    })
}

fn trim_root(absolute: &[u8]) -> &[u8] {
    &absolute[absolute.iter().take_while(|&&byte| byte == b'/').count()..]
}
