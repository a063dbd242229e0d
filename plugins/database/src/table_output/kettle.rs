//! Kettle's Table output, and its PostgreSQL bulk loader, which does what Samovar's Table output does anyway.

use samovar_plugin_api::kettle::{Element, unsupported};
use samovar_plugin_api::{Error, Result};

use super::{Mapping, Partition, Period, TableOutput};

pub const BULK_LOADER: &str = "PGBulkLoader";

pub fn read(step: &Element) -> Result<TableOutput> {
    let output =
        TableOutput { connection: step.required("connection")?, schema: step.optional("schema"), ..Default::default() };
    let is_bulk_loader = step.text("type").is_some_and(|kind| kind.eq_ignore_ascii_case(BULK_LOADER));
    if is_bulk_loader { bulk_loader(step, output) } else { table_output(step, output) }
}

fn mapping(tags: &Element, column: &str, field: &str) -> Result<Mapping> {
    let name: String = tags.required(column)?;
    let date_only = tags.text("date_mask") == Some("DATE");
    Ok(Mapping { field: tags.optional(field).filter(|field| *field != name), name, date_only })
}

fn table_output(step: &Element, mut output: TableOutput) -> Result<TableOutput> {
    if step.flag("specify_fields") {
        output.columns = step.each("fields/field", |field| mapping(field, "column_name", "stream_name"))?;
    }
    let periods = [("partitioning_daily", Period::Day), ("partitioning_monthly", Period::Month)];
    let period = periods.into_iter().find(|(tag, _)| step.flag("partitioning_enabled") && step.flag(tag));
    if step.flag("tablename_in_field") {
        output.table_field = Some(step.required("tablename_field")?);
        output.store_table_field = step.flag("tablename_in_table") && output.columns.is_empty();
    } else {
        output.table = Some(step.required("table")?);
        output.partition =
            period.zip(step.optional("partitioning_field")).map(|((_, by), field)| Partition { field, by });
        output.truncate = step.flag("truncate") && !step.flag("partitioning_enabled");
    }
    output.key_field = step.optional("return_field").filter(|_| step.flag("return_keys"));
    Ok(TableOutput { ignore_errors: step.flag("ignore_errors"), ..output })
}

fn bulk_loader(step: &Element, output: TableOutput) -> Result<TableOutput> {
    if step.text("dbname_override").is_some() {
        return Err(unsupported("dbname_override").with_help("give the step a connection to that database"));
    }
    // The tag `stream_name` holds the column here.
    let columns = step.each("mapping", |tags| mapping(tags, "stream_name", "field_name"))?;
    if columns.is_empty() {
        return Err(Error::new("the step has no <mapping> of fields to columns"));
    }
    let truncate = step.choice("load_action", &[("INSERT", false), ("TRUNCATE", true)])?.unwrap_or(false);
    Ok(TableOutput { table: Some(step.required("table")?), columns, truncate, ..output })
}
