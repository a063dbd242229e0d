//! Add XML: puts fields of each row into an element, as a new field.

use samovar_plugin_api::arrow::array::{Array, StringViewArray};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{Category, Error, Example, Field, Format, Plan, Planner, Result, Rows, Step, Type};
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::markup::{Escaper, Spelling, XmlField, check_name, put};

/// Adds a field that holds fields of the row as an XML element.
///
/// A row with a character that XML cannot hold, such as most control characters, is rejected.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct AddXml {
    /// The name of the new field.
    output: String,
    /// The element around the values.
    root: String,
    /// The fields to write, in order. One that has the name of the root is the root's own text.
    fields: Vec<Written>,
    /// Write nothing for a null, in place of an empty element or attribute.
    omit_nulls: bool,
    /// The mask of the numbers for which `fields` gives none. With it, no number keeps the format that it came with.
    #[schemars(extend("format" = "mask"))]
    number_mask: Option<String>,
    #[serde(flatten)]
    spelling: Spelling,
}

/// A field to write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Written {
    #[serde(flatten)]
    field: XmlField,
    /// The element of another field that has the attribute, in place of the root.
    #[serde(default)]
    of: Option<String>,
    /// The text for a null.
    #[serde(default)]
    if_null: String,
}

impl Default for AddXml {
    fn default() -> Self {
        let (fields, omit_nulls, number_mask, spelling) = Default::default();
        Self { output: "xml".into(), root: "Row".into(), fields, omit_nulls, number_mask, spelling }
    }
}

impl Step for AddXml {
    const TYPE: &'static str = "add-xml";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["AddXML"];

    fn examples() -> Vec<Example> {
        let config = r#"
            root = "dish"
            fields = ["name", { name = "price", mask = "0.00" }, { name = "unit", attribute = true, of = "price" }]
        "#;
        let rows = r#"
            name|price|unit|xml
            Fish & chips|9.5|GBP|<dish><name>Fish &amp; chips</name><price unit="GBP">9.50</price></dish>
        "#;
        let example = Example::new("Make an element of each row.", config);
        vec![example.given("name|price: Number|unit\nFish & chips|9.5|GBP").gives(rows)]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let (root, mut fields) = (step.required::<String>("xml_repeat_element")?, Vec::<Written>::new());
        for field in step.all("fields/field") {
            let Format { mask, decimal, grouping, currency, .. } = field.format();
            let is_earlier =
                |tag: &String| *tag != root && fields.iter().any(|it| !it.field.attribute && it.field.tag() == tag);
            fields.push(Written {
                field: XmlField {
                    name: field.required("name")?,
                    rename: field.optional("element"),
                    attribute: field.flag("attribute"),
                    format: Format { mask, decimal, grouping, currency, ..Format::default() },
                },
                of: field.optional("attributeParentName").filter(|tag| field.flag("attribute") && is_earlier(tag)),
                if_null: field.optional("nullif").unwrap_or_default(),
            });
        }
        // Kettle writes attributes in order of name.
        fields.sort_by_key(|Written { field, .. }| field.attribute.then(|| field.tag().to_owned()));
        Ok(Self {
            output: step.required("valueName")?,
            root,
            fields,
            omit_nulls: step.flag("file/omitNullValues"),
            number_mask: Some("#,##0.###".into()),
            spelling: Spelling { declaration: !step.flag("file/omitXMLheader"), encoding: step.optional("encoding") },
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        planner.note(check_name(&self.root).map_err(|error| error.with_key("root")));
        let (encoding, start) = self.spelling.plan()?;
        let mut template = Template {
            values: Vec::new(),
            omits_nulls: self.omit_nulls,
            attributes: vec![Vec::new(); self.fields.len() + 1],
        };
        let cells = planner.each(0..self.fields.len(), |planner, index| {
            self.field(planner, index, &encoding, &mut template)
                .map_err(|error| error.with_key(format!("fields[{index}]")))
        })?;
        let mut layout = planner.carried();
        let output = layout.make(Field::new(&self.output, Type::String));
        Ok(Plan::each_batch(layout, move |batch, out| {
            let columns = cells.iter().map(|cells| cells.text(batch, &mut out.rejects)).collect::<Result<Vec<_>>>()?;
            let (mut texts, mut xml) = (TextBuilder::with_capacity(batch.len), start.clone().into_bytes());
            for row in 0..batch.len {
                xml.truncate(start.len());
                if let Err(error) = template.write(&self.root, Row { columns: &columns, row }, &mut xml) {
                    out.reject(row, error);
                }
                texts.push(simdutf8::basic::from_utf8(&xml).map_err(Error::new)?);
            }
            out.emit(Rows::same().with(output, texts.finish()));
            Ok(())
        }))
    }
}

impl AddXml {
    fn field(
        &self,
        planner: &mut Planner,
        index: usize,
        encoding: &Encoding,
        template: &mut Template,
    ) -> Result<Cells> {
        let Written { field: written, of, if_null } = &self.fields[index];
        let (source, tag) = (planner.read(&written.name)?, written.tag());
        check_name(tag)?;
        let owner = match of {
            Some(_) if !written.attribute => return Err(Error::new("only an attribute can be `of` an element")),
            Some(of) if *of != self.root => {
                let owner = self.fields.iter().position(|other| !other.field.attribute && other.field.tag() == of);
                owner.ok_or_else(|| Error::new(format!("no field is written as the element `{of}`")))?
            }
            _ => self.fields.len(),
        };
        if written.attribute {
            if template.attributes[owner].iter().any(|other| self.fields[*other].field.tag() == tag) {
                return Err(Error::new(format!("the attribute `{tag}` is written twice")));
            }
            template.attributes[owner].push(index);
        }
        let escaper = Escaper { in_attribute: written.attribute, encoding: encoding.clone() };
        let [field, tag, if_null] = [&written.name, tag, if_null].map(str::to_owned);
        template.values.push(Value { field, tag, if_null, escaper });

        let mut format = written.format.clone();
        let formatting = match &self.number_mask {
            Some(mask) if source.field.kind.is_numeric() => {
                format.mask.get_or_insert_with(|| mask.clone());
                Formatting::Kettle
            }
            _ => Formatting::Exact,
        };
        Ok(Cells::new(source.index, &formatting.apply(&source.field, Some(&format)), formatting)?.trimmed(format.trim))
    }
}

/// How each row is laid out.
struct Template {
    values: Vec<Value>,
    /// The values that are the attributes of each value's element, and last those of the root.
    attributes: Vec<Vec<usize>>,
    omits_nulls: bool,
}

struct Value {
    field: String,
    tag: String,
    if_null: String,
    escaper: Escaper,
}

#[derive(Clone, Copy)]
struct Row<'a> {
    columns: &'a [StringViewArray],
    row: usize,
}

impl Template {
    fn write(&self, root: &str, row: Row, out: &mut Vec<u8>) -> Result<()> {
        self.element(root, self.values.len(), row, out, |out| {
            for (index, value) in self.values.iter().enumerate().filter(|(_, value)| !value.escaper.in_attribute) {
                let text = self.text(index, row);
                let content = |out: &mut Vec<u8>| value.write(text.unwrap_or_default(), out);
                if value.tag == root {
                    content(out)?;
                } else if text.is_some() || self.attributes[index].iter().any(|own| self.text(*own, row).is_some()) {
                    self.element(&value.tag, index, row, out, content)?;
                }
            }
            Ok(())
        })
    }

    /// That of a value, unless it is left out.
    fn text<'a>(&'a self, index: usize, Row { columns, row }: Row<'a>) -> Option<&'a str> {
        let own = columns[index].is_valid(row).then(|| columns[index].value(row)).filter(|text| !text.is_empty());
        own.or((!self.omits_nulls).then_some(&self.values[index].if_null))
    }

    fn element(
        &self,
        tag: &str,
        index: usize,
        row: Row,
        out: &mut Vec<u8>,
        content: impl FnOnce(&mut Vec<u8>) -> Result<()>,
    ) -> Result<()> {
        put(out, ["<", tag]);
        for (value, text) in
            self.attributes[index].iter().filter_map(|own| Some((&self.values[*own], self.text(*own, row)?)))
        {
            put(out, [" ", &value.tag, "=\""]);
            value.write(text, out)?;
            out.push(b'"');
        }
        out.push(b'>');
        let start = out.len();
        content(out)?;
        if out.len() > start {
            put(out, ["</", tag, ">"])
        } else {
            out.insert(start - 1, b'/')
        }
        Ok(())
    }
}

impl Value {
    fn write(&self, text: &str, out: &mut Vec<u8>) -> Result<()> {
        self.escaper.write(text, out).map_err(|error| error.with_field(&self.field).with_value(text))
    }
}
