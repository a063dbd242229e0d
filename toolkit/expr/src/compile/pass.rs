//! The state of one pass over a source. The modules beside this one each teach it a part of the language.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rhai::Position;
use samovar_plugin_api::Error;
use samovar_toolkit::values::Value;

use super::{Form, Frame, Learnt, VariableId};
use crate::code::{Label, Op, SKIPPED, Slot};
use crate::library::Overload;
use crate::library::site::Site;
use crate::source::Source;

/// A loop that is being compiled.
pub(super) struct Loop {
    /// Its end, which also names it.
    pub end: Label,
    pub once: Vec<Slot>,
}

/// Where rows go that leave a loop or a function, and the variable that takes the value they leave with.
#[derive(Clone, Copy)]
pub(super) struct Way {
    pub label: Label,
    pub into: Option<VariableId>,
}

/// One pass over one source.
pub(super) struct Pass<'a> {
    pub source: &'a Arc<Source>,
    pub form: Form,
    pub frame: Frame,
    pub learnt: &'a mut Vec<Learnt>,
    pub overloads: &'a mut HashMap<String, Vec<Arc<Overload>>>,
    pub ops: Vec<Op>,
    /// What runs before all else.
    pub prologue: Vec<Op>,
    pub errors: Vec<Error>,
    pub sites: HashMap<Position, Vec<Arc<Site>>>,
    pub calls: BTreeSet<(String, usize)>,
    /// The calls whose settings are constant.
    pub preparations: Vec<(Arc<Site>, Vec<Value>)>,
    pub loops: Vec<Loop>,
    /// The ways of `break` and `continue`.
    pub loop_ways: Option<(Way, Label)>,
    pub return_way: Way,
    /// Some rows may have returned from the script by now.
    pub returned: bool,
    /// The script's own functions that are being inlined, and the variables of their results.
    pub functions: Vec<(String, usize, VariableId)>,
    /// Variables before this one may be operands that wait for a call, so they must not change.
    pub frozen: VariableId,
    /// How many expressions have been compiled, and how deep the present one is.
    pub size: usize,
    pub depth: usize,
    /// Something was learnt of a variable after code had relied on it.
    pub stale: bool,
    /// A variable that has only been null so far may yet get a type, so calls on it wait for that.
    pub patient: bool,
    pub waited: bool,
}

impl<'a> Pass<'a> {
    pub fn new(
        source: &'a Arc<Source>,
        form: Form,
        frame: Frame,
        learnt: &'a mut Vec<Learnt>,
        overloads: &'a mut HashMap<String, Vec<Arc<Overload>>>,
        patient: bool,
    ) -> Self {
        Self {
            source,
            form,
            frame,
            learnt,
            overloads,
            ops: Vec::new(),
            prologue: Vec::new(),
            errors: Vec::new(),
            sites: HashMap::new(),
            calls: BTreeSet::new(),
            preparations: Vec::new(),
            loops: Vec::new(),
            loop_ways: None,
            return_way: Way { label: SKIPPED, into: None },
            returned: false,
            functions: Vec::new(),
            frozen: 0,
            size: 0,
            depth: 0,
            stale: false,
            patient,
            waited: false,
        }
    }

    pub fn error(&mut self, error: Error, position: Position) {
        let error = self.source.blame(error, position);
        if self.errors.last() != Some(&error) {
            self.errors.push(error);
        }
    }

    /// Sends the script to the interpreter, because of `what`.
    pub fn uncovered(&mut self, what: &str, position: Position) {
        let line = self.source.line(position).map(|line| format!(" in {line}")).unwrap_or_default();
        self.frame.uncovered.get_or_insert_with(|| format!("{what}{line}"));
    }

    /// The operations that `compile` adds.
    pub fn capture(&mut self, compile: impl FnOnce(&mut Self)) -> Vec<Op> {
        let before = std::mem::take(&mut self.ops);
        compile(self);
        std::mem::replace(&mut self.ops, before)
    }

    /// A block, whose label `compile` is given.
    pub fn block(&mut self, compile: impl FnOnce(&mut Self, Label)) {
        let label = self.frame.labels;
        self.frame.labels += 1;
        let body = self.capture(|pass| compile(pass, label));
        self.ops.push(Op::Block { label, body });
    }
}
