# cmake -S . -B build && cmake --build build && build/inference model.onnx
cmake_minimum_required(VERSION 3.25)
project(inference LANGUAGES CXX)

find_package(beambench 0.1 REQUIRED)

add_executable(inference main.cpp)
target_link_libraries(inference PRIVATE beambench::engine)
