//! XML as a compact tree whose strings C can read in place.

mod parse;

pub use parse::Fault;

use hashbrown::{DefaultHashBuilder, HashTable};
use std::ffi::{CStr, CString};
use std::hash::BuildHasher;
use std::sync::OnceLock;

/// A string in a document's text, where a NUL follows it.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    len: u32,
}

/// An element as it is stored. Its descendants follow it.
pub struct Node {
    /// The address of its document, so that C can hold an element by one pointer.
    pub(crate) document: usize,
    name: Span,
    text: Span,
    /// Its attributes run from here to the next node's.
    attributes: u32,
    parent: u32,
    /// The number of the first node that is not inside it.
    end: u32,
    line: u32,
}

/// A parsed file.
#[derive(Default)]
pub struct Document {
    path: CString,
    text: String,
    nodes: Vec<Node>,
    attributes: Vec<[Span; 2]>,
    hasher: DefaultHashBuilder,
    /// Whether it holds strings, rather than definitions.
    is_text: bool,
    /// For each `id`, the element that defines it, with its hash.
    definitions: OnceLock<HashTable<(u32, u32)>>,
    /// The elements that have an `id`, by their parent and that.
    children: OnceLock<HashTable<(u32, u32)>>,
}

/// The table takes its tags from the top bits and its slots from the bottom ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Document {
    /// The element with this number.
    #[inline]
    pub(super) fn element(&self, number: u32) -> Element<'_> {
        Element { document: self, number }
    }

    /// The element that one of this document's nodes is.
    pub(crate) fn element_of(&self, node: &Node) -> Element<'_> {
        self.element(((std::ptr::from_ref(node).addr() - self.nodes.as_ptr().addr()) / size_of::<Node>()) as u32)
    }

    /// The outermost element.
    pub fn root(&self) -> Element<'_> {
        self.element(0)
    }

    #[inline]
    fn str(&self, span: Span) -> &str {
        &self.text[span.start as usize..][..span.len as usize]
    }

    fn c_str(&self, span: Span) -> &CStr {
        CStr::from_bytes_until_nul(&self.text.as_bytes()[span.start as usize..]).unwrap_or_default()
    }

    /// The elements that have an `id`, in a table under `key`. `replaces` says whether a later one wins over an earlier.
    fn table<'a, Key: std::hash::Hash + Eq>(
        &'a self,
        key: impl Fn(Element<'a>) -> Option<Key>,
        replaces: impl Fn(Element, Element) -> bool,
    ) -> HashTable<(u32, u32)> {
        let mut table: HashTable<(u32, u32)> = HashTable::with_capacity(self.root().children().count());
        for (element, wanted) in self.root().descendants().filter_map(|element| Some((element, key(element)?))) {
            let hash = self.hasher.hash_one(&wanted) as u32;
            let is_it = |known: &(u32, u32)| known.1 == hash && key(self.element(known.0)).as_ref() == Some(&wanted);
            let known =
                table.entry(spread(hash), is_it, |known| spread(known.1)).or_insert((element.number, hash)).into_mut();
            if known.0 != element.number && replaces(element, self.element(known.0)) {
                known.0 = element.number;
            }
        }
        table
    }

    /// The element that defines `id`: the first of the shallowest, or in a file of strings the last.
    pub fn definition(&self, id: &str) -> Option<Element<'_>> {
        let table = self.definitions.get_or_init(|| {
            let mut depths = vec![0u32; self.nodes.len()];
            (1..depths.len()).for_each(|number| depths[number] = depths[self.nodes[number].parent as usize] + 1);
            // The root counts only if nothing else does.
            depths[0] = u32::MAX;
            self.table(
                |element| element.attribute("id"),
                |new, old| self.is_text || depths[new.number as usize] < depths[old.number as usize],
            )
        });
        let hash = self.hasher.hash_one(id) as u32;
        let found =
            table.find(spread(hash), |known| known.1 == hash && self.element(known.0).attribute("id") == Some(id));
        found.map(|known| self.element(known.0))
    }
}

/// An element of a document.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    document: &'a Document,
    pub(super) number: u32,
}

impl<'a> Element<'a> {
    /// Its stored form, which stays where it is for as long as the document lives.
    #[inline]
    pub fn node(self) -> &'a Node {
        &self.document.nodes[self.number as usize]
    }

    /// Its tag.
    #[inline]
    pub fn name(self) -> &'a str {
        self.document.str(self.node().name)
    }

    /// The text directly in it, trimmed.
    #[inline]
    pub fn text(self) -> &'a str {
        self.document.str(self.node().text)
    }

    /// A string that this element gave, as C reads it.
    pub fn c_str(self, part: &'a str) -> &'a CStr {
        self.document.c_str(Span { start: (part.as_ptr().addr() - self.document.text.as_ptr().addr()) as u32, len: 0 })
    }

    /// Its file.
    pub fn file(self) -> &'a CStr {
        &self.document.path
    }

    /// The line on which it starts.
    pub fn line(self) -> u32 {
        self.node().line
    }

    /// Its attributes' names and values.
    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let document = self.document;
        let end = document
            .nodes
            .get(self.number as usize + 1)
            .map_or(document.attributes.len(), |next| next.attributes as usize);
        document.attributes[self.node().attributes as usize..end]
            .iter()
            .map(|&[name, value]| (document.str(name), document.str(value)))
    }

    /// One attribute's value.
    #[inline]
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|attribute| attribute.0 == name).map(|attribute| attribute.1)
    }

    /// The next element with the same parent.
    pub fn next(self) -> Option<Self> {
        let (node, document) = (self.node(), self.document);
        (node.end < document.nodes[node.parent as usize].end).then(|| document.element(node.end))
    }

    /// The elements directly in it.
    pub fn children(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.descendants().nth(1), |child| child.next())
    }

    /// Those of its children with this tag.
    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.name() == name)
    }

    /// Itself and all inside it, in the file's order.
    #[inline]
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.number..self.node().end).map(|number| self.document.element(number))
    }

    /// Its child with this `id`.
    pub fn item(self, id: &str) -> Option<Self> {
        let (document, key) = (self.document, |element: Self| Some((element.node().parent, element.attribute("id")?)));
        let table = document
            .children
            .get_or_init(|| document.table(|element| key(element).filter(|_| element.number > 0), |_, _| true));
        let hash = document.hasher.hash_one((self.number, id)) as u32;
        let found = table
            .find(spread(hash), |known| known.1 == hash && key(document.element(known.0)) == Some((self.number, id)));
        found.map(|known| document.element(known.0))
    }
}
