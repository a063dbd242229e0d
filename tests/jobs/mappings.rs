//! Pipelines that use other files as steps.

use crate::project::{Project, numbers};

const BOXES: &str = r#"
[steps.boxes]
type = "data-grid"
fields = ["label", { name = "w", type = "integer" }, { name = "h", type = "integer" }]
rows = [["door", 2, 7], ["slit", 0, 9]]
"#;

const AREA: &str = r#"[params]
unit = "none"
[steps.in]
type = "mapping-input"
fields = [{ name = "width", type = "integer" }, { name = "height", type = "integer" }]
[steps.multiply]
type = "script"
from = "in"
script = 'let area = width * height; let unit = param("unit");'
[steps.out]
type = "mapping-output"
from = "multiply"
"#;

/// It rejects a width of 0.
const RATIO: &str = r#"[steps.in]
type = "mapping-input"
[steps.divide]
type = "script"
from = "in"
script = "let ratio = h / w;"
[steps.out]
type = "mapping-output"
from = "divide"
"#;

const RENAMES: &str = "rename-in = { w = 'width', h = 'height' }";

fn step(name: &str, step_type: &str, options: &str) -> String {
    format!("[steps.{name}]\ntype = '{step_type}'\n{options}\n")
}

fn mapping(name: &str, file: &str, options: &str) -> String {
    step(name, "mapping", &format!("file = '{file}'\n{options}"))
}

/// A file that hands its rows to `file`.
fn wrapper(file: &str) -> String {
    step("in", "mapping-input", "")
        + &mapping("inner", file, "from = 'in'")
        + &step("out", "mapping-output", "from = 'inner'")
}

fn with_boxes(steps: &str) -> Project {
    Project::with(&format!("{BOXES}{steps}")).file("area.toml", AREA).file("ratio.toml", RATIO)
}

#[test]
fn each_use_of_a_file_has_its_own_parameters_and_names() {
    let first =
        format!("from = 'boxes'\n{RENAMES}\nrename-back = true\nrename-out = {{ unit = 'in' }}\nparams.unit = 2");
    let second = "from = 'first'\nrename-in = { area = 'width', h = 'height' }";
    let project = with_boxes(&(mapping("first", "area.toml", &first) + &mapping("second", "area", second)));
    assert_eq!(project.rows("first"), ["label|w|h|area|in", "door|2|7|14|2", "slit|0|9|0|2"]);
    assert_eq!(project.rows("second")[..2], ["label|w|height|width|in|area|unit", "door|2|7|14|2|98|none"]);
    assert_eq!(project.rows("first/in")[0], "label|width|height");
}

#[test]
fn fields_can_swap_names_and_be_put_in_order() {
    let pass = step("in", "mapping-input", "fields = ['w']\nlisted-first = true")
        + &step("out", "mapping-output", "from = 'in'");
    let swap = mapping("swap", "pass.toml", "from = 'boxes'\nrename-in = { w = 'h', h = 'w' }");
    let push = mapping("push", "pass.toml", "from = 'boxes'\nrename-in = { h = 'w' }");
    let project = with_boxes(&(swap + &push)).file("pass.toml", pass);
    assert_eq!(project.rows("swap")[..2], ["w|h|label", "7|2|door"]);
    assert_eq!(project.rows("push")[..2], ["w|label|w_1", "7|door|2"]);
}

#[test]
fn variables_are_passed_only_on_request_and_a_misspelt_parameter_is_refused() {
    let project = |options: &str| {
        let steps = mapping("m", "area.toml", &format!("from = 'boxes'\n{RENAMES}\n{options}"));
        with_boxes(&format!("{steps}[params]\nunit = 'feet'"))
    };
    assert!(project("").rows("m")[1].ends_with("|none"));
    assert!(project("pass-variables = true").rows("m")[1].ends_with("|feet"));
    assert!(project("pass-variables = true\nparams.unit = 'sq ${unit}'").rows("m")[1].ends_with("|sq feet"));
    project("params.uint = 'm'").run().failed_with(&["step `m`", "no parameter `uint`", "`unit`"]);
}

#[test]
fn several_inputs_and_outputs_go_by_name() {
    let pair = [
        step("left", "mapping-input", ""),
        step("right", "mapping-input", ""),
        step("wide", "filter", "from = 'left'\ncondition = 'w > 0'"),
        step("kept", "mapping-output", "from = 'wide'"),
        step("others", "mapping-output", "from = ['wide.false', 'right']"),
    ];
    let extra = BOXES.replace("boxes", "extra").replace("door", "gate").replace("\"w\"", "\"x\"");
    let options =
        "from = 'boxes'\ninputs = [{ name = 'left' }, { name = 'right', from = 'extra', rename = { x = 'w' } }]";
    let call =
        mapping("m", "pair.toml", &format!("{options}\noutputs = [{{ name = 'others', rename = {{ w = 'y' }} }}]"));
    let project = |from: &str| {
        with_boxes(&(extra.clone() + &call + &step("end", "dummy", from))).file("pair.toml", pair.concat())
    };
    assert_eq!(project("from = 'm.kept'").rows("end"), ["label|w|h", "door|2|7"]);
    let others = ["label|y|h", "slit|0|9", "gate|2|7", "slit|0|9"];
    assert_eq!(project("from = 'm'").rows("end"), others);
    assert_eq!(project("from = 'm'").rows("m.others"), others);
    project("from = 'm.kepd'").run().failed_with(&["step `end`", "no output `kepd`", "`kept`"]);
    let vague = with_boxes(&mapping("m", "pair.toml", "from = 'boxes'")).file("pair.toml", pair.concat());
    vague.run().failed_with(&["several inputs: `left`, `right`"]);
}

#[test]
fn a_file_with_no_ports_works_in_its_own_folder_and_can_be_waited_for() {
    let write = format!("{BOXES}{}", step("write", "text-output", "from = 'boxes'\npath = 'boxes.csv'"));
    let read = step("read", "csv-input", "path = 'lib/boxes.csv'\nfields = ['label']\nafter = 'm'");
    let copy = step("copy", "text-output", "from = 'read'\npath = 'labels.csv'");
    let project = Project::with(&(read + &copy + &mapping("m", "lib/write.toml", ""))).file("lib/write.toml", write);
    project.run().succeeded();
    assert_eq!(project.read("labels.csv"), "label\ndoor\nslit\n");
}

#[test]
fn what_a_mapping_writes_stands_and_falls_with_its_caller() {
    let store = [
        "[connections.own]\nurl = 'sqlite:shop.db'\n".to_owned(),
        step("in", "mapping-input", ""),
        step("table", "table-output", "from = 'in'\nconnection = 'own'\ntable = 'boxes'"),
        step("file", "text-output", "from = 'table'\npath = 'boxes.csv'"),
        step("out", "mapping-output", "from = 'file'"),
    ];
    let stop = step("stop", "abort", "from = 'boxes'\nafter = 'm'");
    let count = step("count", "table-input", "connection = 'db'\nsql = 'select count(*) n from boxes'");
    let call =
        format!("{}[connections.db]\nurl = 'sqlite:lib/shop.db'\n", mapping("m", "lib/store.toml", "from = 'boxes'"));
    let project = with_boxes(&call).file("lib/store.toml", store.concat()).file("lib/shop.db", "");
    assert!(project.samovar(&["sql", "p.toml", "--execute"]).succeeded().stdout.contains("CREATE TABLE"));
    let project =
        project.file("p.toml", format!("{BOXES}{call}{count}")).file("fails.toml", format!("{BOXES}{call}{stop}"));
    assert_eq!(project.rows("m").len(), 3);
    project.samovar(&["run", "fails.toml"]).failed_with(&["step `stop`"]);
    assert_eq!(project.rows("count")[1], "0");
    assert!(!project.path("lib/boxes.csv").exists());
    project.run().succeeded();
    assert_eq!(project.rows("count")[1], "2");
    assert_eq!(project.read("lib/boxes.csv").lines().count(), 3);
}

#[test]
fn nested_mappings_keep_the_order_of_rows_on_any_number_of_threads() {
    let count = step("in", "mapping-input", "") + &step("number", "add-sequence", "from = 'in'\nfield = 'id'");
    let steps = [
        step("read", "csv-input", "path = 'n.csv'"),
        mapping("m", "lib/outer.toml", "from = 'read'"),
        step("write", "text-output", "from = 'm'\npath = 'out.csv'"),
    ];
    let project = Project::with(&steps.concat()).file("n.csv", numbers(1..=150_000));
    let project = project.file("lib/outer.toml", wrapper("count.toml"));
    let project = project.file("lib/count.toml", count + &step("out", "mapping-output", "from = 'number'"));
    let expected = (1..=150_000).fold("n,id\n".to_owned(), |text, n| text + &format!("{n},{n}\n"));
    for threads in ["1", "4"] {
        project.samovar(&["run", "p.toml", "--threads", threads]).succeeded();
        assert!(project.read("out.csv") == expected);
    }
}

#[test]
fn errors_show_the_mappings_own_file() {
    let project = with_boxes(&mapping("m", "outer.toml", "from = 'boxes'")).file("outer.toml", wrapper("ratio.toml"));
    project.run().failed_with(&["step `divide`", "ratio.toml:6", "h / w", "`m/inner/divide`", "\"divide.errors\""]);
    let project = project.file("ratio.toml", RATIO.replace("script = ", "skript = "));
    project.samovar(&["check", "p.toml"]).failed_with(&["no option `skript`", "ratio.toml:6"]);
    let unnamed = with_boxes(&mapping("m", "area.toml", "from = 'boxes'"));
    unnamed.run().failed_with(&["area.toml:5", "width", "height", "the rows of `boxes` have no such field"]);
}

#[test]
fn rejected_rows_can_leave_by_an_output() {
    let steps = mapping("m", "ratio.toml", "from = 'boxes'") + &step("bad", "dummy", "from = 'm.errors'");
    let project = with_boxes(&steps);
    project.run().failed_with(&["step `divide`", "\"divide.errors\""]);
    let project =
        project.file("ratio.toml", RATIO.to_owned() + &step("errors", "mapping-output", "from = 'divide.errors'"));
    project.run().succeeded();
    assert!(project.rows("bad")[1].starts_with("slit|0|9|"));
}

#[test]
fn endless_and_huge_nests_are_refused() {
    let project = with_boxes(&mapping("m", "a.toml", "from = 'boxes'"));
    let project = project.file("a.toml", wrapper("b.toml")).file("b.toml", wrapper("./a.toml"));
    project.run().failed_with(&["includes itself: a.toml -> b.toml -> a.toml"]);

    let nest = |uses: usize, depth: usize| {
        let level =
            |next: usize| (0..uses).map(|n| mapping(&format!("m{n}"), &format!("{next}.toml"), "")).collect::<String>();
        let files = (0..depth).fold(Project::with(&level(0)), |to, n| to.file(&format!("{n}.toml"), level(n + 1)));
        files.file(&format!("{depth}.toml"), "").samovar(&["check", "p.toml"])
    };
    assert_eq!(nest(50, 8).failed_with(&["limit of 10000 steps"]).stderr.matches("error").count(), 1);
    nest(1, 64).failed_with(&["deeper than the limit of 64"]);
    nest(1, 63).succeeded();
}

#[test]
fn a_missing_file_is_an_error_unless_offline() {
    let project = with_boxes(&(mapping("m", "gone.toml", "from = 'boxes'") + &step("end", "dummy", "from = 'm'")));
    project.samovar(&["check", "p.toml"]).failed_with(&["step `m`", "gone.toml"]);
    project.samovar(&["check", "p.toml", "--offline"]).succeeded();
    assert_eq!(project.rows("boxes").len(), 3);
}

#[test]
fn a_mappings_file_by_itself_has_its_declared_fields_and_no_rows() {
    let project = Project::with(AREA);
    project.run().succeeded();
    assert_eq!(project.rows("out"), ["width|height|area|unit"]);
}

#[test]
fn each_copy_is_a_lane_and_each_use_has_its_own_counter() {
    let total = [
        step("in", "mapping-input", ""),
        step("sum", "memory-group-by", "from = 'in'\naggregates = [{ name = 'total', function = 'sum', field = 'h' }]"),
        step("out", "mapping-output", "from = 'sum'"),
    ];
    let project =
        with_boxes(&format!("distribute = true\n{}", mapping("m", "total.toml", "from = 'boxes'\ncopies = 2")));
    assert_eq!(project.file("total.toml", total.concat()).rows("m"), ["total", "7", "9"]);

    let number =
        step("in", "mapping-input", "") + &step("number", "add-sequence", "from = 'in'\nfield = 'id'\ncounter = 'c'");
    let uses = mapping("a", "number.toml", "from = 'boxes'") + &mapping("b", "number.toml", "from = 'a'");
    let project = with_boxes(&uses).file("number.toml", number + &step("out", "mapping-output", "from = 'number'"));
    assert_eq!(project.rows("b")[1..], ["door|2|7|1|1", "slit|0|9|2|2"]);
}

#[test]
fn a_failure_under_an_executor_still_names_the_mappings_file() {
    let child = format!("{BOXES}{}", mapping("m", "ratio.toml", "from = 'boxes'"));
    let project =
        with_boxes(&step("each", "executor", "from = 'boxes'\nfile = 'child.toml'")).file("child.toml", child);
    project.run().failed_with(&["ratio.toml, step `divide`", "child.toml, step `m/divide`"]);
}

#[test]
fn kettles_main_path_takes_the_hops_that_no_output_names() {
    let hop = |from: &str, to: &str| format!("<hop><from>{from}</from><to>{to}</to><enabled>Y</enabled></hop>");
    let element = |name: &str, id: &str, body: &str| format!("<step><name>{name}</name><type>{id}</type>{body}</step>");
    let grid = "<fields><field><name>z</name></field><field><name>y</name></field><field><name>x</name></field></fields>\
        <data><line><item>1</item><item>2</item><item>3</item></line></data>";
    let call = "<filename>child.ktr</filename><mappings><input><mapping><main_path>Y</main_path></mapping></input><output>\
        <mapping><input_step>Side</input_step><output_step>named</output_step>\
        <connector><parent>x</parent><child>side</child></connector></mapping>\
        <mapping><input_step>out</input_step><main_path>Y</main_path></mapping></output></mappings>";
    let listed = "<distribute>N</distribute><fields><field><name>y</name></field><select_unspecified>Y</select_unspecified></fields>";
    let file = |hops: &[String], steps: &[String]| {
        format!("<transformation><order>{}</order>{}</transformation>", hops.concat(), steps.concat())
    };
    let main = file(
        &[hop("grid", "m"), hop("m", "named"), hop("m", "rest")],
        &[
            element("grid", "DataGrid", grid),
            element("m", "Mapping", call),
            element("named", "Dummy", ""),
            element("rest", "Dummy", ""),
        ],
    );
    let child = file(
        &[hop("in", "side"), hop("in", "out")],
        &[
            element("in", "MappingInput", listed),
            element("side", "MappingOutput", ""),
            element("out", "MappingOutput", ""),
        ],
    );
    let project = Project::new().file("p.ktr", main).file("child.ktr", child);
    project.samovar(&["convert", "p.ktr"]).succeeded();
    std::fs::remove_file(project.path("child.ktr")).unwrap();
    assert_eq!(project.rows("rest"), ["y|x|z", "2|3|1"]);
    assert_eq!(project.rows("named"), ["y|side|z", "2|3|1"]);
}
