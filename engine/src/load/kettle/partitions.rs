//! Reads Kettle's partitioning, which is a count of copies and a field by which rows are shared among them.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result};

pub struct Partitioning {
    /// In lower case. Between steps with the same schema, rows stay in their partition.
    pub schema: String,
    pub count: usize,
    pub field: String,
}

/// The partitioning of a `step` of the transformation `root`, if it has any.
pub fn of(step: &Element, root: &Element) -> Result<Option<Partitioning>> {
    if step.choice("partitioning/method", &[("none", false), ("ModPartitioner", true)])? != Some(true) {
        return Ok(None);
    }
    // A copy knows its number, but not the name of its partition.
    step.refuse(&["file/haspartno"])?;
    if mentions(step, "Internal.Step.Partition") {
        let error = Error::new("the variables `Internal.Step.Partition.*` are not supported");
        return Err(error.with_help("`Internal.Step.CopyNr` is the number of the partition"));
    }
    let name: String = step.required("partitioning/schema_name")?;
    let schema = name.to_lowercase();
    let is_named = |known: &&Element| known.text("name").is_some_and(|known| known.to_lowercase() == schema);
    match root.all("info/partitionschemas/partitionschema").find(is_named).map_or(0, |to| to.all("partition").count()) {
        0 => Err(Error::new(format!("the file lists no partitions for the partition schema `{name}`"))),
        count => Ok(Some(Partitioning {
            schema,
            count,
            field: step.optional("partitioning/field_name").unwrap_or_default(),
        })),
    }
}

fn mentions(element: &Element, text: &str) -> bool {
    element.text.contains(text) || element.children.iter().any(|child| mentions(child, text))
}
