//! What is wrong with a piece of XML, in words that tell its author what to change.

use quick_xml::Error;
use quick_xml::errors::IllFormedError;
use quick_xml::escape::{EscapeError, unescape};

const BARE_AMPERSAND: &str = "an & starts no entity: write &amp; for the character itself";

/// The cause of one of the library's errors, whose own text only gives its category.
pub fn cause_of(error: &Error) -> String {
    match error {
        Error::IllFormed(IllFormedError::UnclosedReference) | Error::Escape(EscapeError::UnterminatedEntity(_)) => {
            BARE_AMPERSAND.into()
        }
        Error::Escape(EscapeError::UnrecognizedEntity(_, name)) => unknown_entity(name),
        _ => std::error::Error::source(error).map_or_else(|| error.to_string(), ToString::to_string),
    }
}

/// The text that `&name;` stands for. Only XML's own entities and character references are known.
pub fn expand_entity(name: &str) -> Result<String, String> {
    match unescape(&format!("&{name};")) {
        Ok(text) => Ok(text.into_owned()),
        Err(EscapeError::InvalidCharRef(_)) => Err(format!("&{name}; is not a valid character")),
        Err(_) => Err(unknown_entity(name)),
    }
}

fn unknown_entity(name: &str) -> String {
    // In "fish & chips; peas", all up to the semicolon is taken for a name.
    if name.is_empty() || name.contains(char::is_whitespace) {
        return BARE_AMPERSAND.into();
    }
    format!("&{name}; is not one of XML's own entities")
}
