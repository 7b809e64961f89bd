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

impl Rule {
    fn parse(text: &str) -> Result<Self> {
        let body = text.trim_end_matches('/');
        let relative = body.trim_start_matches("./").trim_start_matches('/');
        let pattern =
            Pattern::new(relative).map_err(|error| Error::invalid(text, format!("not a pattern: {}", error.msg)))?;
        Ok(Self { pattern, is_anchored: body.contains('/'), directories_only: text.ends_with('/') })
    }

    fn matches(&self, path: &[u8], is_dir: bool) -> bool {
        if self.directories_only && !is_dir {
            return false;
        }
        let subject = if self.is_anchored { path } else { name::split_last(path).1 };
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.pattern.matches_with(&String::from_utf8_lossy(subject), options)
    }
}

impl Patterns {
    /// Parses each of `texts`.
    pub fn new(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let rules = texts.into_iter().map(|text| Rule::parse(text.as_ref()));
        Ok(Self(rules.collect::<Result<_>>()?))
    }

    /// Whether there is no pattern.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any pattern matches the entry at `path`. None matches the root.
    pub fn matches(&self, path: &[u8], is_dir: bool) -> bool {
        !path.is_empty() && self.0.iter().any(|rule| rule.matches(path, is_dir))
    }
}
