//! Holds `samovar.h` against the Rust definitions, by having the C compiler assert what Rust says.

use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};

use crate::abi::columns::{BatchTable, ColumnSlot, type_of};
use crate::abi::database::{DriverTable, SessionTable};
use crate::abi::host::{HostTable, LOG_LEVELS};
use crate::abi::output::{self, LocatorTable, OutputTable, RowsTable};
use crate::abi::planner::PlannerTable;
use crate::abi::pointers::{List, Text};
use crate::abi::reply::{self, ReplyTable};
use crate::abi::step::{self, StepTable};
use crate::abi::{ENTRY_SYMBOL, PluginTable, VERSION};
use crate::{Split, Type};

/// Each line is a C struct, its Rust twin, and the members that both have under one name.
macro_rules! layouts {
    ($($c:literal $rust:ty: $($member:ident)*;)*) => {
        vec![$(
            format!("sizeof({}) == {}", $c, size_of::<$rust>()),
            $(format!("offsetof({}, {}) == {}", $c, stringify!($member), offset_of!($rust, $member)),)*
        )*]
    };
}

#[test]
fn sizes_offsets_and_codes_agree() {
    let mut facts = layouts! {
        "SamovarText" Text:;
        "SamovarIndexes" List<u32>:;
        "struct ArrowArray" FFI_ArrowArray:;
        "struct ArrowSchema" FFI_ArrowSchema:;
        "SamovarColumn" ColumnSlot: array;
        "SamovarSplit" Split: number part start end;
        "SamovarReply" ReplyTable: size answer fail;
        "SamovarBatch" BatchTable: size len number columns release;
        "SamovarRows" RowsTable: size output taken picked new_rows columns;
        "SamovarLocator" LocatorTable: size locate release;
        "SamovarOutput" OutputTable: size emit reject reject_value locate_with want_no_more;
        "SamovarSession" SessionTable: size describe execute load_into load commit rollback release;
        "SamovarDriver" DriverTable: size dialect url_from_kettle identity connect;
        "SamovarHost" HostTable: size retain release log variable copy path stage_file readable temporary_path
            reserve_memory release_memory threads parallel cancelled next_batch remember recall dialect database;
        "SamovarPlanner" PlannerTable: size host config inputs option read make;
        "SamovarStep" StepTable: size descriptor schema examples from_kettle plan start split read process prepare
            process_in_order release_prepared advance receive finish commit abort release;
        "SamovarPlugin" PluginTable: size abi_version name steps drivers;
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
    ];
    facts.extend(codes.map(|(name, code)| format!("SAMOVAR_{name} == {code}")));
    for code in 0..Type::ALL.len() as u32 {
        facts
            .push(format!("SAMOVAR_{} == {code}", type_of(code).unwrap().name().replace("Big", "Big_")).to_uppercase());
    }
    for (code, level) in LOG_LEVELS.into_iter().enumerate() {
        facts.push(format!("SAMOVAR_LOG_{level:?} == {code} && {code} == {}", level as u32).to_uppercase());
    }
    facts.push(format!("sizeof(&{ENTRY_SYMBOL}) > 0"));

    let asserts: String = facts.iter().map(|fact| format!("_Static_assert({fact}, \"{fact}\");\n")).collect();
    let mut compiler = Command::new("cc")
        .args(["-std=c11", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsyntax-only", "-x", "c", "-"])
        .arg(concat!("-I", env!("CARGO_MANIFEST_DIR"), "/include"))
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("the tests need a C compiler as `cc`");
    write!(compiler.stdin.take().unwrap(), "#include <samovar.h>\n{asserts}").unwrap();
    let compiled = compiler.wait_with_output().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
}
