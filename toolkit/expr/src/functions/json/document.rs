//! Reading JSON without building it: a value stays the text that it is written as, so a number keeps its digits.

use std::borrow::Cow;
use std::fmt;

use samovar_plugin_api::{Error, Result};
use serde::Deserializer;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// How deep a path may reach, and arrays and maps may nest. Each level is read once more.
pub const MAX_DEPTH: usize = 64;

/// A value whose syntax has been checked.
#[derive(Clone, Copy)]
pub struct Json<'a>(&'a str);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn name(self) -> &'static str {
        ["null", "boolean", "number", "string", "array", "object"][self as usize]
    }
}

impl<'a> Json<'a> {
    /// `None` for blank text.
    pub fn parse(text: &'a str) -> Result<Option<Self>> {
        if text.trim_ascii().is_empty() {
            return Ok(None);
        }
        serde_json::from_str::<&RawValue>(text).map(|raw| Some(Self(raw.get()))).map_err(|cause| invalid(&cause))
    }

    pub fn written(self) -> &'a str {
        self.0
    }

    pub fn kind(self) -> Kind {
        match self.0.bytes().next() {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Boolean,
            Some(b'n') => Kind::Null,
            _ => Kind::Number,
        }
    }

    /// The content of a string, and any other value as it is written.
    pub fn text(self) -> Result<Cow<'a, str>> {
        match self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(content) if content.contains('\\') => {
                serde_json::from_str(self.0).map(Cow::Owned).map_err(|cause| invalid(&cause))
            }
            content => Ok(content.unwrap_or(self.0).into()),
        }
    }

    /// Visits the items of an array, or the values of an object with their keys. Other values have none.
    pub fn members(self, mut visit: impl FnMut(Option<Self>, Self) -> Result<()>) -> Result<()> {
        if !matches!(self.kind(), Kind::Array | Kind::Object) {
            return Ok(());
        }
        let mut outcome = Ok(());
        let members = Members(|key, value| {
            if outcome.is_ok() {
                outcome = visit(key, value);
            }
        });
        serde_json::Deserializer::from_str(self.0).deserialize_any(members).map_err(|cause| invalid(&cause))?;
        outcome
    }

    pub fn count(self) -> Result<i64> {
        let mut count = 0;
        self.members(|_, _| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }
}

#[cold]
fn invalid(cause: &serde_json::Error) -> Error {
    Error::new(format!("the text is no JSON: {cause}"))
}

struct Members<F>(F);

impl<'a, F: FnMut(Option<Json<'a>>, Json<'a>)> Visitor<'a> for Members<F> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> Result<(), A::Error> {
        while let Some(item) = items.next_element::<&RawValue>()? {
            self.0(None, Json(item.get()));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> Result<(), A::Error> {
        while let Some((key, value)) = entries.next_entry::<&RawValue, &RawValue>()? {
            self.0(Some(Json(key.get())), Json(value.get()));
        }
        Ok(())
    }
}
