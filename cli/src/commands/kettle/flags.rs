//! The command line of Pan and Kitchen: `-file=a.ktr`, `/file:a.ktr` or `-file a.ktr`. Any other word is an argument.

use std::collections::BTreeMap;

use samovar_plugin_api::{Error, Result};

use super::Tool::{self, Kitchen, Pan};
use crate::table::aligned;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Takes {
    /// Alone it is on, and it never takes the next word.
    Switch,
    Value,
    /// `NAME=VALUE`, any number of times.
    Pair,
}

/// What we make of a flag.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Effect {
    Does(&'static str),
    /// With the reason.
    None(&'static str),
    /// With what to do instead.
    Refused(&'static str),
}

#[derive(Clone, Copy, Debug)]
struct Flag {
    name: &'static str,
    only: Option<Tool>,
    takes: Takes,
    effect: Effect,
}

const fn flag(name: &'static str, only: Option<Tool>, takes: Takes, effect: Effect) -> Flag {
    Flag { name, only, takes, effect }
}

const NO_LOGIN: Effect = Effect::None("a file repository has no users");
const NO_BUFFER: Effect = Effect::None("the log is not held in memory");

const FLAGS: &[Flag] = &[
    flag("file", None, Takes::Value, Effect::Does("the file to run")),
    flag("initialDir", None, Takes::Value, Effect::Does("where a relative -file starts")),
    flag("param", None, Takes::Pair, Effect::Does("sets a parameter that the file declares")),
    flag("listparam", None, Takes::Switch, Effect::Does("lists the file's parameters")),
    flag("level", None, Takes::Value, Effect::Does("Nothing, Error, Minimal, Basic, Detailed, Debug or Rowlevel")),
    flag("logfile", None, Takes::Value, Effect::Does("a file to which the log is added")),
    flag("log", None, Takes::Value, Effect::Does("the same as -logfile")),
    flag("rep", None, Takes::Value, Effect::Does("a file repository of repositories.xml")),
    flag("norep", None, Takes::Switch, Effect::Does("uses no repository")),
    flag("dir", None, Takes::Value, Effect::Does("a directory of the repository")),
    flag("trans", Some(Pan), Takes::Value, Effect::Does("the transformation to run from that directory")),
    flag("job", Some(Kitchen), Takes::Value, Effect::Does("the job to run from that directory")),
    flag("listtrans", Some(Pan), Takes::Switch, Effect::Does("lists the transformations in that directory")),
    flag("listjobs", Some(Kitchen), Takes::Switch, Effect::Does("lists the jobs in that directory")),
    flag("listdir", None, Takes::Switch, Effect::Does("lists the directories in that directory")),
    flag("listrep", None, Takes::Switch, Effect::Does("lists the repositories")),
    flag("version", None, Takes::Switch, Effect::Does("shows the version")),
    flag("user", None, Takes::Value, NO_LOGIN),
    flag("pass", None, Takes::Value, NO_LOGIN),
    flag("trustuser", None, Takes::Value, NO_LOGIN),
    flag("maxloglines", None, Takes::Value, NO_BUFFER),
    flag("maxlogtimeout", None, Takes::Value, NO_BUFFER),
    flag("safemode", Some(Pan), Takes::Switch, Effect::None("the fields of rows are always checked, before the run")),
    flag("metrics", Some(Pan), Takes::Switch, Effect::None("metrics are always kept; see `samovar history`")),
    flag("custom", Some(Kitchen), Takes::Pair, Effect::None("only Kettle's Java plugins read it")),
    flag("jarfile", Some(Pan), Takes::Value, Effect::Refused("unpack the transformation and name it with -file")),
    flag("exprep", Some(Pan), Takes::Value, Effect::Refused("copy the repository's folder")),
    flag("export", Some(Kitchen), Takes::Value, Effect::Refused("copy the job's folder")),
];

fn flags_of(tool: Tool) -> impl Iterator<Item = &'static Flag> {
    FLAGS.iter().filter(move |flag| flag.only.is_none_or(|only| only == tool))
}

/// A command line, taken apart. It has no `Debug`, since it holds passwords.
#[derive(Default)]
pub struct Flags {
    values: BTreeMap<&'static str, String>,
    /// Each name once, with the first value that was given for it.
    pub params: Vec<(String, String)>,
    pub arguments: Vec<String>,
    /// What the user should know of the words that do nothing. They hold no values.
    pub remarks: Vec<String>,
}

impl Flags {
    pub fn parse(tool: Tool, words: &[String]) -> Result<Self> {
        let (mut flags, mut words) = (Self::default(), words.iter());
        while let Some(word) = words.next() {
            let spelt = word.trim().strip_prefix(['-', '/']).unwrap_or_default();
            let (name, joined) = spelt.split_once(['=', ':']).map_or((spelt, None), |(name, rest)| (name, Some(rest)));
            let Some(flag) = flags_of(tool).find(|flag| flag.name == name) else {
                flags.add_argument(tool, word, name);
                continue;
            };
            let value = match flag.takes {
                Takes::Switch => joined.or(Some("Y")),
                Takes::Value | Takes::Pair => joined.or_else(|| words.next().map(String::as_str)),
            };
            flags.set(flag, value.ok_or_else(|| Error::new(format!("-{name} needs a value")))?)?;
        }
        Ok(flags)
    }

    fn add_argument(&mut self, tool: Tool, word: &str, name: &str) {
        let name = name.trim_start_matches('-').to_lowercase();
        let meant = samovar_plugin_api::closest(&name, flags_of(tool).map(|flag| flag.name));
        if let Some(meant) = meant.filter(|_| word.starts_with('-')) {
            let place = self.arguments.len() + 1;
            self.remarks.push(format!("argument {place} is no flag of {tool}; did you mean -{meant}?"));
        }
        if !word.trim().is_empty() {
            self.arguments.push(word.to_owned());
        }
    }

    fn set(&mut self, flag: &Flag, value: &str) -> Result<()> {
        let name = flag.name;
        match (flag.effect, flag.takes) {
            (Effect::Refused(help), _) if !value.is_empty() => {
                return Err(Error::new(format!("-{name} is not supported")).with_help(help));
            }
            (Effect::Does(_), Takes::Pair) => return self.add_param(value),
            (Effect::None(why), _) if !self.values.contains_key(name) => {
                self.remarks.push(format!("-{name} has no effect: {why}"));
            }
            _ => {}
        }
        self.values.insert(name, value.to_owned());
        Ok(())
    }

    fn add_param(&mut self, pair: &str) -> Result<()> {
        let parts = pair.split_once('=').map(|(name, value)| (name.trim(), value)).filter(|(name, _)| !name.is_empty());
        let (name, value) = parts.ok_or_else(|| Error::new("-param needs a value of the form NAME=VALUE"))?;
        if self.params.iter().any(|(known, _)| known == name) {
            self.remarks.push(format!("the parameter `{name}` is given again, and keeps its first value"));
        } else {
            self.params.push((name.to_owned(), value.to_owned()));
        }
        Ok(())
    }

    /// An empty value counts as none, as scripts that pass on an unset variable expect.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.value(name).is_some_and(|value| ["Y", "true"].iter().any(|on| value.eq_ignore_ascii_case(on)))
    }
}

pub fn usage(tool: Tool) -> String {
    let row = |flag: &Flag| {
        let value = match flag.takes {
            Takes::Switch => "",
            Takes::Value => "=...",
            Takes::Pair => ":NAME=VALUE",
        };
        let meaning = match flag.effect {
            Effect::Does(what) => what.to_owned(),
            Effect::None(why) => format!("no effect: {why}"),
            Effect::Refused(help) => format!("not supported: {help}"),
        };
        vec![format!("  -{}{value}", flag.name), meaning]
    };
    format!("Options:\n{}", aligned(&flags_of(tool).map(row).collect::<Vec<_>>(), |_| false))
}

/// The `-DNAME=VALUE` among options for Java, which the shell would split at white space.
pub fn java_properties(options: &str) -> impl Iterator<Item = (String, String)> {
    let pairs = options.split_whitespace().filter_map(|word| word.strip_prefix("-D"));
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, ""))).filter(|(name, _)| !name.is_empty());
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    fn parse(tool: Tool, line: &str) -> Result<Flags> {
        Flags::parse(tool, &line.split(' ').map(str::to_owned).collect::<Vec<_>>())
    }

    fn pairs(pairs: &[(String, String)]) -> Vec<String> {
        pairs.iter().map(|(name, value)| format!("{name}={value}")).collect()
    }

    #[test]
    fn flags_and_arguments_mix() {
        let line = "one /file:C:/a=b.kjb -norep /data/in -param:A=1=2 -param A=3  -level Debug -listdir=N -5 -trans=t";
        let flags = parse(Kitchen, line).unwrap();
        assert_eq!((flags.value("file"), flags.value("level")), (Some("C:/a=b.kjb"), Some("Debug")));
        assert!(flags.is_on("norep") && !flags.is_on("listdir"));
        assert_eq!(pairs(&flags.params), ["A=1=2"]);
        assert_eq!(flags.arguments, ["one", "/data/in", "-5", "-trans=t"]);
    }

    #[test]
    fn complaints_name_the_flag_and_never_a_value() {
        let refusal = |line| parse(Pan, line).err().unwrap().to_string();
        assert_eq!(refusal("-level"), "-level needs a value");
        assert_eq!(refusal("-param:hunter2"), "-param needs a value of the form NAME=VALUE");
        assert_eq!(refusal("-exprep=all.xml"), "-exprep is not supported");
        let remarks = [
            "argument 1 is no flag of Pan; did you mean -pass?",
            "-pass has no effect: a file repository has no users",
        ];
        assert_eq!(parse(Pan, "--Pass=hunter2 -pass hunter2").unwrap().remarks, remarks);
    }

    #[test]
    fn only_properties_are_taken_from_options_for_java() {
        let found: Vec<_> = java_properties(" -Xmx2g -Da=x=y\t-Dflag -D=1").collect();
        assert_eq!(pairs(&found), ["a=x=y", "flag="]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn every_spelling_gives_the_same(
            tool in select(vec![Pan, Kitchen]),
            parts in prop::collection::vec(
                (0..100usize, select(vec!["-", "/"]), select(vec!["=", ":", " "]), "[A-C]", "[-/=:a-zé ]{0,6}[a-z]", prop::option::of("(/x|[a-z])[-/=: a-z]{0,5}")),
                0..8,
            ),
        ) {
            let usable: Vec<_> = flags_of(tool).filter(|flag| matches!(flag.effect, Effect::Does(_))).collect();
            let (mut words, mut expected) = (Vec::new(), Flags::default());
            for (choice, lead, separator, name, value, argument) in parts {
                let flag = usable[choice % usable.len()];
                let written = if flag.takes == Takes::Pair { format!("{name}={value}") } else { value.clone() };
                match (flag.takes, separator) {
                    (Takes::Switch, " ") => words.push(format!("{lead}{}", flag.name)),
                    (_, " ") => words.extend([format!("{lead}{}", flag.name), written]),
                    _ => words.push(format!("{lead}{}{separator}{written}", flag.name)),
                }
                match (flag.takes, separator) {
                    (Takes::Pair, _) if expected.params.iter().any(|(known, _)| *known == name) => {}
                    (Takes::Pair, _) => expected.params.push((name, value)),
                    (Takes::Switch, " ") => drop(expected.values.insert(flag.name, "Y".to_owned())),
                    _ => drop(expected.values.insert(flag.name, value)),
                }
                words.extend(argument.clone());
                expected.arguments.extend(argument);
            }
            let flags = Flags::parse(tool, &words).unwrap();
            prop_assert_eq!(flags.values, expected.values);
            prop_assert_eq!(flags.params, expected.params);
            prop_assert_eq!(flags.arguments, expected.arguments);
        }

        #[test]
        fn any_words_are_refused_or_keep_their_order(words in prop::collection::vec("[-/ ]?(file|param|norep|\\PC{0,3})[=:]?\\PC{0,4}", 0..6)) {
            if let Ok(flags) = Flags::parse(Pan, &words) {
                let mut rest = words.iter();
                prop_assert!(flags.arguments.iter().all(|argument| rest.any(|word| word == argument)));
            }
        }
    }
}
