//! Variables for the entries that follow.

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::job::Scope;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::properties;

/// Sets variables: first those of a file, and then those of a list, in order. A value may use those before it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct SetVariables {
    /// What to set.
    #[serde(default)]
    variables: Vec<Variable>,
    /// A Java properties file in UTF-8, with lines such as `NAME=value`.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    file: Option<Template>,
    /// How far up the chain of callers the variables are set.
    #[serde(default = "this_job")]
    scope: Scope,
    /// Keep `${NAME}` in names and values as it is written. In a value it is then filled in at each use.
    #[serde(default)]
    verbatim: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Variable {
    /// The name of the variable.
    name: Template,
    /// Its value.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    value: Template,
    /// Its scope, if that is not the entry's.
    #[serde(default)]
    scope: Option<Scope>,
}

fn this_job() -> Scope {
    Scope::Current
}

impl Entry for SetVariables {
    const TYPE: &'static str = "set-variables";
    const CATEGORY: EntryCategory = EntryCategory::General;
    const KETTLE: &'static [&'static str] = &["SET_VARIABLES"];
    const HARMLESS: Harmless = &[("file_variable_type", "it counts only with a file")];

    fn examples() -> Vec<EntryExample> {
        let config = "file = 'shop.properties'\nvariables = [{ name = 'SALES', value = '${SHOP}.csv' }]";
        let example = EntryExample::new("The list builds on the file.", config);
        vec![example.given_file("shop.properties", "SHOP = Tromsø\n").sets("SALES", "Tromsø.csv")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        use Scope::*;
        let scopes = [("CURRENT_JOB", Current), ("PARENT_JOB", Parent), ("ROOT_JOB", Root), ("JVM", Process)];
        let file = entry.optional("filename");
        let scope = match file {
            Some(_) => entry.choice("file_variable_type", &scopes)?.unwrap_or(Process),
            None => Current,
        };
        let variables = entry.each("fields/field", |field| {
            Ok(Variable {
                name: field.required("variable_name")?,
                value: field.optional("variable_value").unwrap_or_default(),
                scope: Some(field.choice("variable_type", &scopes)?.unwrap_or(Process)).filter(|own| *own != scope),
            })
        })?;
        Ok(Self { variables, file, scope, verbatim: !entry.flag("replacevars") })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let text = self.file.map(|file| turn.read_text(&file)).transpose()?.unwrap_or_default();
        let of_file = properties::parse(&text).into_iter();
        let of_file = of_file.map(|(name, value)| Variable { name: name.into(), value: value.into(), scope: None });
        let filled = |text: Template| if self.verbatim { Ok(text.0) } else { turn.text(&text) };
        for Variable { name, value, scope } in of_file.chain(self.variables) {
            turn.host().set_variable(&filled(name)?, &filled(value)?, scope.unwrap_or(self.scope))?;
        }
        Ok(true)
    }
}
