//! Stream lookup.

mod large;
mod small;

use std::sync::Arc;

use large::LargeTable;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Column, Example, Field, Format, Host, Output, Plan, Planner, Reject, Result, RowWise, Rows, Step,
    Type,
};
use samovar_toolkit::keys::HashKeys;
use samovar_toolkit::values::{Conversion, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use small::SmallTable;

use crate::key::Key;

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
        let keys = planner.each(&self.keys, |planner, key| {
            let (sought, known) =
                (planner.read(&key.field), planner.read_from(LOOKUP, key.lookup_field.as_ref().unwrap_or(&key.field)));
            let sought = planner.note(sought);
            let known = known?;
            Ok((sought.map(|sought| Sought::new(sought, known.field.kind)).transpose()?, known))
        });
        let (sought, known): (Vec<_>, _) = planner.note(keys).unwrap_or_default().into_iter().unzip();
        let mut layout = planner.carried();
        let mut fetched = planner.each(&self.fields, |planner, fetched| {
            let column = planner.read_from(LOOKUP, &fetched.field)?;
            let default = fetched.default.as_deref().map(|text| default_of(text, &column.field)).transpose()?;
            let output =
                layout.make(column.field.clone().renamed(fetched.rename.as_ref().unwrap_or(&column.field.name)));
            Ok((output, column.index, default.unwrap_or_default().repeat(column.field.kind, 1)))
        })?;
        let (key, sought) = (Key::new(known).exact(), sought.into_iter().flatten().collect());
        Ok(Plan::row_wise(layout, move |start| {
            fetched.retain(|(output, ..)| start.wants(*output));
            let (outputs, (fields, defaults)) =
                fetched.into_iter().map(|(output, field, default)| (output, (field, default))).unzip();
            let side = Side { key, fields, defaults };
            Ok(Lookup { table: side.load(&start.host)?, side, sought, outputs })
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

/// A key field of the incoming rows.
struct Sought {
    column: usize,
    conversion: Conversion,
    /// To Number, where a value with a fraction would otherwise be rounded to find an Integer.
    fractions: Option<Conversion>,
    is_text: bool,
}

impl Sought {
    fn new(Column { index, field }: Column, kind: Type) -> Result<Self> {
        let rounds = kind == Type::Integer && matches!(field.kind, Type::Number | Type::BigNumber | Type::String);
        let fractions = rounds.then(|| Conversion::new(&field, Type::Number)).transpose()?;
        Ok(Self {
            column: index,
            conversion: Conversion::new(&field, kind)?,
            fractions,
            is_text: field.kind == Type::String,
        })
    }

    /// The values in the lookup field's type. Rows whose value no value of that type equals are added to `hopeless`.
    fn values(&self, batch: &Batch, hopeless: &mut Vec<usize>, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        let (column, mut faults) = (batch.column(self.column)?, Vec::new());
        let values = self.conversion.column(column, &mut faults);
        if let Some(fractions) = &self.fractions {
            let numbers = fractions.column(column, &mut Vec::new());
            let numbers = numbers.as_primitive::<Float64Type>().iter().enumerate();
            hopeless.extend(
                numbers.filter(|(_, number)| number.is_some_and(|number| number.fract() != 0.0)).map(|(row, _)| row),
            );
            if !self.is_text {
                hopeless.extend(faults.drain(..).map(|fault| fault.row));
            }
        }
        rejects.append(&mut faults);
        Ok(values)
    }
}

/// What is needed of the lookup input.
struct Side {
    key: Key,
    fields: Vec<usize>,
    /// A column of one row for each field.
    defaults: Vec<ArrayRef>,
}

enum Table {
    Small(SmallTable),
    Large(LargeTable),
}

impl Side {
    fn load(&self, host: &Arc<dyn Host>) -> Result<Table> {
        let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
        while let Some(batch) = host.next_batch(LOOKUP)? {
            rows += batch.len;
            bytes += batch.columns.iter().flatten().map(|column| column.get_array_memory_size()).sum::<usize>();
            batches.push(batch);
            if rows > SmallTable::ROWS || bytes > SmallTable::BYTES {
                let rest = std::iter::from_fn(|| host.next_batch(LOOKUP).transpose());
                return LargeTable::new(self, batches.into_iter().map(Ok).chain(rest), host).map(Table::Large);
            }
        }
        SmallTable::new(self, &batches).map(Table::Small)
    }

    fn keys(&self, batch: &Batch) -> Result<HashKeys> {
        self.key.format.hash_keys(&self.key.arrays(batch)?, batch.len)
    }
}

struct Lookup {
    side: Side,
    table: Table,
    sought: Vec<Sought>,
    outputs: Vec<usize>,
}

impl RowWise for Lookup {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let mut hopeless = Vec::new();
        let arrays = self.sought.iter().map(|sought| sought.values(batch, &mut hopeless, &mut out.rejects));
        let keys = self.side.key.format.hash_keys(&arrays.collect::<Result<Vec<_>>>()?, batch.len)?;
        hopeless.sort_unstable();
        let columns = match &self.table {
            Table::Small(table) => table.fetch(&keys, &hopeless)?,
            Table::Large(table) => table.fetch(&keys, &hopeless)?,
        };
        out.emit(
            self.outputs.iter().zip(columns).fold(Rows::same(), |rows, (output, column)| rows.with(*output, column)),
        );
        Ok(())
    }
}
