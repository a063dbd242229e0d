//! The options that say which files a step reads, and what it adds to their rows.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::spread::{Spread, Task, Told};
use samovar_plugin_api::{Column, Error, Field, Host, Layout, MAIN, Planner, Result, Template, Type};
use samovar_toolkit::paths;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{AddedField, BadValues, Cut, FileChoice, Listed, NoteFiles, Notes, Search, Shape, pieces};

/// The files to read. A step flattens it into its config.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Files {
    /// The file, an `s3://` or `https://` address, or `-` for standard input. `*` and `?` in its name match several
    /// files, which are read in order of name.
    #[schemars(extend("format" = "path", "x-everyday" = true))]
    pub path: Option<Template>,
    /// A field of the incoming rows that names the files, in place of `path`.
    #[schemars(extend("format" = "field"))]
    pub path_field: Option<String>,
    /// With `path-field`, put the fields of the incoming row before those of its file.
    pub pass_fields: bool,
    /// Files and folders to read, after `path`.
    #[schemars(extend("x-everyday" = false))]
    pub files: Vec<FileChoice>,
    /// Fail if there is no file at all, even if each of `files` is optional.
    pub require_files: bool,
    /// Pass over files of no bytes.
    pub skip_empty_files: bool,
    /// The most that a gzip or zip file may unpack to, in MiB. By default it is 1024, or 200 times its size if that is more.
    pub max_unpacked_mib: Option<u32>,
    /// Facts about each row and its file, as further fields.
    #[schemars(extend("x-everyday" = false))]
    pub add: Vec<AddedField>,
    /// Add the files to the result, for the job that runs this pipeline.
    pub add_to_result: bool,
}

/// [`Files`] with their variables filled in.
pub struct Inputs {
    names: Names,
    options: Files,
    /// The files of which a note is left if they are not there.
    noted: Option<(NoteFiles, Vec<PathBuf>)>,
}

enum Names {
    Searches(Vec<Search>),
    Rows { path: Box<Column>, passed: Vec<Column> },
}

impl Files {
    /// Reads `<file>`, unless incoming rows name the files in `path_field`.
    pub fn from_kettle(step: &Element, path_field: Option<String>) -> Self {
        let files = if path_field.is_some() { Vec::new() } else { FileChoice::from_kettle(step) };
        Self { files, path_field, skip_empty_files: step.flag("IsIgnoreEmptyFile"), ..Self::default() }
    }

    pub fn plan(&self, planner: &mut Planner) -> Result<Inputs> {
        let has_input = !planner.inputs()[MAIN].steps.is_empty();
        let names = match &self.path_field {
            Some(name) if has_input => {
                let path = Box::new(planner.read(name)?);
                if path.field.kind != Type::String {
                    return Err(Error::new("the field that names the files must be a String").with_field(name));
                }
                let passed = (0..planner.fields().len()).filter(|_| self.pass_fields);
                Names::Rows { path, passed: passed.map(|index| planner.read_at(MAIN, index)).collect() }
            }
            _ if self.choices().next().is_none() => {
                let help = "set `path`, or set `path-field` and take rows `from` a step";
                return Err(Error::new("the step names no file").with_key("path").with_help(help));
            }
            _ => Names::Searches(planner.each(self.choices(), |planner, choice| choice.plan(planner))?),
        };
        Ok(Inputs { names, options: self.clone(), noted: None })
    }

    fn choices(&self) -> impl Iterator<Item = FileChoice> {
        let path = self.path.clone().map(|path| FileChoice { path, ..FileChoice::default() });
        path.into_iter().chain(self.files.clone())
    }

    /// The files to look at, for a step that proposes its options. There is at least one, and each can be read again.
    pub fn to_sample(&self, planner: &Planner) -> Result<Vec<Listed>> {
        let searches = self.choices().filter(|choice| !choice.path.0.is_empty()).map(|choice| choice.plan(planner));
        let options = Self { require_files: false, ..self.clone() };
        let files = Inputs { names: Names::Searches(searches.collect::<Result<_>>()?), options, noted: None }
            .list(planner.host())?;
        let refusal = match files.iter().any(Listed::is_pipe) {
            _ if files.is_empty() => "the step names no file to look at",
            true => "a pipe can be read only once",
            false => return Ok(files),
        };
        Err(Error::new(refusal).with_key("path").with_help("set `path` to a file like those that it will read"))
    }
}

impl Inputs {
    /// The output, which has the passed fields, those that `read` adds, and the added ones.
    pub fn shape(&self, bad_values: BadValues, read: impl FnOnce(&mut Layout)) -> (Layout, Shape) {
        let passed: Vec<Field> = match &self.names {
            Names::Rows { passed, .. } => passed.iter().map(|column| column.field.clone()).collect(),
            Names::Searches(_) => Vec::new(),
        };
        let added: Vec<_> = self.options.add.iter().map(|added| (added.field(), added.value)).collect();
        let mut layout = Layout::default();
        passed.iter().for_each(|field| _ = layout.make(field.clone()));
        read(&mut layout);
        added.iter().for_each(|(field, _)| _ = layout.make(field.clone()));
        (layout, Shape { passed, added, bad_values })
    }

    /// Leaves the field that names the files out of those that are passed on.
    pub fn keep_back_path(&mut self) {
        if let Names::Rows { path, passed } = &mut self.names {
            passed.retain(|column| column.index != path.index);
        }
    }

    /// The files that must exist when the step starts.
    pub fn needed(&self) -> Vec<PathBuf> {
        match &self.names {
            Names::Searches(searches) => searches.iter().filter_map(Search::required_file).collect(),
            Names::Rows { .. } => Vec::new(),
        }
    }

    /// Has the step leave a note, when it starts, for each optional file that is not there.
    pub fn note_missing(&mut self, notes: Option<&Notes>, planner: &Planner) -> Result<()> {
        let Some(notes) = NoteFiles::plan(notes, planner)? else { return Ok(()) };
        let named = self.options.files.iter().filter(|choice| choice.optional && choice.pattern.is_none());
        self.noted = Some((notes, named.map(|choice| planner.path(&choice.path)).collect::<Result<_>>()?));
        Ok(())
    }

    /// How a cluster can read them. A step that `takes_turns` has rows that depend on those before them.
    pub fn spread(&self, takes_turns: bool) -> Spread {
        match &self.names {
            Names::Searches(searches) if !searches.iter().any(Search::is_for_a_pipe) && self.noted.is_none() => {
                if takes_turns {
                    Spread::OnePiece
                } else {
                    Spread::Pieces
                }
            }
            _ => Spread::Here,
        }
    }

    /// The files of a step that starts, or those of its task.
    pub fn begin(&self, host: &Arc<dyn Host>, cut: impl Fn(&Listed) -> Cut) -> Result<Vec<Listed>> {
        let task = host.task();
        if let Some(Task::Read { piece, seam }) = &task {
            return pieces::files_of(piece, *seam, host).map(|files| self.with_limits(files));
        }
        let files = self.list(host)?;
        self.noted.iter().try_for_each(|(notes, named)| notes.tell_of_missing(named))?;
        let results = files.iter().filter(|_| self.options.add_to_result);
        results.into_iter().try_for_each(|file| paths::add_to_result(host.as_ref(), &file.path))?;
        let Some(Task::Divide(sizing)) = task else { return Ok(files) };
        host.tell(Told::Pieces(pieces::divide(&files, sizing, cut)?));
        Ok(Vec::new())
    }

    fn with_limits(&self, mut files: Vec<Listed>) -> Vec<Listed> {
        files.iter_mut().for_each(|file| file.max_unpacked_mib = self.options.max_unpacked_mib);
        files
    }

    fn list(&self, host: &Arc<dyn Host>) -> Result<Vec<Listed>> {
        let mut files = Vec::new();
        match &self.names {
            Names::Searches(searches) => {
                for search in searches {
                    files.extend(search.list(host)?);
                }
                if files.is_empty() && self.options.require_files {
                    return Err(Error::new("none of the step's files is there").with_key("files"));
                }
            }
            Names::Rows { path, passed } => {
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
        let is_empty =
            |file: &Listed| file.readable().metadata().is_ok_and(|found| found.is_file() && found.len() == 0);
        files.retain(|file| !(self.options.skip_empty_files && is_empty(file)));
        Ok(self.with_limits(files))
    }

    /// The file from which a step that lists no `fields` takes them while it is planned.
    pub fn first(&self, host: &Arc<dyn Host>) -> Result<Listed> {
        if matches!(self.names, Names::Rows { .. }) {
            return Err(Self::needs_fields("its files are not known before the run"));
        }
        // The file may yet come before the run.
        let unanswered = |error: Error| Error::unanswered(error).with_key("path");
        let file = self.list(host).map_err(unanswered)?.into_iter().next();
        let file = file.ok_or_else(|| unanswered(Self::needs_fields("there is no file to take them from")))?;
        if file.is_pipe() {
            return Err(Self::needs_fields("a pipe can be read only once"));
        }
        match file.readable().metadata() {
            Ok(_) => Ok(file),
            Err(cause) => Err(unanswered(Error::io("read", &file.path, &cause))),
        }
    }

    pub fn needs_fields(reason: &str) -> Error {
        Error::new(format!("the step needs `fields`, since {reason}")).with_key("fields")
    }
}
