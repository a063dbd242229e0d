//! The `load-file` step.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{ArrayRef, BinaryViewArray, new_null_array};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, MainInput, Plan, Planner, Reject, Result, Step, Type};
use samovar_reading::{
    AddedField, Conversions, Files, Format, InputField, Listed, Numbered, Pieces, ReadField, Records, Taking, piece,
};
use samovar_toolkit::values::trimmed;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Loader, Loading};

/// Gives a row for each file, with all that the file holds as one value.
///
/// A Binary field takes the bytes as they are, and no file is unpacked.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct LoadFile {
    #[serde(flatten)]
    files: Files,
    #[serde(flatten)]
    loading: Loading,
    /// Pass over a file that is not there, with a warning.
    skip_missing_files: bool,
    /// How text becomes a value of another type.
    conversions: Conversions,
    #[serde(flatten)]
    taking: Taking,
    /// The fields of a row.
    fields: Vec<FileField>,
}

/// A field that is read from a whole file.
#[derive(Serialize, Deserialize, JsonSchema)]
struct FileField {
    #[serde(flatten)]
    field: InputField,
    /// What it holds.
    #[serde(default)]
    value: Held,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Held {
    #[default]
    Content,
    /// The size in bytes.
    Size,
}

impl Default for LoadFile {
    fn default() -> Self {
        Self {
            files: Files::default(),
            loading: Loading::default(),
            skip_missing_files: false,
            conversions: Conversions::Exact,
            taking: Taking::default(),
            fields: vec![FileField { field: InputField::named("content"), value: Held::Content }],
        }
    }
}

impl Step for LoadFile {
    const TYPE: &'static str = "load-file";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["LoadFileInput"];
    const HARMLESS: Harmless = &[
        ("include_field rownum_field", "each counts only with its flag"),
        ("DynamicFilenameField", "it counts only with `IsInFields`"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let config = r#"
            path = "*.txt"
            add = [{ name = "file", value = "file-name" }]"#;
        vec![
            Example::new("The text of each note.", config)
                .given_file("a.txt", "Buy tea.")
                .given_file("b.txt", "Boil water.")
                .gives("content|file\nBuy tea.|a.txt\nBoil water.|b.txt"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let path_field = step.flag("IsInFields").then(|| step.required("DynamicFilenameField")).transpose()?;
        let files = Files {
            pass_fields: path_field.is_some(),
            add: AddedField::from_kettle(step),
            add_to_result: step.flag("addresultfile"),
            ..Files::from_kettle(step, path_field)
        };
        let field = |element: &Element| {
            let value = element.choice("element_type", &[("content", Held::Content), ("size", Held::Size)])?;
            let mut field = InputField::from_kettle(element)?;
            if value == Some(Held::Size) && element.field_type("type")?.is_none() {
                field.declared.kind = Type::Integer;
            }
            Ok(FileField { field, value: value.unwrap_or_default() })
        };
        Ok(Self {
            files,
            loading: Loading::from_kettle(step),
            skip_missing_files: step.flag("IsIgnoreMissingPath"),
            conversions: Conversions::Kettle,
            taking: Taking::from_kettle(step)?,
            fields: step.each("fields/field", field)?,
        })
    }

    fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        self.files.files.iter_mut().for_each(|choice| choice.optional |= self.skip_missing_files);
        let fields = ReadField::plan_all(self.fields.iter().map(|field| &field.field), self.conversions.rules());
        let (inputs, (fields, loader)) =
            Error::both(self.files.plan(planner), Error::both(fields, self.loading.plan(planner)))?;
        let held = self.fields.iter().map(|field| field.value).collect();
        let mut plan =
            inputs.read_as(Whole { fields, held, loader, skips_missing: self.skip_missing_files }, self.taking);
        plan.outline.needs_files.retain(|_| !self.skip_missing_files);
        Ok(plan)
    }
}

struct Whole {
    fields: Vec<ReadField>,
    held: Vec<Held>,
    loader: Loader,
    skips_missing: bool,
}

impl Format for Whole {
    fn pieces(self: Arc<Self>, file: &Listed, _wanted: &Arc<[bool]>) -> Result<Pieces> {
        if self.skips_missing && !file.is_pipe() && !file.readable().exists() {
            file.warn(&format!("there is no file {}; passing over it", file.name()));
            return Ok(Box::new(std::iter::empty()));
        }
        let file = file.clone();
        Ok(Box::new(std::iter::once(Ok(piece(move || self.row(&file))))))
    }

    fn fields(&self) -> &[ReadField] {
        &self.fields
    }
}

impl Whole {
    fn row(&self, file: &Listed) -> Result<Records> {
        let opened = file.open_packed()?;
        let (size, bytes) = match opened.ordinary {
            Some((_, size)) if !self.held.contains(&Held::Content) => (Ok(size), Ok(Vec::new())),
            _ => {
                let bytes = self.loader.bytes(file, opened);
                (bytes.as_ref().map(|bytes| bytes.len() as u64).map_err(Error::clone), bytes)
            }
        };
        let mut records = Records { len: 1, places: Numbered::after(&file.name(), 0, 1), ..Records::default() };
        for (read, held) in self.fields.iter().zip(&self.held) {
            let column = match held {
                Held::Size => {
                    size.clone().map(|size| read.parser.column([size.to_string().as_str()], &mut records.rejects))
                }
                Held::Content => {
                    let bytes = bytes.as_ref().map_err(Error::clone);
                    bytes.and_then(|bytes| self.content(read, file, bytes, &mut records.rejects))
                }
            };
            records.columns.push(Some(column.unwrap_or_else(|error| {
                records.rejects.push(Reject { row: 0, error: error.with_field(&read.field.name) });
                new_null_array(&read.field.kind.storage(), 1)
            })));
        }
        Ok(records)
    }

    fn content(&self, read: &ReadField, file: &Listed, bytes: &[u8], rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        if read.field.kind == Type::Binary {
            return Ok(Arc::new(BinaryViewArray::from_iter_values([&bytes[trimmed(bytes, read.field.format.trim)]])));
        }
        self.loader.check_encoding(file, bytes)?;
        Ok(read.parser.column([read.cleaned(&self.loader.text(file, bytes)?)], rejects))
    }
}
