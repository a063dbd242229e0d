//! Changes the XML of a Kettle transformation before it is loaded.

use std::fmt::Write;

use quick_xml::escape::partial_escape;
use samovar_plugin_api::job::{Injected, Injection};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};

use super::kettle::name_of;

pub fn apply(injection: &Injection, root: &mut Element) -> Result<()> {
    let mut emptied = Vec::new();
    for setting in &injection.settings {
        let step = step_named(root, &setting.step)?;
        let id = step.text("type").unwrap_or_default();
        let path = setting.paths.iter().find(|(known, _)| known == "*" || known.eq_ignore_ascii_case(id));
        let (_, path) = path.ok_or_else(|| {
            Error::new(format!(
                "`{}` cannot be injected into the step `{}`, which is a {id}",
                setting.key, setting.step
            ))
        })?;
        if let Some((list, _)) = path.split_once("[!]").filter(|_| !setting.is_constant)
            && !emptied.contains(&(&setting.step, list))
        {
            let (parent, tag) = parent_of(step, list);
            parent.children.retain(|child| !child.tag.eq_ignore_ascii_case(tag));
            emptied.push((&setting.step, list));
        }
        set(step, &path.replace("[!]", "[]"), setting);
    }
    injection.added.iter().for_each(|(parent, element)| reach(root, parent).children.push(element.clone()));
    Ok(())
}

fn step_named<'a>(root: &'a mut Element, name: &str) -> Result<&'a mut Element> {
    let is_meant = |step: &Element| step.tag == "step" && name_of(step).to_lowercase() == name.to_lowercase();
    let index = root.children.iter().position(is_meant).ok_or_else(|| {
        let error = Error::new(format!("there is no step `{name}` to inject into"));
        error.suggesting(name, "steps", root.all("step").map(name_of))
    })?;
    Ok(&mut root.children[index])
}

fn set(step: &mut Element, path: &str, Injected { values, is_constant, .. }: &Injected) {
    let first = values.first().cloned().flatten();
    let Some((list, below)) = path.split_once("[]") else {
        return first.into_iter().for_each(|value| reach(step, path).text = value);
    };
    let (parent, tag) = parent_of(step, list);
    let is_item = |child: &Element| child.tag.eq_ignore_ascii_case(tag);
    let count = parent.children.iter().filter(|child| is_item(child)).count();
    // The lists of files lie side by side, with the names leading.
    let wanted = match is_constant {
        true if below.is_empty() => parent.all("name").count().max(1),
        true => count.max(1),
        false => values.len(),
    };
    parent.children.extend((count..wanted).map(|_| Element::leaf(tag, "")));
    for (index, item) in parent.children.iter_mut().filter(|child| is_item(child)).enumerate() {
        let value = if *is_constant { first.clone() } else { values.get(index).cloned().flatten() };
        value.into_iter().for_each(|value| reach(item, below).text = value);
    }
}

fn parent_of<'a, 'p>(element: &'a mut Element, path: &'p str) -> (&'a mut Element, &'p str) {
    let (above, tag) = path.rsplit_once('/').unwrap_or(("", path));
    (reach(element, above), tag)
}

/// The first element at `path`, which is made if need be.
fn reach<'a>(element: &'a mut Element, path: &str) -> &'a mut Element {
    path.split('/').filter(|tag| !tag.is_empty()).fold(element, |parent, tag| {
        let found = parent.children.iter().position(|child| child.tag.eq_ignore_ascii_case(tag));
        let index = found.unwrap_or_else(|| {
            parent.children.push(Element::leaf(tag, ""));
            parent.children.len() - 1
        });
        &mut parent.children[index]
    })
}

pub fn to_xml(root: &Element) -> String {
    fn write(Element { tag, text, children, .. }: &Element, indent: usize, out: &mut String) {
        let _ = write!(out, "{:indent$}<{tag}>", "");
        if children.is_empty() {
            out.push_str(&partial_escape(text).replace('\r', "&#xd;"));
        } else {
            out.push('\n');
            children.iter().for_each(|child| write(child, indent + 2, out));
            let _ = write!(out, "{:indent$}", "");
        }
        let _ = writeln!(out, "</{tag}>");
    }
    let mut out = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".to_owned();
    write(root, 0, &mut out);
    out
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::load::xml::parse;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn injected_texts_stay_texts(names in prop::collection::vec("[a-z<>&\"'\\]\r\n ]{1,8}", 1..5)) {
            let xml = "<transformation><step><name>S</name><type>T</type><fields><field><name>old</name></field></fields></step></transformation>";
            let (mut root, paths) = (parse(xml).unwrap(), vec![("T".into(), "fields/field[!]/name".into())]);
            let setting = Injected { step: "s".into(), paths, values: names.iter().cloned().map(Some).collect(), ..Injected::default() };
            apply(&Injection { settings: vec![setting], ..Injection::default() }, &mut root).unwrap();
            let root = parse(&to_xml(&root)).unwrap();
            prop_assert_eq!(root.all("step/fields/field").map(name_of).collect::<Vec<_>>(), names);
        }
    }
}
