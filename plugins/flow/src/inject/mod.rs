//! Kettle's ETL metadata injection.

mod keys;
mod running;

use samovar_plugin_api::job::{Child, Injected, Injection, Reference, Unlisted};
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, Fields};
use samovar_toolkit::declared::DeclaredField;
use samovar_toolkit::values::Formatter;

use self::running::Injecting;
use crate::executor::kettle_file;
use crate::whole_rows::made;

/// The steps that are added to the template, to bring rows in and out.
const WAY_IN: &str = "(injected rows)";
const WAY_OUT: &str = "(rows for the caller)";

/// Fills settings of a Kettle transformation, the template, from rows, and then runs it once.
///
/// A key is Kettle's name for a setting, such as `FILENAME`. One that stands for a list, such as `FIELD_NAME`, takes a
/// value from each row, and any other takes the first. The rows that go in and come out are held in memory.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Inject {
    /// The template, a `.ktr` file. It is not changed.
    #[schemars(extend("x-template" = true))]
    file: Reference,
    /// What to set.
    settings: Vec<Mapping>,
    /// One of the steps in `from`, whose rows go to the template's step `stream-to`.
    #[serde(default)]
    #[schemars(extend("format" = "step"))]
    stream_from: Option<String>,
    /// The template's step that takes them.
    #[serde(default)]
    stream_to: Option<String>,
    /// The template's step whose rows this step gives.
    #[serde(default)]
    read_step: Option<String>,
    /// The fields of those rows. They are found by name, or else by position, and converted to these types.
    #[serde(default)]
    fields: Vec<DeclaredField>,
    /// A file that takes the template with its new settings.
    #[serde(default)]
    #[schemars(extend("format" = "output-path"))]
    save_as: Option<Template>,
    /// Do not run it.
    #[serde(default)]
    only_save: bool,
}

/// One setting, and where its values come from.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Mapping {
    /// The template's step.
    step: String,
    /// The setting.
    key: String,
    /// Which of the steps in `from` has the values. By default, the first.
    #[serde(default)]
    #[schemars(extend("format" = "step"))]
    source: Option<String>,
    /// The field that holds them.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    field: Option<String>,
    /// The value, if it is no field's.
    #[serde(default)]
    value: Option<String>,
}

impl Step for Inject {
    const TYPE: &'static str = "inject";
    const CATEGORY: Category = Category::Flow;
    const KETTLE: &'static [&'static str] = &["MetaInject"];
    const MAIN_INPUT: MainInput = MainInput::Separate;
    const HARMLESS: Harmless = &[
        ("directory_path", "it counts only with a name in a repository"),
        ("mappings/mapping/target_detail", "the key tells whether it stands for a list"),
    ];

    fn examples() -> Vec<Example> {
        let template = "<transformation><step><name>Read</name><type>CsvInput</type></step></transformation>";
        let config = r#"
            file = "template.ktr"
            settings = [{ step = "Read", key = "FILENAME", field = "file" }]
            save-as = "filled.ktr"
            only-save = true
        "#;
        let filled = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<transformation>\n  <step>\n    <name>Read</name>\n    \
                      <type>CsvInput</type>\n    <filename>teas.csv</filename>\n  </step>\n</transformation>\n";
        let example = Example::new("Gives a reader its file, and saves the result in place of running it.", config);
        vec![example.given_file("template.ktr", template).given("file\nteas.csv").writes("filled.ktr", filled)]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let settings = step.each("mappings/mapping", |mapping| {
            let (source, text): (Option<String>, _) =
                (mapping.optional("source_step"), mapping.optional("source_field"));
            let (field, value) = if source.is_some() { (text, None) } else { (None, text) };
            let key: String = mapping.required("target_attribute_key")?;
            keys::paths(&key)?;
            Ok(Mapping { step: mapping.required("target_step_name")?, key, source, field, value })
        })?;
        let field = |field: &Element| {
            let format = Format {
                length: field.size("source_output_field_length"),
                precision: field.size("source_output_field_precision"),
                ..Format::default()
            };
            let kind = field.field_type("source_output_field_type")?.unwrap_or_default();
            Ok(DeclaredField { name: field.required("source_output_field_name")?, kind, format })
        };
        let stream = step.optional::<String>("stream_source_step").zip(step.optional::<String>("stream_target_step"));
        Ok(Self {
            file: Reference(kettle_file(step, "trans")?),
            settings: settings
                .into_iter()
                .filter(|setting| setting.field.is_some() || setting.value.is_some())
                .collect(),
            stream_from: stream.clone().map(|(from, _)| from),
            stream_to: stream.map(|(_, to)| to),
            read_step: step.optional("source_step"),
            fields: step.each("source_output_fields/source_output_field", field)?,
            save_as: step.optional("target_file"),
            only_save: step.flag("no_execution"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let sources = planner.each(self.settings.iter().enumerate(), |planner, (index, setting)| {
            setting.plan(planner).map_err(|error| error.with_key(format!("settings[{index}]")))
        })?;
        let (mut settings, sources): (Vec<_>, Vec<_>) = sources.into_iter().unzip();
        let (mut added, mut stream) = (Vec::new(), None);
        if let Some((from, to)) = self.stream_from.as_ref().zip(self.stream_to.as_ref()) {
            let input = input_of(planner, Some(from)).map_err(|error| error.with_key("stream-from"))?;
            let fields = (0..planner.inputs()[input].fields.len()).map(|index| planner.read_at(input, index).field);
            stream = Some((input, fields.collect()));
            added.extend(extra_step(WAY_IN, "RowsFromResult", [WAY_IN, to]));
        }
        if let Some(step) = &self.read_step {
            if self.fields.is_empty() {
                let error = Error::new(format!("the fields of the template's step `{step}` are not listed"));
                return Err(error
                    .with_key("fields")
                    .with_help("list them, since later steps are checked before the template runs"));
            }
            added.extend(extra_step(WAY_OUT, "RowsToResult", [step, WAY_OUT]));
            let paths = vec![("*".into(), "distribute".into())];
            settings.push(Injected {
                step: step.clone(),
                paths,
                values: vec![Some("N".into())],
                ..Injected::default()
            });
        }
        let child = Child {
            file: planner.text(&self.file.0)?,
            unlisted: Unlisted::Variable,
            pass_variables: true,
            ..Child::default()
        };
        let save_as = self.save_as.as_ref().map(|path| planner.path(path)).transpose()?;
        let fields: Fields =
            self.fields.iter().filter(|_| self.read_step.is_some()).map(DeclaredField::field).collect();
        let injection = Injection { added, settings, save_as: None, only_save: self.only_save };
        let (layout, inputs) = (made(fields.0.clone()), planner.inputs().len());
        let start = move |start: Start| {
            Ok(Injecting {
                host: start.host,
                child,
                injection,
                sources,
                stream,
                streamed: Vec::new(),
                save_as,
                fields,
                inputs,
                next: 1,
            })
        };
        Ok(Plan::merging(layout, start).with_hosted_effects())
    }
}

/// Where the values of a setting are: the input, and the column there.
type Origin = Option<(usize, Column, Formatter)>;

impl Mapping {
    fn plan(&self, planner: &mut Planner) -> Result<(Injected, Origin)> {
        let setting = Injected {
            step: self.step.clone(),
            key: self.key.clone(),
            paths: keys::paths(&self.key)?,
            ..Injected::default()
        };
        match (&self.field, &self.value) {
            (None, Some(value)) => {
                Ok((Injected { values: vec![Some(value.clone())], is_constant: true, ..setting }, None))
            }
            (Some(field), None) => {
                let input = input_of(planner, self.source.as_ref())?;
                let column = planner.read_from(input, field)?;
                Ok((setting, Some((input, column.clone(), Formatter::new(&column.field)?))))
            }
            _ => Err(Error::new("give either `field` or `value`")),
        }
    }
}

fn input_of(planner: &Planner, step: Option<&String>) -> Result<usize> {
    let is_meant = |own: &String| step.is_none_or(|step| own.to_lowercase() == step.to_lowercase());
    let found = planner.inputs().iter().position(|input| input.steps.iter().any(is_meant));
    found.ok_or_else(|| Error::new(format!("no hop leads here from `{}`", step.map_or("any step", String::as_str))))
}

fn extra_step(name: &str, id: &str, [from, to]: [&str; 2]) -> [(String, Element); 2] {
    [
        (String::new(), Element::of("step", &[("name", name), ("type", id)])),
        ("order".into(), Element::of("hop", &[("from", from), ("to", to)])),
    ]
}
