//! Every call of a step, made directly and through the tables, gives the same.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, StringViewArray, new_null_array};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::host::{Recorder, numbers};
use crate::abi::round_trip;
use crate::kettle::{Element, Wiring};
use crate::*;

/// Offers the calls of all kinds at once.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Probe {
    /// The field to read.
    field: String,
}

impl Step for Probe {
    const TYPE: &'static str = "probe";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["Probe"];

    fn examples() -> Vec<Example> {
        vec![Example::new("Probes.", "field = 'id'").given("id\n1").gives("id\n1")]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.target("other", Some("next"));
        Ok(Self { field: step.text.clone() })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        planner.read(&self.field)?;
        let plan = Plan::row_wise(planner.carried(), |_| Ok(|_: &Batch, _: &mut Output| Ok(())));
        let outline = plan.with_output("other", planner.held(MAIN)).sharing("counter").outline;
        Ok(Plan { outline, start: Box::new(|start| Ok(Box::new(Probing(start)))) })
    }
}

struct Probing(Start);

impl Work for Probing {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok(Split::of_rows(number, 10_000))
    }
    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let columns = Type::ALL.map(|kind| Some(new_null_array(&kind.storage(), 2))).into();
        out.emit(Rows { columns, ..Rows::new(split.end as usize) });
        out.locate_with(Arc::new(Probing(self.0.clone())));
        Ok(())
    }
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        out.emit(Rows::same().with(2, batch.column(0)?.clone()));
        out.emit(Rows::picked(vec![2, 2]).with(0, batch.column(0)?.slice(1, 2)).to(1));
        out.reject(1, Error::new("{odd").with_field("id").with_excerpt("source", 1..3));
        Ok(())
    }
    fn prepare(&self, batch: &Batch) -> Result<Prepared> {
        Ok(Box::new((batch.number, self.0.host.clone())))
    }
    fn process_in_order(&self, batch: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
        out.want_no_more();
        Err(Error::new(format!("{} rows of {}", batch.len, prepared.downcast::<(u64, Arc<dyn Host>)>().unwrap().0)))
    }
    fn advance(&self, _out: &mut Output) -> Result<Need> {
        Ok([Need::Call, Need::Done, Need::Input(0), Need::Input(3)][self.0.wanted.len()])
    }
    fn receive(&self, input: usize, batch: Option<Batch>) -> Result<()> {
        Err(Error::new(format!("{input} {batch:?}")))
    }
    fn finish(&self, out: &mut Output) -> Result<()> {
        out.emit(Rows::new(0));
        Ok(())
    }
    fn commit(&self) -> Result<()> {
        Err(Error::new(format!("{:?}", self.0.wanted)))
    }
    fn abort(&self) {
        self.0.host.log(LogLevel::Info, "aborted");
    }
}

impl Locate for Probing {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        rows.iter().map(|&row| Place { file: "in.csv".into(), line: row.into(), text: "a,b".into() }).collect()
    }
}

fn plugin() -> Plugin {
    Plugin::new("probes").step::<Probe>()
}

fn plan(plugin: &Plugin, field: &str, host: &Recorder) -> Result<Plan> {
    let input = Input { fields: Fields(vec![Field::new("id", Type::Integer)]), ..Input::default() };
    plugin.steps[0].plan(&json!({ "field": field }), vec![input], Arc::new(host.clone()))
}

fn start(plugin: &Plugin, outputs: usize, host: &Recorder) -> Box<dyn Work> {
    let start = Start { host: Arc::new(host.clone()), wanted: vec![vec![true, false]; outputs] };
    (plan(plugin, "id", host).unwrap().start)(start).unwrap()
}

fn shown(call: impl FnOnce(&mut Output) -> Result<()>) -> String {
    let mut out = Output::default();
    let result = call(&mut out);
    let places = out.locator.map(|locator| locator.locate(&[1, 5]));
    format!("{result:?} {:?} {:?} {places:?} {}", out.rows, out.rejects, out.satisfied)
}

fn transcript(plugin: &Plugin) -> Vec<String> {
    let (host, kind) = (Recorder::default(), &plugin.steps[0]);
    let work = start(plugin, 2, &host);
    work.abort();
    drop(work.prepare(&numbers()));
    let lines = vec![
        format!("{} {:?} {:?} {:?}", plugin.name, kind.descriptor(), kind.schema(), kind.examples()),
        format!("{:?}", kind.map_kettle(&Element { text: "id".into(), ..Element::default() })),
        format!("{:?}", ["id", "ix"].map(|field| plan(plugin, field, &host).map(|plan| plan.outline))),
        format!("{:?}", [1, 2].map(|number| work.split(number))),
        shown(|out| work.read(Split { end: 2, ..Split::default() }, out)),
        shown(|out| work.process(&numbers(), out)),
        shown(|out| work.process_in_order(&numbers(), work.prepare(&numbers())?, out)),
        shown(|out| work.finish(out)),
        format!("{:?}", [0, 1, 2, 3].map(|need| start(plugin, need, &host).advance(&mut Output::default()))),
        format!("{:?}", [Some(numbers()), None].map(|batch| work.receive(2, batch))),
        format!("{:?} {:?}", work.commit(), host.calls()),
    ];
    drop(work);
    assert!(host.is_only_owner(), "something was not released");
    lines
}

#[test]
fn the_tables_change_nothing() {
    assert_eq!(transcript(&round_trip(plugin()).unwrap()), transcript(&plugin()));
}

#[test]
fn columns_cross_without_a_copy_and_are_released() {
    let texts = StringViewArray::from(vec!["short", "a text that is too long for its view", "é"]);
    let (buffer, views) = (texts.data_buffers()[0].clone(), texts.views().as_ptr());
    let batch = Batch { len: 3, number: 0, columns: vec![Some(Arc::new(texts) as ArrayRef)] };

    let mut out = Output::default();
    start(&round_trip(plugin()).unwrap(), 1, &Recorder::default()).process(&batch, &mut out).unwrap();
    drop(batch);
    let back = out.rows[0].columns[2].as_ref().unwrap().as_string_view();
    assert_eq!((back.views().as_ptr(), back.data_buffers()[0].as_ptr()), (views, buffer.as_ptr()));
    drop(out);
    assert_eq!(buffer.strong_count(), 1);
}
