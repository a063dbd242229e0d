//! The names of months, weekdays and zones, as Java 8 has them.

use samovar_plugin_api::{Error, Result};

use crate::calendar::Weeks;

/// The full names and the short ones.
type Lists<const N: usize> = [[&'static str; N]; 2];

#[derive(Debug)]
pub(super) struct Names {
    pub months: Lists<12>,
    /// From Sunday.
    pub weekdays: Lists<7>,
}

impl Names {
    /// The names of a locale such as `de` or `fr_FR`. An empty one is English.
    pub fn of(locale: &str) -> Result<&'static Self> {
        Ok(match split(locale).0.to_ascii_lowercase().as_str() {
            "" | "en" => &ENGLISH,
            "de" => &GERMAN,
            "es" => &SPANISH,
            "fr" => &FRENCH,
            "it" => &ITALIAN,
            "nl" => &DUTCH,
            "pt" => &PORTUGUESE,
            _ => {
                let error = Error::new("the names of months and weekdays are not known in this locale");
                return Err(error.with_value(locale).with_help("the languages are en, de, es, fr, it, nl and pt"));
            }
        })
    }
}

/// The language and the country.
fn split(locale: &str) -> (&str, &str) {
    let mut parts = locale.split(['_', '-']);
    (parts.next().unwrap_or_default(), parts.next().unwrap_or_default())
}

/// How a locale numbers its weeks.
pub(super) fn weeks(locale: &str) -> Weeks {
    const ISO_COUNTRIES: &str = "AT BE CH CZ DE DK ES FI FR GB IE IT LU NL NO PL PT SE";
    let iso = match split(locale) {
        (language, "") => ["de", "es", "fr", "it", "nl", "pt"].contains(&language),
        (_, country) => ISO_COUNTRIES.split(' ').any(|known| known.eq_ignore_ascii_case(country)),
    };
    if iso { Weeks::ISO } else { Weeks::US }
}

pub(super) const HALF_DAYS: [&str; 2] = ["AM", "PM"];
pub(super) const ERAS: [&str; 2] = ["BC", "AD"];

/// Zone abbreviations, with the minutes by which they are ahead of UTC.
#[rustfmt::skip]
pub(super) const ZONES: [(&str, i64); 36] = [
    ("UTC", 0), ("GMT", 0), ("WET", 0), ("WEST", 60), ("BST", 60), ("CET", 60), ("CEST", 120), ("EET", 120),
    ("EEST", 180), ("SAST", 120), ("MSK", 180), ("IST", 330), ("HKT", 480), ("SGT", 480), ("AWST", 480), ("JST", 540),
    ("KST", 540), ("AEST", 600), ("AEDT", 660), ("NZST", 720), ("NZDT", 780), ("BRT", -180), ("BRST", -120),
    ("AST", -240), ("ADT", -180), ("EST", -300), ("EDT", -240), ("CST", -360), ("CDT", -300), ("MST", -420),
    ("MDT", -360), ("PST", -480), ("PDT", -420), ("AKST", -540), ("AKDT", -480), ("HST", -600),
];

#[rustfmt::skip]
pub(super) static ENGLISH: Names = Names {
    months: [
        ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October",
         "November", "December"],
        ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    ],
    weekdays: [
        ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"],
        ["Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat"],
    ],
};

#[rustfmt::skip]
static GERMAN: Names = Names {
    months: [
        ["Januar", "Februar", "März", "April", "Mai", "Juni", "Juli", "August", "September", "Oktober", "November",
         "Dezember"],
        ["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"],
    ],
    weekdays: [
        ["Sonntag", "Montag", "Dienstag", "Mittwoch", "Donnerstag", "Freitag", "Samstag"],
        ["So", "Mo", "Di", "Mi", "Do", "Fr", "Sa"],
    ],
};

#[rustfmt::skip]
static SPANISH: Names = Names {
    months: [
        ["enero", "febrero", "marzo", "abril", "mayo", "junio", "julio", "agosto", "septiembre", "octubre",
         "noviembre", "diciembre"],
        ["ene", "feb", "mar", "abr", "may", "jun", "jul", "ago", "sep", "oct", "nov", "dic"],
    ],
    weekdays: [
        ["domingo", "lunes", "martes", "miércoles", "jueves", "viernes", "sábado"],
        ["dom", "lun", "mar", "mié", "jue", "vie", "sáb"],
    ],
};

#[rustfmt::skip]
static FRENCH: Names = Names {
    months: [
        ["janvier", "février", "mars", "avril", "mai", "juin", "juillet", "août", "septembre", "octobre", "novembre",
         "décembre"],
        ["janv.", "févr.", "mars", "avr.", "mai", "juin", "juil.", "août", "sept.", "oct.", "nov.", "déc."],
    ],
    weekdays: [
        ["dimanche", "lundi", "mardi", "mercredi", "jeudi", "vendredi", "samedi"],
        ["dim.", "lun.", "mar.", "mer.", "jeu.", "ven.", "sam."],
    ],
};

#[rustfmt::skip]
static ITALIAN: Names = Names {
    months: [
        ["gennaio", "febbraio", "marzo", "aprile", "maggio", "giugno", "luglio", "agosto", "settembre", "ottobre",
         "novembre", "dicembre"],
        ["gen", "feb", "mar", "apr", "mag", "giu", "lug", "ago", "set", "ott", "nov", "dic"],
    ],
    weekdays: [
        ["domenica", "lunedì", "martedì", "mercoledì", "giovedì", "venerdì", "sabato"],
        ["dom", "lun", "mar", "mer", "gio", "ven", "sab"],
    ],
};

#[rustfmt::skip]
static DUTCH: Names = Names {
    months: [
        ["januari", "februari", "maart", "april", "mei", "juni", "juli", "augustus", "september", "oktober",
         "november", "december"],
        ["jan", "feb", "mrt", "apr", "mei", "jun", "jul", "aug", "sep", "okt", "nov", "dec"],
    ],
    weekdays: [
        ["zondag", "maandag", "dinsdag", "woensdag", "donderdag", "vrijdag", "zaterdag"],
        ["zo", "ma", "di", "wo", "do", "vr", "za"],
    ],
};

#[rustfmt::skip]
static PORTUGUESE: Names = Names {
    months: [
        ["Janeiro", "Fevereiro", "Março", "Abril", "Maio", "Junho", "Julho", "Agosto", "Setembro", "Outubro",
         "Novembro", "Dezembro"],
        ["jan", "fev", "mar", "abr", "mai", "jun", "jul", "ago", "set", "out", "nov", "dez"],
    ],
    weekdays: [
        ["Domingo", "Segunda-feira", "Terça-feira", "Quarta-feira", "Quinta-feira", "Sexta-feira", "Sábado"],
        ["Dom", "Seg", "Ter", "Qua", "Qui", "Sex", "Sáb"],
    ],
};
