//! Reading a YAML map from file name to Base64, as Ruby would.

use super::ruby_base64;
use hashbrown::HashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// No program breaks Base64 into shorter lines than Ruby does.
const SHORTEST_FULL_LINE: usize = 60;

/// The files of one data section.
#[derive(Default)]
pub struct Assets {
    /// Each name, and its place in `bytes`.
    pub files: Vec<(Vec<u8>, Range<usize>)>,
    pub bytes: Vec<u8>,
    /// Whether the text was a map, rather than nothing at all.
    pub is_map: bool,
    /// Whether all of the text was the map, and all values were nothing but Base64: so none of it can be Ruby code.
    pub is_pure: bool,
    /// Whether an entry looks like the script's own data. A word like `root` is valid Base64.
    pub has_other_data: bool,
}

/// A key or a value.
struct Scalar {
    text: String,
    is_binary: bool,
    style: ScalarStyle,
    /// Where it has been decoded to, so that an alias costs nothing.
    place: OnceCell<Range<usize>>,
}

/// The parser's events, with aliases resolved and errors placed in the script.
struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The number of the text's first line in the script.
    first_line: usize,
    /// The script's line of the latest event.
    line: usize,
    anchors: HashMap<usize, Rc<Scalar>>,
}

impl<'a> Reader<'a> {
    fn fault(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.line)
    }

    fn next_event(&mut self) -> Result<Event<'a>, String> {
        match self.parser.next_event() {
            None => Ok(Event::StreamEnd),
            Some(Ok((event, span))) => {
                self.line = self.first_line + span.start.line().saturating_sub(1);
                Ok(event)
            }
            Some(Err(error)) => {
                self.line = self.first_line + error.marker().line().saturating_sub(1);
                Err(self.fault(&format!("not valid YAML: {}", error.info())))
            }
        }
    }

    /// Reads up to the start of the map. Gives false if the document is empty.
    fn enter_map(&mut self) -> Result<bool, String> {
        loop {
            match self.next_event()? {
                Event::StreamStart | Event::DocumentStart(_) => {}
                Event::MappingStart(..) => return Ok(true),
                Event::StreamEnd => return Ok(false),
                Event::Scalar(text, style, ..) if is_null(&text, style) => return Ok(false),
                _ => return Err(self.fault("not a YAML map from file names to Base64")),
            }
        }
    }

    /// The next key or value; `None` at the end of the map.
    fn next_scalar(&mut self) -> Result<Option<Rc<Scalar>>, String> {
        match self.next_event()? {
            Event::MappingEnd => Ok(None),
            Event::Alias(anchor) if self.anchors.contains_key(&anchor) => Ok(self.anchors.get(&anchor).cloned()),
            Event::Scalar(text, style, anchor, tag) => {
                let is_binary = tag.is_some_and(|tag| tag.suffix == "binary");
                let scalar = Rc::new(Scalar { text: text.into(), is_binary, style, place: OnceCell::new() });
                // The parser numbers anchors from 1.
                if anchor != 0 {
                    self.anchors.insert(anchor, scalar.clone());
                }
                Ok(Some(scalar))
            }
            _ => Err(self.fault("expected a file name or Base64 text, not a list or a map")),
        }
    }
}

fn is_null(text: &str, style: ScalarStyle) -> bool {
    style == ScalarStyle::Plain && matches!(text, "" | "~")
}

/// Ruby reads, and once wrote, a closing quote alone at the start of a line. The standard wants it indented.
fn indent_lone_quotes(yaml: &str) -> String {
    let mut indented = String::with_capacity(yaml.len());
    for line in yaml.split_inclusive('\n') {
        if line.trim_end_matches(['\r', '\n']) == "'" {
            indented.push(' ');
        }
        indented.push_str(line);
    }
    indented
}

/// Reads the first document of `text`, which starts at line `first_line` of the script.
pub fn parse(text: &[u8], first_line: usize) -> Result<Assets, String> {
    let yaml = str::from_utf8(text).map_err(|error| {
        let lines_before = memchr::memchr_iter(b'\n', &text[..error.valid_up_to()]).count();
        format!("line {}: not UTF-8", first_line + lines_before)
    })?;
    let yaml = indent_lone_quotes(yaml.trim_start_matches('\u{feff}'));
    let mut reader =
        Reader { parser: Parser::new_from_str(&yaml), first_line, line: first_line, anchors: HashMap::new() };
    if !reader.enter_map()? {
        return Ok(Assets { is_pure: matches!(text.trim_ascii(), b"" | b"---"), ..Assets::default() });
    }

    let mut assets = Assets { is_map: true, is_pure: true, ..Assets::default() };
    let has_byte_escapes = yaml.contains("\\x");
    let starts_as_written = yaml.starts_with("---");
    while let Some(key) = reader.next_scalar()? {
        // Base64 and Syck's escapes make a name's text up to twice as long as the name.
        if key.text.len() > 2 * crate::name::MAX_PATH {
            return Err(reader.fault("a file name is longer than 4,095 bytes"));
        }
        let value = match reader.next_scalar()? {
            Some(value) if !is_null(&value.text, value.style) => value,
            _ => return Err(reader.fault("a file name has no Base64 text")),
        };
        let name = name_of(&key, has_byte_escapes);
        let place = value.place.get_or_init(|| {
            assets.has_other_data |= !looks_like_file(&name, &value, starts_as_written);
            let start = assets.bytes.len();
            assets.is_pure &= ruby_base64::decode(&value.text, &mut assets.bytes);
            start..assets.bytes.len()
        });
        assets.files.push((name, place.clone()));
    }
    let _document_end = reader.next_event()?;
    assets.is_pure &= matches!(reader.next_event(), Ok(Event::StreamEnd));
    Ok(assets)
}

/// Whether an entry has a shape in which programs write files. They start the map with `---`.
fn looks_like_file(name: &[u8], value: &Scalar, starts_as_written: bool) -> bool {
    let text = &value.text;
    if value.is_binary || text.is_empty() {
        return true;
    }
    // Base64 is broken into long lines, and prose into words.
    let mut pieces = text.split_ascii_whitespace();
    if pieces.next().is_some_and(|first| first.len() >= SHORTEST_FULL_LINE) {
        return true;
    }
    if pieces.next().is_some() {
        return false;
    }
    // Ruby's `encode64` ends the text with a line end.
    if text.ends_with(['\n', ' ', '=']) {
        return true;
    }
    // What is left is one short word, from `strict_encode64` or a setting. Ruby quotes one that would not be a string.
    let is_typed = value.style == ScalarStyle::Plain && (text == "true" || text.parse::<u128>().is_ok());
    let has_suffix = crate::name::stem_and_suffix(crate::name::split_last(name).1).is_some();
    starts_as_written && has_suffix && !is_typed
}

fn name_of(key: &Scalar, has_byte_escapes: bool) -> Vec<u8> {
    if key.is_binary {
        let mut name = Vec::new();
        ruby_base64::decode(&key.text, &mut name);
        return name;
    }
    if has_byte_escapes
        && key.style == ScalarStyle::DoubleQuoted
        && let Some(name) = as_syck_bytes(&key.text)
    {
        return name;
    }
    key.text.clone().into_bytes()
}

/// Syck writes each byte of UTF-8 as `\xNN`, which YAML reads as that many code points. This undoes it.
pub fn as_syck_bytes(name: &str) -> Option<Vec<u8>> {
    let bytes: Vec<u8> = name.chars().map(|letter| letter.try_into().ok()).collect::<Option<_>>()?;
    String::from_utf8(bytes).ok().map(String::into_bytes)
}
