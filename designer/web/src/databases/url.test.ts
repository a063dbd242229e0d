import fc from "fast-check";
import { expect, test } from "vitest";
import { escapePart, formatUrl, holdsPassword, parseUrl, unescapePart, type UrlParts } from "./url";

test.each([
  "postgres://etl@${HOST}:${PORT}/shop?tls=verify",
  "postgresql://%%HOST%%:5432/${a/b?c}?tls=try",
  "jdbc:mysql://u:p%40@[::1]:3306/d?useSSL=false&x=${Y}",
  "postgres://%2Frun%2Fpg/d",
  "oracle://user@host//sales",
  "sqlite:${Internal.Entry.Current.Directory}/a%23.db?dates=milliseconds",
  "jndi:SampleData",
  "odbc:DSN",
])("%s comes back from its parts", (url) => expect(formatUrl(parseUrl(url) as UrlParts)).toBe(url));

test.each([
  "${URL}",
  "jdbc:sqlserver://h\\i:5;databaseName=d",
  "jdbc:oracle:thin:@h:5:d",
  "odbc:Driver=x;Key=y",
  "postgres://ann:p/w@host/db",
])("%s is left as text", (url) => expect(parseUrl(url)).toBeNull());

test("what is typed stays in its part", () => {
  const typed = fc.stringMatching(/^([a1@/?:&=#é ]|%4|\$\{a\/b\}){0,6}$/);
  const property = fc.property(typed, typed, typed, typed, fc.boolean(), (user, host, port, database, isServer) => {
    const given = isServer ? { user, host, port, database } : { user: "", host: "", port: "", database };
    const names = ["user", "host", "port", "database"] as const;
    const parts = { ...given, scheme: "x", isServer, password: "", options: "a=b" };
    names.forEach((name) => (parts[name] = escapePart(given[name], name)));
    const read = parseUrl(formatUrl(parts)) as UrlParts;
    expect(names.map((name) => unescapePart(read[name]))).toEqual(names.map((name) => given[name]));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a password in a URL is noticed, unless it is a variable", () => {
  const holding = ["pg://a:b@h/d", "pg://h/d?password=b", "jdbc:oracle:thin:a/b@h:1:d", "odbc:DSN=x;PWD=b"];
  const free = ["pg://a@h:5/d", "pg://a:${P}@h/d", "pg://h/d?password=${P}", "jdbc:oracle:thin:@//h:1/d"];
  expect([...holding, ...free].filter(holdsPassword)).toEqual(holding);
});
