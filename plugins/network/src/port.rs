//! The port of a server.

use samovar_plugin_api::prelude::*;

/// A number, or what gives one as its text.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected the number of a port")]
pub enum Port<T> {
    Number(u16),
    Given(T),
}

impl<T> Port<T> {
    pub fn map<U>(&self, map: impl FnOnce(&T) -> Result<U>) -> Result<Port<U>> {
        match self {
            Self::Number(number) => Ok(Port::Number(*number)),
            Self::Given(given) => map(given).map(Port::Given),
        }
    }
}

pub fn number(port: Option<&Port<String>>, usual: u16) -> Result<u16> {
    match port {
        Some(Port::Number(number)) => Ok(*number),
        Some(Port::Given(text)) if !text.trim().is_empty() => {
            text.trim().parse().map_err(|_| Error::new("this is no port").with_value(text).with_key("port"))
        }
        _ => Ok(usual),
    }
}
