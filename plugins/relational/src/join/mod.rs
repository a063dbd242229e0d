//! Join.

mod matching;

use matching::{Expanding, Matcher, RightField};
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Batch, Category, Column, Error, Example, MAIN, Output, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::key::read_all;
use crate::table::{Holding, KeyPairs};

const RIGHT: usize = 1;

/// Joins each row with every row of the `right` input that has the same key. Neither input needs to be sorted.
///
/// Rows keep their order, and the matches of a row keep theirs. Right rows without a match come last, if they are kept.
/// The `right` input is read to its end first, so make it the smaller one. Those of its rows that do not fit the memory
/// budget are read from a temporary file.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct HashJoin {
    /// The fields that must be equal. Text minds case.
    keys: Vec<JoinKey>,
    /// Which rows are kept.
    #[serde(default)]
    join: Join,
    /// The fields of the right rows to add. Without it all are, but for keys that have the same name and type on both
    /// sides: those make one field.
    #[serde(default)]
    fields: Option<Vec<Added>>,
    /// Reject a row that has several matches, in place of repeating it. An inner or left join then runs on all cores.
    #[serde(default)]
    at_most_one: bool,
    /// Let a null or empty key match another. Without it such a key matches nothing.
    #[serde(default)]
    match_nulls: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct JoinKey {
    /// The field of the incoming rows. It is converted to the right field's type, but a fraction finds no Integer.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The field of the right rows, if its name is another.
    #[serde(default)]
    #[schemars(extend("format" = "field:right", "x-everyday" = true))]
    right_field: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Added {
    /// The field of the right rows.
    #[schemars(extend("format" = "field:right"))]
    field: String,
    /// The name of the new field, if it is to be another.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    rename: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Join {
    /// The pairs that match.
    #[default]
    Inner,
    /// The pairs, and incoming rows without a match.
    Left,
    /// The pairs, and right rows without a match.
    Right,
    /// The pairs, and rows of either side without a match.
    Full,
    /// Each incoming row that has a match, once and with no new fields.
    Semi,
    /// Each incoming row that has no match, with no new fields.
    Anti,
}

impl Step for HashJoin {
    const TYPE: &'static str = "join";
    const CATEGORY: Category = Category::Lookup;
    const INPUTS: &'static [&'static str] = &["right"];

    fn examples() -> Vec<Example> {
        let example = |about: &str, join: &str, rows: &str| {
            Example::new(about, &format!("keys = [{{ field = \"item\" }}]\njoin = \"{join}\""))
                .given("order|item\nA-1|fig\nA-2|plum")
                .given_to("right", "item|grower\npear|Ito\nfig|Diaz\nfig|Berg")
                .gives(rows)
        };
        vec![
            example(
                "Find every grower of each order.",
                "left",
                "order|item|grower\nA-1|fig|Diaz\nA-1|fig|Berg\nA-2|plum|",
            ),
            example(
                "Keep the growers of what nobody ordered.",
                "right",
                "order|item|grower\nA-1|fig|Diaz\nA-1|fig|Berg\n|pear|Ito",
            ),
            example("Find the orders that no grower can fill.", "anti", "order|item\nA-2|plum"),
        ]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        if self.keys.is_empty() {
            return Err(Error::new("a join needs a key").with_key("keys").with_help("`join-rows` gives every pair"));
        }
        let keys = KeyPairs::plan(planner, RIGHT, self.keys.iter().map(|key| (&key.field, &key.right_field)));
        let (mut keys, added) = Error::both(keys, self.added(planner))?;
        keys.nulls_match = self.match_nulls;
        let only_filters = matches!(self.join, Join::Semi | Join::Anti);
        let holding = match self.join {
            Join::Right | Join::Full => Holding::AllAndUnsought,
            _ if only_filters && !self.at_most_one => Holding::LastOfKey,
            _ => Holding::All,
        };
        // A row-wise step gives all that a batch leads to at once, which only these can bound.
        let is_row_wise = only_filters || self.at_most_one && holding == Holding::All;
        let mut layout = if is_row_wise { planner.carried() } else { planner.held(MAIN) };

        let pairs = keys.sought.iter().map(|sought| &sought.column).zip(&keys.known.columns);
        let shared: Vec<_> = pairs
            .filter(|(left, right)| left.field.is_named(&right.field.name) && left.field.kind == right.field.kind)
            .collect();
        let added = added.unwrap_or_else(|| {
            let is_added = |column: &Column| shared.iter().all(|(_, key)| key.index != column.index);
            if only_filters { Vec::new() } else { read_all(planner, RIGHT).into_iter().filter(is_added).collect() }
        });
        let mut fields: Vec<_> =
            added.into_iter().map(|column| RightField { output: layout.make(column.field.clone()), column }).collect();
        if holding == Holding::AllAndUnsought {
            fields
                .extend(shared.iter().map(|(left, right)| RightField { output: left.index, column: (*right).clone() }));
        }

        let left = planner.fields().iter().map(|field| field.kind).collect();
        let mut matcher = Matcher { keys, join: self.join, at_most_one: self.at_most_one, left, fields };
        Ok(if is_row_wise {
            Plan::row_wise(layout, move |start| {
                let table = matcher.start(holding, &start).read(RIGHT)?;
                Ok(move |batch: &Batch, out: &mut Output| matcher.filter_and_add(&table, batch, out))
            })
        } else {
            let spread = if holding == Holding::All { Spread::Main { input: MAIN } } else { Spread::ByKind };
            Plan::merging(layout, move |start| Ok(Expanding::new(matcher.start(holding, &start), matcher)))
                .spreading(spread)
        })
    }
}

impl HashJoin {
    /// The listed fields, under their new names.
    fn added(&self, planner: &mut Planner) -> Result<Option<Vec<Column>>> {
        let Some(fields) = &self.fields else { return Ok(None) };
        if matches!(self.join, Join::Semi | Join::Anti) && !fields.is_empty() {
            return Err(Error::new("a semi or anti join adds no fields").with_key("fields"));
        }
        let read = |planner: &mut Planner, added: &Added| {
            let mut column = planner.read_from(RIGHT, &added.field)?;
            column.field.name = added.rename.clone().unwrap_or(column.field.name);
            Ok(column)
        };
        planner.each(fields, read).map(Some)
    }
}
