//! Where the folders that pipelines name are on this machine.

use std::path::{Path, PathBuf};

use samovar_plugin_api::{Error, Result};
use samovar_toolkit::paths::{is_of_windows, plain};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct PathMaps(Vec<PathMap>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct PathMap {
    /// The names of the folders. One from the root starts with an empty one.
    from: Vec<String>,
    to: PathBuf,
    ignores_case: bool,
}

fn parts(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').enumerate().filter(|(index, part)| *index == 0 || !part.is_empty()).map(|(_, part)| part)
}

impl PathMaps {
    /// Of two for one folder, the later counts.
    pub fn add(&mut self, from: &str, to: PathBuf) -> Result<()> {
        if from.is_empty() || to.as_os_str().is_empty() {
            return Err(Error::new("a path map needs a folder on both sides"));
        }
        let ignores_case = is_of_windows(&format!("{from}\\"));
        self.0.push(PathMap { from: parts(&plain(from)).map(str::to_owned).collect(), to, ignores_case });
        Ok(())
    }

    /// Where `text` leads, by the longest folder that it starts with.
    pub fn apply(&self, text: &str) -> Option<PathBuf> {
        let plain = (!self.0.is_empty() && !text.is_empty()).then(|| plain(text))?;
        let parts: Vec<&str> = parts(&plain).collect();
        let fits = |map: &&PathMap| {
            let same = |(a, b): (&String, &&str)| a == b || map.ignores_case && a.to_lowercase() == b.to_lowercase();
            map.from.len() <= parts.len() && map.from.iter().zip(&parts).all(same)
        };
        let map = self.0.iter().filter(fits).max_by_key(|map| map.from.len())?;
        let mut path = map.to.clone();
        for part in &parts[map.from.len()..] {
            let found = map.ignores_case.then(|| in_any_case(&path, part)).flatten();
            path = found.unwrap_or_else(|| path.join(part));
        }
        if plain.ends_with('/') {
            path.push("");
        }
        Some(path)
    }
}

/// The one entry of `folder` that Windows would take `name` for, unless one has just that name.
fn in_any_case(folder: &Path, name: &str) -> Option<PathBuf> {
    let (entries, sought) = ((!folder.join(name).exists()).then(|| folder.read_dir())?.ok()?, name.to_lowercase());
    let found = entries.flatten().filter(|entry| entry.file_name().to_string_lossy().to_lowercase() == sought);
    <[_; 1]>::try_from(found.collect::<Vec<_>>()).ok().map(|[entry]| entry.path())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn maps(pairs: &[(&str, &str)]) -> PathMaps {
        let mut maps = PathMaps::default();
        pairs.iter().for_each(|(from, to)| maps.add(from, to.into()).unwrap());
        maps
    }

    #[test]
    fn the_longest_whole_folder_counts_and_windows_ignores_case() {
        let maps = maps(&[
            (r"C:\etl\", "/nowhere/etl"),
            ("C:", "/nowhere/c"),
            ("/Home/ann", "/nowhere/ann"),
            (r"\\nas\in", "/nowhere/in"),
        ]);
        for (text, mapped) in [
            (r"c:\ETL\in\a.csv", Some("/nowhere/etl/in/a.csv")),
            ("file:///C:/etl/a%20b.csv", Some("/nowhere/etl/a b.csv")),
            (r"C:\etl2\a.csv", Some("/nowhere/c/etl2/a.csv")),
            (r"\\NAS\in\a.csv", Some("/nowhere/in/a.csv")),
            ("/Home/ann/a.csv", Some("/nowhere/ann/a.csv")),
            ("/home/ann/a.csv", None),
            ("/Home/anna", None),
            ("Home/ann", None),
        ] {
            assert_eq!(maps.apply(text), mapped.map(PathBuf::from), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_lies_below_a_folder_lies_below_its_counterpart(names in prop::collection::vec("[a-zA-Zé ]{1,6}", 2..6), cut in 1..5usize) {
            let (above, below) = names.split_at(cut.min(names.len() - 1));
            let maps = maps(&[(&format!("d:/{}", above.join("/")), "/nowhere")]);
            prop_assert_eq!(maps.apply(&format!("D:\\{}", names.join("\\"))), Some(Path::new("/nowhere").join(below.join("/"))));
        }
    }
}
