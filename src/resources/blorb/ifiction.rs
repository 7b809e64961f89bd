//! iFiction, the XML record that describes a work of interactive fiction.

use crate::resources::text;
use crate::resources::xml_errors::{cause_of, expand_entity};
use hashbrown::HashMap;
use quick_xml::Reader;
use quick_xml::events::Event;

/// The depth of a field such as `ifindex/story/bibliographic/title`.
const FIELD_DEPTH: usize = 4;

/// Stands for `<br/>` while a field's text is collected. XML cannot hold this character.
const BREAK: char = '\0';

/// The fields of the first story's `identification`, `bibliographic` and `contacts`, by their tags in lower case.
///
/// A field that is given several times, as an IFID may be, has its values joined with commas.
pub fn parse(bytes: &[u8]) -> Result<HashMap<String, String>, String> {
    let source = text::decode(bytes, false).map_err(|_| "it is not valid UTF-8")?;
    // Some writers end the chunk as a C string.
    let mut reader = Reader::from_str(source.trim_end_matches('\0'));
    let mut fields: HashMap<String, String> = HashMap::new();
    let mut open_tags: Vec<String> = Vec::new();
    let mut text = String::new();
    loop {
        match reader.read_event().map_err(|error| cause_of(&error))? {
            Event::Start(tag) => {
                open_tags.push(tag.name().0.to_ascii_lowercase());
                if open_tags.len() == FIELD_DEPTH {
                    text.clear();
                }
            }
            Event::End(_) => {
                match open_tags.as_slice() {
                    [_, story] if story == "story" => return Ok(fields),
                    [_, _, section, key]
                        if matches!(section.as_str(), "identification" | "bibliographic" | "contacts") =>
                    {
                        let value = fields.entry_ref(key).or_default();
                        if !value.is_empty() {
                            value.push_str(", ");
                        }
                        value.push_str(&tidy(&text));
                    }
                    _ => {}
                }
                open_tags.pop();
            }
            Event::Empty(tag) if tag.name().0 == "br" => text.push(BREAK),
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::CData(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) => text.push_str(&expand_entity(&name)?),
            Event::Eof => {
                return match open_tags.last() {
                    Some(tag) => Err(format!("<{tag}> is never closed")),
                    None => Ok(fields),
                };
            }
            _ => {}
        }
    }
}

/// Each run of white space becomes one space, and each break a line feed.
fn tidy(text: &str) -> String {
    let tidy_paragraph = |paragraph: &str| paragraph.split_ascii_whitespace().collect::<Vec<_>>().join(" ");
    text.split(BREAK).map(tidy_paragraph).collect::<Vec<_>>().join("\n")
}
