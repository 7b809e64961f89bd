//! Examining a whole tree, without loading it.

use super::Manager;
use super::components::{Digraph, Search};
use super::definition::{Reference, split};
use super::index::{Family, Resource};
use super::locale::fallbacks;
use super::problems::{Problem, ProblemKind};
use super::xml::Document;
use std::collections::BTreeSet;
use std::sync::Arc;

/// How many members of a cycle its message names.
const MOST_NAMED: usize = 8;

/// Collects the components that are cycles.
struct CycleFinder {
    /// For each resource, those that it refers to.
    edges: Vec<Vec<u32>>,
    done: Vec<bool>,
    cycles: Vec<Vec<u32>>,
}

impl Digraph for CycleFinder {
    fn edge(&self, node: u32, index: usize) -> Option<u32> {
        self.edges[node as usize].get(index).copied()
    }

    fn is_done(&self, node: u32) -> bool {
        self.done[node as usize]
    }

    fn found(&mut self, component: &[u32]) {
        for &member in component {
            self.done[member as usize] = true;
        }
        let refers_to_itself = self.edges[component[0] as usize].contains(&component[0]);
        if component.len() > 1 || refers_to_itself {
            self.cycles.push(component.into());
        }
    }
}

fn find_cycles(edges: Vec<Vec<u32>>) -> Vec<Vec<u32>> {
    let count = edges.len();
    let mut search = Search::new(count).expect("there is no memory to search for cycles");
    let mut finder = CycleFinder { edges, done: vec![false; count], cycles: Vec::new() };
    for root in 0..count as u32 {
        search.run(&mut finder, root);
    }
    finder.cycles
}

impl Manager {
    /// Reads every resource in every locale, and gives all the problems that there are.
    pub fn check(&self) -> Vec<Arc<Problem>> {
        let edges = self.index.resources.iter().map(|resource| self.targets_of(resource)).collect();
        let tags: BTreeSet<_> = self.index.locales.iter().flatten().map(|locale| &locale.tag).collect();
        for text in self.index.resources.iter().filter(|resource| resource.family == Family::Text) {
            for tag in &tags {
                self.check_translation(text, tag);
            }
        }
        for cycle in find_cycles(edges) {
            self.note_cycle(&cycle);
        }
        self.problems()
    }

    /// Reads a resource, which notes its problems, and gives the resources that it refers to.
    fn targets_of(&self, resource: &Resource) -> Vec<u32> {
        let Ok(definition) = self.define(resource) else { return Vec::new() };
        definition.refers_to.iter().flat_map(|name| self.index.to_read(name)).copied().collect()
    }

    /// Reads a text's files for these locales, which notes their problems, and gives those that could be read.
    fn text_documents(&self, text: &Resource, tags: &[String]) -> Vec<&Document> {
        self.text_files(text, tags).filter_map(|file| self.document(text, file).ok()).collect()
    }

    /// Notes the strings of the default locale that `tag` would show untranslated.
    fn check_translation(&self, text: &Resource, tag: &str) {
        let id = self.index.id_text(text);
        let own_tags = fallbacks(tag, "");
        let translations = self.text_documents(text, &own_tags);
        let originals = self.text_documents(text, &fallbacks("", &self.default_locale));
        if own_tags.contains(&self.default_locale) {
            return;
        }
        if self.text_files(text, &own_tags).next().is_none() {
            let declared = self.index.locales_of(text).iter().find(|locale| locale.tag == tag);
            let at = declared.map_or(self.index.entry(text), |locale| self.index.document.element(locale.element));
            self.problems.note(ProblemKind::Untranslated, id, at, &format!("it has no file for {tag}"));
            return;
        }
        // A file that cannot be read has been noted once, and is not noted again for each string.
        if translations.is_empty() {
            return;
        }
        for string in originals.iter().flat_map(|document| document.root().descendants().skip(1)) {
            if let Some(name) = string.attribute("id")
                && translations.iter().all(|document| matches!(document.definition(name), Ok(None)))
            {
                let message = format!("{name} is not translated into {tag}");
                self.problems.note(ProblemKind::Untranslated, id, string, &message);
            }
        }
    }

    fn note_cycle(&self, cycle: &[u32]) {
        let ids: Vec<_> = cycle.iter().map(|&member| self.index.id_text(self.index.resource(member))).collect();
        let Some(reference) = self.reference_into_cycle(&ids) else { return };
        let mut message = format!("these refer to each other: {}", ids[..ids.len().min(MOST_NAMED)].join(", "));
        if ids.len() > MOST_NAMED {
            message += &format!(" and {} more", ids.len() - MOST_NAMED);
        }
        self.problems.note(ProblemKind::Cycle, ids[0], reference.element, &message);
    }

    /// The reference of a cycle's first member at which to report the cycle.
    fn reference_into_cycle(&self, ids: &[&str]) -> Option<Reference<'_>> {
        let references = self.references(ids[0].as_bytes()).ok()?;
        match ids {
            // A list's items may well refer to each other, so only a reference to the whole counts.
            [only] => references.into_iter().find(|reference| split(reference.text) == (only, None)),
            _ => references.iter().find(|reference| reference.resource() == ids[1]).or(references.first()).copied(),
        }
    }
}
