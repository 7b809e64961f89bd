//! Building a document from a file's bytes. Entities other than XML's own are refused.

use super::{Document, Node, Span};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use std::borrow::Cow;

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
}
