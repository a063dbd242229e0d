//! Fields that are each computed by one expression: what steps such as the calculator are lowered to.

use samovar_plugin_api::{Error, Field, Format, Layout, Planner, Result, Type};
use samovar_toolkit::values::Conversions;

use crate::compile::{Compiler, Ty};
use crate::delivery::Delivery;
use crate::program::{Made, Program};

/// One field and its expression.
#[derive(Clone, Debug, Default)]
pub struct Formula {
    name: String,
    source: String,
    kind: Option<Type>,
    format: Format,
    conversions: Conversions,
    replaced: Option<String>,
    temporary: bool,
}

impl Formula {
    /// A new field. If its name is taken it gets `_1`.
    pub fn new(name: impl Into<String>, source: impl Into<String>) -> Self {
        Self { name: name.into(), source: source.into(), ..Self::default() }
    }

    /// Converts the value to this type, under the field's format.
    pub fn of_type(self, kind: Type) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// How strictly text is converted to its type.
    pub fn under(self, conversions: Conversions) -> Self {
        Self { conversions, ..self }
    }

    pub fn with_format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Takes the place of the field `name`, in any letter case.
    pub fn replacing(self, name: impl Into<String>) -> Self {
        Self { replaced: Some(name.into()), ..self }
    }

    /// Is seen by later formulas, but is not output.
    pub fn temporary(self) -> Self {
        Self { temporary: true, ..self }
    }
}

/// Formulas in turn, each of which sees the fields that those before it made.
pub struct Formulas<'a> {
    planner: &'a mut Planner,
    compiler: Compiler,
    /// With the temporaries.
    layout: Layout,
    made: Vec<Made>,
    temporaries: Vec<usize>,
}

impl<'a> Formulas<'a> {
    pub fn new(planner: &'a mut Planner) -> Self {
        let (compiler, layout) = (Compiler::new(planner.fields(), planner.host()), planner.carried());
        Self { planner, compiler, layout, made: Vec::new(), temporaries: Vec::new() }
    }

    pub fn planner(&mut self) -> &mut Planner {
        self.planner
    }

    /// The input field or earlier result `name`, in any letter case.
    pub fn field(&self, name: &str) -> Result<Field> {
        Ok(self.layout[self.position(name)?].field.clone())
    }

    fn position(&self, name: &str) -> Result<usize> {
        self.layout.position(name).map_or_else(|| self.layout.fields().find(name), Ok)
    }

    /// The type of an expression, or `None` if it is always null or only the interpreter can tell.
    pub fn type_of(&mut self, source: &str) -> Result<Option<Type>> {
        self.compiler.probe(source).map(Ty::kind)
    }

    /// Compiles a formula, and gives its field.
    pub fn add(&mut self, formula: Formula) -> Result<Field> {
        let Formula { name, source, kind, format, conversions, replaced, temporary } = formula;
        let replaced = replaced.map(|replaced| self.position(&replaced)).transpose()?;
        let value = self.compiler.add(&source, Some(&name))?;
        let kind = match (kind, self.compiler.type_of(value)) {
            (Some(kind), _) | (_, Ty::Of(kind)) => kind,
            (_, Ty::Null) => Type::String,
            (_, Ty::Any) => return Err(Error::new("the type of the value cannot be told").with_field(name)),
        };
        let field = Field::new(name, kind).with_format(format);
        let index = match replaced {
            Some(index) => self.layout.replace(index, field),
            None => self.layout.make(field),
        };
        let field = self.layout[index].field.clone();
        let (delivery, variable) = Delivery::compile(&mut self.compiler, value, field.clone(), conversions.rules())?;
        self.compiler.deliver(variable, &delivery);
        self.made.retain(|made| made.index != index);
        self.temporaries.retain(|known| *known != index);
        if temporary {
            self.temporaries.push(index);
        } else {
            self.made.push(Made { index, slot: self.compiler.slot_to_read(variable), delivery: delivery.settled() });
        }
        Ok(field)
    }

    pub fn compile(self) -> Result<Program> {
        let Self { planner, compiler, layout, mut made, temporaries } = self;
        for made in &mut made {
            made.index -= temporaries.iter().filter(|temporary| **temporary < made.index).count();
        }
        let fields = layout.0.into_iter().enumerate().filter(|(index, _)| !temporaries.contains(index));
        Program::new(compiler, planner, Layout(fields.map(|(_, field)| field).collect()), made, Vec::new())
    }
}
