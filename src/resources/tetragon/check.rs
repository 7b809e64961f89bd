//! Examining a whole tree, without loading it.

use super::Manager;
use super::components::{Digraph, Search};
use super::definition::split;
use super::index::{Family, Resource};
use super::problems::{Problem, ProblemKind};
use super::values::fallbacks;
use std::collections::BTreeSet;
use std::sync::Arc;

struct Cycles {
    edges: Vec<Vec<u32>>,
    done: Vec<bool>,
    found: Vec<Vec<u32>>,
}

impl Digraph for Cycles {
    fn edge(&self, node: u32, index: usize) -> Option<u32> {
        self.edges[node as usize].get(index).copied()
    }

    fn is_done(&self, node: u32) -> bool {
        self.done[node as usize]
    }

    fn found(&mut self, component: &[u32]) {
        component.iter().for_each(|&member| self.done[member as usize] = true);
        if component.len() > 1 || self.edges[component[0] as usize].contains(&component[0]) {
            self.found.push(component.into());
        }
    }
}

impl Manager {
    /// Reads every resource in every locale, and gives all the problems that there are.
    pub fn check(&self) -> Vec<Arc<Problem>> {
        let tags: BTreeSet<_> = self.index.locales.iter().flatten().map(|locale| &locale.0).collect();
        let targets = |resource: &Resource| {
            let names = self.define(resource).into_iter().flat_map(|definition| &definition.refers_to);
            names.flat_map(|name| self.index.to_read(name)).copied().collect()
        };
        let edges: Vec<_> = self.index.resources.iter().map(targets).collect();
        for text in self.index.resources.iter().filter(|resource| resource.family == Family::Text) {
            tags.iter().for_each(|tag| self.check_translation(text, tag));
        }
        let (count, mut search) = (edges.len(), Search::new(edges.len()));
        let mut cycles = Cycles { edges, done: vec![false; count], found: Vec::new() };
        (0..count as u32).for_each(|root| search.run(&mut cycles, root));
        cycles.found.iter().for_each(|cycle| self.note_cycle(cycle));
        self.problems()
    }

    /// Notes the strings of the default locale that `tag` would show untranslated.
    fn check_translation(&self, text: &Resource, tag: &str) {
        let documents = |tags: &[String]| {
            self.text_files(text, tags).filter_map(|file| self.document(text, file).ok()).collect::<Vec<_>>()
        };
        let (own, id) = (fallbacks(tag, ""), self.index.id_text(text));
        let (translated, defaults) = (documents(&own), documents(&fallbacks("", &self.default_locale)));
        if own.contains(&self.default_locale) {
            return;
        }
        if self.text_files(text, &own).next().is_none() {
            let declared = self.index.locales[text.file as usize].iter().find(|locale| locale.0 == tag);
            let at = declared.map_or(self.index.entry(text), |locale| self.index.document.element(locale.2));
            return self.problems.note(ProblemKind::Untranslated, id, at, &format!("it has no file for {tag}"));
        }
        for string in defaults
            .iter()
            .filter(|_| !translated.is_empty())
            .flat_map(|document| document.root().descendants().skip(1))
        {
            let lacking = |name: &&str| translated.iter().all(|document| document.definition(name).is_none());
            if let Some(name) = string.attribute("id").filter(lacking) {
                self.problems.note(
                    ProblemKind::Untranslated,
                    id,
                    string,
                    &format!("{name} is not translated into {tag}"),
                );
            }
        }
    }

    fn note_cycle(&self, cycle: &[u32]) {
        let ids: Vec<_> =
            cycle.iter().map(|&member| self.index.id_text(&self.index.resources[member as usize])).collect();
        let references = self.references(ids[0].as_bytes()).unwrap_or_default();
        // A list's items may well refer to each other.
        let closes =
            |text| matches!(split(text), (id, item) if id == ids[1 % ids.len()] && (ids.len() > 1 || item.is_none()));
        let closing =
            references.iter().find(|reference| closes(reference.text)).or(references.first().filter(|_| ids.len() > 1));
        if let Some(reference) = closing {
            let more = ids
                .len()
                .checked_sub(8)
                .filter(|&more| more > 0)
                .map(|more| format!(" and {more} more"))
                .unwrap_or_default();
            let message = format!("these refer to each other: {}{more}", ids[..ids.len().min(8)].join(", "));
            self.problems.note(ProblemKind::Cycle, ids[0], reference.element, &message);
        }
    }
}
