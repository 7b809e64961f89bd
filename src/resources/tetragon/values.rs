//! What a program reads from loaded resources: strings, settings, properties and their targets.

use super::Manager;
use super::definition::split;
use super::index::Family;
use super::unless_faulty;
use super::xml::Element;
use crate::source::out_of_memory;
use crate::{Error, Result};
use hashbrown::HashMap;
use std::ffi::CStr;

/// Where a setting's value is.
pub struct Setting {
    resource: u32,
    element: u32,
}

/// What a reference leads to.
pub struct Target<'a> {
    /// The resource.
    pub id: &'a CStr,
    /// Its family.
    pub family: Family,
    /// The definition, list item or string; `None` for media, xml and a whole text.
    pub element: Option<Element<'a>>,
}

impl<'a> Target<'a> {
    /// Its text, if it is a string.
    pub fn string(&self) -> Option<&'a CStr> {
        let string = self.element.filter(|_| self.family == Family::Text)?;
        Some(string.c_str(string.text()))
    }
}

impl Manager {
    /// The number of a resource that is loaded.
    pub(super) fn loaded(&self, id: &[u8]) -> Result<u32> {
        let number = self.number_of(id)?;
        if !self.index.is_loaded(number) {
            return Err(Error::new(libc::ENOENT, id, "it is not loaded"));
        }
        Ok(number)
    }

    /// What `id` or `resource/item` leads to. The resource must be loaded.
    pub fn follow(&self, reference: &[u8]) -> Result<Target<'_>> {
        let (id, item) = split(str::from_utf8(reference).map_err(|_| super::unknown_id(reference))?);
        let resource = self.index.resource(self.loaded(id.as_bytes())?);
        let whole = self.element_of(resource);
        let child = |item| whole.map_or(Ok(None), |whole| whole.item(item));
        let missing = || Error::new(libc::ENOENT, reference, "its resource has no such string or item");
        let element = match (resource.family, item) {
            (_, None) => whole,
            (Family::Text, Some(item)) => Some(self.string(resource, item)?.ok_or_else(missing)?),
            (Family::List, Some(item)) => Some(child(item)?.ok_or_else(missing)?),
            // Other families have no items of their own, so a part that is not found leads to the whole.
            (_, Some(item)) => child(item)?.or(whole),
        };
        Ok(Target { id: self.index.id(resource), family: resource.family, element })
    }

    /// The string `resource/string` of a loaded text, in the current locale or the nearest that has it.
    pub fn text(&self, reference: &[u8]) -> Result<&CStr> {
        self.follow(reference)?.string().ok_or_else(|| Error::new(libc::ENOENT, reference, "not a string of a text"))
    }

    /// Loads every settings resource, and gives the settings by name. Of two with one name, the later wins.
    pub(super) fn load_settings(&self) -> Result<HashMap<String, Setting>> {
        let mut settings = HashMap::new();
        for (number, resource) in (0..).zip(&self.index.resources) {
            if resource.family == Family::Settings
                && unless_faulty(self.acquire_one(number))?.is_some()
                && let Some(root) = self.element_of(resource)
            {
                for value in root.children() {
                    settings.try_reserve(1).map_err(out_of_memory)?;
                    settings.insert(value.name().into(), Setting { resource: number, element: value.number });
                }
            }
        }
        Ok(settings)
    }

    /// A setting's element, whose text is its value.
    pub fn setting(&self, name: &[u8]) -> Result<Element<'_>> {
        let setting = str::from_utf8(name).ok().and_then(|name| self.settings.get(name));
        let setting = setting.ok_or_else(|| Error::new(libc::ENOENT, name, "there is no such setting"))?;
        let resource = self.index.resource(setting.resource);
        Ok(self.document(resource, resource.file)?.element(setting.element))
    }
}

impl Element<'_> {
    /// An entity's components.
    pub fn components(self) -> impl Iterator<Item = Self> {
        self.all("components").flat_map(|components| components.all("component"))
    }

    /// A property: a child with this tag, or else one in a list item's `<properties>` or in an entity's components.
    pub fn property(self, name: &str) -> Option<Self> {
        let mut holders = std::iter::once(self).chain(self.all("properties")).chain(self.components());
        holders.find_map(|holder| holder.all(name).next())
    }

    /// A list item's datasets.
    pub fn datasets(self) -> impl Iterator<Item = Self> {
        self.all("sets").flat_map(Self::children)
    }

    /// Its text as a decimal number, or a hexadecimal one after `0x`.
    pub fn number(self) -> Result<f64> {
        let text = self.text();
        let number = match text.strip_prefix("0x").or(text.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|number| number as f64),
            None => text.parse().ok(),
        };
        number.filter(|number| number.is_finite()).ok_or_else(|| self.wrong_value("a number"))
    }

    /// Its text as `true` or `false`, in any case.
    pub fn boolean(self) -> Result<bool> {
        self.text().to_ascii_lowercase().parse().map_err(|_| self.wrong_value("true or false"))
    }

    fn wrong_value(self, expected: &str) -> Error {
        let cause =
            format!("line {}: <{}> holds \"{}\", which is not {expected}", self.line(), self.name(), self.text());
        Error::invalid(self.file().to_bytes(), cause)
    }
}
