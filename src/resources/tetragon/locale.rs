//! Locales, and the files and strings of a text in them.

use super::Manager;
use super::index::{Family, Resource};
use super::unless_faulty;
use super::xml::Element;
use crate::{Error, Result};
use std::sync::Arc;

const LONGEST_TAG: usize = 64;

/// `de_AT.UTF-8` becomes `de-at`.
pub fn normal_tag(tag: &str) -> String {
    let end = tag.find(['.', '@']).unwrap_or(tag.len());
    tag[..end].trim().to_ascii_lowercase().replace('_', "-")
}

/// The tags to try, best first: `de-AT` with the default `en` gives `de-at`, `de`, `en`.
pub fn fallbacks(tag: &str, default: &str) -> Arc<[String]> {
    let mut tags = Vec::new();
    for mut tag in [normal_tag(tag).as_str(), default] {
        while !tag.is_empty() {
            tags.push(tag.to_owned());
            tag = tag.rsplit_once('-').map_or("", |(shorter, _)| shorter);
        }
    }
    tags.into()
}

impl Manager {
    /// Switches the locale. Strings that were handed out stay valid, in the old language.
    pub fn set_locale(&self, tag: &str) -> Result<()> {
        let normal = normal_tag(tag);
        let has_valid_letters = normal.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        if normal.is_empty() || normal.len() > LONGEST_TAG || !has_valid_letters {
            return Err(Error::invalid(tag, "not a locale tag such as de-AT"));
        }
        let tags = fallbacks(tag, &self.default_locale);
        self.locale_tags.write(|current| *current = tags);
        Ok(())
    }

    /// Tries `attempt` on a resource's file, or on a text's files from the best locale on. A failure is the first one.
    pub(super) fn first_file<T>(&self, resource: &Resource, mut attempt: impl FnMut(u32) -> Result<T>) -> Result<T> {
        if resource.family != Family::Text {
            return attempt(resource.file);
        }
        let tags = self.locale_tags.read(Arc::clone);
        let mut first_failure = None;
        for file in self.text_files(resource, &tags) {
            match attempt(file) {
                Ok(value) => return Ok(value),
                Err(error) if error.is_out_of_memory() => return Err(error),
                Err(error) => first_failure = first_failure.or(Some(error)),
            }
        }
        Err(first_failure.unwrap_or_else(|| {
            Error::new(libc::ENOENT, self.index.id_text(resource), format!("it has no file for {}", tags.join(" or ")))
        }))
    }

    /// A text's files for those of `tags` that it has one for. Of two for one tag, the later wins.
    pub(super) fn text_files(&self, text: &Resource, tags: &[String]) -> impl Iterator<Item = u32> {
        let locales = self.index.locales_of(text);
        tags.iter().filter_map(|tag| locales.iter().rfind(|locale| locale.tag == *tag)?.file)
    }

    /// A string, from the best locale that has it.
    pub(super) fn string(&self, text: &Resource, id: &str) -> Result<Option<Element<'_>>> {
        let tags = self.locale_tags.read(Arc::clone);
        for file in self.text_files(text, &tags) {
            if let Some(document) = unless_faulty(self.document(text, file))?
                && let Some(string) = document.definition(id)?
            {
                return Ok(Some(string));
            }
        }
        Ok(None)
    }
}
