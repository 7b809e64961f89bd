//! XML as a compact tree whose strings C can read in place. Entities other than XML's own are refused.

use hashbrown::{DefaultHashBuilder, HashTable};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::borrow::Cow;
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

/// What is wrong with a file, and on which line.
pub type Fault = (u32, String);

/// The text of a file, by its byte order mark or else its declaration.
fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Fault> {
    let head = String::from_utf8_lossy(bytes[..bytes.len().min(256)].trim_ascii_start());
    let declared = match Reader::from_str(&head).read_event() {
        Ok(Event::Decl(declaration)) => declaration.encoding().and_then(Result::ok).map(Cow::into_owned),
        _ => None,
    };
    let label = declared.unwrap_or_default().to_ascii_lowercase().replace(['-', '_'], "");
    let is_western = matches!(&*label, "iso88591" | "latin1" | "windows1252" | "cp1252");
    if !(is_western || label.is_empty() || label.starts_with("utf") || bytes.is_ascii()) {
        return Err((1, "its encoding is not UTF-8, UTF-16, ISO-8859-1 or Windows-1252: save it as UTF-8".into()));
    }
    match crate::resources::text::decode(bytes, is_western) {
        Ok(text) if !text.contains('\0') => Ok(text),
        decoded => {
            let text = decoded.unwrap_or_else(Into::into);
            let before = text.split([char::REPLACEMENT_CHARACTER, '\0']).next().unwrap_or_default();
            Err((1 + before.matches('\n').count() as u32, "not valid UTF-8 text: save it as UTF-8".into()))
        }
    }
}

struct Builder {
    document: Box<Document>,
    /// The open elements, each with the start of its text in `pending`.
    open: Vec<(u32, usize)>,
    pending: String,
    /// Inside a string of a text file, tags are part of the text: 1 and the depth of those that are open, else 0.
    markup: usize,
}

impl Builder {
    #[inline]
    fn store(text: &mut String, part: &str) -> Span {
        let span = Span { start: text.len() as u32, len: part.len() as u32 };
        text.push_str(part);
        text.push('\0');
        span
    }

    #[inline]
    fn start(&mut self, tag: &BytesStart, line: u32) -> Result<(), String> {
        let (address, document) = (std::ptr::from_ref(&*self.document).expose_provenance(), &mut *self.document);
        if self.open.is_empty() && !document.nodes.is_empty() {
            return Err("there is a second root element".into());
        }
        let (name, attributes) = (Self::store(&mut document.text, tag.name().0), document.attributes.len() as u32);
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| error.to_string())?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| error.to_string())?;
            document
                .attributes
                .push([attribute.key.0, value.trim_ascii()].map(|part| Self::store(&mut document.text, part)));
        }
        let parent = self.open.last().map_or(0, |open| open.0);
        self.open.push((document.nodes.len() as u32, self.pending.len()));
        document.nodes.push(Node { document: address, name, text: Span::default(), attributes, parent, end: 0, line });
        self.markup = usize::from(document.is_text && tag.name().0 == "string");
        Ok(())
    }

    #[inline]
    fn end(&mut self) {
        let (Some((number, start)), document) = (self.open.pop(), &mut *self.document) else { return };
        let text = match self.pending[start..].trim_ascii() {
            "" => Span::default(),
            lines if self.markup > 0 => Self::store(&mut document.text, &join_lines(lines)),
            text => Self::store(&mut document.text, text),
        };
        let end = document.nodes.len() as u32;
        (document.nodes[number as usize].text, document.nodes[number as usize].end, self.markup) = (text, end, 0);
        self.pending.truncate(start);
    }

    #[inline]
    fn take(&mut self, event: Event, line: impl FnOnce() -> u32) -> Result<(), String> {
        match event {
            Event::Start(tag) if self.markup > 0 => {
                self.markup += 1;
                self.pending.extend(["<", &tag, ">"]);
            }
            Event::End(tag) if self.markup > 1 => {
                self.markup -= 1;
                self.pending.extend(["</", &tag, ">"]);
            }
            Event::Empty(tag) if self.markup > 0 => self.pending.extend(["<", &tag, "/>"]),
            Event::Start(tag) => self.start(&tag, line())?,
            Event::Empty(tag) => self.start(&tag, line()).map(|()| self.end())?,
            Event::End(_) => self.end(),
            // Indentation before any text would only be trimmed again.
            Event::Text(text)
                if self.open.last().is_none_or(|open| open.1 == self.pending.len()) && text.trim_ascii().is_empty() => {
            }
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if self.open.is_empty() => {
                return Err("there is text outside the root element".into());
            }
            Event::Text(text) => self.pending.push_str(&text.xml10_content()),
            Event::CData(text) => self.pending.push_str(&text.xml10_content()),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                let text = quick_xml::escape::unescape(&reference)
                    .map_err(|_| format!("{reference} is not one of XML's own entities"))?;
                self.pending.push_str(&text);
            }
            _ => {}
        }
        Ok(())
    }
}

/// As the engine does: each line trimmed, and a space between lines unless the first ends with a break.
fn join_lines(text: &str) -> String {
    text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()).fold(String::new(), |mut joined, line| {
        let is_fresh = joined.is_empty() || joined.ends_with("<br/>");
        joined.extend([if is_fresh { "" } else { " " }, line]);
        joined
    })
}

/// The table takes its tags from the top bits and its slots from the bottom ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Document {
    /// The largest file that is read. Its text, even from a one-byte encoding, then fits offsets of 32 bits.
    pub const LARGEST: u64 = 1 << 30;

    /// Parses a file of strings (`is_text`), or any other.
    pub fn parse(path: &[u8], bytes: &[u8], is_text: bool) -> Result<Box<Self>, Fault> {
        let source = decode(bytes)?;
        let mut text = String::with_capacity(source.len() * 3 / 4);
        text.push('\0');
        let document = Box::new(Self { path: crate::resources::c_string(path), text, is_text, ..Self::default() });
        let mut builder = Builder { document, open: Vec::new(), pending: String::new(), markup: 0 };
        let (mut reader, mut line) = (Reader::from_str(&source), 1);
        let mut line_ends =
            memchr::memchr_iter(if source.contains('\n') { b'\n' } else { b'\r' }, source.as_bytes()).peekable();
        let mut line_at = |offset: u64| {
            while line_ends.next_if(|&end| (end as u64) < offset).is_some() {
                line += 1;
            }
            line
        };
        loop {
            let offset = reader.buffer_position();
            match reader.read_event() {
                Ok(Event::Eof) => break,
                Ok(event) => builder.take(event, || line_at(offset)).map_err(|cause| (line_at(offset), cause))?,
                Err(error) => return Err((line_at(reader.error_position()), error.to_string())),
            }
        }
        match builder.open.last().map(|open| builder.document.element(open.0)) {
            Some(open) => Err((open.line(), format!("<{}> is never closed", open.name()))),
            None if builder.document.nodes.is_empty() => Err((1, "there is no root element".into())),
            None => Ok(builder.document),
        }
    }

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
