//! Lifts a plain function on values to a loop over the selected rows of registers. The interpreter runs the same loop
//! on one row, so the two cannot disagree.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use samovar_plugin_api::{Error, Result, Type};

use super::{Date, Timestamp};
use crate::heap::{Heap, Text};
use crate::register::{Lane, Register, Stored, reach, set_null};

/// One call of a function for some rows.
pub struct Task<'a> {
    pub arguments: &'a [&'a Register],
    pub rows: &'a [Lane],
    pub heap: &'a Heap,
    pub text: &'a mut Text,
    /// It comes with no nulls.
    pub result: &'a mut Register,
    /// The rows that failed, rising.
    pub failures: &'a mut Vec<(Lane, Error)>,
}

pub type Kernel = Arc<dyn Fn(&mut Task) + Send + Sync>;

/// How much text one call may write before it gives up its remaining rows. The chunk is then done row by row.
pub(crate) const TEXT_BUDGET: usize = 64 << 20;

/// A type that a function can take.
pub trait Argument {
    const TYPE: Type;
    type Stored: Stored;
    type Of<'a>;

    fn read<'a>(stored: &'a Self::Stored, heap: &'a Heap) -> Self::Of<'a>;

    /// What stands for null, if the function sees it.
    #[inline(always)]
    fn null<'a>() -> Option<Self::Of<'a>> {
        None
    }
}

/// A type that a function can give.
pub trait Outcome {
    const TYPE: Type;
    type Stored: Stored;
    type Of<'a>;

    fn store(value: Self::Of<'_>, text: &mut Text, heap: &Heap) -> Result<Option<Self::Stored>>;
}

macro_rules! arguments {
    ($($type:ty => $of:ty, $kind:ident, $stored:ty, |$value:ident, $heap:pat_param| $read:expr;)*) => {$(
        impl Argument for $type {
            const TYPE: Type = Type::$kind;
            type Stored = $stored;
            type Of<'a> = $of;

            #[inline(always)]
            fn read<'a>($value: &'a $stored, $heap: &'a Heap) -> $of {
                $read
            }
        }
    )*};
}

arguments! {
    i64 => i64, Integer, i64, |value, _| *value;
    f64 => f64, Number, f64, |value, _| *value;
    bool => bool, Boolean, bool, |value, _| *value;
    Date => Date, Date, i64, |value, _| Date(*value);
    Timestamp => Timestamp, Timestamp, i128, |value, _| Timestamp(*value);
    &BigDecimal => &'a BigDecimal, BigNumber, BigDecimal, |value, _| value;
    &str => &'a str, String, u128, |view, heap| heap.text(view);
    &[u8] => &'a [u8], Binary, u128, |view, heap| heap.bytes(view);
}

impl<A: Argument> Argument for Option<A> {
    const TYPE: Type = A::TYPE;
    type Stored = A::Stored;
    type Of<'a> = Option<A::Of<'a>>;

    #[inline(always)]
    fn read<'a>(stored: &'a A::Stored, heap: &'a Heap) -> Self::Of<'a> {
        Some(A::read(stored, heap))
    }

    #[inline(always)]
    fn null<'a>() -> Option<Self::Of<'a>> {
        Some(None)
    }
}

macro_rules! outcomes {
    ($($type:ty => $of:ty, $kind:ident, $stored:ty, |$value:pat_param, $text:pat_param, $heap:pat_param| $store:expr;)*) => {$(
        impl Outcome for $type {
            const TYPE: Type = Type::$kind;
            type Stored = $stored;
            type Of<'a> = $of;

            #[inline(always)]
            fn store($value: Self::Of<'_>, $text: &mut Text, $heap: &Heap) -> Result<Option<$stored>> {
                $store.map(Some)
            }
        }
    )*};
}

outcomes! {
    i64 => i64, Integer, i64, |value, _, _| Ok(value);
    f64 => f64, Number, f64, |value, _, _| Ok(value);
    bool => bool, Boolean, bool, |value, _, _| Ok(value);
    Date => Date, Date, i64, |value, _, _| Ok(value.0);
    Timestamp => Timestamp, Timestamp, i128, |value, _, _| Ok(value.0);
    BigDecimal => BigDecimal, BigNumber, BigDecimal, |value, _, _| super::within_limits(value);
    () => (), String, u128, |(), text, heap| text.finish(heap);
    &str => &'a str, String, u128, |value, text, heap| text.keep(value.as_bytes(), heap);
    String => String, String, u128, |value, text, heap| text.keep(value.as_bytes(), heap);
    &[u8] => &'a [u8], Binary, u128, |value, text, heap| text.keep(value, heap);
    Vec<u8> => Vec<u8>, Binary, u128, |value, text, heap| text.keep(&value, heap);
}

impl<R: Outcome> Outcome for Option<R> {
    const TYPE: Type = R::TYPE;
    type Stored = R::Stored;
    type Of<'a> = Option<R::Of<'a>>;

    #[inline(always)]
    fn store(value: Self::Of<'_>, text: &mut Text, heap: &Heap) -> Result<Option<R::Stored>> {
        value.map_or(Ok(None), |value| R::store(value, text, heap))
    }
}

impl<R: Outcome> Outcome for Result<R> {
    const TYPE: Type = R::TYPE;
    type Stored = R::Stored;
    type Of<'a> = Result<R::Of<'a>>;

    #[inline(always)]
    fn store(value: Self::Of<'_>, text: &mut Text, heap: &Heap) -> Result<Option<R::Stored>> {
        R::store(value?, text, heap)
    }
}

/// Reads one argument, row by row.
pub(crate) struct Reader<'a, A: Argument> {
    values: &'a [A::Stored],
    nulls: &'a [bool],
    mask: usize,
}

impl<'a, A: Argument> Reader<'a, A> {
    #[inline(always)]
    pub fn new(register: &'a Register) -> Self {
        Self { values: A::Stored::of(register), nulls: &register.nulls, mask: register.mask() }
    }

    /// `None` for a null that the function does not see.
    #[inline(always)]
    pub fn get(&self, row: usize, heap: &'a Heap) -> Option<A::Of<'a>> {
        let lane = row & self.mask;
        if self.nulls.get(lane) == Some(&true) { A::null() } else { Some(A::read(&self.values[lane], heap)) }
    }
}

impl Task<'_> {
    /// Stores what `compute` gives for each row: a value, null or a failure.
    #[inline(always)]
    pub(crate) fn each<T: Stored>(&mut self, mut compute: impl FnMut(usize, &mut Text) -> Result<Option<T>>) {
        let mut nulls = std::mem::take(&mut self.result.nulls);
        let results = self.result.lanes::<T>(reach(self.rows));
        // Checking the budget for a few rows at a time keeps it out of the inner loop.
        for rows in self.rows.chunks(if size_of::<T>() == size_of::<u128>() { 16 } else { usize::MAX }) {
            for &lane in rows {
                let row = usize::from(lane);
                match compute(row, self.text) {
                    Ok(Some(value)) => results[row] = value,
                    Ok(None) => {
                        self.text.clear();
                        set_null(&mut nulls, row);
                    }
                    Err(error) => {
                        self.text.clear();
                        self.failures.push((lane, error));
                    }
                }
            }
            if self.text.bytes.len() > TEXT_BUDGET {
                break;
            }
        }
        self.result.nulls = nulls;
    }
}

/// A plain function. `Shape` only tells the implementations apart, and is always inferred.
pub trait Lift<Shape>: Send + Sync + 'static {
    const PARAMETERS: &'static [Type];
    const RESULT: Type;

    fn run(&self, task: &mut Task);
}

/// The shape of a function whose last parameter is the [`Text`] that it writes.
pub struct Writing<Shape>(Shape);

/// A function of the tuple `Arguments`. Unlike `Fn`, it lets a bound tie the result to a lifetime of the arguments.
pub trait Apply<Arguments, Value> {
    fn apply(&self, arguments: Arguments) -> Value;
}

// The `Fn` bound lets the types be inferred, and the `Apply` bound makes the function work for any lifetime.
macro_rules! lift {
    ($($A:ident $a:ident $index:tt),*) => {
        impl<F: Fn($($A),*) -> R, R, $($A),*> Apply<($($A,)*), R> for F {
            #[inline(always)]
            fn apply(&self, ($($a,)*): ($($A,)*)) -> R {
                self($($a),*)
            }
        }

        lift!(@with (R, $($A,)*), [], text, [], $($A $a $index),*);
        lift!(@with Writing<(R, $($A,)*)>, [&'t mut Text], text, [&mut *text], $($A $a $index),*);
    };
    (@with $shape:ty, [$($Out:ty)?], $text:ident, [$($out:expr)?], $($A:ident $a:ident $index:tt),*) => {
        impl<F, R: Outcome, $($A: Argument),*> Lift<$shape> for F
        where
            F: for<'t> Fn($($A,)* $($Out)?) -> R + Send + Sync + 'static,
            F: for<'a, 't> Apply<($($A::Of<'a>,)* $($Out,)?), R::Of<'a>>,
        {
            const PARAMETERS: &'static [Type] = &[$($A::TYPE),*];
            const RESULT: Type = R::TYPE;

            fn run(&self, task: &mut Task) {
                let heap = task.heap;
                $(let $a = Reader::<$A>::new(task.arguments[$index]);)*
                task.each(|_row, $text| {
                    $(let Some($a) = $a.get(_row, heap) else { return Ok(None) };)*
                    let value = self.apply(($($a,)* $($out,)?));
                    R::store(value, $text, heap)
                });
            }
        }
    };
}

lift!();
lift!(A a 0);
lift!(A a 0, B b 1);
lift!(A a 0, B b 1, C c 2);
lift!(A a 0, B b 1, C c 2, D d 3);
lift!(A a 0, B b 1, C c 2, D d 3, E e 4);
lift!(A a 0, B b 1, C c 2, D d 3, E e 4, G g 5);
