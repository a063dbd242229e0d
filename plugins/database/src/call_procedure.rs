//! Call procedure: calls a stored procedure or function for each row.

use samovar_plugin_api::database::{self, Procedure};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Column, Error, Example, Field, Layout, MAIN, MainInput, Ordered, Output, Plan, Planner, Result,
    Rows, Step, Template, Type,
};
use samovar_sql::{Database, in_pieces};
use samovar_toolkit::columns::whole_column;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::named;
use crate::user_sql::{Marks, OneRow};

/// Calls a stored procedure or function for each row, or once if the step has no `from`.
///
/// It adds the function's result, and then the arguments that only come out. A row whose values the database refuses is
/// rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CallProcedure {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The name of the procedure or function, with its schema and a dot if it needs one.
    procedure: Template,
    /// Its arguments, in order.
    #[serde(default)]
    arguments: Vec<Argument>,
    /// The new field for the value of a function. A procedure has none.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    result: Option<Returned>,
}

/// An argument.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Argument {
    /// The field that it takes or sets.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// Which way its value goes.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    direction: Direction,
    /// The type of a new field.
    #[serde(default, rename = "type")]
    kind: Type,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Direction {
    /// It takes the field's value.
    #[default]
    In,
    /// It gives a new field.
    Out,
    /// It takes the field's value, and replaces it.
    InOut,
}

/// The field for a function's value.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Returned {
    /// The name of the field.
    field: String,
    /// The type of its values.
    #[serde(default, rename = "type")]
    kind: Type,
}

impl Step for CallProcedure {
    const TYPE: &'static str = "call-procedure";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["DBProc"];
    const HARMLESS: Harmless = &[("auto_commit", "the run commits once, at its end")];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            procedure = "reserve_seat"
            arguments = ["guest", { field = "seat", direction = "out", type = "integer" }]
        "#;
        let about = "Each row would get a seat. None comes here, since SQLite has no procedures.";
        vec![Example::new(about, config).given("guest").gives("guest|seat")]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let argument = |argument: &Element| {
            let directions = [("IN", Direction::In), ("OUT", Direction::Out), ("INOUT", Direction::InOut)];
            let direction = argument.choice("direction", &directions)?.unwrap_or_default();
            let kind = argument.field_type("type")?.filter(|_| direction == Direction::Out).unwrap_or_default();
            Ok(Argument { field: argument.required("name")?, direction, kind })
        };
        let kind = step.field_type("result/type")?.unwrap_or_default();
        Ok(Self {
            connection: step.required("connection")?,
            procedure: step.required("procedure")?,
            arguments: step.each("lookup/arg", argument)?,
            result: step.optional("result/name").map(|field| Returned { field, kind }),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let taken = planner.each(self.arguments.iter().enumerate(), |planner, (index, argument)| {
            let taken = (argument.direction != Direction::Out).then(|| planner.read(&argument.field));
            taken.transpose().map_err(|error| error.with_key(format!("arguments[{index}]")))
        });
        let (taken, database) = Error::both(taken, named::connection(planner, &self.connection))?;
        let name = database.likeliest_name(&named::table_name(planner, None, &self.procedure)?);
        let mut layout = planner.carried();
        let (procedure, places) = self.signature(&database, database.dialect().table(&name), &taken, &mut layout);
        let marks = Marks::new(planner, &database, &[], &taken.into_iter().flatten().collect::<Vec<_>>())?;

        let calling = Calling { database, procedure, marks, places };
        let plan = match planner.inputs()[MAIN].steps.is_empty() {
            true => Plan::source(layout, move |_| calling.once()),
            false => Plan::ordered(layout, |_| Ok((calling, ()))),
        };
        Ok(plan.with_side_effects())
    }
}

impl CallProcedure {
    /// What the driver is to call, and the position in `layout` of each value that comes out.
    fn signature(
        &self,
        database: &Database,
        name: String,
        taken: &[Option<Column>],
        layout: &mut Layout,
    ) -> (Procedure, Vec<(usize, Type)>) {
        let result = self.result.as_ref().map(|result| Field::new(&result.field, result.kind));
        let mut places: Vec<_> = result.iter().map(|field| (layout.make(field.clone()), field.kind)).collect();
        let argument = |(argument, taken): (&Argument, &Option<Column>)| {
            let Some(column) = taken else {
                let field = Field::new(&argument.field, argument.kind);
                places.push((layout.make(field.clone()), field.kind));
                return (database::Direction::Out, field);
            };
            let field = database.sending(&column.field, None).field;
            if argument.direction == Direction::In {
                return (database::Direction::In, field);
            }
            let replaced = Field::new(&field.name, field.kind).with_format(field.format.clone());
            places.push((layout.replace(column.index, replaced), field.kind));
            (database::Direction::InOut, field)
        };
        let arguments = self.arguments.iter().zip(taken).map(argument).collect();
        (Procedure { name, arguments, result }, places)
    }
}

struct Calling {
    database: Database,
    procedure: Procedure,
    marks: Marks,
    places: Vec<(usize, Type)>,
}

impl Calling {
    fn once(&self) -> Result<OneRow> {
        let result = self.database.session()?.call(&self.procedure, &Batch { len: 1, ..Batch::default() })?;
        self.fill(Rows::new(1), &[result]).map(OneRow)
    }

    fn fill(&self, mut rows: Rows, results: &[Batch]) -> Result<Rows> {
        for (index, (place, kind)) in self.places.iter().enumerate() {
            rows.set(*place, whole_column(results, index, *kind)?);
        }
        Ok(rows)
    }
}

impl Ordered for Calling {
    type State = ();
    type Prepared = Batch;

    fn prepare(&self, batch: &Batch) -> Result<Batch> {
        self.marks.of(batch)
    }

    fn process(&self, (): &mut (), _: &Batch, given: Batch, out: &mut Output) -> Result<()> {
        let (mut called, mut results) = (Vec::with_capacity(given.len), Vec::new());
        out.rejects = in_pieces(&mut *self.database.session()?, given.len, |session, rows| {
            results.push(session.call(&self.procedure, &given.slice(rows.clone()))?);
            called.extend(rows.map(|row| row as u32));
            Ok(())
        })?;
        out.emit(self.fill(Rows::picked(called), &results)?);
        Ok(())
    }
}
