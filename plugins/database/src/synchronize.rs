//! Synchronize after merge: inserts, updates or deletes, as a field of each row says.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Plan, Planner, Result, Step, Template, Type};
use samovar_toolkit::values::Conversion;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::keyed::Search;
use crate::keyed::writing::{Action, Actions, Missing, Writing, Written};

/// Inserts, updates or deletes a table's rows, as a field of each row says, and passes the row on.
///
/// Each row sees what the rows before it have written. Any other text in the field writes nothing. A row is rejected if
/// the field is null, or if the database refuses it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Synchronize {
    #[serde(flatten)]
    search: Search,
    #[serde(flatten)]
    written: Written,
    /// The field that says what to do.
    #[schemars(extend("format" = "field"))]
    operation_field: String,
    /// The text that calls for an insert. If it is empty, none does.
    #[serde(default = "new")]
    insert_on: Template,
    /// The text that calls for an update. If it is empty, none does.
    #[serde(default = "changed")]
    update_on: Template,
    /// The text that calls for a delete. If it is empty, none does.
    #[serde(default = "deleted")]
    delete_on: Template,
    /// Read before writing: a row that is no insert is rejected unless it has a match, and an update that would change
    /// nothing is left out.
    #[serde(default)]
    verify: bool,
    /// The String field that names each row's table. `table` is then not used.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    table_field: Option<String>,
}

fn new() -> Template {
    Template("new".into())
}

fn changed() -> Template {
    Template("changed".into())
}

fn deleted() -> Template {
    Template("deleted".into())
}

impl Step for Synchronize {
    const TYPE: &'static str = "synchronize";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["SynchronizeAfterMerge"];
    const HARMLESS: Harmless = &[
        ("commit", "the run commits once, at its end"),
        ("lookup/key/name2", "it counts only in a BETWEEN"),
        ("use_batch", "it only tunes speed"),
        ("tablename_field", "it counts only with `tablename_in_field`"),
    ];

    fn examples() -> Vec<Example> {
        let config = r#"
            connection = "db"
            table = "teas"
            keys = [{ column = "id" }]
            operation-field = "change"
        "#;
        vec![
            Example::new("Apply the differences between two versions of a list.", config)
                .given_sql(
                    "CREATE TABLE teas (id INTEGER, name TEXT); INSERT INTO teas VALUES (1, 'Asam'), (2, 'Mate')",
                )
                .given("id: Integer|name|change\n1|Assam|changed\n2|Mate|deleted\n3|Sencha|new")
                .gives("id|name|change\n1|Assam|changed\n2|Mate|deleted\n3|Sencha|new"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let text = |tag| Template(step.optional(tag).unwrap_or_default());
        let table_field = step.flag("tablename_in_field").then(|| step.required("tablename_field")).transpose()?;
        let table = if table_field.is_some() { text("lookup/table") } else { step.required("lookup/table")? };
        Ok(Self {
            search: Search::from_kettle(step, table)?,
            written: Written::from_kettle(step)?,
            operation_field: step.required("operation_order_field")?,
            insert_on: text("order_insert"),
            update_on: text("order_update"),
            delete_on: text("order_delete"),
            verify: step.flag("perform_lookup"),
            table_field,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let operation = planner.read(&self.operation_field).map_err(|error| error.with_key("operation-field"));
        let table_field = self.table_field.as_ref().map(|name| match planner.read(name)? {
            column if column.field.kind == Type::String => Ok(column.index),
            _ => Err(Error::new("the name of a table must be a String").with_field(name)),
        });
        let (operation, table_field) =
            Error::both(operation, table_field.transpose().map_err(|error| error.with_key("table-field")))?;
        let [insert, update, delete] =
            [&self.insert_on, &self.update_on, &self.delete_on].map(|text| planner.text(text));
        let mut texts = vec![(insert?, Action::Insert), (update?, Action::Update), (delete?, Action::Delete)];
        texts.retain(|(text, _)| !text.is_empty());
        let does = |action| texts.iter().any(|(_, other)| *other == action);
        let (inserts, updates) = (does(Action::Insert), does(Action::Update));

        let (as_text, otherwise) =
            (Conversion::new(&operation.field, Type::String)?, self.verify.then_some(Action::Find));
        let steering = table_field.into_iter().chain([operation.index]).collect();
        let actions: Actions = Box::new(move |batch, out| {
            let column = as_text.column(batch.column(operation.index)?, &mut out.rejects);
            let action = |(row, given): (usize, Option<&str>)| {
                let Some(given) = given else {
                    out.reject(row, Error::new("the row does not say what to do").with_field(&operation.field.name));
                    return None;
                };
                texts.iter().find(|(text, _)| text == given).map(|(_, action)| *action).or(otherwise)
            };
            Ok(column.as_string_view().iter().enumerate().map(action).collect())
        });
        let missing = if self.verify { Missing::Reject } else { Missing::Unnoticed };
        let Self { search, written, .. } = self;
        Writing { search, written, inserts, updates, actions, missing, table_field, steering }.plan(planner)
    }
}
