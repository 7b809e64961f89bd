//! One search for a path: the real file first, then the walk and the layers, again and again until nothing is stale.

use super::context::{Context, Settings, Step, Stop};
use super::directory::Directory;
use super::freshness::{Check, Reach};
use super::hint::Hint;
use super::layer::{PathBuffer, Rank, Supply};
use super::lookup::{Candidate, Lookup, Outcome, Visitor, Whence};
use super::real_directory::RealDirectory;
use super::snapshot::Snapshot;
use super::tree::Tree;
use super::walk;
use crate::formats::Prefetch;
use crate::name::{self, Case, MAX_PATH};
use crate::{Error, Result, os};
use std::borrow::Cow;
use std::cell::Cell;
use std::sync::Arc;

/// What a path is wanted as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Want {
    /// Whatever it is.
    Anything,
    /// A file. Nothing is spent on learning whether an archive makes the name a directory.
    File,
    /// A directory.
    Directory,
}

/// `path` as the tree takes it: with forward slashes, and absolute if the working directory is a packed one.
pub fn normalise<'p>(path: &'p [u8], settings: &Settings) -> Result<Cow<'p, [u8]>> {
    let path = match settings.case {
        Case::Folded => settings.archives.options.name_encoding.forward_slashes(path),
        Case::Exact => path.into(),
    };
    if settings.is_private {
        return within_private_tree(path);
    }
    if cfg!(windows) && matches!(os::root_len(&path), 1 | 2) {
        // `/name` and `C:name` depend on the working directory.
        let absolute = std::path::absolute(os::path_of(&path)).map_err(|error| Error::io(&path, error))?;
        return Ok(os::bytes_of(&absolute).into_owned().into());
    }
    if !path.is_empty()
        && !os::is_absolute(&path)
        && let Some(packed) = os::placeholder::packed_working_directory()
    {
        return Ok(name::join(&packed, &path).into_owned().into());
    }
    Ok(path)
}

/// `path` from the root of a private tree.
fn within_private_tree(path: Cow<[u8]>) -> Result<Cow<[u8]>> {
    if name::has_drive(&path) {
        return Err(Error::new(libc::EACCES, &path, "the path leads out of the tree"));
    }
    let slashes = path.iter().take_while(|&&byte| byte == b'/').count();
    Ok(match path {
        _ if slashes == path.len() => b".".into(),
        Cow::Borrowed(path) => path[slashes..].into(),
        Cow::Owned(path) => path[slashes..].to_vec().into(),
    })
}

/// Splits `path` into a directory that is empty or ends with a slash, and a name that is empty for the directory itself.
pub fn split(path: &[u8], want: Want) -> (Cow<'_, [u8]>, &[u8]) {
    match name::split_leaf(path) {
        (directory, b"") => (directory.into(), b""),
        (_, b"." | b"..") => ([path, b"/"].concat().into(), b""),
        _ if want == Want::Directory => ([path, b"/"].concat().into(), b""),
        (directory, leaf) => (directory.into(), leaf),
    }
}

impl Tree {
    /// Offers `visitor` all that `path` may mean. If it takes nothing, the result is the error that `fopen` would give.
    pub(super) fn search(&self, path: &[u8], want: Want, visitor: Visitor) -> Result<()> {
        let snapshot = self.snapshot();
        let normal = normalise(path, &snapshot.settings)?;
        let (typed, leaf) = split(&normal, want);
        let is_private = snapshot.settings.is_private;
        // A private tree has no real files to try.
        let mut search = Search { path: &normal, leaf, want, visitor, has_tried_real: is_private, is_blocked: false };

        // Success with the real file is the answer whatever is cached, so it needs no check of freshness.
        let known = snapshot.known(&typed);
        let is_walkable = !normal.is_empty() && (normal.len() <= MAX_PATH || cfg!(windows));
        let is_likely_real = || want != Want::Directory && may_be_real(&snapshot, known.as_deref(), &typed, leaf);
        if !is_private && (!is_walkable || is_likely_real()) && search.try_as_typed()? {
            return Ok(());
        }
        if is_walkable {
            let mut buffer = PathBuffer::new();
            let hint = known.as_deref().and_then(|directory| Hint::new(directory, leaf, &mut buffer));
            let resolve = |context: &Context, directory: &Arc<Directory>, snapshot: &Snapshot| {
                search.resolve(context, directory, snapshot, hint.as_ref())
            };
            let found = self.in_directory(snapshot, known.as_ref(), hint.as_ref(), (&typed, path), resolve)?;
            // Without a working directory, only the system can say what a relative path means.
            if found == Some(true) || (found.is_none() && search.try_as_typed()?) {
                return Ok(());
            }
        }
        Err(absent(path, search.is_blocked))
    }

    /// Runs `work` on the directory `typed`, starting again whenever something proves stale.
    ///
    /// `known` is what `snapshot` has cached for it, and `path` is for messages. The result is `None` for a relative path
    /// while the working directory has no path.
    #[inline]
    pub(super) fn in_directory<R>(
        &self,
        mut snapshot: Arc<Snapshot>,
        mut known: Option<&Arc<Directory>>,
        hint: Option<&Hint>,
        (typed, path): (&[u8], &[u8]),
        mut work: impl FnMut(&Context, &Arc<Directory>, &Snapshot) -> Step<R>,
    ) -> Result<Option<R>> {
        let is_relative = !snapshot.settings.is_private && !os::is_absolute(typed);
        if let Some(hint) = hint {
            hint.prefetch(Prefetch::Slot);
        }
        if let Some(renewed) = self.catch_up(&snapshot) {
            (snapshot, known) = (renewed, None);
        }
        if let Some(hint) = hint {
            hint.prefetch(Prefetch::Record);
        }
        if !snapshot.settings.is_private
            && let Some(renewed) = self.confirm_start(&snapshot, is_relative)
        {
            (snapshot, known) = (renewed, None);
        }
        if is_relative && snapshot.working_directory.is_none() {
            return Ok(None);
        }
        let check = Check::default();
        let result = loop {
            let working_directory = snapshot.working_directory.as_deref().filter(|_| is_relative);
            let context = Context {
                settings: &snapshot.settings,
                disk: &snapshot.disk,
                reach: Reach { check: &check, working_directory },
                path,
                links: Cell::new(known.map_or(0, |directory| directory.links)),
                steps: Cell::new(0),
            };
            let result = match known.take() {
                Some(directory) => work(&context, directory, &snapshot),
                None => walk::directory(&snapshot, typed, &context).and_then(|found| work(&context, &found, &snapshot)),
            };
            match result {
                Ok(value) => break Ok(Some(value)),
                Err(Stop::Failed(error)) => break Err(error),
                Err(Stop::Stale) => {
                    check.spend(STALE_COST);
                    snapshot = self.renew(&snapshot, snapshot.disk.clone(), snapshot.working_directory.clone());
                }
            }
        };
        if check.cost.get() > 0 {
            self.count_checks(&snapshot, check.cost.get());
        }
        result
    }
}

/// Starting a search again costs about this many system calls.
const STALE_COST: usize = 10;

/// Whether the cache leaves open that a real file has this very path. It need not be right; it only saves a system call.
fn may_be_real(snapshot: &Snapshot, known: Option<&Directory>, typed: &[u8], leaf: &[u8]) -> bool {
    // In DOS-path mode a directory may be spelled otherwise, and its layers know how.
    let is_as_typed = snapshot.settings.case == Case::Exact || cfg!(windows);
    if let Some(directory) = known {
        let has_leaf =
            |real: &Arc<RealDirectory>| leaf.is_empty() || real.may_have_exactly(leaf, name::spelling_hash(leaf));
        return directory.is_past_synthetic || (is_as_typed && directory.real().is_some_and(has_leaf));
    }
    match snapshot.nearest(typed, os::root_len(typed)) {
        // A sealed tree learns about a directory once, and from then on needs no failed call for it.
        _ if snapshot.disk.is_sealed() => false,
        // Below an archive, most files are members.
        Some((_, above)) if above.first_archive().is_some() => false,
        Some((_, above)) => above.real().is_some() && is_as_typed,
        None => true,
    }
}

struct Search<'a> {
    path: &'a [u8],
    leaf: &'a [u8],
    want: Want,
    visitor: Visitor<'a>,
    has_tried_real: bool,
    /// Whether a file stands where the path needs a directory.
    is_blocked: bool,
}

impl Search<'_> {
    /// Offers the path to the visitor as it is, unless that has been done. Says whether it was taken.
    #[inline]
    fn try_as_typed(&mut self) -> Result<bool> {
        if std::mem::replace(&mut self.has_tried_real, true) {
            return Ok(false);
        }
        match (self.visitor)(Candidate::Real(self.path), Whence { rank: Rank::Real, mount: None, place: None }) {
            Err(error) if error.is_absent() => {
                self.is_blocked = error.errno() == libc::ENOTDIR;
                Ok(false)
            }
            taken => taken,
        }
    }

    /// Looks the leaf up in `directory`. Says whether the visitor took something.
    #[inline]
    fn resolve(
        &mut self,
        context: &Context,
        directory: &Arc<Directory>,
        snapshot: &Snapshot,
        hint: Option<&Hint>,
    ) -> Step<bool> {
        if directory.is_past_synthetic && self.try_as_typed()? {
            return Ok(true);
        }
        // The system has tried the same file only if it could walk the same way.
        let has_tried_real = self.has_tried_real
            && directory.real().is_some()
            && directory.links == 0
            && (context.case() == Case::Exact || cfg!(windows))
            && memchr::memmem::find(self.path, b"..").is_none();
        match self.look_up(context, directory, self.leaf, has_tried_real, hint)? {
            Outcome::Taken => Ok(true),
            outcome => self.resolve_further(outcome, context, directory, snapshot),
        }
    }

    #[inline]
    fn look_up(
        &mut self,
        context: &Context,
        directory: &Directory,
        leaf: &[u8],
        has_tried_real: bool,
        hint: Option<&Hint>,
    ) -> Step<Outcome> {
        let mut lookup =
            Lookup { context, directory, leaf, visitor: self.visitor, hint, has_tried_real, is_blocked: false };
        let outcome = lookup.run()?;
        self.is_blocked = lookup.is_blocked;
        Ok(outcome)
    }

    /// Goes on from a lookup that found nothing: along a link, or to the leaf as a directory.
    fn resolve_further(
        &mut self,
        first: Outcome,
        context: &Context,
        start: &Arc<Directory>,
        snapshot: &Snapshot,
    ) -> Step<bool> {
        let mut outcome = first;
        let mut directory = Cow::Borrowed(start);
        let mut leaf = Cow::Borrowed(self.leaf);
        loop {
            match outcome {
                Outcome::Taken => return Ok(true),
                Outcome::Deleted => return Ok(false),
                Outcome::Link(holder, target) => {
                    context.spend_links(1)?;
                    let (way, name) = split(&target, Want::Anything);
                    directory = Cow::Owned(walk::from_real(&holder, &directory, &way, context)?);
                    leaf = name.to_vec().into();
                }
                Outcome::Missed if leaf.is_empty() || self.want == Want::File => return Ok(false),
                Outcome::Missed if !may_be_provided(&directory, &leaf, context)? => return Ok(false),
                Outcome::Missed => {
                    directory = Cow::Owned(if Arc::ptr_eq(&directory, start) {
                        context.links.set(0);
                        walk::directory(snapshot, &[self.path, b"/"].concat(), context)?
                    } else {
                        walk::follow(directory.into_owned(), &leaf, context)?
                    });
                    leaf = Cow::Borrowed(b"");
                }
            }
            outcome = self.look_up(context, &directory, &leaf, false, None)?;
        }
    }
}

/// Whether a mount, or an archive that is a real file, may provide the subdirectory `leaf` of `directory`.
fn may_be_provided(directory: &Directory, leaf: &[u8], context: &Context) -> Step<bool> {
    let hash = name::spelling_hash(leaf);
    let provider = directory.find_in_layers(leaf, context, |layer| {
        let is_possible = match &layer.supply {
            Supply::Real(real) => !real.list(context.reach)? || !real.with_stem(leaf, hash, context.case()).is_empty(),
            Supply::TowardsMount(mount, offset) => {
                context.case().same_spelling(name::split_first(&mount.point[*offset..]).0, leaf)
            }
            _ => false,
        };
        Ok(is_possible.then_some(()))
    })?;
    Ok(provider.is_some())
}

fn absent(path: &[u8], is_blocked: bool) -> Error {
    let is_too_long =
        path.len() > MAX_PATH || (path.len() > 255 && name::components(path).any(|part| part.len() > 255));
    let errno = if cfg!(unix) && is_too_long {
        libc::ENAMETOOLONG
    } else if cfg!(unix) && is_blocked {
        libc::ENOTDIR
    } else {
        libc::ENOENT
    };
    Error::os(errno, path)
}
