//! Table exists and Column exists: whether a database has what a row names.

use std::collections::HashMap;

use samovar_plugin_api::database::TableName;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, In, Ordered, Out, Output, Plan, Planner, Result, Rows, Step, Template,
};
use samovar_sql::{Database, KnownTable};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::named;

const ORDERS: &str = "CREATE TABLE orders (id INTEGER, amount REAL);";

/// Adds a Boolean field that says whether the database has the table or view that a field names.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct TableExists {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The field with the table's name.
    #[schemars(extend("format" = "field"))]
    table_field: String,
    /// The schema to look in.
    #[serde(default)]
    schema: Option<Template>,
    /// The name of the new field.
    result: String,
}

impl Step for TableExists {
    const TYPE: &'static str = "table-exists";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["TableExists"];

    fn examples() -> Vec<Example> {
        let example =
            Example::new("Two names are tried.", "connection = \"db\"\ntable-field = \"name\"\nresult = \"found\"");
        vec![example.given_sql(ORDERS).given("name\norders\nreturns").gives("name|found\norders|Y\nreturns|N")]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        Ok(Self {
            connection: step.required("connection")?,
            table_field: step.required("tablenamefield")?,
            schema: step.optional("schemaname"),
            result: step.required("resultfieldname")?,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let table = planner.input(&self.table_field).map_err(|error| error.with_key("table-field"));
        let (table, database) = Error::both(table, named::connection(planner, &self.connection))?;
        let name = named::table_name(planner, self.schema.as_ref(), &Template::default())?;
        let mut layout = planner.carried();
        let search = Search { database, name, table: Some(table), column: None, result: layout.output(&self.result) };
        Ok(Plan::ordered(layout, |_| Ok((search, ()))))
    }
}

/// Adds a Boolean field that says whether a table or view has the column that a field names. A missing table has none.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ColumnExists {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table's name.
    #[serde(default)]
    table: Option<Template>,
    /// A field with the table's name, in place of `table`.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    table_field: Option<String>,
    /// The schema that holds the table.
    #[serde(default)]
    schema: Option<Template>,
    /// The field with the column's name.
    #[schemars(extend("format" = "field"))]
    column_field: String,
    /// The name of the new field.
    result: String,
}

impl Step for ColumnExists {
    const TYPE: &'static str = "column-exists";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["ColumnExists"];
    const HARMLESS: Harmless = &[("tablename tablenamefield", "`istablenameInfield` says which of the two counts")];

    fn examples() -> Vec<Example> {
        let config = "connection = \"db\"\ntable = \"orders\"\ncolumn-field = \"name\"\nresult = \"found\"";
        let example = Example::new("Two names are tried.", config).given_sql(ORDERS);
        vec![example.given("name\namount\ncolour").gives("name|found\namount|Y\ncolour|N")]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let in_field = step.flag("istablenameInfield");
        Ok(Self {
            connection: step.required("connection")?,
            table: (!in_field).then(|| step.required("tablename")).transpose()?,
            table_field: in_field.then(|| step.required("tablenamefield")).transpose()?,
            schema: step.optional("schemaname"),
            column_field: step.required("columnnamefield")?,
            result: step.required("resultfieldname")?,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let table = match (&self.table, &self.table_field) {
            (Some(_), None) => Ok(None),
            (None, Some(field)) => planner.input(field).map(Some).map_err(|error| error.with_key("table-field")),
            _ => Err(Error::new("the step needs either `table` or `table-field`")),
        };
        let column = planner.input(&self.column_field).map(Some).map_err(|error| error.with_key("column-field"));
        let database = named::connection(planner, &self.connection);
        let ((table, column), database) = Error::both(Error::both(table, column), database)?;
        let name = named::table_name(planner, self.schema.as_ref(), &self.table.unwrap_or_default())?;
        let mut layout = planner.carried();
        let search = Search { database, name, table, column, result: layout.output(&self.result) };
        Ok(Plan::ordered(layout, |_| Ok((search, ()))))
    }
}

struct Search {
    database: Database,
    /// The schema, and the table unless a field names it.
    name: TableName,
    table: Option<In<str>>,
    column: Option<In<str>>,
    result: Out<bool>,
}

impl Ordered for Search {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    /// Each table is looked up once a batch, and no more rarely, since an earlier step may be making tables.
    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let tables = self.table.as_ref().map(|field| field.values(batch)).transpose()?;
        let columns = self.column.as_ref().map(|field| field.values(batch)).transpose()?;
        let (mut session, mut known) = (self.database.session()?, HashMap::<&str, Option<KnownTable>>::new());
        let mut exists = |row| {
            let name = tables.as_ref().map_or(Some(self.name.name.as_str()), |tables| tables.get(row));
            let Some(name) = name.filter(|name| !name.is_empty() && !name.contains('\0')) else { return Ok(false) };
            if !known.contains_key(name) {
                let given = TableName { name: name.to_owned(), ..self.name.clone() };
                known.insert(name, self.database.find_table(&mut *session, &given)?);
            }
            let has =
                |table, column: Option<&str>| column.and_then(|to| self.database.find_column(table, to)).is_some();
            Ok(known[name]
                .as_ref()
                .is_some_and(|table| columns.as_ref().is_none_or(|names| has(table, names.get(row)))))
        };
        let found = (0..batch.len).map(&mut exists).collect::<Result<Vec<bool>>>()?;
        out.emit(Rows::same().with_values(&self.result, found));
        Ok(())
    }
}
