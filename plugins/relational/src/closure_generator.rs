//! Closure generator.

use std::sync::Arc;

use samovar_plugin_api::arrow::array::{Array, ArrayRef, Int64Array, new_empty_array};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Category, Column, Error, Example, Field, Host, Layout, MAIN, Output, Plan, Planner, Result, Source, Split, Step,
    Type,
};
use samovar_toolkit::keys::{HashKeys, KeyTable};
use samovar_toolkit::spill::compact;
use samovar_toolkit::values::{Comparison, Conversion, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::batches::{NO_ROW, Picks};
use crate::budget::Reservation;
use crate::key::Key;
use crate::rows::new_rows;

/// Lists every ancestor of every child in a table of parents and children, with the count of levels between them.
///
/// A row has the ancestor in the `parent` field, then the `child` and the `distance`. Children come in the order of the
/// input, each first with itself at distance 0. A child whose parent is null is a root. The run fails if an id is its own
/// ancestor. The ids are held in memory.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct ClosureGenerator {
    /// The field with the parent's id.
    #[schemars(extend("format" = "field"))]
    parent: String,
    /// The field with the child's id.
    #[schemars(extend("format" = "field"))]
    child: String,
    /// The name of the new Integer field.
    distance: String,
    /// Take a parent that is the Integer 0 for none.
    #[serde(default)]
    root_is_zero: bool,
    /// Give a child that is listed with several parents the last of them, in place of failing.
    #[serde(default)]
    last_parent_wins: bool,
}

impl Step for ClosureGenerator {
    const TYPE: &'static str = "closure-generator";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["ClosureGenerator"];

    fn examples() -> Vec<Example> {
        vec![
            Example::new(
                "List everyone above each person.",
                "parent = \"boss\"\nchild = \"name\"\ndistance = \"levels\"",
            )
            .given("name|boss\nIto|\nBerg|Ito\nDiaz|Berg")
            .gives("boss|name|levels\nIto|Ito|0\nBerg|Berg|0\nIto|Berg|1\nDiaz|Diaz|0\nBerg|Diaz|1\nIto|Diaz|2"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        Ok(Self {
            parent: step.required("parent_id_field")?,
            child: step.required("child_id_field")?,
            distance: step.required("distance_field")?,
            root_is_zero: step.flag("is_root_zero"),
            last_parent_wins: true,
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (parent, child) = Error::both(planner.read(&self.parent), planner.read(&self.child))?;
        let (kind, mut layout) = (Comparison::common_type(child.field.kind, parent.field.kind), Layout::default());
        let mut id = |Column { index, field }: Column| -> Result<Id> {
            let conversion = Conversion::new(&field, kind)?;
            let field = if field.kind == kind { field } else { Field::new(field.name, kind) };
            layout.make(field.clone());
            Ok(Id { column: Column { index, field }, conversion })
        };
        let ids = [id(parent)?, id(child)?];
        layout.make(Field::new(&self.distance, Type::Integer));
        Ok(Plan::source(layout, move |start| self.read(&ids, &start.host)))
    }
}

struct Id {
    column: Column,
    conversion: Conversion,
}

/// The ids go by their numbers in `ids`.
struct Forest {
    ids: ArrayRef,
    /// Each id's parent, or `NO_ROW`.
    parents: Vec<u32>,
    children: Vec<u32>,
    /// Where each split starts among `children`, and where the last ends.
    cuts: Vec<usize>,
    _share: Reservation,
}

impl ClosureGenerator {
    fn read(&self, fields: &[Id; 2], host: &Arc<dyn Host>) -> Result<Forest> {
        let (kind, child_key) = (fields[1].column.field.kind, Key::new(vec![fields[1].column.clone()]));
        let (mut table, mut pieces) = (KeyTable::default(), vec![new_empty_array(&kind.storage())]);
        let (mut parents, mut children, mut share) = (Vec::<Option<u32>>::new(), Vec::new(), Reservation::new(host));
        let zero = (self.root_is_zero && kind == Type::Integer).then_some(Value::Integer(0));
        let no_parent = HashKeys::of_column(&Value::column(kind, zero.into_iter().chain([Value::Null])), kind)?;
        while let Some(batch) = host.next_batch(MAIN)? {
            let mut number = |id: &Id| -> Result<_> {
                let (mut rejects, mut added) = (Vec::new(), Vec::new());
                let values = id.conversion.column(batch.column(id.column.index)?, &mut rejects);
                crate::fail_on(rejects)?;
                let numbers = table.insert(&HashKeys::of_column(&values, kind)?, |row| added.push(row as u32));
                pieces.push(compact(&Picks::new(added).of(&values)?));
                Ok((values, numbers))
            };
            let ((_, above), (values, below)) = (number(&fields[0])?, number(&fields[1])?);
            let no_parent = table.find(&no_parent);
            parents.resize(table.len(), None);
            for (row, (parent, child)) in above.into_iter().zip(below).enumerate() {
                let parent = if no_parent.contains(&parent) { NO_ROW } else { parent };
                match parents[child as usize].replace(parent) {
                    None => children.push(child),
                    Some(before) if before == parent || self.last_parent_wins => {}
                    Some(_) => {
                        let error =
                            Error::new("the child has two parents").with_help("keep one, or set `last-parent-wins`");
                        return Err(child_key.blame(error, &[values], row));
                    }
                }
            }
            if table.bytes() > KeyTable::MAX_BYTES {
                return Err(Error::new(format!("the {} ids are more than the step can hold", table.len())));
            }
            share.insist(2 * table.bytes(), "the table of ids");
        }
        let ids = arrow_select::concat::concat(&pieces.iter().map(AsRef::as_ref).collect::<Vec<&dyn Array>>())?;
        let parents: Vec<u32> = parents.into_iter().map(|parent| parent.unwrap_or(NO_ROW)).collect();
        let levels = levels(&parents)
            .map_err(|id| child_key.blame(Error::new("the id is its own ancestor"), std::slice::from_ref(&ids), id))?;
        let (mut cuts, mut rows) = (vec![0], 0);
        for (index, child) in children.iter().enumerate() {
            rows += u64::from(levels[*child as usize]);
            if rows >= Split::ROWS || index + 1 == children.len() {
                cuts.push(index + 1);
                rows = 0;
            }
        }
        Ok(Forest { ids, parents, children, cuts, _share: share })
    }
}

/// Each id's count of ancestors, with itself; or an id that is in a circle.
fn levels(parents: &[u32]) -> Result<Vec<u32>, usize> {
    const ON_PATH: u32 = u32::MAX;
    let (mut levels, mut path) = (vec![0; parents.len()], Vec::new());
    for mut id in 0..parents.len() {
        while levels.get(id) == Some(&0) {
            levels[id] = ON_PATH;
            path.push(id);
            id = parents[id] as usize;
        }
        let above = Some(levels.get(id).copied().unwrap_or(0)).filter(|level| *level != ON_PATH).ok_or(id)?;
        path.drain(..).rev().zip(above + 1..).for_each(|(id, level)| levels[id] = level);
    }
    Ok(levels)
}

impl Source for Forest {
    fn split(&self, number: u64) -> Result<Option<Split>> {
        Ok((number + 1 < self.cuts.len() as u64).then_some(Split { number, ..Split::default() }))
    }

    fn read(&self, split: Split, out: &mut Output) -> Result<()> {
        let (mut ancestors, mut children, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        for &child in &self.children[self.cuts[split.number as usize]..self.cuts[split.number as usize + 1]] {
            let line =
                std::iter::successors(Some(child), |id| Some(self.parents[*id as usize]).filter(|id| *id != NO_ROW));
            ancestors.extend(line);
            distances.extend(0..(ancestors.len() - children.len()) as i64);
            children.resize(ancestors.len(), child);
        }
        let (len, ids) = (ancestors.len(), |rows| Picks::new(rows).of(&self.ids));
        out.emit(new_rows(len, (0..).zip([ids(ancestors)?, ids(children)?, Arc::new(Int64Array::from(distances))])));
        Ok(())
    }
}
