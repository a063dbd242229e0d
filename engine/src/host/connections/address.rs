//! Fills in a connection's variables and secrets, which gives its address.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use samovar_plugin_api::database::{Address, Secret};
use samovar_plugin_api::{Error, Result, substitute};

use super::{Lookup, url};
use crate::host::variables::{Variables, read_secret};
use crate::load::properties;
use crate::model::{Connection, Sensitive};
use crate::secrets;
use crate::secrets::spotting::names_a_secret;
use crate::template::{pieces, sole_variable};

/// A connection, with all that its texts depend on.
pub struct Filling<'a> {
    pub declared: &'a Connection,
    /// Where its relative paths start.
    pub folder: &'a Path,
    pub variables: &'a Variables,
}

impl Filling<'_> {
    /// The address, and why its password is missing if it is. That matters only once it is to connect.
    pub fn address(&self) -> Result<(Address, Option<Error>)> {
        // First of all, so that they are known as secrets whatever else is wrong.
        let password = self.declared.password.as_ref().map(|password| self.password(password));
        let option = |(name, value): (&String, _)| {
            (name.clone(), if names_a_secret(name) { self.password(value) } else { self.text(value) })
        };
        let options: Vec<_> = self.declared.options.iter().map(option).collect();

        let mut address = self.of_url()?;
        address.folder = self.folder.to_owned();
        let mut missing = None;
        for (name, value) in options {
            match value {
                Err(error) if names_a_secret(&name) => missing = Some(error),
                value => url::add_option(&mut address, name, value?),
            }
        }
        if let Some(user) = &self.declared.user {
            address.user = Some(self.text(user)?).filter(|user| !user.is_empty()).or(address.user);
        }
        let in_url = address.password.take().map(|password| secrets::revealed(password.reveal(), self.variables));
        match password.filter(|password| !password.as_ref().is_ok_and(String::is_empty)).or(in_url) {
            Some(Ok(password)) => address.password = Some(password).filter(|it| !it.is_empty()).map(Secret::new),
            Some(Err(error)) => missing = Some(error),
            None => {}
        }
        address.options.iter().filter(|(name, _)| names_a_secret(name)).for_each(|(_, it)| secrets::remember(it));
        Ok((address, missing))
    }

    fn of_url(&self) -> Result<Address> {
        let url = match &self.declared.url {
            None => return Err(Error::new("it has no `url`")),
            Some(Sensitive::Outside(outside)) => read_secret(outside, self.folder, self.variables.reads_streams)?,
            Some(Sensitive::Text(text)) => {
                self.strictly(|variable| url::fill(&url::whole(text, variable), variable))?
            }
        };
        secrets::remember_in_url(&url);
        let address = url::parse(&url)?;
        if address.scheme == "jndi" { self.of_jndi(&address.database) } else { Ok(address) }
    }

    fn of_jndi(&self, name: &str) -> Result<Address> {
        let root =
            self.variables.kettle_setting("KETTLE_JNDI_ROOT").map_or_else(|| "simple-jndi".into(), PathBuf::from);
        let path = root.join("jdbc.properties");
        let help = "KETTLE_JNDI_ROOT names the folder of jdbc.properties";
        let mut entries = properties::read(&path).map_err(|error| error.with_help(help))?;
        let Some(url) = entries.shift_remove(&format!("{name}/url")) else {
            let error = Error::new(format!("{} has no `{name}/url`", path.display()));
            return Err(error.suggesting(name, "names", entries.keys().filter_map(|key| key.strip_suffix("/url"))));
        };
        secrets::remember_in_url(&url);
        let mut address = url::parse(&url)?;
        for key in ["user", "password"] {
            if let Some(value) = entries.shift_remove(&format!("{name}/{key}")).filter(|value| !value.is_empty()) {
                url::add_option(&mut address, key.to_owned(), value);
            }
        }
        Ok(address)
    }

    fn text(&self, text: &Sensitive) -> Result<String> {
        match text {
            Sensitive::Text(template) => self.strictly(|variable| substitute(template, variable)),
            Sensitive::Outside(outside) => read_secret(outside, self.folder, self.variables.reads_streams),
        }
    }

    fn password(&self, password: &Sensitive) -> Result<String> {
        let text = match password {
            // What looks like a variable in a longer password may be meant as it is.
            Sensitive::Text(template) if sole_variable(template).is_none() => {
                let parts = pieces(template).into_iter().filter_map(|piece| self.variables.get(piece.name()?));
                parts.for_each(|part| secrets::remember(&part));
                substitute(template, &|name| self.variables.get(name))?
            }
            password => self.text(password)?,
        };
        secrets::revealed(&text, self.variables)
    }

    /// Fails if `fill` meets a variable with no value, even in a Kettle file: no server is called `${HOST}`.
    fn strictly(&self, fill: impl FnOnce(Lookup) -> Result<String>) -> Result<String> {
        let missing = RefCell::new(None);
        let filled = fill(&|name| {
            self.variables.get(name).or_else(|| {
                missing.borrow_mut().get_or_insert_with(|| name.to_owned());
                None
            })
        });
        let Some(name) = missing.into_inner() else { return filled };
        Err(self.variables.missing(&name))
    }
}
