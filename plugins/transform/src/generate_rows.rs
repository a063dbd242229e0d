//! A number of equal rows.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::{Piece, Spread, Task, Told};
use samovar_plugin_api::{
    Category, Error, Example, Field, Host, Layout, MainInput, Output, Plan, Planner, Result, Rows, Setting, Source,
    Split, Step,
};
use samovar_toolkit::values::{Conversions, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::literal::Constant;

/// Gives a number of rows that all hold the same values.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct GenerateRows {
    /// How many rows to give.
    rows: Setting<u64>,
    /// The fields of each row. There may be none.
    #[serde(default)]
    fields: Vec<Constant>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

impl Step for GenerateRows {
    const TYPE: &'static str = "generate-rows";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["RowGenerator"];
    const HARMLESS: Harmless = &[
        ("interval_in_ms last_time_field row_time_field", "they count only with `never_ending`, which is refused"),
        ("fields/field/nullif", "it holds the value, which counts only without `set_empty_string`"),
    ];
    const MAIN_INPUT: MainInput = MainInput::None;

    fn examples() -> Vec<Example> {
        let config = r#"
            rows = 2
            fields = [{ name = "message", value = "Hello" }, { name = "cups", type = "integer", value = 3 }]
        "#;
        vec![Example::new("Two equal rows.", config).gives("message|cups\nHello|3\nHello|3")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        step.refuse(&["never_ending"])?;
        let fields = Constant::all_from_kettle(step)?;
        let conversions = Conversions::of_kettle_step(fields.iter().map(|constant| constant.field.kind));
        Ok(Self { rows: Setting::parse(&step.required::<String>("limit")?), fields, conversions })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let len = planner.note(planner.value("rows", &self.rows)).unwrap_or(0);
        let constants = planner.each(self.fields.iter().enumerate(), |_, (index, constant)| {
            let value = constant.value(self.conversions).map_err(|error| error.with_key(format!("fields[{index}]")))?;
            Ok((constant.field.field(), value))
        })?;
        Ok(generate(len, constants).spreading(Spread::Pieces))
    }
}

/// Gives `len` rows of the same values.
pub fn generate(len: u64, constants: Vec<(Field, Value)>) -> Plan {
    let (mut layout, mut columns) = (Layout::default(), Vec::new());
    for (field, value) in constants {
        columns.push(value.repeat(field.kind, len.min(Split::ROWS) as usize));
        layout.make(field);
    }
    Plan::source(layout, move |start| Ok(Generator { columns, len: share_of(len, &*start.host)? }))
}

/// How many of the `total` rows are for this task to give.
fn share_of(total: u64, host: &dyn Host) -> Result<u64> {
    /// What a row counts as, for the size of a task.
    const ROW_BYTES: u64 = 64;
    const MAX_TASKS: u64 = 10_000;
    match host.task() {
        Some(Task::Divide(sizing)) => {
            let tasks = sizing.tasks(total.saturating_mul(ROW_BYTES)).min(MAX_TASKS);
            let rows = (0..tasks).map(|task| total / tasks + u64::from(task < total % tasks));
            host.tell(Told::Pieces(rows.map(|rows| Piece { what: rows.to_string(), continues: false }).collect()));
            Ok(0)
        }
        Some(Task::Read { piece, .. }) => piece.parse().map_err(Error::new),
        _ => Ok(total),
    }
}

struct Generator {
    /// As long as one split. All splits share them.
    columns: Vec<ArrayRef>,
    len: u64,
}

impl Source for Generator {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok(Split::of_rows(number, self.len))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let len = (split.end - split.start) as usize;
        out.emit(Rows {
            columns: self.columns.iter().map(|column| Some(column.slice(0, len))).collect(),
            ..Rows::new(len)
        });
        Ok(())
    }
}
