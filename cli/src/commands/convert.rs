use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use samovar_engine::{
    AnyFile, Converted, PROJECT_FILE, Registry, Settings, convert_project, printable, twin_extension,
};
use samovar_plugin_api::Error;

use crate::fault::{Fault, say};
use crate::options::Environment;

#[derive(clap::Args)]
pub struct Args {
    /// A .ktr or .kjb file, or the folder of a whole project
    file: PathBuf,
    /// The folder to write to, or - for standard output [default: the file's own]
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    environment: Environment,
}

pub fn execute(args: Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    if args.file.is_dir() {
        return whole_project(&args, registry);
    }
    // Nothing of the project is written into the new file, which it applies to as it did to the old.
    args.environment.project_of(&args.file)?;
    let loaded = AnyFile::open(&args.file, registry)?;
    if loaded.heading().document.toml.is_some() {
        return Err(Fault::Usage(Error::new(format!("{} is TOML already", args.file.display()))));
    }
    let beside = args.file.with_extension(twin_extension(&args.file));
    let target = match &args.out {
        Some(folder) if folder == "-" => {
            return Ok(stdout().write_all(convert(&loaded, None, registry)?.toml.as_bytes())?);
        }
        Some(folder) => folder.join(beside.file_name().unwrap_or_default()),
        None => beside,
    };
    let (mut waiting, mut written) = (vec![(loaded, target)], HashSet::new());
    while let Some((loaded, target)) = waiting.pop() {
        if target.file_name().is_some_and(|name| name.eq_ignore_ascii_case(PROJECT_FILE)) {
            let error = Error::new(format!("{PROJECT_FILE} is the name of a project's file"));
            return Err(error.with_help("rename the Kettle file first").into());
        }
        if target.canonicalize().is_ok_and(|target| written.contains(&target)) {
            continue;
        }
        let Converted { toml, calls, .. } = convert(&loaded, Some(&target), registry)?;
        let folder = target.parent().unwrap_or(&target);
        fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause))?;
        write_new(&target, toml.as_bytes())?;
        writeln!(stdout(), "{}", target.display())?;
        written.insert(target.canonicalize()?);
        for (file, twin) in calls.twins {
            waiting.push((AnyFile::open(&file, registry)?, twin));
        }
    }
    Ok(())
}

fn whole_project(args: &Args, registry: &Arc<Registry>) -> Result<(), Fault> {
    let out = args.out.as_ref().filter(|out| *out != "-");
    let out =
        out.ok_or_else(|| Fault::Usage(Error::new("a project needs a folder to go to").with_help("name it with -o")))?;
    let environment = args.environment.project_of(&args.file.join(PROJECT_FILE))?.environment;
    let project = convert_project(&args.file, out, registry, &Settings { environment, ..Settings::default() })?;
    let texts = project.texts.iter().map(|(path, text)| (out.join(path), text));
    texts
        .clone()
        .filter(|(path, _)| path.symlink_metadata().is_ok())
        .try_for_each(|(path, text)| write_new(&path, text.as_bytes()))?;

    let make_folder =
        |folder: &Path| fs::create_dir_all(folder).map_err(|cause| Error::io("make the folder", folder, &cause));
    project.folders.iter().try_for_each(|folder| make_folder(&out.join(folder)))?;
    for (path, text) in texts {
        make_folder(&path.with_file_name(""))?;
        write_new(&path, text.as_bytes())?;
        writeln!(stdout(), "{}", path.display())?;
    }
    for (path, original) in project.copies.iter().map(|(path, original)| (out.join(path), original)) {
        if path.symlink_metadata().is_err() {
            make_folder(&path.with_file_name(""))?;
            fs::copy(original, &path).map_err(|cause| Error::io("write", &path, &cause))?;
            writeln!(stdout(), "{}", path.display())?;
        }
    }
    project.notes.iter().for_each(|note| say(&printable(&format!("warning: {note}"))));
    project.gaps.iter().for_each(|gap| say(&printable(&format!("error: {gap}"))));
    if project.gaps.is_empty() {
        return Ok(());
    }
    say("All else is written. A step or an entry that was not converted stands as `not-converted`, and stops a run.");
    Err(Fault::Told(1))
}

fn convert(loaded: &AnyFile, target: Option<&Path>, registry: &Arc<Registry>) -> Result<Converted, Error> {
    let converted = samovar_engine::convert(loaded, target, registry)?;
    let left_out = loaded.left_out().iter().map(|part| format!("left out {part}"));
    for note in left_out.chain(converted.withheld.iter().chain(&converted.calls.unconverted).cloned()) {
        say(&printable(&format!("warning: {note}")));
    }
    Ok(converted)
}

/// Writes a file that does not exist yet. One that already holds `content` is as good.
pub fn write_new(path: &Path, content: &[u8]) -> Result<(), Error> {
    match File::create_new(path).and_then(|mut file| file.write_all(content)) {
        Err(cause) if cause.kind() != ErrorKind::AlreadyExists => Err(Error::io("write", path, &cause)),
        Err(_) if fs::read(path).ok().as_deref() != Some(content) => {
            let error = Error::new(format!("{} exists, and is not overwritten", path.display()));
            Err(error.with_help("remove it, or name another folder"))
        }
        _ => Ok(()),
    }
}
