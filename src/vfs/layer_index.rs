//! Which of a directory's many mounts have a name, so that a lookup need not visit each.

use super::context::Context;
use super::layer::{Below, Layer, PathBuffer, Rank, Supply};
use super::names::HashIndex;
use super::provider::Slot;
use crate::name::{self, Case};
use crate::os::Kind;
use crate::{Error, Result};
use smallvec::SmallVec;

/// With fewer mounts than this, asking each is quicker.
const FEWEST_LAYERS: usize = 4;
/// A layer with more names than this in one directory is asked each time, since listing it would make a pause.
const MOST_NAMES: usize = 4096;

/// A layer that may have a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hit {
    /// Its place among the directory's layers.
    pub layer: u32,
    /// Whether the layer has the name itself, and no file with that stem, which could be an archive.
    pub is_plain: bool,
}

pub struct LayerIndex {
    /// The layers that are not indexed.
    others: Vec<u32>,
    /// By the spelling hash of a name, the layers that have it.
    names: HashIndex,
    /// By the spelling hash of a stem, the layers that have a file with it.
    stems: HashIndex,
}

impl LayerIndex {
    /// Indexes the layers of the directory `path`, unless too few of them are mounts.
    pub fn new(layers: &[Layer], path: &[u8], context: &Context) -> Option<Self> {
        if layers.iter().filter(|layer| matches!(layer.rank, Rank::Mount(_))).count() < FEWEST_LAYERS {
            return None;
        }
        let mut index = Self { others: Vec::new(), names: HashIndex::default(), stems: HashIndex::default() };
        for (layer, number) in layers.iter().zip(0..) {
            let is_indexed = match &layer.supply {
                Supply::Packed { slot, below, is_indexable: true } => {
                    index.add_folder(number, slot, below, path, context.case()).is_some()
                }
                Supply::Real(real) if layer.rank != Rank::Real => {
                    real.visit_for_index(MOST_NAMES, context.reach, |name| index.add_name(number, name, true))
                }
                _ => false,
            };
            if !is_indexed {
                index.others.push(number);
            }
        }
        Some(index)
    }

    fn add_name(&mut self, layer: u32, name: &[u8], may_be_file: bool) -> Result<()> {
        self.names.insert(name::spelling_hash(name), layer)?;
        if let Some((stem, _)) = name::stem_and_suffix(name).filter(|_| may_be_file) {
            self.stems.insert(name::spelling_hash(stem), layer)?;
        }
        Ok(())
    }

    /// Adds the names in an archive's folder. Gives `None` if they cannot all be had.
    fn add_folder(&mut self, layer: u32, slot: &Slot, below: &Below, path: &[u8], case: Case) -> Option<()> {
        let provider = slot.peek()?.provider.as_ref().ok()?.as_ref()?;
        let archive = &provider.archive.archive;
        let mut inner = PathBuffer::new();
        below.write_path(&mut inner, &provider.root, path, b"");
        // A folder that is spelled otherwise is not found here, and its layer stays among the others.
        let folder = archive.find(&inner, case).ok()?.filter(|entry| entry.kind == Kind::Directory)?;
        let mut count = 0;
        let listed = archive.list(&folder, &mut |name, entry| {
            count += 1;
            if count > MOST_NAMES {
                return Err(Error::os(libc::E2BIG, ""));
            }
            self.add_name(layer, name, entry.kind == Kind::File)
        });
        listed.ok()
    }

    /// The layers that may have the name with this spelling hash, in order.
    pub fn hits(&self, hash: u64) -> SmallVec<[Hit; 24]> {
        let mut hits: SmallVec<[Hit; 24]> = SmallVec::new();
        hits.extend(self.names.get(hash).map(|layer| Hit { layer, is_plain: true }));
        hits.extend(self.stems.get(hash).map(|layer| Hit { layer, is_plain: false }));
        hits.extend(self.others.iter().map(|&layer| Hit { layer, is_plain: false }));
        // Of two hits on one layer, the one that is not plain sorts first and stays.
        hits.sort_unstable();
        hits.dedup_by_key(|hit| hit.layer);
        hits
    }
}
