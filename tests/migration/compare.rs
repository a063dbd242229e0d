use crate::project::Project;

fn pair(a: &str, b: &str) -> Project {
    Project::new().file("a.csv", a).file("b.txt", b)
}

#[test]
fn rows_are_matched_by_key_whatever_the_order_and_the_dialect() {
    let project = pair(
        "id,zip,tea\n1,007,Assam\n2,1,Sencha\n3,1,x\n3,1,x\n",
        "TEA;ID;zip;at\r\nx;3;1;0\r\nAssam;1;7;0\r\nMate;4;1;0\r\n",
    );
    let expected = r#"only in B: the column `at`
changed: id="1": zip is "007" in A and "7" in B
only in A: id="2" zip="1" tea="Sencha"
only in A: id="3" zip="1" tea="x"
only in B: id="4" zip="1" tea="Mate"
rows: 1 equal, 1 changed, 2 only in A, 1 only in B
changed values: 1 in `zip`
"#;
    assert_eq!(project.samovar(&["compare", "a.csv", "b.txt", "--key", "id"]).failed_with(&[]).stdout, expected);
    assert_eq!(project.samovar(&["compare", "a.csv", "b.txt", "--key", "idd"]).code, Some(2));
}

#[test]
fn a_tolerance_is_for_numbers_and_hides_no_long_id() {
    let project = pair("k,v\na,1.50\nb,2.004\nc,12345678901234567\n", "k,v\na,1.5\nb,2\nc,12345678901234568\n");
    let last = |most| {
        project
            .samovar(&["compare", "a.csv", "b.txt", "-k", "k", "--tolerance", most])
            .stdout
            .lines()
            .last()
            .unwrap()
            .to_owned()
    };
    assert_eq!(["0", "0.004"].map(last), ["changed values: 2 in `v`", "changed values: 1 in `v`"]);
    project.samovar(&["compare", "a.csv", "b.txt", "--ignore", "v"]).succeeded();
}

#[test]
fn the_counts_are_those_of_the_changes_made_also_when_rows_spill() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut a, mut b, mut counts) = (Vec::new(), Vec::new(), [0; 4]);
    for id in 0..900 {
        let (fate, text) = (random.usize(..4), "é".repeat(random.usize(1..2000)));
        counts[fate] += 1;
        a.extend((fate != 3).then(|| format!("{id},{text}\n")));
        b.extend((fate != 2).then(|| format!("{id},{text}{}\n", if fate == 1 { "!" } else { "" })));
    }
    random.shuffle(&mut b);
    let project = pair(&format!("id,text\n{}", a.concat()), &format!("id,text\n{}", b.concat()));
    let shown = project.samovar(&["compare", "a.csv", "b.txt", "-k", "id", "-n", "1", "--memory", "1MiB"]).stdout;
    let [equal, changed, only_a, only_b] = counts;
    assert!(shown.contains(&format!("rows: {equal} equal, {changed} changed, {only_a} only in A, {only_b} only in B")));
}
