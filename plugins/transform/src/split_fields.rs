//! Splits one text field into several typed ones. The parts point into the source's memory.

mod cutter;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Origin, Output, Plan, Planner, Result, RowWise, Rows, Step, Template, Type,
};
use samovar_toolkit::declared::DeclaredPart;
use samovar_toolkit::values::{Conversions, Parser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use cutter::{Cutter, Prefix};

/// Splits a String field at a delimiter, and puts the parts in its place. Extra parts are dropped, and a part that is
/// missing, empty or only spaces is null.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct SplitFields {
    /// The field to split.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The text between the parts. If it is empty, the whole value is the first part.
    #[schemars(extend("format" = "separator"))]
    delimiter: Template,
    /// A delimiter between two of these does not split. They stay in the part, and a part in which one is not closed is
    /// missing.
    #[serde(default)]
    quote: Template,
    /// The new fields. They take the parts in order, or by prefix if the first has a `prefix`.
    into: Vec<Part>,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Part {
    #[serde(flatten)]
    declared: DeclaredPart,
    /// Take the first part that starts with this text.
    #[serde(default)]
    prefix: Option<String>,
    /// Leave the prefix in the value.
    #[serde(default)]
    keep_prefix: bool,
}

impl Step for SplitFields {
    const TYPE: &'static str = "split-fields";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["FieldSplitter"];
    const HARMLESS: Harmless = &[("fields/field/idrem", "it counts only with `id`")];

    fn examples() -> Vec<Example> {
        let in_order = r#"
            field = "period"
            delimiter = "-"
            into = [{ name = "year", type = "integer" }, { name = "month" }]
        "#;
        let by_prefix = r#"
            field = "size"
            delimiter = ","
            into = [{ name = "width", prefix = "w=" }, { name = "height", prefix = "h=", if-null = "1" }]
        "#;
        vec![
            Example::new("Parts are taken in order.", in_order)
                .given("period\n1998-07\n2001")
                .gives("year|month\n1998|07\n2001|"),
            Example::new("Parts are found by prefix.", by_prefix)
                .given("size\nh=4,w=3\nw=9")
                .gives("width|height\n3|4\n9|1"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let mut into = step.each("fields/field", |part| {
            let prefix = part.optional("id");
            let keep_prefix = prefix.is_some() && !part.flag("idrem");
            Ok(Part { declared: DeclaredPart::from_kettle(part)?, prefix, keep_prefix })
        })?;
        if into.first().is_some_and(|first| first.prefix.is_none()) {
            into.iter_mut().for_each(|part| (part.prefix, part.keep_prefix) = (None, false));
        }
        let text = |tag| step.optional(tag).unwrap_or_default();
        let conversions = Conversions::of_kettle_step(into.iter().map(|part| part.declared.field.kind));
        Ok(Self {
            field: step.required("splitfield")?,
            delimiter: text("delimiter"),
            quote: text("enclosure"),
            into,
            conversions,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let source = planner.read(&self.field).map_err(|error| error.with_key("field"))?;
        if source.field.kind != Type::String {
            let error =
                Error::new(format!("only a String can be split, and the field's type is {}", source.field.kind));
            return Err(error.with_field(&self.field).with_help("convert it first, with `select-values`"));
        }
        let prefix = |part: &Part| Some(Prefix { text: part.prefix.clone()?, keep: part.keep_prefix });
        let prefixes: Vec<_> = self.into.iter().filter_map(prefix).collect();
        if !prefixes.is_empty() && prefixes.len() < self.into.len() {
            return Err(Error::new("either all of the new fields have a `prefix`, or none has").with_key("into"));
        }
        let cutter = Cutter { delimiter: planner.text(&self.delimiter)?, quote: planner.text(&self.quote)?, prefixes };

        let mut layout = planner.carried();
        layout.0.remove(source.index);
        let parts = planner.each(self.into.into_iter().enumerate(), |_, (number, part)| {
            let field = part.declared.field.field();
            let parser = Parser::new(&field, self.conversions.rules())
                .map_err(|error| error.with_key(format!("into[{number}]")))?;
            layout.insert(source.index + number, field, Origin::Made);
            Ok((part, parser))
        })?;
        Ok(Plan::row_wise(layout, move |_| Ok(Splitter { index: source.index, cutter, parts })))
    }
}

struct Splitter {
    /// Of the source among the input's fields, and so of the first part among the output's.
    index: usize,
    cutter: Cutter,
    parts: Vec<(Part, Parser)>,
}

impl RowWise for Splitter {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let texts = self.cutter.cut(batch.typed(self.index)?, self.parts.len());
        let mut rows = Rows::same();
        for (index, (text, (part, parser))) in (self.index..).zip(texts.into_iter().zip(&self.parts)) {
            rows.set(index, part.declared.values(text, parser, &mut out.rejects));
        }
        out.emit(rows);
        Ok(())
    }
}
