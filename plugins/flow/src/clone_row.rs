//! Repeats rows.

use std::sync::Arc;

use arrow_select::take::take;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Int64Type;
use samovar_plugin_api::arrow::array::{BooleanArray, Int64Array, UInt32Array};
use samovar_plugin_api::arrow::buffer::BooleanBuffer;
use samovar_plugin_api::prelude::*;
use samovar_plugin_api::spread::Spread;
use samovar_plugin_api::{Column, Field, MAIN, Type};
use samovar_toolkit::values::Conversion;

/// Rows leave in batches of this many, so that no count of clones takes more memory than another.
const BATCH_ROWS: usize = 8192;

/// Gives each row, and after it some clones of it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct CloneRow {
    /// How many clones follow each row.
    #[serde(default)]
    clones: Option<Setting<i64>>,
    /// The field that holds that count, in place of `clones`. Below 1 there are none, and a null fails the run.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    clones_field: Option<String>,
    /// The name of a new Boolean field that is true in the clones.
    #[serde(default)]
    flag_field: Option<Template>,
    /// The name of a new Integer field that is 0 in the row itself, and counts its clones from 1.
    #[serde(default)]
    number_field: Option<Template>,
}

impl Step for CloneRow {
    const TYPE: &'static str = "clone-row";
    const CATEGORY: Category = Category::Utility;
    const KETTLE: &'static [&'static str] = &["CloneRow"];
    const HARMLESS: Harmless = &[
        ("cloneflagfield clonenumfield nrclonefield", "each counts only with its flag"),
        ("nrclones", "it counts only without `nrcloneinfield`"),
    ];

    fn examples() -> Vec<Example> {
        vec![
            Example::new("Doubles each row.", "clones = 1\nflag-field = 'is_clone'")
                .given("tea\nAssam\nSencha")
                .gives("tea|is_clone\nAssam|N\nAssam|Y\nSencha|N\nSencha|Y"),
            Example::new("Gives a row for each infusion.", "clones-field = 'refills'\nnumber-field = 'refill'")
                .given("tea|refills: Integer\nAssam|0\nSencha|2")
                .gives("tea|refills|refill\nAssam|0|0\nSencha|2|0\nSencha|2|1\nSencha|2|2"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let name = |flag, tag| step.flag(flag).then(|| step.required::<String>(tag)).transpose();
        let clones_field = name("nrcloneinfield", "nrclonefield")?;
        Ok(Self {
            clones: clones_field.is_none().then(|| step.setting("nrclones").unwrap_or_default()),
            clones_field,
            flag_field: name("addcloneflag", "cloneflagfield")?.map(Template::from),
            number_field: name("addclonenum", "clonenumfield")?.map(Template::from),
        })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let count = match (&self.clones, &self.clones_field) {
            (Some(clones), None) => Count::Fixed(planner.value("clones", clones)?),
            (None, Some(name)) => {
                let column = planner.read(name).map_err(|error| error.with_key("clones-field"))?;
                Count::InField(Box::new((Conversion::new(&column.field, Type::Integer)?, column)))
            }
            _ => return Err(Error::new("the step needs either `clones` or `clones-field`")),
        };
        let mut layout = planner.held(MAIN);
        let mut add = |name: &Option<Template>, kind| {
            name.as_ref().map(|name| Ok::<_, Error>(layout.make(Field::new(planner.text(name)?, kind)))).transpose()
        };
        let (flag, number) = (add(&self.flag_field, Type::Boolean)?, add(&self.number_field, Type::Integer)?);
        let rows = Some(Batch::default());
        // A bad count is told of by the number of its row.
        let spread = if matches!(count, Count::Fixed(_)) { Spread::Main { input: MAIN } } else { Spread::ByKind };
        let plan = Plan::merging(layout, move |_| {
            Ok(Cloning { count, flag, number, rows, clones: Vec::new(), next: (0, 0), seen: 0 })
        });
        Ok(plan.spreading(spread))
    }
}

enum Count {
    Fixed(i64),
    InField(Box<(Conversion, Column)>),
}

impl Count {
    /// The count for each row of a batch that follows `seen` rows.
    fn of(&self, batch: &Batch, seen: usize) -> Result<Vec<i64>> {
        let (conversion, column) = match self {
            Self::Fixed(count) => return Ok(vec![*count; batch.len]),
            Self::InField(field) => &**field,
        };
        let mut rejects = Vec::new();
        let counts = conversion.column(batch.column(column.index)?, &mut rejects);
        let missing = |row: usize| match rejects.iter().find(|reject| reject.row == row) {
            Some(reject) => reject.error.clone(),
            None => Error::new(format!("row {} has no count of clones", seen + row + 1))
                .with_field(&column.field.name)
                .with_value("null"),
        };
        counts
            .as_primitive::<Int64Type>()
            .iter()
            .enumerate()
            .map(|(row, count)| count.ok_or_else(|| missing(row)))
            .collect()
    }
}

struct Cloning {
    count: Count,
    flag: Option<usize>,
    number: Option<usize>,
    /// The batch in hand, until the input ends.
    rows: Option<Batch>,
    /// The count for each of its rows.
    clones: Vec<i64>,
    /// The row that leaves next, and the number of its clone.
    next: (usize, i64),
    seen: usize,
}

impl Merging for Cloning {
    fn advance(&mut self, out: &mut Output) -> Result<Need> {
        let Some(batch) = &self.rows else { return Ok(Need::Done) };
        let (mut picked, mut numbers) = (Vec::with_capacity(BATCH_ROWS), Vec::with_capacity(BATCH_ROWS));
        let (mut row, mut clone) = self.next;
        while row < batch.len && picked.len() < BATCH_ROWS {
            picked.push(row as u32);
            numbers.push(clone);
            (row, clone) = if clone < self.clones[row] { (row, clone + 1) } else { (row + 1, 0) };
        }
        self.next = (row, clone);
        if !picked.is_empty() {
            let (mut rows, picked) = (Rows::new(picked.len()), UInt32Array::from(picked));
            for (index, column) in batch.columns.iter().enumerate() {
                if let Some(column) = column {
                    rows.set(index, take(column, &picked, None)?);
                }
            }
            if let Some(flag) = self.flag {
                let flags = BooleanBuffer::collect_bool(numbers.len(), |index| numbers[index] > 0);
                rows.set(flag, Arc::new(BooleanArray::new(flags, None)));
            }
            if let Some(number) = self.number {
                rows.set(number, Arc::new(Int64Array::from(numbers)));
            }
            out.emit(rows);
        }
        Ok(if row < batch.len { Need::Call } else { Need::Input(MAIN) })
    }

    fn receive(&mut self, _: usize, batch: Option<Batch>) -> Result<()> {
        if let Some(batch) = &batch {
            self.clones = self.count.of(batch, self.seen)?;
            self.seen += batch.len;
        }
        (self.rows, self.next) = (batch, (0, 0));
        Ok(())
    }
}
