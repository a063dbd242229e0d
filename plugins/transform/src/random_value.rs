//! Random numbers, texts and UUIDs as fields.

use std::sync::Arc;
use std::time::UNIX_EPOCH;

use samovar_plugin_api::arrow::array::builder::StringViewBuilder;
use samovar_plugin_api::arrow::array::{ArrayRef, Float64Array, Int64Array};
use samovar_plugin_api::kettle::{Element, Wiring};
use samovar_plugin_api::{
    Batch, Category, Error, Example, Field, Format, MAIN, MainInput, Ordered, Output, Plan, Planner, Result, Rows,
    Setting, Step, Type,
};
use samovar_toolkit::values::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use uuid::Builder;

use crate::generate_rows::generate;

const DIGITS: &[u8; 32] = b"0123456789abcdefghijklmnopqrstuv";
/// The tenths of microseconds from the start of a UUID's time to 1970.
const TICKS_BEFORE_1970: u64 = 122_192_928_000_000_000;

/// Adds fields with random values to each row. With no step before it, it gives one row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct RandomValue {
    /// The new fields.
    fields: Vec<RandomField>,
    /// Gives the same values in each run, on any count of threads, for tests. Without it they come from the operating
    /// system, and are fit for secrets.
    #[serde(default)]
    seed: Option<Setting<u64>>,
}

/// A field and what it holds.
#[derive(Serialize, Deserialize, JsonSchema)]
struct RandomField {
    /// The name of the new field.
    name: String,
    /// What it holds.
    value: Random,
}

/// A kind of random value.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Random {
    /// A Number from 0 up to 1.
    Number,
    /// An Integer of 32 bits, which may be negative.
    Integer,
    /// Up to 13 digits and letters from `a` to `v`.
    String,
    /// A UUID of version 4.
    Uuid,
    /// A UUID of version 1, which holds the time and a random address. With a seed the time is random too.
    TimeUuid,
    /// 32 hexadecimal digits, as an HMAC-MD5 under a random key has.
    HmacMd5,
    /// 40 hexadecimal digits, as an HMAC-SHA1 under a random key has.
    HmacSha1,
}

impl Step for RandomValue {
    const TYPE: &'static str = "random-value";
    const CATEGORY: Category = Category::Transform;
    const KETTLE: &'static [&'static str] = &["RandomValue"];
    const MAIN_INPUT: MainInput = MainInput::Optional;

    fn examples() -> Vec<Example> {
        let example = Example::new(
            "A seed gives the same keys in each run.",
            "fields = [{ name = \"key\", value = \"uuid\" }]\nseed = 7",
        );
        vec![
            example.given("tea\nAssam\nSencha").gives(
                "tea|key\nAssam|96781304-aff8-4c65-8b24-433d571cee71\nSencha|d8dc5ef6-de47-4d3c-b790-a82b3ecf531f",
            ),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let codes = [
            ("random number", Random::Number),
            ("random integer", Random::Integer),
            ("random string", Random::String),
            ("random uuid", Random::TimeUuid),
            ("random uuid4", Random::Uuid),
            ("random machmacmd5", Random::HmacMd5),
            ("random machmacsha1", Random::HmacSha1),
        ];
        let fields = step.each("fields/field", |field| {
            let name: String = field.required("name")?;
            let value =
                field.choice("type", &codes)?.ok_or_else(|| Error::new("the field has no type").with_field(&name))?;
            Ok(RandomField { name, value })
        })?;
        Ok(Self { fields, seed: None })
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let seed = self.seed.map(|seed| planner.value("seed", &seed)).transpose()?;
        // Each copy and each field has values of its own, however the rows are cut into batches.
        let mut seeds =
            seed.map(|seed| fastrand::Rng::with_seed(seed ^ (planner.host().copy().0 as u64).reverse_bits()));
        let mut sources: Vec<_> = self.fields.iter().map(|_| seeds.as_mut().map(fastrand::Rng::fork)).collect();
        if planner.inputs()[MAIN].steps.is_empty() {
            let values = self.fields.iter().zip(&mut sources).map(|(listed, source)| {
                let (field, column) = (listed.field(), listed.value.column(1, source)?);
                Ok((field.clone(), Value::at(&column, field.kind, 0)))
            });
            return Ok(generate(1, values.collect::<Result<_>>()?));
        }
        let mut layout = planner.carried();
        let mut drawn = Drawn(self.fields.iter().map(|listed| (layout.make(listed.field()), listed.value)).collect());
        if seed.is_some() {
            return Ok(Plan::ordered(layout, move |_| Ok((drawn, sources))));
        }
        Ok(Plan::row_wise(layout, move |start| {
            drawn.0.retain(|(index, _)| start.wants(*index));
            Ok(move |batch: &Batch, out: &mut Output| drawn.process(&mut sources.clone(), batch, (), out))
        }))
    }
}

impl RandomField {
    fn field(&self) -> Field {
        let (kind, length, precision) = match self.value {
            Random::Number => (Type::Number, 10, 5),
            Random::Integer => (Type::Integer, 10, 0),
            Random::String => (Type::String, 13, 0),
            Random::Uuid | Random::TimeUuid => (Type::String, 36, 0),
            Random::HmacMd5 | Random::HmacSha1 => (Type::String, 100, 0),
        };
        let precision = kind.is_numeric().then_some(precision);
        Field::new(&self.name, kind).with_format(Format { length: Some(length), precision, ..Format::default() })
    }
}

/// `None` is the operating system.
type Source = Option<fastrand::Rng>;

/// The position and the kind of each field.
struct Drawn(Vec<(usize, Random)>);

impl Ordered for Drawn {
    type State = Vec<Source>;
    type Prepared = ();

    fn prepare(&self, _: &Batch) -> Result<()> {
        Ok(())
    }

    fn process(&self, sources: &mut Vec<Source>, batch: &Batch, (): (), out: &mut Output) -> Result<()> {
        let mut rows = Rows::same();
        for ((index, kind), source) in self.0.iter().zip(sources) {
            rows.set(*index, kind.column(batch.len, source)?);
        }
        out.emit(rows);
        Ok(())
    }
}

impl Random {
    fn column(self, len: usize, source: &mut Source) -> Result<ArrayRef> {
        let words = |source| draw(len, source).map(|all| all.into_iter().map(u64::from_le_bytes));
        Ok(match self {
            Self::Number => Arc::new(Float64Array::from_iter_values(
                words(source)?.map(|bits| (bits >> 11) as f64 / (1u64 << 53) as f64),
            )),
            Self::Integer => Arc::new(Int64Array::from_iter_values(words(source)?.map(|bits| (bits as i32).into()))),
            Self::String => texts(words(source)?, |bits, text| {
                let places = (0..=(bits >> 1).checked_ilog2().unwrap_or(0) / 5).rev();
                text.extend(places.map(|place| char::from(DIGITS[(bits >> 1 >> (5 * place)) as usize % 32])));
            }),
            Self::Uuid => texts(draw(len, source)?, |bytes, text| hyphenated(Builder::from_random_bytes(bytes), text)),
            Self::TimeUuid => {
                let now = UNIX_EPOCH.elapsed().ok().filter(|_| source.is_none());
                let now = now.map(|now| TICKS_BEFORE_1970 + (now.as_nanos() / 100) as u64);
                texts(draw(len, source)?.into_iter().zip(0..), |(bytes, row), text| {
                    let bits = u128::from_le_bytes(bytes);
                    // The lowest bit of an address says that no network card has it.
                    let address = [bytes[8] | 1, bytes[9], bytes[10], bytes[11], bytes[12], bytes[13]];
                    let ticks = now.map_or(bits as u64, |now| now + row);
                    hyphenated(Builder::from_gregorian_timestamp(ticks, (bits >> 112) as u16, &address), text);
                })
            }
            Self::HmacMd5 => texts(draw::<16>(len, source)?, |bytes, text| hexadecimal(&bytes, text)),
            Self::HmacSha1 => texts(draw::<24>(len, source)?, |bytes, text| hexadecimal(&bytes[..20], text)),
        })
    }
}

/// `N` is a multiple of 8, so that a seeded source wastes no bytes at the end of a batch.
fn draw<const N: usize>(len: usize, source: &mut Source) -> Result<Vec<[u8; N]>> {
    let mut drawn = vec![[0; N]; len];
    match source {
        Some(seeded) => seeded.fill(drawn.as_flattened_mut()),
        None => getrandom::fill(drawn.as_flattened_mut())
            .map_err(|cause| Error::new(format!("the system gives no random bytes: {cause}")))?,
    }
    Ok(drawn)
}

fn texts<T>(drawn: impl IntoIterator<Item = T>, write: impl Fn(T, &mut String)) -> ArrayRef {
    let drawn = drawn.into_iter();
    let (mut column, mut text) = (StringViewBuilder::with_capacity(drawn.size_hint().0), String::new());
    for value in drawn {
        text.clear();
        write(value, &mut text);
        column.append_value(&text);
    }
    Arc::new(column.finish())
}

fn hyphenated(uuid: Builder, text: &mut String) {
    text.push_str(uuid.into_uuid().hyphenated().encode_lower(&mut [0; 36]));
}

fn hexadecimal(bytes: &[u8], text: &mut String) {
    text.extend(
        bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| char::from(DIGITS[usize::from(digit)])),
    );
}
