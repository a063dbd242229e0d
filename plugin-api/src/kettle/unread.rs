//! Finds the settings of a Kettle step that its mapping has not looked at, so that none is ignored in silence.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Element, unsupported};
use crate::{Error, Result};

/// Tags that can be passed over: their paths with spaces between them, and the reason. A path covers all below it.
pub type Harmless = &'static [(&'static str, &'static str)];

const OF_ANY: Harmless = &[
    ("name type description distribute custom_distribution copies partitioning", "the engine reads them for a step"),
    ("GUI parallel draw nr xloc yloc", "the engine reads them for the canvas, and for an entry"),
    ("cluster_schema remotesteps loadbalance", "they count only in a run on a cluster of Carte servers"),
    ("attributes attributes_kjc", "they hold notes for Spoon and its plugins"),
];

/// What Kettle writes for a setting that is off or not given.
const UNSET: [&str; 9] = ["", "Encrypted", "N", "false", "none", "-", "0", "-1", "-2"];

/// Whether an element has been asked for. It is no part of the element's value.
#[derive(Debug, Default)]
pub struct ReadMark(AtomicBool);

impl ReadMark {
    pub(super) fn set(&self) {
        self.0.store(true, Relaxed);
    }
}

impl Clone for ReadMark {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl PartialEq for ReadMark {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Element {
    /// Gives what `map` makes of this element, unless it holds a setting that `map` did not read and that is not `harmless`.
    pub(crate) fn read_whole<T>(&self, harmless: Harmless, map: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let fresh = self.clone();
        let (mapped, mut unread) = (map(&fresh)?, Vec::new());
        let passed: Vec<&str> = OF_ANY.iter().chain(harmless).flat_map(|(paths, _)| paths.split_whitespace()).collect();
        fresh.list_unread("", &passed, &mut unread);
        let help = "Samovar does not know what it does; if it can be done without, clear it in Spoon or remove the tag";
        Error::all(unread.iter().map(|path| unsupported(path).with_help(help))).map_or(Ok(mapped), Err)
    }

    fn list_unread(&self, above: &str, passed: &[&str], unread: &mut Vec<String>) {
        for child in &self.children {
            let is_unset = || UNSET.iter().any(|unset| child.text.trim().eq_ignore_ascii_case(unset));
            // Kettle writes some tags twice.
            let is_read = |other: &Element| other.read.0.load(Relaxed) && other == child;
            if child.children.is_empty() && (is_read(child) || is_unset() || self.children.iter().any(is_read)) {
                continue;
            }
            match format!("{above}{}", child.tag) {
                path if passed.iter().any(|passed| passed.eq_ignore_ascii_case(&path)) => {}
                path if !child.children.is_empty() => child.list_unread(&format!("{path}/"), passed, unread),
                path if !unread.contains(&path) => unread.push(path),
                _ => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn element(tag: &str, text: &str, children: Vec<Element>) -> Element {
        Element { tag: tag.into(), text: text.into(), children, ..Element::default() }
    }

    #[test]
    fn only_what_is_set_and_neither_read_nor_harmless_is_refused() {
        let leaf = |tag, text| element(tag, text, Vec::new());
        let field = || element("field", "", vec![leaf("name", "a"), leaf("width", "4"), leaf("mask", "#")]);
        let fields = element("fields", "", vec![field(), field()]);
        let step = element("step", "", vec![leaf("type", "X"), leaf("off", "N"), leaf("on", "Y"), fields]);
        let names = |step: &Element| step.each("fields/field", |field| field.required::<String>("name"));

        let errors = step.read_whole(&[("fields/field/MASK", "")], names).unwrap_err().split();
        let refused = ["on", "fields/field/width"].map(|path| unsupported(path).to_string());
        assert_eq!(errors.iter().map(Error::to_string).collect::<Vec<_>>(), refused);
        assert_eq!(step.read_whole(&[("on fields", "")], names).unwrap(), ["a", "a"]);
    }
}
