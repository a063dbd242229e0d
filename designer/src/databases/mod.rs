//! Tries connections, and shows and executes the SQL for target tables. Only the user's click leads here.

mod tables;

use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use samovar_designer_api::{Choices, ConnectionTested, Databases, Document, ExecuteSql, GetDatabases};
use samovar_designer_api::{SharedConnection, SqlExecuted, TestConnection};
use samovar_engine::apart::{self, Database};
use samovar_engine::blank_secrets;
use samovar_plugin_api::Error;

use crate::failure::Result;
use crate::routes::Routes;
use crate::{Workspace, documents};

/// A little more than the drivers wait by default, since they can say better why a server does not answer.
const TEST_PATIENCE: Duration = Duration::from_secs(20);

pub fn serve(routes: &mut Routes) {
    routes.add(list);
    routes.add(test);
    routes.add(tables::sql);
    routes.add(|workspace, ExecuteSql { document, choices, connection, sql }| {
        let executed = database(workspace, &document, &choices, &connection, None)?.execute(&sql);
        crate::analysis::ANSWERS.forget();
        Ok(SqlExecuted { statements: executed? })
    });
}

fn list(workspace: &Workspace, GetDatabases { document, choices }: GetDatabases) -> Result<Databases> {
    let settings = documents::load(workspace, &document, &choices)?.settings;
    let shared = apart::shared_connections(&settings.environment);
    Ok(Databases {
        schemes: workspace.registry.drivers().iter().flat_map(|driver| driver.schemes()).collect(),
        shared: shared.map(|(name, url)| SharedConnection { name: name.to_owned(), url }).collect(),
    })
}

fn test(workspace: &Workspace, request: TestConnection) -> Result<ConnectionTested> {
    let TestConnection { document, choices, name, password } = request;
    let database = database(workspace, &document, &choices, &name, password.as_deref())?;
    let (sender, receiver) = mpsc::channel();
    // A driver cannot be stopped while it connects, so the thread may outlive the call.
    thread::Builder::new().spawn(move || drop(sender.send(database.test()))).map_err(Error::new)?;
    let silent = |_| {
        let message = format!("connection `{name}`: no answer within {} seconds", TEST_PATIENCE.as_secs());
        Error::new(message).with_help("check the host, the port and the firewall")
    };
    let identity = receiver.recv_timeout(TEST_PATIENCE).map_err(silent)??;
    // A driver of files takes one that is missing for an empty database.
    let file = identity.split_once(':').map(|(_, place)| Path::new(place));
    let is_new_file = !identity.contains("://") && file.is_some_and(|file| file.is_absolute() && !file.exists());
    Ok(ConnectionTested { database: blank_secrets(&identity).into_owned(), is_new_file })
}

/// Faults of the document's steps do not stand in its way.
fn database(
    workspace: &Workspace,
    document: &Document,
    choices: &Choices,
    name: &str,
    password: Option<&str>,
) -> Result<Database> {
    let documents::Model { file, mut settings, mut problems, .. } = documents::load(workspace, document, choices)?;
    let is_of_a_connection = |key: &str| key.starts_with("connections");
    problems.retain(|problem| problem.step.is_none() && problem.error.key.as_deref().is_some_and(is_of_a_connection));
    if let Some(problem) = problems.into_iter().next() {
        return Err(problem.error.into());
    }
    if let Some(password) = password {
        Database::set_password(&mut settings, name, password);
    }
    Ok(Database::new(file.heading(), name, &workspace.registry, settings)?)
}
