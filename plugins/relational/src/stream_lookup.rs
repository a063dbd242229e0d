//! Stream lookup.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Example, Field, Format, Output, Plan, Planner, Result, RowWise, Rows, Step, Type,
};
use samovar_toolkit::values::{Conversion, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::table::{Contents, Holding, KeyPairs, Loader, Table};

const LOOKUP: usize = 1;

/// Adds fields to each row from the row of the `lookup` input that has the same key.
///
/// The `lookup` input is read to its end first, and of its rows with the same key the last one counts. Keys match
/// exactly, and null matches null. Lookup rows that do not fit the memory budget are read from a temporary file.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct StreamLookup {
    /// The fields that must be equal.
    keys: Vec<LookupKey>,
    /// The fields to add.
    #[serde(default)]
    fields: Vec<Fetched>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct LookupKey {
    /// The field of the incoming rows. It is converted to the lookup field's type, but a fraction finds no Integer.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The field of the lookup rows, if its name is another.
    #[serde(default)]
    #[schemars(extend("format" = "field:lookup", "x-everyday" = true))]
    lookup_field: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Fetched {
    /// The field of the lookup rows.
    #[schemars(extend("format" = "field:lookup"))]
    field: String,
    /// The name of the new field, if it is to be another.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    rename: Option<String>,
    /// The value, as text, for a key that is not found. Without it that is null. A null that is found stays null.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    default: Option<String>,
}

impl Step for StreamLookup {
    const TYPE: &'static str = "stream-lookup";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["StreamLookup"];
    const HARMLESS: Harmless =
        &[("preserve_memory sorted_list integer_pair input_sorted", "they only choose how Kettle holds the rows")];
    const INPUTS: &'static [&'static str] = &["lookup"];

    fn examples() -> Vec<Example> {
        let config = r#"
            keys = [{ field = "code", lookup-field = "iso" }]
            fields = [{ field = "name", rename = "country", default = "unknown" }]
        "#;
        vec![
            Example::new("Find the name of each order's country.", config)
                .given("order|code\nA-1|no\nA-2|xx")
                .given_to("lookup", "iso|name\nfr|France\nno|Norway")
                .gives("order|code|country\nA-1|no|Norway\nA-2|xx|unknown"),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("lookup", step.text("from"));
        let keys = step.each("lookup/key", |key| {
            let field: String = key.required("name")?;
            Ok(LookupKey { lookup_field: Some(key.required("field")?).filter(|other| *other != field), field })
        })?;
        let fields = step.each("lookup/value", |value| {
            let field: String = value.required("name")?;
            // Kettle reads no default as false.
            let is_flag = value.text("type").and_then(Type::named) == Some(Type::Boolean);
            let default = value.optional("default").or_else(|| is_flag.then(|| "N".to_owned()));
            Ok(Fetched { rename: value.optional("rename").filter(|name| *name != field), field, default })
        })?;
        Ok(Self { keys, fields })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let keys = KeyPairs::plan(planner, LOOKUP, self.keys.iter().map(|key| (&key.field, &key.lookup_field)));
        let keys = planner.note(keys).unwrap_or_default();
        let mut layout = planner.carried();
        let mut fetched = planner.each(&self.fields, |planner, fetched| {
            let column = planner.read_from(LOOKUP, &fetched.field)?;
            let default = fetched.default.as_deref().map(|text| default_of(text, &column.field)).transpose()?;
            let output =
                layout.make(column.field.clone().renamed(fetched.rename.as_ref().unwrap_or(&column.field.name)));
            Ok((output, column.index, default.unwrap_or_default().repeat(column.field.kind, 1)))
        })?;
        Ok(Plan::row_wise(layout, move |start| {
            fetched.retain(|(output, ..)| start.wants(*output));
            let (outputs, (fields, defaults)) =
                fetched.into_iter().map(|(output, field, default)| (output, (field, default))).unzip();
            let contents = Contents { key: keys.known.clone(), fields, defaults, holding: Holding::LastOfKey };
            Ok(Lookup { table: Loader::new(contents, &start.host).read(LOOKUP)?, keys, outputs })
        }))
    }
}

/// Reads a default as a plain literal, or else as the field's own text, or else as Kettle's dialog shows a date.
fn default_of(text: &str, field: &Field) -> Result<Value> {
    let read = |format: Format| {
        Conversion::new(&Field::new(&field.name, Type::String).with_format(format), field.kind)?
            .value(Value::String(text.into()))
    };
    let short_date = Format { mask: Some("M/d/yy h:mm a".into()), ..Format::default() };
    read(Format::default()).or_else(|_| read(field.format.clone())).or_else(|error| {
        let as_date = field.kind.is_instant().then(|| read(short_date).ok()).flatten();
        as_date.ok_or_else(|| error.with_help("give a default of the lookup field's type"))
    })
}

struct Lookup {
    keys: KeyPairs,
    table: Table,
    outputs: Vec<usize>,
}

impl RowWise for Lookup {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let columns = self.table.fetch(&self.keys.probe(batch, &mut out.rejects)?, |_, _| ())?;
        out.emit(
            self.outputs.iter().zip(columns).fold(Rows::same(), |rows, (output, column)| rows.with(*output, column)),
        );
        Ok(())
    }
}
