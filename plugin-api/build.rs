//! Tells the `samovar` binary's build where this crate's sources are, which `samovar plugin new` hands out.

fn main() {
    let root = std::env::var("CARGO_MANIFEST_DIR").expect("Cargo names the crate's folder");
    println!("cargo::metadata=root={root}");
    // The whole path, so that this runs again when the folder has moved.
    println!("cargo::rerun-if-changed={root}/build.rs");
}
