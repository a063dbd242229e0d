//! `scripts/fuzz` builds and runs this. `SAMOVAR_FUZZ` names the target.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| samovar_fuzz::target(&std::env::var("SAMOVAR_FUZZ").unwrap_or_default()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
