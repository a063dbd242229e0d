//! Uses another pipeline as a step. The engine does the inlining; this only says what goes where.

pub mod input;
mod kettle;
pub mod output;

use std::collections::BTreeMap;

use samovar_plugin_api::job::Reference;
use samovar_plugin_api::mapping::{Call, Inlet, Outlet, Role};
use samovar_plugin_api::prelude::*;

/// Old names of fields, and their new ones.
type Renames = BTreeMap<String, String>;

/// Puts the steps of another pipeline in its place, as part of this run.
///
/// Rows enter that file at its `mapping-input` and leave at its `mapping-output`. If it has several of those, each is an
/// output of this step, under its own name. The file has its own parameters, folder and connections.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Mapping {
    /// The pipeline to use.
    file: Reference,
    /// Values for the file's parameters, as `{ name = "value" }`.
    #[serde(default)]
    params: BTreeMap<String, Argument>,
    /// Give the file this pipeline's variables, also as the values of parameters that are not listed.
    #[serde(default)]
    pass_variables: bool,
    /// Fields that have other names in the file, as `{ here = "there" }`.
    #[serde(default)]
    rename_in: Renames,
    /// Undo `rename-in` on the way out.
    #[serde(default)]
    rename_back: bool,
    /// Fields of the main output to rename after that, as `{ there = "here" }`.
    #[serde(default)]
    rename_out: Renames,
    /// For a file with several inputs: what goes to each. It takes the place of `rename-in`.
    #[serde(default)]
    inputs: Vec<NamedInput>,
    /// For a file with several outputs: the main one first, and any that have renames. It takes the place of `rename-out`.
    #[serde(default)]
    outputs: Vec<NamedOutput>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected text, a number or a flag")]
enum Argument {
    Text(Template),
    Whole(i64),
    Decimal(f64),
    Flag(bool),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct NamedInput {
    /// The name of a `mapping-input` step of the file. It may be left out if there is only one.
    #[serde(default)]
    name: Option<String>,
    /// The output that feeds it. Without it, those in the step's own `from` that no other input names.
    #[serde(default)]
    #[schemars(extend("format" = "step"))]
    from: Option<String>,
    /// Fields that have other names in the file, as `{ here = "there" }`.
    #[serde(default)]
    rename: Renames,
    /// Undo `rename` at each output.
    #[serde(default)]
    rename_back: bool,
}

#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
struct NamedOutput {
    /// The name of a `mapping-output` step of the file.
    name: String,
    /// Fields to rename, as `{ there = "here" }`.
    #[serde(default)]
    rename: Renames,
}

impl Step for Mapping {
    const TYPE: &'static str = "mapping";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["Mapping", "SimpleMapping"];
    const HARMLESS: Harmless = &[
        (
            "allow_multiple_input allow_multiple_output mappings/input/mapping/description \
             mappings/output/mapping/description",
            "only Spoon's dialog uses them",
        ),
        ("mappings/input/mapping/main_path mappings/output/mapping/main_path", "it counts only where a step is named"),
        ("mappings/output/mapping/rename_on_output", "Kettle reads it only of an input"),
        ("directory_path", "it counts only with a name in a repository"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const ROLE: Role = Role::Mapping;

    fn examples() -> Vec<Example> {
        let file = concat!(
            "[params]\nunit = 'g'\n\n",
            "[steps.in]\ntype = 'mapping-input'\nfields = ['weight']\n\n",
            "[steps.add]\ntype = 'get-variables'\nfrom = 'in'\nfields = [{ name = 'unit', value = '${unit}' }]\n\n",
            "[steps.out]\ntype = 'mapping-output'\nfrom = 'add'\n",
        );
        let config = "file = 'unit.toml'\nparams = { unit = 'kg' }\nrename-in = { net = 'weight' }\nrename-back = true";
        let example = Example::new("Uses a file that knows `net` as `weight`, and adds its parameter.", config);
        vec![example.given_file("unit.toml", file).given("tea|net\nAssam|2").gives("tea|net|unit\nAssam|2|kg")]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        kettle::read(step, wiring)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let has_main_inlet = !self.rename_in.is_empty();
        if (has_main_inlet || self.rename_back) && !self.inputs.is_empty() {
            let error = Error::new("with `inputs`, each input has its own `rename` and `rename-back`");
            return Err(error.with_key(if has_main_inlet { "rename-in" } else { "rename-back" }));
        } else if !self.rename_out.is_empty() && !self.outputs.is_empty() {
            return Err(Error::new("with `outputs`, each output has its own `rename`").with_key("rename-out"));
        }
        let main = NamedInput { name: None, from: None, rename: self.rename_in, rename_back: self.rename_back };
        let inputs = self.inputs.into_iter().chain(has_main_inlet.then_some(main)).map(|input| Inlet {
            port: input.name,
            from: input.from,
            renames: Vec::from_iter(input.rename),
            rename_back: input.rename_back,
        });
        let main = Some((None, self.rename_out)).filter(|(_, renames)| !renames.is_empty());
        let outputs = self.outputs.into_iter().map(|output| (Some(output.name), output.rename)).chain(main);
        let call = Call {
            file: planner.text(&self.file.0)?,
            params: planner.each(self.params, |planner, (name, value)| Ok((name, value.text(planner)?)))?,
            pass_variables: self.pass_variables,
            inputs: inputs.collect(),
            outputs: outputs.map(|(port, renames)| Outlet { port, renames: Vec::from_iter(renames) }).collect(),
        };
        Ok(passing_on(planner.carried()).calling(call))
    }
}

impl Argument {
    fn text(&self, planner: &Planner) -> Result<String> {
        match self {
            Self::Text(template) => planner.text(template),
            Self::Whole(number) => Ok(number.to_string()),
            Self::Decimal(number) => Ok(number.to_string()),
            Self::Flag(flag) => Ok(flag.to_string()),
        }
    }
}

/// A plan that touches no column.
fn passing_on(layout: Layout) -> Plan {
    Plan::each_batch(layout, |_: &Batch, out: &mut Output| {
        out.emit(Rows::same());
        Ok(())
    })
}
