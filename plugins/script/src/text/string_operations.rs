//! The String operations step.

use samovar_expr::{Formulas, quote};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, Plan, Planner, Result, Setting, Step, Template, Trim};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rewrite::{self, Rewrite, Subject};

/// Trims, pads and cleans texts, and changes their letter case.
///
/// The operations of a field run in the order in which they are listed here. Null stays null, and a text that is empty,
/// or is trimmed to nothing, stays empty.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StringOperations {
    /// The fields, in order. Each sees the results of those before it.
    fields: Vec<Operations>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Operations {
    #[serde(flatten)]
    subject: Subject,
    /// The sides from which spaces, tabs and line breaks are taken off.
    #[serde(default)]
    trim: Trim,
    /// The letter case to change to.
    #[serde(default)]
    case: Option<Case>,
    /// The side on which to fill the text up to `pad-length` characters. It is never cut.
    #[serde(default)]
    pad: Option<Side>,
    /// The count of characters to fill up to.
    #[serde(default)]
    pad_length: Setting<u32>,
    /// The text to fill with, if it is not a space.
    #[serde(default)]
    pad_with: Option<Template>,
    /// Start each word with a capital, and make the other letters small.
    #[serde(default)]
    init_cap: bool,
    /// The markup to write the text for, or to read it from.
    #[serde(default)]
    escape: Option<Escape>,
    /// What becomes of digits.
    #[serde(default)]
    digits: Option<Digits>,
    /// Characters to remove wherever they stand, such as `"\r\n"`.
    #[serde(default)]
    remove: String,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Case {
    Lower,
    Upper,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Side {
    Left,
    Right,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Escape {
    /// Write XML's five entities, and numbers beyond ASCII.
    Xml,
    /// Write the entities of HTML 4, or else numbers.
    Html,
    /// Double each `'`.
    Sql,
    /// Wrap the text in a CDATA section.
    Cdata,
    /// Resolve XML's entities and numbers.
    FromXml,
    /// Resolve HTML's entities and numbers.
    FromHtml,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Digits {
    /// Keep only them.
    Only,
    /// Keep all else.
    Remove,
}

impl Step for StringOperations {
    const TYPE: &'static str = "string-operations";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["StringOperations"];
    const HARMLESS: Harmless = &[("fields/field/pad_char", "it counts only with padding")];

    fn examples() -> Vec<Example> {
        let config = r#"
            fields = [
              { field = "name", trim = "both", init-cap = true },
              { field = "phone", digits = "only" },
              { field = "id", into = "key", case = "upper", pad = "left", pad-length = 5, pad-with = "0" },
            ]"#;
        vec![
            Example::new("Tidy a name and a phone number, and make a key.", config)
                .given("id|name|phone\n7b| ada LOVELACE|(55) 12-34")
                .gives("id|name|phone|key\n7b|Ada Lovelace|551234|0007B"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self { fields: rewrite::in_turn(step.each("fields/field", Operations::from_kettle)?) })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        rewrite::plan(planner, "fields", &self.fields)
    }
}

/// Kettle takes a code that it does not know for `none`.
fn known<T: Clone>(rule: &Element, tag: &str, codes: &[(&str, T)]) -> Option<T> {
    rule.choice(tag, codes).ok().flatten()
}

impl Operations {
    fn from_kettle(rule: &Element) -> Result<Self> {
        let escapes = [
            ("escapexml", Escape::Xml),
            ("escapehtml", Escape::Html),
            ("escapesql", Escape::Sql),
            ("cdata", Escape::Cdata),
            ("unescapexml", Escape::FromXml),
            ("unescapehtml", Escape::FromHtml),
        ];
        let removed = [("cr", "\r"), ("lf", "\n"), ("crlf", "\r\n"), ("tab", "\t"), ("espace", " ")];
        let pad = known(rule, "padding_type", &[("left", Side::Left), ("right", Side::Right)]);
        Ok(Self {
            subject: Subject::from_kettle(rule, Some(100))?,
            trim: rule.trim("trim_type"),
            case: known(rule, "lower_upper", &[("lower", Case::Lower), ("upper", Case::Upper)]),
            pad,
            pad_length: pad.and(rule.setting("pad_len")).unwrap_or_default(),
            pad_with: pad.map(|_| rule.optional("pad_char").unwrap_or_default()),
            init_cap: rule.flag("init_cap"),
            escape: known(rule, "mask_xml", &escapes),
            digits: known(rule, "digits", &[("digits_only", Digits::Only), ("remove_digits", Digits::Remove)]),
            remove: known(rule, "remove_special_characters", &removed).unwrap_or_default().to_owned(),
        })
    }

    fn padded(&self, text: String, planner: &Planner) -> Result<String> {
        let Some((side, width)) = self.pad.zip(self.width(planner)?) else { return Ok(text) };
        let fill = self.pad_with.as_ref().map_or_else(|| Ok(" ".to_owned()), |fill| planner.text(fill))?;
        let (is_long, fill) = (fill.chars().count() > 1, quote(&fill));
        Ok(match side {
            // A fill of several characters ends whole where the text starts.
            Side::Left if is_long => format!("({fill}.repeat({width}).right({width} - {text}.len()) + {text})"),
            Side::Left => format!("{text}.pad_start({width}, {fill})"),
            Side::Right => format!("{text}.pad_end({width}, {fill})"),
        })
    }
}

impl Rewrite for Operations {
    fn subject(&self) -> &Subject {
        &self.subject
    }

    fn lower(&self, text: &str, formulas: &mut Formulas) -> Result<String> {
        let trim = match self.trim {
            Trim::None => "",
            Trim::Left => ".trim_start()",
            Trim::Right => ".trim_end()",
            Trim::Both => ".trim()",
        };
        let case = self.case.map_or("", |case| match case {
            Case::Lower => ".lower()",
            Case::Upper => ".upper()",
        });
        let init_cap = if self.init_cap { ".init_cap()" } else { "" };
        let escape = self.escape.map_or("", |escape| match escape {
            Escape::Xml => ".escape_xml()",
            Escape::Html => ".escape_html()",
            Escape::Sql => ".escape_sql()",
            Escape::Cdata => ".cdata()",
            Escape::FromXml => ".unescape_xml()",
            Escape::FromHtml => ".unescape_html()",
        });
        let digits = self.digits.map_or("", |digits| match digits {
            Digits::Only => ".only_digits()",
            Digits::Remove => ".remove_digits()",
        });
        let mut source = self.padded(format!("{text}{trim}{case}"), formulas.planner())? + init_cap + escape + digits;
        if !self.remove.is_empty() {
            source = format!("{source}.remove_chars({})", quote(&self.remove));
        }
        let fills_empty_text = self.pad.is_some() || self.escape == Some(Escape::Cdata);
        Ok(if fills_empty_text {
            format!("if {text}{trim}.is_empty() {{ {text}{trim} }} else {{ {source} }}")
        } else {
            source
        })
    }

    fn width(&self, planner: &Planner) -> Result<Option<u32>> {
        let width = self.pad.map(|_| planner.value("pad-length", &self.pad_length)).transpose()?;
        Ok(width.filter(|width| *width > 0))
    }
}
