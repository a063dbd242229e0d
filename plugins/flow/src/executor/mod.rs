//! Runs a transformation or a job for each group of rows.

mod groups;
mod outcome;
mod running;

use std::time::Duration;

use samovar_plugin_api::job::{Child, ChildKind, Reference, Unlisted};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Field, Fields, Type};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::Formatter;

use self::groups::{Grouping, Groups};
use self::outcome::{Fact, OutcomeField};
use self::running::{OUTCOME, OUTPUTS, Running};
use crate::whole_rows::{made, read_all};

/// Runs another file once for each row or group of rows, which that file reads with `rows-from-result`.
///
/// The main output, `input`, has the incoming rows. `rows` has those that the runs put in their results, `files` has the
/// files that they name there, and `outcome` has a row for each run. A run that fails also fails this pipeline, unless a
/// step takes `outcome`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Executor {
    /// The file to run.
    file: Reference,
    /// If `file` lacks its extension, look for a job and not for a transformation.
    #[serde(default)]
    job: bool,
    /// How many rows a run gets; 0 is all. If no `group-` option is set, each row has a run.
    #[serde(default)]
    group_size: Option<Setting<usize>>,
    /// With no `group-size`: a run gets neighbouring rows that have the same value in this field.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    group_field: Option<Template>,
    /// With neither: a run gets the rows that arrive within this many milliseconds, which differs from run to run.
    #[serde(default)]
    group_milliseconds: Option<Setting<usize>>,
    /// Values for the file's parameters. Other names become variables.
    #[serde(default)]
    params: Vec<Param>,
    /// Give the file this pipeline's variables, also as the values of parameters that are not listed.
    #[serde(default)]
    pass_variables: bool,
    /// The fields of the output `rows`. They are found by name, or else by position, and converted to these types.
    #[serde(default)]
    result_fields: Vec<DeclaredField>,
    /// The fields of the output `outcome`.
    #[serde(default = "OutcomeField::usual")]
    outcome_fields: Vec<OutcomeField>,
    /// The field of the output `files`.
    #[serde(default = "file_field")]
    file_field: String,
}

fn file_field() -> String {
    "file".to_owned()
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Param {
    /// The name of the parameter.
    pub name: String,
    /// The field whose value in the run's first row it gets. With no `value` either, the field of its own name.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    pub field: Option<String>,
    /// The value, if it is not a field's.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    pub value: Option<Template>,
}

impl Param {
    /// The field that it takes its value from, if any.
    pub fn source(&self) -> Option<&str> {
        self.field.as_deref().or(self.value.is_none().then_some(&self.name))
    }
}

impl Step for Executor {
    const TYPE: &'static str = "executor";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["TransExecutor", "JobExecutor"];
    const HARMLESS: Harmless = &[
        ("directory_path", "it counts only with a name in a repository"),
        ("parameters/variablemapping/input", "a parameter that names a field has no other value"),
    ];
    const OUTPUTS: &'static [&'static str] = &["input", OUTPUTS[0], OUTPUTS[1], OUTPUTS[2]];

    fn examples() -> Vec<Example> {
        let child = "[params]\nshop = 'none'\n";
        let config = "file = 'shop.toml'\ngroup-size = 1000\nparams = ['shop']";
        let example = Example::new("Runs a file for each 1,000 rows, with the shop of the first.", config);
        let rows = "shop|tea\nBergen|Assam\nBergen|Sencha";
        vec![example.given_file("shop.toml", child).given(rows).gives(rows)]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        let job = step.text("type").is_some_and(|id| id.eq_ignore_ascii_case("JobExecutor"));
        wiring.target("input", step.text("executors_output_step"));
        for (output, tag) in OUTPUTS.into_iter().zip(["result_rows", "execution_result", "result_files"]) {
            wiring.target(output, step.text(&format!("{tag}_target_step")));
        }
        let params = step.each("parameters/variablemapping", |param| {
            let field: Option<String> = param.optional("field");
            let value = field.is_none().then(|| param.optional("input").unwrap_or_default());
            Ok(Param { name: param.optional("variable").unwrap_or_default(), field, value })
        })?;
        let (group_field, group_milliseconds) = (step.optional("group_field"), step.setting("group_time"));
        let all = (group_field.is_none() && group_milliseconds.is_none()).then_some(Setting::Value(0));
        Ok(Self {
            file: Reference(kettle_file(step, if job { "job" } else { "trans" })?),
            job,
            group_size: step.setting("group_size").or(all),
            group_field,
            group_milliseconds,
            params: params.into_iter().filter(|param| !param.name.is_empty()).collect(),
            pass_variables: step.flag("parameters/inherit_all_vars"),
            result_fields: step.each("result_rows_field", DeclaredField::from_kettle)?,
            outcome_fields: OutcomeField::all_of_kettle(step),
            file_field: step.optional("result_files_file_name_field").unwrap_or_else(|| "FileName".into()),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut child = Child {
            file: planner.text(&self.file.0)?,
            kind: if self.job { ChildKind::Job } else { ChildKind::Transformation },
            unlisted: if self.pass_variables { Unlisted::Variable } else { Unlisted::Nowhere },
            pass_variables: self.pass_variables,
            ..Child::default()
        };
        child.handed.rows.fields = read_all(planner);
        let grouping = self.grouping(planner);
        let from_fields = planner.each(self.params.iter().enumerate(), |planner, (position, param)| {
            let value =
                param.value.as_ref().filter(|_| param.field.is_none()).map(|to| planner.text(to)).transpose()?;
            let column = param.source().map(|field| planner.read(field)).transpose()?;
            child.params.push((param.name.clone(), value.unwrap_or_default()));
            column
                .map(|column| Formatter::new(&column.field).map(|formatter| (position, column, formatter)))
                .transpose()
        });
        let (grouping, from_fields) = Error::both(grouping, from_fields)?;
        let result_fields: Fields = self.result_fields.iter().map(DeclaredField::field).collect();
        let outcome_fields = self.outcome_fields;
        let layouts = [
            made(result_fields.0.clone()),
            made(outcome_fields.iter().map(OutcomeField::field)),
            made([Field::new(self.file_field, Type::String)]),
        ];
        let plan = Plan::merging(made(planner.fields().0.clone()), move |start| {
            child.keep_log = start.is_taken(OUTCOME) && outcome_fields.iter().any(|field| field.holds == Fact::Log);
            let (groups, from_fields) = (Groups::new(grouping), from_fields.into_iter().flatten().collect());
            Ok(Running { start, child, from_fields, groups, result_fields, outcome_fields, runs: 0 })
        });
        let plan = plan.main_output_named("input").with_hosted_effects();
        Ok(OUTPUTS.into_iter().zip(layouts).fold(plan, |plan, (name, layout)| plan.with_output(name, layout)))
    }
}

impl Executor {
    /// An option whose variables come out empty counts as not set.
    fn grouping(&self, planner: &mut Planner) -> Result<Grouping> {
        let number = |key, option: &Option<Setting<usize>>| match option {
            Some(Setting::Text(text)) if planner.text(text)?.trim().is_empty() => Ok(None),
            _ => option.as_ref().map(|setting| planner.value(key, setting)).transpose(),
        };
        let field = self.group_field.as_ref().map(|field| planner.text(field)).transpose()?.filter(|to| !to.is_empty());
        Ok(
            match (
                number("group-size", &self.group_size)?,
                field,
                number("group-milliseconds", &self.group_milliseconds)?,
            ) {
                (Some(0), ..) => Grouping::Size(usize::MAX),
                (Some(size), ..) => Grouping::Size(size),
                (_, Some(field), _) => Grouping::Field(Box::new(planner.read(&field)?)),
                (.., Some(time)) => Grouping::Time(Duration::from_millis(time as u64)),
                _ => Grouping::Size(1),
            },
        )
    }
}

pub fn kettle_file(step: &Element, kind: &str) -> Result<Template> {
    kettle_reference(step, kind, &format!("{kind}_name"), "directory_path")
}

/// A file in a repository is named by its path from the repository's base. Steps and entries have different tags for its
/// name and its folder.
pub fn kettle_reference(step: &Element, kind: &str, name_tag: &str, folder_tag: &str) -> Result<Template> {
    let by_name = step.text(name_tag).map(|name| match step.text(folder_tag) {
        Some(folder) => format!("{}/{name}", folder.trim_end_matches('/')),
        None => name.to_owned(),
    });
    let (by_path, by_id) = (step.optional("filename"), step.optional(&format!("{kind}_object_id")));
    let any = by_path.clone().or(by_name.clone()).or(by_id.clone());
    let chosen =
        step.choice("specification_method", &[("filename", by_path), ("rep_name", by_name), ("rep_ref", by_id)])?;
    chosen.flatten().or(any).map(Template).ok_or_else(|| Error::new("no file to run is named"))
}
