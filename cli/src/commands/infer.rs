use std::sync::Arc;

use samovar_engine::Registry;
use samovar_plugin_api::Error;

use crate::fault::Fault;

#[derive(clap::Args)]
pub struct Args {}

pub fn execute(_: Args, _: &Arc<Registry>) -> Result<(), Fault> {
    Err(Error::new("no step can look at a file").into())
}
