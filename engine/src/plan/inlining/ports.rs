//! Moves the hops of a mapping's step to the ports of its file.
//!
//! Hops into the step go to the input ports. The step itself then reads from its main output port, and a twin of it,
//! named `mapping.port`, from each other one.

use std::ops::Range;

use samovar_plugin_api::mapping::{Call, Inlet, Role};
use samovar_plugin_api::{Error, Host, LogLevel, MAIN, Result};

use super::{Inliner, Place, Renaming};
use crate::host::StepHost;
use crate::model::{ERRORS, NOTHING, Step};
use crate::plan::links::{Link, link, name_of};

/// The ports of one sort in one file.
struct Ports {
    /// Each with its name in the file, and its position in the pipeline.
    steps: Vec<(String, usize)>,
    sort: &'static str,
    file: String,
}

impl Ports {
    fn find(&self, name: Option<&str>) -> Result<usize> {
        let Self { steps, sort, file } = self;
        let names = || steps.iter().map(|(name, _)| name.as_str());
        let found = match (name, &steps[..]) {
            (Some(name), _) => named(names(), name).ok_or_else(|| {
                Error::new(format!("{file} has no {sort} `{name}`")).suggesting(name, &format!("{sort}s"), names())
            }),
            (None, [_]) => Ok(0),
            (None, []) => Err(Error::new(format!("{file} has no {sort} for rows"))),
            (None, _) => {
                let all = names().collect::<Vec<_>>().join("`, `");
                let error = Error::new(format!("{file} has several {sort}s: `{all}`"));
                Err(error.with_help(format!("say in `{sort}s` which is meant")))
            }
        };
        found.map_err(|error| error.with_key(format!("{sort}s")))
    }
}

/// As in Kettle, other letter case will do where nothing has the exact name.
fn named<'a>(mut names: impl Iterator<Item = &'a str> + Clone, name: &str) -> Option<usize> {
    let exact = names.clone().position(|known| known == name);
    exact.or_else(|| names.position(|known| known.to_lowercase() == name.to_lowercase()))
}

impl Inliner<'_> {
    /// `own` are the steps of the mapping's file.
    pub(super) fn connect(&mut self, mapping: usize, call: &Call, own: Range<usize>) -> Result<()> {
        let inputs = self.ports(own.clone(), Role::InputPort, mapping);
        let outputs = self.ports(own, Role::OutputPort, mapping);
        let (feeds, exits) = Error::both(self.feeds(mapping, call, &inputs), exits(call, &outputs))?;
        self.feed(mapping, feeds);
        for (_, port) in inputs.steps.iter().filter(|(_, port)| self.whole.links.into[*port].is_empty()) {
            let host = StepHost::new(&self.whole.files.of(*port).resources, self.name(*port), (0, 1));
            host.log(LogLevel::Warning, "no step feeds this input, so it gives no rows");
        }
        self.drain(mapping, &outputs, exits);
        Ok(())
    }

    fn ports(&self, own: Range<usize>, role: Role, mapping: usize) -> Ports {
        let file = self.whole.files.all.iter().rfind(|file| file.caller == Some(mapping)).expect("it was just added");
        let port = |step| (name_of(&file.loaded.pipeline, step - file.first).to_owned(), step);
        Ports {
            steps: own.filter(|step| self.has_role(*step, role)).map(port).collect(),
            sort: if role == Role::InputPort { "input" } else { "output" },
            file: file.loaded.document.path.display().to_string(),
        }
    }

    /// Each hop into a port: the port, the link, and which of the step's own links it was.
    fn feeds(&self, mapping: usize, call: &Call, ports: &Ports) -> Result<Vec<(usize, Link, Option<usize>)>> {
        let (file, hops) = (self.whole.files.of(mapping), &self.whole.links.into[mapping]);
        let local = &file.loaded.pipeline;
        let mut feeds = Vec::new();
        let feed = |inlet: &Inlet, hop: &Link, number| {
            let renames = vec![Renaming::In(inlet.renames.clone())];
            let port = ports.steps[ports.find(inlet.port.as_deref())?].1;
            Ok::<_, Error>((port, Link { input: MAIN, renames, ..hop.clone() }, number))
        };
        for (inlet, from) in call.inputs.iter().filter_map(|inlet| Some((inlet, inlet.from.as_deref()?))) {
            let step =
                named(local.steps.keys().map(String::as_str), from).filter(|_| local.output_named(from).is_none());
            let mut wanted = link(local, MAIN, "inputs", step.map_or(from, |step| name_of(local, step)))?;
            wanted.from += file.first;
            // The bare name of a step also stands for the outputs of it that `from` lists.
            let is_meant = |hop: &Link| {
                let (from, output) = self.as_written(hop);
                from == wanted.from && (wanted.output.is_none() || wanted.output.as_deref() == output)
            };
            let before = feeds.len();
            for (number, hop) in hops.iter().enumerate().filter(|(_, hop)| is_meant(hop)) {
                feeds.push(feed(inlet, hop, Some(number))?);
            }
            if feeds.len() == before {
                feeds.push(feed(inlet, &self.redirected(wanted)?, None)?);
            }
        }
        let rest: Vec<usize> = (0..hops.len()).filter(|hop| !feeds.iter().any(|feed| feed.2 == Some(*hop))).collect();
        let (plain, mut open) = (Inlet::default(), Vec::from_iter(call.inputs.iter().filter(|to| to.from.is_none())));
        if open.is_empty() {
            open.push(&plain);
        }
        for (inlet, number) in open.into_iter().flat_map(|inlet| rest.iter().map(move |number| (inlet, *number))) {
            feeds.push(feed(inlet, &hops[number], Some(number)).map_err(|error| match ports.steps.is_empty() {
                true => error.with_key("from").with_help("to start it once another step has finished, write `after`"),
                false => error,
            })?);
        }
        Ok(feeds)
    }

    /// The step and the output that a link named before any mapping was inlined.
    fn as_written<'a>(&'a self, link: &'a Link) -> (usize, Option<&'a str>) {
        let files = &self.whole.files;
        (files.as_written(link.from), link.output.as_deref().or(files.places[link.from].output.as_deref()))
    }

    /// The link from the twin that gives its output, if it names a mapping that has been inlined.
    fn redirected(&self, link: Link) -> Result<Link> {
        let places = &self.whole.files.places;
        let Some(name) = link.output.as_deref() else { return Ok(link) };
        let twins = self.whole.files.twins(link.from);
        let outputs: Vec<_> = twins.filter_map(|step| Some((places[step].output.as_deref()?, step))).collect();
        match named(outputs.iter().map(|(name, _)| *name), name) {
            Some(number) => Ok(Link { from: outputs[number].1, output: None, ..link }),
            None if [ERRORS, NOTHING].contains(&name) || outputs.is_empty() => Ok(link),
            None => {
                let error = Error::new(format!("the step `{}` has no output `{name}`", self.name(link.from)));
                Err(error.suggesting(name, "outputs", outputs.iter().map(|(name, _)| *name)).with_key(&link.key))
            }
        }
    }

    /// A sender deals its rows to the ports in the turn that the mapping's step had.
    fn feed(&mut self, mapping: usize, feeds: Vec<(usize, Link, Option<usize>)>) {
        let hops = std::mem::take(&mut self.whole.links.into[mapping]);
        for (port, link, number) in feeds {
            let (from, hop) = (link.from, self.attach(link, port));
            let out_of = &mut self.whole.links.out_of[from];
            let turn = out_of.iter().position(|known| Some(*known) == number.map(|number| (mapping, number)));
            out_of.insert(turn.unwrap_or(out_of.len()), hop);
        }
        hops.iter().for_each(|hop| self.whole.links.out_of[hop.from].retain(|(to, _)| *to != mapping));
    }

    fn drain(&mut self, mapping: usize, ports: &Ports, exits: Vec<(usize, Vec<Renaming>)>) {
        let first_twin = self.whole.pipeline.steps.len();
        for (number, (port, renames)) in exits.into_iter().enumerate() {
            let ((name, port), mut exit) = (&ports.steps[port], mapping);
            if number > 0 {
                let Place { file, step, .. } = self.whole.files.places[mapping];
                let twin = Step { copies: None, ..self.whole.pipeline.steps[mapping].clone() };
                let place = Place { file, step, ..Place::default() };
                exit = self.add_step(format!("{}.{name}", self.name(mapping)), twin, place);
                self.whole.links.add_step();
            }
            self.whole.files.places[exit].output = Some(name.clone());
            let hop = self.attach(Link { input: MAIN, from: *port, output: None, key: String::new(), renames }, exit);
            self.whole.links.out_of[*port].push(hop);
        }
        self.whole.files.places[mapping].members = first_twin..self.whole.pipeline.steps.len();
        for (to, number) in std::mem::take(&mut self.whole.links.out_of[mapping]) {
            match self.redirected(self.whole.links.into[to][number].clone()) {
                Ok(link) => self.whole.links.into[to][number] = link,
                Err(error) => self.fail(to, error),
            }
            let from = self.whole.links.into[to][number].from;
            self.whole.links.out_of[from].push((to, number));
        }
    }
}

/// Each of the output `ports` by its number, the main one first, with what becomes of the names of its fields.
fn exits(call: &Call, ports: &Ports) -> Result<Vec<(usize, Vec<Renaming>)>> {
    let undone = call.inputs.iter().filter(|inlet| inlet.rename_back).flat_map(|inlet| &inlet.renames);
    let back = Renaming::Back(undone.map(|(outside, inside)| (inside.clone(), outside.clone())).collect());
    let mut exits: Vec<(usize, Vec<Renaming>)> = Vec::new();
    for outlet in &call.outputs {
        let port = ports.find(outlet.port.as_deref())?;
        if exits.iter().any(|(known, _)| *known == port) {
            return Err(Error::new(format!("the output `{}` is listed twice", ports.steps[port].0)).with_key("outputs"));
        }
        exits.push((port, vec![back.clone(), Renaming::Out(outlet.renames.clone())]));
    }
    let unlisted: Vec<usize> = (0..ports.steps.len()).filter(|port| exits.iter().all(|exit| exit.0 != *port)).collect();
    exits.extend(unlisted.into_iter().map(|port| (port, vec![back.clone()])));
    Ok(exits)
}
