// UMAMI's functions. This file is compiled once for each process and device, and all the rest is shared.

#include "umami/library.hpp"

using namespace beambench::umami;

namespace {

// NOLINTNEXTLINE(*-avoid-non-const-global-variables): the interface asks for the masses without a handle
constinit Library library(BEAMBENCH_OUTGOING_GLUONS, static_cast<Device>(BEAMBENCH_DEVICE));

}  // namespace

// The interface fixes these names.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status umami_get_meta(Meta key, void* result) {
    return library.meta(key, result);
}

Status umami_supported_inputs(const bool** flags, int* count) {
    return Library::supportedInputs(flags, count);
}

Status umami_required_inputs(const bool** flags, int* count) {
    return Library::requiredInputs(flags, count);
}

Status umami_supported_outputs(const bool** flags, int* count) {
    return library.supportedOutputs(flags, count);
}

Status umami_initialize(void** handle, const char* card) {
    return library.initialise(handle, card);
}

Status umami_set_parameter(void* handle, const char* name, double real, double /*imaginary*/) {
    return library.setParameter(handle, name, real);
}

Status umami_get_parameter(void* handle, const char* name, double* real, double* imaginary) {
    return Library::getParameter(handle, name, real, imaginary);
}

Status umami_matrix_element(void* handle, std::size_t count, std::size_t stride, std::size_t offset,
                            std::size_t inputCount, const Input* inputKeys, const void* const* inputs,
                            std::size_t outputCount, const Output* outputKeys, void* const* outputs) {
    return library.evaluate(
        handle, {count, stride, offset, {inputKeys, inputCount}, inputs, {outputKeys, outputCount}, outputs});
}

Status umami_free(void* handle) {
    return Library::free(handle);
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
