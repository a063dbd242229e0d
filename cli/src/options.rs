//! The flags that several commands share.

use std::num::NonZero;
use std::sync::Arc;

use clap::{Args, ValueEnum};
use samovar_engine::{Log, Settings, printable};
use samovar_plugin_api::LogLevel;

use crate::fault::say;
use crate::signals::on_interrupt;

const MAX_THREADS: u16 = 1024;

#[derive(Args)]
pub struct Params {
    /// Set a parameter or variable
    #[arg(short = 'p', long = "param", value_name = "NAME=VALUE", value_parser = assignment)]
    params: Vec<(String, String)>,
}

#[derive(Args)]
pub struct Resources {
    #[command(flatten)]
    params: Params,
    /// How many threads to use [default: all cores]
    #[arg(long, value_name = "N", env = "SAMOVAR_THREADS", value_parser = clap::value_parser!(u16).range(1..=i64::from(MAX_THREADS)))]
    threads: Option<u16>,
    /// The memory budget, such as 256MiB or 4GiB [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    memory: Option<usize>,
    /// The least important messages to show
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: Level,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Level {
    Error,
    Warning,
    Info,
    Detail,
    Debug,
}

impl Level {
    pub fn shows(self, level: LogLevel) -> bool {
        level
            <= match self {
                Self::Error => LogLevel::Error,
                Self::Warning => LogLevel::Warning,
                Self::Info => LogLevel::Info,
                Self::Detail => LogLevel::Detail,
                Self::Debug => LogLevel::Debug,
            }
    }

    /// A log that hands each line to `write`.
    fn log(self, write: impl Fn(&str) + Send + Sync + 'static) -> Log {
        Arc::new(move |level, step, message| {
            let label = match level {
                LogLevel::Error => "error: ",
                LogLevel::Warning => "warning: ",
                LogLevel::Info | LogLevel::Detail | LogLevel::Debug => "",
            };
            if self.shows(level) {
                let lines: Vec<String> =
                    message.lines().map(|line| printable(&format!("{label}{step}: {line}"))).collect();
                write(&lines.join("\n"));
            }
        })
    }
}

impl Params {
    /// The settings of a command that moves no rows.
    pub fn settings(&self) -> Settings {
        Settings { params: self.params.clone(), log: Some(Level::Warning.log(say)), ..Settings::default() }
    }
}

impl Resources {
    /// The settings of a run, which Ctrl-C and SIGTERM stop from now on.
    pub fn settings(&self, write_log: impl Fn(&str) + Send + Sync + 'static) -> Settings {
        let write_log = Arc::new(write_log);
        let write_notice = write_log.clone();
        Settings {
            threads: self.threads.and_then(|threads| NonZero::new(threads.into())),
            memory: self.memory,
            log: Some(self.log_level.log(move |line| write_log(line))),
            cancel: on_interrupt(move |line| write_notice(line)),
            ..self.params.settings()
        }
    }
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    parts.map(|(name, value)| (name.to_owned(), value.to_owned())).ok_or("write it as NAME=VALUE")
}

fn size(text: &str) -> Result<usize, &'static str> {
    let unit = text.trim_start_matches(|character: char| character.is_ascii_digit() || character == '.');
    let scale: u64 = match unit.trim().to_lowercase().as_str() {
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "t" | "tib" => 1 << 40,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        _ => 0,
    };
    let count: f64 = text[..text.len() - unit.len()].parse().unwrap_or_default();
    Some((count * scale as f64) as usize).filter(|bytes| *bytes > 0).ok_or("write a size with its unit, such as 256MiB")
}
