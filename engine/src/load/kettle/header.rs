//! What a Kettle transformation and a Kettle job have in common: names, parameters, notes and databases.

use std::path::Path;

use samovar_plugin_api::Result;
use samovar_plugin_api::kettle::Element;

use super::{connections, logging, name_of};
use crate::model::{Header, Note, Param, PathsFrom, Scalar, UnknownVariables};
use crate::project::replacements::Replacements;

/// All of a transformation or a job but its steps, entries and connections. `info` has its name and parameters.
pub fn header(root: &Element, info: &Element) -> Header {
    let param = |element: &Element| {
        let default = Scalar::Text(element.optional("default_value").unwrap_or_default());
        let param = match element.optional("description") {
            None => Param::Default(default),
            description => Param::Described { default: Some(default), description },
        };
        (name_of(element).to_owned(), param)
    };
    Header {
        name: info.optional("name"),
        description: info.optional("description"),
        extended_description: info.optional("extended_description"),
        paths_from: PathsFrom::WorkingDirectory,
        unknown_variables: UnknownVariables::Keep,
        kettle_properties: true,
        params: info.all("parameters/parameter").map(param).collect(),
        notes: root.all("notepads/notepad").map(note).collect(),
        ..Header::default()
    }
}

fn note(element: &Element) -> Note {
    let colour = |part: &str| {
        let channel = |name| element.size(&format!("{part}color{name}")).map(|level| level.min(255));
        Some(format!("#{:02x}{:02x}{:02x}", channel("red")?, channel("green")?, channel("blue")?))
    };
    Note {
        text: element.optional("note").unwrap_or_default(),
        at: point(element, "xloc", "yloc").unwrap_or_default(),
        // Kettle misspells this tag.
        size: point(element, "width", "heigth"),
        bold: element.flag("fontbold"),
        italic: element.flag("fontitalic"),
        color: colour("font"),
        background: colour("background"),
    }
}

pub fn point(element: &Element, x: &str, y: &str) -> Option<[i32; 2]> {
    Some([element.number(x).ok()??, element.number(y).ok()??])
}

/// Adds the log tables and the connections. It gives a note on each that is left out.
pub fn add_databases(
    header: &mut Header,
    root: &Element,
    path: &Path,
    replacements: &Replacements,
) -> Result<Vec<String>> {
    let (log_tables, notes) = logging::load(root)?;
    let logged = log_tables.runs.iter().chain(&log_tables.parts).map(|table| table.connection.as_str());
    let (connections, unused) = connections::load(root, path, logged.chain(replacements.connections()))?;
    (header.log_tables, header.connections) = (log_tables, connections);
    Ok([notes, unused].concat())
}
