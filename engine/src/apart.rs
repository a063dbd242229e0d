//! What the designer does apart from any run: planning one step, trying one connection, and executing SQL.

use std::sync::Arc;

use samovar_plugin_api::{Batch, Error, Host, Result};
use samovar_sql::script::Script;

use crate::host::{Resources, StepHost, literal};
use crate::model::Header;
use crate::plan::connections::try_each;
use crate::secrets::masking::masked;
use crate::secrets::spotting::passwords;
use crate::{Document, Environment, Heading, Registry, Settings, model};

/// What a step that is in no pipeline is planned with. It has no connections, and reaches no database.
pub fn host(registry: &Arc<Registry>) -> Result<Arc<dyn Host>> {
    let file = Heading { header: &Header::default(), document: &Document::at("step".as_ref()) };
    let resources = Resources::of(file, None, registry, Settings { offline: true, ..Settings::default() })?;
    Ok(StepHost::new(&resources, "step", (0, 1)))
}

/// The names of the project's connections, each with its URL as it may be shown.
pub fn shared_connections(environment: &Environment) -> impl Iterator<Item = (&str, Option<String>)> {
    environment.connections.iter().map(|(name, connection)| match &connection.url {
        Some(model::Sensitive::Text(url)) => (name.as_str(), Some(masked(url, passwords(url)))),
        _ => (name.as_str(), None),
    })
}

/// One connection of a file or of its project.
pub struct Database {
    name: String,
    resources: Arc<Resources>,
}

impl Database {
    /// It connects to nothing yet.
    pub fn new(file: Heading, name: &str, registry: &Arc<Registry>, settings: Settings) -> Result<Self> {
        Ok(Self { name: name.to_owned(), resources: Resources::of(file, None, registry, settings)? })
    }

    /// Has the connection `name` take `password` in place of any other. The project's word is the last, so it goes there.
    pub fn set_password(settings: &mut Settings, name: &str, password: &str) {
        let connections = &mut Arc::make_mut(&mut settings.environment).connections;
        let is_like = |known: &&String| known.to_lowercase() == name.to_lowercase();
        let known = connections.keys().filter(is_like).min_by_key(|known| *known != name).cloned();
        let connection = connections.entry(known.unwrap_or_else(|| name.to_owned())).or_default();
        connection.password = Some(literal(password).into());
    }

    /// Connects as `check` does, which changes nothing, and tells where that has led.
    pub fn test(&self) -> Result<String> {
        let Resources { connections, variables, .. } = &*self.resources;
        let resolved = connections.resolve(&self.name, variables)?;
        try_each([self.name.as_str()].into_iter(), &self.resources);
        Error::all(connections.failures()).map_or_else(|| Ok(resolved.profile.identity.clone()), Err)
    }

    /// Runs the statements of `sql` in one transaction, and returns their count.
    pub fn execute(&self, sql: &str) -> Result<usize> {
        let resolved = self.resources.connections.resolve(&self.name, &self.resources.variables)?;
        let dialect = &resolved.profile.dialect;
        let Script { statements } = Script::new(sql, dialect.syntax, false)?;
        let mut connection = resolved.connect(true)?;
        for (index, (_, statement)) in statements.iter().enumerate() {
            connection.execute(statement, &Batch::default()).map_err(|mut error| {
                error.message = format!("statement {} of {}: {}", index + 1, statements.len(), error.message);
                match (index, dialect.ddl_commits) {
                    (0, _) => error,
                    (_, true) => error.with_help("this database has kept the earlier statements that define tables"),
                    (_, false) => error.with_help("the earlier statements were undone"),
                }
            })?;
        }
        connection.commit().map(|()| statements.len())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.resources.clean_up();
    }
}
