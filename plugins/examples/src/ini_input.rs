//! A source.

use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Locate, Place};

/// Reads the settings of an INI file in UTF-8, as rows with the fields `section`, `key` and `value`. Lines that start
/// with `;` or `#` are comments. Any other line that is neither `[section]` nor `key = value` is rejected.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct IniInput {
    /// The file to read.
    #[schemars(extend("format" = "path"))]
    path: Template,
}

impl Step for IniInput {
    const TYPE: &'static str = "ini-input";
    const CATEGORY: Category = Category::Input;
    const MAIN_INPUT: MainInput = MainInput::None;

    fn examples() -> Vec<Example> {
        let example = Example::new("Settings before the first section have none.", r#"path = "shop.ini""#);
        let example = example.given_file("shop.ini", "name = Tea & Co\n\n[mail]\n; Not 25.\nport = 587\n");
        vec![example.gives("section|key|value\n|name|Tea & Co\nmail|port|587")]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let path = planner.path(&self.path)?;
        let mut layout = Layout::default();
        let fields = ["section", "key", "value"].map(|name| layout.output(name));
        let plan = Plan::source(layout.clone(), {
            let path = path.clone();
            move |start| Ok(IniFile { path: start.host.readable(&path), layout, fields })
        });
        Ok(plan.needing_files([path]))
    }
}

struct IniFile {
    path: PathBuf,
    layout: Layout,
    fields: [Out<str>; 3],
}

impl Source for IniFile {
    /// A line's section depends on the lines before it, so the file is one piece.
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number == 0).then(Split::default))
    }

    fn read(&self, _: Split, out: &mut Output) -> Result<()> {
        let text = std::fs::read_to_string(&self.path).map_err(|cause| Error::io("read", &self.path, &cause))?;
        let [section, key, value] = &self.fields;
        let (mut rows, mut current, mut lines) = (NewRows::new(&self.layout), None, Vec::new());
        for (index, line) in text.trim_start_matches('\u{feff}').lines().map(str::trim).enumerate() {
            if let Some(name) = line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                current = Some(name.trim());
            } else if !line.is_empty() && !line.starts_with([';', '#']) {
                let mut row = rows.push();
                row.set(section, current);
                match line.split_once('=') {
                    Some((left, right)) => _ = row.set(key, left.trim_end()).set(value, right.trim_start()),
                    None => out.reject(row.index(), Error::new("a setting is `key = value`").with_value(line)),
                }
                lines.push(index);
            }
        }
        out.emit(rows.finish());
        out.locate_with(Arc::new(Lines { file: self.path.display().to_string(), text, lines }));
        Ok(())
    }
}

/// Lets an error name a row's line, in whichever step it fails.
struct Lines {
    file: String,
    text: String,
    /// The index of each row's line.
    lines: Vec<usize>,
}

impl Locate for Lines {
    fn locate(&self, rows: &[u32]) -> Vec<Place> {
        let texts: Vec<&str> = self.text.lines().collect();
        let place = |index: usize| Place { file: self.file.clone(), line: index as u64 + 1, text: texts[index].into() };
        rows.iter().map(|row| place(self.lines[*row as usize])).collect()
    }
}

#[cfg(test)]
mod tests {
    use samovar_plugin_api::testing::{StepTest, check_examples};

    use super::IniInput;

    #[test]
    fn the_examples_hold() {
        check_examples::<IniInput>();
    }

    #[test]
    fn a_line_that_is_no_setting_is_rejected() {
        StepTest::new::<IniInput>("path = '${name}.ini'")
            .given_variable("name", "a")
            .given_file("a.ini", "\u{feff}[db]\r\n[unclosed\r\nurl = x?a=b\r\n")
            .run()
            .gives("section|key|value\ndb|url|x?a=b")
            .rejects(&[(1, "[unclosed")]);
    }
}
