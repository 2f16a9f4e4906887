# cmake -S . -B build && cmake --build build && build/vertex
cmake_minimum_required(VERSION 3.25)
project(vertex LANGUAGES CXX)

find_package(beambench 0.1 REQUIRED)

add_executable(vertex main.cpp)
target_link_libraries(vertex PRIVATE beambench::engine)
