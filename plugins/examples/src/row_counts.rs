//! A step that uses one of the pipeline's connections, whichever driver is behind it.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::Int64Array;
use samovar_plugin_api::database::{Dialect, Statement, TableName};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Field, Host, Type};

/// Counts the rows of tables, and gives the fields `table` and `rows`. A table that does not exist is rejected.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct RowCounts {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The exact names of tables or views.
    tables: Vec<String>,
}

impl Step for RowCounts {
    const TYPE: &'static str = "row-counts";
    const CATEGORY: Category = Category::Input;
    const MAIN_INPUT: MainInput = MainInput::None;

    fn examples() -> Vec<Example> {
        let example = Example::new("Counts two tables.", "connection = \"db\"\ntables = [\"teas\", \"sold out\"]");
        let tables = r#"
            CREATE TABLE teas (name TEXT);
            CREATE TABLE "sold out" (name TEXT);
            INSERT INTO teas VALUES ('Assam'), ('Sencha');
        "#;
        vec![example.given_sql(tables).gives("table|rows\nteas|2\nsold out|0")]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        // This checks the connection's name, and connects to nothing.
        let dialect = planner.host().profile(&self.connection)?.dialect;
        let mut layout = Layout::default();
        let (table, rows) = (layout.output("table"), layout.output("rows"));
        Ok(Plan::source(layout.clone(), move |start| {
            Ok(Counter { config: self, host: start.host, dialect, layout, table, rows })
        }))
    }
}

struct Counter {
    config: RowCounts,
    host: Arc<dyn Host>,
    dialect: Dialect,
    layout: Layout,
    table: Out<str>,
    rows: Out<i64>,
}

impl Source for Counter {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number == 0).then(Split::default))
    }

    fn read(&self, _: Split, out: &mut Output) -> Result<()> {
        let mut rows = NewRows::new(&self.layout);
        for name in &self.config.tables {
            let mut row = rows.push();
            row.set(&self.table, name.as_str());
            match self.count(&TableName::new(name))? {
                Some(count) => _ = row.set(&self.rows, count),
                None => out.reject(row.index(), Error::new("there is no such table").with_value(name)),
            }
        }
        out.emit(rows.finish());
        Ok(())
    }
}

impl Counter {
    fn count(&self, table: &TableName) -> Result<Option<i64>> {
        // The session is in the run's transaction, and other steps wait for it until it is dropped.
        let mut session = self.host.database(&self.config.connection)?;
        if session.describe(table)?.is_none() {
            return Ok(None);
        }
        let mut query = Statement::plain(format!("SELECT count(*) FROM {}", self.dialect.table(table)));
        query.results = [Field::new("rows", Type::Integer)].into_iter().collect();
        let mut count = None;
        session.query(&query, &Batch::default(), &mut |batch| {
            count = Some(batch.typed::<Int64Array>(0)?.value(0));
            Ok(false)
        })?;
        Ok(count)
    }
}
