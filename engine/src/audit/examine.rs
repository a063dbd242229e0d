//! Loads and plans one file, with no database and no data.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use samovar_plugin_api::job::ChildKind;
use samovar_plugin_api::kettle::{Element, Review};
use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use super::needs::{self, Variables};
use super::{Audited, Finding, Weight};
use crate::host::{ONLY_A_RUN, is_java_only};
use crate::job::rests_on_a_variable;
use crate::load::kettle::{Refused, name_of};
use crate::load::parts::PartMut;
use crate::load::{read, xml};
use crate::model::{NOT_CONVERTED, Scalar};
use crate::project::replacements::Replacements;
use crate::references::{Foresight, is_template};
use crate::schema::Schema;
use crate::{AnyFile, Loaded, Problem, Reach, Registry, Settings, Survey};

/// Where the drives of Windows are taken to be, so that planning gets past them.
const NOWHERE: &str = "/nonexistent";

pub struct Examined {
    file: Audited,
    /// The variables that it sets for other files.
    pub sets: Vec<String>,
    /// Those that it uses and that have no value so far.
    awaited: Variables,
}

/// A step or an entry that runs.
pub struct Part {
    pub name: String,
    type_name: String,
    pub options: Value,
    pub schema: Arc<Schema>,
}

pub fn examine(path: &Path, registry: &Arc<Registry>, settings: Settings) -> Examined {
    let is_job = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("kjb"));
    let kind = if is_job { ChildKind::Job } else { ChildKind::Transformation };
    let file = Audited { path: path.to_owned(), kind, findings: Vec::new(), calls: Vec::new() };
    let mut examined = Examined { file, sets: Vec::new(), awaited: Variables::default() };
    let reach = Some(Reach::new(Arc::default(), Vec::new(), false));
    let settings = Settings { offline: true, expects_any_caller: true, reach, log: None, ..settings };
    if let Err(error) = crate::run::guarded(|| examined.look(registry, settings)) {
        examined.block(None, None, &error);
    }
    examined
}

impl Examined {
    fn look(&mut self, registry: &Arc<Registry>, settings: Settings) -> Result<()> {
        let path = self.file.path.clone();
        let root = xml::parse(&read(&path)?)?;
        let elements: HashMap<&str, &Element> =
            root.all("step").chain(root.all("entries/entry")).map(|it| (name_of(it), it)).collect();
        let blame = |this: &mut Self, Problem { step, error, .. }: &Problem| {
            this.block(step.as_deref(), step.as_deref().and_then(|name| elements.get(name)?.text("type")), error);
        };
        let mut file = match AnyFile::from_kettle(&path, &root, Refused::Fails, registry) {
            Ok(file) => file,
            Err(report) => {
                report.problems.iter().for_each(|problem| blame(self, problem));
                // What else it needs is worth knowing all the same.
                let Ok(file) = AnyFile::from_kettle(&path, &root, Refused::Marked, registry) else { return Ok(()) };
                file
            }
        };
        self.file.kind = file.heading().document.kind;
        // A parameter with an empty default waits for its value.
        let declared: Vec<String> = file.heading().header.params.keys().cloned().collect();
        file.header_mut().params.retain(|_, param| param.default() != Some(&Scalar::Text(String::new())));
        let (mut parts, foresight) =
            (parts(&mut file, registry), Foresight::new(file.heading(), registry, settings.clone())?);
        self.add_needs(&file, &mut parts, &foresight, &declared);
        let notes = file.left_out().iter().filter(|note| note.starts_with("the log table"));
        self.file.findings.extend(notes.map(|note| Finding::new(Weight::Difference, None, format!("it has {note}"))));

        let problems = match &file {
            AnyFile::Transformation(loaded) => self.plan(loaded, &elements, registry, settings)?,
            AnyFile::Job(_) => {
                let check = |part: &Part| {
                    let checked = registry.entry(&part.type_name).ok()?.check(&part.options);
                    Some(Problem::each(Some(&part.name), checked.err()?).collect::<Vec<_>>())
                };
                parts.iter().filter_map(check).flatten().collect()
            }
        };
        problems.iter().filter(|problem| !is_excused(problem)).for_each(|problem| blame(self, problem));
        Ok(())
    }

    fn add_needs(&mut self, file: &AnyFile, parts: &mut [Part], foresight: &Foresight, declared: &[String]) {
        let header = file.heading().header;
        self.file.findings.extend(needs::windows_paths(header, parts, foresight));
        self.awaited = needs::variables(header, parts, foresight, declared);
        self.sets = needs::set_variables(parts);
        self.sets.extend(declared.iter().filter(|_| self.file.kind == ChildKind::Job).cloned());
        for (part, error) in needs::connections(header, parts, foresight) {
            match is_java_only(&error) {
                true => self.block(part.as_deref(), None, &needs::without_name(&error)),
                false => self.file.findings.push(needs::of_connection(part.as_deref(), &error)),
            }
        }
        for Part { name, options, schema, .. } in parts {
            let injects = is_template(schema);
            schema.visit_texts(&["pipeline"], options, &mut |text| {
                let Some(named) = foresight.path(text).ok().filter(|_| foresight.awaited(text).is_none()) else {
                    return;
                };
                let found = foresight.candidates(&named);
                if found.is_empty() {
                    let help = "if it is elsewhere on this machine, say where with `--map-path 'FROM=TO'`";
                    let finding = Finding::new(Weight::Need, Some(name), "it runs a file that is not there");
                    self.file.findings.push(finding.with_detail(&*text).with_help(help));
                }
                self.file.calls.extend(found.into_iter().map(|called| (name.clone(), called, injects)));
            });
        }
    }

    fn plan(
        &mut self,
        loaded: &Loaded,
        elements: &HashMap<&str, &Element>,
        registry: &Arc<Registry>,
        mut settings: Settings,
    ) -> Result<Vec<Problem>> {
        let paths = &mut Arc::make_mut(&mut settings.environment).paths;
        ('a'..='z').try_for_each(|drive| paths.add(&format!("{drive}:"), NOWHERE.into()))?;
        let survey = self.file.is_supported().then(|| Survey::new(loaded, &[], None, registry, settings));
        let survey = survey.transpose().map_err(|report| report.into_error())?;
        let mut problems = survey.as_ref().map(|survey| survey.report().problems).unwrap_or_default();
        let replacements = Replacements::of(&self.file.path)?;
        for (name, step) in
            loaded.pipeline.steps.iter().filter(|(_, step)| !step.disabled && !step.config.contains_key(NOT_CONVERTED))
        {
            let Some(element) = elements.get(name.as_str()).filter(|_| !replacements.has(name)) else { continue };
            let Review { differences, refusals } = registry.step(&step.step_type)?.review(element)?;
            self.file.findings.extend(differences.into_iter().map(|text| {
                let (cause, detail) = text.split_once(": ").unwrap_or((&text, ""));
                Finding::new(Weight::Difference, Some(name), cause).with_detail(detail)
            }));
            if survey.as_ref().is_none_or(|survey| survey.awaits(name)) {
                problems.extend(refusals.into_iter().flat_map(|error| Problem::each(Some(name), error)));
            }
        }
        Ok(problems)
    }

    /// `id` is the Kettle type of the `part`.
    fn block(&mut self, part: Option<&str>, id: Option<&str>, error: &Error) {
        let message = crate::blank_secrets(&error.message);
        let cause = id
            .filter(|id| !message.contains(&format!("`{id}`")))
            .map_or(message.to_string(), |id| format!("{id}: {message}"));
        let line =
            error.excerpt.as_ref().and_then(|at| Some(at.source.get(..at.span.start)?.matches('\n').count() + 1));
        let (field, value) =
            (error.field.iter().map(|name| format!("field `{name}`")), error.value.iter().map(|it| format!("{it:?}")));
        let detail = field.chain(value).chain(line.map(|line| format!("line {line}"))).collect::<Vec<_>>().join(", ");
        let usual = match part {
            Some(_) => "change it in Spoon, or put another in its place, under `[replace]` in samovar.toml",
            None => "mend the file in Spoon",
        };
        // A suggestion for one field does not hold for the others of its group.
        let help = error.help.as_deref().filter(|_| error.field.is_none()).unwrap_or(usual);
        let finding = Finding::new(Weight::Blocker, part, cause).with_help(help).with_detail(detail);
        if !self.file.findings.contains(&finding) {
            self.file.findings.push(finding);
        }
    }

    /// `set` has the variables that any file of the project sets.
    pub fn finish(mut self, set: &HashSet<String>) -> Audited {
        for (name, part) in self.awaited.into_iter().filter(|(name, _)| !set.contains(name)) {
            let finding = Finding::new(Weight::Need, part.as_deref(), format!("the variable `{name}` has no value"));
            self.file.findings.push(finding.with_help("give it with `-p`, in samovar.toml or in kettle.properties"));
        }
        self.file
    }
}

/// Whether it comes of something that is told as a need, or that only a run has.
fn is_excused(Problem { error, inside, .. }: &Problem) -> bool {
    let is_of_connection = error.key.as_ref().is_some_and(|key| key.starts_with("connection"))
        || error.message.starts_with("connection `");
    let is_of_windows = error.value.as_deref().is_some_and(samovar_toolkit::paths::is_of_windows);
    error.unanswered
        || error.message.starts_with(ONLY_A_RUN)
        || inside.is_some()
        || is_of_connection
        || is_of_windows
        || rests_on_a_variable(error)
}

fn parts(file: &mut AnyFile, registry: &Registry) -> Vec<Part> {
    let running = file.parts_mut().into_iter().filter(|part| part.runs && !part.options.contains_key(NOT_CONVERTED));
    let part = |part: PartMut| Part {
        name: part.name.to_owned(),
        type_name: part.type_name.to_owned(),
        schema: part.schema(registry),
        options: part.options.clone().into(),
    };
    running.map(part).collect()
}
