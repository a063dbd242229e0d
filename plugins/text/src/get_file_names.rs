//! The `get-file-names` step.

use std::sync::Arc;

use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{
    Batch, Category, Column, Error, Example, Host, Layout, MAIN, MainInput, Ordered, Output, Plan, Planner, Result,
    Rows, Source, Split, Start, Step, Template, Type, substitute,
};
use samovar_reading::{AddedField, Fact, FileChoice, Listed, Search, Sought};
use samovar_toolkit::paths;
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Each file costs some calls to the system, so small splits are worth sharing among the cores.
const FILES_PER_SPLIT: usize = 512;

/// Gives a row for each file or folder that matches, in order of path.
///
/// With `path-field`, each incoming row says where to look, and is repeated for each of its matches.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct GetFileNames {
    /// A path with `*` or `?` in its name, or that of one file.
    #[schemars(extend("format" = "path"))]
    path: Option<Template>,
    /// Files and folders to list, after `path`.
    files: Vec<FileChoice>,
    /// In place of those, the field that names a folder or a file. A row with no match gives no row.
    #[schemars(extend("format" = "field"))]
    path_field: Option<String>,
    /// With `path-field`, the field with a regular expression that the whole name must match.
    #[schemars(extend("format" = "field"))]
    pattern_field: Option<String>,
    /// With `path-field`, the field with a regular expression for names to leave out.
    #[schemars(extend("format" = "field"))]
    exclude_field: Option<String>,
    /// With `path` or `path-field`, look in the folders below too.
    subfolders: bool,
    /// What a wildcard or a pattern is to find.
    find: Sought,
    /// The most rows to give.
    limit: Option<u64>,
    /// Add the files to the result, for the job that runs this pipeline.
    add_to_result: bool,
    /// The facts to give about each file.
    fields: Vec<AddedField>,
}

impl Default for GetFileNames {
    fn default() -> Self {
        let facts =
            [("path", Fact::Path), ("name", Fact::FileName), ("size", Fact::Size), ("modified", Fact::Modified)];
        Self {
            path: None,
            files: Vec::new(),
            path_field: None,
            pattern_field: None,
            exclude_field: None,
            subfolders: false,
            find: Sought::Files,
            limit: None,
            add_to_result: false,
            fields: facts.map(|(name, fact)| AddedField::new(name.into(), fact)).into(),
        }
    }
}

const KETTLE_FIELDS: [(&str, Fact, Option<u32>); 13] = [
    ("filename", Fact::Path, Some(500)),
    ("short_filename", Fact::FileName, Some(500)),
    ("path", Fact::Folder, Some(500)),
    ("type", Fact::Kind, Some(500)),
    ("exists", Fact::Exists, None),
    ("ishidden", Fact::Hidden, None),
    ("isreadable", Fact::Readable, None),
    ("iswriteable", Fact::Writable, None),
    ("lastmodifiedtime", Fact::Modified, None),
    ("size", Fact::Size, None),
    ("extension", Fact::Extension, None),
    ("uri", Fact::Uri, None),
    ("rooturi", Fact::RootUri, None),
];

impl Step for GetFileNames {
    const TYPE: &'static str = "get-file-names";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["GetFileNames"];
    const HARMLESS: Harmless = &[
        ("filename_Field dynamic_include_subfolders", "they count only with `filefield`"),
        ("rownum_field", "it counts only with `rownum`"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let listed = r#"
            path = "*.txt"
            fields = [{ name = "name", value = "file-name" }, { name = "bytes", value = "size" }]"#;
        let by_row = r#"
            path-field = "folder"
            pattern-field = "names"
            fields = [{ name = "name", value = "file-name" }]"#;
        let with_files = |example: Example| example.given_file("a.txt", "tea").given_file("b.txt", "sugar");
        vec![
            with_files(Example::new("The text files, with their sizes.", listed)).gives("name|bytes\na.txt|3\nb.txt|5"),
            with_files(Example::new("Each row says what to look for.", by_row))
                .given("folder|names\n.|b.*\n.|z.*\n.|.*txt")
                .gives("folder|names|name\n.|b.*|b.txt\n.|.*txt|a.txt\n.|.*txt|b.txt"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let by_row = step.flag("filefield");
        let mut files = if by_row { Vec::new() } else { FileChoice::from_kettle(step) };
        files.iter_mut().for_each(|choice| choice.optional |= step.flag("doNotFailIfNoFile"));
        let kinds = [("all_files", Sought::Both), ("only_files", Sought::Files), ("only_folders", Sought::Folders)];
        let fields = KETTLE_FIELDS.map(|(name, value, length)| AddedField { name: name.into(), value, length });
        let number = AddedField::named_in(step, step.flag("rownum").then_some(("rownum_field", Fact::RowNumber, None)));
        Ok(Self {
            path: None,
            files,
            path_field: by_row.then(|| step.required("filename_Field")).transpose()?,
            pattern_field: step.optional("wildcard_Field").filter(|_| by_row),
            exclude_field: step.optional("exclude_wildcard_Field").filter(|_| by_row),
            subfolders: by_row && step.flag("dynamic_include_subfolders"),
            find: step.choice("filter/filterfiletype", &kinds)?.unwrap_or(Sought::Both),
            // Kettle stops one row early.
            limit: step.size("limit").filter(|limit| *limit > 0).map(|limit| u64::from(limit - 1).max(1)),
            add_to_result: step.flag_or("isaddresult", true),
            fields: fields.into_iter().chain(number).collect(),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let is_by_row = self.path_field.is_some();
        let mut layout = if is_by_row { planner.carried() } else { Layout::default() };
        let first = layout.len();
        self.fields.iter().for_each(|added| _ = layout.make(added.field()));
        if is_by_row {
            let columns = self.columns(planner)?;
            return Ok(Plan::ordered(layout, move |start| {
                Ok((ByRow { lister: self.lister(start, first), columns }, 0))
            })
            .spreading(Spread::Here));
        }
        let path = self.path.clone().map(|path| FileChoice { path, subfolders: self.subfolders, ..<_>::default() });
        let searches = planner.each(path.iter().chain(&self.files), |planner, choice| choice.plan(planner))?;
        if searches.is_empty() {
            return Err(Error::new("the step names no file").with_key("path").with_help("set `path` or `path-field`"));
        }
        let needed: Vec<_> = searches.iter().filter_map(Search::required_file).collect();
        let plan = Plan::source(layout, move |start| {
            let (lister, mut files) = (self.lister(start, first), Vec::new());
            for search in searches {
                files.extend(lister.list(search, files.len() as u64)?);
            }
            Ok(Listing { lister, files })
        });
        Ok(plan.needing_files(needed).spreading(Spread::Here))
    }
}

impl GetFileNames {
    /// Those of the path, the pattern and the pattern to leave out.
    fn columns(&self, planner: &mut Planner) -> Result<Vec<Option<Column>>> {
        if planner.inputs()[MAIN].steps.is_empty() {
            return Err(Error::new("`path-field` needs rows `from` a step").with_key("path-field"));
        }
        planner.each([&self.path_field, &self.pattern_field, &self.exclude_field], |planner, name| {
            match name.as_ref().map(|name| planner.read(name)).transpose()? {
                Some(Column { field, .. }) if field.kind != Type::String => {
                    Err(Error::new("a field with a path or a pattern must be a String").with_field(field.name))
                }
                column => Ok(column),
            }
        })
    }

    fn lister(self, start: Start, first: usize) -> Lister {
        let facts = self.fields.iter().cloned().zip(first..).filter(|(_, index)| start.wants(*index)).collect();
        Lister { step: self, facts, host: start.host }
    }
}

struct Lister {
    step: GetFileNames,
    /// Those that are wanted, with their positions in the output.
    facts: Vec<(AddedField, usize)>,
    host: Arc<dyn Host>,
}

impl Lister {
    /// The files that follow `before` others.
    fn list(&self, mut search: Search, before: u64) -> Result<Vec<Listed>> {
        search.sought = self.step.find;
        let mut files = search.list(&self.host)?;
        files.retain(|file| !file.path.is_symlink() || file.path.exists());
        files.truncate(self.step.limit.map_or(usize::MAX, |limit| (limit - before) as usize));
        for file in files.iter().filter(|_| self.step.add_to_result) {
            paths::add_to_result(self.host.as_ref(), &file.path)?;
        }
        Ok(files)
    }

    fn describe(&self, files: &[Listed], before: u64, mut rows: Rows) -> Result<Rows> {
        for (added, index) in &self.facts {
            let values = files.iter().zip(before as i64 + 1..).map(|(file, number)| match added.value {
                Fact::RowNumber => Ok(Value::Integer(number)),
                fact => fact.of_file(file),
            });
            rows.set(*index, Value::column(added.field().kind, values.collect::<Result<Vec<_>>>()?));
        }
        Ok(rows)
    }
}

struct Listing {
    lister: Lister,
    files: Vec<Listed>,
}

impl Source for Listing {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number as usize * FILES_PER_SPLIT < self.files.len()).then(|| Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let files = self.files.chunks(FILES_PER_SPLIT).nth(split.number as usize).unwrap_or_default();
        out.emit(self.lister.describe(files, split.number * FILES_PER_SPLIT as u64, Rows::new(files.len()))?);
        Ok(())
    }
}

struct ByRow {
    lister: Lister,
    columns: Vec<Option<Column>>,
}

impl ByRow {
    fn files(&self, batch: &Batch, row: usize, before: u64) -> Result<Vec<Listed>> {
        let text = |position: usize| {
            let column = self.columns[position].as_ref().map(|column| batch.column(column.index)).transpose()?;
            Ok::<_, Error>(match column.map(|column| Value::at(column, Type::String, row)) {
                Some(Value::String(text)) if !text.is_empty() => Some(Template(text)),
                _ => None,
            })
        };
        let Some(path) = text(0)? else { return Ok(Vec::new()) };
        let Lister { step, host, .. } = &self.lister;
        let choice =
            FileChoice { path, pattern: text(1)?, exclude: text(2)?, subfolders: step.subfolders, optional: true };
        self.lister.list(choice.search(host.as_ref(), |text| substitute(&text.0, &|name| host.variable(name)))?, before)
    }
}

impl Ordered for ByRow {
    /// How many rows it has given.
    type State = u64;
    type Prepared = ();

    fn prepare(&self, _batch: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, given: &mut u64, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let (mut files, mut rows) = (Vec::new(), Vec::new());
        for row in 0..batch.len {
            match self.files(batch, row, *given + files.len() as u64) {
                Ok(found) => files.extend(found),
                Err(error) => out.reject(row, error),
            }
            rows.resize(files.len(), row as u32);
            let is_satisfied = self.lister.step.limit == Some(*given + files.len() as u64);
            if is_satisfied || files.len() >= FILES_PER_SPLIT || row + 1 == batch.len {
                out.emit(self.lister.describe(&files, *given, Rows::picked(std::mem::take(&mut rows)))?);
                *given += std::mem::take(&mut files).len() as u64;
            }
            if is_satisfied {
                out.want_no_more();
                break;
            }
        }
        Ok(())
    }
}
