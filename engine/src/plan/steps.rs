//! Plans each step against the fields of its inputs.

use std::collections::HashSet;
use std::sync::Arc;

use samovar_plugin_api::mapping::Role;
use samovar_plugin_api::{Error, Host, Input, Kind, LogLevel, MAIN, MainInput, Outline, Plan, Planner, Result};
use serde_json::Value;

use super::StepSummary;
use super::draft::Context;
use super::error_output::PlannedErrors;
use super::inlining::{File, Place};
use super::links::{Link, Links, name_of};
use crate::Registry;
use crate::host::{StepHost, Uses};
use crate::model::{ERRORS, LayoutCheck, NOTHING, Pipeline, Step};
use crate::run::guarded;
use crate::stream::Stream;
use crate::testing::Real;

const MAX_COPIES: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputId {
    Rows(usize),
    Errors,
    Nothing,
}

/// A hop from a step that was planned.
#[derive(Clone)]
pub struct Hop {
    /// Its position among the receiver's links.
    pub link: usize,
    pub input: usize,
    pub from: usize,
    pub output: OutputId,
    /// The error for when a row arrives, if its fields do not fit the input's.
    pub clash: Option<Error>,
    /// The position of the field whose value picks the receiver's copy.
    pub partition_by: Option<usize>,
}

pub struct PlannedStep {
    /// Its position in the pipeline.
    pub index: usize,
    pub name: String,
    pub step_type: String,
    pub from_library: bool,
    /// The identities of those that it named while it was planned.
    pub databases: HashSet<String>,
    pub hops: Vec<Hop>,
    pub inputs: Vec<Stream>,
    pub copies: Vec<(Plan, Arc<StepHost>)>,
    pub outputs: Vec<Stream>,
    pub errors: PlannedErrors,
    /// No row can reach it, so its input fields say nothing.
    pub starved: bool,
}

impl PlannedStep {
    pub fn outline(&self) -> &Outline {
        &self.copies[0].0.outline
    }

    pub fn summary(&self) -> StepSummary {
        StepSummary {
            name: self.name.clone(),
            step_type: self.step_type.clone(),
            fields: self.outputs[0].fields(),
            remarks: self.outline().remarks.clone(),
        }
    }

    pub fn output(&self, link: &Link) -> Result<OutputId> {
        let Some(name) = link.output.as_deref() else { return Ok(OutputId::Rows(0)) };
        let named = self.outline().outputs.iter().map(|output| output.name.as_str());
        match (named.clone().position(|known| known == name), name) {
            (Some(number), _) => Ok(OutputId::Rows(number)),
            (None, ERRORS) => Ok(OutputId::Errors),
            (None, NOTHING) => Ok(OutputId::Nothing),
            (None, _) => {
                let error = Error::new(format!("the step `{}` has no output `{name}`", self.name)).with_key(&link.key);
                Err(error.suggesting(name, "outputs", named.filter(|name| !name.is_empty()).chain([ERRORS])))
            }
        }
    }

    pub fn stream(&self, output: OutputId) -> &Stream {
        match output {
            OutputId::Rows(number) => &self.outputs[number],
            OutputId::Errors => &self.errors.stream,
            OutputId::Nothing => &self.outputs[0],
        }
    }
}

pub fn role_of(step: &Step, registry: &Registry) -> Role {
    registry.step(&step.step_type).map(|step_type| step_type.descriptor().role).unwrap_or_default()
}

pub fn copies_of(step: &Step, settings: &Planner) -> Result<usize> {
    match step.copies.as_ref().map_or(Ok(1), |copies| settings.value("copies", copies))? {
        count @ 1..=MAX_COPIES => Ok(count),
        count => Err(Error::new(format!("a step has 1 to {MAX_COPIES} copies")).with_value(count).with_key("copies")),
    }
}

/// The planning of one step.
pub struct Planning<'a> {
    pipeline: &'a Pipeline,
    registry: &'a Registry,
    file: &'a File,
    place: &'a Place,
    index: usize,
    name: &'a str,
    links: &'a Links,
    into: &'a [Link],
    /// Those of `into` whose senders were planned, with their positions.
    senders: Vec<(usize, &'a Link, &'a PlannedStep)>,
}

impl<'a> Planning<'a> {
    pub fn new(context: &Context<'a>, index: usize, senders: Vec<(usize, &'a Link, &'a PlannedStep)>) -> Self {
        let Context { pipeline, links, files, registry, .. } = *context;
        let (file, place) = (files.of(index), &files.places[index]);
        Self {
            pipeline,
            registry,
            file,
            place,
            index,
            name: name_of(pipeline, index),
            links,
            into: &links.into[index],
            senders,
        }
    }

    pub fn is_starved(&self) -> bool {
        let Ok(step_type) = self.registry.step(&self.pipeline.steps[self.index].step_type) else { return false };
        let descriptor = step_type.descriptor();
        let is_main = |link: &Link| link.input == MAIN || link.input > descriptor.inputs.len();
        let needs_rows = match descriptor.role {
            Role::Mapping => self.place.unknown.is_none(),
            Role::InputPort => !self.into.is_empty(),
            _ => matches!(descriptor.main_input, MainInput::Required | MainInput::Separate),
        };
        needs_rows && self.senders.iter().all(|(_, link, sender)| sender.starved || !is_main(link))
    }

    pub fn plan(&self, starved: bool, uses: &mut Uses) -> Result<PlannedStep> {
        self.place.unknown.clone().map_or(Ok(()), Err)?;
        let (step, resources) = (&self.pipeline.steps[self.index], &self.file.resources);
        let host = StepHost::new(resources, self.name, (0, 1));
        let step_type = self.registry.step(&step.step_type)?;
        let named = &step_type.descriptor().inputs;
        let count = self.into.iter().map(|link| link.input).fold(named.len(), usize::max) + 1;
        let mut hops = Vec::new();
        let inputs = (0..count).map(|input| self.input(input, &mut hops, &host)).collect::<Result<Vec<_>>>()?;
        let (inputs, shown): (Vec<Stream>, Vec<Input>) = inputs.into_iter().unzip();
        let mut config = step.config.clone();
        config.retain(|key, _| !named.contains(key));
        let config = Value::Object(config);

        super::masks::refuse_slips(&config)?;
        let settings = Planner::new(Vec::new(), host.clone());
        let doubles = resources.settings.doubles.as_deref();
        let has_double = doubles.is_some_and(|doubles| doubles.has_rows_for(self.name));
        let count = if has_double { 1 } else { host.planning(uses, || copies_of(step, &settings))? };
        let copies = (0..count).map(|copy| {
            let host = StepHost::new(resources, self.name, (copy, count));
            let mut plan = host.planning(uses, || {
                host.note(|asked| (asked.config, asked.inputs) = (config.clone(), shown.clone()));
                guarded(|| step_type.plan(&config, shown.clone(), host.clone()))
            });
            if let Some(doubles) = doubles {
                let (name, category, input) = (self.name, step_type.descriptor().category, &shown[MAIN].fields);
                let (uses_database, outputs) = (!uses.databases.is_empty(), self.outputs_taken());
                plan = doubles.plan(Real { name, category, input, plan, uses_database, outputs });
            }
            let mut plan = plan?;
            if let Some((main, port)) = plan.outline.outputs.first_mut().zip(self.place.output.as_ref()) {
                main.name.clone_from(port);
            }
            Ok((plan, host))
        });
        let copies = copies.collect::<Result<Vec<_>>>()?;

        let outline = &copies[0].0.outline;
        let exists = |input: usize, field: usize| inputs.get(input).is_some_and(|input| field < input.0.len());
        let differs = |(plan, _): &(Plan, _)| {
            (plan.outline.kind, &plan.outline.outputs, &plan.outline.reads)
                != (outline.kind, &outline.outputs, &outline.reads)
        };
        if outline.outputs.is_empty() || !outline.reads.iter().all(|read| exists(read.input, read.field)) {
            return Err(Error::new("the step's plan has no output, or reads a field that does not exist"));
        } else if copies.iter().any(differs) {
            return Err(Error::new("the copies of the step do not have the same fields"));
        } else if outline.runs_first && step.after.is_some() && step_type.descriptor().main_input != MainInput::None {
            let error = Error::new("the step runs before all others, so it cannot wait for any").with_key("after");
            return Err(error.with_help("an `execute-sql` waits with `when = \"afterwards\"`"));
        }
        let outputs = outline.outputs.iter().map(|output| Stream::of_output(&output.layout, &inputs, &outline.reads));
        let outputs = outputs.collect::<Result<Vec<_>>>()?;
        let rejected = if matches!(outline.kind, Kind::Source | Kind::Merging) { &outputs[0] } else { &inputs[MAIN] };
        let errors = step.errors.clone().unwrap_or_default();
        let errors = host.planning(uses, || PlannedErrors::new(&errors, rejected, &settings))?;
        let (index, name, step_type) = (self.index, self.name.to_owned(), step.step_type.clone());
        let from_library = self.registry.library(&step_type).is_some();
        let databases = uses.databases.clone();
        Ok(PlannedStep {
            index,
            name,
            step_type,
            from_library,
            databases,
            hops,
            inputs,
            copies,
            outputs,
            errors,
            starved,
        })
    }

    /// The names of the step's own outputs that hops take.
    fn outputs_taken(&self) -> Vec<&str> {
        let hops = self.links.out_of[self.index].iter().map(|(to, link)| &self.links.into[*to][*link]);
        hops.filter_map(|hop| hop.output.as_deref()).filter(|name| ![ERRORS, NOTHING].contains(name)).collect()
    }

    /// The stream of one input, from all the hops that meet in it, which are added to `hops`.
    fn input(&self, input: usize, hops: &mut Vec<Hop>, host: &StepHost) -> Result<(Stream, Input)> {
        let mut meeting = Vec::new();
        for (number, link, sender) in self.senders.iter().filter(|(_, link, _)| link.input == input) {
            let hop = Hop {
                link: *number,
                input,
                from: link.from,
                output: sender.output(link)?,
                clash: None,
                partition_by: None,
            };
            let mut stream = sender.stream(hop.output).clone();
            let warn = |warning: &str| host.log(LogLevel::Warning, warning);
            link.renames.iter().try_for_each(|renaming| renaming.apply(&mut stream, &sender.name, &warn))?;
            meeting.push((hop, *sender, stream));
        }
        let carries_rows =
            |(hop, sender, _): &&(Hop, &PlannedStep, _)| !sender.starved && hop.output != OutputId::Nothing;
        let leader = meeting.iter().find(carries_rows).or(meeting.first());
        let (first, mut stream) = leader.map(|(_, to, stream)| (&*to.name, stream.clone())).unwrap_or_default();
        for (mut hop, sender, theirs) in meeting {
            match stream.clash(&theirs) {
                None => {
                    stream.meet(&theirs);
                    let name = self.pipeline.steps[self.index].partition_by.as_ref().filter(|_| !sender.starved);
                    let field = name.map(|name| stream.fields().find(name)).transpose();
                    hop.partition_by = field.map_err(|error| error.with_key("partition-by"))?;
                }
                Some(clash) => {
                    let error = Error::new(format!("the rows of `{first}` and `{}` differ: {clash}", sender.name));
                    let error = error.with_key("from").with_help("give both the same fields with a `select-values`");
                    if self.file.loaded.pipeline.layout_check == LayoutCheck::Planning {
                        return Err(error);
                    }
                    hop.clash = Some(error);
                }
            }
            hops.push(hop);
        }
        let feeders = self.into.iter().filter(|link| link.input == input);
        let shown = stream.as_input(feeders.map(|link| name_of(self.pipeline, link.from).into()).collect());
        Ok((stream, shown))
    }
}
