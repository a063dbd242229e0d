// The kinds of database in the connection dialog. Which there are is up to the server's drivers.

export interface DatabaseKind {
  /** The first is the one that is written. */
  schemes: [string, ...string[]];
  title: string;
  /** The usual one. */
  port?: number;
  /** What its database is, if it is not on a server. */
  place?: "File" | "Data source";
}

const KNOWN: DatabaseKind[] = [
  { schemes: ["postgres", "postgresql"], title: "PostgreSQL", port: 5432 },
  { schemes: ["mysql"], title: "MySQL", port: 3306 },
  { schemes: ["mariadb"], title: "MariaDB", port: 3306 },
  { schemes: ["sqlite"], title: "SQLite", place: "File" },
  { schemes: ["sqlserver", "mssql", "mssqlnative"], title: "SQL Server", port: 1433 },
  { schemes: ["oracle"], title: "Oracle", port: 1521 },
  { schemes: ["odbc"], title: "ODBC", place: "Data source" },
  { schemes: ["redshift"], title: "Redshift" },
  { schemes: ["greenplum"], title: "Greenplum" },
];

export function kindOf(written: string): DatabaseKind {
  const scheme = written.toLowerCase().replace(/^jdbc:/, "");
  return KNOWN.find(({ schemes }) => schemes.includes(scheme)) ?? { schemes: [scheme], title: scheme };
}

/** The well-known ones come first. */
export function kindsOf(schemes: string[]): DatabaseKind[] {
  const kinds = [...new Set(schemes)].map(kindOf);
  return [...KNOWN.filter((kind) => kinds.includes(kind)), ...kinds.filter((kind) => !KNOWN.includes(kind))];
}
