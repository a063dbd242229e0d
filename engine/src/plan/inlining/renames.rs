//! The names that fields get on a hop into or out of a mapping. No value moves.

use std::collections::HashSet;

use samovar_plugin_api::{Error, Result};

use crate::stream::Stream;

/// Old names and new ones, which all change at once, so that two fields can swap theirs.
#[derive(Clone, Debug)]
pub enum Renaming {
    /// A field that is missing is an error.
    In(Vec<(String, String)>),
    /// The mapping may have dropped any of the fields.
    Back(Vec<(String, String)>),
    /// A field that is missing is worth a warning. Kettle's files hold such renames, and run.
    Out(Vec<(String, String)>),
}

impl Renaming {
    /// Renames the fields that `sender` gives. One whose name is taken from it gets `_1`, then `_2`.
    pub fn apply(&self, stream: &mut Stream, sender: &str, warn: &dyn Fn(&str)) -> Result<()> {
        let (Self::In(pairs) | Self::Back(pairs) | Self::Out(pairs)) = self;
        if pairs.is_empty() {
            return Ok(());
        }
        let fields = stream.fields();
        let (mut renamed, mut taken, mut errors) = (HashSet::new(), HashSet::new(), Vec::new());
        for (old, new) in pairs {
            match (fields.find(old), self) {
                (Ok(index), _) if renamed.contains(&index) => {}
                (Ok(index), _) if taken.insert(new.to_lowercase()) => {
                    renamed.insert(index);
                    stream.columns_mut()[index].field.name.clone_from(new);
                }
                (Ok(_), _) => errors.push(Error::new("two fields are renamed to this name").with_field(new)),
                (Err(mut error), Self::In(_)) => {
                    error.message = format!("it is to be renamed, but the rows of `{sender}` have no such field");
                    errors.push(error);
                }
                (Err(_), Self::Out(_)) => warn(&format!("the rows of `{sender}` have no field `{old}` to rename")),
                (Err(_), Self::Back(_)) => {}
            }
        }
        let mut names: HashSet<String> = stream.0.iter().map(|column| column.field.name.to_lowercase()).collect();
        for (_, column) in stream.columns_mut().iter_mut().enumerate().filter(|(index, _)| !renamed.contains(index)) {
            let name = &mut column.field.name;
            if taken.contains(&name.to_lowercase()) {
                let mut others = (1..).map(|suffix| format!("{name}_{suffix}"));
                *name = others.find(|other| names.insert(other.to_lowercase())).unwrap_or_default();
            }
        }
        Error::all(errors).map_or(Ok(()), Err)
    }
}
