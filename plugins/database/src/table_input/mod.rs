//! Table input: the rows of a query.

mod stream;

use samovar_plugin_api::database::{Session, Sink, Statement};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Column, Error, Example, Host, Layout, MAIN, MainInput, Plan, Planner, Result, Setting, Step,
    Template,
};
use samovar_sql::script::{Verb, pointing_into};
use samovar_sql::{Database, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::stream::Stream;
use crate::named;
use crate::user_sql::{self, MarkValue, Marks, Variables};

/// Reads the rows of a query or of a whole table.
///
/// The rows are those of the moment when the query begins, whatever later steps write. The fields are named by the
/// query's columns, and a name that is repeated gets `_1`, then `_2`.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct TableInput {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The query. Its marks `?` take the `values`, and then the fields of the rows in `from`, by position.
    #[serde(default)]
    #[schemars(extend("format" = "sql"))]
    sql: Option<String>,
    /// A table or view to read whole, in place of `sql`.
    #[serde(default)]
    table: Option<Template>,
    /// The schema that holds `table`.
    #[serde(default)]
    schema: Option<Template>,
    /// The values of the first marks.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    values: Vec<MarkValue>,
    /// What becomes of the rows in `from`. Their fields are not passed on. By default, the query runs for each if it has
    /// marks left for them.
    #[serde(default)]
    incoming: Option<Incoming>,
    /// The most rows to read each time that the query runs.
    #[serde(default)]
    limit: Option<Setting<i64>>,
    /// What is filled into the text of `sql`.
    #[serde(default)]
    variables: Variables,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Incoming {
    /// The query runs for each row.
    EachRow,
    /// The query runs once, with the fields of all rows laid end to end.
    OneList,
    /// The query runs once, after the last row, and takes none of them.
    Ignored,
}

impl Step for TableInput {
    const TYPE: &'static str = "table-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["TableInput"];
    const HARMLESS: Harmless = &[
        ("lazy_conversion_active", "it only tunes speed"),
        ("cached_row_meta_active row-meta", "the database is asked for the fields"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let cities = "
            CREATE TABLE cities (city TEXT, country TEXT, people INTEGER);
            INSERT INTO cities VALUES ('Bergen', 'NO', 291940), ('Lund', 'SE', 94393), ('Oslo', 'NO', 717710);
        ";
        let bound = r#"
            connection = "db"
            sql = "SELECT city, people FROM cities WHERE people > ? ORDER BY city"
            values = [{ value = "100000", type = "integer" }]
        "#;
        let fed = "connection = \"db\"\nsql = \"SELECT city FROM cities WHERE country = ? ORDER BY city\"";
        vec![
            Example::new("A value fills the mark. It could also be a parameter, such as `${least}`.", bound)
                .given_sql(cities)
                .gives("city|people\nBergen|291940\nOslo|717710"),
            Example::new("The query runs for each incoming row.", fed)
                .given_sql(cities)
                .given("country\nSE\nNO")
                .gives("city\nLund\nBergen\nOslo"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let sql: String = step.required("sql")?;
        let incoming = match (step.text("lookup"), step.flag("execute_each_row")) {
            (Some(_), true) => Some(Incoming::EachRow),
            (Some(_), false) => Some(Incoming::OneList),
            (None, _) => sql.contains('?').then_some(Incoming::Ignored),
        };
        Ok(Self {
            connection: step.required("connection")?,
            variables: Variables::from_kettle(step.flag("variables_active"), Some(&sql)),
            sql: Some(sql),
            table: None,
            schema: None,
            values: Vec::new(),
            incoming,
            limit: step.setting("limit").filter(|limit| *limit != Setting::Value(0)),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let database = named::connection(planner, &self.connection)?;
        let limit = planner.note(user_sql::limit(planner, self.limit.as_ref())).flatten();
        let sql = self.query(planner, &database)?;
        let count = text::marks(&sql, database.dialect().syntax).len();
        let incoming = self.incoming.or((count > self.values.len()).then_some(Incoming::EachRow));
        let incoming = incoming.filter(|_| !planner.inputs()[MAIN].steps.is_empty()).unwrap_or(Incoming::Ignored);
        let taken = if incoming == Incoming::Ignored { 0 } else { planner.fields().len() };
        let fields: Vec<Column> = (0..taken).map(|index| planner.read_at(MAIN, index)).collect();
        let marks = Marks::new(planner, &database, &self.values, &fields)?;

        let mut parameters = marks.parameters();
        if incoming == Incoming::OneList && taken > 0 {
            let row = parameters.0.split_off(self.values.len());
            let rows = (count.saturating_sub(parameters.len()) / taken).max(1);
            parameters.0.extend(row.iter().cycle().take(rows * taken).cloned());
        }
        let mut query = match incoming == Incoming::EachRow || !parameters.is_empty() {
            true => Statement::for_each_row(&sql, parameters),
            false => Statement::plain(&sql),
        };
        query.limit = limit;
        let receiving = user_sql::describe(&database, &mut query)?;
        let mut layout = Layout::default();
        receiving.fields.iter().for_each(|field| _ = layout.make(field.clone()));

        let reading = Reading { query, marks, incoming, values: self.values.len() };
        let (reader, writes) = (database.clone(), Verb::of(&sql, database.dialect().syntax) != Verb::Read);
        let plan = Plan::source(layout, move |start| {
            Stream::start(reader, receiving, move |session, sink| reading.run(&*start.host, session, sink))
        });
        Ok(user_sql::taking_turns(if writes { plan.with_side_effects() } else { plan }, &database, &sql))
    }
}

impl TableInput {
    fn query(&self, planner: &Planner, database: &Database) -> Result<String> {
        match (&self.sql, &self.table) {
            (Some(_), None) if self.schema.is_some() => {
                Err(Error::new("`schema` goes with `table`; a query names its own schemas").with_key("schema"))
            }
            (Some(sql), None) => {
                user_sql::only_statement(database, &self.variables.fill(sql, &**planner.host())?).map(str::to_owned)
            }
            (None, Some(table)) => {
                let name = named::table_name(planner, self.schema.as_ref(), table)?;
                Ok(format!("SELECT * FROM {}", database.table(&mut *database.session()?, &name)?.sql))
            }
            _ => Err(Error::new("the step needs either `sql` or `table`")),
        }
    }
}

struct Reading {
    query: Statement,
    marks: Marks,
    incoming: Incoming,
    /// How many of the marks do not take fields.
    values: usize,
}

impl Reading {
    fn run(&self, host: &dyn Host, session: &mut dyn Session, sink: Sink) -> Result<()> {
        let mut wanted = true;
        let mut ask = |given: Batch| {
            let outcome = session.query(&self.query, &given, &mut |rows| sink(rows).inspect(|more| wanted = *more));
            outcome.map(|()| wanted).map_err(|mut error| {
                error.row = None;
                if error.field.is_some() || host.cancelled() { error } else { pointing_into(&self.query.sql, error) }
            })
        };
        match self.incoming {
            Incoming::Ignored => ask(self.marks.of(&Batch { len: 1, ..Batch::default() })?).map(drop),
            Incoming::OneList => ask(self.one_list(host)?).map(drop),
            Incoming::EachRow => {
                while let Some(batch) = host.next_batch(MAIN)?
                    && ask(self.marks.of(&batch)?)?
                {}
                Ok(())
            }
        }
    }

    /// One row with the values, and then the fields of all incoming rows.
    fn one_list(&self, host: &dyn Host) -> Result<Batch> {
        let (marks, mut columns, mut rows) = (self.query.parameters.len(), Vec::new(), 0);
        while let Some(batch) = host.next_batch(MAIN)? {
            let given = self.marks.of(&batch)?;
            for row in (0..batch.len).take(marks + 1 - rows.min(marks + 1)) {
                let skipped = if rows + row == 0 { 0 } else { self.values };
                columns.extend(given.slice(row..row + 1).columns.into_iter().skip(skipped));
            }
            rows += batch.len;
        }
        if rows == 0 || columns.len() != marks {
            let error =
                Error::new(format!("the query has {marks} of the marks `?`, and the count of rows for them is {rows}"));
            return Err(error.with_help("the fields of all rows together must fill the marks"));
        }
        Ok(Batch { len: 1, number: 0, columns })
    }
}
