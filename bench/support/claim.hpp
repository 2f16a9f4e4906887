// One owner for a device, among all users and programs of this machine.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "beambench/errors.hpp"

namespace beambench::bench {

/// The process that holds a claim.
struct Owner {
    uid_t user = 0;
    pid_t process = 0;  ///< 0 if the owner is not visible to this process

    /// Such as "ada's `beambench run`, process 4711".
    [[nodiscard]] std::string text() const;
};

/// Another process, or another part of this one, owns the device.
class DeviceBusy : public DeviceError {
public:
    explicit DeviceBusy(const std::string& message) : DeviceError(message) {}
};

[[nodiscard]] std::string userName(uid_t user);

/// The sole right to a name. It is a socket in Linux's abstract namespace: it needs no file, every user sees it,
/// and the kernel takes it back when its process ends, in whatever way.
class Claim {
public:
    /// Waits for `patience` at most, and then throws DeviceBusy, with the owner. `what` is the device in words.
    Claim(const std::string& name, const std::string& what,
          std::chrono::milliseconds patience = std::chrono::seconds(1));
    Claim(Claim&& other) noexcept;
    Claim& operator=(Claim&& other) noexcept;
    ~Claim();

    /// Nothing if the name is free. Asking never disturbs the owner, and works while the owner is suspended.
    [[nodiscard]] static std::optional<Owner> ownerOf(const std::string& name);

    /// Asks the owner of the name to leave its device alone from now on.
    static void askToYield(const std::string& name);
    /// Whether somebody has asked this claim's owner to yield.
    [[nodiscard]] bool mustYield() const;
    /// `action` is called once, on another thread, when somebody asks this claim's owner to yield.
    void onYield(std::function<void()> action);

private:
    struct Held;
    std::unique_ptr<Held> held_;
};

}  // namespace beambench::bench
