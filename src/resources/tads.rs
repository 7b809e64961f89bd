//! A TADS game's resources: the highest-numbered resource file wins, then the game, then loose files.

use super::game_info::GameInfo;
use super::location::confined;
use super::{Found, Layer, Location, MediaType, Options, c_string};
use crate::formats::tads::{Bundle, Generation, Payload};
use crate::source::{Source, out_of_memory, try_reserve};
use crate::{Error, Result, name, vfs};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use once_cell::race::OnceBox;
use std::ffi::{CStr, CString};
use std::sync::Arc;

const GAME_INFO: &[u8] = b"GameInfo.txt";
const COVER_ART: [&CStr; 4] = [c".system/CoverArt.png", c".system/CoverArt.jpg", c"CoverArt.png", c"CoverArt.jpg"];

const MOST_GAME_INFO_BYTES: u64 = 1 << 20;

/// The game file or a numbered resource file.
struct Container {
    path: CString,
    source: Arc<dyn Source>,
    /// Where `source` starts in the file at `path`. It is not 0 for a game that is bound into an executable.
    base: u64,
    is_real: bool,
    layer: Layer,
}

/// A bundled resource.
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
    /// The numbers of the items, by their names in any ASCII case.
    table: HashTable<u32>,
    /// The game file's own `GameInfo.txt`, which resource files do not override.
    own_info: Option<Item>,
    info: OnceBox<GameInfo>,
}

impl TadsSet {
    pub(super) fn open(path: &[u8], source: &Arc<dyn Source>, game: Bundle, options: &Options) -> Result<Self> {
        let path = vfs::absolute_file(path);
        let (game_dir, leaf) = name::split_leaf(&path);
        let or_game_dir = |dir: &[u8]| if dir.is_empty() { game_dir.to_vec() } else { vfs::absolute_file(dir) };
        let mut set = Self {
            game_dir: game_dir.into(),
            loose_dir: or_game_dir(&options.loose_dir),
            containers: Vec::new(),
            items: Vec::new(),
            table: HashTable::new(),
            own_info: None,
            info: OnceBox::new(),
        };
        let generation = game.generation;
        set.add(&path, source.is_real_file(), game, Layer::Game)?;
        set.own_info = set.item(GAME_INFO).cloned();
        let stem = name::stem_and_suffix(leaf).map_or(leaf, |(stem, _)| stem);
        let stem = name::join(&or_game_dir(&options.resource_dir), stem).into_owned();
        for digit in 0..=9 {
            set.add_numbered(&stem, generation, digit)?;
        }
        Ok(set)
    }

    /// Adds the resource file with this digit, if there is one.
    fn add_numbered(&mut self, stem: &[u8], generation: Generation, digit: u8) -> Result<()> {
        let suffixes = match generation {
            Generation::Tads2 => [b".rs", b".RS"],
            Generation::Tads3 => [b".3r", b".3R"],
        };
        for suffix in suffixes {
            let path = [stem, suffix, &[b'0' + digit]].concat();
            let source = match vfs::source(&path) {
                Err(error) if error.is_absent() => continue,
                source => source?,
            };
            let bundle = Bundle::open(&source)?.filter(|bundle| bundle.generation == generation && !bundle.is_game);
            let bundle = bundle.ok_or_else(|| Error::damaged(&path, "not a resource file for this version of TADS"))?;
            self.add(&path, source.is_real_file(), bundle, Layer::ResourceFile(digit))?;
            break;
        }
        Ok(())
    }

    /// Adds a bundle's resources, which replace any earlier ones of their names.
    fn add(&mut self, path: &[u8], is_real: bool, bundle: Bundle, layer: Layer) -> Result<()> {
        try_reserve(&mut self.items, bundle.resources.len())?;
        let hash_of = |number: &u32| hash(self.items[*number as usize].name.to_bytes());
        self.table.try_reserve(bundle.resources.len(), hash_of).map_err(out_of_memory)?;
        let container = self.containers.len();
        for resource in bundle.resources {
            // C could not ask for a name with a NUL in it.
            if !resource.name.contains(&0) {
                let media_type = MediaType::of(&resource.name);
                self.insert(Item { name: c_string(&resource.name), container, payload: resource.payload, media_type });
            }
        }
        self.containers.push(Container {
            path: c_string(path),
            source: bundle.source,
            base: bundle.base,
            is_real,
            layer,
        });
        Ok(())
    }

    fn insert(&mut self, item: Item) {
        let name = item.name.to_bytes();
        let name_of = |number: &u32| self.items[*number as usize].name.to_bytes();
        let is_same = |number: &u32| name_of(number).eq_ignore_ascii_case(name);
        match self.table.entry(hash(name), is_same, |number| hash(name_of(number))) {
            Entry::Occupied(known) => self.items[*known.get() as usize] = item,
            Entry::Vacant(free) => {
                free.insert(self.items.len() as u32);
                self.items.push(item);
            }
        }
    }

    fn item(&self, name: &[u8]) -> Option<&Item> {
        let is_same = |number: &u32| self.items[*number as usize].name.to_bytes().eq_ignore_ascii_case(name);
        let number = self.table.find(hash(name), is_same)?;
        Some(&self.items[*number as usize])
    }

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
            Payload::Link(target) => match self.follow_link(target) {
                Ok(found) => Ok(Found { media_type: item.media_type, ..found }),
                Err(error) => Err(Error::new(error.errno(), item.name.to_bytes(), format!("it links to {error}"))),
            },
        }
    }

    /// The local file that a debug build names in place of a resource's bytes.
    fn follow_link(&self, target: &[u8]) -> Result<Found<'_>> {
        let relative = confined(&name::forward_slashes(target))?;
        Found::loose(&self.game_dir, &relative, Layer::Link)
    }

    /// Finds a resource. A bundled name costs no system call.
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
        let info = self.info.get_or_try_init(|| self.read_game_info().map(Box::new))?;
        info.get(key).map_err(|error| error.in_member(key))
    }

    fn read_game_info(&self) -> Result<GameInfo> {
        let found = match &self.own_info {
            Some(item) => self.locate(item)?,
            None => self.lookup(GAME_INFO)?,
        };
        Ok(GameInfo::parse(&found.read(MOST_GAME_INFO_BYTES)?))
    }

    /// The name of the cover art.
    pub fn cover_art(&self) -> Result<&'static CStr> {
        let present = COVER_ART.into_iter().find(|name| self.lookup(name.to_bytes()).is_ok());
        present.ok_or_else(|| Error::new(libc::ENOENT, self.containers[0].path.to_bytes(), "it has no cover art"))
    }
}

/// Folds ASCII alone, so that no file can make many distinct names share a hash by their case.
fn hash(name: &[u8]) -> u64 {
    if name.is_ascii() { name::folded_hash(name) } else { xxhash_rust::xxh3::xxh3_64(&name.to_ascii_lowercase()) }
}
