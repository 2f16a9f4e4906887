#pragma once

// What all calls of the HDF5 library go through.

#include <fmt/core.h>
#include <hdf5.h>

#include <string>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::db::hdf5 {

/// Call it on each thread before any other call of the library.
inline void prepareLibrary() {
    // The library's own clean-up at exit crashes on a file that it could not write.
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

/// Throws if an HDF5 call failed. The innermost entry of the library's error stack has the cause.
template <class Result>
Result check(Result result, std::string_view operation) {
    if (result >= 0) {
        return result;
    }
    std::string cause;
    const auto keepFirst = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
        if (depth == 0 && error->desc != nullptr) {
            *static_cast<std::string*>(text) = error->desc;
        }
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepFirst, &cause);
    throw DeviceError(fmt::format("HDF5 failed at {}: {}", operation, cause));
}

class Handle {
public:
    Handle(hid_t id, std::string_view operation) : id_(check(id, operation)) {}
    Handle(const Handle&) = delete;
    Handle& operator=(const Handle&) = delete;
    ~Handle() {
        if (id_ >= 0) {
            H5Idec_ref(id_);
        }
    }

    /// Leaves the closing to the caller. A close that fails must not be tried again: the library would crash.
    hid_t release() { return std::exchange(id_, -1); }

    operator hid_t() const { return id_; }

private:
    hid_t id_;
};

}  // namespace beambench::db::hdf5
