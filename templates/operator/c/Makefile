CFLAGS ?= -O2 -Wall -Wextra

build/libproject_name.so: main.c
	mkdir -p build
	$(CC) $(CFLAGS) -shared -fPIC $^ $(shell dora config --cflags --libs) -o $@
