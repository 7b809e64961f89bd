//! The last steps of every job: giving each item its attributes, and replacing the archive.

use super::input::{Filter, Input, Item};
use super::tree::Tree;
use super::{Observer, Options, source_date_epoch};
use crate::formats::tre::{
    self, Compression, Content, Effect, FileContent, NewEntry, Origin, Plan, Settings, Totals, Volume,
};
use crate::name::{self, Shown};
use crate::os::{SECOND, Times};
use crate::source::{Replacement, Source};
use crate::{Error, Result};
use std::sync::Arc;

/// The archive that is being written. While this exists, no other writer replaces that file.
pub(super) struct Target<'a> {
    out: Replacement,
    path: &'a [u8],
    options: &'a Options,
    observer: &'a dyn Observer,
}

impl<'a> Target<'a> {
    /// Waits for other writers of `path`.
    pub fn new(path: &'a [u8], options: &'a Options, observer: &'a dyn Observer) -> Result<Self> {
        options.secrets.refuse(path)?;
        Ok(Self { out: Replacement::new(path)?.force(options.force), path, options, observer })
    }

    /// The file that is being replaced, if there is one.
    pub fn old(&self) -> Result<Option<Arc<dyn Source>>> {
        self.out.old()
    }

    /// Leaves out what the options say, and the archive itself.
    pub fn filter(&self) -> Filter<'a> {
        let never = self.options.secrets.paths_and(self.path);
        Filter { exclude: &self.options.exclude, never, observer: self.observer }
    }

    /// The `.tre` that is being replaced, if any. Fails if the old file is of another kind than `settings` describe.
    fn old_volume(&self, settings: &Settings) -> Result<Option<Volume>> {
        let Some(old) = self.old()? else { return Ok(None) };
        let volume = Volume::find(&old).ok().flatten().filter(|volume| volume.extent().start == 0);
        if settings.patch.is_some() {
            // A patch cannot stand in for its base.
            self.out.require_kind("a patch", |_| volume.as_ref().is_some_and(Volume::is_patch))?;
        } else {
            let has_magic = old.read_array(0).is_ok_and(|start| start == *tre::MAGIC);
            self.out.require_kind("a .tre archive", |_| has_magic || volume.is_some())?;
        }
        if volume.as_ref().is_some_and(|volume| volume.extent().end < old.size()) && !self.options.force {
            let cause = "other data follows the archive and would be lost; ppak --force overrides this";
            return Err(Error::new(libc::EEXIST, self.path, cause));
        }
        Ok(volume)
    }

    /// Gives `settings` the parity of the old file, and fails if they would drop its encryption.
    fn keep_protection(&self, old: &Volume, settings: &mut Settings) -> Result<()> {
        if old.cipher_id().is_some() && settings.cipher.is_none() {
            self.allow_plain("it is encrypted")?;
        }
        if self.options.parity_percent.is_none() {
            settings.parity_percent = settings.parity_percent.max(old.parity_percent());
        }
        Ok(())
    }

    /// Fails unless the options ask for an archive without encryption. `what` says what would lose it.
    pub fn allow_plain(&self, what: &str) -> Result<()> {
        if self.options.decrypt {
            return Ok(());
        }
        let cause = format!("{what}, and the new archive would not be: give a key, or --decrypt (PPF_PACK_DECRYPT)");
        Err(Error::new(libc::EACCES, self.path, cause))
    }
}

/// The attributes that an entry passes on to what it holds.
#[derive(Clone, Copy)]
struct Attributes {
    compressed: bool,
    /// Whether a pattern has decided on `compressed`, for the entry or for a directory above it.
    is_compression_chosen: bool,
    encrypted: bool,
}

/// Plans and writes one archive.
pub(super) struct Packer<'a> {
    target: Target<'a>,
    settings: Settings,
    plan: Plan,
    compression: Compression,
    /// Whether items keep the "compressed" attribute that they have in their archive.
    keeps_compressed: bool,
    epoch: Option<i64>,
    /// Those of each directory above the next item, from the root down.
    attributes: Vec<Attributes>,
}

impl<'a> Packer<'a> {
    /// Compresses as the archive `model` is compressed, unless there is none or the options choose otherwise.
    pub fn new(target: Target<'a>, mut settings: Settings, model: Option<&tre::Tre>) -> Result<Self> {
        if let Some(old) = target.old_volume(&settings)? {
            target.keep_protection(&old, &mut settings)?;
        }
        let model = model.filter(|_| !target.options.chooses_compression());
        let compression = model.map_or(target.options.compression, tre::Tre::compression);
        Ok(Self {
            target,
            settings,
            plan: Plan::new(compression),
            compression,
            keeps_compressed: model.is_some(),
            epoch: source_date_epoch()?,
            attributes: Vec::new(),
        })
    }

    /// Adds the next item, in the order of [`Input::list`].
    pub fn add(&mut self, path: &[u8], item: Item) -> Result<()> {
        self.attributes.truncate(name::components(path).count());
        let chosen = self.chosen_compression(path, &item);
        let attributes = Attributes {
            compressed: chosen.unwrap_or_else(|| self.usual_compression(&item)),
            is_compression_chosen: chosen.is_some(),
            encrypted: self.encrypts(path, &item),
        };
        self.attributes.push(attributes);
        if attributes.compressed
            && let Some(feature) = self.compression.codec().missing_feature()
        {
            return Err(Error::not_built(self.target.path, feature));
        }
        if item.encrypted == Some(true) && self.settings.cipher.is_none() {
            self.target.allow_plain(&format!("{} is encrypted", Shown(path)))?;
        }
        let times = match self.epoch {
            // Copying a file changes its other two times, so a reproducible archive cannot keep them.
            Some(epoch) => Times::all(item.times.modified.min(epoch.saturating_mul(SECOND))),
            None => item.times,
        };
        let entry = NewEntry {
            is_dir: item.is_dir,
            size: item.size,
            times,
            compressed: attributes.compressed,
            encrypted: attributes.encrypted,
            executable: item.executable,
            effect: item.effect,
            origin: item.origin,
        };
        self.plan.add(path, &entry).map_err(|error| error.or_of(self.target.path))
    }

    pub fn add_tree(&mut self, tree: &Tree) -> Result<()> {
        for (path, item) in tree.items() {
            let is_in_excluded_dir = item.effect == Effect::Deletes && !tree.has_parent_of(path);
            if !is_in_excluded_dir {
                self.add(path, *item)?;
            }
        }
        Ok(())
    }

    /// The "compressed" attribute that a pattern gives the item, or a directory above it.
    fn chosen_compression(&self, path: &[u8], item: &Item) -> Option<bool> {
        let options = self.target.options;
        if options.compress.matches(path, item.is_dir) {
            Some(true)
        } else if options.no_compress.matches(path, item.is_dir) {
            Some(false)
        } else {
            self.attributes.last().filter(|dir| dir.is_compression_chosen).map(|dir| dir.compressed)
        }
    }

    /// The "compressed" attribute of an item that no pattern covers.
    fn usual_compression(&self, item: &Item) -> bool {
        let inherited = self.attributes.last().map_or(!self.target.options.store, |dir| dir.compressed);
        item.compressed.filter(|_| self.keeps_compressed).unwrap_or(inherited)
    }

    fn encrypts(&self, path: &[u8], item: &Item) -> bool {
        let patterns = &self.target.options.encrypt;
        if self.settings.cipher.is_none() {
            return false;
        }
        if patterns.is_empty() {
            // Only a file that was deliberately left in the clear stays so.
            return item.encrypted.unwrap_or(true);
        }
        let inherited = self.attributes.last().is_some_and(|dir| dir.encrypted);
        inherited || patterns.matches(path, item.is_dir)
    }

    /// Reads the files from `inputs`, and replaces the archive.
    pub fn write(mut self, inputs: &[Input]) -> Result<Totals> {
        let Target { out, path, observer, .. } = self.target;
        for source in inputs.iter().filter_map(Input::source) {
            out.refuse_holder_of(source)?;
        }
        for [first, second] in self.plan.case_twins() {
            let first = Shown(&first);
            let cause =
                format!("differs from {first} only in case; on Windows and with DOS paths, one hides the other");
            observer.warn(&Error::invalid(second, cause));
        }
        let totals = self.plan.totals();
        observer.start(totals.bytes);
        tre::write(self.plan, &self.settings, &Files { inputs, observer }, &out).map_err(|error| error.or_of(path))?;
        out.commit()?;
        crate::vfs::changed(path);
        Ok(totals)
    }
}

struct Files<'a> {
    inputs: &'a [Input],
    observer: &'a dyn Observer,
}

impl Content for Files<'_> {
    fn open(&self, origin: Origin, path: &[u8]) -> Result<FileContent> {
        self.inputs[origin.input].open(path)
    }

    fn advance(&self, bytes: u64) {
        self.observer.advance(bytes);
    }
}
