CXXFLAGS ?= -O2 -Wall -Wextra

build/libproject_name.so: main.cpp
	mkdir -p build
	$(CXX) -std=c++17 $(CXXFLAGS) -shared -fPIC $^ $(shell dora config --cflags --libs) -o $@
