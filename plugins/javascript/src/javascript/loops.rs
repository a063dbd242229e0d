//! `for` and `while`. A `for` that counts up to a fixed end becomes a loop over a range, and any other a `while`.

use oxc_ast::ast::{BinaryOperator, Expression, ForStatement, ForStatementInit, Statement, UpdateOperator};
use samovar_plugin_api::Result;

use super::kind::{Base, Bounds, Kind};
use super::statements::target;
use super::translator::Translator;
use super::variables::{Flow, local_name};
use crate::source::unsupported;

/// The innermost loop around the statement that is being translated.
pub struct Enclosing<'a> {
    /// What a `for` does before its next turn.
    update: Option<&'a Expression<'a>>,
    breaks: Flow<'a>,
    continues: Flow<'a>,
    /// A `break` here would leave a `switch`, not the loop.
    is_in_switch: bool,
}

/// `for (var counter = start; counter < end; counter++)`.
struct Count<'a> {
    counter: &'a str,
    start: &'a Expression<'a>,
    end: &'a Expression<'a>,
    includes_end: bool,
}

impl<'a> Count<'a> {
    fn of(statement: &'a ForStatement<'a>) -> Option<Self> {
        let (counter, start) = match statement.init.as_ref()? {
            ForStatementInit::VariableDeclaration(declaration) if declaration.kind.is_var() => {
                let [variable] = declaration.declarations.as_slice() else { return None };
                (variable.id.get_binding_identifier()?.name.as_str(), variable.init.as_ref()?)
            }
            ForStatementInit::AssignmentExpression(assignment) if assignment.operator.is_assign() => {
                (target(assignment.left.as_simple_assignment_target()).ok()?, &assignment.right)
            }
            _ => return None,
        };
        let Expression::BinaryExpression(test) = statement.test.as_ref()? else { return None };
        let Expression::UpdateExpression(update) = statement.update.as_ref()? else { return None };
        let includes_end = test.operator == BinaryOperator::LessEqualThan;
        let counts = test.left.is_specific_id(counter)
            && (includes_end || test.operator == BinaryOperator::LessThan)
            && update.operator == UpdateOperator::Increment
            && target(Some(&update.argument)) == Ok(counter);
        counts.then_some(Self { counter, start, end: &test.right, includes_end })
    }
}

impl<'a> Translator<'a> {
    pub fn for_loop(&mut self, statement: &'a ForStatement<'a>) -> Result<()> {
        let at = statement.span.start;
        if let Some(count) = Count::of(statement)
            && self.declaration(count.counter).is_none()
            && self.field(count.counter).is_none()
            && !self.found.irregular_loops.contains(&at)
        {
            let before = self.flow.clone();
            if self.counted_loop(at, &count, &statement.body)? {
                return Ok(());
            }
            self.flow = before;
        }
        match &statement.init {
            Some(ForStatementInit::VariableDeclaration(declaration)) => self.variables(declaration)?,
            Some(init) => self.effect(init.to_expression())?,
            None => {}
        }
        self.general_loop(at, statement.test.as_ref(), statement.update.as_ref(), &statement.body)
    }

    /// It is false, with nothing written, if the ends are not whole numbers.
    fn counted_loop(&mut self, at: u32, count: &Count<'a>, body: &'a Statement<'a>) -> Result<bool> {
        let start = self.expression(count.start)?;
        self.flow.kinds.insert(count.counter, start.kind);
        let first_read = self.reads.len();
        let end = self.expression(count.end)?.into_number()?;
        let (Base::Whole(from), Base::Whole(to), false) = (start.kind.base, end.kind.base, start.kind.may_be_missing())
        else {
            return Ok(false);
        };
        let (fixed, first_write) = (self.reads[first_read..].to_vec(), self.writes.len());

        self.found.assigned.insert(count.counter);
        let (name, dots) = (local_name(count.counter), if count.includes_end { "..=" } else { ".." });
        self.enter_turn(at);
        self.flow.kinds.insert(count.counter, Kind::of(Base::Whole(Bounds(from.0, to.1.max(from.1)))));
        let head = format!("for {name} in {}{dots}{} {{", start.code.operand(), end.code.operand());
        self.turn(at, head, self.flow.clone(), None, |this| {
            this.blocks.last_mut().expect("the body is a block").insert(count.counter, Some(at));
            this.statement(body)
        })?;

        if self.writes[first_write..].iter().any(|name| *name == count.counter || fixed.contains(name)) {
            self.found.irregular_loops.insert(at);
        }
        self.writes.push(count.counter);
        Ok(true)
    }

    pub fn general_loop(
        &mut self,
        at: u32,
        test: Option<&'a Expression<'a>>,
        update: Option<&'a Expression<'a>>,
        body: &'a Statement<'a>,
    ) -> Result<()> {
        self.enter_turn(at);
        let (head, ended) = match test {
            Some(test) => (format!("while {} {{", self.condition(test)?.operand()), self.fork(test)),
            None => ("loop {".into(), Flow { is_dead: true, ..self.flow.clone() }),
        };
        self.turn(at, head, ended, update, |this| this.statement(body))
    }

    /// Takes in what the turn before may have left in the variables.
    fn enter_turn(&mut self, at: u32) {
        let Some(left) = self.found.next_turns.get(&at) else { return };
        for (name, kind) in &mut self.flow.kinds {
            *kind = left.get(name).map_or(*kind, |left| kind.join(*left));
        }
    }

    /// Writes the loop. `ended` is the flow when its test fails.
    fn turn(
        &mut self,
        at: u32,
        head: String,
        ended: Flow<'a>,
        update: Option<&'a Expression<'a>>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (entered, first_write) = (self.flow.kinds.clone(), self.writes.len());
        let continues = Flow { is_dead: true, ..Flow::default() };
        self.loops.push(Enclosing { update, breaks: ended, continues, is_in_switch: false });
        self.block(head, |this| body(this).and_then(|()| update.map_or(Ok(()), |update| this.effect(update))))?;
        self.line("}".into());

        let Enclosing { breaks, mut continues, .. } = self.loops.pop().expect("it was pushed above");
        continues.join(std::mem::replace(&mut self.flow, breaks));
        let left = self.found.next_turns.entry(at).or_default();
        for name in &self.writes[first_write..] {
            if let (Some(before), Some(after)) = (entered.get(name), continues.kinds.get(name)) {
                let mut kind = left.get(name).map_or(*after, |known| known.join(*after));
                if let (Base::Whole(before), Base::Whole(after)) = (before.base, kind.base) {
                    kind.base = Base::Whole(after.widened(before));
                }
                left.insert(name, kind);
            }
        }
        Ok(())
    }

    pub fn break_loop(&mut self) -> Result<()> {
        let Some(enclosing) = self.loops.last_mut().filter(|enclosing| !enclosing.is_in_switch) else {
            return unsupported("a `break` that neither leaves a loop nor ends a case");
        };
        enclosing.breaks.join(self.flow.clone());
        self.flow.is_dead = true;
        self.line("break;".into());
        Ok(())
    }

    pub fn continue_loop(&mut self) -> Result<()> {
        if let Some(update) = self.loops.last().and_then(|enclosing| enclosing.update) {
            self.effect(update)?;
        }
        let Some(enclosing) = self.loops.last_mut() else { return unsupported("a `continue` outside a loop") };
        enclosing.continues.join(self.flow.clone());
        self.flow.is_dead = true;
        self.line("continue;".into());
        Ok(())
    }

    pub fn in_switch(&mut self, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = self.loops.last_mut().map(|enclosing| std::mem::replace(&mut enclosing.is_in_switch, true));
        body(self)?;
        if let Some((enclosing, before)) = self.loops.last_mut().zip(before) {
            enclosing.is_in_switch = before;
        }
        Ok(())
    }
}
