//! Dimension lookup and Combination lookup give for one batch what they give for batches of one row.

use super::servers::{Database, Kind, on_every_driver};

const ROWS: usize = 120;

/// Rows with few members, many changes, some dates out of order, and some values that the tables refuse or round.
fn rows(seed: u64) -> Vec<String> {
    let mut state = seed;
    let mut pick = move |choices: &[&str]| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        choices[(state >> 33) as usize % choices.len()].to_owned()
    };
    let row = |row: usize| {
        let code = pick(&["a", "b", "c", "A", "é", "e", "b", "c", "", &format!("new{}", row / 9)]);
        let (city, phone) =
            (pick(&["Oslo", "Oslo", "Oslo", "Oslo", "Bern", "", "bad"]), pick(&["1", "1", "1", "2", "3", "", "bad"]));
        let (name, price) = (pick(&["Ada", "Ada", "Ada", "Bo", ""]), pick(&["1.25", "1.251", "1.25", "1.25", "2"]));
        let day = format!("{}-01-01", 2000 + row / 2);
        let day = pick(&[&day, &day, &day, &day, &day, &day, &day, &day, "2003-06-01", ""]);
        format!("{row},{code},{city},{phone},{name},{price},{day}\n")
    };
    (0..ROWS).map(row).collect()
}

/// The keys, the rejected rows and the table, after the rows have come in files of `size` rows, each of which is a batch.
fn outcome(
    database: &Database,
    table: &str,
    step: &str,
    rows: &[String],
    size: usize,
) -> (String, String, Vec<String>) {
    let instant = if database.kind == Kind::MariaDb { "DATETIME" } else { "TIMESTAMP" };
    database.sql(&format!("DROP TABLE IF EXISTS dim; CREATE TABLE dim ({})", table.replace("INSTANT", instant)));
    let mut project = database.project(&format!(
        "[steps.read]\ntype = 'csv-input'\npath = 'in/*.csv'\nheader = false
        fields = [{{ name = 'n' }}, {{ name = 'code' }}, {{ name = 'city' }}, {{ name = 'phone' }}, {{ name = 'name' }},
          {{ name = 'price', type = 'number' }}, {{ name = 'day', type = 'date', mask = 'yyyy-MM-dd' }}]
        [steps.dim]\nfrom = 'read'\nconnection = 'db'\ntable = 'dim'\nkey = 'id'\n{step}
        [steps.keys]\ntype = 'text-output'\nfrom = 'dim'\npath = 'keys.csv'\nfields = ['n', 'id']
        [steps.bad]\ntype = 'text-output'\nfrom = 'dim.errors'\npath = 'bad.csv'\nfields = ['n']"
    ));
    for (number, rows) in rows.chunks(size).enumerate() {
        project = project.file(&format!("in/{number:03}.csv"), rows.concat());
    }
    project.run().succeeded();
    // Stamps differ from run to run, so only their presence counts.
    let stamps = "UPDATE dim SET stamp = '2000-01-01' WHERE stamp IS NOT NULL; SELECT * FROM dim ORDER BY id";
    (project.read("keys.csv"), project.read("bad.csv"), database.sql(stamps))
}

const VALUES: &str = "id BIGINT PRIMARY KEY, code VARCHAR(9), city VARCHAR(9) CHECK (city <> 'bad'),
    phone VARCHAR(9) CHECK (phone <> 'bad'), name VARCHAR(9), price NUMERIC(6,2), stamp INSTANT";

/// Refusals cut a batch into pieces, so the rows are also tried without them.
fn holds(table: &str, step: &str) {
    on_every_driver(|database| {
        let sound =
            rows(2).iter().map(|row| row.replace("bad", "ok").replace(",A,", ",f,").replace('é', "g")).collect();
        for (rows, refuses) in [(rows(1), true), (sound, false)] {
            let expected = outcome(database, table, step, &rows, 1);
            assert!(expected.2.len() > 20 && (!refuses || expected.1.lines().count() > 10), "{expected:?}");
            for size in [ROWS, 25] {
                assert_eq!(outcome(database, table, step, &rows, size), expected, "in batches of {size}");
            }
        }
    });
}

#[test]
fn a_dimension_does_not_depend_on_batches() {
    let step =
        "type = 'dimension-lookup'\nupdate = true\nnatural-key = ['code']\ndate = 'day'\nversioned = ['city', 'price']
        overwritten = ['phone']\noverwritten-everywhere = ['name']\ncurrent = 'is_current'\nupdated-at = 'stamp'";
    holds(&format!("{VALUES}, version INTEGER, valid_from INSTANT, valid_to INSTANT, is_current BOOLEAN"), step);
}

#[test]
fn combinations_do_not_depend_on_batches() {
    holds(VALUES, "type = 'combination-lookup'\ncolumns = ['code', 'city', 'price']\ninserted-at = 'stamp'");
}

#[test]
fn a_created_dimension_keeps_its_history_from_run_to_run() {
    on_every_driver(|database| {
        let common = "type = 'dimension-lookup'\nconnection = 'db'\ntable = 'dim'\nkey = 'id'\nauto-increment = true
            natural-key = ['code']\ndate = 'day'";
        let project = database.project(&format!(
            "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'
            fields = [{{ name = 'code' }}, {{ name = 'city' }}, {{ name = 'day', type = 'date', mask = 'yyyy' }}]
            [steps.update]\nfrom = 'read'\n{common}\ncreate = true\nupdate = true\nversioned = ['city']
            [steps.find]\nfrom = 'update'\n{common}\nkey-field = 'found'
            [steps.save]\ntype = 'text-output'\nfrom = 'find'\npath = 'out.csv'\nfields = ['id', 'found']"
        ));
        let project = project.file("in.csv", "code,city,day\na,Oslo,2020\nb,Rome,2020\na,Bern,2021\n");
        let first = if matches!(database.kind, Kind::Sqlite | Kind::MariaDb) { 2 } else { 1 };
        let keys: String = (first..first + 3).map(|key| format!("{key},{key}\n")).collect();
        for _ in 0..2 {
            project.run().succeeded();
            assert_eq!(project.read("out.csv"), format!("id,found\n{keys}"));
        }
        project.file("in.csv", "code,city,day\nc,Riga,2020\na,Nice,2019\n").run().failed_with(&["successor", "line 3"]);
        let stored = database.sql("SELECT code, city, version FROM dim ORDER BY id");
        assert_eq!(stored, ["NULL|NULL|1", "a|Oslo|1", "b|Rome|1", "a|Bern|2"]);
    });
}
