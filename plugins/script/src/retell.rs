//! Errors of generated Rhai, told to someone who has never seen it.

use samovar_plugin_api::{Batch, Error, Output, Plan, Result, Work};

/// The plan of a row-wise step, in whose errors `retell` takes the place of the excerpt.
pub fn retold(planned: Result<Plan>, retell: impl Fn(&mut Error) + Send + Sync + 'static) -> Result<Plan> {
    let retell = move |error: &mut Error| {
        error.excerpt = None;
        retell(error);
    };
    match planned {
        Ok(Plan { outline, start }) => {
            Ok(Plan { outline, start: Box::new(|run| Ok(Box::new(Retold { work: start(run)?, retell }))) })
        }
        Err(mut error) => {
            retell(&mut error);
            error.others.iter_mut().for_each(retell);
            Err(error)
        }
    }
}

struct Retold<F> {
    work: Box<dyn Work>,
    retell: F,
}

impl<F: Fn(&mut Error) + Send + Sync> Work for Retold<F> {
    fn process(&self, batch: &Batch, out: &mut Output) -> Result<()> {
        let earlier = out.rejects.len();
        self.work.process(batch, out)?;
        out.rejects[earlier..].iter_mut().for_each(|reject| (self.retell)(&mut reject.error));
        Ok(())
    }
}
