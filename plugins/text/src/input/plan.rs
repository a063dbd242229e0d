//! Turns the options of a text input into what the reader needs.

use std::collections::{HashMap, HashSet};

use samovar_plugin_api::{
    Column, Error, Host, Layout, LogLevel, MAIN, Origin, OutputField, Plan, Planner, Result, Template, Trim, Type,
};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::paths;
use samovar_toolkit::values::{Parser, Rules, Value};

use super::files::{FileChoice, Listed, Search};
use super::filter::Filters;
use super::options::{InputField, LineLayout, Lines, Reading};
use super::reader::{self, Cleaning, ReadField, Reader, Spec};
use crate::scan::{Dialect, is_break};

/// Offsets into a block have 32 bits, and a long row is held several times over.
const MAX_ROW_MIB: u32 = 256;

/// The options of both steps together.
#[derive(Default)]
pub struct Request {
    pub reading: Reading,
    pub lines: Lines,
    pub files: Vec<FileChoice>,
    /// Each with its position in a line of fixed width.
    pub fields: Vec<(InputField, Option<u32>)>,
    pub pass_fields: bool,
    pub bare_line_breaks: bool,
    pub shared_by_copies: bool,
}

/// Where the names of the files come from.
enum Names {
    Searches(Vec<Search>),
    Rows { path: Box<Column>, passed: Vec<Column> },
}

impl Request {
    pub fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        let names = self.names(planner)?;
        let mut spec = self.spec(|template| planner.text(template))?;
        let mut layout = Layout::default();
        if let Names::Rows { passed, .. } = &names {
            spec.passed = passed.iter().map(|column| column.field.clone()).collect();
            spec.passed.iter().for_each(|field| _ = layout.make(field.clone()));
        }
        let is_from_header = self.fields.is_empty();
        if is_from_header {
            let columns = names.header(&spec, planner.host().as_ref())?;
            let text_field = |name| (DeclaredField { name, ..DeclaredField::default() }.into(), None);
            self.fields = columns.into_iter().map(text_field).collect();
        }
        spec.fields = self.read_fields()?;
        let mut unique = UniqueNames::default();
        for field in &spec.fields {
            let is_lazy = field.parser.is_none() && field.field.kind != Type::String;
            let origin = if is_lazy { Origin::Lazy } else { Origin::Made };
            if is_from_header {
                layout.0.push(OutputField { field: field.field.clone().renamed(unique.of(&field.field.name)), origin });
            } else {
                layout.push(field.field.clone(), origin);
            }
        }
        spec.added.iter().for_each(|(field, _)| _ = layout.make(field.clone()));

        let needed = match &names {
            Names::Searches(searches) => searches.iter().filter_map(Search::required_file).collect(),
            Names::Rows { .. } => Vec::new(),
        };
        let width = layout.len();
        let plan = Plan::source(layout, move |start| {
            // One copy on all cores is as fast as several.
            let is_idle = (self.shared_by_copies && start.host.copy().0 > 0) || spec.lines.limit == Some(0);
            let files = if is_idle { Vec::new() } else { names.list(start.host.as_ref())? };
            if self.reading.add_to_result {
                files.iter().try_for_each(|file| paths::add_to_result(start.host.as_ref(), &file.path))?;
            }
            let wanted = (0..width).map(|index| start.wants(index)).collect();
            let block_scale = start.host.variable("Internal.Batch.Scale").and_then(|scale| scale.parse().ok());
            let spec = Spec { block_scale: block_scale.unwrap_or(1), ..spec };
            Ok(Reader::new(spec, files, wanted, move |message| start.host.log(LogLevel::Warning, message)))
        });
        Ok(plan.needing_files(needed))
    }

    fn names(&self, planner: &mut Planner) -> Result<Names> {
        let path = self.reading.path.clone().map(|path| FileChoice { path, ..FileChoice::default() });
        let choices: Vec<_> = path.iter().chain(&self.files).collect();
        let has_input = !planner.inputs()[MAIN].steps.is_empty();
        match &self.reading.path_field {
            Some(name) if has_input => {
                let path = Box::new(planner.read(name)?);
                if path.field.kind != Type::String {
                    return Err(Error::new("the field that names the files must be a String").with_field(name));
                }
                let passed = (0..planner.fields().len()).filter(|_| self.pass_fields);
                Ok(Names::Rows { path, passed: passed.map(|index| planner.read_at(MAIN, index)).collect() })
            }
            _ if choices.is_empty() => Err(Error::new("the step names no file")
                .with_key("path")
                .with_help("set `path`, or set `path-field` and take rows `from` a step")),
            _ => planner.each(choices, |planner, choice| choice.plan(planner)).map(Names::Searches),
        }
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
        let (separator, enclosure) = (mark(&reading.separator)?, mark(&reading.enclosure)?);
        let escape =
            reading.escape.as_ref().map(mark).transpose()?.filter(|escape| *escape != enclosure).unwrap_or_default();
        let encoding = Encoding::named_or_utf8(reading.encoding.as_ref().map(&fill).transpose()?.as_deref());
        let encoding = encoding.map_err(|error| error.with_key("encoding"))?;
        if !separator.is_empty() && (separator == enclosure || separator == escape) {
            return invalid("separator", "must differ from the enclosure and the escape");
        }
        if !(1..=MAX_ROW_MIB).contains(&reading.max_row_mib) {
            return invalid("max-row-mib", &format!("must be from 1 to {MAX_ROW_MIB}"));
        }
        if self.lines.layout == LineLayout::FixedBytes && !encoding.is_ascii_compatible() {
            return invalid("layout", "can count bytes only in UTF-8 and in encodings of one byte a character");
        }
        Ok(Spec {
            dialect: Dialect { separator, enclosure, escape, least_cells: 0 },
            encoding,
            lines: Lines {
                header_lines: if reading.header { self.lines.header_lines } else { 0 },
                ..self.lines.clone()
            },
            filters: Filters::new(&self.lines.filters),
            matching: reading.matching,
            skip_lines: reading.skip_lines,
            drop_extra_values: reading.drop_extra_values,
            bare_line_breaks: self.bare_line_breaks,
            max_row: (reading.max_row_mib as usize) << 20,
            block_size: None,
            block_scale: 1,
            passed: Vec::new(),
            fields: Vec::new(),
            added: reading.add.iter().map(|added| (added.field(), added.value)).collect(),
        })
    }

    pub fn read_fields(&self) -> Result<Vec<ReadField>> {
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
            fields.push(ReadField { field, optional: input.optional, parser, cleaning, place: start..end });
        }
        Error::all(errors).map_or(Ok(fields), Err)
    }
}

/// Gives repeated names `_1`, `_2` as [`Layout::push`] does, in time that stays linear for a wide header.
#[derive(Default)]
struct UniqueNames {
    taken: HashSet<String>,
    last_suffix: HashMap<String, usize>,
}

impl UniqueNames {
    fn of(&mut self, stem: &str) -> String {
        let (suffix, mut name) = (self.last_suffix.entry(stem.to_lowercase()).or_default(), stem.to_owned());
        while !self.taken.insert(name.to_lowercase()) {
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }
}

impl Names {
    fn list(&self, host: &dyn Host) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        match self {
            Self::Searches(searches) => {
                for search in searches {
                    files.extend(search.list(host)?);
                }
            }
            Self::Rows { path, passed } => {
                while let Some(batch) = host.next_batch(MAIN)? {
                    for row in 0..batch.len {
                        let value =
                            |column: &Column| Ok(Value::at(batch.column(column.index)?, column.field.kind, row));
                        let Value::String(given) = value(path)? else {
                            return Err(Error::new("an incoming row names no file").with_field(&path.field.name));
                        };
                        let passed = passed.iter().map(value).collect::<Result<_>>()?;
                        files.push(Listed { passed, ..Listed::new(host, host.path(&given)?, given) });
                    }
                }
            }
        }
        Ok(files)
    }

    /// The names in the header of the first file.
    fn header(&self, spec: &Spec, host: &dyn Host) -> Result<Vec<String>> {
        let needs_fields =
            |reason: &str| Error::new(format!("the step needs `fields`, since {reason}")).with_key("fields");
        if spec.lines.header_lines == 0 || spec.lines.layout.is_fixed() {
            return Err(needs_fields("it has no header to take them from"));
        }
        if matches!(self, Self::Rows { .. }) {
            return Err(needs_fields("its files are not known before the run"));
        }
        let file =
            self.list(host)?.into_iter().next().ok_or_else(|| needs_fields("there is no file to take them from"))?;
        let path = file.path.clone();
        if path.as_os_str() == "-" || file.readable.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return Err(needs_fields("a pipe can be read only once"));
        }
        let names = reader::column_names(spec, file)?;
        if names.is_empty() {
            Err(needs_fields(&format!("{} starts with no names", path.display())))
        } else {
            Ok(names)
        }
    }
}
