//! The steps that run scripts, draw from sequences and call procedures.

use super::servers::{Database, Kind, on, on_every_driver};

const GUESTS: &str = r#"
    [steps.guests]
    type = 'data-grid'
    fields = ['name', { name = 'seat', type = 'integer' }]
    rows = [["O'Neil\\", 1], ['Bo', 1], ['Ada', 2]]
"#;

/// Writes the rows of a step to standard output.
fn shown(from: &str) -> String {
    format!("\n[steps.show]\ntype = 'text-output'\nfrom = '{from}'\npath = '-'\n")
}

const NEW_TABLE: &str = "
    [steps.read]
    type = 'table-input'
    connection = 'db'
    sql = 'SELECT n FROM fresh'
    [steps.sort]
    type = 'sort'
    from = 'read'
    by = ['n']
    [steps.make]
    type = 'execute-sql'
    from = 'sort'
    when = 'first'
    connection = 'db'
    sql = 'BEGIN; INSERT INTO runs VALUES (1); CREATE TABLE fresh (n INT); INSERT INTO fresh VALUES (2), (1); COMMIT'";

#[test]
fn other_steps_see_the_tables_of_a_script_that_runs_first() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE runs (n INT)");
        let project = database.project(&(NEW_TABLE.to_owned() + &shown("sort")));
        let checked = project.samovar(&["check", "p.toml"]).succeeded().stdout;
        assert!(checked.contains("read: not checked") && checked.contains("`make` runs first"), "{checked}");
        project.samovar(&["preview", "p.toml", "sort"]).failed_with(&["could not be checked", "`make` runs first"]);
        assert_eq!(database.sql("SELECT count(*) FROM runs"), ["0"]);

        let ran = project.run().succeeded();
        assert_eq!(ran.stdout, "n\n1\n2\n");
        assert_eq!(ran.stderr.contains("cannot undo"), database.kind == Kind::MariaDb);
        assert_eq!(database.sql("SELECT count(*) FROM runs"), ["1"]);
    });
}

#[test]
fn a_fault_that_shows_only_after_the_first_script_undoes_it() {
    on([Kind::Sqlite, Kind::Postgres, Kind::Odbc], |database| {
        database.sql("CREATE TABLE runs (n INT)");
        database.project(&NEW_TABLE.replace("['n']", "['m']")).run().failed_with(&["step `sort`", "`m`"]);
        database
            .project(&(NEW_TABLE.to_owned() + &shown("sort").replace("'-'", "'${where}'")))
            .run()
            .failed_with(&["where"]);
        assert_eq!(database.sql("CREATE TABLE fresh (n INT); SELECT count(*) FROM runs"), ["0"]);
    });
}

#[test]
fn a_fault_that_no_script_can_mend_is_found_before_any_runs() {
    on([Kind::MariaDb], |database| {
        database.sql("CREATE TABLE runs (n INT)");
        let other = "\n[steps.other]\ntype = 'sort'\nfrom = 'guests'\nby = ['nmae']";
        database.project(&[GUESTS, NEW_TABLE, other].concat()).run().failed_with(&["nmae"]);
        assert_eq!(database.sql("SELECT count(*) FROM runs"), ["0"]);
        let only_rows = NEW_TABLE.replace("CREATE TABLE fresh (n INT);", "");
        database.project(&only_rows).samovar(&["check", "p.toml"]).failed_with(&["step `read`", "fresh"]);
    });
}

#[test]
fn a_row_whose_script_fails_is_rejected_and_leaves_nothing() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE seats (name VARCHAR(20), seat INT PRIMARY KEY); CREATE TABLE tries (seat INT)");
        let insert = "INSERT INTO seats VALUES (?, ?)";
        let tried = format!("sql = 'INSERT INTO tries VALUES (?); {insert}'\nfields = ['seat', 'name', 'seat']");
        for (options, tries) in [
            (format!("sql = '{insert}'\nfields = ['name', 'seat']"), "0"),
            (tried.clone(), "2"),
            (format!("{tried}\nmarks = 'quoted'"), "2"),
        ] {
            let step = format!("[steps.seat]\ntype = 'execute-sql'\nfrom = 'guests'\nconnection = 'db'\n{options}");
            let ran = database.project(&[GUESTS, &step, &shown("seat.errors")].concat()).run().succeeded();
            assert!(
                matches!(ran.stdout.lines().collect::<Vec<_>>()[..], [_, row] if row.starts_with("Bo,1")),
                "{ran:?}"
            );
            assert_eq!(database.sql("SELECT name FROM seats ORDER BY seat"), ["O'Neil\\", "Ada"]);
            assert_eq!(database.sql("SELECT count(*) FROM tries"), [tries]);
            database.sql("DELETE FROM seats; DELETE FROM tries");
        }
    });
}

#[test]
fn a_script_can_wait_for_other_steps() {
    let database = Database::new(Kind::Sqlite);
    let steps = "
        [steps.tidy]
        type = 'execute-sql'
        after = 'store'
        when = 'afterwards'
        connection = 'db'
        sql = 'DELETE FROM guests WHERE name <> ?'
        values = ['Bo']
        [steps.store]
        type = 'table-output'
        from = 'guests'
        connection = 'db'
        table = 'guests'
        create = true";
    database.project(&[GUESTS, steps].concat()).run().succeeded();
    assert_eq!(database.sql("SELECT name FROM guests"), ["Bo"]);
    let unsaid = steps.replace("when = 'afterwards'", "");
    database.project(&[GUESTS, &unsaid].concat()).run().failed_with(&["step `tidy`", "afterwards"]);
}

#[test]
fn rows_draw_from_a_sequence_in_order() {
    on([Kind::Postgres, Kind::MariaDb, Kind::Odbc], |database| {
        database.sql("CREATE SEQUENCE \"Tickets\" START WITH 10 INCREMENT BY 5");
        let step = "[steps.draw]\ntype = 'database-sequence'\nfrom = 'guests'\nconnection = 'db'\nsequence = 'Tickets'\nfield = 't'";
        let ran = database.project(&[GUESTS, step, &shown("draw")].concat()).run().succeeded();
        assert_eq!(ran.stdout, "name,seat,t\nO'Neil\\,1,10\nBo,1,15\nAda,2,20\n");
    });
}

#[test]
fn procedures_and_functions_give_fields() {
    on([Kind::Postgres, Kind::MariaDb], |database| {
        let routines = match database.kind {
            Kind::MariaDb => [
                "CREATE PROCEDURE move_on(IN who TEXT, INOUT seat BIGINT, OUT size BIGINT) SET seat = seat + 1, size = length(who)",
                "CREATE FUNCTION doubled(n BIGINT) RETURNS BIGINT DETERMINISTIC RETURN 2 * n",
            ],
            _ => [
                "CREATE PROCEDURE move_on(IN who TEXT, INOUT seat BIGINT, OUT size BIGINT) AS 'SELECT seat + 1, length(who)' LANGUAGE sql",
                "CREATE FUNCTION doubled(n BIGINT) RETURNS BIGINT RETURN 2 * n",
            ],
        };
        database.sql(&routines.join(";"));
        let steps = "
            [steps.move]
            type = 'call-procedure'
            from = 'guests'
            connection = 'db'
            procedure = 'move_on'
            arguments = ['name', { field = 'seat', direction = 'in-out' }, { field = 'size', direction = 'out', type = 'integer' }]
            [steps.double]
            type = 'call-procedure'
            from = 'move'
            connection = 'db'
            procedure = 'doubled'
            arguments = ['seat']
            result = { field = 'twice', type = 'integer' }";
        let ran = database.project(&[GUESTS, steps, &shown("double")].concat()).run().succeeded();
        assert_eq!(ran.stdout, "name,seat,size,twice\nO'Neil\\,2,7,4\nBo,2,2,4\nAda,3,3,6\n");
    });
}
