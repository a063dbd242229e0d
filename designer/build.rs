//! Builds the page with npm and lists its files for `page.rs` to embed. If that cannot be done, the rest of Samovar
//! still builds, and the reason is embedded in place of the files.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const LOCK: &str = "package-lock.json";
const SOURCES: [&str; 6] = ["package.json", LOCK, "index.html", "tsconfig.json", "vite.config.ts", "src"];

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets this for a build script"));
    println!("cargo::rerun-if-env-changed=SAMOVAR_NO_DESIGNER");
    let built = match env::var_os("SAMOVAR_NO_DESIGNER") {
        Some(_) => Err("SAMOVAR_NO_DESIGNER was set".to_owned()),
        None => build(&out.join("web")).map_err(|cause| cause.to_string()).inspect_err(|reason| {
            reason.lines().for_each(|line| println!("cargo::warning=the designer is left out: {line}"));
            // Installing Node may be all that the next build has to go by.
            println!("cargo::rerun-if-env-changed=PATH");
        }),
    };
    let page = match built {
        Ok(files) => format!("Ok(&[{files}])"),
        Err(reason) => format!("Err({reason:?})"),
    };
    fs::write(out.join("page.rs"), page)
}

/// It works on a copy, since a build must not write among the sources.
fn build(work: &Path) -> io::Result<String> {
    let web = Path::new("web");
    SOURCES.iter().for_each(|source| println!("cargo::rerun-if-changed={}", web.join(source).display()));
    let _ = fs::remove_dir_all(work.join("src"));
    for source in SOURCES {
        for name in files(web, source)? {
            let target = work.join(&name);
            target.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::copy(web.join(&name), target)?;
        }
    }
    let (lock, installed) = (fs::read(web.join(LOCK))?, work.join("node_modules/.installed"));
    if fs::read(&installed).ok().as_ref() != Some(&lock) {
        npm(work, &["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline"])?;
        fs::write(installed, lock)?;
    }
    npm(work, &["run", "build"])?;
    let embedded = |name: String| format!("({:?}, include_bytes!({:?})),", &name["dist".len()..], work.join(&name));
    Ok(files(work, "dist")?.into_iter().map(embedded).collect())
}

fn npm(folder: &Path, arguments: &[&str]) -> io::Result<()> {
    let output = Command::new(NPM).args(arguments).current_dir(folder).output();
    let output = output.map_err(|cause| io::Error::other(format!("npm could not be started: {cause}")))?;
    let said = String::from_utf8_lossy(&output.stderr);
    let failed = || io::Error::other(format!("`npm {}` failed: {}", arguments.join(" "), said.trim()));
    output.status.success().then_some(()).ok_or_else(failed)
}

/// The file `name`, or all that are below the folder `name`, as paths from `root`.
fn files(root: &Path, name: &str) -> io::Result<Vec<String>> {
    if !root.join(name).is_dir() {
        return Ok(vec![name.to_owned()]);
    }
    let mut all = Vec::new();
    for entry in fs::read_dir(root.join(name))? {
        all.extend(files(root, &format!("{name}/{}", entry?.file_name().to_string_lossy()))?);
    }
    all.sort();
    Ok(all)
}
