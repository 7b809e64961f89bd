//! What a program reads from loaded resources: strings in its locale, settings, properties and their targets.

use super::Manager;
use super::definition::split;
use super::index::{Family, Resource};
use super::xml::Element;
use crate::{Error, Result};
use hashbrown::HashMap;
use std::ffi::CStr;
use std::sync::Arc;

/// Each setting's resource and element, by name.
pub type Settings = HashMap<String, (u32, u32)>;

/// What a reference leads to.
pub struct Target<'a> {
    /// The resource.
    pub id: &'a CStr,
    /// Its family.
    pub family: Family,
    /// The definition, list item or string; `None` for media, xml and a whole text.
    pub element: Option<Element<'a>>,
}

/// `de_AT.UTF-8` becomes `de-at`.
pub fn normal_tag(tag: &str) -> String {
    tag.split(['.', '@']).next().unwrap_or_default().trim().to_ascii_lowercase().replace('_', "-")
}

/// `de-AT` with the default `en` gives `de-at`, `de`, `en`.
pub fn fallbacks(tag: &str, default: &str) -> Arc<[String]> {
    let shorter = |tag: &String| tag.rsplit_once('-').map(|(shorter, _)| shorter.to_string());
    let chains =
        [normal_tag(tag), default.into()].into_iter().flat_map(|tag| std::iter::successors(Some(tag), shorter));
    chains.filter(|tag| !tag.is_empty()).collect()
}

fn text_of(id: &[u8]) -> Result<&str> {
    str::from_utf8(id).map_err(|_| Error::new(libc::ENOENT, id, "the index has no such ID"))
}

impl Manager {
    /// Switches the locale. Strings that were handed out stay valid, in the old language.
    pub fn set_locale(&self, tag: &str) -> Result<()> {
        let normal = normal_tag(tag);
        if normal.is_empty()
            || normal.len() > 64
            || !normal.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            return Err(Error::invalid(tag, "not a locale tag such as de-AT"));
        }
        *self.locales.write() = fallbacks(tag, &self.default_locale);
        Ok(())
    }

    /// Tries `attempt` on a resource's file, or on a text's files from the best locale on. A failure is the first one.
    #[inline]
    pub(super) fn first_file<T>(&self, resource: &Resource, mut attempt: impl FnMut(u32) -> Result<T>) -> Result<T> {
        if resource.family != Family::Text {
            return attempt(resource.file);
        }
        let (tags, mut failure) = (self.locales.read().clone(), None);
        for file in self.text_files(resource, &tags) {
            match attempt(file) {
                Ok(value) => return Ok(value),
                Err(error) => failure = failure.or(Some(error)),
            }
        }
        let no_file = || {
            Error::new(libc::ENOENT, self.index.id_text(resource), format!("it has no file for {}", tags.join(" or ")))
        };
        Err(failure.unwrap_or_else(no_file))
    }

    #[inline]
    pub(super) fn text_files(&self, text: &Resource, tags: &[String]) -> impl Iterator<Item = u32> {
        let locales = &self.index.locales[text.file as usize];
        tags.iter().filter_map(|tag| locales.iter().rfind(|locale| locale.0 == *tag)?.1)
    }

    /// A string, from the best locale that has it.
    #[inline]
    pub(super) fn string(&self, text: &Resource, id: &str) -> Option<Element<'_>> {
        let tags = self.locales.read().clone();
        self.text_files(text, &tags).find_map(|file| self.document(text, file).ok()?.definition(id))
    }

    /// The number of a resource that is loaded.
    pub(super) fn loaded(&self, id: &[u8]) -> Result<u32> {
        let resource = self.resource(id)?;
        if self.index.is_loaded(resource) {
            Ok(resource)
        } else {
            Err(Error::new(libc::ENOENT, id, "it is not loaded"))
        }
    }

    /// What `id` or `resource/item` leads to. The resource must be loaded.
    pub fn follow(&self, reference: &[u8]) -> Result<Target<'_>> {
        let (id, item) = split(text_of(reference)?);
        let resource = &self.index.resources[self.loaded(id.as_bytes())? as usize];
        let missing = || Error::new(libc::ENOENT, reference, "its resource has no such string or item");
        let element = match (resource.family, item) {
            (Family::Text, Some(item)) => Some(self.string(resource, item).ok_or_else(missing)?),
            (Family::List, Some(item)) => {
                Some(self.element_of(resource).and_then(|list| list.item(item)).ok_or_else(missing)?)
            }
            (_, item) => self.element_of(resource).map(|own| item.and_then(|item| own.item(item)).unwrap_or(own)),
        };
        Ok(Target { id: self.index.id(resource), family: resource.family, element })
    }

    /// The string `resource/string` of a loaded text, in the current locale or the nearest that has it.
    pub fn text(&self, reference: &[u8]) -> Result<&CStr> {
        let target = self.follow(reference)?;
        let string = target.element.filter(|_| target.family == Family::Text);
        string
            .map(|string| string.c_str(string.text()))
            .ok_or_else(|| Error::new(libc::ENOENT, reference, "not a string of a text"))
    }

    /// Loads every settings resource. Of two values with one name, the later wins.
    pub(super) fn load_settings(&self) -> Settings {
        let numbered = self.index.resources.iter().zip(0..);
        let loaded = numbered
            .filter(|(resource, number)| resource.family == Family::Settings && self.acquire_one(*number).is_ok());
        let values = loaded.flat_map(|(resource, number)| {
            self.element_of(resource).into_iter().flat_map(Element::children).map(move |value| (value, number))
        });
        values.map(|(value, resource)| (value.name().into(), (resource, value.number))).collect()
    }

    /// A setting's element, whose text is its value.
    pub fn setting(&self, name: &[u8]) -> Result<Element<'_>> {
        let place = str::from_utf8(name).ok().and_then(|name| self.settings.get(name));
        let &(resource, number) = place.ok_or_else(|| Error::new(libc::ENOENT, name, "there is no such setting"))?;
        let resource = &self.index.resources[resource as usize];
        Ok(self.document(resource, resource.file)?.element(number))
    }
}

impl<'a> Element<'a> {
    /// An entity's components.
    pub fn components(self) -> impl Iterator<Item = Self> {
        self.all("components").flat_map(|components| components.all("component"))
    }

    /// A property: of a component, dataset or any other element its child; of a list item or an entity, one of theirs.
    pub fn property(self, name: &str) -> Option<Self> {
        [self]
            .into_iter()
            .chain(self.all("properties"))
            .chain(self.components())
            .find_map(|holder| holder.all(name).next())
    }

    /// A list item's datasets.
    pub fn datasets(self) -> impl Iterator<Item = Self> {
        self.all("sets").flat_map(Self::children)
    }

    fn not_a(self, what: &str) -> Error {
        Error::invalid(
            self.file().to_bytes(),
            format!("line {}: <{}> holds \"{}\", which is not {what}", self.line(), self.name(), self.text()),
        )
    }

    /// Its text as a decimal number, or a hexadecimal one after `0x`.
    pub fn number(self) -> Result<f64> {
        let hex = self.text().strip_prefix("0x").or(self.text().strip_prefix("0X"));
        let number = hex.map_or_else(
            || self.text().parse().ok(),
            |hex| u64::from_str_radix(hex, 16).ok().map(|number| number as f64),
        );
        number.filter(|number: &f64| number.is_finite()).ok_or_else(|| self.not_a("a number"))
    }

    /// Its text as `true` or `false`, in any case.
    pub fn boolean(self) -> Result<bool> {
        self.text().to_ascii_lowercase().parse().map_err(|_| self.not_a("true or false"))
    }
}
