//! Files as parts, on a disk and in S3.

use super::{command, configuration, contents, from_orders, job, orders, run};
use crate::formats::remote::Store;
use crate::project::Project;

#[test]
fn parts_take_the_place_of_earlier_ones_and_are_read_again_in_order() {
    let write = "disk = { type = 'text-output', from = 'orders', path = 'parts/out.csv.gz' }
        cloud = { type = 'parquet-output', from = 'orders', path = 's3://shop/out.parquet' }
        whole = { type = 'parquet-output', from = 'orders', path = 'groups.parquet', keep-on-failure = true, rows-per-group = 1000 }";
    let read = "[steps]
        disk = { type = 'csv-input', path = 'parts/out.csv.gz/part-*' }
        a = { type = 'text-output', from = 'disk', path = 'disk.csv', keep-on-failure = true }
        cloud = { type = 'parquet-input', path = 's3://shop/out.parquet/part-*' }
        b = { type = 'text-output', from = 'cloud', path = 'cloud.csv', keep-on-failure = true }
        whole = { type = 'parquet-input', path = 'groups.parquet' }
        c = { type = 'text-output', from = 'whole', path = 'groups.csv', keep-on-failure = true }";
    let project = Project::new()
        .file("samovar.toml", configuration("parts = true\nsplit-size = '100KiB'"))
        .file("orders.csv", orders(15_000))
        .file("parts/out.csv.gz/part-00090.csv.gz", "stale")
        .file("parts/out.csv.gz/notes.txt", "not a part")
        .file("store/shop/out.parquet/part-00090.parquet", "stale")
        .file("write.toml", from_orders(write))
        .file("read.toml", read)
        .file("job.toml", job(&["write.toml", "read.toml"]));
    let store = Store::of(project);
    let project = &store.project;
    let log =
        run(store.reached_by(&mut command(project, &["run", "job.toml", "--log-level", "detail"]))).succeeded().stderr;

    let names =
        |folder| contents(&project.path(folder)).into_keys().map(|name| name.display().to_string()).collect::<Vec<_>>();
    let parts = |extension| (0..4).map(|number| format!("part-0000{number}.{extension}")).collect::<Vec<_>>();
    assert_eq!(names("parts/out.csv.gz"), [vec!["notes.txt".to_owned()], parts("csv.gz")].concat(), "{log}");
    assert_eq!(names("store/shop/out.parquet"), parts("parquet"));
    assert!(log.contains("whole: 4 tasks"), "{log}");
    for name in ["disk.csv", "cloud.csv", "groups.csv"] {
        assert!(project.read(name) == orders(15_000), "{name} differs");
    }
}
