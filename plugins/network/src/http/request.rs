//! Makes the request of a row.

use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode, utf8_percent_encode};
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request, Url};
use samovar_plugin_api::Host;
use samovar_plugin_api::prelude::*;
use samovar_toolkit::encoding::Encoding;

use super::{Http, Pair};
use crate::given::{At, Given, Reading, filled_if_any};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

type Pairs = Vec<(String, Reading)>;

pub struct Requests {
    url: Reading,
    method: Reading,
    query: Pairs,
    matrix: Pairs,
    headers: Pairs,
    body: Body,
    content_type: Option<String>,
    pub encoding: Encoding,
    host: Arc<dyn Host>,
}

enum Body {
    None,
    Value(Reading),
    File(Reading),
    Form(Pairs),
}

impl Requests {
    pub fn plan(http: &Http, planner: &mut Planner) -> Result<Self> {
        let host = planner.host().clone();
        let body = match (&http.body, &http.body_file, &http.form[..]) {
            (None, None, []) => Body::None,
            (Some(value), None, []) => Body::Value(value.plan(planner)?),
            (None, Some(file), []) => Body::File(file.plan(planner)?),
            (None, None, form) => Body::Form(pairs(planner, "form", form)?),
            _ => return Err(Error::new("give only one of `body`, `body-file` and `form`").with_key("body")),
        };
        let of_form = matches!(body, Body::Form(_)).then(|| "application/x-www-form-urlencoded".to_owned());
        let requests = Self {
            url: http.url.plan(planner).map_err(|error| error.with_key("url"))?,
            method: Given::plan_if_any(&http.method, planner)?.unwrap_or_else(|| Reading::Fixed("GET".into())),
            query: pairs(planner, "query", &http.query)?,
            matrix: pairs(planner, "matrix", &http.matrix)?,
            headers: pairs(planner, "headers", &http.headers)?,
            body,
            content_type: filled_if_any(&*host, &http.content_type)?.or(of_form),
            encoding: Encoding::named_or_utf8(filled_if_any(&*host, &http.encoding)?.as_deref())?,
            host,
        };
        if let Reading::Fixed(text) = &requests.url {
            address(text).map_err(|error| error.with_key("url"))?;
        }
        if let Reading::Fixed(text) = &requests.method {
            method(text).map_err(|error| error.with_key("method"))?;
        }
        Ok(requests)
    }

    pub fn change_nothing(&self) -> bool {
        matches!(&self.method, Reading::Fixed(text) if method(text).is_ok_and(|method| method.is_safe()))
    }

    pub fn has_headers(&self) -> bool {
        !self.headers.is_empty()
    }

    pub fn of_row(&self, at: At) -> Result<Request> {
        let mut url = address(&self.url.text(at)?)?;
        let in_utf8 = |text: String| Ok(text.into_bytes());
        if !self.matrix.is_empty() {
            url.set_path(&format!("{};{}", url.path(), joined(&self.matrix, at, ";", in_utf8)?));
        }
        if !self.query.is_empty() {
            let before = url.query().filter(|query| !query.is_empty()).map(|query| format!("{query}&"));
            url.set_query(Some(&[before.unwrap_or_default(), joined(&self.query, at, "&", in_utf8)?].concat()));
        }
        let mut request = Request::new(method(&self.method.text(at)?)?, url);
        for (name, value) in &self.headers {
            add_header(request.headers_mut(), name, &value.text(at)?)?;
        }
        if matches!(*request.method(), Method::GET | Method::HEAD) && matches!(self.method, Reading::Field(_)) {
            return Ok(request);
        }
        if let Some(kind) = self.content_type.as_ref().filter(|_| !request.headers().contains_key(CONTENT_TYPE)) {
            add_header(request.headers_mut(), CONTENT_TYPE.as_str(), kind)?;
        }
        *request.body_mut() = self.body(at)?.map(Into::into);
        Ok(request)
    }

    fn body(&self, at: At) -> Result<Option<Vec<u8>>> {
        let encode = |text: String| {
            let mut bytes = Vec::new();
            self.encoding.encode(&text, &mut bytes).map_err(|fault| fault.error(&self.encoding))?;
            Ok(bytes)
        };
        Ok(Some(match &self.body {
            Body::None => return Ok(None),
            Body::Value(value) => value.bytes(at, encode)?,
            Body::Form(form) => joined(form, at, "&", encode)?.into_bytes(),
            Body::File(path) => {
                let path = self.host.path(&path.text(at)?)?;
                std::fs::read(self.host.readable(&path)).map_err(|cause| Error::io("read", &path, &cause))?
            }
        }))
    }
}

fn pairs(planner: &mut Planner, key: &str, pairs: &[Pair]) -> Result<Pairs> {
    planner.each(pairs.iter().enumerate(), |planner, (index, Pair { name, field, value })| {
        let given = match (field, value) {
            (None, Some(value)) => Given::Text(value.clone()),
            (field, _) => Given::Field { field: field.as_ref().unwrap_or(name).clone() },
        };
        Ok((planner.text(name)?, given.plan(planner).map_err(|error| error.with_key(format!("{key}[{index}]")))?))
    })
}

fn joined(pairs: &Pairs, at: At, between: &str, encode: impl Fn(String) -> Result<Vec<u8>>) -> Result<String> {
    let pair = |(name, value): &(String, Reading)| {
        let value = value.bytes(at, &encode)?;
        Ok(format!("{}={}", utf8_percent_encode(name, RESERVED), percent_encode(&value, RESERVED)))
    };
    Ok(pairs.iter().map(pair).collect::<Result<Vec<_>>>()?.join(between))
}

/// An address may hold a key or a password, so the error shows only how it starts.
pub fn address(text: &str) -> Result<Url> {
    let start = || text.split(['?', '@']).next().filter(|_| !text.contains('@')).unwrap_or_default();
    match Url::parse(text.trim()) {
        _ if start().contains("${") => Err(Error::new("a variable in the address has no value").with_value(start())),
        Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
        Ok(_) => Err(Error::new("the address must start with http:// or https://").with_value(start())),
        Err(cause) => Err(Error::new(format!("the address is not valid: {cause}")).with_value(start())),
    }
}

fn method(text: &str) -> Result<Method> {
    text.trim().to_ascii_uppercase().parse().map_err(|_| Error::new("this is no HTTP method").with_value(text))
}

/// The value may be a key, so no error shows it.
pub fn add_header(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    let known =
        name.trim().parse::<HeaderName>().map_err(|_| Error::new("no header can have this name").with_value(name));
    let valid = HeaderValue::from_bytes(value.as_bytes())
        .map_err(|_| Error::new(format!("the value of the header `{name}` has a line break or a control character")));
    if !value.is_empty() {
        headers.append(known?, valid?);
    }
    Ok(())
}
