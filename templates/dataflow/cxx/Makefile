CXXFLAGS ?= -O2 -Wall -Wextra

all: build/talker build/listener

build/%: %.cpp
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) $< $(shell dora config --cflags --libs) -o $@
