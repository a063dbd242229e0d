/*
 * A row-wise step in C, which turns a title into the last part of a web address.
 *
 *     cc -O2 -shared -fPIC -I . slug.c -o libslug.so
 */
#include <samovar.h>

enum { LONGEST_SLUG = 80 };

typedef struct {
    size_t title; /* in the batch */
    size_t slug;  /* in the output */
    char field[]; /* the title's name, for errors */
} Slug;

static SamovarStatus schema(const SamovarStep *step, SamovarReply *reply) {
    (void)step;
    return reply->answer(reply, samovar_text(
        "{\"description\": \"Adds the field `slug`: a title's ASCII words in lower case, with hyphens between them.\","
        " \"type\": \"object\", \"required\": [\"field\"], \"properties\": {"
        "   \"field\": {\"type\": \"string\", \"format\": \"field\","
        "     \"description\": \"The String field that holds the title.\"}}}"));
}

static SamovarStatus examples(const SamovarStep *step, SamovarReply *reply) {
    (void)step;
    return reply->answer(reply, samovar_text(
        "[{\"about\": \"Punctuation goes, and null stays null.\", \"config\": \"field = 'title'\","
        "  \"inputs\": [[\"from\", \"id|title\\n1|Tea: a Short History\\n2|\"]],"
        "  \"output\": \"id|title|slug\\n1|Tea: a Short History|tea-a-short-history\\n2||\"}]"));
}

static SamovarStatus plan(const SamovarStep *step, SamovarPlanner *planner, void **state, SamovarReply *reply) {
    (void)step;
    SamovarText field = planner->option(planner, samovar_text("field"));
    if (!field.data) return reply->fail(reply, samovar_text("the option `field` is missing"));

    Slug *slug = *state = malloc(sizeof *slug + field.len + 1);
    if (!slug) return reply->fail(reply, samovar_text("out of memory"));
    memcpy(slug->field, field.data, field.len + 1);
    if (planner->read(planner, field, SAMOVAR_STRING, &slug->title) != SAMOVAR_OK) return SAMOVAR_FAILED;
    return planner->make(planner, samovar_text("slug"), SAMOVAR_STRING, &slug->slug);
}

static SamovarText slug_of(SamovarText title, char room[LONGEST_SLUG]) {
    size_t len = 0;
    for (size_t i = 0; i < title.len && len < LONGEST_SLUG; i++) {
        char c = title.data[i];
        if (c >= 'A' && c <= 'Z') room[len++] = (char)(c - 'A' + 'a');
        else if ((c >= 'a' && c <= 'z') || (c >= '0' && c <= '9')) room[len++] = c;
        else if (len > 0 && room[len - 1] != '-') room[len++] = '-';
    }
    if (len > 0 && room[len - 1] == '-') len--;
    return (SamovarText){room, len};
}

/* Several threads run this at once, so it only reads the state. */
static SamovarStatus process(void *state, SamovarBatch *batch, SamovarOutput *out, SamovarReply *reply) {
    const Slug *step = state;
    const SamovarColumn *titles = &batch->columns[step->title];
    SamovarColumn slugs;
    bool fits = samovar_new_column(&slugs, SAMOVAR_STRING, batch->len);

    for (size_t row = 0; fits && row < batch->len; row++) {
        if (samovar_is_null(titles, row)) continue;
        char room[LONGEST_SLUG];
        SamovarText title = samovar_text_at(titles, row), slug = slug_of(title, room);
        if (slug.len > 0) fits = samovar_set_text(&slugs, row, slug);
        else out->reject_value(out, row, samovar_text(step->field), title, samovar_text("it has no letter or digit"));
    }
    if (fits) return samovar_emit_column(out, step->slug, &slugs);
    samovar_release_column(&slugs);
    return reply->fail(reply, samovar_text("out of memory"));
}

static const SamovarStep slug_step = {
    .size = sizeof(SamovarStep),
    .descriptor = SAMOVAR_TEXT("{\"type\": \"slug\", \"category\": \"Transform\"}"),
    .schema = schema,
    .examples = examples,
    .plan = plan,
    .process = process,
    .release = free,
};

const SamovarPlugin *samovar_plugin(uint32_t host_abi_version) {
    (void)host_abi_version;
    static const SamovarStep *const steps[] = {&slug_step};
    static const SamovarPlugin plugin = {
        .size = sizeof(SamovarPlugin),
        .abi_version = SAMOVAR_ABI_VERSION,
        .name = SAMOVAR_TEXT("slug"),
        .steps = steps,
        .step_count = 1,
    };
    return &plugin;
}
