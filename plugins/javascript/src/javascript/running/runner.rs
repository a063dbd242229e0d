//! Takes rows through the script, on the thread of its runtime.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use rquickjs::function::{Args, Func};
use rquickjs::{Array, Ctx, Exception, Function, IntoJs, Object, Value as Js};
use samovar_expr::Callable;
use samovar_plugin_api::arrow::array::Array as _;
use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::Float64Type;
use samovar_plugin_api::{Batch, Error, Host, Output, Result, Type};
use samovar_toolkit::values::Value;

use super::columns::{Columns, Unfit, take_values};
use super::{Program, STATUS, glue};
use crate::quickjs::crossing::{thrown, to_js};
use crate::quickjs::{Compiled, Failure, Sandbox, Script, library};

/// Kettle's values of `trans_Status`. Any other drops the row.
const CONTINUE: i32 = 0;
const ABORT: i32 = -1;
const ERROR: i32 = -2;

/// Answers each batch, and `None` for the end of the input, until no more can come.
pub fn serve(
    program: &Arc<Program>,
    host: &Arc<dyn Host>,
    batches: &Receiver<Option<Batch>>,
    outputs: &Sender<Result<Output>>,
) -> Result<()> {
    let stops = host.clone();
    let sandbox = Sandbox::new(program.limits, move || stops.cancelled())?;
    sandbox.enter(|ctx| {
        let runner = Runner::new(program, host, &sandbox, ctx);
        let mut runner = runner.map_err(|error| sandbox.explain(ctx, error, &[]))?;
        for batch in batches {
            _ = outputs.send(match batch {
                Some(batch) => runner.batch(batch),
                None => runner.end(),
            });
        }
        Ok(())
    })
}

#[derive(Default)]
struct Counts {
    read: Cell<u64>,
    written: Cell<u64>,
    rejected: Cell<u64>,
}

struct Runner<'a, 'js> {
    program: &'a Program,
    sandbox: &'a Sandbox,
    ctx: &'a Ctx<'js>,
    kit: Object<'js>,
    enter: Function<'js>,
    /// For a script with state: itself, and the function that gives its results.
    global: Option<(Compiled<'js>, Function<'js>)>,
    plain: Function<'js>,
    values: Vec<Js<'js>>,
    columns: Rc<RefCell<Columns>>,
    counts: Rc<Counts>,
    /// Rejects an Integer that a double cannot hold.
    exact: Callable,
    has_started: bool,
    /// Whether the first row defined `trans_Status`.
    has_status: Option<bool>,
    is_aborted: bool,
}

impl<'a, 'js> Runner<'a, 'js> {
    fn new(
        program: &'a Arc<Program>,
        host: &Arc<dyn Host>,
        sandbox: &'a Sandbox,
        ctx: &'a Ctx<'js>,
    ) -> rquickjs::Result<Self> {
        let kit = library::install(ctx, host, program.limits.time, program.has_effects)?;
        library::adapt_to(&kit, program.scripts.all())?;
        let (columns, counts) = (Rc::new(RefCell::new(Columns::new(program, host))), Rc::new(Counts::default()));
        let counted = counts.clone();
        let count = move |kind: String| match kind.as_str() {
            "r" => counted.read.get(),
            "w" => counted.written.get(),
            "e" => counted.rejected.get(),
            _ => 0,
        };
        kit.set("count", Func::from(count))?;
        kit.set("put", put_row(ctx, program.clone(), columns.clone(), counts.clone())?)?;
        kit.set("step", ctx.json_parse(glue::description(program, host.copy().0))?)?;
        library::add_part::<()>(&kit, "step", include_str!("step.js"))?;
        if program.is_compatible {
            library::add_part::<()>(&kit, "value", include_str!("value.js"))?;
        }
        let main = &program.scripts.main;
        let key = if program.state.is_some() { "row" } else { &main.key };
        let glue: Array = library::add_part(&kit, key, &glue::code(program))?;
        let global = program.state.as_ref().map(|_| Ok::<_, rquickjs::Error>((main.compile(ctx)?, glue.get(1)?)));
        Ok(Self {
            program,
            sandbox,
            ctx,
            enter: glue.get(0)?,
            global: global.transpose()?,
            plain: kit.get("plain")?,
            kit,
            values: Vec::new(),
            columns,
            counts,
            exact: Callable::new("js_integer", host),
            has_started: false,
            has_status: None,
            is_aborted: false,
        })
    }

    fn batch(&mut self, batch: Batch) -> Result<Output> {
        let mut out = Output::default();
        self.columns.borrow_mut().begin(batch.len);
        self.columns.borrow_mut().batch = batch.clone();
        for row in 0..batch.len {
            if self.is_aborted {
                break;
            }
            match self.row(&batch, row) {
                Ok(()) => {}
                Err(Failure::Thrown(error)) => {
                    self.counts.rejected.update(|count| count + 1);
                    out.reject(row, error);
                }
                Err(Failure::Fatal(error)) => return Err(error.with_row(row)),
            }
        }
        out.satisfied = self.is_aborted;
        out.emit(self.columns.borrow_mut().finish(false));
        Ok(out)
    }

    /// As in Kettle, the end script runs only if there was a row.
    fn end(&mut self) -> Result<Output> {
        let mut out = Output::default();
        if let Some(end) = self.program.scripts.end.as_ref().filter(|_| self.has_started && !self.is_aborted) {
            self.columns.borrow_mut().begin(0);
            self.once(end)?;
            let mut columns = self.columns.borrow_mut();
            if !columns.is_empty() {
                out.emit(columns.finish(true));
            }
        }
        Ok(out)
    }

    fn once(&self, script: &Script) -> Result<()> {
        self.sandbox.begin_turn();
        script.compile(self.ctx).and_then(|code| code.run()).map_err(|error| self.explain(error).into())
    }

    fn row(&mut self, batch: &Batch, row: usize) -> Result<(), Failure> {
        self.sandbox.begin_turn();
        self.counts.read.update(|count| count + 1);
        let mut columns = self.columns.borrow_mut();
        (columns.row, columns.bytes) = (row, 0);
        drop(columns);
        let mut entered = self.enter(batch, row)?;
        if let (false, Some(start)) = (std::mem::replace(&mut self.has_started, true), &self.program.scripts.start) {
            self.once(start).map_err(Failure::Fatal)?;
            // It may have assigned to a field.
            entered = self.enter(batch, row)?;
        }
        let results = match &self.global {
            Some((script, leave)) => script.run::<()>().and_then(|()| leave.call(())),
            None => entered.get::<Array>(),
        };
        let taken = results.and_then(|results| Ok((results.get(0)?, results)));
        let (status, results) = taken.map_err(|error| self.explain(error))?;
        if !self.passes(status).map_err(Failure::Fatal)? {
            return Ok(());
        }
        take_values(self.program, &results, |at| at + 1, &self.plain, &mut self.values)
            .map_err(|it| self.explain(it))?;
        let given: Option<Array> = self.program.keeps_given().then(|| self.kit.get("given").ok()).flatten();
        let pushed = self.columns.borrow_mut().push(&self.values, given.as_ref());
        self.counts.written.update(|count| count + u64::from(pushed.is_ok()));
        pushed.map_err(|unfit| match unfit {
            Unfit::Thrown(error) => self.explain(error),
            Unfit::Value(error) => Failure::Thrown(error),
        })
    }

    fn enter(&mut self, batch: &Batch, row: usize) -> Result<Js<'js>, Failure> {
        let mut arguments = Args::new(self.ctx.clone(), self.program.crossing.len());
        for (input, is_variable) in &self.program.crossing {
            let (column, field) = (batch.column(input.index).map_err(Failure::Fatal)?, &input.field);
            let value = match field.kind {
                Type::Number if column.is_valid(row) => {
                    Ok(Js::new_float(self.ctx.clone(), column.as_primitive::<Float64Type>().value(row)))
                }
                Type::String if column.is_valid(row) => column.as_string_view().value(row).into_js(self.ctx),
                kind => to_js(self.ctx, Value::at(column, kind, row)),
            };
            let value = value.map_err(|error| self.explain(error))?;
            if *is_variable && value.is_big_int() {
                let exact = self.exact.call(&mut [Value::at(column, field.kind, row)]);
                exact.map_err(|error| Failure::Thrown(error.with_field(&field.name)))?;
            }
            arguments.push_arg(value).map_err(|error| self.explain(error))?;
        }
        arguments.apply(&self.enter).map_err(|error| self.explain(error))
    }

    /// Whether the row goes on. `status` is `None` while there is no such variable.
    fn passes(&mut self, status: Option<i32>) -> Result<bool> {
        match (*self.has_status.get_or_insert(status.is_some()), status.unwrap_or(CONTINUE)) {
            (_, CONTINUE) => Ok(true),
            (false, _) => Err(Error::new(format!("`{STATUS}` was not set in the first row, so Kettle ignores it"))
                .with_help(format!("begin the script with `{STATUS} = CONTINUE_TRANSFORMATION;`"))),
            (_, ERROR) => Err(Error::new(format!("the script has set `{STATUS}` to `ERROR_TRANSFORMATION`"))),
            (_, status) => {
                self.is_aborted = status == ABORT;
                Ok(false)
            }
        }
    }

    #[cold]
    fn explain(&self, error: rquickjs::Error) -> Failure {
        match self.sandbox.explain(self.ctx, error, &self.program.scripts.all().collect::<Vec<_>>()) {
            Failure::Thrown(error) => {
                let unknown = error.message.strip_suffix(" is not defined").and_then(|text| text.rsplit(' ').next());
                let fields = self.program.input.iter().map(|field| field.name.as_str());
                Failure::Thrown(
                    unknown.map_or_else(|| error.clone(), |name| error.clone().suggesting(name, "fields", fields)),
                )
            }
            fatal => fatal,
        }
    }
}

/// `kit.put`. It holds no JavaScript value, which QuickJS could not collect, and so is passed those that it needs.
fn put_row<'js>(
    ctx: &Ctx<'js>,
    program: Arc<Program>,
    columns: Rc<RefCell<Columns>>,
    counts: Rc<Counts>,
) -> rquickjs::Result<Function<'js>> {
    Function::new(ctx.clone(), move |ctx: Ctx<'js>, row: Js<'js>, given: Array<'js>, plain: Function<'js>| {
        let row = row.into_array().ok_or_else(|| Exception::throw_type(&ctx, "`putRow` takes an array"))?;
        let mut values = Vec::new();
        take_values(&program, &row, |at| program.made[at].index, &plain, &mut values)?;
        let mut columns = columns.borrow_mut();
        if columns.bytes >> 20 >= program.limits.mebibytes {
            return Err(Exception::throw_internal(&ctx, "out of memory"));
        }
        let pushed = columns.push(&values, Some(&given));
        counts.written.update(|count| count + 1);
        pushed.or_else(|unfit| match unfit {
            Unfit::Thrown(error) => Err(error),
            Unfit::Value(error) => thrown(&ctx, Err(error)),
        })
    })
}
