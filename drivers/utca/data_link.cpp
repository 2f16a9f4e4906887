#include "drivers/utca/data_link.hpp"

#include <thread>
#include <utility>

#include "beambench/errors.hpp"

namespace beambench::utca {
namespace {

/// A waiting reader notices close() within this time.
constexpr std::chrono::milliseconds kTick{20};
constexpr std::chrono::milliseconds kConnectTimeout{2000};

}  // namespace

DataLink::DataLink(ip::Endpoint peer, std::size_t largestEvent)
    : peer_(std::move(peer)),
      stream_(ip::TcpStream(peer_, kConnectTimeout)),
      unpacker_([this](std::span<std::byte> to) { return read(to); }, false, largestEvent) {}

std::optional<wire::CrateEvent> DataLink::next(const wire::Reserve& reserve) {
    for (;;) {
        auto event = unpacker_.next(reserve);
        skippedBytes_ = unpacker_.skippedBytes();
        if (event || stream_ || closed_) {
            return event;
        }
        reconnect();
    }
}

std::chrono::duration<double> DataLink::silence() const {
    return kTick * silentTicks_.load();
}

std::size_t DataLink::read(std::span<std::byte> to) {
    while (stream_ && !closed_) {
        const std::optional<std::size_t> got = stream_->read(to, kTick);
        if (!got) {
            ++silentTicks_;
        } else if (*got == 0) {
            stream_.reset();
            ++drops_;
        } else {
            silentTicks_ = 0;
            return *got;
        }
    }
    return 0;
}

void DataLink::reconnect() {
    while (!stream_ && !closed_) {
        const auto start = std::chrono::steady_clock::now();
        std::this_thread::sleep_for(kTick);
        try {
            stream_.emplace(peer_, kConnectTimeout);
        } catch (const DeviceError&) {
            stream_.reset();  // The caller watches silence(), and decides when to give up.
        }
        silentTicks_ += (std::chrono::steady_clock::now() - start) / kTick;
    }
}

}  // namespace beambench::utca
