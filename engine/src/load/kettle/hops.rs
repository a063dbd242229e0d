//! Turns the hops of a Kettle transformation into each step's `from`, `after`, side inputs and `distribute`.

use std::collections::HashMap;

use indexmap::IndexMap;
use samovar_plugin_api::kettle::Wiring;
use samovar_plugin_api::{Error, MainInput, Result};

use super::partitions::Partitioning;
use crate::Registry;
use crate::model::{Distribute, ERRORS, NOTHING, Names, Pipeline};

pub struct Hop<'a> {
    pub from: &'a str,
    pub to: &'a str,
    pub enabled: bool,
}

/// The hops that touch one step, in the order of the file.
#[derive(Default)]
pub struct Hops<'a> {
    pub incoming: Vec<&'a Hop<'a>>,
    pub outgoing: Vec<&'a Hop<'a>>,
}

/// What a step says of the steps around it.
pub struct Wired<'a> {
    pub wiring: Wiring,
    pub main_input: MainInput,
    pub error_target: Option<&'a str>,
    pub distributes: bool,
    pub partitioning: Option<Partitioning>,
}

/// Fills in where the rows of the step `name` come from, and how they go on.
pub fn connect(
    pipeline: &mut Pipeline,
    name: &str,
    hops: &Hops,
    wired: &HashMap<&str, Wired>,
    registry: &Registry,
) -> Result<()> {
    let own = &wired[name];
    let (mut from, mut after, mut disabled_from, mut inputs) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let mut disabled_hops: IndexMap<String, Vec<String>> = IndexMap::new();
    let (leading, named): (Vec<_>, Vec<_>) = own.wiring.inputs.iter().partition(|(key, _)| key == "from");
    let mut incoming: Vec<_> = hops.incoming.iter().filter(|hop| wired.contains_key(hop.from)).collect();
    incoming.sort_by_key(|hop| leading.iter().position(|(_, step)| step == hop.from).unwrap_or(usize::MAX));
    for hop in incoming {
        let outputs = outputs_of(pipeline, hop, &wired[hop.from])?;
        let keys: Vec<_> = named.iter().filter(|(_, step)| step == hop.from).map(|(key, _)| key).collect();
        if !hop.enabled && !keys.is_empty() {
            keys.into_iter().for_each(|key| disabled_hops.entry(key.clone()).or_default().extend(outputs.clone()));
        } else if !hop.enabled && own.main_input == MainInput::None {
            disabled_hops.entry("after".to_owned()).or_default().push(hop.from.to_owned());
        } else if !hop.enabled {
            disabled_from.extend(outputs);
        } else if !keys.is_empty() {
            inputs.extend(keys.into_iter().map(|key| (key.clone(), serde_json::json!(Names::of(outputs.clone())))));
        } else if own.main_input == MainInput::None {
            // The step reads no rows, so the hop only says what comes first.
            after.push(hop.from.to_owned());
        } else {
            from.extend(outputs);
        }
    }
    let receivers = hops.outgoing.iter().filter(|hop| hop.enabled && Some(hop.to) != own.error_target);
    let receivers: Vec<String> = receivers.map(|hop| hop.to.to_owned()).collect();
    let cut_off = own.wiring.targets.iter().find(|(_, target)| !receivers.contains(target));
    // A step that runs a file only offers its outputs, where others would lose the rows that they route.
    let routes = || crate::references::keys(&pipeline.steps[name], registry).is_empty();
    let lost_rows = cut_off.filter(|_| !from.is_empty() && routes()).map(|(output, target)| {
        Error::new(format!("its `{output}` rows go to `{target}`, to which no enabled hop leads"))
            .with_help("enable the hop, or take that target out of the step")
    });
    let to_copies = hops.outgoing.iter().any(|hop| hop.enabled && pipeline.steps[hop.to].copies.is_some());
    let partitioned = hops.incoming.iter().find_map(|hop| partitioning_on(hop, wired));
    // Kettle gives each partitioned step all rows, whatever the sender says.
    let distributes = own.distributes && !hops.outgoing.iter().any(|hop| partitioning_on(hop, wired).is_some());

    let step = &mut pipeline.steps[name];
    step.partition_by = partitioned.filter(|to| to.count > 1).map(|to| to.field.clone());
    let needs_input = matches!(own.main_input, MainInput::Required | MainInput::Separate);
    step.from = (needs_input || !from.is_empty()).then(|| Names::of(from));
    step.after = (!after.is_empty()).then(|| Names::of(after));
    step.disabled_from = disabled_from;
    step.disabled_hops = disabled_hops.into_iter().map(|(key, names)| (key, Names::of(names))).collect();
    step.config = inputs.into_iter().chain(std::mem::take(&mut step.config)).collect();
    step.distribute = match distributes && own.wiring.targets.is_empty() && receivers.len() > 1 {
        true => Distribute::Order(receivers),
        false => Distribute::Flag(distributes && to_copies),
    };
    if !hops.outgoing.iter().any(|hop| hop.enabled && Some(hop.to) == own.error_target) {
        step.errors = None;
    }
    lost_rows.map_or(Ok(()), Err)
}

/// How the rows on `hop` are shared among the receiver's copies, unless the sender has done so already.
fn partitioning_on<'a>(hop: &Hop, wired: &'a HashMap<&str, Wired>) -> Option<&'a Partitioning> {
    let of = |step: &str| wired.get(step)?.partitioning.as_ref();
    of(hop.to).filter(|to| hop.enabled && of(hop.from).is_none_or(|from| from.schema != to.schema))
}

/// The outputs whose rows take `hop`, as `from` spells them.
fn outputs_of(pipeline: &Pipeline, hop: &Hop, sender: &Wired) -> Result<Vec<String>> {
    let targets = &sender.wiring.targets;
    let mut outputs: Vec<&str> = targets.iter().filter(|(_, to)| to == hop.to).map(|(name, _)| name.as_str()).collect();
    if sender.error_target == Some(hop.to) {
        outputs.push(ERRORS);
    } else if targets.is_empty() || outputs.is_empty() && sender.wiring.others_take_main {
        return Ok(vec![hop.from.to_owned()]);
    } else if outputs.is_empty() {
        outputs.push(NOTHING);
    }
    let spell = |output: &str| match format!("{}.{output}", hop.from) {
        text if pipeline.steps.contains_key(&text) => {
            Err(Error::new(format!("`{text}` is both a step and an output of `{}`", hop.from)).with_help("rename it"))
        }
        text => Ok(text),
    };
    outputs.into_iter().map(spell).collect()
}
