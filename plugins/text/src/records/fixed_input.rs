//! The `fixed-input` step.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Category, Error, Example, Field, MainInput, Origin, Plan, Planner, Reject, Result, Step, Template, Type,
};
use samovar_reading::inference::{config_with, from_format};
use samovar_reading::{Files, Format, InputField, Listed, Pieces, ReadField, Taking};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::encoding::{Encoding, EncodingCheck};
use samovar_toolkit::values::{Parser, Rules};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::taken::{Beside, Bytes, Taken, buffered};
use super::{Batch, Form};
use crate::input::measuring;
use crate::scan::{DOS_END, is_break, take_line, whole_lines};

const MAX_RECORD: usize = 16 << 20;

/// Reads records whose fields have fixed widths in bytes, with or without line ends.
///
/// A record is as long as its fields together, and a line of another length is rejected. For lines that vary, or
/// widths that count characters, use `text-input` with `layout = "fixed"`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct FixedInput {
    #[serde(flatten)]
    files: Files,
    /// Whether the first record of each file is a header, and is left out.
    header: bool,
    /// Whether a line end follows each record. Without it, line breaks are data.
    line_ends: bool,
    /// The encoding, such as `windows-1252`, if it is not the run's.
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    #[serde(flatten)]
    encoding_check: EncodingCheck,
    /// Leave values as text until a step needs them. A bad one then fails that step, and is no error if none reads it.
    lazy: bool,
    /// Let each row come from one of the step's `copies`, not from each.
    shared_by_copies: bool,
    #[serde(flatten)]
    taking: Taking,
    /// All fields of a record, in order.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<FixedField>,
}

/// A field of a record.
#[derive(Serialize, Deserialize, JsonSchema)]
struct FixedField {
    #[serde(flatten)]
    field: InputField,
    /// How many bytes it takes.
    width: u32,
}

impl Default for FixedInput {
    fn default() -> Self {
        Self {
            files: Files::default(),
            header: true,
            line_ends: true,
            encoding: None,
            encoding_check: EncodingCheck::default(),
            lazy: false,
            shared_by_copies: false,
            taking: Taking::default(),
            fields: Vec::new(),
        }
    }
}

impl Step for FixedInput {
    const TYPE: &'static str = "fixed-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["FixedInput"];
    const HARMLESS: Harmless =
        &[("buffer_size", "it only tunes speed"), ("line_width file_type", "a record is as long as its fields")];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["fwf"];

    fn examples() -> Vec<Example> {
        let config = r#"
            path = "parts.dat"
            header = false
            line-ends = false
            fields = [{ name = "part", width = 6, trim = "right" }, { name = "count", width = 3, type = "integer" }]"#;
        vec![
            Example::new("Records with nothing between them.", config)
                .given_file("parts.dat", "bolt  004washer120")
                .gives("part|count\nbolt|4\nwasher|120"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let field = |field: &Element| {
            Ok(FixedField { field: DeclaredField::from_kettle(field)?.into(), width: field.size("width").unwrap_or(0) })
        };
        let (path, add_to_result) = (step.optional("filename"), step.flag("add_to_result_filenames"));
        Ok(Self {
            files: Files { path, add_to_result, ..Files::default() },
            header: step.flag("header"),
            line_ends: step.flag("line_feed"),
            encoding: step.optional("encoding"),
            encoding_check: EncodingCheck::from_kettle(step),
            lazy: step.flag("lazy_conversion"),
            shared_by_copies: step.flag("parallel"),
            taking: Taking::default(),
            fields: step.each("fields/field", field)?,
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        let (step, mut inference) = (probe.config::<Self>()?, Inference::default());
        let files = step.files.to_sample(planner)?;
        let encoding = Encoding::of_step(planner.host().as_ref(), step.encoding.as_ref())?;
        let subjects = measuring::in_bytes(probe, files[0].open()?, &encoding, step.header, &mut inference)?;
        let format = Self { lazy: false, ..config_with(probe, &inference, &subjects)? }.format(planner)?;
        from_format((probe, planner), &files, format, subjects, inference)
    }

    fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        let (inputs, format) = Error::both(self.files.plan(planner), self.format(planner))?;
        // One copy on all cores is as fast as several.
        if self.shared_by_copies && planner.host().copy().0 > 0 {
            self.taking.limit = Some(0);
        }
        let is_lazy: Vec<bool> = format.fields.iter().map(|read| read.parser.kind() != read.field.kind).collect();
        let mut plan = inputs.read_as(format, self.taking);
        let outputs = plan.outline.outputs[0].layout.0.iter_mut().rev().skip(self.files.add.len());
        outputs.zip(is_lazy.iter().rev()).filter(|(_, is)| **is).for_each(|(output, _)| output.origin = Origin::Lazy);
        Ok(plan)
    }
}

impl FixedInput {
    fn format(&self, planner: &Planner) -> Result<Fixed> {
        let mut fields = ReadField::plan_all(self.fields.iter().map(|fixed| &fixed.field), Rules::TextFile)?;
        for read in fields.iter_mut().filter(|read| self.lazy && read.field.kind != Type::String && !read.repeat) {
            read.parser = Parser::new(&Field::new(&read.field.name, Type::String), Rules::TextFile)?;
        }
        let mut len = 0;
        let mut place = |fixed: &FixedField| {
            len += fixed.width as usize;
            len - fixed.width as usize..len
        };
        let places = self.fields.iter().map(&mut place).collect();
        if !(1..=MAX_RECORD).contains(&len) {
            return Err(
                Error::new("the widths of the fields must come to between 1 byte and 16 MiB").with_key("fields")
            );
        }
        let encoding = Encoding::of_step(planner.host().as_ref(), self.encoding.as_ref())?;
        let encoding_check = self.encoding_check.or_of_run(planner, self.encoding.as_ref());
        Ok(Fixed { fields, places, len, encoding, encoding_check, header: self.header, line_ends: self.line_ends })
    }
}

struct Fixed {
    fields: Vec<ReadField>,
    places: Vec<Range<usize>>,
    len: usize,
    encoding: Encoding,
    encoding_check: EncodingCheck,
    header: bool,
    line_ends: bool,
}

impl Format for Fixed {
    fn pieces(self: Arc<Self>, file: &Listed, wanted: &Arc<[bool]>) -> Result<Pieces> {
        let mut opened = file.open()?;
        self.encoding_check.judge(&opened.name, &opened.start, &self.encoding)?.inspect(|warning| file.warn(warning));
        let (encoding, mark) = Encoding::from_bom(&opened.start).unwrap_or((self.encoding.clone(), 0));
        opened.start.drain(..mark);
        let first_break = opened.start.iter().copied().position(is_break);
        let refusal = match self.line_ends {
            _ if opened.is_zip() || opened.is_compound() => Some("it is an archive or a workbook"),
            true if encoding.name().starts_with("UTF-16") => Some("lines in UTF-16 need `text-input`"),
            false if first_break == Some(self.len) && opened.start.trim_ascii_end().len() > self.len => {
                Some("a line end follows its first record; set `line-ends`")
            }
            _ => None,
        };
        let form = Arc::new(Form { file: opened.name.clone(), len: self.len, encoding });
        refusal.map_or(Ok(()), |reason| Err(form.unreadable(&io::Error::other(reason))))?;

        // Kettle needs no line ends where it allows them. A start of several records with none shows such a file.
        let is_packed = first_break.is_none() && opened.start.len() >= 2 * self.len;
        let mut cursor = Cursor {
            counted_end: if self.line_ends { counted_line_end(&opened.start, self.len) } else { Vec::new() },
            bytes: buffered(opened.into_reader()),
            has_lines: self.line_ends && !is_packed,
            is_at_header: self.header,
            line: 0,
        };
        let wanted = wanted.clone();
        let read = move |batch: Batch, mut beside: Beside| {
            let columns = self.fields.iter().zip(&self.places).zip(wanted.iter()).map(|((read, place), wanted)| {
                let is_needed = *wanted || read.parser.kind() != Type::String;
                is_needed.then(|| batch.cut(read, |_| place.clone(), &mut beside.rejects))
            });
            let columns = columns.collect();
            batch.into_records(columns, beside.rejects)
        };
        Ok(form.pieces(move |form, taken| cursor.next(form, taken), read))
    }

    fn fields(&self) -> &[ReadField] {
        &self.fields
    }
}

/// The bytes of a line end that the last field's width takes in, if it does so in all the lines at the start of a file.
fn counted_line_end(start: &[u8], len: usize) -> Vec<u8> {
    let line_len = start.iter().copied().position(is_break).unwrap_or(len);
    let end = start.get(line_len..len).filter(|end| [&b"\n"[..], b"\r", b"\r\n"].contains(end)).unwrap_or_default();
    let mut lines = start[..whole_lines(start)].split(|&byte| is_break(byte));
    if lines.all(|line| [0, line_len].contains(&line.len())) { end.into() } else { Vec::new() }
}

struct Cursor {
    counted_end: Vec<u8>,
    bytes: Bytes,
    has_lines: bool,
    is_at_header: bool,
    line: u64,
}

impl Cursor {
    fn next(&mut self, form: &Form, taken: &mut Taken) -> Result<bool> {
        let start = taken.bytes.len();
        let (len, goes_on) = match self.has_lines {
            true => take_line(&mut self.bytes, form.len, &mut taken.bytes).map_err(|cause| form.unreadable(&cause))?,
            false => form.take(&mut self.bytes, &mut taken.bytes).map(|len| (len, len == form.len))?,
        };
        self.line += 1;
        let record = &taken.bytes[start..];
        let is_filler = len <= form.len && record.iter().all(|&byte| is_break(byte) || byte == DOS_END);
        if (is_filler && (len == 0 || !goes_on)) || std::mem::take(&mut self.is_at_header) {
            return Ok(goes_on);
        }
        if len + self.counted_end.len() == form.len {
            taken.bytes.extend_from_slice(&self.counted_end);
        } else if len != form.len {
            let error = Error::new(format!("the record has {len} bytes, but its fields have {}", form.len))
                .with_value(String::from_utf8_lossy(record))
                .with_help("check each `width` and the `encoding`; `text-input` reads lines that vary in length");
            taken.beside.rejects.push(Reject { row: taken.lines.len(), error });
            // Its values may stand in the wrong places.
            taken.bytes.truncate(start);
            taken.bytes.resize(start + form.len, b' ');
        }
        taken.lines.push(self.line);
        Ok(goes_on)
    }
}
