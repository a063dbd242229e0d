//! How MySQL and MariaDB spell SQL.

use samovar_plugin_api::Type;
use samovar_plugin_api::database::{ColumnType, Dialect, Syntax};

use crate::settings::Settings;

pub fn of(settings: &Settings) -> Dialect {
    // A database's own character set may be a narrower one. TEXT types count bytes, of which a character takes up to four.
    let text = |sql: &str| ColumnType::new(Type::String, &format!("{sql} CHARACTER SET utf8mb4"));
    let column_types = vec![
        // All VARCHARs of a table share 64 KB.
        text("VARCHAR({length})").up_to(255),
        text("TEXT").up_to(16_383),
        text("LONGTEXT"),
        // The length of an Integer or a Number is how it is shown, and no bound.
        ColumnType::new(Type::Integer, "BIGINT"),
        ColumnType::new(Type::Number, "DOUBLE"),
        ColumnType::new(Type::BigNumber, "DECIMAL({length},{precision})").up_to(65),
        ColumnType::new(Type::BigNumber, "DECIMAL(65,30)"),
        ColumnType::new(Type::Boolean, "BOOLEAN"),
        ColumnType::new(Type::Date, "DATETIME(3)"),
        ColumnType::new(Type::Timestamp, "DATETIME(6)"),
        ColumnType::new(Type::Binary, "LONGBLOB"),
    ];
    let backslashes = settings.backslash_escapes.unwrap_or(true);
    Dialect {
        name: if settings.says_mariadb { "MariaDB" } else { "MySQL" }.into(),
        quotes: ('`', '`'),
        syntax: Syntax { backslashes, backtick_names: true, hash_comments: true, ..Syntax::default() },
        column_types,
        counted_key: "BIGINT AUTO_INCREMENT PRIMARY KEY".into(),
        counted_key_skips_zero: true,
        // `MODIFY COLUMN` would drop the column's default, collation, comment and NOT NULL.
        widen_column: None,
        // The columns of an index share 3,072 bytes.
        indexed_text: Some("{column}(100)".into()),
        update_join: Some("UPDATE {table} t JOIN {given} g ON {where} SET {set}".into()),
        delete_join: Some("DELETE t FROM {table} t JOIN {given} g ON {where}".into()),
        next_value: settings.says_mariadb.then(|| "NEXT VALUE FOR {name}".into()),
        ddl_commits: true,
        ..Dialect::default()
    }
}
