CFLAGS ?= -O2 -Wall -Wextra
LIBRARY = {{library}}

$(LIBRARY): step.c samovar/samovar.h
	$(CC) -std=c11 -Isamovar $(CPPFLAGS) $(CFLAGS) -shared -fPIC -fvisibility=hidden step.c -o $@ $(LDFLAGS) $(LDLIBS)

test-step: test.c step.c samovar/samovar.h
	$(CC) -std=c11 -Isamovar $(CPPFLAGS) $(CFLAGS) test.c -o $@ $(LDFLAGS) $(LDLIBS)

test: test-step
	./test-step

clean:
	rm -f $(LIBRARY) test-step

.PHONY: test clean
