//! XML output: writes an element for each row.

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Format, MAIN, Plan, Planner, Result, Step, Trim};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::writing::{Cells, Document, Formatting, Slot, Target, WithoutRows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::markup::{Escaper, XmlField, check_name, declaration};

/// Writes rows to an XML file, one element each, and passes them on.
///
/// A row with a character that XML cannot hold, such as most control characters, is rejected.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct XmlOutput {
    #[serde(flatten)]
    target: Target,
    /// The element around all rows.
    root: String,
    /// The element of each row.
    row: String,
    /// The default namespace of the document.
    namespace: Option<String>,
    /// Write no element for a null or empty value, in place of an empty element.
    omit_nulls: bool,
    /// How values become text.
    formatting: Formatting,
    /// The fields to write, in order. Without any, each field is an element. A null attribute is left out.
    fields: Vec<XmlField>,
}

impl Default for XmlOutput {
    fn default() -> Self {
        Self {
            target: Target::default(),
            root: "Rows".into(),
            row: "Row".into(),
            namespace: None,
            omit_nulls: false,
            formatting: Formatting::Exact,
            fields: Vec::new(),
        }
    }
}

impl Step for XmlOutput {
    const TYPE: &'static str = "xml-output";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["XMLOutput"];
    const HARMLESS: Harmless = &[
        ("file/SpecifyFormat", "it counts only with a `date_time_format`"),
        ("fields/field/nullif", "Kettle does not use it"),
    ];

    fn examples() -> Vec<Example> {
        let config = r#"
            path = "menu.xml"
            root = "menu"
            row = "dish"
            fields = [{ name = "id", attribute = true }, "name", { name = "price", mask = "0.00" }]
        "#;
        let file = r#"<?xml version="1.0" encoding="UTF-8"?>
<menu>
<dish id="1"><name>Fish &amp; chips</name><price>9.50</price></dish>
<dish id="2"><name>Water</name><price/></dish>
</menu>
"#;
        let rows = "id: Integer|name|price: Number\n1|Fish & chips|9.5\n2|Water|";
        vec![Example::new("Write fields as an attribute and as elements.", config).given(rows).writes("menu.xml", file)]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let mut target = Target::from_kettle(step)?;
        if target.naming.rows_per_file.is_some() {
            target.naming.first_file_number = "00001".into();
        }
        if step.flag("file/do_not_open_newfile_init") {
            target.without_rows = WithoutRows::NoFile;
        }
        let fields = step.each("fields/field", |field| {
            Ok(XmlField {
                name: field.required("name")?,
                rename: field.optional("element"),
                attribute: field.choice("content_type", &[("Element", false), ("Attribute", true)])?.unwrap_or(false),
                format: Format { trim: Trim::None, ..field.format() },
            })
        })?;
        Ok(Self {
            target,
            root: step.required("xml_main_element")?,
            row: step.required("xml_repeat_element")?,
            namespace: step.optional("name_space"),
            // Kettle leaves out only the nulls of listed fields.
            omit_nulls: step.flag("file/omit_null_values") && !fields.is_empty(),
            formatting: Formatting::Kettle,
            fields,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        for (key, name) in [("root", &self.root), ("row", &self.row)] {
            planner.note(check_name(name).map_err(|error| error.with_key(key)));
        }
        let encoding = self.target.encoding(planner)?;
        let fields: Vec<XmlField> = match self.fields.is_empty() {
            true => planner
                .fields()
                .iter()
                .map(|field| XmlField { name: field.name.clone(), ..XmlField::default() })
                .collect(),
            false => self.fields.clone(),
        };
        let columns = planner.each(0..fields.len(), |planner, position| {
            let column = self.column(planner, &fields, position, &encoding);
            column.map_err(
                |error| if self.fields.is_empty() { error } else { error.with_key(format!("fields[{position}]")) },
            )
        });
        let (destination, columns) = Error::both(self.target.destination(planner), columns)?;

        let (attributes, elements): (Vec<_>, Vec<_>) =
            columns.into_iter().zip(&fields).partition(|(_, field)| field.attribute);
        let attribute_count = attributes.len();
        let (cells, mut slots): (Vec<Cells>, Vec<Slot>) =
            attributes.into_iter().chain(elements).map(|(column, _)| column).unzip();
        self.enclose_in_row(&mut slots, attribute_count);

        let escaper = Escaper { in_attribute: true, encoding };
        let namespace = self.namespace.as_deref().map(|name| escaper.escaped(name)).transpose()?;
        let namespace = namespace.map(|name| format!(" xmlns=\"{name}\"")).unwrap_or_default();
        let declaration = declaration(&escaper.encoding)?;
        let (head, foot) = (format!("{declaration}\n<{}{namespace}>\n", self.root), format!("</{}>\n", self.root));
        let layout = planner.carried();
        destination.plan(planner, layout, Document { head, cells, slots, foot, ..Document::default() })
    }
}

impl XmlOutput {
    fn column(
        &self,
        planner: &mut Planner,
        fields: &[XmlField],
        position: usize,
        encoding: &Encoding,
    ) -> Result<(Cells, Slot)> {
        let (written, is_listed) = (&fields[position], !self.fields.is_empty());
        let source = if is_listed { planner.read(&written.name)? } else { planner.read_at(MAIN, position) };
        let tag = written.tag();
        check_name(tag).map_err(|error| {
            let help = format!("{}; `rename` in `fields` gives another", error.help.as_deref().unwrap_or_default());
            error.with_field(&written.name).with_help(help)
        })?;
        if written.attribute && fields[..position].iter().any(|earlier| earlier.attribute && earlier.tag() == tag) {
            return Err(Error::new(format!("the attribute `{tag}` is written twice")));
        }
        let field = self.formatting.apply(&source.field, is_listed.then_some(&written.format));
        let (open, close, empty) = match (written.attribute, self.omit_nulls) {
            (true, _) => (format!(" {tag}=\""), "\"".to_owned(), String::new()),
            (false, true) => (format!("<{tag}>"), format!("</{tag}>"), String::new()),
            (false, false) => (format!("<{tag}>"), format!("</{tag}>"), format!("<{tag}/>")),
        };
        let cells = Cells::new(source.index, &field, self.formatting)?.trimmed(written.format.trim);
        let escaper = Escaper { in_attribute: written.attribute, encoding: encoding.clone() };
        let special = escaper.special();
        let escape = Box::new(move |text: &str, out: &mut Vec<u8>| escaper.write(text, out));
        Ok((cells, Slot { field: field.name, open, close, empty, special, escape }))
    }

    /// Adds the tags of the row's element to slots that start with `attributes` attributes.
    fn enclose_in_row(&self, slots: &mut [Slot], attributes: usize) {
        let Some(last) = slots.len().checked_sub(1) else { return };
        match attributes.checked_sub(1) {
            Some(last_attribute) => slots[last_attribute].end_with(">"),
            None => slots[0].start_with(">"),
        }
        slots[0].start_with(&format!("<{}", self.row));
        slots[last].end_with(&format!("</{}>\n", self.row));
    }
}
