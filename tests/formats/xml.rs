//! XML files.

use crate::project::Project;

fn reading(options: &str, xml: impl AsRef<[u8]>) -> Project {
    Project::with(&format!("[steps.read]\ntype = 'xml-input'\npath = 'a.xml'\n{options}")).file("a.xml", xml)
}

/// Several parts' worth of items, one on each line after the first.
fn items(count: usize) -> String {
    (1..=count).fold("<r>\n".to_owned(), |xml, n| xml + &format!("<item><n>{n}</n></item>\n"))
}

const NUMBERS: &str = "rows = '/r/item'\nfields = [{ name = 'n', type = 'integer' }]\n";

#[test]
fn a_file_larger_than_what_may_be_held_streams_unless_a_path_needs_it_whole() {
    let xml = items(50_000) + "</r>";
    let rows = reading(&format!("{NUMBERS}max-document-mib = 1"), &xml).rows("read");
    assert!(rows[1..].iter().eq(&(1..=50_000).map(|n| n.to_string()).collect::<Vec<_>>()));
    let whole = "rows = '/r/item'\nfields = [{ name = 'first', path = '../item' }]\nmax-document-mib = 1";
    reading(whole, &xml).run().failed_with(&["all of <r>", "max-document-mib"]);
}

#[test]
fn a_fault_is_told_with_its_line_in_the_file() {
    for (end, words) in [
        ("<item><n>x</n></item></r>", "\"x\""),
        ("<item><n>1 & 2</n></item></r>", "not well-formed"),
        ("<item><n>1</item></r>", "</item> comes where <n> is open"),
        ("<item>", "ends before </item>"),
        ("</r><r/>", "not well-formed"),
    ] {
        reading(NUMBERS, items(30_000) + end).run().failed_with(&["a.xml", "30002", words]);
    }
}

#[test]
fn the_rows_before_a_fault_are_given() {
    let project = reading(&format!("{NUMBERS}limit = 2"), items(2) + "<item a=1/></r>");
    assert_eq!(project.rows("read"), ["n", "1", "2"]);
}

#[test]
fn a_path_that_finds_nothing_in_a_file_is_an_error_unless_it_is_optional() {
    let xml = items(1) + "</r>";
    reading("rows = '//item'\nfields = ['N']", &xml).run().failed_with(&["`N` finds nothing", "optional"]);
    assert_eq!(
        reading("rows = '//item'\nfields = ['n', { name = 'N2', optional = true }]", &xml).rows("read")[1],
        "1|"
    );
}

#[test]
fn own_entities_are_expanded_within_bounds_and_external_ones_never() {
    let with = |entities: &str, text: &str| {
        let xml = format!("<!DOCTYPE r SYSTEM 'a.dtd' [{entities}]><r>{text}</r>");
        reading("rows = '/r'\nfields = [{ name = 'text', path = '.' }]", xml).file("other.txt", "outside")
    };
    assert_eq!(with("<!ENTITY a 'tea'><!ENTITY b '&a; pot'>", "&b;").rows("read"), ["text", "tea pot"]);
    with("<!ENTITY a SYSTEM 'other.txt'>", "&a;").run().failed_with(&["never read"]);
    with(&format!("<!ENTITY a '{}'>", "x".repeat(100_000)), &"&a;".repeat(100_000)).run().failed_with(&["expand to"]);
    with("<!ENTITY a '&a;'>", "&a;").run().failed_with(&["a.xml"]);
}

#[test]
fn depth_is_limited_and_the_limit_can_be_raised() {
    let (options, xml) = ("rows = '//v'\nfields = ['.']\n", "<a>".repeat(5000) + "<v>1</v>" + &"</a>".repeat(5000));
    reading(options, &xml).run().failed_with(&["1000 deep", "max-depth"]);
    assert_eq!(reading(&format!("{options}max-depth = 6000"), &xml).rows("read")[1], "1");
}

#[test]
fn the_file_tells_its_encoding() {
    let utf16: Vec<u8> = "\u{FEFF}<r><v>é</v></r>".encode_utf16().flat_map(u16::to_be_bytes).collect();
    let options = "rows = '/r'\nfields = ['v']";
    for xml in [&utf16, &utf16[2..], b"<?xml version='1.0' encoding='ISO-8859-1'?><r><v>\xE9</v></r>"] {
        assert_eq!(reading(options, xml).rows("read")[1], "é");
    }
    reading(options, b"<r><v>\xE9</v></r>").run().failed_with(&["not valid UTF-8", "encoding"]);
}

#[test]
fn a_field_can_use_an_earlier_one_and_take_a_node_with_its_namespaces() {
    let options = "rows = '/r/use'\nfields = ['@key', { name = 'x', path = \"../p:d[@id=$'@key']\", as-xml = true }]";
    let xml = "<r xmlns:p='urn:p' xmlns:q='urn:q'><p:d id='1'/><p:d id=\"it's\">&lt;</p:d><use key=\"it's\"/></r>";
    assert_eq!(reading(options, xml).rows("read")[1], "it's|<p:d xmlns:p=\"urn:p\" id=\"it's\">&lt;</p:d>");
}

#[test]
fn infer_finds_the_records_and_what_their_parents_hold() {
    let xml = "<orders xmlns='urn:o'><order no='7'><who><city>Oslo</city></who>\
        <line><sku>a</sku><tag>x</tag><tag>y</tag></line><line><sku>b</sku><price in='EUR'>2.5</price></line></order>\
        <order no='8'><line><sku>c</sku></line></order></orders>";
    let project = Project::new().file("a.xml", xml);
    let step = project.samovar(&["infer", "a.xml"]).succeeded().stdout;
    let name = step.split_once("[steps.").unwrap().1.split_once(']').unwrap().0;
    let rows =
        ["sku|tag|tag_2|parent_no|parent_who_city|price_in|price", "a|x|y|7|Oslo||", "b|||7|Oslo|EUR|2.5", "c|||8|||"];
    assert_eq!(project.file("p.toml", &step).rows(name), rows);
}

#[test]
fn events_are_numbered_through_all_parts() {
    let fields = ["number", "kind", "id", "parent-id", "line", "column", "path"];
    let fields = fields.map(|value| format!("{{ name = '{value}', value = '{value}' }}")).join(",");
    let step = format!("[steps.read]\ntype = 'xml-events'\npath = 'a.xml'\nskip = 150000\nfields = [{fields}]");
    assert_eq!(
        Project::with(&step).file("a.xml", items(30_000) + "</r>").rows("read")[1..],
        [
            "150001|END_ELEMENT|60001|60000|30001|15|/r/item/n",
            "150002|END_ELEMENT|60000|1|30001|19|/r/item",
            "150003|END_ELEMENT|1|0|30002|1|/r",
            "150004|END_DOCUMENT|0||30002|5|",
        ]
    );
}

#[test]
fn a_key_of_a_join_is_never_part_of_its_path() {
    let pipeline = |under: &str| {
        format!(
            "[steps.document]\ntype = 'csv-input'\npath = 'document.csv'\n\
             [steps.parts]\ntype = 'csv-input'\npath = 'parts.csv'\n\
             [steps.join]\ntype = 'xml-join'\nfrom = 'document'\nfragments = 'parts'\nfield = 'xml'\n\
             fragment-field = 'part'\nkey-field = 'key'\noutput = 'all'\nomit-empty = true\nunder = \"{under}\""
        )
    };
    for under in ["//o[@id='?']", "//o[starts-with(@id, '?')][1]"] {
        let project = Project::with(&pipeline(under))
            .file("document.csv", "xml\n<r xmlns:p='u'><o id='a'/><o id='b&apos;'/><e><e/></e></r>\n")
            .file("parts.csv", "key,part\nb',<p:l>1</p:l>\n");
        let joined = "|<r xmlns:p=\"u\"><o id=\"a\"/><o id=\"b'\"><p:l>1</p:l></o></r>";
        assert!(project.rows("join")[1].ends_with(joined), "{:?}", project.rows("join"));
        project.file("parts.csv", "key,part\nx' or '1'='1,<l/>\n").run().failed_with(&["finds no element"]);
    }
}

#[test]
fn documents_come_from_files_or_from_a_field_but_not_from_both() {
    for step in ["type = 'xml-input'\nrows = '/r'\nfields = ['v']", "type = 'xml-events'"] {
        let rows = "[steps.rows]\ntype = 'csv-input'\npath = 'in.csv'";
        Project::with(&format!("{rows}\n[steps.read]\n{step}\nfrom = 'rows'\ntext-field = 'xml'\npath = 'a.xml'"))
            .file("in.csv", "xml\n<r/>\n")
            .run()
            .failed_with(&["both files and a `text-field`"]);
    }
}
