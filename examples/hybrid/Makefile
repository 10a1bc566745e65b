CFLAGS ?= -O2 -Wall -Wextra
CXXFLAGS ?= -O2 -Wall -Wextra
DORA := $(shell dora config --cflags --libs)

all: build/libgain.so build/libpeak.so

build/libgain.so: gain.c
	mkdir -p build
	$(CC) $(CFLAGS) -shared -fPIC $< $(DORA) -o $@

build/libpeak.so: peak.cpp
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) -shared -fPIC $< $(DORA) -o $@
