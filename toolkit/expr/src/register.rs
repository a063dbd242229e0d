//! Where a compiled script keeps its values: one [`Register`] for each variable, with a lane for each row of a chunk.

use bigdecimal::BigDecimal;

/// The rows of a chunk. The registers of a loop then stay in the processor's nearest caches.
pub(crate) const LANES: usize = 1024;

/// A row's position in its chunk. A selection of rows is a rising list of these.
pub(crate) type Lane = u16;

/// A column of one chunk. Only the list for its type is in use, and only the selected lanes mean anything.
#[derive(Clone, Debug, Default)]
pub struct Register {
    /// Integers, and the milliseconds of Dates.
    pub integers: Vec<i64>,
    pub numbers: Vec<f64>,
    pub booleans: Vec<bool>,
    pub nanoseconds: Vec<i128>,
    pub decimals: Vec<BigDecimal>,
    /// Texts and bytes, as Arrow's views into the [`Heap`](crate::heap::Heap).
    pub views: Vec<u128>,
    /// Which lanes are null. Lanes past its end are not, so it is empty in the common case.
    pub nulls: Vec<bool>,
    /// Lane 0 stands for all rows, as with a constant or the counter of a loop.
    pub uniform: bool,
}

/// What a lane can hold.
pub trait Stored: Clone + Default + 'static {
    fn of(register: &Register) -> &[Self];
    fn list(register: &mut Register) -> &mut Vec<Self>;
}

macro_rules! stored {
    ($($type:ty: $list:ident),*) => {$(
        impl Stored for $type {
            #[inline]
            fn of(register: &Register) -> &[Self] {
                &register.$list
            }

            #[inline]
            fn list(register: &mut Register) -> &mut Vec<Self> {
                &mut register.$list
            }
        }
    )*};
}

stored!(i64: integers, f64: numbers, bool: booleans, i128: nanoseconds, BigDecimal: decimals, u128: views);

impl Register {
    /// The first `len` lanes, for writing.
    #[inline]
    pub fn lanes<T: Stored>(&mut self, len: usize) -> &mut [T] {
        let list = T::list(self);
        if list.len() < len {
            list.resize(len, T::default());
        }
        &mut list[..len]
    }

    /// Turns a row into the lane that holds its value, by `&`.
    #[inline]
    pub fn mask(&self) -> usize {
        if self.uniform { 0 } else { usize::MAX }
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.get(row & self.mask()) == Some(&true)
    }
}

/// Marks a lane in [`Register::nulls`].
#[inline]
pub(crate) fn set_null(nulls: &mut Vec<bool>, row: usize) {
    if nulls.len() <= row {
        nulls.resize(LANES, false);
    }
    nulls[row] = true;
}

/// How many lanes a register needs to hold `rows`.
#[inline]
pub(crate) fn reach(rows: &[Lane]) -> usize {
    rows.last().map_or(0, |&last| usize::from(last) + 1)
}
