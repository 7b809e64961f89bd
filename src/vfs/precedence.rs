//! Working out a directory's layers from those of its parent: the real directory, the mounts, then archives on the way.

use super::context::{Context, Step, Stop};
use super::directory::Directory;
use super::freshness::Watch;
use super::layer::{Below, Layer, Rank, Supply};
use super::layer_index::Hit;
use super::mounts::{Mounted, Target};
use super::provider::{self, Slot};
use super::real_directory::{RealDirectory, RealEntry};
use crate::name::{self, Case, Shown};
use crate::{Error, Result, os};
use std::sync::Arc;

/// A symbolic link that one of a directory's real layers is.
pub struct Link {
    pub rank: Rank,
    /// The real directory that holds it.
    pub holder: Arc<RealDirectory>,
    pub target: Vec<u8>,
}

/// A directory whose layers are being gathered.
pub struct Draft {
    directory: Directory,
    /// The links that must still be followed, and given to [`add_link_target`](Self::add_link_target).
    pub links: Vec<Link>,
    /// Whether a patch has been mounted right here.
    has_new_patch: bool,
}

impl Draft {
    /// The root directory `root`, such as `/` or `C:/`.
    pub fn root(root: &[u8], context: &Context) -> Self {
        let mut draft =
            Self { directory: Directory::below(None, root.into()), links: Vec::new(), has_new_patch: false };
        if context.settings.is_private {
            draft.push(Rank::OnTheWay, Supply::Root);
        } else {
            draft.push(Rank::Real, Supply::Real(context.disk.directory(root, context.reach)));
        }
        for (mount, number) in context.settings.mounts.iter().zip(0..) {
            let root_len = os::root_len(&mount.point);
            if mount.point[..root_len].eq_ignore_ascii_case(root) {
                draft.approach(Rank::Mount(number), mount, root_len, context);
            }
        }
        draft
    }

    /// The subdirectory `name` of `parent`. With `is_real`, the system has said that it is a real directory.
    pub fn child(parent: &Arc<Directory>, name: &[u8], is_real: bool, context: &Context) -> Step<Self> {
        let path = name::join(&parent.path, name).into_owned();
        let mut draft =
            Self { directory: Directory::below(Some(parent), path), links: Vec::new(), has_new_patch: false };
        match parent.layers_with(name, context) {
            Some(hits) => {
                for Hit { layer, is_plain } in hits {
                    draft.inherit(&parent.layers[layer as usize], name, is_plain, is_real, context)?;
                }
            }
            None => {
                for layer in &parent.layers {
                    draft.inherit(layer, name, false, is_real, context)?;
                }
            }
        }
        context.spend_steps(draft.directory.layers.len() + 1)?;
        Ok(draft)
    }

    fn push(&mut self, rank: Rank, supply: Supply) {
        self.directory.layers.push(Layer { rank, supply });
    }

    /// Adds what one layer of the parent has under `name`. With `is_plain`, it has no inner archive of that stem.
    fn inherit(&mut self, layer: &Layer, name: &[u8], is_plain: bool, is_real: bool, context: &Context) -> Step<()> {
        match &layer.supply {
            Supply::Real(real) if is_real && layer.rank == Rank::Real && self.directory.real().is_none() => {
                self.add_slot(layer.rank, real, name);
                self.add_real(layer.rank, &name::join(&real.path, name), context);
            }
            Supply::Real(real) => self.enter_real(layer.rank, real, name, context)?,
            #[cfg(feature = "private")]
            Supply::Confined(..) => self.directory.layers.push(layer.clone()),
            Supply::Packed { slot, below, is_indexable } => {
                let mut below = below.clone();
                below.depth += 1;
                let is_indexable = *is_indexable && is_plain;
                self.push(layer.rank, Supply::Packed { slot: slot.clone(), below, is_indexable });
            }
            Supply::TowardsMount(mount, offset) => {
                let (next, rest) = name::split_first(&mount.point[*offset..]);
                if context.case().same_spelling(next, name) {
                    self.approach(layer.rank, mount, mount.point.len() - rest.len(), context);
                }
            }
            Supply::Root => {}
            Supply::Broken(_) => self.directory.layers.push(layer.clone()),
        }
        Ok(())
    }

    /// Adds the place for an archive in `parent` that is named like this directory.
    fn add_slot(&mut self, rank: Rank, parent: &Arc<RealDirectory>, name: &[u8]) {
        let rank = if rank == Rank::Real { Rank::OnTheWay } else { rank };
        let below = Below::start(&self.directory.path);
        self.push(rank, Supply::Packed { slot: Slot::on_the_way(parent, name), below, is_indexable: false });
    }

    fn add_real(&mut self, rank: Rank, path: &[u8], context: &Context) {
        let layer = Layer { rank, supply: Supply::Real(context.disk.directory(path, context.reach)) };
        // The real directory stands first from the start, since `Directory::real` looks there.
        let is_first = rank == Rank::Real && self.directory.real().is_none();
        self.directory.layers.insert(if is_first { 0 } else { self.directory.layers.len() }, layer);
    }

    /// Adds what the real directory `parent` has under `name`, in each spelling that counts.
    fn enter_real(&mut self, rank: Rank, parent: &Arc<RealDirectory>, name: &[u8], context: &Context) -> Step<()> {
        let hash = name::spelling_hash(name);
        parent.rely_on(hash);
        self.directory.is_past_synthetic |= parent.is_synthetic();
        let ignores_case = context.case() == Case::Folded && cfg!(unix);
        if ignores_case || parent.lists_at_once {
            parent.list(context.reach)?;
        }
        let mut is_directory = false;
        if ignores_case {
            for spelling in parent.spellings(name, hash) {
                self.add_real_entry(rank, parent, &spelling, context);
            }
        } else {
            is_directory = self.add_real_entry(rank, parent, name, context);
        }
        // A real subdirectory's own watch shows whether it is still there. All else shows only in the parent.
        if !is_directory {
            self.directory.watches.add(&parent.watch);
            if !parent.watch.holds(context.reach) {
                return Err(Stop::Stale);
            }
        }
        self.add_slot(rank, parent, name);
        Ok(())
    }

    /// Says whether `name` is a real directory.
    fn add_real_entry(&mut self, rank: Rank, parent: &Arc<RealDirectory>, name: &[u8], context: &Context) -> bool {
        match parent.entry(name, context.reach) {
            Ok(RealEntry::Directory) => {
                self.add_real(rank, &name::join(&parent.path, name), context);
                return true;
            }
            Ok(RealEntry::Link(target)) => self.links.push(Link { rank, holder: parent.clone(), target }),
            Ok(RealEntry::Other(_)) => self.directory.is_blocked = true,
            Ok(RealEntry::Nothing) => {}
            Err(error) => self.add_broken(rank, error, context),
        }
        false
    }

    /// A failure is never remembered, since its cause may go with no report.
    fn add_broken(&mut self, rank: Rank, error: Error, context: &Context) {
        self.directory.watches.add(&Watch::never(context.reach.check.now()));
        self.push(rank, Supply::Broken(error));
    }

    /// Adds a mount whose point has been matched up to `offset`.
    fn approach(&mut self, rank: Rank, mount: &Arc<Mounted>, offset: usize, context: &Context) {
        if offset < mount.point.len() {
            self.push(rank, Supply::TowardsMount(mount.clone(), offset));
        } else if let Err(error) = self.arrive(rank, mount, context) {
            self.add_broken(rank, error, context);
        }
    }

    /// Adds a mount whose point is this directory.
    fn arrive(&mut self, rank: Rank, mount: &Mounted, context: &Context) -> Result<()> {
        let watches = &mut self.directory.watches;
        match &mount.target {
            Target::Directory(path) => {
                let location = context.disk.locate_absolute(path, watches, context.reach)?;
                if let RealEntry::Directory = location.entry {
                    self.add_real(rank, &location.path, context);
                }
            }
            #[cfg(feature = "private")]
            Target::Confined(root) => {
                self.push(rank, Supply::Confined(root.clone(), Below::start(&self.directory.path)))
            }
            Target::Archive { origin, nest, opened } => {
                if let Some(provider) = provider::open_mounted(mount, (origin, nest), opened, watches, context)? {
                    let is_patch = provider.archive.is_patch;
                    self.has_new_patch |= is_patch;
                    let is_indexable = !is_patch && provider.root.is_empty();
                    let below = Below::start(&self.directory.path);
                    self.push(rank, Supply::Packed { slot: Slot::filled(Ok(Some(provider))), below, is_indexable });
                }
            }
        }
        Ok(())
    }

    /// Adds the layers of the directory to which `link` leads.
    pub fn add_link_target(&mut self, link: &Link, target: &Directory) {
        let directory = &mut self.directory;
        // The real link decides what this directory is called, and so where `..` leads from it.
        if link.rank == Rank::Real && directory.real().is_none() {
            for layer in &mut directory.layers {
                *layer = layer.moved(&directory.path, &target.path);
            }
            directory.path.clone_from(&target.path);
            directory.parent.clone_from(&target.parent);
        }
        for layer in &target.layers {
            let mut layer = layer.moved(&target.path, &directory.path);
            if link.rank != Rank::Real {
                layer.rank = link.rank;
            }
            directory.layers.push(layer);
        }
        directory.layers.sort_by_key(Layer::precedence);
        directory.watches.add_all(&target.watches);
        directory.is_blocked |= target.is_blocked;
        directory.is_past_synthetic |= target.is_past_synthetic;
    }

    /// Puts the layers in order.
    pub fn finish(mut self, context: &Context) -> Arc<Directory> {
        self.directory.layers.sort_by_key(Layer::precedence);
        self.directory.links = context.links.get();
        if self.has_new_patch {
            for place in 0..self.directory.layers.len() {
                if let Err(error) = self.check_patch(place, context) {
                    self.directory.watches.add(&Watch::never(context.reach.check.now()));
                    self.directory.layers[place].supply = Supply::Broken(error);
                }
            }
        }
        Arc::new(self.directory)
    }

    /// Fails if the layer at `place` is a patch that starts here, over archives of which none is its base.
    fn check_patch(&mut self, place: usize, context: &Context) -> Result<()> {
        let Directory { layers, watches, .. } = &mut self.directory;
        let mut lack_of_memory = None;
        let mut archives = layers[place..].iter().map(|layer| match &layer.supply {
            Supply::Packed { slot, below, .. } if below.depth == 0 => {
                let finding = slot.examine(context);
                watches.add_all(&finding.watches);
                if let Err(error) = &finding.provider
                    && error.is_out_of_memory()
                {
                    lack_of_memory = Some(error.clone());
                }
                finding.provider.as_ref().ok()?.as_ref()
            }
            _ => None,
        });
        let Some(own) = archives.next().flatten() else { return Ok(()) };
        let Some(patch) = own.archive.archive.patch() else { return Ok(()) };
        let below = archives.flatten().map(|lower| (&*lower.archive.archive, &lower.root[..]));
        let wrong_base = patch.wrong_base(&own.root, below)?;
        // An archive that could not be opened just now may be the base, or a wrong one.
        if let Some(error) = lack_of_memory {
            return Err(error);
        }
        let Some(wrong_base) = wrong_base else { return Ok(()) };
        let cause = format!(
            "this patch lies over the wrong base: it was made for {}, and {} holds something else",
            patch.base_name,
            Shown(wrong_base.source().name())
        );
        Err(Error::invalid(own.archive.name(), cause))
    }
}
