//! Execute row SQL: runs the script that each row holds or names.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Batch, Category, Error, Example, Host, Plan, Planner, Result, Step};
use samovar_sql::script::Script;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::counts::CountFields;
use super::each_row::{self, Scripts};
use crate::named;

/// Runs the SQL that a field holds, for each row, and passes the rows on.
///
/// The text is run as it is, so it must come from a source that you trust. A row whose SQL fails is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ExecuteRowSql {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The field with the statements, which end in `;`.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The field holds the path of a UTF-8 file with the statements.
    #[serde(default)]
    from_file: bool,
    /// Send the text as one statement, as a trigger with `;` in its body needs.
    #[serde(default)]
    single_statement: bool,
    /// Fields to add, with the counts of rows that the statements met.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    counts: CountFields,
}

impl Step for ExecuteRowSql {
    const TYPE: &'static str = "execute-row-sql";
    const CATEGORY: Category = Category::Scripting;
    const KETTLE: &'static [&'static str] = &["ExecSQLRow"];
    const HARMLESS: Harmless = &[("commit", "the run commits once, at its end")];

    fn examples() -> Vec<Example> {
        let config = "connection = \"db\"\nfield = \"sql\"\ncounts = { deleted = \"gone\" }";
        vec![
            Example::new("Each row brings its statement.", config)
                .given_sql("CREATE TABLE visits (year INTEGER); INSERT INTO visits VALUES (2019), (2020), (2024);")
                .given("sql\nDELETE FROM visits WHERE year < 2021")
                .gives("sql|gone\nDELETE FROM visits WHERE year < 2021|2"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        Ok(Self {
            connection: step.required("connection")?,
            field: step.required("sql_field")?,
            from_file: step.flag("sqlFromfile"),
            single_statement: step.flag_or("sendOneStatement", true),
            counts: CountFields::from_kettle(step),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let field = planner.input::<str>(&self.field).map_err(|error| error.with_key("field"));
        let (field, database) = Error::both(field, named::connection(planner, &self.connection))?;
        let (host, syntax) = (database.host.clone(), database.dialect().syntax);
        let compose = move |batch: &Batch, row| {
            let script = match field.values(batch)?.get(row) {
                None => Err(Error::new("the row has no SQL")),
                Some(path) if self.from_file => {
                    read(&*host, path).and_then(|text| Script::new(&text, syntax, self.single_statement))
                }
                Some(text) => Script::new(text, syntax, self.single_statement),
            };
            script.map_err(|error| error.with_field(&field.field().name))
        };
        Ok(each_row::plan(planner.carried(), database, Scripts::Own(Box::new(compose)), &self.counts))
    }
}

fn read(host: &dyn Host, path: &str) -> Result<String> {
    let path = host.path(path)?;
    let text = std::fs::read_to_string(host.readable(&path)).map_err(|cause| Error::io("read", &path, &cause))?;
    Ok(text.strip_prefix('\u{feff}').map(str::to_owned).unwrap_or(text))
}
