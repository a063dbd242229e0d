//! Reads Kettle's REST client, HTTP client and HTTP post.

use samovar_plugin_api::kettle::unsupported;
use samovar_plugin_api::prelude::*;

use super::client::Access;
use super::{Http, Pair};
use crate::given::Given;

pub const HARMLESS: Harmless = &[
    ("preemptive", "a password is always sent with the first request"),
    ("closeIdleConnectionsTime", "it only tunes how long connections are kept"),
    ("trustStorePassword", "it opens a trust store, and a step that names one is refused"),
];

const MEDIA_TYPES: [(&str, &str); 9] = [
    ("TEXT PLAIN", "text/plain"),
    ("XML", "application/xml"),
    ("JSON", "application/json"),
    ("OCTET STREAM", "application/octet-stream"),
    ("XHTML", "application/xhtml+xml"),
    ("FORM URLENCODED", "application/x-www-form-urlencoded"),
    ("ATOM XML", "application/atom+xml"),
    ("SVG XML", "application/svg+xml"),
    ("TEXT XML", "text/xml"),
];

pub fn read(step: &Element) -> Result<Http> {
    step.pass_over("url urlField");
    let shared = Http {
        url: match step.flag("urlInField") {
            true => Given::required_field(step, "urlField")?,
            false => Given::Text(step.required("url")?),
        },
        encoding: step.optional("encoding"),
        access: Access {
            timeout_ms: time(step, "socketTimeout").unwrap_or_else(Access::usual_timeout),
            connect_timeout_ms: time(step, "connectionTimeout").unwrap_or_else(Access::usual_connect_timeout),
            ..Access::from_kettle(step, ["httpLogin", "httpPassword", "proxyHost", "proxyPort"])
        },
        into: step.optional("result/name"),
        status_field: step.optional("result/code"),
        time_field: step.optional("result/response_time"),
        headers_field: step.optional("result/response_header"),
        ..Http::default()
    };
    match step.text("type").unwrap_or_default().to_ascii_uppercase().as_str() {
        "REST" => rest(step, shared),
        "HTTPPOST" => post(step, shared),
        _ => Ok(Http {
            query: step.each("lookup/arg", parameter)?,
            headers: step.each("lookup/header", parameter)?,
            ..shared
        }),
    }
}

/// Kettle waits without end where the number is not above 0. Here the usual limit holds then.
fn time(step: &Element, tag: &str) -> Option<Setting<u64>> {
    step.setting(tag).filter(|_| !matches!(step.number::<i64>(tag), Ok(Some(..=0))))
}

fn parameter(pair: &Element) -> Result<Pair> {
    Ok(Pair { name: pair.required("parameter")?, field: Some(pair.required("name")?), value: None })
}

fn rest(step: &Element, shared: Http) -> Result<Http> {
    if step.text("trustStoreFile").is_some() {
        let help = "export its certificates as PEM, name that file in SSL_CERT_FILE, and clear the setting";
        return Err(unsupported("trustStoreFile").with_help(help));
    }
    let pair = |to: &Element| Ok(Pair { name: to.required("name")?, field: Some(to.required("field")?), value: None });
    let method = step.text("method").unwrap_or("GET");
    let (is_dynamic, sends) = (step.flag("dynamicMethod"), !matches!(method, "GET" | "HEAD" | "OPTIONS"));
    let body = Given::field_at(step, "bodyField").filter(|_| sends || is_dynamic);
    let media_type = step.choice("applicationType", &MEDIA_TYPES)?.unwrap_or("text/plain");
    step.pass_over("methodFieldName");
    Ok(Http {
        method: match is_dynamic {
            true => Some(Given::required_field(step, "methodFieldName")?),
            false => (method != "GET").then(|| Given::Text(method.into())),
        },
        query: step.each("parameters/parameter", pair)?,
        matrix: step.each("matrixParameters/matrixParameter", pair)?,
        headers: step.each("headers/header", pair)?,
        content_type: (sends || is_dynamic).then(|| media_type.into()),
        body,
        ..shared
    })
}

fn post(step: &Element, shared: Http) -> Result<Http> {
    let pairs = |are_headers: bool| {
        step.all("lookup/arg").filter(|pair| pair.flag("header") == are_headers).map(parameter).collect::<Result<_>>()
    };
    let (entity, is_file, form) = (Given::field_at(step, "requestEntity"), step.flag("postafile"), pairs(false)?);
    let charset = step.text("encoding").map(|name| format!("; charset={name}")).unwrap_or_default();
    Ok(Http {
        method: Some(Given::Text("POST".into())),
        query: step.each("lookup/query", parameter)?,
        headers: pairs(true)?,
        form: if entity.is_some() { Vec::new() } else { form },
        body_file: entity.clone().filter(|_| is_file),
        body: entity.filter(|_| !is_file),
        content_type: Some(format!("text/xml{charset}").into()),
        ..shared
    })
}

pub fn review(http: &Http, step: &Element) -> Review {
    let is = |id: &str| step.text("type").is_some_and(|own| own.eq_ignore_ascii_case(id));
    Review::of([
        (
            http.status_field.is_none(),
            "an answer whose status is not 2xx rejects the row, as no field takes the status",
        ),
        (
            is("Rest") && http.method.is_none() && !http.query.is_empty(),
            "the parameters are sent with GET, where Kettle 8.1 drops them",
        ),
        (
            is("HTTPPOST") && !http.query.is_empty(),
            "the query parameters go in the address, where Kettle 8.1 sends them as the body",
        ),
    ])
}
