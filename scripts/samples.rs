//! The sample pipelines, as a crate, so that the package of the binary need not reach outside its own folder.

/// Each file is named, so that what a sample has written in a checkout never gets into the binary.
macro_rules! embedded {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!("samples/", $name)))),*]
    };
}

/// The path and the content of each.
pub const FILES: &[(&str, &[u8])] = embedded![
    "hello-world/hello-world.test.toml",
    "hello-world/hello-world.toml",
    "greetings/greetings.test.toml",
    "greetings/greetings.toml",
    "greetings/names.csv",
    "payments/payments.csv",
    "payments/payments.test.toml",
    "payments/payments.toml",
    "projects/projects.csv",
    "projects/projects.test.toml",
    "projects/projects.toml",
    "rainy-days/rainy-days.test.toml",
    "rainy-days/rainy-days.toml",
    "rainy-days/rainy_days.csv",
    "sales/nightly.toml",
    "sales/postal_codes.csv",
    "sales/sales.csv",
    "sales/sales.test.toml",
    "sales/sales.toml",
];
