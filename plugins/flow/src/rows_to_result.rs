//! Hands rows to the caller.

use std::sync::Arc;

use samovar_plugin_api::job::ResultRows;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Fields, Host};

use crate::whole_rows::read_all;

/// Puts the rows in the run's result, for the job or the executor that runs this file, and passes them on. They take
/// the place of the rows that the run was handed, also if there are none.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RowsToResult {}

impl Step for RowsToResult {
    const TYPE: &'static str = "rows-to-result";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["RowsToResult"];

    fn examples() -> Vec<Example> {
        vec![Example::new("The rows also go on.", "").given("tea\nAssam").gives("tea\nAssam")]
    }

    fn from_kettle(_: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {})
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let fields = read_all(planner);
        let start = move |start: Start| {
            let handing = Handing { fields, host: start.host };
            handing.hand_on(Batch::default()).map(|()| (handing, ()))
        };
        // Several such steps take turns, so that the order of the result is fixed.
        Ok(Plan::ordered(planner.carried(), start).with_hosted_effects().sharing("result rows"))
    }
}

struct Handing {
    fields: Fields,
    host: Arc<dyn Host>,
}

impl Handing {
    fn hand_on(&self, batch: Batch) -> Result<()> {
        self.host.hand_on_rows(&ResultRows { fields: self.fields.clone(), batch })
    }
}

impl Ordered for Handing {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        out.emit(Rows::same());
        self.hand_on(batch.clone())
    }
}
