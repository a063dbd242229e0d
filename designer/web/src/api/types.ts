// Generated from designer/api by `SAMOVAR_UPDATE=1 cargo test -p samovar-designer-api`.

/**
 * It changes nothing, and reaches no database or network unless the user has asked for that.
 */
export type Analyse = { document: Document, choices: Choices, 
/**
 * The user has asked for what only a database or the network can tell. The answers serve later calls too.
 */
fetch: boolean, };

export type Analysis = { 
/**
 * By id.
 */
nodes: { [key in string]: NodeFacts }, problems: Array<Problem>, 
/**
 * The names of the connections that the document can use, the project's included.
 */
connections: Array<string>, 
/**
 * The names of the variables that have a value.
 */
variables: Array<string>, };

/**
 * A field as it leaves a step. The first of a trace is the one that was asked for.
 */
export type Ancestor = { node: string, field: Field, 
/**
 * The positions in the trace of the fields that it is, or is made from. A source's field has none.
 */
from: Array<number>, };

export type Bar = { label: string, count: number, };

export type Browse = { folder: BrowsedFolder, 
/**
 * Only names that hold this, in any letter case.
 */
filter: string, };

export type BrowsedFolder = { "at": string } | { "near": { document: Document, choices: Choices, written: string, } };

export type CallSite = { 
/**
 * The name of the step or the entry.
 */
node: string, 
/**
 * How it names the old file.
 */
before: string, 
/**
 * How it would name the new one.
 */
after: string | null, };

export type Caller = { path: string, revision: string, isKettle: boolean, calls: Array<CallSite>, 
/**
 * Why none of its calls can be repointed.
 */
obstacle: string | null, };

export type Callers = { callers: Array<Caller>, 
/**
 * The files that are too broken to tell.
 */
unread: Array<string>, 
/**
 * There were too many files to look at all.
 */
isCut: boolean, };

export type Catalog = { types: Array<NodeType>, 
/**
 * The JSON Schemas of the keys that all steps have, and all entries.
 */
stepSchema: JsonValue, entrySchema: JsonValue, 
/**
 * Those of a file's top-level keys.
 */
transformationSchema: JsonValue, jobSchema: JsonValue, };

export type Cause = "invalid" | "forbidden" | "conflict";

/**
 * What the step that gives a field has done to it.
 */
export type Change = "kept" | "new" | "changed";

/**
 * What the user has chosen for planning, previews and runs of a document.
 */
export type Choices = { params: { [key in string]: string }, 
/**
 * An environment of the project's file. Without it, the one that the server was started with.
 */
environment: string | null, };

export type Column = { field: Field, 
/**
 * Under the field's format. Long ones are cut, and end in `…`.
 */
values: Array<string | null>, nulls: number, distinct: number, 
/**
 * Ranges of numbers and dates in their order, and otherwise the commonest values.
 */
histogram: Array<Bar>, };

export type ConnectionTested = { 
/**
 * Where it has led, with variables filled in.
 */
database: string, 
/**
 * That is a file which does not exist yet.
 */
isNewFile: boolean, };

/**
 * The paths of a Kettle file, and of the TOML file that it has become.
 */
export type Conversion = { old: string, new: string, };

export type Databases = { 
/**
 * What the URLs that some driver takes start with.
 */
schemes: Array<string>, 
/**
 * What the project's file declares, or says over the document's own.
 */
shared: Array<SharedConnection>, };

/**
 * A file with its unsaved edits.
 */
export type Document = { 
/**
 * From the designer's folder, with `/` between the names, or `repo:/PATH`. The file need not exist.
 */
path: string, 
/**
 * The TOML that the drawing began as, which holds the comments and the layout of the text. It is empty for a new
 * file, and stays the same across saves.
 */
base: string, drawing: Drawing, };

/**
 * A tab's unsaved edits. Only one page ever writes the drafts of an id, so pages cannot replace each other's.
 */
export type Draft = { mark: DraftMark, 
/**
 * The drafts of earlier pages that this one has gone on from.
 */
follows: Array<DraftMark>, document: Document, 
/**
 * That of the file that the edits were made to.
 */
revision: string | null, isKettle: boolean, };

export type DraftMark = { 
/**
 * A UUID.
 */
id: string, 
/**
 * It grows with each edit.
 */
version: number, };

export type Drawing = { kind: Kind, 
/**
 * The file's top-level keys, such as `name`, `params` and `connections`, but for its nodes, `canvas` and `notes`.
 * A job's `start` holds a node's id. A connection is always a table.
 */
properties: { [key in string]: JsonValue }, 
/**
 * In the file's order.
 */
nodes: Array<Node>, 
/**
 * In the order of their lists in the file.
 */
hops: Array<Hop>, notes: Array<Note>, };

export type EquivalentStep = { type: string, 
/**
 * With those that all steps have, such as `description`.
 */
options: { [key in string]: JsonValue }, };

/**
 * Runs statements: all or none, unless the database commits those that define tables.
 */
export type ExecuteSql = { document: Document, choices: Choices, connection: string, sql: string, };

/**
 * Why a call has no reply.
 */
export type Failure = { cause: Cause, message: string, help: string | null, };

export type Field = { name: string, 
/**
 * As in TOML, such as `big-number`.
 */
type: string, 
/**
 * Those of its settings that are not the default, such as `mask`.
 */
format: { [key in string]: JsonValue }, change: Change, };

export type FileContent = { path: string, 
/**
 * In bytes, as it is on the disk.
 */
size: number, 
/**
 * `gzip` or `zip`.
 */
packing: string | null, 
/**
 * The one that was asked for, unless the file starts with the mark of another.
 */
encoding: string, 
/**
 * It is no text, and has no lines.
 */
isBinary: boolean, 
/**
 * A very long one ends in `…`.
 */
lines: Array<string>, hasMore: boolean, 
/**
 * The first line with bytes that are no text in the encoding. They are shown as U+FFFD.
 */
undecodableLine: number | null, };

/**
 * The handle of the file's run, if one is going on.
 */
export type FindRun = { path: string, };

export type FolderEntry = { name: string, isFolder: boolean, 
/**
 * In bytes. Only ordinary files have one.
 */
size: number | null, 
/**
 * In milliseconds since 1970.
 */
modified: number | null, };

/**
 * The paths of the files that a document runs, at any depth, as far as they are known before it runs.
 */
export type GetCalledFiles = { document: Document, choices: Choices, };

export type GetCatalog = Record<symbol, never>;

export type GetContent = { document: Document, choices: Choices, 
/**
 * As an option spells it. Of the files that a wildcard stands for, the first is read.
 */
written: string, encoding: string | null, lines: number, };

/**
 * It connects to nothing.
 */
export type GetDatabases = { document: Document, choices: Choices, };

/**
 * The step that `samovar convert` would write in place of this one, such as a script for JavaScript.
 */
export type GetEquivalent = { type: string, options: { [key in string]: JsonValue }, 
/**
 * The fields that come in.
 */
fields: Array<Field>, };

export type GetFunctions = Record<symbol, never>;

export type GetHistory = { path: string, };

export type GetPastRun = { path: string, id: string, };

/**
 * It writes nothing. A newer one of the same path stops one that is still going on.
 */
export type GetPreview = { document: Document, choices: Choices, node: string, output: string | null, 
/**
 * How many at most.
 */
rows: number, 
/**
 * The user has asked for rows from a database or the network. They serve later calls too.
 */
fetch: boolean, 
/**
 * The user has asked for the true rows, however long they take, in place of those of a sample.
 */
whole: boolean, };

/**
 * What `open` would give as the revision, even of a file that cannot be opened. Null if there is no such file.
 */
export type GetRevision = { path: string, };

export type GetRunOptions = { document: Document, environment: string | null, };

/**
 * It waits a moment for the run to end.
 */
export type GetRunProgress = { handle: string, 
/**
 * The number of the last line of the log that the page has.
 */
after: number, };

export type GetSession = Record<symbol, never>;

/**
 * What `samovar sql` prints. It connects, and changes nothing.
 */
export type GetTableSql = { document: Document, choices: Choices, 
/**
 * Only for the tables of the step with this id.
 */
node: string | null, };

/**
 * The TOML that saving would write.
 */
export type GetText = { document: Document, };

export type GetWorkspace = Record<symbol, never>;

export type Hop = { id: string, 
/**
 * The id of the node that it leaves.
 */
from: string, 
/**
 * In a transformation, a named output such as `false` or `errors`, and null for the main one.
 * In a job, `on-success`, `on-failure` or `always`.
 */
output: string | null, 
/**
 * The id of the node that it reaches.
 */
to: string, 
/**
 * In a transformation, the key that holds it if that is not `from`: a named input such as `lookup`, or `after`.
 */
input: string | null, disabled: boolean, };

/**
 * Has a reader of the document look at its file. It changes nothing.
 */
export type Infer = { document: Document, choices: Choices, type: string, 
/**
 * The step's options, which the reader keeps to. That holds for its `fields` too.
 */
options: { [key in string]: JsonValue }, 
/**
 * How many rows to look at, or null for all.
 */
rows: number | null, };

export type Inferred = { 
/**
 * It is another than was asked if only that can read the file.
 */
type: string, 
/**
 * All options of the step that is proposed, but for `fields`, which the `columns` give.
 */
options: { [key in string]: JsonValue }, rows: number, 
/**
 * There are no more rows than those.
 */
isWhole: boolean, 
/**
 * How the file is written, as a label and a text.
 */
findings: Array<[string, string]>, columns: Array<ScannedColumn>, questions: Array<OpenQuestion>, remarks: Array<string>, };

export type JsonValue = number | string | boolean | Array<JsonValue> | { [key in string]: JsonValue } | null;

export type KeepSession = { tabs: OpenTabs | null, drafts: Array<Draft>, 
/**
 * Drafts to drop, unless they have gone on to a later version.
 */
forget: Array<DraftMark>, };

export type Kind = "transformation" | "job";

/**
 * The files that still run the old one, in the designer's folder or else in the repository that holds it.
 */
export type ListCallers = { conversion: Conversion, };

export type ListPipelines = { 
/**
 * Those of the repository, and not those of the folder.
 */
stored: boolean, };

export type Listing = { 
/**
 * It is absolute.
 */
folder: string, 
/**
 * Folders come first.
 */
entries: Array<FolderEntry>, 
/**
 * How many more there are than are listed.
 */
more: number, };

export type LogLevel = "error" | "warning" | "info" | "detail" | "debug";

export type LogLine = { 
/**
 * From 1. A gap shows where lines were left out.
 */
number: number, 
/**
 * In milliseconds since 1970.
 */
time: number, level: LogLevel, 
/**
 * The step or entry, after the files that it is in.
 */
source: string, message: string, };

/**
 * A step or a job's entry.
 */
export type Node = { 
/**
 * It never changes. For a node of [`Document::base`], it is the name that the node has there.
 */
id: string, name: string, type: string, 
/**
 * Its corner on the canvas. The page lays out nodes that have none.
 */
at: [number, number] | null, 
/**
 * All its keys but `type` and those that are hops. In lists of tables, the short form is spelt out.
 * A list in `distribute` holds ids. A name that leads to no node stays under the key of its hops, and a whole number
 * that JavaScript would round is text.
 */
options: { [key in string]: JsonValue }, };

export type NodeFacts = { 
/**
 * The fields that come in, by key: `from`, or a named input. They are given for a faulty step too.
 */
inputs: { [key in string]: Array<Field> }, 
/**
 * The main one first. There are none if the step could not be planned.
 */
outputs: Array<OutputFacts>, 
/**
 * Its fields wait for `fetch`.
 */
needsFetch: boolean, 
/**
 * Such as which way a script runs.
 */
remarks: Array<string>, };

export type NodeType = { 
/**
 * The kind of file that it stands in.
 */
kind: Kind, type: string, 
/**
 * Its name for people, such as "CSV input".
 */
title: string, category: string, 
/**
 * One sentence.
 */
summary: string, 
/**
 * Its ids in Kettle, for searching.
 */
kettle: Array<string>, 
/**
 * Whether hops may reach its `from`.
 */
takesRows: boolean, 
/**
 * The keys of its named inputs.
 */
inputs: Array<string>, 
/**
 * The named outputs that it has whatever its options, such as `true` and `false`. `errors` is not listed.
 */
outputs: Array<string>, 
/**
 * Whether it can look at its file and propose its fields.
 */
infers: boolean, 
/**
 * The JSON Schema of its own options.
 */
schema: JsonValue, 
/**
 * The shared library that it comes from.
 */
library: string | null, };

export type Note = { id: string, text: string, at: [number, number], size: [number, number] | null, bold: boolean, italic: boolean, 
/**
 * As `#rrggbb`.
 */
color: string | null, background: string | null, };

export type OfferedAnswer = { label: string, example: string, 
/**
 * To the column's field, or else to the step's options.
 */
changes: { [key in string]: JsonValue }, };

export type Open = { path: string, };

export type OpenQuestion = { text: string, 
/**
 * The column that it is about, which stays text until it is answered. Without one it is about the file: the
 * proposal then follows the first answer, and any other needs a new call.
 */
column: number | null, answers: Array<OfferedAnswer>, };

export type OpenTabs = { paths: Array<string>, active: string | null, };

export type Opened = { document: Document, 
/**
 * Stands for what the file holds now.
 */
revision: string, 
/**
 * It is Kettle's XML, which is never written: saving makes a TOML file.
 */
isKettle: boolean, 
/**
 * What the file holds that the drawing does not.
 */
leftOut: Array<string>, };

export type OutputFacts = { 
/**
 * Null for a main output that has no name.
 */
name: string | null, fields: Array<Field>, };

export type PipelineFile = { 
/**
 * As a document's.
 */
path: string, kind: Kind, };

export type Pipelines = { files: Array<PipelineFile>, 
/**
 * The folder is too large to be searched to its end. What is left out lies deepest.
 */
isCut: boolean, };

export type Preview = { columns: Array<Column>, rows: number, 
/**
 * The step gives no more rows than these.
 */
isComplete: boolean, 
/**
 * It comes from only so many rows of each source, so a run would give other rows.
 */
sampled: number | null, 
/**
 * The ids of the steps that wait for `fetch`. There are then no rows.
 */
needsFetch: Array<string>, 
/**
 * When the oldest fetched rows that it uses were fetched, in milliseconds since 1970.
 */
fetchedAt: number | null, 
/**
 * Why there are no rows, or no more.
 */
problems: Array<Problem>, };

/**
 * A fault that loading, planning or a row has met.
 */
export type Problem = { 
/**
 * The id of the node at fault.
 */
node: string | null, message: string, help: string | null, 
/**
 * The option at fault, as a path such as `fields[2].mask`.
 */
key: string | null, 
/**
 * The place in that option's text, in UTF-16 units.
 */
span: [number, number] | null, field: string | null, value: string | null, 
/**
 * Where the row at fault was read.
 */
file: string | null, line: number | null, 
/**
 * Names and values of the row at fault.
 */
row: Array<[string, string | null]>, };

/**
 * Changes a caller as [`ListCallers`] has shown, unless it is no longer at `revision`. It answers with the new revision.
 */
export type Repoint = { conversion: Conversion, caller: string, revision: string, 
/**
 * The user has chosen to change Kettle's XML, which is refused otherwise.
 */
changesKettle: boolean, };

export type RunHistory = { 
/**
 * The file's newest runs, the newest first.
 */
runs: Array<RunSummary>, isOff: boolean, };

/**
 * What can be chosen for a run.
 */
export type RunOptions = { params: Array<RunParam>, environments: Array<string>, configurations: Array<string>, 
/**
 * This and the next two hold for a run that chooses none.
 */
defaultEnvironment: string | null, defaultConfiguration: string | null, defaultLevel: LogLevel, };

export type RunParam = { name: string, description: string | null, 
/**
 * The project's value, or else the document's. A secret is `***`.
 */
default: string | null, isSecret: boolean, };

/**
 * A timed piece of a run, or the sum of several that are alike.
 */
export type RunPhase = { kind: RunPhaseKind, name: string, 
/**
 * The position of the phase that it is in.
 */
parent: number | null, 
/**
 * In seconds from the start of the run.
 */
start: number, seconds: number, 
/**
 * How many times it began, how many of them ended with no success, and how many have not ended.
 */
count: number, failed: number, unfinished: number, error: string | null, rows: StepRows | null, };

export type RunPhaseKind = "job" | "transformation" | "entry" | "load" | "plan" | "connect" | "query" | "step" | "commit";

export type RunProgress = { run: RunSummary, 
/**
 * Each after the one that it is in.
 */
phases: Array<RunPhase>, phasesLeftOut: number, log: Array<LogLine>, 
/**
 * Known once it has ended. A run of the history has only its `error`.
 */
problems: Array<Problem>, };

export type RunStatus = "running" | "stopping" | "succeeded" | "failed" | "stopped" | "killed";

export type RunSummary = { 
/**
 * As in `samovar history`. It is empty until the run has begun.
 */
id: string, status: RunStatus, 
/**
 * In milliseconds since 1970.
 */
started: number, seconds: number, environment: string | null, 
/**
 * Those that it was given. A secret has no value.
 */
params: Array<[string, string | null]>, 
/**
 * As the command line tells it.
 */
error: string | null, };

/**
 * It fails with a conflict, and writes nothing, if the target is not at `revision`.
 */
export type Save = { document: Document, 
/**
 * Where to write. The page then keeps this as the document's path.
 */
target: string, 
/**
 * Null if the target must not exist yet.
 */
revision: string | null, };

export type Saved = { revision: string, 
/**
 * What the page is to go on with, if saving has changed more than the path, as a conversion does.
 */
document: Document | null, 
/**
 * What the user should know, such as the variables that now stand for passwords.
 */
remarks: Array<string>, };

export type ScannedColumn = { 
/**
 * Its entry in the step's `fields`.
 */
field: { [key in string]: JsonValue }, 
/**
 * The other types that take all its values, each as changes to `field`, among which a null takes its key away.
 */
otherTypes: Array<{ [key in string]: JsonValue }>, nulls: number, min: string | null, max: string | null, length: number, examples: Array<string>, remark: string | null, };

/**
 * A function or an operator, as `samovar functions` lists it.
 */
export type ScriptFunction = { name: string, group: string, about: string, 
/**
 * Such as `(String, Integer) -> String`.
 */
forms: Array<string>, 
/**
 * Expressions, each with its result.
 */
examples: Array<[string, string]>, 
/**
 * Its names in Kettle, SQL and other languages, for searching.
 */
knownAs: Array<string>, };

/**
 * What the user left open in the designer's folder.
 */
export type Session = { tabs: OpenTabs, drafts: Array<Draft>, };

export type SharedConnection = { name: string, 
/**
 * With stars for a password. Null if it has none, or if that is a secret as a whole.
 */
url: string | null, };

/**
 * How an option of the document names the absolute `path`.
 */
export type SpellPath = { document: Document, path: string, };

export type SqlExecuted = { statements: number, };

/**
 * Runs a document with its unsaved edits, and gives the run's handle. It is a conflict if the file is running.
 */
export type StartRun = { document: Document, choices: Choices, level: LogLevel | null, configuration: string | null, };

export type StepRows = { read: number, written: number, rejected: number, 
/**
 * Seconds spent in the step, summed over the threads.
 */
busy: number, 
/**
 * Seconds into the run, and the greater of the rows read and written by then.
 */
samples: Array<[number, number]>, };

/**
 * The first interrupts the run, which then undoes what it wrote. The second ends its process at once.
 */
export type StopRun = { handle: string, };

export type TableSql = { connection: string, sql: string, 
/**
 * It has no statement, and no note on what must be done by hand.
 */
isSettled: boolean, };

/**
 * Connects as `samovar check` does, and changes nothing. It fails with what is wrong.
 */
export type TestConnection = { document: Document, choices: Choices, name: string, 
/**
 * In place of its own, for this test alone.
 */
password: string | null, };

/**
 * Follows a field back through the steps.
 */
export type Trace = { document: Document, choices: Choices, node: string, output: string | null, field: string, };

/**
 * Reads a text as each language that Kettle is scripted in. There are no readings of a text that is Rhai already.
 */
export type Translate = { text: string, 
/**
 * The fields that come in.
 */
fields: Array<Field>, 
/**
 * It is to be one expression that gives true or false.
 */
isCondition: boolean, };

export type Translation = { 
/**
 * Its name for people.
 */
language: string, rhai: string | null, 
/**
 * Why there is no Rhai.
 */
refusal: string | null, };

export type WorkspaceFacts = { 
/**
 * This and the next are absolute.
 */
folder: string, dataFolders: Array<string>, hasRepository: boolean, version: string, };

export interface Calls {
  "analyse": { request: Analyse; reply: Analysis };
  "browse": { request: Browse; reply: Listing };
  "called-files": { request: GetCalledFiles; reply: Array<string> };
  "callers": { request: ListCallers; reply: Callers };
  "catalog": { request: GetCatalog; reply: Catalog };
  "content": { request: GetContent; reply: FileContent };
  "databases": { request: GetDatabases; reply: Databases };
  "equivalent": { request: GetEquivalent; reply: EquivalentStep };
  "execute-sql": { request: ExecuteSql; reply: SqlExecuted };
  "find-run": { request: FindRun; reply: string | null };
  "functions": { request: GetFunctions; reply: Array<ScriptFunction> };
  "history": { request: GetHistory; reply: RunHistory };
  "infer": { request: Infer; reply: Inferred };
  "keep": { request: KeepSession; reply: null };
  "open": { request: Open; reply: Opened };
  "past-run": { request: GetPastRun; reply: RunProgress };
  "pipelines": { request: ListPipelines; reply: Pipelines };
  "preview": { request: GetPreview; reply: Preview };
  "repoint": { request: Repoint; reply: string };
  "revision": { request: GetRevision; reply: string | null };
  "run": { request: StartRun; reply: string };
  "run-options": { request: GetRunOptions; reply: RunOptions };
  "run-progress": { request: GetRunProgress; reply: RunProgress };
  "save": { request: Save; reply: Saved };
  "session": { request: GetSession; reply: Session };
  "spell": { request: SpellPath; reply: string };
  "stop-run": { request: StopRun; reply: null };
  "table-sql": { request: GetTableSql; reply: Array<TableSql> };
  "test-connection": { request: TestConnection; reply: ConnectionTested };
  "text": { request: GetText; reply: string };
  "trace": { request: Trace; reply: Array<Ancestor> };
  "translate": { request: Translate; reply: Array<Translation> };
  "workspace": { request: GetWorkspace; reply: WorkspaceFacts };
}
