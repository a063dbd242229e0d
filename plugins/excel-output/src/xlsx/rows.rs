//! The rows that a sheet already has. A row or cell need not give its position, so each is told its own.

use std::collections::VecDeque;

use samovar_plugin_api::Result;

use super::markup::Node;
use crate::address::Address;
use crate::workbook::{FileFormat, damaged};

#[derive(Clone)]
pub struct Rows {
    data: Node,
    next: Option<(u32, Node)>,
}

impl Rows {
    /// `data` is the element `sheetData`.
    pub fn of(mut data: Node) -> Result<Self> {
        Ok(Self { next: read_row(&mut data, 0)?, data })
    }

    /// The next row, if it lies above `end`.
    pub fn take_before(&mut self, end: u32) -> Result<Option<(u32, Node)>> {
        let taken = self.next.take_if(|(row, _)| *row < end);
        if let Some((row, _)) = &taken {
            self.next = read_row(&mut self.data, row + 1)?;
        }
        Ok(taken)
    }

    /// The rows down to the last that has a cell.
    pub fn used(mut self) -> Result<u32> {
        let mut used = 0;
        while let Some((row, mut node)) = self.take_before(u32::MAX)? {
            if node.take_child()?.is_some() {
                used = row + 1;
            }
        }
        Ok(used)
    }
}

fn read_row(data: &mut Node, least: u32) -> Result<Option<(u32, Node)>> {
    let Some(node) = data.take_child()? else { return Ok(None) };
    let number = node.number("r").unwrap_or(least + 1);
    if number <= least || number > FileFormat::Xlsx.size().0 {
        return Err(damaged(format!("the row {number} is out of place")));
    }
    Ok(Some((number - 1, node.with("r", number))))
}

/// Takes the cells out of a row, each with its column.
pub fn cells(row: u32, node: &mut Node) -> Result<VecDeque<(u32, Node)>> {
    let mut cells = VecDeque::new();
    let mut least = 0;
    for cell in node.children()?.drain(..).filter(|child| child.name() == "c") {
        let column = cell.get("r").map_or(Ok(least), |name| Address::parse(&name).map(|address| address.column))?;
        let address = Address { row, column };
        if column < least {
            return Err(damaged(format!("the cell {address} is out of place")));
        }
        least = column + 1;
        cells.push_back((column, cell.with("r", address)));
    }
    Ok(cells)
}

/// Removes the stored results of the formulas in `sheetData`.
pub fn forget_results(data: &mut Node) -> Result<()> {
    for row in data.children()?.iter_mut().filter(|row| row.may_hold('f')) {
        for cell in row.children()? {
            if cell.find("f")?.is_some() {
                cell.unset("t").unset("vm").children()?.retain(|child| child.name() != "v");
            }
        }
    }
    // Rows are later taken one at a time from the unparsed text.
    *data = data.unparsed()?;
    Ok(())
}
