use std::path::PathBuf;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use samovar_reading::Listed;
use samovar_toolkit::encoding::Encoding;

use crate::document::{Cutting, Held, Limits};
use crate::xpath::{Evaluator, Expr, Matching, Variables, held, parse};

fn path(source: &str) -> Expr {
    parse(source, Variables::Named(&[])).unwrap()
}

#[test]
fn only_what_the_paths_look_into_is_held() {
    let named = |depth, name: &str| Held { depth, name: Some(name.into()) };
    for (rows, field, expected) in [
        ("/a/b/c", "d/@e", named(Some(3), "c")),
        ("/a[@x]/b/c[d > 1]", "concat(../@x, /a/@y, ancestor::b/@z, name(..))", named(Some(3), "c")),
        ("/a/b/c", "../d", named(Some(2), "b")),
        ("/a/b/c[2]", ".", named(Some(2), "b")),
        ("/a/b/c", "preceding-sibling::c", named(Some(2), "b")),
        ("//c", "../@x", named(None, "c")),
        ("//b/c", "../d", named(None, "b")),
        ("/*/*", "d", Held { depth: Some(2), name: None }),
        ("//c", "../d", Held::WHOLE),
        ("/a/b", "/a/c", Held::WHOLE),
        ("/a/b", "following::b", Held::WHOLE),
    ] {
        assert_eq!(held(&path(rows), [&path(field)]), expected, "{rows} {field}");
    }
}

/// The texts that `field` finds from each row.
fn read(file: PathBuf, (rows, field): (&Expr, &Expr), held: Held) -> Vec<Vec<String>> {
    let cutting = Cutting {
        held,
        limits: Limits::default(),
        encoding: Encoding::UTF_8,
        encoding_check: <_>::default(),
        part_bytes: 1,
    };
    let (matching, mut found) = (Matching::default(), Vec::new());
    for mut part in cutting.parts(&Listed::from(file)).map(Result::unwrap) {
        part.read(|document, _| {
            let mut evaluator = Evaluator::new(&matching);
            for row in evaluator.at(rows, document.root().into()).items() {
                found.push(evaluator.at(field, *row).texts().map(String::from).collect());
            }
        });
        assert!(part.fault.is_none(), "{:?}", part.fault);
    }
    found
}

#[test]
fn the_declared_encoding_counts_unless_the_bytes_belie_it() {
    let folder = tempfile::tempdir().unwrap();
    for (declared, saved) in [("Shift_JIS", "Shift_JIS"), ("GBK", "GBK"), ("Big5", "Big5"), ("utf-16", "UTF-8")] {
        let (file, mut bytes) = (folder.path().join(declared), Vec::new());
        let text = format!("<?xml version='1.0' encoding='{declared}'?><a>茶</a>");
        Encoding::named(saved).unwrap().encode(&text, &mut bytes).unwrap();
        std::fs::write(&file, bytes).unwrap();
        assert_eq!(read(file, (&path("/a"), &path(".")), Held::WHOLE), [["茶"]], "{declared}");
    }
}

fn elements() -> impl Strategy<Value = String> {
    let leaves = select(&["1", "2", "&e;", "<a/>", "<b x='>'/>", "<!--<a>-->", "<![CDATA[</a>]]>", "<?p <b>?>"][..]);
    leaves.prop_map(String::from).prop_recursive(5, 60, 4, |inner| {
        ("a|b|p:b", "( x=\"[12]\")?", prop::collection::vec(inner, 0..5))
            .prop_map(|(name, attribute, inner)| format!("<{name}{attribute}>{}</{name} >", inner.concat()))
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_file_that_is_cut_at_every_chance_gives_the_same_rows(
        content in prop::collection::vec(elements(), 1..5),
        rows in r"(/a|/\*)?(//?(a|b|\*)(\[(1|last\(\)|@x|b|\.\./@x|\.\./b)\])?){1,3}(/@x|/text\(\)|/\.\.)?",
        field in r"(/a/)?((\.\.|\.\.|a|\*|ancestor::a|following-sibling::\*|descendant::b)/){0,2}(\.|\.\.|@x|@x|b|node\(\))",
        function in "|count|name",
    ) {
        let folder = tempfile::tempdir().unwrap();
        let prolog = "<?xml version='1.0'?><!DOCTYPE a [<!-- ' --><!ENTITY e ']>'>]>";
        let file = folder.path().join("a.xml");
        std::fs::write(&file, format!("{prolog}<a x='0' xmlns:p='urn:p'>{}</a><!-- end -->", content.concat())).unwrap();
        let paths = (&path(&rows), &path(&format!("{function}({field})")));
        prop_assert_eq!(read(file.clone(), paths, held(paths.0, [paths.1])), read(file, paths, Held::WHOLE));
    }
}
