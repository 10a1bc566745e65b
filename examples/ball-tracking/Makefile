CFLAGS ?= -O2 -Wall -Wextra

all: build/camera build/controller

build/%: %.c
	mkdir -p build
	$(CC) $(CFLAGS) $< $(shell dora config --cflags --libs) -lm -o $@
