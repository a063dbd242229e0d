//! The harness, on steps that keep to the contract and on steps that break it.

use super::outcome::difference;
use super::{StepTest, check_examples, spelling};
use crate::prelude::*;
use crate::{Field, FieldType, Type};

/// Whichever step a test needs.
#[derive(Serialize, Deserialize, JsonSchema)]
struct Toy {
    does: String,
}

fn copy<T: FieldType + ?Sized>(planner: &mut Planner) -> Result<Plan>
where
    for<'a> T::Value<'a>: crate::Cell<T>,
{
    let (from, mut layout) = (planner.input::<T>("a")?, planner.carried());
    let to = layout.output::<T>("b");
    Ok(Plan::each_row(layout, move |row| {
        let value = row.get(&from);
        row.set(&to, value);
        Ok(())
    }))
}

impl Step for Toy {
    const TYPE: &'static str = "toy";
    const CATEGORY: Category = Category::Utility;

    fn examples() -> Vec<Example> {
        vec![Example::new("Counts.", "does = 'count by batch'").given("a\nx\ny").gives("a|n\nx|0\ny|1")]
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let mut layout = planner.carried();
        let number = layout.output::<i64>("n");
        let emitting = |rows: fn(&Batch, &Out<i64>) -> Rows| {
            Ok(Plan::each_batch(layout.clone(), move |batch, out| {
                out.emit(rows(batch, &number));
                Ok(())
            }))
        };
        match self.does.as_str() {
            "String" => copy::<str>(planner),
            "Integer" => copy::<i64>(planner),
            "Number" => copy::<f64>(planner),
            "BigNumber" => copy::<BigNumber>(planner),
            "Boolean" => copy::<bool>(planner),
            "Date" => copy::<Date>(planner),
            "Timestamp" => copy::<Timestamp>(planner),
            "Binary" => copy::<[u8]>(planner),
            "count by batch" => emitting(|batch, n| Rows::same().with_values(n, 0..batch.len as i64)),
            "short column" => emitting(|_, n| Rows::same().with_values(n, [1])),
            "stray row" => emitting(|_, n| Rows::picked(vec![9]).with_values(n, [1])),
            "new rows" => emitting(|_, n| Rows::new(1).with_values(n, [1])),
            _ => {
                let path = planner.path(&"out".into())?;
                Ok(Plan::row_wise(layout, move |start| {
                    StagedFile::create(&*start.host, &path)?.write("later")?;
                    start.host.log(crate::LogLevel::Info, "started");
                    Ok(|_: &Batch, _: &mut Output| Err(Error::new("disk full")))
                }))
            }
        }
    }
}

fn toy(does: &str) -> StepTest {
    StepTest::new::<Toy>(&format!("does = '{does}'"))
}

#[test]
fn every_type_is_read_and_made() {
    let values = [
        "a text that is too long for a view",
        "-42",
        "0.25",
        "123456789012345678901234567890.5",
        "Y",
        "1969/12/31 23:59:59.999",
        "2024/02/29 13:05:00.000000007",
        "bytes",
    ];
    for (kind, value) in Type::ALL.iter().zip(values) {
        let test = toy(kind.name()).given(&format!("id|a: {kind}\n1|\n2|{value}\n3|")).in_batches_of(2);
        test.run().gives(&format!("id|a|b\n1\n2|{value}|{value}\n3"));
    }
}

#[test]
fn only_wider_types_read_others() {
    toy("Number").given("a: Integer\n3").run().gives("a|b\n3|3.0");
    let outcome = toy("Timestamp").given("a: Date yyyy-MM-dd'T'HH\n2024-02-29T13").run();
    outcome.gives("a|b\n2024-02-29T13|2024/02/29 13:00:00.000000000");
    toy("Integer").given("a: Number\n3").run().fails_with("field `a`: its type is Number, and this step needs Integer");
}

#[test]
fn numbers_follow_plain_masks_and_others_are_refused() {
    let spelt = |mask: &str, number: &str| {
        let field = Field::new("a", Type::Number).with_format(Format { mask: Some(mask.into()), ..Format::default() });
        let column = spelling::parse(&field, [number].into_iter())?;
        spelling::spell(&field, &Batch { len: 1, number: 0, columns: vec![Some(column)] }, 0, 0)
    };
    let cases = [
        ("#,##0.00", "-1234567.5", "-1,234,567.50"),
        ("#,##0", "123456", "123,456"),
        ("0.00", "2.675", "2.67"),
        ("#.#", "0.5", "0.5"),
        ("#.00", "0.5", ".50"),
        ("#", "0", "0"),
        ("000", "7", "007"),
    ];
    for (mask, number, text) in cases {
        assert_eq!(spelt(mask, number).unwrap(), text);
    }
    assert!(spelt("0%", "1").is_err() && spelt("0.0E0", "1").is_err() && spelt("0", "one").is_err());
}

#[test]
fn a_mistake_in_the_test_is_named() {
    StepTest::new::<Toy>("dose = 'x'").given("a").run().fails_with("did you mean `does`?");
    toy("String").run().fails_with("no rows are given to the input `from`");
    toy("String").given_to("other", "a").run().fails_with("no input `other`");
    toy("String").given("a: Strng").run().fails_with("did you mean `String`?");
    toy("String").given("a\n1|2").run().fails_with("more values than there are fields");
}

#[test]
fn rows_that_are_unlike_the_plan_fail() {
    toy("short column").given("a\nx\ny").run().fails_with("field `n`: the step gives no column");
    toy("stray row").given("a\nx").run().fails_with("not in its batch");
    toy("new rows").given("a\nx").run().fails_with("field `a`: it is carried");
}

#[test]
fn a_failure_leaves_files_as_they_were() {
    let outcome = toy("write").given("a\nx").given_file("out", "earlier").run();
    assert_eq!(outcome.fails_with("disk full").logs("started").file("out").unwrap(), b"earlier");
    toy("write").given("a").given_file("out", "earlier").run().writes("out", "later");
}

#[test]
#[should_panic(expected = "when each row is a batch: the rows differ from line 3")]
fn an_example_that_depends_on_its_batches_fails() {
    check_examples::<Toy>();
}

#[test]
#[should_panic(expected = "expected the rejects")]
fn a_reject_that_does_not_come_fails() {
    toy("String").given("a\nx").run().rejects(&[(1, "")]);
}

#[test]
fn a_difference_shows_the_lines_and_what_cannot_be_seen() {
    assert_eq!(difference("a\n", "a\n"), None);
    let shown = "from line 2 (- expected, + actual):\n  a\n- b\n+ \"b\\r\"\n  c (with no line end)\n";
    assert_eq!(difference("a\nb\nc", "a\nb\r\nc").unwrap(), shown);
}
