//! Moving a Kettle project: finding what runs, running it unchanged, proving the result, and converting it.

mod audit;
mod compare;
mod convert;
mod dry_run;
mod injection;
mod log_tables;
mod unchanged;

/// The name, the Kettle id and the settings of a step or an entry.
pub type Part = (&'static str, &'static str, String);

/// A transformation in which each step feeds the next. `before` has its `<info>` and its connections.
pub fn chain(before: &str, steps: &[Part]) -> String {
    let hops: String =
        steps.windows(2).map(|pair| format!("<hop><from>{}</from><to>{}</to></hop>", pair[0].0, pair[1].0)).collect();
    let step = |(name, id, settings): &Part| {
        format!("<step><name>{name}</name><type>{id}</type>{settings}<GUI><draw>Y</draw></GUI></step>")
    };
    format!(
        "<transformation>{before}<order>{hops}</order>{}</transformation>",
        steps.iter().map(step).collect::<String>()
    )
}

/// A job in which each entry follows the success of the one before.
pub fn kjb(before: &str, entries: &[Part]) -> String {
    let all = [&[("Start", "SPECIAL", "<start>Y</start>".to_owned())], entries].concat();
    let hops: String =
        all.windows(2).map(|pair| format!("<hop><from>{}</from><to>{}</to></hop>", pair[0].0, pair[1].0)).collect();
    let entry = |(name, id, settings): &Part| format!("<entry><name>{name}</name><type>{id}</type>{settings}</entry>");
    format!(
        "<job><name>job</name>{before}<entries>{}</entries><hops>{hops}</hops></job>",
        all.iter().map(entry).collect::<String>()
    )
}

pub fn grid(names: &[&str], rows: &[&[&str]]) -> Part {
    let fields: String =
        names.iter().map(|name| format!("<field><name>{name}</name><type>String</type></field>")).collect();
    let line = |row: &&[&str]| {
        format!("<line>{}</line>", row.iter().map(|item| format!("<item>{item}</item>")).collect::<String>())
    };
    ("rows", "DataGrid", format!("<fields>{fields}</fields><data>{}</data>", rows.iter().map(line).collect::<String>()))
}

pub fn reader(path: &str) -> Part {
    let fields = "<fields><field><name>tea</name><type>String</type></field></fields>";
    ("read", "CsvInput", format!("<filename>{path}</filename><separator>,</separator><header>Y</header>{fields}"))
}

/// It writes `STEM.csv`.
pub fn writer(stem: &str) -> Part {
    let file = format!("<file><name>{stem}</name><extention>csv</extention></file>");
    ("write", "TextFileOutput", format!("<separator>,</separator><header>Y</header><format>UNIX</format>{file}"))
}

pub fn running(name: &'static str, file: &str) -> Part {
    (name, if file.ends_with("kjb") { "JOB" } else { "TRANS" }, format!("<filename>{file}</filename>"))
}

pub fn connection(kind: &str, settings: &str) -> String {
    format!("<connection><name>db</name><type>{kind}</type>{settings}</connection>")
}

pub fn loader(table: &str) -> Part {
    ("load", "TableOutput", format!("<connection>db</connection><table>{table}</table><truncate>Y</truncate>"))
}
