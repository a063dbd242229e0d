//! Kettle's TextFileOutput as Text output.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Result, Setting};
use samovar_toolkit::writing::{Formatting, Target, WithoutRows};

use super::fields::WrittenField;
use super::quoting::AlwaysQuote;
use super::{LineEnd, TextOutput};

pub fn map(step: &Element) -> Result<TextOutput> {
    let (header, footer) = (step.flag("header"), step.flag("footer"));
    let last_line = step.optional::<String>("endedLine").filter(|line| !line.trim().is_empty());
    let mut target = Target::from_kettle(step)?;
    target.naming.create_folders = step.flag_or("create_parent_folder", true);
    target.naming.add_to_result = step.flag_or("file/add_to_result_filenames", true);
    // Partitioning is refused, and Kettle spells the number of no partition so.
    target.naming.suffix = step.flag("file/haspartno").then(|| "_null".into());
    let waits_for_rows = step.flag("file/do_not_open_new_file_init") && last_line.is_none();
    target.without_rows = if waits_for_rows { WithoutRows::NoFile } else { WithoutRows::Empty };
    if let Some(Setting::Value(rows)) = &mut target.naming.rows_per_file {
        *rows = match target.path_field {
            // Kettle numbers such files, but never begins a second.
            Some(_) => i64::MAX as u64,
            // Kettle counts lines.
            None => rows.saturating_sub(u64::from(header) + u64::from(footer)).max(1),
        };
    }
    let line_ends = [("DOS", LineEnd::Crlf), ("CR", LineEnd::Cr), ("None", LineEnd::None)];
    let fields = step.each("fields/field", |field| {
        let (name, if_null) = (field.required("name")?, field.optional("nullif"));
        Ok(WrittenField { name, if_null, format: field.format() })
    })?;
    Ok(TextOutput {
        target,
        append: step.flag("file/append"),
        // Kettle continues an open line. With no append the option is idle, and keeps its default.
        end_open_line: !step.flag("file/append"),
        separator: step.optional("separator").unwrap_or_default(),
        quote: step.optional("enclosure").unwrap_or_default(),
        quote_when_needed: !step.flag_or("enclosure_fix_disabled", true),
        always_quote: match (step.flag("enclosure_forced"), step.flag("file/pad")) {
            (false, _) => AlwaysQuote::Nothing,
            (true, false) => AlwaysQuote::Strings,
            (true, true) => AlwaysQuote::NamesOfStrings,
        },
        single_field_as_lines: fields.len() <= 1,
        line_end: step.choice("format", &line_ends).ok().flatten().unwrap_or(LineEnd::Lf),
        header,
        footer,
        last_line,
        formatting: if step.flag("file/fast_dump") { Formatting::Java } else { Formatting::Kettle },
        fields,
    })
}
