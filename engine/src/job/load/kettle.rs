//! Reads a Kettle job. Each entry type maps its own settings; this maps the hops and all that is around them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};
use serde_json::Value;

use crate::job::model::{DisabledHops, Entry, Job, Period, Schedule};
use crate::load::kettle::{Refused, add_databases, header, mark, name_of, no_such_type, point};
use crate::model::Names;
use crate::project::replacements::Replacements;
use crate::{Problem, Registry};

/// An entry as it is drawn. Copies of one share their settings, and each has hops of its own.
struct Drawn<'a> {
    /// Unlike Kettle's, no other has it.
    name: String,
    element: &'a Element,
    settings: &'a Element,
}

/// Kettle knows an entry by its name in any letter case, and the number of its copy.
type Key = (String, u32);

struct Hop<'a> {
    to: &'a str,
    /// The outcome that follows it, unless both do.
    on: Option<bool>,
    enabled: bool,
}

/// The job, and a note on each thing that it leaves out.
pub fn load(
    root: &Element,
    path: &Path,
    refused: Refused,
    registry: &Registry,
) -> Result<(Job, Vec<String>), Vec<Problem>> {
    let whole = |error| Problem::each(None, error).collect::<Vec<_>>();
    let (drawn, replacements) = (drawn(root), Replacements::of(path).map_err(whole)?);
    replacements.check_names("entry", drawn.values().map(|entry| name_of(entry.settings))).map_err(whole)?;
    let start = drawn.values().find(|entry| is_start(entry.settings));
    let start = start.ok_or_else(|| whole(Error::new("the job has no Start entry")))?;
    let mut hops = hops(root, &drawn);

    let mut job = Job {
        header: header(root, root),
        start: Some(start.name.clone()),
        forget_failed_branches: true,
        ..Job::default()
    };
    let (mut problems, mut faults) = (Vec::new(), Vec::new());
    match schedule(start.settings) {
        Ok(schedule) => job.schedule = schedule,
        Err(error) => problems.extend(Problem::each(Some(&start.name), error)),
    }
    for Drawn { name, element, settings } in drawn.values() {
        let entry = map_entry(settings, &replacements, registry)
            .map_err(|error| faults.push((job.entries.len(), name, settings, error)));
        let entry = connected(entry.unwrap_or_default(), &hops.remove(name.as_str()).unwrap_or_default());
        job.entries.insert(name.clone(), Entry { parallel: element.flag("parallel"), ..entry });
        job.header.canvas.extend(point(element, "xloc", "yloc").map(|at| (name.clone(), at)));
    }

    let (reached, mut left_out, mut dropped) = (job.reached(), Vec::new(), HashSet::new());
    for (index, name, settings, error) in faults {
        if refused == Refused::Marked {
            let entry = &mut job.entries[index];
            entry.entry_type = settings.optional("type").unwrap_or_default();
            entry.description = settings.optional("description");
            entry.disabled = !reached[index];
            entry.config.extend([mark(&error)]);
        } else if reached[index] {
            problems.extend(Problem::each(Some(name), error));
        } else {
            left_out.push(format!("the entry `{name}`, which does not run: {error}"));
            dropped.insert(name.as_str());
        }
    }
    leave_out(&mut job, &dropped);
    match add_databases(&mut job.header, root, path, &replacements) {
        Ok(notes) => left_out.extend(notes),
        Err(error) => problems.extend(whole(error)),
    }
    if problems.is_empty() { Ok((job, left_out)) } else { Err(problems) }
}

fn key(element: &Element, name: &str, copy: &str) -> Key {
    (element.text(name).unwrap_or_default().to_lowercase(), element.size(copy).unwrap_or(0))
}

fn is_start(entry: &Element) -> bool {
    entry.text("type").is_some_and(|id| id.eq_ignore_ascii_case("SPECIAL")) && entry.flag("start")
}

/// As in Kettle, an entry replaces an earlier one with its key, and a copy has the settings of an original before it.
fn drawn(root: &Element) -> IndexMap<Key, Drawn<'_>> {
    let mut taken: HashSet<String> = root.all("entries/entry").map(|entry| name_of(entry).to_owned()).collect();
    let mut drawn: IndexMap<Key, Drawn> = IndexMap::new();
    for element in root.all("entries/entry") {
        let (folded, copy) = key(element, "name", "nr");
        let original = drawn.get(&(folded.clone(), 0)).filter(|_| copy > 0);
        let settings = original.map_or(element, |original| original.settings);
        drawn.insert((folded, copy), Drawn { name: name_of(settings).to_owned(), element, settings });
    }
    let mut copies = HashMap::new();
    for Drawn { name, .. } in drawn.values_mut() {
        let count = copies.entry(name.clone()).or_insert(0);
        *name = loop {
            *count += 1;
            match format!("{name} ({count})") {
                _ if *count == 1 => break name.clone(),
                numbered if taken.insert(numbered.clone()) => break numbered,
                _ => {}
            }
        };
    }
    drawn
}

/// The hops that leave each entry, in the order of the file. One may have outlived an entry at its ends.
fn hops<'a>(root: &Element, drawn: &'a IndexMap<Key, Drawn>) -> HashMap<&'a str, Vec<Hop<'a>>> {
    let (mut hops, mut seen) = (HashMap::<_, Vec<_>>::new(), HashSet::new());
    for hop in root.all("hops/hop") {
        let ends = drawn.get(&key(hop, "from", "from_nr")).zip(drawn.get(&key(hop, "to", "to_nr")));
        let enabled = hop.flag_or("enabled", true);
        if let Some((from, to)) = ends.filter(|(from, to)| seen.insert((&from.name, &to.name, enabled))) {
            let on = (!hop.flag("unconditional")).then(|| hop.flag_or("evaluation", true));
            hops.entry(from.name.as_str()).or_default().push(Hop { to: &to.name, on, enabled });
        }
    }
    hops
}

fn connected(entry: Entry, hops: &[Hop]) -> Entry {
    let names = |hops: &[&Hop], takes: &dyn Fn(Option<bool>) -> bool| {
        let names: Vec<String> = hops.iter().filter(|hop| takes(hop.on)).map(|hop| hop.to.to_owned()).collect();
        (!names.is_empty()).then(|| Names::of(names))
    };
    let (enabled, disabled): (Vec<&Hop>, Vec<&Hop>) = hops.iter().partition(|hop| hop.enabled);
    // `always` comes last, so an unconditional hop before a conditional one is listed under both outcomes.
    let (early, last) = enabled.split_at(enabled.iter().rposition(|hop| hop.on.is_some()).map_or(0, |at| at + 1));
    Entry {
        on_success: names(early, &|on| on != Some(false)),
        on_failure: names(early, &|on| on != Some(true)),
        always: names(last, &|_| true),
        disabled_hops: DisabledHops {
            on_success: names(&disabled, &|on| on == Some(true)),
            on_failure: names(&disabled, &|on| on == Some(false)),
            always: names(&disabled, &|on| on.is_none()),
        },
        ..entry
    }
}

fn leave_out(job: &mut Job, dropped: &HashSet<&str>) {
    job.entries.retain(|name, _| !dropped.contains(name.as_str()));
    job.header.canvas.retain(|name, _| !dropped.contains(name.as_str()));
    for (_, names) in job.entries.values_mut().flat_map(Entry::hops) {
        let kept: Vec<_> = Names::list(names).iter().filter(|name| !dropped.contains(name.as_str())).cloned().collect();
        *names = (!kept.is_empty()).then(|| Names::of(kept));
    }
}

fn map_entry(element: &Element, replacements: &Replacements, registry: &Registry) -> Result<Entry> {
    let describe = |name: &str| Ok((registry.entry(name)?.schema()?, Vec::new()));
    let (entry_type, config) = match replacements.get(name_of(element), describe).transpose()? {
        Some(replacement) => (replacement.type_name, replacement.config),
        None => {
            let entry_type = registry.kettle_entry(element.text("type").unwrap_or_default());
            let entry_type = entry_type.ok_or_else(|| no_such_type("entry", element))?;
            let config =
                if let Value::Object(config) = entry_type.map_kettle(element)? { config } else { Default::default() };
            (entry_type.descriptor().name.clone(), config)
        }
    };
    Ok(Entry { entry_type, description: element.optional("description"), config, ..Entry::default() })
}

/// What the Start entry says of waiting and of running again.
fn schedule(start: &Element) -> Result<Option<Schedule>> {
    let number = |tag| Ok::<u64, Error>(start.number::<u32>(tag)?.unwrap_or(0).into());
    let schedule = Schedule { once: !start.flag("repeat"), ..Schedule::default() };
    let every = |seconds| Schedule { every: Some(Period(Duration::from_secs(seconds))), ..schedule.clone() };
    let cron = |days: String| {
        let cron = Some(format!("{} {} {days}", number("minutes")?, number("hour")?));
        Ok::<_, Error>(Schedule { cron, ..schedule.clone() })
    };
    Ok(Some(match number("schedulerType")? {
        1 => every(number("intervalMinutes")? * 60 + number("intervalSeconds")?),
        2 => cron("* * *".to_owned())?,
        3 => cron(format!("* * {}", number("weekDay")?))?,
        4 => cron(format!("{} * *", number("DayOfMonth")?))?,
        _ if schedule.once => return Ok(None),
        _ => every(0),
    }))
}
