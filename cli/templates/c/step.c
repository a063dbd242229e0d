/* The step `{{name}}`. samovar/samovar.h describes every call. */
#include <samovar.h>

/* Makes a string of the JSON in it, so that its quotes need no backslashes. */
#define JSON(...) #__VA_ARGS__

/* What `plan` found out, for one use of the step in one run. */
typedef struct {
    size_t text;  /* where the field that it reads is in a batch */
    size_t words; /* where the field that it makes is in the output */
} State;

static int64_t count_words(SamovarText text) {
    int64_t count = 0;
    bool in_word = false;
    for (size_t i = 0; i < text.len; i++) {
        bool is_space = (unsigned char)text.data[i] <= ' ';
        count += !is_space && !in_word;
        in_word = !is_space;
    }
    return count;
}

/* The options as a JSON Schema. Its descriptions are what `samovar steps {{name}}` shows. */
static SamovarStatus schema(const SamovarStep *step, SamovarReply *reply) {
    (void)step;
    return reply->answer(reply, samovar_text(JSON({
        "description": "Adds the field `words`, with the count of words in a text.",
        "type": "object",
        "required": ["field"],
        "properties": {
            "field": {"type": "string", "format": "field", "description": "The String field that holds the text."}
        }
    })));
}

/* They are shown in the reference, and `samovar plugin check` runs them. An empty value is null. */
static SamovarStatus examples(const SamovarStep *step, SamovarReply *reply) {
    (void)step;
    return reply->answer(reply, samovar_text(JSON([{
        "about": "Counts words. Null stays null.",
        "config": "field = 'text'",
        "inputs": [["from", "id|text\n1|tea for two\n2|"]],
        "output": "id|text|words\n1|tea for two|3\n2||"
    }])));
}

/* Runs before any row flows. If `read` or `make` fails, the host has the reason. */
static SamovarStatus plan(const SamovarStep *step, SamovarPlanner *planner, void **state, SamovarReply *reply) {
    (void)step;
    SamovarText field = planner->option(planner, samovar_text("field"));
    if (!field.data) return reply->fail(reply, samovar_text("the option `field` is missing"));

    State *planned = *state = malloc(sizeof *planned);
    if (!planned) return reply->fail(reply, samovar_text("out of memory"));
    if (planner->read(planner, field, SAMOVAR_STRING, &planned->text) != SAMOVAR_OK) return SAMOVAR_FAILED;
    return planner->make(planner, samovar_text("words"), SAMOVAR_INTEGER, &planned->words);
}

/* Runs for each batch of rows, on several threads at once, so it only reads the state. */
static SamovarStatus process(void *state, SamovarBatch *batch, SamovarOutput *out, SamovarReply *reply) {
    const State *planned = state;
    const SamovarColumn *texts = &batch->columns[planned->text];
    SamovarColumn words;
    if (!samovar_new_column(&words, SAMOVAR_INTEGER, batch->len)) {
        return reply->fail(reply, samovar_text("out of memory"));
    }
    for (size_t row = 0; row < batch->len; row++) {
        if (samovar_is_null(texts, row)) continue;
        int64_t count = count_words(samovar_text_at(texts, row));
        samovar_set_integer(&words, row, count);
    }
    return samovar_emit_column(out, planned->words, &words);
}

static const SamovarStep word_step = {
    .size = sizeof(SamovarStep),
    .descriptor = SAMOVAR_TEXT(JSON({"type": "{{name}}", "category": "Transform"})),
    .schema = schema,
    .examples = examples,
    .plan = plan,
    .process = process,
    .release = free,
};

const SamovarPlugin *samovar_plugin(uint32_t host_abi_version) {
    (void)host_abi_version;
    static const SamovarStep *const steps[] = {&word_step};
    static const SamovarPlugin plugin = {
        .size = sizeof(SamovarPlugin),
        .abi_version = SAMOVAR_ABI_VERSION,
        .name = SAMOVAR_TEXT("{{name}}"),
        .steps = steps,
        .step_count = sizeof steps / sizeof *steps,
    };
    return &plugin;
}
