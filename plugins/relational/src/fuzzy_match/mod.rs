//! Fuzzy match.

mod algorithm;
mod candidates;

use algorithm::Algorithm;
use candidates::{Candidates, Search};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Category, Column, Error, Example, Field, MAIN, Plan, Planner, Result, Setting, Step, Template, Type,
};
use samovar_toolkit::values::Conversion;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const LOOKUP: usize = 1;

/// Finds for each row the text of the `lookup` input that is most like its own.
///
/// Of equally close texts the first counts, and of texts that sound the same the last. A null, or a text with no match,
/// gives nulls. The `lookup` input is held in memory, and the time grows with the product of the two counts of rows, except
/// for the algorithms that go by sound.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct FuzzyMatch {
    /// The field of the incoming rows.
    #[schemars(extend("format" = "field"))]
    field: Template,
    /// The field of the lookup rows.
    #[schemars(extend("format" = "field:lookup"))]
    lookup_field: Template,
    /// How texts are compared.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    algorithm: Algorithm,
    /// The name of the new field for the text that was found.
    name: Template,
    /// The name of a new field for its distance, similarity or code.
    #[serde(default)]
    measure: Option<Template>,
    /// The least distance or similarity of a match. Without it that is 0.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    min: Option<Setting<f64>>,
    /// The greatest distance or similarity of a match. Without it that is 5 for a distance, and 1 for a similarity.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    max: Option<Setting<f64>>,
    /// Take capital and small letters for different ones. Codes of sound never do.
    #[serde(default)]
    mind_case: bool,
    /// Give all texts from `min` to `max` with this between them, in place of the closest.
    #[serde(default)]
    all_separated_by: Option<Template>,
    /// Further fields of the lookup row to add.
    #[serde(default)]
    fields: Vec<Further>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Further {
    /// The field of the row that was found.
    #[schemars(extend("format" = "field:lookup"))]
    field: String,
    /// Its name in the output, if that is to be another.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    rename: Option<String>,
}

impl Step for FuzzyMatch {
    const TYPE: &'static str = "fuzzy-match";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["FuzzyMatch"];
    const HARMLESS: Harmless =
        &[("lookup/value", "it counts only with `closervalue`"), ("separator", "it counts only without `closervalue`")];
    const INPUTS: &'static [&'static str] = &["lookup"];

    fn examples() -> Vec<Example> {
        let example = |about: &str, options: &str, rows: &str| {
            Example::new(about, &format!("field = \"typed\"\nlookup-field = \"city\"\nname = \"meant\"\n{options}"))
                .given("typed\nBergin\nNice")
                .given_to("lookup", "city\nBerlin\nBergen\nOslo")
                .gives(rows)
        };
        let pairs = "algorithm = \"pair-similarity\"\nmin = 0.5\nmeasure = \"alike\"";
        vec![
            example(
                "Find the cities that are one edit away.",
                "max = 1\nall-separated-by = \"/\"",
                "typed|meant\nBergin|Berlin/Bergen\nNice|",
            ),
            example(
                "Find a city that sounds the same.",
                "algorithm = \"soundex\"",
                "typed|meant\nBergin|Bergen\nNice|",
            ),
            example(
                "Find the city that shares most pairs of letters.",
                pairs,
                "typed|meant|alike\nBergin|Berlin|0.6\nNice||",
            ),
        ]
    }

    fn from_kettle(step: &Element, wiring: &mut Wiring) -> Result<Self> {
        wiring.input("lookup", step.text("from"));
        let algorithm = step.choice("algorithm", Algorithm::KETTLE)?.unwrap_or_default();
        let (kind, closest) = (algorithm.measure_type(), step.flag("closervalue"));
        let lists_all = !closest && kind != Type::String;
        // Kettle has no bounds for codes, and passes over a bound with a fraction for distances.
        let bound = |path| {
            let has_fraction = |bound: &Setting<f64>| matches!(bound, Setting::Value(bound) if bound.fract() != 0.0);
            step.setting(path).filter(|bound| kind == Type::Number || kind == Type::Integer && !has_fraction(bound))
        };
        let further =
            |value: &Element| Ok(Further { field: value.required("name")?, rename: value.optional("rename") });
        Ok(Self {
            field: step.required("mainstreamfield")?,
            lookup_field: step.required("lookupfield")?,
            algorithm,
            name: step.required("outputmatchfield")?,
            measure: step.optional("outputvaluefield").filter(|_| closest),
            min: bound("minimalValue"),
            max: bound("maximalValue"),
            mind_case: kind == Type::Integer && step.flag("caseSensitive"),
            all_separated_by: lists_all.then(|| step.optional("separator").unwrap_or_default()),
            fields: if lists_all { Vec::new() } else { step.each("lookup/value", further)? },
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let kind = self.algorithm.measure_type();
        if kind == Type::String && (self.min.is_some() || self.max.is_some() || self.all_separated_by.is_some()) {
            return Err(
                Error::new("`min`, `max` and `all-separated-by` need a distance or a similarity").with_key("algorithm")
            );
        }
        if self.all_separated_by.is_some() && (self.measure.is_some() || !self.fields.is_empty()) {
            return Err(Error::new("`measure` and `fields` need a single match").with_key("all-separated-by"));
        }
        let mut as_text = |input: usize, name: &Template| -> Result<_> {
            let Column { index, field } = planner.read_from(input, &planner.text(name)?)?;
            Ok((index, Conversion::new(&field, Type::String)?))
        };
        let (sought, known) = Error::both(as_text(MAIN, &self.field), as_text(LOOKUP, &self.lookup_field))?;
        let mut layout = planner.carried();
        let found = layout.make(Field::new(planner.text(&self.name)?, Type::String));
        let measure =
            self.measure.map(|name| planner.text(&name)).transpose()?.map(|name| layout.make(Field::new(name, kind)));
        let fields = planner.each(&self.fields, |planner, Further { field, rename }| {
            let Column { index, field: own } = planner.read_from(LOOKUP, field)?;
            Ok((index, own.kind, layout.make(own.renamed(rename.as_ref().unwrap_or(field)))))
        })?;
        let bound =
            |key, bound: Option<Setting<f64>>, absent| bound.map_or(Ok(absent), |bound| planner.value(key, &bound));
        let search = Search {
            algorithm: self.algorithm,
            bounds: bound("min", self.min, 0.0)?
                ..=bound("max", self.max, if kind == Type::Integer { 5.0 } else { 1.0 })?,
            mind_case: self.mind_case,
            separator: self.all_separated_by.map(|separator| planner.text(&separator)).transpose()?,
            sought,
            known,
            found,
            measure,
            fields,
        };
        Ok(Plan::row_wise(layout, |start| Candidates::read(search, &start.host)))
    }
}
