//! Date masks by example, and the kernels against the general path.

use proptest::prelude::*;

use super::*;
use crate::seeded;

#[rustfmt::skip]
const MASKS: [&str; 8] = [
    "yyyy-MM-dd", "yyyyMMdd", "MM/dd/yyyy HH:mm", "M/d/yyyy H:mm:ss", "HH:mm dd.MM.yyyy", "yyyy/MM/dd HH:mm:ss.SSS",
    "yyyy-MM-dd'T'HH:mm:ss.SSSSSSSSS'Z'", "yyyy年MM月dd日 ss.SSSSS",
];

fn mask_in(zone: &str, text: &str) -> DateMask {
    DateMask::for_type(Type::Timestamp, text, &Format { time_zone: Some(zone.into()), ..Format::default() }).unwrap()
}

fn any_mask() -> impl Strategy<Value = DateMask> {
    static ALL: std::sync::LazyLock<Vec<DateMask>> = std::sync::LazyLock::new(|| {
        ["UTC", "Europe/Berlin"].iter().flat_map(|zone| MASKS.map(|text| mask_in(zone, text))).collect()
    });
    let leniency = prop::sample::select(&[Leniency::None, Leniency::Times, Leniency::All][..]);
    let tail = prop::sample::select(&[Tail::Anything, Tail::Spaces][..]);
    (prop::sample::select(&ALL[..]), leniency, tail).prop_map(|(mask, leniency, tail)| DateMask {
        leniency,
        tail,
        ..mask
    })
}

fn without_kernels(mask: &DateMask) -> DateMask {
    DateMask { template: None, separated: None, ..mask.clone() }
}

fn written(mask: &DateMask, nanos: i128) -> String {
    let mut out = Vec::new();
    mask.format_timestamp(nanos, &mut out);
    String::from_utf8(out).unwrap()
}

/// From before the year 1 to past 9999, and around the night in which Berlin's clocks skipped an hour.
fn any_instant() -> impl Strategy<Value = i128> {
    let millis = prop_oneof![-70_000_000_000_000..260_000_000_000_000_i64, 1_616_880_000_000..1_616_900_000_000_i64];
    (millis, 0..1_000_000_u32).prop_map(join_nanos)
}

proptest! {
    #![proptest_config(seeded(6000))]

    #[test]
    fn kernels_agree_with_the_general_path(
        mask in any_mask(),
        nanos in any_instant(),
        (at, dropped, added) in (0..32_usize, 0..2_usize, "[0-39 :-]?"),
    ) {
        let general = without_kernels(&mask);
        let text = written(&mask, nanos);
        prop_assert_eq!(&text, &written(&general, nanos));

        let edited: String = text.chars().take(at).chain(added.chars()).chain(text.chars().skip(at + dropped)).collect();
        let buffer = format!("{edited}{text}{text}");
        let cell = Cell::within(buffer.as_bytes(), 0..edited.len());
        prop_assert_eq!(mask.parse_date(cell), general.parse_date(&*edited), "{}", edited);
        prop_assert_eq!(mask.parse_timestamp(cell), general.parse_timestamp(&*edited), "{}", edited);
    }
}

/// Reads `text` under `mask` in UTC, and writes it in ISO's form.
fn reread(mask: &DateMask, text: &str) -> Result<String, Fault> {
    mask.parse_timestamp(text).map(|nanos| written(&mask_in("UTC", "yyyy-MM-dd HH:mm:ss.SSS"), nanos))
}

#[test]
fn every_letter_is_written() {
    let mask =
        mask_in("Asia/Kolkata", "G yy YYYY MMM MMMM d D E EEEE u w W F a H k K h m s S SSSSSS z Z X XXX 'o''clock'");
    let expected =
        "AD 19 2020 Dec December 30 364 Mon Monday 1 1 5 5 AM 0 24 0 12 4 7 5 005006 IST +0530 +05 +05:30 o'clock";
    assert_eq!(written(&mask, 1_577_644_447_005_006_007), expected);
}

#[test]
fn texts_are_read_as_java_reads_them() {
    let cases = [
        ("yyyy-MM-dd", "9999-12-31 and more", Ok("9999-12-31 00:00:00.000")),
        ("yyyy-MM-dd", "2021-02-29", Err(Fault::NoSuchDate)),
        ("yyyy-MM-dd HH:mm", "2021-02-28", Err(Fault::Mismatch)),
        ("h:mm a", "12:05 am", Ok("1970-01-01 00:05:00.000")),
        ("EEE d MMM yyyy Z", "friday 5 MARCH 2021 GMT+02:00", Ok("2021-03-04 22:00:00.000")),
        ("EEE d MMM yyyy", "Mon 5 Mar 2021", Err(Fault::NoSuchDate)),
        ("YYYY-ww-u", "2020-01-1", Ok("2019-12-30 00:00:00.000")),
        ("yyyyDDD", "2020366", Ok("2020-12-31 00:00:00.000")),
        ("dd/MM/yyyy", "2020-05-06 07:08:09.5", Ok("2020-05-06 07:08:09.500")),
    ];
    for (mask, text, expected) in cases {
        assert_eq!(reread(&mask_in("UTC", mask), text), expected.map(str::to_owned), "{text}");
    }
}

#[test]
fn leniency_carries_times_or_everything() {
    let read = |leniency, text| reread(&mask_in("UTC", "d.M.yyyy H").with_leniency(leniency), text);
    assert_eq!(read(Leniency::Times, "28.2.2021 25").unwrap(), "2021-03-01 01:00:00.000");
    assert_eq!(read(Leniency::Times, "30.2.2021 0"), Err(Fault::NoSuchDate));
    assert_eq!(read(Leniency::All, "30.14.2020 0").unwrap(), "2021-03-02 00:00:00.000");
}

#[test]
fn a_skipped_time_is_refused_and_a_repeated_one_is_the_later() {
    let mask = mask_in("Europe/Berlin", "yyyy-MM-dd HH:mm");
    assert_eq!(reread(&mask, "2021-03-28 02:30"), Err(Fault::SkippedTime));
    assert_eq!(reread(&mask, "2021-10-31 02:30").unwrap(), "2021-10-31 01:30:00.000");
}

#[test]
fn an_unknown_language_matters_only_to_names() {
    let format = Format { locale: Some("fi_FI".into()), ..Format::default() };
    assert!(DateMask::new("d.M.yyyy", &format).is_ok());
    assert_eq!(DateMask::new("d MMM", &format).unwrap_err().value.as_deref(), Some("fi_FI"));
}

#[test]
fn a_short_year_is_the_fault_only_of_a_text_that_is_otherwise_a_date() {
    let mask = mask_in("UTC", "yyyy-MM-dd").with_rules(Rules::TextFile, &Format::default());
    let faults = ["31/01/2024", "31-01-2024", "24-01-31", "00-02-29"].map(|text| mask.parse_date(text).unwrap_err());
    assert_eq!(faults, [Fault::Mismatch, Fault::NoSuchDate, Fault::ShortYear, Fault::ShortYear]);
}

#[test]
fn a_day_of_the_year_must_lie_in_the_month() {
    let mask = DateMask::new("yyyy-MM-DD", &Format::default()).unwrap();
    assert_eq!(["2020-06-15", "2020-02-32"].map(|text| mask.parse_date(text).err()), [Some(Fault::NoSuchDate), None]);
}

#[test]
fn columns_of_days_agree_with_the_general_path() {
    use samovar_plugin_api::arrow::array::cast::AsArray;

    let days = (-719_162..2_932_897).step_by(97).chain(10_000..12_000).chain([2_932_896]);
    let instants: Vec<i64> = days.map(|day| day * calendar::MILLIS_PER_DAY + 30_000_000).collect();
    for (zone, text) in
        [("UTC", "yyyy-MM-dd"), ("Etc/GMT-3", "MM/dd/yyyy"), ("UTC", "ddMMyyyy"), ("UTC", "dd. MM. yyyy")]
    {
        let mask = mask_in(zone, text);
        let (general, read) = (without_kernels(&mask), mask.short_dates().unwrap());
        let column = mask.date_column(&instants).unwrap().finish();
        for (row, (text, millis)) in column.as_string_view().iter().flatten().zip(&instants).enumerate() {
            assert_eq!(text, written(&general, calendar::nanos_of(*millis)));
            let mut edited = text.as_bytes().to_vec();
            edited[row % text.len()] = b"0139:/ -"[row / 12 % 8];
            for bytes in [text.as_bytes(), &edited, &edited[1..], &[text.as_bytes(), b"1"].concat()] {
                match read(DayTemplate::words(bytes.into())) {
                    (millis, true) => assert_eq!(Ok(millis), general.parse_date(bytes), "{text}"),
                    _ => assert!(bytes != text.as_bytes() || text.contains("29"), "{text}"),
                }
            }
        }
        assert!(mask.date_column(&[0, i64::MIN]).is_none() && mask.date_column(&[1 << 48]).is_none());
    }
}
