CFLAGS ?= -O2 -Wall -Wextra

all: build/talker build/listener

build/%: %.c
	mkdir -p build
	$(CC) $(CFLAGS) $< $(shell dora config --cflags --libs) -o $@
