//! Kettle's Dimension lookup/update.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};

use super::{DimensionLookup, VersionStart, max_year, min_year, version};
use crate::warehouse::{NewKeys, Pair};

pub fn read(step: &Element) -> Result<DimensionLookup> {
    let alternative = step.text("start_date_alternative").filter(|_| step.flag("use_start_date_alternative"));
    let start = match alternative {
        Some("sysdate") => VersionStart::Date,
        Some("trans_start") => VersionStart::RunStart,
        Some("null") => VersionStart::Open,
        _ => VersionStart::MinYear,
    };
    let key: String = step.required("fields/return/name")?;
    let mut config = DimensionLookup {
        connection: step.required("connection")?,
        table: step.required("table")?,
        schema: step.optional("schema"),
        key_field: step.optional("fields/return/rename").filter(|field| *field != key),
        key,
        natural_key: step.each("fields/key", Pair::from_kettle)?,
        date: step.optional("fields/date/name"),
        fields: Vec::new(),
        update: step.flag("update"),
        versioned: Vec::new(),
        overwritten: Vec::new(),
        overwritten_everywhere: Vec::new(),
        create: false,
        version: step.optional("fields/return/version").unwrap_or_else(version),
        valid_from: step.required("fields/date/from")?,
        valid_to: step.required("fields/date/to")?,
        current: None,
        inserted_at: None,
        updated_at: None,
        written_at: None,
        start,
        start_field: (alternative == Some("column_value"))
            .then(|| step.required("start_date_field_name"))
            .transpose()?,
        min_year: step.number("min_year")?.unwrap_or_else(min_year),
        max_year: step.number("max_year")?.unwrap_or_else(max_year),
        new_keys: NewKeys::from_kettle(step)?,
    };
    for field in step.all("fields/field").filter(|field| field.text("lookup").is_some()) {
        add(&mut config, field)?;
    }
    Ok(config)
}

fn add(config: &mut DimensionLookup, field: &Element) -> Result<()> {
    let (pair, action) = (Pair::from_kettle(field)?, field.text("update").unwrap_or_default());
    let mark = |column: &mut Option<String>| match column.replace(pair.column().to_owned()) {
        Some(_) => Err(Error::new(format!("several columns of the type `{action}` are not supported"))),
        None => Ok(()),
    };
    let list = match action.to_lowercase().as_str() {
        _ if !config.update => &mut config.fields,
        "lastversion" => return mark(&mut config.current),
        "dateinserted" => return mark(&mut config.inserted_at),
        "dateupdated" => return mark(&mut config.updated_at),
        "dateinsertedorupdated" => return mark(&mut config.written_at),
        "update" => &mut config.overwritten,
        "punch through" | "y" => &mut config.overwritten_everywhere,
        _ => &mut config.versioned,
    };
    list.push(pair);
    Ok(())
}
