//! The declaration of a step, from which its parser, its help, its schema and its tests all come.

use std::marker::PhantomData;
use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::inference::{self, Inference, Probe};
use crate::kettle::{Element, Harmless, Mapped, Review, Wiring};
use crate::mapping::Role;
use crate::{Error, Host, Input, Plan, Planner, Result};

/// A step, as its config. The doc comments of the struct and its fields are the step's reference.
///
/// Option names are kebab-case. The engine refuses keys that the schema lacks, and `convert` leaves out values that
/// equal the schema's defaults. In a list of tables that require one text, users can write just that text. The engine
/// keeps these keys for itself: `type`, `from`, `description`, `copies`, `partition-by`, `distribute`, `after`,
/// `errors`, `keep-on-failure`, `disabled`, and the names in [`INPUTS`](Self::INPUTS).
///
/// The designer makes the step's form from the schema. A hint such as `#[schemars(extend("format" = "field"))]` gives an
/// option a picker or an editor; `docs/plugins.md` lists them.
pub trait Step: Serialize + DeserializeOwned + JsonSchema + 'static {
    /// The `type` in a pipeline, such as `csv-input`.
    const TYPE: &'static str;
    /// The group in which it is listed.
    const CATEGORY: Category;
    /// The Kettle step ids that it stands in for. An id may go on with flags that must be on or off, as in `Sequence with
    /// use_database without use_counter`. It then takes those steps from the type that has the bare id.
    const KETTLE: &'static [&'static str] = &[];
    /// The Kettle tags that [`from_kettle`](Self::from_kettle) may leave unread, as in `("buffer_size", "it only tunes
    /// speed")`. Any other that is set and not read is refused.
    const HARMLESS: Harmless = &[];
    /// What it does with the hops in `from`. A source says [`MainInput::None`].
    const MAIN_INPUT: MainInput = MainInput::Required;
    /// The keys of its named inputs, which are numbered from 1.
    const INPUTS: &'static [&'static str] = &[];
    /// Whether its named inputs may be left unconnected. Such an input has no steps, no fields and no rows.
    const INPUTS_OPTIONAL: bool = false;
    /// The names of its outputs, the main one first, if it has several. They let a hop be drawn before it can be planned.
    const OUTPUTS: &'static [&'static str] = &[];
    /// Whether it stands for another file, or is where rows enter or leave such a file.
    const ROLE: Role = Role::Ordinary;
    /// The extensions of the files for which it can [`infer`](Self::infer) its options, in lower case, or `*` for any.
    const INFERS: &'static [&'static str] = &[];

    /// Small uses of the step. They are shown in its reference and run as tests.
    fn examples() -> Vec<Example>;

    /// Reads Kettle's `<step>` element, and refuses options that would change the result and are not supported.
    fn from_kettle(_step: &Element, _wiring: &mut Wiring) -> Result<Self> {
        Err(Error::new(format!("`{}` has no Kettle form", Self::TYPE)))
    }

    /// What `samovar audit` is to say of the Kettle step that this was read from.
    fn review(&self, _step: &Element) -> Review {
        Review::default()
    }

    /// Looks at the file in `path`, and proposes options. `planner` has no inputs; it fills in variables and finds files.
    fn infer(_probe: &Probe, _planner: &Planner) -> Result<Inference> {
        Err(inference::not_offered(Self::TYPE))
    }

    /// Checks the config against the input fields. It reads no rows and changes nothing.
    fn plan(self, planner: &mut Planner) -> Result<Plan>;
}

/// The group in which a step is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Category {
    Input,
    Output,
    Transform,
    Flow,
    Scripting,
    Lookup,
    Statistics,
    Utility,
}

/// What a step does with the hops in `from`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MainInput {
    /// It takes none.
    None,
    /// It takes them as one stream, and also works without.
    Optional,
    /// It takes them as one stream.
    #[default]
    Required,
    /// It takes each as an input of its own, numbered after the named inputs.
    Separate,
}

/// A step's options, with the rows that go in and come out.
///
/// Rows are lines with `|` between the values, under a line of field names. An input field that is no String is
/// written `name: Type`, and may be followed by a mask. An empty value is null.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Example {
    /// What it shows, as a sentence.
    pub about: String,
    /// The step's options, in TOML.
    pub config: String,
    /// The rows of each input, by key: `from`, or the name of a named input.
    pub inputs: Vec<(String, String)>,
    /// Files beside the pipeline, by name.
    pub files: Vec<(String, String)>,
    /// An SQL script that is first run on the SQLite connection `db`.
    pub sql: Option<String>,
    /// The rows of the main output, each value under its field's format.
    pub output: Option<String>,
    /// Files that the run writes, by name.
    pub writes: Vec<(String, String)>,
}

impl Example {
    /// An example that shows `about`, with the options `config` in TOML.
    pub fn new(about: &str, config: &str) -> Self {
        Self { about: about.to_owned(), config: dedent(config), ..Self::default() }
    }

    /// The rows of the main input.
    pub fn given(self, rows: &str) -> Self {
        self.given_to("from", rows)
    }

    /// The rows of a named input.
    pub fn given_to(mut self, input: &str, rows: &str) -> Self {
        self.inputs.push((input.to_owned(), dedent(rows)));
        self
    }

    /// A file beside the pipeline. `content` is taken as it is.
    pub fn given_file(mut self, name: &str, content: &str) -> Self {
        self.files.push((name.to_owned(), content.to_owned()));
        self
    }

    /// An SQL script that prepares the tables of the SQLite connection `db`.
    pub fn given_sql(self, script: &str) -> Self {
        Self { sql: Some(dedent(script)), ..self }
    }

    /// The rows of the main output.
    pub fn gives(self, rows: &str) -> Self {
        Self { output: Some(dedent(rows)), ..self }
    }

    /// A file that the step writes. `content` is taken as it is.
    pub fn writes(mut self, name: &str, content: &str) -> Self {
        self.writes.push((name.to_owned(), content.to_owned()));
        self
    }
}

/// Takes off the empty lines at both ends, and the indentation that all lines share.
pub(crate) fn dedent(text: &str) -> String {
    let lines: Vec<&str> = text.trim_end().lines().skip_while(|line| line.trim().is_empty()).collect();
    let indents = lines.iter().filter(|line| !line.trim().is_empty());
    let shared = indents.map(|line| line.len() - line.trim_start_matches(' ').len()).min().unwrap_or(0);
    lines.iter().map(|line| line.get(shared..).unwrap_or("")).collect::<Vec<_>>().join("\n")
}

/// What the engine needs to know of a step type before it meets one. See the constants of [`Step`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Descriptor {
    #[serde(rename = "type")]
    pub name: String,
    pub category: Category,
    #[serde(default)]
    pub kettle: Vec<String>,
    #[serde(default)]
    pub main_input: MainInput,
    #[serde(default)]
    pub inputs: Vec<String>,
    #[serde(default)]
    pub inputs_optional: bool,
    #[serde(default)]
    pub outputs: Vec<String>,
    #[serde(default)]
    pub role: Role,
    #[serde(default)]
    pub infers: Vec<String>,
}

/// A type of step with its config as JSON, as the engine and the C ABI see it. Steps implement [`Step`] instead.
pub trait StepType: Send + Sync {
    fn descriptor(&self) -> &Descriptor;

    /// The JSON Schema of the config. Its `description` is the step's.
    fn schema(&self) -> Result<Value> {
        Ok(serde_json::json!({ "type": "object" }))
    }

    fn examples(&self) -> Result<Vec<Example>> {
        Ok(Vec::new())
    }

    fn map_kettle(&self, _step: &Element) -> Result<Mapped> {
        Err(Error::new("the step has no Kettle form"))
    }

    fn review(&self, _step: &Element) -> Result<Review> {
        Ok(Review::default())
    }

    fn infer(&self, _probe: &Probe, _host: Arc<dyn Host>) -> Result<Inference> {
        Err(inference::not_offered(&self.descriptor().name))
    }

    fn plan(&self, config: &Value, inputs: Vec<Input>, host: Arc<dyn Host>) -> Result<Plan>;
}

pub(crate) struct Declared<S> {
    descriptor: Descriptor,
    step: PhantomData<fn() -> S>,
}

impl<S: Step> Declared<S> {
    pub fn new() -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
        let descriptor = Descriptor {
            name: S::TYPE.to_owned(),
            category: S::CATEGORY,
            kettle: owned(S::KETTLE),
            main_input: S::MAIN_INPUT,
            inputs: owned(S::INPUTS),
            inputs_optional: S::INPUTS_OPTIONAL,
            outputs: owned(S::OUTPUTS),
            role: S::ROLE,
            infers: owned(S::INFERS),
        };
        Self { descriptor, step: PhantomData }
    }
}

impl<S: Step> StepType for Declared<S> {
    fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    fn schema(&self) -> Result<Value> {
        Ok(schema_of::<S>())
    }

    fn examples(&self) -> Result<Vec<Example>> {
        Ok(S::examples())
    }

    fn map_kettle(&self, step: &Element) -> Result<Mapped> {
        let mut wiring = Wiring::default();
        let config = step.read_whole(S::HARMLESS, |step| S::from_kettle(step, &mut wiring))?;
        Ok(Mapped { config: serde_json::to_value(config).map_err(Error::new)?, wiring })
    }

    fn review(&self, step: &Element) -> Result<Review> {
        Ok(S::from_kettle(step, &mut Wiring::default())?.review(step))
    }

    fn infer(&self, probe: &Probe, host: Arc<dyn Host>) -> Result<Inference> {
        S::infer(probe, &Planner::new(Vec::new(), host))
    }

    fn plan(&self, config: &Value, inputs: Vec<Input>, host: Arc<dyn Host>) -> Result<Plan> {
        let step: S = parse_config(config)?;
        let mut planner = Planner::new(inputs, host);
        let planned = step.plan(&mut planner);
        finish_planning(planner, planned)
    }
}

pub(crate) fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// Reads options, with errors that point at the key and speak of TOML's values, not of Rust's types.
pub fn parse_config<T: DeserializeOwned>(config: &Value) -> Result<T> {
    const WORDS: [(&str, &str); 12] = [
        ("invalid type: ", "found "),
        ("invalid value: ", "found "),
        ("found sequence", "found a list"),
        ("found map", "found a table"),
        ("expected a sequence", "expected a list"),
        ("expected a map", "expected a table"),
        ("expected i64", "expected a whole number"),
        ("expected u32", "expected a whole number from 0"),
        ("expected u64", "expected a whole number from 0"),
        ("expected f64", "expected a number"),
        ("missing field ", "missing option "),
        ("unknown variant ", "unknown choice "),
    ];
    serde_path_to_error::deserialize(config).map_err(|cause| {
        let message = WORDS.iter().fold(cause.inner().to_string(), |text, (rust, toml)| text.replacen(rust, toml, 1));
        let table = message.split_once("expected struct ").map(|(found, _)| format!("{found}expected a table"));
        Error::new(table.unwrap_or(message)).with_key(cause.path().to_string())
    })
}

fn finish_planning(mut planner: Planner, planned: Result<Plan>) -> Result<Plan> {
    let planned = planner.note(planned);
    match (Error::all(planner.errors), planned) {
        (Some(error), _) => Err(error),
        (None, Some(mut plan)) => {
            plan.outline.reads = planner.reads;
            Ok(plan)
        }
        (None, None) => unreachable!("a failed plan was noted as an error"),
    }
}
