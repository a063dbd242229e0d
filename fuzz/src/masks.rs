//! The lines are a mask, a text to read, and the symbols for decimals and groups.

use samovar_plugin_api::{Field, Format, Type};
use samovar_toolkit::values::{Formatter, Parser, Rules, Value};

const SAMPLES: [(Type, [&str; 3]); 5] = [
    (Type::Integer, ["0", "-9223372036854775808", "1234567"]),
    (Type::Number, ["NaN", "-1.5e-300", "1.7e308"]),
    (Type::BigNumber, ["0.00", "-0.0005", "123456789012345678901234567890.5"]),
    (Type::Date, ["0001-01-01", "2024-12-30 12:00:00.001", "9999-12-30"]),
    (Type::Timestamp, ["1582-10-04", "1969-12-31 23:59:59.999999999", "2024-02-29"]),
];

pub fn both_ways(bytes: &[u8]) {
    let input = super::text(bytes);
    let mut lines = input.split('\n');
    let (mask, text) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    let (decimal, grouping) = (lines.next().map(Into::into), lines.next().map(Into::into));
    let is_lenient = lines.next().is_some();
    let format = Format {
        mask: Some(mask.into()),
        decimal,
        grouping,
        lenient_dates: is_lenient,
        lenient_numbers: is_lenient,
        ..Format::default()
    };
    for (kind, samples) in SAMPLES {
        let field = Field::new("f", kind).with_format(format.clone());
        let Ok(formatter) = Formatter::new(&field) else { continue };
        let values = samples.map(|sample| Value::from_plain(sample, kind).expect("the sample is valid"));
        let texts: Vec<String> = values.iter().map(|value| formatter.text(value)).chain([text.to_owned()]).collect();
        for parser in [Rules::Kettle, Rules::TextFile].into_iter().filter_map(|rules| Parser::new(&field, rules).ok()) {
            // Columns are read by kernels of their own.
            let column = parser.column(texts.iter().map(String::as_str), &mut Vec::new());
            for (row, text) in texts.iter().enumerate() {
                let [alone, together] = [parser.value(text).unwrap_or_default(), Value::at(&column, kind, row)];
                assert_eq!(alone.plain(), together.plain(), "{text:?} as a {kind} under {mask:?}");
            }
            formatter.column(&column);
        }
    }
}
