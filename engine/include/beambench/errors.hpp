#pragma once

#include <stdexcept>

namespace beambench {

/// What the caller gave is wrong: a setting, an argument or a file. The message names the place and the cause.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A backend was named that this build or this machine lacks. The message gives the remedy.
class BackendUnavailable : public InputError {
public:
    using InputError::InputError;
};

/// A board, a GPU, a disk or the database failed or did not answer.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

}  // namespace beambench
