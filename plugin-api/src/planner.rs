//! What a step sees while it plans.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Error, Field, Fields, Host, Layout, Origin, OutputField, Read, Result, Setting, Template};

/// The number of the main input. The named inputs follow in the order of [`Step::INPUTS`](crate::Step::INPUTS).
pub const MAIN: usize = 0;

/// One input of a step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    /// The steps that feed it. There are none if it is not connected.
    pub steps: Vec<String>,
    pub fields: Fields,
    /// The positions of the fields that are still the text of a file, and would be parsed under their present format.
    pub lazy: Vec<usize>,
}

/// An input field that the step reads.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// Its position among the input's fields, and so in each [`Batch`](crate::Batch).
    pub index: usize,
    pub field: Field,
}

/// Shows a step its inputs, and notes which columns it reads and which errors it finds.
pub struct Planner {
    inputs: Vec<Input>,
    host: Arc<dyn Host>,
    pub(crate) reads: Vec<Read>,
    pub(crate) errors: Vec<Error>,
}

impl Planner {
    /// `inputs` starts with the main input, connected or not.
    pub fn new(mut inputs: Vec<Input>, host: Arc<dyn Host>) -> Self {
        if inputs.is_empty() {
            inputs.push(Input::default());
        }
        Self { inputs, host, reads: Vec::new(), errors: Vec::new() }
    }

    /// The run, for its variables and its log.
    pub fn host(&self) -> &Arc<dyn Host> {
        &self.host
    }

    /// The main input, the named ones, and then each hop of a step with [`MainInput::Separate`](crate::MainInput).
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// The fields of the main input.
    pub fn fields(&self) -> &Fields {
        &self.inputs[MAIN].fields
    }

    /// Reads the main input's field `name`, in any letter case.
    pub fn read(&mut self, name: &str) -> Result<Column> {
        self.read_from(MAIN, name)
    }

    /// Reads the field `name` of any input.
    pub fn read_from(&mut self, input: usize, name: &str) -> Result<Column> {
        let index = self.inputs[input].fields.find(name).map_err(|mut error| {
            if input != MAIN {
                error.message = format!("the rows of `{}` have no such field", self.inputs[input].steps.join("`, `"));
            }
            error
        })?;
        Ok(self.read_at(input, index))
    }

    /// Reads the field at `index` of any input.
    pub fn read_at(&mut self, input: usize, index: usize) -> Column {
        self.reads.push(Read { input, field: index, as_text: false });
        Column { index, field: self.inputs[input].fields[index].clone() }
    }

    /// Reads the main input's field at `index` as the text that it had in its file, if it is still lazy. A step reads
    /// a field either this way or by value, never both.
    pub fn read_lazy_text(&mut self, index: usize) -> Option<Column> {
        self.inputs[MAIN].lazy.contains(&index).then(|| {
            self.reads.push(Read { input: MAIN, field: index, as_text: true });
            Column { index, field: self.fields()[index].clone() }
        })
    }

    /// All fields of the main input, for the engine to carry.
    pub fn carried(&self) -> Layout {
        self.layout_of(MAIN, Origin::Carried)
    }

    /// All fields of an input, for a step that keeps rows between calls and passes them on itself.
    pub fn held(&self, input: usize) -> Layout {
        self.layout_of(input, |field| Origin::Held { input, field })
    }

    fn layout_of(&self, input: usize, origin: impl Fn(usize) -> Origin) -> Layout {
        let fields = self.inputs[input].fields.iter().cloned().enumerate();
        Layout(fields.map(|(index, field)| OutputField { field, origin: origin(index) }).collect())
    }

    /// Notes an error and goes on, so that the user hears of all at once. The plan fails in the end.
    pub fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    /// Plans each of `items`, and fails with the errors of all that fail.
    pub fn each<I, T>(
        &mut self,
        items: impl IntoIterator<Item = I>,
        mut plan: impl FnMut(&mut Self, I) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (mut planned, mut errors) = (Vec::new(), Vec::new());
        for item in items {
            match plan(self, item) {
                Ok(value) => planned.push(value),
                Err(error) => errors.push(error),
            }
        }
        Error::all(errors).map_or(Ok(planned), Err)
    }

    /// The text with its variables filled in.
    pub fn text(&self, template: &Template) -> Result<String> {
        crate::substitute(&template.0, &|name| self.host.variable(name))
    }

    /// The file that the text names once its variables are filled in.
    pub fn path(&self, template: &Template) -> Result<PathBuf> {
        self.host.path(&self.text(template)?)
    }

    /// The value of the option `key`, which may have been given as variables.
    pub fn value<T: FromStr<Err: Display> + Clone>(&self, key: &str, setting: &Setting<T>) -> Result<T> {
        match setting {
            Setting::Value(value) => Ok(value.clone()),
            Setting::Text(template) => {
                let text = self.text(template)?;
                let invalid = |cause| Error::new(format!("`{key}` is not valid: {cause}")).with_value(&text);
                text.trim().parse().map_err(|cause| invalid(cause).with_key(key))
            }
        }
    }
}
