/* Tests the step's own logic. `samovar plugin check` runs the whole step, on the examples in step.c. */
#undef NDEBUG
#include <assert.h>
#include <stdio.h>

#include "step.c"

int main(void) {
    assert(count_words(samovar_text("tea for two")) == 3);
    assert(count_words(samovar_text("  tea\tfor\n two ")) == 3);
    assert(count_words(samovar_text(" ")) == 0);
    puts("ok");
    return 0;
}
