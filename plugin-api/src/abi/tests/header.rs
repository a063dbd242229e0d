//! Holds `samovar.h` against the Rust definitions, by having the C compiler assert what Rust says of the layouts,
//! and by comparing the parameters of each function.

use std::any::type_name;
use std::collections::BTreeMap;
use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use arrow_array::ffi::FFI_ArrowSchema;

use crate::abi::array::ArrowArray;
use crate::abi::columns::{BatchTable, ColumnSlot, type_of};
use crate::abi::database::{DriverTable, InterrupterTable, SAVEPOINT_ACTIONS, SessionTable};
use crate::abi::entry::EntryTable;
use crate::abi::host::{HostTable, LOG_LEVELS, SCOPES};
use crate::abi::output::{self, LocatorTable, OutputTable, RowsTable};
use crate::abi::planner::PlannerTable;
use crate::abi::pointers::{List, Text};
use crate::abi::reply::{self, ReplyTable};
use crate::abi::step::{self, StepTable};
use crate::abi::{ENTRY_SYMBOL, PluginTable, VERSION};
use crate::{Split, Type};

const HEADER: &str = include_str!("../../../include/samovar.h");

/// By struct and member: the result and then the parameters of each function, as C spells them, but `*` for a pointer.
type Functions = BTreeMap<String, BTreeMap<String, Vec<String>>>;

/// Each line is a C struct, its Rust twin, and the members that both have under one name.
macro_rules! layouts {
    ($($c:literal $rust:ty: $($member:ident)*;)*) => {
        (
            vec![$(
                format!("sizeof({}) == {}", $c, size_of::<$rust>()),
                $(format!("offsetof({}, {}) == {}", $c, stringify!($member), offset_of!($rust, $member)),)*
            )*],
            Functions::from([$((
                $c.trim_start_matches("struct ").to_owned(),
                Vec::from([$(rust_function(stringify!($member), |table: &$rust| &table.$member)),*])
                    .into_iter()
                    .filter_map(|function: Option<_>| function)
                    .collect(),
            )),*]),
        )
    };
}

fn rust_function<T, M>(name: &str, _: impl Fn(&T) -> &M) -> Option<(String, Vec<String>)> {
    let spelt = type_name::<M>().replace("->", "");
    let (parameters, result) = spelt.split_once(" fn(")?.1.rsplit_once(')')?;
    let mut depth = 0;
    let parameters = parameters.split(|character| {
        depth += i32::from(character == '<' || character == '(') - i32::from(character == '>' || character == ')');
        character == ',' && depth == 0
    });
    let in_c = |rust: &str| match rust.trim().trim_end_matches('>') {
        rust if rust.starts_with('&') || rust.contains("Handle<") => "*",
        rust if rust.contains("List<") && rust.ends_with("u8") => "SamovarText",
        rust if rust.contains("List<") && rust.ends_with("u32") => "SamovarIndexes",
        "" => "void",
        "bool" => "bool",
        "i32" => "SamovarStatus",
        "u32" => "uint32_t",
        "usize" => "size_t",
        other => panic!("{other} has no C type here"),
    };
    let types = [result].into_iter().chain(parameters);
    Some((name.to_owned(), types.map(|rust| in_c(rust).to_owned()).collect()))
}

fn c_functions(header: &str) -> Functions {
    let abi = header.split_once("---- Helpers").unwrap().0;
    let code: String = abi.split("/*").map(|piece| piece.split_once("*/").map_or("", |(_, code)| code)).collect();
    let plain = |declared: &str| match declared.split_whitespace().next().unwrap() {
        _ if declared.contains('*') => "*".to_owned(),
        "SamovarTask" | "SamovarSink" => "*".to_owned(),
        "SamovarType" => "uint32_t".to_owned(),
        other => other.to_owned(),
    };
    let function = |member: &str| {
        let (result, rest) = member.split_once("(*")?;
        let (name, parameters) = rest.split_once(")(")?;
        Some((name.to_owned(), [result].into_iter().chain(parameters.split(',')).map(plain).collect()))
    };
    let definition = |piece: &str| {
        let (head, members) = piece.rsplit_once(" {")?;
        let name = head.lines().last()?.split_once("struct ")?.1;
        // Arrow's two structs are its own to define, and only their sizes are held here.
        Some((
            name.to_owned(),
            members.split(';').filter(|_| name.starts_with("Samovar")).filter_map(function).collect(),
        ))
    };
    code.split("\n}").filter_map(definition).collect()
}

/// How `header` differs from the Rust definitions, if it does.
fn compare(header: &str) -> Result<(), String> {
    let (mut facts, functions) = layouts! {
        "SamovarText" Text:;
        "SamovarIndexes" List<u32>:;
        "struct ArrowArray" ArrowArray: length null_count offset n_buffers n_children buffers children dictionary
            private_data;
        "struct ArrowSchema" FFI_ArrowSchema:;
        "SamovarColumn" ColumnSlot: array;
        "SamovarSplit" Split: number part start end;
        "SamovarReply" ReplyTable: size answer fail;
        "SamovarBatch" BatchTable: size len number columns release;
        "SamovarRows" RowsTable: size output taken picked new_rows columns;
        "SamovarLocator" LocatorTable: size locate release;
        "SamovarOutput" OutputTable: size emit reject reject_value locate_with want_no_more;
        "SamovarSession" SessionTable: size describe describe_query query execute load call savepoint commit rollback
            interrupter release;
        "SamovarInterrupter" InterrupterTable: size interrupt release;
        "SamovarDriver" DriverTable: size schemes dialect identity connect;
        "SamovarHost" HostTable: size retain release log variable copy path stage_file readable temporary_path
            reserve_memory release_memory threads parallel cancelled next_batch remember recall profile database
            database_awaited handed hand_on_rows hand_on_file set_variable run_child variable_names blank_secrets
            secret task tell;
        "SamovarPlanner" PlannerTable: size host config inputs option read make;
        "SamovarStep" StepTable: size descriptor schema examples from_kettle plan start split read process prepare
            process_in_order release_prepared advance receive finish commit abort release infer review;
        "SamovarPlugin" PluginTable: size abi_version name steps drivers entries;
        "SamovarEntry" EntryTable: size descriptor schema examples from_kettle check run;
    };
    let codes = [
        ("ABI_VERSION", i64::from(VERSION)),
        ("OK", reply::OK.into()),
        ("FAILED", reply::FAILED.into()),
        ("SAME", output::SAME.into()),
        ("PICKED", output::PICKED.into()),
        ("NEW", output::NEW.into()),
        ("NEED_CALL", step::NEED_CALL),
        ("NEED_NOTHING", step::NEED_NOTHING),
        ("NEED_LATER", step::NEED_LATER),
    ];
    facts.extend(codes.map(|(name, code)| format!("SAMOVAR_{name} == {code}")));
    for code in 0..Type::ALL.len() as u32 {
        facts
            .push(format!("SAMOVAR_{} == {code}", type_of(code).unwrap().name().replace("Big", "Big_")).to_uppercase());
    }
    for (code, action) in SAVEPOINT_ACTIONS.into_iter().enumerate() {
        facts.push(format!("SAMOVAR_SAVEPOINT_{action:?} == {code} && {code} == {}", action as u32).to_uppercase());
    }
    for (code, level) in LOG_LEVELS.into_iter().enumerate() {
        facts.push(format!("SAMOVAR_LOG_{level:?} == {code} && {code} == {}", level as u32).to_uppercase());
    }
    for (code, scope) in SCOPES.into_iter().enumerate() {
        facts.push(format!("SAMOVAR_SCOPE_{scope:?} == {code} && {code} == {}", scope as u32).to_uppercase());
    }
    // These are the members that C spells otherwise: a list is two, a pointer and a count.
    let counts = [
        ("SamovarText", "len", 0),
        ("SamovarIndexes", "len", 0),
        ("SamovarBatch", "column_count", offset_of!(BatchTable, columns)),
        ("SamovarRows", "column_count", offset_of!(RowsTable, columns)),
        ("SamovarPlugin", "step_count", offset_of!(PluginTable, steps)),
        ("SamovarPlugin", "driver_count", offset_of!(PluginTable, drivers)),
    ];
    let counts = counts.map(|(table, member, list)| (table, member, list + size_of::<usize>(), size_of::<usize>()));
    let kind = ("SamovarColumn", "type", offset_of!(ColumnSlot, kind), size_of::<u32>());
    for (table, member, offset, size) in counts.into_iter().chain([kind]) {
        facts.push(format!("offsetof({table}, {member}) == {offset} && sizeof((({table} *)0)->{member}) == {size}"));
    }
    facts.push(format!("sizeof(&{ENTRY_SYMBOL}) > 0"));

    let asserts: String = facts.iter().map(|fact| format!("_Static_assert({fact}, \"{fact}\");\n")).collect();
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-x", "c", "-"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("the tests need a C compiler as `cc`");
    write!(compiler.stdin.take().unwrap(), "{header}\n{asserts}").unwrap();
    let compiled = compiler.wait_with_output().unwrap();
    if !compiled.status.success() {
        return Err(String::from_utf8_lossy(&compiled.stderr).into_owned());
    }
    let in_c = c_functions(header);
    let differing = in_c.keys().chain(functions.keys()).find(|name| in_c.get(*name) != functions.get(*name));
    differing.map_or(Ok(()), |name| Err(format!("{name}:\nC    {:?}\nRust {:?}", in_c.get(name), functions.get(name))))
}

#[test]
fn the_header_agrees_with_rust() {
    compare(HEADER).unwrap_or_else(|difference| panic!("{difference}"));
}

#[test]
fn each_kind_of_difference_is_found() {
    let changes = [
        ("    void (*abort)(void *state);", "    void (*abort)(void *state);\n    bool pauses;", "SamovarStep"),
        ("    uint64_t start;\n    uint64_t end;", "    uint64_t end;\n    uint64_t start;", "SamovarSplit"),
        ("    size_t step_count;\n", "    uint32_t step_count;\n", "step_count"),
        ("void (*abort)(void *state);", "void (*abort)(void *state, bool keep);", "SamovarStep"),
        ("size_t (*threads)", "uint32_t (*threads)", "SamovarHost"),
        ("SAMOVAR_PICKED = 1", "SAMOVAR_PICKED = 3", "SAMOVAR_PICKED"),
        ("/* ---- Steps ---- */", "struct SamovarNew {\n    size_t size;\n};", "SamovarNew"),
    ];
    for (old, new, named) in changes {
        let difference = compare(&HEADER.replace(old, new)).expect_err(new);
        assert!(difference.contains(named), "{difference}");
    }
}
