//! The syntax of INI files.

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::properties::{Entry, lines};

/// Each section's name and entries, in the order of the file. The first has no name, and holds the keys above all others.
pub fn parse(text: &str, file: &str) -> Result<Vec<(Option<String>, Vec<Entry>)>> {
    let mut sections = vec![(None, Vec::new())];
    let (mut positions, mut current) = (std::collections::HashMap::new(), 0);
    for (text, line) in lines(text).map(str::trim).zip(1..) {
        if let Some(rest) = text.strip_prefix('[') {
            let name = rest.rsplit_once(']').filter(|(_, after)| is_idle(after.trim_start()));
            let unclosed =
                || Error::new("the name of a section must end in `]`").with_value(text).with_place(file, line);
            let name = name.ok_or_else(unclosed)?.0.trim();
            current = *positions.entry(name).or_insert(sections.len());
            sections.extend((current == sections.len()).then(|| (Some(name.to_owned()), Vec::new())));
        } else if !is_idle(text) {
            let (key, value) = text.split_once(['=', ':']).unwrap_or((text, ""));
            sections[current].1.push(Entry { line, key: key.trim_end().into(), value: value.trim_start().into() });
        }
    }
    Ok(sections)
}

fn is_idle(text: &str) -> bool {
    text.is_empty() || text.starts_with([';', '#'])
}
