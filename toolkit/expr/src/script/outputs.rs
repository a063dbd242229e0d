//! Which variables of a script become fields, and of what types. A row may leave at several places, each with its own
//! variables, and a field is null for a row that leaves where its variable is not in reach.

use samovar_plugin_api::{Error, Field, Format, MAIN, Planner, Result, Type};
use samovar_toolkit::values::Rules;

use super::{Script, ScriptOutput};
use crate::code::Op;
use crate::compile::{Compiler, Exit, Phase, Ty};
use crate::delivery::Delivery;
use crate::program::{Emit, Made, Program};
use crate::spelling::variable;

pub(super) fn program(
    script: &Script,
    mut compiler: Compiler,
    mut end_of_script: Exit,
    planner: &mut Planner,
) -> Result<Program> {
    let (listed, rules) = (script.outputs.as_deref(), script.conversions.rules());
    let emits = std::mem::take(&mut compiler.frame.emits);
    if emits.iter().any(|emit| emit.phase == Phase::Row) {
        end_of_script.scope.clear();
    }
    let exits: Vec<&Exit> = std::iter::once(&end_of_script).chain(&emits).collect();
    // The engine can carry no field into a row that `end` makes.
    let holds = emits.iter().any(|emit| emit.phase == Phase::End);
    let mut layout = if holds { planner.held(MAIN) } else { planner.carried() };
    let fields = planner.each(outputs(listed, &compiler, &exits)?, |_, output| {
        let field = field_of(&output, &compiler, &exits)?;
        let index = match input_named(&compiler, &output.name) {
            Some(input) => layout.replace(input, field.clone()),
            None => layout.make(field.clone()),
        };
        Ok((index, field))
    })?;
    // A field that is not read may be text in disguise, and the nulls of `end` must be of the same type as its rows.
    for (index, field) in compiler.inputs.iter().enumerate().filter(|_| holds) {
        if field.kind != Type::String && !planner.inputs()[MAIN].lazy.contains(&index) {
            planner.read_at(MAIN, index);
        }
    }

    let is_state = |(_, field): &(usize, Field)| {
        let found = end_of_script.find(&field.name, &compiler.frame);
        found.is_some_and(|variable| compiler.frame.state.contains(&compiler.frame.variables[variable].slot))
    };
    let gives_state = fields.iter().any(is_state);
    let made = planner.each(&fields, |_, field| deliver(&mut compiler, &end_of_script, field, rules, gives_state))?;
    let mut body = std::mem::take(&mut compiler.ops);
    if gives_state {
        body = vec![Op::InTurn(body)];
    }
    let mut emit = |exit: &Exit| -> Result<Emit> {
        let made = planner.each(&fields, |_, field| deliver(&mut compiler, exit, field, rules, false))?;
        Ok(Emit { position: exit.position, phase: exit.phase, conversions: std::mem::take(&mut compiler.ops), made })
    };
    let emits = emits.iter().map(&mut emit).collect::<Result<_>>()?;
    compiler.ops = body;
    Program::new(compiler, planner, layout, made, emits)
}

/// Compiles the way from a variable at `exit` to its field.
fn deliver(
    compiler: &mut Compiler,
    exit: &Exit,
    (index, field): &(usize, Field),
    rules: Rules,
    in_turn: bool,
) -> Result<Made> {
    let variable = exit.find(&field.name, &compiler.frame).unwrap_or_else(|| compiler.null(field.kind));
    if exit.phase == Phase::Row && compiler.type_of(variable) == Ty::Any {
        compiler.frame.uncovered.get_or_insert_with(|| format!("the type of `{}`", field.name));
    }
    let (delivery, variable) = Delivery::compile(compiler, variable, field.clone(), rules)?;
    let slot = if in_turn { compiler.copy_state(variable) } else { compiler.slot_to_read(variable) };
    Ok(Made { index: *index, slot, delivery })
}

/// The listed outputs or else the variables in reach, and then the other input fields that are assigned to.
fn outputs(listed: Option<&[ScriptOutput]>, compiler: &Compiler, exits: &[&Exit]) -> Result<Vec<ScriptOutput>> {
    let frame = &compiler.frame;
    let mut outputs: Vec<ScriptOutput> = Vec::new();
    let mut add = |output: ScriptOutput| {
        let is_new = outputs.iter().all(|known| known.name != output.name);
        outputs.extend(is_new.then_some(output));
        is_new
    };
    let in_reach = exits.iter().flat_map(|exit| exit.scope.iter().map(move |(name, variable)| (exit, name, variable)));
    let set = in_reach.filter(|(.., variable)| frame.variables[**variable].assigned);
    for (index, output) in listed.into_iter().flatten().enumerate() {
        let names = || set.clone().map(|(_, name, _)| &**name);
        let error = if input_named(compiler, &output.name).is_none() && names().all(|name| name != output.name) {
            Error::new("the script never sets this output").suggesting(&output.name, "variables", names())
        } else if !add(output.clone()) {
            Error::new("the output is listed twice")
        } else {
            continue;
        };
        return Err(error.with_field(&output.name).with_key(format!("outputs[{index}].name")));
    }
    for (exit, name, variable) in set {
        let known = &frame.variables[*variable];
        if exit.inputs.contains(variable) || (listed.is_none() && !known.constant && !known.kept) {
            add(ScriptOutput { name: name.to_string(), ..ScriptOutput::default() });
        }
    }
    Ok(outputs)
}

fn input_named(compiler: &Compiler, name: &str) -> Option<usize> {
    compiler.inputs.iter().position(|field| field.name == name)
}

/// An input field that keeps its type keeps its format too, unless another is given.
fn field_of(output: &ScriptOutput, compiler: &Compiler, exits: &[&Exit]) -> Result<Field> {
    let name = &output.name;
    let found = exits.iter().filter_map(|exit| exit.find(name, &compiler.frame));
    let ty = found.clone().map(|variable| compiler.type_of(variable)).fold(Ty::Null, Ty::join);
    let input = input_named(compiler, name).map(|input| &compiler.inputs[input]);
    let kind = match (output.kind, ty) {
        (Some(kind), _) | (_, Ty::Of(kind)) => kind,
        (_, Ty::Null) => input.map_or(Type::String, |input| input.kind),
        (_, Ty::Any) => {
            let help = format!(
                "list the new fields with their types, as in `outputs = [{{ name = {name:?}, type = \"string\" }}]`, \
                 or leave `{}` out of that list if it is no field",
                variable(name)
            );
            let error = Error::new("the type of this variable cannot be told from the script");
            let error = error.with_field(name).with_help(help);
            let declared = found.map(|variable| compiler.frame.variables[variable].position).find(|at| !at.is_none());
            return Err(declared
                .zip(compiler.parts.first())
                .into_iter()
                .fold(error, |error, (at, part)| part.source.blame(error, at)));
        }
    };
    let kept = input.filter(|input| input.kind == kind && output.format == Format::default());
    let format = kept.map_or(&output.format, |input| &input.format);
    Ok(Field::new(name, kind).with_format(format.clone()))
}
