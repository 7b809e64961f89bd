//! XML as a compact tree whose strings C can read in place.

mod ids;
mod parse;

pub use parse::Fault;

use ids::IdTable;
use once_cell::race::OnceBox;
use std::ffi::{CStr, CString};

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
    /// Every name, value and text, each followed by a NUL.
    text: String,
    /// The elements, in the file's order.
    nodes: Vec<Node>,
    /// Each attribute's name and value.
    attributes: Vec<[Span; 2]>,
    /// Whether it holds strings, rather than definitions.
    is_text: bool,
    /// For each `id`, the element that defines it.
    definitions: OnceBox<IdTable>,
    /// The elements that have an `id`, by their parent and that `id`.
    items: OnceBox<IdTable>,
}

impl Document {
    /// The element with this number.
    pub(super) fn element(&self, number: u32) -> Element<'_> {
        Element { document: self, number }
    }

    /// The element that one of this document's nodes is.
    pub(crate) fn element_of(&self, node: &Node) -> Element<'_> {
        let offset = std::ptr::from_ref(node).addr() - self.nodes.as_ptr().addr();
        self.element((offset / size_of::<Node>()) as u32)
    }

    /// The outermost element.
    pub fn root(&self) -> Element<'_> {
        self.element(0)
    }

    fn str(&self, span: Span) -> &str {
        &self.text[span.start as usize..][..span.len as usize]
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
    pub fn node(self) -> &'a Node {
        &self.document.nodes[self.number as usize]
    }

    /// Its tag.
    pub fn name(self) -> &'a str {
        self.document.str(self.node().name)
    }

    /// The text directly in it, trimmed.
    pub fn text(self) -> &'a str {
        self.document.str(self.node().text)
    }

    /// A string that this element gave, as C reads it.
    pub fn c_str(self, part: &'a str) -> &'a CStr {
        let text = self.document.text.as_bytes();
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        CStr::from_bytes_until_nul(&text[start..]).unwrap_or_default()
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
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let document = self.document;
        let start = self.node().attributes as usize;
        let end = match document.nodes.get(self.number as usize + 1) {
            Some(next) => next.attributes as usize,
            None => document.attributes.len(),
        };
        document.attributes[start..end].iter().map(|&[name, value]| (document.str(name), document.str(value)))
    }

    /// One attribute's value.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|&(own_name, _)| own_name == name).map(|(_, value)| value)
    }

    /// The next element with the same parent.
    pub fn next(self) -> Option<Self> {
        let node = self.node();
        let parent = self.document.element(node.parent).node();
        (node.end < parent.end).then(|| self.document.element(node.end))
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
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.number..self.node().end).map(|number| self.document.element(number))
    }
}
