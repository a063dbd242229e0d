//! Puts one stream after another.

use samovar_plugin_api::Field;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::spread::Spread;

use crate::whole_rows::emitted;

const HEAD: usize = 1;
const TAIL: usize = 2;

/// Gives all rows of `head`, and then all rows of `tail`.
///
/// Both must have the same fields in the same order; the formats are those of `head`. Unlike a list in `from`, it also
/// keeps two branches of one stream apart.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Append {}

impl Step for Append {
    const TYPE: &'static str = "append";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["Append"];
    const MAIN_INPUT: MainInput = MainInput::None;
    const INPUTS: &'static [&'static str] = &["head", "tail"];

    fn examples() -> Vec<Example> {
        let example = Example::new("Chains two lists.", "").given_to("head", "tea\nSencha\nAssam");
        vec![example.given_to("tail", "tea\nKeemun").gives("tea\nSencha\nAssam\nKeemun")]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("head", step.text("head_name"));
        wiring.input("tail", step.text("tail_name"));
        Ok(Self {})
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (head, tail) = (&planner.inputs()[HEAD].fields, &planner.inputs()[TAIL].fields);
        let count = head.len().max(tail.len());
        let fits = |index: &usize| {
            let both = head.get(*index).zip(tail.get(*index));
            both.is_some_and(|(ours, theirs)| ours.kind == theirs.kind && ours.is_named(&theirs.name))
        };
        if let Some(index) = (0..count).find(|index| !fits(index)) {
            let describe =
                |field: Option<&Field>| field.map_or("missing".into(), |to| format!("the {} `{}`", to.kind, to.name));
            let (ours, theirs) = (describe(head.get(index)), describe(tail.get(index)));
            let error = Error::new(format!("field {} is {ours} in the head and {theirs} in the tail", index + 1));
            return Err(error.with_key("tail").with_help("give both the same fields with a `select-values`"));
        }
        // Reading a column makes it values on both sides, where it might be lazy text on one.
        for index in 0..count {
            planner.read_at(HEAD, index);
            planner.read_at(TAIL, index);
        }
        let plan = Plan::merging(planner.held(HEAD), |_| Ok(Chain { input: HEAD, received: None }));
        Ok(plan.spreading(Spread::Concatenates))
    }
}

struct Chain {
    input: usize,
    received: Option<Batch>,
}

impl Merging for Chain {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        out.rows.extend(self.received.take().map(emitted));
        Ok(if self.input <= TAIL { Need::Input(self.input) } else { Need::Done })
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        self.input += usize::from(batch.is_none());
        self.received = batch;
        Ok(())
    }
}
