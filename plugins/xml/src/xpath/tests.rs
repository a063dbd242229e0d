use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roxmltree::Document;

use super::*;

const LIBRARY: &str = "<lib xmlns:g='urn:g' xml:lang='en-GB'><?sort up?><!--new-->\
    <shelf n='A'><book ID='x' g:at='1'><t>Ice</t><p>2.5</p></book><book><t>Salt <i>and</i>  sea</t><p>10</p></book></shelf>\
    <shelf n='B'><book><t>Nord</t></book><g:map/><box xmlns='urn:d'><t>Hidden</t></box></shelf></lib>";

/// The texts of what `path` finds, with commas between them.
fn texts(path: &str, matching: &Matching) -> String {
    let (document, path) = (Document::parse(LIBRARY).unwrap(), parse(path, Variables::Named(&[])).unwrap());
    Evaluator::new(matching).at(&path, document.root().into()).texts().collect::<Vec<_>>().join(",")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let matching = Matching { is_strict: true, ..Matching::default() };
    cases.iter().for_each(|(path, expected)| assert_eq!(texts(path, &matching), *expected, "{path}"));
}

#[test]
fn axes_go_where_the_standard_says() {
    check(&[
        ("/lib/shelf/@n", "A,B"),
        ("//book[1]/t", "Ice,Nord"),
        ("(//book)[last()]/t", "Nord"),
        ("//i/ancestor::*[3]/@n", "A"),
        ("name(//i/ancestor-or-self::*[1])", "i"),
        ("//p[. > 5]/preceding::t", "Ice,Salt and  sea"),
        ("//g:map/preceding::p[1]", "10"),
        ("//@ID/following::t[1]", "Ice"),
        ("//book[@ID]/following::t", "Salt and  sea,Nord"),
        ("//p/preceding-sibling::*/text()[1]", "Ice,Salt "),
        ("//shelf[1]/following-sibling::node()/@*", "B"),
        ("//p | //t[. = 'Ice'] | //p", "Ice,2.5,10"),
        ("//@g:*/../self::book/child::t", "Ice"),
        ("/lib/namespace::g", "urn:g"),
        ("//comment() | //processing-instruction('sort')", "up,new"),
        ("id('y x')/t", "Ice"),
        ("count(/..)", "0"),
    ]);
}

#[test]
fn functions_and_operators_follow_the_standard() {
    check(&[
        ("1 + 2*3 - -1 div 4", "7.25"),
        ("-5 mod 2", "-1"),
        ("concat(1 div 0, ' ', 0 div 0, ' ', -0, ' ', number('1e3'), ' ', number(' .5 '))", "Infinity NaN 0 NaN 0.5"),
        ("concat(round(2.5), round(-2.5), floor(-.5), ceiling(1.1))", "3-2-12"),
        ("sum(//p) * count(//book)", "37.5"),
        ("substring('12345', 1.5, 2.6)", "234"),
        ("substring('12345', -42, 1 div 0)", "12345"),
        ("substring('12345', 0 div 0)", ""),
        ("concat(substring-before('a/b/c', '/'), substring-after('a/b/c', '/'), string-length('né'))", "ab/c2"),
        ("translate('--aaa--', 'abc-', 'ABC')", "AAA"),
        ("normalize-space(//t[i])", "Salt and sea"),
        ("//p = 10 and //p != 10 and not(//x = //x) and //x = false() and '2' < '10' and 1 = '1.0'", "true"),
        ("//t = //shelf[2]//t and 2 > 1 = true() and boolean(//t[lang('EN')])", "true"),
        ("concat(name(//@g:at), ' ', local-name(//g:map), ' ', namespace-uri(//g:map))", "g:at map urn:g"),
        ("count(div) div 2 or or", "false"),
    ]);
}

#[test]
fn a_default_namespace_needs_no_prefix_unless_matching_is_strict() {
    assert_eq!(texts("//box/t", &Matching::default()), "Hidden");
    assert_eq!(texts("count(//map)", &Matching::default()), "0");
    check(&[("//box/t", "")]);
    let namespaces = [("d".into(), "urn:d".into())].into();
    assert_eq!(texts("//d:t", &Matching { namespaces, ..Matching::default() }), "Hidden");
}

#[test]
fn a_bad_path_is_refused_with_its_place() {
    let deep = "(".repeat(100_000);
    for (path, words) in [
        ("a[1", "`]` is missing, at its end"),
        ("Order date", "it should end, before `date`"),
        ("a/", "a name is missing"),
        ("size(a)", "no function `size`"),
        ("count(1)", "nodes are needed"),
        ("not()", "cannot take 0"),
        ("$x", "no earlier field"),
        (&deep, "nests more than"),
    ] {
        let error = parse(path, Variables::Named(&[])).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_path_is_refused_or_has_the_type_that_was_foreseen(
        path in r"(/|//|\.|\.\.|@|\*|t|book|g:|\[|\]|\(|\)|1|'é'|'|-|=|\|| or |count\(|name\(|text\(\)|following::|,){1,6}",
    ) {
        if let Ok(path) = parse(&path, Variables::Named(&[])) {
            let (document, matching) = (Document::parse(LIBRARY).unwrap(), Matching::default());
            let kind = match Evaluator::new(&matching).at(&path, document.root_element().into()) {
                Value::Nodes(_) => Kind::Nodes,
                Value::Text(_) => Kind::Text,
                Value::Number(_) => Kind::Number,
                Value::Boolean(_) => Kind::Boolean,
            };
            prop_assert_eq!(kind, path.kind());
        }
    }
}
