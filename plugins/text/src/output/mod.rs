//! Text output: writes rows as delimited or fixed-width text.

mod fields;
mod kettle;
mod quoting;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Plan, Planner, Result, Step, Template};
use samovar_toolkit::writing::{Document, Formatting, Target};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::fields::WrittenField;
use self::quoting::{AlwaysQuote, Dialect};

/// Writes rows to a CSV or other text file, and passes them on.
///
/// The defaults give a standard CSV file: a header, commas, LF, UTF-8, and quotes only where they are needed. A row
/// with a character that the encoding lacks is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct TextOutput {
    #[serde(flatten)]
    target: Target,
    /// Add to the file if it exists. The header is written only if it is missing or empty.
    append: bool,
    /// With `append`, first end the file's last line if that has no line end. A gzip file is not looked into.
    end_open_line: bool,
    /// The text between values. It may be empty.
    #[schemars(extend("format" = "separator"))]
    separator: Template,
    /// The text around a quoted value, which is doubled inside it. If it is empty, nothing is quoted.
    quote: Template,
    /// Quote a value that holds the separator, the quote or a line break.
    quote_when_needed: bool,
    /// What to quote whatever it holds. Empty values are not quoted.
    always_quote: AlwaysQuote,
    /// If there is only one field, write it as lines of text: line breaks, empty values and values that are no Strings
    /// need no quotes.
    single_field_as_lines: bool,
    /// What ends each line.
    line_end: LineEnd,
    /// Start with a line of the fields' names.
    header: bool,
    /// End with a line of the fields' names.
    footer: bool,
    /// Text to write last, with no line end.
    last_line: Option<String>,
    /// How values become text. With `kettle` and no `fields`, a String is also padded to its field's length, and a lazy
    /// Date or Boolean keeps the text that it was read with.
    formatting: Formatting,
    /// The fields to write, in order. Without any, all are written.
    fields: Vec<WrittenField>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum LineEnd {
    Lf,
    Crlf,
    Cr,
    None,
}

impl LineEnd {
    fn text(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::Crlf => "\r\n",
            Self::Cr => "\r",
            Self::None => "",
        }
    }
}

impl Default for TextOutput {
    fn default() -> Self {
        Self {
            target: Target::default(),
            append: false,
            end_open_line: true,
            separator: ",".into(),
            quote: "\"".into(),
            quote_when_needed: true,
            always_quote: AlwaysQuote::Nothing,
            single_field_as_lines: false,
            line_end: LineEnd::Lf,
            header: true,
            footer: false,
            last_line: None,
            formatting: Formatting::Exact,
            fields: Vec::new(),
        }
    }
}

impl Step for TextOutput {
    const TYPE: &'static str = "text-output";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["TextFileOutput"];
    const HARMLESS: Harmless = &[
        ("file/SpecifyFormat", "it counts only with a `date_time_format`"),
        ("fileNameField file/name", "`fileNameInField` says which of the two counts"),
    ];

    fn examples() -> Vec<Example> {
        let rows = "item|price: Number\nTea, green|4.5\nSugar|";
        let chosen = r#"
            path = "prices.txt"
            separator = ";"
            header = false
            fields = [{ name = "price", mask = "0.00", decimal = ",", if-null = "free" }, "item"]
        "#;
        vec![
            Example::new("Write all fields as CSV.", r#"path = "prices.csv""#)
                .given(rows)
                .writes("prices.csv", "item,price\n\"Tea, green\",4.5\nSugar,\n"),
            Example::new("Choose the fields, and how each is written.", chosen)
                .given(rows)
                .writes("prices.txt", "4,50;Tea, green\nfree;Sugar\n"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        kettle::map(step)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = planner.carried();
        let (destination, (cells, columns)) =
            Error::both(self.target.destination(planner), fields::plan(&self, planner, &mut layout))?;
        let dialect = Dialect {
            separator: planner.text(&self.separator)?,
            quote: planner.text(&self.quote)?,
            line_end: self.line_end.text(),
            when_needed: self.quote_when_needed,
            always: self.always_quote,
            as_lines: self.single_field_as_lines,
        };
        let names = dialect.header(&columns)?;
        let document = Document {
            head: if self.header { names.clone() } else { String::new() },
            cells,
            slots: dialect.slots(&columns)?,
            foot: if self.footer { names } else { String::new() },
            ending: self.last_line.unwrap_or_default(),
            append: self.append,
            line_end: if self.end_open_line { self.line_end.text() } else { "" },
        };
        destination.plan(planner, layout, document)
    }
}
