//! Table output: inserts rows into a table.

mod load;

use samovar_plugin_api::database::{Table, TableName};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Category, Column, Error, Example, Field, MAIN, Plan, Planner, Result, Step, Template, closest,
};
use samovar_sql::{Database, KnownTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::load::Load;

/// Inserts rows into a database table, and passes them on.
///
/// The rows are committed when the whole run has succeeded. A row that the database refuses is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct TableOutput {
    /// The name of one of the pipeline's connections.
    connection: String,
    /// The table's name.
    table: Template,
    /// The schema that holds the table.
    #[serde(default)]
    schema: Option<Template>,
    /// The columns to fill. Without any, every field goes to the column of its name.
    #[serde(default)]
    columns: Vec<Mapping>,
    /// Create the table if it is missing, as `samovar sql` would.
    #[serde(default)]
    create: bool,
    /// Delete the table's rows first, even if no row comes.
    #[serde(default)]
    truncate: bool,
    /// Pass on the rows that the database refuses, with a warning, in place of rejecting them.
    #[serde(default)]
    ignore_errors: bool,
}

/// A column, and the field that fills it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Mapping {
    /// The column's name.
    name: String,
    /// The field, if its name is not the column's.
    #[serde(default)]
    field: Option<String>,
}

impl Step for TableOutput {
    const TYPE: &'static str = "table-output";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["TableOutput"];

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            table = "cities"
            create = true
            truncate = true
            columns = [{ name = "city" }, { name = "population", field = "people" }]
        "#;
        let rows = "city|people: Integer\nBergen|291940";
        let about = "Replace the rows of a table, which is created the first time.";
        vec![Example::new(about, config).given(rows).gives("city|people\nBergen|291940")]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        step.refuse(&["return_keys", "tablename_in_field", "partitioning_enabled"])?;
        let mapping = |field: &Element| {
            let name: String = field.required("column_name")?;
            Ok(Mapping { field: field.optional("stream_name").filter(|field| *field != name), name })
        };
        Ok(Self {
            connection: step.required("connection")?,
            table: step.required("table")?,
            schema: step.optional("schema"),
            columns: if step.flag("specify_fields") { step.each("fields/field", mapping)? } else { Vec::new() },
            create: false,
            truncate: step.flag("truncate"),
            ignore_errors: step.flag("ignore_errors"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let database = Database::new(planner.host(), &self.connection).map_err(|error| error.with_key("connection"));
        let sources = self.sources(planner);
        let (sources, database) = (planner.note(sources).unwrap_or_default(), database?);
        let schema = self.schema.as_ref().map(|schema| planner.text(schema)).transpose()?;
        let name = TableName {
            schema: schema.filter(|schema| !schema.is_empty()),
            name: planner.text(&self.table)?,
            catalog: None,
        };
        let columns = sources.iter().map(|source| source.field.clone()).collect();
        let table = Table { connection: self.connection.clone(), name, columns, ..Table::default() };

        // What the table lacks does not fail the plan, since `samovar sql` needs one in order to supply it.
        let existing = database.session().and_then(|mut session| database.find_table(&mut *session, &table.name));
        if let Ok(Some(existing)) = &existing {
            planner.note(check_spelling(&database, &table, existing));
        }
        let lacks = existing.and_then(|existing| match existing {
            None if self.create => Ok(()),
            existing => check_table(&database, &table, existing).map(drop),
        });

        let turn = database.turn(&table.name);
        let load = Load { config: self, table: table.clone(), sources, database, turn: turn.clone() };
        let plan = Plan::ordered(planner.carried(), |start| load.start(start.host)).writing_table(table).sharing(turn);
        Ok(lacks.err().into_iter().flat_map(Error::split).fold(plan, |plan, lack| match &lack.help {
            Some(help) => plan.with_remark(format!("{lack}: {help}")),
            None => plan.with_remark(lack.to_string()),
        }))
    }
}

impl TableOutput {
    /// The fields to store, each under the name of its column.
    fn sources(&self, planner: &mut Planner) -> Result<Vec<Column>> {
        if self.columns.is_empty() {
            let all: Vec<Column> = (0..planner.fields().len()).map(|index| planner.read_at(MAIN, index)).collect();
            return if all.is_empty() { Err(Error::new("the incoming rows have no fields to store")) } else { Ok(all) };
        }
        planner.each(self.columns.iter().enumerate(), |planner, (position, Mapping { name, field })| {
            let key = format!("columns[{position}]");
            if self.columns[..position].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name)) {
                return Err(Error::new(format!("the column `{name}` is listed twice")).with_key(key));
            }
            let source = planner.read(field.as_ref().unwrap_or(name)).map_err(|error| error.with_key(key))?;
            Ok(Column { field: source.field.renamed(name), ..source })
        })
    }
}

fn missing<'a>(database: &Database, table: &'a Table, existing: &KnownTable) -> impl Iterator<Item = &'a Field> {
    table.columns.iter().filter(move |field| database.find_column(existing, &field.name).is_none())
}

fn no_such_column(table: &Table, column: &Field) -> Error {
    Error::new(format!("the table `{}` has no column `{}`", table.name.name, column.name))
}

/// Fails if a missing column looks like a misspelling of one that nothing fills.
fn check_spelling(database: &Database, table: &Table, existing: &KnownTable) -> Result<()> {
    let misspelt = missing(database, table, existing).filter_map(|column| {
        let names = existing.columns.iter().map(|column| column.field.name.as_str());
        let meant = closest(&column.name, names.filter(|name| table.columns.position(name).is_none()))?;
        let help = format!("did you mean `{meant}`? `columns` says which field goes to which column");
        Some(no_such_column(table, column).with_help(help))
    });
    Error::all(misspelt).map_or(Ok(()), Err)
}

/// Fails unless the table exists and has all the columns.
fn check_table(database: &Database, table: &Table, existing: Option<KnownTable>) -> Result<KnownTable> {
    let Some(existing) = existing else {
        let cause = format!("the connection `{}` has no table `{}`", table.connection, table.name.name);
        return Err(Error::new(cause).with_help("create it with `samovar sql FILE --execute`, or set `create = true`"));
    };
    let help = "add it with `samovar sql FILE --execute`, or list the `columns` to fill";
    let missing = missing(database, table, &existing).map(|column| no_such_column(table, column).with_help(help));
    Error::all(missing).map_or(Ok(existing), Err)
}
