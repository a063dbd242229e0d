//! What takes the place of a step in a test. A step that needs something outside, and has no rows in its place, waits
//! for ever, as do those behind it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fs;
use std::path::{self, Path, PathBuf};

use indexmap::IndexMap;
use parking_lot::Mutex;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{
    Batch, Category, Error, Field, Fields, FinishedRows, Kind, Layout, MAIN, Origin, Outline, Output, Plan, Read,
    Result, Rows,
};
use samovar_toolkit::values::Value;

use super::table::Heading;
use super::{Table, Test};
use crate::host::Temporary;
use crate::plan::stand_ins::without_side_effects;

/// The files that are parts of a pipeline, and no data.
const CODE: [&str; 5] = ["toml", "ktr", "rhai", "js", "sql"];

pub struct Doubles {
    given: IndexMap<String, Table>,
    answers: IndexMap<String, Table>,
    /// How a path ends, and the file that stands for it.
    files: Vec<(PathBuf, PathBuf)>,
    /// How the path of a folder ends, and the folder that lists its files. Longer endings come first.
    listings: Vec<(PathBuf, PathBuf)>,
    expected: Vec<String>,
    /// The first thing that was found wrong with the test itself.
    fault: Mutex<Option<Error>>,
    _folder: Temporary,
}

/// A step as it was planned by itself.
pub(crate) struct Real<'a> {
    pub name: &'a str,
    pub category: Category,
    pub input: &'a Fields,
    pub plan: Result<Plan>,
    pub uses_database: bool,
    /// The outputs that hops take by name.
    pub outputs: Vec<&'a str>,
}

impl Doubles {
    pub(super) fn new(test: &Test) -> Result<Self> {
        if test.expect.is_empty() == test.fails.is_none() {
            return Err(Error::new("a test has either `expect` or `fails`"));
        }
        let tables = |part: &str, texts: &IndexMap<String, String>| {
            let table = |(step, text): (&String, &String)| {
                Ok((step.clone(), Table::parse(text).map_err(|error| error.with_key(format!("{part}.{step}")))?))
            };
            texts.iter().map(table).collect::<Result<_>>()
        };
        let folder = Temporary::default();
        let file = |(name, content): (&String, &String)| {
            let path = folder.path()?;
            fs::write(&path, content).map_err(|cause| Error::io("write", &path, &cause))?;
            Ok((name.into(), path))
        };
        Ok(Self {
            given: tables("given", &test.given)?,
            answers: tables("answers", &test.answers)?,
            files: test.files.iter().map(file).collect::<Result<_>>()?,
            listings: listings(test, &folder)?,
            expected: test.expect.keys().cloned().collect(),
            fault: Mutex::default(),
            _folder: folder,
        })
    }

    pub(super) fn fault(&self) -> Option<Error> {
        self.fault.lock().take()
    }

    /// Notes that `error` is the fault of the entry `name` in a `part` of the test.
    pub(crate) fn blame(&self, part: &str, name: &str, error: Error) -> Error {
        self.fault.lock().get_or_insert(error.clone().with_key(format!("{part}.{name}")));
        error
    }

    /// The steps that it has rows for, each with the part of the test that has them.
    pub(crate) fn steps(&self) -> impl Iterator<Item = (&'static str, &String)> {
        self.given.keys().map(|step| ("given", step)).chain(self.answers.keys().map(|step| ("answers", step)))
    }

    pub(crate) fn expected(&self) -> &[String] {
        &self.expected
    }

    pub(crate) fn is_given(&self, step: &str) -> bool {
        self.given.contains_key(step)
    }

    pub(crate) fn has_rows_for(&self, step: &str) -> bool {
        self.is_given(step) || self.answers.contains_key(step)
    }

    /// What stands for a file, or for a folder if `path` ends with a separator.
    pub(crate) fn file(&self, path: &Path) -> Option<PathBuf> {
        let doubles = if path.to_string_lossy().ends_with(path::is_separator) { &self.listings } else { &self.files };
        doubles.iter().find(|(ending, _)| path.ends_with(ending)).map(|(_, file)| file.clone())
    }

    pub(crate) fn admit(&self, path: &Path) -> Result<()> {
        let is_code = path.extension().is_some_and(|own| CODE.iter().any(|known| own.eq_ignore_ascii_case(known)));
        if is_code { Ok(()) } else { Err(out_of_reach(&format!("reads {}", path.display()))) }
    }

    pub(crate) fn plan(&self, real: Real) -> Result<Plan> {
        let Real { name, input, .. } = real;
        let declared = real.plan.as_ref().ok().map(|plan| &plan.outline);
        let double = match (self.given.get(name), self.answers.get(name)) {
            (Some(_), Some(_)) => Err(self.blame("answers", name, Error::new("the step is also given its rows"))),
            (Some(rows), None) => source(rows, declared).map_err(|error| self.blame("given", name, error)),
            (None, Some(rows)) => lookup(rows, input, declared).map_err(|error| self.blame("answers", name, error)),
            (None, None) => return self.left_to_itself(real),
        };
        let main = declared.map_or("", |outline| &outline.outputs[0].name);
        let double = double?.main_output_named(main);
        let layout = double.outline.outputs[0].layout.clone();
        let others = real.outputs.iter().filter(|output| **output != main);
        Ok(others.fold(double, |double, output| double.with_output(output, layout.clone())))
    }

    fn left_to_itself(&self, Real { category, input, plan, uses_database, .. }: Real) -> Result<Plan> {
        let is_writer = category == Category::Output;
        let plan = match plan {
            Err(error) if error.clone().split().iter().all(is_for_want_of_access) => {
                return if is_writer { lookup(&Table::default(), input, None) } else { Err(without_access(error)) };
            }
            plan => plan?,
        };
        let outline = &plan.outline;
        let adds = outline.outputs.len() > 1 || outline.outputs[0].layout.iter().any(|to| to.origin == Origin::Made);
        let unread = outline.needs_files.iter().find(|path| self.file(path).is_none() && self.admit(path).is_err());
        match unread {
            _ if outline.side_effects && is_writer && !matches!(outline.kind, Kind::RowWise | Kind::Ordered) => {
                lookup(&Table::default(), input, None)
            }
            _ if outline.side_effects && (is_writer || outline.runs_first || !adds) => {
                without_side_effects(plan).map_err(|_| out_of_reach("acts outside the run"))
            }
            _ if outline.side_effects => Err(out_of_reach("acts outside the run")),
            _ if uses_database => Err(out_of_reach("reads a database")),
            _ if outline.calls_out => Err(out_of_reach("asks a server")),
            Some(path) => Err(out_of_reach(&format!("reads {}", path.display()))),
            None => Ok(plan),
        }
    }
}

/// A listing gives only names, so its files are empty.
fn listings(test: &Test, temporary: &Temporary) -> Result<Vec<(PathBuf, PathBuf)>> {
    let files = Vec::from_iter(test.files.keys().map(Path::new).filter_map(|file| file.parent().zip(file.file_name())));
    let mut endings = Vec::from_iter(files.iter().map(|(ending, _)| *ending));
    endings.sort_by_key(|ending| (Reverse(ending.components().count()), *ending));
    endings.dedup();
    let listing = |ending: &Path| {
        let folder = temporary.path()?;
        let mut within = files.iter().filter(|(own, _)| ending.ends_with(own));
        let made =
            fs::create_dir(&folder).and_then(|()| within.try_for_each(|(_, name)| fs::write(folder.join(name), "")));
        made.map_err(|cause| Error::io("write", &folder, &cause))?;
        Ok((ending.to_owned(), folder))
    };
    endings.into_iter().map(listing).collect()
}

/// The machine that runs the tests need have no driver and no password.
fn is_for_want_of_access(error: &Error) -> bool {
    error.unanswered || error.key.as_deref().is_some_and(|key| key.starts_with("connection"))
}

fn without_access(error: Error) -> Error {
    let is_of_a_file = |error: &Error| error.help.as_deref() == Some(HELP) || error.key.as_deref() == Some("path");
    let of_a_file = error.split().into_iter().find(is_of_a_file);
    of_a_file.map_or_else(|| out_of_reach("reads a database or a server"), |error| error.with_help(HELP))
}

const HELP: &str = "a test touches nothing real: put rows under `given` or `answers`, or a text under `files`";

fn out_of_reach(deed: &str) -> Error {
    Error::unanswered(format!("the step {deed}")).with_help(HELP)
}

/// The field of a column: as the step declares it, unless the heading says otherwise.
fn field_of(heading: &Heading, declared: &Fields) -> Field {
    let own = declared.position(&heading.name).map(|index| declared[index].clone());
    let own = own.filter(|field| heading.kind.is_none_or(|kind| kind == field.kind));
    own.unwrap_or_else(|| Field::new(&heading.name, heading.kind.unwrap_or_default()))
}

/// The `declared` fields with the values of the table's `columns`, or else nulls, and then those columns that it lacks.
fn filled(rows: &Table, columns: &[usize], declared: &Fields) -> Result<Vec<(Field, Vec<Value>)>> {
    let mut filled: Vec<_> = declared.iter().map(|field| (field.clone(), vec![Value::Null; rows.rows.len()])).collect();
    for &column in columns {
        let (heading, field) = (&rows.columns[column], field_of(&rows.columns[column], declared));
        let entry = (field.clone(), rows.values(column, &field)?);
        match declared.find(&heading.name) {
            Ok(index) => filled[index] = entry,
            Err(_) if declared.is_empty() || heading.kind.is_some() => filled.push(entry),
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

fn source(rows: &Table, declared: Option<&Outline>) -> Result<Plan> {
    let declared = declared.map(|outline| outline.outputs[0].layout.fields()).unwrap_or_default();
    let (mut layout, mut made) = (Layout::default(), Rows::new(rows.rows.len()));
    for (field, values) in filled(rows, &Vec::from_iter(0..rows.columns.len()), &declared)? {
        let column = Value::column(field.kind, values);
        made.set(layout.make(field), column);
    }
    let len = rows.rows.len();
    Ok(Plan::source(layout, move |_| Ok(FinishedRows::new(made.columns, len))))
}

/// Columns that are fields of the `input` say which rows a line is for, and the others are added to those.
fn lookup(rows: &Table, input: &Fields, declared: Option<&Outline>) -> Result<Plan> {
    let key_of = |column: usize| Some((column, input.position(&rows.columns[column].name)?));
    let keys: Vec<(usize, usize)> = (0..rows.columns.len()).filter_map(key_of).collect();
    let mut keyed = vec![Vec::new(); rows.rows.len()];
    for (column, index) in &keys {
        keyed.iter_mut().zip(rows.values(*column, &input[*index])?).for_each(|(key, value)| key.push(value.plain()));
    }
    let mut lines: HashMap<Vec<String>, Vec<Option<usize>>> = HashMap::new();
    keyed.into_iter().enumerate().for_each(|(line, key)| lines.entry(key).or_default().push(Some(line)));

    let declared = declared.iter().flat_map(|outline| outline.outputs[0].layout.iter()).map(|output| &output.field);
    let declared: Fields = declared.filter(|field| input.position(&field.name).is_none()).cloned().collect();
    let others = Vec::from_iter((0..rows.columns.len()).filter(|column| key_of(*column).is_none()));
    let (added, mut layout) = (filled(rows, &others, &declared)?, Layout::default());
    input.iter().enumerate().for_each(|(index, field)| _ = layout.push(field.clone(), Origin::Carried(index)));
    let added: Vec<_> = added.into_iter().map(|(field, values)| (field.kind, layout.make(field), values)).collect();

    let reads = keys.iter().map(|(_, field)| Read { input: MAIN, field: *field, as_text: false }).collect();
    let keys: Vec<_> = keys.into_iter().map(|(_, index)| (index, input[index].kind)).collect();
    let mut plan = Plan::each_batch(layout, move |batch: &Batch, out: &mut Output| {
        let (mut picked, mut found) = (Vec::new(), Vec::new());
        for row in 0..batch.len {
            let key = keys.iter().map(|(index, kind)| Ok(Value::at(batch.column(*index)?, *kind, row).plain()));
            found.extend(lines.get(&key.collect::<Result<Vec<_>>>()?).map_or(&[None][..], Vec::as_slice));
            picked.resize(found.len(), row as u32);
        }
        let column = |kind, values: &[Value]| -> ArrayRef {
            Value::column(
                kind,
                found.iter().map(|line: &Option<usize>| line.map_or(Value::Null, |at| values[at].clone())),
            )
        };
        out.emit(
            added
                .iter()
                .fold(Rows::picked(picked), |rows, (kind, index, values)| rows.with(*index, column(*kind, values))),
        );
        Ok(())
    });
    plan.outline.reads = reads;
    Ok(plan)
}
