//! The steps that hold a whole file in memory.

mod ini;
mod load_file;
mod property_input;

use std::borrow::Cow;
use std::io::Read;

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Planner, Result, Template};
use samovar_reading::{Listed, Opened, count_lines};
use samovar_toolkit::encoding::{Encoding, EncodingCheck};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use load_file::LoadFile;
pub use property_input::PropertyInput;

/// Offsets into a value have 31 bits, and decoding may make it longer.
const MAX_FILE_MIB: u32 = 640;

/// The options that both steps have.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct Loading {
    /// The encoding, such as `windows-1252`, if it is not the run's. A byte order mark overrides it.
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    #[serde(flatten)]
    encoding_check: EncodingCheck,
    /// The size of the largest file, in MiB, up to 640.
    max_file_mib: u32,
}

impl Default for Loading {
    fn default() -> Self {
        Self { encoding: None, encoding_check: EncodingCheck::default(), max_file_mib: 128 }
    }
}

/// [`Loading`] with its variables filled in.
struct Loader {
    encoding: Encoding,
    encoding_check: EncodingCheck,
    max_mib: u32,
}

impl Loading {
    fn from_kettle(step: &Element) -> Self {
        Self {
            encoding: step.optional("encoding"),
            encoding_check: EncodingCheck::from_kettle(step),
            ..Self::default()
        }
    }

    fn plan(&self, planner: &Planner) -> Result<Loader> {
        if self.max_file_mib > MAX_FILE_MIB {
            return Err(Error::new(format!("`max-file-mib` must be at most {MAX_FILE_MIB}")).with_key("max-file-mib"));
        }
        let encoding = Encoding::of_step(planner.host().as_ref(), self.encoding.as_ref())?;
        let encoding_check = self.encoding_check.or_of_run(planner, self.encoding.as_ref());
        Ok(Loader { encoding, encoding_check, max_mib: self.max_file_mib })
    }
}

impl Loader {
    fn bytes(&self, file: &Listed, opened: Opened) -> Result<Vec<u8>> {
        let (most, mut bytes) = (u64::from(self.max_mib) << 20, Vec::new());
        let stated = opened.ordinary.as_ref().map_or(0, |(_, len)| *len);
        if stated <= most {
            bytes.reserve_exact(stated as usize);
            let read = opened.into_reader().take(most + 1).read_to_end(&mut bytes);
            if read.map_err(|cause| Error::io("read", &file.path, &cause))? as u64 <= most {
                return Ok(bytes);
            }
        }
        Err(Error::new(format!("{} is larger than {} MiB", file.name(), self.max_mib))
            .with_help("raise `max-file-mib`"))
    }

    fn check_encoding(&self, file: &Listed, bytes: &[u8]) -> Result<()> {
        self.encoding_check.judge(&file.name(), bytes, &self.encoding)?.inspect(|warning| file.warn(warning));
        Ok(())
    }

    fn text<'a>(&self, file: &Listed, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
        let (encoding, mark) = Encoding::from_bom(bytes).unwrap_or((self.encoding.clone(), 0));
        encoding.decode(&bytes[mark..]).map_err(|cause| {
            cause.error(&encoding, mark as u64).with_place(file.name(), 1 + count_lines(&bytes[..mark + cause.offset]))
        })
    }
}
