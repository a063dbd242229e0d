use std::io::{Write, stdout};
use std::path::PathBuf;

use samovar_engine::printable;
use samovar_plugin_api::Plugin;

use crate::fault::Fault;
use crate::plugins::{self, Found, Source, State, installed};

pub fn execute(named: &[PathBuf]) -> Result<(), Fault> {
    let built_in =
        plugins::built_in().into_iter().map(|plugin| (format!("{} (built in)", plugin.name), offers(&plugin)));
    let libraries = plugins::load(named, &mut plugins::built_in_registry()?).into_iter().map(entry);
    for (title, lines) in built_in.chain(libraries) {
        writeln!(stdout(), "{}", printable(&title))?;
        lines.iter().try_for_each(|line| writeln!(stdout(), "  {}", printable(line)))?;
    }
    Ok(())
}

/// A title, and the lines below it.
fn entry(Found { path, source, state }: Found) -> (String, Vec<String>) {
    let (name, lines) = match state {
        State::Loaded(plugin) => (plugin.name.clone(), offers(&plugin)),
        State::Hidden { name, by } => (name, vec![format!("not used: {} takes its place", by.display())]),
        State::Broken(error) | State::Clashing(error) => {
            let name = installed::plugin_name(&path);
            let mut lines = vec![format!("error: {error}")];
            lines.extend(error.help.iter().map(|help| format!("help: {help}")));
            if source == Source::Installed && !path.is_dir() {
                lines.push(format!("help: `samovar plugin remove {name}` removes it"));
            }
            (name, lines)
        }
    };
    let source = match source {
        Source::Flag => "--plugins",
        Source::Variable => "SAMOVAR_PLUGINS",
        Source::Installed => "installed",
    };
    (format!("{name} ({source}: {})", path.display()), lines)
}

/// A line for the plugin's steps, one for its job entries and one for its drivers, if it has any.
pub fn offers(plugin: &Plugin) -> Vec<String> {
    let steps: Vec<String> = plugin.steps.iter().map(|step| step.descriptor().name.clone()).collect();
    let entries: Vec<String> = plugin.entries.iter().map(|entry| entry.descriptor().name.clone()).collect();
    let drivers: Vec<String> = plugin.drivers.iter().flat_map(|driver| driver.schemes()).collect();
    let offered = [("steps", steps), ("entries", entries), ("drivers", drivers)]
        .into_iter()
        .filter(|(_, names)| !names.is_empty());
    offered.map(|(kind, names)| format!("{kind}: {}", names.join(", "))).collect()
}
