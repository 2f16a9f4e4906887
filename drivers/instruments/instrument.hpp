#pragma once

#include <string>

namespace beambench::instruments {

/// What every instrument offers, whatever language it speaks. It connects when it is first used, and again after a
/// failure. Threads may share it. Failures throw DeviceError, with the instrument's address.
class Instrument {
public:
    Instrument() = default;
    Instrument(const Instrument&) = delete;
    Instrument& operator=(const Instrument&) = delete;
    virtual ~Instrument() = default;

    /// The maker, model and serial number, as the instrument gives them.
    virtual std::string identity() = 0;
    /// Closes the connection until the next use, since many instruments serve only one program at a time.
    virtual void hangUp() = 0;
    /// From now on, uses the instrument's port even if a program that does not respond has locked it.
    virtual void ignorePortLock() = 0;
};

}  // namespace beambench::instruments
