//! The zip file and the links between its parts. A part that is not changed is copied without being unpacked.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{self, BufWriter, Cursor, Read, Write};

use samovar_plugin_api::{Error, Result};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::markup::{DECLARATION, Node};
use crate::workbook::{damaged, too_large};

const TYPES: &str = "[Content_Types].xml";
const NO_LINKS: &str = r#"<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"/>"#;
const NO_TYPES: &str = concat!(
    r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">"#,
    r#"<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>"#,
    r#"<Default Extension="xml" ContentType="application/xml"/></Types>"#,
);

/// Names of parts match in any letter case, so the maps have them in lower case.
pub struct Package {
    archive: Option<ZipArchive<Cursor<Vec<u8>>>>,
    /// The entries of the archive that are still wanted.
    kept: HashMap<String, usize>,
    changed: BTreeMap<String, (String, Node)>,
    limit: u64,
}

/// A relationship of a part.
pub struct Link {
    pub id: String,
    /// The URI of its type.
    pub uri: String,
    /// The part that it leads to, unless it leads out of the file.
    pub part: Option<String>,
}

impl Link {
    /// The last word of its type, such as `worksheet`.
    pub fn kind(&self) -> &str {
        self.uri.rsplit('/').next().unwrap_or_default()
    }
}

impl Package {
    pub fn open(bytes: Option<Vec<u8>>, limit: u64) -> Result<Self> {
        let archive = bytes.map(|bytes| ZipArchive::new(Cursor::new(bytes))).transpose().map_err(damaged)?;
        let names = archive.iter().flat_map(ZipArchive::file_names_raw);
        let kept = names.map(|name| String::from_utf8_lossy(name).to_lowercase()).zip(0..).collect();
        let mut package = Self { archive, kept, changed: BTreeMap::new(), limit };
        if package.archive.is_none() {
            package.put(TYPES, Node::parse(NO_TYPES.into())?);
        }
        Ok(package)
    }

    pub fn has(&self, part: &str) -> bool {
        self.kept.contains_key(&part.to_lowercase()) || self.changed.contains_key(&part.to_lowercase())
    }

    pub fn read(&mut self, part: &str) -> Result<Node> {
        if let Some((_, node)) = self.changed.get(&part.to_lowercase()) {
            return Ok(node.clone());
        }
        let found = self.archive.as_mut().zip(self.kept.get(&part.to_lowercase()));
        let (archive, index) = found.ok_or_else(|| damaged(format!("it lacks the part {part}")))?;
        let entry = archive.by_index(*index).map_err(damaged)?;
        let size = entry.size();
        if size > self.limit {
            return Err(too_large(self.limit));
        }
        let mut text = String::new();
        // One byte more makes the reader reach the end, where it compares the checksum.
        entry.take(size + 1).read_to_string(&mut text).map_err(|cause| damaged(format!("{part}: {cause}")))?;
        Node::parse(text)
    }

    /// The part, to be written as it is left.
    pub fn edit(&mut self, part: &str) -> Result<&mut Node> {
        let key = part.to_lowercase();
        if !self.changed.contains_key(&key) {
            let node = self.read(part)?;
            self.put(part, node);
        }
        Ok(&mut self.changed.entry(key).or_default().1)
    }

    pub fn put(&mut self, part: &str, node: Node) {
        self.kept.remove(&part.to_lowercase());
        self.changed.insert(part.to_lowercase(), (part.to_owned(), node));
    }

    pub fn remove(&mut self, part: &str) -> Result<()> {
        self.kept.remove(&part.to_lowercase());
        self.changed.remove(&part.to_lowercase());
        self.edit(TYPES)?.children()?.retain(|entry| !declares(entry, part));
        Ok(())
    }

    /// A name like `part`, with a number that makes it new.
    pub fn unused_name(&self, part: &str) -> String {
        let (stem, extension) = part.rsplit_once('.').unwrap_or((part, "xml"));
        let stem = stem.trim_end_matches(|c: char| c.is_ascii_digit());
        (1u64..).map(|number| format!("{stem}{number}.{extension}")).find(|name| !self.has(name)).unwrap_or_default()
    }

    pub fn content_type(&mut self, part: &str) -> Result<Option<String>> {
        let entry = self.edit(TYPES)?.children()?.iter().find(|entry| declares(entry, part));
        Ok(entry.and_then(|entry| entry.get("ContentType")).map(String::from))
    }

    pub fn set_content_type(&mut self, part: &str, content_type: &str) -> Result<()> {
        let entries = self.edit(TYPES)?.children()?;
        entries.retain(|entry| !declares(entry, part));
        entries.push(Node::new("Override").with("PartName", format!("/{part}")).with("ContentType", content_type));
        Ok(())
    }

    /// The links of a part, or of the package if `part` is empty.
    pub fn links(&mut self, part: &str) -> Result<Vec<Link>> {
        if !self.has(&links_part(part)) {
            return Ok(Vec::new());
        }
        let link = |node: &Node| {
            let text = |name| node.get(name).unwrap_or_default().into_owned();
            let part = (text("TargetMode") != "External").then(|| resolve(part, &text("Target")));
            Link { id: text("Id"), uri: text("Type"), part }
        };
        Ok(self.read(&links_part(part))?.children()?.iter().map(link).collect())
    }

    pub fn edit_links(&mut self, part: &str) -> Result<&mut Vec<Node>> {
        if !self.has(&links_part(part)) {
            self.put(&links_part(part), Node::parse(NO_LINKS.into())?);
        }
        self.edit(&links_part(part))?.children()
    }

    /// Gives the id of the new link.
    pub fn link(&mut self, from: &str, uri: &str, to: &str) -> Result<String> {
        let links = self.edit_links(from)?;
        let numbers = links.iter().filter_map(|link| link.get("Id")?.strip_prefix("rId")?.parse::<u32>().ok());
        let id = format!("rId{}", u64::from(numbers.max().unwrap_or(0)) + 1);
        let target = to.strip_prefix(folder(from)).map_or_else(|| format!("/{to}"), str::to_owned);
        links.push(Node::new("Relationship").with("Id", &id).with("Type", uri).with("Target", target));
        Ok(id)
    }

    /// Writes all parts, of which `last` comes from `content` and has about `size` bytes.
    pub fn save(mut self, to: &mut File, last: &str, size: u64, mut content: impl Read) -> Result<()> {
        self.kept.remove(&last.to_lowercase());
        self.changed.remove(&last.to_lowercase());
        // With no time in it, the same rows give the same file. Higher levels take far longer and save little.
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(2))
            .last_modified_time(DateTime::default());
        let mut save = || -> io::Result<()> {
            let mut zip = ZipWriter::new(BufWriter::new(&mut *to));
            for (name, node) in self.changed.values() {
                zip.start_file(name, options)?;
                zip.write_all(DECLARATION)?;
                zip.write_all(&node.bytes())?;
            }
            let mut kept: Vec<usize> = self.kept.values().copied().collect();
            kept.sort_unstable();
            if let Some(archive) = &mut self.archive {
                kept.into_iter().try_for_each(|index| zip.raw_copy_file(archive.by_index_raw(index)?))?;
            }
            zip.start_file(last, options.large_file(size > u64::from(u32::MAX / 2)))?;
            io::copy(&mut io::BufReader::with_capacity(1 << 18, &mut content), &mut zip)?;
            zip.finish()?.flush()
        };
        save().map_err(Error::new)
    }
}

fn declares(entry: &Node, part: &str) -> bool {
    entry.get("PartName").is_some_and(|name| name.trim_start_matches('/').eq_ignore_ascii_case(part))
}

/// With its closing slash.
pub fn folder(part: &str) -> &str {
    &part[..part.rfind('/').map_or(0, |slash| slash + 1)]
}

pub fn links_part(part: &str) -> String {
    format!("{}_rels/{}.rels", folder(part), &part[folder(part).len()..])
}

fn resolve(from: &str, target: &str) -> String {
    let base = if target.starts_with('/') { "" } else { folder(from) };
    let mut names = Vec::new();
    for name in base.split('/').chain(target.split('/')) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    names.join("/")
}
