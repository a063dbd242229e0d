//! The step `http`: one request for each row.

mod client;
pub mod download;
mod kettle;
mod request;
mod work;

use samovar_plugin_api::prelude::*;

use self::client::Access;
use self::request::Requests;
use self::work::{Answers, Calling};
use crate::given::Given;

/// How many requests that change nothing are under way at once, unless the step says otherwise.
const USUAL_PARALLEL: usize = 8;
const MAX_PARALLEL: usize = 256;

/// Sends an HTTP request for each row, and adds the answer to the row. The rows keep their order.
///
/// A row is rejected if no answer comes, or if its status is not 2xx and there is no `status-field` to tell of that. A
/// preview and a dry run send only GET, HEAD and OPTIONS. What was sent is not taken back when the run fails.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Http {
    /// The address.
    url: Given,
    /// Such as `POST`. By default it is `GET`.
    #[serde(default)]
    method: Option<Given>,
    /// Added to the address, as in `?name=value`.
    #[serde(default)]
    query: Vec<Pair>,
    /// Added to the address's path, as in `;name=value`.
    #[serde(default)]
    matrix: Vec<Pair>,
    /// The headers of the request. One whose value is null is not sent.
    #[serde(default)]
    headers: Vec<Pair>,
    /// What to send: a text, or a field of any type.
    #[serde(default)]
    body: Option<Given>,
    /// A file to send, in place of `body`.
    #[serde(default)]
    body_file: Option<Given>,
    /// The values of a form to send, in place of `body`.
    #[serde(default)]
    form: Vec<Pair>,
    /// The type of what is sent, unless `headers` has one.
    #[serde(default)]
    content_type: Option<Template>,
    /// The encoding of what is sent, and of an answer that names none. By default it is UTF-8.
    #[serde(default)]
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    #[serde(flatten)]
    access: Access,
    /// How many requests may be under way at once. By default 8 for GET, HEAD and OPTIONS, and otherwise 1.
    #[serde(default)]
    parallel: Option<Setting<usize>>,
    /// The name of a new field with the body of the answer.
    #[serde(default)]
    into: Option<Template>,
    /// The name of a new field with its status, such as 200.
    #[serde(default)]
    status_field: Option<Template>,
    /// The name of a new field with the milliseconds that it took.
    #[serde(default)]
    time_field: Option<Template>,
    /// The name of a new field with its headers, as a JSON object.
    #[serde(default)]
    headers_field: Option<Template>,
}

/// A name and its value.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Pair {
    /// The name that is sent.
    name: Template,
    /// The field that holds the value. With no `value` either, the field of that name.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    field: Option<Template>,
    /// The value, if it is not a field's.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    value: Option<Template>,
}

impl Step for Http {
    const TYPE: &'static str = "http";
    const CATEGORY: Category = Category::Lookup;
    const KETTLE: &'static [&'static str] = &["Rest", "HTTP", "HTTPPOST"];
    const HARMLESS: Harmless = kettle::HARMLESS;

    fn examples() -> Vec<Example> {
        let config = r#"
            url = "https://example.com/prices"
            query = [{ name = "sku", field = "article" }]
            headers = [{ name = "Accept", value = "application/json" }]
            into = "price"
            status-field = "status"
        "#;
        let example = Example::new("Asks for the price of each article. None comes here, so nothing is sent.", config);
        vec![example.given("article").gives("article|price|status")]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        kettle::read(step)
    }

    fn review(&self, step: &Element) -> Review {
        kettle::review(self, step)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let (requests, client) = Error::both(Requests::plan(&self, planner), self.access.settle(&**planner.host()))?;
        let is_safe = requests.change_nothing();
        let parallel = match self.parallel.as_ref().map(|count| planner.value("parallel", count)).transpose()? {
            Some(count @ 1..=MAX_PARALLEL) => count,
            Some(_) => return Err(Error::new(format!("`parallel` is from 1 to {MAX_PARALLEL}")).with_key("parallel")),
            None if is_safe => USUAL_PARALLEL,
            None => 1,
        };
        let mut layout = planner.carried();
        let name = |option: &Option<Template>| option.as_ref().map(|name| planner.text(name)).transpose();
        let answers = Answers {
            body: name(&self.into)?.map(|name| layout.output(&name)),
            status: name(&self.status_field)?.map(|name| layout.output(&name)),
            time: name(&self.time_field)?.map(|name| layout.output(&name)),
            headers: name(&self.headers_field)?.map(|name| layout.output(&name)),
        };
        let plan = Plan::ordered(layout.clone(), move |start| {
            let client = client.connect(&start.host, is_safe, requests.has_headers())?;
            Ok((Calling { requests, client, parallel, answers, layout, takes_rejects: start.is_taken(1) }, ()))
        });
        Ok(if is_safe { plan.calling_out() } else { plan.with_side_effects() })
    }
}
