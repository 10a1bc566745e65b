CXXFLAGS ?= -O2 -Wall -Wextra

build/libfibonacci.so: fibonacci.cpp
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) -shared -fPIC $< $(shell dora config --cflags --libs) -o $@
