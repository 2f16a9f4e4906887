# cmake -S . -B build && cmake --build build && build/islands
cmake_minimum_required(VERSION 3.25)
project(islands LANGUAGES CXX)

find_package(beambench 0.1 REQUIRED)

add_executable(islands main.cpp)
target_link_libraries(islands PRIVATE beambench::engine)
