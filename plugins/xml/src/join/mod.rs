//! XML join: puts the fragments of many rows into one document.

mod places;

use std::collections::HashMap;

use roxmltree::{Document, Node};
use samovar_plugin_api::arrow::array::StringViewArray;
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, MAIN, Ordered, Output, Plan, Planner, Result, Rows, Step, Template, Type,
};
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Limits, Writer};
use crate::input::nodes_path;
use crate::markup::{Escaper, Spelling};
use crate::xpath::{Expr, Matching, Variables};
use places::Places;

const FRAGMENTS: usize = 1;

/// Appends the XML fragment of each row of `fragments` to an element of the document in each incoming row.
///
/// It adds the whole document to the row, with the attributes of each element in order of name. A row for which some
/// fragment finds no element is rejected.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct XmlJoin {
    /// The field that holds the document.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The field that holds the fragments, each of which is one element.
    #[schemars(extend("format" = "field:fragments"))]
    fragment_field: String,
    /// The XPath of the element to append to. Of several the first counts.
    under: Template,
    /// A field of the fragments' rows for which `?` stands in `under`, as in `//order[@id='?']`. No value can change the path.
    #[serde(default)]
    #[schemars(extend("format" = "field:fragments"))]
    key_field: Option<String>,
    /// The name of the new field.
    output: String,
    /// Leave out the elements that have neither attributes nor content.
    #[serde(default)]
    omit_empty: bool,
    /// Drop the incoming rows after the first.
    #[serde(default)]
    first_row_only: bool,
    #[serde(flatten)]
    spelling: Spelling,
    #[serde(flatten)]
    limits: Limits,
}

impl Step for XmlJoin {
    const TYPE: &'static str = "xml-join";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["XMLJoin"];
    const HARMLESS: Harmless = &[
        ("joinCompareField", "it counts only with `complexJoin`"),
        ("targetXMLstep", "it is the step that is not the source"),
    ];
    const INPUTS: &'static [&'static str] = &["fragments"];

    fn examples() -> Vec<Example> {
        let config = r#"
            field = "menu"
            fragment-field = "dish"
            under = "//day[@n='?']"
            key-field = "day"
            output = "full"
        "#;
        let rows = r#"
            menu|full
            <m><day n="1"/><day n="2"/></m>|<m><day n="1"><pie/></day><day n="2"><stew/><tart/></day></m>
        "#;
        vec![
            Example::new("Put each dish under its day.", config)
                .given("menu\n<m><day n=\"1\"/><day n=\"2\"/></m>")
                .given_to("fragments", "day: Integer|dish\n2|<stew/>\n1|<pie/>\n2|<tart/>")
                .gives(rows),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("fragments", step.text("sourceXMLstep"));
        Ok(Self {
            field: step.required("targetXMLfield")?,
            fragment_field: step.required("sourceXMLfield")?,
            under: step.required("targetXPath")?,
            key_field: step.flag("complexJoin").then(|| step.required("joinCompareField")).transpose()?,
            output: step.required("valueXMLfield")?,
            omit_empty: step.flag("omitNullValues"),
            first_row_only: true,
            spelling: Spelling { declaration: !step.flag("omitXMLHeader"), encoding: step.optional("encoding") },
            limits: Limits::default(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut text = |input, name: &str| {
            let column = planner.read_from(input, name)?;
            let refusal = || Error::new("a field that holds XML must be a String").with_field(name);
            if column.field.kind == Type::String { Ok(column.index) } else { Err(refusal()) }
        };
        let (document, fragment) = Error::both(text(MAIN, &self.field), text(FRAGMENTS, &self.fragment_field))?;
        let key = self.key_field.as_ref().map(|name| planner.read_from(FRAGMENTS, name)).transpose()?;
        let key = key.map(|key| Cells::new(key.index, &key.field, Formatting::Java)).transpose()?;
        let variables = if key.is_some() { Variables::Mark } else { Variables::Named(&[]) };
        let under = nodes_path(&planner.text(&self.under)?, variables).map_err(|error| error.with_key("under"))?;
        let (encoding, start) = self.spelling.plan()?;
        let mut writer = Writer::new(&encoding);
        (writer.sorts_attributes, writer.omits_empty) = (true, self.omit_empty);
        let mut layout = planner.carried();
        let output = layout.make(Field::new(&self.output, Type::String));
        Ok(Plan::ordered(layout, move |begin| {
            let mut fragments = Vec::new();
            while let Some(batch) = begin.host.next_batch(FRAGMENTS)? {
                let keys = key.as_ref().map(|key| key.text(&batch, &mut Vec::new())).transpose()?;
                fragments.push((batch.typed::<StringViewArray>(fragment)?.clone(), keys));
            }
            Ok((Joining { config: self, document, fragments, under, writer, start, output }, false))
        }))
    }
}

struct Joining {
    config: XmlJoin,
    document: usize,
    /// Batches of fragments, and their keys.
    fragments: Vec<(StringViewArray, Option<StringViewArray>)>,
    under: Expr,
    writer: Writer,
    start: String,
    output: usize,
}

impl Ordered for Joining {
    /// Whether a row has come.
    type State = bool;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, has_come: &mut bool, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let len = if self.config.first_row_only { batch.len.min(usize::from(!*has_come)) } else { batch.len };
        *has_come |= len > 0;
        let mut texts = TextBuilder::with_capacity(len);
        for (row, text) in batch.typed::<StringViewArray>(self.document)?.iter().take(len).enumerate() {
            let parse = |text| self.config.limits.parse(text).map_err(|error| error.with_field(&self.config.field));
            let joined = text.filter(|text| !text.is_empty()).map(|text| self.joined(&parse(text)?)).transpose();
            texts.push_option(joined.map_err(|error| out.reject(row, error)).ok().flatten().as_deref());
        }
        out.emit(Rows::picked((0..len as u32).collect::<Vec<_>>()).with(self.output, texts.finish()));
        Ok(())
    }
}

impl Joining {
    fn joined<'a>(&'a self, document: &'a Document<'a>) -> Result<String> {
        let matching = Matching::default();
        let mut places = Places::new(document, &self.under, &matching);
        let mut place = |key: &str| {
            let error = || Error::new(format!("the path `{}` finds no element", self.config.under.0)).with_key("under");
            places.of(key).ok_or_else(|| {
                self.config.key_field.iter().fold(error(), |it, name| it.with_field(name).with_value(key))
            })
        };
        if self.config.key_field.is_none() {
            place("")?;
        }
        let (mut added, mut number) = (HashMap::<_, Vec<u8>>::new(), 0);
        for (fragments, keys) in &self.fragments {
            for (row, fragment) in fragments.iter().enumerate() {
                number += 1;
                // A null adds nothing.
                let Some(fragment) = fragment.filter(|text| !text.is_empty()) else { continue };
                let key = keys.as_ref().and_then(|keys| keys.iter().nth(row)?);
                let parent = place(key.unwrap_or_default())?;
                self.append(fragment, parent, added.entry(parent.id()).or_default()).map_err(|mut error| {
                    error.message = format!("in row {number} of the fragments, {}", error.message);
                    error.with_field(&self.config.fragment_field).with_value(fragment)
                })?;
            }
        }
        let mut xml = self.start.clone().into_bytes();
        self.writer
            .write(document.root(), &mut xml, &|node, out| out.extend(added.get(&node.id()).into_iter().flatten()))?;
        String::from_utf8(xml).map_err(Error::new)
    }

    fn append(&self, fragment: &str, parent: Node, out: &mut Vec<u8>) -> Result<()> {
        let error = match self.config.limits.parse(fragment) {
            Ok(own) => return self.writer.write(own.root_element(), out, &|_, _| ()),
            Err(error) => error,
        };
        // It may use prefixes that only its new parent declares.
        let (mut wrapped, escaper) = ("<_".to_owned(), Escaper { in_attribute: true, encoding: Encoding::UTF_8 });
        for (prefix, uri) in parent.namespaces().filter_map(|it| Some((it.name()?, it.uri()))) {
            wrapped += &format!(" xmlns:{prefix}=\"{}\"", escaper.escaped(uri)?);
        }
        let element =
            fragment.strip_prefix("<?xml ").and_then(|rest| rest.split_once("?>")).map_or(fragment, |it| it.1);
        wrapped.extend([">", element.trim_ascii(), "</_>"]);
        let outer = self.config.limits.parse(&wrapped).ok();
        let only = outer
            .as_ref()
            .and_then(|it| it.root_element().first_child())
            .filter(|it| it.is_element() && !it.has_siblings());
        self.writer.write(only.ok_or(error)?, out, &|_, _| ())
    }
}
