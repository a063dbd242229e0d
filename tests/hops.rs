//! How rows get from step to step, and in which order.

use crate::project::{Project, numbers};

const READ: &str = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{ name = 'n', type = 'integer' }]\n";

fn reading(count: usize, steps: &str) -> Project {
    Project::with(&format!("{READ}{steps}")).file("in.csv", numbers(1..=count))
}

#[test]
fn copied_rows_go_down_every_hop_and_dealt_rows_down_one() {
    let receivers = "[steps.a]\ntype = 'dummy'\nfrom = 'read'\n[steps.b]\ntype = 'dummy'\nfrom = 'read'";
    assert_eq!(reading(3, receivers).rows("b"), ["n", "1", "2", "3"]);
    assert_eq!(reading(3, &format!("distribute = true\n{receivers}")).rows("b"), ["n", "2"]);
    assert_eq!(reading(3, &format!("distribute = ['b', 'a']\n{receivers}")).rows("b"), ["n", "1", "3"]);
}

#[test]
fn branches_of_one_stream_meet_in_its_order() {
    let steps = "
        [steps.small]
        type = 'filter'
        from = 'read'
        condition = 'n % 7 == 0'
        [steps.negate]
        type = 'script'
        from = 'small.true'
        script = 'n = -n;'
        [steps.write]
        type = 'text-output'
        from = ['negate', 'small.false']
        path = 'out.csv'";
    let project = reading(300_000, steps);
    project.run().succeeded();
    assert!(project.read("out.csv") == numbers((1..=300_000i64).map(|n| if n % 7 == 0 { -n } else { n })));
}

#[test]
fn unrelated_streams_follow_each_other_in_the_order_of_from() {
    let steps = "
        [steps.grid]
        type = 'data-grid'
        fields = [{ name = 'm', type = 'integer' }]
        rows = [[8], [9]]
        [steps.both]
        type = 'dummy'
        from = ['grid', 'read']";
    assert_eq!(reading(2, steps).rows("both"), ["m", "8", "9", "1", "2"]);
}

#[test]
fn a_stream_looked_up_in_itself_spills_and_keeps_its_lines() {
    let pipeline = "
        [steps.read]
        type = 'csv-input'
        path = 'in.csv'
        [steps.look]
        type = 'stream-lookup'
        from = 'read'
        lookup = 'read'
        keys = ['n']
        fields = [{ field = 'n', rename = 'same' }]
        [steps.convert]
        type = 'select-values'
        from = 'look'
        change = [{ name = 'same', type = 'integer' }]";
    let project = Project::with(pipeline).file("in.csv", numbers(1..=600_000) + "many\n");
    let mut command = project.command(&["run", "p.toml", "--memory", "8MiB"]);
    crate::project::Outcome::of(command.env("TMPDIR", project.path(""))).failed_with(&["in.csv, line 600002", "many"]);
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);
}

#[test]
fn a_step_that_starts_after_another_reads_its_file() {
    let steps = "
        [steps.write]
        type = 'text-output'
        from = 'read'
        path = 'middle.csv'
        [steps.again]
        type = 'csv-input'
        after = 'write'
        path = 'middle.csv'
        fields = [{ name = 'n' }]
        [steps.copy]
        type = 'text-output'
        from = 'again'
        path = 'out.csv'";
    let project = reading(3, steps).file("middle.csv", "n\nstale\n");
    project.run().succeeded();
    assert_eq!(project.read("out.csv"), numbers(1..=3));
}

#[test]
fn a_bad_lazy_value_fails_only_the_step_that_reads_it() {
    let lazy = |fields: &str| {
        let pipeline = format!(
            "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nlazy = true\n\
             fields = [{{ name = 'id' }}, {{ name = 'n', type = 'integer' }}]\n\
             [steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = 'out.csv'\nfields = {fields}"
        );
        Project::with(&pipeline).file("in.csv", "id,n\na,1\nb,two\n").run()
    };
    lazy("['id']").succeeded();
    lazy("['n']").failed_with(&["step `write`", "in.csv, line 3", "`n`", "two"]);
}

#[test]
fn a_bad_eager_value_fails_even_if_nothing_reads_it() {
    let project = Project::with(&format!("{READ}[steps.end]\ntype = 'dummy'\nfrom = 'read'"));
    project.file("in.csv", "n\n1\ntwo\n").run().failed_with(&["step `read`", "line 3", "two"]);
}

#[test]
fn every_kind_of_step_gives_the_same_rows_on_1_2_and_8_threads() {
    let steps = "
        distribute = true
        [steps.third]
        type = 'script'
        from = 'read'
        script = 'let key = n % 1000; let share = 1.0 / n;'
        [steps.other]
        type = 'script'
        from = 'read'
        script = 'let key = n % 77; let share = 0.1 * n;'
        [steps.number]
        type = 'add-sequence'
        from = ['third', 'other']
        field = 'id'
        [steps.sort]
        type = 'sort'
        from = 'number'
        by = ['key']
        [steps.group]
        type = 'group-by'
        from = 'sort'
        by = ['key']
        aggregates = [{ name = 'total', function = 'sum', field = 'share' }, { name = 'last', function = 'last', field = 'id' }]
        [steps.look]
        type = 'stream-lookup'
        from = 'number'
        lookup = 'group'
        keys = ['key']
        fields = ['total', 'last']
        [steps.write]
        type = 'text-output'
        from = 'look'
        path = 'out.csv'";
    let project = reading(250_000, steps);
    let written = ["1", "2", "8"].map(|threads| {
        project.samovar(&["run", "p.toml", "--threads", threads]).succeeded();
        project.read("out.csv")
    });
    assert_eq!(written[0].lines().count(), 250_001);
    assert!(written[0] == written[1] && written[0] == written[2]);
}

/// A Kettle file in which the filter `Keep` passes both rows of `Rows`, and `Out` writes what it gets to `out`.
fn kettle_filter(targets: &str, hop_to_out: &str, further: &str) -> Project {
    let file = format!(
        "<transformation>
           <order><hop><from>Rows</from><to>Keep</to></hop><hop><from>Keep</from>{hop_to_out}</hop></order>
           <step><name>Rows</name><type>RowGenerator</type><limit>2</limit>
             <fields><field><name>v</name><type>String</type><nullif>x</nullif></field></fields></step>
           <step><name>Keep</name><type>FilterRows</type>{targets}
             <compare><condition><function>TRUE</function></condition></compare></step>
           <step><name>Out</name><type>TextFileOutput</type><compression>None</compression>
             <file><name>out</name><zipped>Y</zipped></file></step>
           {further}
         </transformation>"
    );
    Project::new().file("x.ktr", file)
}

#[track_caller]
fn assert_both_rows_arrive(project: &Project) {
    project.samovar(&["run", "x.ktr"]).succeeded();
    assert_eq!(project.read("out"), "x\nx\n");
}

#[test]
fn a_kettle_file_names_its_steps_in_any_letter_case() {
    assert_both_rows_arrive(&kettle_filter("<send_true_to>OUT</send_true_to>", "<to>out</to>", ""));
}

#[test]
fn a_kettle_target_that_was_deleted_is_none() {
    assert_both_rows_arrive(&kettle_filter("<send_true_to>Gone</send_true_to>", "<to>Out</to>", ""));
}

#[test]
fn a_kettle_target_that_no_hop_leads_to_is_refused() {
    let project = kettle_filter("<send_true_to>Out</send_true_to>", "<to>Out</to><enabled>N</enabled>", "");
    project.samovar(&["run", "x.ktr"]).failed_with(&["Keep", "`Out`", "no enabled hop"]);
}

#[test]
fn a_lone_kettle_step_that_was_never_set_up_harms_no_run() {
    let lone = |kind| format!("<step><name>Lone</name><type>{kind}</type><GUI><draw>Y</draw></GUI></step>");
    assert_both_rows_arrive(&kettle_filter("", "<to>Out</to>", &lone("FieldSplitter")));
    kettle_filter("", "<to>Out</to>", &lone("Unheard")).samovar(&["run", "x.ktr"]).failed_with(&["Unheard"]);
}

#[test]
fn kettle_steps_behind_a_disabled_hop_and_a_dummy_need_no_fields() {
    let file = "<transformation>
          <order>
            <hop><from>Rows</from><to>Meet</to><enabled>N</enabled></hop><hop><from>Meet</from><to>Sort</to></hop>
          </order>
          <step><name>Rows</name><type>RowGenerator</type><limit>2</limit></step>
          <step><name>Meet</name><type>Dummy</type></step>
          <step><name>Sort</name><type>SortRows</type><fields><field><name>v</name></field></fields></step>
        </transformation>";
    let outcome = Project::new().file("x.ktr", file).samovar(&["run", "x.ktr"]).succeeded();
    assert!(outcome.stderr.contains("no row can reach it"), "{}", outcome.stderr);
}
