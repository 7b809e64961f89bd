//! Choosing files by shell patterns.

use crate::{Error, Result, name};
use glob::{MatchOptions, Pattern};

/// Patterns as in `.gitignore`: one with a slash is matched against the whole path, one without against the name
/// alone, and a slash at the end means directories only.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Rule>);

#[derive(Clone, Debug)]
struct Rule {
    pattern: Pattern,
    is_anchored: bool,
    directories_only: bool,
}

impl Patterns {
    /// Parses each of `texts`.
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let rule = |text: &str| {
            let body = text.trim_end_matches('/');
            let pattern = Pattern::new(body.trim_start_matches("./").trim_start_matches('/'));
            let pattern = pattern.map_err(|error| Error::invalid(text, format!("not a pattern: {}", error.msg)))?;
            Ok(Rule { pattern, is_anchored: body.contains('/'), directories_only: text.ends_with('/') })
        };
        texts.into_iter().map(|text| rule(text.as_ref())).collect::<Result<_>>().map(Self)
    }

    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any pattern matches the entry at `path`. None matches the root.
    pub fn matches(&self, path: &[u8], is_dir: bool) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.0.iter().filter(|rule| !path.is_empty() && (is_dir || !rule.directories_only)).any(|rule| {
            let subject = if rule.is_anchored { path } else { name::split_last(path).1 };
            rule.pattern.matches_with(&String::from_utf8_lossy(subject), options)
        })
    }
}
