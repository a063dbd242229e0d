//! Kettle's Get data from XML.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Result, Template};
use samovar_reading::{AddedField, Conversions, Files, InputField, Taking};
use samovar_toolkit::encoding::EncodingCheck;

use super::{PathField, XmlInput};

/// `prunePath` is passed over: it only saves memory, and what must be held is worked out from the paths.
pub fn read(step: &Element) -> Result<XmlInput> {
    step.refuse(&["validating"])?;
    let field: Option<String> = step.flag("IsInFields").then(|| step.required("XmlField")).transpose()?;
    let names_files = step.flag("IsAFile") || step.flag("readurl");
    let mut files = Files {
        pass_fields: field.is_some() && names_files,
        require_files: field.is_none() && !step.flag("doNotFailIfNoFile"),
        add: AddedField::from_kettle(step),
        add_to_result: step.flag("addresultfile"),
        ..Files::from_kettle(step, field.clone())
    };
    let text_field = files.path_field.take_if(|_| !names_files);
    let rows: String = step.required("loopxpath")?;
    Ok(XmlInput {
        files,
        text_field,
        rows: Template(rows),
        fields: step.each("fields/field", |field| path_field(field, step.flag("usetoken")))?,
        strict_namespaces: !step.flag("namespaceaware"),
        ignore_comments: step.flag("ignorecomments"),
        encoding: step.optional("encoding"),
        encoding_check: EncodingCheck::from_kettle(step),
        conversions: Conversions::Kettle,
        taking: Taking::from_kettle(step)?,
        ..XmlInput::default()
    })
}

fn path_field(element: &Element, has_tokens: bool) -> Result<PathField> {
    let mut path: String = element.required("xpath")?;
    let last = path.rfind('/').map_or(0, |slash| slash + 1);
    let is_attribute = element.text("element_type").is_some_and(|kind| kind.to_lowercase().starts_with("attribut"));
    if is_attribute && !path[last..].starts_with('@') {
        path.insert(last, '@');
    }
    Ok(PathField {
        field: InputField {
            optional: true,
            repeat: element.flag_or("repeat", true),
            ..InputField::from_kettle(element)?
        },
        path: Some(Template(if has_tokens { with_variables(&path) } else { path })),
        as_xml: element.text("result_type").is_some_and(|kind| kind.eq_ignore_ascii_case("singlenode")),
    })
}

/// Kettle pastes an earlier field's value in quotes for `@_field-`.
fn with_variables(path: &str) -> String {
    let mut parts = path.split("@_");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, part| match part.split_once('-') {
        Some((name, rest)) => format!("{done}$'{name}'{rest}"),
        None => format!("{done}@_{part}"),
    })
}
