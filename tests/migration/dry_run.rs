use crate::databases::servers::on_every_driver;
use crate::project::Project;

#[test]
fn tables_stay_as_they_are_and_their_rows_can_be_compared_with_a_real_run() {
    on_every_driver(|database| {
        database.sql("CREATE TABLE teas (id INTEGER, name VARCHAR(20), price DECIMAL(8,2)); INSERT INTO teas VALUES (1, 'old', 1)");
        let steps = r#"
            [steps.first]
            type = "execute-sql"
            connection = "db"
            sql = "CREATE TABLE made (n INTEGER)"
            [steps.read]
            type = "csv-input"
            path = "in.csv"
            fields = [{ name = "id", type = "integer" }, { name = "tea" }, { name = "price", type = "number" }]
            [steps.load]
            type = "table-output"
            from = "read"
            connection = "db"
            table = "teas"
            truncate = true
            columns = [{ name = "id" }, { name = "name", field = "tea" }, { name = "price" }]"#;
        let project = database.project(steps).file("in.csv", "id,tea,price\n1,\"Assam, TGFOP\",2.5\n2,,3\n");
        let dry = project.samovar(&["run", "p.toml", "--dry-run", "dry"]).succeeded();
        assert!(dry.stderr.contains("first") && dry.stderr.contains("dry/tables/teas.csv"), "{}", dry.stderr);
        assert_eq!(project.read("dry/tables/teas.csv"), "id,name,price\n1,\"Assam, TGFOP\",2.5\n2,,3\n");
        assert_eq!(database.sql("SELECT name FROM teas"), ["old"]);

        let compare =
            || project.samovar(&["compare", "dry/tables/teas.csv", "db#teas", "--key", "id", "--pipeline", "p.toml"]);
        assert!(
            compare()
                .failed_with(&[])
                .stdout
                .ends_with("0 equal, 1 changed, 1 only in A, 0 only in B\nchanged values: 1 in `name`, 1 in `price`\n")
        );
        // It makes the table that the dry run has not.
        project.run().succeeded();
        compare().succeeded();
    });
}

#[test]
fn files_go_into_the_folder_also_from_a_child_and_later_steps_read_them_there() {
    let pipeline = r#"
        [steps.read]
        type = "csv-input"
        path = "in.csv"
        [steps.each]
        type = "executor"
        from = "read"
        file = "child.toml"
        [steps.again]
        type = "csv-input"
        after = "each"
        path = "log.csv"
        [steps.copy]
        type = "text-output"
        from = "again"
        path = "in.csv""#;
    let child = "[steps.rows]\ntype = 'rows-from-result'\n[steps.log]\ntype = 'text-output'\nfrom = 'rows'\npath = 'log.csv'\nappend = true";
    let project =
        Project::with(pipeline).file("child.toml", child).file("in.csv", "n\n1\n2\n").file("log.csv", "n\n0\n");
    for _ in 0..2 {
        project.samovar(&["run", "p.toml", "--dry-run", "dry"]).succeeded();
        assert_eq!(["dry/files/log.csv", "dry/files/in.csv"].map(|path| project.read(path)), ["n\n0\n1\n2\n"; 2]);
        assert_eq!(["log.csv", "in.csv"].map(|path| project.read(path)), ["n\n0\n", "n\n1\n2\n"]);
    }
}

#[test]
fn a_job_is_refused() {
    let project = Project::with("[entries.make]\ntype = 'create-file'\npath = 'made'");
    project.samovar(&["run", "p.toml", "--dry-run", "dry"]).failed_with(&["takes no job"]);
    assert!(!project.path("made").exists());
}
