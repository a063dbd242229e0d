/*
 * A plugin with one fault, which the environment variable FAULT names. Without one it keeps to the contract.
 *
 * Its step `faulty` reads the Integer `n` and the Boolean `up`, makes `next`, which is one more or one less than `n`,
 * and `label`, and writes each `n` to the file `seen.txt`.
 */
#define _POSIX_C_SOURCE 200809L

#include <samovar.h>
#include <stdio.h>
#include <unistd.h>

static bool fault(const char *name) {
    const char *chosen = getenv("FAULT");
    return chosen && strcmp(chosen, name) == 0;
}

/* Either the size of a table, or one that lacks its last member. */
static size_t size_unless(const char *name, size_t size) {
    return fault(name) ? size - sizeof(void *) : size;
}

static SamovarStatus answer(SamovarReply *reply, const char *text) {
    return reply->answer(reply, samovar_text(text));
}

/* ---- Planning ---- */

enum { N, UP, NEXT, LABEL, FIELDS };

typedef struct {
    const SamovarHost *host;
    FILE *seen;
    size_t batches, rows;
    _Atomic int64_t prepared;
} State;

static SamovarStatus schema(const SamovarStep *step, SamovarReply *reply) {
    (void)step;
    return answer(reply, fault("schema-json") ? "{\"type\"" : "{\"type\": \"object\", \"description\": \"Counts.\"}");
}

#define EXAMPLE(last_row, file) \
    "[{\"inputs\": [[\"from\", \"n: Integer|up: Boolean\\n1|Y\\n5|N\\n7|Y\"]], \"writes\": [[\"seen.txt\", \"" file \
    "\"]], \"output\": \"n|up|next|label\\n1|Y|2|a rather long label\\n5|N|4|a rather long label\\n" last_row "\"}]"

static SamovarStatus examples(const SamovarStep *step, SamovarReply *reply) {
    (void)step;
    if (fault("examples-json")) return answer(reply, "[{]");
    if (fault("no-result")) return answer(reply, "[{\"inputs\": [[\"from\", \"n: Integer|up: Boolean\"]]}]");
    if (fault("file-outside")) return answer(reply, "[{\"files\": [[\"../in.txt\", \"\"]]}]");
    if (fault("wrong-row")) return answer(reply, EXAMPLE("7|Y|9|a rather long label", "1\\n5\\n7\\n"));
    if (fault("wrong-file")) return answer(reply, EXAMPLE("7|Y|8|a rather long label", "1\\n6\\n7\\n"));
    return answer(reply, EXAMPLE("7|Y|8|a rather long label", "1\\n5\\n7\\n"));
}

static SamovarStatus from_kettle(const SamovarStep *step, SamovarText element, SamovarReply *reply) {
    (void)step, (void)element;
    return answer(reply, "no JSON");
}

#define LAYOUT(type, origin) \
    "{\"outputs\": [{\"layout\": [{\"name\": \"a\", \"type\": \"" type "\", \"origin\": " origin "}]}]}"

static SamovarStatus plan(const SamovarStep *step, SamovarPlanner *planner, void **state, SamovarReply *reply) {
    (void)step;
    size_t index;
    *state = calloc(1, sizeof(State));
    planner->read(planner, samovar_text("n"), SAMOVAR_INTEGER, &index);
    planner->read(planner, samovar_text("up"), SAMOVAR_BOOLEAN, &index);
    planner->make(planner, samovar_text("next"), fault("plan-type-code") ? 99 : SAMOVAR_INTEGER, &index);
    planner->make(planner, samovar_text("label"), fault("big-number") ? SAMOVAR_BIG_NUMBER : SAMOVAR_STRING, &index);

    if (fault("outline-json")) return answer(reply, "{\"kind\": ");
    if (fault("no-outputs")) return answer(reply, "{\"outputs\": []}");
    if (fault("reads-range")) return answer(reply, "{\"reads\": [{\"field\": 2}]}");
    if (fault("reads-input")) return answer(reply, "{\"reads\": [{\"input\": 1, \"field\": 0}]}");
    if (fault("carried-range")) return answer(reply, LAYOUT("integer", "{\"carried\": 2}"));
    if (fault("carried-type")) return answer(reply, LAYOUT("string", "{\"carried\": 0}"));
    if (fault("held-range")) return answer(reply, LAYOUT("integer", "{\"held\": {\"input\": 3, \"field\": 0}}"));
    if (fault("global-emits")) return answer(reply, "{\"kind\": \"global\"}");
    if (fault("source-same")) return answer(reply, "{\"kind\": \"source\"}");
    if (fault("merging-input")) return answer(reply, "{\"kind\": \"merging\"}");
    if (fault("hidden-effects")) return answer(reply, "{\"kind\": \"ordered\"}");
    return answer(reply, "{\"kind\": \"ordered\", \"side-effects\": true}");
}

/* ---- Work ---- */

/* Hands the host's session a batch that is too short. */
static SamovarStatus send_short_batch(const SamovarHost *host, SamovarReply *reply) {
    SamovarSession *session;
    if (host->database(host, samovar_text("db"), &session, reply) != SAMOVAR_OK) return SAMOVAR_FAILED;
    SamovarBatch batch = {.size = sizeof batch - sizeof(void *)};
    uint64_t count;
    SamovarStatus status = session->execute(session, samovar_text("{}"), &batch, &count, reply);
    session->release(session);
    return status;
}

static SamovarStatus start(void *state, const SamovarHost *host, SamovarText wanted, SamovarReply *reply) {
    (void)wanted;
    State *step = state;
    step->host = host;
    if (fault("short-batch")) return send_short_batch(host, reply);
    if (fault("short-session")) {
        SamovarSession *session;
        return host->database(host, samovar_text("odd"), &session, reply);
    }

    SamovarAnswer target = samovar_answer(), staged = samovar_answer();
    if (fault("short-reply")) target.reply = (SamovarReply){.size = sizeof(size_t)};
    SamovarStatus status = host->path(host, samovar_text(fault("write-outside") ? "../x" : "seen.txt"), &target.reply);
    if (status == SAMOVAR_OK) status = host->stage_file(host, samovar_text(target.data), false, false, &staged.reply);
    if (status == SAMOVAR_OK) step->seen = fopen(staged.data, "a");
    else if (staged.data) reply->fail(reply, samovar_text(staged.data));
    free(target.data);
    free(staged.data);
    return status;
}

static SamovarStatus prepare(void *state, SamovarBatch *batch, void **prepared, SamovarReply *reply) {
    (void)reply;
    State *step = state;
    /* How many batches have overtaken this one, as a step that counts here and not in order would see it. */
    int64_t *overtaken = *prepared = malloc(sizeof *overtaken);
    *overtaken = step->prepared++ - (int64_t)batch->number;
    return SAMOVAR_OK;
}

static void compute(State *step, SamovarBatch *batch, int64_t overtaken, SamovarColumn *made) {
    const SamovarColumn *n = &batch->columns[N], *up = &batch->columns[UP];

    for (size_t row = 0; row < batch->len; row++) {
        samovar_set_text(&made[LABEL], row, samovar_text("a rather long label"));
        if (samovar_is_null(n, row) && fault("null-crash")) abort();
        if (samovar_is_null(up, row) || (samovar_is_null(n, row) && !fault("null-slot"))) continue;
        int64_t next = samovar_integer_at(n, row) + (samovar_boolean_at(up, row) ? 1 : -1);
        /* As if it counted the bits of whole bytes, though the last of them are not the column's. */
        if (fault("spare-bits") && batch->len < 8 && samovar_boolean_at(up, batch->len)) next = 0;
        if (fault("gaps")) next += (int64_t)(batch->number - step->batches);
        if (fault("batch-length") && batch->len == 2) next = 0;
        if (fault("race") && step->batches > 0) next += overtaken;
        samovar_set_integer(&made[NEXT], row, next);
        fprintf(step->seen, "%d\n", (int)samovar_integer_at(n, row));
    }
    step->batches++;
    step->rows += batch->len;
}

/* Spoils what is about to be emitted. */
static void spoil(SamovarRows *rows, SamovarColumn *made, uint32_t len) {
    static const void *no_values[] = {NULL, NULL};
    static uint32_t picked[1];
    struct ArrowArray *next = &made[NEXT].array, *label = &made[LABEL].array;
    SamovarBuffers_ *texts = label->private_data;
    SamovarView *view = texts->buffers[1];

    if (fault("utf8")) ((char *)texts->buffers[2])[9] = (char)0xFF;
    if (fault("view-offset")) view->offset = 1 << 30;
    if (fault("view-length")) view->len = 1 << 30;
    if (fault("view-buffer")) view->buffer = 1;
    if (fault("view-prefix")) view->prefix[0] = '?';
    if (fault("buffer-size")) texts->used = -1;
    if (fault("no-text-buffer")) free(texts->buffers[2]), texts->buffers[2] = NULL;
    if (fault("no-buffers")) next->buffers = NULL;
    if (fault("buffer-count")) next->n_buffers = 1;
    if (fault("no-values")) next->buffers = no_values;
    if (fault("negative-length")) next->length = -1;
    if (fault("negative-offset")) next->offset = -1;
    if (fault("children")) next->n_children = 1;
    if (fault("dictionary")) next->dictionary = label;
    if (fault("type-code")) made[NEXT].type = 99;
    if (fault("type")) made[NEXT].type = SAMOVAR_NUMBER;
    if (fault("length")) next->length--;
    if (fault("missing-column")) samovar_release_column(&made[NEXT]);
    if (fault("surplus-column")) samovar_new_column(&made[FIELDS], SAMOVAR_INTEGER, len);
    if (fault("carried-column")) samovar_new_column(&made[N], SAMOVAR_INTEGER, len);
    if (fault("output")) rows->output = 1;
    if (fault("taken")) rows->taken = 3;
    if (fault("picked")) picked[0] = len, rows->taken = SAMOVAR_PICKED, rows->picked = (SamovarIndexes){picked, 1};
    if (fault("new-rows")) rows->taken = SAMOVAR_NEW, rows->new_rows = 4000000000u;
}

static SamovarStatus process_in_order(void *state, SamovarBatch *batch, void *prepared, SamovarOutput *out,
                                      SamovarReply *reply) {
    if (fault("silent-failure")) return SAMOVAR_FAILED;
    if (fault("null-error") && samovar_is_null(&batch->columns[UP], 0)) return reply->fail(reply, samovar_text("null!"));
    if (fault("crash")) fputs("last words\n", stderr), abort();
    if (fault("exit")) exit(0);
    while (fault("hang")) sleep(1);
    if (fault("reject-range")) out->reject(out, batch->len, samovar_text("bad"));
    if (fault("short-locator")) out->locate_with(out, &(SamovarLocator){.size = sizeof(size_t)});
    if (fault("null-rows")) return out->emit(out, NULL);

    SamovarColumn made[FIELDS + 1] = {{0}};
    SamovarRows rows = {.size = size_unless("short-rows", sizeof rows), .columns = made, .column_count = FIELDS + 1};
    samovar_new_column(&made[NEXT], SAMOVAR_INTEGER, batch->len);
    samovar_new_column(&made[LABEL], SAMOVAR_STRING, batch->len);
    compute(state, batch, prepared ? *(int64_t *)prepared : 0, made);
    spoil(&rows, made, (uint32_t)batch->len);
    SamovarStatus status = out->emit(out, &rows);
    for (int field = 0; field <= FIELDS; field++) samovar_release_column(&made[field]);
    return status;
}

static SamovarStatus process(void *state, SamovarBatch *batch, SamovarOutput *out, SamovarReply *reply) {
    return process_in_order(state, batch, NULL, out, reply);
}

static SamovarStatus split(void *state, SamovarSplit *next, bool *exists, SamovarReply *reply) {
    (void)state, (void)reply;
    *exists = next->number == 0;
    return SAMOVAR_OK;
}

static SamovarStatus read_split(void *state, const SamovarSplit *next, SamovarOutput *out, SamovarReply *reply) {
    (void)state, (void)next, (void)reply;
    return out->emit(out, &(SamovarRows){.size = sizeof(SamovarRows), .taken = SAMOVAR_SAME});
}

static SamovarStatus advance(void *state, SamovarOutput *out, int64_t *need, SamovarReply *reply) {
    (void)state, (void)out, (void)reply;
    *need = 7;
    return SAMOVAR_OK;
}

static SamovarStatus finish(void *state, SamovarOutput *out, SamovarReply *reply) {
    (void)out;
    State *step = state;
    if (fault("needs-rows") && step->rows == 0) return reply->fail(reply, samovar_text("no rows came"));
    fflush(step->seen);
    return SAMOVAR_OK;
}

static void undo(void *state) {
    State *step = state;
    bool cancelled = step->host->cancelled(step->host);
    if (fault(cancelled ? "litter-on-cancel" : "litter-on-failure")) fclose(fopen("litter.tmp", "w"));
    if (fault("removes-target")) remove("seen.txt");
}

static void release(void *state) {
    State *step = state;
    /* What Rust prints of a panic in a drop, where no error can be returned. */
    if (fault("panic-message")) fputs("thread 'main' (1) panicked at src/lib.rs:1:1:\nin drop\n", stderr);
    if (step->seen) fclose(step->seen);
    free(step);
}

/* ---- A driver whose session is too short ---- */

static SamovarStatus empty_object(const SamovarDriver *driver, SamovarText address, SamovarReply *reply) {
    (void)driver, (void)address;
    return reply->answer(reply, samovar_text("{}"));
}

static SamovarStatus open_session(const SamovarDriver *driver, SamovarText address, bool writable,
                                  SamovarSession **session, SamovarReply *reply) {
    (void)driver, (void)address, (void)writable, (void)reply;
    static SamovarSession too_short = {.size = sizeof(SamovarSession) - sizeof(void *)};
    *session = &too_short;
    return SAMOVAR_OK;
}

/* ---- The tables ---- */

static const char *descriptor(void) {
    if (fault("descriptor-json")) return "{\"type\": \"faulty\"";
    if (fault("built-in-name")) return "{\"type\": \"sort\", \"category\": \"Utility\"}";
    if (fault("built-in-id")) return "{\"type\": \"faulty\", \"category\": \"Utility\", \"kettle\": [\"SortRows\"]}";
    return "{\"type\": \"faulty\", \"category\": \"Utility\", \"kettle\": [\"Faulty\"]}";
}

const SamovarPlugin *samovar_plugin(uint32_t host_abi_version) {
    static SamovarStep step, twin;
    static SamovarDriver driver;
    static SamovarPlugin plugin;
    static const SamovarStep *steps[] = {&step, &twin};
    static const SamovarDriver *drivers[] = {&driver};

    if (fault("load-crash")) abort();
    step = (SamovarStep){
        .size = fault("short-step") ? offsetof(SamovarStep, release) : sizeof step,
        .descriptor = samovar_text(descriptor()),
        .schema = fault("null-schema") ? NULL : schema,
        .examples = fault("no-examples") ? NULL : examples,
        .from_kettle = fault("null-from-kettle") ? NULL : from_kettle,
        .plan = fault("null-plan") ? NULL : plan,
        .start = start,
        .split = split,
        .read = read_split,
        .process = process,
        .prepare = prepare,
        .process_in_order = fault("null-process") ? NULL : process_in_order,
        .release_prepared = free,
        .advance = advance,
        .finish = finish,
        .abort = undo,
        .release = release,
    };
    twin = step;
    twin.descriptor = samovar_text("{\"type\": \"faulty\", \"category\": \"Flow\"}");
    if (fault("null-step")) steps[0] = NULL;
    driver = (SamovarDriver){
        .size = size_unless("short-driver", sizeof driver),
        .schemes = samovar_text(fault("schemes-json") ? "{}" : "[\"odd\"]"),
        .dialect = empty_object,
        .identity = empty_object,
        .connect = open_session,
    };
    plugin = (SamovarPlugin){
        .size = size_unless("short-plugin", sizeof plugin),
        .abi_version = host_abi_version + fault("newer-abi"),
        .name = SAMOVAR_TEXT("faulty"),
        .steps = steps,
        .step_count = fault("own-name") ? 2 : 1,
        .drivers = drivers,
        .driver_count = 1,
    };
    return fault("null-plugin") ? NULL : &plugin;
}
