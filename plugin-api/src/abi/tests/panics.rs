//! A panic in any call of a plugin in Rust stops at the table. One that crossed it would end the test's process.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::{Value, json};

use super::host::{Recorder, numbers};
use crate::abi::round_trip;
use crate::kettle::{Element, Mapped};
use crate::*;

/// Stands for a step type and all that it makes, and panics in the one call that it names.
#[derive(Clone)]
struct Touchy {
    descriptor: Descriptor,
    panics_in: &'static str,
    panics: Arc<AtomicUsize>,
}

impl Touchy {
    fn call<T>(&self, name: &str, result: T) -> Result<T> {
        if name == self.panics_in {
            self.panics.fetch_add(1, Relaxed);
            panic!("in {name}");
        }
        Ok(result)
    }
}

/// Makes its drop a call of this name.
struct Dropped(Touchy, &'static str);

impl Drop for Dropped {
    fn drop(&mut self) {
        self.0.call(self.1, ()).unwrap();
    }
}

impl StepType for Touchy {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }
    fn schema(&self) -> Result<Value> {
        self.call("schema", json!({}))
    }
    fn examples(&self) -> Result<Vec<Example>> {
        self.call("examples", Vec::new())
    }
    fn map_kettle(&self, _: &Element) -> Result<Mapped> {
        self.call("from_kettle", Mapped { config: json!({}), wiring: Default::default() })
    }
    fn plan(&self, _: &Value, _: Vec<Input>, _: Arc<dyn Host>) -> Result<Plan> {
        let outline = Plan::row_wise(Layout::default(), |_| Ok(|_: &Batch, _: &mut Output| Ok(()))).outline;
        let work = Box::new(Dropped(self.clone(), "drop of the work"));
        let start = Box::new(move |_| work.0.clone().call("start", work as Box<dyn Work>));
        self.call("plan", Plan { outline, start })
    }
}

impl Work for Dropped {
    fn split(&self, _: u64) -> Result<Option<Split>> {
        self.0.call("split", None)
    }
    fn read(&self, _: Split, out: &mut Output) -> Result<()> {
        out.locate_with(Arc::new(Dropped(self.0.clone(), "drop of the locator")));
        self.0.call("read", ())
    }
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        out.emit(Rows::same().with(0, batch.column(0)?.clone()));
        self.0.call("process", ())
    }
    fn prepare(&self, _: &Batch) -> Result<Prepared> {
        self.0.call("prepare", Box::new(Dropped(self.0.clone(), "drop of what is prepared")))
    }
    fn process_in_order(&self, _: &Batch, _: Prepared, _: &mut Output) -> Result<()> {
        self.0.call("process_in_order", ())
    }
    fn advance(&self, _: &mut Output) -> Result<Need> {
        self.0.call("advance", Need::Done)
    }
    fn receive(&self, _: usize, _: Option<Batch>) -> Result<()> {
        self.0.call("receive", ())
    }
    fn finish(&self, _: &mut Output) -> Result<()> {
        self.0.call("finish", ())
    }
    fn commit(&self) -> Result<()> {
        self.0.call("commit", ())
    }
    fn abort(&self) {
        self.0.call("abort", ()).unwrap();
    }
}

impl Locate for Dropped {
    fn locate(&self, _: &[u32]) -> Vec<Place> {
        self.0.call("locate", Vec::new()).unwrap()
    }
}

fn use_all_of(step: &dyn StepType, host: &Recorder) -> Result<()> {
    step.schema()?;
    step.examples()?;
    step.map_kettle(&Element::default())?;
    let plan = step.plan(&json!({}), Vec::new(), Arc::new(host.clone()))?;
    let work = (plan.start)(Start { host: Arc::new(host.clone()), wanted: Vec::new() })?;
    let out = &mut Output::default();
    work.split(0)?;
    work.read(Split::default(), out)?;
    assert_eq!(out.locator.take().unwrap().locate(&[0]), [Place::default()]);
    work.process(&numbers(), out)?;
    drop(work.prepare(&numbers())?);
    work.process_in_order(&numbers(), work.prepare(&numbers())?, out)?;
    work.advance(out)?;
    work.receive(0, Some(numbers()))?;
    work.finish(out)?;
    work.abort();
    work.commit()
}

/// The first error of a step that panics in one call.
fn error_of(panics_in: &'static str) -> Option<String> {
    let descriptor = serde_json::from_value(json!({ "type": "touchy", "category": "Utility" })).unwrap();
    let (step, host) = (Touchy { descriptor, panics_in, panics: Arc::default() }, Recorder::default());
    let plugin = round_trip(Plugin { steps: vec![Arc::new(step.clone())], ..Plugin::new("touchy") }).unwrap();
    let error = use_all_of(plugin.steps[0].as_ref(), &host).err();
    assert!(step.panics.load(Relaxed) > 0, "{panics_in} was not called");
    assert!(host.is_only_owner(), "something was not released after {panics_in}");
    error.map(|error| error.message.clone())
}

#[test]
fn a_panic_is_the_error_of_its_call() {
    let calls = "schema examples from_kettle plan start split read process prepare process_in_order advance receive \
        finish commit";
    for call in calls.split(' ') {
        assert_eq!(error_of(call), Some(format!("the plugin panicked: in {call}")));
    }
}

#[test]
fn a_panic_in_a_call_that_cannot_fail_ends_there() {
    for call in ["locate", "abort", "drop of the work", "drop of the locator"] {
        assert_eq!(error_of(call), None);
    }
    // The second such drop comes within `process_in_order`.
    assert_eq!(error_of("drop of what is prepared").unwrap(), "the plugin panicked: in drop of what is prepared");
}
