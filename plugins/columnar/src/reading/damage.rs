//! Turns whatever a damaged file does to a decoder into an error that names the file.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use samovar_plugin_api::{Error, Result};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

pub fn unreadable(file: &str, cause: impl Display) -> Error {
    Error::new(format!("cannot read {file}: {cause}"))
}

pub fn damaged(file: &str, cause: impl Display) -> Error {
    const PREFIXES: [&str; 6] =
        ["Parquet argument error: ", "Parquet error: ", "External: ", "Arrow: ", "Ipc error: ", "EOF: "];
    let cause = PREFIXES.iter().fold(cause.to_string(), |text, prefix| text.replace(prefix, ""));
    unreadable(file, format_args!("it is damaged ({})", cause.lines().next().unwrap_or_default()))
}

/// Arrow's decoders check some offsets only by indexing with them. Such a panic is the file's fault, so it is not shown.
pub fn decoding<T, E: Display>(file: &str, decode: impl FnOnce() -> Result<T, E>) -> Result<T> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let show = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_DECODING.get() {
                show(panic);
            }
        }));
    });
    let was_decoding = IS_DECODING.replace(true);
    let decoded = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    decoded.map_err(|_| damaged(file, "its parts do not fit together"))?.map_err(|cause| damaged(file, cause))
}
