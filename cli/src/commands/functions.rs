//! The reference of scripts' functions, as Markdown that also reads well as plain text.

use std::fmt::Write as _;
use std::io::{Write, stdout};

use samovar_expr::library::{Counterpart, Entry, Instead, Language, counterparts, reference};
use samovar_plugin_api::{Error, closest};

use crate::fault::Fault;

const TABLES: [(Language, &str, &str); 3] = [
    (Language::Kettle, "From Kettle's JavaScript built-ins", "Kettle built-in"),
    (Language::Formula, "From Kettle's Formula step", "Formula"),
    (Language::Java, "From Java and JavaScript", "Java or JavaScript"),
];

const INTRODUCTION: &str = "\
A null argument gives null unless a function says otherwise, and positions count characters from 0. A script that
uses an array or a map is interpreted; all else is compiled. Every example runs as a test, with the parameter `city`
set to `Bergen` and a file `hello.txt` that holds `hello`.

The tables at the end say what to write for the functions of Kettle's languages. In them `s`, `t` and `u` are texts,
`n` and `m` Integers, `x` and `y` Numbers, `b` and `c` Booleans, and `d` and `e` dates. The two sides may differ for
null and for faulty values.
";

#[derive(clap::Args)]
pub struct Args {
    /// List only those whose name or description holds this, or that Kettle or SQL knows by this name
    word: Option<String>,
}

pub fn execute(args: Args) -> Result<(), Fault> {
    let (mut entries, mut counterparts) = (reference(), counterparts());
    let mut sections = Vec::new();
    if let Some(word) = args.word.map(|word| word.to_lowercase()) {
        let near = closest(&word, entries.iter().map(|entry| entry.name));
        entries
            .retain(|it| it.name.contains(&word) || it.about.to_lowercase().contains(&word) || it.is_known_as(&word));
        counterparts.retain(|counterpart| counterpart.name().eq_ignore_ascii_case(&word));
        if entries.is_empty() && counterparts.is_empty() {
            let help = near.map_or("`samovar functions` lists all".into(), |near| format!("did you mean `{near}`?"));
            return Err(Fault::Usage(Error::new(format!("no function mentions `{word}`")).with_help(help)));
        }
    } else {
        sections.push(INTRODUCTION.to_owned());
    }
    for family in entries.chunk_by_mut(|a, b| a.family == b.family) {
        family.sort_by_key(|entry| entry.name);
        sections.push(format!("## {}\n\n{}", family[0].family, family.iter().map(item).collect::<String>()));
    }
    for (language, title, column) in TABLES {
        let rows: String = counterparts.iter().filter(|it| it.language == language).map(row).collect();
        sections
            .extend((!rows.is_empty()).then(|| format!("## {title}\n\n| {column} | Rhai |\n| --- | --- |\n{rows}")));
    }
    Ok(stdout().write_all(sections.join("\n").as_bytes())?)
}

fn item(entry: &Entry) -> String {
    let mut item = format!("- `{}`: {}\n  `{}`\n", entry.name, entry.about, entry.overloads.join("`, `"));
    for example in &entry.examples {
        _ = writeln!(item, "  - {} → {}", code(example.expression), code(example.result));
    }
    item
}

fn code(text: &str) -> String {
    if text.contains('`') { format!("`` {text} ``") } else { format!("`{text}`") }
}

fn row(counterpart: &Counterpart) -> String {
    let instead = match counterpart.instead {
        Instead::Rhai(expression) => code(expression),
        Instead::Advice(advice) => advice.to_owned(),
    };
    format!("| `{}` | {} |\n", counterpart.call, instead.replace('|', "\\|"))
}
