//! Finding the archive behind a layer: one that is mounted, or one that is named like a directory on the way.

use super::archive_cache::Request;
use super::context::{Context, Step, Stop};
use super::freshness::{Watch, Watches};
use super::mounts::Mounted;
use super::open_archive::{self, OpenArchive, Origin, Provider};
use super::real_directory::{Location, RealDirectory, RealEntry};
use crate::name::{self, Case};
use crate::os::{self, Kind};
use crate::{Error, Result, formats};
use once_cell::race::OnceBox;
use std::sync::Arc;

/// What looking for an archive gave.
pub struct Finding {
    /// An error stands for an archive that cannot be read. Lower layers must not answer in its place.
    pub provider: Result<Option<Provider>>,
    pub watches: Watches,
}

impl Finding {
    /// A failure is never remembered, since the key may arrive or descriptors be freed.
    pub fn new(provider: Result<Option<Provider>>, mut watches: Watches, context: &Context) -> Self {
        if provider.is_err() {
            watches.add(&Watch::never(context.reach.check.now()));
        }
        Self { provider, watches }
    }
}

/// The place where an archive for one directory may be. It is examined only if a search comes this far.
pub struct Slot {
    /// The real directory to look in, and the stem to look for. A mount has neither, and is examined at once.
    wanted: Option<(Arc<RealDirectory>, Vec<u8>)>,
    finding: OnceBox<Finding>,
}

impl Slot {
    pub fn on_the_way(parent: &Arc<RealDirectory>, stem: &[u8]) -> Arc<Self> {
        Arc::new(Self { wanted: Some((parent.clone(), stem.into())), finding: OnceBox::new() })
    }

    pub fn filled(provider: Result<Option<Provider>>) -> Arc<Self> {
        let finding = Finding { provider, watches: Watches::default() };
        Arc::new(Self { wanted: None, finding: OnceBox::with_value(Box::new(finding)) })
    }

    /// What is in it, if it has been examined. That may be out of date.
    pub fn peek(&self) -> Option<&Finding> {
        self.finding.get()
    }

    /// The archive that is in it now, if any.
    #[inline]
    pub fn confirmed(&self, context: &Context) -> Step<Option<&Provider>> {
        let finding = self.examine(context);
        if !finding.watches.hold(context.reach) {
            return Err(Stop::Stale);
        }
        match &finding.provider {
            Ok(provider) => Ok(provider.as_ref()),
            Err(error) => Err(error.clone().into()),
        }
    }

    pub fn examine(&self, context: &Context) -> &Finding {
        self.finding.get_or_init(|| {
            let mut watches = Watches::default();
            let provider = match &self.wanted {
                Some((parent, stem)) => find_on_the_way(parent, stem, &mut watches, context),
                None => Ok(None),
            };
            Box::new(Finding::new(provider, watches, context))
        })
    }
}

/// The archive in `parent` that provides the directory `stem`.
fn find_on_the_way(
    parent: &Arc<RealDirectory>,
    stem: &[u8],
    watches: &mut Watches,
    context: &Context,
) -> Result<Option<Provider>> {
    let hash = name::spelling_hash(stem);
    parent.rely_on(hash);
    watches.add(&parent.watch);
    // A `.tre` wins over all others, so finding one saves listing the directory.
    let preferred = [stem, b".tre"].concat();
    let mut chosen = open_candidate(parent, &preferred, watches, context)?;
    if chosen.is_none() {
        parent.list(context.reach)?;
        let mut files = parent.with_stem(stem, hash, context.case());
        files.retain(|file| *file != preferred);
        let options = &context.settings.archives.options;
        chosen =
            open_archive::choose(stem, &mut files, options, |file| open_candidate(parent, file, watches, context))?;
    }
    chosen.map(|archive| Provider::for_stem(archive, stem, context.case())).transpose()
}

/// Opens the file `name` in `parent` if it is an archive.
fn open_candidate(
    parent: &Arc<RealDirectory>,
    name: &[u8],
    watches: &mut Watches,
    context: &Context,
) -> Result<Option<Arc<OpenArchive>>> {
    let path = name::join(&parent.path, name);
    let is_planted = parent.status.is_some_and(|directory| {
        os::is_open_to_all(&directory)
            && os::link_status(context.reach.spell(&path)).is_ok_and(|file| !os::is_ours(&file))
    });
    if is_planted {
        return Ok(None);
    }
    match context.disk.locate(parent, name, watches, context.reach) {
        Ok(location) => open_file(&path, &location, false, watches, context),
        // A directory that cannot be searched, or a link that goes round in a circle, shows no archive.
        Err(error) if matches!(error.errno(), libc::EACCES | libc::ELOOP) => {
            watches.add(&Watch::on_path(&path, None, context.reach.check.now()));
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Opens the archive at `path`, which leads to `location`, and adds a watch on the file.
fn open_file(
    path: &[u8],
    location: &Location,
    is_mounted: bool,
    watches: &mut Watches,
    context: &Context,
) -> Result<Option<Arc<OpenArchive>>> {
    if !matches!(location.entry, RealEntry::Other(status) if status.kind == Kind::File) {
        return Ok(None);
    }
    let moment = context.reach.check.now();
    let spelled = context.reach.spell(path);
    let (opened, is_trusted) = context.disk.read_watched(location, context.reach, || {
        let Some(status) = os::status(spelled).ok().filter(|status| status.kind == Kind::File) else { return Ok(None) };
        let archive = context.settings.archives.open(&Request { path, spelled, status, moment, is_mounted })?;
        Ok::<_, Error>(Some((status, archive)))
    });
    let Some((status, archive)) = opened? else {
        watches.add(&Watch::never(moment));
        return Ok(None);
    };
    match &archive {
        _ if is_trusted => {}
        // A rename shows in the directory's watch, unless the disk is sealed.
        Some(archive) if !context.disk.is_sealed() => {
            watches.add(&Watch::on_open_file(archive.file.clone(), status, moment));
        }
        _ => watches.add(&Watch::on_path(path, Some(status), moment)),
    }
    Ok(archive.map(|archive| archive.archive))
}

/// Opens the archive that `mount` names. It gives `None` while there is no such file.
pub fn open_mounted(
    mount: &Mounted,
    (origin, nest): (&Origin, &[Vec<u8>]),
    opened: &OnceBox<Arc<OpenArchive>>,
    watches: &mut Watches,
    context: &Context,
) -> Result<Option<Provider>> {
    let outermost = match origin {
        Origin::File(path) => {
            let location = context.disk.locate_absolute(path, watches, context.reach)?;
            open_file(path, &location, true, watches, context)?
        }
        Origin::Source(source) => {
            let options = &context.settings.archives.options;
            let archive = opened.get_or_try_init(|| {
                let archive = formats::open(source, options)?;
                Ok::<_, Error>(Box::new(OpenArchive::new(archive, origin.clone(), Vec::new(), options)))
            })?;
            Some(archive.clone())
        }
    };
    let Some(outermost) = outermost else { return Ok(None) };
    // The members on the way are stored as the archives spell them, whatever the mode is now.
    let archive = outermost.descend(nest, Case::Exact)?;
    Ok(archive.map(|archive| Provider { archive, root: mount.folder.clone() }))
}
