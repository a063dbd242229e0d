//! Formulas and Java's library give Kettle's results or are refused, and so do `system-info` and `random-value`.

use std::collections::HashSet;

use crate::project::{Project, numbers};

/// The step `code`, on three rows, of which the second is all null.
fn project(options: &str) -> Project {
    let pipeline = format!(
        r#"
        [steps.read]
        type = "csv-input"
        path = "in.csv"
        fields = [
            "s",
            {{ name = "n", type = "integer" }},
            {{ name = "x", type = "number" }},
            {{ name = "g", type = "big-number" }},
            {{ name = "d", type = "date", mask = "yyyy-MM-dd HH:mm" }},
        ]

        [steps.code]
        from = "read"
        {options}

        [steps.failed]
        type = "dummy"
        from = "code.errors"
        "#
    );
    let rows = "s,n,x,g,d\n18,7,0.1,12.50,2020-01-31 18:00\n,,,,\nGreen tea,0,-2.5,-600,2021-03-01 00:00\n";
    Project::with(&pipeline).file("in.csv", rows)
}

fn formula(formula: &str) -> Project {
    project(&format!("type = 'formula'\nfields = [{{ name = 'r', formula = '''{formula} ''' }}]"))
}

/// The field `r` of the rows that were not rejected, with `|` between them.
fn results(project: &Project) -> String {
    let rows = project.rows("code");
    rows[1..].iter().map(|row| row.splitn(6, '|').last().unwrap()).collect::<Vec<_>>().join("|")
}

#[track_caller]
fn assert_formulas(cases: &[(&str, &str)]) {
    let wrong = cases.iter().map(|(source, expected)| (source, expected, results(&formula(source))));
    let wrong: Vec<_> = wrong.filter(|(_, expected, found)| found != *expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn arithmetic_is_decimal() {
    assert_formulas(&[
        (r#"[x] * 3 & " " & [g] * 1.10 & " " & -[n] & " " & [n] / 8"#, "0.3 13.7500 -7 0.875||-7.5 -660.00 0 0"),
        ("INT(1 / 3 * 3) + INT([n] / -2)", "-3||1"),
        ("[x] / [n] * 7", "0.1|"),
        ("2 * (1 / 3) * [x] * 30", "2.0||-50.0"),
        (r#"MOD([x]; 2) & " " & -2 ^ 2 & " " & SQRT(16) & " " & [n]%"#, "0.1 4.0 4 0.07||1.5 4.0 4 0"),
        (r#"EVEN([x]) & ODD([x]) & ODD([n]) & ODD([n] + 1) & ISEVEN([n])"#, "2179FALSE||-4-311TRUE"),
        ("SUM([n]; [x]; TRUE()) + AVERAGE([n]; 1) + MAX([x]; [n]; -1)", "19.1||-1.0"),
        ("SQRT([x])^2 > 0", "Y|"),
        ("[s] + 1", "19.0|"),
        ("N([s]) + LOG(8; 2)", "21.0||3.0"),
    ]);
}

#[test]
fn null_spreads_only_from_what_is_computed() {
    assert_formulas(&[
        ("IF(TRUE(); 1; [n])", "1|1|1"),
        ("OR(TRUE(); [n] > 0) & AND(FALSE(); [n] > 0)", "TRUEFALSE|TRUEFALSE|TRUEFALSE"),
        ("AND(TRUE(); [n] > 0)", "Y||N"),
        ("AND(NOT(ISBLANK([n])); [n] > 0)", "Y|N|N"),
        ("IF(OR([x] > 0; IF([n] = 0; NA(); TRUE())); 1; 2)", "1||"),
        ("LEN(IF([n] > 0; [s]; NA())) + 1", "3||"),
        (r#"IFNA([s] & "!"; "none") & IFNA(IF([n] = 0; NULL(); [n]); -1)"#, "18!7|none-1|Green tea!-1"),
        (r#"ISBLANK(LEFT([s]; 0)) & LEN(LEFT("a"; 0)) & ("" < "a")"#, "FALSE0TRUE|TRUE0TRUE|FALSE0TRUE"),
        ("ISNA([n] + NA()) & ISTEXT([s]) & ISNONTEXT([n])", "TRUETRUETRUE|TRUEFALSETRUE|TRUETRUETRUE"),
        (r#"IN([n] + 1; 1; "8") & XOR([n] > 0; [x] > 0) & ISNUMBER([n])"#, "TRUEFALSETRUE||TRUEFALSETRUE"),
        (r#"CHOOSE([n] + 1; "first"; [s])"#, "|first"),
        (r#"IF([n] = 0; ERROR("none left"); [n]) + 1"#, "8|"),
        (
            r#"ISERROR(FIND("tea"; [s])) & ISERR(1 / [n]) & ISERROR(VALUE([s]))"#,
            "TRUEFALSEFALSE|TRUEFALSETRUE|FALSETRUETRUE",
        ),
    ]);
}

#[test]
fn text_counts_from_one() {
    assert_formulas(&[
        (r#"LEFT([s]; FIND(" "; [s]) - 1)"#, "|Green"),
        (r#"MID([s]; [n]; 2) & "!""#, "!|"),
        (
            r#"SEARCH("E?N"; [s]) & SUBSTITUTE([s]; "e"; "3"; 2) & REPLACE([s]; 2; 99; "") & STRINGCOUNT([s]; "e")"#,
            "|3Gre3n teaG3",
        ),
        (
            r#"PROPER([s]) & CHAR([n] + 65) & CODE([s]) & T([n]) & CLEAN(CHAR(9)) & URLENCODE([s])"#,
            "18H4918||Green TeaA71Green+tea",
        ),
        (
            r#"FIXED([g] * 100; 1) & " " & FIXED([g] * 100; 0; TRUE()) & " " & DOLLAR([x])"#,
            "1,250.0 1250 $0.10||-60,000.0 -60000 -$2.50",
        ),
        (
            r#"([s] = 18.0) & ([s] > 9) & LIKE([s]; "G%a") & BEGINSWITH([s]; "1")"#,
            "TRUETRUEFALSETRUE||FALSETRUETRUEFALSE",
        ),
    ]);
}

#[test]
fn dates_are_counts_of_days() {
    assert_formulas(&[
        (r#"TEXT([d] + 0.25; "MM-dd HH") & TEXT([d] - [n]; " MM-dd HH")"#, "02-01 00 01-24 18||03-01 06 03-01 00"),
        ("[d] - DATE(2020; 1; 1)", "30.75||425.0"),
        (r#"TEXT(DATEVALUE([d]) + TIME(1; 90; 0); "dd HH:mm") & HOUR(TIMEVALUE([d]))"#, "31 02:3018||01 02:300"),
        (r#"DATEDIF([d]; "2020-02-29"; "m") & " " & DATEDIF([d]; "3/5/2021"; "md")"#, "1 5||-12 4"),
        (
            r#"([d] > "2020-06-01") & ([d] <> "") & WEEKDAY([d]; 3) & DAY(MONTHEND([d] + 1))"#,
            "FALSETRUE429||TRUETRUE031",
        ),
        (r#"YEAR(MAX([d]; PARSEDATE("1.1.2021"; "d.M.yyyy"))) & DAYS(YESTERDAY(); TODAY())"#, "20211||20211"),
        (r#""" & [d]"#, "Fri Jan 31 18:00:00 UTC 2020||Mon Mar 01 00:00:00 UTC 2021"),
    ]);
}

#[test]
fn each_branch_is_converted_to_the_type_of_the_field() {
    for (kind, source, expected) in [
        ("integer", r#"IF([n] > 0; [g] / 3; "")"#, "4||"),
        ("integer", "[x] * 1.5", "0||-3"),
        ("string", r#"IF([n] > 0; [n]; "none")"#, "7.0||none"),
        ("big-number", "[n] / 3 * 3", "7.0||0.0"),
        ("date", r#"IF([n] > 0; [d] + 1; "")"#, "2020/02/01 18:00:00.000||"),
    ] {
        let field = format!("{{ name = 'r', type = '{kind}', formula = '{source}' }}");
        assert_eq!(results(&project(&format!("type = 'formula'\nfields = [{field}]"))), expected, "{source}");
    }
}

#[test]
fn a_faulty_formula_is_refused_where_it_stands() {
    for (source, words) in [
        ("1 + UPER([s])", ["no function `UPER`", "`UPPER`", "^^^^^^^^^"]),
        ("LEFT([s], 2)", ["`;` or `)` is expected", "separated by `;`", "^"]),
        ("LEN([t])", ["no such field", "`t`", "^^^"]),
        ("IF([n] > 0)", ["`IF` takes 2 to 3 arguments", "not 1", "^"]),
        (r#"2 * LOOKUP("n")"#, ["`LOOKUP` is not supported", "`script`", "^"]),
        (r#""open"#, ["no closing quote", "code", "^"]),
    ] {
        formula(source).samovar(&["check", "p.toml"]).failed_with(&words);
    }
    for piece in ["(", "-(", r#"(")"&"#, "1+", "NOT(", "IF(1;"] {
        formula(&piece.repeat(60_000 / piece.len())).samovar(&["check", "p.toml"]).failed_with(&["200 levels"]);
    }
}

#[test]
fn nesting_does_not_multiply_the_rhai() {
    for wrapper in
        ["AND(@; [n] > 0)", "OR([x] > 0; @)", "ISBLANK(IF(@; [n]; 1))", "ISERROR(1 / @)", "IN(@; 1; 0)", "ODD(@) > 0"]
    {
        let source = (0..25).fold("[x] > 0".to_owned(), |inner, _| wrapper.replace('@', &format!("({inner})")));
        formula(&source).samovar(&["check", "p.toml"]).succeeded();
    }
}

/// The expected texts are what Java 17 prints.
#[test]
fn javas_library_gives_javas_results() {
    for (expression, expected) in [
        (
            r#"String.format("%04d %-6.2f %,.0f %x", n, x, g, -1)"#,
            "0007 0.10   13 ffffffff|null nu      ffffffff|0000 -2.50  -600 ffffffff",
        ),
        (r#"g.divide(new BigDecimal(8)) + " " + g.setScale(-1, RoundingMode.UP)"#, "1.5625 2E+1|-75 -6.0E+2"),
        (
            r#"import java.text.*; new SimpleDateFormat("EEE d").format(d) + d.compareTo(new Date(120, 13, 0))"#,
            "Fri 31-1|Mon 11",
        ),
        (
            r#""" + (char) (s.charAt(0) + 1) + (n << 33 | 0xF) + s.split("e", -1).length + s.hashCode()"#,
            "26012954215911575|H154-225574573",
        ),
        (r#"Arrays.asList("18", "19").contains(s) ? "in" : StringUtils.leftPad(s, 10, '*')"#, "in||*Green tea"),
    ] {
        let field = format!("{{ name = 'r', expression = '''{expression} ''' }}");
        assert_eq!(
            results(&project(&format!("type = 'java-expression'\nfields = [{field}]"))),
            expected,
            "{expression}"
        );
    }
}

fn kettle(kind: &str, fields: &[&str]) -> Project {
    let fields: String =
        fields.iter().map(|code| format!("<field><name>{code}</name><type>{code}</type></field>")).collect();
    let step = format!("<step><name>it</name><type>{kind}</type><fields>{fields}</fields></step>");
    let hop = "<order><hop><from>it</from><to>end</to><enabled>Y</enabled></hop></order>";
    let rest = format!("<info><name>facts</name></info>{hop}<step><name>end</name><type>Dummy</type></step>");
    Project::new().file("p.ktr", format!("<transformation>{rest}{step}</transformation>"))
}

fn only_row(project: &Project) -> Vec<String> {
    let shown = project.samovar(&["preview", "p.ktr", "it", "--plain"]).succeeded();
    shown.stdout.lines().nth(1).unwrap().split('|').map(str::to_owned).collect()
}

#[test]
fn a_java_class_is_refused_with_what_to_use_instead() {
    kettle("UserDefinedJavaClass", &[]).samovar(&["run", "p.ktr"]).failed_with(&["a script", "[replace]", "plugin"]);
}

#[test]
fn system_info_knows_kettles_names() {
    let rising = [
        "prev year start",
        "last month end",
        "today start",
        "system date (fixed)",
        "today end",
        "next quarter start",
        "next year end",
    ];
    let dates = only_row(&kettle("SystemInfo", &rising));
    assert!(dates.is_sorted() && dates[6].ends_with("/12/31 23:59:59.999"), "{dates:?}");
    let facts = only_row(&kettle("SystemInfo", &["transformation name", "transformation file name", "IP address"]));
    assert!(facts[0] == "facts" && facts[1].ends_with("/p.ktr") && facts[2].parse::<std::net::Ipv4Addr>().is_ok());
    kettle("SystemInfo", &["User modified"]).samovar(&["check", "p.ktr"]).failed_with(&["User modified"]);
}

#[test]
fn system_info_tells_of_the_entry_before() {
    let job = r#"
        [entries.copy]
        type = "transformation"
        file = "copy.toml"
        on-success = "report"
        on-failure = "report"

        [entries.report]
        type = "transformation"
        file = "p.toml"
        arguments = ["a", "b"]
    "#;
    let write = "[steps.write]\ntype = 'text-output'\nfrom = 'rows'\npath = ";
    let facts = ["success", "lines-output", "log"].map(|it| format!("{{ name = '{it}', value = 'previous-{it}' }}"));
    let fields = format!("{{ name = 'b', value = 'argument', number = 2 }}, {}", facts.join(", "));
    let project = Project::with(&format!("[steps.rows]\ntype = 'system-info'\nfields = [{fields}]\n{write}'out.csv'"))
        .file("copy.toml", format!("[steps.rows]\ntype = 'csv-input'\npath = 'in.csv'\n{write}'copy.csv'"))
        .file("in.csv", numbers(1..4))
        .file("job.toml", job);
    project.samovar(&["run", "job.toml"]).succeeded();
    assert_eq!(project.read("out.csv"), "b,success,lines-output,log\nb,Y,3,\n");
    let project = project.file("in.csv", "n\n\"open");
    project.samovar(&["run", "job.toml"]);
    assert!(project.read("out.csv").ends_with(",a quote in the row that starts here is not closed\n"));
}

#[test]
fn random_values_have_kettles_forms() {
    let kinds =
        ["number", "integer", "string", "uuid", "uuid4", "machmacmd5", "machmacsha1"].map(|it| format!("random {it}"));
    let row = only_row(&kettle("RandomValue", &kinds.each_ref().map(String::as_str)));
    assert!((0.0..=1.0).contains(&row[0].parse::<f64>().unwrap()) && row[1].parse::<i32>().is_ok(), "{row:?}");
    assert!(i64::from_str_radix(&row[2], 32).is_ok(), "{row:?}");
    assert_eq!((&row[3][13..15], &row[4][13..15], row[5].len(), row[6].len()), ("-1", "-4", 32, 40));
}

#[test]
fn only_a_seed_repeats_random_values() {
    let drawn = |seed: &str, threads| {
        let project = Project::with(&format!(
            "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\n\
             [steps.draw]\ntype = 'random-value'\nfrom = 'read'\nfields = [{{ name = 'r', value = 'string' }}]\n{seed}\n\
             [steps.write]\ntype = 'text-output'\nfrom = 'draw'\npath = '-'"
        ));
        project
            .file("in.csv", numbers(vec![1_000_000; 100_000]))
            .samovar(&["run", "p.toml", "--threads", threads])
            .succeeded()
            .stdout
    };
    let seeded = drawn("seed = 1", "1");
    assert!(seeded == drawn("seed = 1", "4"));
    let all = [seeded, drawn("seed = 2", "1"), drawn("", "4"), drawn("", "4")].concat();
    assert_eq!(all.lines().collect::<HashSet<_>>().len(), 400_001);
}
