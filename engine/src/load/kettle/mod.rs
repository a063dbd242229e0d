//! Reads a Kettle transformation. Each step type maps its own settings; this maps all that is around them.

pub(crate) mod connections;
mod header;
mod hops;
mod logging;
mod partitions;

use std::collections::HashMap;
use std::path::Path;

use samovar_plugin_api::kettle::{Element, Mapped, Wiring, unsupported};
use samovar_plugin_api::{Error, MainInput, Result, Setting};
use serde_json::Value;

pub(crate) use self::header::{add_databases, header, point};
use self::hops::{Hop, Hops, Wired, connect};
use crate::model::{ErrorFields, ErrorOutput, LayoutCheck, NOT_CONVERTED, Pipeline, Step};
use crate::project::replacements::{Replacement, Replacements};
use crate::report::Problem;
use crate::{Registry, blank_secrets};

/// What becomes of a step or an entry that cannot be read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refused {
    /// It fails the file, or is left out if it would not run.
    Fails,
    /// It stays, with the cause under [`NOT_CONVERTED`].
    Marked,
}

/// The option that marks a step or an entry as refused.
pub(crate) fn mark(error: &Error) -> (String, Value) {
    (NOT_CONVERTED.to_owned(), blank_secrets(&error.to_string()).into())
}

/// The names of the steps. What refers to a step may spell it in other letter case, or may have outlived it.
struct StepNames<'a>(HashMap<String, &'a str>);

impl<'a> StepNames<'a> {
    fn of(root: &'a Element) -> Self {
        let names = || root.all("step").map(name_of);
        let folded = names().map(|name| (name.to_lowercase(), name));
        Self(folded.chain(names().map(|name| (name.to_owned(), name))).collect())
    }

    fn find(&self, name: &str) -> Option<&'a str> {
        self.0.get(name).or_else(|| self.0.get(&name.to_lowercase())).copied()
    }

    /// The step that the tag names, if there is one.
    fn at(&self, element: &Element, tag: &str) -> Option<&'a str> {
        self.find(element.text(tag)?)
    }

    fn hop(&self, element: &Element) -> Option<Hop<'a>> {
        let enabled = element.flag_or("enabled", true);
        Some(Hop { from: self.at(element, "from")?, to: self.at(element, "to")?, enabled })
    }

    /// Keeps the inputs and targets whose steps exist, as those spell themselves.
    fn settle(&self, wiring: Wiring) -> Wiring {
        let settle = |ends: Vec<(String, String)>| {
            ends.into_iter().filter_map(|(key, step)| Some((key, self.find(&step)?.to_owned()))).collect()
        };
        Wiring { inputs: settle(wiring.inputs), targets: settle(wiring.targets), ..wiring }
    }
}

/// The pipeline, and a note on each thing that it leaves out.
pub fn load(
    root: &Element,
    path: &Path,
    refused: Refused,
    registry: &Registry,
) -> Result<(Pipeline, Vec<String>), Vec<Problem>> {
    if root.tag != "transformation" {
        let error = Error::new(format!("this is no Kettle transformation or job: it starts with <{}>", root.tag));
        return Err(Problem::each(None, error).collect());
    }
    let whole = |error| Problem::each(None, error).collect::<Vec<_>>();
    let replacements = Replacements::of(path).map_err(whole)?;
    replacements.check_names("step", root.all("step").map(name_of).collect::<Vec<_>>().into_iter()).map_err(whole)?;
    let names = StepNames::of(root);
    let hops: Vec<Hop> = root.all("order/hop").filter_map(|hop| names.hop(hop)).collect();
    let mut touching: HashMap<&str, Hops> = root.all("step").map(|step| (name_of(step), Hops::default())).collect();
    for hop in &hops {
        let outgoing = &mut touching.entry(hop.from).or_default().outgoing;
        if !outgoing.iter().any(|known| known.to == hop.to && known.enabled == hop.enabled) {
            outgoing.push(hop);
            touching.entry(hop.to).or_default().incoming.push(hop);
        }
    }
    let handlers = root.all("step_error_handling/error").filter(|handler| handler.flag("is_enabled"));
    let handlers: HashMap<&str, &Element> =
        handlers.filter_map(|to| Some((names.at(to, "source_step")?, to))).collect();

    let header = header(root, root.child("info").unwrap_or(&Element::default()));
    let mut pipeline = Pipeline { header, layout_check: LayoutCheck::OnArrival, ..Pipeline::default() };
    let (mut problems, mut left_out, mut wired) = (Vec::new(), Vec::new(), HashMap::new());
    for element in root.all("step") {
        let name = name_of(element);
        let mut hops = touching[name].incoming.iter().chain(&touching[name].outgoing).peekable();
        let stands_alone = hops.peek().is_none();
        let runs = if stands_alone { element.flag("GUI/draw") } else { hops.any(|hop| hop.enabled) };
        // A step that was put on the canvas and never set up gets no rows, and harms no run.
        let is_needed = || runs && !(stands_alone && needs_rows(element, registry));
        let handler = handlers.get(name).copied();
        let mapped = match pipeline.steps.contains_key(name) {
            true => Err(Error::new("two steps have this name")),
            false => map_step(element, root, handler, &names, &replacements, registry).or_else(|error| match refused {
                Refused::Fails => Err(error),
                Refused::Marked => {
                    let (step, wired) = stand_in(element, handler, &names, &error);
                    Ok((Step { disabled: !is_needed(), ..step }, wired))
                }
            }),
        };
        match mapped {
            Ok((step, wiring)) => {
                pipeline.steps.insert(name.to_owned(), Step { disabled: step.disabled || !runs, ..step });
                pipeline.header.canvas.extend(point(element, "GUI/xloc", "GUI/yloc").map(|at| (name.to_owned(), at)));
                wired.insert(name, wiring);
            }
            Err(error) if is_needed() => {
                let step_type = registry.step_for(element);
                let library = step_type.and_then(|to| registry.library(&to.descriptor().name)).map(Into::into);
                let named = |problem| Problem { library: library.clone(), ..problem };
                problems.extend(Problem::each(Some(name), error).map(named))
            }
            Err(error) => left_out.push(format!("the step `{name}`, which does not run: {error}")),
        }
    }
    if problems.is_empty() {
        for name in pipeline.steps.keys().cloned().collect::<Vec<_>>() {
            let Err(error) = connect(&mut pipeline, &name, &touching[name.as_str()], &wired, registry) else {
                continue;
            };
            match refused {
                Refused::Fails => problems.extend(Problem::each(Some(&name), error)),
                Refused::Marked => pipeline.steps[&name].config.extend([mark(&error)]),
            }
        }
    }
    match add_databases(&mut pipeline.header, root, path, &replacements) {
        Ok(notes) => left_out.extend(notes),
        Err(error) => problems.extend(whole(error)),
    }
    if problems.is_empty() { Ok((pipeline, left_out)) } else { Err(problems) }
}

pub(crate) fn name_of(element: &Element) -> &str {
    element.text("name").unwrap_or_default()
}

fn needs_rows(step: &Element, registry: &Registry) -> bool {
    registry.step_for(step).is_some_and(|step_type| step_type.descriptor().main_input == MainInput::Required)
}

fn map_step<'a>(
    element: &Element,
    root: &Element,
    handler: Option<&Element>,
    names: &StepNames<'a>,
    replacements: &Replacements,
    registry: &Registry,
) -> Result<(Step, Wired<'a>)> {
    let describe = |name: &str| registry.step(name).and_then(|to| Ok((to.schema()?, to.descriptor().inputs.clone())));
    let (step_type, mapped) = match replacements.get(name_of(element), describe).transpose()? {
        Some(Replacement { type_name, config, wiring }) => {
            (registry.step(&type_name)?, Mapped { config: config.into(), wiring })
        }
        None => {
            let step_type = registry.step_for(element).ok_or_else(|| no_such_type("step", element))?;
            (step_type, step_type.map_kettle(element)?)
        }
    };
    let partitioning = partitions::of(element, root)?;
    let copies = partitioning.as_ref().map(|to| Setting::Value(to.count)).or_else(|| element.setting("copies"));
    if element.text("custom_distribution").is_some() {
        return Err(unsupported("custom_distribution"));
    }
    let descriptor = step_type.descriptor();
    let step = Step {
        step_type: descriptor.name.clone(),
        description: element.optional("description"),
        copies: copies.filter(|copies| *copies != Setting::Value(1)),
        config: if let Value::Object(config) = mapped.config { config } else { Default::default() },
        errors: handler.map(error_output),
        ..Step::default()
    };
    let error_target = handler.and_then(|handler| names.at(handler, "target_step"));
    let distributes = element.flag_or("distribute", true);
    let wiring = names.settle(mapped.wiring);
    Ok((step, Wired { wiring, main_input: descriptor.main_input, error_target, distributes, partitioning }))
}

/// `part` is `step` or `entry`.
pub(crate) fn no_such_type(part: &str, element: &Element) -> Error {
    let id = element.text("type").unwrap_or_default();
    Error::new(format!("the Kettle {part} type `{id}` is not supported")).with_help(format!(
        "put a script or another {part} in its place, under `[replace]` in samovar.toml, or add a plugin"
    ))
}

/// What keeps the place and the hops of a step that was refused.
fn stand_in<'a>(
    element: &Element,
    handler: Option<&Element>,
    names: &StepNames<'a>,
    cause: &Error,
) -> (Step, Wired<'a>) {
    let step = Step {
        step_type: element.optional("type").unwrap_or_default(),
        description: element.optional("description"),
        config: [mark(cause)].into_iter().collect(),
        ..Step::default()
    };
    let error_target = handler.and_then(|handler| names.at(handler, "target_step"));
    let (wiring, main_input) = (Wiring::default(), MainInput::Optional);
    (step, Wired { wiring, main_input, error_target, distributes: false, partitioning: None })
}

fn error_output(handler: &Element) -> ErrorOutput {
    // Kettle has no limit where the number is 0 or below.
    let limit = |tag| handler.setting(tag).filter(|_| !matches!(handler.number::<i64>(tag), Ok(Some(..=0))));
    let max_percent = limit("max_pct_errors");
    ErrorOutput {
        add: Some(ErrorFields {
            count: handler.optional("nr_valuename"),
            message: handler.optional("descriptions_valuename"),
            field: handler.optional("fields_valuename"),
            code: handler.optional("codes_valuename"),
            ..ErrorFields::default()
        }),
        max: limit("max_errors"),
        min_rows: max_percent.is_some().then(|| limit("min_pct_rows").unwrap_or_default()),
        max_percent,
    }
}
