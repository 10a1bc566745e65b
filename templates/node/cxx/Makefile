CXXFLAGS ?= -O2 -Wall -Wextra

build/project_name: main.cpp
build/project_name-test: test.cpp

build/project_name build/project_name-test:
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) $^ $(shell dora config --cflags --libs) -o $@
