#pragma once

#include "python/bindings/arrays.hpp"

namespace beambench::python {

/// An array in C order in a GPU's memory.
struct GpuArray {
    void* data = nullptr;
    Shape shape;
    std::string type;  ///< NumPy's code
    int gpu = 0;
    bool isReadOnly = false;
    // One of these two keeps the memory alive.
    std::shared_ptr<Buffer> own;
    py::object lender;
};

void bindGpuArray(py::module_& core);

}  // namespace beambench::python
