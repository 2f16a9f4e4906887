// USBTMC over libusb.

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"
#include "drivers/instruments/transport.hpp"
#include "drivers/instruments/usb.hpp"
#include "drivers/instruments/usbtmc_reply.hpp"
#include "drivers/wire/data_block.hpp"
#include "drivers/wire/usbtmc.hpp"

namespace beambench::instruments {
namespace {

namespace usbtmc = wire::usbtmc;
using usb::check;
using usb::Handle;
using usbtmc::Header;

/// A multiple of every packet size, or libusb may report an overflow.
constexpr std::size_t kTransferBytes = 4096;

struct Quirks {
    std::uint16_t vendor = 0;
    std::uint16_t product = 0;  ///< 0 for all of the vendor's
    std::uint32_t requestBytes = kTransferBytes - Header::kBytes - 4;
    bool newlineEnds = false;  ///< a newline ends its replies, since its end-of-message bit cannot be trusted
};

constexpr std::array<Quirks, 3> kQuirks{{
    {0x1ab1, 0x04ce, kMaxReplyBytes, true},  // Rigol: a second request starts the reply again
    {0x1ab1, 0x0588, kMaxReplyBytes, true},
    {0xf4ec, 0, 48},  // Siglent
}};

struct Interface {
    std::uint8_t number = 0;
    std::uint8_t in = 0;
    std::uint8_t out = 0;
};

std::optional<Interface> usbtmcInterface(libusb_device* device) {
    libusb_config_descriptor* raw = nullptr;
    if (libusb_get_config_descriptor(device, 0, &raw) != 0) {
        return std::nullopt;
    }
    const std::unique_ptr<libusb_config_descriptor, decltype(&libusb_free_config_descriptor)> config(
        raw, libusb_free_config_descriptor);
    for (const libusb_interface& choices : std::span(config->interface, config->bNumInterfaces)) {
        const libusb_interface_descriptor* first = choices.num_altsetting > 0 ? choices.altsetting : nullptr;
        if (first == nullptr || first->bInterfaceClass != usbtmc::kClass ||
            first->bInterfaceSubClass != usbtmc::kSubclass) {
            continue;
        }
        Interface found{first->bInterfaceNumber};
        for (const libusb_endpoint_descriptor& endpoint : std::span(first->endpoint, first->bNumEndpoints)) {
            if ((endpoint.bmAttributes & LIBUSB_TRANSFER_TYPE_MASK) == LIBUSB_TRANSFER_TYPE_BULK) {
                ((endpoint.bEndpointAddress & LIBUSB_ENDPOINT_IN) != 0 ? found.in : found.out) =
                    endpoint.bEndpointAddress;
            }
        }
        if (found.in != 0 && found.out != 0) {
            return found;
        }
    }
    return std::nullopt;
}

void forEachInstrument(
    libusb_context* context,
    const std::function<void(libusb_device*, const libusb_device_descriptor&, Interface)>& visit) {
    usb::forEachDevice(context, [&](libusb_device* device, const libusb_device_descriptor& descriptor) {
        if (const auto interface = usbtmcInterface(device)) {
            visit(device, descriptor, *interface);
        }
    });
}

std::string serialOf(libusb_device_handle* handle, const libusb_device_descriptor& descriptor) {
    std::array<unsigned char, 256> text{};
    const int size =
        libusb_get_string_descriptor_ascii(handle, descriptor.iSerialNumber, text.data(), text.size());
    return {text.begin(), text.begin() + std::max(size, 0)};
}

class UsbTransport final : public Transport {
    using Clock = std::chrono::steady_clock;

public:
    UsbTransport(const UsbAddress& address, std::chrono::milliseconds timeout)
        : timeoutMs_(static_cast<unsigned>(timeout.count())) {
        forEachInstrument(context_.get(), [&](libusb_device* device, const libusb_device_descriptor& descriptor,
                                              Interface interface) {
            if (descriptor.idVendor != address.vendor || descriptor.idProduct != address.product) {
                return;
            }
            libusb_device_handle* raw = nullptr;
            check(libusb_open(device, &raw), "opening");
            Handle opened(raw, libusb_close);
            if (address.serial.empty() || serialOf(raw, descriptor) == address.serial) {
                if (handle_) {
                    throw DeviceError("several such devices are plugged in: add :SERIAL to the address");
                }
                handle_ = std::move(opened);
                interface_ = interface;
            }
        });
        if (!handle_) {
            throw DeviceError("no such USBTMC device is plugged in; `doctor` lists those that are");
        }
        for (const Quirks& quirks : kQuirks) {
            quirks_ = quirks.vendor == address.vendor && (quirks.product == 0 || quirks.product == address.product)
                          ? quirks
                          : quirks_;
        }
        // If this fails, claiming the interface reports it.
        libusb_set_auto_detach_kernel_driver(handle_.get(), 1);
        check(libusb_claim_interface(handle_.get(), interface_.number), "claiming the interface");
        clear();
    }

    UsbTransport(const UsbTransport&) = delete;
    UsbTransport& operator=(const UsbTransport&) = delete;
    ~UsbTransport() override { libusb_release_interface(handle_.get(), interface_.number); }

    void write(std::string_view message) override {
        send({usbtmc::kCommand, nextTag(), static_cast<std::uint32_t>(message.size()), true}, message);
    }

    std::string read() override { return readReply(false); }
    std::string readBlock() override { return wire::DataBlock::contentOf(readReply(true)); }

private:
    std::string readReply(bool isBlock) {
        const auto patience = std::chrono::milliseconds(4 * timeoutMs_);
        auto deadline = Clock::now() + patience;
        const auto request = [&] {
            send({usbtmc::kRead, nextTag(), isBlock ? std::uint32_t{kMaxReplyBytes} : quirks_.requestBytes}, "");
            return tag_;
        };
        const auto receiveInTime = [&](std::vector<std::uint8_t>& bytes) {
            if (Clock::now() > deadline) {
                throw DeviceError("USB: the reply does not end");
            }
            const std::size_t had = bytes.size();
            receive(bytes);
            // A deep record may take long, for as long as its data keep coming.
            deadline =
                isBlock && bytes.size() > std::max(had, Header::kBytes) ? Clock::now() + patience : deadline;
        };
        return assembleReply(request, receiveInTime, quirks_.newlineEnds, isBlock);
    }

    /// How an abort or a clear request has ended.
    enum class Outcome : std::uint8_t { Refused, Finished, StillPending };

    /// The last program to use the instrument may have left half a reply. Not every instrument knows this request.
    /// One that accepts it halts its Bulk-OUT endpoint until the host lifts the halt.
    void clear() {
        const Outcome outcome = runRequest(usbtmc::kClear, LIBUSB_RECIPIENT_INTERFACE, 0, interface_.number);
        if (outcome != Outcome::Refused) {
            check(libusb_clear_halt(handle_.get(), interface_.out), "clearing");
        }
        if (outcome == Outcome::StillPending) {
            throw DeviceError(
                fmt::format("USB: the instrument is still clearing its buffers after {} ms: raise slow.timeout_ms",
                            timeoutMs_));
        }
    }

    std::uint8_t nextTag() { return tag_ = static_cast<std::uint8_t>((tag_ % 255) + 1); }

    void send(const Header& header, std::string_view payload) {
        std::vector<std::uint8_t> bytes((Header::kBytes + payload.size() + 3) / 4 * 4);
        std::ranges::copy(payload, std::ranges::copy(header.bytes(), bytes.begin()).out);
        if (transfer(interface_.out, bytes, usbtmc::kAbortOut) != bytes.size()) {
            throw DeviceError("USB: the instrument took only part of a message");
        }
    }

    void receive(std::vector<std::uint8_t>& bytes) {
        std::array<std::uint8_t, kTransferBytes> piece{};
        std::copy_n(piece.begin(), transfer(interface_.in, piece, usbtmc::kAbortIn), std::back_inserter(bytes));
    }

    /// After a failure, this aborts or clears the endpoint, so that the instrument can be used again.
    std::size_t transfer(std::uint8_t endpoint, std::span<std::uint8_t> bytes, std::uint8_t abort) {
        int moved = 0;
        const int result = libusb_bulk_transfer(handle_.get(), endpoint, bytes.data(),
                                                static_cast<int>(bytes.size()), &moved, timeoutMs_);
        if (result == LIBUSB_ERROR_TIMEOUT) {
            runRequest(abort, LIBUSB_RECIPIENT_ENDPOINT, tag_, endpoint);
        }
        if (result == LIBUSB_ERROR_PIPE || (result == LIBUSB_ERROR_TIMEOUT && endpoint == interface_.out)) {
            libusb_clear_halt(handle_.get(), endpoint);
        }
        check(result, endpoint == interface_.in ? "reading" : "writing");
        return static_cast<std::size_t>(moved);
    }

    /// Reads and drops what the instrument still wants to send, up to the short packet that ends a transfer.
    void dropInput(Clock::time_point deadline) {
        constexpr unsigned kPatienceMs = 300;
        std::array<std::uint8_t, kTransferBytes> dropped{};
        int moved = 0;
        do {
            moved = 0;
            libusb_bulk_transfer(handle_.get(), interface_.in, dropped.data(), dropped.size(), &moved,
                                 std::min(timeoutMs_, kPatienceMs));
        } while (std::cmp_equal(moved, dropped.size()) && Clock::now() < deadline);
    }

    /// Sends an abort or a clear request, and polls until it is done or the timeout has passed.
    Outcome runRequest(std::uint8_t request, std::uint8_t recipient, std::uint8_t value, std::uint8_t index) {
        const bool isClear = request == usbtmc::kClear;
        std::array<std::uint8_t, 8> status{};
        const auto ask = [&](int number, std::uint8_t argument, std::uint16_t size) {
            const auto type =
                static_cast<std::uint8_t>(unsigned{LIBUSB_ENDPOINT_IN} | LIBUSB_REQUEST_TYPE_CLASS | recipient);
            return libusb_control_transfer(handle_.get(), type, static_cast<std::uint8_t>(number), argument, index,
                                           status.data(), size, timeoutMs_) > 0
                       ? status[0]
                       : 0;
        };
        if (ask(request, value, isClear ? 1 : 2) != usbtmc::kSuccess) {
            return Outcome::Refused;
        }
        const auto deadline = Clock::now() + std::chrono::milliseconds(timeoutMs_);
        // The instrument ends an aborted reply with a short packet, which must be read before the first poll.
        if (request == usbtmc::kAbortIn) {
            dropInput(deadline);
        }
        while (ask(request + 1, 0, isClear ? 2 : 8) == usbtmc::kPending) {
            if (Clock::now() > deadline) {
                return Outcome::StillPending;
            }
            // This bit says that the instrument waits for its data to be read.
            if (request != usbtmc::kAbortOut && (status[1] & 1U) != 0) {
                dropInput(deadline);
            }
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
        }
        return Outcome::Finished;
    }

    unsigned timeoutMs_;
    usb::Context context_ = usb::makeContext();
    Handle handle_{nullptr, libusb_close};
    Interface interface_;
    Quirks quirks_;
    std::uint8_t tag_ = 0;
};

}  // namespace

std::unique_ptr<Transport> openTransport(const UsbAddress& address, std::chrono::milliseconds timeout) {
    return std::make_unique<UsbTransport>(address, timeout);
}

std::vector<UsbInstrument> findUsbInstruments() {
    std::vector<UsbInstrument> found;
    forEachInstrument(
        usb::makeContext().get(),
        [&](libusb_device* device, const libusb_device_descriptor& descriptor, Interface /*unused*/) {
            libusb_device_handle* raw = nullptr;
            const bool accessible = libusb_open(device, &raw) == 0;
            const Handle handle(raw, libusb_close);
            const std::string serial = accessible ? serialOf(raw, descriptor) : "";
            found.push_back({fmt::format("usb:{:04x}:{:04x}{}{}", descriptor.idVendor, descriptor.idProduct,
                                         serial.empty() ? "" : ":", serial),
                             accessible, descriptor.idVendor, descriptor.idProduct});
        });
    return found;
}

}  // namespace beambench::instruments
