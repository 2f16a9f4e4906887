#include "drivers/instruments/usb.hpp"

#include <fmt/core.h>

#include <span>

#include "beambench/errors.hpp"

namespace beambench::usb {

int check(int result, std::string_view operation) {
    if (result < 0) {
        throw DeviceError(
            fmt::format("USB, {}: {}{}", operation, libusb_strerror(result),
                        result == LIBUSB_ERROR_ACCESS ? "; install the udev rule 70-beambench.rules" : ""));
    }
    return result;
}

Context makeContext() {
    libusb_context* context = nullptr;
    check(libusb_init(&context), "starting");
    return {context, libusb_exit};
}

void forEachDevice(libusb_context* context,
                   const std::function<void(libusb_device*, const libusb_device_descriptor&)>& visit) {
    libusb_device** raw = nullptr;
    const int count = check(static_cast<int>(libusb_get_device_list(context, &raw)), "listing devices");
    const std::unique_ptr<libusb_device*, void (*)(libusb_device**)> list(
        raw, [](libusb_device** all) { libusb_free_device_list(all, 1); });
    for (libusb_device* device : std::span(raw, static_cast<std::size_t>(count))) {
        if (libusb_device_descriptor descriptor{}; libusb_get_device_descriptor(device, &descriptor) == 0) {
            visit(device, descriptor);
        }
    }
}

}  // namespace beambench::usb
