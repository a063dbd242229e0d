//! One rule of the validator as its user writes it, and the tests that it stands for.

use std::cmp::Ordering;

use samovar_expr::Pattern;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Field, Format, Planner, Report, Result, Setting, Step, Template, Type};
use samovar_toolkit::values::{Comparison, Parser, Rules, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Validator;
use super::check::{Allowed, Check, Test};

/// What the values of one field must be like. Null and an empty text break only `required` and `check-type`.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Rule {
    /// The field to check.
    #[schemars(extend("format" = "field"))]
    field: String,
    #[serde(flatten)]
    demands: Demands,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct Demands {
    /// There must be a value.
    required: bool,
    /// There must be none.
    must_be_null: bool,
    /// The field must be of the given `type`.
    check_type: bool,
    /// The least count of characters in the value's text.
    min_length: Option<Setting<i32>>,
    /// The greatest count of characters.
    max_length: Option<Setting<i32>>,
    /// The least value.
    min: Option<Template>,
    /// The greatest value.
    max: Option<Template>,
    /// The allowed values.
    one_of: Vec<Template>,
    /// The field of the lookup rows that has the allowed values.
    #[schemars(extend("format" = "field:lookup"))]
    one_of_field: Option<String>,
    /// The input that has that field, if it is not `lookup`.
    one_of_input: Option<String>,
    /// The value must be a number, or a text of only the digits 0 to 9.
    digits_only: bool,
    /// What the text must start with.
    starts_with: Option<Template>,
    /// What it must end with.
    ends_with: Option<Template>,
    /// What it must not start with.
    not_starts_with: Option<Template>,
    /// What it must not end with.
    not_ends_with: Option<Template>,
    /// A regular expression, with Java's syntax, that the whole text must match.
    matches: Option<Template>,
    /// One that it must not match.
    not_matches: Option<Template>,
    /// The type in which `min`, `max` and `one-of` are written, if they are not in the field's type and format. They
    /// are still compared in the field's type, so those of a String field are compared as text.
    #[serde(rename = "type")]
    kind: Option<Type>,
    /// The mask in which they are written.
    #[schemars(extend("format" = "mask"))]
    mask: Option<String>,
    /// Their decimal symbol.
    decimal: Option<String>,
    /// Their grouping symbol.
    grouping: Option<String>,
    /// The code of the error row. Without it, that is Kettle's code for the fault, from `KVD001` to `KVD015`.
    code: Option<Template>,
    /// The message of the error row. Without it, that says what is wrong.
    message: Option<Template>,
}

impl Rule {
    /// `input_of` gives the key of the input that a step is to feed.
    pub fn from_kettle(rule: &Element, input_of: &mut impl FnMut(String) -> Result<&'static str>) -> Result<Self> {
        let is_sourced = rule.flag("is_sourcing_values");
        let input = is_sourced.then(|| input_of(rule.required("sourcing_step")?)).transpose()?;
        let listed = rule.all("allowed_value/value").filter(|_| !is_sourced);
        let length = |tag| rule.setting(tag).filter(|length| !matches!(length, Setting::Value(..0)));
        let kind = rule.field_type("data_type")?;
        let demands = Demands {
            required: !rule.flag("null_allowed"),
            must_be_null: rule.flag("only_null_allowed"),
            check_type: rule.flag("data_type_verified") && kind.is_some(),
            min_length: length("min_length"),
            max_length: length("max_length"),
            min: rule.optional("min_value"),
            max: rule.optional("max_value"),
            one_of: listed.map(|value| value.text.as_str().into()).collect(),
            one_of_field: is_sourced.then(|| rule.required("sourcing_field")).transpose()?,
            one_of_input: input.filter(|key| *key != Validator::INPUTS[0]).map(str::to_owned),
            digits_only: rule.flag("only_numeric_allowed"),
            starts_with: rule.optional("start_string"),
            ends_with: rule.optional("end_string"),
            not_starts_with: rule.optional("start_string_not_allowed"),
            not_ends_with: rule.optional("end_string_not_allowed"),
            matches: rule.optional("regular_expression"),
            not_matches: rule.optional("regular_expression_not_allowed"),
            kind,
            mask: rule.optional("conversion_mask"),
            decimal: rule.optional("decimal_symbol"),
            grouping: rule.optional("grouping_symbol"),
            code: rule.optional("error_code"),
            message: rule.optional("error_description"),
        };
        Ok(Self { field: rule.required("name")?, demands })
    }

    pub fn plan(&self, planner: &mut Planner, separator: Option<String>) -> Result<Check> {
        let (column, demands) = (planner.read(&self.field)?, &self.demands);
        let field = &column.field;
        let mut tests = demands.of_presence(field)?;
        tests.extend(demands.of_length(planner)?);
        tests.extend(demands.of_value(planner, field)?);
        tests.extend(demands.of_text(planner, field)?);
        let (code, description) = (given(planner, &demands.code)?, given(planner, &demands.message)?);
        let tests = tests.into_iter().map(|(number, fault, test)| {
            let mut error = Error::new(description.as_ref().unwrap_or(&fault)).with_field(&field.name);
            let code = code.clone().unwrap_or_else(|| format!("KVD{number:03}"));
            error.report = Some(Report { code, description: description.clone(), separator: separator.clone() });
            (test, error)
        });
        Check::new(&column, tests.collect())
    }
}

/// The text of an option, unless it is empty once its variables are filled in.
fn given(planner: &Planner, option: &Option<Template>) -> Result<Option<String>> {
    Ok(option.as_ref().map(|text| planner.text(text)).transpose()?.filter(|text| !text.is_empty()))
}

/// Each with the number of Kettle's code, and with what is wrong if it fails.
type Tests = Vec<(u8, String, Test)>;

impl Demands {
    fn of_presence(&self, field: &Field) -> Result<Tests> {
        let mut tests = Tests::new();
        tests.extend(self.required.then(|| (1, "a value is required".into(), Test::Filled)));
        tests.extend(self.must_be_null.then(|| (15, "no value is allowed".into(), Test::Empty)));
        if self.check_type {
            let kind = self.kind.ok_or_else(|| Error::new("`check-type` needs a `type`"))?;
            let fault = format!("the type is {}, and must be {kind}", field.kind);
            tests.extend((kind != field.kind).then_some((4, fault, Test::Fails)));
        }
        Ok(tests)
    }

    fn of_length(&self, planner: &Planner) -> Result<Tests> {
        let mut tests = Tests::new();
        let limits = [
            ("min-length", &self.min_length, 3, "shorter", Ordering::Less),
            ("max-length", &self.max_length, 2, "longer", Ordering::Greater),
        ];
        for (key, limit, code, word, wrong) in limits {
            let limit = limit.as_ref().map(|limit| planner.value(key, limit)).transpose()?;
            if let Some(limit) = limit.and_then(|limit| usize::try_from(limit).ok()) {
                let length = |text: &str| if text.is_ascii() { text.len() } else { text.encode_utf16().count() };
                let test = Test::of_text(move |text| length(text).cmp(&limit) != wrong);
                tests.push((code, format!("the text is {word} than {limit} characters"), test));
            }
        }
        Ok(tests)
    }

    fn of_value(&self, planner: &mut Planner, field: &Field) -> Result<Tests> {
        let (written, mut tests) = (self.written(field), Tests::new());
        let column = |texts: &[String]| -> Result<_> {
            let parser = Parser::new(&written, Rules::Kettle)?;
            let values = texts.iter().map(|text| parser.value(text)).collect::<Result<Vec<_>>>()?;
            Ok(Value::column(written.kind, values))
        };
        for (limit, code, word, wrong) in
            [(&self.min, 5, "less", Ordering::Less), (&self.max, 6, "more", Ordering::Greater)]
        {
            if let Some(limit) = given(planner, limit)? {
                let fault = format!("the value is {word} than {limit}");
                tests.push((code, fault, Test::bound(Comparison::new(field, &written)?, &column(&[limit])?, wrong)?));
            }
        }
        let allowed = match &self.one_of_field {
            Some(_) if !self.one_of.is_empty() => {
                return Err(Error::new("there is both a `one-of` and a `one-of-field`"));
            }
            Some(name) => {
                let input = self.lookup_input(planner)?;
                let source = planner.read_from(input, name)?;
                Allowed::new(Comparison::new(field, &source.field)?, Some((input, source.index)))
            }
            None if self.one_of.is_empty() => return Ok(tests),
            None => {
                let texts = self.one_of.iter().map(|text| planner.text(text)).collect::<Result<Vec<_>>>()?;
                let mut allowed = Allowed::new(Comparison::new(field, &written)?, None);
                allowed.add(&column(&texts)?)?;
                allowed
            }
        };
        tests.push((7, "the value is not among the allowed ones".into(), Test::OneOf(allowed.into())));
        Ok(tests)
    }

    /// The field as which the rule's own values are read.
    fn written(&self, field: &Field) -> Field {
        let own = if self.kind.is_some() { Format::default() } else { field.format.clone() };
        let format = Format {
            mask: self.mask.clone().or(own.mask.clone()),
            decimal: self.decimal.clone().or(own.decimal.clone()),
            grouping: self.grouping.clone().or(own.grouping.clone()),
            ..own
        };
        Field::new(&field.name, self.kind.unwrap_or(field.kind)).with_format(format)
    }

    fn lookup_input(&self, planner: &Planner) -> Result<usize> {
        let keys = Validator::INPUTS;
        let key = self.one_of_input.as_deref().unwrap_or(keys[0]);
        let unknown = || Error::new("there is no such input").with_value(key).suggesting(key, "inputs", keys.to_vec());
        let input = 1 + keys.iter().position(|known| *known == key).ok_or_else(unknown)?;
        if planner.inputs().get(input).is_none_or(|input| input.steps.is_empty()) {
            let error = Error::new(format!("no step feeds the input `{key}`, which is to have the allowed values"));
            return Err(error.with_help(format!("name one: `{key} = \"...\"`")));
        }
        Ok(input)
    }

    fn of_text(&self, planner: &Planner, field: &Field) -> Result<Tests> {
        let mut tests = Tests::new();
        if self.digits_only && !field.kind.is_numeric() {
            let test = Test::of_text(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
            tests.push((8, "the text is not only digits".into(), test));
        }
        let ends = [
            (&self.starts_with, 9, "does not start", true, true),
            (&self.ends_with, 10, "does not end", false, true),
            (&self.not_starts_with, 11, "starts", true, false),
            (&self.not_ends_with, 12, "ends", false, false),
        ];
        for (part, code, verb, at_start, is_wanted) in ends {
            if let Some(part) = given(planner, part)? {
                let fault = format!("the text {verb} with {part:?}");
                let has = move |text: &str| if at_start { text.starts_with(&part) } else { text.ends_with(&part) };
                tests.push((code, fault, Test::of_text(move |text| has(text) == is_wanted)));
            }
        }
        let patterns = [(&self.matches, 13, "does not match", true), (&self.not_matches, 14, "matches", false)];
        for (source, code, verb, is_wanted) in patterns {
            if let Some(source) = given(planner, source)? {
                let pattern = Pattern::whole(&source)?;
                let test = Test::Text(Box::new(move |text| Ok(pattern.is_match(text)? == is_wanted)));
                tests.push((code, format!("the text {verb} `{source}`"), test));
            }
        }
        Ok(tests)
    }
}
