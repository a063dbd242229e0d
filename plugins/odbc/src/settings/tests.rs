use samovar_plugin_api::database::Secret;

use super::*;

fn settings(scheme: &str, host: &str, port: u16, database: &str, options: &str) -> Result<Settings> {
    let pairs = options.split('&').filter_map(|option| option.split_once('='));
    let address = Address {
        scheme: scheme.into(),
        host: Some(host.into()).filter(|_| !host.is_empty()),
        port: Some(port).filter(|port| *port > 0),
        database: database.into(),
        user: Some("u".into()),
        password: Some(Secret::new("pw")),
        options: pairs.map(|(key, value)| (key.into(), value.into())).collect(),
        ..Address::default()
    };
    let drivers = ["ODBC Driver 18 for SQL Server", "ODBC Driver 9 for SQL Server", "Oracle 21 ODBC driver", "Db2"];
    let sources = vec![("sales".into(), "/opt/oracle/libsqora.so.21.1".into())];
    Settings::of(&address, &Installed { drivers: drivers.map(String::from).into(), sources })
}

fn text(scheme: &str, host: &str, port: u16, database: &str, options: &str) -> String {
    let text = settings(scheme, host, port, database, options).and_then(|settings| settings.text);
    text.unwrap_or_else(|error| format!("{}: {}", error.message, error.help.clone().unwrap_or_default()))
}

#[track_caller]
fn holds(text: String, part: &str) {
    assert!(text.contains(part), "{text}");
}

#[test]
fn sql_server_gets_the_newest_driver_and_is_verified() {
    assert_eq!(
        text("sqlserver", "db", 0, "a;b", ""),
        "Driver=ODBC Driver 18 for SQL Server;UID=u;PWD=pw;Server=tcp:db;Database={a;b};Encrypt=yes;TrustServerCertificate=no;"
    );
}

#[test]
fn sql_server_takes_the_options_of_both_jdbc_drivers() {
    let with = |port, options: &str| text("mssql", "db", port, "a", &format!("tls=try&{options}"));
    holds(with(1433, "instance=EXPRESS&useCursors=true"), r"Server=tcp:db\EXPRESS;");
    holds(with(1500, ""), "Server=tcp:db,1500;Database=a;Encrypt=yes;TrustServerCertificate=yes;");
    holds(with(0, "encrypt=true"), "Encrypt=yes;TrustServerCertificate=no;");
    holds(with(0, "ssl=off"), "Encrypt=no;");
    holds(with(0, "integratedSecurity=true"), "SQL Server;Server=tcp:db;Database=a;Trusted_Connection=yes;");
    holds(with(0, "lastUpdateCount=true"), "has no option `lastUpdateCount`");
    holds(with(0, "MARS_Connection=yes"), "MARS_Connection=yes;");
}

#[test]
fn oracle_tells_a_sid_from_a_service_and_a_descriptor() {
    let with = |host, database| text("oracle", host, 0, database, "tls=try");
    holds(with("db", "XE"), "DBQ=(DESCRIPTION=(ADDRESS=(PROTOCOL=TCP)(HOST=db)(PORT=1521))(CONNECT_DATA=(SID=XE)));");
    holds(with("db", ":XE"), "(SID=XE)");
    holds(with("db", "/pdb.example"), "(SERVICE_NAME=pdb.example)");
    holds(with("", "(DESCRIPTION=(A=b))"), "DBQ=(DESCRIPTION=(A=b));");
    holds(with("", "alias"), "DBQ=alias;");
    holds(with("", "sales"), "DSN=sales;");
    holds(with("db", "XE)(A=b"), "no valid host");
    holds(
        text("oracle", "db", 2484, "", "service=pdb"),
        "TCPS)(HOST=db)(PORT=2484))(CONNECT_DATA=(SERVICE_NAME=pdb))(SEC",
    );
}

#[test]
fn a_data_source_has_the_dialect_of_its_driver() {
    assert_eq!(settings("odbc", "", 0, "sales", "").unwrap().product, Product::Oracle);
    assert_eq!(settings("odbc", "", 0, "sales", "dialect=db2").unwrap().product, Product::Db2);
    holds(text("odbc", "", 0, "other", ""), "no ODBC data source `other`");
}

#[test]
fn a_connection_string_is_taken_apart_and_its_password_is_not_shown() {
    let given = settings("odbc", "", 0, "Driver={Db2}; Hostname=db;PWD={s3;}}}", "").unwrap();
    assert_eq!(given.text.unwrap(), "Driver=Db2;UID=u;PWD={s3;}}};Hostname=db;");
    assert!(!given.identity.contains("s3") && given.secrets == ["s3;}"]);
    holds(text("odbc", "", 0, "DSN=other;PWD=s3", ""), "data source `other`");
    holds(text("odbc", "", 0, "DSN=other;PWD={s3", ""), "malformed");
}

#[test]
fn other_servers_get_their_keywords_or_say_what_to_install() {
    assert_eq!(
        text("db2", "db", 0, "a", "tls=try"),
        "Driver=Db2;UID=u;PWD=pw;Hostname=db;Port=50000;Database=a;Protocol=TCPIP;"
    );
    holds(text("db2", "db", 0, "a", "tls=verify"), "cannot protect");
    assert!(settings("teradata", "db", 0, "a", "").is_ok());
    holds(text("teradata", "db", 0, "a", ""), "install the Teradata ODBC Driver");
    holds(text("odbc", "db", 0, "a", "driver=Db3"), "`Db2`");
}

#[test]
fn one_database_has_one_identity() {
    let of = |scheme, host, port, options| settings(scheme, host, port, "a", options).unwrap().identity;
    assert_eq!(of("mssqlnative", "DB", 1433, "tls=try"), of("sqlserver", "db", 0, ""));
    assert_ne!(of("mssql", "db", 0, "instance=x"), of("mssql", "db", 0, "instance=y"));
    assert_ne!(of("odbc", "", 0, "driver=Db2&Hostname=x"), of("odbc", "", 0, "driver=Db2&Hostname=y"));
}
