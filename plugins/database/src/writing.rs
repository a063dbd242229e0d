//! The plan of a step that writes a table which may not be there yet.

use samovar_plugin_api::database::Table;
use samovar_plugin_api::{Error, Plan, Planner, Result};
use samovar_sql::{Database, KnownTable};

/// Adds `table` to a plan, given what was `found` of it. A column that seems misspelt is an error. What else the table
/// lacks is only a remark, since `samovar sql` needs a plan in order to supply it.
pub fn writing(
    plan: Plan,
    planner: &mut Planner,
    database: &Database,
    table: Table,
    found: Result<Option<KnownTable>>,
) -> Plan {
    if let Ok(Some(existing)) = &found {
        planner.note(database.check_spelling(&table, existing));
    }
    let lacks = found.and_then(|existing| match existing {
        None if table.create => Ok(()),
        existing => database.require(&table, existing).map(drop),
    });
    let plan = plan.sharing(database.turn(&table.name)).writing_table(table);
    lacks.err().into_iter().flat_map(Error::split).fold(plan, |plan, lack| match &lack.help {
        Some(help) => plan.with_remark(format!("{lack}: {help}")),
        None => plan.with_remark(lack.to_string()),
    })
}
