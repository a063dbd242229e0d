//! Keeps calls between files right when one of them is converted and the others are not.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use quick_xml::escape::{partial_escape, unescape};
use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use super::{Calls, Foresight, keys, keys_of_entry};
use crate::host::{OWN_FOLDER, literal, real};
use crate::save::{self, Revision};
use crate::template::pieces;
use crate::{AnyFile, Document, Registry, Settings, parse_toml};

/// An option by which a step or an entry runs a file.
pub struct Call {
    /// The name of the step or the entry.
    pub part: String,
    pub key: String,
    pub text: String,
    /// The text that would run the file's successor, unless a variable gives the file's name.
    pub repointed: Option<String>,
}

impl AnyFile {
    /// Where this file runs `called`, as far as is known before a run. `successor` must exist.
    pub fn calls_of(
        &self,
        (called, successor): (&Path, &Path),
        registry: &Arc<Registry>,
        settings: Settings,
    ) -> Result<Vec<Call>> {
        let mut calls = self.calls(registry);
        if !calls.is_empty() {
            let foresight = Foresight::new(self.heading(), registry, Settings { offline: true, ..settings })?;
            calls.retain(|call| foresight.leads_to(&call.text, called));
            for call in &mut calls {
                call.repointed = foresight.spelling(&call.text, &self.heading().document.path, successor);
            }
        }
        Ok(calls)
    }

    /// This file's `text`, TOML or XML, with the names in `calls` changed and nothing else.
    pub fn repointed(&self, text: &str, calls: &[Call], registry: &Registry) -> Result<String> {
        let Document { path, toml, .. } = self.heading().document;
        let mut expected = self.clone();
        calls.iter().for_each(|call| expected.repoint(call));
        if toml.is_some() {
            let [before, after] = [self, &expected].map(|file| parse_toml(&save::to_toml(file, registry)?));
            return Revision::new(before?, after?).apply(text, registry);
        }
        let changed = with_file_names(text, calls);
        let found = Self::from_xml_with_gaps(path, &changed, registry).map_err(|report| report.into_error())?;
        match save::to_toml(&found, registry)? == save::to_toml(&expected, registry)? {
            true => Ok(changed),
            false => Err(Error::new("it names the file as one of a Kettle repository, and not by its path")),
        }
    }

    fn calls(&self, registry: &Registry) -> Vec<Call> {
        let parts: Vec<_> = match self {
            Self::Transformation(loaded) => {
                loaded.pipeline.steps.iter().map(|(name, step)| (name, keys(step, registry), &step.config)).collect()
            }
            Self::Job(loaded) => (loaded.job.entries.iter())
                .map(|(name, entry)| (name, keys_of_entry(entry, registry), &entry.config))
                .collect(),
        };
        let mut calls = Vec::new();
        for (name, keys, config) in parts {
            calls.extend(keys.into_iter().filter_map(|key| {
                Some(Call { part: name.clone(), text: config.get(&key)?.as_str()?.to_owned(), key, repointed: None })
            }));
        }
        calls
    }

    fn repoint(&mut self, Call { part, key, repointed, .. }: &Call) {
        let config = match self {
            Self::Transformation(loaded) => loaded.pipeline.steps.get_mut(part).map(|step| &mut step.config),
            Self::Job(loaded) => loaded.job.entries.get_mut(part).map(|entry| &mut entry.config),
        };
        if let Some((config, text)) = config.zip(repointed.clone()) {
            config.insert(key.clone(), Value::String(text));
        }
    }
}

/// Sees to it that `file`, which is on its way to `target`, still finds the files that it runs.
pub fn keep_calls(file: &mut AnyFile, target: &Path, registry: &Arc<Registry>, settings: &Settings) -> Result<Calls> {
    let (mut kept, calls) = (Calls::default(), file.calls(registry));
    if calls.is_empty() {
        return Ok(kept);
    }
    let (old, new) = Foresight::of_move(file.heading(), target, registry, settings)?;
    for mut call in calls {
        let Ok([called]) = <[_; 1]>::try_from(old.files(&call.text)) else { continue };
        if !new.leads_to(&call.text, &called) {
            call.repointed = from_own_folder(target, &called).filter(|_| is_spelt_out(&call.text));
            file.repoint(&call);
            if call.repointed.is_none() {
                let (part, Call { part: name, text, .. }) = (file.heading().document.part(), call);
                kept.unconverted.push(format!("the {part} `{name}` runs {text}, which is not found from the new file"));
            }
        }
        kept.twins.push((called.clone(), called));
    }
    Ok(kept)
}

impl Foresight {
    fn files(&self, text: &str) -> Vec<PathBuf> {
        self.path(text).map(|named| self.candidates(&named)).unwrap_or_default()
    }

    fn leads_to(&self, text: &str, file: &Path) -> bool {
        self.files(text).iter().any(|found| real(found) == real(file))
    }

    /// How `caller` can name `file`, as much like `text` as may be.
    fn spelling(&self, text: &str, caller: &Path, file: &Path) -> Option<String> {
        let folder = &text[..text.rfind(['/', '\\']).map_or(0, |at| at + 1)];
        let beside = format!("{folder}{}", literal(file.file_name()?.to_str()?));
        let mut spellings = std::iter::once(beside).chain(from_own_folder(caller, file));
        spellings.find(|spelling| is_spelt_out(text) && self.leads_to(spelling, file))
    }
}

/// Whether no variable has a say in the name of the file, for which a run may give another value.
fn is_spelt_out(text: &str) -> bool {
    text.rsplit(['/', '\\']).take(1).flat_map(pieces).all(|piece| piece.name().is_none())
}

/// The way from `caller` to `file`, wherever the run starts.
pub fn from_own_folder(caller: &Path, file: &Path) -> Option<String> {
    let (folder, file) = (real(caller.parent()?), real(file));
    let mut above = folder.ancestors().take_while(|above| *above != "").enumerate();
    let (up, down) = above.find_map(|(up, shared)| Some((up, file.strip_prefix(shared).ok()?)))?;
    let down = literal(&down.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"));
    Some(format!("{OWN_FOLDER}/{}{down}", "../".repeat(up)))
}

/// Kettle's `xml` with the text of each `<filename>` that `calls` have replaced.
fn with_file_names(xml: &str, calls: &[Call]) -> String {
    let change = |piece: &str| {
        let (tag, content) = piece.strip_suffix('<')?.split_once('>')?;
        let text = unescape(content).ok().filter(|_| tag.eq_ignore_ascii_case("filename"))?;
        let new = calls.iter().find(|call| call.text == text)?.repointed.as_deref()?;
        Some(format!("{tag}>{}<", partial_escape(new)))
    };
    xml.split_inclusive('<').map(|piece| change(piece).unwrap_or_else(|| piece.to_owned())).collect()
}
