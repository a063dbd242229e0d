//! The `property-input` step.

use std::collections::HashMap;
use std::sync::Arc;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Category, Error, Example, Host, MainInput, Plan, Planner, Result, Step, Template, Type, substitute,
};
use samovar_reading::inference::{after_declared, config_with, from_format, subject};
use samovar_reading::{
    AddedField, Conversions, Fact, Files, Format, InputField, Listed, Numbered, Pieces, ReadField, Records, Taking,
    piece,
};
use samovar_toolkit::properties::{self, Entry};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Loader, Loading, ini};

/// Gives a row for each key of a Java properties file or an INI file.
///
/// Keys come in the order of the file, and of equal ones the last value counts. `add` gives a key's section as `part`.
/// A properties file that is not valid in the encoding is read as ISO-8859-1, as Java reads it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct PropertyInput {
    #[serde(flatten)]
    files: Files,
    /// How the files are written. Without it, a name that ends in `.ini` means `ini`.
    syntax: Option<Syntax>,
    /// The one section of an INI file to read.
    section: Option<Template>,
    /// Fill in the variables that values hold.
    fill_variables: bool,
    #[serde(flatten)]
    loading: Loading,
    /// How text becomes a value of another type.
    conversions: Conversions,
    #[serde(flatten)]
    taking: Taking,
    /// The fields of a row.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<PropertyField>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Syntax {
    Properties,
    Ini,
}

/// A field that holds the key or the value.
#[derive(Serialize, Deserialize, JsonSchema)]
struct PropertyField {
    #[serde(flatten)]
    field: InputField,
    /// Which it holds. Without it, a field named `key` holds the key, and any other the value.
    #[serde(default)]
    column: Option<Side>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Side {
    Key,
    Value,
}

const NAMES: [&str; 2] = ["key", "value"];

impl Default for PropertyInput {
    fn default() -> Self {
        Self {
            files: Files::default(),
            syntax: None,
            section: None,
            fill_variables: false,
            loading: Loading::default(),
            conversions: Conversions::Exact,
            taking: Taking::default(),
            fields: NAMES.map(|name| PropertyField { field: InputField::named(name), column: None }).into(),
        }
    }
}

impl Step for PropertyInput {
    const TYPE: &'static str = "property-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["PropertyInput"];
    const HARMLESS: Harmless =
        &[("filename_Field include_field ini_section_field rownum_field", "each counts only with its flag")];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["properties", "ini"];

    fn examples() -> Vec<Example> {
        let ini = r#"
            path = "shop.ini"
            add = [{ name = "section", value = "part" }]"#;
        vec![
            Example::new("A properties file.", r#"path = "shop.properties""#)
                .given_file("shop.properties", "# The shop\ntown = Troms\\u00f8\nopens: 9\n")
                .gives("key|value\ntown|Tromsø\nopens|9"),
            Example::new("An INI file, with each key's section.", ini)
                .given_file("shop.ini", "[tea]\nprice = 4\n; per kilo\n[sugar]\nprice = 1\n")
                .gives("key|value|section\nprice|4|tea\nprice|1|sugar"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let syntax = step.choice("file_type", &[("property", Syntax::Properties), ("ini", Syntax::Ini)])?;
        let path_field = step.flag("filefield").then(|| step.required("filename_Field")).transpose()?;
        let number = if step.flag("resetrownumber") { Fact::RowNumberInFile } else { Fact::RowNumber };
        let section = step.flag("ini_section").then_some(("ini_section_field", Fact::Part, Some(500)));
        let mut add = [AddedField::path_and_number(step, number), AddedField::named_in(step, section)].concat();
        add.iter_mut().filter(|added| added.value == Fact::Path).for_each(|added| added.length = Some(500));
        let files = Files {
            pass_fields: path_field.is_some(),
            add: [add, AddedField::file_facts(step, Fact::Size)].concat(),
            add_to_result: step.flag_or("isaddresult", true),
            ..Files::from_kettle(step, path_field)
        };
        let field = |field: &Element| {
            let column = field.choice("column", &[("key", Side::Key), ("value", Side::Value)])?.or(Some(Side::Key));
            Ok(PropertyField { field: InputField::from_kettle(field)?, column })
        };
        Ok(Self {
            files,
            syntax: syntax.or(Some(Syntax::Properties)),
            section: step.optional("section").filter(|_| syntax == Some(Syntax::Ini)),
            fill_variables: step.flag("resolvevaluevariable"),
            loading: Loading::from_kettle(step),
            conversions: Conversions::Kettle,
            taking: Taking::from_kettle(step)?,
            fields: step.each("fields/field", field)?,
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        let (step, mut inference) = (probe.config::<Self>()?, Inference::default());
        let files = step.files.to_sample(planner)?;
        if Syntax::of(step.syntax, &files[0]) == Syntax::Ini && !probe.is_set("add") {
            inference.options.insert("add".into(), serde_json::json!([{ "name": "section", "value": "part" }]));
        }
        let subjects = after_declared(probe, "column", NAMES.map(|name| subject(name, Some(Type::String))).into());
        let format = config_with::<Self>(probe, &inference, &subjects)?.format(planner)?;
        from_format((probe, planner), &files, format, subjects, inference)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (inputs, format) = Error::both(self.files.plan(planner), self.format(planner))?;
        Ok(inputs.read_as(format, self.taking))
    }
}

impl Syntax {
    fn of(option: Option<Self>, file: &Listed) -> Self {
        let is_ini = file.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ini"));
        option.unwrap_or(if is_ini { Self::Ini } else { Self::Properties })
    }
}

impl PropertyInput {
    fn format(&self, planner: &Planner) -> Result<Properties> {
        let by_name = |field: &InputField| if field.declared.name == NAMES[0] { Side::Key } else { Side::Value };
        let section = self.section.as_ref().map(|section| planner.text(section)).transpose()?;
        Ok(Properties {
            fields: ReadField::plan_all(self.fields.iter().map(|field| &field.field), self.conversions.rules())?,
            sides: self.fields.iter().map(|field| field.column.unwrap_or_else(|| by_name(&field.field))).collect(),
            syntax: self.syntax,
            section: section.filter(|section| !section.is_empty()),
            variables: self.fill_variables.then(|| planner.host().clone()),
            loader: self.loading.plan(planner)?,
        })
    }
}

struct Properties {
    fields: Vec<ReadField>,
    sides: Vec<Side>,
    syntax: Option<Syntax>,
    section: Option<String>,
    variables: Option<Arc<dyn Host>>,
    loader: Loader,
}

impl Format for Properties {
    fn pieces(self: Arc<Self>, file: &Listed, _wanted: &Arc<[bool]>) -> Result<Pieces> {
        let (bytes, name) = (self.loader.bytes(file, file.open()?)?, file.name());
        self.loader.check_encoding(file, &bytes)?;
        let text = self.loader.text(file, &bytes);
        let mut sections = match Syntax::of(self.syntax, file) {
            Syntax::Ini => ini::parse(&text?, &name)?,
            Syntax::Properties => {
                let text = text.unwrap_or_else(|_| bytes.iter().copied().map(char::from).collect());
                vec![(None, properties::entries(&text))]
            }
        };
        if let Some(wanted) = &self.section {
            let Some(position) = sections.iter().position(|(section, _)| section.as_ref() == Some(wanted)) else {
                let known = sections.iter().filter_map(|(section, _)| section.as_deref());
                return Err(
                    Error::new(format!("{name} has no section `{wanted}`")).suggesting(wanted, "sections", known)
                );
            };
            sections = vec![sections.swap_remove(position)];
        }
        Ok(Box::new(sections.into_iter().map(move |(section, entries)| {
            let (format, name) = (self.clone(), name.clone());
            Ok(piece(move || Ok(Records { part: section.map(Arc::from), ..format.records(name, entries)? })))
        })))
    }

    fn fields(&self) -> &[ReadField] {
        &self.fields
    }
}

impl Properties {
    fn records(&self, file: String, mut entries: Vec<Entry>) -> Result<Records> {
        let last: HashMap<&str, u64> = entries.iter().map(|entry| (entry.key.as_str(), entry.line)).collect();
        let mut counts =
            entries.iter().map(|entry| last[entry.key.as_str()] == entry.line).collect::<Vec<_>>().into_iter();
        entries.retain(|_| counts.next() == Some(true));
        if let Some(host) = &self.variables {
            for entry in &mut entries {
                let filled = substitute(&entry.value, &|name| host.variable(name));
                entry.value = filled.map_err(|error| error.with_place(&file, entry.line))?;
            }
        }
        let mut records = Records { len: entries.len(), ..Records::default() };
        for (read, side) in self.fields.iter().zip(&self.sides) {
            let texts =
                entries.iter().map(|entry| read.cleaned(if *side == Side::Key { &entry.key } else { &entry.value }));
            records.columns.push(Some(read.parser.column(texts, &mut records.rejects)));
        }
        records.places = Some(Arc::new(Numbered { file, numbers: entries.iter().map(|entry| entry.line).collect() }));
        Ok(records)
    }
}
