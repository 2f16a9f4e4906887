# cmake -S . -B build && cmake --build build && build/amplitude
cmake_minimum_required(VERSION 3.25)
project(amplitude LANGUAGES CXX)

find_package(beambench 0.1 REQUIRED)

add_executable(amplitude main.cpp)
target_link_libraries(amplitude PRIVATE beambench::engine)
