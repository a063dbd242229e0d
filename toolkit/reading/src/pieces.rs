//! Shares the files of a step among the tasks of a cluster: small ones go together, and large ones are cut.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use samovar_plugin_api::spread::{Piece, Seam, Sizing};
use samovar_plugin_api::{Error, Host, Result};
use samovar_toolkit::paths::is_remote;
use serde::{Deserialize, Serialize};

use crate::Listed;

/// Whether several tasks can share one file.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    Never,
    /// The file says where its rows are.
    ByIndex,
    /// Each task guesses where its first row starts, and tells of its seams.
    ByGuess,
}

/// The part of a file that one task reads.
#[derive(Clone, Debug)]
pub struct Within {
    pub bytes: Range<u64>,
    /// That of the whole file.
    pub len: u64,
    /// Where the task before has left off, if that is known.
    pub seam: Option<Seam>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Portion {
    path: PathBuf,
    given: String,
    /// That of the whole file, if it is on a disk.
    len: Option<u64>,
    bytes: Option<Range<u64>>,
}

fn length(file: &Listed) -> Option<u64> {
    (!is_remote(&file.path)).then(|| file.readable().metadata().ok()).flatten().map(|found| found.len())
}

pub fn divide(files: &[Listed], sizing: Sizing, cut: impl Fn(&Listed) -> Cut) -> Result<Vec<Piece>> {
    let lengths: Vec<_> = files.iter().map(length).collect();
    let total: u64 = lengths.iter().flatten().sum();
    let size = total.div_ceil(sizing.tasks(total)).max(1);
    // The portions of each piece, whether it continues a file, and how many more bytes it has room for.
    let mut pieces: Vec<(Vec<Portion>, bool, u64)> = Vec::new();
    for (file, len) in files.iter().zip(lengths) {
        let whole = Portion { path: file.path.clone(), given: file.given.clone(), len, bytes: None };
        // The size of an object is not known before it is fetched.
        let weight = if is_remote(&file.path) { size } else { len.unwrap_or(0) };
        match (if weight > size { cut(file) } else { Cut::Never }, pieces.last_mut()) {
            (Cut::Never, Some((portions, _, room))) if *room > weight / 2 || sizing.bytes == u64::MAX => {
                portions.push(whole);
                *room = room.saturating_sub(weight);
            }
            (Cut::Never, _) => pieces.push((vec![whole], false, size.saturating_sub(weight))),
            (cut, _) => {
                let step = weight.div_ceil(weight.div_ceil(size));
                pieces.extend((0..weight).step_by(step as usize).map(|start| {
                    let portion = Portion { bytes: Some(start..weight.min(start + step)), ..whole.clone() };
                    (vec![portion], start > 0 && cut == Cut::ByGuess, 0)
                }));
            }
        }
    }
    pieces.resize_with(pieces.len().max(1), Default::default);
    let piece =
        |(portions, continues, _)| Ok(Piece { what: serde_json::to_string(&portions).map_err(Error::new)?, continues });
    pieces.into_iter().map(piece).collect()
}

/// The files of one piece. Each must be as it was when the run began.
pub fn files_of(piece: &str, seam: Option<Seam>, host: &Arc<dyn Host>) -> Result<Vec<Listed>> {
    let portions: Vec<Portion> = serde_json::from_str(piece).map_err(Error::new)?;
    let listed = |Portion { path, given, len, bytes }| {
        let within = bytes.zip(len).map(|(bytes, len)| Within { bytes, len, seam });
        let file = Listed { within, ..Listed::new(host, path, given) };
        let fault = match length(&file) {
            found if found == len => return Ok(file),
            Some(_) => "it has changed since the run began, or is another file there",
            None => "it is not there",
        };
        let error = Error::new(format!("an executor cannot read {}: {fault}", file.name()));
        Err(error.with_help("keep it in S3, or on storage that all machines have under the same path"))
    };
    portions.into_iter().map(listed).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_files_go_together_and_a_large_one_is_cut() {
        let folder = tempfile::tempdir().unwrap();
        let files = [("a", 40), ("b", 50), ("c", 250), ("d", 60)].map(|(name, len)| {
            std::fs::write(folder.path().join(name), vec![0; len]).unwrap();
            Listed { given: name.into(), ..folder.path().join(name).into() }
        });
        let shown = |cut: Cut, bytes: u64| {
            let pieces = divide(&files, Sizing { slots: 1, bytes }, |_| cut).unwrap();
            let show = |piece: &Piece| {
                let portions: Vec<Portion> = serde_json::from_str(&piece.what).unwrap();
                let names = portions
                    .iter()
                    .map(|it| it.given.clone() + &it.bytes.as_ref().map_or(String::new(), |to| format!("{to:?}")));
                names.collect::<String>() + if piece.continues { "+" } else { "" }
            };
            pieces.iter().map(show).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(shown(Cut::ByGuess, 100), "ab c0..84 c84..168+ c168..250+ d");
        assert_eq!(shown(Cut::Never, 100), "ab c d");
        assert_eq!(shown(Cut::ByGuess, u64::MAX), "abcd");
    }
}
