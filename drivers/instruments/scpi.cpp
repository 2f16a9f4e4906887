#include "drivers/instruments/scpi.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "beambench/errors.hpp"
#include "drivers/wire/number.hpp"

namespace beambench::instruments {
namespace {

std::optional<double> numberIn(std::string_view text) {
    return wire::parseNumber<double>(text.substr(text.starts_with('+') ? 1 : 0));
}

/// A separator or a line break would start another command.
void requireOneCommand(std::string_view text) {
    if (std::ranges::any_of(text, [](char c) { return c < ' ' || c > '~' || c == ';'; })) {
        throw InputError("an SCPI message must be one command in plain ASCII, without ';'");
    }
}

}  // namespace

Scpi::Scpi(std::string address, std::chrono::milliseconds timeout, std::vector<Model> models)
    : text_(std::move(address)), address_(parseAddress(text_)), timeout_(timeout), models_(std::move(models)) {}

std::string Scpi::exchange(std::string_view query) {
    transport_->write(fmt::format("{}\n", query));
    std::string reply = transport_->read();
    reply.erase(reply.find_last_not_of(" \r\n") + 1);
    reply.erase(0, reply.find_first_not_of(' '));
    std::ranges::replace_if(reply, [](char c) { return c < ' ' || c > '~'; }, '?');
    return reply;
}

void Scpi::connect() {
    transport_ = std::visit([&](const auto& address) { return openTransport(address, timeout_); }, address_);
    identity_ = exchange("*IDN?");
    // Maker, model, serial number, version.
    const std::string name = identity_.substr(0, identity_.find(',', identity_.find(',') + 1));
    const auto isNamed = [&](const std::string& model) {
        return !model.empty() && name.find(model) != std::string::npos;
    };
    const auto found = std::ranges::find_if(
        models_, [&](const Model& model) { return isNamed(model.name) || isNamed(model.otherName); });
    if (found == models_.end() && !models_.empty()) {
        std::vector<std::string> known(models_.size());
        std::ranges::transform(models_, known.begin(), &Model::name);
        throw DeviceError(
            fmt::format("the instrument there is '{:.80}', and not a {}", identity_, fmt::join(known, " or ")));
    }
    model_ = static_cast<std::size_t>(found - models_.begin());
    errorsCleared_ = false;
}

void Scpi::hangUp() {
    const std::scoped_lock lock(mutex_);
    transport_.reset();
}

void Scpi::ignorePortLock() {
    const std::scoped_lock lock(mutex_);
    if (auto* serial = std::get_if<SerialAddress>(&address_)) {
        serial->ignoresLock = true;
    }
}

void Scpi::talk(std::string_view subject, const std::function<void()>& work) {
    const std::scoped_lock lock(mutex_);
    for (;;) {
        const bool fresh = !transport_;
        try {
            if (fresh) {
                connect();
            }
            work();
            return;
        } catch (const DeviceError& error) {
            transport_.reset();
            if (fresh) {
                throw DeviceError(fmt::format("{}, at {}: {}", text_, subject, error.what()));
            }
        }
    }
}

std::string Scpi::identity() {
    std::string identity;
    talk("*IDN?", [&] { identity = identity_; });
    return identity;
}

std::size_t Scpi::model() {
    std::size_t model = 0;
    talk("*IDN?", [&] { model = model_; });
    return model;
}

void Scpi::send(std::string_view command) {
    constexpr std::size_t kLongestQueue = 32;
    requireOneCommand(command);
    std::vector<std::string> errors;
    talk(command, [&] {
        if (!std::exchange(errorsCleared_, true)) {
            transport_->write("*CLS\n");
        }
        transport_->write(fmt::format("{}\n", command));
        errors.clear();
        while (errors.size() < kLongestQueue) {
            const std::string entry = exchange("SYST:ERR?");
            if (numberIn(std::string_view(entry).substr(0, entry.find(','))) == 0) {
                break;
            }
            errors.push_back(entry);
        }
    });
    if (!errors.empty()) {
        throw DeviceError(fmt::format("{} refuses {}: {:.200}", text_, command, errors.front()));
    }
}

std::string Scpi::ask(std::string_view query) {
    requireOneCommand(query);
    std::string reply;
    talk(query, [&] { reply = exchange(query); });
    return reply;
}

double Scpi::askNumber(std::string_view query) {
    constexpr double kOverflow = 9.9e37;  // SCPI's value for an overflow; 9.91e37 stands for not-a-number
    const std::string reply = ask(query);
    const double value = numberIn(reply).value_or(NAN);
    if (!(std::abs(value) < kOverflow)) {
        throw DeviceError(fmt::format("{} answers {} with '{:.80}', which is {}", text_, query, reply,
                                      std::isnan(value) ? "not a number" : "out of its range"));
    }
    return value;
}

}  // namespace beambench::instruments
