//! Sends the requests of a batch, some at a time, and puts the answers in their rows.

use std::cell::Cell;
use std::time::Instant;

use futures_util::{StreamExt, stream};
use reqwest::Response;
use reqwest::header::{CONTENT_TYPE, HeaderMap};
use samovar_plugin_api::prelude::*;
use samovar_toolkit::encoding::Encoding;
use serde_json::{Map, Value};

use super::client::{Client, require_success, shown};
use super::request::Requests;
use crate::given::At;

const MAX_BODY: usize = 256 << 20;

/// The fields that the step adds.
pub struct Answers {
    pub body: Option<Out<str>>,
    pub status: Option<Out<i64>>,
    pub time: Option<Out<i64>>,
    pub headers: Option<Out<str>>,
}

pub struct Calling {
    pub requests: Requests,
    pub client: Client,
    pub parallel: usize,
    pub answers: Answers,
    pub layout: Layout,
    /// Without a hop for them, the first rejected row fails the run, and no later one is sent.
    pub takes_rejects: bool,
}

struct Answer {
    body: String,
    status: u16,
    millis: i64,
    headers: Option<String>,
}

impl Calling {
    async fn call(&self, at: At<'_>) -> Result<Answer> {
        let (request, began) = (self.requests.of_row(at)?, Instant::now());
        let mut answer = self.client.send(request).await?;
        if self.answers.status.is_none() {
            let help = "to go on with such rows, give the step a field for the status, or a hop for its errors";
            require_success(&answer).map_err(|error| error.with_help(help))?;
        }
        let body = if self.answers.body.is_some() { self.body(&mut answer).await? } else { String::new() };
        let headers = self.answers.headers.map(|_| as_json(answer.headers()));
        Ok(Answer { body, status: answer.status().as_u16(), millis: began.elapsed().as_millis() as i64, headers })
    }

    async fn body(&self, answer: &mut Response) -> Result<String> {
        let (mut bytes, url) = (Vec::new(), answer.url().clone());
        while let Some(piece) = answer.chunk().await.map_err(|cause| self.client.fault(&url, cause))? {
            bytes.extend_from_slice(&piece);
            if bytes.len() > MAX_BODY {
                return Err(Error::new(format!("the answer of {} is larger than {} MiB", shown(&url), MAX_BODY >> 20)));
            }
        }
        let kind = answer.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default();
        let named = kind
            .to_ascii_lowercase()
            .split(';')
            .find_map(|part| Encoding::named(part.trim().strip_prefix("charset=")?.trim_matches('"')).ok());
        let encoding = named.as_ref().unwrap_or(&self.requests.encoding);
        let text = encoding.decode(&bytes).map_err(|_| {
            let error = Error::new(format!("the answer of {} is not valid {}", shown(&url), encoding.name()));
            error.with_help("if the server names no encoding, set the step's")
        })?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }
}

/// A header that comes more than once is a list. Names are spelt as is usual, such as `Content-Type`.
fn as_json(headers: &HeaderMap) -> String {
    let capital = |word: &str| word.get(..1).map(|first| first.to_ascii_uppercase() + &word[1..]).unwrap_or_default();
    let entries = headers.keys().map(|name| {
        let values = headers.get_all(name).iter().map(|value| Value::from(String::from_utf8_lossy(value.as_bytes())));
        let value = <[Value; 1]>::try_from(values.collect::<Vec<_>>()).map_or_else(Value::Array, |[one]| one);
        (name.as_str().split('-').map(capital).collect::<Vec<_>>().join("-"), value)
    });
    Value::Object(entries.collect::<Map<_, _>>()).to_string()
}

impl Ordered for Calling {
    type State = ();
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, (): &mut (), batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let has_failed = Cell::new(false);
        let calls = stream::iter((0..batch.len).take_while(|_| !has_failed.get())).map(async |row| {
            let answer = self.call((batch, row)).await;
            has_failed.set(has_failed.get() || answer.is_err() && !self.takes_rejects);
            (row, answer)
        });
        // A slow answer holds up none of the requests after it.
        let mut answers =
            self.client.waiter.wait(async { Ok(calls.buffer_unordered(self.parallel).collect::<Vec<_>>().await) })?;
        answers.sort_by_key(|(row, _)| *row);
        let mut answers = answers.into_iter();
        batch.map_rows(&self.layout, out, |row| {
            let Some((_, answer)) = answers.next() else {
                row.skip();
                return Ok(());
            };
            let (answer, Answers { body, status, time, headers }) = (answer?, &self.answers);
            body.iter().for_each(|field| row.set(field, Some(answer.body.as_str()).filter(|body| !body.is_empty())));
            status.iter().for_each(|field| row.set(field, i64::from(answer.status)));
            time.iter().for_each(|field| row.set(field, answer.millis));
            headers.iter().for_each(|field| row.set(field, answer.headers.as_deref()));
            Ok(())
        });
        Ok(())
    }
}
