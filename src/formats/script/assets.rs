//! Decoding a YAML map from file name to Base64, as Ruby would.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use hashbrown::HashMap;
use libyaml_safer::{EventData, Parser, ScalarStyle};
use std::io::{Chain, Read};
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
    parser: Parser<Chain<&'a [u8], &'a [u8]>>,
    /// The number of the text's first line in the script.
    first_line: usize,
    line: usize,
    anchors: HashMap<String, Rc<Scalar>>,
}

impl Reader<'_> {
    fn fault(&self, cause: &str) -> String {
        format!("line {}: {cause}", self.line)
    }

    fn next(&mut self) -> Result<EventData, String> {
        let event = self.parser.parse();
        let mark = event.as_ref().map_or_else(|error| error.problem_mark(), |event| Some(event.start_mark));
        self.line = mark.map_or(self.line, |mark| self.first_line + mark.line as usize);
        event.map(|event| event.data).map_err(|error| self.fault(&format!("not valid YAML: {}", error.problem())))
    }

    /// The next key or value; `None` at the end of the map.
    fn scalar(&mut self) -> Result<Option<Rc<Scalar>>, String> {
        match self.next()? {
            EventData::MappingEnd => Ok(None),
            EventData::Alias { anchor } => {
                self.anchors.get(&anchor).cloned().map(Some).ok_or_else(|| self.fault("an alias has no anchor"))
            }
            EventData::Scalar { anchor, tag, value, style, .. } => {
                let is_binary = matches!(tag.as_deref(), Some("!binary" | "tag:yaml.org,2002:binary"));
                let scalar = Rc::new(Scalar { text: value, is_binary, style, place: Default::default() });
                self.anchors.extend(anchor.map(|anchor| (anchor, scalar.clone())));
                Ok(Some(scalar))
            }
            _ => Err(self.fault("expected a file name or Base64 text, not a list or a map")),
        }
    }
}

/// Reads the first document of `text`, which starts at line `first_line` of the script.
pub fn parse(text: &[u8], first_line: usize) -> Result<Assets, String> {
    let mut reader = Reader { parser: Parser::new(), first_line, line: first_line, anchors: HashMap::new() };
    // The parser can cope with neither broken UTF-8 nor a last line that has no end.
    if let Err(error) = str::from_utf8(text) {
        reader.line += memchr::memchr_iter(b'\n', &text[..error.valid_up_to()]).count();
        return Err(reader.fault("not UTF-8"));
    }
    reader.parser.set_input(text.chain(b"\n".as_slice()));
    let mut assets = Assets { is_pure: matches!(text.trim_ascii(), b"" | b"---"), ..Assets::default() };
    loop {
        match reader.next()? {
            EventData::StreamStart { .. } | EventData::DocumentStart { .. } => {}
            EventData::MappingStart { .. } => break,
            EventData::StreamEnd => return Ok(assets),
            EventData::Scalar { value, style: ScalarStyle::Plain, .. } if value.is_empty() => return Ok(assets),
            _ => return Err(reader.fault("not a YAML map from file names to Base64")),
        }
    }
    (assets.is_map, assets.is_pure) = (true, true);
    let has_byte_escapes = memchr::memmem::find(text, b"\\x").is_some();
    while let Some(key) = reader.scalar()? {
        if key.text.len() > 2 * crate::name::MAX_PATH {
            return Err(reader.fault("a file name is longer than 4,095 bytes"));
        }
        let value = reader.scalar()?.filter(|value| value.style != ScalarStyle::Plain || !value.text.is_empty());
        let value = value.ok_or_else(|| reader.fault("a file name has no Base64 text"))?;
        let place = value.place.get_or_init(|| {
            let start = assets.bytes.len();
            assets.is_pure &= decode_base64(&value.text, &mut assets.bytes);
            start..assets.bytes.len()
        });
        assets.files.push((name_of(&key, has_byte_escapes), place.clone()));
    }
    reader.next()?;
    assets.is_pure &= matches!(reader.next(), Ok(EventData::StreamEnd));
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
