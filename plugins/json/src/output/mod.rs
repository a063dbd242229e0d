//! The `json-output` step.

mod object;
mod to_field;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, Plan, Planner, Result, Setting, Step, Template};
use samovar_toolkit::writing::{Document, Target, WithoutRows};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::object::{Style, WrittenField};
use crate::names_lines;
use crate::strings::quoted;

/// Writes rows as JSON objects, to files or to a field.
///
/// A file is an array of the objects, or has one on each line, and is UTF-8 unless `encoding` is set. Numbers and
/// Booleans are JSON's own, and NaN and the infinities are null.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct JsonOutput {
    #[serde(flatten)]
    target: Target,
    /// A new field for the JSON. With `lines` each row gets its object. Otherwise only the last row of each block goes
    /// on, with the block's array; for a block that the end of the rows closes, the other fields are null.
    text_field: Option<Template>,
    /// Write single objects, in place of an array. By default that is so if `path` ends in `.jsonl` or `.ndjson`, and for
    /// a `text-field` with no `block` or `rows-per-block`.
    lines: Option<bool>,
    /// Put the array in an object, under this key.
    block: Option<Template>,
    /// The rows of each array, where 0 is all. Each array is a numbered file, as with `rows-per-file`.
    rows_per_block: Option<Setting<u64>>,
    /// Add to a file of `lines` if it exists.
    append: bool,
    /// How the JSON is spelt.
    style: Style,
    /// The fields to write, in order. Without any, all are written.
    fields: Vec<WrittenField>,
}

/// What surrounds and separates the objects.
#[derive(Default)]
struct Frame {
    head: String,
    between: &'static str,
    foot: String,
}

impl Step for JsonOutput {
    const TYPE: &'static str = "json-output";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["JsonOutput"];
    const HARMLESS: Harmless = &[
        ("outputValue encoding file/extention", "`operation_type` says whether the field or the file counts"),
        ("file/haspartno", "Kettle does not use it"),
    ];

    fn examples() -> Vec<Example> {
        let rows = "tea|price: Number\nAssam|4.5\nSencha|";
        let chosen = r#"
            path = "teas.jsonl"
            fields = [{ name = "tea", key = "name" }, { name = "tags", raw = true }]"#;
        vec![
            Example::new("Write an array of all fields.", r#"path = "teas.json""#)
                .given(rows)
                .writes("teas.json", "[\n{\"tea\":\"Assam\",\"price\":4.5},\n{\"tea\":\"Sencha\",\"price\":null}\n]\n"),
            Example::new("Write JSON Lines, with a field that is JSON already.", chosen)
                .given("tea|tags\nAssam|[\"black\", \"malty\"]")
                .writes("teas.jsonl", "{\"name\":\"Assam\",\"tags\":[\"black\",\"malty\"]}\n"),
            Example::new("Give each row an object.", "text-field = \"body\"\nfields = [\"price\"]")
                .given(rows)
                .gives("tea|price|body\nAssam|4.5|{\"price\":4.5}\nSencha||{\"price\":null}"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let operations = [("outputvalue", (true, false)), ("writetofile", (false, true)), ("both", (true, true))];
        let (to_field, to_file) = step.choice("operation_type", &operations)?.unwrap_or((true, false));
        let rows_per_block = step.setting("nrRowsInBloc");
        let mut target = Target::default();
        if to_file {
            // It would put a second document after the first, which is not JSON.
            step.refuse(&["file/append"])?;
            target = Target::from_kettle(step)?;
            target.without_rows =
                if step.flag("file/DoNotOpenNewFileInit") { WithoutRows::NoFile } else { WithoutRows::Empty };
            target.naming.create_folders = step.flag("file/create_parent_folder");
            target.naming.add_to_result = step.flag("AddToResult");
            // Kettle numbers even a single file unless the setting is a plain number.
            let is_plain = matches!(rows_per_block, Some(Setting::Value(_)));
            target.naming.rows_per_file = (!is_plain).then_some(Setting::Value(u32::MAX.into()));
        }
        let field = |field: &Element| Ok(WrittenField::under(field.required("name")?, field.optional("element")));
        Ok(Self {
            target,
            text_field: to_field.then(|| step.required("outputValue")).transpose()?,
            block: Some(step.optional("jsonBloc").unwrap_or_default()),
            rows_per_block,
            style: if step.flag("compatibility_mode") { Style::OldKettle } else { Style::Kettle },
            fields: step.each("fields/field", field)?,
            ..Self::default()
        })
    }

    fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        let to_file = self.target.naming.path.is_some() || self.target.path_field.is_some();
        let is_block = self.block.is_some() || self.rows_per_block.is_some();
        let path = self.target.naming.path.as_ref().map(|path| planner.text(path)).transpose()?;
        let lines = self.lines.unwrap_or(!is_block && (!to_file || path.is_some_and(|path| names_lines(&path))));
        if lines && is_block {
            return Err(Error::new("`block` and `rows-per-block` are for an array, not for `lines`").with_key("lines"));
        }
        if self.append && !lines {
            return Err(Error::new("only a file of `lines` can be added to").with_key("append"));
        }
        let rows = self.rows_per_block.as_ref().map(|rows| planner.value("rows-per-block", rows)).transpose()?;
        let rows = rows.filter(|rows| *rows > 0);
        self.target.naming.rows_per_file = rows.map(Setting::Value).or(self.target.naming.rows_per_file);
        self.target.encoding = self.target.encoding.or(Some("UTF-8".into()).filter(|_| self.style == Style::Standard));

        let (cells, mut slots) = object::plan(&self.fields, self.style, planner)?;
        let is_spread = self.style == Style::Standard && self.text_field.is_none();
        let frame = if lines { Frame::default() } else { self.array(planner, is_spread)? };
        if let Some(name) = &self.text_field {
            let files = to_file.then(|| to_field::BlockFiles::plan(&self.target, lines, planner)).transpose()?;
            let rows = rows.or(files.as_ref().and_then(|files| files.series.rows_per_file()));
            let rows = if lines { 1 } else { rows.unwrap_or(u64::MAX) };
            return Ok(to_field::Blocks { cells, slots, frame, rows, files }.plan(planner.text(name)?, planner));
        }
        let (Frame { head, between, foot }, line_end) = (frame, if lines { "\n" } else { "" });
        slots.last_mut().into_iter().for_each(|last| last.end_with(line_end));
        let document = Document { head, cells, slots, foot, append: self.append, line_end, ..Document::default() };
        self.target.destination(planner)?.separated_by(between).plan(planner, planner.carried(), document)
    }
}

impl JsonOutput {
    /// One that `is_spread` has each object on a line.
    fn array(&self, planner: &Planner, is_spread: bool) -> Result<Frame> {
        let (end, between) = if is_spread { ("\n", ",\n") } else { ("", ",") };
        let (open, close) = match &self.block {
            Some(key) => (format!("{{{}:", quoted(&planner.text(key)?, self.style != Style::Standard)), "}"),
            None => (String::new(), ""),
        };
        Ok(Frame { head: format!("{open}[{end}"), between, foot: format!("{end}]{close}{end}") })
    }
}
