CFLAGS ?= -O2 -Wall -Wextra

build/libcountdown.so: countdown.c
	mkdir -p build
	$(CC) $(CFLAGS) -shared -fPIC $< $(shell dora config --cflags --libs) -o $@
