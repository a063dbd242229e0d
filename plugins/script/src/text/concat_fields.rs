//! The Concat fields step.

use samovar_plugin_api::arrow::array::{Array, StringViewArray};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring, unsupported};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Format, MAIN, Origin, Output, Plan, Planner, Result, Rows, Step, Template,
    Trim, Type,
};
use samovar_toolkit::columns::{Appender, TextBuilder};
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A length above this stands for "any".
const MAX_WIDTH: u32 = 32_767;

/// Appends a String with the values of several fields, one after the other. If that is empty, it is null.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ConcatFields {
    /// The fields to join, in order. Without any, all are joined.
    #[serde(default)]
    fields: Vec<Joined>,
    /// The name of the new field.
    into: String,
    /// The text between the values.
    #[serde(default)]
    #[schemars(extend("format" = "separator"))]
    separator: Template,
    /// The text to put around a String that holds it or the separator. It is doubled inside.
    #[serde(default)]
    quote: Template,
    /// Put `quote` around every String that is not empty.
    #[serde(default)]
    always_quote: bool,
    /// Leave the joined fields out of the output.
    #[serde(default)]
    remove_fields: bool,
    /// How values become text. With `kettle` and no `fields`, a String is also padded to its field's length.
    #[serde(default)]
    formatting: Formatting,
    /// The length of the new field.
    #[serde(default)]
    length: Option<u32>,
}

/// A field to join. A `length` of up to 32767 pads or cuts a String to that many characters.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Joined {
    /// The name of the field.
    #[schemars(extend("format" = "field"))]
    name: String,
    /// What to write for null and for an empty text.
    #[serde(default)]
    if_null: Option<String>,
    #[serde(flatten)]
    format: Format,
}

impl Step for ConcatFields {
    const TYPE: &'static str = "concat-fields";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["ConcatFields"];
    const HARMLESS: Harmless = &[(
        "file fileNameField fileNameInField create_parent_folder format encoding",
        "they are left from Text file output, and the step writes no file",
    )];

    fn examples() -> Vec<Example> {
        let config = r#"
            fields = ["shop", { name = "till", if-null = "X" }, { name = "sale", mask = "0000" }]
            separator = "-"
            into = "receipt""#;
        vec![
            Example::new("Make a key of three fields.", config)
                .given("shop|till|sale: Integer\nOSL|A|7\nBGO||12")
                .gives("shop|till|sale|receipt\nOSL|A|7|OSL-A-0007\nBGO||12|BGO-X-0012"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        // Each of these makes a row of its own, which has nulls in all other fields.
        step.refuse(&["header", "footer"])?;
        if step.text("endedLine").is_some_and(|line| !line.trim().is_empty()) {
            return Err(unsupported("endedLine"));
        }
        let is_dump = step.flag("file/fast_dump");
        let always_quote = step.flag("enclosure_forced") && !step.flag("file/pad") && !is_dump;
        let quotes = always_quote || !(is_dump || step.flag_or("enclosure_fix_disabled", true));
        let joined = |field: &Element| {
            Ok(Joined { name: field.required("name")?, if_null: field.optional("nullif"), format: field.format() })
        };
        Ok(Self {
            fields: step.each("fields/field", joined)?,
            into: step.required("ConcatFields/targetFieldName")?,
            separator: step.optional("separator").unwrap_or_default(),
            quote: step.optional("enclosure").filter(|_| quotes).unwrap_or_default(),
            always_quote,
            remove_fields: step.flag("ConcatFields/removeSelectedFields"),
            formatting: if is_dump { Formatting::Java } else { Formatting::Kettle },
            length: step.size("ConcatFields/targetFieldLength").filter(|length| *length > 0),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let sources: Vec<(usize, Option<&Joined>)> = if self.fields.is_empty() {
            (0..planner.fields().len()).map(|index| (index, None)).collect()
        } else {
            planner.each(self.fields.iter().enumerate(), |planner, (number, listed)| {
                let named = |error: Error| error.with_key(format!("fields[{number}]"));
                Ok((planner.fields().find(&listed.name).map_err(named)?, Some(listed)))
            })?
        };
        let joiner = Joiner {
            parts: planner.each(&sources, |planner, (index, listed)| self.part(planner, *index, *listed))?,
            separator: planner.text(&self.separator)?,
            quote: planner.text(&self.quote)?,
            always_quote: self.always_quote,
        };
        let mut layout = planner.carried();
        if self.remove_fields {
            layout.0.retain(|output| sources.iter().all(|(index, _)| output.origin != Origin::Carried(*index)));
        }
        let format = Format { length: self.length, ..Format::default() };
        let joined = layout.make(Field::new(self.into, Type::String).with_format(format));
        Ok(Plan::each_batch(layout, move |batch: &Batch, out: &mut Output| {
            let texts = joiner.parts.iter().map(|part| part.cells.text(batch, &mut out.rejects));
            let column = joiner.join(&texts.collect::<Result<Vec<_>>>()?, batch.len).finish_empty_as_null();
            out.emit(Rows::same().with(joined, column));
            Ok(())
        }))
    }
}

impl ConcatFields {
    fn part(&self, planner: &mut Planner, index: usize, listed: Option<&Joined>) -> Result<Part> {
        let field = self.formatting.apply(&planner.read_at(MAIN, index).field, listed.map(|listed| &listed.format));
        let is_string = field.kind == Type::String;
        let shape = match (self.formatting, listed) {
            (Formatting::Java, _) | (Formatting::Exact, None) => None,
            (_, Some(listed)) => Some(&listed.format),
            (Formatting::Kettle, None) => Some(&field.format),
        };
        let shape = shape.filter(|_| is_string);
        Ok(Part {
            cells: Cells::new(index, &field, self.formatting)?.trimmed(shape.map_or(Trim::None, |shape| shape.trim)),
            if_null: listed.and_then(|listed| listed.if_null.clone()),
            spaces: " ".repeat(shape.and_then(|shape| shape.length).filter(|n| *n <= MAX_WIDTH).unwrap_or(0) as usize),
            is_listed: listed.is_some(),
            is_string,
        })
    }
}

struct Part {
    cells: Cells,
    if_null: Option<String>,
    /// As many as a value is padded to.
    spaces: String,
    is_listed: bool,
    is_string: bool,
}

impl Part {
    /// The text of a row, and the spaces after it.
    #[inline]
    fn shaped<'a>(&'a self, column: &'a StringViewArray, row: usize) -> (&'a str, &'a str) {
        let text = if column.is_null(row) { "" } else { column.value(row) };
        match &self.if_null {
            Some(if_null) if text.is_empty() => (if_null, ""),
            _ if self.spaces.is_empty() || (text.is_empty() && !self.is_listed) => (text, ""),
            _ => match text.char_indices().nth(self.spaces.len()) {
                Some((end, _)) => (if self.is_listed { &text[..end] } else { text }, ""),
                None => (text, &self.spaces[text.chars().count()..]),
            },
        }
    }
}

struct Joiner {
    parts: Vec<Part>,
    separator: String,
    quote: String,
    always_quote: bool,
}

impl Joiner {
    fn join(&self, columns: &[StringViewArray], len: usize) -> TextBuilder {
        let mut joined = TextBuilder::with_capacity(len);
        for row in 0..len {
            joined.push_with(|out| {
                for (number, (part, column)) in self.parts.iter().zip(columns).enumerate() {
                    if number > 0 {
                        push(out, &self.separator);
                    }
                    let (text, spaces) = part.shaped(column, row);
                    if part.is_string && !self.quote.is_empty() && self.needs_quotes(text, spaces) {
                        self.quoted(text, spaces, out);
                    } else {
                        push(out, text);
                        push(out, spaces);
                    }
                }
            });
        }
        joined
    }

    fn needs_quotes(&self, text: &str, spaces: &str) -> bool {
        let holds = |special: &str| !special.is_empty() && (text.contains(special) || spaces.contains(special));
        if self.always_quote { text.len() + spaces.len() > 0 } else { holds(&self.separator) || holds(&self.quote) }
    }

    fn quoted(&self, text: &str, spaces: &str, out: &mut Appender) {
        out.push_str(&self.quote);
        for piece in text.split_inclusive(&self.quote) {
            out.push_str(piece);
            push(out, if piece.ends_with(&self.quote) { &self.quote } else { "" });
        }
        out.push_str(spaces);
        out.push_str(&self.quote);
    }
}

/// Spares the shortest texts a call of `memcpy`.
#[inline(always)]
fn push(out: &mut Appender, text: &str) {
    match text.as_bytes() {
        [] => {}
        [ascii] => out.push(char::from(ascii & 0x7F)),
        _ => out.push_str(text),
    }
}
