#pragma once

// How messages reach an instrument, whatever they say.

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "drivers/net/socket.hpp"

namespace beambench::instruments {

inline constexpr std::size_t kMaxReplyBytes = std::size_t{1} << 20;
/// The longest reply that holds a block of data: a length of nine digits, and what stands around the block.
inline constexpr std::size_t kMaxBlockReplyBytes = 1'000'000'100;

struct UsbAddress {
    std::uint16_t vendor = 0;
    std::uint16_t product = 0;
    std::string serial;  ///< empty if there is only one such device
};

/// What an address may leave out. The defaults are those of SCPI instruments.
struct UsualPort {
    std::uint16_t tcp = 5025;
    unsigned baud = 4800;
};

struct SerialAddress {
    std::string device;
    unsigned baud = UsualPort().baud;
    bool ignoresLock = false;  ///< open the port even if another program has locked it
};

using Address = std::variant<ip::Endpoint, UsbAddress, SerialAddress>;

/// Reads usb:VENDOR:PRODUCT[:SERIAL], serial:DEVICE[@BAUD] or [tcp:]HOST[:PORT]. Throws InputError.
[[nodiscard]] Address parseAddress(std::string_view text, UsualPort usual = {});
/// The same text for all ways to write one instrument's address.
[[nodiscard]] std::string canonicalName(const Address& address);

/// Failures throw DeviceError. After one, open a new transport: a late reply must not answer the next query.
class Transport {
public:
    Transport() = default;
    Transport(const Transport&) = delete;
    Transport& operator=(const Transport&) = delete;
    virtual ~Transport() = default;

    /// Messages are written and read with their newline.
    virtual void write(std::string_view message) = 0;
    virtual std::string read() = 0;
    /// Reads a reply that is a block of binary data, and returns those data. The timeout is for one silence.
    virtual std::string readBlock() = 0;
};

[[nodiscard]] std::unique_ptr<Transport> openTransport(const ip::Endpoint& address,
                                                       std::chrono::milliseconds timeout);
[[nodiscard]] std::unique_ptr<Transport> openTransport(const SerialAddress& address,
                                                       std::chrono::milliseconds timeout);
[[nodiscard]] std::unique_ptr<Transport> openTransport(const UsbAddress& address,
                                                       std::chrono::milliseconds timeout);

struct UsbInstrument {
    std::string address;
    bool accessible = false;
    std::uint16_t vendor = 0;
    std::uint16_t product = 0;
};

/// The USBTMC devices that are plugged in.
[[nodiscard]] std::vector<UsbInstrument> findUsbInstruments();

}  // namespace beambench::instruments
