//! Numbers the rows from a sequence in a database.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::database::TableName;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, Ordered, Output, Plan, Planner, Result, Rows, Step, Template, Type,
};
use samovar_sql::Database;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::named;

/// Adds an Integer field with the next value of a database's sequence.
///
/// A database does not take the values back when the run fails.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DatabaseSequence {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The sequence's name.
    sequence: Template,
    /// The schema that holds the sequence.
    #[serde(default)]
    schema: Option<Template>,
    /// The name of the new field.
    field: String,
}

impl Step for DatabaseSequence {
    const TYPE: &'static str = "database-sequence";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["Sequence with use_database without use_counter"];
    const HARMLESS: Harmless = &[
        ("use_database use_counter", "they choose between this step and `add-sequence`"),
        ("start_at increment_by max_value counter_name", "the database's sequence has its own"),
    ];

    fn examples() -> Vec<Example> {
        let config = "connection = \"db\"\nsequence = \"invoice_numbers\"\nfield = \"invoice\"";
        let about = "Each row would get an invoice number. None comes here, since SQLite has no sequences.";
        vec![Example::new(about, config).given("customer").gives("customer|invoice")]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        Ok(Self {
            connection: step.required("connection")?,
            sequence: step.required("seqname")?,
            schema: step.optional("schema"),
            field: step.required("valuename")?,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let database = named::connection(planner, &self.connection)?;
        let name = named::table_name(planner, self.schema.as_ref(), &self.sequence)?;
        let mut layout = planner.carried();
        let index = layout.make(Field::new(&self.field, Type::Integer));
        let (turn, lacking) = (database.turn(&name), database.has_sequences().err());
        let plan = Plan::ordered(layout, move |_| Ok((Drawing { database, name, index }, ())));
        Ok(lacking.iter().fold(plan.with_side_effects().sharing(turn), |plan, lack| plan.with_remark(lack.to_string())))
    }
}

struct Drawing {
    database: Database,
    name: TableName,
    index: usize,
}

impl Ordered for Drawing {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let values = self.database.next_values(&mut *self.database.session()?, &self.name, batch.len)?;
        out.emit(Rows::same().with(self.index, Arc::new(Int64Array::from(values))));
        Ok(())
    }
}
