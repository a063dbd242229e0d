/*
 * Samovar's plugin ABI, version 2. This header is all that a plugin needs (C11 or C++); it links to nothing.
 *
 * A plugin is a shared library that defines samovar_plugin(). The simplest step fills in `descriptor`, `schema`,
 * `plan`, `process` and `release` of a SamovarStep, and leaves the rest null.
 *
 * These rules hold wherever a comment does not say otherwise.
 *
 * Versions   A struct that starts with `size` only ever grows at its end. Whoever fills one sets `size` to its sizeof.
 *            Structs without it never change. A host refuses a plugin of a newer ABI version.
 * Ownership  A pointer argument is not null, and is lent for the length of the call, with all that it points to.
 *            Whoever allocates, releases: what outlives a call comes with a `release` for its receiver to call once,
 *            on any thread. A library is never unloaded.
 * Threads    A call may come on any thread. What is lent for a call is for that thread alone, except the host.
 * Errors     A function that returns a SamovarStatus fails with `return reply->fail(reply, error);`. No exception,
 *            panic or longjmp may leave a function.
 * JSON       Keys that a reader does not know are ignored. Those in brackets below may be left out.
 *
 *   error    A message as plain text, or {"message", ["field", "value", "help", "key", "file", "line"]}, where `key`
 *            is the option at fault. Messages are in lower case, with no full stop.
 *   field    {"name", "type", ["format": {"mask", "length", "precision", ...}]}. The types are "string", "integer",
 *            "number", "big-number", "boolean", "date", "timestamp" and "binary".
 *   element  An XML element of a Kettle file: {"tag", "text", "children": [element]}.
 */
#ifndef SAMOVAR_H
#define SAMOVAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SAMOVAR_ABI_VERSION 2

/* ---- Text and replies ---- */

/* UTF-8, or a path in the system's own bytes. It need not end in a zero byte. Null `data` stands for no text. */
typedef struct SamovarText {
    const char *data;
    size_t len;
} SamovarText;

/* A string literal as the initializer of a SamovarText. In a call, use samovar_text(). */
#define SAMOVAR_TEXT(literal) {literal, sizeof(literal) - 1}

typedef int32_t SamovarStatus;
enum { SAMOVAR_OK = 0, SAMOVAR_FAILED = 1 };

/* Takes the text or the error that a call ends with. Both functions copy it. To call the host, see SamovarAnswer. */
typedef struct SamovarReply SamovarReply;
struct SamovarReply {
    size_t size;
    SamovarStatus (*answer)(SamovarReply *reply, SamovarText text); /* returns SAMOVAR_OK */
    SamovarStatus (*fail)(SamovarReply *reply, SamovarText error);  /* returns SAMOVAR_FAILED */
};

/* ---- Columns ---- */

/* The Arrow C Data Interface. */
#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

/* The type of a field, and the Arrow format of its columns. */
typedef uint32_t SamovarType;
enum {
    SAMOVAR_STRING = 0,     /* "vu": UTF-8 views */
    SAMOVAR_INTEGER = 1,    /* "l": int64_t */
    SAMOVAR_NUMBER = 2,     /* "g": double */
    SAMOVAR_BIG_NUMBER = 3, /* "vu": decimal text such as -12.50. The host's columns of it say SAMOVAR_STRING. */
    SAMOVAR_BOOLEAN = 4,    /* "b": bits */
    SAMOVAR_DATE = 5,       /* "tsm:UTC": int64_t milliseconds since 1970 */
    SAMOVAR_TIMESTAMP = 6,  /* "d:38,0": 128-bit nanoseconds since 1970 */
    SAMOVAR_BINARY = 7      /* "vz": byte views */
};

/*
 * A column, which is absent if `array.release` is null. Its receiver may keep the array beyond the call by moving it:
 * copy the struct, set `release` to null in the original, and release the copy later. Nobody changes the buffers of an
 * array once it has been passed on.
 *
 * The host checks a plugin's arrays, including each view, also those of nulls. It has to trust that the buffers are as
 * long as the array says. It counts the nulls itself, and copies values that are not aligned to their size.
 */
typedef struct SamovarColumn {
    SamovarType type;
    struct ArrowArray array;
} SamovarColumn;

/* Some rows of one input; a step never gets an empty batch. */
typedef struct SamovarBatch SamovarBatch;
struct SamovarBatch {
    size_t size;
    size_t len;
    /* Rises along the input, perhaps with gaps. */
    uint64_t number;
    /* One for each input field. Only those that the plan reads or holds are present. */
    SamovarColumn *columns;
    size_t column_count;
    /* Null in a batch that is only lent. */
    void (*release)(SamovarBatch *batch);
};

/* ---- What a step gives back ---- */

typedef struct SamovarIndexes {
    const uint32_t *data;
    size_t len;
} SamovarIndexes;

/* Which input row each output row came from. The host carries the columns that the step does not make. */
enum {
    SAMOVAR_SAME = 0,   /* every row of the batch, once and in order */
    SAMOVAR_PICKED = 1, /* the rows in `picked`, which may repeat */
    SAMOVAR_NEW = 2     /* `new_rows` rows that stand for no row of the batch, and carry no column */
};

typedef struct SamovarRows {
    size_t size;
    /* The output's position in the outline; the main one is 0. */
    size_t output;
    uint32_t taken;
    SamovarIndexes picked;
    size_t new_rows;
    /* By output field. Carried and unwanted fields are absent, or missing at the end. */
    SamovarColumn *columns;
    size_t column_count;
} SamovarRows;

/* Finds the rows of one split in their file. It is asked only about rows that fail, by any threads at once. */
typedef struct SamovarLocator SamovarLocator;
struct SamovarLocator {
    size_t size;
    /* Answers [{"file", "line", "text"}], with an entry for each of `rows`, which rise. */
    SamovarStatus (*locate)(SamovarLocator *locator, SamovarIndexes rows, SamovarReply *reply);
    void (*release)(SamovarLocator *locator); /* may be null */
};

/* Collects the results of one call. */
typedef struct SamovarOutput SamovarOutput;
struct SamovarOutput {
    size_t size;
    /* Moves the arrays out of `rows`. If it fails, so does the call, with the host's reason. */
    SamovarStatus (*emit)(SamovarOutput *out, const SamovarRows *rows);
    /* Refuses a row of the batch; in a source, of the rows that this call emits. The host drops the output rows that
     * came from it, and sends it to the error output, or fails the run if nothing takes that. */
    void (*reject)(SamovarOutput *out, size_t row, SamovarText error);
    /* The same, with the name of the field and the value at fault. */
    void (*reject_value)(SamovarOutput *out, size_t row, SamovarText field, SamovarText value, SamovarText error);
    /* In a source: says where this call's rows stand. The host keeps the locator, and releases it. */
    void (*locate_with)(SamovarOutput *out, SamovarLocator *locator);
    /* In an ordered step: says that it wants no more input. */
    void (*want_no_more)(SamovarOutput *out);
};

/* ---- Databases ---- */

/* Takes the next rows of a result, which it may move. It clears `*more` if it wants no further ones. */
typedef SamovarStatus (*SamovarSink)(void *context, SamovarBatch *batch, bool *more, SamovarReply *reply);

enum { SAMOVAR_SAVEPOINT_SET, SAMOVAR_SAVEPOINT_RELEASE, SAMOVAR_SAVEPOINT_UNDO };

/* Makes the call that a session is busy with fail soon. Any thread may use it, also once the session is released. */
typedef struct SamovarInterrupter SamovarInterrupter;
struct SamovarInterrupter {
    size_t size;
    void (*interrupt)(SamovarInterrupter *interrupter);
    void (*release)(SamovarInterrupter *interrupter);
};

/*
 * A session in a database: a driver's, which the host opens, or the host's, which a step borrows for a batch at a time.
 * Its user calls it from one thread at a time. A call that fails may have done part of its work. If the values of a row
 * are at fault, its error has "refusal": true, and "row" if that is known.
 *
 * A table is {["catalog"], ["schema"], "name"}, each spelt exactly. A statement is {"sql", ["binding"], ["parameters":
 * [field]], ["results": [field]], ["limit": rows of each run]}, and its binding one of:
 *   "none"                  It runs once, as it is written, and the batch may be null. This is the default.
 *   "each-row"              It runs as if once for each row, whose values take the place of the marks `?`. The batches
 *                           of a query end in one more column: an Integer, the index of the row that was given.
 *   {"table": {"at": n}}    The batch is a table at byte n of the SQL, with the columns samovar_row (the index),
 *                           samovar_0, samovar_1 and so on. Only for a dialect that has "update-join".
 */
typedef struct SamovarSession SamovarSession;
struct SamovarSession {
    size_t size;
    /* Answers {"columns": [{"field", "declared": its SQL type}]}, or `null` if there is no such table or view. */
    SamovarStatus (*describe)(SamovarSession *session, SamovarText table, SamovarReply *reply);
    /* Answers the [field] that a query would give. They are the "results" of later calls of `query`. */
    SamovarStatus (*describe_query)(SamovarSession *session, SamovarText statement, SamovarReply *reply);
    /* Gives the rows of a query to `sink` as they arrive. */
    SamovarStatus (*query)(SamovarSession *session, SamovarText statement, SamovarBatch *given, SamovarSink sink,
                           void *context, SamovarReply *reply);
    /* Runs one statement, and sets `*count` to how many rows it matched or gave. */
    SamovarStatus (*execute)(SamovarSession *session, SamovarText statement, SamovarBatch *given, uint64_t *count,
                             SamovarReply *reply);
    /* Inserts rows. `load` is {"table", "columns": [field], ["key": column]}. With a key, `sink` is given its generated
     * values, as one Integer column. */
    SamovarStatus (*load)(SamovarSession *session, SamovarText load, SamovarBatch *rows, SamovarSink sink,
                          void *context, SamovarReply *reply);
    /* Calls {"name": as SQL, "arguments": [["in" | "out" | "in-out", field]], ["result": field]} for each row. `sink` is
     * given one batch: the result, and the arguments that come out. */
    SamovarStatus (*call)(SamovarSession *session, SamovarText procedure, SamovarBatch *given, SamovarSink sink,
                          void *context, SamovarReply *reply);
    /* Adds a savepoint, or removes the newest and keeps or undoes the changes since. */
    SamovarStatus (*savepoint)(SamovarSession *session, uint32_t action, SamovarReply *reply);
    /* These three are null in the host's sessions. A transaction begins by itself. */
    SamovarStatus (*commit)(SamovarSession *session, SamovarReply *reply);
    SamovarStatus (*rollback)(SamovarSession *session, SamovarReply *reply);
    /* It may be null, or return null. */
    SamovarInterrupter *(*interrupter)(SamovarSession *session);
    void (*release)(SamovarSession *session);
};

/*
 * A kind of database. It lasts for ever, and any threads may call it at once. An address is {"scheme", "host", "port",
 * "database", "user", "password", "options": [[name, value]], "folder": where relative paths start}.
 */
typedef struct SamovarDriver SamovarDriver;
struct SamovarDriver {
    size_t size;
    /* [scheme]: what its URLs start with, in lower case. A Kettle connection's scheme is its type. */
    SamovarText schemes;
    /* Checks the address without connecting, and answers how the database spells SQL: {"name", "quotes": [before,
     * after], "folds", "column-types": [{"type", ["longest"], "sql"}], "truncate", ...}. What it leaves out is standard
     * SQL. The rustdoc of `Dialect` has all the keys. */
    SamovarStatus (*dialect)(const SamovarDriver *driver, SamovarText address, SamovarReply *reply);
    /* Answers the same text, with no secret in it, for all addresses that lead to one database as one user. */
    SamovarStatus (*identity)(const SamovarDriver *driver, SamovarText address, SamovarReply *reply);
    /* Sets `*session`. Unless `writable`, it neither creates nor changes anything. */
    SamovarStatus (*connect)(const SamovarDriver *driver, SamovarText address, bool writable, SamovarSession **session,
                             SamovarReply *reply);
};

/* ---- The host ---- */

enum { SAMOVAR_LOG_ERROR, SAMOVAR_LOG_WARNING, SAMOVAR_LOG_INFO, SAMOVAR_LOG_DETAIL, SAMOVAR_LOG_DEBUG };

/* How far up the chain of callers a variable is set. */
enum {
    SAMOVAR_SCOPE_CURRENT,     /* the file that holds the step */
    SAMOVAR_SCOPE_PARENT,      /* up to the job that runs that file */
    SAMOVAR_SCOPE_GRANDPARENT, /* up to the job that runs that job */
    SAMOVAR_SCOPE_ROOT,        /* up to the file that was started first */
    SAMOVAR_SCOPE_PROCESS      /* also the files that start later and take no variables from their callers */
};

typedef SamovarStatus (*SamovarTask)(void *context, size_t index, SamovarReply *reply);

/*
 * One step's view of the run. It is valid until that step is released, and any threads may call it at once. While
 * planning, calls that would change anything fail.
 */
typedef struct SamovarHost SamovarHost;
struct SamovarHost {
    size_t size;
    /* Only for keeping the host longer than the step: each `retain` is matched by one `release`. */
    void (*retain)(const SamovarHost *host);
    void (*release)(const SamovarHost *host);
    void (*log)(const SamovarHost *host, uint32_t level, SamovarText message);
    /* Answers a variable or parameter as it was set, or nothing. */
    SamovarStatus (*variable)(const SamovarHost *host, SamovarText name, SamovarReply *reply);
    /* Which of the step's logical copies this is, from 0, and how many there are. */
    void (*copy)(const SamovarHost *host, size_t *index, size_t *count);
    /* Answers the path of the file that a user's text names. */
    SamovarStatus (*path)(const SamovarHost *host, SamovarText text, SamovarReply *reply);
    /* Answers a file to open for appending, which becomes `target` when the run succeeds. */
    SamovarStatus (*stage_file)(const SamovarHost *host, SamovarText target, bool append, bool create_folders,
                                SamovarReply *reply);
    /* Answers where to read `path`: its staged copy if a finished step has written it, a local copy if it is an
     * address in S3 or on the web, and otherwise itself. */
    SamovarStatus (*readable)(const SamovarHost *host, SamovarText path, SamovarReply *reply);
    /* Answers a new name in a private folder that the host removes when the run ends. */
    SamovarStatus (*temporary_path)(const SamovarHost *host, SamovarReply *reply);
    /* Takes from the run's memory budget. On false nothing was taken, and the step should spill. */
    bool (*reserve_memory)(const SamovarHost *host, size_t bytes);
    void (*release_memory)(const SamovarHost *host, size_t bytes);
    /* How many threads the run has. Results must not depend on it. */
    size_t (*threads)(const SamovarHost *host);
    /* Calls `task` with each index below `count`, on all threads, and fails with the error of the lowest that fails. */
    SamovarStatus (*parallel)(const SamovarHost *host, size_t count, SamovarTask task, void *context,
                              SamovarReply *reply);
    /* Whether the user has stopped the run. Long loops ask now and then, and fail if so. */
    bool (*cancelled)(const SamovarHost *host);
    /* Sets `*batch` to the next batch of a side input, which the caller releases, or to null at its end. Side inputs
     * are the named inputs of a row-wise, ordered or global step, and all inputs of a source. */
    SamovarStatus (*next_batch)(const SamovarHost *host, size_t input, SamovarBatch **batch, SamovarReply *reply);
    /* Leaves a value for the next step whose outline shares `name`, and answers what the step before left, if any. */
    void (*remember)(const SamovarHost *host, SamovarText name, SamovarText value);
    SamovarStatus (*recall)(const SamovarHost *host, SamovarText name, SamovarReply *reply);
    /* Answers {"identity", "dialect", "conventions"} for a named connection, without connecting. */
    SamovarStatus (*profile)(const SamovarHost *host, SamovarText connection, SamovarReply *reply);
    /* Sets `*session` to the run's session on a named connection. Other steps wait until the caller releases it. */
    SamovarStatus (*database)(const SamovarHost *host, SamovarText connection, SamovarSession **session,
                              SamovarReply *reply);
    /* Whether another step waits for that session. */
    bool (*database_awaited)(const SamovarHost *host, SamovarText connection);
    /*
     * Runs hand each other rows and files. Rows are a [field] in the JSON and a batch beside it, which is null if there
     * are none; a call that sets `*rows` leaves it to the caller to release. A file is {"path", ["role", "comment"]}.
     */
    /* Answers {"rows": [field], "files": [file], "arguments": [text]}: what the caller gave this run. */
    SamovarStatus (*handed)(const SamovarHost *host, SamovarBatch **rows, SamovarReply *reply);
    /* Add to the run's outcome. The first rows, even none, take the place of those that the run was handed. */
    SamovarStatus (*hand_on_rows)(const SamovarHost *host, SamovarText fields, SamovarBatch *rows, SamovarReply *reply);
    SamovarStatus (*hand_on_file)(const SamovarHost *host, SamovarText file, SamovarReply *reply);
    SamovarStatus (*set_variable)(const SamovarHost *host, SamovarText name, SamovarText value, uint32_t scope,
                                  SamovarReply *reply);
    /*
     * Runs another file to its end, so the caller must hold no session. Of `child`, only "file" is needed:
     *
     *   "file"            a path, or a folder and a name in the run's repository
     *   "kind"            "transformation" (the default) or "job"
     *   "params"          [[name, value]]. Other names than its parameters' become variables, unless "only-declared"
     *   "unlisted"        what its other parameters take: the caller's "variable", or what the caller was "given"
     *   "pass-variables"  true to give it a copy of the caller's variables
     *   "handed"          as `handed` answers, with the rows in `given`
     *   "log-level", "log-file", "append-log", "keep-log"
     *   "injection"       changes to a Kettle transformation: {"added": [[path, element]], "settings": [{"step", "key",
     *                     "paths": [[Kettle step id, path]], "values", "is-constant"}], "save-as", "only-save"}
     *
     * It answers {"success", "errors", "exit-status", "lines": {"read", "written", "input", "output", "rejected",
     * "updated", "deleted"}, "rows", "files", "failure": error, "log"}, also if the child fails. The call itself fails
     * only if the caller must stop too.
     */
    SamovarStatus (*run_child)(const SamovarHost *host, SamovarText child, SamovarBatch *given, SamovarBatch **rows,
                               SamovarReply *reply);
    /* Answers [name]: the variables that have a value. */
    SamovarStatus (*variable_names)(const SamovarHost *host, SamovarReply *reply);
    /* Answers the text with `***` for each of the run's secrets, for a log that the caller keeps itself. */
    SamovarStatus (*blank_secrets)(const SamovarHost *host, SamovarText text, SamovarReply *reply);
    /* Answers the password that the text stands for, which may be `Encrypted`. No message shows it from then on. */
    SamovarStatus (*secret)(const SamovarHost *host, SamovarText text, SamovarReply *reply);
    /*
     * Answers null, or the step's part in a run on a cluster, which only its "spread" can lead to: {"divide": {"slots",
     * "bytes"}}, {"read": {"piece", "seam": {"offset", "lines"} or null}}, {"gather": {"number"}}, {"merge": {"alone"}},
     * "write-rows" or {"join": {"parts": [path]}}. The crate's module `spread` says what each asks.
     */
    SamovarStatus (*task)(const SamovarHost *host, SamovarReply *reply);
    /* Tells what came of it: {"pieces": [{"what", ["continues"]}]}, {"began": offset}, {"ended": seam} or "few". */
    SamovarStatus (*tell)(const SamovarHost *host, SamovarText told, SamovarReply *reply);
};

/* ---- Steps ---- */

/* What a step sees while it plans. If `option`, `read` or `make` fails, so does the plan, with the host's reason. */
typedef struct SamovarPlanner SamovarPlanner;
struct SamovarPlanner {
    size_t size;
    const SamovarHost *host;
    /* The step's options, as a JSON object. The host has checked its keys against the schema. */
    SamovarText config;
    /* [{"steps": [name], "fields": [field], "lazy": [index]}]: the main input, and then the named ones. */
    SamovarText inputs;
    /* One option: a string with its variables filled in, any other value as JSON, or no text if it is not set. It is
     * followed by a zero byte, and is valid until `plan` returns. */
    SamovarText (*option)(SamovarPlanner *planner, SamovarText key);
    /* Reads the main input's field `name`, which must be of `type`. It will be at `*index` in each batch. */
    SamovarStatus (*read)(SamovarPlanner *planner, SamovarText name, SamovarType type, size_t *index);
    /* Adds a field to the main output, after those of the main input. It goes at `*index` in the emitted rows. */
    SamovarStatus (*make)(SamovarPlanner *planner, SamovarText name, SamovarType type, size_t *index);
};

/* A piece of a source that one thread reads. What the three numbers after `number` mean is up to the source. */
typedef struct SamovarSplit {
    uint64_t number;
    uint64_t part;
    uint64_t start;
    uint64_t end;
} SamovarSplit;

/*
 * What a merging step needs next, if it is not a batch of some input: only another call; nothing, being done; or a
 * call in a while, as it waits for something outside the run and leaves its thread to other work.
 */
enum { SAMOVAR_NEED_CALL = -1, SAMOVAR_NEED_NOTHING = -2, SAMOVAR_NEED_LATER = -3 };

/*
 * A type of step. It lasts for ever. `state` is the plugin's own, for one use of the step in one run: `plan` makes
 * it, and `release` ends it. Between the two come `start` and the calls of the step's kind, or, in a check, nothing.
 *
 *   kind      calls (* by any threads at once; [] may be null)
 *   source    split, read*
 *   row-wise  process*
 *   ordered   [prepare*], process_in_order, [finish], then [commit] or [abort]
 *   global    process*, which may reject rows but emits none, [finish], split, read*
 *   merging   advance, receive
 *
 * A call without a star never overlaps itself, but may overlap one with a star that is next to it above, except
 * `finish`. Results must not depend on the count of threads.
 */
typedef struct SamovarStep SamovarStep;
struct SamovarStep {
    size_t size;
    /* {"type", "category", ["kettle": [step id], "main-input", "inputs": [key of a named input],
     * "inputs-optional", "outputs": [name of an output, the main one first], "role"]}. Named inputs must be connected
     * unless "inputs-optional" is true. A step with one output lists none. The
     * categories are "Input", "Output", "Transform", "Flow", "Scripting", "Lookup", "Statistics" and "Utility". The main
     * input is "required" (the default), "optional", "none", or "separate" for each hop as an input of its own. The role
     * is "ordinary" (the default); "mapping", for a step that stands for another file; or "input-port" or
     * "output-port", for one at which a caller's rows enter or leave such a file. */
    SamovarText descriptor;

    /* These four may be called by any threads at once. */

    /* Answers the JSON Schema of the options. Its descriptions are the step's reference, and the designer makes its
     * form from it: a "format" such as "field" or "path" gives an option a picker. */
    SamovarStatus (*schema)(const SamovarStep *step, SamovarReply *reply);
    /* Answers [{"about", "config": TOML, "inputs": [["from", rows]], "output": rows}], where rows are lines with `|`
     * between the values, under a line of field names. It may be null. */
    SamovarStatus (*examples)(const SamovarStep *step, SamovarReply *reply);
    /* Answers {"config", ["wiring": {"inputs": [[key, step]], "targets": [[output, step]], "others-take-main"}]} for
     * Kettle's <step> element, or fails if that has a setting which would be ignored.
     * It may be null if the descriptor claims no Kettle step. */
    SamovarStatus (*from_kettle)(const SamovarStep *step, SamovarText element, SamovarReply *reply);
    /*
     * Checks the options against the inputs; it reads no rows and changes nothing. It may set `*state`, which is then
     * released even if it fails. A row-wise step that has used `read` and `make` need not answer. The answer is an
     * outline, of which every key may be left out:
     *
     *   "kind"          "row-wise" (the default), "source", "ordered", "global" or "merging"
     *   "outputs"       [{["name"], "layout": [field with "origin"]}], in place of what `make` has built. An origin is
     *                   "made"; "lazy", for text that the host parses; {"carried": index in the main input}; or
     *                   {"held": {"input", "field"}}, for an input column that the step keeps and emits itself
     *   "reads"         [{["input"], "field": index}], beside those of `read`
     *   "side-effects"  true if it changes something outside the run, so that a preview leaves it out
     *   "dry-run"       what a dry run does with a step that has side effects: "left-out" (the default); "runs", if the
     *                   host has a hand in all of them; or {"stores": {"table", "columns": [[input field, name]]}}
     *   "calls-out"     true if it asks a server by itself, so that the designer runs it only in a fetch
     *   "runs-first"    true if it reads no rows, and is to start before any other step does
     *   "defines-tables"  true if it runs first and may create or alter tables, so that others are planned after that
     *   "waits-for"     [step that must have finished before it starts]
     *   "shares"        [name of something that it shares with other steps, which then run one after the other]
     *   "needs-files"   [path that must exist when it starts]
     *   "tables"        [{"connection", "name": table, "columns": [field]}] that it writes
     *   "remarks"       [what `samovar check` says about it]
     *   "spread"        how a cluster may share its work: "by-kind" (the default), "here", "pieces", "one-piece",
     *                   {"main": {"input"}}, "concatenates", {"runs": {"key"}}, {"by-key": {"key"}}, {"sorts": {"key"}},
     *                   {"merges": {"keys": [[input, key]]}}, {"halves": {"shares"}} or {"file": {"path", "joined"}}.
     *                   A key is [{"field": index, "type", ["marks"]}]
     *   "call"          {"file", "params": [[name, value]], "pass-variables", "inputs": [{"port", "from", "renames":
     *                   [[outside, inside]], "rename-back"}], "outputs": [{"port", "renames": [[inside, outside]]}]}
     *                   of a mapping. The host plans it with no inputs to learn this, puts the file's steps in its
     *                   place, and plans it again for the rows that leave each output port
     */
    SamovarStatus (*plan)(const SamovarStep *step, SamovarPlanner *planner, void **state, SamovarReply *reply);

    /* Opens what the work needs; side inputs are complete by now. `wanted` is [[bool]]: for each output and field,
     * whether anything needs the column. One more list follows if a hop takes the rejected rows. It may be null. */
    SamovarStatus (*start)(void *state, const SamovarHost *host, SamovarText wanted, SamovarReply *reply);
    /* Is asked for `split->number` 0, 1, 2 and so on. Unless that is past the last, it fills in the rest and sets
     * `*exists`. */
    SamovarStatus (*split)(void *state, SamovarSplit *split, bool *exists, SamovarReply *reply);
    /* Emits the rows of a split, as SAMOVAR_NEW. */
    SamovarStatus (*read)(void *state, const SamovarSplit *split, SamovarOutput *out, SamovarReply *reply);
    /* Takes a batch; they come in any order. */
    SamovarStatus (*process)(void *state, SamovarBatch *batch, SamovarOutput *out, SamovarReply *reply);
    /* Does the share of a batch's work that needs no order, and may set `*prepared`. */
    SamovarStatus (*prepare)(void *state, SamovarBatch *batch, void **prepared, SamovarReply *reply);
    /* Takes a batch in input order, with what `prepare` set, or null. */
    SamovarStatus (*process_in_order)(void *state, SamovarBatch *batch, void *prepared, SamovarOutput *out,
                                      SamovarReply *reply);
    /* Ends each `prepared` that is not null, whether it was processed or not, perhaps after `release`. */
    void (*release_prepared)(void *prepared);
    /* Emits what it can, as SAMOVAR_NEW, and sets `*need` to the number of an input or to a SAMOVAR_NEED code. */
    SamovarStatus (*advance)(void *state, SamovarOutput *out, int64_t *need, SamovarReply *reply);
    /* Takes the batch that `advance` asked for, or null at the end of that input. */
    SamovarStatus (*receive)(void *state, size_t input, SamovarBatch *batch, SamovarReply *reply);
    /* Runs after the last batch, also if there was none. An ordered step may emit SAMOVAR_NEW rows. */
    SamovarStatus (*finish)(void *state, SamovarOutput *out, SamovarReply *reply);
    /* Make final or undo the step's own effects. The host does this for staged files and for its sessions. */
    SamovarStatus (*commit)(void *state, SamovarReply *reply);
    void (*abort)(void *state);
    /* Ends a `state` that is not null. Arrays that the step has emitted may live longer. It may be null. */
    void (*release)(void *state);

    /*
     * Since version 2. Looks at the file in the option `path` and proposes options; it changes nothing, and any threads
     * may call it at once. It is called only if the descriptor has "infers": [extension in lower case, or "*" for any].
     * `probe` is {"options": those that the user has set, "rows": how many to look at, or null for all}. Each file goes
     * through the host's `path` and `readable`. Of the answer, every key may be left out:
     *
     *   "options"      changes to the step's options, but for "fields". Among changes, a null takes its key away
     *   "rows"         how many it has looked at, and "is-whole": true if there are no more
     *   "findings"     [[label, text]] that say how the file is written
     *   "columns"      [{"field": its entry in the option "fields", "other-types": [changes to that], "nulls", "min",
     *                  "max", "length", "examples": [text], "remark"}]
     *   "questions"    [{"text", "column": index, "answers": [{"label", "example", "changes"}]}]. The changes are to
     *                  that column's field, which stays text until then. With no column they are to the step's options,
     *                  the proposal follows the first answer, and the host asks again with any other
     *   "remarks"      [what the user should know]
     *   "better-type"  a type of step that can read the file, if this one cannot
     */
    SamovarStatus (*infer)(const SamovarStep *step, const SamovarHost *host, SamovarText probe, SamovarReply *reply);
    /* Answers what `samovar audit` is to say of Kettle's <step> element: {"differences": [how its result may differ from
     * Kettle's], "refusals": [error that planning gives whatever the fields are]}. It may be null. */
    SamovarStatus (*review)(const SamovarStep *step, SamovarText element, SamovarReply *reply);
};

/* ---- Job entries ---- */

/* A type of job entry. It lasts for ever, and any threads may call it at once. `config` is the entry's options as JSON. */
typedef struct SamovarEntry SamovarEntry;
struct SamovarEntry {
    size_t size;
    /* {"type", "category": "General" | "Conditions" | "Files" | "Database" | "Scripting" | "Utility", ["kettle": [id]],
     *  ["sees-errors": true to be handed the errors of the entry before]} */
    SamovarText descriptor;
    /* Answers the JSON Schema of the options. */
    SamovarStatus (*schema)(const SamovarEntry *entry, SamovarReply *reply);
    /* Answers [{"about", "config": TOML, ["files": [[name, content]]], ["is-false"], ...}]. It may be null. */
    SamovarStatus (*examples)(const SamovarEntry *entry, SamovarReply *reply);
    /* Answers the options for Kettle's <entry> element. It may be null. */
    SamovarStatus (*from_kettle)(const SamovarEntry *entry, SamovarText element, SamovarReply *reply);
    /* Fails if the options are wrong, before the job starts. It may be null. */
    SamovarStatus (*check)(const SamovarEntry *entry, SamovarText config, SamovarReply *reply);
    /*
     * Runs the entry once. `handed` is the outcome of the entry before, as `run_child` spells one, with its rows in
     * `given`. It answers `true` or `false`, and all else of that outcome is handed on; or it answers {"outcome",
     * ["stops-job"]}, and sets `*rows` if that has any. A failure is a false outcome with an error.
     *
     * A session that it borrows from `host` is committed when it is released, unless its last call failed. The files that
     * it stages become final when it ends without an error.
     */
    SamovarStatus (*run)(const SamovarEntry *entry, SamovarText config, const SamovarHost *host, SamovarText handed,
                         SamovarBatch *given, SamovarBatch **rows, SamovarReply *reply);
};

/* What a library offers. It lasts for ever, with all that it points to. */
typedef struct SamovarPlugin {
    size_t size;
    uint32_t abi_version; /* SAMOVAR_ABI_VERSION */
    SamovarText name;
    const SamovarStep *const *steps;
    size_t step_count;
    const SamovarDriver *const *drivers;
    size_t driver_count;
    const SamovarEntry *const *entries;
    size_t entry_count;
} SamovarPlugin;

/* The one symbol that a plugin exports. It is given the host's ABI version, and returns null if it cannot work. */
#if defined(_WIN32)
__declspec(dllexport)
#elif defined(__GNUC__)
__attribute__((visibility("default")))
#endif
const SamovarPlugin *samovar_plugin(uint32_t host_abi_version);

/* ---- Helpers, which are no part of the ABI ---- */

static inline SamovarText samovar_text(const char *string) {
    SamovarText text = {string, strlen(string)};
    return text;
}

/*
 * A reply for calls to the host:
 *
 *     SamovarAnswer answer = samovar_answer();
 *     SamovarStatus status = host->variable(host, samovar_text("HOME"), &answer.reply);
 *     ... answer.data is the text or the error, with a zero byte after it, or null ...
 *     free(answer.data);
 */
typedef struct SamovarAnswer {
    SamovarReply reply;
    char *data;
    size_t len;
} SamovarAnswer;

static inline SamovarStatus samovar_keep_answer_(SamovarReply *reply, SamovarText text) {
    SamovarAnswer *answer = (SamovarAnswer *)reply;
    free(answer->data);
    answer->data = (char *)calloc(text.len + 1, 1);
    answer->len = answer->data ? text.len : 0;
    if (answer->len) memcpy(answer->data, text.data, text.len);
    return answer->data ? SAMOVAR_OK : SAMOVAR_FAILED;
}

static inline SamovarStatus samovar_keep_error_(SamovarReply *reply, SamovarText error) {
    samovar_keep_answer_(reply, error);
    return SAMOVAR_FAILED;
}

static inline SamovarAnswer samovar_answer(void) {
    SamovarAnswer answer = {{sizeof(SamovarReply), samovar_keep_answer_, samovar_keep_error_}, NULL, 0};
    return answer;
}

/* Arrow's view. A value of up to 12 bytes stands in it from `prefix` on. */
typedef struct SamovarView {
    uint32_t len;
    char prefix[4];
    uint32_t buffer;
    uint32_t offset;
} SamovarView;

static inline bool samovar_bit_(const SamovarColumn *column, int buffer, size_t row) {
    size_t bit = (size_t)column->array.offset + row;
    return ((const uint8_t *)column->array.buffers[buffer])[bit / 8] >> bit % 8 & 1;
}

static inline bool samovar_is_null(const SamovarColumn *column, size_t row) {
    return column->array.buffers[0] && !samovar_bit_(column, 0, row);
}

static inline bool samovar_boolean_at(const SamovarColumn *column, size_t row) {
    return samovar_bit_(column, 1, row);
}

/* Also for a Date. */
static inline int64_t samovar_integer_at(const SamovarColumn *column, size_t row) {
    return ((const int64_t *)column->array.buffers[1] + column->array.offset)[row];
}

static inline double samovar_number_at(const SamovarColumn *column, size_t row) {
    return ((const double *)column->array.buffers[1] + column->array.offset)[row];
}

/* Also for a BigNumber or a Binary. The text is valid as long as the array. */
static inline SamovarText samovar_text_at(const SamovarColumn *column, size_t row) {
    const SamovarView *view = (const SamovarView *)column->array.buffers[1] + column->array.offset + row;
    SamovarText text = {(const char *)view + 4, view->len};
    if (view->len > 12) text.data = (const char *)column->array.buffers[2 + view->buffer] + view->offset;
    return text;
}

typedef struct SamovarBuffers_ {
    void *buffers[4]; /* validity, values, long texts, and `used` */
    int64_t used;
    size_t capacity;
} SamovarBuffers_;

static inline void samovar_release_array_(struct ArrowArray *array) {
    SamovarBuffers_ *own = (SamovarBuffers_ *)array->private_data;
    for (int i = 0; i < 3; i++) free(own->buffers[i]);
    free(own);
    array->release = NULL;
}

/* Releases a column that was not emitted. It does nothing to an absent one. */
static inline void samovar_release_column(SamovarColumn *column) {
    if (column->array.release) column->array.release(&column->array);
}

/* Makes `*column` hold `len` nulls, for the functions below to set. It is false if there is no memory. */
static inline bool samovar_new_column(SamovarColumn *column, SamovarType type, size_t len) {
    bool views = type == SAMOVAR_STRING || type == SAMOVAR_BIG_NUMBER || type == SAMOVAR_BINARY;
    SamovarBuffers_ *own = (SamovarBuffers_ *)calloc(1, sizeof *own);
    memset(column, 0, sizeof *column);
    if (!own) return false;
    own->buffers[0] = calloc(len / 8 + 1, 1);
    own->buffers[1] = calloc(len + 1, views || type == SAMOVAR_TIMESTAMP ? 16 : 8);
    own->buffers[3] = &own->used;
    column->type = type;
    column->array.length = (int64_t)len;
    column->array.null_count = -1;
    column->array.n_buffers = views ? 4 : 2;
    column->array.buffers = (const void **)(void *)own->buffers;
    column->array.release = samovar_release_array_;
    column->array.private_data = own;
    if (!own->buffers[0] || !own->buffers[1]) samovar_release_column(column);
    return column->array.release != NULL;
}

/* Marks a row as not null, and returns the values. */
static inline void *samovar_set_(SamovarColumn *column, size_t row) {
    SamovarBuffers_ *own = (SamovarBuffers_ *)column->array.private_data;
    ((uint8_t *)own->buffers[0])[row / 8] |= (uint8_t)(1 << row % 8);
    return own->buffers[1];
}

static inline void samovar_set_boolean(SamovarColumn *column, size_t row, bool value) {
    uint8_t *byte = (uint8_t *)samovar_set_(column, row) + row / 8;
    *byte = (uint8_t)((*byte & ~(1 << row % 8)) | value << row % 8);
}

static inline void samovar_set_integer(SamovarColumn *column, size_t row, int64_t value) {
    ((int64_t *)samovar_set_(column, row))[row] = value;
}

static inline void samovar_set_number(SamovarColumn *column, size_t row, double value) {
    ((double *)samovar_set_(column, row))[row] = value;
}

/* Copies the text. It is false if there is no memory, or the column would pass 2 GiB. */
static inline bool samovar_set_text(SamovarColumn *column, size_t row, SamovarText text) {
    SamovarBuffers_ *own = (SamovarBuffers_ *)column->array.private_data;
    SamovarView view = {(uint32_t)text.len, {0}, 0, 0};
    if (text.len > 12) {
        size_t used = (size_t)own->used;
        if (text.len > INT32_MAX - used) return false;
        if (used + text.len > own->capacity) {
            void *grown = realloc(own->buffers[2], 2 * (used + text.len));
            if (!grown) return false;
            own->buffers[2] = grown;
            own->capacity = 2 * (used + text.len);
        }
        memcpy((char *)own->buffers[2] + used, text.data, text.len);
        own->used += (int64_t)text.len;
        view.offset = (uint32_t)used;
    }
    if (text.len) memcpy((char *)&view + 4, text.data, text.len > 12 ? 4 : text.len);
    ((SamovarView *)samovar_set_(column, row))[row] = view;
    return true;
}

/* Emits one row for each input row, with `column` as the output field at `index`. It always uses up the column. */
static inline SamovarStatus samovar_emit_column(SamovarOutput *out, size_t index, SamovarColumn *column) {
    SamovarColumn *columns = (SamovarColumn *)calloc(index + 1, sizeof *columns);
    SamovarRows rows = {sizeof(SamovarRows), 0, SAMOVAR_SAME, {NULL, 0}, 0, columns, index + 1};
    SamovarStatus status = SAMOVAR_FAILED;
    if (columns) {
        columns[index] = *column;
        column->array.release = NULL;
        status = out->emit(out, &rows);
    }
    samovar_release_column(column);
    free(columns);
    return status;
}

#ifdef __cplusplus
}
#endif

#endif
