//! What planning a step gives: an [`Outline`] for the engine to reason about, and the way to start the work.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::database::Table;
use crate::mapping::Call;
use crate::spread::Spread;
use crate::work::adapt;
use crate::{Column, Global, Host, Layout, Merging, Ordered, Result, RowWise, Source, Work};

/// How the engine runs a step's work. Each kind has a trait of the same name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    Source,
    RowWise,
    Ordered,
    Global,
    Merging,
}

/// An input column that a step reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Read {
    #[serde(default)]
    pub input: usize,
    pub field: usize,
    /// A lazy column is wanted as its text, not as values.
    #[serde(default)]
    pub as_text: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedOutput {
    /// What follows the step's name in `from = "step.name"`. The first output is also reached with no name.
    #[serde(default)]
    pub name: String,
    pub layout: Layout,
}

/// Another step that gives the same rows for these input fields, and reads better. `samovar convert` writes it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Equivalent {
    #[serde(rename = "type")]
    pub step_type: String,
    pub config: serde_json::Value,
}

/// What `samovar run --dry-run` does with a step that has side effects.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DryRun {
    /// It does not run. The rows that it would have got are written down, and passed on.
    #[default]
    LeftOut,
    /// It runs, since it changes things only through staged files, variables, results and child runs.
    Runs,
    /// As `LeftOut`, with the rows written down as those of a table: each input field under the name of its column.
    Stores { table: String, columns: Vec<(usize, String)> },
}

/// All that the engine knows of a planned step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Outline {
    pub kind: Kind,
    pub outputs: Vec<NamedOutput>,
    #[serde(default)]
    pub reads: Vec<Read>,
    /// It changes something outside the run, so a preview does not run it, and an early stop does not starve it.
    #[serde(default)]
    pub side_effects: bool,
    #[serde(default)]
    pub dry_run: DryRun,
    /// It asks a server by itself and changes nothing there, so the designer runs it only in a fetch.
    #[serde(default)]
    pub calls_out: bool,
    /// It reads no rows, and does its work when it starts, which is before any other step does.
    #[serde(default)]
    pub runs_first: bool,
    /// It runs first and may create or alter tables, so a run plans the other steps only after it has started.
    #[serde(default)]
    pub defines_tables: bool,
    /// Steps that must have finished before it starts.
    #[serde(default)]
    pub waits_for: Vec<String>,
    /// Names of things that it shares with other steps, such as a counter. Those steps run one after the other.
    #[serde(default)]
    pub shares: Vec<String>,
    /// Files that must exist when it starts.
    #[serde(default)]
    pub needs_files: Vec<PathBuf>,
    /// Tables that it writes, for `samovar sql`.
    #[serde(default)]
    pub tables: Vec<Table>,
    /// What `samovar check` tells the user about how it will run.
    #[serde(default)]
    pub remarks: Vec<String>,
    #[serde(default)]
    pub equivalent: Option<Equivalent>,
    /// The file that it stands for, if its role is [`Mapping`](crate::mapping::Role::Mapping).
    #[serde(default)]
    pub call: Option<Call>,
    /// How its work can be shared among the tasks of a cluster.
    #[serde(default)]
    pub spread: Spread,
}

/// What a step is told when it starts. Its side inputs are complete by then.
#[derive(Clone)]
pub struct Start {
    pub host: Arc<dyn Host>,
    /// For each output and each of its fields, whether anything needs the column. The list of a further output that
    /// nothing takes is empty, and no other is. If a hop takes the rejected rows, they count as one more output.
    pub wanted: Vec<Vec<bool>>,
}

impl Start {
    /// Whether anything takes the rows of `output`. If not, the step need not emit them.
    pub fn is_taken(&self, output: usize) -> bool {
        self.wanted.get(output).is_some_and(|fields| !fields.is_empty())
    }

    /// Whether anything needs the main output's field at `index`. If not, the step need not build the column, but it
    /// must still reject the rows that it would have rejected.
    pub fn wants(&self, index: usize) -> bool {
        self.wanted.first().and_then(|fields| fields.get(index)).is_some_and(|wanted| *wanted)
    }
}

pub type Starter = Box<dyn FnOnce(Start) -> Result<Box<dyn Work>> + Send>;

/// A planned step. `start` is called at most once, and never by `check`: files are opened there, not in planning.
pub struct Plan {
    pub outline: Outline,
    pub start: Starter,
}

impl Plan {
    /// A step that makes rows. See [`Source`].
    pub fn source<S: Source>(layout: Layout, start: impl FnOnce(Start) -> Result<S> + Send + 'static) -> Self {
        Self::new(Kind::Source, layout, Box::new(|run| Ok(adapt::source(start(run)?))))
    }

    /// A step that treats each row by itself, and has something to do when it starts. See [`RowWise`].
    pub fn row_wise<S: RowWise>(layout: Layout, start: impl FnOnce(Start) -> Result<S> + Send + 'static) -> Self {
        Self::new(Kind::RowWise, layout, Box::new(|run| Ok(adapt::row_wise(start(run)?))))
    }

    /// A step that takes its rows in order. See [`Ordered`]. `start` gives the part that threads share and the state
    /// that they take turns with.
    pub fn ordered<S: Ordered>(
        layout: Layout,
        start: impl FnOnce(Start) -> Result<(S, S::State)> + Send + 'static,
    ) -> Self {
        Self::new(Kind::Ordered, layout, Box::new(|run| start(run).map(|(step, state)| adapt::ordered(step, state))))
    }

    /// A step that needs all of its input. See [`Global`].
    pub fn global<S: Global>(layout: Layout, start: impl FnOnce(Start) -> Result<S> + Send + 'static) -> Self {
        Self::new(Kind::Global, layout, Box::new(|run| Ok(adapt::global(start(run)?))))
    }

    /// A step that reads several inputs side by side. See [`Merging`].
    pub fn merging<S: Merging>(layout: Layout, start: impl FnOnce(Start) -> Result<S> + Send + 'static) -> Self {
        Self::new(Kind::Merging, layout, Box::new(|run| Ok(adapt::merging(start(run)?))))
    }

    fn new(kind: Kind, layout: Layout, start: Starter) -> Self {
        let outline = Outline {
            kind,
            outputs: vec![NamedOutput { name: String::new(), layout }],
            reads: Vec::new(),
            side_effects: false,
            dry_run: DryRun::default(),
            calls_out: false,
            runs_first: false,
            defines_tables: false,
            waits_for: Vec::new(),
            shares: Vec::new(),
            needs_files: Vec::new(),
            tables: Vec::new(),
            remarks: Vec::new(),
            equivalent: None,
            call: None,
            spread: Spread::default(),
        };
        Self { outline, start }
    }

    /// Gives the main output a name of its own, such as `true`.
    pub fn main_output_named(mut self, name: &str) -> Self {
        self.outline.outputs[0].name = name.to_owned();
        self
    }

    /// Adds an output. They are numbered from 1, in the order of these calls.
    pub fn with_output(mut self, name: &str, layout: Layout) -> Self {
        self.outline.outputs.push(NamedOutput { name: name.to_owned(), layout });
        self
    }

    /// See [`Outline::side_effects`].
    pub fn with_side_effects(mut self) -> Self {
        self.outline.side_effects = true;
        self
    }

    /// For a step whose side effects all go through the host. See [`DryRun::Runs`].
    pub fn with_hosted_effects(mut self) -> Self {
        self.outline.dry_run = DryRun::Runs;
        self.with_side_effects()
    }

    /// See [`DryRun::Stores`].
    pub fn storing<'a>(mut self, table: impl ToString, columns: impl IntoIterator<Item = &'a Column>) -> Self {
        let columns = columns.into_iter().map(|column| (column.index, column.field.name.clone())).collect();
        self.outline.dry_run = DryRun::Stores { table: table.to_string(), columns };
        self.with_side_effects()
    }

    /// See [`Outline::calls_out`].
    pub fn calling_out(mut self) -> Self {
        self.outline.calls_out = true;
        self
    }

    /// See [`Outline::runs_first`] and [`Outline::defines_tables`].
    pub fn running_first(mut self, defines_tables: bool) -> Self {
        (self.outline.runs_first, self.outline.defines_tables) = (true, defines_tables);
        self.with_side_effects()
    }

    /// See [`Outline::shares`].
    pub fn sharing(mut self, name: impl Into<String>) -> Self {
        self.outline.shares.push(name.into());
        self
    }

    /// See [`Outline::needs_files`].
    pub fn needing_files(mut self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        self.outline.needs_files.extend(files);
        self
    }

    /// See [`Outline::tables`].
    pub fn writing_table(mut self, table: Table) -> Self {
        self.outline.tables.push(table);
        self.with_side_effects()
    }

    /// See [`Outline::remarks`].
    pub fn with_remark(mut self, remark: impl Into<String>) -> Self {
        self.outline.remarks.push(remark.into());
        self
    }

    /// See [`Outline::call`].
    pub fn calling(mut self, call: Call) -> Self {
        self.outline.call = Some(call);
        self
    }

    /// See [`Spread`].
    pub fn spreading(mut self, spread: Spread) -> Self {
        self.outline.spread = spread;
        self
    }

    /// See [`Equivalent`]. The config must not depend on the values of variables.
    pub fn same_as(mut self, step_type: &str, config: &impl Serialize) -> Result<Self> {
        let config = serde_json::to_value(config).map_err(crate::Error::new)?;
        self.outline.equivalent = Some(Equivalent { step_type: step_type.to_owned(), config });
        Ok(self)
    }
}
