//! Merges new rows with those of a sheet. They go to a temporary file, as the widths of the columns precede them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{Read, Seek, Write};

use samovar_plugin_api::{Error, Result};

use super::markup::{DECLARATION, Node, push, push_text};
use super::package::Package;
use super::rows::{self, Rows};
use super::styles;
use crate::address::{Address, push_letters};
use crate::style::Look;
use crate::workbook::{Cell, OpenSheet, StyleId, Width, shares_its_formula};

pub const ORDER: &[&str] =
    &["sheetPr", "dimension", "sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetCalcPr", "sheetProtection"];
const FLUSH_AT: usize = 1 << 18;

pub struct Worksheet {
    package: Package,
    part: String,
    root: Node,
    styles_part: String,
    is_1904: bool,
    /// The children of `<cols>`.
    columns: Vec<Node>,
    /// The header cells of the sheet's tables, with the text that each must have.
    table_titles: Vec<(Address, String)>,
    rows_used: u32,
    /// The rows below the present one, and that one's element and remaining cells if the sheet had it.
    old_rows: Rows,
    old_row: Option<Node>,
    old_cells: VecDeque<(u32, Node)>,
    row: u32,
    row_name: String,
    /// The corners of the cells that were written.
    extent: Option<(Address, Address)>,
    out: Vec<u8>,
    file: File,
}

/// Marks the tab of a sheet as selected, or not.
pub fn select(sheet: &mut Node, selected: bool) -> Result<()> {
    let view = sheet.ensure("sheetViews", ORDER)?.ensure("sheetView", &[])?;
    let window = view.number("workbookViewId").unwrap_or(0);
    view.set("tabSelected", u8::from(selected)).set("workbookViewId", window);
    Ok(())
}

fn temporary(cause: std::io::Error) -> Error {
    Error::new(format!("its temporary file failed: {cause}")).with_help("make room, or name another folder in TMPDIR")
}

impl Worksheet {
    pub fn open(mut package: Package, part: String, styles_part: String, is_1904: bool, file: File) -> Result<Self> {
        let mut root = package.read(&part)?;
        let old_rows = Rows::of(root.ensure("sheetData", ORDER)?.clone())?;
        let columns = std::mem::take(root.ensure("cols", ORDER)?.children()?);
        Ok(Self {
            table_titles: table_titles(&mut package, &part)?,
            rows_used: old_rows.clone().used()?,
            package,
            part,
            root,
            styles_part,
            is_1904,
            columns,
            old_rows,
            old_row: None,
            old_cells: VecDeque::new(),
            row: 0,
            row_name: String::new(),
            extent: None,
            out: Vec::new(),
            file,
        })
    }

    fn copy_rows_before(&mut self, end: u32) -> Result<()> {
        while let Some((_, node)) = self.old_rows.take_before(end)? {
            node.write(&mut self.out);
            self.flush_above(FLUSH_AT)?;
        }
        Ok(())
    }

    fn flush_above(&mut self, size: usize) -> Result<()> {
        if self.out.len() > size {
            self.file.write_all(&self.out).map_err(temporary)?;
            self.out.clear();
        }
        Ok(())
    }

    /// The position in `columns` of the range that holds a column.
    fn column_range(&self, column: u32) -> Option<usize> {
        self.columns.iter().position(|range| (bounds(range).0..=bounds(range).1).contains(&(column + 1)))
    }

    fn check_table_title(&self, address: Address, cell: Cell) -> Result<()> {
        match self.table_titles.iter().find(|(other, _)| *other == address) {
            Some((_, title)) if !matches!(cell, Cell::Text(text) if text == title) => {
                let error = Error::new(format!("the cell {address} heads a table's column, and must stay `{title}`"));
                Err(error.with_help("give the field that title, or start below it with no header"))
            }
            _ => Ok(()),
        }
    }

    /// Some readers take the sheet's size from this element and look no further.
    fn update_dimension(&mut self) -> Result<()> {
        let stated = self.root.find("dimension")?.and_then(|node| Address::parse_range(&node.get("ref")?).ok());
        let Some((mut first, mut last)) = self.extent.filter(|_| stated.is_some() || self.rows_used == 0) else {
            return Ok(());
        };
        if let Some((from, to)) = stated {
            first = Address { row: first.row.min(from.row), column: first.column.min(from.column) };
            last = Address { row: last.row.max(to.row), column: last.column.max(to.column) };
        }
        self.root.ensure("dimension", ORDER)?.set("ref", format!("{first}:{last}"));
        Ok(())
    }
}

fn bounds(range: &Node) -> (u32, u32) {
    (range.number("min").unwrap_or(0), range.number("max").unwrap_or(0))
}

/// Excel calls a file damaged in which a table and its header cells disagree.
fn table_titles(package: &mut Package, sheet: &str) -> Result<Vec<(Address, String)>> {
    let mut titles = Vec::new();
    for part in package.links(sheet)?.into_iter().filter(|link| link.kind() == "table").filter_map(|link| link.part) {
        let mut table = package.read(&part)?;
        if table.number("headerRowCount") != Some(0) {
            let (Address { row, column }, _) = Address::parse_range(&table.get("ref").unwrap_or_default())?;
            let names = table.ensure("tableColumns", &[])?.children()?.iter().map(|column| column.get("name"));
            titles.extend(
                names.zip(column..).map(|(name, column)| (Address { row, column }, name.unwrap_or_default().into())),
            );
        }
    }
    Ok(titles)
}

impl OpenSheet for Worksheet {
    fn rows_used(&self) -> u32 {
        self.rows_used
    }

    fn is_1904(&self) -> bool {
        self.is_1904
    }

    fn column_style(&self, column: u32) -> StyleId {
        self.column_range(column).and_then(|index| self.columns[index].number("style")).unwrap_or(0)
    }

    fn derive_style(&mut self, base: StyleId, look: &Look) -> Result<StyleId> {
        styles::derive(self.package.edit(&self.styles_part)?, base, look)
    }

    fn start_row(&mut self, row: u32, height: Option<f64>) -> Result<()> {
        self.copy_rows_before(row)?;
        self.row = row;
        itoa::Buffer::new().format(row + 1).clone_into(&mut self.row_name);
        self.old_row = self.old_rows.take_before(row + 1)?.map(|(_, node)| node);
        if let Some(height) = height {
            let node = self.old_row.get_or_insert_with(|| Node::new("row").with("r", row + 1));
            node.set("ht", height).set("customHeight", 1);
        }
        match &mut self.old_row {
            Some(node) => {
                self.old_cells = rows::cells(row, node)?;
                node.unset("spans").write_start(&mut self.out);
            }
            None => push(&mut self.out, &["<row r=\"", &self.row_name, "\">"]),
        }
        Ok(())
    }

    fn clear(&mut self, column: u32) -> Result<Option<StyleId>> {
        while let Some((other, mut cell)) = self.old_cells.pop_front_if(|(other, _)| *other <= column) {
            if other < column {
                cell.write(&mut self.out);
                continue;
            }
            let covered = cell.find("f")?.and_then(|formula| Address::parse_range(&formula.get("ref")?).ok());
            if covered.is_some_and(|(first, last)| first != last) {
                return Err(shares_its_formula(Address { row: self.row, column }));
            }
            return Ok(Some(cell.number("s").unwrap_or(0)));
        }
        Ok(None)
    }

    fn put(&mut self, column: u32, style: StyleId, cell: Cell) -> Result<()> {
        let address = Address { row: self.row, column };
        self.check_table_title(address, cell)?;
        self.extent.get_or_insert((address, address)).1 = address;
        let out = &mut self.out;
        push(out, &["<c r=\""]);
        push_letters(column, out);
        push(out, &[&self.row_name]);
        if style != 0 {
            push(out, &["\" s=\"", itoa::Buffer::new().format(style)]);
        }
        match cell {
            Cell::Empty => push(out, &["\"/>"]),
            Cell::Number(number) if number == f64::from(number as i32) => {
                push(out, &["\"><v>", itoa::Buffer::new().format(number as i32), "</v></c>"]);
            }
            Cell::Number(number) => {
                let mut buffer = ryu::Buffer::new();
                let digits = buffer.format_finite(number);
                push(out, &["\"><v>", digits.strip_suffix(".0").unwrap_or(digits), "</v></c>"]);
            }
            Cell::Boolean(flag) => push(out, &["\" t=\"b\"><v>", if flag { "1" } else { "0" }, "</v></c>"]),
            Cell::Text(text) => {
                let is_padded = text.trim_ascii().len() < text.len();
                push(out, &["\" t=\"inlineStr\"><is>", if is_padded { "<t xml:space=\"preserve\">" } else { "<t>" }]);
                push_text(out, text);
                push(out, &["</t></is></c>"]);
            }
            Cell::Formula(formula) => {
                push(out, &["\"><f>"]);
                push_text(out, formula);
                push(out, &["</f></c>"]);
            }
        }
        Ok(())
    }

    fn end_row(&mut self) -> Result<()> {
        match &self.old_row {
            Some(node) => {
                self.old_cells.drain(..).for_each(|(_, cell)| cell.write(&mut self.out));
                node.write_end(&mut self.out);
            }
            None => push(&mut self.out, &["</row>"]),
        }
        self.flush_above(FLUSH_AT)
    }

    fn set_width(&mut self, column: u32, width: Width) -> Result<()> {
        let mut own =
            self.column_range(column).map_or_else(|| Node::new("col"), |index| self.columns.swap_remove(index));
        let (number, (first, last)) = (column + 1, bounds(&own));
        self.columns.extend((1..number).contains(&first).then(|| own.clone().with("max", number - 1)));
        self.columns.extend((last > number).then(|| own.clone().with("min", number + 1)));
        let width = width.given(own.number("width"));
        own.set("min", number).set("max", number).set("width", width).set("customWidth", 1);
        self.columns.push(own);
        Ok(())
    }

    fn protect(&mut self) -> Result<()> {
        self.root.ensure("sheetProtection", ORDER)?.set("sheet", 1).set("objects", 1).set("scenarios", 1);
        Ok(())
    }

    fn save(mut self: Box<Self>, to: &mut File) -> Result<()> {
        self.copy_rows_before(u32::MAX)?;
        self.flush_above(0)?;
        self.update_dimension()?;
        self.columns.sort_by_cached_key(bounds);
        let has_columns = !self.columns.is_empty();
        *self.root.ensure("cols", ORDER)?.children()? = self.columns;

        let (mut head, mut tail) = (DECLARATION.to_vec(), Vec::new());
        self.root.write_start(&mut head);
        for child in self.root.children()?.iter().filter(|child| has_columns || child.name() != "cols") {
            if child.name() == "sheetData" {
                child.write_start(&mut head);
                child.write_end(&mut tail);
            } else {
                child.write(if tail.is_empty() { &mut head } else { &mut tail });
            }
        }
        self.root.write_end(&mut tail);
        let size = self.file.stream_position().and_then(|size| self.file.rewind().map(|()| size)).map_err(temporary)?;
        self.package.save(to, &self.part, size, head.as_slice().chain(self.file).chain(tail.as_slice()))
    }
}
