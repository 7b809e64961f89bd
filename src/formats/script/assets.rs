//! Decoding a YAML map from file name to Base64, as Ruby would.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use hashbrown::HashMap;
use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};
use std::ops::Range;
use std::rc::Rc;

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::RequireNone),
);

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
}

struct Scalar {
    text: String,
    is_binary: bool,
    style: ScalarStyle,
    /// Where it has been decoded to, so that an alias costs nothing.
    place: std::cell::OnceCell<Range<usize>>,
}

/// Like Ruby's `unpack1("m")`: skips foreign characters, stops at padding and needs none. Says if the text was flawless.
fn decode_base64(text: &str, into: &mut Vec<u8>) -> bool {
    let (mut digits, mut rest) = (Vec::with_capacity(text.len()), text.as_bytes());
    let mut flawless = true;
    loop {
        let run = rest.iter().position(|&byte| !(byte.is_ascii_alphanumeric() | (byte == b'+') | (byte == b'/')));
        digits.extend_from_slice(&rest[..run.unwrap_or(rest.len())]);
        let Some([foreign, after @ ..]) = run.map(|run| &rest[run..]) else {
            flawless &= digits.len() % 4 == 0;
            break;
        };
        if *foreign == b'=' && digits.len() % 4 >= 2 {
            flawless &= after.iter().all(|byte| byte.is_ascii_whitespace() || *byte == b'=');
            break;
        }
        flawless &= foreign.is_ascii_whitespace();
        rest = after;
    }
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    LENIENT.decode_vec(digits, into).is_ok() && flawless
}

struct Reader<'a> {
    parser: Parser<'a, StrInput<'a>>,
    /// The number of the text's first line in the script.
    first_line: usize,
    line: usize,
    anchors: HashMap<usize, Rc<Scalar>>,
}

impl<'a> Reader<'a> {
    fn fault(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.line)
    }

    fn next(&mut self) -> Result<Event<'a>, String> {
        let Some(event) = self.parser.next_event() else { return Ok(Event::StreamEnd) };
        let line = event.as_ref().map_or_else(|error| error.marker().line(), |(_, span)| span.start.line());
        self.line = self.first_line + line.saturating_sub(1);
        event.map(|(event, _)| event).map_err(|error| self.fault(&format!("not valid YAML: {}", error.info())))
    }

    /// The next key or value; `None` at the end of the map.
    fn scalar(&mut self) -> Result<Option<Rc<Scalar>>, String> {
        match self.next()? {
            Event::MappingEnd => Ok(None),
            Event::Alias(anchor) if self.anchors.contains_key(&anchor) => Ok(self.anchors.get(&anchor).cloned()),
            Event::Scalar(text, style, anchor, tag) => {
                let is_binary = tag.is_some_and(|tag| tag.suffix == "binary");
                let scalar = Rc::new(Scalar { text: text.into(), is_binary, style, place: Default::default() });
                self.anchors.extend((anchor != 0).then(|| (anchor, scalar.clone())));
                Ok(Some(scalar))
            }
            _ => Err(self.fault("expected a file name or Base64 text, not a list or a map")),
        }
    }
}

fn is_nothing(text: &str, style: ScalarStyle) -> bool {
    style == ScalarStyle::Plain && matches!(text, "" | "~")
}

/// Reads the first document of `text`, which starts at line `first_line` of the script.
pub fn parse(text: &[u8], first_line: usize) -> Result<Assets, String> {
    let line_at = |offset| first_line + memchr::memchr_iter(b'\n', &text[..offset]).count();
    let yaml = str::from_utf8(text).map_err(|error| format!("line {}: not UTF-8", line_at(error.valid_up_to())))?;
    // Ruby reads, and once wrote, a closing quote at the start of a line, where the standard wants it indented.
    let lone_quotes =
        yaml.match_indices("\n'").filter(|(at, _)| matches!(text.get(at + 2), None | Some(b'\r' | b'\n')));
    let cuts: Vec<_> = [0].into_iter().chain(lone_quotes.map(|(at, _)| at + 1)).chain([yaml.len()]).collect();
    let yaml = cuts.windows(2).map(|cut| &yaml[cut[0]..cut[1]]).collect::<Vec<_>>().join(" ");
    let parser = Parser::new_from_str(yaml.trim_start_matches('\u{feff}'));
    let mut reader = Reader { parser, first_line, line: first_line, anchors: HashMap::new() };
    let mut assets = Assets { is_pure: matches!(text.trim_ascii(), b"" | b"---"), ..Assets::default() };
    loop {
        match reader.next()? {
            Event::StreamStart | Event::DocumentStart(_) => {}
            Event::MappingStart(..) => break,
            Event::StreamEnd => return Ok(assets),
            Event::Scalar(text, style, ..) if is_nothing(&text, style) => return Ok(assets),
            _ => return Err(reader.fault("not a YAML map from file names to Base64")),
        }
    }
    (assets.is_map, assets.is_pure) = (true, true);
    let has_byte_escapes = memchr::memmem::find(text, b"\\x").is_some();
    while let Some(key) = reader.scalar()? {
        if key.text.len() > 2 * crate::name::MAX_PATH {
            return Err(reader.fault("a file name is longer than 4,095 bytes"));
        }
        let value = reader.scalar()?.filter(|value| !is_nothing(&value.text, value.style));
        let value = value.ok_or_else(|| reader.fault("a file name has no Base64 text"))?;
        let place = value.place.get_or_init(|| {
            let start = assets.bytes.len();
            assets.is_pure &= decode_base64(&value.text, &mut assets.bytes);
            start..assets.bytes.len()
        });
        assets.files.push((name_of(&key, has_byte_escapes), place.clone()));
    }
    reader.next()?;
    assets.is_pure &= matches!(reader.next(), Ok(Event::StreamEnd));
    Ok(assets)
}

fn name_of(key: &Scalar, has_byte_escapes: bool) -> Vec<u8> {
    let mut name = Vec::new();
    if key.is_binary {
        decode_base64(&key.text, &mut name);
        return name;
    }
    let escaped = has_byte_escapes && key.style == ScalarStyle::DoubleQuoted;
    as_syck_bytes(&key.text).filter(|_| escaped).unwrap_or_else(|| key.text.clone().into())
}

/// Syck writes each byte of UTF-8 as `\xNN`, which YAML reads as that many code points. This undoes it.
pub fn as_syck_bytes(name: &str) -> Option<Vec<u8>> {
    let bytes: Vec<u8> = name.chars().map(|letter| letter.try_into().ok()).collect::<Option<_>>()?;
    str::from_utf8(&bytes).is_ok().then_some(bytes)
}
