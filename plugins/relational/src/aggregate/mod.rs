//! Aggregates, for every step that groups: what users write, and the [`Accumulator`] that each becomes.

mod collect;
mod exact;
mod fold;
mod pick;
mod sum;
mod summary;
mod whole;

use std::sync::Arc;

use collect::{Concat, Distinct, Percentile};
use exact::ExactSum;
pub use fold::{Accumulator, Groups, Position, Positions};
use fold::{Fold, Folding};
use pick::{Choice, Extreme, Pick};
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::{Array, ArrayRef, BooleanArray, StringViewArray};
use samovar_plugin_api::arrow::buffer::{BooleanBuffer, NullBuffer};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Batch, Column, Error, Field, Format, Planner, Reject, Result, Template, Type};
use samovar_toolkit::values::Conversion;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sum::{Deviation, Sum};
pub use summary::Summary;
use whole::{Count, IntegerAverage, IntegerSum};

/// A new field that sums up the rows of a group.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Aggregate {
    /// The name of the new field.
    pub name: String,
    /// What to work out. Nulls are skipped, and a group with no values gives null, unless the function says otherwise.
    pub function: Function,
    /// The field to work on. Only `count` can do without.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    pub field: Option<String>,
    /// For `concat`, the text between the values. Without it they stand between a comma and a space.
    #[serde(default)]
    #[schemars(extend("format" = "separator", "x-everyday" = false))]
    pub separator: Option<Template>,
    /// For `percentile`, a number from 0 to 100.
    #[serde(default)]
    pub percent: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Function {
    /// The count of values, or with no field the count of rows. It is never null.
    Count,
    /// The count of different values, minding case. It is never null.
    CountDistinct,
    /// As `count-distinct`, but null for a group with no values.
    CountDistinctOrNull,
    /// The sum, in the field's type. An Integer sum past 64 bits fails the run.
    Sum,
    /// The mean, in the field's type: that of Integers loses its fraction.
    Average,
    /// The least value.
    Min,
    /// The greatest value.
    Max,
    /// The first value.
    First,
    /// The last value.
    Last,
    /// The value of the first row, null or not.
    FirstRow,
    /// The value of the last row, null or not.
    LastRow,
    /// The values as text, with `separator` between them.
    Concat,
    /// The middle value, as a Number.
    Median,
    /// The value at rank `percent` × (n + 1) / 100, interpolated, as a Number.
    Percentile,
    /// The standard deviation of the population, as a Number.
    StandardDeviation,
    /// The sum up to each row. It needs `all-rows`.
    RunningSum,
    /// The mean up to each row, as a Number unless the field is a BigNumber. It needs `all-rows`.
    RunningAverage,
}

impl Function {
    fn counts(self) -> bool {
        matches!(self, Self::Count | Self::CountDistinct | Self::CountDistinctOrNull)
    }
}

/// The order in which a step gives rows to its accumulators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowOrder {
    /// That of the input, so Numbers can be added one by one, to the same last digit as in Kettle.
    Input,
    /// Any, so Numbers are added exactly and rounded once.
    Any,
}

impl Aggregate {
    fn from_kettle(step: &Element, distinct: Function) -> Result<Vec<Self>> {
        use Function::*;
        let codes = [
            ("SUM", Sum),
            ("AVERAGE", Average),
            ("MIN", Min),
            ("MAX", Max),
            ("COUNT_ALL", Count),
            ("COUNT_ANY", Count),
            ("COUNT_DISTINCT", distinct),
            ("FIRST", First),
            ("LAST", Last),
            ("FIRST_INCL_NULL", FirstRow),
            ("LAST_INCL_NULL", LastRow),
            ("CONCAT_COMMA", Concat),
            ("CONCAT_STRING", Concat),
            ("MEDIAN", Median),
            ("PERCENTILE", Percentile),
            ("STD_DEV", StandardDeviation),
            ("CUM_SUM", RunningSum),
            ("CUM_AVG", RunningAverage),
        ];
        step.each("fields/field", |field| {
            let code = field.required::<String>("type")?.to_uppercase();
            let function = field.choice("type", &codes)?.unwrap_or(Count);
            Ok(Self {
                name: field.required("aggregate")?,
                function,
                field: (code != "COUNT_ANY").then(|| field.required("subject")).transpose()?,
                separator: (code == "CONCAT_STRING").then(|| field.optional("valuefield").unwrap_or_default()),
                percent: if function == Percentile { field.number("valuefield")? } else { None },
            })
        })
    }

    pub fn is_running(&self) -> bool {
        matches!(self.function, Function::RunningSum | Function::RunningAverage)
    }

    /// Fails if the aggregate gives a value for each row, in a step that gives a row for each group.
    pub fn refuse_running(&self) -> Result<()> {
        if !self.is_running() {
            return Ok(());
        }
        let error = Error::new("a running sum or average needs a row for each input row").with_field(&self.name);
        Err(error.with_help("use `group-by` with `all-rows = true`"))
    }

    pub fn plan(&self, planner: &mut Planner, order: RowOrder) -> Result<Planned> {
        let subject = self.field.as_deref().map(|name| planner.read(name)).transpose()?;
        let separator = self.separator.as_ref().map(|text| planner.text(text)).transpose()?;
        self.plan_over(subject, separator, order)
    }

    /// Plans the aggregate over values of the field `subject`, wherever they come from.
    pub fn plan_over(&self, subject: Option<Column>, separator: Option<String>, order: RowOrder) -> Result<Planned> {
        use Function as F;
        let fault = |message: &str| Error::new(message).with_field(&self.name);
        if separator.is_some() && self.function != F::Concat {
            return Err(fault("only `concat` takes a `separator`"));
        }
        let percent = match (self.function, self.percent) {
            (F::Percentile, Some(percent)) if (0.0..=100.0).contains(&percent) => percent,
            (F::Percentile, _) => return Err(fault("`percentile` needs a `percent` from 0 to 100")),
            (_, Some(_)) => return Err(fault("only `percentile` takes a `percent`")),
            (_, None) => 50.0,
        };
        let Some(subject) = subject else {
            let rows = Planned::row_count(&self.name);
            return if self.function == F::Count { Ok(rows) } else { Err(fault("the aggregate needs a `field`")) };
        };

        let from = subject.field.kind;
        let kind = match self.function {
            F::Sum | F::Average | F::RunningSum if !from.is_numeric() => Type::Number,
            F::RunningAverage if from != Type::BigNumber => Type::Number,
            F::Median | F::Percentile | F::StandardDeviation => Type::Number,
            F::Concat => Type::String,
            _ => from,
        };
        let average = matches!(self.function, F::Average | F::RunningAverage);
        let name = || subject.field.name.clone();
        let start = match self.function {
            F::Count => starter(Count(None)),
            F::CountDistinct => starter(Distinct { kind, null_for_none: false }),
            F::CountDistinctOrNull => starter(Distinct { kind, null_for_none: true }),
            F::Sum | F::Average | F::RunningSum | F::RunningAverage => match kind {
                Type::Integer if average => starter(IntegerAverage(IntegerSum(name()))),
                Type::Integer => starter(IntegerSum(name())),
                Type::BigNumber => starter(Sum::<bigdecimal::BigDecimal>::new(average)),
                _ if order == RowOrder::Input => starter(Sum::<f64>::new(average)),
                _ => starter(Sum::<ExactSum>::new(average)),
            },
            F::Min | F::Max if matches!(kind, Type::Integer | Type::Number | Type::Date) => {
                starter(Extreme::new(kind, self.function == F::Max))
            }
            F::Min => starter(Pick::new(kind, Choice::Least)),
            F::Max => starter(Pick::new(kind, Choice::Greatest)),
            F::First => starter(Pick::new(kind, Choice::First)),
            F::Last => starter(Pick::new(kind, Choice::Last)),
            F::FirstRow => starter(Pick::new(kind, Choice::First).with_nulls()),
            F::LastRow => starter(Pick::new(kind, Choice::Last).with_nulls()),
            F::Concat => starter(Concat { separator: separator.unwrap_or_else(|| ", ".into()) }),
            F::Median | F::Percentile => starter(Percentile { percent }),
            F::StandardDeviation => starter(Deviation),
        };

        let counts = self.function.counts();
        let keeps_mask = !counts && (kind == from || kind.is_numeric() && from.is_numeric());
        let format = Format { mask: subject.field.format.mask.clone().filter(|_| keeps_mask), ..Format::default() };
        Ok(Planned {
            field: Field::new(&self.name, if counts { Type::Integer } else { kind }).with_format(format),
            conversion: (kind != from).then(|| Conversion::new(&subject.field, kind)).transpose()?.map(Arc::new),
            skips_empty: kind == Type::String && (counts || matches!(self.function, F::Min | F::Max)),
            subject: Some(subject.index),
            start,
        })
    }
}

type Starter = Arc<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>;

fn starter(fold: impl Fold) -> Starter {
    let fold = Arc::new(fold);
    Arc::new(move || Box::new(Folding::new(fold.clone())))
}

/// An aggregate whose field is known.
#[derive(Clone)]
pub struct Planned {
    /// The field that it makes.
    pub field: Field,
    subject: Option<usize>,
    conversion: Option<Arc<Conversion>>,
    skips_empty: bool,
    start: Starter,
}

impl Planned {
    pub fn row_count(name: &str) -> Self {
        let field = Field::new(name, Type::Integer);
        Self { field, subject: None, conversion: None, skips_empty: false, start: starter(Count(None)) }
    }

    /// A count of rows that is converted to `kind`.
    pub fn row_count_as(name: &str, kind: Type) -> Result<Self> {
        let count = Self::row_count(name);
        let start = starter(Count(Some(Conversion::new(&count.field, kind)?)));
        Ok(Self { field: Field::new(name, kind), start, ..count })
    }

    pub fn start(&self) -> Box<dyn Accumulator> {
        (self.start)()
    }

    /// What its accumulator is to be given for `batch`. A value that cannot be converted is rejected, and null.
    pub fn values(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        match self.subject {
            Some(index) => Ok(self.values_of(batch.column(index)?, rejects)),
            None => Ok(Arc::new(BooleanArray::new(BooleanBuffer::new_set(batch.len), None))),
        }
    }

    /// As [`values`](Self::values), from the subject's column.
    pub fn values_of(&self, column: &ArrayRef, rejects: &mut Vec<Reject>) -> ArrayRef {
        match &self.conversion {
            Some(conversion) => conversion.column(column, rejects),
            None if self.skips_empty => empty_as_null(column.as_string_view()).unwrap_or_else(|| column.clone()),
            None => column.clone(),
        }
    }
}

/// The column with null for each empty text, if it has any.
fn empty_as_null(texts: &StringViewArray) -> Option<ArrayRef> {
    let views = texts.views();
    let filled = NullBuffer::new(BooleanBuffer::collect_bool(views.len(), |row| views[row] as u32 != 0));
    let nulls =
        NullBuffer::union(Some(&filled), texts.nulls()).filter(|nulls| nulls.null_count() > texts.null_count())?;
    let empty = BooleanArray::new(!nulls.inner(), None);
    arrow_select::nullif::nullif(texts, &empty).ok()
}
