CXXFLAGS ?= -O2 -Wall -Wextra

build/brightness: brightness.cpp
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) $< $(shell dora config --cflags --libs) -o $@
