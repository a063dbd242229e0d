//! The keys of the rows that look something up.

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::{Batch, Column, Error, Planner, Reject, Result, Type};
use samovar_toolkit::keys::HashKeys;
use samovar_toolkit::values::Conversion;

use crate::key::Key;

/// Pairs of key fields, of the main input and of the input that is held.
#[derive(Default)]
pub struct KeyPairs {
    pub sought: Vec<Sought>,
    pub known: Key,
    pub nulls_match: bool,
}

/// The keys of one batch.
pub struct Probe {
    pub keys: HashKeys,
    /// The rows that find nothing whatever their key, rising.
    pub hopeless: Vec<usize>,
}

impl KeyPairs {
    pub fn plan<'a>(
        planner: &mut Planner,
        input: usize,
        names: impl Iterator<Item = (&'a String, &'a Option<String>)>,
    ) -> Result<Self> {
        let pairs = planner.each(names, |planner, (name, other)| {
            let (sought, known) =
                Error::both(planner.read(name), planner.read_from(input, other.as_ref().unwrap_or(name)))?;
            Ok((Sought::new(sought, known.field.kind)?, known))
        })?;
        let (sought, known) = pairs.into_iter().unzip();
        Ok(Self { sought, known: Key::new(known).exact(), nulls_match: true })
    }

    pub fn probe(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Probe> {
        let mut hopeless = Vec::new();
        let arrays = self.sought.iter().map(|sought| sought.values(batch, &mut hopeless, rejects));
        let arrays: Vec<_> = arrays.collect::<Result<_>>()?;
        for array in arrays.iter().filter(|_| !self.nulls_match) {
            if let Some(nulls) = array.nulls() {
                hopeless.extend((!nulls.inner()).set_indices());
            }
            let views = array.as_string_view_opt().map_or(&[][..], |texts| texts.views());
            hopeless.extend((0..views.len()).filter(|row| views[*row] as u32 == 0));
        }
        hopeless.sort_unstable();
        Ok(Probe { keys: self.known.format.hash_keys(&arrays, batch.len)?, hopeless })
    }
}

/// A key field of the incoming rows.
pub struct Sought {
    pub column: Column,
    conversion: Conversion,
    /// To Number, where a value with a fraction would otherwise be rounded to find an Integer.
    fractions: Option<Conversion>,
    is_text: bool,
}

impl Sought {
    fn new(column: Column, kind: Type) -> Result<Self> {
        let field = &column.field;
        let rounds = kind == Type::Integer && matches!(field.kind, Type::Number | Type::BigNumber | Type::String);
        let fractions = rounds.then(|| Conversion::new(field, Type::Number)).transpose()?;
        Ok(Self { conversion: Conversion::new(field, kind)?, fractions, is_text: field.kind == Type::String, column })
    }

    /// The values in the lookup field's type. Rows whose value no value of that type equals are added to `hopeless`.
    fn values(&self, batch: &Batch, hopeless: &mut Vec<usize>, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        let (column, mut faults) = (batch.column(self.column.index)?, Vec::new());
        let values = self.conversion.column(column, &mut faults);
        if let Some(fractions) = &self.fractions {
            let numbers = fractions.column(column, &mut Vec::new());
            let numbers = numbers.as_primitive::<Float64Type>().iter().enumerate();
            hopeless.extend(
                numbers.filter(|(_, number)| number.is_some_and(|number| number.fract() != 0.0)).map(|(row, _)| row),
            );
            if !self.is_text {
                hopeless.extend(faults.drain(..).map(|fault| fault.row));
            }
        }
        rejects.append(&mut faults);
        Ok(values)
    }
}
