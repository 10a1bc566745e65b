CFLAGS ?= -O2 -Wall -Wextra

build/project_name: main.c
build/project_name-test: test.c

build/project_name build/project_name-test:
	mkdir -p build
	$(CC) $(CFLAGS) $^ $(shell dora config --cflags --libs) -o $@
