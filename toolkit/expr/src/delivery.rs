//! Turns what a script has computed into the type that its field is declared with.

use std::sync::{Arc, OnceLock};

use samovar_plugin_api::{Field, Result, Type};
use samovar_toolkit::values::{Conversion, Rules, Value};

use crate::compile::{Compiler, Ty, VariableId};
use crate::library::Overload;
use crate::library::lift::Task;
use crate::operators::{widen, widening_overload};
use crate::register::{Stored, with_stored};

/// The way from a variable to a field.
pub(crate) struct Delivery {
    /// It has the variable's name.
    pub field: Field,
    /// The variable's type.
    from: Ty,
    /// How text is read.
    rules: Rules,
    /// From each type, under the field's format.
    conversions: [OnceLock<Result<Conversion>>; Type::ALL.len()],
}

impl Delivery {
    /// Compiles the conversion of `variable`, and gives the variable that then holds the field's values.
    pub fn compile(
        compiler: &mut Compiler,
        variable: VariableId,
        field: Field,
        rules: Rules,
    ) -> Result<(Arc<Self>, VariableId)> {
        let (from, to) = (compiler.type_of(variable), field.kind);
        let delivery = Self::new(from, field, rules);
        let overload = match from {
            Ty::Of(from) if from == to => return Ok((delivery, variable)),
            Ty::Of(Type::Integer) if to == Type::Number => widening_overload(Type::Integer, to),
            Ty::Of(from) => delivery.conversion(from).map(|_| delivery.clone().overload(from))?,
            Ty::Null | Ty::Any => return Ok((delivery, compiler.null(to))),
        };
        Ok((delivery, compiler.apply(overload, variable)?))
    }

    /// The way to the same field from a variable that has come this way.
    pub fn settled(&self) -> Arc<Self> {
        Self::new(Ty::Of(self.field.kind), self.field.clone(), self.rules)
    }

    /// Whether text may have to be read as another type.
    pub fn reads_text(&self) -> bool {
        matches!(self.from, Ty::Of(Type::String) | Ty::Any) && self.field.kind != Type::String
    }

    fn new(from: Ty, field: Field, rules: Rules) -> Arc<Self> {
        Arc::new(Self { field, from, rules, conversions: Default::default() })
    }

    fn conversion(&self, from: Type) -> Result<&Conversion> {
        let make = || Conversion::under(self.rules, &Field { kind: from, ..self.field.clone() }, self.field.kind);
        let conversion = self.conversions[from as usize].get_or_init(make);
        conversion.as_ref().map_err(|error| error.clone().with_field(&self.field.name))
    }

    pub fn convert(&self, value: Value) -> Result<Value> {
        let value = self.from.kind().into_iter().try_fold(value, widen)?;
        match value.kind().filter(|from| *from != self.field.kind) {
            Some(from) => self.conversion(from)?.value(value).map_err(|error| error.with_field(&self.field.name)),
            None => Ok(value),
        }
    }

    fn overload(self: Arc<Self>, from: Type) -> Arc<Overload> {
        let to = self.field.kind;
        Overload::between(from, to, move |task| with_stored!(to, T => self.convert_rows::<T>(from, task)))
    }

    fn convert_rows<T: Stored>(&self, from: Type, task: &mut Task) {
        let (values, heap) = (task.arguments[0], task.heap);
        task.each(|row, text| T::from_value(self.convert(values.value(from, row, heap))?, text, heap));
    }
}
