//! Turns the options of a text input into what the reader needs.

use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Error, Origin, OutputField, Plan, Planner, Result, Template, Trim, Type};
use samovar_reading::header::Matcher;
use samovar_reading::{InputField, Inputs, NoteFiles, Shape, UniqueNames};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::values::{Parser, Rules};

use super::filter::Filters;
use super::options::{LineLayout, Lines, Reading};
use super::reader::{self, Cleaning, ReadField, Reader, Spec, Unfolding};
use crate::scan::{Dialect, is_break};

/// Offsets into a block have 32 bits, and a long row is held several times over.
const MAX_ROW_MIB: u32 = 256;

/// The options of both steps together.
#[derive(Default)]
pub struct Request {
    pub reading: Reading,
    pub lines: Lines,
    /// Each with its position in a line of fixed width.
    pub fields: Vec<(InputField, Option<u32>)>,
    pub bare_line_breaks: bool,
    pub shared_by_copies: bool,
}

impl Request {
    pub fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut request = self.under_default_encoding(planner);
        let mut inputs = request.reading.files.plan(planner)?;
        let spec = request.spec(|template| planner.text(template))?;
        let is_from_header = request.fields.is_empty();
        if is_from_header {
            request.fields =
                header(&inputs, &spec, planner)?.into_iter().map(|name| (InputField::named(name), None)).collect();
        }
        let mut spec = request.with_fields(spec)?;
        let layout;
        (layout, spec.shape) = inputs.shape(spec.lines.taking.bad_values, |layout| {
            let mut unique = UniqueNames::default();
            for field in &spec.fields {
                let is_lazy = field.parser.is_none() && field.field.kind != Type::String;
                let origin = if is_lazy { Origin::Lazy } else { Origin::Made };
                if is_from_header {
                    layout
                        .0
                        .push(OutputField { field: field.field.clone().renamed(unique.of(&field.field.name)), origin });
                } else {
                    layout.push(field.field.clone(), origin);
                }
            }
        });
        let bad_lines = NoteFiles::plan(spec.lines.bad_lines.as_ref(), planner)?;
        inputs.note_missing(spec.lines.missing_files.as_ref(), planner)?;

        let (width, needed) = (layout.len(), if spec.lines.skip_bad_files { Vec::new() } else { inputs.needed() });
        // One copy on all cores is as fast as several.
        let is_idle = (request.shared_by_copies && planner.host().copy().0 > 0) || spec.lines.taking.limit == Some(0);
        let repeats = spec.fields.iter().any(|field| field.cleaning.repeat);
        let spread = match () {
            _ if bad_lines.is_some() => Spread::Here,
            _ if is_idle => Spread::ByKind,
            _ => inputs.spread(spec.lines.taking.limit.is_some() || repeats || spec.shape.numbers_rows()),
        };
        let plan = Plan::source(layout, move |start| {
            let files =
                if is_idle { Vec::new() } else { inputs.begin(&start.host, |file| reader::cut(&spec, file))? };
            let wanted = (0..width).map(|index| start.wants(index)).collect();
            let block_scale = start.host.variable("Internal.Batch.Scale").and_then(|scale| scale.parse().ok());
            let spec = Spec { block_scale: block_scale.unwrap_or(1), ..spec };
            Ok(Reader::new(spec, files, wanted).listing(bad_lines))
        });
        Ok(plan.needing_files(needed).spreading(spread))
    }

    /// Takes the run's encoding, if the step names none.
    pub fn under_default_encoding(mut self, planner: &Planner) -> Self {
        let is_named = |name: &Template| planner.text(name).map_or(true, |name| !name.trim().is_empty());
        let default = || planner.host().variable(Encoding::VARIABLE).filter(|name| name != "UTF-8").map(Template);
        self.reading.encoding_check = self.reading.encoding_check.or_of_run(planner, self.reading.encoding.as_ref());
        self.reading.encoding = self.reading.encoding.filter(is_named).or_else(default);
        self
    }

    /// All but the fields. `fill` fills in variables.
    pub fn spec(&self, fill: impl Fn(&Template) -> Result<String>) -> Result<Spec> {
        let reading = &self.reading;
        let invalid = |key: &str, fault: &str| Err(Error::new(format!("`{key}` {fault}")).with_key(key));
        // Lines are found first, so a mark that holds a line break is never met.
        let mark = |text: &Template| {
            Ok::<_, Error>(
                Some(fill(text)?.into_bytes()).filter(|mark| !mark.iter().copied().any(is_break)).unwrap_or_default(),
            )
        };
        let (separator, quote) = (mark(&reading.separator)?, mark(&reading.quote)?);
        let escape =
            reading.escape.as_ref().map(mark).transpose()?.filter(|escape| *escape != quote).unwrap_or_default();
        let encoding = Encoding::named_or_utf8(reading.encoding.as_ref().map(&fill).transpose()?.as_deref());
        let encoding = encoding.map_err(|error| error.with_key("encoding"))?;
        if !separator.is_empty() && (separator == quote || separator == escape) {
            return invalid("separator", "must differ from the quote and the escape");
        }
        if !(1..=MAX_ROW_MIB).contains(&reading.max_row_mib) {
            return invalid("max-row-mib", &format!("must be from 1 to {MAX_ROW_MIB}"));
        }
        if self.lines.layout == LineLayout::FixedBytes && !encoding.is_ascii_compatible() {
            return invalid("layout", "can count bytes only in UTF-8 and in encodings of one byte a character");
        }
        if self.lines.pages.is_some_and(|pages| pages.rows == 0) {
            return invalid("pages", "must have at least one row each");
        }
        let mut lines = self.lines.clone();
        lines.header_lines *= usize::from(reading.header);
        let unfolding = Unfolding::take_from(&mut lines, reading.skip_lines);
        Ok(Spec {
            dialect: Dialect { separator, quote, escape, least_cells: 0 },
            encoding,
            encoding_check: reading.encoding_check,
            filters: Filters::new(&lines.filters),
            lines,
            unfolding,
            matcher: Matcher { matching: reading.matching, fields: Vec::new() },
            skip_lines: reading.skip_lines,
            drop_extra_values: reading.drop_extra_values,
            bare_line_breaks: self.bare_line_breaks,
            max_row: (reading.max_row_mib as usize) << 20,
            max_columns: reading.max_columns,
            block_size: None,
            block_scale: 1,
            shape: Shape { bad_values: self.lines.taking.bad_values, ..Shape::default() },
            fields: Vec::new(),
        })
    }

    pub fn with_fields(&self, mut spec: Spec) -> Result<Spec> {
        spec.fields = self.read_fields()?;
        spec.matcher.fields =
            self.fields.iter().map(|(input, _)| (input.declared.name.clone(), input.optional)).collect();
        Ok(spec)
    }

    fn read_fields(&self) -> Result<Vec<ReadField>> {
        let (mut fields, mut errors, mut end) = (Vec::new(), Vec::new(), 0);
        for (index, (input, position)) in self.fields.iter().enumerate() {
            let field = input.declared.field();
            let mut note =
                |error: Error| errors.push(error.with_field(&field.name).with_key(format!("fields[{index}]")));
            let is_text = field.kind == Type::String;
            let parser = if is_text { None } else { Parser::new(&field, Rules::TextFile).map_err(&mut note).ok() };
            match (self.lines.layout.is_fixed(), field.format.length, position) {
                (true, None, _) => note(Error::new("in a fixed layout each field needs a `length`")),
                (false, _, Some(_)) => note(Error::new("a `position` needs `layout = \"fixed\"`")),
                _ => {}
            }
            let start = position.map_or(end, |position| position as usize);
            end = start + field.format.length.unwrap_or(0) as usize;
            let null_if = input.null_if.as_deref().or(self.lines.blank_is_null.then_some(""));
            // Other types are trimmed when they are parsed.
            let trim = if is_text || input.repeat { field.format.trim } else { Trim::None };
            let cleaning = Cleaning::new(input.if_empty.clone(), null_if, trim, input.repeat);
            let parser = parser.filter(|_| !self.reading.lazy);
            fields.push(ReadField { field, parser, cleaning, place: start..end });
        }
        Error::all(errors).map_or(Ok(fields), Err)
    }
}

/// The names in the header of the first file.
fn header(inputs: &Inputs, spec: &Spec, planner: &Planner) -> Result<Vec<String>> {
    if spec.lines.header_lines == 0 || spec.lines.layout.is_fixed() {
        return Err(Inputs::needs_fields("it has no header to take them from"));
    }
    let file = inputs.first(planner.host())?;
    let nameless = Inputs::needs_fields(&format!("{} starts with no names", file.name()));
    Some(reader::column_names(spec, file)?).filter(|names| !names.is_empty()).ok_or(nameless)
}
