use samovar_plugin_api::inference::Inference;
use serde_json::json;

use super::{Subject, guess};

/// The field of a column with these texts, then the answers to its question, then its remark.
fn guessed(name: &str, texts: &str) -> String {
    let subject = Subject { field: [("name".into(), json!(name))].into_iter().collect(), is_declared: false };
    let mut inference = Inference::default();
    guess(vec![subject], &mut inference, |visit| {
        visit(0, &mut texts.split('|').enumerate(), &|row| format!("line {}", row + 1));
        Ok(())
    })
    .unwrap();
    let column = &inference.columns[0];
    let field = column.field.values().skip(1).map(|value| value.as_str().unwrap().to_owned());
    let answers = inference.questions.iter().flat_map(|question| &question.answers);
    let answers = answers.map(|answer| format!("? {}: {}", answer.label, answer.example));
    field.chain(answers).chain(column.remark.iter().map(|remark| format!("# {remark}"))).collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let found = cases.iter().map(|&(texts, expected)| (texts, guessed("a", texts), expected));
    let wrong: Vec<_> = found.filter(|(_, found, expected)| found != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn numbers_get_their_masks() {
    check(&[
        ("1|-20||0", "integer"),
        (" 1| 2|  ", "integer both"),
        ("1|NA|na|3", "integer NA"),
        ("1.50|2.25", "number 0.00########"),
        ("1,5|2", "number 0.########## ,"),
        ("1,234|1,234,567", "integer #,##0"),
        ("0,125|1,234", "number 0.000####### ,"),
        ("1.234,50|7,00", "number #,##0.00######## , ."),
        ("1\u{A0}234,50|12 000,00", "number #,##0.00######## ,  "),
        ("1'234.50|7.00", "number #,##0.00######## '"),
        ("$1,200.00|($3.50)", "number $#,##0.00########;($#,##0.00########)"),
        ("3,50 EUR|-1,00 EUR", "number 0.00########' EUR' ,"),
        ("12.5%|7.0%", "number 0.0#########% # `50%` is read as 0.5"),
        ("12%|7%", "number 0.##########% # `50%` is read as 0.5"),
        ("1.5e-07|2", "number 0.################E0"),
        ("0.30000000000000004", "number 0.00000000000000000"),
        ("12345678901234567.89", "big-number 0.00########"),
    ]);
}

#[test]
fn codes_stay_text() {
    check(&[
        ("00123|456", "# a number would lose the leading zeros"),
        ("+4791234567|+15551234567", "# these may be phone numbers"),
        ("912 345 678|555 123 456", "# these may be phone numbers"),
        ("192.168.100.200|10.100.200.100", "# these may be network addresses"),
        ("12345678901234567890|1", "# such long numbers are most likely ids"),
        ("1e5|2E3|17", "# values such as `1e5` may be codes"),
        ("555-1234|555-9876", ""),
        ("1.2.10|1.3.11", ""),
        ("F|F", ""),
        ("1|2|x|4|y", "# it holds numbers, but for `x` on line 3 and 1 more"),
        ("DE|NA", "# if `NA` means null, set `null-if`"),
    ]);
    assert_eq!(guessed("homePhone", "5551234567"), "# by its name, it holds codes");
    assert_eq!(guessed("hotel", "5551234567"), "integer");
}

#[test]
fn dates_and_booleans_get_their_masks() {
    check(&[
        ("yes|No", "boolean"),
        ("2020-01-02|2021-12-31", "date yyyy-MM-dd"),
        ("01/02/2020|13/02/2020", "date dd/MM/yyyy"),
        ("2/24/2003 0:00|12/1/2003 10:30", "date M/d/yyyy H:mm"),
        ("2020-01-02T03:04:05.678Z|2020-01-02T03:04:05.000+02:00", "date yyyy-MM-dd'T'HH:mm:ss.SSSXXX"),
        ("2020-01-02 03:04:05.5|2020-01-02 03:04:05", "timestamp yyyy-MM-dd HH:mm:ss.SSSS"),
        ("Jan 5, 2020 1:02 PM", "date MMM d, yyyy h:mm a"),
        ("5. März 2020|15. Mai 2020", "date d. MMMM yyyy de"),
        ("10/Oct/2000:13:55:36 -0700", "date dd/MMM/yyyy:HH:mm:ss XX"),
        ("Thu, 02 Jan 2020 03:04:05 GMT", "date EEE, dd MMM yyyy HH:mm:ss z"),
        ("08:30|17:05", "date HH:mm"),
        (
            "2020-01-02|2020-01-03 10:00|2020-01-04",
            "# it holds dates of one spelling, but for `2020-01-03 10:00` on line 2",
        ),
    ]);
}

#[test]
fn what_the_sample_cannot_tell_is_asked() {
    check(&[
        (
            "01/01/2020|01/02/2020",
            "? day first: `01/02/2020` is 1 February 2020 ? month first: `01/02/2020` is 2 January 2020",
        ),
        ("7|1,234", "? thousands: `1,234` is 1234 ? decimal comma: `1,234` is between 1 and 2"),
        ("20200131", "? number: `20200131` is 20200131 ? date: `20200131` is 31 January 2020"),
        ("1/31/99", "? month first: `1/31/99` is 31 January 1999"),
    ]);
}
