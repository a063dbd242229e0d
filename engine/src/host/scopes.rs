//! The chain of variable scopes, from a run up through the runs that called it.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use samovar_plugin_api::job::{ChildKind, Scope};
use samovar_plugin_api::{Error, Result};

type Values = Mutex<HashMap<String, String>>;

/// The variables that were set while one file runs, which are stronger than all that it started with.
pub struct Frame {
    kind: ChildKind,
    caller: Option<Arc<Frame>>,
    set: Values,
    process: Arc<Values>,
}

/// What was set at one moment, in a file and for the process.
#[derive(Clone)]
pub struct Snapshot {
    pub set: HashMap<String, String>,
    pub process: HashMap<String, String>,
}

impl Frame {
    pub fn new(kind: ChildKind, caller: Option<Arc<Frame>>) -> Arc<Self> {
        let process = caller.as_ref().map(|caller| caller.process.clone()).unwrap_or_default();
        Arc::new(Self { kind, caller, set: Values::default(), process })
    }

    pub fn get(&self, name: &str) -> Option<String> {
        self.set.lock().get(name).cloned()
    }

    pub fn all(&self) -> HashMap<String, String> {
        self.set.lock().clone()
    }

    pub fn of_process(&self) -> HashMap<String, String> {
        self.process.lock().clone()
    }

    pub fn restore(&self, Snapshot { set, process }: Snapshot) {
        self.set.lock().extend(set);
        self.process.lock().extend(process);
    }

    /// Sets it here and in each caller as far as `scope` reaches. Transformations on the way do not count as jobs.
    pub fn set(&self, name: &str, value: &str, scope: Scope) -> Result<()> {
        let chain: Vec<&Frame> = std::iter::successors(Some(self), |frame| frame.caller.as_deref()).collect();
        let mut jobs = (1..chain.len()).filter(|level| chain[*level].kind == ChildKind::Job);
        let lacks = |job: &str| {
            Error::new(format!("cannot set the variable `{name}` in {job}: there is none"))
                .with_help("run this file from a job, or choose the scope `root`")
        };
        let top = match scope {
            Scope::Current => 0,
            Scope::Parent => jobs.next().ok_or_else(|| lacks("the parent job"))?,
            Scope::Grandparent => jobs.nth(1).ok_or_else(|| lacks("the grandparent job"))?,
            Scope::Root | Scope::Process => chain.len() - 1,
        };
        let process = (scope == Scope::Process).then_some(&*self.process);
        for values in chain[..=top].iter().map(|frame| &frame.set).chain(process) {
            values.lock().insert(name.to_owned(), value.to_owned());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scope_reaches_as_far_as_it_says() {
        use ChildKind::{Job, Transformation};
        let mut chain = vec![Frame::new(Job, None)];
        for kind in [Job, Job, Transformation, Transformation] {
            chain.insert(0, Frame::new(kind, Some(chain[0].clone())));
        }
        let scopes = [Scope::Current, Scope::Parent, Scope::Grandparent, Scope::Root, Scope::Process];
        let reach = scopes.map(|scope| {
            let name = format!("{scope:?}");
            chain[0].set(&name, "1", scope).unwrap();
            chain.iter().take_while(|frame| frame.get(&name).is_some()).count()
        });
        assert_eq!(reach, [1, 3, 4, 5, 5]);
        assert_eq!(chain[4].of_process().into_keys().collect::<Vec<_>>(), ["Process"]);
        assert!(chain[3].set("a", "1", Scope::Grandparent).is_err() && chain[3].get("a").is_none());
    }
}
