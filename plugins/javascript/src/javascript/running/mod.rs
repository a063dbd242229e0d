//! The step on QuickJS: which fields cross, whether its rows can be shared among the cores, and the work.

mod columns;
mod glue;
mod runner;
mod worker;

use std::collections::BTreeSet;
use std::sync::Arc;

use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{
    Batch, Column, Error, Field, Layout, MAIN, Ordered, Origin, Output, PerThread, Plan, Planner, Result,
};

use self::worker::Worker;
use super::translator::{STATUS, Wanted};
use crate::quickjs::{Limits, Script, is_constant, library};

/// The methods of `_step_` in `step.js`, but for those that log.
const STEP_METHODS: &str = "getVariable setVariable getParameterValue environmentSubstitute getLogChannel putRow \
    getInputRowMeta getOutputRowMeta getStepname getCopy getTrans getTransMeta getLinesRead getLinesWritten \
    getLinesRejected";

/// Built-ins whose effect depends on the order of the rows, or that reach variables unseen.
const ORDERING: &str = "setVariable setEnvironmentVar setProperty getProcessCount _step_ writeToLog print println \
    LoadScriptFile LoadScriptFromTab eval Function globalThis this ABORT_TRANSFORMATION";

pub struct Scripts {
    pub main: Script,
    pub start: Option<Script>,
    pub end: Option<Script>,
    /// With their names.
    pub tabs: Vec<(String, Script)>,
}

impl Scripts {
    fn all(&self) -> impl Iterator<Item = &Script> + Clone {
        [&self.main].into_iter().chain(&self.start).chain(&self.end).chain(self.tabs.iter().map(|(_, tab)| tab))
    }

    fn any(&self, test: impl Fn(&Script) -> bool) -> bool {
        self.all().any(test)
    }
}

/// All that the workers of one step share.
pub struct Program {
    scripts: Scripts,
    limits: Limits,
    is_compatible: bool,
    /// Why the rows must come in order, if they must.
    state: Option<String>,
    input: Vec<Field>,
    layout: Layout,
    /// The fields that cross, each with whether it is a variable of the script, and not just in its `row`.
    crossing: Vec<(Column, bool)>,
    has_row: bool,
    has_effects: bool,
    made: Vec<Made>,
}

impl Program {
    /// Whether the values that crossed are kept, to be compared with those that come back.
    fn keeps_given(&self) -> bool {
        self.has_row || self.is_compatible && self.crossing.iter().any(|(column, _)| glue::is_lossy(column.field.kind))
    }
}

/// A column that the step makes.
struct Made {
    /// Its position in the layout.
    index: usize,
    /// The variable that it is read from. Without one it is the input field in its place, as the script leaves that.
    variable: Option<String>,
    /// The position in `crossing` of the input field in its place.
    given: Option<usize>,
}

pub struct Request<'a> {
    pub scripts: Scripts,
    pub limits: Limits,
    pub is_compatible: bool,
    pub wanted: &'a [Wanted<'a>],
    pub layout: Layout,
}

/// What no input fields can mend. A field may have the name of a package, but then has no class below it.
pub fn refusals(scripts: &Scripts) -> Vec<Error> {
    let is_own = |name: &str| {
        let paths = || scripts.all().flat_map(|script| &script.globals).flat_map(|globals| &globals.paths);
        let has_class = || {
            paths().any(|(path, _)| {
                path.starts_with(name) && path.split('.').skip(1).any(|part| part.starts_with(char::is_uppercase))
            })
        };
        scripts.any(|script| script.assigns(name)) || ["org", "com", "sun"].contains(&name) && !has_class()
    };
    scripts.all().filter_map(|script| library::check(script, is_own, is_lacking).err()).collect()
}

/// `reason` says why it is not rewritten.
pub fn plan(request: Request, reason: &str, planner: &mut Planner) -> Result<Plan> {
    let Request { scripts, limits, is_compatible, wanted, mut layout } = request;
    let input = planner.fields().0.clone();
    let is_field = |name: &str| input.iter().any(|field| field.name == name);
    let is_own = |name: &str| is_field(name) || scripts.any(|script| script.assigns(name));
    planner.each(scripts.all(), |_, script| library::check(script, is_own, is_lacking))?;

    let puts_rows = ["putRow", "createRowCopy", "LoadScriptFile"].iter().any(|name| scripts.any(|it| it.calls(name)));
    let has_row = puts_rows || scripts.any(|script| script.mentions("row") && !is_own("row"));
    let (mut crossing, mut names) = (Vec::new(), BTreeSet::new());
    for (index, field) in input.iter().enumerate() {
        let is_output = wanted.iter().any(|output| output.variable == field.name);
        let is_variable =
            (is_output || scripts.any(|script| script.mentions(&field.name))) && names.insert(&field.name);
        if is_variable || has_row {
            crossing.push((planner.read_at(MAIN, index), is_variable));
        }
        if has_row || is_variable && is_compatible {
            layout.0[index].origin = Origin::Made;
        }
    }
    let made =
        layout.iter().enumerate().filter(|(_, output)| output.origin == Origin::Made).map(|(index, output)| Made {
            index,
            variable: wanted.iter().rfind(|it| it.field == output.field.name).map(|it| it.variable.to_owned()),
            given: crossing.iter().position(|(column, _)| column.index == index),
        });
    let made = made.collect();

    let has_effects = scripts.any(library::has_effects);
    let state = match has_effects {
        true => Some("it changes things outside the run".to_owned()),
        false => state(&scripts, wanted, |name| is_field(name) || has_row && name == "row"),
    };
    let spread = if scripts.any(library::sets_variables) { Spread::Here } else { Spread::ByKind };
    let how = state.as_ref().map_or("on all cores".to_owned(), |state| format!("one row after the other, as {state}"));
    let remark = format!("runs on QuickJS, {how}; what keeps it from Rhai: {reason}");
    let (outline, is_ordered) = (layout.clone(), state.is_some());
    let program =
        Program { scripts, limits, is_compatible, state, input, layout, crossing, has_row, has_effects, made };
    let plan = if is_ordered { in_order(program, outline) } else { on_all_cores(program, outline) }
        .with_remark(remark)
        .spreading(spread);
    Ok(if has_effects { plan.with_side_effects() } else { plan })
}

fn is_lacking(path: &str) -> bool {
    let method = path.strip_prefix("_step_.").filter(|method| !method.starts_with("log"));
    method.is_some_and(|method| !STEP_METHODS.split(' ').any(|known| known == method))
}

/// Why one row may affect another. `is_given` tells the globals that are set anew for each row.
fn state(scripts: &Scripts, wanted: &[Wanted], is_given: impl Fn(&str) -> bool) -> Option<String> {
    let Some(globals) = &scripts.main.globals else { return Some("it is too large to be looked into".into()) };
    if scripts.start.is_some() || scripts.end.is_some() {
        return Some("it has a start or an end script".into());
    }
    let ordering = ORDERING.split(' ').find(|name| scripts.main.calls(name));
    let ordering = ordering.or(library::reads_last_match(&scripts.main).then_some("RegExp"));
    let shared =
        globals.handled.iter().find(|name| !is_constant(name) && !is_given(name) && !globals.written.contains(*name));
    if let Some(name) = ordering.or(globals.obscure.as_deref()).or(shared.map(String::as_str)) {
        return Some(format!("it uses `{name}`"));
    }
    let results = wanted.iter().map(|output| output.variable).chain([STATUS]).filter(|it| !globals.set.contains(*it));
    let mut unset = globals.read_early.iter().map(String::as_str).chain(results);
    match unset.find(|name| globals.assigned.contains(*name) && !is_given(name)) {
        Some(name) => Some(format!("`{name}` may keep its value from the row before")),
        None => (globals.computes_status || is_given(STATUS)).then(|| format!("`{STATUS}` may end the run")),
    }
}

fn on_all_cores(program: Program, layout: Layout) -> Plan {
    Plan::row_wise(layout, move |start| {
        let (program, workers) = (Arc::new(program), PerThread::default());
        Ok(move |batch: &Batch, out: &mut Output| {
            let create = || Worker::new(&program, &start.host);
            workers.with(create, |worker| worker.as_ref().map_err(Clone::clone)?.run(Some(batch), out))
        })
    })
}

fn in_order(program: Program, layout: Layout) -> Plan {
    Plan::ordered(layout, move |start| Ok((InOrder, Worker::new(&Arc::new(program), &start.host)?)))
}

struct InOrder;

impl Ordered for InOrder {
    type State = Worker;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, worker: &mut Worker, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        worker.run(Some(batch), out)
    }

    fn finish(&self, worker: &mut Worker, out: &mut Output) -> Result<()> {
        worker.run(None, out)
    }
}
