// Takes the URL of a connection apart as it is written, variables and all. The engine's parser wants them filled in.

/** Each part with its escapes, so that the parts which the user leaves alone stay as they are. */
export interface UrlParts {
  /** As it is written, such as `postgres` or `jdbc:postgresql`. */
  scheme: string;
  /** It has `//` and a host, and not only a database. */
  isServer: boolean;
  user: string;
  password: string;
  host: string;
  port: string;
  database: string;
  options: string;
}

const VARIABLE = /(\$\{.*?\}|%%.*?%%|\$\[.*?\])/s;

const FORM = new RegExp(
  "^(?<scheme>(?:jdbc:)?[a-z][\\w+.-]*):" +
    "(?<server>//(?:(?<user>[^:/?@]*)(?::(?<password>[^/?]*))?@)?(?<host>\\[[^\\]]*\\]|[^:/?@]*)(?::(?<port>[^:/?@]*))?(?:/|(?=\\?|$)))?" +
    "(?<database>[^?]*)(?:\\?(?<options>.*))?$",
  "dis",
);

/** JDBC's forms that have a grammar of their own, and whole connection strings. */
const UNLIKE_A_URL = /^(jdbc:(sqlserver|jtds|oracle|db2|odbc|h2|hsqldb|derby):|odbc:[^/?]*=)/i;

/** Changes the text around the variables. */
function aroundVariables(text: string, change: (piece: string) => string): string {
  const pieces = text.split(VARIABLE).map((piece, index) => (index % 2 ? piece : change(piece)));
  return pieces.join("");
}

export const isVariable = (text: string): boolean => text !== "" && aroundVariables(text, () => "") === text;

/** Null for a URL that can only be edited as text. */
export function parseUrl(url: string): UrlParts | null {
  // The signs in a variable's name part nothing.
  const masked = url.replace(new RegExp(VARIABLE, "gs"), (variable) => "\0".repeat(variable.length));
  const spans = UNLIKE_A_URL.test(url) ? undefined : FORM.exec(masked)?.indices?.groups;
  if (!spans) return null;
  const part = (name: string): string => (spans[name] ? url.slice(...spans[name]) : "");
  const isServer = part("server") !== "";
  if (isServer ? masked.slice(...(spans.database ?? [])).includes("@") : part("database").startsWith("//")) return null;
  return {
    scheme: part("scheme"),
    isServer,
    user: part("user"),
    password: part("password"),
    host: part("host"),
    port: part("port"),
    database: part("database"),
    options: part("options"),
  };
}

export function formatUrl({ scheme, isServer, user, password, host, port, database, options }: UrlParts): string {
  const query = options && `?${options}`;
  if (!isServer) return `${scheme}:${database.replace(/^\/\//, "/%2F")}${query}`;
  const login = user + (password && `:${password}`);
  return `${scheme}://${login && `${login}@`}${host}${port && `:${port}`}/${database}${query}`;
}

export function escapePart(text: string, part: "user" | "host" | "port" | "database"): string {
  if (part === "host" && /^\[[\da-f:.]*\]$/i.test(text)) return text;
  const signs = part === "database" ? /[@?%]/g : /[@/?%:[]/g;
  return aroundVariables(text, (piece) => piece.replace(signs, encodeURIComponent));
}

export function unescapePart(part: string): string {
  const decoded = (escapes: string): string =>
    new TextDecoder().decode(Uint8Array.from(escapes.split("%").slice(1), (digits) => parseInt(digits, 16)));
  return aroundVariables(part, (piece) => piece.replace(/(%[\da-f]{2})+/gi, decoded));
}

/** Whether a password stands in the URL itself, and not in a variable. */
export function holdsPassword(url: string): boolean {
  const signs = [/:\/\/[^:/?@;]*:([^/?;]+)@/, /^jdbc:oracle:\w+:[^/@]*\/(.+)@/i, /(?:password|pwd)=([^&;]+)/i];
  return signs.some((sign) => !isVariable(sign.exec(url)?.[1] ?? "${}"));
}
