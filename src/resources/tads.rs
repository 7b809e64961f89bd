//! A TADS game's resources: the highest-numbered resource file wins, then the game, then loose files.

use super::game_info::GameInfo;
use super::location::confined;
use super::{Found, Layer, Location, MediaType, Options, c_string};
use crate::formats::tads::{Bundle, Generation, Payload};
use crate::source::Source;
use crate::{Error, Result, name, vfs};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use std::ffi::{CStr, CString};
use std::sync::{Arc, OnceLock};

const GAME_INFO: &[u8] = b"GameInfo.txt";
const COVER_ART: [&CStr; 4] = [c".system/CoverArt.png", c".system/CoverArt.jpg", c"CoverArt.png", c"CoverArt.jpg"];

struct Container {
    path: CString,
    source: Arc<dyn Source>,
    base: u64,
    is_real: bool,
    layer: Layer,
}

#[derive(Clone)]
struct Item {
    name: CString,
    container: usize,
    payload: Payload,
    media_type: MediaType,
}

/// The tables of a game and its resource files as they were when it was opened.
pub struct TadsSet {
    game_dir: Vec<u8>,
    loose_dir: Vec<u8>,
    containers: Vec<Container>,
    items: Vec<Item>,
    table: HashTable<u32>,
    /// The game file's own `GameInfo.txt`, which resource files do not override.
    own_info: Option<Item>,
    info: OnceLock<GameInfo>,
}

impl TadsSet {
    pub(super) fn open(path: &[u8], source: &Arc<dyn Source>, game: Bundle, options: &Options) -> Result<Self> {
        let path = vfs::absolute_file(path);
        let (game_dir, leaf) = name::split_leaf(&path);
        let dir_or_games = |dir: &[u8]| if dir.is_empty() { game_dir.to_vec() } else { vfs::absolute_file(dir) };
        let mut set = Self {
            game_dir: game_dir.into(),
            loose_dir: dir_or_games(&options.loose_dir),
            containers: Vec::new(),
            items: Vec::new(),
            table: HashTable::new(),
            own_info: None,
            info: OnceLock::new(),
        };
        let generation = game.generation;
        set.add(&path, source.is_real_file(), game, Layer::Game);
        set.own_info = set.item(GAME_INFO).cloned();
        let stem = name::stem_and_suffix(leaf).map_or(leaf, |(stem, _)| stem);
        let stem = name::join(&dir_or_games(&options.resource_dir), stem).into_owned();
        (0..=9).try_for_each(|digit| set.add_numbered(&stem, generation, digit))?;
        Ok(set)
    }

    fn add_numbered(&mut self, stem: &[u8], generation: Generation, digit: u8) -> Result<()> {
        for suffix in if generation == Generation::Tads2 { [b".rs", b".RS"] } else { [b".3r", b".3R"] } {
            let path = [stem, suffix, &[b'0' + digit]].concat();
            let source = match vfs::source(&path) {
                Err(error) if error.is_absent() => continue,
                source => source?,
            };
            let bundle = Bundle::open(&source)?.filter(|bundle| bundle.generation == generation && !bundle.is_game);
            let bundle = bundle.ok_or_else(|| Error::damaged(&path, "not a resource file for this version of TADS"))?;
            self.add(&path, source.is_real_file(), bundle, Layer::ResourceFile(digit));
            break;
        }
        Ok(())
    }

    fn add(&mut self, path: &[u8], is_real: bool, bundle: Bundle, layer: Layer) {
        let (container, items) = (self.containers.len(), &mut self.items);
        // C could not ask for a name with a NUL in it.
        for resource in bundle.resources.into_iter().filter(|resource| !resource.name.contains(&0)) {
            let (name, media_type) = (&resource.name, MediaType::of(&resource.name));
            let item = Item { name: c_string(name), container, payload: resource.payload, media_type };
            let name_of = |index: &u32| items[*index as usize].name.to_bytes();
            match self.table.entry(
                hash(name),
                |index| name_of(index).eq_ignore_ascii_case(name),
                |index| hash(name_of(index)),
            ) {
                Entry::Occupied(known) => items[*known.get() as usize] = item,
                Entry::Vacant(free) => {
                    free.insert(items.len() as u32);
                    items.push(item);
                }
            }
        }
        self.containers.push(Container {
            path: c_string(path),
            source: bundle.source,
            base: bundle.base,
            is_real,
            layer,
        });
    }

    #[inline]
    fn item(&self, name: &[u8]) -> Option<&Item> {
        let item = |index: &u32| &self.items[*index as usize];
        self.table.find(hash(name), |index| item(index).name.to_bytes().eq_ignore_ascii_case(name)).map(item)
    }

    #[inline]
    fn locate<'a>(&'a self, item: &Item) -> Result<Found<'a>> {
        let container = &self.containers[item.container];
        match &item.payload {
            Payload::Stored(place) => Ok(Found {
                container: container.path.as_c_str().into(),
                offset: container.base + place.start,
                size: place.end - place.start,
                is_direct: container.is_real,
                layer: container.layer,
                media_type: item.media_type,
                location: Location::Run(&container.source, place.start),
            }),
            Payload::Link(target) => {
                let found = confined(&name::forward_slashes(target))
                    .and_then(|target| Found::loose(&self.game_dir, &target, Layer::Link));
                let linked =
                    |error: Error| Error::new(error.errno(), item.name.to_bytes(), format!("it links to {error}"));
                found.map(|found| Found { media_type: item.media_type, ..found }).map_err(linked)
            }
        }
    }

    /// Finds a resource. A bundled name costs no system call.
    #[inline]
    pub fn lookup(&self, name: &[u8]) -> Result<Found<'_>> {
        match self.item(name) {
            Some(item) => self.locate(item),
            None => Found::loose(&self.loose_dir, &confined(name)?, Layer::Loose),
        }
    }

    /// How many bundled resources can be reached.
    pub fn count(&self) -> usize {
        self.items.len()
    }

    /// One of their names.
    pub fn name_at(&self, index: usize) -> Option<&CStr> {
        Some(&self.items.get(index)?.name)
    }

    /// A field of `GameInfo.txt`, by its key in any case.
    pub fn game_info(&self, key: &[u8]) -> Result<&CStr> {
        if self.info.get().is_none() {
            let found = self.own_info.as_ref().map_or_else(|| self.lookup(GAME_INFO), |item| self.locate(item))?;
            let _ = self.info.set(GameInfo::parse(&found.read(1 << 20)?));
        }
        self.info.wait().get(key).map_err(|error| error.in_member(key))
    }

    /// The name of the cover art.
    pub fn cover_art(&self) -> Result<&'static CStr> {
        let present = COVER_ART.into_iter().find(|name| self.lookup(name.to_bytes()).is_ok());
        present.ok_or_else(|| Error::new(libc::ENOENT, self.containers[0].path.to_bytes(), "it has no cover art"))
    }
}

/// Folds ASCII alone, so that no file can make many distinct names share a hash by their case.
#[inline]
fn hash(name: &[u8]) -> u64 {
    if name.is_ascii() { name::folded_hash(name) } else { xxhash_rust::xxh3::xxh3_64(&name.to_ascii_lowercase()) }
}
