//! From a driver's diagnostic records to an error.

use samovar_plugin_api::Error;

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// The SQLSTATE.
    pub state: String,
    pub message: String,
}

/// Why a call failed.
#[derive(Debug, Default)]
pub struct Failure(pub Vec<Record>);

impl Failure {
    /// The first record that is no mere warning.
    fn cause(&self) -> Option<&Record> {
        self.0.iter().find(|record| !record.state.starts_with("01")).or(self.0.first())
    }

    pub fn is_missing_table(&self) -> bool {
        let says_so = |record: &Record| {
            matches!(record.state.as_str(), "42S02" | "S0002" | "42P01" | "42V01" | "42704" | "3F000")
                || record.message.contains("no such table")
        };
        self.0.iter().any(says_so)
    }

    pub fn is_lost_connection(&self) -> bool {
        self.0.iter().any(|record| record.state.starts_with("08") || record.state.starts_with("57P"))
    }

    /// Drivers that give the general state HY000 for a bad row are known by their words.
    fn is_refusal(&self) -> bool {
        const SIGNS: [&str; 8] = [
            "constraint failed",
            "datatype mismatch",
            "ORA-01400",
            "ORA-01407",
            "ORA-01438",
            "ORA-01722",
            "ORA-02290",
            "ORA-12899",
        ];
        let is_of_row = |record: &Record| {
            record.state.starts_with("22")
                || record.state.starts_with("23")
                || record.state == "HY000" && SIGNS.iter().any(|sign| record.message.contains(sign))
        };
        self.cause().is_some_and(is_of_row)
    }

    /// The driver's words on one line, without the names of the layers that passed them on, and without `secrets`.
    pub fn words(&self, secrets: &[String]) -> String {
        let Some(Record { state, message }) = self.cause() else { return "the ODBC driver gave no reason".into() };
        let hidden =
            |text: String, secret: &String| text.replace(&secret.replace('}', "}}"), "***").replace(secret, "***");
        let message = secrets.iter().fold(message.clone(), hidden);
        let mut message = message.as_str();
        while let Some((_, rest)) = message.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            message = rest.trim_start();
        }
        // PostgreSQL's driver adds a line about itself.
        let message = message.trim_start_matches("ERROR: ").split(";\n").next().unwrap_or_default();
        format!("{} (SQLSTATE {state})", message.split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub fn error(&self, secrets: &[String]) -> Error {
        if self.is_refusal() { Error::refusal(self.words(secrets)) } else { Error::new(self.words(secrets)) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(records: &[(&str, &str)]) -> Failure {
        Failure(
            records.iter().map(|&(state, message)| Record { state: state.into(), message: message.into() }).collect(),
        )
    }

    #[test]
    fn the_first_error_speaks_and_shows_no_secret() {
        let error =
            failure(&[("01000", "note"), ("28000", "[Microsoft][SQL Server]no PWD={a}}b}")]).error(&["a}b".into()]);
        assert_eq!((error.message.as_str(), error.refusal), ("no PWD={***} (SQLSTATE 28000)", false));
    }

    #[test]
    fn faults_of_a_row_are_refusals() {
        let states =
            [("23000", ""), ("22001", ""), ("HY000", "ORA-12899: too large"), ("HY000", "ORA-01653"), ("40001", "")];
        assert_eq!(states.map(|record| failure(&[record]).is_refusal()), [true, true, true, false, false]);
    }
}
