//! For drivers: the value of one option of an address.

use samovar_plugin_api::{Error, Result};

#[derive(Clone, Copy)]
pub struct Given<'a> {
    pub name: &'a str,
    pub value: &'a str,
}

impl Given<'_> {
    /// It shows the value, so it is not for secrets.
    pub fn invalid(self) -> Error {
        Error::new(format!("the option `{}` is not valid", self.name)).with_value(self.value)
    }

    /// What the value stands for, in any letter case.
    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Result<T> {
        let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(self.value));
        let words = choices.iter().map(|(word, _)| *word);
        chosen.map(|(_, choice)| *choice).ok_or_else(|| self.invalid().suggesting(self.value, "choices", words))
    }

    pub fn flag(self) -> Result<bool> {
        let pairs = [("true", "false"), ("on", "off"), ("yes", "no"), ("1", "0")];
        self.one_of(pairs.map(|(on, off)| [(on, true), (off, false)]).as_flattened())
    }

    /// A count of `units`, or none for 0.
    pub fn limit(self, units: &str) -> Result<Option<u64>> {
        let help = || format!("give whole {units}, or 0 for no limit");
        let count: u32 = self.value.parse().map_err(|_| self.invalid().with_help(help()))?;
        Ok((count > 0).then_some(count.into()))
    }
}
