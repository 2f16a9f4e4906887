#pragma once

// What all drivers over libusb share. Failures throw DeviceError.

#include <libusb.h>

#include <functional>
#include <memory>
#include <string_view>

namespace beambench::usb {

using Context = std::unique_ptr<libusb_context, decltype(&libusb_exit)>;
using Handle = std::unique_ptr<libusb_device_handle, decltype(&libusb_close)>;

/// Returns the result of a call to libusb, unless it is an error.
int check(int result, std::string_view operation);

[[nodiscard]] Context makeContext();

void forEachDevice(libusb_context* context,
                   const std::function<void(libusb_device*, const libusb_device_descriptor&)>& visit);

}  // namespace beambench::usb
