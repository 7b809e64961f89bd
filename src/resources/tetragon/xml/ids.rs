//! Finding elements by their `id` attributes. Each table is built when it is first needed.

use super::{Document, Element};
use crate::Result;
use crate::source::{out_of_memory, try_filled};
use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use std::hash::{BuildHasher, Hash};

/// The numbers of a document's elements, by a key that can be read from each. The keys themselves are not stored.
pub struct IdTable {
    slots: HashTable<Slot>,
    hasher: DefaultHashBuilder,
}

struct Slot {
    element: u32,
    /// Kept so that growing the table does not have to read every key again.
    hash: u32,
}

/// The table takes its tags from the top bits of a hash and its positions from the bottom ones.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl IdTable {
    /// `replaces(later, earlier)` decides between two elements with one key.
    fn new<'a, Key: Hash + Eq>(
        document: &'a Document,
        key_of: impl Fn(Element<'a>) -> Option<Key>,
        replaces: impl Fn(u32, u32) -> bool,
    ) -> Result<Box<Self>> {
        let hasher = DefaultHashBuilder::default();
        let mut slots = HashTable::new();
        let hash_of = |slot: &Slot| widen(slot.hash);
        slots.try_reserve(document.root().children().count(), hash_of).map_err(out_of_memory)?;
        for element in document.root().descendants() {
            let Some(key) = key_of(element) else { continue };
            let hash = hasher.hash_one(&key) as u32;
            let has_key =
                |slot: &Slot| slot.hash == hash && key_of(document.element(slot.element)).as_ref() == Some(&key);
            slots.try_reserve(1, hash_of).map_err(out_of_memory)?;
            match slots.entry(widen(hash), has_key, hash_of) {
                Entry::Vacant(free) => {
                    free.insert(Slot { element: element.number, hash });
                }
                Entry::Occupied(mut known) if replaces(element.number, known.get().element) => {
                    known.get_mut().element = element.number;
                }
                Entry::Occupied(_) => {}
            }
        }
        Ok(Box::new(Self { slots, hasher }))
    }

    fn find<'a, Key: Hash + Eq>(
        &self,
        document: &'a Document,
        key_of: impl Fn(Element<'a>) -> Option<Key>,
        key: Key,
    ) -> Option<Element<'a>> {
        let hash = self.hasher.hash_one(&key) as u32;
        let has_key = |slot: &Slot| slot.hash == hash && key_of(document.element(slot.element)).as_ref() == Some(&key);
        let slot = self.slots.find(widen(hash), has_key)?;
        Some(document.element(slot.element))
    }
}

impl Document {
    /// The element that defines `id`: the first of the shallowest, or in a file of strings the last.
    pub fn definition<'a>(&'a self, id: &str) -> Result<Option<Element<'a>>> {
        let id_of = |element: Element<'a>| element.attribute("id");
        let table = self.definitions.get_or_try_init(|| {
            let depths = self.depths()?;
            IdTable::new(self, id_of, |later, earlier| {
                self.is_text || depths[later as usize] < depths[earlier as usize]
            })
        })?;
        Ok(table.find(self, |element| element.attribute("id"), id))
    }

    /// How deep each element lies. The root counts as the deepest, so that it defines an ID only if nothing else does.
    fn depths(&self) -> Result<Vec<u32>> {
        let mut depths = try_filled(self.nodes.len(), || 0)?;
        for (number, node) in self.nodes.iter().enumerate().skip(1) {
            depths[number] = depths[node.parent as usize] + 1;
        }
        depths[0] = u32::MAX;
        Ok(depths)
    }
}

impl<'a> Element<'a> {
    /// Its child with this `id`; of several, the last.
    pub fn item(self, id: &str) -> Result<Option<Self>> {
        let table =
            self.document.items.get_or_try_init(|| IdTable::new(self.document, Self::parent_and_id, |_, _| true))?;
        Ok(table.find(self.document, |element| element.parent_and_id(), (self.number, id)))
    }

    fn parent_and_id(self) -> Option<(u32, &'a str)> {
        let is_root = self.number == 0;
        if is_root { None } else { Some((self.node().parent, self.attribute("id")?)) }
    }
}
