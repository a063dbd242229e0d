//! Combination lookup: gives each combination of values a key.

mod java_hash;
mod work;

use samovar_plugin_api::database::Table;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Field, Origin, Plan, Planner, Result, Step, Template, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::work::Combinations;
use crate::named::{connection, table_name};
use crate::warehouse::{NewKeys, Pair, check_distinct};
use crate::writing::writing;

/// Adds the key that a table has for each row's combination of values, and inserts those that it lacks.
///
/// A null matches a null. This keeps a junk dimension, or any dimension without history.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CombinationLookup {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table's name.
    #[schemars(extend("format" = "table"))]
    table: Template,
    /// The schema that holds the table.
    #[serde(default)]
    schema: Option<Template>,
    /// Create the table if it is missing, as `samovar sql` would.
    #[serde(default)]
    create: bool,
    /// The column of the keys, and the field that is added.
    key: String,
    /// The columns of a combination, and their fields.
    columns: Vec<Pair>,
    /// Remove those fields from the rows.
    #[serde(default)]
    replace: bool,
    #[serde(flatten)]
    new_keys: NewKeys,
    /// A column for the start of the run that inserted the row.
    #[serde(default)]
    inserted_at: Option<String>,
    /// A column for Kettle's hash of the values, which must match too. One short index then serves a wide combination.
    #[serde(default)]
    hash: Option<String>,
}

impl Step for CombinationLookup {
    const TYPE: &'static str = "combination-lookup";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["CombinationLookup"];
    const HARMLESS: Harmless = &[
        ("commit", "the run commits once, at its end"),
        ("cache_size preloadCache", "it only tunes speed"),
        ("crcfield", "it counts only with `crc`"),
        ("sequence fields/return/use_autoinc", "`creation_method` says where keys come from"),
    ];

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            table = "dim_style"
            create = true
            key = "style_key"
            columns = ["colour", "size"]
            replace = true
        "#;
        let example = Example::new("Put one key in place of two fields.", config);
        vec![
            example
                .given("item|colour|size\nhat|red|S\ncap|blue|S\ntie|red|S")
                .gives("item|style_key\nhat|1\ncap|2\ntie|1"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        Ok(Self {
            connection: step.required("connection")?,
            table: step.required("table")?,
            schema: step.optional("schema"),
            create: false,
            key: step.required("fields/return/name")?,
            columns: step.each("fields/key", Pair::from_kettle)?,
            replace: step.flag("replace"),
            new_keys: NewKeys::from_kettle(step)?,
            inserted_at: step.optional("last_update_field"),
            hash: step.flag("crc").then(|| step.required("crcfield")).transpose()?,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let database = connection(planner, &self.connection);
        let (database, sources) = Error::both(database, Pair::read(planner, "columns", &self.columns))?;
        if sources.is_empty() {
            return Err(Error::new("a combination needs at least one column").with_key("columns"));
        }
        let source = self.new_keys.plan(planner, self.schema.as_ref())?;
        let hash = self.hash.map(|name| Field::new(name, Type::Integer));
        let stamp = self.inserted_at.map(|name| Field::new(name, Type::Date));
        let values = sources.iter().map(|source| &source.field);
        let table = Table {
            connection: self.connection,
            name: table_name(planner, self.schema.as_ref(), &self.table)?,
            columns: values.clone().chain(&hash).chain(&stamp).cloned().collect(),
            key: Some((self.key.clone(), source.is_counted())),
            index: hash.as_ref().map_or_else(|| values.map(|it| it.name.clone()).collect(), |it| vec![it.name.clone()]),
            create: self.create,
        };
        check_distinct(&table)?;

        let mut layout = planner.carried();
        let is_replaced = |origin| self.replace && sources.iter().any(|source| origin == Origin::Carried(source.index));
        layout.0.retain(|output| !is_replaced(output.origin));
        let output = layout.make(Field::new(&self.key, Type::Integer));
        let found = database.session().and_then(|mut session| database.find_table(&mut *session, &table.name));
        let combinations = Combinations {
            database: database.clone(),
            table: table.clone(),
            key: self.key,
            sources,
            hash,
            stamp,
            output,
        };
        let plan = Plan::ordered(layout, move |start| combinations.start(source, &start));
        Ok(writing(plan, planner, &database, table, found))
    }
}
