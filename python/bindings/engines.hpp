#pragma once

#include "python/bindings/arrays.hpp"

namespace beambench::python {

/// The backend for arrays that are on that GPU, or on the host. Throws InputError if the named one cannot read
/// them.
[[nodiscard]] inline Backend backendFor(const bench::Setup& setup, std::optional<int> gpu) {
    if (gpu && setup.backend != Backend::Auto && setup.backend != Backend::Cuda) {
        throw InputError(
            fmt::format("the backend {} cannot read arrays that are on the GPU", backendName(setup.backend)));
    }
    return gpu ? Backend::Cuda : setup.backend;
}

void bindAmplitudes(py::module_& core);
void bindInference(py::module_& core);
void bindIslands(py::module_& core);
void bindVertices(py::module_& core);

}  // namespace beambench::python
