//! XML events: a row for each tag, attribute and text.

mod walk;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, Format, MainInput, Plan, Planner, Result, Setting, Step, Template, Type};
use samovar_reading::{Files, Gathering, InputField, ReadField, Taking};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::encoding::EncodingCheck;
use samovar_toolkit::values::Rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::document::{Cutting, Held, Limits};
use walk::Events;

/// Reads XML of any size and shape as a row for each start tag, attribute, text and end tag.
///
/// Comments, processing instructions and empty texts give no row. External entities and DTDs are never read.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct XmlEvents {
    #[serde(flatten)]
    files: Files,
    /// A field of the incoming rows that holds the documents, in place of files.
    #[schemars(extend("format" = "field"))]
    text_field: Option<String>,
    /// What to tell of each event.
    fields: Vec<EventField>,
    /// Take the white space off both ends of each text.
    trim: bool,
    /// Names keep their prefixes, and each declaration of a namespace is an event.
    namespaces: bool,
    /// How many events to pass over at the start of each document.
    skip: Setting<u64>,
    /// The number of the event with which the step ends, if it is not 0.
    last: Setting<u64>,
    /// The encoding of a file that declares none, if it is not UTF-8.
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    #[serde(flatten)]
    encoding_check: EncodingCheck,
    #[serde(flatten)]
    limits: Limits,
}

/// A field that tells of the event.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct EventField {
    /// The name of the field.
    name: String,
    /// What it holds.
    value: Detail,
    /// The length of the field, for writers that pad.
    #[serde(default)]
    length: Option<u32>,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Detail {
    /// The file, as the step or the incoming row named it.
    File,
    /// The number of the event in its document, from 1.
    Number,
    /// The number that Java's StAX has for its kind.
    Code,
    /// `START_DOCUMENT`, `START_ELEMENT`, `NAMESPACE`, `ATTRIBUTE`, `CHARACTERS`, `END_ELEMENT` or `END_DOCUMENT`.
    Kind,
    /// The line on which its tag or text starts, from 1.
    Line,
    /// The place in that line, from 1.
    Column,
    /// The number of its element, from 1.
    Id,
    /// That of the element's parent, which is 0 for the root.
    ParentId,
    /// How deep its element is. The root has 1.
    Level,
    /// The names of its element's ancestors and its own, such as `/shop/item`.
    Path,
    /// The path of the element's parent.
    ParentPath,
    /// The name of the element or attribute, or the prefix of the namespace.
    Name,
    /// The text, the value of the attribute, or the address of the namespace.
    Value,
}

impl Default for XmlEvents {
    fn default() -> Self {
        let fields = [("kind", Detail::Kind), ("path", Detail::Path), ("name", Detail::Name), ("value", Detail::Value)];
        Self {
            files: Files::default(),
            text_field: None,
            fields: fields.map(|(name, value)| EventField { name: name.into(), value, length: None }).into(),
            trim: true,
            namespaces: false,
            skip: Setting::Value(0),
            last: Setting::Value(0),
            encoding: None,
            encoding_check: EncodingCheck::default(),
            limits: Limits::default(),
        }
    }
}

/// The word in the tags of each of Kettle's columns, its name in old files, and its length if that is fixed.
const KETTLE_FIELDS: [(&str, &str, Detail, Option<u32>); 13] = [
    ("Filename", "xml_filename", Detail::File, Some(256)),
    ("RowNumber", "xml_row_number", Detail::Number, Some(10)),
    ("DataTypeNumeric", "xml_data_type_numeric", Detail::Code, Some(10)),
    ("DataTypeDescription", "xml_data_type_description", Detail::Kind, Some(25)),
    ("XmlLocationLine", "xml_location_line", Detail::Line, Some(10)),
    ("XmlLocationColumn", "xml_location_column", Detail::Column, Some(10)),
    ("XmlElementID", "xml_element_id", Detail::Id, Some(10)),
    ("XmlParentElementID", "xml_parent_element_id", Detail::ParentId, Some(10)),
    ("XmlElementLevel", "xml_element_level", Detail::Level, Some(10)),
    ("XmlPath", "xml_path", Detail::Path, Some(1024)),
    ("XmlParentPath", "xml_parent_path", Detail::ParentPath, Some(1024)),
    ("XmlDataName", "xml_data_name", Detail::Name, None),
    ("XmlDataValue", "xml_data_value", Detail::Value, None),
];

impl Step for XmlEvents {
    const TYPE: &'static str = "xml-events";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["XMLInputStream"];
    const HARMLESS: Harmless = &[
        (
            "filenameField rowNumberField dataTypeNumericField dataTypeDescriptionField xmlLocationLineField \
             xmlLocationColumnField xmlElementIDField xmlParentElementIDField xmlElementLevelField xmlPathField \
             xmlParentPathField xmlDataNameField xmlDataValueField",
            "each counts only with its flag",
        ),
        ("sourceFieldName", "it counts only where a field holds the XML"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let rows = "
            kind|path|name|value
            START_DOCUMENT|||
            START_ELEMENT|/note|note|
            ATTRIBUTE|/note|to|you
            CHARACTERS|/note|note|Tea at four
            END_ELEMENT|/note|note|
            END_DOCUMENT|||
        ";
        let example = Example::new("List what a file holds.", r#"path = "note.xml""#);
        vec![example.given_file("note.xml", "<note to=\"you\">Tea at four</note>\n").gives(rows)]
    }

    fn from_kettle(step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        let text_field = step.flag("sourceFromInput").then(|| step.required("sourceFieldName")).transpose()?;
        let file: Option<String> = text_field.is_none().then(|| step.required("filename")).transpose()?;
        // With incoming rows, Kettle takes the same setting for the name of a field.
        let path_field = file.clone().filter(|file| !file.contains(['/', '\\', '.', '$', '%']));
        let included = KETTLE_FIELDS.into_iter().filter(|(word, ..)| step.flag(&format!("include{word}Field")));
        let field = |(word, name, value, length): (&str, &str, Detail, Option<u32>)| EventField {
            name: step.text(&format!("{word}Field")).unwrap_or(name).into(),
            value,
            length: length.or(step.size("defaultStringLen")).or(Some(1024)),
        };
        Ok(Self {
            files: Files {
                path: file.map(Template),
                pass_fields: path_field.is_some(),
                path_field,
                add_to_result: step.flag("addResultFile"),
                ..Files::default()
            },
            text_field,
            fields: included.map(field).collect(),
            trim: step.flag("enableTrim"),
            namespaces: step.flag("enableNamespaces"),
            skip: step.setting("nrRowsToSkip").unwrap_or(Setting::Value(0)),
            last: step.setting("rowLimit").unwrap_or(Setting::Value(0)),
            encoding: step.optional("encoding"),
            encoding_check: EncodingCheck::from_kettle(step),
            limits: Limits::default(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let field = |EventField { name, value, length }: &EventField| {
            use Detail::*;
            let kind = if matches!(value, File | Kind | Path | ParentPath | Name | Value) {
                Type::String
            } else {
                Type::Integer
            };
            InputField::from(DeclaredField {
                name: name.clone(),
                kind,
                format: Format { length: *length, ..<_>::default() },
            })
        };
        let fields = ReadField::plan_all(&self.fields.iter().map(field).collect::<Vec<_>>(), Rules::TextFile)?;
        let events = Events {
            details: self.fields.iter().map(|field| field.value).collect(),
            trims: self.trim,
            has_namespaces: self.namespaces,
            skip: planner.value("skip", &self.skip)?,
            last: Some(planner.value("last", &self.last)?).filter(|last| *last > 0).unwrap_or(u64::MAX),
            cutting: Cutting::plan(planner, Held::NOTHING, self.limits, self.encoding.as_ref(), self.encoding_check)?,
            gathering: Gathering::new(fields, Rules::TextFile)?,
        };
        match &self.text_field {
            Some(field) => self.files.read_from_field(planner, (field, false), events, Taking::default()),
            None => Ok(self.files.plan(planner)?.read_as(events, Taking::default())),
        }
    }
}
