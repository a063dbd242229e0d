//! `.xlsx`: a zip of XML parts, of which only the few that must change are touched.

mod markup;
mod package;
mod rows;
mod styles;
mod worksheet;

use std::fs::File;
use std::path::Path;

use samovar_plugin_api::{Error, Result};

use self::markup::Node;
use self::package::{Package, folder, links_part};
use self::rows::Rows;
use self::worksheet::Worksheet;
use crate::address::Address;
use crate::workbook::{OpenSheet, StyleId, Workbook, cannot_copy, damaged, not_a_worksheet};

const NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const CONTENT: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const WITH_MACROS: &str = "application/vnd.ms-excel.sheet.macroEnabled.main+xml";
#[rustfmt::skip]
const ORDER: &[&str] = &[
    "fileVersion", "fileSharing", "workbookPr", "AlternateContent", "revisionPtr", "workbookProtection", "bookViews",
    "sheets", "functionGroups", "externalReferences", "definedNames", "calcPr",
];

pub struct Book {
    package: Package,
    /// The name of the workbook's own part, and that part.
    part: String,
    root: Node,
    /// The children of `<sheets>`, until they are put back.
    sheets: Vec<Node>,
    /// What the types of links start with. It differs in the strict dialect, as the namespace does.
    links: String,
}

impl Book {
    pub fn open(bytes: Option<Vec<u8>>, target: &Path, limit: u64) -> Result<Self> {
        let is_new = bytes.is_none();
        let mut package = Package::open(bytes, limit)?;
        if is_new {
            package.link("", &format!("{LINKS}/officeDocument"), "xl/workbook.xml")?;
            package.put("xl/workbook.xml", Node::new("workbook").with("xmlns", NAMESPACE).with("xmlns:r", LINKS));
        }
        let main = package.links("")?.into_iter().find(|link| link.kind() == "officeDocument");
        let main = main.ok_or_else(|| Error::new("the zip file holds no Excel workbook"))?;
        let (links, part) = (folder(&main.uri).trim_end_matches('/').to_owned(), main.part.unwrap_or_default());
        let mut root = package.read(&part)?;
        if root.name() != "workbook" {
            return Err(Error::new("the zip file holds no Excel workbook"));
        }
        // Excel does not open a file whose content type and extension disagree, as those of a template would.
        let has_macros = package.content_type(&part)?.is_some_and(|content| content.contains("macroEnabled"));
        match target.extension().map(|extension| extension.to_ascii_lowercase()) {
            Some(extension) if extension == "xlsm" => package.set_content_type(&part, WITH_MACROS)?,
            Some(extension) if extension == "xlsx" && has_macros => {
                return Err(Error::new("the workbook has macros").with_help("end the file's name in `.xlsm`"));
            }
            Some(extension) if extension != "xlsx" && !is_new => {}
            _ if has_macros => {}
            _ => package.set_content_type(&part, &format!("{CONTENT}.sheet.main+xml"))?,
        }
        let sheets = std::mem::take(root.ensure("sheets", ORDER)?.children()?);
        Ok(Self { package, part, root, sheets, links })
    }

    fn element(&self, name: &str, content: &str) -> Result<Node> {
        let namespace = self.root.get("xmlns").unwrap_or_default();
        Ok(Node::parse(format!("<{name}>{content}</{name}>"))?.with("xmlns", namespace))
    }

    /// Adds a part of the workbook, and gives its name and the id of the link to it.
    fn add_part(&mut self, kind: &str, name: &str, node: Node) -> Result<(String, String)> {
        let name = format!("{}{name}", folder(&self.part));
        let name = if self.package.has(&name) { self.package.unused_name(&name) } else { name };
        self.package.put(&name, node);
        self.package.set_content_type(&name, &format!("{CONTENT}.{kind}+xml"))?;
        let id = self.package.link(&self.part, &format!("{}/{kind}", self.links), &name)?;
        Ok((name, id))
    }

    fn linked(&mut self, kind: &str) -> Result<Option<String>> {
        Ok(self.package.links(&self.part)?.into_iter().find(|link| link.kind() == kind).and_then(|link| link.part))
    }

    /// The part of a sheet, if it is a worksheet.
    fn sheet_part(&mut self, sheet: usize) -> Result<Option<String>> {
        let id = self.sheets.get(sheet).and_then(|sheet| sheet.get("id")).unwrap_or_default();
        let link = self.package.links(&self.part)?.into_iter().find(|link| link.id == id);
        let link = link.ok_or_else(|| damaged("a sheet has no part"))?;
        Ok(if link.kind() == "worksheet" { link.part } else { None })
    }

    fn worksheet_part(&mut self, sheet: usize) -> Result<String> {
        self.sheet_part(sheet)?.ok_or_else(not_a_worksheet)
    }

    /// Gives `to` the links of `from`. Pictures and printer settings are shared, and a drawing is copied.
    fn copy_links(&mut self, from: &str, to: &str, is_sheet: bool) -> Result<()> {
        let links = self.package.links(from)?;
        if links.is_empty() {
            return Ok(());
        }
        let mut nodes = self.package.read(&links_part(from))?;
        for (link, node) in links.iter().zip(nodes.children()?) {
            let Some(part) = &link.part else { continue };
            let target = match link.kind() {
                "image" | "printerSettings" => part.clone(),
                "hyperlink" => continue,
                "drawing" if is_sheet => {
                    let (copy, drawing) = (self.package.unused_name(part), self.package.read(part)?);
                    self.package.put(&copy, drawing);
                    self.package
                        .set_content_type(&copy, "application/vnd.openxmlformats-officedocument.drawing+xml")?;
                    self.copy_links(part, &copy, false)?;
                    copy
                }
                "comments" | "vmlDrawing" => return Err(cannot_copy("comments or controls")),
                kind => return Err(cannot_copy(&format!("a {kind}"))),
            };
            node.set("Target", format!("/{target}"));
        }
        self.package.put(&links_part(to), nodes);
        Ok(())
    }

    fn view(&mut self) -> Result<&mut Node> {
        self.root.ensure("bookViews", ORDER)?.ensure("workbookView", &[])
    }

    /// The chain lists each cell that has a formula, and Excel calls a file damaged in which one of them has none.
    fn recalculate_on_load(&mut self) -> Result<()> {
        if let Some(chain) = self.linked("calcChain")? {
            self.package.remove(&chain)?;
            let links = self.package.edit_links(&self.part)?;
            links.retain(|link| !link.get("Type").is_some_and(|uri| uri.ends_with("/calcChain")));
        }
        self.root.ensure("calcPr", ORDER)?.set("fullCalcOnLoad", 1);
        Ok(())
    }
}

impl Workbook for Book {
    fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(|sheet| sheet.get("name").unwrap_or_default().into_owned()).collect()
    }

    fn add_sheet(&mut self, name: &str) -> Result<()> {
        let (_, id) =
            self.add_part("worksheet", "worksheets/sheet1.xml", self.element("worksheet", "<sheetData/>")?)?;
        let last = self.sheets.iter().filter_map(|sheet| sheet.number::<u32>("sheetId")).max().unwrap_or(0);
        let mut sheet = Node::new("sheet").with("name", name).with("sheetId", u64::from(last) + 1).with("r:id", id);
        if self.root.get("r").as_deref() != Some(&self.links) {
            sheet.set("xmlns:r", &self.links);
        }
        self.sheets.push(sheet);
        Ok(())
    }

    fn reset_sheet(&mut self, sheet: usize, like: Option<usize>) -> Result<()> {
        let part = self.worksheet_part(sheet)?;
        if let Some(link) =
            self.package.links(&part)?.iter().find(|link| ["table", "pivotTable"].contains(&link.kind()))
        {
            let error = Error::new(format!("the sheet has a {}, which other cells may refer to", link.kind()));
            return Err(error.with_help("overwrite the sheet instead of replacing it"));
        }
        self.package.remove(&links_part(&part))?;
        let mut root = self.element("worksheet", "<sheetData/>")?;
        if let Some(like) = like {
            let original = self.worksheet_part(like)?;
            self.copy_links(&original, &part, true)?;
            root = self.package.read(&original)?;
            // These must be unique in a workbook.
            root.unset("uid").find("sheetPr")?.map(|properties| properties.unset("codeName"));
            let is_active = self.active_sheet()? == sheet;
            worksheet::select(&mut root, is_active)?;
        }
        self.sheets[sheet].unset("state");
        self.package.put(&part, root);
        Ok(())
    }

    fn rename_sheet(&mut self, _: usize, name: &str) -> Result<()> {
        Err(Error::new("a sheet of an .xlsx file cannot be renamed, as formulas refer to it by name").with_value(name))
    }

    fn hide_sheet(&mut self, sheet: usize) {
        self.sheets[sheet].set("state", "hidden");
    }

    fn active_sheet(&mut self) -> Result<usize> {
        Ok(self.view()?.number("activeTab").unwrap_or(0))
    }

    fn activate_sheet(&mut self, sheet: usize) -> Result<()> {
        // Were both selected, the user's next edit would go to both.
        let former = self.active_sheet()?;
        for index in [former.min(self.sheets.len() - 1), sheet] {
            if let Some(part) = self.sheet_part(index)? {
                worksheet::select(self.package.edit(&part)?, index == sheet)?;
            }
        }
        self.sheets[sheet].unset("state");
        self.view()?.set("activeTab", sheet);
        Ok(())
    }

    fn forget_results(&mut self) -> Result<()> {
        let links = self.package.links(&self.part)?.into_iter();
        for part in links.filter(|link| link.kind() == "worksheet").filter_map(|link| link.part) {
            let mut root = self.package.read(&part)?;
            if let Some(data) = root.find("sheetData")?.filter(|data| data.may_hold('f')) {
                rows::forget_results(data)?;
                self.package.put(&part, root);
            }
        }
        Ok(())
    }

    fn style_at(&mut self, sheet: usize, address: Address) -> Result<Option<StyleId>> {
        let part = self.worksheet_part(sheet)?;
        let mut rows = Rows::of(self.package.edit(&part)?.ensure("sheetData", worksheet::ORDER)?.clone())?;
        while let Some((row, mut node)) = rows.take_before(address.row + 1)? {
            if row == address.row {
                let cell = rows::cells(row, &mut node)?.into_iter().find(|(column, _)| *column == address.column);
                return Ok(cell.map(|(_, cell)| cell.number("s").unwrap_or(0)));
            }
        }
        Ok(None)
    }

    fn open_sheet(mut self: Box<Self>, sheet: usize, rows: File) -> Result<Box<dyn OpenSheet>> {
        let styles = match self.linked("styles")? {
            Some(part) => part,
            None => self.add_part("styles", "styles.xml", self.element("styleSheet", styles::BLANK)?)?.0,
        };
        self.recalculate_on_load()?;
        let date_system = self.root.find("workbookPr")?.and_then(|properties| properties.get("date1904"));
        let is_1904 = matches!(date_system.as_deref(), Some("1" | "true"));
        let part = self.worksheet_part(sheet)?;
        *self.root.ensure("sheets", ORDER)?.children()? = self.sheets;
        self.package.put(&self.part, self.root);
        Ok(Box::new(Worksheet::open(self.package, part, styles, is_1904, rows)?))
    }
}
