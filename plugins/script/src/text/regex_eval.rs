//! The Regex evaluation step. A value is matched once for all groups, whose texts point into its memory.

use std::sync::Arc;

use samovar_expr::Pattern;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, BooleanArray};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Layout, MAIN, Output, Plan, Planner, Result, RowWise, Rows, Step, Template,
    Type,
};
use samovar_toolkit::columns::Pieces;
use samovar_toolkit::declared::DeclaredPart;
use samovar_toolkit::values::{Conversion, Conversions, Parser};
use samovar_toolkit::writing::{Cells, Formatting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Matches a whole value against a regular expression, and appends whether it matches and what its groups hold.
///
/// Null and an empty text never match. A group is null if there is no match, or if it is empty or only spaces.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct RegexEval {
    /// The field to match. One that is no String is written under its mask.
    #[schemars(extend("format" = "field"))]
    field: String,
    /// The regular expression, with Java's syntax and meaning. Flags go in front: `(?i)` ignores letter case, `(?s)` lets
    /// `.` match a line break, and `(?x)` allows spaces and comments.
    #[schemars(extend("format" = "text"))]
    pattern: String,
    /// Fill in the variables in `pattern`.
    #[serde(default)]
    variables: bool,
    /// The name of a new Boolean field that says whether the value matches.
    #[serde(default)]
    into: Option<Template>,
    /// A new field for each group, in the order of their `(`. One with an empty name is left out.
    #[serde(default)]
    groups: Vec<DeclaredPart>,
    /// Let a new field take the place of an incoming one of its name. If both have the same type, the old value stays
    /// where the group has no match.
    #[serde(default)]
    replace: bool,
    /// How strictly text is converted to another type.
    #[serde(default)]
    #[schemars(extend("x-everyday" = false))]
    conversions: Conversions,
}

impl Step for RegexEval {
    const TYPE: &'static str = "regex-eval";
    const CATEGORY: Category = Category::Scripting;
    const KETTLE: &'static [&'static str] = &["RegexEval"];
    const HARMLESS: Harmless = &[("fields", "it counts only with `allowcapturegroups`")];

    fn examples() -> Vec<Example> {
        let config = r#"
            field = "part"
            pattern = '([A-Z]+)-(\d+)'
            into = "known"
            groups = ["series", { name = "number", type = "integer" }]"#;
        vec![
            Example::new("Take a part number apart.", config)
                .given("part\nAB-012\nsee AB-1")
                .gives("part|known|series|number\nAB-012|Y|AB|12\nsee AB-1|N||"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let flags = [
            ("caseinsensitive", 'i'),
            ("comment", 'x'),
            ("dotall", 's'),
            ("multiline", 'm'),
            ("unicode", 'u'),
            ("unix", 'd'),
        ];
        let flags: String = flags.iter().filter(|(tag, _)| step.flag(tag)).map(|(_, flag)| flag).collect();
        let script = step.text("script").unwrap_or_default();
        // Canonical equivalence concerns only the accented letters of a pattern.
        if !script.is_ascii() {
            step.refuse(&["canoneq"])?;
        }
        step.pass_over("canoneq");
        let group = |group: &Element| match group.text("name") {
            Some(_) => DeclaredPart::from_kettle(group),
            None => Ok(DeclaredPart { field: Default::default(), null_if: None, if_null: None }),
        };
        let groups = if step.flag("allowcapturegroups") { step.each("fields/field", group)? } else { Vec::new() };
        Ok(Self {
            field: step.required("matcher")?,
            pattern: if flags.is_empty() { script.to_owned() } else { format!("(?{flags}){script}") },
            variables: step.flag("usevar"),
            into: step.optional("resultfieldname"),
            conversions: Conversions::of_kettle_step(groups.iter().map(|group| group.field.kind)),
            groups,
            replace: step.flag("replacefields"),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let source = planner.read(&self.field).map_err(|error| error.with_key("field"));
        let (source, pattern) = Error::both(source, self.pattern(planner).map_err(|error| error.with_key("pattern")))?;
        let mut layout = planner.carried();
        let name = self.into.as_ref().map(|name| planner.text(name)).transpose()?;
        let verdict = name.map(|name| self.place(&mut layout, Field::new(name, Type::Boolean)));
        let named = self.groups.iter().zip(1..).filter(|(group, _)| !group.field.name.is_empty());
        let groups = planner.each(named, |planner, (declared, number)| {
            let field = declared.field.field();
            let parser = Parser::new(&field, self.conversions.rules())
                .map_err(|error| error.with_key(format!("groups[{}]", number - 1)))?;
            let old = planner.fields().position(&field.name);
            let old = old.filter(|old| self.replace && planner.fields()[*old].kind == field.kind);
            let old = old.map(|old| Cells::new(planner.read_at(MAIN, old).index, &field, Formatting::Exact));
            let (old, output) = (old.transpose()?, self.place(&mut layout, field));
            Ok(Group { number, declared: declared.clone(), parser, old, output })
        })?;
        if verdict.is_none() && groups.is_empty() {
            return Err(Error::new("the step makes no field").with_help("give it an `into` or `groups`"));
        }
        let text = Conversion::new(&source.field, Type::String)?;
        let matcher = Matcher { source: source.index, name: source.field.name, text, pattern, verdict, groups };
        Ok(Plan::row_wise(layout, |_| Ok(matcher)))
    }
}

impl RegexEval {
    fn pattern(&self, planner: &Planner) -> Result<Pattern> {
        let source = if self.variables { planner.text(&self.pattern.as_str().into())? } else { self.pattern.clone() };
        let pattern = Pattern::whole(&source)?;
        let (found, listed) = (pattern.group_count() - 1, self.groups.len());
        if listed > 0 && listed != found {
            let error = Error::new(format!("the count of groups is {found}, and that of their fields {listed}"));
            return Err(error.with_value(source).with_help("write `(?:...)` for a group that needs no field"));
        }
        Ok(pattern)
    }

    fn place(&self, layout: &mut Layout, field: Field) -> usize {
        match layout.position(&field.name).filter(|_| self.replace) {
            Some(index) => layout.replace(index, field.renamed(&layout[index].field.name)),
            None => layout.make(field),
        }
    }
}

struct Group {
    number: usize,
    declared: DeclaredPart,
    parser: Parser,
    /// The field that it replaces, as text that `parser` reads.
    old: Option<Cells>,
    output: usize,
}

struct Matcher {
    source: usize,
    name: String,
    text: Conversion,
    pattern: Pattern,
    verdict: Option<usize>,
    groups: Vec<Group>,
}

impl RowWise for Matcher {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let texts = self.text.column(batch.column(self.source)?, &mut out.rejects);
        let texts = texts.as_string_view();
        let text_at = |row| texts.is_valid(row).then(|| texts.value(row)).filter(|text| !text.is_empty());
        let old = self.groups.iter().map(|group| group.old.as_ref().map(|old| old.text(batch, &mut out.rejects)));
        let old = old.map(Option::transpose).collect::<Result<Vec<_>>>()?;
        let mut spans = vec![Vec::with_capacity(batch.len); self.groups.len()];
        let (mut verdicts, mut found) = (BooleanBufferBuilder::new(batch.len), Vec::new());
        for row in 0..batch.len {
            let matches = text_at(row).is_some_and(|text| {
                let matches = if self.groups.is_empty() {
                    self.pattern.is_match(text)
                } else {
                    self.pattern.capture(text, 0, &mut found)
                };
                matches.map_err(|error| out.reject(row, error.with_field(&self.name))).unwrap_or(false)
            });
            verdicts.append(matches);
            for (group, spans) in self.groups.iter().zip(&mut spans) {
                let span = found.get(group.number).filter(|_| matches).cloned().flatten();
                spans.push(span.map(|span| span.start as u32..span.end as u32));
            }
        }

        let mut rows = Rows::same();
        if let Some(index) = self.verdict {
            rows.set(index, Arc::new(BooleanArray::new(verdicts.finish(), None)));
        }
        for ((group, spans), old) in self.groups.iter().zip(spans).zip(&old) {
            let mut parts = Pieces::new(texts);
            for (row, span) in spans.into_iter().enumerate() {
                match span {
                    Some(span) => parts.push(row, span.start as usize..span.end as usize),
                    None => parts.push_other(old.as_ref().filter(|old| old.is_valid(row)).map(|old| old.value(row))),
                }
            }
            let parts = parts.into_builder().finish_empty_as_null();
            let mut values = group.declared.values(parts.clone(), &group.parser, &mut out.rejects);
            if group.declared.if_null.is_some() {
                // `if-null` is for a value that was matched against the pattern, and null is not.
                let untried =
                    BooleanBuffer::collect_bool(batch.len, |row| parts.is_null(row) && text_at(row).is_none());
                values = arrow_select::nullif::nullif(&values, &BooleanArray::new(untried, None))?;
            }
            rows.set(group.output, values);
        }
        out.emit(rows);
        Ok(())
    }
}
