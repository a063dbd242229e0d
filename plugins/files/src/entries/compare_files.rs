//! The `compare-files` entry.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use super::prelude::*;

const BLOCK: u64 = 256 << 10;

/// Asks whether two files hold the same bytes. A missing file is an error.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CompareFiles {
    /// One file.
    #[schemars(extend("format" = "path"))]
    path: Template,
    /// The other.
    #[schemars(extend("format" = "path"))]
    with: Template,
    /// Add both to the result.
    #[serde(default)]
    add_to_result: bool,
}

impl Entry for CompareFiles {
    const TYPE: &'static str = "compare-files";
    const CATEGORY: EntryCategory = EntryCategory::Conditions;
    const KETTLE: &'static [&'static str] = &["FILE_COMPARE"];

    fn examples() -> Vec<EntryExample> {
        vec![
            EntryExample::new("The prices have changed.", "path = 'today.csv'\nwith = 'yesterday.csv'")
                .given_file("today.csv", "tea,4\n")
                .given_file("yesterday.csv", "tea,3\n")
                .is_false(),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self {
            path: entry.optional("filename1").unwrap_or_default(),
            with: entry.optional("filename2").unwrap_or_default(),
            add_to_result: entry.flag("add_filename_result"),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (mut left, mut right) = Error::both(Side::open(turn, &self.path), Side::open(turn, &self.with))?;
        if self.add_to_result {
            turn.add_file(left.path.clone());
            turn.add_file(right.path.clone());
        }
        loop {
            turn.go_on()?;
            let (left, right) = (left.next_block()?, right.next_block()?);
            if left != right || left.is_empty() {
                return Ok(left == right);
            }
        }
    }
}

struct Side {
    path: PathBuf,
    file: File,
    block: Vec<u8>,
}

impl Side {
    fn open(turn: &Turn, path: &Template) -> Result<Self> {
        let path = turn.path(path)?;
        let file = File::open(&path).map_err(|cause| Error::io("read", &path, &cause))?;
        Ok(Self { path, file, block: Vec::new() })
    }

    fn next_block(&mut self) -> Result<&[u8]> {
        self.block.clear();
        let read = (&self.file).take(BLOCK).read_to_end(&mut self.block);
        read.map(|_| &*self.block).map_err(|cause| Error::io("read", &self.path, &cause))
    }
}
