//! Calls: of operators and library functions, of the script's own functions, and of what only the interpreter has.

use std::sync::Arc;

use rhai::{Expr, FnCallExpr, Position, ScriptFuncDef, ScriptFuncPayload};
use samovar_plugin_api::{Error, Type};
use samovar_toolkit::values::Value;

use super::operand::{Operand, Role};
use super::{Form, Pass, Phase, Ty, Way};
use crate::code::{Op, SKIPPED};
use crate::interpreter::{EMIT, PRINT, SKIP, own_functions};
use crate::library::site::{Site, choose, overloads};
use crate::library::{InterpretedForm, Library, Overload, unknown_function};
use crate::source::MAX_NESTING;

/// How many expressions a script may come to before its functions are no longer inlined.
pub const MAX_SIZE: usize = 20_000;

impl Pass<'_> {
    /// Compiles what gives operands, during which no variable may change under those that are waiting.
    pub(super) fn operands<T>(&mut self, compile: impl FnOnce(&mut Self) -> T) -> T {
        let before = std::mem::replace(&mut self.frozen, self.frame.variables.len());
        let operands = compile(self);
        self.frozen = before;
        operands
    }

    pub(super) fn arguments(&mut self, arguments: &[Expr]) -> Vec<Operand> {
        self.operands(|pass| arguments.iter().map(|argument| pass.expression(argument)).collect())
    }

    pub(super) fn function_call(&mut self, call: &FnCallExpr, position: Position) -> Operand {
        if call.is_qualified() || call.capture_parent_scope {
            self.error(Error::new("a function is called by its name alone, with no module and no `!`"), position);
            return self.temporary(Ty::Any);
        }
        if let Some(function) = self.own_function(&call.name, call.args.len()) {
            let arguments = self.arguments(&call.args);
            return self.inline(&function, arguments, position);
        }
        match (call.name.as_str(), &call.args[..]) {
            ("+", [_, _]) => self.operands(|pass| pass.sum(call, position)),
            ("contains", [Expr::Array(items, _), value]) if items.iter().all(is_literal) => {
                self.membership(value, items, position)
            }
            (".." | "..=", bounds) => {
                self.arguments(bounds);
                self.unknowable("a range", position)
            }
            (SKIP | EMIT, []) | (PRINT, [_]) => {
                self.command(call, position);
                self.constant(Value::Null)
            }
            (name @ (SKIP | EMIT | PRINT), _) => {
                let takes = if name == PRINT { "one value" } else { "no values" };
                self.error(Error::new(format!("`{name}` takes {takes}")), position);
                self.temporary(Ty::Any)
            }
            ("log", [_]) => {
                let error = Error::new("there is no function `log`");
                self.error(error.with_help("`print` writes to the log, and `ln` is the natural logarithm"), position);
                self.temporary(Ty::Any)
            }
            (name, arguments) => {
                let arguments = self.arguments(arguments);
                self.call(name, arguments, position)
            }
        }
    }

    /// A call that acts on the row or the log, and has no value.
    fn command(&mut self, call: &FnCallExpr, position: Position) {
        let phase = self.form.phase();
        match (call.name.as_str(), &call.args[..]) {
            (_, [value]) => {
                let value = self.expression(value);
                let text = self.text("to_string", value, position);
                self.ops.push(Op::Print(text.slot));
                self.release(text);
            }
            (name, _) if phase == Phase::Start => {
                self.error(Error::new(format!("there is no row to {name} before the first")), position);
            }
            (SKIP, _) => self.ops.push(Op::Leave(SKIPPED)),
            _ if self.form == Form::Expression => self.error(Error::new("an expression cannot emit rows"), position),
            _ => {
                self.ops.push(Op::Emit(self.frame.emits.len()));
                self.frame.emits.push(self.frame.exit(phase, position));
            }
        }
    }

    pub(super) fn own_function(&self, name: &str, parameters: usize) -> Option<Arc<ScriptFuncDef>> {
        self.source.tree.iter_fn_def().find(|own| own.name == name && own.params.len() == parameters).cloned()
    }

    /// Compiles the body of one of the script's functions in the place of its call.
    fn inline(&mut self, function: &ScriptFuncDef, arguments: Vec<Operand>, position: Position) -> Operand {
        let (name, count) = (function.name.to_string(), arguments.len());
        if let Some(&(.., result)) = self.functions.iter().find(|active| active.0 == name && active.1 == count) {
            self.uncovered("a function that calls itself", position);
            return self.read(result);
        }
        if self.size > MAX_SIZE || self.depth > MAX_NESTING || self.functions.len() >= crate::interpreter::MAX_CALLS {
            return self.unknowable("a very large script", position);
        }
        #[allow(irrefutable_let_patterns)]
        let ScriptFuncPayload::Statements(body) = &function.body else { unreachable!("the source was parsed") };
        self.gathered(|pass, result| {
            let shared = pass.shared_constants();
            let callers = (std::mem::replace(&mut pass.frame.scope, shared), pass.loop_ways.take(), pass.return_way);
            for (parameter, argument) in function.params.iter().zip(arguments) {
                pass.declare(parameter, argument, position);
            }
            pass.functions.push((name, count, result));
            pass.block(|pass, label| {
                pass.return_way = Way { label, into: Some(result) };
                pass.statements(body.statements(), Some(result));
            });
            pass.functions.pop();
            (pass.frame.scope, pass.loop_ways, pass.return_way) = callers;
        })
    }

    fn overloads(&mut self, name: &str) -> Vec<Arc<Overload>> {
        self.overloads.entry(name.to_owned()).or_insert_with(|| overloads(name)).clone()
    }

    /// Calls an operator or a function of the library.
    pub(super) fn call(&mut self, name: &str, arguments: Vec<Operand>, position: Position) -> Operand {
        match self.bind(name, &arguments, position) {
            Ok(site) => {
                let kinds = site.overload.types().zip(arguments);
                let arguments = kinds.map(|(kind, argument)| self.widened(argument, kind, position)).collect();
                let result = self.emit(site, arguments);
                // No row comes back from it, so it goes with any other branch.
                if name == "reject" { self.constant(Value::Null) } else { result }
            }
            Err(ty) => self.temporary(ty),
        }
    }

    /// Picks the overload and notes it for the interpreter. Without one, it gives what is known of the result.
    pub(super) fn bind(&mut self, name: &str, arguments: &[Operand], position: Position) -> Result<Arc<Site>, Ty> {
        self.calls.insert((name.to_owned(), arguments.len()));
        let overloads = self.overloads(name);
        if overloads.is_empty() || arguments.iter().any(|argument| argument.ty == Ty::Any) {
            return Err(self.unbound(name, &overloads, arguments, position));
        }
        let untyped = |argument: &Operand| argument.ty == Ty::Null && !matches!(argument.role, Role::Constant(_));
        if self.patient && arguments.iter().any(untyped) {
            self.waited = true;
            return Err(Ty::Null);
        }
        let given: Vec<Option<Type>> = arguments.iter().map(|argument| argument.ty.kind()).collect();
        let overload = choose(name, &overloads, &given).map_err(|error| {
            self.error(error, position);
            Ty::Any
        })?;
        let field = |argument: &Operand| match argument.role {
            Role::Variable(variable) => self.frame.variables[variable].field.clone(),
            _ => None,
        };
        let mut site = Site::new(name, overload, self.source, position);
        (site.given, site.fields) = (given, arguments.iter().map(field).collect());
        let site = Arc::new(site);
        if !position.is_none() {
            let here = self.sites.entry(position).or_default();
            let differs = here.iter().any(|other| other.name == name && other.given != site.given);
            here.push(site.clone());
            if differs {
                self.uncovered("a function that is called with different types", position);
            }
        }
        Ok(site)
    }

    fn unbound(&mut self, name: &str, overloads: &[Arc<Overload>], arguments: &[Operand], position: Position) -> Ty {
        // All but a few of Rhai's own functions take an array, a map, a range or a closure.
        let interpreted = InterpretedForm::of(name, arguments.len()).unwrap_or_default();
        let own = matches!(name, "range" | "chars" | "Fn")
            || interpreted.takes_text
            || arguments.iter().any(|argument| argument.ty == Ty::Any) && own_functions().contains(name);
        if overloads.is_empty() && !own {
            let library = Library::of(None);
            let library = library.functions.iter().map(|function| function.name);
            let script = self.source.tree.iter_fn_def().map(|function| function.name.as_str());
            let known =
                library.chain(script).chain([SKIP, EMIT, PRINT]).filter(|name| name.starts_with(char::is_alphabetic));
            let error = match self.source.tree.iter_fn_def().find(|function| function.name == name) {
                Some(function) => Error::new(format!("`{name}` takes ({})", function.params.join(", ")))
                    .with_help(format!("call it as `{name}(...)`, with a value for each parameter")),
                None => unknown_function(name).unwrap_or_else(|| {
                    Error::new(format!("there is no function `{name}`")).suggesting(name, "functions", known)
                }),
            };
            self.error(error, position);
            return Ty::Any;
        }
        self.uncovered(&format!("`{name}`"), position);
        let mut results = overloads.iter().filter(|overload| overload.types().count() == arguments.len());
        let first = results.next().map(|overload| overload.result);
        match name {
            "+" if arguments.iter().any(|argument| argument.ty == Ty::Of(Type::String)) => Ty::Of(Type::String),
            "==" | "!=" | "contains" | "is_empty" | "some" | "all" => Ty::Of(Type::Boolean),
            "len" | "index_of" => Ty::Of(Type::Integer),
            "to_string" => Ty::Of(Type::String),
            "reject" => Ty::Null,
            _ if let Some(kind) = interpreted.result => Ty::Of(kind),
            _ => first.filter(|kind| !own && results.all(|other| other.result == *kind)).map_or(Ty::Any, Ty::Of),
        }
    }

    /// Adds a call whose arguments have the types of its parameters.
    pub(super) fn emit(&mut self, site: Arc<Site>, arguments: Vec<Operand>) -> Operand {
        let constant = |argument: &Operand| match &argument.role {
            Role::Constant(value) if *value != Value::Null => Some(value.clone()),
            _ => None,
        };
        if let Some(settings) = arguments[site.overload.parameters.len()..].iter().map(constant).collect() {
            self.preparations.push((site.clone(), settings));
        }
        let ty = Ty::Of(site.overload.result);
        let invariant = !site.overload.volatile && arguments.iter().all(|argument| self.is_invariant(argument));
        let result = match self.loops.last_mut().filter(|_| invariant) {
            Some(innermost) => Operand { slot: *innermost.once.push_mut(self.frame.slot()), ty, role: Role::Once },
            None => self.temporary(ty),
        };
        let slots = arguments.iter().map(|argument| argument.slot).collect();
        self.ops.push(Op::Call {
            site,
            arguments: slots,
            result: result.slot,
            once: matches!(result.role, Role::Once),
        });
        arguments.into_iter().for_each(|argument| self.release(argument));
        result
    }
}

fn is_literal(expression: &Expr) -> bool {
    use Expr::{BoolConstant, FloatConstant, IntegerConstant, StringConstant, Unit};
    matches!(expression, BoolConstant(..) | FloatConstant(..) | IntegerConstant(..) | StringConstant(..) | Unit(_))
}
