//! The reference of the functions of arrays and maps. The interpreter has them: a few are ours, and the rest are the
//! most useful of Rhai's.

use crate::library::Library;

pub(super) fn declare(library: &mut Library) {
    declare_texts(library);
    declare_arrays(library);
    declare_closures(library);
    library
        .function("keys", "The keys of a map, in sorted order.")
        .example(r#"#{ b: 1, a: 2 }.keys() => ["a", "b"]"#)
        .interpreted("(Map) -> Array");
    library
        .function("values", "The values of a map, in the order of its keys.")
        .example("#{ b: 1, a: 2 }.values() => [2, 1]")
        .interpreted("(Map) -> Array");
    library
        .function("get", "The item at a position or the value of a key; null if there is none.")
        .example("[1, 2].get(5) => ()")
        .interpreted("(Array, Integer) -> any")
        .interpreted("(Map, String) -> any");
    library
        .function("remove", "Takes the item at a position or the value of a key out, and gives it.")
        .example(r#"{ let m = #{ a: 1, b: 2 }; m.remove("a"); m.keys() } => ["b"]"#)
        .interpreted("(Array, Integer) -> any")
        .interpreted("(Map, String) -> any");
}

fn declare_texts(library: &mut Library) {
    let about = "`text.split(separator)`: the parts between separators, or the characters if the separator is empty. \
        Null and empty text have no parts. For one part, `part` is many times faster.";
    library
        .function("split", about)
        .example(r#"split("a,,b", ",") => ["a", "", "b"]"#)
        .example(r#"split("né", "") => ["n", "é"]"#)
        .example(r#"split((), ",") => []"#)
        .java("s.split(t) => s.split(t)")
        .known_as("string_split string_to_array explode")
        .interpreted("(String, String) -> Array");
    library
        .function("split_matches", "`text.split_matches(regex)`: as `split`, at each match.")
        .example(r#"split_matches("a, b;c", "[,;] *") => ["a", "b", "c"]"#)
        .known_as("regex_split regexp_split")
        .interpreted("(String, String) -> Array");
    library
        .function("find_all", "`text.find_all(regex)`: each match; none for null.")
        .example(r#"find_all("3 of 12", "\\d+") => ["3", "12"]"#)
        .known_as("regex_find_all regexp_extract_all findall matchAll")
        .interpreted("(String, String) -> Array");
    library
        .function("captures", "`text.captures(regex)`: the first match and then its groups; none if nothing matches.")
        .example(r#"captures("size=12", "(\\w+)=(\\d+)(cm)?") => ["size=12", "size", "12", ()]"#)
        .kettle("str2RegExp(s, t) => s.captures(t).extract(1)")
        .java("s.match(t) => s.captures(t)")
        .known_as("regex_captures")
        .interpreted("(String, String) -> Array");
    library
        .function("join", "`array.join(separator)`: the plain texts of the items that are not null.")
        .example(r#"["a", (), 2].join("-") => "a-2""#)
        .known_as("concat_ws array_to_string implode")
        .interpreted("(Array, String) -> String");
}

fn declare_arrays(library: &mut Library) {
    library
        .function("push", "`array.push(item)`: adds an item at the end of the array itself.")
        .example("{ let a = [1]; a.push(2); a } => [1, 2]")
        .interpreted("(Array, any) -> ()");
    library
        .function("pop", "Takes the last item out, and gives it; null if there is none. `shift` takes the first.")
        .example("[1, 2].pop() => 2")
        .interpreted("(Array) -> any");
    let about = "Sorts the array itself, null first, or by a closure that gives a negative number, zero or a positive \
        one for two items. `sort_desc` sorts the other way.";
    library
        .function("sort", about)
        .example("{ let a = [2, 1.5, ()]; a.sort(); a } => [(), 1.5, 2]")
        .interpreted("(Array) -> ()")
        .interpreted("(Array, closure) -> ()");
    library
        .function("order", "As `sort`, but it gives a sorted copy. So does `order_desc`.")
        .example(r#"["b", "a"].order() => ["a", "b"]"#)
        .known_as("sorted")
        .interpreted("(Array) -> Array")
        .interpreted("(Array, closure) -> Array");
    library
        .function("dedup", "Takes each item that equals the one before it out of the array itself.")
        .example("{ let a = [1, 1, 2, 1]; a.dedup(); a } => [1, 2, 1]")
        .known_as("unique distinct")
        .interpreted("(Array) -> ()");
    library
        .function("sum", "The sum of the items that are not null; null if there are none.")
        .example("[1, (), 2.5].sum() => 3.5")
        .interpreted("(Array) -> any");
}

fn declare_closures(library: &mut Library) {
    library
        .function("map", "What a closure gives for each item.")
        .example(r#"split("1,2", ",").map(|part| part.parse_int() * 2) => [2, 4]"#)
        .interpreted("(Array, closure) -> Array");
    library
        .function("filter", "The items for which a closure gives true.")
        .example("[1, 2, 3].filter(|n| n > 1) => [2, 3]")
        .interpreted("(Array, closure) -> Array");
    library
        .function("find", "The first item for which a closure gives true; null if there is none.")
        .example("[1, 2, 3].find(|n| n > 1) => 2")
        .interpreted("(Array, closure) -> any");
    library
        .function("some", "Whether a closure gives true for any item.")
        .example("[1, 2].some(|n| n > 1) => true")
        .known_as("any")
        .interpreted("(Array, closure) -> Boolean");
    library
        .function("all", "Whether a closure gives true for every item.")
        .example("[1, 2].all(|n| n > 1) => false")
        .known_as("every")
        .interpreted("(Array, closure) -> Boolean");
    library
        .function("reduce", "`array.reduce(closure, start)`: what a closure makes of the result so far and each item.")
        .example("[2, 3].reduce(|product, n| product * n, 1) => 6")
        .known_as("fold")
        .interpreted("(Array, closure, any) -> any");
}
