#include "boards/utca/crate_emulator.hpp"

#include <asio/io_context.hpp>
#include <asio/ip/tcp.hpp>
#include <asio/ip/udp.hpp>
#include <fmt/core.h>
#include <poll.h>
#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "beambench/errors.hpp"
#include "boards/utca/event_encoder.hpp"
#include "boards/utca/ipbus_target.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::emulator {
namespace {

using asio::ip::tcp;
using asio::ip::udp;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A wait on a socket notices a reset or the emulator's end within this time.
constexpr int kTickMs = 20;
/// A reader that has lost its link has this many ticks to come back, before its crate counts as unread.
constexpr int kPatienceTicks = 25;
constexpr std::size_t kRememberedTriggers = 1024;

void awaitSocket(int socket, short event) {
    pollfd request{.fd = socket, .events = event};
    poll(&request, 1, kTickMs);
}

}  // namespace

/// One thread answers IPbus, and another makes and sends events. They share the model under the mutex.
class CrateEmulator::Server {
public:
    Server(std::optional<CrateDetector> detector, const CrateSettings& crate, const ServerSettings& settings)
        : detector_(std::move(detector)),
          settings_(settings),
          model_(crate),
          losses_(crate.seed, Purpose::Faults),
          encoder_(this->detector()) {
        try {
            const auto host = asio::ip::make_address_v4(settings.host);
            acceptor_ = tcp::acceptor(io_, {host, settings.dataPort});
            acceptor_.non_blocking(true);
            settings_.dataPort = acceptor_.local_endpoint().port();
            openPorts(host, crate.tracker ? std::vector<unsigned>() : crate.slots);
        } catch (const std::system_error& error) {
            throw DeviceError(
                fmt::format("the emulator cannot serve on {}, ports {} (and the 13 after it) and {}: {}",
                            settings.host, settings.ipbusPort, settings.dataPort, error.code().message()));
        }
        for (Port& port : ports_) {
            listen(port);
        }
        listenToLab();
        control_ = std::jthread([this] { io_.run(); });
        sender_ = std::jthread([this] { sendEvents(); });
        pthread_setname_np(sender_.native_handle(), "emulator");
    }

    Server(const Server&) = delete;
    Server& operator=(const Server&) = delete;

    ~Server() {
        io_.stop();
        const std::scoped_lock lock(mutex_);
        ending_ = true;
        changed_.notify_all();
    }

    [[nodiscard]] const CrateDetector* detector() const { return detector_ ? &*detector_ : nullptr; }
    [[nodiscard]] const ServerSettings& settings() const { return settings_; }
    [[nodiscard]] std::uint64_t throttled() {
        const std::scoped_lock lock(mutex_);
        return model_.throttled();
    }
    [[nodiscard]] Readiness readiness() {
        const std::scoped_lock lock(mutex_);
        if (!model_.isRunning() || model_.hasError() || unread_) {
            return Readiness::Out;
        }
        return model_.isReady() ? Readiness::Ready : Readiness::Busy;
    }
    void receive(const Broadcast& trigger) {
        const std::scoped_lock lock(mutex_);
        model_.advanceTo(now());
        model_.receive(trigger);
        changed_.notify_all();
    }
    [[nodiscard]] std::optional<Trigger> sent(std::uint64_t number) {
        const std::scoped_lock lock(mutex_);
        const auto found = std::ranges::find_if(sent_.rbegin(), sent_.rend(), [&](const Trigger& trigger) {
            return (trigger.number - number) % (std::uint64_t{1} << wire::amc13::kTriggerBits) == 0;
        });
        return found != sent_.rend() ? std::optional(*found) : std::nullopt;
    }

private:
    struct Port {
        udp::socket socket;
        IpbusTarget target;
        unsigned slot;
        std::uint64_t restarts = 0;
        udp::endpoint client;
        std::array<std::byte, 2048> datagram{};
    };

    [[nodiscard]] double now() const { return Seconds(Clock::now() - start_).count(); }

    void openPort(const udp::endpoint& where, unsigned slot) {
        Bus bus{.read = [this, slot](std::uint32_t address) { return model_.read(slot, address); },
                .write = [this, slot](std::uint32_t address,
                                      std::uint32_t value) { return model_.write(slot, address, value); },
                .timesOut = [this, slot](std::uint32_t address) { return model_.timesOut(slot, address); }};
        ports_.push_back({udp::socket(io_, where), IpbusTarget(std::move(bus)), slot});
    }

    void openPorts(const asio::ip::address& host, const std::vector<unsigned>& slots) {
        // The boards need the ports after the AMC13's. If one of those is taken, another first port is tried.
        for (int tries = settings_.ipbusPort == 0 ? 50 : 1;; ports_.clear()) {
            try {
                openPort({host, settings_.ipbusPort}, CrateModel::kAmc13);
                const std::uint16_t first = ports_.front().socket.local_endpoint().port();
                for (const unsigned slot : slots) {
                    openPort({host, static_cast<std::uint16_t>(first + slot)}, slot);
                }
                lab_ = udp::socket(io_, {host, static_cast<std::uint16_t>(first + kLabPortOffset)});
                settings_.ipbusPort = first;
                return;
            } catch (const std::system_error&) {
                if (--tries == 0) {
                    throw;
                }
            }
        }
    }

    // NOLINTBEGIN(misc-no-recursion): each call only queues the next
    void listen(Port& port) {
        port.socket.async_receive_from(asio::buffer(port.datagram), port.client,
                                       [this, &port](std::error_code error, std::size_t size) {
                                           if (!error && losses_.uniform() >= settings_.udpLoss) {
                                               answer(port, size);
                                           }
                                           listen(port);
                                       });
    }

    void listenToLab() {
        lab_.async_receive_from(asio::buffer(labLine_), labClient_,
                                [this](std::error_code error, std::size_t size) {
                                    if (!error && hear({labLine_.data(), size})) {
                                        lab_.send_to(asio::buffer(labLine_, size), labClient_, 0, error);
                                    }
                                    listenToLab();
                                });
    }
    // NOLINTEND(misc-no-recursion)

    bool hear(std::string_view line) {
        constexpr std::string_view kTriggers = "triggers ";
        if (line.starts_with(kTriggers)) {
            const auto fills = wire::parseNumber<std::uint64_t>(line.substr(kTriggers.size()));
            if (fills && settings_.sendTriggers) {
                settings_.sendTriggers(*fills);
            }
            return fills && settings_.sendTriggers;
        }
        const std::scoped_lock lock(mutex_);
        model_.advanceTo(now());
        if (line != "power 0" && line != "power 1") {
            return model_.hear(line);
        }
        powered_ = line == "power 1";
        if (!powered_) {
            model_.forget();
            changed_.notify_all();
        }
        return true;
    }

    void answer(Port& port, std::size_t size) {
        std::unique_lock lock(mutex_);
        model_.advanceTo(now());
        if (!powered_ || !model_.answers(port.slot)) {
            return;
        }
        if (const std::uint64_t restarts = model_.restarts(port.slot);
            std::exchange(port.restarts, restarts) != restarts) {
            port.target.restart();
        }
        const std::vector<std::uint32_t> reply = port.target.answer(std::span(port.datagram).first(size));
        lock.unlock();
        changed_.notify_all();
        if (!reply.empty() && losses_.uniform() >= settings_.udpLoss) {
            std::error_code lost;
            port.socket.send_to(asio::buffer(reply), port.client, 0, lost);
        }
    }

    void sendEvents() {
        std::unique_lock lock(mutex_);
        while (!ending_) {
            model_.advanceTo(now());
            if (model_.front() == nullptr) {
                unread_ = false;
                const std::optional<Beat> beat = model_.nextBeat();
                changed_.wait_for(lock, Seconds(beat ? beat->seconds - now() : 1));
                continue;
            }
            const Trigger trigger = *model_.front();
            resets_ = model_.resets();
            sent_.push_back(trigger);
            if (sent_.size() > kRememberedTriggers) {
                sent_.pop_front();
            }
            lock.unlock();
            const bool connected = connect() && pause(trigger.recordedAt - now());
            if (connected) {
                send(trigger);
            }
            lock.lock();
            unread_ = !connected && resets_ == model_.resets() && ++unanswered_ > kPatienceTicks;
            unanswered_ = connected ? 0 : unanswered_;
            if (connected && resets_ == model_.resets()) {
                model_.advanceTo(now());
                model_.pop();
            }
        }
    }

    /// The newest client takes the link over. While there is no client, events wait in the crate.
    bool connect() {
        if (!link_.is_open()) {
            awaitSocket(acceptor_.native_handle(), POLLIN);
        }
        for (std::error_code none; !none;) {
            if (tcp::socket client = acceptor_.accept(none); !none) {
                link_ = std::move(client);
                link_.non_blocking(true);
                link_.set_option(tcp::no_delay(true));
            }
        }
        return link_.is_open();
    }

    void send(const Trigger& trigger) {
        const std::optional<double> stall = findFault(trigger.faults, Fault::Kind::Stall);
        const bool drop = findFault(trigger.faults, Fault::Kind::DropLink).has_value();
        const std::size_t middle = EventEncoder::eventBytes(trigger) / 2;
        std::size_t sent = 0;
        encoder_.encode(trigger, [&](std::span<const std::byte> bytes) {
            const std::size_t before = std::exchange(sent, sent + bytes.size());
            if ((!stall && !drop) || middle < before || middle >= sent) {
                return write(bytes);
            }
            if (!write(bytes.first(middle - before)) || !pause(stall.value_or(0)) || drop) {
                link_ = tcp::socket(io_);
                return false;
            }
            return write(bytes.subspan(middle - before));
        });
    }

    [[nodiscard]] bool isAbandoned() const { return ending_ || resets_ != model_.resets(); }

    /// Returns false if the event was abandoned meanwhile.
    bool pause(double seconds) {
        std::unique_lock lock(mutex_);
        return !changed_.wait_for(lock, Seconds(seconds), [this] { return isAbandoned(); });
    }

    bool write(std::span<const std::byte> bytes) {
        while (!bytes.empty()) {
            std::error_code error;
            bytes = bytes.subspan(link_.write_some(asio::buffer(bytes.data(), bytes.size()), error));
            if (error == asio::error::would_block && pause(0)) {
                awaitSocket(link_.native_handle(), POLLOUT);
            } else if (error) {
                link_ = tcp::socket(io_);
                return false;
            }
        }
        return true;
    }

    const std::optional<CrateDetector> detector_;
    ServerSettings settings_;
    const Clock::time_point start_ = Clock::now();

    std::mutex mutex_;
    std::condition_variable changed_;
    CrateModel model_;
    std::deque<Trigger> sent_;
    bool ending_ = false;
    bool powered_ = true;
    bool unread_ = false;
    int unanswered_ = 0;

    asio::io_context io_;
    std::list<Port> ports_;
    Random losses_;
    udp::socket lab_{io_};
    udp::endpoint labClient_;
    std::array<char, 256> labLine_{};

    // Only the sending thread uses these.
    tcp::acceptor acceptor_{io_};
    tcp::socket link_{io_};
    EventEncoder encoder_;
    std::uint64_t resets_ = 0;

    std::jthread control_;
    std::jthread sender_;
};

CrateEmulator::CrateEmulator(std::optional<CrateDetector> detector, const CrateSettings& crate,
                             const ServerSettings& server) {
    if (detector && std::ranges::count(detector->map(), 0U, &wire::Cable::slot) != 0) {
        throw InputError("crate.channel_map: a crate's channel map needs the column slot");
    }
    server_ = std::make_unique<Server>(std::move(detector), crate, server);
}

CrateEmulator::~CrateEmulator() = default;

CrateEmulator::Readiness CrateEmulator::readiness() {
    return server_->readiness();
}

void CrateEmulator::receive(const Broadcast& trigger) {
    server_->receive(trigger);
}

std::string CrateEmulator::amc13Address() const {
    return fmt::format("{}:{}", server_->settings().host, server_->settings().ipbusPort);
}

std::string CrateEmulator::linkAddress() const {
    return fmt::format("{}:{}", server_->settings().host, server_->settings().dataPort);
}

const CrateDetector* CrateEmulator::detector() const {
    return server_->detector();
}

std::uint64_t CrateEmulator::throttled() const {
    return server_->throttled();
}

std::optional<Shot> CrateEmulator::truthOf(std::uint64_t trigger, std::uint32_t waveform) const {
    const std::optional<Trigger> sent = server_->sent(trigger);
    if (!sent || detector() == nullptr) {
        return std::nullopt;
    }
    Shot shot;
    detector()->shootFor(*sent, waveform, shot);
    return shot;
}

}  // namespace beambench::emulator
