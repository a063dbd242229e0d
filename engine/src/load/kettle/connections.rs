//! Kettle's connections, of a transformation or a job. Mapping one never fails: what is wrong with it comes out when a
//! step uses it, and by then the project's file may have overridden it.

use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use samovar_plugin_api::database::Case;
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Error, Result, substitute};

use crate::host::{built_in_variables, jdbc_habit};
use crate::load::{properties, read, xml};
use crate::model::{Connection, Sensitive};
use crate::template::{Piece, pieces};

const IN_DATABASE: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'@');
const IN_HOST: &AsciiSet = &IN_DATABASE.add(b'/').add(b':');
/// What Kettle's dialog saves for an option that was left empty.
const NO_VALUE: &str = "><EMPTY><";

/// The connections that the steps or entries under `root` mention, and a note on each other one of the file. `path` is
/// the file's, and `also` are further names.
pub fn load<'a>(
    root: &Element,
    path: &Path,
    also: impl Iterator<Item = &'a str>,
) -> Result<(IndexMap<String, Connection>, Vec<String>)> {
    let mut mentioned = Mentions::default();
    root.all("step").chain(root.all("entries/entry")).for_each(|user| mentioned.add(user));
    also.for_each(|name| mentioned.add(&Element::leaf("connection", name)));
    let shared = root.child("info").unwrap_or(root).text("shared_objects_file");
    let shared = if mentioned.any_connection { shared_objects(shared, path)? } else { Element::default() };

    let name_of = |element: &Element| element.optional::<String>("name").unwrap_or_default();
    let is_used = |element: &&Element| mentioned.has(&name_of(element));
    // Of those with one name the last wins, which is the shared one.
    let used = root.all("connection").chain(shared.all("connection")).filter(is_used);
    let used: IndexMap<String, &Element> = used.map(|element| (name_of(element).to_lowercase(), element)).collect();
    let unused = root.all("connection").filter(|element| !is_used(element));
    Ok((
        used.into_values().map(|element| (name_of(element), connection(element))).collect(),
        unused.map(|element| format!("the connection `{}`, which nothing uses", name_of(element))).collect(),
    ))
}

/// The texts of the tags that name connections, in lower case. Most are called `connection`, and some `connectionName`,
/// `source_connection` or `database`.
#[derive(Default)]
struct Mentions {
    names: HashSet<String>,
    any_connection: bool,
    through_variable: bool,
}

impl Mentions {
    fn add(&mut self, element: &Element) {
        let tag = element.tag.to_ascii_lowercase();
        if !element.text.is_empty() && ["connection", "database", "db"].iter().any(|word| tag.contains(word)) {
            self.names.insert(element.text.to_lowercase());
            self.any_connection |= tag.contains("connection");
            self.through_variable |= tag == "connection" && element.text.contains("${");
        }
        element.children.iter().for_each(|child| self.add(child));
    }

    fn has(&self, name: &str) -> bool {
        self.through_variable || self.names.contains(&name.to_lowercase())
    }
}

/// As in Kettle, a file that does not exist holds nothing, and its name is settled before parameters are.
fn shared_objects(named: Option<&str>, user: &Path) -> Result<Element> {
    let mut variables = properties::of_kettle()?;
    variables.extend(built_in_variables(user, "", &Default::default())?);
    let path = match named.or(variables.get("KETTLE_SHARED_OBJECTS").map(String::as_str)).filter(|it| !it.is_empty()) {
        None => properties::kettle_folder().join("shared.xml"),
        // A path of another machine, such as the author's own on Windows, exists here no more than any other.
        Some(named) => {
            let named = substitute(named, &|name| variables.get(name).cloned())?;
            samovar_toolkit::paths::local(&named).unwrap_or_default()
        }
    };
    if !path.is_file() {
        return Ok(Element::default());
    }
    let parsed = read(&path).and_then(|text| xml::parse(&text));
    parsed.map_err(|cause| Error::new(format!("the shared connections in {}: {cause}", path.display())))
}

/// The `attributes` of a connection, by their codes.
struct Attributes<'a>(IndexMap<&'a str, &'a Element>);

impl<'a> Attributes<'a> {
    fn text(&self, code: &str) -> Option<&'a str> {
        self.0.get(code)?.text("attribute").filter(|text| !text.trim().is_empty() && *text != NO_VALUE)
    }

    fn flag(&self, code: &str) -> bool {
        self.0.get(code).is_some_and(|entry| entry.flag("attribute"))
    }
}

pub fn connection(element: &Element) -> Connection {
    let entries = element.all("attributes/attribute");
    let attributes = Attributes(entries.filter_map(|entry| Some((entry.text("code")?, entry))).collect());
    let kind = element.text("type").unwrap_or("GENERIC");
    let access = element.text("access").unwrap_or("Native").to_ascii_lowercase();
    let mut options = IndexMap::new();
    let url = url(element, &attributes, &kind.to_ascii_lowercase(), &access, &mut options);
    if access != "jndi" && access != "odbc" {
        let prefix = format!("EXTRA_OPTION_{kind}.");
        let extra =
            |code: &&str| Some((code.strip_prefix(&prefix)?.to_owned(), attributes.text(code)?.to_owned().into()));
        options.extend(attributes.0.keys().filter_map(extra));
        if kind == "MSSQLNATIVE" && attributes.flag("MSSQLUseIntegratedSecurity") {
            options.insert("integratedSecurity".to_owned(), "true".to_owned().into());
        }
    }
    let login = |tag| element.optional::<String>(tag).filter(|_| access != "jndi" && kind != "SQLITE");
    let cases = [("FORCE_IDENTIFIERS_TO_LOWERCASE", Case::Lower), ("FORCE_IDENTIFIERS_TO_UPPERCASE", Case::Upper)];
    Connection {
        url: Some(url.into()),
        user: login("username").map(Into::into),
        password: login("password").filter(|password| password.trim_end() != "Encrypted").map(Into::into),
        options,
        on_connect: attributes.text("SQL_CONNECT").map(Into::into),
        schema: attributes.text("PREFERRED_SCHEMA_NAME").map(Into::into),
        name_case: cases.into_iter().find(|(code, _)| attributes.flag(code)).map(|(_, case)| case),
        exact_names: attributes.flag("QUOTE_ALL_FIELDS").then_some(true),
        booleans_as_letters: (!attributes.flag("SUPPORTS_BOOLEAN_DATA_TYPE")).then_some(true),
        timestamps_as_dates: (!attributes.flag("SUPPORTS_TIMESTAMP_DATA_TYPE")).then_some(true),
        empty_as_null: Some(true),
        round_to_precision: Some(true),
    }
}

fn url(
    element: &Element,
    attributes: &Attributes,
    kind: &str,
    access: &str,
    options: &mut IndexMap<String, Sensitive>,
) -> String {
    let mut database = element.text("database").unwrap_or_default();
    if access == "jndi" || access == "odbc" {
        return format!("{access}:{}", escape(database, IN_DATABASE));
    } else if kind == "generic" {
        return attributes.text("CUSTOM_URL").unwrap_or_default().to_owned();
    }
    // Kettle pastes the name into a JDBC URL, so authors append options to it.
    let (start, between) = if kind.starts_with("mssql") { (';', ';') } else { ('?', '&') };
    if let Some((name, appended)) = database.split_once(start).filter(|(_, appended)| appended.contains('=')) {
        let appended = appended.split(between).filter_map(|option| option.split_once('='));
        options.extend(appended.map(|(name, value)| (name.to_owned(), value.to_owned().into())));
        database = name;
    }
    // Such as `AS/400`.
    let scheme = kind.replace(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_', "");
    let habit = jdbc_habit(&scheme).map(|(name, value)| format!("?{name}={value}")).unwrap_or_default();
    let database = escape(database, IN_DATABASE);
    match element.text("server").filter(|_| kind != "sqlite") {
        None if kind == "sqlite" || kind == "oracle" => {
            format!("{scheme}:{}{habit}", database.replacen("//", "/%2F", 1))
        }
        host => {
            let port = attributes.text("PORT_NUMBER").or(element.text("port")).filter(|port| port.trim() != "-1");
            let port = port.map(|port| format!(":{}", escape(port, IN_HOST))).unwrap_or_default();
            format!("{scheme}://{}{port}/{database}{habit}", escape(host.unwrap_or("localhost"), IN_HOST))
        }
    }
}

/// Escapes all but the variables, whose values the host escapes.
fn escape(template: &str, reserved: &'static AsciiSet) -> String {
    let escaped = |piece| match piece {
        Piece::Literal(text) => utf8_percent_encode(text, reserved).to_string(),
        Piece::Variable(text) => text.to_owned(),
    };
    pieces(template).into_iter().map(escaped).collect()
}
