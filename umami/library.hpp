#pragma once

#include <atomic>
#include <cstddef>
#include <span>

#include "umami/interface.hpp"

namespace beambench::umami {

/// The arguments of umami_matrix_element.
struct Call {
    std::size_t count;
    std::size_t stride;
    std::size_t offset;
    std::span<const Input> inputKeys;
    const void* const* inputs;
    std::span<const Output> outputKeys;
    void* const* outputs;
};

/// What one plug-in does. Any thread may call it, each with its own handle. A status has no room for the cause of
/// an error, so that is printed on standard error.
class [[gnu::visibility("default")]] Library {
public:
    constexpr Library(unsigned outgoingGluons, Device device) : outgoingGluons_(outgoingGluons), device_(device) {}

    Status meta(Meta key, void* result) const noexcept;
    static Status supportedInputs(const bool** flags, int* count) noexcept;
    static Status requiredInputs(const bool** flags, int* count) noexcept;
    Status supportedOutputs(const bool** flags, int* count) const noexcept;

    Status initialise(void** handle, const char* card) noexcept;
    static Status free(void* handle) noexcept;
    Status setParameter(void* handle, const char* name, double value) noexcept;
    static Status getParameter(void* handle, const char* name, double* real, double* imaginary) noexcept;
    Status evaluate(void* handle, const Call& call) const noexcept;

private:
    unsigned outgoingGluons_;
    Device device_;
    std::atomic<double> topMass_ = 0;  ///< that of the handle that was last made or changed; 0 before the first
};

}  // namespace beambench::umami
