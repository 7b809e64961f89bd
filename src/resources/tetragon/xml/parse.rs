//! Building a document from a file's bytes. Entities other than XML's own are refused.

use super::{Document, Node, Span};
use crate::Error;
use crate::resources::xml_errors::{cause_of, expand_entity};
use crate::resources::{c_string, text};
use crate::source::{check_memory, out_of_memory};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::borrow::Cow;
use std::collections::TryReserveError;
use std::iter::Peekable;

/// Why a file is not well-formed.
pub struct Fault {
    pub path: Vec<u8>,
    pub line: u32,
    cause: String,
}

impl Fault {
    fn new(path: &[u8], line: u32, cause: impl Into<String>) -> Self {
        Self { path: path.into(), line, cause: cause.into() }
    }

    /// What is wrong, without the file and the line.
    pub fn message(&self) -> String {
        format!("not well-formed XML: {}", self.cause)
    }

    pub fn to_error(&self) -> Error {
        Error::invalid(&self.path, format!("line {}: {}", self.line, self.message()))
    }
}

/// Why a file gave no document.
enum Failure {
    Fault(Fault),
    OutOfMemory,
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<TryReserveError> for Failure {
    fn from(_: TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

impl Document {
    /// The largest file that is read. Its text, even from a one-byte encoding, then fits offsets of 32 bits.
    pub const LARGEST: u64 = 1 << 30;

    /// Parses a file of strings (`is_text`), or any other. The outer error is a lack of memory, which may pass.
    pub(in crate::resources::tetragon) fn parse(
        path: &[u8],
        bytes: &[u8],
        is_text: bool,
    ) -> crate::Result<Result<Box<Self>, Fault>> {
        match Self::build(path, bytes, is_text) {
            Ok(document) => Ok(Ok(document)),
            Err(Failure::Fault(fault)) => Ok(Err(fault)),
            Err(Failure::OutOfMemory) => Err(out_of_memory(()).or_of(path)),
        }
    }

    fn build(path: &[u8], bytes: &[u8], is_text: bool) -> Result<Box<Self>, Failure> {
        let source = decode(path, bytes)?;
        let mut builder = Builder::new(path, is_text, source.len())?;
        let mut reader = Reader::from_str(&source);
        let mut lines = LineCounter::new(&source);
        loop {
            let offset = reader.buffer_position();
            let event = match reader.read_event() {
                Ok(Event::Eof) => break,
                Ok(event) => event,
                Err(error) => {
                    return Err(Fault::new(path, lines.line_at(reader.error_position()), cause_of(&error)).into());
                }
            };
            builder.make_room(event.len())?;
            if let Err(cause) = builder.add(event, || lines.line_at(offset)) {
                return Err(Fault::new(path, lines.line_at(offset), cause).into());
            }
        }
        if let Some(open) = builder.open.last() {
            let element = builder.document.element(open.number);
            return Err(Fault::new(path, element.line(), format!("<{}> is never closed", element.name())).into());
        }
        if builder.document.nodes.is_empty() {
            return Err(Fault::new(path, 1, "there is no root element").into());
        }
        Ok(builder.document)
    }
}

/// The text of a file, by its byte order mark or else its declaration.
fn decode<'a>(path: &[u8], bytes: &'a [u8]) -> Result<Cow<'a, str>, Failure> {
    let label = declared_encoding(bytes).unwrap_or_default().to_ascii_lowercase().replace(['-', '_'], "");
    let is_western = matches!(label.as_str(), "iso88591" | "latin1" | "windows1252" | "cp1252");
    let is_unicode = label.is_empty() || label.starts_with("utf");
    if !is_western && !is_unicode && !bytes.is_ascii() {
        let cause = "its encoding is not UTF-8, UTF-16, ISO-8859-1 or Windows-1252: save it as UTF-8";
        return Err(Fault::new(path, 1, cause).into());
    }
    if is_western || matches!(bytes, [0xfe | 0xff, ..]) {
        // Such text is converted, by code that aborts when memory is short.
        check_memory(bytes.len().saturating_mul(4)).map_err(|_| Failure::OutOfMemory)?;
    }
    let faulty = match text::decode(bytes, is_western) {
        Ok(text) if !text.contains('\0') => return Ok(text),
        Ok(text) => text.into_owned(),
        Err(text) => text,
    };
    let offset = faulty.find([char::REPLACEMENT_CHARACTER, '\0']).unwrap_or(0);
    let line = LineCounter::new(&faulty).line_at(offset as u64);
    Err(Fault::new(path, line, "not valid UTF-8 text: save it as UTF-8").into())
}

fn declared_encoding(bytes: &[u8]) -> Option<String> {
    let head = String::from_utf8_lossy(bytes[..bytes.len().min(256)].trim_ascii_start());
    let Ok(Event::Decl(declaration)) = Reader::from_str(&head).read_event() else { return None };
    Some(declaration.encoding()?.ok()?.into_owned())
}

/// Turns offsets into line numbers. The offsets must not decrease.
struct LineCounter<'a> {
    line_ends: Peekable<memchr::Memchr<'a>>,
    line: u32,
}

impl<'a> LineCounter<'a> {
    fn new(text: &'a str) -> Self {
        let line_end = if text.contains('\n') { b'\n' } else { b'\r' };
        Self { line_ends: memchr::memchr_iter(line_end, text.as_bytes()).peekable(), line: 1 }
    }

    fn line_at(&mut self, offset: u64) -> u32 {
        while self.line_ends.next_if(|&end| (end as u64) < offset).is_some() {
            self.line += 1;
        }
        self.line
    }
}

/// An element whose end tag has not been seen yet.
struct OpenElement {
    number: u32,
    /// Where its text starts in [`Builder::pending_text`].
    text_start: usize,
}

struct Builder {
    document: Box<Document>,
    open: Vec<OpenElement>,
    /// The text so far of each open element, outermost first.
    pending_text: String,
    /// Whether the innermost open element is a `<string>` of a text file, in which tags are part of the text.
    is_in_string: bool,
    /// How many of those tags are open.
    markup_depth: usize,
}

impl Builder {
    fn new(path: &[u8], is_text: bool, source_len: usize) -> Result<Self, TryReserveError> {
        let mut text = String::new();
        text.try_reserve_exact(source_len * 3 / 4)?;
        // An empty span points at this NUL.
        text.push('\0');
        let document = Box::new(Document { path: c_string(path), text, is_text, ..Document::default() });
        Ok(Self { document, open: Vec::new(), pending_text: String::new(), is_in_string: false, markup_depth: 0 })
    }

    /// Makes room for all that [`add`](Self::add) may keep of a piece of `len` bytes.
    #[inline]
    fn make_room(&mut self, len: usize) -> Result<(), TryReserveError> {
        // The length leaves out a tag's brackets.
        let len = len + "</>".len();
        self.pending_text.try_reserve(len)?;
        self.document.text.try_reserve(len + self.pending_text.len())?;
        self.document.attributes.try_reserve(len / "a=''".len())?;
        self.document.nodes.try_reserve(1)?;
        self.open.try_reserve(1)
    }

    /// Takes the next piece of the file. An error is the cause of a [`Fault`].
    fn add(&mut self, event: Event, line: impl FnOnce() -> u32) -> Result<(), String> {
        match event {
            Event::Start(tag) if self.is_in_string => {
                self.markup_depth += 1;
                self.pending_text.extend(["<", &tag, ">"]);
            }
            Event::End(tag) if self.markup_depth > 0 => {
                self.markup_depth -= 1;
                self.pending_text.extend(["</", &tag, ">"]);
            }
            Event::Empty(tag) if self.is_in_string => self.pending_text.extend(["<", &tag, "/>"]),
            Event::Start(tag) => self.start(&tag, line())?,
            Event::Empty(tag) => {
                self.start(&tag, line())?;
                self.end();
            }
            Event::End(_) => self.end(),
            // Indentation before any text would only be trimmed again.
            Event::Text(text) if !self.has_text() && text.trim_ascii().is_empty() => {}
            Event::Text(_) | Event::CData(_) | Event::GeneralRef(_) if self.open.is_empty() => {
                return Err("there is text outside the root element".into());
            }
            Event::Text(text) => self.pending_text.push_str(&text.xml10_content()),
            Event::CData(text) => self.pending_text.push_str(&text.xml10_content()),
            Event::GeneralRef(name) => self.pending_text.push_str(&expand_entity(&name)?),
            _ => {}
        }
        Ok(())
    }

    /// Whether the innermost open element has any text so far.
    fn has_text(&self) -> bool {
        self.open.last().is_some_and(|open| open.text_start < self.pending_text.len())
    }

    fn start(&mut self, tag: &BytesStart, line: u32) -> Result<(), String> {
        let address = std::ptr::from_ref(&*self.document).expose_provenance();
        let document = &mut *self.document;
        if self.open.is_empty() && !document.nodes.is_empty() {
            return Err("there is a second root element".into());
        }
        let node = Node {
            document: address,
            name: document.store(tag.name().0),
            text: Span::default(),
            attributes: document.attributes.len() as u32,
            parent: self.open.last().map_or(0, |open| open.number),
            end: 0,
            line,
        };
        for attribute in tag.attributes() {
            let attribute = attribute.map_err(|error| format!("in <{}>, {error}", tag.name().0))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).map_err(|error| cause_of(&error))?;
            let spans = [document.store(attribute.key.0), document.store(value.trim_ascii())];
            document.attributes.push(spans);
        }
        self.open.push(OpenElement { number: document.nodes.len() as u32, text_start: self.pending_text.len() });
        document.nodes.push(node);
        self.is_in_string = document.is_text && tag.name().0 == "string";
        Ok(())
    }

    fn end(&mut self) {
        let Some(OpenElement { number, text_start }) = self.open.pop() else { return };
        let text = match self.pending_text[text_start..].trim_ascii() {
            "" => Span::default(),
            lines if self.is_in_string => self.document.store(&join_lines(lines)),
            text => self.document.store(text),
        };
        let end = self.document.nodes.len() as u32;
        let node = &mut self.document.nodes[number as usize];
        node.text = text;
        node.end = end;
        self.pending_text.truncate(text_start);
        self.is_in_string = false;
    }
}

impl Document {
    fn store(&mut self, part: &str) -> Span {
        let span = Span { start: self.text.len() as u32, len: part.len() as u32 };
        self.text.push_str(part);
        self.text.push('\0');
        span
    }
}

/// As the engine does: each line trimmed, and a space between lines unless the first ends with a break.
fn join_lines(text: &str) -> String {
    let mut joined = String::new();
    for line in text.lines().map(str::trim_ascii).filter(|line| !line.is_empty()) {
        if !joined.is_empty() && !joined.ends_with("<br/>") {
            joined.push(' ');
        }
        joined.push_str(line);
    }
    joined
}
