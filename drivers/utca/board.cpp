#include "drivers/utca/board.hpp"

#include <fmt/core.h>

#include <array>
#include <bit>
#include <thread>

#include "beambench/errors.hpp"
#include "drivers/wire/wfd5.hpp"

namespace beambench::utca {

namespace channel_register = wire::wfd5::channel_register;

std::uint32_t Board::read(const Register& where) {
    if (!where.readable) {
        throw InputError(fmt::format("register {} is write-only", where.name));
    }
    return (client_.read(where.address, 1).front() & where.mask) >> std::countr_zero(where.mask);
}

void Board::write(const Register& where, std::uint32_t value) {
    const int shift = std::countr_zero(where.mask);
    if (!where.writable) {
        throw InputError(fmt::format("register {} is read-only", where.name));
    }
    if ((value & ~(where.mask >> shift)) != 0) {
        throw InputError(
            fmt::format("register {} holds at most {:#x}, not {:#x}", where.name, where.mask >> shift, value));
    }
    // A write-only address gives unrelated bits when it is read, and those must not be written back.
    if (where.mask == UINT32_MAX || !where.readable) {
        client_.write(where.address, std::array{value << shift});
    } else {
        client_.modifyBits(where.address, ~where.mask, value << shift);
    }
}

bool Board::await(std::string_view name, std::uint32_t value, std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(2))) {
        const bool isLate = std::chrono::steady_clock::now() > deadline;
        if (read(name) == value) {
            return true;
        }
        if (isLate) {
            return false;
        }
    }
}

std::uint64_t Board::readCounter(std::string_view name) {
    const auto words = client_.read(table_->at(fmt::format("{}.lo", name)).address, 2);
    return (std::uint64_t{words[1] & table_->at(fmt::format("{}.hi", name)).mask} << 32) | words[0];
}

std::uint32_t Board::readChannel(unsigned channel, std::uint32_t address) {
    return askChannel(channel, std::array{channel_register::kRead, address}, 2).back();
}

void Board::writeChannel(unsigned channel, std::uint32_t address, std::uint32_t value) {
    askChannel(channel, std::array{channel_register::kWrite, address, value}, 1);
}

std::vector<std::uint32_t> Board::askChannel(unsigned channel, std::span<const std::uint32_t> command,
                                             std::size_t words) {
    const std::uint32_t port = table_->at(fmt::format("channel{}", channel)).address;
    client_.writePort(port, command);
    // A channel refuses a command by answering with that command, inverted.
    std::vector<std::uint32_t> reply = client_.readPort(port, 1);
    if (reply.front() != command.front()) {
        throw DeviceError(fmt::format("WFD5 {}, channel {}: register {:#x} was refused with {:#x}",
                                      client_.target().text(), channel, command[1], reply.front()));
    }
    return words == 1 ? reply : client_.readPort(port, words - 1);
}

}  // namespace beambench::utca
