//! A script gives the same rows, and rejects the same rows, whether it is rewritten to Rhai or runs on QuickJS.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::project::{Outcome, Project};

/// The outcome and what leaves the last steps, as it is and with no script rewritten.
fn run(project: &Project, file: &str) -> [(Option<i32>, Value); 2] {
    [false, true].map(|on_quickjs| {
        let mut command = project.command(&["run", file, "--capture", "captured.json"]);
        let outcome = Outcome::of(command.envs(on_quickjs.then_some(("SAMOVAR_FORCE_QUICKJS", "1"))));
        let captured = project.path("captured.json");
        let rows = fs::read_to_string(&captured).inspect(|_| fs::remove_file(&captured).unwrap());
        (
            outcome.code,
            rows.map_or(Value::Null, |rows| without_wording(serde_json::from_str(&rows).unwrap(), &project.read(file))),
        )
    })
}

/// The two ways word their errors differently.
fn without_wording(mut captured: Value, pipeline: &str) -> Value {
    let is_wording = |field: &Value| {
        let name = field["name"].as_str().unwrap();
        let is_kettles = |tag: &&str| pipeline.contains(&format!("<{tag}_valuename>{name}<"));
        ["error_message", "error_field"].contains(&name) || ["descriptions", "fields"].iter().any(is_kettles)
    };
    for step in captured.as_object_mut().unwrap().values_mut() {
        let fields = step["fields"].as_array().unwrap().clone();
        for row in step["rows"].as_array_mut().unwrap() {
            (0..fields.len()).filter(|at| is_wording(&fields[*at])).for_each(|at| row[at] = Value::Null);
        }
    }
    captured
}

/// For the step `code` of `p.toml`.
#[track_caller]
pub fn compare(project: &Project) {
    let pipeline = project.read("p.toml");
    if pipeline.contains("javascript") {
        fs::write(project.path("both.toml"), pipeline.clone() + "\n[steps.passed]\ntype = 'dummy'\nfrom = 'code'")
            .unwrap();
        let [rewritten, on_quickjs] = run(project, "both.toml");
        assert_eq!(rewritten.0, Some(0), "{pipeline}");
        assert_eq!(rewritten, on_quickjs, "{pipeline}");
    }
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

#[test]
fn the_cases_agree() {
    let cases = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/kettle/cases"));
    let transformations = cases.iter().filter(|path| path.extension().is_some_and(|extension| extension == "ktr"));
    let scripted: Vec<_> = transformations
        .filter(|path| fs::read_to_string(path).is_ok_and(|text| text.contains("ScriptValueMod")))
        .collect();
    assert!(!scripted.is_empty());
    for case in scripted {
        let folder = case.parent().unwrap();
        let copy = |project: Project, file: &PathBuf| {
            project.file(file.strip_prefix(folder).unwrap().to_str().unwrap(), fs::read(file).unwrap())
        };
        let project = files_under(folder).iter().fold(Project::new(), copy);
        let [rewritten, on_quickjs] = run(&project, case.file_name().unwrap().to_str().unwrap());
        assert_eq!(rewritten, on_quickjs, "{}", case.display());
    }
}

const ROWS: &str = "s,t,n,x,b,d\n\
    18,7,7,2.5,Y,2024-02-29 13:14:15\n\
    ,,,,,\n\
    \" Ab,c \",,-3,-0.5,N,1999-12-31 23:59:59\n\
    0x1F,1e3,0,1e21,Y,2021-01-02 00:00:00\n\
    ,é,2,0,,1970-01-01 00:00:00\n\
    \"1,234.5\",b,9007199254740992,-1.005,N,2023-10-01 06:00:00\n";

/// In each, `@` stands for every field in turn.
const ON_ANY: &str = "@ + t; @ + n; '' + @; @ - x; @ * n; n % @; @ / n; -@; +@; !@; @ < t; @ >= n; @ == x; @ == null; \
    @ === s; @ || 'none'; @ || 1; @ && t; @ ? 1 : 'no'; String(@); Number(@); Boolean(@); isNaN(@); isFinite(@); \
    parseInt(@); parseInt(@, 16); parseFloat(@); Math.round(@); Math.max(@, x); Math.min(@, 1); Math.pow(@, 2); \
    Math.floor(@); @.toString(); @.toFixed(2); @.length; @.toUpperCase(); @.trim(); s.charAt(@); s.charCodeAt(@); \
    s.substring(@); s.substring(1, @); s.substr(@, 2); s.slice(@); s.indexOf(@); s.lastIndexOf(@); s.concat(@); \
    s.startsWith(@); s.replace(@, '-'); s.equals(@); s.equalsIgnoreCase(@); trim(@); rtrim(@); upper(@); initCap(@); \
    lpad(@, '*', 5); rpad(s, @, 4); substr(s, @); substr(s, 1, @); indexOf(s, @); indexOf(s, '8', @); \
    replace(@, '[0-9]', '#'); replace(s, '1', @); decode(@, '18', 'a', 'b'); isEmpty(@); isNum(@); getDigitsOnly(@); \
    removeCRLF(@); escapeXml(@); abs(@); ceil(@); floor(@); trunc(@); str2num(@); str2num(@, '0.0'); num2str(@); \
    num2str(@, '0.00'); getVariable('NONE', @)";

const ON_DATES: &str = "year(d); month(d); quarter(d); week(d); getDayNumber(d, 'w'); d.getDay(); d.getYear(); \
    d.getTime(); d.before(new Date(0)); d && isWorkingDay(d) ? 1 : 0; +getNextWorkingDay(d); +truncDate(d, 4); \
    +dateAdd(d, 'm', 13); +dateAdd(d, 'w', -2); +dateAdd(d, 'wd', 4); +dateAdd(d, 'hh', 1.9); \
    dateDiff(d, new Date(0), 'w'); dateDiff(new Date(0), d, 'hh'); dateDiff(d, d, 'm'); date2str(d, 'EEE d MMM yy'); \
    +str2date(t, 'd')";

#[test]
fn operators_and_functions_agree() {
    let on_any = ON_ANY.split("; ").flat_map(|it| ["s", "n", "x", "b", "d"].map(|field| it.replace('@', field)));
    let step = |(at, expression): (usize, String)| {
        format!(
            "[steps.'{at}: {}']\ntype = 'javascript'\nfrom = 'read'\nscript = \"var r = {expression};\"\noutputs = ['r']\n\
             [steps.passed{at}]\ntype = 'dummy'\nfrom = '{at}: {0}'\n[steps.failed{at}]\ntype = 'dummy'\nfrom = '{at}: {0}.errors'\n",
            expression.replace(['\'', '.'], " ").trim_end()
        )
    };
    let steps: String = on_any.chain(ON_DATES.split("; ").map(str::to_owned)).enumerate().map(step).collect();
    let read = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = ['s', 't', { name = 'n', type = 'integer' }, \
        { name = 'x', type = 'number' }, { name = 'b', type = 'boolean' }, \
        { name = 'd', type = 'date', mask = 'yyyy-MM-dd HH:mm:ss' }]\n";
    let project = Project::with(&format!("{read}{steps}")).file("in.csv", ROWS);
    let checked = project.samovar(&["check", "p.toml"]).succeeded();
    assert!(format!("{}{}", checked.stdout, checked.stderr).matches(": compiled").count() > 300);

    let [rewritten, on_quickjs] = run(&project, "p.toml").map(|(code, captured)| {
        assert_eq!(code, Some(0));
        captured
    });
    let differing = steps.lines().filter(|line| line.starts_with("script")).enumerate().filter_map(|(at, script)| {
        let [a, b] =
            [&rewritten, &on_quickjs].map(|all| ["passed", "failed"].map(|step| &all[format!("{step}{at}")]["rows"]));
        assert!(a.iter().all(|rows| rows.is_array()));
        (a != b).then(|| format!("{script}\n{}\n{}", a[0], b[0]))
    });
    assert_eq!(differing.collect::<Vec<_>>().join("\n"), "");
}
