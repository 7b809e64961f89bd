//! A directory of the merged tree: its layers in order, and the watches that they rest on.

use super::context::{Context, Step, Stop};
use super::freshness::Watches;
use super::layer::{Below, Layer, Rank, Supply};
use super::layer_index::{Hit, LayerIndex};
use super::open_archive::Provider;
use super::real_directory::{RealDirectory, may_be_alias};
use crate::formats::encoding::NameEncoding;
use crate::name;
use once_cell::race::OnceBox;
use smallvec::SmallVec;
use std::sync::Arc;

/// A path that is taken as a directory. It exists only if one of its layers has it.
pub struct Directory {
    /// Its absolute path, without links, `.` or `..`.
    pub path: Vec<u8>,
    /// Where `..` leads. The root has none.
    pub parent: Option<Arc<Directory>>,
    /// The one that wins comes first.
    pub layers: Vec<Layer>,
    /// What the list of layers rests on, besides the real directories in it.
    pub watches: Watches,
    /// How many links were followed to get here.
    pub links: usize,
    /// Whether a real file stands where this directory, or one above it, would be.
    pub is_blocked: bool,
    /// Whether the way here passed a directory like `/proc`, so that only the system can tell what is real.
    pub is_past_synthetic: bool,
    index: OnceBox<Option<LayerIndex>>,
}

impl Directory {
    /// A directory that has no layers yet, and takes over what its parent rests on.
    pub fn below(parent: Option<&Arc<Self>>, path: Vec<u8>) -> Self {
        Self {
            path,
            parent: parent.cloned(),
            layers: Vec::with_capacity(parent.map_or(0, |parent| parent.layers.len().min(15)) + 1),
            watches: parent.map(|parent| parent.watches.clone()).unwrap_or_default(),
            links: parent.map_or(0, |parent| parent.links),
            is_blocked: parent.is_some_and(|parent| parent.is_blocked),
            is_past_synthetic: parent.is_some_and(|parent| parent.is_past_synthetic),
            index: OnceBox::new(),
        }
    }

    /// The same directory, reached by a way that also rests on `through`.
    pub fn reached_through(&self, through: &Self) -> Self {
        let mut copy = Self::below(self.parent.as_ref(), self.path.clone());
        copy.layers.clone_from(&self.layers);
        copy.is_blocked = self.is_blocked;
        copy.links = through.links;
        copy.is_past_synthetic = self.is_past_synthetic || through.is_past_synthetic;
        copy.watches.add_all(&self.watches);
        copy.watches.add_all(&through.watches);
        copy
    }

    /// The real directory of this path, if there is one.
    pub fn real(&self) -> Option<&Arc<RealDirectory>> {
        match self.layers.first() {
            Some(Layer { rank: Rank::Real, supply: Supply::Real(real) }) => Some(real),
            _ => None,
        }
    }

    /// The first archive that has been found among its top few layers, and where the directory lies in that.
    #[inline]
    pub fn first_archive(&self) -> Option<(&Provider, &Below)> {
        self.layers.iter().take(12).find_map(|layer| match &layer.supply {
            Supply::Packed { slot, below, .. } => Some((slot.peek()?.provider.as_ref().ok()?.as_ref()?, below)),
            _ => None,
        })
    }

    /// The real path at which it is, or would be if it were made.
    pub fn real_path(&self) -> Vec<u8> {
        let mut ancestors = std::iter::successors(Some(self), |directory| directory.parent.as_deref());
        match ancestors.find_map(|ancestor| Some((ancestor, ancestor.real()?))) {
            Some((ancestor, real)) => {
                let below = &self.path[ancestor.path.len()..];
                name::join(&real.path, below.strip_prefix(b"/").unwrap_or(below)).into_owned()
            }
            None => self.path.clone(),
        }
    }

    /// Stops the search if the list of layers may be out of date. Each layer is confirmed when it is consulted.
    #[inline]
    pub fn confirm(&self, context: &Context) -> Step<()> {
        if self.watches.hold(context.reach) { Ok(()) } else { Err(Stop::Stale) }
    }

    /// The layers that may have `name`, in order, if the directory has an index that can tell.
    pub fn layers_with(&self, name: &[u8], context: &Context) -> Option<SmallVec<[Hit; 24]>> {
        // The usual directory has one layer for each directory above it, and no mounts to speak of.
        if context.settings.mounts.len() < 2 || name.is_empty() {
            return None;
        }
        let index = self.index.get_or_init(|| Box::new(LayerIndex::new(&self.layers, &self.path, context)));
        // Archives list their names as UTF-8, but also answer to the bytes that they store.
        let is_as_listed = name.is_ascii()
            || (str::from_utf8(name).is_ok()
                && context.settings.archives.options.name_encoding == NameEncoding::default());
        index
            .as_ref()
            .filter(|_| is_as_listed && !may_be_alias(name))
            .map(|index| index.hits(name::spelling_hash(name)))
    }

    /// Runs `ask` on the layers that may have `name`, in order, until it gives something.
    #[inline]
    pub fn find_in_layers<T>(
        &self,
        name: &[u8],
        context: &Context,
        mut ask: impl FnMut(&Layer) -> Step<Option<T>>,
    ) -> Step<Option<T>> {
        let hits = self.layers_with(name, context);
        for turn in 0..hits.as_ref().map_or(self.layers.len(), SmallVec::len) {
            let place = hits.as_ref().map_or(turn, |hits| hits[turn].layer as usize);
            if let Some(found) = ask(&self.layers[place])? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        256 + self.path.len() + self.layers.len() * size_of::<Layer>() + self.watches.count() * 8
    }
}

impl Drop for Directory {
    /// Frees the parents in a loop, since a path can be deeper than a small stack allows recursion to be.
    fn drop(&mut self) {
        let mut next = self.parent.take();
        while let Some(mut directory) = next.and_then(Arc::into_inner) {
            next = directory.parent.take();
        }
    }
}
