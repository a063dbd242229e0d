//! Turns each kind of work into the flat [`Work`].

use std::sync::OnceLock;

use parking_lot::Mutex;

use super::{Global, Merging, Need, Ordered, Prepared, RowWise, Source, Split, Work};
use crate::{Batch, Error, Output, PerThread, Result};

pub fn source(step: impl Source) -> Box<dyn Work> {
    struct Adapter<S>(S);

    impl<S: Source> Work for Adapter<S> {
        fn split(&self, number: u64) -> Result<Option<Split>> {
            self.0.split(number)
        }

        fn read(&self, split: Split, out: &mut Output) -> Result<()> {
            self.0.read(split, out)
        }
    }

    Box::new(Adapter(step))
}

pub fn row_wise(step: impl RowWise) -> Box<dyn Work> {
    struct Adapter<S>(S);

    impl<S: RowWise> Work for Adapter<S> {
        fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
            self.0.process(batch, out)
        }
    }

    Box::new(Adapter(step))
}

pub fn ordered<S: Ordered>(step: S, state: S::State) -> Box<dyn Work> {
    struct Adapter<S: Ordered> {
        step: S,
        /// Never contended: the engine lets one thread in at a time.
        state: Mutex<S::State>,
    }

    impl<S: Ordered> Work for Adapter<S> {
        fn prepare(&self, batch: &Batch) -> Result<Prepared> {
            Ok(Box::new(self.step.prepare(batch)?))
        }

        fn process_in_order(&self, batch: &Batch, prepared: Prepared, out: &mut Output) -> Result<()> {
            let prepared = prepared.downcast().map_err(|_| Error::new("the batch was prepared by another step"))?;
            self.step.process(&mut self.state.lock(), batch, *prepared, out)
        }

        fn finish(&self, out: &mut Output) -> Result<()> {
            self.step.finish(&mut self.state.lock(), out)
        }

        fn commit(&self) -> Result<()> {
            self.step.commit(&mut self.state.lock())
        }

        fn abort(&self) {
            self.step.abort(&mut self.state.lock());
        }
    }

    Box::new(Adapter { step, state: Mutex::new(state) })
}

pub fn global<S: Global>(step: S) -> Box<dyn Work> {
    struct Adapter<S: Global> {
        step: S,
        partials: PerThread<S::Partial>,
        merged: OnceLock<S::Merged>,
    }

    impl<S: Global> Adapter<S> {
        fn merged(&self) -> Result<&S::Merged> {
            self.merged.get().ok_or_else(|| Error::new("the step's rows were asked for before its input ended"))
        }
    }

    impl<S: Global> Work for Adapter<S> {
        fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
            self.partials.with(|| self.step.partial(), |partial| self.step.absorb(partial, batch, out))
        }

        fn finish(&self, _out: &mut Output) -> Result<()> {
            let merged = self.step.merge(self.partials.take_all())?;
            self.merged.set(merged).map_err(|_| Error::new("the step's input ended twice"))
        }

        fn split(&self, number: u64) -> Result<Option<Split>> {
            self.merged()?.split(number)
        }

        fn read(&self, split: Split, out: &mut Output) -> Result<()> {
            self.merged()?.read(split, out)
        }
    }

    Box::new(Adapter { step, partials: PerThread::default(), merged: OnceLock::new() })
}

pub fn merging(step: impl Merging) -> Box<dyn Work> {
    struct Adapter<S>(Mutex<S>);

    impl<S: Merging> Work for Adapter<S> {
        fn advance(&self, out: &mut Output) -> Result<Need> {
            self.0.lock().advance(out)
        }

        fn receive(&self, input: usize, batch: Option<Batch>) -> Result<()> {
            self.0.lock().receive(input, batch)
        }
    }

    Box::new(Adapter(Mutex::new(step)))
}
