//! Finding elements by their `id` attributes. Each table is built when it is first needed.

use super::{Document, Element};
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
    ) -> Box<Self> {
        let hasher = DefaultHashBuilder::default();
        let mut slots = HashTable::with_capacity(document.root().children().count());
        for element in document.root().descendants() {
            let Some(key) = key_of(element) else { continue };
            let hash = hasher.hash_one(&key) as u32;
            let has_key =
                |slot: &Slot| slot.hash == hash && key_of(document.element(slot.element)).as_ref() == Some(&key);
            match slots.entry(widen(hash), has_key, |slot| widen(slot.hash)) {
                Entry::Vacant(free) => {
                    free.insert(Slot { element: element.number, hash });
                }
                Entry::Occupied(mut known) if replaces(element.number, known.get().element) => {
                    known.get_mut().element = element.number;
                }
                Entry::Occupied(_) => {}
            }
        }
        Box::new(Self { slots, hasher })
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
    pub fn definition<'a>(&'a self, id: &str) -> Option<Element<'a>> {
        let id_of = |element: Element<'a>| element.attribute("id");
        let table = self.definitions.get_or_init(|| {
            let depths = self.depths();
            IdTable::new(self, id_of, |later, earlier| {
                self.is_text || depths[later as usize] < depths[earlier as usize]
            })
        });
        table.find(self, |element| element.attribute("id"), id)
    }

    /// How deep each element lies. The root counts as the deepest, so that it defines an ID only if nothing else does.
    fn depths(&self) -> Vec<u32> {
        let mut depths = vec![0; self.nodes.len()];
        for (number, node) in self.nodes.iter().enumerate().skip(1) {
            depths[number] = depths[node.parent as usize] + 1;
        }
        depths[0] = u32::MAX;
        depths
    }
}

impl<'a> Element<'a> {
    /// Its child with this `id`; of several, the last.
    pub fn item(self, id: &str) -> Option<Self> {
        let table = self.document.items.get_or_init(|| IdTable::new(self.document, Self::parent_and_id, |_, _| true));
        table.find(self.document, |element| element.parent_and_id(), (self.number, id))
    }

    fn parent_and_id(self) -> Option<(u32, &'a str)> {
        let is_root = self.number == 0;
        if is_root { None } else { Some((self.node().parent, self.attribute("id")?)) }
    }
}
