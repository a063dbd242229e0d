//! Table output: inserts rows into a table.

mod emptying;
mod kettle;
mod load;
mod routing;

use samovar_plugin_api::database::Table;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Field, MAIN, Plan, Planner, Result, Step, Template, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::emptying::Emptying;
use self::load::{Load, Source};
use self::routing::Routing;
use crate::named::{connection, table_name};
use crate::writing::writing;

/// Inserts rows into a database table, and passes them on.
///
/// The rows are committed when the whole run has succeeded. A row that the database refuses is rejected.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct TableOutput {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table's name.
    #[serde(default)]
    #[schemars(extend("format" = "table"))]
    table: Option<Template>,
    /// The schema that holds the table.
    #[serde(default)]
    schema: Option<Template>,
    /// The columns to fill. Without any, every field goes to the column of its name.
    #[serde(default)]
    columns: Vec<Mapping>,
    /// Create the table if it is missing, as `samovar sql` would. On MySQL it stays if the run fails.
    #[serde(default)]
    create: bool,
    /// Delete the rows that the table had before the run, even if no row comes.
    #[serde(default)]
    truncate: bool,
    /// Pass on the rows that the database refuses, with a warning, in place of rejecting them.
    #[serde(default)]
    ignore_errors: bool,
    /// A new field for the key that the database gives each row.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    key_field: Option<String>,
    /// The column of that key, if it is not the table's first.
    #[serde(default)]
    key_column: Option<String>,
    /// In place of `table`: the field that names each row's table.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    table_field: Option<String>,
    /// Store that field too, where there are no `columns`.
    #[serde(default)]
    store_table_field: bool,
    /// Send each row to a table for its month or day, such as `sales_202401`.
    #[serde(default)]
    partition: Option<Partition>,
}

/// A column, and the field that fills it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Mapping {
    /// The column's name.
    #[schemars(extend("format" = "column"))]
    name: String,
    /// The field, if its name is not the column's.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    field: Option<String>,
    /// Store a Date or a Timestamp without its time of day.
    #[serde(default)]
    date_only: bool,
}

/// How rows are spread over tables.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Partition {
    /// The field with each row's date.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// What each table holds.
    by: Period,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Period {
    /// Its name ends in `_yyyyMM`.
    Month,
    /// Its name ends in `_yyyyMMdd`.
    Day,
}

impl Step for TableOutput {
    const TYPE: &'static str = "table-output";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["TableOutput", kettle::BULK_LOADER];
    const HARMLESS: Harmless = &[
        ("commit", "the run commits once, at its end"),
        ("use_batch", "it only tunes speed"),
        ("fields", "it counts only with `specify_fields`"),
        ("partitioning_daily partitioning_monthly", "they count only with `partitioning_enabled`"),
        ("return_keys", "it counts only with `return_field`"),
        ("table tablename_field tablename_in_table", "`tablename_in_field` says which of these count"),
        (
            "PsqlPath delimiter enclosure stop_on_error",
            "the bulk loader needs no psql here, and always stops at an error",
        ),
    ];

    fn examples() -> Vec<Example> {
        let replace = r#"
            connection = "db"
            table = "cities"
            create = true
            truncate = true
            columns = [{ name = "city" }, { name = "population", field = "people" }]
        "#;
        let keys = r#"
            connection = "db"
            table = "authors"
            key-field = "author_id"
        "#;
        vec![
            Example::new("Replace the rows of a table, which is created the first time.", replace)
                .given("city|people: Integer\nBergen|291940")
                .gives("city|people\nBergen|291940"),
            Example::new("Pass on the key that each row is given.", keys)
                .given_sql("CREATE TABLE authors (id INTEGER PRIMARY KEY, name TEXT)")
                .given("name\nIlse\nKemi")
                .gives("name|author_id\nIlse|1\nKemi|2"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        kettle::read(step)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let database = connection(planner, &self.connection);
        let (sources, routing) = (self.sources(planner), self.routing(planner));
        let (database, (sources, routing)) = Error::both(database, Error::both(sources, routing))?;
        let mut table = Table {
            connection: self.connection,
            name: table_name(planner, self.schema.as_ref(), &self.table.unwrap_or_default())?,
            columns: sources.iter().map(|source| source.field.clone()).collect(),
            create: self.create,
            ..Table::default()
        };
        let mut layout = planner.carried();
        let key_field = self.key_field.as_ref().map(|name| layout.make(Field::new(name, Type::Integer)));
        let (is_routed, ignore_errors) = (routing.is_some(), self.ignore_errors);
        let stored: Vec<_> = sources.iter().map(|it| it.input.clone()).collect();
        let load = Load {
            database: database.clone(),
            table: table.clone(),
            sources,
            routing,
            key: key_field.map(|field| (field, self.key_column.clone())),
            ignore_errors,
        };
        let plan = Plan::ordered(layout, |start| load.start(&start));
        if is_routed {
            return Ok(plan.with_side_effects());
        }

        let found = database.session().and_then(|mut session| database.find_table(&mut *session, &table.name));
        let existing = found.as_ref().ok().and_then(Option::as_ref);
        if let Some(field) = self.key_field {
            let first = || Some(database.dialect().quote(&existing?.columns.first()?.field.name));
            let column = self.key_column.or_else(first).unwrap_or(field);
            table.key = Some((column.clone(), table.columns.position(&column).is_none()));
        }
        if self.truncate {
            Emptying::ask(
                &database,
                &existing.map_or_else(|| database.likeliest_name(&table.name), |it| it.name.clone()),
            );
        }
        Ok(writing(plan.storing(&table.name, &stored), planner, &database, table, found))
    }
}

impl TableOutput {
    /// The fields to store, each under the name of its column.
    fn sources(&self, planner: &mut Planner) -> Result<Vec<Source>> {
        if self.columns.is_empty() {
            let left_out = self.table_field.as_ref().filter(|_| !self.store_table_field);
            let left_out = left_out.and_then(|name| planner.fields().position(name));
            let stored = (0..planner.fields().len()).filter(|index| Some(*index) != left_out);
            let all: Vec<Source> = stored.map(|index| Source::new(planner.read_at(MAIN, index), false)).collect();
            return if all.is_empty() { Err(Error::new("the incoming rows have no fields to store")) } else { Ok(all) };
        }
        planner.each(self.columns.iter().enumerate(), |planner, (position, Mapping { name, field, date_only })| {
            let key = format!("columns[{position}]");
            if self.columns[..position].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
                return Err(Error::new(format!("the column `{name}` is listed twice")).with_key(key));
            }
            let mut source = planner.read(field.as_ref().unwrap_or(name)).map_err(|error| error.with_key(key))?;
            source.field.name = name.clone();
            Ok(Source::new(source, *date_only))
        })
    }

    /// How each row's table is found, unless there is only one.
    fn routing(&self, planner: &mut Planner) -> Result<Option<Routing>> {
        let routing = match (&self.table, &self.table_field, &self.partition) {
            (Some(_), None, None) => return Ok(None),
            (None, Some(field), None) => Routing::by_name(planner, field).map_err(|it| it.with_key("table-field"))?,
            (Some(_), None, Some(partition)) => {
                Routing::by_date(planner, partition).map_err(|error| error.with_key("partition"))?
            }
            (None, None, _) => return Err(Error::new("the step needs a `table`")),
            (_, Some(_), _) => {
                return Err(
                    Error::new("`table-field` goes with neither `table` nor `partition`").with_key("table-field")
                );
            }
        };
        match [("create", self.create), ("truncate", self.truncate)].into_iter().find(|(_, is_set)| *is_set) {
            Some((key, _)) => Err(Error::new(format!("`{key}` needs one table for all rows")).with_key(key)),
            None => Ok(Some(routing)),
        }
    }
}
