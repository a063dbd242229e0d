//! Database join: runs a query for each row, and pairs the row with those of the result.

mod joining;

use samovar_plugin_api::database::Statement;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Plan, Planner, Result, Setting, Step};
use samovar_sql::script::Verb;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::joining::Joining;
use crate::named;
use crate::user_sql::{self, MarkValue, Marks, Variables};

/// Runs a query for each row, and gives the row once for each row of the result, with the result's columns added.
///
/// A row whose values the database refuses is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct DatabaseJoin {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The query. Its marks `?` take the `values`, and then the `fields`, by position.
    #[schemars(extend("format" = "sql"))]
    sql: String,
    /// The values of the first marks.
    #[serde(default)]
    values: Vec<MarkValue>,
    /// The fields for the other marks. One may be listed more than once.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    fields: Vec<String>,
    /// A field that holds each row's own query, which is run as it is. `sql` is then only a sample with the same columns.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    sql_field: Option<String>,
    /// Also give a row whose result is empty, once and with nulls.
    #[serde(default)]
    outer: bool,
    /// The most rows to take of each result.
    #[serde(default)]
    limit: Option<Setting<i64>>,
    /// What is filled into the text of `sql`, and of the queries in `sql-field`.
    #[serde(default)]
    variables: Variables,
}

impl Step for DatabaseJoin {
    const TYPE: &'static str = "database-join";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["DBJoin", "DynamicSQLRow"];
    const HARMLESS: Harmless = &[
        ("query_only_on_change", "it only tunes speed"),
        ("parameter/field/type", "a value is sent in its field's own type, as in Kettle"),
    ];

    fn examples() -> Vec<Example> {
        let cities = "
            CREATE TABLE cities (city TEXT, country TEXT, people INTEGER);
            INSERT INTO cities VALUES ('Bergen', 'NO', 291940), ('Bodø', 'NO', 53712), ('Oslo', 'NO', 717710);
        ";
        let config = r#"
            connection = "db"
            sql = "SELECT city FROM cities WHERE country = ? ORDER BY people DESC"
            fields = ["country"]
            limit = 2
            outer = true
        "#;
        vec![
            Example::new("Each country gets its two largest cities, if it has any.", config)
                .given_sql(cities)
                .given("country\nIS\nNO")
                .gives("country|city\nIS|\nNO|Oslo\nNO|Bergen"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let sql: String = step.required("sql")?;
        let is_dynamic = step.text("type").is_some_and(|id| id.eq_ignore_ascii_case("DynamicSQLRow"));
        Ok(Self {
            connection: step.required("connection")?,
            variables: Variables::from_kettle(step.flag("replace_vars"), (!is_dynamic).then_some(&sql)),
            sql,
            values: Vec::new(),
            fields: step.each("parameter/field", |field| field.required("name"))?,
            sql_field: is_dynamic.then(|| step.required("sql_fieldname")).transpose()?,
            outer: step.flag("outer_join"),
            limit: step.setting("rowlimit").filter(|limit| *limit != Setting::Value(0)),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let own_sql = self.sql_field.as_ref().map(|name| planner.input(name).map_err(|to| to.with_key("sql-field")));
        let own_sql = planner.note(own_sql.transpose()).flatten();
        let limit = planner.note(user_sql::limit(planner, self.limit.as_ref())).flatten();
        let fields = user_sql::read_fields(planner, "fields", &self.fields);
        let (fields, database) = Error::both(fields, named::connection(planner, &self.connection))?;
        let marks = Marks::new(planner, &database, &self.values, &fields)?;

        let sql = self.variables.fill(&self.sql, &*database.host)?;
        let sql = user_sql::only_statement(&database, &sql)?;
        let mut query = Statement { limit, ..Statement::for_each_row(sql, marks.parameters()) };
        let receiving = user_sql::describe(&database, &mut query)?;
        let mut layout = planner.carried();
        let first = layout.len();
        receiving.fields.iter().for_each(|field| _ = layout.make(field.clone()));

        let (outer, variables) = (self.outer, self.variables);
        let joining = Joining { database: database.clone(), query, marks, own_sql, variables, receiving, first, outer };
        let plan = user_sql::taking_turns(Plan::ordered(layout, |_| Ok((joining, ()))), &database, sql);
        Ok(if Verb::of(sql, database.dialect().syntax) == Verb::Read { plan } else { plan.with_side_effects() })
    }
}
