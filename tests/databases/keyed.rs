//! The steps that find rows by keys, held against the database's own client running a few statements for each row.

use super::servers::{Database, Kind, on, on_every_driver};

const ROWS: usize = 160;

/// How the column `k` takes its values.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Keys {
    Whole,
    /// Five of them.
    Hot,
    /// The column ignores case.
    Words,
    /// The column pads them, where the database does that.
    Padded,
    /// The column keeps one decimal of their two, where the database does that.
    Rounded,
}

/// A step's `keys`, and the same in SQL.
type Test = (&'static str, &'static str);

const EQUAL: Test = ("['k']", "k = {k}");
const OR_NULL: Test = ("[{ column = 'k', test = 'equal-or-both-null' }]", "(k = {k} OR k IS NULL AND {k} IS NULL)");
const BOTH_OR_NULL: Test = (
    "[{ column = 'k', test = 'equal-or-both-null' }, { column = 'w', test = 'equal-or-both-null' }]",
    "(k = {k} OR k IS NULL AND {k} IS NULL) AND (w = {w} OR w IS NULL AND {w} IS NULL)",
);
const IF_NEWER: Test = ("['k', { column = 'v', test = '<' }]", "k = {k} AND v < {v}");
const RANGE: Test = ("[{ column = 'v', test = 'between', field = 'w', to = 'v' }]", "v BETWEEN {w} AND {v}");
/// Inserts and updates store another field in the column than the one that is looked for.
const CROSSED: Test = ("[{ column = 'w', field = 'k' }]", "w = {k}");

struct Row {
    /// As SQL, and so is all else.
    k: String,
    v: String,
    w: String,
    operation: &'static str,
}

fn rows(keys: Keys, mut seed: u64) -> Vec<Row> {
    let mut below = |end: u64| {
        seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (seed >> 33) % end
    };
    let row = |_| {
        let number = below(if keys == Keys::Hot { 5 } else { 90 });
        let k = match keys {
            _ if below(25) == 0 => "NULL".to_owned(),
            Keys::Whole | Keys::Hot => number.to_string(),
            Keys::Words => format!("'{}{number}'", ["a", "a", "a", "A"][below(4) as usize]),
            Keys::Padded => format!("'{number}{}'", ["", "", "", " "][below(4) as usize]),
            Keys::Rounded => format!("{number}.5{}", ["0", "0", "0", "1"][below(4) as usize]),
        };
        // The table refuses a negative `v`.
        let v = if below(80) == 0 { "-1".to_owned() } else { below(6).to_string() };
        let w = if below(8) == 0 { "NULL".to_owned() } else { below(4).to_string() };
        Row { k, v, w, operation: ["new", "changed", "changed", "deleted", "identical"][below(5) as usize] }
    };
    (0..ROWS).map(row).collect()
}

impl Row {
    fn fill(&self, sql: &str) -> String {
        sql.replace("{k}", &self.k).replace("{v}", &self.v).replace("{w}", &self.w)
    }
}

/// Makes the tables `t` and `twin` with the same rows, and returns the steps that read `rows` and note rejects.
fn prepare(database: &Database, keys: Keys, rows: &[Row]) -> (String, String) {
    let is_postgres = matches!(database.kind, Kind::Postgres | Kind::Odbc);
    let (column, field) = match (keys, database.kind) {
        (Keys::Whole | Keys::Hot, _) => ("INTEGER", "integer"),
        (Keys::Words, Kind::Sqlite) => ("TEXT COLLATE NOCASE", "string"),
        (Keys::Words, Kind::MariaDb) => ("VARCHAR(9) COLLATE utf8mb4_general_ci", "string"),
        (Keys::Words, _) => ("TEXT COLLATE any_case", "string"),
        (Keys::Padded, _) => ("CHAR(5)", "string"),
        (Keys::Rounded, _) => ("NUMERIC(5, 1)", "number"),
    };
    let counted = match database.kind {
        Kind::Sqlite => "INTEGER PRIMARY KEY AUTOINCREMENT",
        Kind::MariaDb => "INTEGER PRIMARY KEY AUTO_INCREMENT",
        _ => "SERIAL",
    };
    let mut script = String::new();
    if is_postgres {
        script += "CREATE COLLATION IF NOT EXISTS any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);";
    }
    let old: Vec<String> = self::rows(keys, 99)[..60].iter().map(|row| row.fill("({k}, abs({v}), {w})")).collect();
    for table in ["t", "twin"] {
        script += &format!(
            "DROP TABLE IF EXISTS {table}; CREATE TABLE {table} (n {counted}, k {column}, v INTEGER CHECK (v >= 0), w INTEGER);
            INSERT INTO {table} (k, v, w) VALUES {};",
            old.join(", ")
        );
    }
    for table in ["hit", "rejected", "twin_rejected"] {
        script += &format!("DROP TABLE IF EXISTS {table}; CREATE TABLE {table} (n INTEGER);");
    }
    database.sql(&script);
    let line = |(n, row): (usize, &Row)| format!("{n},{},{}\n", row.fill("{k},{v},{w}"), row.operation);
    let csv = "n,k,v,w,operation\n".to_owned() + &rows.iter().enumerate().map(line).collect::<String>();
    let steps = format!(
        "[steps.read]
        type = 'csv-input'
        path = 'in.csv'
        fields = [
          {{ name = 'n', type = 'integer' }}, {{ name = 'k', type = '{field}' }},
          {{ name = 'v', type = 'integer' }}, {{ name = 'w', type = 'integer' }}, 'operation',
        ]
        [steps.it]
        from = 'read'
        connection = 'db'
        table = 't'\n"
    );
    (steps, csv.replace("NULL", "").replace('\'', ""))
}

/// The statements that do to `twin` what one row should, and note it in `twin_rejected` if it should be rejected.
fn model(step: &str, test: Test, n: usize, row: &Row) -> String {
    let (is_sync, is_bad) = (step.contains("synchronize"), row.v == "-1");
    let reject = |when: &str| format!("INSERT INTO twin_rejected SELECT {n} FROM hit WHERE {when};");
    let write = |when: &str, sql: String| if is_bad { reject(when) } else { sql };
    let insert =
        |when| write(when, format!("INSERT INTO twin (k, v, w) SELECT {{k}}, {{v}}, {{w}} FROM hit WHERE {when};"));
    let update = write("n > 0", format!("UPDATE twin SET v = {{v}}, w = {{w}} WHERE {};", test.1));
    let delete = format!("DELETE FROM twin WHERE {};", test.1);
    let must_match = if step.contains("verify") || step == "'update'" { reject("n = 0") } else { String::new() };
    let work = match row.operation {
        "new" if is_sync => insert("n >= 0"),
        "deleted" if is_sync => must_match + &delete,
        "identical" if is_sync => must_match,
        _ if step == "'delete'" => delete,
        _ if step == "'insert-update'" => update + &insert("n = 0"),
        _ => must_match + &update,
    };
    row.fill(&format!("DELETE FROM hit; INSERT INTO hit SELECT count(*) FROM twin WHERE {}; {work}\n", test.1))
}

fn writes_as_row_by_row(step: &str, cases: &[(Keys, Test)]) {
    on_every_driver(|database| {
        for (seed, &(keys, test)) in (1..).zip(cases) {
            let rows = rows(keys, seed);
            let (steps, csv) = prepare(database, keys, &rows);
            let columns = match step {
                "'delete'" => "",
                _ => "columns = [{ name = 'k', insert-only = true }, 'v', 'w']",
            };
            let rejects =
                "type = 'table-output'\nfrom = 'it.errors'\nconnection = 'db'\ntable = 'rejected'\ncolumns = ['n']";
            let steps = format!("{steps}type = {step}\nkeys = {}\n{columns}\n[steps.rejects]\n{rejects}", test.0);
            database.project(&steps).file("in.csv", csv).run().succeeded();
            let script: String = rows.iter().enumerate().map(|(n, row)| model(step, test, n, row)).collect();
            database.sql(&format!("BEGIN; {script} COMMIT"));
            for (table, twin, columns) in [("t", "twin", "k, v, w"), ("rejected", "twin_rejected", "n")] {
                let [ours, theirs] =
                    [table, twin].map(|table| database.sql(&format!("SELECT {columns} FROM {table} ORDER BY n")));
                assert_eq!(ours, theirs, "`{table}` with {keys:?} keys and {}", test.1);
            }
        }
    });
}

const CASES: [(Keys, Test); 10] = [
    (Keys::Whole, EQUAL),
    (Keys::Hot, EQUAL),
    (Keys::Hot, BOTH_OR_NULL),
    (Keys::Words, EQUAL),
    (Keys::Padded, OR_NULL),
    (Keys::Rounded, EQUAL),
    (Keys::Whole, IF_NEWER),
    (Keys::Words, IF_NEWER),
    (Keys::Whole, RANGE),
    (Keys::Hot, CROSSED),
];

#[test]
fn insert_update_is_as_row_by_row() {
    writes_as_row_by_row("'insert-update'", &CASES);
}

#[test]
fn update_is_as_row_by_row() {
    writes_as_row_by_row("'update'", &CASES[2..7]);
    writes_as_row_by_row("'update'\nskip-lookup = true", &CASES[5..]);
}

#[test]
fn delete_is_as_row_by_row() {
    writes_as_row_by_row("'delete'", &[(Keys::Words, BOTH_OR_NULL), (Keys::Whole, IF_NEWER)]);
}

#[test]
fn synchronize_is_as_row_by_row() {
    writes_as_row_by_row("'synchronize'\noperation-field = 'operation'", &CASES);
    writes_as_row_by_row("'synchronize'\noperation-field = 'operation'\nverify = true", &CASES);
}

#[test]
fn a_lookup_takes_the_first_match_of_each_row() {
    on_every_driver(|database| {
        for (keys, test) in [(Keys::Words, EQUAL), (Keys::Hot, BOTH_OR_NULL), (Keys::Whole, RANGE)] {
            let rows = rows(keys, 1);
            let (steps, csv) = prepare(database, keys, &rows);
            let options = "type = 'database-lookup'\norder-by = 'n DESC'\nfields = [{ column = 'n', default = '0' }]";
            let found =
                database.project(&format!("{steps}{options}\nkeys = {}", test.0)).file("in.csv", csv).rows("it");
            let query = |row: &Row| row.fill(&format!("SELECT coalesce(max(n), 0) FROM t WHERE {};", test.1));
            let expected = database.sql(&rows.iter().map(query).collect::<String>());
            assert_eq!(
                found[1..].iter().flat_map(|row| row.rsplit('|').next()).collect::<Vec<_>>(),
                expected,
                "{keys:?}"
            );
        }
    });
}

const READ: &str = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = ['id', 'name']
    [steps.it]\nfrom = 'read'\nconnection = 'db'\ntable = 'teas'\nkeys = ['id']\n";

#[test]
fn a_key_alone_says_what_to_write_and_nothing_is_written_twice() {
    on([Kind::Sqlite], |database| {
        database.sql(
            "CREATE TABLE teas (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO teas VALUES (1, 'Assam'), (2, '');
            CREATE TABLE writes (id INTEGER);
            CREATE TRIGGER noted AFTER UPDATE ON teas BEGIN INSERT INTO writes VALUES (new.id); END",
        );
        let project = database.project(&format!("{READ}type = 'insert-update'"));
        let project = project.file("in.csv", "id,name\n1,Assam\n2,\n3,Mate\n3,Mate\n1,ASSAM\n1,ASSAM\n");
        project.run().succeeded();
        assert_eq!(database.sql("SELECT * FROM teas"), ["1|ASSAM", "2|NULL", "3|Mate"]);
        assert_eq!(database.sql("SELECT id FROM writes"), ["2", "1"]);
        project.file("in.csv", "id,name\n1.5,Oolong\n").run().failed_with(&["1.5", "id"]);
    });
}

#[test]
fn a_trigger_sees_every_update_of_a_hot_key() {
    on([Kind::Postgres], |database| {
        database.sql(
            "CREATE TABLE teas (id integer PRIMARY KEY, name text, writes integer DEFAULT 0);
            CREATE FUNCTION noted() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.writes = old.writes + 1; RETURN new; END';
            CREATE TRIGGER noted BEFORE UPDATE ON teas FOR EACH ROW EXECUTE FUNCTION noted()",
        );
        let csv = (0..=50).fold("id,name\n".to_owned(), |csv, row| csv + &format!("1,{row}\n"));
        database.project(&format!("{READ}type = 'insert-update'")).file("in.csv", csv).run().succeeded();
        assert_eq!(database.sql("SELECT * FROM teas"), ["1|50|50"]);
    });
}

#[test]
fn rounds_large_enough_to_be_joined_keep_the_last_values() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE teas (id INTEGER PRIMARY KEY, name VARCHAR(9))");
        let csv = (0..2000).fold("id,name\n".to_owned(), |csv, row| csv + &format!("{},{row}\n", row % 100 + 1));
        database.project(&format!("{READ}type = 'insert-update'")).file("in.csv", csv).run().succeeded();
        let expected: Vec<String> = (1..=100).map(|id| format!("{id}|{}", 1899 + id)).collect();
        assert_eq!(database.sql("SELECT * FROM teas ORDER BY id"), expected);
    });
}

#[test]
fn a_key_with_many_matches_does_not_hide_the_others() {
    on_every_driver(|database| {
        let rows: Vec<String> = (0..700).map(|row| format!("({}, {row})", row / 100)).collect();
        database.sql(&format!(
            "CREATE TABLE teas (id INTEGER, lot INTEGER); INSERT INTO teas VALUES {}, (8, 8)",
            rows.join(",")
        ));
        let rows = |options: &str| {
            let project = database.project(&format!("{READ}type = 'database-lookup'\nfields = ['lot']\n{options}"));
            project.file("in.csv", "id,name\n0,a\n6,b\n7,c\n8,d\n3,e\n").rows("it")[1..].join(" ")
        };
        assert_eq!(rows(""), "0|a|0 6|b|600 7|c| 8|d|8 3|e|300");
        assert_eq!(rows("order-by = 'lot DESC'"), "0|a|99 6|b|699 7|c| 8|d|8 3|e|399");
        assert_eq!(rows("unique = true\nmissing = 'divert'\n[steps.bad]\ntype = 'dummy'\nfrom = 'it.errors'"), "8|d|8");
    });
}

#[test]
fn a_lookup_outlasts_its_cache() {
    on([Kind::Sqlite], |database| {
        database.sql(
            "CREATE TABLE teas (id INTEGER PRIMARY KEY, blend TEXT);
            WITH RECURSIVE ids (id) AS (SELECT 0 UNION ALL SELECT id + 2 FROM ids WHERE id < 30000)
            INSERT INTO teas SELECT id, id || printf('%.2000c', 'x') FROM ids",
        );
        let ids = || (0..40_000).map(|row| row * 7 % 30_000);
        let csv =
            ids().fold("id,name\n".to_owned(), |csv, id| csv + &format!("{id},a name that makes several batches\n"));
        let check = "[steps.wrong]\ntype = 'filter'\nfrom = 'it'\ncondition = 'blend.starts_with(id + \"x\")'";
        let steps = format!("{READ}type = 'database-lookup'\nfields = ['blend']\nmissing = 'drop'\n{check}");
        let project = database.project(&steps).file("in.csv", csv);
        assert_eq!(project.rows("wrong.false").len(), 1);
        assert_eq!(project.rows("wrong").len() - 1, ids().filter(|id| id % 2 == 0).count());
    });
}
