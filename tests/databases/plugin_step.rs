//! A step in a loaded library uses the host's connections.

use super::servers::on_every_driver;
use crate::plugins::with_rust_example;

#[test]
fn the_example_plugin_counts_rows_on_every_driver() {
    on_every_driver(|database| {
        database.sql(r#"CREATE TABLE "Tea list" (id INTEGER); INSERT INTO "Tea list" VALUES (1), (2)"#);
        let steps = r#"
            [steps]
            counts = { type = "row-counts", connection = "db", tables = ["missing", "Tea list"] }
            found = { type = "text-output", from = "counts", path = "found.csv" }
            absent = { type = "text-output", from = "counts.errors", path = "absent.csv" }
        "#;
        let project = with_rust_example(database.project(steps));
        project.samovar(&["run", "p.toml", "--plugins", "plugins"]).succeeded();
        assert_eq!(project.read("found.csv"), "table,rows\nTea list,2\n");
        assert!(project.read("absent.csv").contains("missing"));
    });
}
