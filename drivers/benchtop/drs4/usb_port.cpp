#include "drivers/benchtop/drs4/usb_port.hpp"

#include <algorithm>

#include "beambench/errors.hpp"
#include "drivers/benchtop/drs4/registers.hpp"
#include "drivers/instruments/usb.hpp"

namespace beambench::benchtop {
namespace {

class UsbPort final : public wire::BulkDevice {
public:
    UsbPort(std::shared_ptr<libusb_context> context, libusb_device* device, std::chrono::milliseconds timeout)
        : context_(std::move(context)), timeoutMs_(static_cast<unsigned>(timeout.count())) {
        libusb_device_handle* raw = nullptr;
        usb::check(libusb_open(device, &raw), "opening");
        handle_.reset(raw);
        // Linux has configured the board already, and claiming fails while another program has it.
        usb::check(libusb_claim_interface(raw, 0), "claiming the board, which another program may have");
    }

    UsbPort(const UsbPort&) = delete;
    UsbPort& operator=(const UsbPort&) = delete;
    ~UsbPort() override { libusb_release_interface(handle_.get(), 0); }

    void write(std::uint8_t endpoint, std::span<const std::byte> bytes) override {
        std::vector<std::byte> copy(bytes.begin(), bytes.end());
        if (transfer(endpoint, copy, timeoutMs_) != copy.size()) {
            throw DeviceError("USB: the board took only part of a command");
        }
    }

    std::size_t read(std::uint8_t endpoint, std::span<std::byte> to, std::chrono::milliseconds timeout) override {
        return transfer(endpoint, to, static_cast<unsigned>(timeout.count()));
    }

private:
    std::size_t transfer(std::uint8_t endpoint, std::span<std::byte> bytes, unsigned timeoutMs) {
        int moved = 0;
        const int result =
            libusb_bulk_transfer(handle_.get(), endpoint, reinterpret_cast<unsigned char*>(bytes.data()),
                                 static_cast<int>(bytes.size()), &moved, timeoutMs);
        usb::check(result == LIBUSB_ERROR_TIMEOUT ? 0 : result,
                   (endpoint & LIBUSB_ENDPOINT_IN) != 0 ? "reading" : "writing");
        return static_cast<std::size_t>(moved);
    }

    std::shared_ptr<libusb_context> context_;
    unsigned timeoutMs_;
    usb::Handle handle_{nullptr, libusb_close};
};

}  // namespace

std::vector<PluggedDrs4> findDrs4Boards(std::chrono::milliseconds timeout) {
    const std::shared_ptr<libusb_context> context = usb::makeContext();
    std::vector<PluggedDrs4> all;
    usb::forEachDevice(context.get(), [&](libusb_device* device, const libusb_device_descriptor& descriptor) {
        if (descriptor.idVendor != wire::drs4::kVendor || descriptor.idProduct != wire::drs4::kProduct) {
            return;
        }
        try {
            const auto port = std::make_shared<UsbPort>(context, device, timeout);
            all.push_back({port, Drs4Registers(port, timeout).read(wire::drs4::kSerial)});
        } catch (const DeviceError& error) {
            all.push_back({.problem = error.what()});
        }
    });
    return all;
}

std::shared_ptr<wire::BulkDevice> openDrs4OnUsb(std::optional<unsigned> serial,
                                                std::chrono::milliseconds timeout) {
    std::vector<PluggedDrs4> all = findDrs4Boards(timeout);
    if (!serial && all.size() > 1) {
        throw DeviceError("several DRS4 boards are plugged in: add :SERIAL to the address, as `doctor` shows");
    }
    std::string problem = "no such DRS4 board is plugged in; `doctor` lists those that are";
    for (PluggedDrs4& own : all) {
        if (own.usb && (!serial || own.serial == serial)) {
            return std::move(own.usb);
        }
        problem = own.usb ? problem : own.problem;
    }
    throw DeviceError(problem);
}

}  // namespace beambench::benchtop
