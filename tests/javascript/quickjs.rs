//! The scripts that are not rewritten: what they are given, how they are shared among the cores, and their limits.

use super::{check, javascript, last_field, project};
use crate::project::{Project, numbers};

fn with(script: &str, options: &str) -> Project {
    project(&format!("type = 'javascript'\nscript = '''{script}'''\noutputs = ['r']\n{options}"))
}

fn remark(project: &Project) -> String {
    let checked = check(project).succeeded();
    checked.stdout + &checked.stderr
}

#[test]
fn only_a_script_without_state_runs_on_all_cores() {
    let without = [
        "r = s.split(',').map(function (part) { return part + n; }).join()",
        "var r = twice(), unused; function twice() { var k = [n]; return k[0] * Math.PI; }",
        "switch (n) { case 1: case 2: r = [1]; break; default: r = [2]; }",
        "try { r = JSON.parse(s); } catch (e) { r = e.message; }",
        "r = ''; for each (var part in [s, n]) r += part;",
    ];
    for script in without {
        assert!(remark(&javascript(script)).contains("QuickJS, on all cores"), "{script}");
    }
    let with_state = [
        ("var r; if (n > 0) r = s;", "`r` may keep"),
        ("var total = (total || 0) + n; r = total;", "`total` may keep"),
        ("r = [n] + (n && (k = 1)) + k;", "`k` may keep"),
        ("r = f(); var k = n; function f() { return k; }", "`k` may keep"),
        ("for (var i = 0; i < n; i++) r = [i];", "`r` may keep"),
        ("switch (n) { case 1: if (x) break; default: r = [2]; }", "`r` may keep"),
        ("try { r = JSON.parse(s); } catch (e) {}", "`r` may keep"),
        ("var m = Math; r = m.count = (m.count | 0) + 1;", "`Math`"),
        ("r = [].constructor.seen = 1;", "`constructor`"),
        ("r = this['k' + n];", "`this`"),
        ("r = getProcessCount('r');", "`getProcessCount`"),
    ];
    for (script, reason) in with_state {
        let remark = remark(&javascript(script));
        assert!(remark.contains("one row after the other") && remark.contains(reason), "{script}: {remark}");
    }
}

#[test]
fn state_lasts_over_batches_and_threads() {
    let pipeline = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{ name = 'n', type = 'integer' }]\n\
        [steps.code]\ntype = 'javascript'\nfrom = 'read'\nstart = 'var sum = 0;'\noutputs = ['sum']\n\
        script = 'sum = (sum * 31 + n) % 1000003; trans_Status = SKIP_TRANSFORMATION'\nend = 'putRow([null, sum])'";
    let sum = (0..200_000u64).fold(0, |sum, n| (sum * 31 + n) % 1_000_003);
    assert_eq!(Project::with(pipeline).file("in.csv", numbers(0..200_000)).rows("code"), ["n|sum", &format!("|{sum}")]);
}

#[test]
fn scripts_have_rhinos_habits_and_javas_classes() {
    let cases = [
        ("'for each (' + (function () { for each (var v in { a: 4 }) return v; })()", "for each (4"),
        ("new java.lang.String('a.b..').split('\\\\.').length + s.length()", "4"),
        (
            "'a.b.c'.replaceAll('\\\\.', '-') + 'aXbX'.replaceFirst('(X)', '[$1]') + s.matches('\\\\d+')",
            "a-b-ca[X]bXtrue",
        ),
        ("/(\\d)(\\d)/.test(s) && RegExp.$2", "8"),
        (
            "new java.text.SimpleDateFormat('d MMMM yyyy', java.util.Locale.GERMAN).format(new Date(2024, 2, 1))",
            "1 März 2024",
        ),
        ("new Packages.java.text.SimpleDateFormat('yyyyMMdd').parse('20200103')", "Fri Jan 03 00:00:00 UTC 2020"),
        ("date2str(new Date(0), 'HH', 'en', 'Asia/Tokyo') + num2str(1234.5, '#,##0.00', 'de')", "091.234,50"),
        (
            "(c = java.util.Calendar.getInstance(), c.set(2024, 0, 31), c.add(java.util.Calendar.MONTH, 1), \
             [c.get(c.DATE), c.get(c.DAY_OF_WEEK), c.getActualMaximum(c.DAY_OF_YEAR)])",
            "29,5,366",
        ),
        ("java.util.Base64.getEncoder().encodeToString('é'.getBytes())", "w6k="),
        ("new java.lang.String(org.apache.commons.codec.binary.Base64.decodeBase64('w6k='), 'UTF-8')", "é"),
        ("new java.math.BigDecimal('0.1').multiply(3).setScale(2, java.math.RoundingMode.HALF_UP)", "0.30"),
        (
            "java.lang.String.format('%05d %.1f %-3s.', n, 2.25, s) + java.lang.Integer.parseInt('010')",
            "00007 2.3 18 .10",
        ),
        (
            "(m = new java.util.TreeMap(), m.put('b', 1), m.put('a', 2), m + new java.util.ArrayList(m.keySet()))",
            "{a=2, b=1}[a, b]",
        ),
        (
            "(m = java.util.regex.Pattern.compile('(\\\\d)x').matcher('1x 2x'), m.find(), m.find(), m.group(1) + m.start())",
            "23",
        ),
        (
            "java.net.URLEncoder.encode('a b&', 'UTF-8') + java.security.MessageDigest.getInstance('MD5').digest([]).length",
            "a+b%2616",
        ),
        (
            "[LuhnCheck('79927398713'), isRegExp(s, 'a', '1.'), str2RegExp(s, '(.)(.)'), getOcuranceString('abab', 'b')]",
            "true,2,1,8,2",
        ),
        (
            "dateDiff(new Date(2024, 0, 5), new Date(2024, 0, 9), 'wd') + date2str(getFiscalDate(new Date(2024, 7, 1), '01.07.'), ' yyyy-MM-dd')",
            "2 2025-02-01",
        ),
        (
            "_step_.getStepname() + rowMeta.getValueMeta(1).getTypeDesc() + row[rowMeta.indexOfValue('X')]",
            "codeInteger2.5",
        ),
    ];
    for (expression, expected) in cases {
        assert_eq!(
            last_field(&javascript(&format!("r = {expression}"))).first().map(String::as_str),
            Some(expected),
            "{expression}"
        );
    }
}

#[test]
fn what_is_not_provided_is_refused_where_it_stands() {
    let cases = [
        ("if (false) r = new java.io.File(s);", "the Java class `java.io.File`"),
        ("r = java.lang.System.exit(1);", "`java.lang.System.exit`"),
        ("r = <a>{s}</a>;", "E4X"),
        ("r = s..item;", "E4X"),
        ("r = s.@id;", "E4X"),
        ("r = new XML(s);", "E4X"),
        ("r = _step_.getRow();", "`_step_.getRow`"),
        ("sendMail(s, s, s, s, s);", "`sendMail`"),
        ("r = (s;", "not valid"),
    ];
    for (script, reason) in cases {
        check(&javascript(script)).failed_with(&["code", reason, script]);
    }
}

#[test]
fn compatibility_mode_wraps_the_fields() {
    let compatible = |script| with(script, "compatible = true");
    let rewritten =
        compatible("r = s.isNull() ? n.getInteger() : s.getString().toUpperCase() + s.getString().length()");
    assert_eq!(super::results(rewritten), ["182", "0", "É😀Z4"]);
    let script = "r = [x.Clone().multiply(3).round().getInteger(), 'a.b'.split('.').length, s.getString().split('.').length]; \
        n.setValue(n.getInteger() + 1); row.getValue(0).lpad(3, '0')";
    assert_eq!(compatible(script).rows("code")[1], "018|8|2.5|8,2,0");
}

#[test]
fn tabs_and_files_are_loaded() {
    let project = with(
        "r = twice(half(n))",
        "start = 'LoadScriptFromTab(\"lib\"); LoadScriptFile(\"half.js\")'\ntabs.lib = 'function twice(k) { return 4 * k; }'",
    );
    assert_eq!(
        last_field(&project.file("half.js", "function half(k) { for each (v in [k]) return v / 2; }")),
        ["14", "0", "-6"]
    );
}

#[test]
fn the_status_ends_a_run() {
    assert_eq!(last_field(&javascript("r = s; trans_Status = n ? 0 : ABORT_TRANSFORMATION")), ["18"]);
    javascript("r = s; trans_Status = n ? CONTINUE_TRANSFORMATION : ERROR_TRANSFORMATION")
        .run()
        .failed_with(&["ERROR_TRANSFORMATION"]);
}

#[test]
fn a_copied_row_keeps_what_javascript_cannot_hold() {
    let pipeline = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\n\
        fields = [{ name = 'id', type = 'integer' }, { name = 'big', type = 'big-number' }]\n\
        [steps.code]\ntype = 'javascript'\nfrom = 'read'\nscript = 'putRow(createRowCopy(2))'";
    let line = "9007199254740993|0.1234567890123456789";
    let project = Project::with(pipeline).file("in.csv", format!("id,big\n{}\n", line.replace('|', ",")));
    assert_eq!(project.rows("code")[1..], [line, line]);
}

#[test]
fn a_limit_fails_the_run_whatever_the_error_hop() {
    with("for (;;) r = [];", "max-seconds = 0").run().failed_with(&["code", "max-seconds"]);
    with("for (r = []; ; ) r.push([n]);", "max-mebibytes = 8").run().failed_with(&["8 MiB"]);
    with("for (r = s.repeat(999); ; ) putRow([r]);", "max-mebibytes = 8").run().failed_with(&["8 MiB"]);
    assert_eq!(last_field(&javascript("r = n ? 'ok' : (function f() { f(); })()")), ["ok", "ok"]);
}

#[test]
fn files_change_only_in_a_run_that_succeeds() {
    let project = javascript("appendToFile('log.txt', n + ';'); r = 1");
    project.rows("code");
    assert!(!project.path("log.txt").exists(), "a preview");
    project.run().succeeded();
    assert_eq!(project.read("log.txt"), "7;null;-3;");

    let failing = with("appendToFile('log.txt', s); r = 1", "end = 'throw 1'").file("log.txt", "old");
    failing.run().failed_with(&["code"]);
    assert_eq!(failing.read("log.txt"), "old");

    let script = "createFolder('a'); copyFile('in.csv', 'a/copy', false); moveFile('x', 'a/y', true); deleteFile('z'); \
        if (execProcess('echo hi') != 'hi' || getFileSize('a/y') != 1) trans_Status = -2; else trans_Status = 0; r = 1";
    let moving = javascript(script).file("x", "x").file("z", "z");
    moving.run().succeeded();
    assert_eq!(
        (moving.read("a/copy"), moving.listing()),
        (moving.read("in.csv"), ["a", "in.csv", "p.toml"].map(String::from).into())
    );
}

#[test]
fn a_script_queries_a_connection() {
    let project = with(
        "r = fireToDB('db', 'select ' + n + ', 2 union all select 3, 4')[0][0]",
        "[connections]\ndb = 'sqlite:shop.db'",
    );
    let pipeline = project.read("p.toml") + "[steps.write]\ntype = 'text-output'\nfrom = 'code'\npath = 'out.csv'";
    let project = project.file("p.toml", pipeline).file("shop.db", "");
    project.run().succeeded();
    assert!(project.read("out.csv").contains("2.5,7"), "{}", project.read("out.csv"));
}
