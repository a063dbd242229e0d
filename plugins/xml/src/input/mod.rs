//! XML input: a row for each node that a path finds.

mod inference;
mod kettle;
mod reader;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, MainInput, Plan, Planner, Result, Step, Template};
use samovar_reading::{Conversions, Files, Gathering, InputField, ReadField, Taking};
use samovar_toolkit::encoding::EncodingCheck;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Cutting, Limits};
use crate::xpath::{self, Expr, Kind, Matching, Variables};
use reader::{FieldPath, Reader};

/// Reads XML from files or from a field: a row for each node that `rows` finds, and a field for each XPath from there.
///
/// A file of any size is read on all cores, as long as the paths stay within small elements. External entities and DTDs
/// are never read.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct XmlInput {
    #[serde(flatten)]
    files: Files,
    /// A field of the incoming rows that holds the documents, in place of files.
    #[schemars(extend("format" = "field"))]
    text_field: Option<String>,
    /// The XPath of the nodes that become rows, such as `/orders/order` or `//book`.
    #[schemars(extend("x-everyday" = true))]
    rows: Template,
    /// The fields. Where a path finds nothing the value is null, but one that finds nothing in any row of a file is an
    /// error unless it is `optional`.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<PathField>,
    /// What prefixes in the paths stand for. Others mean what they do in the document.
    namespaces: BTreeMap<String, String>,
    /// A name with no prefix does not match an element in a default namespace, as XPath 1.0 has it.
    strict_namespaces: bool,
    /// Paths find no comments, and fields with `as-xml` hold none.
    ignore_comments: bool,
    /// The encoding of a file that declares none, if it is not UTF-8.
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    #[serde(flatten)]
    encoding_check: EncodingCheck,
    /// How texts become values.
    conversions: Conversions,
    #[serde(flatten)]
    taking: Taking,
    #[serde(flatten)]
    limits: Limits,
}

/// A field, and where its value is.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct PathField {
    #[serde(flatten)]
    field: InputField,
    /// Its XPath from the row's node; by default its name. Of several nodes the first counts. `$name` is the text of an
    /// earlier field.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    path: Option<Template>,
    /// Take the node as XML, in place of its text.
    #[serde(default)]
    as_xml: bool,
}

impl Step for XmlInput {
    const TYPE: &'static str = "xml-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["getXMLData"];
    const HARMLESS: Harmless = &[
        ("include_field rownum_field", "each counts only with its flag"),
        (
            "file/name file/filemask file/exclude_filemask file/file_required file/include_subfolders \
             doNotFailIfNoFile",
            "they count only for files that are listed",
        ),
        ("XmlField", "it counts only with `IsInFields`"),
        ("prunePath", "it only saves memory"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["xml"];

    fn examples() -> Vec<Example> {
        let config = r#"
            path = "menu.xml"
            rows = "/menu/course/dish"
            fields = ["name", { name = "price", type = "number" }, { name = "course", path = "../@title" }]
        "#;
        let file = r#"<menu>
  <course title="Mains">
    <dish><name>Fish &amp; chips</name><price>9.5</price></dish>
    <dish><name>Stew</name></dish>
  </course>
</menu>
"#;
        let in_field = r#"
            text-field = "order"
            rows = "/order"
            fields = [{ name = "lines", type = "integer", path = "count(line)" }]
        "#;
        vec![
            Example::new("Read elements, and an attribute of their parent.", config)
                .given_file("menu.xml", file)
                .gives("name|price|course\nFish & chips|9.5|Mains\nStew||Mains"),
            Example::new("Look into a document in a field.", in_field)
                .given("order\n<order><line/><line/></order>")
                .gives("order|lines\n<order><line/><line/></order>|2"),
        ]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        kettle::read(step)
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        inference::infer(probe, planner)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let reader = self.reader(planner)?;
        match &self.text_field {
            Some(field) => self.files.read_from_field(planner, (field, false), reader, self.taking),
            None => Ok(self.files.plan(planner)?.read_as(reader, self.taking)),
        }
    }
}

/// Parses a path that must find nodes.
pub fn nodes_path(source: &str, variables: Variables) -> Result<Expr> {
    let path = xpath::parse(source, variables)?;
    let refusal = || Error::new("the path gives a value, where nodes are needed").with_value(source);
    if path.kind() == Kind::Nodes { Ok(path) } else { Err(refusal()) }
}

impl XmlInput {
    fn matching(&self) -> Matching {
        let namespaces = self.namespaces.clone();
        Matching { is_strict: self.strict_namespaces, namespaces, ignores_comments: self.ignore_comments }
    }

    fn rows(&self, planner: &Planner) -> Result<Expr> {
        let rows = match planner.text(&self.rows)? {
            source if source.is_empty() => Err(Error::new("the step needs `rows`, the path of the nodes to read")),
            source => nodes_path(&source, Variables::Named(&[])),
        };
        rows.map_err(|error| error.with_key("rows"))
    }

    fn reader(&self, planner: &Planner) -> Result<Reader> {
        if self.fields.is_empty() {
            return Err(Error::new("the step needs `fields`").with_help("`samovar infer FILE` proposes them"));
        }
        let names: Vec<&str> = self.fields.iter().map(|it| it.field.declared.name.as_str()).collect();
        let path = |(index, field): (usize, &PathField)| {
            let source = field.path.as_ref().map_or(Ok(names[index].to_owned()), |path| planner.text(path))?;
            let parse = if field.as_xml { nodes_path } else { xpath::parse };
            let expression = parse(&source, Variables::Named(&names[..index]));
            let expression = expression.map_err(|error| error.with_key(format!("fields[{index}]")))?;
            Ok(FieldPath { source, expression, as_xml: field.as_xml })
        };
        let paths: Result<Vec<_>> = self.fields.iter().enumerate().map(path).collect();
        let (rows, paths) = Error::both(self.rows(planner), paths)?;
        let held = xpath::held(&rows, paths.iter().map(|path| &path.expression));
        let cutting = Cutting::plan(planner, held, self.limits, self.encoding.as_ref(), self.encoding_check)?;
        let rules = self.conversions.rules();
        let gathering = Gathering::new(ReadField::plan_all(self.fields.iter().map(|it| &it.field), rules)?, rules)?;
        Ok(Reader::new(rows, paths, self.matching(), cutting, gathering, planner.host().clone()))
    }
}
