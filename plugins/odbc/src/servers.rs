//! The kinds of server that a URL can name, and the keywords that lead each one's ODBC driver to it.

use samovar_plugin_api::database::Case::{self, Kept, Lower, Upper};

use crate::product::Product;

pub struct Server {
    /// With the types of Kettle connections, in lower case.
    pub schemes: &'static [&'static str],
    /// The ODBC driver to install.
    pub driver: &'static str,
    /// That driver's name holds one of these.
    pub signs: &'static [&'static str],
    pub product: Product,
    pub folds: Case,
    pub port: Option<u16>,
    /// Values are templates with `{host}`, `{port}` and `{database}`. One that comes out empty is left off.
    pub keywords: &'static [(&'static str, &'static str)],
}

type Words = &'static [&'static str];

const fn server(schemes: Words, driver: &'static str, signs: Words, folds: Case) -> Server {
    let keywords = &[("Server", "{host}"), ("Port", "{port}"), ("Database", "{database}")];
    Server { schemes, driver, signs, product: Product::Standard, folds, port: None, keywords }
}

pub const ALL: &[Server] = &[
    server(&["odbc"], "an ODBC driver", &[], Upper),
    Server {
        product: Product::SqlServer,
        ..server(
            &["mssql", "mssqlnative", "sqlserver"],
            "Microsoft's ODBC Driver for SQL Server (msodbcsql18)",
            &["for sql server"],
            Kept,
        )
    },
    Server {
        product: Product::Oracle,
        ..server(&["oracle"], "Oracle Instant Client with its ODBC package", &["oracle"], Upper)
    },
    Server {
        product: Product::Db2,
        port: Some(50000),
        keywords: &[("Hostname", "{host}"), ("Port", "{port}"), ("Database", "{database}"), ("Protocol", "TCPIP")],
        ..server(&["db2"], "IBM's Data Server Driver for ODBC and CLI", &["db2"], Upper)
    },
    Server {
        product: Product::Db2,
        keywords: &[("System", "{host}"), ("DefaultLibraries", "{database}")],
        ..server(&["as/400", "as400"], "the IBM i Access ODBC Driver", &["ibm i access", "iseries"], Upper)
    },
    Server {
        port: Some(1526),
        keywords: &[
            ("Host", "{host}"),
            ("Service", "{port}"),
            ("Database", "{database}"),
            ("Protocol", "onsoctcp"),
            ("DELIMIDENT", "y"),
        ],
        ..server(&["informix"], "the Informix Client SDK", &["informix"], Lower)
    },
    Server {
        keywords: &[("DBCName", "{host}"), ("TdmstPortNumber", "{port}"), ("DefaultDatabase", "{database}")],
        ..server(&["teradata"], "the Teradata ODBC Driver", &["teradata"], Kept)
    },
    Server {
        port: Some(5001),
        ..server(&["sybase"], "the ODBC driver of SAP ASE", &["adaptive server", "sybase ase"], Kept)
    },
    Server {
        port: Some(2638),
        keywords: &[("Host", "{host}:{port}"), ("DatabaseName", "{database}")],
        ..server(&["sybaseiq"], "the ODBC driver of SAP IQ", &["sybase iq", "sap iq"], Kept)
    },
    server(&["vertica", "vertica5"], "Vertica's client drivers", &["vertica"], Kept),
    Server {
        keywords: &[("Servername", "{host}"), ("Port", "{port}"), ("Database", "{database}")],
        ..server(&["netezza"], "the Netezza ODBC driver", &["netezza"], Upper)
    },
    Server {
        port: Some(8563),
        keywords: &[("EXAHOST", "{host}:{port}"), ("EXASCHEMA", "{database}")],
        ..server(&["exasol4", "exasol"], "the Exasol ODBC driver", &["exasol"], Upper)
    },
    Server {
        port: Some(3050),
        keywords: &[("DBNAME", "{host}/{port}:{database}")],
        ..server(&["firebird", "interbase"], "the Firebird ODBC driver", &["firebird", "interbase"], Upper)
    },
    Server {
        keywords: &[("Host", "{host}"), ("Port", "{port}"), ("Database", "{database}")],
        ..server(&["monetdb"], "the MonetDB ODBC driver", &["monetdb"], Lower)
    },
    server(&["ingres", "vectorwise"], "Actian's ODBC driver", &["ingres", "actian"], Lower),
    server(&["cache"], "the InterSystems ODBC driver", &["intersystems"], Kept),
    server(&["sapdb"], "the MaxDB ODBC driver", &["maxdb"], Upper),
    server(&["kingbasees"], "the KingbaseES ODBC driver", &["kingbase"], Upper),
    server(&["googlebigquery"], "the ODBC driver for BigQuery", &["bigquery"], Kept),
    server(&["msaccess", "dbase"], "an ODBC driver for such files", &[], Kept),
    server(
        &["extendb", "neoview", "oraclerdb", "remedy-ar-system", "sqlbase", "universe"],
        "the vendor's ODBC driver",
        &[],
        Upper,
    ),
];

impl Server {
    /// Of the drivers that are for this server, the one with the highest numbers in its name.
    pub fn newest<'a>(&self, drivers: &'a [String]) -> Option<&'a String> {
        let version = |name: &&String| -> Vec<u64> {
            name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|digits| digits.parse().ok()).collect()
        };
        drivers
            .iter()
            .filter(|name| self.signs.iter().any(|sign| name.to_lowercase().contains(sign)))
            .max_by_key(version)
    }
}
