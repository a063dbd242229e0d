//! `samovar plugin new`: writes a folder from `templates/`, with a copy of the plugin API so that it builds anywhere.

mod api;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::fs;
use std::io::{self, ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};

use samovar_engine::printable;
use samovar_plugin_api::{Error, Result};

use self::api::API;
use crate::fault::{Fault, say};
use crate::plugins;
use crate::table::aligned;

const LONGEST_NAME: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make. Its name, such as word-count, is also that of the plugin and of its step
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The language to write it in
    #[arg(long, value_enum, default_value_t = Language::Rust, ignore_case = true)]
    lang: Language,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Language {
    Rust,
    C,
}

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../../../templates/", $name))
    };
}

/// What differs between the languages.
struct Kit {
    /// The step's file.
    source: &'static str,
    build: &'static str,
    test: &'static str,
    /// The folder that the build leaves the library in, and the library's path.
    output: &'static str,
    library: String,
    templates: Vec<(&'static str, &'static str)>,
    /// The files that are written as they are.
    api: Vec<(String, String)>,
}

pub fn execute(Args { folder, lang }: Args) -> Result<(), Fault> {
    let name = name_of(&folder).map_err(Fault::Usage)?;
    let kit = Kit::new(name, lang)?;
    let commands = kit.commands();
    let values = [
        ("{{name}}", name),
        ("{{source}}", kit.source),
        ("{{library}}", &kit.library),
        ("{{commands}}", &commands),
        ("{{version}}", env!("CARGO_PKG_VERSION")),
    ];
    let fill = |text: &str| values.iter().fold(text.to_owned(), |text, (key, value)| text.replace(key, value));
    let shared = [("README.md", template!("README.md")), ("example.toml", template!("example.toml"))];
    let filled = shared.iter().chain(&kit.templates).map(|(path, text)| (path.to_string(), fill(text)));
    write_folder(&folder, filled.chain(kit.api))?;

    writeln!(stdout(), "{}", folder.display())?;
    let shown = printable(&folder.display().to_string());
    say(&format!("the step `{name}` is in {}. Next, in {shown}:\n", kit.source));
    commands.lines().for_each(|command| say(&format!("    {command}")));
    Ok(())
}

impl Kit {
    fn new(name: &str, language: Language) -> Result<Self> {
        Ok(match language {
            Language::Rust => Self {
                source: "src/lib.rs",
                build: "cargo build --release",
                test: "cargo test",
                output: "target/release",
                library: format!("target/release/{DLL_PREFIX}{}{DLL_SUFFIX}", name.replace('-', "_")),
                templates: vec![
                    ("Cargo.toml", template!("rust/Cargo.toml.in")),
                    ("src/lib.rs", template!("rust/lib.rs.in")),
                    (".gitignore", "/target\n"),
                ],
                api: API.for_rust()?,
            },
            Language::C => Self {
                source: "step.c",
                build: "make",
                test: "make test",
                output: ".",
                library: format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"),
                templates: vec![
                    ("Makefile", template!("c/Makefile")),
                    ("step.c", template!("c/step.c")),
                    ("test.c", template!("c/test.c")),
                    (".gitignore", "/{{library}}\n/test-step\n"),
                ],
                api: API.for_c(),
            },
        })
    }

    fn commands(&self) -> String {
        let Self { build, test, output, library, .. } = self;
        let commands = [
            (build.to_string(), "builds the library"),
            (format!("samovar run example.toml --plugins {output}"), "runs a pipeline with it"),
            (test.to_string(), "runs its test"),
            (format!("samovar plugin check {library}"), "tries it against the contract"),
            (format!("samovar plugin install {library}"), "adds it to every later command"),
        ];
        aligned(&commands.map(|(command, what)| vec![command, format!("# {what}")]), |_| false)
    }
}

/// The folder's own name, if it can be that of a step, a crate and a library.
fn name_of(folder: &Path) -> Result<&str> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-' || c == '_';
    if !name.starts_with(|c: char| c.is_ascii_lowercase()) || !name.chars().all(is_allowed) || name.len() > LONGEST_NAME
    {
        return Err(Error::new(format!("`{}` cannot be the name of a plugin", folder.display())).with_help(format!(
            "start with a lower-case letter, and use up to {LONGEST_NAME} of a-z, 0-9, `-` and `_`, as in `word-count`"
        )));
    }
    let taken = |by: &str| Err(Error::new(format!("`{name}` is the name of {by}")).with_help("choose another"));
    if plugins::built_in_registry()?.step(name).is_ok() {
        return taken("a built-in step");
    }
    if name.replace('_', "-") == "samovar-plugin-api" {
        return taken("the plugin API");
    }
    Ok(name)
}

/// Makes `folder`, which must not exist, with all of the files or not at all.
fn write_folder(folder: &Path, mut files: impl Iterator<Item = (String, String)>) -> Result<()> {
    let make_parent = |path: &Path| path.parent().map_or(Ok(()), fs::create_dir_all);
    let cannot_make = |cause: io::Error| Error::io("make the folder", folder, &cause);
    make_parent(folder).map_err(cannot_make)?;
    fs::create_dir(folder).map_err(|cause| match cause.kind() {
        ErrorKind::AlreadyExists => Error::new(format!("{} exists, and is not overwritten", folder.display()))
            .with_help("remove it, or choose another name"),
        _ => cannot_make(cause),
    })?;
    let written = files.try_for_each(|(name, text)| {
        let path = folder.join(name);
        make_parent(&path).and_then(|()| fs::write(&path, text)).map_err(|cause| Error::io("write", &path, &cause))
    });
    written.inspect_err(|_| drop(fs::remove_dir_all(folder)))
}
