//! The types of step and entry, each with the schema from which the page makes its form.

mod everyday;
mod title;

use std::path::Path;

use samovar_designer_api::{Catalog, GetCatalog, Kind, NodeType};
use samovar_engine::Registry;
use samovar_engine::job::model::{Entry, Job};
use samovar_engine::model::{Pipeline, Step};
use samovar_engine::schema::Schema;
use samovar_plugin_api::entry::EntryType;
use samovar_plugin_api::{MainInput, Result, StepType};

use self::title::title;
use crate::routes::Routes;

pub fn serve(routes: &mut Routes) {
    routes.add(|workspace, _: GetCatalog| Ok(catalog(&workspace.registry)?));
}

fn catalog(registry: &Registry) -> Result<Catalog> {
    let steps = registry.steps().map(|step| of_step(step.as_ref(), registry));
    let entries = registry.entries().map(|entry| of_entry(entry.as_ref(), registry));
    Ok(Catalog {
        types: steps.chain(entries).collect::<Result<_>>()?,
        step_schema: Schema::of::<Step>().0,
        entry_schema: Schema::of::<Entry>().0,
        transformation_schema: Schema::of::<Pipeline>().0,
        job_schema: Schema::of::<Job>().0,
    })
}

fn of_step(step: &dyn StepType, registry: &Registry) -> Result<NodeType> {
    let descriptor = step.descriptor();
    let schema = everyday::marked(step.schema()?, step.examples()?.iter().map(|example| &*example.config));
    Ok(NodeType {
        kind: Kind::Transformation,
        r#type: descriptor.name.clone(),
        title: title(&descriptor.name, &schema.0),
        category: format!("{:?}", descriptor.category),
        summary: schema.summary(),
        kettle: descriptor.kettle.clone(),
        takes_rows: descriptor.main_input != MainInput::None,
        inputs: descriptor.inputs.clone(),
        outputs: descriptor.outputs.clone(),
        infers: !descriptor.infers.is_empty(),
        schema: schema.0,
        library: registry.library(&descriptor.name).map(shown),
    })
}

fn of_entry(entry: &dyn EntryType, registry: &Registry) -> Result<NodeType> {
    let descriptor = entry.descriptor();
    let schema = everyday::marked(entry.schema()?, entry.examples()?.iter().map(|example| &*example.config));
    Ok(NodeType {
        kind: Kind::Job,
        r#type: descriptor.name.clone(),
        title: title(&descriptor.name, &schema.0),
        category: format!("{:?}", descriptor.category),
        summary: schema.summary(),
        kettle: descriptor.kettle.clone(),
        takes_rows: false,
        inputs: Vec::new(),
        outputs: Vec::new(),
        infers: false,
        schema: schema.0,
        library: registry.entry_library(&descriptor.name).map(shown),
    })
}

fn shown(library: &Path) -> String {
    library.display().to_string()
}
